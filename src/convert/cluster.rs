//! Converting on a cluster: each task writes some parts, and the submitter joins them into one folder.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use seqmill_core::{Error, Result};
use seqmill_dataset::{Dataset, Format, Purpose, Summary, WriteOptions};
use seqmill_split::Chunk;
use seqmill_storage::store::{Existing, Kind};
use seqmill_storage::{Attempt, StagedFolder, Storage};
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
    staged: OnceLock<(StagedFolder, Attempt)>,
}

#[derive(Serialize, Deserialize)]
struct Unit {
    pieces: Vec<Piece>,
    folder: PathBuf,
    metadata: Vec<(Vec<u8>, Vec<u8>)>,
}

#[derive(Serialize, Deserialize)]
struct Receipt {
    folder: PathBuf,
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
    let converter = Converter { dataset, output, options, part_size, staged: OnceLock::new() };
    let (receipts, _) = run_units(&converter, settings)?;
    let (folder, written) =
        converter.staged.into_inner().ok_or_else(|| Error::conflict("the work was not planned"))?;
    let joined = folder.attempt()?;
    let mut mover = Mover { storage: dataset.storage(), numbers: HashMap::new() };
    let mut summary = Summary::default();
    for Receipt { folder, records, changes } in receipts {
        mover.move_parts(&folder, joined.path())?;
        summary.records += records;
        changes.iter().for_each(|(column, count)| summary.changes.add(column, *count));
    }
    drop(written);
    (summary.bytes_in, summary.bytes_out) = (dataset.stored_bytes().unwrap_or(0), joined.commit()?);
    folder.commit().map(|()| summary)
}

impl Work for Converter<'_> {
    type Unit = Unit;
    type Receipt = Receipt;

    fn plan(&self, settings: &Settings) -> Result<Vec<Unit>> {
        let dataset = self.dataset;
        dataset.partition_names()?;
        let joins_headers =
            dataset.options().purpose == Purpose::Records && dataset.format() == Format::Seq;
        let metadata = if joins_headers {
            dataset.joined_header(&self.options.metadata)?.1
        } else {
            self.options.metadata.clone()
        };
        let folder = dataset
            .storage()
            .stage_folder(self.output, &settings.output_options(&dataset.job_files()))?;
        let attempt = folder.attempt()?;
        let place = self.staged.get_or_init(|| (folder, attempt)).1.path();
        let mut groups = dataset.groups(self.part_size)?;
        groups.extend(groups.is_empty().then(Vec::new));
        let unit = |(number, group): (usize, Vec<_>)| Unit {
            pieces: group.iter().map(Piece::of).collect(),
            folder: place.join(format!("task-{number}")),
            metadata: metadata.clone().into_iter().collect(),
        };
        Ok(groups.into_iter().enumerate().map(unit).collect())
    }

    fn run(&self, unit: &Unit, task: &Task) -> Result<Receipt> {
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
        Ok(Receipt { folder: name, records: summary.records, changes })
    }

    fn reads(&self, unit: &Unit) -> Vec<Chunk> {
        unit.pieces.iter().map(Piece::chunk).collect()
    }

    fn output(&self) -> Option<&Path> {
        Some(self.output)
    }
}

/// Moves the parts of one task after another into a folder, and numbers them anew in each partition.
struct Mover<'a> {
    storage: &'a Storage,
    numbers: HashMap<PathBuf, u64>,
}

impl Mover<'_> {
    fn move_parts(&mut self, from: &Path, to: &Path) -> Result<()> {
        let (store, mut entries) = (self.storage.store(to)?, self.storage.entries(from)?);
        entries.sort_by(|a, b| a.name.cmp(&b.name));
        for entry in entries.iter().filter(|entry| entry.is_data()) {
            let (name, path) = (entry.name.to_string_lossy(), from.join(&entry.name));
            if entry.status.kind == Kind::Folder && name.contains('=') {
                let partition = to.join(&entry.name);
                if self.storage.status(&partition)?.is_none() {
                    store
                        .create_folder(&partition, false)
                        .map_err(|error| Error::from(error).in_file(&partition))?;
                }
                self.move_parts(&path, &partition)?;
                continue;
            }
            let number = self.numbers.entry(to.to_owned()).or_default();
            let suffix = name.find('.').map_or("", |dot| &name[dot..]);
            let renamed = to.join(seqmill_dataset::part_name(*number) + suffix);
            store
                .rename(&path, &renamed, Existing::Refuse)
                .map_err(|error| Error::from(error).in_file(&renamed))?;
            *number += 1;
        }
        Ok(())
    }
}
