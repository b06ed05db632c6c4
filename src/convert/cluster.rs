//! Converting on a cluster: each task writes some parts, and the submitter joins them into one folder.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use seqmill_core::{Error, Result};
use seqmill_dataset::{Committer, Dataset, Draft, Receipt, Summary, WriteOptions};
use seqmill_split::Chunk;
use seqmill_storage::Storage;
use seqmill_storage::store::Existing;
use serde::{Deserialize, Serialize};

use crate::Settings;
use crate::job::{Task, Work, run_units};
use crate::pieces::{Piece, select};

struct Converter<'a> {
    dataset: &'a Dataset,
    output: &'a Path,
    options: &'a WriteOptions,
    part_size: u64,
    /// The output, and the place in its hidden folder where tasks write. Only the submitter has them.
    staged: OnceLock<(Committer, Draft)>,
}

#[derive(Serialize, Deserialize)]
struct Unit {
    pieces: Vec<Piece>,
    folder: PathBuf,
    metadata: Vec<(Vec<u8>, Vec<u8>)>,
}

#[derive(Serialize, Deserialize)]
struct Written {
    folder: PathBuf,
    files: Vec<Receipt>,
    records: u64,
    changes: Vec<(String, u64)>,
}

pub(super) fn write(
    dataset: &Dataset,
    output: &Path,
    options: &WriteOptions,
    settings: &Settings,
) -> Result<Summary> {
    let part_size = options.part_size.ok_or_else(|| {
        Error::usage("on a cluster the output is a folder of parts")
            .with_remedy("part_size=128M", "writes one")
    })?;
    let table = dataset.table()?;
    if table.as_ref().is_some_and(|table| !table.has_columns()) {
        return Err(Error::usage("on a cluster a table's columns must be known")
            .with_remedy("schema", "gives them"));
    }
    // Every task must give its rows the same columns.
    let dataset = &dataset.with_shared_columns(|find| settings.shared(find))?;
    let converter = Converter { dataset, output, options, part_size, staged: OnceLock::new() };
    let (receipts, _) = run_units(&converter, settings)?;
    let (folder, written) =
        converter.staged.into_inner().ok_or_else(|| Error::conflict("the work was not planned"))?;
    let (joined, mut numbers, mut summary) =
        (folder.attempt()?, HashMap::new(), Summary::default());
    for Written { folder, files, records, changes } in receipts {
        // The files of a MapFile share their part's number.
        for part in files.chunk_by(|a, b| (&a.folder, a.part) == (&b.folder, b.part)) {
            let number: &mut u64 = numbers.entry(part[0].folder.clone()).or_default();
            for file in part {
                let renamed = Receipt { part: Some(*number), ..file.clone() };
                move_file(
                    dataset.storage(),
                    &folder.join(file.name()),
                    place_of(&joined)?,
                    &renamed,
                )?;
                summary.bytes_out += renamed.bytes;
                summary.files.push(renamed);
            }
            *number += 1;
        }
        summary.records += records;
        changes.iter().for_each(|(column, count)| summary.changes.add(column, *count));
    }
    drop(written);
    summary.bytes_in = dataset.stored_bytes().unwrap_or(0);
    joined.commit().and_then(|()| folder.commit()).map(|()| summary)
}

fn place_of(attempt: &Draft) -> Result<&Path> {
    attempt.folder().ok_or_else(|| Error::conflict("the output is no folder"))
}

fn move_file(storage: &Storage, from: &Path, root: &Path, file: &Receipt) -> Result<()> {
    let (store, to) = (storage.store(root)?, root.join(file.name()));
    let folders: Vec<_> = to.ancestors().skip(1).take_while(|&folder| folder != root).collect();
    for folder in folders.into_iter().rev() {
        if storage.status(folder)?.is_none() {
            store
                .create_folder(folder, false)
                .map_err(|error| Error::from(error).in_file(folder))?;
        }
    }
    store.rename(from, &to, Existing::Refuse).map_err(|error| Error::from(error).in_file(&to))
}

impl Work for Converter<'_> {
    type Unit = Unit;
    type Receipt = Written;

    fn plan(&self, settings: &Settings) -> Result<Vec<Unit>> {
        let dataset = self.dataset;
        dataset.partition_names()?;
        let joins_headers = self.options.format.is_records()
            && dataset.format().is_records()
            && self.options.table.is_none();
        let metadata = if joins_headers {
            dataset.joined_header(&self.options.metadata)?.1
        } else {
            self.options.metadata.clone()
        };
        let options = settings.output_options(&dataset.job_files());
        let folder = Committer::folder(self.output, dataset.storage(), &options)?;
        let attempt = folder.attempt()?;
        let place = place_of(&self.staged.get_or_init(|| (folder, attempt)).1)?;
        let mut groups = dataset.groups(self.part_size)?;
        groups.extend(groups.is_empty().then(Vec::new));
        let unit = |(number, group): (usize, Vec<_>)| Unit {
            pieces: group.iter().map(Piece::of).collect(),
            folder: place.join(format!("task-{number}")),
            metadata: metadata.clone().into_iter().collect(),
        };
        Ok(groups.into_iter().enumerate().map(unit).collect())
    }

    fn run(&self, unit: &Unit, task: &Task) -> Result<Written> {
        // An earlier attempt may have died after it published.
        task.storage().remove(&unit.folder)?;
        let metadata = unit.metadata.iter().cloned().collect();
        let options =
            WriteOptions { metadata, scratch: task.scratch().clone(), ..self.options.clone() };
        // The output's own name may choose the codec.
        let mut name = unit.folder.clone();
        name.push(self.output.file_name().unwrap_or("parts".as_ref()));
        let summary =
            select(self.dataset, &unit.pieces, task.resources())?.write_to(&name, &options)?;
        let changes =
            summary.changes.iter().map(|(column, count)| (column.to_owned(), count)).collect();
        Ok(Written { folder: name, files: summary.files, records: summary.records, changes })
    }

    fn reads(&self, unit: &Unit) -> Vec<Chunk> {
        unit.pieces.iter().map(Piece::chunk).collect()
    }

    fn output(&self) -> Option<&Path> {
        Some(self.output)
    }
}
