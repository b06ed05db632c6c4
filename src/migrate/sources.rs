//! Reading the rows of some of a table's source files.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use seqmill_arrow::{RecordBatch, SchemaRef};
use seqmill_core::{Changes, Error, Resources, Result};
use seqmill_dataset::{DataFile, Dataset, Format, ReadOptions};
use seqmill_seqfile::SalvageOptions;
use seqmill_storage::{Scratch, Storage};

use super::coverage::Piece;
use super::manifest::{Source, as_text};
use super::reading::Recipe;
use crate::Settings;
use crate::row_digest::RowDigest;

/// So many files are listed at a time, which bounds the memory that small ones take.
const FILES_AT_ONCE: usize = 1024;

impl Source {
    /// Describes a piece of a file below `root`.
    pub fn of(Piece { file, start, length }: Piece<'_>, root: &Path) -> Result<Self> {
        let path = relative_path(file, root)?.into();
        Ok(Self { path, start, length, size: file.info.length, version: Self::version_of(file) })
    }

    pub fn version_of(file: &DataFile) -> Box<str> {
        file.info.version.map(|version| version.to_string()).unwrap_or_default().into()
    }
}

pub(super) fn relative_path<'a>(file: &'a DataFile, root: &Path) -> Result<&'a str> {
    as_text(file.info.path.strip_prefix(root).unwrap_or(&file.info.path))
}

/// Reads sources of one format.
pub(super) struct SourceReader<'a> {
    root: &'a Path,
    format: Format,
    options: ReadOptions,
    schema: SchemaRef,
    storage: &'a Storage,
    resources: Resources,
}

/// What some sources held.
#[derive(Default)]
pub(super) struct Scan {
    pub digest: RowDigest,
    pub changes: Changes,
    pub losses: Vec<String>,
}

impl<'a> SourceReader<'a> {
    pub fn new(
        (root, format): (&'a Path, Format),
        recipe: &Recipe,
        settings: &Settings,
        storage: &'a Storage,
        resources: Resources,
    ) -> Result<Self> {
        let mut options = recipe.flags.read_options(recipe.table.clone(), settings)?;
        options.folders.drop_partitions = true;
        Ok(Self { root, format, options, schema: recipe.schema()?, storage, resources })
    }

    /// The same reader, for files in which the table's columns have these names.
    pub fn with_stored_names(mut self, names: &[String]) -> Self {
        let table = &mut self.options.decoding.table;
        *table = table.take().map(|table| table.with_column_names(names));
        self
    }

    /// Gives `each` the rows. With a place for `salvage`, those of damaged files are taken too.
    pub fn scan(
        &self,
        sources: &[Source],
        salvage: Option<&Scratch>,
        mut each: impl FnMut(&RecordBatch) -> Result<()>,
    ) -> Result<Scan> {
        let (mut scan, losses) = (Scan::default(), Arc::new(Mutex::new(Vec::new())));
        for sources in sources.chunks(FILES_AT_ONCE) {
            let noted = Arc::clone(&losses);
            let dataset = self.open(sources, salvage)?.on_loss(move |loss| {
                noted.lock().unwrap_or_else(PoisonError::into_inner).push(format!("{loss:#}"));
            });
            let summary = dataset.scan_batches(false, |_, batch| {
                let Some(batch) = batch else { return Ok(()) };
                let batch = RecordBatch::try_new(self.schema.clone(), batch.into_parts().1);
                let batch = batch.map_err(Error::invalid)?;
                scan.digest += RowDigest::of(&batch)?;

                each(&batch)
            })?;
            scan.changes.merge(&summary.changes);
        }
        scan.losses = std::mem::take(&mut losses.lock().unwrap_or_else(PoisonError::into_inner));
        Ok(scan)
    }

    fn open(&self, sources: &[Source], salvage: Option<&Scratch>) -> Result<Dataset> {
        let mut options = self.options.clone();
        options.selection.salvage = salvage.map(|scratch| SalvageOptions {
            scratch: scratch.clone(),
            ..SalvageOptions::default()
        });
        let mut paths: Vec<_> = sources.iter().map(|it| self.root.join(&*it.path)).collect();
        paths.dedup();
        let dataset = Dataset::open(&paths, options, self.storage, &self.resources)?;
        let files: HashMap<_, _> =
            dataset.files().iter().map(|file| (&file.info.path, file)).collect();
        let piece = |source: &Source| {
            let path = self.root.join(&*source.path);
            let piece = files.get(&path).map(|file| file.with_split(source.split()));
            match piece.filter(|it| {
                (it.info.length, &Source::version_of(it)) == (source.size, &source.version)
            }) {
                None => Err(Error::conflict("the file has changed since the run began")),
                // The first file of a list speaks for the others, and this list may start anywhere.
                Some(piece) if piece.format != self.format => Err(Error::invalid(format_args!(
                    "it is {}, but the first file of its folder is {}",
                    piece.format, self.format
                ))),
                Some(piece) => Ok(piece),
            }
            .map_err(|error| error.in_file(path))
        };
        Ok(dataset.with_files(sources.iter().map(piece).collect::<Result<Vec<_>>>()?))
    }
}
