use std::path::PathBuf;

use super::{CompressionFlags, ProgressBar, ReadFlags, WriteFlags, formats, say};
use crate::dataset::Format;
use crate::job::{JobSettings, Partitioning, RawJob, Report};
use crate::{Cancel, Result, Settings, Topic};
use clap::Args;

use super::report_flag::ReportFlag;

/// The flags of every command that runs a job.
#[derive(Args)]
#[command(about = None, long_about = None)]
pub struct JobFlags {
    #[command(flatten)]
    pub report: ReportFlag,
    /// Run on the YARN cluster in HADOOP_CONF_DIR, from and to hdfs:// URLs
    #[arg(long)]
    pub yarn: bool,
    /// The cluster's queue
    #[arg(long, value_name = "NAME", requires = "yarn")]
    pub queue: Option<String>,
    /// Write a separator inside a key, or a line break inside a record, as it is
    #[arg(long)]
    allow_separators: bool,
    #[command(flatten)]
    pub compression: CompressionFlags,
    #[command(flatten)]
    pub write: WriteFlags,
    #[command(flatten)]
    pub read: ReadFlags,
}

impl JobFlags {
    pub fn settings(&self, cancel: &Cancel) -> Result<Settings> {
        use Topic::{Lines, Listing, Output, Sorter, Splits, Tasks};
        let mut read = self.read.clone();
        read.properties
            .extend(self.yarn.then(|| ("mapreduce.framework.name".into(), "yarn".into())));
        self.complete(read.settings(&[Listing, Splits, Lines, Sorter, Tasks, Output], cancel)?)
    }

    /// Adds the flags for writing to settings that have those for reading.
    pub fn complete(&self, mut settings: Settings) -> Result<Settings> {
        self.write.apply(&mut settings);
        settings.allow_separators |= self.allow_separators;
        if self.yarn || settings.yarn.is_some() {
            let yarn = settings.yarn.get_or_insert_default();
            yarn.queue.clone_from(&self.queue);
            if !self.read.quiet {
                yarn.on_submit = Some(|id, page| say(format_args!("Submitted {id}: {page}")));
            }
        }
        self.compression.apply(&mut settings)?;
        Ok(settings)
    }

    /// Runs a job over `inputs`, with a progress bar, a summary and a report.
    pub fn run(&self, job: &RawJob, inputs: &[PathBuf], settings: &Settings) -> Result<Report> {
        self.run_with(job, &settings.into(), inputs, settings)
    }

    /// Like [`run`](Self::run), for a job that has changed its own share of the settings.
    pub fn run_with(
        &self,
        job: &RawJob,
        own: &JobSettings,
        inputs: &[PathBuf],
        settings: &Settings,
    ) -> Result<Report> {
        if settings.is_task() {
            return job.run(own);
        }
        let mut outputs = Vec::from_iter(job.destination.path());
        if let Partitioning::Ranges { save_to: Some(saved) } = &job.partitioning {
            outputs.push(saved);
        }
        let report_file =
            self.report.stage(&[inputs, &job.side_inputs].concat(), &outputs, settings)?;

        let bar = ProgressBar::show(&settings.progress, self.read.quiet);
        let report = job.run(own)?;
        drop(bar);
        report_file.write(&report)?;
        if !self.read.quiet {
            say(&report);
        }
        Ok(report)
    }
}

/// What the inputs hold, when their first bytes are not to decide.
#[derive(Args)]
#[command(about = None, long_about = None)]
pub struct FormatFlag {
    /// Read the inputs as this [default: what their first bytes say]
    #[arg(long, value_name = "FORMAT", value_parser = formats(|it| [Format::Text, Format::Seq].contains(&it)))]
    pub input_format: Option<Format>,
}

/// What the output is, when its name is not to decide.
#[derive(Args)]
#[command(about = None, long_about = None)]
pub struct OutputFormatFlag {
    /// The format of the output [default: by its extension]
    #[arg(long, value_name = "FORMAT", ignore_case = true, value_parser = formats(Format::is_writable))]
    pub to: Option<Format>,
}
