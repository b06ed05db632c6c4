//! Taking files that a migration wrote back into a manifest that has lost them.

use std::collections::{BTreeMap, HashMap, HashSet};

use seqmill_core::{Error, ErrorKind, Printable, Resources, Result};
use seqmill_dataset::read_ddl;
use seqmill_storage::OutputOptions;

use super::holdings::{Retirement, Stock};
use super::lake::{DDL, LOCK, Lake, MANIFEST, Place, RETIRED};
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
    let ddl =
        read_ddl(&lake.path().join(DDL), &lake.storage, &resources.limits).unwrap_or_default();
    let mut declared = HashMap::new();
    for name in ddl.full_names() {
        if let Ok(table) = ddl.table(Some(&name.qualified()))
            && let Some(location) = table.location()
        {
            let database = name.database().map(String::from);
            declared
                .insert(file_name(location).to_owned(), (database, table.parquet_ddl(location)));
        }
    }
    for name in lake.folders_in(lake.path())? {
        if manifest.tables.contains_key(&name) {
            continue;
        }
        let holdings = lake.holdings(&name, Place::Table)?;
        if !holdings.files.keys().any(|path| is_part_name(path)) {
            continue;
        }
        let (database, ddl) = declared.remove(&name).unwrap_or_default();
        let entry =
            TableEntry { complete: holdings.has_success, database, ddl, ..TableEntry::default() };
        manifest.tables.insert(name, entry);
    }
    let is_lake = !manifest.tables.is_empty()
        || (lake.has(DDL)? && (lake.has(LOCK)? || lake.has(RETIRED)?));
    match (damage, lake.has(MANIFEST)?) {
        (Some(damage), false) if !is_lake => {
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
    storage.copy_file(
        &storage,
        &from,
        &lake.path().join(RETIRED).join(name),
        &OutputOptions::replacing(),
    )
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
    let replaced = stock.replaced();
    partitions
        .keys()
        .try_for_each(|partition| require_one_generation(partition, stock, &replaced))?;
    // An older manifest lists the files that the adopted ones have replaced.
    let has_left = |part: &Part| !stock.table.has(&part.path) && replaced.contains_key(&*part.path);
    entry
        .units
        .retain(|it| !(partitions.contains_key(it.partition()) && it.parts.iter().all(has_left)));
    let count = partitions.values().map(Vec::len).sum();
    entry.units.extend(partitions.into_values().map(|parts| Receipt {
        table: name.to_owned(),
        parts,
        ..Receipt::default()
    }));

    entry.retired.extend(stock.retired.files.keys().filter(|path| is_part_name(path)).cloned());
    let staged = entry.staged.iter().flat_map(|receipt| &receipt.parts);
    let staged: HashSet<_> = staged.map(|part| part.path.clone()).collect();
    for path in stock.staged.files.keys().filter(|it| is_part_name(it) && !staged.contains(*it)) {
        stock.retire(entry, path, Retirement::Unused);
    }
    Ok(count)
}

/// Fails if a partition seems to hold both a file and those that replaced it.
fn require_one_generation(
    partition: &str,
    stock: &Stock,
    replaced: &HashMap<&str, &str>,
) -> Result<()> {
    let from_here = stock.table.files.range(partition.to_owned()..).map(|(path, _)| path.as_str());
    let files = from_here.take_while(|path| path.starts_with(partition));
    let (old, new): (Vec<_>, Vec<_>) = files
        .filter(|path| partition_of(path) == partition)
        .partition(|path| replaced.contains_key(path));
    let Some((old, new)) = old.first().zip(new.first()) else { return Ok(()) };
    let (new, copy) = (Printable::new(file_name(new)), stock.retired.folder.join(replaced[old]));
    Err(Error::conflict(format_args!(
        "this file was once replaced, so {new} may hold its rows too"
    ))
    .in_file(stock.table.folder.join(old))
    .with_hint(format_args!(
        "move one of them out of the lake, or else {} if both belong",
        Printable::path(&copy)
    )))
}
