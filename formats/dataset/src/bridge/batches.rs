//! Rows as Arrow batches.

use std::mem;
use std::sync::Arc;

use seqmill_arrow::array::RecordBatchOptions;
use seqmill_arrow::{
    ArrayRef, ColumnBuilder, Field, RecordBatch, Schema, SchemaRef, TimestampUnit, plain_field,
    retype, shape_of,
};
use seqmill_core::{Batch, Changes, Error, KIB, MIB, Result};
use seqmill_schema::Shape;

use super::RowDecoder;
use super::decoder::{Form, bare_row};
use crate::{Dataset, Failure, Item, Source, Step, Summary};

/// The most values, and bytes of records, that are decoded at a time while they are in the cache.
const SLICE_VALUES: usize = 16 * KIB;
const SLICE_BYTES: usize = 128 * KIB;
/// Short rows of a wide table grow many times over, so a part is sealed in steps of this size.
const SEALED_BYTES: usize = 2 * MIB;
/// What a column of a batch takes besides its values: its builder, its array and their spare room.
const ARRAY_COST: usize = 2 * KIB;

/// The [`Step`] that makes Arrow batches of the rows of one file.
pub(crate) struct BatchMaker {
    decoder: RowDecoder,
    /// The decoder's columns that the batches have.
    given: Vec<usize>,
    /// Those of them that are stored.
    stored: Vec<usize>,
    schema: SchemaRef,
    unit: TimestampUnit,
}

/// Neighbouring rows.
#[derive(Debug, Default)]
pub(crate) struct Batches {
    /// The rows that are decoded, for the collector to take.
    pub batches: Vec<RecordBatch>,
    /// The values that were changed on the way, likewise.
    pub changes: Changes,
    waiting: Batch,
    /// How many of the waiting records are decoded.
    done: usize,
}

impl BatchMaker {
    /// Makes batches of the decoder's columns, without a key or a value that is a NullWritable.
    pub fn new(mut decoder: RowDecoder, unit: TimestampUnit) -> Result<Self> {
        // Each of Sqoop's decimals has a scale of its own, which a column on its way to text can keep.
        if unit == TimestampUnit::Text
            && matches!(&decoder.form, Form::Pairs(pairs) if pairs.holds_columns())
        {
            let shapes = decoder.columns[1..decoder.stored].iter_mut().map(|(_, shape)| shape);
            shapes
                .filter(|shape| matches!(shape, Shape::Decimal { .. }))
                .for_each(|shape| *shape = Shape::Text);
        }
        let all = decoder.chosen.clone();
        decoder.leave_out_null_sides();
        let given = if decoder.chosen.is_empty() { all } else { decoder.chosen.clone() };
        let field = |&column: &usize| match &decoder.form {
            Form::Batches(schema) if column < decoder.stored => {
                plain_field(schema.field(column), unit)
            }
            _ => Ok(seqmill_arrow::field(
                &decoder.columns[column].0,
                &decoder.columns[column].1,
                unit,
            )),
        };
        let schema = Arc::new(Schema::new(given.iter().map(field).collect::<Result<Vec<_>>>()?));
        let stored = given.iter().copied().filter(|&column| column < decoder.stored).collect();
        Ok(Self { decoder, given, stored, schema, unit })
    }

    /// The schema of the batches.
    pub fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    fn builder(&self, column: usize) -> ColumnBuilder {
        ColumnBuilder::new(&self.decoder.columns[column].1, self.unit)
    }

    fn builders(&self) -> Vec<ColumnBuilder> {
        self.stored.iter().map(|&column| self.builder(column)).collect()
    }

    fn finish_builders(
        &self,
        builders: &mut [ColumnBuilder],
        rows: usize,
        part: &mut Batches,
    ) -> Result<()> {
        let mut arrays = Vec::new();
        for (builder, &column) in builders.iter_mut().zip(&self.stored) {
            part.changes.add(&self.decoder.columns[column].0, builder.take_changed());
            arrays.push(builder.finish(rows)?);
        }
        self.add_batch(arrays, rows, part)
    }

