//! Arrow's IPC stream, and its IPC file as input.

use seqmill_arrow::{TimestampUnit, ipc};
use seqmill_core::{Error, Result};

use crate::{About, FileFormat, FileInput, Holds, Opened, WriteOptions, Writing};

const FILE_START: &[u8] = b"ARROW1\0\0";

pub(super) struct ArrowIpc;

impl FileFormat for ArrowIpc {
    fn about(&self) -> About {
        let (extensions, holds) = (&["arrow", "arrows"], Holds::TypedRows);
        About { name: "arrow", description: "an Arrow stream", extensions, holds }
    }

    fn is_marked(&self, start: &[u8]) -> bool {
        start.starts_with(FILE_START) || matches!(start, [0xff, 0xff, 0xff, 0xff, _, _, _, 0, ..])
    }

    fn open(&self, input: &FileInput<'_>) -> Result<Opened> {
        let reader = match input.file.info.is_stream {
            true => ipc::Reader::open(input.bytes()?, input.resources())?,
            false => ipc::Reader::open_file(input.stored()?, input.resources())?,
        };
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

    fn can_stream(&self, input: &FileInput<'_>) -> Result<bool> {
        Ok(!input.start()?.starts_with(FILE_START))
    }

    fn plan(&self, options: &mut WriteOptions) -> Result<Writing> {
        if options.compression.text_codec(None)?.is_some() {
            return Err(Error::usage("an Arrow stream takes no codec"));
        }
        let units = &[TimestampUnit::Micros, TimestampUnit::Nanos];
        Ok(Writing::of_rows("arrow", units, |out, schema, _| ipc::Writer::new(out, schema)))
    }
}
