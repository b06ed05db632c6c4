//! The course of one run: its plan, its start and its end.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs::File;
use std::mem::take;

use seqmill_core::Result;

use super::adopt::recover_manifest;
use super::commit::TablePlan;
use super::folders::Folders;
use super::lake::{Lake, MANIFEST};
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
        let (mut manifest, _lock) = open(migrator)?;
        let moving = manifest.tables.iter().filter(|(_, entry)| entry.is_moving());
        let interrupted: HashSet<_> = moving.map(|(name, _)| name.clone()).collect();
        if !options.dry_run {
            settle_earlier_moves(lake, &mut manifest)?;
        }
        manifest.add(lake.receipts(&[])?);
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
        let planner = |name| TablePlanner {
            migrator,
            name,
            is_named: chosen.contains(name),
            dismisses: dismissed.contains(name),
            was_interrupted: interrupted.contains(name),
        };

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
                plan.tables.insert(
                    name.clone(),
                    planner(name).plan_without_sources(entry, warehouse.is_none()),
                );
                migrator.settings.resources.cancel.check()?;
            } else {
                plan.notes.only_in_lake.push(name.clone());
            }
        }
        Ok(plan)
    }

    /// Puts the plan on record, and gives the units. No table that is being filled passes for complete.
    pub fn begin(&mut self, lake: &Lake) -> Result<Vec<Unit>> {
        lake.remove_leftovers()?;
        let mut units = Vec::new();
        for (name, plan) in &mut self.tables {
            let (Ok(plan), Some(entry)) = (plan, self.manifest.tables.get_mut(name)) else {
                continue;
            };
            if plan.intent.units.iter().any(|unit| !unit.is_staged) {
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
                    pruning.insert(name.clone(), plan.commit(entry, settings.overwrite));
                }
                Err(error) if !entry.complete => entry.note_failure(error),
                Err(_) => {}
            }
        }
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
            // Only of a partition that needs no more work is it known how many rows it would have.
            for unit in &units {
                plan.intent.changes.entry(unit.partition.clone()).or_default().may_lose_rows =
                    false;
            }
            plan.commit(entry, migrator.settings.overwrite);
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
                    failures: [intent.failures, intent.lost_files].concat(),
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

/// Takes the lake for this run, and reads its manifest. A dry run only reads.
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
    Ok((read(options.dry_run)?, lock))
}

fn settle_earlier_moves(lake: &Lake, manifest: &mut Manifest) -> Result<()> {
    let is_moving = manifest.tables.values().any(TableEntry::is_moving);
    if is_moving { lake.settle(manifest, &Pruning::new()) } else { Ok(()) }
}
