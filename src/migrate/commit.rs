//! Deciding, once a table's units have run, which files enter it and which leave.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::mem::take;
use std::path::PathBuf;

use seqmill_core::{Error, Printable, counted};

use super::TableReport;
use super::audit::Audit;
use super::holdings::Retirement;
use super::manifest::{Receipt, TableEntry};
use super::unit::Unit;

/// What is to happen to one partition, wholly or not at all.
#[derive(Default)]
pub(super) struct Change {
    /// Indexes in the entry's `units`.
    pub leaving: Vec<usize>,
    /// Indexes in its `staged`.
    pub arriving: Vec<usize>,
    pub kept_rows: u64,
    /// Whether the new files come from other sources than the old ones, or are read otherwise.
    pub may_lose_rows: bool,
    /// Whether the table lacks rows unless the change is made, since they go straight into it.
    pub is_filling: bool,
    pub has_failed: bool,
}

/// What a run means to do to a table.
#[derive(Default)]
pub(super) struct Intent {
    pub units: Vec<Unit>,
    pub changes: BTreeMap<String, Change>,
    /// Whether no change is made unless all are, since the table would otherwise be read in two ways.
    pub all_or_nothing: bool,
    pub prunes: bool,
    /// Indexes of `units` in the entry that are deleted, and of those that are retired, whatever
    /// else happens.
    pub pruned: Vec<usize>,
    pub dropped: Vec<usize>,
    /// Whether staged files stay although no change asks for them.
    pub keeps_staged: bool,
    /// The entry's new `source` and `ddl`.
    pub declaration: Option<(String, String)>,
    /// What went wrong in this run.
    pub failures: Vec<String>,
    /// What is wrong with the lake itself, which each run finds anew.
    pub lost_files: Vec<String>,
    /// What the plan has to say.
    pub report: TableReport,
}

impl Intent {
    /// Leaves a partition as it is.
    pub fn hold(&mut self, partition: &str) -> &mut Change {
        let change = self.changes.entry(partition.into()).or_default();
        change.has_failed = true;
        change
    }

    pub fn fail(&mut self, partition: &str, failure: String) {
        self.hold(partition);
        self.failures.push(failure);
    }

    pub fn declare(&mut self, entry: &mut TableEntry) {
        if let Some(declaration) = self.declaration.take() {
            (entry.source, entry.ddl) = declaration;
        }
    }
}

pub(super) fn partition_in_words(partition: &str) -> String {
    match partition {
        "" => "the table".to_owned(),
        _ => format!("the partition {}", Printable::new(partition)),
    }
}

pub(super) struct TablePlan {
    pub audit: Audit,
    pub intent: Intent,
    /// The folder that errors about the sources name.
    root: PathBuf,
    was_complete: bool,
}

impl TablePlan {
    pub fn new(audit: Audit, intent: Intent, root: PathBuf, entry: &TableEntry) -> Self {
        Self { audit, intent, root, was_complete: entry.complete }
    }

    /// Fails each partition that would end with fewer rows than it has.
    fn refuse_shrinking(&mut self, entry: &mut TableEntry) {
        let rows = |receipts: &[Receipt], indexes: &[usize]| -> u64 {
            indexes.iter().map(|&index| receipts[index].rows()).sum()
        };
        for (partition, change) in &mut self.intent.changes {
            let old = change.kept_rows + rows(&entry.units, &change.leaving);
            let new = change.kept_rows + rows(&entry.staged, &change.arriving);
            if change.may_lose_rows && !change.has_failed && new < old {
                let (what, new) = (partition_in_words(partition), counted(new, "row"));
                let error =
                    Error::conflict(format!("{what} now has {new}, and the lake keeps its {old}"))
                        .in_file(&self.root)
                        .with_hint("a source may have been cut short")
                        .with_remedy(
                            "overwrite",
                            "takes the fewer rows, and retires the earlier files",
                        );
                self.intent.failures.push(format!("{error:#}"));
                change.has_failed = true;
                // Should the source go now, the lake has no fewer rows than it had.
                entry.awaited.remove(partition);
            }
        }
    }

