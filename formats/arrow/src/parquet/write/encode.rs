//! Encodes and compresses columns of a row group.

use std::io;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, make_array};
use arrow_buffer::Buffer;
use arrow_data::ArrayData;
use arrow_schema::{ArrowError, DataType, Schema, SchemaRef};
use parquet::arrow::arrow_writer::{ArrowRowGroupWriterFactory, compute_leaves};
use parquet::basic::Compression;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::{SerializedFileWriter, SerializedRowGroupWriter, TrackedWrite};
use parquet::schema::types::{SchemaDescPtr, SchemaDescriptor, Type};
use seqmill_core::{Cancel, KIB, Result};

use super::group::Column;
use crate::failure::{OrInvalid, in_column};
use crate::parquet::thrift::push_summed_page;

/// Values are encoded in slices that fit the cache. Pages end only between slices, or at a size.
const SLICE_ROWS: usize = 8192;
const SLICE_WEIGHT: usize = 256 * KIB;
const PAGE_ROWS: usize = 4 * SLICE_ROWS;
/// A dictionary is tried unless nine in ten of this many values differ.
const SAMPLE_ROWS: usize = 4096;
/// The leaves of one column are encoded side by side, and a dictionary costs each 70 KiB.
const MAX_DICTIONARIES: usize = 32;
/// The least and the greatest value are copied whole, which is not worth it for larger ones.
const MAX_WEIGHT_FOR_STATISTICS: usize = 64 * KIB;

pub(super) struct Encoder {
    pub schema: SchemaRef,
    pub parquet_schema: SchemaDescPtr,
    pub compression: Compression,
    pub cancel: Cancel,
}

/// The pages of some neighbouring columns.
pub(super) struct Encoded {
    pub pages: Vec<u8>,
    /// One for each leaf, with offsets in `pages`.
    pub chunks: Vec<ColumnChunkMetaData>,
}

impl Encoder {
    /// Encodes columns, each of which comes with its index.
    pub fn encode(&self, columns: Vec<(usize, Column)>, rows: usize) -> Result<Encoded> {
        let (mut pages, mut chunks) = (Vec::new(), Vec::new());
        for (index, column) in columns {
            self.cancel.check()?;
            let leaves = self.encode_column(index, column, rows, &mut pages);
            chunks.extend(leaves.map_err(in_column(self.schema.field(index).name()))?);
        }
        Ok(Encoded { pages, chunks })
    }

    /// Writes the column as if it were the only one, since arrow-rs sets up the encoders of all of
    /// a file's columns at once.
    fn encode_column(
        &self,
        index: usize,
        column: Column,
        rows: usize,
        pages: &mut Vec<u8>,
    ) -> Result<Vec<ColumnChunkMetaData>> {
        let field = &self.schema.fields()[index];
        let own_type = self.parquet_schema.root_schema().get_fields()[index].clone();
        let root = Type::group_type_builder("schema").with_fields(vec![own_type]).build();
        let alone = Arc::new(SchemaDescriptor::new(Arc::new(root.or_invalid()?)));

        let row_weight = column.weight.div_ceil(rows);
        let slice_rows = (SLICE_WEIGHT / row_weight).clamp(1, SLICE_ROWS);
        let mut slices = column.into_slices(slice_rows).peekable();
        let has_dictionary = alone.num_columns() <= MAX_DICTIONARIES
            && matches!(slices.peek(), Some(Ok(first)) if has_repeats(first));
        let properties = self.properties(has_dictionary, row_weight <= MAX_WEIGHT_FOR_STATISTICS);

        let file =
            SerializedFileWriter::new(io::sink(), alone.root_schema_ptr(), properties.clone());
        let schema = Arc::new(Schema::new([field.clone()]));
        let factory = ArrowRowGroupWriterFactory::new(&file.or_invalid()?, schema);
        let mut writers = factory.create_column_writers(0).or_invalid()?;
        for slice in slices {
            let leaves = compute_leaves(field, &anchored(slice?)?).or_invalid()?;
            for (writer, leaf) in writers.iter_mut().zip(&leaves) {
                writer.write(leaf).or_invalid()?;
            }
        }
        let mut bare = TrackedWrite::new(Vec::new());
        let mut group = SerializedRowGroupWriter::new(alone, properties, &mut bare, 0, None);
        for writer in writers {
            writer.close().and_then(|chunk| chunk.append_to_row_group(&mut group)).or_invalid()?;
        }
        let (group, bare) = (group.close().or_invalid()?, bare.into_inner().or_invalid()?);
        pages.reserve(bare.len() + bare.len() / 64);
        group.columns().iter().map(|chunk| push_summed_chunk(pages, chunk, &bare)).collect()
    }

