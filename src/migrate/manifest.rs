//! What a lake says about itself. `docs/migrate.md` describes the format.

use std::borrow::Borrow;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Component, Path};

use seqmill_core::{Error, Printable, Result};
use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_64;

use crate::row_digest::RowDigest;

use super::flags::Flags;
use super::reading::Reading;

/// Version 1 has a subset of the members, and a seqmill that knows no later one would delete files.
pub(super) const VERSION: u32 = 2;

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Manifest {
    pub version: u32,
    pub tables: BTreeMap<String, TableEntry>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct TableEntry {
    /// Whether no partition is being filled, and none is known to lack rows for good.
    pub complete: bool,
    /// The database that the DDL names.
    pub database: Option<String>,
    /// The folder that its sources are in. It is empty if that is not known.
    pub source: String,
    /// The statements that declare the new table.
    pub ddl: String,
    #[serde(default)]
    pub flags: Flags,
    /// What the receipts' keys stand for.
    #[serde(default)]
    pub readings: BTreeMap<String, Reading>,
    pub units: Vec<Receipt>,
    /// Finished units that wait outside the table until they can replace others.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub staged: Vec<Receipt>,
    /// The partitions with sources that have yet to arrive, and the fingerprint of all their sources.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub awaited: BTreeMap<String, String>,
    /// The files that have left the table, within its folder of retired files.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub retired: BTreeSet<String>,
    /// Retired files that have yet to move: where each is in the lake, and its name in `retired`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub leaving: BTreeMap<String, String>,
    /// Files of `units` that have yet to move into the table.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub arriving: BTreeSet<String>,
    /// Why it is not whole.
    pub failures: Vec<String>,
}

/// Some sources of one partition, and the files that were proven to hold their rows.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Receipt {
    pub table: String,
    /// The key of how the sources were read and the files written, if that is known.
    pub reading: Option<String>,
    /// The key of the columns that the files were last seen to have.
    pub columns: Option<String>,
    /// Empty unless the files hold all the rows of known sources.
    pub sources: Vec<Source>,
    /// Never empty.
    pub parts: Vec<Part>,
    pub changed_values: BTreeMap<String, u64>,
    pub losses: Vec<String>,
}

/// A receipt that is not yet in the manifest.
#[derive(Serialize, Deserialize)]
pub(super) struct LooseReceipt {
    pub receipt: Receipt,
    pub is_staged: bool,
}

/// A range of one file of a table.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Source {
    /// Within the table's folder.
    pub path: Box<str>,
    pub start: u64,
    pub length: u64,
    /// That of the whole file.
    pub size: u64,
    /// Changes when the file does.
    pub version: Box<str>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Part {
    /// Within the table's folder in the lake.
    pub path: String,
    pub size: u64,
    pub rows: u64,
    pub digest: String,
    /// Of the file's bytes.
    pub hash: Option<String>,
    /// What the store called the file's state when it was last known to be sound.
    pub version: Option<String>,
}

impl Manifest {
    pub fn new() -> Self {
        Self { version: VERSION, tables: BTreeMap::new() }
    }

    /// Takes receipts in, each in the place of any that names the same files. Gives their indexes.
    pub fn add(&mut self, receipts: Vec<LooseReceipt>) -> Vec<usize> {
        let paths = |it: &Receipt| Vec::from_iter(it.parts.iter().map(|part| part.path.clone()));
        let mut places = HashMap::new();
        let mut add = |LooseReceipt { receipt, is_staged }| {
            let entry = self.tables.entry(receipt.table.clone()).or_default();
            let list = if is_staged { &mut entry.staged } else { &mut entry.units };
            let places: &mut HashMap<_, _> = places
                .entry((receipt.table.clone(), is_staged))
                .or_insert_with(|| list.iter().map(paths).zip(0..).collect());
            let index = *places.entry(paths(&receipt)).or_insert(list.len());
            match list.get_mut(index) {
                Some(earlier) => *earlier = receipt,
                None => list.push(receipt),
            }
            index
        };
        receipts.into_iter().map(&mut add).collect()
    }

    /// Fails unless every name leads to a place inside the lake.
    pub fn validate(&self) -> Result<()> {
        for (name, entry) in &self.tables {
            let moved = entry.leaving.iter().flat_map(|(from, to)| [from, to]);
            let paths = [name].into_iter().chain(&entry.retired).chain(&entry.arriving);
            paths.chain(moved).try_for_each(|path| require_inner(path))?;
            for receipt in entry.units.iter().chain(&entry.staged) {
                receipt.validate()?;
                if receipt.table != *name {
                    return Err(Error::damaged("a unit stands under another table than its own"));
                }
            }
        }
        Ok(())
    }
}

impl TableEntry {
    pub fn parts(&self) -> impl Iterator<Item = &Part> {
        self.units.iter().flat_map(|receipt| &receipt.parts)
    }

    /// Whether it has a `_SUCCESS`, and its place in `_tables.sql`.
    pub fn is_declared(&self) -> bool {
        self.complete && !self.units.is_empty()
    }