    /// Makes the entry what the table is to be, with the moves that get it there. Gives the names in
    /// its `retired` that are to be deleted.
    pub fn commit(&mut self, entry: &mut TableEntry, may_shrink: bool) -> BTreeSet<String> {
        if !may_shrink {
            self.refuse_shrinking(entry);
        }
        let has_failed = self.intent.changes.values().any(|change| change.has_failed);
        let is_blocked = self.intent.all_or_nothing && has_failed;
        let (doomed, intent) = (self.prune(entry), &mut self.intent);
        let mut leaving: HashSet<_> =
            take(&mut intent.dropped).into_iter().chain(take(&mut intent.pruned)).collect();
        let mut waiting: HashSet<_> =
            (0..entry.staged.len()).filter(|_| intent.keeps_staged).collect();
        let mut arriving = HashSet::new();
        // A table that was complete stays so if it keeps what it had, and lacks nothing that it began to get.
        entry.complete = self.was_complete || !(has_failed || is_blocked || intent.keeps_staged);
        for (partition, change) in take(&mut intent.changes) {
            let rows: u64 = change.leaving.iter().map(|&index| entry.units[index].rows()).sum();
            if change.has_failed || is_blocked {
                entry.complete &= !change.is_filling;
                intent.report.keeps_earlier_copy |= rows > 0;
                waiting.extend(change.arriving);
            } else {
                entry.awaited.remove(&partition);
                intent.report.replaced_rows += rows;
                leaving.extend(change.leaving);
                arriving.extend(change.arriving);
            }
        }
        if !is_blocked {
            intent.declare(entry);
        }
        self.swap(entry, &leaving, (&arriving, &waiting));
        let may_lack_rows = !entry.complete || entry.lacks_partitions() || self.intent.keeps_staged;
        entry.failures = if may_lack_rows { self.intent.failures.clone() } else { Vec::new() };
        let is_new =
            |path: &&String| !doomed.contains(*path) && !self.audit.retired.contains(*path);
        self.intent.report.newly_retired_files = entry.retired.iter().filter(is_new).count();
        doomed
    }

    /// What this run replaces is not pruned, since no dry run could be sure of it.
    fn prune(&mut self, entry: &mut TableEntry) -> BTreeSet<String> {
        if !self.intent.prunes {
            return BTreeSet::new();
        }
        let (Audit { stock, retired, .. }, pruned) = (&self.audit, &self.intent.pruned);
        let parts = pruned.iter().flat_map(|&index| &entry.units[index].parts);
        let live: Vec<_> = parts.map(|part| part.path.clone()).collect();
        let paths = live.iter().map(|path| stock.table.folder.join(path));
        let paths = paths.chain(retired.iter().map(|path| stock.retired.folder.join(path)));
        self.intent.report.pruned_files =
            Some(paths.map(|it| it.to_string_lossy().into()).collect());
        let doomed = live.iter().map(|path| stock.retire(entry, path, Retirement::Replaced));
        doomed.chain(retired.iter().cloned()).collect()
    }

    /// Staged receipts that neither arrive nor wait are of no more use, and their files are retired too.
    fn swap(
        &self,
        entry: &mut TableEntry,
        leaving: &HashSet<usize>,
        (arriving, waiting): (&HashSet<usize>, &HashSet<usize>),
    ) {
        let paths = |receipts: &[Receipt]| -> HashSet<String> {
            receipts.iter().flat_map(|it| &it.parts).map(|part| part.path.clone()).collect()
        };
        let (mut left, mut unused) = (Vec::new(), Vec::new());
        for (index, receipt) in take(&mut entry.units).into_iter().enumerate() {
            if leaving.contains(&index) { &mut left } else { &mut entry.units }.push(receipt);
        }
        for (index, receipt) in take(&mut entry.staged).into_iter().enumerate() {
            if arriving.contains(&index) {
                entry.arriving.extend(receipt.parts.iter().map(|part| part.path.clone()));
                entry.units.push(receipt);
            } else {
                if waiting.contains(&index) { &mut entry.staged } else { &mut unused }
                    .push(receipt);
            }
        }

        // Files of one name have the same bytes, so old and new receipts may share one.
        let Audit { stock, faults, staged_faults, .. } = &self.audit;
        let (live, staged) = (paths(&entry.units), paths(&entry.staged));
        for part in left.iter().flat_map(|receipt| &receipt.parts) {
            let why = match faults.contains_key(&part.path) {
                true => stock.table.has(&part.path).then_some(Retirement::Damaged),
                false => (!live.contains(&part.path)).then_some(Retirement::Replaced),
            };
            if let Some(why) = why {
                stock.retire(entry, &part.path, why);
            }
        }
        for part in unused.iter().flat_map(|receipt| &receipt.parts) {
            let is_missing =
                staged_faults.contains_key(&part.path) && !stock.staged.has(&part.path);
            if !is_missing && !staged.contains(&part.path) && !entry.arriving.contains(&part.path) {
                stock.retire(entry, &part.path, Retirement::Unused);
            }
        }

        for receipts in [&mut entry.units, &mut entry.staged] {
            receipts.sort_by(|a, b| (a.partition(), &a.sources).cmp(&(b.partition(), &b.sources)));
        }
        let used: HashSet<_> =
            entry.units.iter().chain(&entry.staged).flat_map(|it| &it.reading).collect();
        entry.readings.retain(|key, _| used.contains(key));
    }
}
