//! What each table's folder in the lake is called.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use seqmill_core::{Error, Printable, Result};
use seqmill_hive::{Ddl, TableName};

use super::folders::is_same_folder;
use super::manifest::Manifest;

/// A table keeps the folder that it has. A new one is called `NAME`, or `DATABASE.NAME` if another
/// table of the DDL or of the lake has that name. `roots` has the folder of each table's sources.
pub(super) fn lake_names(
    ddl: &Ddl,
    roots: &BTreeMap<TableName, Result<PathBuf>>,
    manifest: &Manifest,
) -> BTreeMap<TableName, String> {
    // Who has the folder without a database: the table with its sources, or else with its database.
    let mut owners = HashMap::new();
    for (name, root) in roots {
        let Some(entry) = manifest.tables.get(name.table()) else { continue };
        let has_sources =
            root.as_ref().is_ok_and(|root| is_same_folder(root, entry.source.as_ref()));
        let has_database =
            entry.database.as_deref().unwrap_or("default") == name.database().unwrap_or("default");
        let may_be_any = name.database().is_none() && !ddl.has_namesake(name);
        let is_free = (entry.units.is_empty() || entry.ddl.is_empty()) && entry.database.is_none();
        let claim = (has_sources, has_database, may_be_any, is_free);
        if claim != Default::default() && !manifest.tables.contains_key(&name.qualified()) {
            let best = owners.entry(name.table()).or_insert((claim, name));
            *best = (*best).max((claim, name));
        }
    }
    let folder = |name: &TableName| {
        let is_plain = match manifest.tables.contains_key(name.table()) {
            true => owners.get(name.table()).is_some_and(|(_, owner)| *owner == name),
            false => !ddl.has_namesake(name) && !manifest.tables.contains_key(&name.qualified()),
        };
        if is_plain { name.table().to_owned() } else { name.qualified() }
    };
    roots.keys().map(|name| (name.clone(), folder(name))).collect()
}

/// The folder of the table that a user means, by that folder's name or by `DATABASE.NAME`.
pub(super) fn find_in_lake(given: &str, manifest: &Manifest) -> Result<String> {
    let wanted = given.replace('`', "").to_lowercase();
    if manifest.tables.contains_key(&wanted) {
        return Ok(wanted);
    }
    let mut tables = manifest.tables.iter();
    let found = tables.find(|(name, entry)| {
        format!("{}.{name}", entry.database.as_deref().unwrap_or("default")) == wanted
    });
    let absent = || Error::usage(format_args!("the lake has no table '{}'", Printable::new(given)));
    found.map(|(name, _)| name.clone()).ok_or_else(absent)
}
