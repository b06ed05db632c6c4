//! Deciding what becomes of each partition of a table.

use std::collections::HashSet;
use std::path::Path;

use seqmill_core::{Error, ErrorKind, Printable, Result, counted};
use seqmill_dataset::{DataFile, Dataset, Format, gather};
use seqmill_hive::folders::parse_partition;

use super::audit::{Audit, offer_dismissal};
use super::commit::{Change, Intent};
use super::coverage::{Coverage, Piece};
use super::judge::{Judge, Verdict};
use super::lake::Place;
use super::listing::{Listing, spell};
use super::manifest::{Receipt, Source, TableEntry, as_text};
use super::reading::Recipe;
use super::sources::relative_path;
use super::unit::Unit;
use super::{Migrator, proof};

/// The indexes of one partition's receipts in the entry's `units` and `staged`.
#[derive(Default)]
pub(super) struct Held {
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
    /// Plans a partition whose source has these files.
    pub fn plan_present(
        &mut self,
        partition: &str,
        (dataset, files): (&Dataset, &[&DataFile]),
        held: Held,
    ) -> Result<()> {
        if self.report_losses(partition, &held) {
            return Ok(());
        }
        let (mut change, mut current, mut adopted) = (Change::default(), Vec::new(), Vec::new());
        for &index in &held.live {
            let receipt = &mut self.entry.units[index];
            let verdict = match self.replaces_table {
                true => Verdict::ReadOtherwise,
                false => self.judge.judge(receipt, Place::Table)?,
            };
            self.intent.is_one_change |= verdict == Verdict::ReadOtherwise;
            match verdict {
                Verdict::Current => current.push((Place::Table, index)),
                Verdict::Outdated if receipt.sources.is_empty() && receipt.reading.is_none() => {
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
        for index in held.staged {
            let receipt = &mut self.entry.staged[index];
            if (receipt.losses.is_empty() || self.migrator.options.salvage)
                && self.judge.judge(receipt, Place::Staged)? == Verdict::Current
            {
                current.push((Place::Staged, index));
            }
        }
        let pieces = self.open_pieces(dataset, files, &mut current)?;

        let mut leaving: HashSet<_> = held.live.into_iter().collect();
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
        if let Some(file) = files.first().filter(|_| !self.replaces_table) {
            let mut replaced = leaving.iter().map(|&index| &self.entry.units[index]);
            replaced
                .try_for_each(|receipt| self.judge.require_zone_to_replace(receipt, file.format))?;
        }
        change.leaving = leaving.into_iter().collect();
        let is_staged = !change.leaving.is_empty() || self.replaces_table;
        if !is_staged && !pieces.is_empty() {
            self.entry.awaited.insert(partition.into(), files.iter().map(|it| it.length()).sum());
            self.intent.adds_files = true;
        }
        if pieces.is_empty() && change.leaving.is_empty() && change.arriving.is_empty() {
            self.entry.awaited.remove(partition);
            return Ok(());
        }
        for group in gather(pieces, self.recipe.flags.part_size()?, |it| (it.file, it.length)) {
            let sources = group.iter().map(|&piece| Source::of(piece, self.root));
            self.intent.units.push(Unit {
                changed_partitions: spell(group[0].file, self.recipe)?.1,
                sources: sources.collect::<Result<_>>()?,
                ..self.unit(partition, (self.root, group[0].file.format), is_staged)?
            });
        }
        self.intent.changes.insert(partition.into(), change);
        Ok(())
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
        // Salvage judges a file as a whole.
        let (mut damaged, coverage) = (HashSet::new(), self.cover(current));
        let part_size = self.recipe.flags.part_size()?;
        for &file in files.iter().filter(|_| self.migrator.options.salvage) {
            let path = relative_path(file, self.root)?;
            let gaps = coverage.gaps_in(Piece::new(file, None), path);
            let is_cut = gaps.iter().any(|gap| gap.length < file.info.length)
                || (!gaps.is_empty() && dataset.cut(file, part_size)?.len() > 1);
            let read = || dataset.with_files([file.clone()]).count();
            if is_cut && read().is_err_and(|error| error.kind() == ErrorKind::Damaged) {
                damaged.insert(path);
            }
        }
        drop(coverage);
        current.retain(|&(place, index)| {
            self.receipt(place, index).sources.iter().all(|source| !damaged.contains(&*source.path))
        });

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

    /// Plans a partition of the lake whose source has no files.
    pub fn plan_gone(&mut self, partition: &str, held: Held) -> Result<()> {
        if self.replaces_table || !self.fits_table(partition) {
            self.intent.is_one_change = true;
            let change = Change { leaving: held.live, may_lose_rows: true, ..Change::default() };
            self.intent.changes.insert(partition.into(), change);
            return Ok(());
        }
        self.intent.report.gone_partitions.push(partition.into());
        if self.migrator.options.prune {
            self.entry.awaited.remove(partition);
            self.intent.dropped.extend(held.live);
            return Ok(());
        }
        if self.report_losses(partition, &held) || self.report_shortfall(partition, &held) {
            return Ok(());
        }
        let (mut change, mut is_read_otherwise) = (Change::default(), false);
        for index in held.live {
            let receipt = &mut self.entry.units[index];
            let known = receipt.reading.as_ref().and_then(|key| self.entry.readings.get(key));
            if let Some(format) = known.and_then(|reading| reading.format()) {
                let key = self.judge.key_for(receipt, format)?;
                is_read_otherwise |= receipt.reading.as_deref() != Some(key);
            }
            if !self.audit.is_sound(receipt, Place::Table) {
                // Losses have been reported, so these files had no rows.
                change.leaving.push(index);
            } else if self.judge.has_other_columns(receipt, Place::Table)? {
                self.intent.is_one_change = true;
                let unit = self.rewriting_unit(partition, index)?;
                self.intent.units.push(unit);
                change.leaving.push(index);
            } else {
                self.intent.report.kept_files += receipt.parts.len();
            }
        }
        self.intent.report.partitions_read_otherwise += usize::from(is_read_otherwise);
        if !change.leaving.is_empty() {
            self.intent.changes.insert(partition.into(), change);
        }
        Ok(())
    }

    /// Whether a partition's folders have the names of the table's partition columns.
    fn fits_table(&self, partition: &str) -> bool {
        let names =
            partition.split_terminator('/').map(|it| Some(parse_partition(it.as_bytes())?.0));
        let names: Option<Vec<_>> = names.collect();
        names.is_some_and(|names| self.recipe.table.clone().partitioned_by(&names).is_ok())
    }

    /// Readers take the first file's columns for all, so files without a source get the new
    /// columns from their own rows.
    fn rewriting_unit(&self, partition: &str, index: usize) -> Result<Unit> {
        let sources = self.entry.units[index].parts.iter().map(|part| Source {
            path: part.path.as_str().into(),
            start: 0,
            length: part.size,
            size: part.size,
            version: part.version.as_deref().unwrap_or_default().into(),
        });
        let files = (self.audit.stock.table.folder.as_path(), Format::Parquet);
        Ok(Unit {
            sources: sources.collect(),
            rewrites: Some(index),
            ..self.unit(partition, files, true)?
        })
    }

    /// Gives a table one file if it would have none, and retires that file once it has others.
    pub fn plan_placeholder(&mut self, placeholders: Vec<usize>) -> Result<()> {
        let Migrator { lake, settings, .. } = self.migrator;
        let changes = || self.intent.changes.values();
        let going = changes().map(|change| change.leaving.len()).sum::<usize>()
            + self.intent.dropped.len()
            + placeholders.len();
        let mut is_needed = going == self.entry.units.len()
            && self.intent.units.is_empty()
            && changes().all(|change| change.arriving.is_empty());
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
            let is_staged = !self.entry.units.is_empty();
            self.intent.is_one_change |= is_staged;
            self.intent.adds_files |= !is_staged;
            self.intent.changes.entry(String::new()).or_default();
            let unit = self.unit("", (self.root, Format::Parquet), is_staged)?;
            self.intent.units.push(unit);
        }
        Ok(())
    }

    /// Fails the partition if it has lost rows that no source can give again, and says whether it has.
    fn report_losses(&mut self, partition: &str, held: &Held) -> bool {
        let receipts = held.live.iter().map(|&index| &self.entry.units[index]);
        let damaged = receipts.filter(|receipt| !self.audit.is_sound(receipt, Place::Table));
        let lost = damaged.filter(|receipt| self.listing.lacks_sources_of(receipt));
        let faults = lost.flat_map(|receipt| self.audit.faults_of(receipt));
        let losses = faults.filter(|(part, _)| part.rows > 0).map(|(part, fault)| {
            let fault = fault.with_hint("its source has gone, so restore it from a backup");
            let effect = format!("gives up its {}", counted(part.rows, "row"));
            offer_dismissal(fault, self.name, effect)
        });
        let losses: Vec<_> = losses.collect();
        let has_losses = !losses.is_empty();
        losses.into_iter().for_each(|loss| self.intent.lose(partition, &loss));
        has_losses
    }

    /// Fails a partition whose source went before all of it had arrived, and says whether it did.
    fn report_shortfall(&mut self, partition: &str, held: &Held) -> bool {
        let sources = held.live.iter().flat_map(|&index| &self.entry.units[index].sources);
        let arrived: u64 = sources.map(|source| source.length).sum();
        if self.entry.awaited.get(partition).is_none_or(|&awaited| arrived >= awaited) {
            self.entry.awaited.remove(partition);
            return false;
        }
        let message = match partition {
            "" => "the table's source went before all of it was migrated".to_owned(),
            _ => format!(
                "the source of the partition {} went before all of it was migrated",
                Printable::new(partition)
            ),
        };
        let loss = Error::conflict(message).in_file(self.root);
        self.intent.lose(partition, &offer_dismissal(loss, self.name, "accepts what the lake has"));
        true
    }

    fn unit(
        &self,
        partition: &str,
        (root, format): (&Path, Format),
        is_staged: bool,
    ) -> Result<Unit> {
        Ok(Unit {
            table: self.name.to_owned(),
            declared: self.declared.clone(),
            flags: self.recipe.flags.clone(),
            root: as_text(root)?.to_owned(),
            format: format.name().to_owned(),
            partition: partition.to_owned(),
            changed_partitions: Vec::new(),
            sources: Vec::new(),
            is_staged,
            rewrites: None,
        })
    }
}