    /// Whether it is complete, and no later run has found or suspected partitions that it lacks.
    pub fn is_whole(&self) -> bool {
        self.complete && self.failures.is_empty() && !self.lacks_partitions()
    }

    pub fn lacks_partitions(&self) -> bool {
        let held: BTreeSet<_> = self.units.iter().map(Receipt::partition).collect();
        self.awaited.keys().any(|partition| !held.contains(partition.as_str()))
    }

    pub fn note_failure(&mut self, error: &Error) {
        self.failures = vec![format!("{error:#}")];
    }

    /// Whether files have yet to move to where the entry says that they are.
    pub fn is_moving(&self) -> bool {
        !self.leaving.is_empty() || !self.arriving.is_empty()
    }
}

impl Receipt {
    pub fn rows(&self) -> u64 {
        self.parts.iter().map(|part| part.rows).sum()
    }

    /// The folders of its partition, such as `year=2024`.
    pub fn partition(&self) -> &str {
        self.parts.first().map_or("", |part| partition_of(&part.path))
    }

    /// Whether nothing is known of its files but their rows.
    pub fn is_adopted(&self) -> bool {
        self.sources.is_empty() && self.reading.is_none()
    }

    /// Whether its file is only there to name the columns of a table without rows.
    pub fn is_placeholder(&self) -> bool {
        self.sources.is_empty() && self.rows() == 0 && self.partition().is_empty()
    }

    /// Drops some of the files, and says whether any are left. Those no longer stand for any source.
    pub fn keep_parts(&mut self, is_kept: impl FnMut(&Part) -> bool) -> bool {
        let count = self.parts.len();
        self.parts.retain(is_kept);
        if self.parts.len() < count {
            self.sources.clear();
        }
        !self.parts.is_empty()
    }

    /// Makes a receipt whose files were made from those of `old` stand for the sources of `old`.
    pub fn inherit(&mut self, old: &Self) {
        self.reading.clone_from(&old.reading);
        // Should a source come back, it must be compared: two casts need not give what none would.
        let unsure = |source: &Source| Source { version: Box::default(), ..source.clone() };
        self.sources = old.sources.iter().map(unsure).collect();
        self.losses.extend_from_slice(&old.losses);
        for (column, count) in &old.changed_values {
            *self.changed_values.entry(column.clone()).or_default() += count;
        }
    }

    /// Whether its files hold exactly the rows with this digest.
    pub fn holds(&self, digest: RowDigest) -> bool {
        let sums = self.parts.iter().map(|part| u128::from_str_radix(&part.digest, 16).ok());
        let sum = sums.reduce(|total, sum| Some(total?.wrapping_add(sum?))).flatten();
        (self.rows(), sum) == (digest.rows, Some(digest.sum))
    }

    pub fn validate(&self) -> Result<()> {
        require_inner(&self.table)?;
        if self.parts.is_empty() {
            return Err(Error::damaged("a unit has no files"));
        }
        self.parts.iter().try_for_each(|part| require_inner(&part.path))
    }
}

impl Source {
    pub fn split(&self) -> Option<(u64, u64)> {
        (self.length != self.size).then_some((self.start, self.length))
    }
}

fn require_inner(path: &str) -> Result<()> {
    let is_plain = |name| matches!(name, Component::Normal(_));
    if !path.is_empty() && Path::new(path).components().all(is_plain) {
        return Ok(());
    }
    Err(Error::damaged(format_args!("'{}' is no path inside a lake", Printable::new(path))))
}

pub(super) fn partition_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folders, _)| folders)
}

pub(super) fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// Files of one name have the same bytes, so none can replace another by accident.
pub(super) fn part_name(sources: &[Source], hash: &str, number: usize) -> String {
    let first = sources.first().map(|source| format!("{}\0{}", source.path, source.start));
    let id = short_hash(&format!("{}\0{hash}", first.unwrap_or_default()));
    format!("part-{id}-{number:05}.parquet")
}

/// A sum that tells one set of sources from another, however their files are cut into ranges.
pub(super) fn fingerprint(sources: impl IntoIterator<Item: Borrow<Source>>) -> String {
    let weigh = |Source { path, version, length, .. }: &Source| {
        XxHash3_64::oneshot(format!("{path}\0{version}").as_bytes()).wrapping_mul(*length)
    };
    format!("{:016x}", sources.into_iter().map(|it| weigh(it.borrow())).fold(0, u64::wrapping_add))
}

/// Whether a migration could have given the file at this path its name.
pub(super) fn is_part_name(path: &str) -> bool {
    let middle = file_name(path).strip_prefix("part-").and_then(|it| it.strip_suffix(".parquet"));
    middle.and_then(|middle| middle.split_once('-')).is_some_and(|(id, number)| {
        id.len() == 16 && u64::from_str_radix(id, 16).is_ok() && number.parse::<u32>().is_ok()
    })
}

pub(super) fn short_hash(text: &str) -> String {
    format!("{:016x}", XxHash3_64::oneshot(text.as_bytes()))
}

pub(super) fn as_text(path: &Path) -> Result<&str> {
    path.to_str().ok_or_else(|| {
        Error::invalid("a manifest cannot hold a name that is not UTF-8").in_file(path)
    })
}
