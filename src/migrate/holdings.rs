//! What a table's folders really hold.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use seqmill_core::{Error, Printable, Result};
use seqmill_storage::is_work_folder;
use seqmill_storage::store::{Kind, Status};

use super::lake::{Lake, Place, SUCCESS};
use super::manifest::{TableEntry, file_name, is_part_name};

/// What one of a table's folders holds.
#[derive(Default)]
pub(super) struct Holdings {
    pub folder: PathBuf,
    /// Each file that a reader would take for data, by its path in the folder.
    pub files: BTreeMap<String, Status>,
    /// What killed runs have left of files that were never published.
    pub work_folders: Vec<PathBuf>,
    pub has_success: bool,
}

impl Lake {
    pub fn holdings(&self, table: &str, place: Place) -> Result<Holdings> {
        let mut holdings = Holdings { folder: self.folder(table, place), ..Holdings::default() };
        if self.storage.status(&holdings.folder)?.is_none() {
            return Ok(holdings);
        }
        let mut waiting = vec![(holdings.folder.clone(), PathBuf::new(), true)];
        while let Some((folder, relative, is_visible)) = waiting.pop() {
            for entry in self.storage.entries(&folder)? {
                let (path, inner) = (folder.join(&entry.name), relative.join(&entry.name));
                let is_visible = is_visible && entry.is_data();
                holdings.has_success |= inner == Path::new(SUCCESS);
                // Spark and pyarrow pass over hidden names, but a pattern such as `**/*.parquet` does not.
                let is_data = is_visible || inner.extension().is_some_and(|end| end == "parquet");
                match entry.status.kind {
                    _ if is_work_folder(&entry.name) => holdings.work_folders.push(path),
                    Kind::Folder => waiting.push((path, inner, is_visible)),
                    _ if is_data => {
                        holdings.files.insert(inner.to_string_lossy().into_owned(), entry.status);
                    }
                    _ => {}
                }
            }
        }
        Ok(holdings)
    }
}

impl Holdings {
    pub fn has(&self, path: &str) -> bool {
        self.files.contains_key(path)
    }

    /// The files in a table's own folder that its entry does not name, each with the path of any
    /// namesake that it does name.
    pub fn strays<'a>(&'a self, entry: &'a TableEntry) -> Vec<(&'a str, Option<&'a str>)> {
        let named: HashSet<_> = entry.parts().map(|part| part.path.as_str()).collect();
        let by_name: HashMap<_, _> = named.iter().map(|&path| (file_name(path), path)).collect();
        let unnamed = self.files.keys().filter(|path| !named.contains(path.as_str()));
        unnamed.map(|path| (path.as_str(), by_name.get(file_name(path)).copied())).collect()
    }

    /// Fails if a reader of the table would find a file that its entry does not name.
    pub fn require_no_strays(&self, entry: &TableEntry) -> Result<()> {
        let strays = self.strays(entry);
        let Some(&(path, namesake)) = strays.first() else { return Ok(()) };
        let error = Error::conflict(match strays.len() - 1 {
            0 => "the manifest does not list this file".to_owned(),
            more => format!("the manifest does not list this file, nor {more} more"),
        })
        .in_file(self.folder.join(path));
        Err(match namesake {
            Some(home) if !self.has(home) => {
                let home = self.folder.join(home);
                error.with_hint(format_args!("move it back to {}", Printable::path(&home)))
            }
            None if is_part_name(path) => error
                .with_hint("a migration wrote it, so the manifest may be older than the file")
                .with_remedy("adopt", "takes such files into the manifest"),
            _ => error.with_hint("move it out of the lake"),
        })
    }
}

/// Why a file is retired, which decides where in its run's folder it goes.
#[derive(Clone, Copy)]
pub(super) enum Retirement {
    Replaced,
    Damaged,
    /// It was staged, and never entered the table.
    Unused,
}

/// What all three of a table's folders hold.
pub(super) struct Stock {
    name: String,
    pub table: Holdings,
    pub staged: Holdings,
    pub retired: Holdings,
    /// The number of the folder for the files that this run retires.
    generation: u64,
}

impl Stock {
    pub fn take(lake: &Lake, name: &str) -> Result<Self> {
        let [table, staged, retired] =
            [Place::Table, Place::Staged, Place::Retired].map(|it| lake.holdings(name, it));
        let (table, staged, retired) = (table?, staged?, retired?);
        let numbers =
            retired.files.keys().filter_map(|path| path.split('/').next()?.parse::<u32>().ok());
        let generation = u64::from(numbers.max().unwrap_or(0)) + 1;
        Ok(Self { name: name.to_owned(), table, staged, retired, generation })
    }

    /// Puts on record that a file is to be retired, and gives its name among the retired files.
    pub fn retire(&self, entry: &mut TableEntry, path: &str, why: Retirement) -> String {
        let (place, shelf) = match why {
            Retirement::Replaced => (Place::Table, ""),
            Retirement::Damaged => (Place::Table, "_damaged/"),
            Retirement::Unused => (Place::Staged, "_unused/"),
        };
        let to = format!("{:04}/{shelf}{path}", self.generation);
        entry.retired.insert(to.clone());
        entry.leaving.insert(format!("{}/{path}", place.folder(&self.name)), to.clone());
        to
    }

    /// The files that were once replaced, by the paths that they had in the table.
    pub fn replaced(&self) -> HashMap<&str, &str> {
        self.retired
            .files
            .keys()
            .filter_map(|path| Some((path.split_once('/')?.1, path.as_str())))
            .collect()
    }
}
