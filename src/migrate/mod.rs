//! Moving a Hive warehouse to partitioned Parquet, resumably and with proof.
//!
//! ```
//! use seqmill::Settings;
//! use seqmill::migrate::{MigrateOptions, check, migrate};
//!
//! # let folder = tempfile::tempdir()?;
//! # let path = |name| folder.path().join(name);
//! std::fs::create_dir_all(path("warehouse/sales/year=2024"))?;
//! std::fs::write(path("warehouse/sales/year=2024/000000_0"), "1\x01bolt\n")?;
//! let ddl = "CREATE TABLE sales (id int, name string) PARTITIONED BY (year int)";
//!
//! let (options, settings) = (MigrateOptions::new(seqmill::hive::Ddl::parse(ddl.as_bytes())?), Settings::default());
//! let migration = migrate(&path("warehouse"), &path("lake"), &options, &settings)?;
//! assert_eq!((migration.is_complete(), migration.tables[0].rows), (true, 1));
//! assert!(check(&path("lake"), &settings)?.is_complete());
//! # Ok::<(), seqmill::Error>(())
//! ```

mod adopt;
mod audit;
mod check;
mod columns;
mod commit;
mod coverage;
mod flags;
mod folders;
mod gone;
mod holdings;
mod judge;
mod lake;
mod listing;
mod manifest;
mod naming;
mod partition;
mod plan;
mod proof;
mod reading;
mod report;
mod settle;
mod sources;
mod table;
mod unit;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use seqmill_arrow::Schema;
use seqmill_core::{Error, MIB, Pool, Result};
use seqmill_dataset::{Contents, FilePlan, Format, TimestampUnit};
use seqmill_hive::{Ddl, DecodeOptions, HiveOptions, Table, TableName};
use seqmill_split::Chunk;

pub use check::{CheckOptions, check, check_with};
use folders::Folders;
use lake::Lake;
use plan::Plan;
pub use report::{Migration, TableReport};
use unit::{Outcome, Unit};

use crate::Settings;
use crate::job::{Task, Work, run_units};

/// What to migrate, and how. The codec, the memory and the cluster are in [`Settings`], whose
/// `overwrite` lets a partition be replaced by fewer rows, and has every finished file read again.
///
/// The lake remembers the codec and each option that is `Some` for the tables of the run. `None`
/// stands for what it remembers, or else for the default.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct MigrateOptions {
    /// The tables.
    pub ddl: Ddl,
    /// The only ones to migrate, if not all.
    pub tables: Vec<String>,
    /// Reads each table from its `LOCATION`, and not from the warehouse's folder of its name.
    pub use_locations: bool,
    /// About how many bytes of sources go into one Parquet file. No file is much larger than this.
    pub part_size: Option<u64>,
    /// Takes the intact rows of damaged files, and records the losses.
    pub salvage: bool,
    /// Reads a value that does not fit its column as Hive does, and counts the change.
    pub hive_nulls: Option<bool>,
    /// Reads a transactional table's later deltas, though some may have been aborted.
    pub accept_deltas: Option<bool>,
    /// The time zone in which Hive wrote binary timestamps.
    pub time_zone: Option<String>,
    /// How finely Parquet stores timestamps.
    pub timestamp_unit: Option<TimestampUnit>,
    /// Deletes the files that earlier runs retired, and partitions whose source has gone. Nothing
    /// else deletes a file.
    pub prune: bool,
    /// The tables whose losses to strike from the record.
    pub dismiss: Vec<String>,
    /// Takes files that a migration wrote into a manifest that is damaged, missing or older than
    /// they, and follows tables whose sources have moved to another folder.
    pub adopt: bool,
    /// Makes the plan, and writes nothing.
    pub dry_run: bool,
}

impl MigrateOptions {
    /// The defaults for all tables of `ddl`.
    pub fn new(ddl: Ddl) -> Self {
        Self {
            ddl,
            tables: Vec::new(),
            use_locations: false,
            part_size: None,
            salvage: false,
            hive_nulls: None,
            accept_deltas: None,
            time_zone: None,
            timestamp_unit: None,
            prune: false,
            dismiss: Vec::new(),
            adopt: false,
            dry_run: false,
        }
    }

    /// The folders that the tables of the DDL are read from, as far as they can be found.
    pub fn table_folders(&self, warehouse: &Path, settings: &Settings) -> Result<Vec<PathBuf>> {
        let folders = Folders::of(warehouse, self, &settings.storage)?;
        Ok(self.ddl.full_names().filter_map(|name| folders.find(name).ok()).collect())
    }