    /// Adds a batch of these stored columns and the partition's.
    fn add_batch(&self, stored: Vec<ArrayRef>, rows: usize, part: &mut Batches) -> Result<()> {
        if rows == 0 {
            return Ok(());
        }
        let (mut stored, mut arrays) = (stored.into_iter(), Vec::new());
        for &column in &self.given {
            if column < self.decoder.stored {
                arrays.extend(stored.next());
                continue;
            }
            let (mut builder, mut changes) = (self.builder(column), Changes::default());
            self.decoder.visit_partition(column, &mut builder, &mut changes)?;
            let is_changed = !changes.is_empty() || builder.take_changed() > 0;
            part.changes.add(&self.decoder.columns[column].0, u64::from(is_changed) * rows as u64);
            arrays.push(seqmill_arrow::repeat(&builder.finish(1)?, rows)?);
        }
        part.batches.push(batch_of(&self.schema, arrays, rows)?);
        Ok(())
    }

    /// Decodes the next few waiting records, and adds their rows to `rows`.
    fn decode_slice(
        &self,
        part: &mut Batches,
        builders: &mut [ColumnBuilder],
        rows: &mut usize,
    ) -> Result<(), Failure> {
        let (first, mut bytes) = (part.done, 0);
        let indexes = (first..part.waiting.len()).take(SLICE_VALUES / builders.len().max(1) + 1);
        let records = indexes.filter_map(|index| part.waiting.get(index)).take_while(|record| {
            let has_room = bytes < SLICE_BYTES;
            bytes += record.size();
            has_room
        });
        match &self.decoder.form {
            Form::Hive(decoder, framing) => {
                let bare = |(record, index)| {
                    bare_row(*framing, record).map_err(|error| Failure(index, error))
                };
                let slice = records.zip(first..).map(bare).collect::<Result<Vec<_>, _>>()?;
                (decoder.decode_rows(&slice, &self.stored, builders, &mut part.changes))
                    .map_err(|(row, error)| Failure(first + row, error))?;
                part.done += slice.len();
                *rows += slice.len();
            }
            Form::Pairs(pairs) => {
                for record in records {
                    pairs
                        .decode_rows(record, &self.stored, builders, rows)
                        .map_err(|error| Failure(part.done, error))?;
                    part.done += 1;
                }
            }
            _ => return Err(Error::usage("the record is not of this decoder's file").into()),
        }
        Ok(())
    }
}

impl Step for BatchMaker {
    type Part = Batches;

    #[inline]
    fn add(&self, part: &mut Batches, item: Item<'_>) -> Result<(), Failure> {
        match (item, &self.decoder.form) {
            (Item::Record(record), _) => part.waiting.push(record),
            (Item::Batch(batch), Form::Batches(schema)) => {
                let stored = self
                    .given
                    .iter()
                    .zip(self.schema.fields())
                    .filter(|it| *it.0 < self.decoder.stored);
                let array = |(&column, field): (&usize, &Arc<_>)| {
                    retype(
                        batch.column(column),
                        schema.field(column),
                        field,
                        self.unit,
                        &mut part.changes,
                    )
                };
                let arrays = stored.map(array).collect::<Result<_>>()?;
                self.add_batch(arrays, batch.num_rows(), part)?;
            }
            _ => return Err(Error::usage("the item is not of this decoder's file").into()),
        }
        Ok(())
    }

    fn seal(&self, part: &mut Batches) -> Result<bool, Failure> {
        if part.waiting.is_empty() {
            return Ok(true);
        }
        let (mut builders, mut rows, mut outcome) = (self.builders(), 0, Ok(()));
        while outcome.is_ok()
            && part.done < part.waiting.len()
            && builders.iter().map(ColumnBuilder::size).sum::<usize>() < SEALED_BYTES
        {
            outcome = self.decode_slice(part, &mut builders, &mut rows);
        }
        let is_done = outcome.is_err() || part.done == part.waiting.len();
        if is_done {
            part.waiting.clear();
            part.done = 0;
        }
        let finished = self.finish_builders(&mut builders, rows, part);
        outcome.and(finished.map_err(Failure::from)).map(|()| is_done)
    }
}

