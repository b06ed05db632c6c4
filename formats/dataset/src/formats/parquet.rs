//! Parquet.

use seqmill_arrow::{BatchReader, TimestampUnit, parquet};
use seqmill_codec::Codec;
use seqmill_core::Result;
use seqmill_seqfile::Layout;

use crate::{About, FileFormat, FileInput, Holds, Opened, WriteOptions, Writing};

pub(super) struct Parquet;

impl FileFormat for Parquet {
    fn about(&self) -> About {
        let (extensions, holds) = (&["parquet", "parq", "pq"], Holds::TypedRows);
        About { name: "parquet", description: "a Parquet file", extensions, holds }
    }

    fn is_marked(&self, start: &[u8]) -> bool {
        matches!(start, [b'P', b'A', b'R', b'1', ..0x20, ..])
    }

    fn open(&self, input: &FileInput<'_>) -> Result<Opened> {
        let (options, resources) = (input.options(), input.resources());
        let open = |wanted| parquet::Reader::open(input.stored()?, wanted, resources);
        let mut reader = open(options.decoding.columns.as_deref())?;
        // The error for a column that is nowhere should list all that there are.
        let is_in_folder = |name: &&String| input.file.partition.place_of(name).is_some();
        let wanted = options.decoding.columns.iter().flatten().filter(|it| !is_in_folder(it));
        if reader.schema().fields().len() < wanted.count() {
            reader = open(None).unwrap_or(reader);
        }
        reader = reader.with_timestamp_unit(options.timestamp_unit)?;
        Ok(Opened::batches(
            input,
            match input.split() {
                Some((start, length)) => reader.with_split(start, length),
                None => reader,
            },
        ))
    }

    fn can_split(&self, _: &FileInput<'_>) -> Result<bool> {
        Ok(true)
    }

    fn can_stream(&self, _: &FileInput<'_>) -> Result<bool> {
        Ok(false)
    }

    fn plan(&self, options: &mut WriteOptions) -> Result<Writing> {
        let (choice, level) = (&options.compression, options.compression.level);
        let codec =
            choice.text_codec((choice.layout != Some(Layout::None)).then_some(Codec::Snappy))?;
        parquet::check_codec(codec, level)?;
        // Spark reads no nanoseconds.
        let writing =
            Writing::of_rows("parquet", &[TimestampUnit::Micros], move |out, schema, with| {
                parquet::Writer::new(out, schema, codec, level, with)
            });
        Ok(writing.needing(parquet::Writer::memory_needed))
    }
}
