use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::{fmt, io};

use seqmill_core::{Cancel, Error, Result};

use crate::ScratchFile;
use crate::sidecar::{can_have_sidecar, sidecar_path};
use crate::store::mounted::Mounted;
use crate::store::url::{self, Url};
use crate::store::{Local, Source, Store, Version, is_absent, scheme};
use crate::{Faults, FileInfo};

/// The way to every file. Clones are cheap and share their counters.
#[derive(Clone)]
pub struct Storage {
    pub(crate) local: Arc<dyn Store>,
    pub(crate) mounted: Vec<Arc<Mounted>>,
    pub(crate) counters: Arc<Counters>,
    pub(crate) pins: Arc<Pins>,
    /// The pipes that were saved, and their copies.
    pub(crate) copies: Vec<Arc<(PathBuf, ScratchFile)>>,
    pub(crate) ignore_crc: bool,
    pub(crate) cancel: Cancel,
}

#[derive(Default)]
pub(crate) struct Counters {
    pub read: AtomicU64,
    pub written: AtomicU64,
}

/// What a listing learned about a file.
pub(crate) struct Pin {
    pub version: Version,
    pub lacks_sidecar: bool,
}

/// The pins by a hash of their paths, since a copy of each path would double what a listing takes.
/// Should two paths ever share a hash, one of the files is refused as changed.
#[derive(Default)]
pub(crate) struct Pins {
    hasher: RandomState,
    by_hash: HashMap<u64, Pin>,
}

impl Pins {
    pub fn get(&self, path: &Path) -> Option<&Pin> {
        self.by_hash.get(&self.hasher.hash_one(path.as_os_str()))
    }
}

impl Default for Storage {
    fn default() -> Self {
        Self {
            local: Arc::new(Local),
            mounted: Vec::new(),
            counters: Arc::default(),
            pins: Arc::default(),
            copies: Vec::new(),
            ignore_crc: false,
            cancel: Cancel::default(),
        }
    }
}

impl fmt::Debug for Storage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Storage").field("ignore_crc", &self.ignore_crc).finish_non_exhaustive()
    }
}

impl Storage {
    /// The same storage, reading with or without regard to `.crc` sidecars.
    pub fn ignoring_crc(&self, ignore_crc: bool) -> Self {
        Self { ignore_crc, ..self.clone() }
    }

    /// The same storage, whose reads, writes and commits fail once `cancel` is set.
    pub fn with_cancel(&self, cancel: Cancel) -> Self {
        Self { cancel, ..self.clone() }
    }

    /// The same storage, with local calls counted and failed as `faults` says.
    pub fn with_faults(&self, faults: &Faults) -> Self {
        Self { local: faults.wrap(Arc::clone(&self.local)), ..self.clone() }
    }

    /// The same storage, in which `path` is a file of `length` bytes that `source` gives. It can only
    /// be read. It hides all else in its folder, so that should be a made-up one, as in `<memory>/a.seq`.
    pub fn with_file(&self, path: &Path, length: u64, source: Arc<dyn Source>) -> Self {
        let mut storage = self.clone();
        storage.mounted.push(Arc::new(Mounted { path: path.to_owned(), length, source }));
        storage
    }

    /// The same storage, holding listed files to what they were when listed.
    ///
    /// Opening one that has changed since is an error, so that all splits of a file come from one
    /// version of it. It also saves looking for sidecars that the listing did not see.
    pub fn pinned(&self, files: &[FileInfo]) -> Self {
        let (hasher, mut by_hash) = (RandomState::new(), HashMap::with_capacity(files.len()));
        by_hash.extend(files.iter().filter_map(|file| {
            let pin = Pin { version: file.version?, lacks_sidecar: file.lacks_sidecar };
            Some((hasher.hash_one(file.path.as_os_str()), pin))
        }));
        Self { pins: Arc::new(Pins { hasher, by_hash }), ..self.clone() }
    }

