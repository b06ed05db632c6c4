//! Collects the footer, encoded, and in a temporary file once it is large.

use std::io::{self, Seek, Write};

use parquet::file::metadata::{
    ColumnChunkMetaData, FileMetaData, KeyValue, ParquetMetaData, ParquetMetaDataWriter,
    RowGroupMetaData,
};
use parquet::file::properties::DEFAULT_CREATED_BY;
use parquet::schema::types::SchemaDescPtr;
use seqmill_core::{Error, ErrorKind, Limits, Result};
use tempfile::SpooledTempFile;

use crate::failure::OrInvalid;
use crate::parquet::MAGIC;
use crate::parquet::thrift::{Outline, push_list, push_varint};

/// Readers number the row groups in 16 bits.
const MAX_GROUPS: usize = i16::MAX as usize;

pub(super) struct Footer {
    schema: SchemaDescPtr,
    limits: Limits,
    /// The footer of a file with no rows.
    empty: Vec<u8>,
    outline: Outline,
    groups: SpooledTempFile,
    group_bytes: u64,
    count: usize,
    rows: u64,
}

impl Footer {
    pub fn new(
        schema: SchemaDescPtr,
        hint: Option<KeyValue>,
        memory: usize,
        limits: Limits,
    ) -> Result<Self> {
        let (empty, outline) = encode(&schema, hint, Vec::new(), &limits)?;
        let groups = SpooledTempFile::new(memory);
        Ok(Self { schema, limits, empty, outline, groups, group_bytes: 0, count: 0, rows: 0 })
    }

    /// The size so far, within a few bytes.
    pub fn size(&self) -> u64 {
        self.empty.len() as u64 + self.group_bytes + 16
    }

    pub fn add_group(&mut self, chunks: Vec<ColumnChunkMetaData>, rows: usize) -> Result<()> {
        let group = RowGroupMetaData::builder(self.schema.clone())
            .set_num_rows(rows as i64)
            .set_file_offset(chunks[0].byte_range().0 as i64)
            .set_total_byte_size(chunks.iter().map(ColumnChunkMetaData::uncompressed_size).sum())
            .set_column_metadata(chunks)
            .build();
        let (footer, outline) =
            encode(&self.schema, None, vec![group.or_invalid()?], &self.limits)?;
        let group = &footer[outline.groups[0].clone()];
        self.groups.write_all(group).map_err(cannot_keep)?;
        self.group_bytes += group.len() as u64;
        self.count += 1;
        self.rows += rows as u64;
        self.check_size().map_err(|error| {
            error
                .with_remedy("part_size", "writes several files")
                .with_remedy("memory", "makes row groups larger, and so fewer")
        })
    }

    fn check_size(&self) -> Result<()> {
        if self.count > MAX_GROUPS {
            let message = format!("a Parquet file holds no more than {MAX_GROUPS} row groups");
            return Err(Error::new(ErrorKind::Limit, message));
        }
        self.limits.check_header("the Parquet footer", self.size())
    }

    pub fn write(mut self, output: &mut impl Write) -> Result<()> {
        let Outline { rows, list, .. } = &self.outline;
        let (mut head, tail) = (self.empty[..rows.start].to_vec(), &self.empty[list.end..]);
        push_varint(&mut head, self.rows << 1);
        head.extend(&self.empty[rows.end..list.start]);
        push_list(&mut head, self.count);
        let length = u32::try_from((head.len() + tail.len()) as u64 + self.group_bytes)
            .map_err(|_| Error::new(ErrorKind::Limit, "the Parquet footer passes 4G"))?;
        output.write_all(&head)?;
        self.groups.rewind().map_err(cannot_keep)?;
        io::copy(&mut self.groups, output)?;
        Ok(output.write_all(&[tail, &length.to_le_bytes(), MAGIC].concat())?)
    }
}

fn encode(
    schema: &SchemaDescPtr,
    hint: Option<KeyValue>,
    groups: Vec<RowGroupMetaData>,
    limits: &Limits,
) -> Result<(Vec<u8>, Outline)> {
    let (author, entries) = (Some(DEFAULT_CREATED_BY.into()), hint.map(|hint| vec![hint]));
    let file = FileMetaData::new(1, 0, author, entries, schema.clone(), None);
    let mut bytes = Vec::new();
    let metadata = ParquetMetaData::new(file, groups);
    ParquetMetaDataWriter::new(&mut bytes, &metadata).finish().or_invalid()?;
    bytes.truncate(bytes.len() - size_of::<u32>() - MAGIC.len());
    Outline::of(&bytes, limits).map(|outline| (bytes, outline))
}

fn cannot_keep(error: io::Error) -> Error {
    Error::from(error).context("cannot keep the Parquet footer in a temporary file")
}
