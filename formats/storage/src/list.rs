//! Turns the inputs that a user names into files.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};

use seqmill_core::{Error, ErrorKind, Printable, Result};

use crate::sidecar::described_name;
use crate::storage::failed;
use crate::store::{DEFAULT_BLOCK_SIZE, Entry, Kind, Status, Store, Version, find, scheme};
use crate::{Storage, glob, is_standard_stream};

/// What to do with a subfolder that is neither a MapFile nor a `name=value` partition. By default
/// it is an error.
#[derive(Clone, Debug, Default)]
pub struct ListOptions {
    /// Reads it.
    pub recursive: bool,
    /// Leaves it out, unless `recursive` is set.
    pub ignore_subfolders: bool,
}

/// What a layer that knows more about folders has to say while they are listed.
pub trait FolderRules {
    /// Sees all that a folder holds, and takes out what is not to be read.
    fn enter(&mut self, _folder: &Path, _entries: &mut Vec<Entry>) -> Result<()> {
        Ok(())
    }

    /// Whether a file of this name is read though it is hidden.
    fn takes_hidden(&self, _name: &OsStr) -> bool {
        false
    }

    /// Whether a subfolder is read though the listing is not recursive.
    fn is_part_of_input(&self, subfolder: &Path) -> bool {
        subfolder.file_name().is_some_and(|name| name.as_encoded_bytes()[1..].contains(&b'='))
    }
}

impl FolderRules for () {}

impl Entry {
    /// Whether it may hold data: it is not hidden, and is no index and no marker of a folder.
    pub fn is_data(&self) -> bool {
        is_data(&self.name, self.status.kind)
    }
}

/// One input file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FileInfo {
    /// Where it is, spelled as the input was.
    pub path: PathBuf,
    /// Its length in bytes, which is 0 for a stream.
    pub length: u64,
    /// The size of its blocks on HDFS, and 128 MiB elsewhere.
    pub block_size: u64,
    /// Whether it is a pipe, which can be read once and cannot be split.
    pub is_stream: bool,
    /// Whether it is the `data` of a MapFile that was found as a folder.
    pub is_map_file: bool,
    /// Whether the listing showed that it has no `.crc` sidecar.
    pub lacks_sidecar: bool,
    /// Its state when it was listed, for [`Storage::pinned`].
    pub version: Option<Version>,
}

impl FileInfo {
    /// Describes a regular file without looking at it.
    pub fn new(path: impl Into<PathBuf>, length: u64) -> Self {
        Self { path: path.into(), length, block_size: DEFAULT_BLOCK_SIZE, ..Self::default() }
    }

    fn stream(path: &Path) -> Self {
        Self { is_stream: true, ..Self::new(path, 0) }
    }

    /// Describes a regular file as its store does.
    pub fn with_status(path: PathBuf, status: &Status) -> Self {
        let (block_size, version) = (status.block_size, Some(status.version));
        Self { block_size, version, ..Self::new(path, status.length) }
    }
}

impl Storage {
    /// Finds the files of each input in turn: a file, a folder, a glob or `-`.
    ///
    /// A folder or glob gives its files in name order, without those whose names start with `_` or
    /// `.`. An input that matches nothing is an error.
    pub fn list(&self, inputs: &[PathBuf], options: &ListOptions) -> Result<Vec<FileInfo>> {
        self.list_by(inputs, options, &mut ())
    }

    /// Like [`list`](Self::list), with rules of the caller's own for folders.
    pub fn list_by(
        &self,
        inputs: &[PathBuf],
        options: &ListOptions,
        rules: &mut dyn FolderRules,
    ) -> Result<Vec<FileInfo>> {
        if inputs.iter().filter(|input| is_standard_stream(input)).count() > 1 {
            return Err(Error::usage("standard input (-) can be read only once"));
        }
        let mut files = Vec::new();
        for input in inputs {
            if is_standard_stream(input) {
                files.push(FileInfo::stream(input));
                continue;
            }
            let store = &*self.store(input)?;
            let mut lister = Lister {
                storage: self,
                store,
                options,
                rules: &mut *rules,
                files: &mut files,
                ancestors: Vec::new(),
            };
            lister.add_input(input, inputs.len() == 1)?;
        }
        // An HDFS file that is still being written may list as empty, and so never be opened.
        let is_suspect = |file: &&FileInfo| file.length == 0 && scheme(&file.path) == Some("hdfs");
        files.iter().filter(is_suspect).try_for_each(|file| self.open(&file.path).map(drop))?;
        Ok(files)
    }

