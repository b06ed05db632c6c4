//! Reads the footer, and decodes it a row group at a time.

use arrow_schema::Fields;
use parquet::file::metadata::{
    ParquetMetaData, ParquetMetaDataOptions, ParquetMetaDataReader, ParquetStatisticsPolicy,
};
use parquet::schema::types::SchemaDescPtr;
use seqmill_core::{Error, Limits, Result};
use seqmill_storage::InputFile;

use crate::failure::OrInvalid;
use crate::parquet::thrift::{Outline, push_list};
use crate::parquet::{MAGIC, hint};

/// The length of the footer, and the magic.
const TAIL: u64 = 8;

pub(super) struct Footer {
    bytes: Vec<u8>,
    outline: Outline,
    pub schema: SchemaDescPtr,
    pub rows: u64,
    /// Where it starts, and so where the pages end.
    pub offset: u64,
}

impl Footer {
    pub fn read(file: &InputFile, limits: &Limits) -> Result<Self> {
        let (mut start, mut tail) = ([0; MAGIC.len()], [0; TAIL as usize]);
        file.read_at(&mut start, 0)?;
        match &start {
            MAGIC => {}
            b"PARE" => return Err(Error::invalid("encrypted Parquet is not supported")),
            _ => return Err(Error::invalid("not a Parquet file")),
        }
        let cut_short = || Error::damaged("the Parquet file has no footer: it may be cut short");
        let end =
            file.length().and_then(|length| length.checked_sub(TAIL)).ok_or_else(cut_short)?;
        file.read_exact_at(&mut tail, end)?;
        let length = u32::from_le_bytes(std::array::from_fn(|index| tail[index])).into();
        let offset = end.checked_sub(length).filter(|_| tail.ends_with(MAGIC));
        let offset = offset.ok_or_else(cut_short)?;
        limits.check_header("the Parquet footer", length)?;

        let mut bytes = vec![0; length as usize];
        file.read_exact_at(&mut bytes, offset)?;
        let outline = Outline::of(&bytes, limits).map_err(|error| error.at_offset(offset))?;
        let whole = decode(&bytes[..outline.list.start], None, ParquetMetaDataOptions::new())?;
        let whole = whole.file_metadata();
        let (schema, rows) = (whole.schema_descr_ptr(), whole.num_rows() as u64);
        Ok(Self { bytes, outline, schema, rows, offset })
    }

    /// The columns as the writer had them in Arrow, if it says.
    pub fn hints(&self) -> Fields {
        hint::decode(&self.bytes[self.outline.hint.clone()])
    }

    /// The metadata of a file that has this row group alone, or `None` past the last.
    pub fn group(&self, index: usize) -> Result<Option<ParquetMetaData>> {
        let Some(group) = self.outline.groups.get(index) else { return Ok(None) };
        let options = ParquetMetaDataOptions::new()
            .with_schema(self.schema.clone())
            .with_column_stats_policy(ParquetStatisticsPolicy::SkipAll);
        let head = &self.bytes[..self.outline.list.start];
        decode(head, Some(&self.bytes[group.clone()]), options).map(Some)
    }
}

fn decode(
    head: &[u8],
    group: Option<&[u8]>,
    options: ParquetMetaDataOptions,
) -> Result<ParquetMetaData> {
    const END_OF_STRUCT: u8 = 0;
    let mut bytes = head.to_vec();
    push_list(&mut bytes, group.iter().len());
    bytes.extend(group.unwrap_or_default());
    bytes.push(END_OF_STRUCT);
    ParquetMetaDataReader::decode_metadata_with_options(&bytes, Some(&options)).or_damaged()
}
