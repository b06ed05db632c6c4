//! Deciding, once a table's units have run, which files enter it and which leave.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::mem::take;
use std::path::PathBuf;

use seqmill_core::{Error, Printable, counted};

use super::audit::Audit;
use super::lake::Place;
use super::manifest::{Receipt, TableEntry, partition_of};
use super::unit::Unit;
use super::{Migrator, TableReport};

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
    pub has_failed: bool,
}

/// What a run means to do to a table.
#[derive(Default)]
pub(super) struct Intent {
    pub units: Vec<Unit>,
    pub changes: BTreeMap<String, Change>,
    /// Whether no change is made unless all are, since the table would otherwise be read in two ways.
    pub is_one_change: bool,
    /// Whether some files go straight into the table.
    pub adds_files: bool,
    /// Indexes of `units` in the entry that leave whatever else happens.
    pub dropped: Vec<usize>,
    /// Whether staged files stay although no change asks for them.
    pub keeps_staged: bool,
    /// The entry's new `source` and `ddl`.
    pub identity: Option<(String, String)>,
    /// JSON whose keys name no column reads as nulls without any error.
    pub needs_values: bool,
    /// What went wrong in this run.
    pub failures: Vec<String>,
    /// What is wrong with the lake itself, which each run finds anew.
    pub losses: Vec<String>,
    /// What the plan has to say.
    pub report: TableReport,
}

impl Intent {
    /// Leaves a partition as it is, until the user has dealt with a loss in it.
    pub fn lose(&mut self, partition: &str, loss: &Error) {
        self.changes.entry(partition.into()).or_default().has_failed = true;
        self.losses.push(format!("{loss:#}"));
    }

    pub fn fail(&mut self, partition: &str, failure: String) {
        self.changes.entry(partition.into()).or_default().has_failed = true;
        self.failures.push(failure);
    }

    pub fn identify(&mut self, entry: &mut TableEntry) {
        if let Some(identity) = self.identity.take() {
            (entry.source, entry.ddl) = identity;
        }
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
    pub fn refuse_shrinking(&mut self, entry: &TableEntry) {
        let rows = |receipts: &[Receipt], indexes: &[usize]| -> u64 {
            indexes.iter().map(|&index| receipts[index].rows()).sum()
        };
        for (partition, change) in &mut self.intent.changes {
            let old = change.kept_rows + rows(&entry.units, &change.leaving);
            let new = change.kept_rows + rows(&entry.staged, &change.arriving);
            if change.may_lose_rows && !change.has_failed && new < old {
                let what = match partition.as_str() {
                    "" => "the table".to_owned(),
                    _ => format!("the partition {}", Printable::new(partition)),
                };
                let new = counted(new, "row");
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
            }
        }
    }

    /// Makes the entry what the table is to be, with the moves that get it there.
    pub fn commit(&mut self, name: &str, entry: &mut TableEntry) {
        let is_blocked = self.refuse_only_nulls(entry)
            || (self.intent.is_one_change && self.intent.changes.values().any(|it| it.has_failed));
        let intent = &mut self.intent;
        let (mut leaving, mut arriving) =
            (HashSet::from_iter(take(&mut intent.dropped)), HashSet::new());
        let mut waiting: HashSet<_> =
            (0..entry.staged.len()).filter(|_| intent.keeps_staged).collect();
        for (partition, change) in take(&mut intent.changes) {
            let swaps = !change.leaving.is_empty() || !change.arriving.is_empty();
            if change.has_failed || (is_blocked && swaps) {
                intent.report.keeps_earlier_copy |=
                    change.leaving.iter().any(|&index| entry.units[index].rows() > 0);
                waiting.extend(change.arriving);
                continue;
            }
            entry.awaited.remove(&partition);
            intent.report.replaced_rows +=
                change.leaving.iter().map(|&index| entry.units[index].rows()).sum::<u64>();
            leaving.extend(change.leaving);
            arriving.extend(change.arriving);
        }
        // A table that was complete stays so if it is as it was, or as good.
        let is_whole = match is_blocked {
            true => self.was_complete && !intent.adds_files,
            false => self.was_complete || (intent.failures.is_empty() && !intent.keeps_staged),
        };
        entry.complete = is_whole && entry.awaited.is_empty();
        entry.failures = if entry.complete { Vec::new() } else { intent.failures.clone() };
        if !is_blocked {
            intent.identify(entry);
        }
        self.swap(name, entry, &leaving, (&arriving, &waiting));
    }

    /// Notes what a committed table has retired, and gives the names in its `retired` that are to be
    /// deleted. What this run has replaced is not among them, since no dry run could be sure of it.
    pub fn choose_pruned(
        &mut self,
        migrator: &Migrator<'_>,
        name: &str,
        entry: &TableEntry,
    ) -> BTreeSet<String> {
        let (lake, report) = (&migrator.lake, &mut self.intent.report);
        let (mut doomed, mut paths) = (BTreeSet::new(), Vec::new());
        report.newly_retired_files = entry.retired.len() - self.audit.retired.len();
        if !migrator.options.prune {
            return doomed;
        }
        let (gone, own) = (
            HashSet::<&str>::from_iter(report.gone_partitions.iter().map(String::as_str)),
            format!("{name}/"),
        );
        for (from, to) in &entry.leaving {
            if from.strip_prefix(&own).is_some_and(|path| gone.contains(partition_of(path))) {
                doomed.insert(to.clone());
                paths.push(lake.path().join(from));
            }
        }
        report.newly_retired_files -= doomed.len();
        doomed.extend(self.audit.retired.iter().cloned());
        paths.extend(
            self.audit.retired.iter().map(|path| self.audit.stock.retired.folder.join(path)),
        );
        report.pruned_files =
            Some(paths.iter().map(|path| path.to_string_lossy().into()).collect());
        doomed
    }

    /// Fails the table if it would hold rows and no value, and says whether it did.
    fn refuse_only_nulls(&mut self, entry: &TableEntry) -> bool {
        let Intent { changes, needs_values, failures, .. } = &mut self.intent;
        if !*needs_values || !failures.is_empty() || (self.was_complete && changes.is_empty()) {
            return false;
        }
        let leaving: HashSet<_> = changes.values().flat_map(|change| &change.leaving).collect();
        let kept = entry.units.iter().enumerate().filter(|(index, _)| !leaving.contains(index));
        let arriving = changes.values().flat_map(|it| &it.arriving).map(|&at| &entry.staged[at]);
        let after: Vec<_> = kept.map(|(_, receipt)| receipt).chain(arriving).collect();
        if after.iter().any(|it| it.has_values) || after.iter().all(|it| it.rows() == 0) {
            return false;
        }
        let error = Error::invalid("every value is null")
            .in_file(&self.root)
            .with_hint("the DDL's columns must be named as the keys in the JSON are")
            .with_remedy("hive_nulls", "accepts the table, as Hive does");
        failures.push(format!("{error:#}"));
        true
    }

    /// Staged receipts that neither arrive nor wait are of no more use, and their files are retired too.
    fn swap(
        &self,
        name: &str,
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
            let must_go = match faults.contains_key(&part.path) {
                true => stock.table.has(&part.path),
                false => !live.contains(&part.path),
            };
            if must_go {
                stock.retire(entry, name, Place::Table, &part.path);
            }
        }
        for part in unused.iter().flat_map(|receipt| &receipt.parts) {
            let is_missing =
                staged_faults.contains_key(&part.path) && !stock.staged.has(&part.path);
            if !is_missing && !staged.contains(&part.path) && !entry.arriving.contains(&part.path) {
                stock.retire(entry, name, Place::Staged, &part.path);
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
