use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use seqmill_core::{Error, Resources, Result};
use seqmill_dataset::OutputStream;
use seqmill_storage::{Attempt, OutputFile, OutputOptions, StagedFile, StagedFolder, Storage};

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
}

/// What a job's parts are called.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PartNames {
    /// `part-r-00000`, or `part-m-00000` with no reducers.
    NewApi,
    /// `part-00000`.
    OldApi,
}

/// An output that is not yet published.
pub(crate) enum Staged {
    Folder(StagedFolder),
    File(PathBuf, Arc<Mutex<Option<StagedFile>>>),
    Nowhere,
}

impl Staged {
    pub fn new(
        destination: &Destination,
        format: &dyn OutputFormat,
        storage: &Storage,
        options: &OutputOptions,
    ) -> Result<Self> {
        Ok(match destination {
            Destination::File(path) if format.is_folder() => {
                let options = OutputOptions { no_success_marker: true, ..options.clone() };
                Self::Folder(storage.stage_folder(path, &options)?)
            }
            Destination::Folder(path) => Self::Folder(storage.stage_folder(path, options)?),
            Destination::File(path) => Self::File(
                path.clone(),
                Arc::new(Mutex::new(Some(storage.stage_file(path, options)?))),
            ),
            Destination::Nowhere => Self::Nowhere,
        })
    }

    /// The part that an attempt at a task writes.
    pub fn part(&self, job: &RawJob, task: &Task) -> Result<Part> {
        let (letter, records) = match task.kind() {
            TaskKind::Reduce => ("-r", &job.reduced),
            _ => ("-m", &job.mapped),
        };
        let letter = if job.part_names == PartNames::NewApi { letter } else { "" };
        let is_whole = matches!(job.destination, Destination::File(_));
        Ok(Part {
            place: match self {
                Self::Folder(folder) => Place::Folder(folder.attempt()?),
                Self::File(path, file) => Place::File(path.clone(), Arc::clone(file)),
                Self::Nowhere => Place::Nowhere,
            },
            base: if is_whole { "" } else { "part" }.into(),
            number: if is_whole { String::new() } else { format!("{letter}-{:05}", task.index()) },
            records: records.clone(),
            resources: task.resources().clone(),
            task: task.clone(),
        })
    }

    pub fn commit(self) -> Result<()> {
        match self {
            Self::Folder(folder) => folder.commit(),
            Self::File(path, file) => take(&file).ok_or_else(|| not_one_file(&path))?.commit(),
            Self::Nowhere => Ok(()),
        }
    }
}

/// What one attempt at a task writes. Its files join the output only if the attempt succeeds.
#[derive(Clone)]
pub struct Part {
    place: Place,
    base: OsString,
    number: String,
    records: RecordType,
    resources: Resources,
    task: Task,
}

#[derive(Clone)]
enum Place {
    Folder(Attempt),
    /// The part borrows the job's only file, and puts it back when it is closed.
    File(PathBuf, Arc<Mutex<Option<StagedFile>>>),
    Nowhere,
}

impl Part {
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
        match &self.place {
            Place::File(path, _) => Some(path),
            _ => None,
        }
    }

    /// The same part with `base`, a relative path, in the place of `part` in its name, and `memory`
    /// for its writer. The task's number stays in the name, so two tasks never write one file.
    pub(super) fn renamed(&self, base: impl Into<OsString>, memory: usize) -> Self {
        Self { base: base.into(), resources: self.resources.with_memory(memory), ..self.clone() }
    }

    /// Creates the file whose name is the part's and then `suffix`, such as `.gz` or `/data`. With
    /// `sidecar` it gets a `.crc`, if the settings allow.
    pub fn create(&self, suffix: &str, sidecar: bool) -> Result<PartFile> {
        let target = match &self.place {
            Place::Folder(attempt) => {
                let mut name = self.base.clone();
                // A part with no name is the folder itself.
                let suffix =
                    if self.number.is_empty() { suffix.trim_start_matches('/') } else { suffix };
                name.extend([self.number.as_ref(), suffix.as_ref()] as [&std::ffi::OsStr; 2]);
                let file =
                    attempt.create(name.as_ref(), sidecar && self.task.settings().write.crc)?;
                Target::InFolder(Box::new(file))
            }
            Place::File(path, file) => {
                let staged = take(file).ok_or_else(|| not_one_file(path))?;
                Target::Whole(Box::new(staged), Arc::clone(file))
            }
            Place::Nowhere => return Err(Error::usage("the job has no output to write to")),
        };
        Ok(PartFile { target, written: 0, task: self.task.clone() })
    }

    pub(crate) fn commit(&self) -> Result<()> {
        match &self.place {
            Place::Folder(attempt) => attempt.commit().map(drop),
            _ => Ok(()),
        }
    }
}

fn take(file: &Mutex<Option<StagedFile>>) -> Option<StagedFile> {
    file.lock().unwrap_or_else(PoisonError::into_inner).take()
}

fn not_one_file(path: &Path) -> Error {
    Error::usage("this output is not a single file").in_file(path)
}

/// A file of a [`Part`]. It has no buffer.
pub struct PartFile {
    target: Target,
    written: u64,
    task: Task,
}

enum Target {
    InFolder(Box<OutputFile>),
    Whole(Box<StagedFile>, Arc<Mutex<Option<StagedFile>>>),
}

impl PartFile {
    /// Ends the file. A job with a file that was not closed fails.
    pub fn close(self) -> Result<()> {
        self.task.count(counters::OUTPUT, "BYTES_WRITTEN", self.written as i64);
        match self.target {
            Target::InFolder(file) => file.close()?,
            Target::Whole(file, slot) => {
                *slot.lock().unwrap_or_else(PoisonError::into_inner) = Some(*file)
            }
        }
        Ok(())
    }

    fn file(&mut self) -> &mut dyn Write {
        match &mut self.target {
            Target::InFolder(file) => &mut **file,
            Target::Whole(file, _) => &mut **file,
        }
    }
}

impl OutputStream for PartFile {
    fn close(self: Box<Self>) -> Result<()> {
        PartFile::close(*self)
    }
}

impl Write for PartFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file().write(bytes).inspect(|&count| self.written += count as u64)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file().flush()
    }
}
