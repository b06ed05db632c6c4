//! Folders that a table format governs. Only its log says which of their files hold current rows.

use std::path::Path;

use seqmill_core::{Error, Result};
use seqmill_hive::folders;
use seqmill_storage::Storage;
use seqmill_storage::store::{Entry, Kind};

/// Fails if a folder with these entries is the top of a Delta, Hudi or Iceberg table.
pub(crate) fn refuse(folder: &Path, entries: &[Entry], storage: &Storage) -> Result<()> {
    let is_snapshot = |entry: &Entry| {
        let name = entry.name.to_string_lossy();
        name.ends_with(".metadata.json") || name.ends_with(".metadata.json.gz")
    };
    for entry in entries.iter().filter(|entry| entry.status.kind != Kind::File) {
        let format = match entry.name.as_encoded_bytes() {
            b"_delta_log" => "a Delta",
            b".hoodie" => "a Hudi",
            b"metadata"
                if storage
                    .entries(&folder.join("metadata"))
                    .is_ok_and(|it| it.iter().any(is_snapshot)) =>
            {
                "an Iceberg"
            }
            _ => continue,
        };
        let message =
            format!("this is {format} table, whose folder may hold rows that were deleted");
        return Err(Error::invalid(message)
            .in_file(folder.join(""))
            .with_hint("export it with a program that reads its log"));
    }
    Ok(())
}

/// The folder above a partition's folder, or above the `data` of Iceberg.
pub(crate) fn outer_folder(folder: &Path) -> Option<&Path> {
    let name = folder.file_name()?.as_encoded_bytes();
    folder.parent().filter(|_| name == b"data" || folders::parse_partition(name).is_some())
}
