//! `seqmill migrate`, from its flags to its report.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::flags::revocable;
use super::{ProgressBar, say, shipped, timestamp_units};
use crate::convert::TimestampUnit;
use crate::dataset::read_ddl;
use crate::migrate::{CheckOptions, MigrateOptions, Migration, check_with, migrate};
use crate::{ByteSize, Cancel, Error, Printable, Result, Settings};

use super::job_flags::JobFlags;

const EXAMPLES: &str = "\
Examples:
  seqmill migrate warehouse --ddl tables.sql -o lake --dry-run
  seqmill migrate hdfs:///user/hive/warehouse --ddl tables.sql -o s3://lake/hive
  seqmill migrate --check lake

Call it again to resume, or to bring the lake up to date. Only --prune deletes a file. The lake
remembers --time-zone, --hive-nulls, --timestamp-unit, --accept-deltas, --codec and --part-size
for each table.";

const OVERWRITE: &str = "Let fewer rows replace a partition, and read every finished file again";
const REPORT: &str =
    "Write each table's result to FILE as JSON; only an earlier report is replaced";

/// Move a Hive warehouse to partitioned Parquet, resumably and with proof
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, mut_arg("drop_partitions", |flag| flag.hide(true)))]
#[command(mut_arg("overwrite", |flag| flag.help(OVERWRITE)), mut_arg("hive_nulls", revocable))]
#[command(mut_arg("report", |flag| flag.help(REPORT)))]
pub struct Args {
    /// The folder that holds a folder for each table
    #[arg(value_name = "WAREHOUSE", required_unless_present_any = ["check", "use_locations"])]
    warehouse: Option<PathBuf>,
    /// A file or folder of CREATE TABLE statements
    #[arg(long, value_name = "FILE", required_unless_present = "check")]
    ddl: Option<PathBuf>,
    /// The lake to make, or to resume
    #[arg(short, long, value_name = "LAKE", required_unless_present = "check")]
    output: Option<PathBuf>,
    /// Check a lake against its manifest instead
    #[arg(long, value_name = "LAKE", conflicts_with_all = ["warehouse", "ddl", "output", "salvage"])]
    check: Option<PathBuf>,
    /// Only this table; may be repeated
    #[arg(long, value_name = "NAME")]
    table: Vec<String>,
    /// Read each table from its LOCATION, and not from WAREHOUSE
    #[arg(long)]
    use_locations: bool,
    /// Combine and split sources to about this size; no Parquet file is much larger [default: 128M]
    #[arg(long, value_name = "SIZE")]
    part_size: Option<ByteSize>,
    /// Take the intact rows of damaged files, and record the losses
    #[arg(long)]
    salvage: bool,
    /// Read a value that does not fit its column as Hive does, mostly as null, and count it
    #[arg(long)]
    hive_nulls: Option<bool>,
    /// The zone in which binary timestamps were written, such as Europe/Paris
    #[arg(long, value_name = "ZONE")]
    time_zone: Option<String>,
    /// How finely Parquet stores timestamps; micros refuses finer ones [default: micros]
    #[arg(long, value_name = "UNIT", value_parser = timestamp_units())]
    timestamp_unit: Option<TimestampUnit>,
    /// Delete the files that earlier runs retired, and partitions whose source has gone
    #[arg(long)]
    prune: bool,
    /// Strike this table's losses from the record; may be repeated
    #[arg(long, value_name = "TABLE")]
    dismiss: Vec<String>,
    /// Take the lake's files as they are, if the manifest is lost or old or the warehouse has moved
    #[arg(long)]
    adopt: bool,
    /// Print the plan, and change nothing in the lake
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    pub job: JobFlags,
}

/// Does the work and prints the outcome. A table that has failed is an error.
pub fn run(args: Args, cancel: &Cancel) -> Result<()> {
    print(&perform(&args, cancel)?, args.job.read.quiet && !args.dry_run)
}

