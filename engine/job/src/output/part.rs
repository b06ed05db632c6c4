use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use seqmill_core::{Resources, Result};
use seqmill_dataset::{Committer, Creator, Draft, OutputStream};
use seqmill_storage::{OutputOptions, Storage};

use crate::{OutputFormat, RawJob, RecordType, Task, TaskKind, counters};

/// Where a job's output goes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Destination {
    /// A folder of parts, with `_SUCCESS`.
    Folder(PathBuf),
    /// One file or MapFile, or `-` for standard output. The job must have one reducer.
    File(PathBuf),
    /// Nowhere, for a format that creates no files.
    Nowhere,
}

impl Destination {
    /// The folder or file, if there is one.
    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::Folder(path) | Self::File(path) => Some(path),
            Self::Nowhere => None,
        }
    }

    /// Starts the output, which is not yet published.
    pub(crate) fn stage(
        &self,
        format: &dyn OutputFormat,
        storage: &Storage,
        options: &OutputOptions,
    ) -> Result<Committer> {
        match self {
            Self::File(path) if format.is_folder() => {
                let options = OutputOptions { no_success_marker: true, ..options.clone() };
                Committer::folder(path, storage, &options)
            }
            Self::Folder(path) => Committer::folder(path, storage, options),
            Self::File(path) => Committer::file(path, storage, options),
            Self::Nowhere => Ok(Committer::nowhere()),
        }
    }
}

/// What a job's parts are called.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PartNames {
    /// `part-r-00000`, or `part-m-00000` with no reducers.
    NewApi,
    /// `part-00000`.
    OldApi,
}

/// What one attempt at a task writes. Its files join the output only if the attempt succeeds.
#[derive(Clone)]
pub struct Part {
    draft: Draft,
    base: OsString,
    number: String,
    records: RecordType,
    resources: Resources,
    task: Task,
}

impl Part {
    /// The part that an attempt at a task writes.
    pub(crate) fn new(output: &Committer, job: &RawJob, task: &Task) -> Result<Self> {
        let (letter, records) = match task.kind() {
            TaskKind::Reduce => ("-r", &job.reduced),
            _ => ("-m", &job.mapped),
        };
        let letter = if job.part_names == PartNames::NewApi { letter } else { "" };
        let is_whole = matches!(job.destination, Destination::File(_));
        Ok(Self {
            draft: output.attempt()?,
            base: if is_whole { "" } else { "part" }.into(),
            number: if is_whole { String::new() } else { format!("{letter}-{:05}", task.index()) },
            records: records.clone(),
            resources: task.resources().clone(),
            task: task.clone(),
        })
    }

    /// The classes of the records.
    pub fn records(&self) -> &RecordType {
        &self.records
    }

    /// The task that writes it.
    pub fn task(&self) -> &Task {
        &self.task
    }

    /// What its writer may use.
    pub fn resources(&self) -> &Resources {
        &self.resources
    }

    /// The output's own path, if this part is all of it.
    pub(super) fn whole_path(&self) -> Option<&Path> {
        self.draft.whole_path()
    }

    /// The same part with `base`, a relative path, in the place of `part` in its name, and `memory`
    /// for its writer. The task's number stays in the name, so two tasks never write one file.
    pub(super) fn renamed(&self, base: impl Into<OsString>, memory: usize) -> Self {
        Self { base: base.into(), resources: self.resources.with_memory(memory), ..self.clone() }
    }

    /// Creates the file whose name is the part's and then `suffix`, such as `.gz` or `/data`. With
    /// `sidecar` it gets a `.crc`, if the settings allow.
    pub fn create(&self, suffix: &str, sidecar: bool) -> Result<PartFile> {
        let mut name = self.base.clone();
        name.extend([self.number.as_ref(), suffix.as_ref()] as [&std::ffi::OsStr; 2]);
        let file = self.draft.create(name.as_ref(), sidecar && self.task.settings().write.crc)?;
        Ok(PartFile { file, written: 0, task: self.task.clone() })
    }

    /// What creates the part's files for a [`Sink`](seqmill_dataset::Sink).
    pub(super) fn creator(&self) -> impl Creator {
        let part = self.clone();
        move |suffix: &str, sidecar| Ok(Box::new(part.create(suffix, sidecar)?) as _)
    }

    pub(crate) fn commit(&self) -> Result<()> {
        self.draft.commit()
    }
}

/// A file of a [`Part`]. It has no buffer.
pub struct PartFile {
    file: Box<dyn OutputStream>,
    written: u64,
    task: Task,
}

impl PartFile {
    /// Ends the file. A job with a file that was not closed fails.
    pub fn close(self) -> Result<()> {
        self.task.count(counters::OUTPUT, "BYTES_WRITTEN", self.written as i64);
        self.file.close()
    }
}

impl OutputStream for PartFile {
    fn close(self: Box<Self>) -> Result<()> {
        PartFile::close(*self)
    }
}

impl Write for PartFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes).inspect(|&count| self.written += count as u64)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}
