//! The course of one run: its plan, its start and its end.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs::File;
use std::mem::take;

use seqmill_core::Result;

use super::adopt::recover_manifest;
use super::commit::TablePlan;
use super::folders::Folders;
use super::lake::{Lake, MANIFEST, Place};
use super::manifest::{Manifest, TableEntry};
use super::naming::{find_in_lake, lake_names};
use super::settle::Pruning;
use super::table::TablePlanner;
use super::unit::{Outcome, Unit};
use super::{Migration, Migrator, TableReport};

pub(super) struct Plan {
    manifest: Manifest,
    /// What to do for each table of this run, or why it is left as it is.
    tables: BTreeMap<String, Result<TablePlan>>,
    /// What there is to say besides the tables.
    notes: Migration,
    _lock: Option<File>,
}

impl Plan {
    pub fn make(migrator: &Migrator<'_>) -> Result<Self> {
        let Migrator { lake, options, warehouse, .. } = migrator;
        let folders = warehouse
            .map(|warehouse| Folders::of(warehouse, options, &lake.storage))
            .transpose()?;
        let (manifest, _lock) = open(migrator)?;
        let mut plan =
            Self { manifest, tables: BTreeMap::new(), notes: Migration::default(), _lock };
        let mut roots = BTreeMap::new();
        if let Some(folders) = &folders {
            roots.extend(options.ddl.full_names().map(|name| (name.clone(), folders.find(name))));
            if options.tables.is_empty() {
                plan.notes.undeclared = folders.others(roots.values().flatten())?;
            }
        }
        let names = lake_names(&options.ddl, &roots, &plan.manifest);
        let in_lake = |given: &[String]| -> Result<BTreeSet<_>> {
            given.iter().map(|name| find_in_lake(name, &plan.manifest)).collect()
        };
        let dismissed = in_lake(&options.dismiss)?;
        let chosen = match warehouse {
            Some(_) => options.chosen()?.iter().map(|name| names[name].clone()).collect(),
            None => in_lake(&options.tables)?,
        };
        let is_chosen = |name: &String| {
            options.tables.is_empty() || chosen.contains(name) || dismissed.contains(name)
        };
        let planner = |name| TablePlanner { migrator, name, dismisses: dismissed.contains(name) };

        for (declared, root) in roots.into_iter().filter(|(name, _)| is_chosen(&names[name])) {
            let name = &names[&declared];
            let entry = plan.manifest.tables.entry(name.clone()).or_insert_with(|| TableEntry {
                database: declared.database().map(String::from),
                ..TableEntry::default()
            });
            plan.tables.insert(name.clone(), planner(name).plan(&declared, root, entry));
            migrator.settings.resources.cancel.check()?;
        }
        for (name, entry) in plan.manifest.tables.iter_mut().filter(|(name, _)| is_chosen(name)) {
            if plan.tables.contains_key(name) {
                continue;
            }
            if warehouse.is_none() || options.prune || options.adopt || dismissed.contains(name) {
                plan.tables
                    .insert(name.clone(), planner(name).plan_alone(entry, warehouse.is_none()));
                migrator.settings.resources.cancel.check()?;
            } else {
                plan.notes.only_in_lake.push(name.clone());
            }
        }
        Ok(plan)
    }

    /// Puts the plan on record, and gives the units. No table that is being filled passes for complete.
    pub fn begin(&mut self, lake: &Lake) -> Result<Vec<Unit>> {
        let mut units = Vec::new();
        for (name, plan) in &mut self.tables {
            let (Ok(plan), Some(entry)) = (plan, self.manifest.tables.get_mut(name)) else {
                continue;
            };
            if plan.intent.adds_files {
                entry.complete = false;
                entry.failures.clear();
                lake.mark(name, false)?;
            }
            let stock = &plan.audit.stock;
            let mut leftovers = [&stock.table, &stock.staged, &stock.retired]
                .into_iter()
                .flat_map(|it| &it.work_folders);
            leftovers.try_for_each(|folder| lake.storage.remove(folder))?;
            units.append(&mut plan.intent.units);
        }
        lake.write_manifest(&self.manifest)?;
        lake.remove_receipts()?;
        // A unit may give a file the name of one that was dismissed, so that has to go first.
        settle_earlier_moves(lake, &mut self.manifest)?;
        Ok(units)
    }

    pub fn finish(mut self, migrator: &Migrator<'_>, outcomes: Vec<Outcome>) -> Result<Migration> {
        let Migrator { lake, settings, .. } = migrator;
        self.take_in(lake, outcomes)?;
        let mut pruning = Pruning::new();
        for (name, plan) in &mut self.tables {
            let Some(entry) = self.manifest.tables.get_mut(name) else { continue };
            match plan {
                Ok(plan) => {
                    if !settings.overwrite {
                        plan.refuse_shrinking(entry);
                    }
                    plan.commit(name, entry);
                    pruning.insert(name.clone(), plan.choose_pruned(migrator, name, entry));
                }
                Err(error) if !entry.complete => entry.failures = vec![format!("{error:#}")],
                Err(_) => {}
            }
        }
        // What is dismissed with no file to show leaves no trace.
        let is_forgotten = |name: &String, entry: &TableEntry| {
            let plan = self.tables.get(name).and_then(|plan| plan.as_ref().ok());
            plan.is_some_and(|plan| plan.intent.report.dismissed_rows.is_some())
                && entry.complete
                && entry.units.is_empty()
        };
        let mut forgotten = Vec::new();
        for (name, entry) in
            self.manifest.tables.iter_mut().filter(|(name, it)| is_forgotten(name, it))
        {
            entry.ddl.clear();
            if entry.retired.is_empty() {
                lake.mark(name, false)?;
                lake.storage.remove_if_empty(&lake.folder(name, Place::Table))?;
                forgotten.push(name.clone());
            }
        }
        self.manifest.tables.retain(|name, _| !forgotten.contains(name));

        lake.write_manifest(&self.manifest)?;
        lake.remove_receipts()?;
        lake.settle(&mut self.manifest, &pruning)?;
        Ok(self.report())
    }