    fn properties(&self, has_dictionary: bool, has_statistics: bool) -> Arc<WriterProperties> {
        let statistics =
            if has_statistics { EnabledStatistics::Chunk } else { EnabledStatistics::None };
        let properties = WriterProperties::builder()
            .set_compression(self.compression)
            .set_dictionary_enabled(has_dictionary)
            .set_statistics_enabled(statistics)
            .set_offset_index_disabled(true)
            // arrow-rs steps by one or the other, as an array has a buffer of nulls or not.
            .set_write_batch_size(PAGE_ROWS)
            .set_data_page_row_count_limit(PAGE_ROWS);
        Arc::new(properties.build())
    }
}

/// Copies a leaf's pages out of `bare` with their checksums, and says where they then are.
fn push_summed_chunk(
    pages: &mut Vec<u8>,
    chunk: &ColumnChunkMetaData,
    bare: &[u8],
) -> Result<ColumnChunkMetaData> {
    let ((mut offset, length), start) = (chunk.byte_range(), pages.len());
    let (end, mut first_data_page) = (offset + length, start);
    while offset < end {
        if offset as i64 == chunk.data_page_offset() {
            first_data_page = pages.len();
        }
        offset += push_summed_page(pages, &bare[offset as usize..end as usize])? as u64;
    }
    let growth = (pages.len() - start) as i64 - length as i64;
    (chunk.clone().into_builder())
        .set_dictionary_page_offset(chunk.dictionary_page_offset().map(|_| start as i64))
        .set_data_page_offset(first_data_page as i64)
        .set_total_compressed_size(chunk.compressed_size() + growth)
        .set_total_uncompressed_size(chunk.uncompressed_size() + growth)
        .build()
        .or_invalid()
}

/// Whether the first values repeat enough for a dictionary. Nested values are taken to.
fn has_repeats(array: &ArrayRef) -> bool {
    let data = array.to_data();
    let value = |row: usize| match (array.data_type(), array.data_type().primitive_width()) {
        (DataType::Utf8, _) => Some(array.as_string::<i32>().value(row).as_bytes()),
        (DataType::Binary, _) => Some(array.as_binary::<i32>().value(row)),
        (_, Some(width)) => Some(&data.buffers()[0][(data.offset() + row) * width..][..width]),
        _ => None,
    };
    let rows = (0..array.len().min(SAMPLE_ROWS)).filter(|&row| array.is_valid(row));
    let values: Vec<_> = rows.map_while(value).collect();
    let distinct: foldhash::HashSet<_> = values.iter().filter(|value| !value.is_empty()).collect();
    10 * distinct.len() <= 9 * values.len()
}

/// Gives strings that are all empty a buffer. An empty buffer has no address, and on some processors
/// each comparison of no bytes at such a place costs as much as a page fault.
fn anchored(array: ArrayRef) -> Result<ArrayRef> {
    fn is_adrift(data: &ArrayData) -> bool {
        data.buffers().get(1).is_some_and(|bytes| bytes.is_empty())
            || data.child_data().iter().any(is_adrift)
    }
    fn anchor(data: &ArrayData) -> Result<ArrayData, ArrowError> {
        if !is_adrift(data) {
            return Ok(data.clone());
        }
        let mut buffers = data.buffers().to_vec();
        if let Some(bytes) = buffers.get_mut(1) {
            *bytes = Buffer::from_vec(vec![0_u8; 64]);
        }
        let children = data.child_data().iter().map(anchor).collect::<Result<_, _>>()?;
        data.clone().into_builder().buffers(buffers).child_data(children).build()
    }
    let data = array.to_data();
    if is_adrift(&data) { anchor(&data).map(make_array).or_invalid() } else { Ok(array) }
}
