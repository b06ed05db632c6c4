//! Deciding what becomes of a partition whose source has no files.

use std::collections::HashSet;

use seqmill_core::{Error, Printable, Result};
use seqmill_dataset::Format;
use seqmill_hive::StoredAs;

use super::audit::offer_dismissal;
use super::columns::ColumnChange;
use super::commit::{Change, partition_in_words};
use super::lake::Place;
use super::manifest::{Source, TableEntry, fingerprint};
use super::partition::{PartitionPlanner, Receipts};
use super::unit::{Rewrite, Unit};
use super::{Migrator, proof};

impl PartitionPlanner<'_> {
    pub fn plan_gone(&mut self, partition: &str, held: Receipts) -> Result<()> {
        let is_misfit =
            |&index: &usize| self.listing.respelled(self.entry.units[index].partition()).is_none();
        if self.replaces_table || held.live.iter().any(is_misfit) {
            self.plan_removal(partition, held);
        } else if let Some(change) = self.finished_change(partition, &held)? {
            self.intent
                .report
                .gone_partitions
                .extend((!self.intent.prunes).then(|| partition.into()));
            self.intent.changes.insert(partition.into(), change);
        } else if !self.report_shortfall(partition, &held) && !held.live.is_empty() {
            self.intent.report.gone_partitions.push(partition.into());
            if self.intent.prunes {
                self.intent.pruned.extend(held.live);
            } else if !self.report_losses(partition, &held) {
                self.plan_keeping(partition, held.live)?;
            }
        }
        Ok(())
    }

    /// Its rows belong to a table that is no more, so they would be read twice or not at all.
    fn plan_removal(&mut self, partition: &str, held: Receipts) {
        self.intent.all_or_nothing = true;
        self.intent.changes.entry(partition.into()).or_default().leaving = held.live;
        if !self.migrator.settings.overwrite {
            let what = if partition.is_empty() {
                "the rows without a partition".into()
            } else {
                partition_in_words(partition)
            };
            let error = Error::conflict(format!(
                "{what} cannot stay under the table's new partition columns"
            ))
            .in_file(&self.audit.stock.table.folder)
            .with_hint("a new lake for the new table would keep both")
            .with_remedy("overwrite", "retires those rows, even if no source has them");
            self.intent.fail(partition, format!("{error:#}"));
        }
    }

    /// The change that was waiting when the source went, if all of it had been proven by then.
    fn finished_change(&mut self, partition: &str, held: &Receipts) -> Result<Option<Change>> {
        let TableEntry { units, staged, awaited, .. } = &mut *self.entry;
        let Some(awaited) = awaited.get(partition).filter(|_| !held.staged.is_empty()) else {
            return Ok(None);
        };
        let new = || held.staged.iter().flat_map(|&index| &staged[index].sources);
        let paths: HashSet<_> = new().map(|source| &source.path).collect();
        let is_replaced =
            |index: &usize| units[*index].sources.iter().any(|it| paths.contains(&it.path));
        // The staged files stand for all of its sources, or for all but those of some units.
        let (leaving, kept): (Vec<_>, Vec<_>) = match fingerprint(new()) == *awaited {
            true => (held.live.clone(), Vec::new()),
            false => held.live.iter().copied().partition(is_replaced),
        };
        if fingerprint(new().chain(kept.iter().flat_map(|&at| &units[at].sources))) != *awaited {
            return Ok(None);
        }
        for (receipts, indexes, place) in
            [(staged, &held.staged, Place::Staged), (&mut *units, &kept, Place::Table)]
        {
            for &index in indexes {
                let receipt = &mut receipts[index];
                if !self.audit.is_sound(receipt, place)
                    || self.judge.has_other_columns(receipt, place)?
                {
                    return Ok(None);
                }
            }
        }
        let kept_rows = kept.iter().map(|&index| units[index].rows()).sum();
        let arriving = held.staged.clone();
        Ok(Some(Change { leaving, arriving, kept_rows, may_lose_rows: true, ..Change::default() }))
    }

    /// Fails a partition whose source went with rows that had not arrived, and says whether it did.
    fn report_shortfall(&mut self, partition: &str, held: &Receipts) -> bool {
        if self.entry.awaited.get(partition).is_none_or(|awaited| *awaited == self.arrived(held)) {
            self.entry.awaited.remove(partition);
            return false;
        }
        let what = partition_in_words(partition);
        let loss =
            Error::conflict(format!("the source of {what} went before all of it was migrated"));
        let loss = offer_dismissal(loss.in_file(self.root), self.name, "accepts what the lake has");
        self.intent.fail(partition, format!("{loss:#}"));
        let change = self.intent.hold(partition);
        (change.is_filling, change.arriving) = (true, held.staged.clone());
        true
    }

    fn plan_keeping(&mut self, partition: &str, live: Vec<usize>) -> Result<()> {
        let (mut leaving, mut is_read_otherwise) = (Vec::new(), false);
        for index in live {
            let receipt = &mut self.entry.units[index];
            let known = receipt.reading.as_ref().and_then(|key| self.entry.readings.get(key));
            if let Some(format) = known.and_then(|reading| reading.format()) {
                let key = self.judge.key_for(receipt, format)?;
                is_read_otherwise |= receipt.reading.as_deref() != Some(key);
            }
            if !self.audit.is_sound(receipt, Place::Table) {
                // Losses have been reported, so these files had no rows.
                leaving.push(index);
            } else if self.judge.has_other_columns(receipt, Place::Table)? {
                self.intent.all_or_nothing = true;
                self.plan_rewriting(partition, index)?;
                leaving.push(index);
            } else {
                self.intent.report.kept_files += receipt.parts.len();
            }
        }
        self.intent.report.partitions_read_otherwise += usize::from(is_read_otherwise);
        if !leaving.is_empty() {
            let change = self.intent.changes.entry(partition.into()).or_default();
            (change.leaving, change.may_lose_rows) = (leaving, true);
        }
        Ok(())
    }

    /// Readers take the first file's columns for all, so files without a source get the new columns
    /// from their own rows. They are the last copy, so no remembered flag lets a value change.
    fn plan_rewriting(&mut self, partition: &str, index: usize) -> Result<()> {
        let Migrator { lake, settings, .. } = self.migrator;
        let (parts, folder) = (&self.entry.units[index].parts, &self.audit.stock.table.folder);
        let file = proof::open(&folder.join(&parts[0].path), &lake.storage, &settings.resources)?;
        let table = &self.recipe.table;
        let is_positional = !table.is_json() && table.stored_as() != Some(StoredAs::Parquet);
        let columns =
            ColumnChange::between(&*file.schema(false)?, &*self.recipe.schema()?, is_positional)?;
        if !columns.at_risk.is_empty() && !settings.overwrite {
            let names = Printable::new(&columns.at_risk.join(", ")).to_string();
            let message = format!(
                "the new columns may change or drop the values of {names} where the source has gone"
            );
            let error = Error::conflict(message)
                .in_file(folder)
                .with_remedy("overwrite", "allows that, and retires the earlier files");
            self.intent.fail(partition, format!("{error:#}"));
            return Ok(());
        }
        let sources = parts.iter().map(|part| Source {
            path: part.path.as_str().into(),
            start: 0,
            length: part.size,
            size: part.size,
            version: part.version.as_deref().unwrap_or_default().into(),
        });
        self.intent.units.push(Unit {
            flags: self.recipe.flags.allowing_changes(settings.overwrite)?,
            sources: sources.collect(),
            rewrite: Some(Rewrite { receipt: index, stored_names: columns.stored_names }),
            ..self.unit(partition, folder, Format::Parquet)?
        });
        Ok(())
    }
}
