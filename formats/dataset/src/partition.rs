//! The values that `name=value` folders give to the files below them.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, fs};

use seqmill_core::Result;
use seqmill_hive::folders;
use seqmill_storage::store::scheme;
use seqmill_storage::{FileInfo, Storage};

const DEFAULT_LIST_BUCKET: &str = "HIVE_DEFAULT_LIST_BUCKETING_DIR_NAME";

/// The names and values of a file's partition folders, outermost first. A null value is `None`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Partition(pub Vec<(String, Option<Vec<u8>>)>);

impl Partition {
    /// The names.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(name, _)| name.as_str())
    }

    /// Where the column `name` is, in any letter case.
    #[cfg(feature = "arrow")]
    pub(crate) fn place_of(&self, name: &str) -> Option<usize> {
        self.names().position(|own| own.eq_ignore_ascii_case(name))
    }

    /// The folders as Hive spells them, such as `year=2024/month=1`.
    pub fn folder(&self) -> Vec<u8> {
        let each =
            self.0.iter().map(|(name, value)| folders::partition_folder(name, value.as_deref()));
        each.collect::<Vec<_>>().join(&b'/')
    }
}

impl fmt::Display for Partition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&String::from_utf8_lossy(&self.folder()))
    }
}

/// Finds the partitions of files, whichever way their paths are spelled.
pub(crate) struct PartitionFinder<'a> {
    storage: &'a Storage,
    /// The folders that the listing went through.
    listed: &'a HashSet<PathBuf>,
    /// A table's stored columns. A folder that is named for one is a list bucket, not a partition.
    stored_columns: Vec<String>,
    found: HashMap<PathBuf, Arc<Partition>>,
    /// The first spelling of each name, by its lower case.
    spellings: HashMap<String, String>,
    holds_list_buckets: HashMap<PathBuf, bool>,
}

impl<'a> PartitionFinder<'a> {
    pub fn new(
        storage: &'a Storage,
        listed: &'a HashSet<PathBuf>,
        stored_columns: Vec<String>,
    ) -> Self {
        let (found, spellings, holds_list_buckets) = Default::default();
        Self { storage, listed, stored_columns, found, spellings, holds_list_buckets }
    }

    pub fn of_file(&mut self, file: &FileInfo) -> Result<Arc<Partition>> {
        if file.is_stream {
            return Ok(Arc::default());
        }
        let path = file.path.parent().filter(|_| file.is_map_file).unwrap_or(&file.path);
        let folder = path.parent().unwrap_or(path);
        let partition = self.of_folder(folder)?;
        if partition.0.is_empty() && !self.listed.contains(folder) && path.is_symlink() {
            return self.of_folder(real(path).parent().unwrap_or(folder));
        }
        Ok(partition)
    }

    fn of_folder(&mut self, folder: &Path) -> Result<Arc<Partition>> {
        if let Some(known) = self.found.get(folder) {
            return Ok(Arc::clone(known));
        }
        let partition = Arc::new(self.climb(folder)?);
        self.found.insert(folder.to_owned(), Arc::clone(&partition));
        Ok(partition)
    }

    /// Goes up through partitions, Hive's own subfolders and the subfolders of an input.
    fn climb(&mut self, folder: &Path) -> Result<Partition> {
        let (mut folder, mut values) = (folder.to_owned(), Vec::new());
        loop {
            let name = folder.file_name().unwrap_or_default().as_encoded_bytes();
            let parent = folder.parent().unwrap_or(&folder).to_owned();
            if let Some(value) = folders::parse_partition(name) {
                let is_stored = |column: &String| column.eq_ignore_ascii_case(&value.0);
                if self.stored_columns.iter().any(is_stored) || self.holds_list_buckets(&parent)? {
                    values.clear();
                } else {
                    let name = self.spellings.entry(value.0.to_lowercase()).or_insert(value.0);
                    values.push((name.clone(), value.1));
                }
            } else if name.is_empty() || !(self.listed.contains(&parent) || folders::is_inner(name))
            {
                // A link, `.` or `..` may stand for a partition's folder.
                match real(&folder) {
                    real if real == folder => break,
                    real => folder = real,
                }
                continue;
            }
            folder = parent;
        }
        values.reverse();
        Ok(Partition(values))
    }

    fn holds_list_buckets(&mut self, folder: &Path) -> Result<bool> {
        if let Some(&known) = self.holds_list_buckets.get(folder) {
            return Ok(known);
        }
        let holds = self.storage.status(&folder.join(DEFAULT_LIST_BUCKET))?.is_some();
        self.holds_list_buckets.insert(folder.to_owned(), holds);
        Ok(holds)
    }
}

fn real(path: &Path) -> PathBuf {
    let local = if path.as_os_str().is_empty() { Path::new(".") } else { path };
    let resolved = scheme(path).is_none().then(|| fs::canonicalize(local).ok());
    resolved.flatten().unwrap_or_else(|| path.to_owned())
}
