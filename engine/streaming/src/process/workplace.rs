//! The folder that a command runs in, and the files that it finds there.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{self, OpenOptions};
use std::io::{self, BufReader, Read, Seek};
use std::os::unix::fs::{OpenOptionsExt, symlink};
use std::path::{self, Component, Path, PathBuf};
use std::{env, iter};

use rustix::fs::{Access, access};
use seqmill_codec::{Codec, Decoder};
use seqmill_core::{Error, ErrorKind, MIB, Result};
use seqmill_storage::ScratchFolder;
use zip::ZipArchive;

use crate::Streaming;
use crate::classes::{looks_like_class, unknown_class};
use seqmill_job::JobSettings;
use seqmill_job::Task;

/// What every command of a job finds in its working folder.
pub(crate) struct Workplace {
    links: BTreeMap<OsString, PathBuf>,
    /// Holds the job's copies, which are executable and read-only, as on a cluster.
    copies: ScratchFolder,
    search_path: OsString,
    /// The files that were shipped, or that a command names.
    pub sources: Vec<PathBuf>,
}

impl Workplace {
    pub fn prepare<'a>(
        streaming: &Streaming,
        commands: impl Iterator<Item = &'a [String]>,
        settings: &JobSettings,
    ) -> Result<Self> {
        let given = streaming.environment.iter().rfind(|(name, _)| name == "PATH");
        let search_path = given.map(|(_, path)| path.into()).or_else(|| env::var_os("PATH"));
        let mut workplace = Self {
            links: BTreeMap::new(),
            copies: settings.scratch(&streaming.output).create_folder()?,
            search_path: search_path.unwrap_or_default(),
            sources: Vec::new(),
        };
        let files = streaming.files.iter().zip(iter::repeat(false));
        for (given, is_archive) in files.chain(streaming.archives.iter().zip(iter::repeat(true))) {
            workplace.ship(given, is_archive, settings)?;
        }
        for words in commands {
            let found = workplace.on_search_path(&words[0]);
            let is_found = found.is_some();
            workplace.sources.extend(found);
            for word in &words[usize::from(is_found)..] {
                workplace.borrow(word.as_ref(), settings)?;
            }
        }
        Ok(workplace)
    }

    fn ship(&mut self, given: &str, is_archive: bool, settings: &JobSettings) -> Result<()> {
        let (source, name) = given.rsplit_once('#').unwrap_or((given, given));
        let source = Path::new(source);
        let source =
            &if is_url(source) { source.to_owned() } else { settings.executor.ship(source)? };
        let name = Path::new(name).file_name();
        let name = name.ok_or_else(|| Error::usage(format!("'{given}' has no name to ship as")))?;
        if self.links.contains_key(name) {
            return Err(Error::usage(format!("two files are shipped as {}", name.display())));
        }
        let mut target = self.copies.path().join(name);
        if source.is_dir() {
            target = path::absolute(source)?;
        } else {
            let file = BufReader::with_capacity(MIB, settings.storage.open(source)?);
            let done = match is_archive {
                true => unpack(file, source, &target, settings),
                false => copy(file, &target),
            };
            done.map_err(|error| error.in_file(source))?;
        }
        self.links.insert(name.to_owned(), target);
        self.sources.push(source.clone());
        Ok(())
    }

    /// Links to a file of the current folder that a command names, as Hadoop's local runner sees it.
    fn borrow(&mut self, word: &Path, settings: &JobSettings) -> Result<()> {
        let first = word.components().find(|step| *step != Component::CurDir);
        if let Some(Component::Normal(name)) = first
            && word.is_file()
            && !self.links.contains_key(name)
        {
            let fault =
                format!("{} is not among -files, so a cluster would not find it", word.display());
            if settings.executor.is_remote() {
                return Err(Error::usage(fault));
            }
            log::warn!("{fault}");
            self.links.insert(name.to_owned(), path::absolute(name)?);
        }
        self.sources.extend(word.is_file().then(|| word.to_owned()));
        Ok(())
    }

    fn on_search_path(&self, name: &str) -> Option<PathBuf> {
        let folders = env::split_paths(&self.search_path).filter(|_| !name.contains('/'));
        let is_program = |file: &PathBuf| file.is_file() && access(file, Access::EXEC_OK).is_ok();
        path::absolute(folders.map(|folder| folder.join(name)).find(is_program)?).ok()
    }

    /// The program's path, which is absolute or starts in the working folder.
    pub fn find_program(&self, name: &str) -> Result<PathBuf> {
        let mut steps = Path::new(name).components().filter(|step| *step != Component::CurDir);
        let linked = steps.next().and_then(|first| self.links.get(first.as_os_str()));
        if linked
            .is_some_and(|target| target.components().chain(steps).collect::<PathBuf>().is_file())
        {
            return Ok(name.into());
        }
        match self.on_search_path(name) {
            Some(program) => Ok(program),
            None if Path::new(name).is_file() => Ok(path::absolute(name)?),
            None if looks_like_class(name) => {
                Err(unknown_class(name, "IdentityMapper, IdentityReducer and aggregate"))
            }
            None => Err(Error::new(
                ErrorKind::Io(io::ErrorKind::NotFound),
                format!("the program {name} is neither among -files nor on PATH"),
            )),
        }
    }

    /// A fresh working folder.
    pub(super) fn create_folder(&self, task: &Task) -> Result<TaskFolder> {
        let folder = TaskFolder(task.scratch().create_folder()?);
        let link = |(name, target)| symlink(target, folder.path().join(name));
        fs::create_dir(folder.side_files())
            .and_then(|()| fs::create_dir(folder.temporary_files()))
            .and_then(|()| self.links.iter().try_for_each(link))
            .map_err(|error| Error::from(error).in_file(folder.path()))?;
        Ok(folder)
    }
}

