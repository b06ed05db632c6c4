//! Whether a finished unit's files are still what its sources would give.

use std::collections::HashMap;
use std::path::Path;

use seqmill_arrow::SchemaRef;
use seqmill_core::{ErrorKind, Result};
use seqmill_dataset::Format;

use super::audit::Audit;
use super::lake::Place;
use super::listing::Listing;
use super::manifest::{Receipt, Source};
use super::reading::Recipe;
use super::sources::{Scan, SourceReader};
use super::{Migrator, proof};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Verdict {
    Current,
    /// Its sources are as they were, but a file is missing or damaged.
    Broken,
    /// Its sources have changed.
    Outdated,
    /// The DDL or the flags have changed.
    ReadOtherwise,
}

pub(super) struct Judge<'a> {
    migrator: &'a Migrator<'a>,
    audit: &'a Audit,
    listing: &'a Listing<'a>,
    root: &'a Path,
    recipe: &'a Recipe,
    columns: (SchemaRef, String),
    /// The keys of the present readings, by format and by whether values were changed.
    keys: HashMap<(&'static str, bool), String>,
}

impl<'a> Judge<'a> {
    pub fn new(
        migrator: &'a Migrator<'a>,
        audit: &'a Audit,
        listing: &'a Listing<'a>,
        (root, recipe): (&'a Path, &'a Recipe),
    ) -> Result<Self> {
        let columns = (recipe.schema()?, recipe.columns_key()?);
        Ok(Self { migrator, audit, listing, root, recipe, columns, keys: HashMap::new() })
    }

    /// The key that the receipt would have if it were made now, from sources of this format.
    pub fn key_for(&mut self, receipt: &Receipt, format: Format) -> Result<&str> {
        let case = (format.name(), !receipt.changed_values.is_empty());
        if !self.keys.contains_key(&case) {
            self.keys.insert(case, self.recipe.reading(format, case.1)?.key());
        }
        Ok(&self.keys[&case])
    }

    /// Whether its files have other columns than the table now has.
    pub fn has_other_columns(&self, receipt: &mut Receipt, place: Place) -> Result<bool> {
        let Migrator { lake, settings, .. } = self.migrator;
        let (schema, key) = &self.columns;
        if receipt.columns.as_ref() == Some(key) || !self.audit.is_sound(receipt, place) {
            return Ok(false);
        }
        for part in &receipt.parts {
            let path = lake.folder(&receipt.table, place).join(&part.path);
            if !proof::has_schema(&proof::open(&path, &lake.storage, &settings.resources)?, schema)?
            {
                return Ok(true);
            }
        }
        receipt.columns = Some(key.clone());
        Ok(false)
    }

    /// Judges a receipt whose rows belong in `partition`.
    ///
    /// Where the record leaves a doubt, the sources are read and compared with the files. A receipt
    /// that passes is brought up to date.
    pub fn judge(
        &mut self,
        receipt: &mut Receipt,
        partition: &str,
        place: Place,
    ) -> Result<Verdict> {
        let is_respelled = partition != receipt.partition();
        if is_respelled || self.has_other_columns(receipt, place)? {
            return Ok(Verdict::ReadOtherwise);
        }
        let (mut format, mut is_untouched) = (None, true);
        for source in &receipt.sources {
            match self.listing.file(&source.path).filter(|it| it.info.length == source.size) {
                None => return Ok(Verdict::Outdated),
                Some(file) => {
                    format.get_or_insert(file.format);
                    is_untouched &= Source::version_of(file) == source.version;
                }
            }
        }
        let Some(format) = format else { return Ok(Verdict::Outdated) };
        let changed = if is_untouched { Verdict::ReadOtherwise } else { Verdict::Outdated };
        let key = self.key_for(receipt, format)?.to_owned();
        match &receipt.reading {
            Some(known) if *known != key => return Ok(changed),
            Some(_) if is_untouched => {}
            _ => {
                let sources = receipt.sources.iter().map(|source| {
                    let version = self.listing.file(&source.path).map(Source::version_of);
                    Source { version: version.unwrap_or_default(), ..source.clone() }
                });
                let sources = sources.collect();
                match self.confirm(receipt, sources, format) {
                    Ok(true) => {}
                    Err(error) if error.kind() == ErrorKind::Cancelled => return Err(error),
                    // The copy is worth more than a source that has decayed since.
                    Err(_) if is_untouched => {}
                    _ => return Ok(changed),
                }
            }
        }
        Ok(if self.audit.is_sound(receipt, place) { Verdict::Current } else { Verdict::Broken })
    }

    /// Whether `sources` give exactly the receipt's rows. If so, it stands for them from now on.
    pub fn confirm(
        &mut self,
        receipt: &mut Receipt,
        sources: Vec<Source>,
        format: Format,
    ) -> Result<bool> {
        let Migrator { lake, options, settings, .. } = self.migrator;
        let mut recipe = self.recipe.clone();
        // Nothing says which changes were allowed then, and equal rows show that none is new.
        if receipt.reading.is_none() {
            recipe.flags = recipe.flags.allowing_changes(true)?;
        }
        let salvages =
            !receipt.losses.is_empty() || (options.salvage && receipt.sources.is_empty());
        let scratch = salvages.then(|| settings.scratch(lake.path()));
        let (files, resources) = ((self.root, format), settings.resources.clone());
        let reader = SourceReader::new(files, &recipe, settings, &lake.storage, resources)?;
        let Scan { digest, changes, losses, .. } =
            reader.scan(&sources, scratch.as_ref(), |_| Ok(()))?;
        if !receipt.holds(digest) {
            return Ok(false);
        }
        receipt.changed_values.extend(changes.iter().map(|(name, it)| (name.to_owned(), it)));
        (receipt.sources, receipt.losses) = (sources, losses);
        receipt.reading = Some(self.key_for(receipt, format)?.to_owned());
        Ok(true)
    }
}
