//! Opening one file: its format gives records or batches, and adapters follow.

use std::path::{Path, PathBuf};

use seqmill_core::{Batch, Classes, Error, Record, RecordSource, Result};
use seqmill_seqfile::Reader;
use seqmill_split::Records;

use super::chunks::RecordChunks;
use super::sample::Picked;
use super::{Chunks, Content, Decoded, Filler};
use crate::{DataFile, Dataset, FileInput, Source};

/// A file that its [format](crate::FileFormat::open) has started to read.
pub struct Opened {
    pub(crate) source: Source,
    pub(crate) items: Items,
}

pub(crate) enum Items {
    /// Its reader cuts and decodes by itself, and lends its records with no copy.
    Sequence(Box<Reader>),
    Records(Records),
    Chunks(Box<dyn Chunks>),
}

impl Opened {
    /// A file of records that have these classes.
    pub fn records(
        input: &FileInput<'_>,
        classes: Classes,
        records: impl RecordSource + Send + 'static,
    ) -> Self {
        Self::of_records(Source::of(input, classes), records)
    }

    /// A file of typed rows.
    #[cfg(feature = "arrow")]
    pub fn batches(
        input: &FileInput<'_>,
        reader: impl seqmill_arrow::BatchReader + 'static,
    ) -> Self {
        use seqmill_core::{KIB, MIB};
        let source = Source::of_rows(input, reader.schema());
        let slice_size = (input.resources().memory / 16).clamp(128 * KIB, 8 * MIB);
        let slices = Box::new(std::iter::empty());
        Self::of_chunks(source, super::chunks::BatchChunks { reader, slice_size, slices })
    }

    pub(crate) fn of_records(source: Source, records: impl RecordSource + Send + 'static) -> Self {
        Self { source, items: Items::Records(Box::new(records)) }
    }

    pub(crate) fn of_chunks(source: Source, chunks: impl Chunks + 'static) -> Self {
        Self { source, items: Items::Chunks(Box::new(chunks)) }
    }
}

impl Items {
    pub fn into_chunks(self) -> Box<dyn Chunks> {
        match self {
            Self::Sequence(reader) => Box::new(RecordChunks(reader, Filler::default())),
            Self::Records(records) => Box::new(RecordChunks(records, Filler::default())),
            Self::Chunks(chunks) => chunks,
        }
    }

    /// The records of the file `path`, decoded on the caller's thread.
    pub fn into_records(self, path: &Path) -> Records {
        match self {
            Self::Sequence(reader) => reader,
            Self::Records(records) => records,
            Self::Chunks(chunks) => {
                let (path, batch) = (path.to_owned(), Batch::default());
                Box::new(Unchunked { chunks, path, batch, next: 0 })
            }
        }
    }
}

impl Dataset {
    pub(crate) fn open_file(&self, file: &DataFile) -> Result<Opened> {
        self.open_and_adapt(file).map_err(|error| error.in_file(&file.info.path))
    }

    fn open_and_adapt(&self, file: &DataFile) -> Result<Opened> {
        let input = self.input(file);
        file.check_name()?;
        let Opened { source, mut items } = file.format.open(&input)?;
        if self.table.as_ref().is_some_and(|table| table.header_lines() + table.footer_lines() > 0)
            && self.is_stored_table()
            && !file.format.is_lines()
        {
            let message =
                "versions of Hive differ on skipping header and footer lines in a binary file";
            return Err(Error::invalid(message));
        }
        let is_past_start = file.split.is_some_and(|(start, length)| start > 0 || length == 0);
        if is_past_start && !file.format.can_split(&input)? {
            items = Items::Records(Box::new(Batch::default().into_source()));
        }
        if let Some(picks) = &file.picks {
            if let Items::Chunks(_) = items {
                return Err(Error::usage(format_args!("{} cannot be sampled", file.format))
                    .with_remedy("limit", "takes the first rows"));
            }
            items = Items::Records(Box::new(Picked::new(
                items.into_records(input.path()),
                picks.clone(),
            )));
        }
        #[cfg(feature = "arrow")]
        let (source, items) = match crate::bridge::adapt(&input, source)? {
            (source, Some(adapter)) => (source, Items::Chunks(adapter.after(items.into_chunks()))),
            (source, None) => (source, items),
        };
        Ok(Opened { source, items })
    }
}

struct Unchunked {
    chunks: Box<dyn Chunks>,
    path: PathBuf,
    batch: Batch,
    next: usize,
}

impl RecordSource for Unchunked {
    fn next_record(&mut self) -> Result<Option<Record<'_>>> {
        while self.next >= self.batch.len() {
            let chunk = self.chunks.next(u64::MAX).map_err(|error| error.in_file(&self.path))?;
            match chunk.map(|chunk| chunk.decode(u64::MAX)) {
                None => return Ok(None),
                Some(Decoded { failure: Some((_, error)), .. }) => {
                    return Err(error.in_file(&self.path));
                }
                Some(Decoded { content: Content::Records(batch), .. }) => {
                    (self.batch, self.next) = (batch, 0)
                }
                #[cfg(feature = "arrow")]
                Some(_) => {
                    return Err(Error::usage("rows were read as records").in_file(&self.path));
                }
            }
        }
        self.next += 1;
        Ok(self.batch.get(self.next - 1))
    }
}
