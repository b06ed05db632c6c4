//! Which files belong to an input.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use seqmill_core::{Printable, Result};
use seqmill_hive::folders;
use seqmill_storage::store::{Entry, Kind};
use seqmill_storage::{FileInfo, FolderRules, Storage};

use crate::{ReadOptions, governed, in_use};

/// The files of `inputs` that Hive would read, and the folders that were listed to find them.
pub(crate) fn list(
    inputs: &[PathBuf],
    options: &ReadOptions,
    storage: &Storage,
) -> Result<(Vec<FileInfo>, HashSet<PathBuf>)> {
    if options.has_supplied_rows() {
        return Ok((inputs.iter().map(|name| FileInfo::new(name, 0)).collect(), HashSet::new()));
    }
    let mut rules =
        HiveRules { options, storage, listed: HashSet::new(), looked_into: HashSet::new() };
    let mut files = storage.list_by(inputs, &options.list, &mut rules)?;

    // A glob such as `table/*` names a base and the deltas that it replaced one by one.
    let mut named = BTreeMap::<_, BTreeSet<_>>::new();
    for folder in rules.listed.iter().map(PathBuf::as_path).chain(files.iter().flat_map(folder_of))
    {
        if let Some(parent) = folder.parent().filter(|parent| !rules.listed.contains(*parent))
            && folder.file_name().is_some_and(|name| folders::is_inner(name.as_encoded_bytes()))
        {
            named.entry(parent.to_owned()).or_default().insert(folder);
        }
    }
    let mut superseded = BTreeSet::new();
    for (parent, children) in &named {
        let has_own_files = files.iter().any(|file| folder_of(file) == Some(parent));
        if children.len() > 1 || has_own_files {
            let entries = storage.entries(&parent.join("."))?;
            superseded.extend(rules.superseded(parent, &entries)?);
        }
    }
    if !superseded.is_empty() {
        let mut unread = BTreeSet::new();
        files.retain(|file| {
            let cause = file.path.ancestors().find_map(|path| superseded.get(path));
            unread.extend(cause.cloned());
            cause.is_none()
        });
        name_unread(&unread);
    }
    Ok((files, rules.listed))
}

/// Hive reads nothing beside a base, but no name shows whether the base took in a plain file's rows.
fn name_unread(superseded: &BTreeSet<PathBuf>) {
    for path in superseded {
        if !folders::is_write(path.file_name().unwrap_or_default().as_encoded_bytes()) {
            let path = Printable::path(path);
            log::warn!("{path}: not read, because Hive reads the base folder beside it instead");
        }
    }
}

fn folder_of(file: &FileInfo) -> Option<&Path> {
    file.path.parent()
}

struct HiveRules<'a> {
    options: &'a ReadOptions,
    storage: &'a Storage,
    listed: HashSet<PathBuf>,
    /// The folders above the inputs that no table format governs.
    looked_into: HashSet<PathBuf>,
}

impl HiveRules<'_> {
    /// Whether an entry has the name of a base or a delta by chance.
    fn is_lookalike(&self, folder: &Path, entry: &Entry) -> Result<bool> {
        if !folders::is_doubtful_write(entry.name.as_encoded_bytes()) {
            return Ok(false);
        }
        let path = folder.join(&entry.name);
        if self.storage.status(&path)?.is_none_or(|status| status.kind != Kind::Folder) {
            return Ok(true);
        }
        let inside = self.storage.entries(&path)?;
        let mut names = inside.iter().filter(|it| it.is_data()).map(|it| &it.name).peekable();
        let is_empty = names.peek().is_none() && !self.options.decoding.has_table();
        Ok(is_empty || !names.all(|name| folders::is_bucket_file(name.as_encoded_bytes())))
    }

    fn superseded(&self, folder: &Path, entries: &[Entry]) -> Result<BTreeSet<PathBuf>> {
        let mut visible = Vec::new();
        for entry in entries.iter().filter(|entry| entry.is_data()) {
            if !self.is_lookalike(folder, entry)? {
                visible.push(entry);
            }
        }
        let names: Vec<_> = visible.iter().map(|entry| entry.name.as_encoded_bytes()).collect();
        let indexes = folders::superseded(&names, self.options.folders.accept_deltas)
            .map_err(|error| error.in_file(folder))?;
        Ok(indexes.into_iter().map(|index| folder.join(&visible[index].name)).collect())
    }
}

impl FolderRules for HiveRules<'_> {
    fn enter(&mut self, folder: &Path, entries: &mut Vec<Entry>) -> Result<()> {
        governed::refuse(folder, entries, self.storage)?;
        // Only a table's topmost folder shows what governs it.
        let mut inner = folder;
        while let Some(outer) =
            governed::outer_folder(inner).filter(|it| !self.listed.contains(*it))
            && self.looked_into.insert(outer.to_owned())
        {
            // Whoever may read a partition may not be allowed to list its table.
            let entries = self.storage.entries(&outer.join(".")).unwrap_or_default();
            governed::refuse(outer, &entries, self.storage)?;
            inner = outer;
        }
        self.listed.insert(folder.to_owned());
        let superseded = self.superseded(folder, entries)?;
        if !superseded.is_empty() {
            entries.retain(|entry| !superseded.contains(&folder.join(&entry.name)));
            name_unread(&superseded);
        }
        if self.options.selection.salvage.is_some() {
            entries.sort_by(|a, b| in_use::order(&a.name).cmp(in_use::order(&b.name)));
        }
        Ok(())
    }

    fn takes_hidden(&self, name: &OsStr) -> bool {
        self.options.selection.salvage.is_some() && in_use::is_in_use(name.as_ref())
    }

    fn is_part_of_input(&self, subfolder: &Path) -> bool {
        let name = subfolder.file_name().unwrap_or_default().as_encoded_bytes();
        // Tez numbers its subfolders, but outside a table a number is more likely a year.
        let is_in_table = || {
            let folder = subfolder.parent().unwrap_or(subfolder);
            let real = std::fs::canonicalize(folder).unwrap_or_else(|_| folder.to_owned());
            let names = [folder, &real].map(|path| path.file_name().unwrap_or_default());
            self.options.decoding.has_table()
                || names
                    .iter()
                    .any(|name| folders::parse_partition(name.as_encoded_bytes()).is_some())
        };
        folders::parse_partition(name).is_some()
            || (folders::is_inner(name) && (!name.iter().all(u8::is_ascii_digit) || is_in_table()))
    }
}
