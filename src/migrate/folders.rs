//! Finding each table's folder in the warehouse.

use std::collections::{BTreeMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};

use seqmill_core::{Error, ErrorKind, Printable, Result};
use seqmill_hive::TableName;
use seqmill_storage::store::{Kind, scheme};
use seqmill_storage::{Overlap, Storage};

use super::MigrateOptions;

const DEFAULT_DATABASE: &str = "default";

/// The warehouse's folders.
pub(super) struct Folders<'a> {
    warehouse: &'a Path,
    options: &'a MigrateOptions,
    storage: &'a Storage,
    /// The warehouse's own name in lower case, such as `warehouse` or `shop.db`.
    own_name: String,
    /// By their names in lower case, and by their databases if they lie in a `.db` folder.
    tables: BTreeMap<(String, Option<String>), Vec<PathBuf>>,
    has_databases: bool,
}

impl<'a> Folders<'a> {
    pub fn of(
        warehouse: &'a Path,
        options: &'a MigrateOptions,
        storage: &'a Storage,
    ) -> Result<Self> {
        let (own_name, tables) = Default::default();
        let mut folders =
            Self { warehouse, options, storage, own_name, tables, has_databases: false };
        if options.use_locations {
            return Ok(folders);
        }
        let subfolders = |folder: &Path| {
            let children = children(folder, storage)?.into_iter();
            Result::<Vec<_>>::Ok(
                children.filter_map(|(path, is_folder)| is_folder.then_some(path)).collect(),
            )
        };
        for path in subfolders(warehouse)? {
            let name = lower_name(&path);
            let database = name.strip_suffix(".db").map(String::from);
            folders.has_databases |= database.is_some();
            for path in if database.is_some() { subfolders(&path)? } else { vec![path] } {
                folders.tables.entry((lower_name(&path), database.clone())).or_default().push(path);
            }
        }
        folders.own_name = lower_name(&real_path(warehouse));
        Ok(folders)
    }

