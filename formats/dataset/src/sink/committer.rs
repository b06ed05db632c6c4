//! Publishing what sinks have written, whole or not at all.

use std::io::{self, Write};
use std::ops::{Deref, DerefMut};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use seqmill_core::{Error, Resources, Result};
use seqmill_storage::{Attempt, OutputOptions, StagedFile, StagedFolder, Storage};

use super::{FilePlan, OutputStream, Receipt, Sink};

/// An output that is not yet published. Dropping it discards it.
pub struct Committer(Place);

/// Where one writer creates files of a [`Committer`]'s output. Clones share them.
#[derive(Clone)]
pub struct Draft(Place);

#[derive(Clone)]
enum Place {
    Folder(Arc<StagedFolder>),
    Attempt(Attempt),
    /// A writer borrows the only file, and puts it back when it is closed.
    File(PathBuf, Arc<Mutex<Option<StagedFile>>>),
    Nowhere,
}

impl Committer {
    /// Starts the one file `path`, or standard output for `-`.
    pub fn file(path: &Path, storage: &Storage, options: &OutputOptions) -> Result<Self> {
        let file = Mutex::new(Some(storage.stage_file(path, options)?));
        if path.as_os_str().as_encoded_bytes().ends_with(b"/") {
            return Err(Error::usage("this is the name of a folder, but the output is one file")
                .in_file(path)
                .with_remedy("part_size=128M", "writes a folder"));
        }
        Ok(Self(Place::File(path.to_owned(), file.into())))
    }

    /// Starts the folder `path`.
    pub fn folder(path: &Path, storage: &Storage, options: &OutputOptions) -> Result<Self> {
        Ok(Self(Place::Folder(storage.stage_folder(path, options)?.into())))
    }

    /// An output that takes no files.
    pub fn nowhere() -> Self {
        Self(Place::Nowhere)
    }

    /// A place whose files are part of the output as soon as they are closed.
    pub fn draft(&self) -> Draft {
        Draft(self.0.clone())
    }

    /// A place whose files join a folder only if it is [committed](Draft::commit), for a writer that
    /// may fail and be tried again.
    pub fn attempt(&self) -> Result<Draft> {
        Ok(Draft(match &self.0 {
            Place::Folder(folder) => Place::Attempt(folder.attempt()?),
            other => other.clone(),
        }))
    }

    /// Publishes the output, and returns once it is on disk. Every file must have been closed.
    pub fn commit(self) -> Result<()> {
        let still_open = || Error::conflict("a file of the output was not closed");
        match self.0 {
            Place::Folder(folder) => Arc::into_inner(folder).ok_or_else(still_open)?.commit(),
            Place::File(path, file) => {
                take(&file).ok_or_else(|| still_open().in_file(path))?.commit()
            }
            Place::Attempt(_) | Place::Nowhere => Ok(()),
        }
    }
}

impl Draft {
    /// Creates the file with this name in a folder, with a `.crc` if it gets a `sidecar`. An output
    /// that is one file has its name already.
    pub fn create(&self, name: &Path, sidecar: bool) -> Result<Box<dyn OutputStream>> {
        // The files of a MapFile that is the whole output are called `/data` and `/index`.
        let name = name.strip_prefix("/").ok().filter(|it| it.iter().count() == 1).unwrap_or(name);
        Ok(match &self.0 {
            Place::Folder(folder) => Box::new(folder.create(name, sidecar)?),
            Place::Attempt(attempt) => Box::new(attempt.create(name, sidecar)?),
            Place::File(path, slot) => {
                let several = || Error::usage("this output is not a single file").in_file(path);
                Box::new(Borrowed(take(slot).ok_or_else(several)?, Arc::clone(slot)))
            }
            Place::Nowhere => return Err(Error::usage("there is no output to write to")),
        })
    }

    /// The output's own path, if it is one file.
    pub fn whole_path(&self) -> Option<&Path> {
        if let Place::File(path, _) = &self.0 { Some(path) } else { None }
    }

    /// Where an attempt's files are until it commits. Whatever is put there is committed too.
    pub fn folder(&self) -> Option<&Path> {
        if let Place::Attempt(attempt) = &self.0 { Some(attempt.path()) } else { None }
    }

    /// Adds an attempt's files to the output.
    pub fn commit(&self) -> Result<()> {
        if let Place::Attempt(attempt) = &self.0 { attempt.commit().map(drop) } else { Ok(()) }
    }
}

fn take(slot: &Mutex<Option<StagedFile>>) -> Option<StagedFile> {
    slot.lock().unwrap_or_else(PoisonError::into_inner).take()
}

struct Borrowed(StagedFile, Arc<Mutex<Option<StagedFile>>>);

impl Write for Borrowed {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

impl OutputStream for Borrowed {
    fn close(self: Box<Self>) -> Result<()> {
        *self.1.lock().unwrap_or_else(PoisonError::into_inner) = Some(self.0);
        Ok(())
    }
}

/// An output with one writer: a [`Sink`], and the [`Committer`] of its files.
pub struct Output {
    sink: Sink,
    committer: Committer,
}

impl Output {
    /// Starts the output `path`, which must be apart from `inputs`.
    pub fn stage(
        path: &Path,
        plan: FilePlan,
        inputs: Vec<PathBuf>,
        storage: &Storage,
        resources: &Resources,
    ) -> Result<Self> {
        let staging = OutputOptions { inputs, ..plan.staging.clone() };
        let committer = match plan.part_size.is_some() || plan.writing.is_folder() {
            true => Committer::folder(path, storage, &staging)?,
            false => Committer::file(path, storage, &staging)?,
        };
        let draft = committer.draft();
        let mut sink =
            Sink::new(plan, resources, move |name: &str, crc| draft.create(name.as_ref(), crc))?;
        sink.lies_at(path);
        Ok(Self { sink, committer })
    }

    /// Closes the files and publishes them.
    pub fn commit(self) -> Result<Vec<Receipt>> {
        let receipts = self.sink.finish()?;
        self.committer.commit().map(|()| receipts)
    }
}

impl Deref for Output {
    type Target = Sink;

    fn deref(&self) -> &Sink {
        &self.sink
    }
}

impl DerefMut for Output {
    fn deref_mut(&mut self) -> &mut Sink {
        &mut self.sink
    }
}
