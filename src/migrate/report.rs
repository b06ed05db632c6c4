//! What became of each table.

use std::collections::BTreeMap;
use std::fmt;

use seqmill_core::{ByteSize, Changes, Printable, counted};
use serde::Serialize;

use super::lake::Place;
use super::manifest::TableEntry;

/// A line names no more partitions than this.
const PARTITIONS_SHOWN: usize = 3;

/// What a migration, its plan or a check of its lake came to. It displays as one line of totals.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Migration {
    /// The tables, in name order.
    pub tables: Vec<TableReport>,
    /// The warehouse's folders and files that the DDL has no table for, and that were therefore not read.
    pub undeclared: Vec<String>,
    /// The lake's tables that the DDL does not have, and that were therefore left as they are.
    pub only_in_lake: Vec<String>,
}

impl Migration {
    /// Whether no table has a failure.
    pub fn is_complete(&self) -> bool {
        self.tables.iter().all(|table| table.failures.is_empty())
    }
}

impl fmt::Display for Migration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let total = |of: fn(&TableReport) -> u64| self.tables.iter().map(of).sum::<u64>();
        let tables = counted(self.tables.len() as u64, "table");
        if self.tables.iter().any(|table| table.planned.is_some()) {
            let bytes = ByteSize(total(|table| table.planned.unwrap_or_default().1));
            return write!(f, "would convert {bytes} of {tables}");
        }
        let (rows, files) = (total(|table| table.rows), total(|table| table.files as u64));
        let (rows, files) = (counted(rows, "row"), counted(files, "file"));
        write!(f, "{rows} in {files} of {tables}, {}", ByteSize(total(|table| table.bytes_out)))?;
        match total(|table| table.retired_files as u64) {
            0 => Ok(()),
            count => write!(f, ", and {}", counted(count, "retired file")),
        }
    }
}

/// One table of a [`Migration`]. It displays as one line, without its failures and losses. In a
/// plan, what was done is what would be done.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct TableReport {
    /// Its name, and that of its folder in the lake.
    pub name: String,
    /// The rows in the lake.
    pub rows: u64,
    /// The Parquet files that hold them.
    pub files: usize,
    /// The bytes of those files.
    pub bytes_out: u64,
    /// The bytes of their sources.
    pub bytes_in: u64,
    /// How many of the files an earlier run had finished.
    pub kept_files: usize,
    /// In a plan, the groups of sources that are still to be converted, and their bytes.
    pub planned: Option<(usize, u64)>,
    /// The rows in earlier files that new ones have replaced.
    pub replaced_rows: u64,
    /// Whether new files were to replace earlier ones, and a failure left the earlier ones in place.
    pub keeps_earlier_copy: bool,
    /// How many files this run has retired.
    pub newly_retired_files: usize,
    /// How many retired files the lake holds for the table.
    pub retired_files: usize,
    /// The folders of the partitions whose source has gone. A table without partitions has one, `""`.
    pub gone_partitions: Vec<String>,
    /// How many of those were made with another DDL or other flags than the table now has.
    pub partitions_read_otherwise: usize,
    /// If the run was to prune, the paths of the files that it deleted, as they were before it.
    pub pruned_files: Option<Vec<String>>,
    /// Whether the run was to prune and did not, because a file was missing or damaged or an earlier
    /// run had been interrupted.
    pub is_pruning_put_off: bool,
    /// The partitions that had sources which are not in the lake.
    pub awaited_partitions: Vec<String>,
    /// If the table's losses were dismissed, the rows that were given up.
    pub dismissed_rows: Option<u64>,
    /// How many of its files were adopted.
    pub adopted_files: usize,
    /// The flags of earlier runs that applied to this one, with their values.
    pub remembered_flags: BTreeMap<String, String>,
    /// How many values were changed in each column, because the user allowed it.
    pub changed_values: BTreeMap<String, u64>,
    /// What salvage could not save.
    pub losses: Vec<String>,
    /// What keeps the table from being complete and up to date.
    pub failures: Vec<String>,
}

impl TableReport {
    /// The same report, with what the table holds by this entry.
    pub(super) fn with_contents(self, entry: &TableEntry) -> Self {
        let sources = entry.units.iter().flat_map(|unit| &unit.sources);
        let mut changed_values = BTreeMap::new();
        for (column, count) in entry.units.iter().flat_map(|unit| &unit.changed_values) {
            *changed_values.entry(column.clone()).or_default() += count;
        }
        Self {
            rows: entry.parts().map(|part| part.rows).sum(),
            files: entry.parts().count(),
            bytes_out: entry.parts().map(|part| part.size).sum(),
            bytes_in: sources.map(|source| source.length).sum(),
            retired_files: entry.retired.len(),
            awaited_partitions: entry.awaited.keys().cloned().collect(),
            losses: entry.units.iter().flat_map(|unit| unit.losses.clone()).collect(),
            changed_values,
            ..self
        }
    }

