//! Reading a Parquet file of the lake, to describe it or to compare it with its description.

use std::io::{BufRead, BufReader};
use std::path::Path;

use seqmill_arrow::{Schema, shape_of};
use seqmill_core::{Error, ErrorKind, KIB, Resources, Result};
use seqmill_dataset::{Dataset, Format, ReadOptions, TimestampUnit};
use seqmill_storage::Storage;
use twox_hash::XxHash3_128;

use super::manifest::Part;
use crate::row_digest::RowDigest;

pub(super) fn hash_of(path: &Path, storage: &Storage) -> Result<String> {
    let mut file = BufReader::with_capacity(128 * KIB, storage.open(path)?);
    let mut hasher = XxHash3_128::new();
    loop {
        let bytes = file.fill_buf()?;
        if bytes.is_empty() {
            return Ok(format!("{:032x}", hasher.finish_128()));
        }
        hasher.write(bytes);
        let count = bytes.len();
        file.consume(count);
    }
}

/// One file, without its partition values.
pub(super) fn open(path: &Path, storage: &Storage, resources: &Resources) -> Result<Dataset> {
    let mut options = ReadOptions { format: Some(Format::Parquet), ..ReadOptions::default() };
    options.folders.drop_partitions = true;
    let paths = [path.to_owned()];
    let dataset = Dataset::open(&paths, options.clone(), storage, resources)?;
    if !dataset.stores_nanoseconds()? {
        return Ok(dataset);
    }
    options.timestamp_unit = TimestampUnit::Nanos;
    Dataset::open(&paths, options, storage, resources)
}

/// Whether a file that was [opened](open) has the columns of `schema`.
pub(super) fn has_schema(file: &Dataset, schema: &Schema) -> Result<bool> {
    let describe = |schema: &Schema| {
        let shapes = schema.fields().iter().map(|it| Ok((it.name().clone(), shape_of(it)?)));
        let leaves = schema.flattened_fields().into_iter().map(|it| it.data_type().clone());
        let times: Vec<_> = leaves.filter(|leaf| leaf.is_temporal()).collect();
        Result::<_>::Ok((shapes.collect::<Result<Vec<_>>>()?, times))
    };
    Ok(describe(&*file.schema(false)?)? == describe(schema)?)
}

/// Reads all of a file, and describes it as a part with no path yet.
pub(super) fn describe(path: &Path, storage: &Storage, resources: &Resources) -> Result<Part> {
    let file = open(path, storage, resources)?;
    let (digest, info) = (RowDigest::of_dataset(&file)?, &file.files()[0].info);
    Ok(Part {
        path: String::new(),
        size: info.length,
        rows: digest.rows,
        digest: digest.to_string(),
        hash: Some(hash_of(path, file.storage())?),
        version: info.version.map(|version| version.to_string()),
    })
}

/// Reads all of a file. The inner result is the part with the file's hash and version, or else what
/// is wrong with the file. The outer error is one that says nothing about the file's bytes.
pub(super) fn compare(
    path: &Path,
    part: &Part,
    storage: &Storage,
    resources: &Resources,
) -> Result<Result<Part>> {
    const CHANGED: &str = "its bytes are not those that were written";
    let fault = match describe(path, storage, resources) {
        Ok(found) if found.rows != part.rows => Error::damaged(format_args!(
            "it has {} rows, but {} were migrated",
            found.rows, part.rows
        )),
        Ok(found) if found.digest != part.digest => {
            Error::damaged("its rows are not those that were migrated")
        }
        Ok(found)
            if found.size != part.size || (part.hash.is_some() && found.hash != part.hash) =>
        {
            Error::damaged(CHANGED)
        }
        Ok(found) => return Ok(Ok(Part { path: part.path.clone(), ..found })),
        Err(error) => match error.kind() {
            ErrorKind::Damaged | ErrorKind::Invalid => Error::damaged(error.message()),
            // Damage can also look like a length past a limit.
            _ if part.hash.is_some() && Some(hash_of(path, storage)?) != part.hash => {
                Error::damaged(CHANGED)
            }
            _ => return Err(error),
        },
    };
    Ok(Err(fault.in_file(path)))
}

pub(super) fn missing(path: &Path) -> Error {
    Error::damaged("the file is missing").in_file(path)
}
