//! The one way in which a finished file or folder gets its name.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use seqmill_core::{Printable, Result};

use super::target::{Target, already_exists};
use crate::lock::Lock;
use crate::platform::keep_private;
use crate::sidecar::{can_have_sidecar, sidecar_path};
use crate::storage::folder_of;
use crate::store::url::ancestors;
use crate::store::{Existing, Kind, Store, find, scheme};
use crate::work::random_id;

/// How long to wait for another run that is publishing in the same folder. The wait has an end
/// because any program may lock a folder, even the one that started this one.
const PATIENCE: Duration = Duration::from_secs(10);

/// Renames that are taken back, last first, unless they are [kept](Self::keep).
pub(super) struct Renames<'a> {
    store: &'a dyn Store,
    done: Vec<(PathBuf, PathBuf, Existing)>,
}

impl<'a> Renames<'a> {
    pub fn new(store: &'a dyn Store) -> Self {
        Self { store, done: Vec::new() }
    }

    pub fn rename(&mut self, from: &Path, to: &Path, existing: Existing) -> io::Result<()> {
        self.store.rename(from, to, existing)?;
        match existing {
            // What was replaced is gone, so there is no way back past this.
            Existing::Replace => self.done.clear(),
            _ => self.done.push((from.to_owned(), to.to_owned(), existing)),
        }
        Ok(())
    }

    pub fn keep(mut self) {
        self.done.clear();
    }
}

impl Drop for Renames<'_> {
    fn drop(&mut self) {
        while let Some((from, to, existing)) = self.done.pop() {
            if let Err(error) = self.store.rename(&to, &from, existing) {
                // Going on could put an old sidecar beside new data.
                return log::warn!("{}: cannot be moved back: {error}", Printable::path(&to));
            }
        }
    }
}

/// Keeps other runs from publishing beside `path`, so that a file and its sidecar stay a pair.
pub(super) fn lock_folder_of(path: &Path) -> Option<Lock> {
    if scheme(path).is_some() {
        return None;
    }
    Lock::take(File::open(folder_of(path)).ok()?, PATIENCE).ok()?
}

impl Target {
    /// Gives the staged file or folder its name, and returns once that is on disk. After a failure
    /// all is as it was.
    pub fn publish(&self, has_sidecar: bool) -> Result<()> {
        let sync = |path: &Path, deep| self.sync(path, deep).map_err(|error| self.failed(error));
        self.storage.cancel.check()?;
        sync(&self.staged(), self.kind == Kind::Folder)?;
        if has_sidecar {
            sync(&self.staged_sidecar(), false)?;
        }
        self.storage.cancel.check()?;
        let mut made = Vec::new();
        let result = self
            .make_parents(&mut made)
            .map_err(|error| self.failed(error))
            .and_then(|()| self.move_in(has_sidecar));
        if result.is_err() {
            made.iter().rev().for_each(|folder| _ = fs::remove_dir(folder));
        }
        self.work.remove();
        result
    }

    fn make_parents<'a>(&'a self, made: &mut Vec<&'a Path>) -> io::Result<()> {
        let home = folder_of(self.work.path());
        let missing: Vec<_> = ancestors(&self.path).skip(1).take_while(|p| *p != home).collect();
        for folder in missing.into_iter().rev() {
            match self.store().create_folder(folder, false) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                result => result.map(|()| made.push(folder))?,
            }
            self.sync(folder_of(folder), false)?;
        }
        Ok(())
    }

    fn move_in(&self, has_sidecar: bool) -> Result<()> {
        let _lock = lock_folder_of(&self.path);
        let exists = self.check_replaceable()?;
        let mut renames = Renames::new(&**self.store());
        let mut steps = || {
            self.retire_sidecars(&mut renames)?;
            let displaced = if exists {
                self.replace(&mut renames)?
            } else {
                // To refuse a name, S3 needs a claim, which a kill would leave behind.
                let may_replace =
                    self.overwrite && self.kind == Kind::File && !self.store().has_folders();
                let existing = if may_replace { Existing::Replace } else { Existing::Refuse };
                renames.rename(&self.staged(), &self.path, existing)?;
                None
            };
            if has_sidecar {
                renames.rename(
                    &self.staged_sidecar(),
                    &sidecar_path(&self.path),
                    Existing::Refuse,
                )?;
            }
            self.sync(folder_of(&self.path), false)?;
            Ok(displaced)
        };
        let displaced = steps().map_err(|error: io::Error| match error.kind() {
            io::ErrorKind::AlreadyExists => {
                self.check_replaceable().err().unwrap_or_else(|| already_exists(&self.name))
            }
            _ => self.failed(error),
        })?;
        renames.keep();
        if let Some(Err(error)) = displaced.map(|old| self.store().remove(&old)) {
            log::warn!("{}: cannot remove the old output: {error}", Printable::path(&self.name));
        }
        Ok(())
    }

    /// Moves away the sidecars that would describe the old data, by either of its names.
    pub fn retire_sidecars(&self, renames: &mut Renames) -> io::Result<()> {
        for (path, retired) in self.retirements() {
            let sidecar = sidecar_path(path);
            if can_have_sidecar(path)
                && find(&**self.store(), &sidecar)?.is_some_and(|found| found.kind == Kind::File)
            {
                match renames.rename(&sidecar, &retired, Existing::Refuse) {
                    Err(error) if error.kind() == io::ErrorKind::CrossesDevices => {
                        self.store().remove(&sidecar)?
                    }
                    result => result?,
                }
                self.sync(folder_of(path), false)?;
            }
        }
        Ok(())
    }

    /// Brings back the retired sidecars, once the old data is back. None is better than a stale
    /// one, so a failure is let pass.
    pub fn restore_sidecars(&self) {
        for (path, retired) in self.retirements() {
            let _ = self.store().rename(&retired, &sidecar_path(path), Existing::Refuse);
        }
    }

    fn retirements(&self) -> [(&Path, PathBuf); 2] {
        let work = self.work.path();
        [(&self.path, work.join("old.crc")), (&self.name, work.join("link.crc"))]
    }

    /// Returns where the old output went, if that is outside the work folder.
    fn replace(&self, renames: &mut Renames) -> io::Result<Option<PathBuf>> {
        let staged = self.staged();
        if scheme(&self.path).is_none() {
            keep_private(&self.path, &staged);
        }
        match renames.rename(&staged, &self.path, Existing::Swap) {
            Err(error) if error.kind() == io::ErrorKind::Unsupported => {}
            result => return result.map(|()| None),
        }
        if self.kind == Kind::File {
            return renames.rename(&staged, &self.path, Existing::Replace).map(|()| None);
        }
        // Not in the work folder: were this run killed now, the next would clear that.
        let aside = self.path.with_file_name(format!("_replaced-{:016x}", random_id()));
        renames.rename(&self.path, &aside, Existing::Refuse)?;
        renames.rename(&staged, &self.path, Existing::Refuse)?;
        Ok(Some(aside))
    }
}
