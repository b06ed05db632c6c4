//! Deciding what becomes of a partition whose source has no files.

use seqmill_core::{Error, Result};
use seqmill_dataset::Format;

use super::audit::offer_dismissal;
use super::commit::{Change, partition_in_words};
use super::lake::Place;
use super::manifest::Source;
use super::partition::{PartitionPlanner, Receipts};
use super::unit::{Rewrite, Unit};
use super::{Migrator, proof};

impl PartitionPlanner<'_> {
    pub fn plan_gone(&mut self, partition: &str, held: Receipts) -> Result<()> {
        let is_misfit =
            |&index: &usize| self.listing.respelled(self.entry.units[index].partition()).is_none();
        if self.replaces_table || held.live.iter().any(is_misfit) {
            self.plan_removal(partition, held);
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
        let (mut change, mut is_read_otherwise) = (Change::default(), false);
        for index in live {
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
                self.intent.all_or_nothing = true;
                self.intent.units.push(self.rewriting_unit(partition, index)?);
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

    /// Readers take the first file's columns for all, so files without a source get the new columns
    /// from their own rows. They are the last copy, so no remembered flag lets a value change.
    fn rewriting_unit(&self, partition: &str, index: usize) -> Result<Unit> {
        let Migrator { lake, settings, .. } = self.migrator;
        let (parts, folder) = (&self.entry.units[index].parts, &self.audit.stock.table.folder);
        let file = proof::open(&folder.join(&parts[0].path), &lake.storage, &settings.resources)?;
        let old = Vec::from_iter(file.schema(false)?.fields().iter().map(|it| it.name().clone()));
        let new = Vec::from_iter(self.recipe.table.columns().into_iter().map(|(name, _)| name));
        let sources = parts.iter().map(|part| Source {
            path: part.path.as_str().into(),
            start: 0,
            length: part.size,
            size: part.size,
            version: part.version.as_deref().unwrap_or_default().into(),
        });
        Ok(Unit {
            flags: self.recipe.flags.allowing_changes(settings.overwrite)?,
            sources: sources.collect(),
            rewrite: Some(Rewrite { receipt: index, stored_names: stored_names(&old, &new) }),
            ..self.unit(partition, folder, Format::Parquet)?
        })
    }
}

/// What each of the `new` columns is called among the `old`. A new name in the place of one that
/// has gone is that column renamed, as Hive reads it from text.
fn stored_names(old: &[String], new: &[String]) -> Vec<String> {
    let has = |names: &[String], name: &String| {
        names.iter().any(|it| it.to_lowercase() == name.to_lowercase())
    };
    let stored = |(place, name): (usize, &String)| match old.get(place) {
        Some(earlier) if !has(old, name) && !has(new, earlier) => earlier.clone(),
        _ => name.clone(),
    };
    new.iter().enumerate().map(stored).collect()
}
