//! Giving a published file another name, and clearing the folders that this leaves empty.

use std::io::{self, BufReader};
use std::path::Path;

use seqmill_core::{MIB, Result};

use super::OutputOptions;
use super::target::already_exists;
use crate::Storage;
use crate::sidecar::{can_have_sidecar, sidecar_path};
use crate::storage::{failed, folder_of};
use crate::store::{Existing, Store, find, scheme};

impl Storage {
    /// Copies a file of `source` to `to`, where it appears whole or not at all.
    pub fn copy_file(
        &self,
        source: &Self,
        from: &Path,
        to: &Path,
        options: &OutputOptions,
    ) -> Result<()> {
        let mut copy = self.stage_file(to, options)?;
        io::copy(&mut BufReader::with_capacity(MIB, source.open(from)?), &mut copy)?;
        copy.commit()
    }

    /// Moves a file within one store, makes the folders that it needs, and returns once that is on
    /// disk. A name that is taken is refused, and a sidecar is dropped.
    ///
    /// On S3 and between two local file systems this is a copy and a removal, so an interruption
    /// may leave the file in both places.
    pub fn move_file(&self, from: &Path, to: &Path) -> Result<()> {
        self.cancel.check()?;
        let store = self.store(from)?;
        if store.has_folders() {
            if can_have_sidecar(from) {
                self.remove(&sidecar_path(from))?;
            }
            match rename(&*store, from, to) {
                Err(error) if error.kind() == io::ErrorKind::CrossesDevices => {}
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                    return Err(already_exists(to));
                }
                result => return result.map_err(|error| failed("move", from, error)),
            }
        }
        if self.status(to)?.is_some() {
            return Err(already_exists(to));
        }
        // This leaves no claim on S3 that would stop the move from being repeated after a kill.
        self.copy_file(self, from, to, &OutputOptions::replacing())?;
        self.remove(from)
    }

    /// Makes a folder and those above it, unless they are there, and returns once they are on disk.
    pub fn create_folders(&self, folder: &Path) -> Result<()> {
        make_folder(&*self.store(folder)?, folder).map_err(|error| failed("create", folder, error))
    }

    /// Removes a folder if it holds nothing at all, not even a hidden name.
    pub fn remove_if_empty(&self, folder: &Path) -> Result<()> {
        if scheme(folder).is_none() {
            // The system itself refuses a folder that holds something.
            drop(std::fs::remove_dir(folder));
        } else if self.status(folder)?.is_some() && self.entries(folder)?.is_empty() {
            self.remove(folder)?;
        }
        Ok(())
    }
}

fn rename(store: &dyn Store, from: &Path, to: &Path) -> io::Result<()> {
    make_folder(store, folder_of(to))?;
    store.rename(from, to, Existing::Refuse)?;
    [to, from].into_iter().try_for_each(|path| store.sync(folder_of(path), false))
}

fn make_folder(store: &dyn Store, folder: &Path) -> io::Result<()> {
    if find(store, folder)?.is_some() {
        return Ok(());
    }
    make_folder(store, folder_of(folder))?;
    match store.create_folder(folder, false) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => Err(error),
        _ => store.sync(folder_of(folder), false),
    }
}