    /// The names of all that the warehouse holds outside the folders that are `used`.
    pub fn others<'b>(&self, used: impl Iterator<Item = &'b PathBuf>) -> Result<Vec<String>> {
        let used: HashSet<_> = used.map(PathBuf::as_path).collect();
        let above: HashSet<_> = used.iter().flat_map(|path| path.ancestors()).collect();
        let is_read = self.options.use_locations || used.contains(self.warehouse);
        let (mut waiting, mut others) =
            (Vec::from_iter((!is_read).then(|| self.warehouse.to_owned())), Vec::new());
        while let Some(folder) = waiting.pop() {
            for (path, is_folder) in children(&folder, self.storage)? {
                let is_database =
                    is_folder && folder == self.warehouse && lower_name(&path).ends_with(".db");
                if used.contains(path.as_path()) {
                    continue;
                }
                if is_database || above.contains(path.as_path()) {
                    waiting.push(path);
                } else {
                    others.push(self.inner(&path).to_string_lossy().replacen(".db/", ".", 1));
                }
            }
        }
        others.sort();
        Ok(others)
    }

    fn inner<'b>(&self, path: &'b Path) -> &'b Path {
        path.strip_prefix(self.warehouse).unwrap_or(path)
    }

    pub fn find(&self, name: &TableName) -> Result<PathBuf> {
        let Self { options, warehouse, .. } = self;
        let table = options.ddl.table(Some(&name.qualified())).ok();
        let location = table.as_ref().and_then(|table| table.location()).map(|location| {
            Path::new(
                location
                    .strip_prefix("file://")
                    .or(location.strip_prefix("file:"))
                    .unwrap_or(location),
            )
        });
        let found = match location {
            Some(location) if options.use_locations => return Ok(location.to_owned()),
            None if options.use_locations => {
                return Err(Error::invalid("the table has no LOCATION"));
            }
            Some(location) => self.by_location(name, location)?,
            None => self.by_name(name, name.table(), name.database(), None)?.cloned(),
        };
        found.ok_or_else(|| {
            let shown = name.database().map_or(name.table().to_owned(), |_| name.qualified());
            let message = format!("it has no folder for the table {shown}");
            let error = Error::new(ErrorKind::Io(io::ErrorKind::NotFound), message);
            match location {
                Some(_) => error.with_remedy("use_locations", "reads each table from its LOCATION"),
                None => error,
            }
            .in_file(warehouse)
        })
    }

    /// The warehouse may be a copy, in which only the last names of a location still hold.
    fn by_location(&self, name: &TableName, location: &Path) -> Result<Option<PathBuf>> {
        let Self { options, warehouse, storage, .. } = self;
        if scheme(location) == scheme(warehouse)
            && let Ok(Some(Overlap::Inside(inner))) = Overlap::of(location, warehouse)
        {
            let folder = warehouse.join(inner);
            return Ok(storage.status(&folder)?.map(|_| folder));
        }
        let (last, above) = (lower_name(location), location.parent().map(lower_name));
        let in_database = above.as_deref().and_then(|above| above.strip_suffix(".db"));
        let database = in_database.or(name.database());
        let located = self.by_name(name, &last, database, Some(location))?;
        if last == name.table() || in_database.is_some() || above.as_ref() == Some(&self.own_name) {
            return Ok(located.cloned());
        }
        let is_anothers = || options.ddl.full_names().any(|other| other.table() == last);
        match (located, self.by_name(name, name.table(), database, None)?) {
            (Some(located), Some(named)) => Err(Error::invalid(format_args!(
                "the table's name leads to this folder, but its LOCATION ends as {} does",
                Printable::path(located)
            ))
            .in_file(named)
            .with_hint("make the LOCATION in the DDL the path of the right one")),
            (located, named) => Ok(located.filter(|_| !is_anothers()).or(named).cloned()),
        }
    }

    /// A folder is taken only if it cannot be another database's.
    fn by_name(
        &self,
        name: &TableName,
        folder: &str,
        database: Option<&str>,
        location: Option<&Path>,
    ) -> Result<Option<&PathBuf>> {
        let get = |database: Option<&str>| {
            self.tables.get(&(folder.to_owned(), database.map(String::from)))
        };
        let is_alone = !self.options.ddl.has_namesake(name);
        let owns_top = match (self.own_name.strip_suffix(".db"), database) {
            (Some(own), Some(database)) => own == database,
            (Some(_), None) => is_alone,
            (None, None | Some(DEFAULT_DATABASE)) => true,
            (None, Some(_)) => is_alone && !self.has_databases,
        };
        let anywhere = || {
            let from_here = self.tables.range((folder.to_owned(), None)..);
            let mut alike = from_here.take_while(|((own, _), _)| own == folder);
            let only = alike.next().filter(|_| alike.next().is_none());
            only.filter(|_| database.is_none() && is_alone).map(|(_, path)| path)
        };
        let in_database = database.and_then(|database| get(Some(database)));
        let alike = in_database.or(get(None).filter(|_| owns_top)).or_else(anywhere);
        alike.map(|alike| self.by_case(alike, location)).transpose()
    }

    /// Of folders that differ only in letter case, Hive reads the one in its location, or else the
    /// one in lower case.
    fn by_case<'b>(&self, alike: &'b [PathBuf], location: Option<&Path>) -> Result<&'b PathBuf> {
        let is_located =
            |path: &&PathBuf| location.is_some_and(|it| it.ends_with(self.inner(path)));
        let is_lower =
            |path: &&PathBuf| !self.inner(path).to_string_lossy().contains(char::is_uppercase);
        let only = alike.first().filter(|_| alike.len() == 1);
        only.or(alike.iter().find(is_located)).or(alike.iter().find(is_lower)).ok_or_else(|| {
            let other = Printable::path(&alike[1]);
            Error::invalid(format_args!("its name differs only in letter case from {other}"))
                .in_file(&alike[0])
                .with_hint("give the table a LOCATION in the DDL, or rename a folder")
        })
    }
}

/// What a folder holds that is not hidden, in name order, and whether each may be a folder.
fn children(folder: &Path, storage: &Storage) -> Result<Vec<(PathBuf, bool)>> {
    let entries = storage.entries(folder)?.into_iter().filter(|entry| entry.is_data());
    let mut children: Vec<_> =
        entries.map(|it| (folder.join(it.name), it.status.kind != Kind::File)).collect();
    children.sort();
    Ok(children)
}

fn lower_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// A spelling that does not depend on the working folder or on links.
pub(super) fn real_path(path: &Path) -> PathBuf {
    let real = scheme(path).is_none().then(|| path.canonicalize().ok());
    real.flatten().unwrap_or_else(|| path.to_owned())
}

pub(super) fn is_same_folder(one: &Path, other: &Path) -> bool {
    matches!(Overlap::of(one, other), Ok(Some(Overlap::Same)))
}
