//! Taking files that a migration wrote back into a manifest that has lost them.

use std::collections::{BTreeMap, HashSet};

use seqmill_core::{ErrorKind, Resources, Result};
use seqmill_dataset::read_ddl;
use seqmill_storage::OutputOptions;

use super::holdings::Stock;
use super::lake::{DDL, Lake, MANIFEST, Place, RETIRED};
use super::manifest::{Manifest, Part, Receipt, TableEntry, file_name, is_part_name, partition_of};
use super::proof;

/// The manifest as far as it can be read, with an entry for each folder that holds a migration's
/// files. Unless `is_trial`, one that cannot be read is kept among the retired files.
pub(super) fn recover_manifest(
    lake: &Lake,
    is_trial: bool,
    resources: &Resources,
) -> Result<Option<Manifest>> {
    let (mut manifest, damage) = match lake.manifest() {
        Ok(None) => return Ok(None),
        Ok(Some(manifest)) => (manifest, None),
        Err(error) if error.kind() == ErrorKind::Damaged => (Manifest::new(), Some(error)),
        Err(error) => return Err(error),
    };
    let declared = read_ddl(&lake.path().join(DDL), &lake.storage, &resources.limits);
    let ddl = declared.unwrap_or_default();
    for name in lake.folders_in(lake.path())? {
        if manifest.tables.contains_key(&name) {
            continue;
        }
        let holdings = lake.holdings(&name, Place::Table)?;
        if !holdings.files.keys().any(|path| is_part_name(path)) {
            continue;
        }
        let mut entry = TableEntry { complete: holdings.has_success, ..TableEntry::default() };
        for declared in ddl.full_names() {
            if let Ok(table) = ddl.table(Some(&declared.qualified()))
                && let Some(location) = table.location().filter(|it| file_name(it) == name)
            {
                entry.database = declared.database().map(String::from);
                entry.ddl = table.parquet_ddl(location);
            }
        }
        manifest.tables.insert(name, entry);
    }
    match (damage, lake.has(MANIFEST)?) {
        (Some(damage), false) if manifest.tables.is_empty() && !lake.has(DDL)? => {
            return Err(damage);
        }
        (Some(_), true) if !is_trial => keep_damaged_manifest(lake)?,
        _ => {}
    }
    Ok(Some(manifest))
}

fn keep_damaged_manifest(lake: &Lake) -> Result<()> {
    let (from, storage) = (lake.path().join(MANIFEST), lake.storage.ignoring_crc(true));
    let name = format!("_manifest-{}.json", proof::hash_of(&from, &storage)?);
    let replacing = OutputOptions { overwrite: true, ..OutputOptions::default() };
    storage.copy_file(&storage, &from, &lake.path().join(RETIRED).join(name), &replacing)
}

/// Gives each file that has a migration's name a receipt, where it lies, and counts those in the table.
pub(super) fn adopt_files(
    (lake, name): (&Lake, &str),
    entry: &mut TableEntry,
    stock: &Stock,
    resources: &Resources,
) -> Result<usize> {
    let mut partitions = BTreeMap::<_, Vec<_>>::new();
    for (path, namesake) in stock.table.strays(entry) {
        // A copy of a listed file would double its rows.
        if is_part_name(path) && !namesake.is_some_and(|listed| stock.table.has(listed)) {
            let part = proof::describe(&stock.table.folder.join(path), &lake.storage, resources)
                .map_err(|error| error.with_hint("restore the file, or move it out of the lake"))?;
            let parts = partitions.entry(partition_of(path).to_owned()).or_default();
            parts.push(Part { path: path.to_owned(), ..part });
        }
    }
    let count = partitions.values().map(Vec::len).sum();
    let has_left = |part: &Part| !stock.table.has(&part.path) && stock.retired.has(&part.path);
    entry.units.retain(|receipt| !receipt.parts.iter().all(has_left));
    entry.units.extend(partitions.into_values().map(|parts| Receipt {
        table: name.to_owned(),
        parts,
        has_values: true,
        ..Receipt::default()
    }));

    entry.retired.extend(stock.retired.files.keys().filter(|path| is_part_name(path)).cloned());
    let staged = entry.staged.iter().flat_map(|receipt| &receipt.parts);
    let staged: HashSet<_> = staged.map(|part| part.path.clone()).collect();
    for path in stock.staged.files.keys().filter(|it| is_part_name(it) && !staged.contains(*it)) {
        stock.retire(entry, name, Place::Staged, path);
    }
    Ok(count)
}