/// Migrates or checks, and gives the outcome.
pub fn perform(args: &Args, cancel: &Cancel) -> Result<Migration> {
    let settings = args.job.settings(cancel)?;
    let lake = args
        .check
        .as_ref()
        .or(args.output.as_ref())
        .ok_or_else(|| Error::usage("there is no lake"))?;
    // Without a warehouse, the DDL stands in as what the lake must lie apart from.
    let warehouse = args.warehouse.as_ref().or(args.ddl.as_ref());
    let options = args.ddl.as_ref().map(|ddl| args.options(ddl, &settings)).transpose()?;
    let work = warehouse.zip(options.as_ref());
    if let Some((warehouse, options)) = work {
        // The next run would take a report in one of these folders for a source, or for DDL.
        let inputs = || {
            let folders = options.table_folders(warehouse, &settings)?;
            Ok(folders.into_iter().chain(args.ddl.clone()).collect())
        };
        args.job.report.require_outside(inputs, &settings)?;
    }
    let report = args.job.report.stage(args.ddl.as_slice(), &[lake], &settings)?;
    let bar = ProgressBar::show(&settings.progress, args.job.read.quiet);
    let migration = match work {
        None => check_with(lake, &args.check_options(), &settings)?,
        Some((warehouse, options)) => migrate(warehouse, lake, options, &settings)?,
    };
    drop(bar);
    report.write(&migration)?;
    Ok(migration)
}

impl Args {
    fn options(&self, ddl: &Path, settings: &Settings) -> Result<MigrateOptions> {
        let ddl = shipped(ddl, settings)?;
        Ok(MigrateOptions {
            ddl: read_ddl(&ddl, &settings.storage, &settings.resources.limits)?,
            tables: self.table.clone(),
            use_locations: self.use_locations,
            part_size: self.part_size.map(|size| size.0),
            salvage: self.salvage,
            hive_nulls: self.hive_nulls,
            accept_deltas: self.job.read.accept_deltas,
            time_zone: self.time_zone.clone(),
            timestamp_unit: self.timestamp_unit,
            prune: self.prune,
            dismiss: self.dismiss.clone(),
            adopt: self.adopt,
            dry_run: self.dry_run,
        })
    }

    fn check_options(&self) -> CheckOptions {
        let Self { prune, adopt, dry_run, .. } = *self;
        let (tables, dismiss) = (self.table.clone(), self.dismiss.clone());
        CheckOptions { tables, prune, dismiss, adopt, dry_run }
    }
}

/// Prints each table's line with its failures after it, and then the totals.
fn print(migration: &Migration, is_quiet: bool) -> Result<()> {
    for name in migration.undeclared.iter().map(Printable::new) {
        say(format_args!("seqmill: the DDL has no table for {name}, so it was not read"));
    }
    for name in migration.only_in_lake.iter().map(Printable::new).filter(|_| !is_quiet) {
        say(format_args!("seqmill: the DDL has no table {name}, so the lake's was left as it is"));
    }
    let (mut written, mut failed) = (Ok(()), Vec::new());
    for table in &migration.tables {
        if !is_quiet {
            let verb = if table.planned.is_some() { "would delete" } else { "deleted" };
            let pruned = table.pruned_files.iter().flatten();
            let lines = pruned.map(|path| format!("  {verb} {}\n", Printable::new(path)));
            let lines = format!("{table}\n{}", lines.collect::<String>());
            written = written.and_then(|()| io::stdout().write_all(lines.as_bytes()));
        }
        for problem in table.losses.iter().chain(&table.failures) {
            say(format_args!("seqmill: {}: {problem}", Printable::new(&table.name)));
        }
        failed.extend((!table.failures.is_empty()).then_some(table.name.as_str()));
    }
    if !failed.is_empty() {
        let (count, all, names) = (failed.len(), migration.tables.len(), failed.join(", "));
        return Err(Error::invalid(format!(
            "{count} of {all} tables failed: {names}; total: {migration}"
        )));
    }
    if !is_quiet {
        say(format_args!("Total: {migration}"));
    }
    Ok(written?)
}