/// A batch that keeps its number of rows even if it has no columns.
pub(crate) fn batch_of(
    schema: &SchemaRef,
    arrays: Vec<ArrayRef>,
    rows: usize,
) -> Result<RecordBatch> {
    let options = RecordBatchOptions::new().with_row_count(Some(rows));
    RecordBatch::try_new_with_options(Arc::clone(schema), arrays, &options).map_err(Error::invalid)
}

/// Columns that hold any decoded value of these shapes.
pub(crate) fn exact_schema(columns: &[(String, Shape)]) -> SchemaRef {
    let field =
        |(name, shape): &(String, _)| seqmill_arrow::field(name, shape, TimestampUnit::Exact);
    Arc::new(Schema::new(Vec::from_iter(columns.iter().map(field))))
}

impl Dataset {
    /// The schema that the rows have as Arrow batches, with partition values as columns if
    /// `has_partitions`. Call it on what [`with_fixed_columns`](Self::with_fixed_columns) gives.
    pub fn schema(&self, has_partitions: bool) -> Result<SchemaRef> {
        let decoder = self.row_decoders(has_partitions)?(&self.first_source()?)?;
        Ok(BatchMaker::new(decoder, self.options.timestamp_unit)?.schema)
    }

    /// Whether the first file has columns of timestamps that count nanoseconds.
    pub fn stores_nanoseconds(&self) -> Result<bool> {
        let schema = self.first_source()?.schema;
        let mut fields = schema.iter().flat_map(|schema| schema.fields());
        Ok(fields.any(|field| seqmill_arrow::counts_nanoseconds(field.data_type())))
    }

    /// Gives `each` the rows in order as batches of one [schema](Self::schema), with the file that
    /// they come from. It is given no batch once for a file without rows.
    pub fn scan_batches(
        &self,
        has_partitions: bool,
        mut each: impl FnMut(&Source, Option<RecordBatch>) -> Result<()>,
    ) -> Result<Summary> {
        let (decoders, schema) = (self.row_decoders(has_partitions)?, self.schema(has_partitions)?);
        // Fewer batches of a wide table are under way at once, since each of their arrays costs something.
        let share =
            SEALED_BYTES as f64 / (SEALED_BYTES + schema.fields().len() * ARRAY_COST) as f64;
        let memory = (self.resources.memory as f64 * share) as usize;
        let (reading, unit) =
            (self.with_resources(self.resources.with_memory(memory)), self.options.timestamp_unit);
        let maker = move |source: &Source| {
            let maker = BatchMaker::new(decoders(source)?, unit)?;
            // Exact columns of one shape may still differ in how they hold it.
            let differs = |(ours, first): &(&Arc<Field>, &Arc<Field>)| match unit {
                TimestampUnit::Exact => {
                    ours.name() != first.name() || shape_of(ours).ok() != shape_of(first).ok()
                }
                _ => ours != first,
            };
            match maker.schema.fields().iter().zip(schema.fields()).find(differs) {
                None if maker.schema.fields().len() == schema.fields().len() => Ok(maker),
                None => Err(Error::invalid("its number of columns differs from the first input's")),
                Some((ours, first)) => Err(Error::invalid(format_args!(
                    "it has the column {} of {}, where the first input has {} of {}",
                    ours.name(),
                    ours.data_type(),
                    first.name(),
                    first.data_type()
                ))),
            }
        };
        let mut summary = Summary::default();
        let scanned = reading.scan(maker, |source, part| {
            summary.changes.merge(&mem::take(&mut part.changes));
            if part.batches.is_empty() {
                return each(source, None);
            }
            part.batches.drain(..).try_for_each(|batch| {
                summary.records += batch.num_rows() as u64;
                each(source, Some(batch))
            })
        })?;
        summary.changes.merge(&scanned.changes);
        Ok(Summary { losses: scanned.losses, ..summary })
    }
}
