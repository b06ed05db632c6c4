//! Where an output is to go, and the work folder in which it waits until then.

use std::fs;
use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use seqmill_core::{Error, ErrorKind, Result};

use super::{OutputOptions, guard, proof};
use crate::Storage;
use crate::storage::{failed, folder_of};
use crate::store::url::ancestors;
use crate::store::{Kind, Purpose, Store, find, scheme, status_of};
use crate::work::WorkFolder;

const MOST_LINKS: usize = 40;

pub(super) struct Target {
    pub storage: Storage,
    /// The path as the user spelled it.
    pub name: PathBuf,
    /// The path with no links in it.
    pub path: PathBuf,
    /// Whether the output is a file or a folder.
    pub kind: Kind,
    pub overwrite: bool,
    is_intermediate: bool,
    pub work: WorkFolder,
}

impl Target {
    /// Refuses an output that may not be written, before any work is spent on it.
    pub fn prepare(
        storage: &Storage,
        name: &Path,
        kind: Kind,
        options: &OutputOptions,
    ) -> Result<Self> {
        let store = storage.store(name)?;
        let path =
            match scheme(name) {
                Some(_) => name.to_owned(),
                None => resolve(name).map_err(|error| failed("create", name, error))?.ok_or_else(
                    || Error::conflict("a pipe or device cannot take this output").in_file(name),
                )?,
            };
        let home = nearest_folder(&*store, &path).map_err(|error| failed("create", name, error))?;
        // This comes before any refusal, so that a killed run's leftovers are cleared even then.
        let work = WorkFolder::create(store, home).map_err(|error| write_failed(name, error))?;
        let (storage, name) = (storage.clone(), name.to_owned());
        let (overwrite, is_intermediate) =
            (options.overwrite, options.no_sync && scheme(&path).is_none());
        let target = Self { storage, name, path, kind, overwrite, is_intermediate, work };
        if target.existing()?.is_some() {
            guard::spare_inputs(&target.storage, &target.name, &target.path, &options.inputs)?;
            target.check_replaceable()?;
        }
        Ok(target)
    }

    pub fn store(&self) -> &Arc<dyn Store> {
        &self.work.store
    }

    /// Where the output is built.
    pub fn staged(&self) -> PathBuf {
        self.work.path().join("new")
    }

    /// Where the sidecar of a single file is built.
    pub fn staged_sidecar(&self) -> PathBuf {
        self.work.path().join("new.crc")
    }

    /// How to create a file that will be published as `destination`.
    pub fn purpose<'a>(&self, destination: &'a Path) -> Purpose<'a> {
        if self.is_intermediate { Purpose::Intermediate } else { Purpose::Output(destination) }
    }

    pub fn sync(&self, path: &Path, deep: bool) -> io::Result<()> {
        if self.is_intermediate { Ok(()) } else { self.store().sync(path, deep) }
    }

    /// Whether there is an old output to replace. One that may not be replaced is an error.
    pub fn check_replaceable(&self) -> Result<bool> {
        let Some(old) = self.existing()? else { return Ok(false) };
        let is_prefix = old == Kind::Folder && !self.store().has_folders();
        if is_prefix && self.storage.entries(&self.path)?.is_empty() {
            return Ok(false);
        }
        let obstacle = match (old, self.kind) {
            (Kind::File, Kind::File) => None,
            // A prefix cannot be swapped, so two runs' parts would mix in it.
            (Kind::Folder, Kind::Folder) if is_prefix => {
                Some("on S3 a folder is never overwritten".into())
            }
            (Kind::Folder, Kind::Folder) => proof::find_doubt(&self.storage, &self.path)?
                .map(|doubt| format!("is not provably the output of one finished run: {doubt}")),
            (Kind::Folder, _) => Some("a file never replaces a folder".into()),
            (Kind::File, _) => Some("a folder never replaces a file".into()),
            _ => Some("is neither a file nor a folder".into()),
        };
        match obstacle {
            None if self.overwrite => Ok(true),
            None => Err(already_exists(&self.name).with_remedy("overwrite", "replaces it")),
            Some(obstacle) => {
                Err(Error::conflict(format!("the output already exists, and {obstacle}"))
                    .in_file(&self.name)
                    .with_hint("choose another output, or remove this one yourself"))
            }
        }
    }

    pub fn failed(&self, error: io::Error) -> Error {
        write_failed(&self.name, error)
    }

    fn existing(&self) -> Result<Option<Kind>> {
        Ok(self.storage.status(&self.path)?.map(|status| status.kind))
    }
}

/// The cause of an error about an output that is there already.
#[derive(Debug)]
pub struct OutputExists;

impl std::fmt::Display for OutputExists {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("the output already exists")
    }
}

impl std::error::Error for OutputExists {}

pub(super) fn already_exists(name: &Path) -> Error {
    Error::caused_by(ErrorKind::Conflict, OutputExists).in_file(name)
}

/// The error for a failed write, which for a full disk names the folder.
pub(super) fn write_failed(name: &Path, error: io::Error) -> Error {
    use io::ErrorKind::{QuotaExceeded, StorageFull};
    let error = failed("write", name, error);
    if !matches!(error.kind(), ErrorKind::Io(StorageFull | QuotaExceeded)) {
        return error;
    }
    let folder = folder_of(name);
    let absolute = std::path::absolute(folder).ok().filter(|_| scheme(name).is_none());
    error
        .with_hint(format_args!("make room in {}", absolute.as_deref().unwrap_or(folder).display()))
}

/// The nearest folder above `path` that exists. Those between are made only on publishing.
fn nearest_folder<'a>(store: &dyn Store, path: &'a Path) -> io::Result<&'a Path> {
    for folder in ancestors(path).skip(1) {
        if !store.has_folders() {
            return Ok(folder);
        }
        match find(store, folder)? {
            Some(status) if status.kind == Kind::Folder => return Ok(folder),
            Some(_) => return Err(io::ErrorKind::NotADirectory.into()),
            None => {}
        }
    }
    Err(io::ErrorKind::InvalidInput.into())
}

/// The real, absolute path that writing to a local `name` would reach, whether or not it exists.
/// It is `None` for a pipe, a device or one of the process's own descriptors.
pub(crate) fn resolve(name: &Path) -> io::Result<Option<PathBuf>> {
    let is_stream = fs::metadata(name).is_ok_and(|found| status_of(&found).kind == Kind::Stream);
    if is_stream || is_descriptor(name) {
        return Ok(None);
    }
    let mut path = PathBuf::new();
    let mut rest = std::path::absolute(name)?;
    for _ in 0..MOST_LINKS {
        let mut components = rest.components();
        let link = components.find_map(|component| {
            match component {
                Component::ParentDir => _ = path.pop(),
                Component::CurDir => {}
                component => path.push(component),
            }
            fs::read_link(&path).ok()
        });
        let Some(link) = link else { return Ok(Some(path)) };
        path.pop();
        rest = link.join(components.as_path());
    }
    Err(io::Error::other("too many levels of symbolic links"))
}

/// Whether `name` stands for a descriptor that the shell has already opened.
fn is_descriptor(name: &Path) -> bool {
    ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"].iter().any(|p| name.starts_with(p))
}
