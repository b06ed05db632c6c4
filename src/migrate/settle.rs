//! Moving files to where the manifest says that they are. This is the only code that moves or
//! deletes a published file.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::take;
use std::path::{Path, PathBuf};

use seqmill_core::{Error, Printable, Result};

use super::lake::{Lake, Place};
use super::manifest::{Manifest, Part, TableEntry};
use super::proof::hash_of;

/// The tables of a run, each with the names in its `retired` that are to be deleted.
pub(super) type Pruning = BTreeMap<String, BTreeSet<String>>;

impl Lake {
    /// Makes the moves that the stored manifest announces, prunes, and marks the complete tables
    /// among those concerned. Each step can be repeated, so the next run finishes an interrupted call.
    pub fn settle(&self, manifest: &mut Manifest, pruning: &Pruning) -> Result<()> {
        let concerned = manifest
            .tables
            .iter()
            .filter(|(name, it)| it.is_moving() || pruning.contains_key(*name));
        for name in Vec::from_iter(concerned.map(|(name, _)| name.clone())) {
            let mut mover = Mover { lake: self, table: &name, emptied: BTreeSet::new() };
            let Some(entry) = manifest.tables.get_mut(&name) else { continue };
            if entry.is_moving() {
                self.mark(&name, false)?;
            }
            let reuses_name =
                entry.arriving.iter().any(|it| entry.leaving.contains_key(&format!("{name}/{it}")));
            mover.let_leave(entry, pruning.get(&name).unwrap_or(&BTreeSet::new()))?;
            // The new file must never be taken for the one that has left.
            if reuses_name {
                self.write_manifest(manifest)?;
            }
            let Some(entry) = manifest.tables.get_mut(&name) else { continue };
            let arriving = take(&mut entry.arriving);
            let parts = entry.units.iter_mut().flat_map(|receipt| &mut receipt.parts);
            for part in parts.filter(|part| arriving.contains(&part.path)) {
                mover.let_arrive(part, &mut entry.retired)?;
            }
            self.mark(&name, entry.is_declared())?;
            // What was dismissed with no file to show leaves no trace.
            if entry.complete && entry.units.is_empty() && entry.retired.is_empty() {
                manifest.tables.remove(&name);
            }
            mover.emptied.insert(self.folder(&name, Place::Table));
            mover
                .emptied
                .iter()
                .rev()
                .try_for_each(|folder| self.storage.remove_if_empty(folder))?;
        }
        self.write_manifest(manifest)
    }
}

struct Mover<'a> {
    lake: &'a Lake,
    table: &'a str,
    /// The folders that may be empty now.
    emptied: BTreeSet<PathBuf>,
}

impl Mover<'_> {
    fn let_leave(&mut self, entry: &mut TableEntry, doomed: &BTreeSet<String>) -> Result<()> {
        for (from, to) in take(&mut entry.leaving) {
            let from = self.lake.path().join(from);
            match doomed.contains(&to) {
                true => self.delete(&from)?,
                false => self.retire(&from, &to)?,
            }
        }
        for name in doomed {
            self.delete(&self.path(Place::Retired, name))?;
            entry.retired.remove(name);
        }
        Ok(())
    }

    fn let_arrive(&mut self, part: &mut Part, retired: &mut BTreeSet<String>) -> Result<()> {
        let [from, to] = [Place::Staged, Place::Table].map(|place| self.path(place, &part.path));
        let storage = &self.lake.storage;
        let version =
            |path| Result::<_>::Ok(storage.status(path)?.map(|it| it.version.to_string()));
        let was_sound = version(&from)? == part.version;
        if !self.move_once(&from, &to)? {
            // One of the two was damaged after an interruption.
            let spoilt = if Some(hash_of(&to, storage)?) == part.hash { &from } else { &to };
            let name = format!("_damaged/{}/{}", hash_of(spoilt, storage)?, part.path);
            self.retire(spoilt, &name)?;
            retired.insert(name);
            self.move_once(&from, &to)?;
        }
        // A copy has another version than the file that was proven.
        part.version = version(&to)?.filter(|_| was_sound);
        Ok(())
    }

    fn retire(&mut self, from: &Path, name: &str) -> Result<()> {
        let to = self.path(Place::Retired, name);
        if self.move_once(from, &to)? {
            return Ok(());
        }
        Err(Error::conflict(format_args!("this file is in the way of {}", Printable::path(from)))
            .in_file(to)
            .with_hint("move it out of the lake"))
    }

    /// Moves a file, unless it is gone or its very bytes are there already. Gives false, and does
    /// nothing, if other bytes are in the way.
    fn move_once(&mut self, from: &Path, to: &Path) -> Result<bool> {
        let storage = &self.lake.storage;
        if storage.status(from)?.is_some() {
            match storage.status(to)? {
                None => storage.move_file(from, to)?,
                Some(_) if hash_of(from, storage)? == hash_of(to, storage)? => {
                    storage.remove(from)?
                }
                Some(_) => return Ok(false),
            }
        }
        self.note_emptied(from);
        Ok(true)
    }

    fn delete(&mut self, path: &Path) -> Result<()> {
        self.note_emptied(path);
        self.lake.storage.remove(path)
    }

    fn note_emptied(&mut self, path: &Path) {
        let above = path.ancestors().skip(1).take_while(|&folder| folder != self.lake.path());
        self.emptied.extend(above.map(Path::to_owned));
    }

    fn path(&self, place: Place, path: &str) -> PathBuf {
        self.lake.folder(self.table, place).join(path)
    }
}
