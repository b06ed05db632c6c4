//! Comparing a table's folders with its entry, before a run decides anything.

use std::collections::{BTreeSet, HashMap, HashSet};

use seqmill_core::{Error, Result, counted};

use super::adopt::adopt_files;
use super::holdings::{Holdings, Retirement, Stock};
use super::lake::Place;
use super::manifest::{Part, Receipt, TableEntry, partition_of};
use super::{Migrator, proof};

/// What is wrong with files of one folder, by their paths.
pub(super) type Faults = HashMap<String, Error>;

pub(super) struct Audit {
    pub stock: Stock,
    pub faults: Faults,
    pub staged_faults: Faults,
    pub adopted_files: usize,
    /// The files that earlier runs have retired.
    pub retired: BTreeSet<String>,
}

impl Audit {
    /// Reads each file that has changed since it was last known to be sound, or else `every_file`.
    pub fn take(
        migrator: &Migrator<'_>,
        name: &str,
        entry: &mut TableEntry,
        every_file: bool,
    ) -> Result<Self> {
        let Migrator { lake, options, settings, .. } = migrator;
        if entry.is_moving() {
            return Err(interrupted().in_file(lake.folder(name, Place::Table)));
        }
        let stock = Stock::take(lake, name)?;
        entry.retired.retain(|path| stock.retired.has(path));
        let adopted_files = match options.adopt {
            true => adopt_files((lake, name), entry, &stock, &settings.resources)?,
            false => 0,
        };
        stock.table.require_no_strays(entry)?;

        // A retired file is pruned only if what replaced it is still sound.
        let replaced = stock.replaced().into_keys().filter(|_| options.prune);
        let replaced: HashSet<_> = replaced.map(partition_of).collect();
        let is_trusted = |part: &Part| {
            part.hash.is_some() && !every_file && !replaced.contains(partition_of(&part.path))
        };
        let faults_in = |holdings: &Holdings, receipts: &mut [Receipt]| {
            let mut faults = Faults::new();
            for part in receipts.iter_mut().flat_map(|receipt| &mut receipt.parts) {
                let path = holdings.folder.join(&part.path);
                let found = match holdings.files.get(&part.path).map(|it| it.version.to_string()) {
                    None => Err(proof::missing(&path)),
                    version if version == part.version && is_trusted(part) => {
                        continue;
                    }
                    _ => proof::compare(&path, part, &lake.storage, &settings.resources)?,
                };
                match found {
                    Ok(sound) => *part = sound,
                    Err(fault) => {
                        part.version = None;
                        faults.insert(part.path.clone(), fault);
                    }
                }
            }
            Result::<_>::Ok(faults)
        };
        let faults = faults_in(&stock.table, &mut entry.units)?;
        let staged_faults = faults_in(&stock.staged, &mut entry.staged)?;
        // Adopting may have added some that are yet to move.
        let retired =
            entry.retired.iter().filter(|path| stock.retired.has(path)).cloned().collect();
        Ok(Self { stock, faults, staged_faults, adopted_files, retired })
    }

    pub fn is_sound(&self, receipt: &Receipt, place: Place) -> bool {
        let faults = if place == Place::Staged { &self.staged_faults } else { &self.faults };
        receipt.parts.iter().all(|part| !faults.contains_key(&part.path))
    }

    /// The files of a receipt in the table that are missing or damaged, with what is wrong with each.
    pub fn faults_of<'a>(
        &'a self,
        receipt: &'a Receipt,
    ) -> impl Iterator<Item = (&'a Part, Error)> {
        receipt.parts.iter().filter_map(|part| {
            let fault = Error::damaged(self.faults.get(&part.path)?.message());
            Some((part, fault.in_file(self.stock.table.folder.join(&part.path))))
        })
    }

    /// Strikes from the record what salvage has lost, and the missing and damaged files of the
    /// receipts that are `lost`. Gives their rows, if there was any loss. A damaged file is retired.
    pub fn dismiss(&self, entry: &mut TableEntry, lost: impl Fn(&Receipt) -> bool) -> Option<u64> {
        let salvaged = entry.units.iter_mut().flat_map(|it| std::mem::take(&mut it.losses)).count();
        let mut struck = Vec::new();
        entry.units.retain_mut(|receipt| {
            if !lost(receipt) {
                return true;
            }
            struck.extend(self.faults_of(receipt).map(|(part, _)| part.clone()));
            receipt.keep_parts(|part| !self.faults.contains_key(&part.path))
        });
        for part in struck.iter().filter(|part| self.stock.table.has(&part.path)) {
            self.stock.retire(entry, &part.path, Retirement::Damaged);
        }
        (salvaged + struck.len() > 0).then(|| struck.iter().map(|part| part.rows).sum())
    }
}

/// Adds the way to take a loss off the record.
pub(super) fn offer_dismissal(error: Error, table: &str, effect: impl std::fmt::Display) -> Error {
    // Any other name would need quotes in a command.
    let is_plain = table.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.".contains(&byte));
    error.with_remedy(format_args!("dismiss={}", if is_plain { table } else { "TABLE" }), effect)
}

pub(super) fn offer_to_give_up(fault: Error, table: &str, part: &Part) -> String {
    let effect = format!("gives up its {}", counted(part.rows, "row"));
    format!("{:#}", offer_dismissal(fault, table, effect))
}

/// What to say of a missing or damaged file where the sources are not at hand.
pub(super) fn advise_mending(fault: Error, table: &str, part: &Part) -> String {
    let hint = "unless an adopted file has replaced it, restore it from a backup, or migrate again without it";
    offer_to_give_up(fault.with_hint(hint), table, part)
}

pub(super) fn interrupted() -> Error {
    Error::conflict("a run was interrupted while it moved this table's files")
        .with_hint("the next migration finishes that")
        .with_remedy("adopt", "does so too, with no warehouse")
}

pub(super) fn incomplete(table: &str) -> Error {
    let error = Error::invalid("the migration of this table is not complete");
    offer_dismissal(error.with_hint("migrate again"), table, "accepts it as it is")
}