    fn chosen(&self) -> Result<BTreeSet<TableName>> {
        self.tables.iter().map(|name| self.ddl.find(Some(name))).collect()
    }

    /// Refuses what would fail for every table, before the lake is touched.
    fn check(&self, lake: &Path, settings: &Settings) -> Result<()> {
        if self.ddl.full_names().next().is_none() {
            return Err(Error::invalid("the DDL creates no table"));
        }
        if self.part_size == Some(0) {
            return Err(Error::usage("a part size cannot be empty"));
        }
        if settings.folders.drop_partitions {
            return Err(Error::usage("a migration cannot drop the values of partitions"));
        }
        let writing = settings.write_options(lake, Format::Parquet);
        FilePlan::new(&writing, None, Contents::Rows(Schema::empty().into()))?;
        let zone = DecodeOptions { time_zone: self.time_zone.clone(), ..DecodeOptions::default() };
        Table::from_options(&HiveOptions::default()).decoder(&zone)?;
        self.chosen().map(drop)
    }
}

/// Writes each table `warehouse/NAME` as partitioned Parquet in `lake/NAME`, or goes on from where an
/// earlier call stopped. A table that fails does not stop the others: ask the result whether it
/// [is complete](Migration::is_complete).
pub fn migrate(
    warehouse: &Path,
    lake: &Path,
    options: &MigrateOptions,
    settings: &Settings,
) -> Result<Migration> {
    options.check(lake, settings)?;
    let lake = Lake::new(lake, settings);
    if !settings.is_task() {
        lake.require_apart_from(warehouse)?;
    }
    Migrator::new(Some(warehouse), lake, options, settings).run()
}

/// Starts a phase whose progress is the bytes read.
fn show_progress(settings: &Settings, phase: &'static str, total: Option<u64>) {
    let (storage, before) = (settings.storage.clone(), settings.storage.bytes_read());
    settings.progress.start(phase, total, move || storage.bytes_read() - before);
}

struct Migrator<'a> {
    /// With none, the run only looks after the lake.
    warehouse: Option<&'a Path>,
    lake: Lake,
    options: &'a MigrateOptions,
    settings: &'a Settings,
    /// Made by the process that submits the work, and never in a container.
    plan: Mutex<Option<Plan>>,
}

impl<'a> Migrator<'a> {
    fn new(
        warehouse: Option<&'a Path>,
        lake: Lake,
        options: &'a MigrateOptions,
        settings: &'a Settings,
    ) -> Self {
        Self { warehouse, lake, options, settings, plan: Mutex::new(None) }
    }

    fn run(&self) -> Result<Migration> {
        if self.options.dry_run {
            return Ok(self.make_plan()?.into_forecast(self));
        }
        // A unit's memory does not depend on the threads, so neither do its files. Fewer run at once instead.
        let resources = &self.settings.resources;
        let at_once = (resources.memory / self.unit_memory()).clamp(1, resources.pool.threads());
        let mut running = self.settings.clone();
        running.resources.pool = Pool::new(at_once);
        let (outcomes, _) = run_units(self, &running)?;
        let plan = self.plan.lock().unwrap_or_else(PoisonError::into_inner).take();
        plan.ok_or_else(|| Error::conflict("the migration was not planned"))?.finish(self, outcomes)
    }

    fn make_plan(&self) -> Result<Plan> {
        show_progress(self.settings, "plan", None);
        Plan::make(self)
    }

    fn unit_memory(&self) -> usize {
        let memory = self.settings.resources.memory;
        (memory / 2).min(96 * MIB).max(memory / 16)
    }
}

impl Work for Migrator<'_> {
    type Unit = Unit;
    type Receipt = Outcome;

    fn plan(&self, _: &Settings) -> Result<Vec<Unit>> {
        let mut plan = self.make_plan()?;
        let units = plan.begin(&self.lake)?;
        let total = units.iter().flat_map(|unit| &unit.sources).map(|source| source.length).sum();
        show_progress(self.settings, "migrate", Some(total));
        *self.plan.lock().unwrap_or_else(PoisonError::into_inner) = Some(plan);
        Ok(units)
    }

    fn run(&self, unit: &Unit, task: &Task) -> Result<Outcome> {
        unit.run(self, task)
    }

    fn reads(&self, unit: &Unit) -> Vec<Chunk> {
        // Only a cluster has a use for them, and they may be many.
        let sources = unit.sources.iter().filter(|_| self.settings.yarn.is_some());
        sources.map(|it| Chunk::new(unit.path_of(it), it.start, it.length)).collect()
    }

    fn output(&self) -> Option<&Path> {
        Some(self.lake.path())
    }
}
