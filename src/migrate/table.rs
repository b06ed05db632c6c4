//! Planning one table, with its sources or without.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::slice;

use seqmill_core::{Error, Printable, Result};
use seqmill_dataset::{Dataset, Format, TimestampUnit};
use seqmill_hive::TableName;
use seqmill_storage::Overlap;
use seqmill_storage::store::scheme;

use super::audit::{Audit, advise_mending, incomplete};
use super::commit::{Intent, TablePlan};
use super::flags::{Flags, TIMESTAMP_UNIT};
use super::folders::{is_same_folder, real_path};
use super::judge::Judge;
use super::lake::Place;
use super::listing::Listing;
use super::manifest::{Receipt, TableEntry, as_text};
use super::partition::{Held, PartitionPlanner};
use super::reading::Recipe;
use super::{Migrator, proof};

pub(super) struct TablePlanner<'a> {
    pub migrator: &'a Migrator<'a>,
    /// That of its folder in the lake.
    pub name: &'a str,
    /// Whether the user gives up what it has lost.
    pub dismisses: bool,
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
        let table = table?;
        let audit =
            Audit::take(self.migrator, self.name, entry, self.dismisses || settings.overwrite)?;
        self.recall_timestamp_unit(&audit, entry)?;
        let recipe = Recipe { table, flags: entry.flags.clone() };

        let reading = recipe.flags.read_options(recipe.table.clone(), settings)?;
        let roots = if is_there { slice::from_ref(&root) } else { &[] };
        let dataset = Dataset::open(roots, reading, &settings.storage, &settings.resources)?;
        let listing = Listing::of(&dataset, &root, &recipe)?;
        let formats: BTreeSet<_> =
            listing.partitions.values().flatten().map(|it| it.format.name()).collect();
        for (format, has_changes) in formats.iter().flat_map(|it| [(it, false), (it, true)]) {
            let reading = recipe.reading(format.parse::<Format>()?, has_changes)?;
            entry.readings.insert(reading.key(), reading);
        }

        let mut intent = Intent::default();
        intent.report.remembered_flags = remembered_flags;
        if self.dismisses {
            // What is pruned anyway is no loss.
            let is_pruned = |it: &Receipt| options.prune && listing.is_gone(it);
            let lost = audit
                .dismiss(self.name, entry, |it| listing.lacks_sources_of(it) && !is_pruned(it));
            intent.report.dismissed_rows = Some(lost);
            entry.awaited.retain(|partition, _| listing.partitions.contains_key(&**partition));
        }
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

        let folder = lake.folder(self.name, Place::Table);
        let location =
            if scheme(&folder).is_some() { folder } else { std::path::absolute(folder)? };
        let source = match !is_there || is_same_folder(&root, entry.source.as_ref()) {
            true => entry.source.clone(),
            false => as_text(&real_path(&root))?.to_owned(),
        };
        intent.identity = Some((source, recipe.table.parquet_ddl(&location.to_string_lossy())));
        intent.is_one_change |= replaces_table;
        if !intent.is_one_change {
            intent.identify(entry);
        }
        entry.database = declared.database().map(String::from).or(entry.database.take());
        intent.needs_values =
            recipe.table.is_json() && !recipe.flags.is_on(super::flags::HIVE_NULLS);
        Ok(TablePlan::new(audit, intent, root, entry))
    }

    /// Plans a table whose sources are not at hand, so that none of its partitions counts as gone.
    pub fn plan_alone(&self, entry: &mut TableEntry, every_file: bool) -> Result<TablePlan> {
        let audit = Audit::take(self.migrator, self.name, entry, every_file || self.dismisses)?;
        let (mut intent, folder) = (Intent::default(), audit.stock.table.folder.clone());
        if self.dismisses {
            intent.report.dismissed_rows = Some(audit.dismiss(self.name, entry, |_| true));
            entry.awaited.clear();
            entry.complete = true;
        } else {
            intent.keeps_staged = true;
        }
        for (part, fault) in entry.units.iter().flat_map(|receipt| audit.faults_of(receipt)) {
            intent.losses.push(advise_mending(fault, self.name, part));
        }
        if !entry.complete {
            intent.failures.clone_from(&entry.failures);
            intent.losses.push(format!("{:#}", incomplete(self.name).in_file(&folder)));
        }
        Ok(TablePlan::new(audit, intent, folder, entry))
    }

    /// The folder of the sources, and whether it is still there.
    fn locate(&self, found: Result<PathBuf>, entry: &TableEntry) -> Result<(PathBuf, bool)> {
        let Migrator { lake, options, warehouse, .. } = self.migrator;
        if self.name.contains(['/', '\0']) || self.name.starts_with(['.', '_']) {
            let name = self.name;
            return Err(Error::invalid(format!(
                "'{name}' cannot be the name of a folder in the lake"
            )));
        }
        let old = Path::new(&entry.source);
        let would_be_found = match &found {
            _ if entry.source.is_empty() || entry.units.is_empty() => false,
            Ok(root) => is_same_folder(root, old),
            Err(_) => warehouse.is_some_and(|warehouse| {
                matches!(Overlap::of(old, warehouse), Ok(Some(Overlap::Inside(_))))
            }),
        };
        if !would_be_found || lake.storage.status(old)?.is_some() {
            let root = found?;
            return lake.require_apart_from(&root).map(|()| (root, true));
        }
        if options.prune && options.tables.is_empty() {
            return Err(Error::conflict("the table's whole folder has gone, or is not mounted")
                .in_file(old)
                .with_remedy("table", "names a table that is to be pruned all the same"));
        }
        Ok((old.to_owned(), false))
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

impl PartitionPlanner<'_> {
    fn plan_all(&mut self, dataset: &Dataset) -> Result<()> {
        let (listing, mut held) = (self.listing, BTreeMap::<_, Held>::new());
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
        // A partition that went before any of it arrived is as one that never was.
        self.entry.awaited.retain(|partition, _| {
            listing.partitions.contains_key(&**partition)
                || held.get(&**partition).is_some_and(|held| !held.live.is_empty())
        });
        for (partition, files) in &listing.partitions {
            self.migrator.settings.resources.cancel.check()?;
            let own = held.remove(partition).unwrap_or_default();
            self.plan_present(partition, (dataset, files), own)?;
        }
        for (partition, own) in held.into_iter().filter(|(_, own)| !own.live.is_empty()) {
            self.plan_gone(&partition, own)?;
        }
        self.plan_placeholder(placeholders)
    }
}
