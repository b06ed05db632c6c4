//! Batches to Parquet. Rows gather into a row group, and tasks encode its columns.

mod encode;
mod footer;
mod group;
mod stored;

use std::cell::OnceCell;
use std::fmt;
use std::io::Write;
use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_schema::{DataType, Schema, SchemaRef};
use parquet::arrow::ArrowSchemaConverter;
use parquet::basic::{Compression, ZstdLevel};
use parquet::file::metadata::ColumnChunkMetaData;
use seqmill_codec::Codec;
use seqmill_core::{ByteSize, Changes, Error, ErrorKind, KIB, MIB, Ordered, Resources, Result};

use super::{MAGIC, hint};
use crate::batches::{check_fits, repeated};
use crate::failure::{OrInvalid, contain};
use crate::types::members;
use crate::{BatchWriter, TimestampUnit, retype};
use encode::{Encoded, Encoder};
use footer::Footer;
use group::Group;
use stored::stored_field;

/// What a leaf column costs whatever it holds: its schema, its arrays and its entry in the footer.
const LEAF_OVERHEAD: usize = 2 * KIB;
/// With less of each leaf in a row group, the footer would be a large part of the file.
const MIN_LEAF_WEIGHT: usize = KIB;
/// The memory holds this many row groups: two for the one that fills, three for the tasks in
/// flight, and one to spare.
const GROUPS_IN_MEMORY: usize = 6;
/// A task takes columns until it has this weight.
const TASK_WEIGHT: usize = MIB;
/// The most that a task needs for the page and the dictionary that it is working on.
const TASK_SCRATCH: usize = 4 * MIB;
/// A row is copied so often on its way into a compressed page.
const ROW_COPIES: usize = 4;
/// So little is always allowed.
const MIN_MEMORY: usize = 4 * MIB;
/// How much is encoded on trial, for an estimate of the size before any row group is written.
const SAMPLE_WEIGHT: usize = 256 * KIB;

/// Writes a Parquet file on all threads of the pool.
///
/// The bytes of the file depend on the rows and on the memory, and not on the threads or on how the
/// rows were cut into batches. The writer keeps to the memory, plus the batch at hand, plus five times
/// the largest row.
pub struct Writer<W> {
    output: W,
    position: u64,
    schema: SchemaRef,
    encoder: Arc<Encoder>,
    filling: Group,
    tasks: Ordered<Result<Encoded>>,
    task_memory: usize,
    /// The rows and the weight of each row group that has gone to the tasks.
    groups: Vec<(usize, usize)>,
    /// The size of the file, with its footer, after each row group that is written.
    sizes: Vec<u64>,
    /// The most row groups that may be with the tasks.
    lag: usize,
    /// The leaves written so far, of the row group that is being written.
    chunks: Vec<ColumnChunkMetaData>,
    footer: Footer,
    sampled_ratio: OnceCell<f64>,
}

impl Writer<()> {
    /// The least memory in which so many columns can be written: 8 KiB for each.
    pub fn memory_needed(schema: &Schema) -> usize {
        let for_each = LEAF_OVERHEAD + GROUPS_IN_MEMORY * MIN_LEAF_WEIGHT;
        (leaves(schema) * for_each).next_multiple_of(MIB)
    }
}

impl<W: Write + Send> Writer<W> {
    /// Starts a file whose pages are compressed with Snappy, with Zstandard or not at all.
    pub fn new(
        mut output: W,
        schema: SchemaRef,
        codec: Option<Codec>,
        level: Option<i32>,
        resources: &Resources,
    ) -> Result<Self> {
        let compression = compression(codec, level)?;
        let (memory, needed) = (resources.memory.max(MIN_MEMORY), Writer::memory_needed(&schema));
        if memory < needed {
            let (count, size) = (leaves(&schema), ByteSize(needed as u64));
            let message = format!("{count} columns of Parquet need {size} of memory");
            return Err(Error::new(ErrorKind::Limit, message)
                .with_remedy(format_args!("memory={}M", needed / MIB), "is enough"));
        }
        if let Some(name) = repeated(schema.fields().iter().map(|field| field.name())) {
            return Err(Error::invalid(format!("two columns have the name {name}")));
        }
        let stored = schema.fields().iter().map(|field| stored_field(field));
        let stored = Arc::new(Schema::new(stored.collect::<Result<Vec<_>>>()?));
        let converter = ArrowSchemaConverter::new().with_coerce_types(true).schema_root("schema");
        let parquet_schema = Arc::new(converter.convert(&stored).or_invalid()?);
        let hint = hint::encode(&stored);
        let footer = Footer::new(Arc::clone(&parquet_schema), hint, memory / 32, resources.limits)?;

        let memory = memory - leaves(&schema) * LEAF_OVERHEAD;
        let group_weight = (memory / GROUPS_IN_MEMORY).min(64 * MIB);
        let cancel = resources.cancel.clone();
        output.write_all(MAGIC)?;
        Ok(Self {
            output,
            position: MAGIC.len() as u64,
            filling: Group::new(schema.fields().len(), group_weight),
            schema,
            encoder: Arc::new(Encoder { schema: stored, parquet_schema, compression, cancel }),
            tasks: Ordered::new(&resources.pool),
            task_memory: memory / 2,
            groups: Vec::new(),
            sizes: Vec::new(),
            lag: (memory / 4 / group_weight).max(2),
            chunks: Vec::new(),
            footer,
            sampled_ratio: OnceCell::new(),
        })
    }