    /// The status of `path`, or `None` if nothing has that name.
    pub fn status(&self, path: &Path) -> Result<Option<Status>> {
        find(&*self.store(path)?, path).map_err(|error| failed("open", path, error))
    }

    /// All that a folder holds, hidden or not, in any order.
    pub fn entries(&self, folder: &Path) -> Result<Vec<Entry>> {
        self.cancel.check()?;
        self.store(folder)?.list(folder).map_err(|error| failed("list", folder, error))
    }

    /// Whether a folder with these entries is a MapFile, or one that has lost its index.
    pub(crate) fn is_map_file(&self, folder: &Path, entries: &[Entry]) -> Result<bool> {
        let visible = || entries.iter().filter(|entry| !is_hidden(&entry.name));
        let is_member = |entry: &Entry| {
            matches!(entry.name.to_str(), Some("data" | "index" | "bloom"))
                && matches!(entry.status.kind, Kind::File | Kind::Link)
        };
        if !visible().all(is_member) || !visible().any(|entry| entry.name == "data") {
            return Ok(false);
        }
        for entry in visible() {
            if self.peek(&folder.join(&entry.name), 3)? == b"SEQ" {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

pub(crate) fn is_hidden(name: &OsStr) -> bool {
    match name.as_encoded_bytes() {
        // `_source=web` is a partition, but Hive's `_tmp.day=1` is work in progress.
        [b'_', rest @ ..] => rest.iter().find(|byte| b"=.".contains(byte)) != Some(&b'='),
        name => name.starts_with(b"."),
    }
}

fn is_lzo_index(name: &OsStr) -> bool {
    name.as_encoded_bytes().ends_with(b".lzo.index")
}

/// Amazon EMR and older S3 clients mark the folder `a` with an empty file `a_$folder$`.
fn is_folder_marker(name: &OsStr) -> bool {
    name.as_encoded_bytes().ends_with(b"_$folder$")
}

/// Only a file can be an index or a marker. A partition's value may end as their names do.
fn is_data(name: &OsStr, kind: Kind) -> bool {
    !is_hidden(name) && !(kind == Kind::File && (is_lzo_index(name) || is_folder_marker(name)))
}

struct Lister<'a> {
    storage: &'a Storage,
    store: &'a dyn Store,
    options: &'a ListOptions,
    rules: &'a mut dyn FolderRules,
    files: &'a mut Vec<FileInfo>,
    /// The real paths of the links that led to the folder being listed.
    ancestors: Vec<PathBuf>,
}

impl Lister<'_> {
    fn add_input(&mut self, input: &Path, is_alone: bool) -> Result<()> {
        // A name that exists is taken as it is, even if it looks like a pattern.
        if let Some(status) = self.storage.status(input)? {
            // A shell's `out/*` names these along with the data.
            let name = input.file_name().filter(|_| status.kind == Kind::File).unwrap_or_default();
            return match (is_lzo_index(name), is_alone) {
                (true, true) => Err(Error::invalid("this is an index, not data").in_file(input)),
                (true, false) => Ok(()),
                _ if (name == "_SUCCESS" || is_folder_marker(name)) && !is_alone => Ok(()),
                _ => self.add_named(input, &status),
            };
        }
        let (mut matches, mut all) = (Vec::new(), 0);
        for path in glob::expand(self.store, input)? {
            all += 1;
            let name = path.file_name().unwrap_or_default();
            matches.extend(self.status_if_read(&path, name, None)?.map(|status| (path, status)));
        }
        if matches.is_empty() {
            let message = match all {
                0 => "no such file or folder",
                _ => "matches only indexes and hidden names, which start with _ or .",
            };
            return Err(Error::new(ErrorKind::Io(io::ErrorKind::NotFound), message).in_file(input));
        }
        matches.iter().try_for_each(|(path, status)| self.add_named(path, status))
    }

    /// What a name stands for, with links followed, unless it is not to be read.
    fn status_if_read(
        &self,
        path: &Path,
        name: &OsStr,
        listed: Option<Status>,
    ) -> Result<Option<Status>> {
        let is_taken = self.rules.takes_hidden(name);
        if is_hidden(name) && !is_taken {
            return Ok(None);
        }
        let status = match listed.filter(|status| status.kind != Kind::Link) {
            Some(status) => status,
            None => self.store.status(path).map_err(|error| failed("open", path, error))?,
        };
        let is_read = is_data(name, status.kind) || (is_taken && status.kind == Kind::File);
        Ok(is_read.then_some(status))
    }

    fn add_named(&mut self, path: &Path, status: &Status) -> Result<()> {
        match status.kind {
            Kind::Folder => {
                let before = self.files.len();
                self.add_folder(path, true)?;
                if self.files.len() == before {
                    log::warn!("{}: the folder has no files to read", Printable::path(path));
                }
            }
            Kind::File => self.files.push(FileInfo::with_status(path.to_owned(), status)),
            Kind::Stream | Kind::Link => self.files.push(FileInfo::stream(path)),
        }
        Ok(())
    }

    fn add_folder(&mut self, folder: &Path, is_wanted: bool) -> Result<()> {
        let mut entries = self.storage.entries(folder)?;
        let is_map_file = self.storage.is_map_file(folder, &entries)?;
        if !is_map_file && !is_wanted {
            if self.options.ignore_subfolders {
                return Ok(());
            }
            return Err(Error::invalid("an input folder holds this subfolder")
                .in_file(folder)
                .with_remedy("recursive", "reads it too"));
        }
        entries.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        self.rules.enter(folder, &mut entries)?;
        let summed: HashSet<_> = entries.iter().filter_map(|e| described_name(&e.name)).collect();
        for Entry { name, status } in &entries {
            if is_map_file && name != "data" {
                continue;
            }
            let (mut path, is_link) = (folder.join(name), status.kind == Kind::Link);
            // A listing may be long, and joining leaves as much room again.
            path.shrink_to_fit();
            let Some(status) = self.status_if_read(&path, name, Some(*status))? else { continue };
            match status.kind {
                Kind::File if name.as_encoded_bytes().ends_with(b"._COPYING_") => {
                    return Err(Error::invalid("this is an upload that has not finished")
                        .in_file(path)
                        .with_hint("remove it, or name it as an input to read what is there"));
                }
                Kind::File => self.files.push(FileInfo {
                    is_map_file,
                    lacks_sidecar: !summed.contains(name.as_encoded_bytes()),
                    ..FileInfo::with_status(path, &status)
                }),
                Kind::Folder => {
                    let is_wanted = self.options.recursive || self.rules.is_part_of_input(&path);
                    self.add_subfolder(&path, is_link, is_wanted)?;
                }
                Kind::Stream | Kind::Link => {
                    let message = "an input folder holds this pipe, socket or device";
                    return Err(Error::invalid(message).in_file(path));
                }
            }
        }
        Ok(())
    }

    fn add_subfolder(&mut self, folder: &Path, is_link: bool, is_wanted: bool) -> Result<()> {
        if !is_link {
            return self.add_folder(folder, is_wanted);
        }
        let real = folder.canonicalize().map_err(|error| failed("list", folder, error))?;
        if self.ancestors.contains(&real) {
            return Err(Error::invalid("this link leads back to itself").in_file(folder));
        }
        self.ancestors.push(real);
        self.add_folder(folder, is_wanted)?;
        self.ancestors.pop();
        Ok(())
    }
}