    /// Puts the units' receipts into the manifest, and their failures into the plans.
    fn take_in(&mut self, lake: &Lake, outcomes: Vec<Outcome>) -> Result<()> {
        let (mut made, mut owners) = (Vec::new(), Vec::new());
        for Outcome { table, partition, rewrites, made: loose, failures } in outcomes {
            if let Some(Ok(plan)) = self.tables.get_mut(&table) {
                failures.into_iter().for_each(|failure| plan.intent.fail(&partition, failure));
            }
            let Some(mut loose) = loose else { continue };
            if let Some(index) = rewrites {
                loose.receipt.inherit(&self.manifest.tables[&table].units[index]);
            }
            owners.push((table, Some(partition), loose.is_staged));
            made.push(loose);
        }
        // An attempt that failed may have published files which the next one did not make.
        for orphan in lake.receipts(&made)? {
            owners.push((orphan.receipt.table.clone(), None, orphan.is_staged));
            made.push(orphan);
        }
        for ((table, partition, is_staged), index) in
            owners.into_iter().zip(self.manifest.add(made))
        {
            let Some(Ok(TablePlan { intent, .. })) = self.tables.get_mut(&table) else { continue };
            match (partition, is_staged) {
                (Some(partition), true) => {
                    intent.changes.entry(partition).or_default().arriving.push(index)
                }
                (None, false) => intent.dropped.push(index),
                _ => {}
            }
        }
        Ok(())
    }

    /// What the run would come to if every unit succeeded.
    pub fn into_forecast(mut self, migrator: &Migrator<'_>) -> Migration {
        for (name, plan) in &mut self.tables {
            let (Ok(plan), Some(entry)) = (plan, self.manifest.tables.get_mut(name)) else {
                continue;
            };
            let units = take(&mut plan.intent.units);
            let bytes = units.iter().flat_map(|unit| &unit.sources).map(|it| it.length).sum();
            let report = take(&mut plan.intent.report).with_contents(entry);
            plan.intent.report = TableReport { planned: Some((units.len(), bytes)), ..report };
            plan.intent.needs_values &= units.is_empty();
            // Only of a partition that needs no more work is it known how many rows it would have.
            for unit in &units {
                plan.intent.changes.entry(unit.partition.clone()).or_default().may_lose_rows =
                    false;
            }
            if !migrator.settings.overwrite {
                plan.refuse_shrinking(entry);
            }
            plan.commit(name, entry);
            plan.choose_pruned(migrator, name, entry);
        }
        self.report()
    }

    fn report(self) -> Migration {
        let (entries, mut migration) = (self.manifest.tables, self.notes);
        for (name, plan) in self.tables {
            let mut report = match plan {
                Err(error) => {
                    TableReport { failures: vec![format!("{error:#}")], ..TableReport::default() }
                }
                Ok(TablePlan { audit, intent, .. }) => TableReport {
                    adopted_files: audit.adopted_files,
                    failures: [intent.failures, intent.losses].concat(),
                    ..intent.report
                },
            };
            let mut seen = HashSet::new();
            report.failures.retain(|failure| seen.insert(failure.clone()));
            // A forecast has noted what the table holds now, and its entry is what it would become.
            if let Some(entry) = entries.get(&name).filter(|_| report.planned.is_none()) {
                report = report.with_contents(entry);
            }
            migration.tables.push(TableReport { name, ..report });
        }
        migration
    }
}

/// Takes the lake for this run, and finishes what an interrupted one left. A dry run only reads.
fn open(migrator: &Migrator<'_>) -> Result<(Manifest, Option<File>)> {
    let Migrator { lake, options, settings, warehouse, .. } = migrator;
    let read = |is_trial| {
        let manifest = match options.adopt {
            true => recover_manifest(lake, is_trial, &settings.resources)?,
            false => lake.manifest()?,
        };
        manifest.or_else(|| warehouse.map(|_| Manifest::new())).ok_or_else(|| lake.absence())
    };
    let mut lock = None;
    if !options.dry_run {
        // A folder that is no lake is refused before the lock is put into it.
        if !lake.has(MANIFEST)? {
            read(true)?;
        }
        lock = lake.lock()?;
    }
    let mut manifest = read(options.dry_run)?;
    if !options.dry_run {
        settle_earlier_moves(lake, &mut manifest)?;
    }
    manifest.add(lake.receipts(&[])?);
    Ok((manifest, lock))
}

fn settle_earlier_moves(lake: &Lake, manifest: &mut Manifest) -> Result<()> {
    let is_moving = manifest.tables.values().any(TableEntry::is_moving);
    if is_moving { lake.settle(manifest, &Pruning::new()) } else { Ok(()) }
}
