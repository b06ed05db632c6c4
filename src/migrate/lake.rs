//! Where things are in a lake, and reading and writing its records.

use std::collections::HashSet;
use std::fs::{File, TryLockError};
use std::io::{BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};

use seqmill_core::{Error, ErrorKind, Result};
use seqmill_storage::store::{Entry, Kind, scheme};
use seqmill_storage::{OutputOptions, Overlap, Storage, is_work_folder};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::manifest::{LooseReceipt, Manifest, Receipt, VERSION, short_hash};
use crate::Settings;

pub(super) const MANIFEST: &str = "_manifest.json";
pub(super) const DDL: &str = "_tables.sql";
pub(super) const SUCCESS: &str = "_SUCCESS";
pub(super) const RETIRED: &str = "_retired";
const STAGED: &str = "_staged";
/// Holds the receipts of a run until they join the manifest.
const RECEIPTS: &str = "_receipts";
pub(super) const LOCK: &str = ".lock";

/// The three folders in which a table's files can be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    Table,
    /// Where new files wait to replace older ones.
    Staged,
    /// Where files go when they leave the table.
    Retired,
}

impl Place {
    pub fn of_new_files(is_staged: bool) -> Self {
        if is_staged { Self::Staged } else { Self::Table }
    }

    /// The folder within the lake.
    pub fn folder(self, table: &str) -> String {
        match self {
            Self::Table => table.to_owned(),
            Self::Staged => format!("{STAGED}/{table}"),
            Self::Retired => format!("{RETIRED}/{table}"),
        }
    }
}

pub(super) struct Lake {
    path: PathBuf,
    pub storage: Storage,
}

impl Lake {
    pub fn new(path: &Path, settings: &Settings) -> Self {
        Self {
            path: path.to_owned(),
            storage: settings.storage.with_cancel(settings.resources.cancel.clone()),
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn folder(&self, table: &str, place: Place) -> PathBuf {
        self.path.join(place.folder(table))
    }

    /// The `LOCATION` of a table.
    pub fn location(&self, table: &str) -> Result<String> {
        let folder = self.folder(table, Place::Table);
        let whole = if scheme(&folder).is_some() { folder } else { std::path::absolute(folder)? };
        Ok(whole.to_string_lossy().into_owned())
    }

    pub fn require_apart_from(&self, sources: &Path) -> Result<()> {
        let Some(overlap) = Overlap::of(&self.path, sources)? else { return Ok(()) };
        Err(Error::usage(format_args!("the lake {overlap} the input {}", sources.display()))
            .in_file(&self.path)
            .with_hint("give each a place of its own"))
    }

    /// Keeps other runs on this machine out while the result lives.
    pub fn lock(&self) -> Result<Option<File>> {
        if scheme(&self.path).is_some() {
            return Ok(None);
        }
        self.storage.create_folders(&self.path)?;
        let path = self.path.join(LOCK);
        let lock = File::create(&path).map_err(|error| Error::from(error).in_file(&path))?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => {
                Err(Error::conflict("another run is migrating into this lake").in_file(&self.path))
            }
            _ => Ok(Some(lock)),
        }
    }

    pub fn absence(&self) -> Error {
        Error::invalid("there is no lake here").in_file(&self.path)
    }

    pub fn has(&self, name: &str) -> Result<bool> {
        Ok(self.storage.status(&self.path.join(name))?.is_some())
    }

    /// The manifest, or `None` if the lake is absent or empty. One that is missing or cannot be
    /// understood is an error of the kind `Damaged`.
    pub fn manifest(&self) -> Result<Option<Manifest>> {
        let adopting = |error: Error, effect| match error.kind() {
            ErrorKind::Damaged => error.with_remedy("adopt", effect),
            _ => error,
        };
        let entries = self.entries(&self.path)?;
        if entries.iter().any(|entry| entry.name == MANIFEST) {
            let effect = "makes a new one from the files in the lake";
            return self.read_manifest().map(Some).map_err(|error| adopting(error, effect));
        }
        if entries.iter().all(|entry| entry.name == LOCK || is_work_folder(&entry.name)) {
            return Ok(None);
        }
        let message = format!("the folder is not empty, and has no {MANIFEST} as a lake does");
        let effect = "makes a new one from the files, if this is a lake that has lost it";
        Err(adopting(Error::damaged(message).in_file(&self.path), effect))
    }

    fn read_manifest(&self) -> Result<Manifest> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let path = self.path.join(MANIFEST);
        let version = self.read_json::<Versioned>(&path)?.version;
        if !(1..=VERSION).contains(&version) {
            let message =
                format!("its version is {version}, and this seqmill reads up to {VERSION}");
            return Err(Error::invalid(message).in_file(path));
        }
        let mut manifest: Manifest = self.read_json(&path)?;
        manifest.validate().map_err(|error| error.in_file(&path))?;
        // Version 1 kept no note of the files that an interrupted run had yet to move.
        for (name, entry) in manifest.tables.iter_mut().filter(|_| version == 1) {
            let staged = self.holdings(name, Place::Staged)?.files;
            let paths = entry.parts().map(|part| part.path.clone());
            entry.arriving = paths.filter(|path| staged.contains_key(path)).collect();
        }
        Ok(Manifest { version: VERSION, ..manifest })
    }

