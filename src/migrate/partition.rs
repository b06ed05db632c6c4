//! Deciding what becomes of a table's partitions. `gone` has those without a source.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use seqmill_core::{Error, ErrorKind, Result};
use seqmill_dataset::{DataFile, Dataset, Format, gather};

use super::audit::{Audit, offer_to_give_up};
use super::commit::{Change, Intent};
use super::coverage::{Coverage, Piece};
use super::judge::{Judge, Verdict};
use super::lake::Place;
use super::listing::{Listing, spell};
use super::manifest::{Receipt, Source, TableEntry, as_text, fingerprint};
use super::reading::Recipe;
use super::sources::relative_path;
use super::unit::Unit;
use super::{Migrator, proof};

/// The indexes of one partition's receipts in the entry's `units` and `staged`.
#[derive(Default)]
pub(super) struct Receipts {
    pub live: Vec<usize>,
    pub staged: Vec<usize>,
}

pub(super) struct PartitionPlanner<'a> {
    pub migrator: &'a Migrator<'a>,
    /// The table's names in the lake and in the DDL.
    pub name: &'a str,
    pub declared: String,
    pub root: &'a Path,
    pub recipe: &'a Recipe,
    pub audit: &'a Audit,
    pub listing: &'a Listing<'a>,
    pub judge: Judge<'a>,
    /// Whether the sources are another table's, so that nothing of the old one stays.
    pub replaces_table: bool,
    pub entry: &'a mut TableEntry,
    pub intent: Intent,
}