fn copy(mut file: impl Read, target: &Path) -> Result<()> {
    let mut copy = OpenOptions::new().write(true).create_new(true).mode(0o500).open(target)?;
    io::copy(&mut file, &mut copy)?;
    Ok(())
}

fn unpack(
    file: impl Read + Seek,
    source: &Path,
    target: &Path,
    settings: &JobSettings,
) -> Result<()> {
    let extension = source.extension().map(|extension| extension.to_string_lossy().to_lowercase());
    let codec = match extension.as_deref() {
        Some("tar") => return Ok(tar::Archive::new(file).unpack(target)?),
        Some("zip" | "jar") => {
            let unpacked = ZipArchive::new(file).and_then(|mut archive| archive.extract(target));
            return unpacked.map_err(|error| Error::from(io::Error::from(error)));
        }
        Some("tgz") => Some(Codec::Gzip),
        _ => Codec::from_path(source),
    };
    let codec = codec.ok_or_else(|| {
        Error::usage("only tar, zip and jar archives can be unpacked")
            .with_hint("unpack it yourself, and ship the folder")
    })?;
    Ok(tar::Archive::new(Decoder::new(codec, file, &settings.resources)).unpack(target)?)
}

pub(super) fn is_url(path: &Path) -> bool {
    path.to_string_lossy().contains("://")
}

/// One command's working folder, which is removed when this is dropped.
pub(super) struct TaskFolder(ScratchFolder);

impl TaskFolder {
    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// What `mapreduce_task_output_dir` names.
    pub fn side_files(&self) -> PathBuf {
        self.path().join(".side-files")
    }

    /// What `TMPDIR` names.
    pub fn temporary_files(&self) -> PathBuf {
        self.path().join(".tmp")
    }

    /// Hadoop would add such files to the output, so they must not vanish quietly.
    pub fn check_no_side_files(&self) -> Result<()> {
        if fs::read_dir(self.side_files()).is_ok_and(|mut files| files.next().is_some()) {
            return Err(Error::invalid(
                "the command wrote to mapreduce_task_output_dir, but side files are not supported",
            ));
        }
        Ok(())
    }
}
