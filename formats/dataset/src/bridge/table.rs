//! Rows as the records of a Hive table.

use std::mem;

use seqmill_arrow::RecordBatch;
use seqmill_core::{Batch, Changes, Error, Printable, Record, Result};
use seqmill_hive::{Encoder, folders};
use seqmill_schema::{Encodable, Origin, Scalar, Shape};
use seqmill_writable::Framing;

use super::cell::{Cell, Column};
use super::columns::find_columns;
use super::{BatchMaker, Batches};
use crate::{Failure, Item, Step};

/// The [`Step`] that makes a record of each row. Its value is the table's bare row, and its key is
/// the folders of any partition values that the row holds, as a BytesWritable.
pub(crate) struct TableEncoder {
    maker: BatchMaker,
    encoder: Encoder,
    /// Where the stored columns are in a batch, and then the partition columns.
    places: Vec<usize>,
    partitions: Vec<String>,
    is_line: bool,
}

/// Neighbouring rows.
#[derive(Default)]
pub(crate) struct TableRecords {
    pub records: Batch,
    pub changes: Changes,
    batches: Batches,
    /// How many rows have been encoded since the part was last empty.
    rows: usize,
}

impl TableEncoder {
    /// `maker` gives the columns `stored` and `partitions`. `is_line` says that the rows go into text.
    pub fn new(
        maker: BatchMaker,
        encoder: Encoder,
        (stored, partitions): (&[String], &[String]),
        is_line: bool,
    ) -> Result<Self> {
        let names = maker.schema().fields().iter().map(|field| field.name().as_str());
        let places = find_columns(&[stored, partitions].concat(), names)?;
        Ok(Self { maker, encoder, places, partitions: partitions.to_vec(), is_line })
    }

    fn encode_waiting(&self, part: &mut TableRecords) -> Result<(), Failure> {
        part.changes.merge(&mem::take(&mut part.batches.changes));
        mem::take(&mut part.batches.batches).iter().try_for_each(|batch| self.encode(batch, part))
    }

    fn encode(&self, batch: &RecordBatch, part: &mut TableRecords) -> Result<(), Failure> {
        let column = |&at: &usize| {
            Column::new(batch.column(at), batch.schema_ref().field(at), Origin::Typed)
        };
        let columns = Vec::from_iter(self.places.iter().map(column));
        let (mut cells, mut key, mut value) = (Vec::new(), Vec::new(), Vec::new());
        for row in 0..batch.num_rows() {
            let mut encode = || {
                cells.clear();
                columns
                    .iter()
                    .try_for_each(|column| column.cell(row).map(|cell| cells.push(cell)))?;
                let (stored, partitions) = cells.split_at(cells.len() - self.partitions.len());
                self.encoder.encode_row(stored, self.is_line, &mut value, &mut part.changes)?;
                let path = self
                    .partitions
                    .iter()
                    .zip(partitions)
                    .map(|(name, cell)| folder_of(name, cell));
                Framing::I32.write(&mut key, &path.collect::<Result<Vec<_>>>()?.join(&b'/'));
                Ok(())
            };
            encode().map_err(|error| Failure(part.rows, error))?;
            part.records.push(Record::new(&key, &value));
            key.clear();
            value.clear();
            part.rows += 1;
        }
        Ok(())
    }
}

fn folder_of(name: &str, value: &Cell<'_>) -> Result<Vec<u8>> {
    let folder = value.cast(&Shape::Text, |text| {
        Some(match text {
            Scalar::Text(text) if folders::is_null_to_hive(text) => {
                Err(Error::invalid(format_args!(
                    "Hive would read the partition value '{}' as null",
                    Printable::new(text)
                )))
            }
            Scalar::Text(text) => Ok(folders::partition_folder(name, Some(text))),
            _ => Ok(folders::partition_folder(name, None)),
        })
    });
    let folder =
        folder.unwrap_or_else(|| Err(Error::invalid("a partition value cannot have parts")));
    folder.map_err(|error| error.context(name))
}

impl Step for TableEncoder {
    type Part = TableRecords;

    fn add(&self, part: &mut TableRecords, item: Item<'_>) -> Result<(), Failure> {
        let (before, added) = (part.rows, self.maker.add(&mut part.batches, item));
        self.encode_waiting(part)
            .map_err(|Failure(row, error)| Failure(row - before, error))
            .and(added)
    }

    fn seal(&self, part: &mut TableRecords) -> Result<bool, Failure> {
        let sealed = self.maker.seal(&mut part.batches);
        let is_done = self.encode_waiting(part).and(sealed)?;
        part.rows = if is_done { 0 } else { part.rows };
        Ok(is_done)
    }
}
