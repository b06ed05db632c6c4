use std::io::{self, BufReader, Write};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::dataset::Summary;
use crate::job::Report;
use crate::storage::store::scheme;
use crate::storage::{OutputOptions, Overlap, StagedFile, Storage, require_apart};
use crate::{Error, Result, Settings};

/// The group of the counters of a command that is not a job.
const COMMAND_COUNTERS: &str = "seqmill.CommandCounter";
/// The group that counts changed values by column.
const CHANGED_VALUES: &str = "seqmill.ChangedValues";

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct ReportFlag {
    /// Write the counters, and a job's tasks, to FILE as JSON; only an earlier report is replaced
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
}

impl ReportFlag {
    /// Refuses a report inside one of `folders`, which are only asked for if there is to be a report.
    pub fn require_outside(
        &self,
        folders: impl FnOnce() -> Result<Vec<PathBuf>>,
        settings: &Settings,
    ) -> Result<()> {
        let Some(path) = self.path(settings) else { return Ok(()) };
        for folder in folders()?.iter().filter(|folder| scheme(folder) == scheme(path)) {
            if let Some(overlap) = Overlap::of(path, folder)? {
                let message = format!("the report {overlap} the input {}", folder.display());
                return Err(Error::conflict(message)
                    .in_file(path)
                    .with_hint("give it another place"));
            }
        }
        Ok(())
    }

    fn path(&self, settings: &Settings) -> Option<&PathBuf> {
        self.report.as_ref().filter(|_| !settings.is_task())
    }

    /// Stages the report first, so that one that cannot be written is known before the work is done.
    pub fn stage(
        &self,
        inputs: &[PathBuf],
        outputs: &[&Path],
        settings: &Settings,
    ) -> Result<ReportFile> {
        let Some(path) = self.path(settings) else { return Ok(ReportFile(None)) };
        outputs.iter().try_for_each(|output| require_apart(path, output))?;
        let inputs = inputs.iter().chain(&settings.partition_file).cloned().collect();
        let options = OutputOptions { inputs, ..OutputOptions::replacing() };
        let storage = settings.storage.clone();
        let staged =
            Staged { file: storage.stage_file(path, &options)?, path: path.clone(), storage };
        staged.spare_other_files()?;
        Ok(ReportFile(Some(staged)))
    }
}

struct Staged {
    file: StagedFile,
    path: PathBuf,
    storage: Storage,
}

/// The members by which a report is known: a job's or a command's four, or a migration's two.
#[derive(Deserialize)]
struct Outline {
    counters: Option<IgnoredAny>,
    phases: Option<IgnoredAny>,
    tasks: Option<IgnoredAny>,
    partitions: Option<IgnoredAny>,
    tables: Option<IgnoredAny>,
    undeclared: Option<IgnoredAny>,
}

impl Outline {
    fn is_report(&self) -> bool {
        let has_all = |members: &[Option<IgnoredAny>]| members.iter().all(Option::is_some);
        has_all(&[self.counters, self.phases, self.tasks, self.partitions])
            || has_all(&[self.tables, self.undeclared])
    }
}

impl Staged {
    /// Fails if the report would replace anything but an earlier report.
    fn spare_other_files(&self) -> Result<()> {
        if self.file.is_stream() || self.storage.status(&self.path)?.is_none() {
            return Ok(());
        }
        // serde would also take an array's items for the members.
        let is_object = self.storage.peek(&self.path, 1)? == b"{";
        let earlier = BufReader::new(self.storage.open(&self.path)?);
        if is_object && serde_json::from_reader(earlier).is_ok_and(|it: Outline| it.is_report()) {
            return Ok(());
        }
        Err(Error::conflict("this file is no report, so no report replaces it")
            .in_file(&self.path)
            .with_hint("give the report another name"))
    }
}

/// Where the report goes, if one was asked for.
pub struct ReportFile(Option<Staged>);

impl ReportFile {
    pub fn write(self, report: &impl serde::Serialize) -> Result<()> {
        let Some(mut staged) = self.0 else { return Ok(()) };
        let text = serde_json::to_string_pretty(report).map_err(io::Error::from)?;
        writeln!(staged.file, "{text}")?;
        staged.spare_other_files()?;
        staged.file.commit()
    }

    pub fn write_summary(self, summary: &Summary) -> Result<()> {
        let mut report = Report::default();
        for (column, count) in summary.changes.iter() {
            report.counters.add(CHANGED_VALUES, column, count as i64);
        }
        let counters = [
            ("RECORDS", summary.records),
            ("BYTES_READ", summary.bytes_in),
            ("BYTES_WRITTEN", summary.bytes_out),
        ];
        self.write_with(report, &counters)
    }

    pub fn write_counters(self, counters: &[(&str, u64)]) -> Result<()> {
        self.write_with(Report::default(), counters)
    }

    fn write_with(self, mut report: Report, counters: &[(&str, u64)]) -> Result<()> {
        for &(name, count) in counters {
            report.counters.add(COMMAND_COUNTERS, name, count as i64);
        }
        self.write(&report)
    }
}
