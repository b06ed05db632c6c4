//! Checking a lake against its manifest.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use seqmill_core::{Error, ErrorKind, Result};
use seqmill_hive::Ddl;
use seqmill_split::Chunk;

use super::audit::{advise_mending, incomplete, interrupted};
use super::lake::{Lake, Place};
use super::manifest::{Manifest, Part};
use super::naming::find_in_lake;
use super::{MigrateOptions, Migration, Migrator, TableReport, proof, show_progress};
use crate::Settings;
use crate::job::{Task, Work, run_units};

/// What to check, and what to do to the lake meanwhile. The fields are those of [`MigrateOptions`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CheckOptions {
    /// The only tables to check, if not all.
    pub tables: Vec<String>,
    /// Deletes the retired files.
    pub prune: bool,
    /// The tables whose losses to strike from the record, and to accept even if they are not complete.
    pub dismiss: Vec<String>,
    /// Takes files that a migration wrote into a manifest that is damaged, missing or older than they.
    pub adopt: bool,
    /// Says what those three would do, and writes nothing.
    pub dry_run: bool,
}

/// Reads every byte of a lake's tables, and compares them with its manifest. No source is needed,
/// and nothing is written. Each difference is a failure of its table.
pub fn check(path: &Path, settings: &Settings) -> Result<Migration> {
    check_with(path, &CheckOptions::default(), settings)
}

/// Like [`check`], for some tables only, or with upkeep that needs no source.
pub fn check_with(path: &Path, options: &CheckOptions, settings: &Settings) -> Result<Migration> {
    let CheckOptions { tables, prune, dismiss, adopt, dry_run } = options.clone();
    let lake = Lake::new(path, settings);
    if prune || adopt || !dismiss.is_empty() {
        let options = MigrateOptions {
            tables,
            prune,
            dismiss,
            adopt,
            dry_run,
            ..MigrateOptions::new(Ddl::default())
        };
        let mut migration =
            Migrator::new(None, Lake::new(path, settings), &options, settings).run()?;
        if options.tables.is_empty() {
            add_unlisted_tables(&lake, &mut migration.tables)?;
        }
        return Ok(migration);
    }
    if dry_run {
        return Err(Error::usage("a check that changes nothing has no dry run"));
    }
    let mut manifest = lake.manifest()?.ok_or_else(|| lake.absence())?;
    manifest.add(lake.receipts(&[])?);
    let chosen = tables.iter().map(|name| find_in_lake(name, &manifest));
    let chosen = chosen.collect::<Result<BTreeSet<_>>>()?;
    manifest.tables.retain(|name, _| chosen.is_empty() || chosen.contains(name));

    let mut faults =
        run_units(&Checker { lake: &lake, manifest: &manifest }, settings)?.0.into_iter();
    let mut tables = Vec::new();
    for (name, entry) in &manifest.tables {
        let holdings = lake.holdings(name, Place::Table)?;
        let mut report =
            TableReport { name: name.clone(), ..TableReport::default() }.with_contents(entry);
        let faults: Vec<_> = faults.by_ref().take(report.files).flatten().collect();
        let mut errors = Vec::new();
        if entry.is_moving() {
            errors.push(interrupted());
        } else {
            report.failures = [entry.failures.clone(), faults].concat();
            errors.extend(holdings.require_no_strays(entry).err());
            errors.extend(
                (!entry.is_whole() || (entry.is_declared() && !holdings.has_success))
                    .then(|| incomplete(name)),
            );
        }
        report
            .failures
            .extend(errors.into_iter().map(|it| format!("{:#}", it.in_file(&holdings.folder))));
        tables.push(report);
    }
    if chosen.is_empty() {
        add_unlisted_tables(&lake, &mut tables)?;
    }
    if tables.is_empty() {
        return Err(Error::invalid("the lake has no tables").in_file(path));
    }
    Ok(Migration { tables, ..Migration::default() })
}

/// Adds a failure for each folder that holds data, and is none of the lake's `tables`.
fn add_unlisted_tables(lake: &Lake, tables: &mut Vec<TableReport>) -> Result<()> {
    let listed: BTreeSet<_> = tables.iter().map(|table| table.name.clone()).collect();
    for name in lake.folders_in(lake.path())?.into_iter().filter(|name| !listed.contains(name)) {
        if let Err(stray) =
            lake.holdings(&name, Place::Table)?.require_no_strays(&Default::default())
        {
            tables.push(TableReport {
                name,
                failures: vec![format!("{stray:#}")],
                ..TableReport::default()
            });
        }
    }
    tables.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(())
}

struct Checker<'a> {
    lake: &'a Lake,
    manifest: &'a Manifest,
}

impl Work for Checker<'_> {
    /// A table's name, and one of its files.
    type Unit = (String, Part);
    /// What is wrong with the file.
    type Receipt = Option<String>;

    fn plan(&self, settings: &Settings) -> Result<Vec<Self::Unit>> {
        let mut parts = Vec::new();
        for (name, table) in &self.manifest.tables {
            parts.extend(table.parts().map(|part| (name.clone(), part.clone())));
        }
        // Each file is read for its rows, and then for its hash.
        let total = 2 * parts.iter().map(|(_, part)| part.size).sum::<u64>();
        show_progress(settings, "check", Some(total));
        Ok(parts)
    }

    fn run(&self, unit: &Self::Unit, task: &Task) -> Result<Option<String>> {
        let ((table, part), path) = (unit, self.path_of(unit));
        let found = match task.storage().status(&path)? {
            None => Ok(Err(proof::missing(&path))),
            Some(_) => proof::compare(&path, part, task.storage(), task.resources()),
        };
        match found {
            Ok(found) => Ok(found.err().map(|fault| advise_mending(fault, table, part))),
            Err(error) if error.kind() == ErrorKind::Cancelled => Err(error),
            Err(error) => Ok(Some(format!("{:#}", error.in_file(path)))),
        }
    }

    fn reads(&self, unit: &Self::Unit) -> Vec<Chunk> {
        vec![Chunk::new(self.path_of(unit), 0, unit.1.size)]
    }
}

impl Checker<'_> {
    fn path_of(&self, (table, part): &(String, Part)) -> PathBuf {
        self.lake.folder(table, Place::Table).join(&part.path)
    }
}