    fn changes(&self) -> Changes {
        let mut changes = Changes::default();
        self.changed_values.iter().for_each(|(column, &count)| changes.add(column, count));
        changes
    }

    fn state(&self) -> String {
        let files = |count: usize| counted(count as u64, "file");
        let verdict = match (self.failures.len(), self.losses.len(), self.planned) {
            (0, _, Some((units, bytes))) => {
                let (bytes, groups) = (ByteSize(bytes), counted(units as u64, "group"));
                let kept = counted(self.kept_files as u64, "finished file");
                return format!("would convert {bytes} in {groups}, and keep {kept}");
            }
            (0, 0, _) => "ok".to_owned(),
            (0, losses, _) => {
                format!("SALVAGED with damage in {}", counted(losses as u64, "place"))
            }
            (failures, ..) => format!("FAILED with {}", counted(failures as u64, "error")),
        };
        let (read, written) = (ByteSize(self.bytes_in), ByteSize(self.bytes_out));
        let rows = counted(self.rows, "row");
        let state = format!("{verdict}, {rows} in {}, {read} in, {written} out", files(self.files));
        match self.kept_files {
            0 => state,
            kept => format!("{state}; {} finished earlier", files(kept)),
        }
    }

    /// What was done to files that were in the lake already.
    fn deeds(&self) -> Vec<String> {
        let did = |plain: &str, past: &str| match self.planned {
            Some(_) => format!("would {plain}"),
            None => past.to_owned(),
        };
        let files = |count: usize| counted(count as u64, "file");
        let mut deeds = Vec::new();
        if self.adopted_files > 0 {
            deeds.push(format!("{} {}", did("adopt", "adopted"), files(self.adopted_files)));
        }
        deeds.extend(self.dismissed_rows.map(|rows| match rows {
            0 => format!("{} its losses and failures", did("dismiss", "dismissed")),
            _ => format!("{} the loss of {}", did("dismiss", "dismissed"), counted(rows, "row")),
        }));
        if self.keeps_earlier_copy {
            deeds.push("the earlier copy of what failed stays".to_owned());
        }
        if self.replaced_rows > 0 {
            let rows = counted(self.replaced_rows, "row");
            deeds.push(format!("{} {rows}", did("replace", "replaced")));
        }
        if self.newly_retired_files > 0 {
            let (count, folder) =
                (files(self.newly_retired_files), Place::Retired.folder(&self.name));
            deeds.push(format!("{} {count} to {folder}", did("retire", "retired")));
        }
        if !self.gone_partitions.is_empty() {
            let verb = if self.pruned_files.is_some() {
                did("prune", "pruned")
            } else {
                did("keep", "kept")
            };
            deeds.push(format!("{verb} {}", self.gone()));
        }
        if let Some(pruned) = self.pruned_files.as_ref().filter(|pruned| !pruned.is_empty()) {
            deeds.push(format!("{} {}", did("delete", "deleted"), files(pruned.len())));
        }
        if self.is_pruning_put_off {
            deeds.push("not pruned until a run finds it sound".to_owned());
        }
        deeds
    }

    fn gone(&self) -> String {
        let gone = some_partitions(&self.gone_partitions, "whose source has gone");
        match self.partitions_read_otherwise {
            0 => gone,
            count => format!("{gone}, {count} as read with an earlier DDL or flags"),
        }
    }
}

fn some_partitions(partitions: &[String], which: &str) -> String {
    let mut shown: Vec<_> = partitions.iter().take(PARTITIONS_SHOWN).map(String::as_str).collect();
    shown.extend((partitions.len() > PARTITIONS_SHOWN).then_some("…"));
    match shown[..] {
        [""] => format!("rows {which}"),
        _ => format!(
            "{} {which} ({})",
            counted(partitions.len() as u64, "partition"),
            shown.join(", ")
        ),
    }
}

impl fmt::Display for TableReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut clauses = [vec![self.state()], self.deeds()].concat();
        if !self.awaited_partitions.is_empty() && self.failures.is_empty() && self.planned.is_none()
        {
            let behind =
                some_partitions(&self.awaited_partitions, "whose newer source has not arrived");
            clauses.push(format!("has {behind}"));
        }
        if !self.remembered_flags.is_empty() {
            let flags = self.remembered_flags.iter().map(|(name, value)| format!("{name} {value}"));
            clauses.push(format!("as before: {}", Vec::from_iter(flags).join(", ")));
        }
        write!(f, "{}", Printable::new(&format!("{}: {}", self.name, clauses.join("; "))))?;
        let changes = self.changes();
        if changes.is_empty() { Ok(()) } else { write!(f, "; {changes}") }
    }
}