    /// Hands the row group that was filling to the tasks.
    fn submit(&mut self) -> Result<()> {
        let Group { columns, rows, weight, .. } = self.filling.take();
        self.groups.push((rows, weight));
        let mut columns = columns.into_iter().enumerate().peekable();
        while columns.peek().is_some() {
            let (mut share, mut weight, mut held) = (Vec::new(), 0, 0);
            while let Some((index, column)) = columns.next_if(|_| weight < TASK_WEIGHT) {
                (weight, held) = (weight + column.weight, held + column.held);
                share.push((index, column));
            }
            let held = held + weight + weight.min(TASK_SCRATCH) + ROW_COPIES * (weight / rows);
            while self.tasks.held() + held > self.task_memory && self.write_oldest()? {}
            let encoder = Arc::clone(&self.encoder);
            let encode = move || contain(ErrorKind::Invalid, || encoder.encode(share, rows));
            self.tasks.push_holding(held, encode);
        }
        while self.sizes.len() + self.lag < self.groups.len() && self.write_oldest()? {}
        Ok(())
    }

    /// Waits for the oldest task and writes its pages. Gives false if there is none.
    fn write_oldest(&mut self) -> Result<bool> {
        let Some(Encoded { pages, chunks }) = self.tasks.pop().transpose()? else {
            return Ok(false);
        };
        self.output.write_all(&pages)?;
        for chunk in chunks {
            let in_file = |offset| offset + self.position as i64;
            let data = in_file(chunk.data_page_offset());
            let dictionary = chunk.dictionary_page_offset().map(in_file);
            let chunk = chunk.into_builder().set_data_page_offset(data);
            self.chunks.push(chunk.set_dictionary_page_offset(dictionary).build().or_invalid()?);
        }
        self.position += pages.len() as u64;
        if self.chunks.len() == self.encoder.parquet_schema.num_columns() {
            let (rows, _) = self.groups[self.sizes.len()];
            self.footer.add_group(std::mem::take(&mut self.chunks), rows)?;
            self.sizes.push(self.position + self.footer.size());
        }
        Ok(true)
    }

    /// The stored bytes for each byte of weight, from a trial on the first rows that are at hand.
    fn sample_ratio(&self) -> f64 {
        let Group { columns, rows, weight, .. } = &self.filling;
        let rows = (rows * SAMPLE_WEIGHT / weight).clamp(1, *rows);
        let sample: Vec<_> = columns.iter().map(|column| column.head(rows)).enumerate().collect();
        let weight: usize = sample.iter().map(|(_, column)| column.weight).sum();
        // A failure comes again, and is reported, when the rows are written.
        let encoded = contain(ErrorKind::Invalid, || self.encoder.encode(sample, rows));
        encoded.map_or(1.0, |encoded| encoded.pages.len() as f64 / weight as f64)
    }
}

impl<W: Write + Send> BatchWriter<W> for Writer<W> {
    fn write(&mut self, batch: RecordBatch) -> Result<()> {
        check_fits(&batch, &self.schema)?;
        let rows = batch.num_rows();
        let fields = self.schema.fields().iter().zip(self.encoder.schema.fields());
        let (unit, mut unchanged) = (TimestampUnit::Micros, Changes::default());
        let arrays = (batch.into_parts().1.iter().zip(fields))
            .map(|(array, (given, stored))| retype(array, given, stored, unit, &mut unchanged))
            .collect::<Result<Vec<_>>>()?;
        let mut done = 0;
        while done < rows {
            done += self.filling.fill(&arrays, done..rows)?;
            if self.filling.weight > self.task_memory {
                // One such row takes all of the memory, so it is gone before the next one comes.
                self.submit()?;
                while self.write_oldest()? {}
            } else if done < rows {
                self.submit()?;
            }
        }
        Ok(())
    }

    fn stored_size(&self) -> u64 {
        // Later row groups may be written too, but that depends on the threads.
        let (written, in_flight) = self.groups.split_at(self.groups.len().saturating_sub(self.lag));
        let weigh = |groups: &[(usize, usize)]| groups.iter().map(|group| group.1).sum::<usize>();
        let waiting = weigh(in_flight) + self.filling.weight;
        let (size, ratio) = match self.sizes[..written.len()].last() {
            Some(&size) => (size, size as f64 / weigh(written) as f64),
            None if waiting < SAMPLE_WEIGHT / 4 || self.filling.rows == 0 => (0, 1.0),
            None => (0, *self.sampled_ratio.get_or_init(|| self.sample_ratio())),
        };
        size + (waiting as f64 * ratio) as u64
    }

    fn finish(mut self: Box<Self>) -> Result<W> {
        if self.filling.rows > 0 {
            self.submit()?;
        }
        while self.write_oldest()? {}
        self.footer.write(&mut self.output)?;
        Ok(self.output)
    }
}

impl<W> fmt::Debug for Writer<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Writer").field("schema", &self.schema).finish_non_exhaustive()
    }
}

/// Fails unless a [`Writer`] takes this codec at this level.
pub fn check_codec(codec: Option<Codec>, level: Option<i32>) -> Result<()> {
    compression(codec, level).map(drop)
}

fn compression(codec: Option<Codec>, level: Option<i32>) -> Result<Compression> {
    match codec {
        None => Ok(Compression::UNCOMPRESSED),
        Some(Codec::Snappy) => Ok(Compression::SNAPPY),
        Some(Codec::Zstd) => {
            ZstdLevel::try_new(level.unwrap_or(3)).map(Compression::ZSTD).map_err(Error::usage)
        }
        Some(other) => {
            Err(Error::usage(format!("Parquet takes snappy, zstd or none, not {}", other.name())))
        }
    }
}

/// The number of columns that Parquet stores, with each part of a nested one counted.
fn leaves(schema: &Schema) -> usize {
    fn count(data_type: &DataType) -> usize {
        members(data_type).iter().map(|member| count(member.data_type())).sum::<usize>().max(1)
    }
    schema.fields().iter().map(|field| count(field.data_type())).sum()
}