    /// The same storage, in which the pipe `path` is a file with the bytes of `copy`.
    pub fn with_copy(mut self, path: &Path, copy: ScratchFile) -> Self {
        self.copies.push(Arc::new((path.to_owned(), copy)));
        self
    }

    /// The bytes read from inputs so far.
    pub fn bytes_read(&self) -> u64 {
        self.counters.read.load(Relaxed)
    }

    /// The bytes written to outputs so far, without sidecars and scratch files.
    pub fn bytes_written(&self) -> u64 {
        self.counters.written.load(Relaxed)
    }

    /// Deletes a file with its sidecar, or a folder with all that it holds. It is no error if
    /// nothing has that name. On S3 the empty objects that mark folders stay.
    pub fn remove(&self, path: &Path) -> Result<()> {
        let store = self.store(path)?;
        if url::parent(path).is_none() || path.file_name().is_none() {
            return Err(Error::usage("only a named file or folder can be removed").in_file(path));
        }
        // The sidecar goes first, so that it is never stale.
        let sidecar =
            can_have_sidecar(path).then(|| sidecar_path(path)).filter(|path| path.is_file());
        sidecar.as_deref().into_iter().chain([path]).try_for_each(|path| match store.remove(path) {
            Err(error) if !is_absent(&error) => Err(failed("remove", path, error)),
            _ => Ok(()),
        })
    }

    /// The store that holds `path`.
    pub fn store(&self, path: &Path) -> Result<Arc<dyn Store>> {
        if let Some(file) = self.mounted.iter().find(|file| file.path.parent() == path.parent()) {
            return Ok(file.clone());
        }
        if scheme(path).is_none() {
            return Ok(Arc::clone(&self.local));
        }
        let url = Url::parse(path).ok_or_else(|| Error::usage("a URL must be UTF-8"))?;
        if url.authority.contains('@') || (url.scheme != "hdfs" && url.authority.contains(':')) {
            // Naming a file here keeps callers from naming the real one.
            return Err(Error::usage("a URL may not hold credentials, and only HDFS's has a port")
                .in_file(format!("{}://***", url.scheme)));
        }
        self.connect(&url).map_err(|error| Error::from(error).in_file(path))
    }

    fn connect(&self, url: &Url) -> io::Result<Arc<dyn Store>> {
        let message = match url.scheme {
            #[cfg(feature = "hdfs")]
            "hdfs" => {
                return Ok(Arc::new(crate::remote::hdfs::Hdfs::connect(
                    url.authority,
                    &self.cancel,
                )?));
            }
            #[cfg(feature = "s3")]
            "s3" | "s3a" => {
                return Ok(Arc::new(crate::remote::s3::S3::connect(url.authority, &self.cancel)?));
            }
            #[cfg(not(feature = "hdfs"))]
            "hdfs" => "this build lacks the cargo feature `hdfs`",
            #[cfg(not(feature = "s3"))]
            "s3" | "s3a" => "this build lacks the cargo feature `s3`",
            _ => "expected a plain path, or an hdfs://, s3:// or s3a:// URL",
        };
        Err(Error::usage(message).into())
    }
}

/// Whether `path` is `-`, which stands for standard input or standard output.
pub fn is_standard_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Turns a store's failure into an error that says what was being done, and to which file.
pub(crate) fn failed(doing: &str, path: &Path, error: io::Error) -> Error {
    let error = Error::from(error);
    match error.kind() {
        seqmill_core::ErrorKind::Io(_) if error.file().is_none() => {
            error.context(format_args!("cannot {doing}")).in_file(path)
        }
        _ => error.in_file(path),
    }
}

/// The folder that holds `path`, which for a bare name is the current one.
pub(crate) fn folder_of(path: &Path) -> &Path {
    match url::parent(path) {
        Some(parent) if parent.as_os_str().is_empty() => Path::new("."),
        Some(parent) => parent,
        None => path,
    }
}
