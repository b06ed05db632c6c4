//! Moving files to where the manifest says that they are. This is the only code that moves or
//! deletes a published file.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::take;
use std::path::{Path, PathBuf};

use seqmill_core::Result;

use super::lake::{Lake, Place};
use super::manifest::{Manifest, Part, TableEntry, retired_names};
use super::proof::hash_of;

/// The tables of a run, each with the names in its `retired` that are to be deleted.
pub(super) type Pruning = BTreeMap<String, BTreeSet<String>>;

impl Lake {
    /// Makes the moves that the stored manifest announces, prunes, and marks the complete tables
    /// among those concerned. Each step can be repeated, so the next run finishes an interrupted call.
    pub fn settle(&self, manifest: &mut Manifest, pruning: &Pruning) -> Result<()> {
        let (mut marked, mut emptied) =
            (BTreeSet::from_iter(pruning.keys().cloned()), BTreeSet::new());
        let mut must_record = false;
        for (name, entry) in &mut manifest.tables {
            if entry.is_moving() {
                self.mark(name, false)?;
                marked.insert(name.clone());
            }
            must_record |= !entry.leaving.is_empty() && !entry.arriving.is_empty();
            let mut mover = Mover { lake: self, table: name, emptied: &mut emptied };
            mover.let_leave(entry, pruning.get(name).unwrap_or(&BTreeSet::new()))?;
        }
        // A new file may take the name of one that has left, and must never be taken for it.
        if must_record {
            self.write_manifest(manifest)?;
        }
        for (name, entry) in manifest.tables.iter_mut().filter(|(name, _)| marked.contains(*name)) {
            let (mut mover, arriving) = (
                Mover { lake: self, table: name, emptied: &mut emptied },
                take(&mut entry.arriving),
            );
            let parts = entry.units.iter_mut().flat_map(|receipt| &mut receipt.parts);
            for part in parts.filter(|part| arriving.contains(&part.path)) {
                mover.let_arrive(part, &mut entry.retired)?;
            }
            self.mark(name, entry.complete)?;
        }
        for folder in emptied.iter().rev() {
            self.storage.remove_if_empty(folder)?;
        }
        self.write_manifest(manifest)
    }
}

struct Mover<'a> {
    lake: &'a Lake,
    table: &'a str,
    /// The folders that may be empty now.
    emptied: &'a mut BTreeSet<PathBuf>,
}

impl Mover<'_> {
    fn let_leave(&mut self, entry: &mut TableEntry, doomed: &BTreeSet<String>) -> Result<()> {
        for (from, to) in take(&mut entry.leaving) {
            let from = self.lake.path().join(from);
            match doomed.contains(&to) {
                true => self.delete(&from)?,
                false => {
                    entry.retired.remove(&to);
                    self.retire(&from, &to, &mut entry.retired)?;
                }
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
            self.retire(spoilt, &part.path, retired)?;
            self.move_once(&from, &to)?;
        }
        // A copy has another version than the file that was proven.
        part.version = version(&to)?.filter(|_| was_sound);
        Ok(())
    }

    /// Gives a file the first name like `wanted` that no other retired file has.
    fn retire(&mut self, from: &Path, wanted: &str, retired: &mut BTreeSet<String>) -> Result<()> {
        for name in retired_names(wanted) {
            if !retired.contains(&name)
                && self.move_once(from, &self.path(Place::Retired, &name))?
            {
                retired.insert(name);
                break;
            }
        }
        Ok(())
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