impl PartitionPlanner<'_> {
    pub fn plan_all(&mut self, dataset: &Dataset) -> Result<()> {
        let (listing, mut held) = (self.listing, BTreeMap::<_, Receipts>::new());
        let mut placeholders = Vec::new();
        for (index, receipt) in self.entry.units.iter().enumerate() {
            match receipt.is_placeholder() {
                true => placeholders.push(index),
                false => held.entry(listing.partition_of(receipt)).or_default().live.push(index),
            }
        }
        for (index, receipt) in self.entry.staged.iter().enumerate() {
            held.entry(listing.partition_of(receipt)).or_default().staged.push(index);
        }
        for (partition, awaited) in std::mem::take(&mut self.entry.awaited) {
            let partition = listing.respelled(&partition).unwrap_or(partition);
            held.entry(partition.clone()).or_default();
            self.entry.awaited.insert(partition, awaited);
        }
        for (partition, files) in &listing.partitions {
            self.migrator.settings.resources.cancel.check()?;
            let own = held.remove(partition).unwrap_or_default();
            self.plan_present(partition, (dataset, files), own)?;
        }
        held.into_iter().try_for_each(|(partition, own)| self.plan_gone(&partition, own))?;
        self.plan_placeholder(placeholders)?;
        self.require_zone()?;

        // Files go straight into the table only if they replace none, and are like those that it has.
        let Intent { units, changes, all_or_nothing, .. } = &mut self.intent;
        for unit in units {
            let change = changes.entry(unit.partition.clone()).or_default();
            unit.is_staged = *all_or_nothing || !change.leaving.is_empty();
            change.is_filling = !unit.is_staged;
        }
        Ok(())
    }

    /// Times that were read in a zone which is not on record must not meet times read without one.
    fn require_zone(&self) -> Result<()> {
        let mut unknown = self.entry.units.iter().filter(|receipt| receipt.reading.is_none());
        if self.replaces_table || unknown.all(|receipt| receipt.rows() == 0) {
            return Ok(());
        }
        for format in HashSet::<_>::from_iter(self.intent.units.iter().map(|unit| &unit.format)) {
            if self.recipe.assumes_zone(format.parse()?)? {
                let message =
                    "the lake has no record of the zone in which this table's times were read";
                return Err(Error::conflict(message)
                    .in_file(&self.audit.stock.table.folder)
                    .with_remedy("time_zone", "names it, and the lake then remembers it"));
            }
        }
        Ok(())
    }

    /// Plans a partition whose source has these files.
    fn plan_present(
        &mut self,
        partition: &str,
        (dataset, files): (&Dataset, &[&DataFile]),
        held: Receipts,
    ) -> Result<()> {
        if self.report_losses(partition, &held) {
            return Ok(());
        }
        let (mut change, mut current, mut adopted) = (Change::default(), Vec::new(), Vec::new());
        for &index in &held.live {
            let receipt = &mut self.entry.units[index];
            let verdict = match self.replaces_table {
                true => Verdict::ReadOtherwise,
                false => self.judge.judge(receipt, partition, Place::Table)?,
            };
            self.intent.all_or_nothing |= verdict == Verdict::ReadOtherwise;
            match verdict {
                Verdict::Current => current.push((Place::Table, index)),
                Verdict::Outdated if receipt.is_adopted() => {
                    adopted.push(index);
                }
                Verdict::Broken => {}
                _ => change.may_lose_rows = true,
            }
        }
        for index in adopted {
            match self.confirm_adopted(index, files, &current)? {
                true => current.push((Place::Table, index)),
                false => change.may_lose_rows = true,
            }
        }
        for &index in &held.staged {
            let receipt = &mut self.entry.staged[index];
            if (receipt.losses.is_empty() || self.migrator.options.salvage)
                && self.judge.judge(receipt, partition, Place::Staged)? == Verdict::Current
            {
                current.push((Place::Staged, index));
            }
        }
        let pieces = self.open_pieces(dataset, files, &mut current)?;

        let mut leaving: HashSet<_> = held.live.iter().copied().collect();
        for (place, index) in current {
            self.intent.report.kept_files += self.receipt(place, index).parts.len();
            match place {
                Place::Staged => change.arriving.push(index),
                _ => {
                    leaving.remove(&index);
                    change.kept_rows += self.entry.units[index].rows();
                }
            }
        }
        change.leaving = leaving.into_iter().collect();
        if !pieces.is_empty() {
            let whole = files.iter().flat_map(|file| Source::of(Piece::new(file, None), self.root));
            let awaited = fingerprint(whole);
            // Until it has replaced this one, another table's partitions are not this one's to miss.
            match awaited == self.arrived(&held) || self.replaces_table {
                true => self.entry.awaited.remove(partition),
                false => self.entry.awaited.insert(partition.into(), awaited),
            };
        } else if change.leaving.is_empty() && change.arriving.is_empty() {
            self.entry.awaited.remove(partition);
            return Ok(());
        }
        for group in gather(pieces, self.recipe.flags.part_size()?, |it| (it.file, it.length)) {
            let sources = group.iter().map(|&piece| Source::of(piece, self.root));
            self.intent.units.push(Unit {
                changed_partitions: spell(&group[0].file.partition, self.recipe)?.1,
                sources: sources.collect::<Result<_>>()?,
                ..self.unit(partition, self.root, group[0].file.format)?
            });
        }
        self.intent.changes.insert(partition.into(), change);
        Ok(())
    }

    /// The fingerprint of the sources that a partition's files in the table were made from.
    pub fn arrived(&self, held: &Receipts) -> String {
        fingerprint(held.live.iter().flat_map(|&index| &self.entry.units[index].sources))
    }

    fn receipt(&self, place: Place, index: usize) -> &Receipt {
        if place == Place::Staged { &self.entry.staged[index] } else { &self.entry.units[index] }
    }

    /// Leaves in `current` the receipts that share no bytes with an earlier one, and gives their coverage.
    fn cover(&self, current: &mut Vec<(Place, usize)>) -> Coverage<'_> {
        let mut coverage = Coverage::default();
        current.retain(|&(place, index)| coverage.claim(&self.receipt(place, index).sources));
        coverage
    }

    /// Whether adopted files hold just the rows of the sources that no other receipt stands for.
    fn confirm_adopted(
        &mut self,
        index: usize,
        files: &[&DataFile],
        current: &[(Place, usize)],
    ) -> Result<bool> {
        let (coverage, mut sources) = (self.cover(&mut current.to_vec()), Vec::new());
        for file in files {
            for gap in coverage.gaps_in(Piece::new(file, None), relative_path(file, self.root)?) {
                sources.push(Source::of(gap, self.root)?);
            }
        }
        let receipt = &mut self.entry.units[index];
        if sources.is_empty() || !self.audit.is_sound(receipt, Place::Table) {
            return Ok(false);
        }
        match self.judge.confirm(receipt, sources, files[0].format) {
            Err(error) if error.kind() != ErrorKind::Cancelled => Ok(false),
            confirmed => confirmed,
        }
    }

    /// The pieces of the files that are in none of the `current` receipts. Those that must make
    /// way are taken out.
    fn open_pieces<'b>(
        &self,
        dataset: &Dataset,
        files: &[&'b DataFile],
        current: &mut Vec<(Place, usize)>,
    ) -> Result<Vec<Piece<'b>>> {
        let damaged = match self.migrator.options.salvage {
            true => self.damaged_splits(dataset, files, &self.cover(current))?,
            false => HashSet::new(),
        };
        current.retain(|&(place, index)| {
            self.receipt(place, index).sources.iter().all(|source| !damaged.contains(&*source.path))
        });

        let part_size = self.recipe.flags.part_size()?;
        let (coverage, mut pieces) = (self.cover(current), Vec::new());
        for &file in files {
            let path = relative_path(file, self.root)?;
            if damaged.contains(path) {
                pieces.push(Piece::new(file, None));
            } else if !coverage.gaps_in(Piece::new(file, None), path).is_empty() {
                let cut = dataset.cut(file, part_size)?;
                pieces.extend(
                    cut.iter().flat_map(|it| coverage.gaps_in(Piece::new(file, it.split), path)),
                );
            }
        }
        Ok(pieces)
    }

    /// The paths of the damaged files that would be read in splits. Salvage judges a file as a whole.
    fn damaged_splits<'b>(
        &self,
        dataset: &Dataset,
        files: &[&'b DataFile],
        coverage: &Coverage<'_>,
    ) -> Result<HashSet<&'b str>> {
        let (mut damaged, part_size) = (HashSet::new(), self.recipe.flags.part_size()?);
        for &file in files {
            let path = relative_path(file, self.root)?;
            let gaps = coverage.gaps_in(Piece::new(file, None), path);
            let is_cut = gaps.iter().any(|gap| gap.length < file.info.length)
                || (!gaps.is_empty() && dataset.cut(file, part_size)?.len() > 1);
            let read = || dataset.with_files([file.clone()]).count();
            if is_cut && read().is_err_and(|error| error.kind() == ErrorKind::Damaged) {
                damaged.insert(path);
            }
        }
        Ok(damaged)
    }

    /// Gives a table one file if it would have none, and retires that file once it has others.
    fn plan_placeholder(&mut self, placeholders: Vec<usize>) -> Result<()> {
        let Migrator { lake, settings, .. } = self.migrator;
        let changes = || self.intent.changes.values();
        let going = changes().map(|change| change.leaving.len()).sum::<usize>()
            + self.intent.pruned.len()
            + placeholders.len();
        let mut is_needed = going == self.entry.units.len()
            && self.intent.units.is_empty()
            && changes().all(|change| change.arriving.is_empty() && !change.has_failed);
        let schema = self.recipe.for_placeholder().schema()?;
        for index in placeholders {
            let receipt = &self.entry.units[index];
            let path = self.audit.stock.table.folder.join(&receipt.parts[0].path);
            if is_needed
                && self.audit.is_sound(receipt, Place::Table)
                && proof::has_schema(
                    &proof::open(&path, &lake.storage, &settings.resources)?,
                    &schema,
                )?
            {
                is_needed = false;
                self.intent.report.kept_files += 1;
            } else {
                self.intent.changes.entry(String::new()).or_default().leaving.push(index);
            }
        }
        if is_needed {
            self.intent.all_or_nothing |= !self.entry.units.is_empty();
            self.intent.units.push(self.unit("", self.root, Format::Parquet)?);
        }
        Ok(())
    }

    /// Fails the partition if it has lost rows that no source can give again, and says whether it has.
    pub fn report_losses(&mut self, partition: &str, held: &Receipts) -> bool {
        let receipts = held.live.iter().map(|&index| &self.entry.units[index]);
        let is_adopted = |it: &Receipt| it.is_adopted() && self.audit.is_sound(it, Place::Table);
        let hint = match receipts.clone().any(is_adopted) {
            true => "its source has gone, but an adopted file beside it may have replaced it",
            false => "its source has gone, so restore it from a backup",
        };
        let damaged = receipts.filter(|receipt| !self.audit.is_sound(receipt, Place::Table));
        let lost = damaged.filter(|receipt| self.listing.lacks_sources_of(receipt));
        let faults = lost.flat_map(|receipt| self.audit.faults_of(receipt));
        let losses = faults.filter(|(part, _)| part.rows > 0).map(|(part, fault)| {
            let fault = fault.with_hint(hint);
            offer_to_give_up(fault, self.name, part)
        });
        let mut losses: Vec<_> = losses.collect();
        if losses.is_empty() {
            return false;
        }
        self.intent.lost_files.append(&mut losses);
        self.intent.hold(partition).arriving.clone_from(&held.staged);
        true
    }

    /// A unit with no sources yet.
    pub fn unit(&self, partition: &str, root: &Path, format: Format) -> Result<Unit> {
        Ok(Unit {
            table: self.name.to_owned(),
            declared: self.declared.clone(),
            flags: self.recipe.flags.clone(),
            root: as_text(root)?.to_owned(),
            format: format.name().to_owned(),
            partition: partition.to_owned(),
            ..Unit::default()
        })
    }
}