    /// Writes the manifest, and the DDL of its complete tables.
    pub fn write_manifest(&self, manifest: &Manifest) -> Result<()> {
        self.write_json(&self.path.join(MANIFEST), manifest)?;
        let complete = manifest.tables.values().filter(|table| table.is_declared());
        let ddl = complete.map(|table| table.ddl.as_str()).collect::<Vec<_>>().join("\n");
        self.write(&self.path.join(DDL), |file| Ok(file.write_all(ddl.as_bytes())?))
    }

    /// The receipts of attempts whose end nobody saw, with those of their files that were published.
    /// Those that are `known` are left out, and so is one that cannot be understood.
    pub fn receipts(&self, known: &[LooseReceipt]) -> Result<Vec<LooseReceipt>> {
        let known: HashSet<_> = known.iter().map(|loose| receipt_name(&loose.receipt)).collect();
        let (folder, mut receipts) = (self.path.join(RECEIPTS), Vec::new());
        let mut entries = self.entries(&folder)?;
        entries.retain(|it| it.is_data() && !known.contains(&*it.name.to_string_lossy()));
        entries.sort_by(|a, b| a.name.cmp(&b.name));
        for entry in entries {
            let read = self.read_json::<LooseReceipt>(&folder.join(entry.name));
            let mut loose = match read.and_then(|it| it.receipt.validate().map(|()| it)) {
                Err(error) if error.kind() == ErrorKind::Damaged => continue,
                loose => loose?,
            };
            let home = self.folder(&loose.receipt.table, Place::of_new_files(loose.is_staged));
            let mut published = HashSet::new();
            for part in &loose.receipt.parts {
                published.extend(
                    self.storage.status(&home.join(&part.path))?.map(|_| part.path.clone()),
                );
            }
            if loose.receipt.keep_parts(|part| published.contains(&part.path))
                && !known.contains(&receipt_name(&loose.receipt))
            {
                receipts.push(loose);
            }
        }
        Ok(receipts)
    }

    pub fn write_receipt(&self, loose: &LooseReceipt) -> Result<()> {
        self.write_json(&self.path.join(RECEIPTS).join(receipt_name(&loose.receipt)), loose)
    }

    /// Call it once the manifest has taken them in.
    pub fn remove_receipts(&self) -> Result<()> {
        self.storage.remove(&self.path.join(RECEIPTS))
    }

    /// Removes the unfinished files that killed runs have left above the tables' own folders.
    pub fn remove_leftovers(&self) -> Result<()> {
        for folder in [STAGED, RETIRED].map(|name| self.path.join(name)) {
            for entry in self.entries(&folder)?.iter().filter(|entry| is_work_folder(&entry.name)) {
                self.storage.remove(&folder.join(&entry.name))?;
            }
            self.storage.remove_if_empty(&folder)?;
        }
        Ok(())
    }

    pub fn mark(&self, table: &str, is_complete: bool) -> Result<()> {
        let path = self.path.join(table).join(SUCCESS);
        match (is_complete, self.storage.status(&path)?.is_some()) {
            (true, false) => self.write(&path, |_| Ok(())),
            (false, true) => self.storage.remove(&path),
            _ => Ok(()),
        }
    }

    /// The names of the visible folders in one of the lake's own.
    pub fn folders_in(&self, folder: &Path) -> Result<Vec<String>> {
        let entries = self.entries(folder)?.into_iter();
        let folders = entries.filter(|entry| entry.is_data() && entry.status.kind != Kind::File);
        Ok(folders.map(|entry| entry.name.to_string_lossy().into_owned()).collect())
    }

    pub fn entries(&self, folder: &Path) -> Result<Vec<Entry>> {
        match self.storage.status(folder)? {
            Some(_) => self.storage.entries(folder),
            None => Ok(Vec::new()),
        }
    }

    fn read_json<T: DeserializeOwned>(&self, path: &Path) -> Result<T> {
        serde_json::from_reader(BufReader::new(self.storage.open(path)?)).map_err(|error| {
            match error.is_io() {
                true => std::io::Error::from(error).into(),
                false => Error::damaged(error).context("it is cut short or garbled"),
            }
            .in_file(path)
        })
    }

    fn write_json(&self, path: &Path, value: &impl Serialize) -> Result<()> {
        self.write(path, |file| {
            let mut file = BufWriter::new(file);
            serde_json::to_writer_pretty(&mut file, value).map_err(std::io::Error::from)?;
            writeln!(file)?;
            Ok(file.flush()?)
        })
    }

    fn write(&self, path: &Path, fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
        let mut file = self.storage.stage_file(path, &OutputOptions::replacing())?;
        fill(&mut file)?;
        file.commit()
    }
}

fn receipt_name(receipt: &Receipt) -> String {
    let paths = receipt.parts.iter().flat_map(|part| ["\0", &part.path]);
    format!("{}.json", short_hash(&(receipt.table.clone() + &paths.collect::<String>())))
}
