//! Hive's RCFile, whose cells are decoded by its table's SerDe.

use std::sync::Arc;

use seqmill_arrow::{ColumnBuilder, RecordBatch, SchemaRef, TimestampUnit};
use seqmill_core::{Changes, Error, Result};
use seqmill_hive::{DecodeOptions, Decoder, HiveOptions, Table};
use seqmill_rcfile::{Reader, RowGroup, is_rc_file};
use seqmill_schema::{Scalar, Shape, Visitor};
use seqmill_seqfile::{Header, Protection};

use crate::bridge::{batch_of, exact_schema};
use crate::options::SERDE_OPTIONS;
use crate::scan::{Chunk, Chunks, Decoded};
use crate::{About, Failure, FileFormat, FileInput, Holds, Opened, Source};

pub(super) struct RcFile;

impl FileFormat for RcFile {
    fn about(&self) -> About {
        About { name: "rcfile", description: "an RCFile", extensions: &[], holds: Holds::TableRows }
    }

    fn is_marked(&self, start: &[u8]) -> bool {
        is_rc_file(start)
    }

    fn open(&self, input: &FileInput<'_>) -> Result<Opened> {
        let (dataset, reader) = (input.dataset, reader_of(input)?);
        input.heed(SERDE_OPTIONS);
        let mut table =
            dataset.table()?.unwrap_or_else(|| Table::from_options(&HiveOptions::default()));
        if !table.has_columns() {
            table = table.with_string_columns(reader.columns());
        }
        let options = DecodeOptions { columnar: true, ..dataset.decode_options() };
        let (stored, all) = (reader.columns(), table.columns());
        if stored > all.len() && !options.lenient && !dataset.only_counts {
            let message = format!("it has {stored} columns, but the table has {}", all.len());
            return Err(Error::invalid(message)
                .with_remedy("hive_nulls", "leaves the last ones out, as Hive does"));
        }
        let is_wanted = dataset.wanted_among(all.iter().map(|(name, _)| name.as_str()));
        let present = (0..stored).filter(|&it| is_wanted.get(it) == Some(&true)).collect();
        let decoded =
            all.into_iter().enumerate().filter(|it| is_wanted[it.0] && !dataset.only_counts);
        let (wanted, columns): (Vec<_>, Vec<_>) = decoded.unzip();
        let schema = exact_schema(&columns);
        let source = Source::of_rows(input, schema.clone());
        let cells = Cells { decoder: table.decoder(&options)?, wanted, columns, schema };
        Ok(Opened::of_chunks(source, Groups { reader, present, cells: Arc::new(cells) }))
    }

    fn can_split(&self, _: &FileInput<'_>) -> Result<bool> {
        Ok(true)
    }

    fn can_stream(&self, _: &FileInput<'_>) -> Result<bool> {
        Ok(false)
    }

    fn header(&self, input: &FileInput<'_>) -> Result<Option<Header>> {
        Ok(Some(reader_of(input)?.header().clone()))
    }

    fn protection(&self, input: &FileInput<'_>) -> Result<Protection> {
        Ok(reader_of(input)?.protection())
    }
}

fn reader_of(input: &FileInput<'_>) -> Result<Reader> {
    Reader::open(&input.dataset.storage, input.path(), input.split(), input.resources())
}

struct Groups {
    reader: Reader,
    /// The wanted columns that the file has.
    present: Vec<usize>,
    cells: Arc<Cells>,
}

impl Chunks for Groups {
    fn next(&mut self, _: u64) -> Result<Option<Chunk>> {
        let (group, cells) = (self.reader.next_group(&self.present)?, Arc::clone(&self.cells));
        Ok(group.map(|group| {
            Chunk::new(group.decoded_size(), move |most| match group.decode() {
                Ok(group) => Decoded::rows(group.rows().min(most), |rows, changes| {
                    cells.decode(&group, rows, changes)
                }),
                Err(error) => Decoded { failure: Some((None, error)), ..Decoded::default() },
            })
        }))
    }
}

/// What makes a batch of a group's cells.
struct Cells {
    decoder: Decoder,
    /// The places of the `columns` in the table.
    wanted: Vec<usize>,
    columns: Vec<(String, Shape)>,
    schema: SchemaRef,
}

impl Cells {
    fn decode(
        &self,
        group: &RowGroup,
        rows: usize,
        changes: &mut Changes,
    ) -> Result<RecordBatch, Failure> {
        let mut arrays = Vec::new();
        for (&column, (_, shape)) in self.wanted.iter().zip(&self.columns) {
            let mut builder = ColumnBuilder::new(shape, TimestampUnit::Exact);
            match group.cells(column) {
                Some(cells) => {
                    (self.decoder.decode_cells(column, cells.take(rows), &mut builder, changes))
                        .map_err(|(row, error)| Failure(row, error))?
                }
                None => (0..rows).try_for_each(|_| builder.scalar(Scalar::Null))?,
            }
            arrays.push(builder.finish(rows)?);
        }
        Ok(batch_of(&self.schema, arrays, rows)?)
    }
}
