//! Planning one table, with its sources or without.

use std::io::ErrorKind::NotFound;
use std::path::{Path, PathBuf};
use std::slice;

use seqmill_core::{Error, ErrorKind, Printable, Result};
use seqmill_dataset::{Dataset, TimestampUnit};
use seqmill_hive::{Ddl, TableName};

use super::audit::{Audit, advise_mending, incomplete};
use super::commit::{Intent, TablePlan};
use super::flags::{Flags, TIMESTAMP_UNIT};
use super::folders::{is_same_folder, real_path};
use super::judge::Judge;
use super::lake::Place;
use super::listing::Listing;
use super::manifest::{TableEntry, as_text};
use super::partition::PartitionPlanner;
use super::reading::Recipe;
use super::{Migrator, proof};

pub(super) struct TablePlanner<'a> {
    pub migrator: &'a Migrator<'a>,
    /// That of its folder in the lake.
    pub name: &'a str,
    /// Whether the user gives up what it has lost.
    pub dismisses: bool,
    /// Whether the user has chosen it by name.
    pub is_named: bool,
    /// Whether this run has finished the moves of an earlier one.
    pub was_interrupted: bool,
}

impl TablePlanner<'_> {
    /// Plans a table of the DDL, whose folder in the warehouse is `found`. Whatever this changes in
    /// `entry` is true even if it then fails.
    pub fn plan(
        &self,
        declared: &TableName,
        found: Result<PathBuf>,
        entry: &mut TableEntry,
    ) -> Result<TablePlan> {
        let Migrator { lake, options, settings, .. } = self.migrator;
        let table = options.ddl.table(Some(&declared.qualified()));
        let (root, is_there) = match self.locate(found, entry) {
            Err(error) => return Err(table.err().unwrap_or(error)),
            Ok(located) => located,
        };
        let replaces_table = is_there && self.is_another_table(&root, entry)?;
        let remembered_flags = entry.flags.update(&Flags::given(options, settings));
        let table = table.inspect_err(|error| entry.note_failure(error))?;
        let audit =
            Audit::take(self.migrator, self.name, entry, self.dismisses || settings.overwrite)?;
        self.recall_timestamp_unit(&audit, entry)?;
        let recipe = Recipe { table, flags: entry.flags.clone() };

        let reading = recipe.flags.read_options(recipe.table.clone(), settings)?;
        let roots = if is_there { slice::from_ref(&root) } else { &[] };
        let dataset = Dataset::open(roots, reading, &settings.storage, &settings.resources);
        // Nobody knows what sources that cannot be listed may hold, so that stays on record.
        let dataset = dataset.inspect_err(|error| entry.note_failure(error))?;
        let listing =
            Listing::of(&dataset, &root, &recipe).inspect_err(|error| entry.note_failure(error))?;
        for (format, has_changes) in
            listing.formats().iter().flat_map(|it| [(it, false), (it, true)])
        {
            let reading = recipe.reading(format.parse()?, has_changes)?;
            entry.readings.insert(reading.key(), reading);
        }

        let mut intent = Intent::default();
        intent.report.remembered_flags = remembered_flags;
        if self.dismisses {
            let awaited = entry.awaited.len();
            entry.awaited.retain(|partition, _| listing.partitions.contains_key(partition));
            let lost = audit.dismiss(entry, |receipt| listing.lacks_sources_of(receipt));
            intent.report.dismissed_rows = lost.or((entry.awaited.len() < awaited).then_some(0));
        }
        self.allow_pruning(&mut intent, &audit, entry);
        if intent.prunes
            && !self.is_named
            && listing.partitions.is_empty()
            && entry.parts().any(|it| it.rows > 0)
        {
            return Err(Error::conflict(
                "all of the table's sources have gone, or are not mounted",
            )
            .in_file(root)
            .with_remedy("table", "names a table that is to be pruned all the same"));
        }
        intent.all_or_nothing = replaces_table;
        let mut planner = PartitionPlanner {
            migrator: self.migrator,
            name: self.name,
            declared: declared.qualified(),
            root: &root,
            recipe: &recipe,
            audit: &audit,
            listing: &listing,
            judge: Judge::new(self.migrator, &audit, &listing, (&root, &recipe))?,
            replaces_table,
            entry,
            intent,
        };
        planner.plan_all(&dataset)?;
        let mut intent = planner.intent;

        let source = match is_there {
            false if options.adopt => String::new(),
            true if !is_same_folder(&root, entry.source.as_ref()) => {
                as_text(&real_path(&root))?.to_owned()
            }
            _ => entry.source.clone(),
        };
        intent.declaration = Some((source, recipe.table.parquet_ddl(&lake.location(self.name)?)));
        if !intent.all_or_nothing {
            intent.declare(entry);
        }
        entry.database = declared.database().map(String::from).or(entry.database.take());
        Ok(TablePlan::new(audit, intent, root, entry))
    }

    /// Plans a table whose sources are not at hand, so that none of its partitions counts as gone.
    pub fn plan_without_sources(
        &self,
        entry: &mut TableEntry,
        every_file: bool,
    ) -> Result<TablePlan> {
        let audit = Audit::take(self.migrator, self.name, entry, every_file || self.dismisses)?;
        let (mut intent, folder) = (Intent::default(), audit.stock.table.folder.clone());
        if self.dismisses {
            let had_failed = !entry.is_whole() || !entry.awaited.is_empty();
            intent.report.dismissed_rows =
                audit.dismiss(entry, |_| true).or(had_failed.then_some(0));
            entry.awaited.clear();
            entry.failures.clear();
            entry.complete = true;
        } else {
            intent.keeps_staged = true;
        }
        self.allow_pruning(&mut intent, &audit, entry);
        // The lake may have moved.
        if let Ok(table) = Ddl::parse(entry.ddl.as_bytes()).and_then(|ddl| ddl.table(None)) {
            entry.ddl = table.parquet_ddl(&self.migrator.lake.location(self.name)?);
        }
        for (part, fault) in entry.units.iter().flat_map(|receipt| audit.faults_of(receipt)) {
            intent.lost_files.push(advise_mending(fault, self.name, part));
        }
        if !entry.is_whole() {
            intent.failures.clone_from(&entry.failures);
            intent.lost_files.push(format!("{:#}", incomplete(self.name).in_file(&folder)));
        }
        Ok(TablePlan::new(audit, intent, folder, entry))
    }

    /// A retired file may be the best copy of one that is missing or damaged. And no dry run can
    /// have listed what an interrupted run was about to retire.
    fn allow_pruning(&self, intent: &mut Intent, audit: &Audit, entry: &TableEntry) {
        let is_sound = entry.units.iter().all(|receipt| audit.is_sound(receipt, Place::Table));
        intent.prunes = self.migrator.options.prune && is_sound && !self.was_interrupted;
        intent.report.is_pruning_put_off = self.migrator.options.prune && !intent.prunes;
    }

    /// The folder of the sources, and whether it is still there.
    fn locate(&self, found: Result<PathBuf>, entry: &TableEntry) -> Result<(PathBuf, bool)> {
        let Migrator { lake, options, .. } = self.migrator;
        if self.name.contains(['/', '\0']) || self.name.starts_with(['.', '_']) {
            let name = self.name;
            return Err(Error::invalid(format!(
                "'{name}' cannot be the name of a folder in the lake"
            )));
        }
        let is_absent = match &found {
            Ok(root) => lake.storage.status(root)?.is_none(),
            Err(error) => error.kind() == ErrorKind::Io(NotFound),
        };
        // While the old folder is there, it is the call that has gone wrong.
        let old = Path::new(&entry.source);
        if is_absent
            && lake.has(self.name)?
            && (options.adopt || entry.source.is_empty() || lake.storage.status(old)?.is_none())
        {
            let known = if entry.source.is_empty() {
                lake.folder(self.name, Place::Table)
            } else {
                old.into()
            };
            return Ok((known, false));
        }
        let root = found?;
        lake.require_apart_from(&root).map(|()| (root, true))
    }

    /// Another folder may hold another table of the same name, and only the user knows.
    fn is_another_table(&self, root: &Path, entry: &TableEntry) -> Result<bool> {
        let Migrator { options, settings, .. } = self.migrator;
        let is_bound = !entry.source.is_empty() && !entry.units.is_empty();
        if !is_bound || options.adopt || is_same_folder(root, entry.source.as_ref()) {
            return Ok(false);
        }
        if settings.overwrite {
            return Ok(true);
        }
        let (name, old) = (self.name, Printable::new(&entry.source));
        Err(Error::conflict(format!(
            "the lake's table {name} was migrated from another folder, {old}"
        ))
        .in_file(root)
        .with_hint("tables of one name need their databases in the DDL")
        .with_remedy("adopt", "goes on from this folder, if the table has only moved")
        .with_remedy("overwrite", "retires all of the old table, if this is another"))
    }

    /// Where the record of a table's flags is lost, its files still show this one.
    fn recall_timestamp_unit(&self, audit: &Audit, entry: &mut TableEntry) -> Result<()> {
        let Migrator { lake, settings, .. } = self.migrator;
        let mut unknown = entry.units.iter().filter(|receipt| receipt.reading.is_none());
        if entry.flags.text(TIMESTAMP_UNIT).is_none()
            && let Some(receipt) = unknown.find(|receipt| audit.is_sound(receipt, Place::Table))
            && let path = audit.stock.table.folder.join(&receipt.parts[0].path)
            && proof::open(&path, &lake.storage, &settings.resources)?.stores_nanoseconds()?
        {
            entry.flags = entry.flags.clone().with(TIMESTAMP_UNIT, TimestampUnit::Nanos.name());
        }
        Ok(())
    }
}
