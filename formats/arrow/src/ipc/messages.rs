//! Cuts an input into messages. The readers of arrow-rs allocate whatever a length claims, and take
//! a stream that was cut between two messages for a whole one.

use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::ops::Range;
use std::sync::Arc;
use std::vec::IntoIter;

use arrow_buffer::Buffer;
use arrow_ipc::convert::fb_to_schema;
use arrow_ipc::{Block, Message, root_as_footer, root_as_message};
use arrow_schema::SchemaRef;
use seqmill_core::{Error, Limits, Result};

use super::{FILE_MAGIC, MARKER};

pub(super) trait Seekable: Read + Seek + Send {}

impl<T: Read + Seek + Send> Seekable for T {}

pub(super) enum Input {
    Pipe(BufReader<Box<dyn Read + Send>>),
    /// A stream in a file.
    Stream(BufReader<Box<dyn Seekable>>),
    /// A file, and where its messages are. Polars does not write them in the order of a stream.
    File {
        file: Box<dyn Seekable>,
        dictionaries: IntoIter<u64>,
        batches: IntoIter<u64>,
    },
}

pub(super) struct Messages {
    input: Input,
    pub limits: Limits,
    pub position: u64,
    /// Batches that start elsewhere are passed over.
    pub split: Range<u64>,
}

impl Messages {
    fn new(input: Input, limits: Limits) -> Self {
        Self { input, limits, position: 0, split: 0..u64::MAX }
    }

    pub fn of_stream(input: Input, limits: Limits) -> Result<(Self, SchemaRef)> {
        let mut messages = Self::new(input, limits);
        if messages.word()? != MARKER {
            return Err(Error::invalid("not an Arrow IPC stream or file"));
        }
        let header = messages.header()?;
        Ok((messages, schema(parse(&header)?.header_as_schema())?))
    }

    pub fn of_file(mut file: Box<dyn Seekable>, limits: Limits) -> Result<(Self, SchemaRef)> {
        const TAIL: usize = size_of::<u32>() + FILE_MAGIC.len();
        let cut_short = || Error::damaged("the Arrow file has no footer: it may be cut short");
        let end = file.seek(SeekFrom::End(0))?.checked_sub(TAIL as u64).ok_or_else(cut_short)?;
        let mut tail = [0; TAIL];
        file.seek(SeekFrom::Start(end))?;
        file.read_exact(&mut tail)?;
        let length = u32::from_le_bytes(std::array::from_fn(|index| tail[index])).into();
        let start = end.checked_sub(length).filter(|_| tail.ends_with(FILE_MAGIC));
        file.seek(SeekFrom::Start(start.ok_or_else(cut_short)?))?;
        limits.check_header("the Arrow footer", length)?;
        let mut footer = vec![0; length as usize];
        file.read_exact(&mut footer)?;

        let footer = root_as_footer(&footer).map_err(|_| Error::damaged("bad Arrow footer"))?;
        let start_of = |block: &Block| block.offset() as u64;
        let [dictionaries, batches] = [footer.dictionaries(), footer.recordBatches()]
            .map(|blocks| Vec::from_iter(blocks.into_iter().flatten().map(start_of)).into_iter());
        if dictionaries.as_slice().iter().chain(batches.as_slice()).any(|&offset| offset >= end) {
            return Err(Error::damaged("a batch lies outside the Arrow file"));
        }
        Ok((
            Self::new(Input::File { file, dictionaries, batches }, limits),
            schema(footer.schema())?,
        ))
    }

    /// The header of the next dictionary or the split's next batch, or `None` at a clean end.
    pub fn next_header(&mut self) -> Result<Option<Vec<u8>>> {
        if let Input::File { file, dictionaries, batches } = &mut self.input {
            let next = dictionaries.next().or_else(|| batches.find(|it| self.split.contains(it)));
            let Some(offset) = next else { return Ok(None) };
            self.position = file.seek(SeekFrom::Start(offset))?;
            return self.any_header();
        }
        loop {
            // The header after the split is read too, so that a stream cut there is an error.
            let (start, header) = (self.position, self.any_header()?);
            let Some(header) = header.filter(|_| start < self.split.end) else { return Ok(None) };
            if start >= self.split.start {
                return Ok(Some(header));
            }
            match parse(&header)? {
                message if message.header_as_dictionary_batch().is_some() => {
                    return Ok(Some(header));
                }
                message => self.skip(message.bodyLength())?,
            }
        }
    }

    /// Passes a body. If the stream ends inside it, the next read fails.
    fn skip(&mut self, length: i64) -> Result<()> {
        let count = u64::try_from(length).map_err(|_| bad_header())?;
        match &mut self.input {
            Input::Stream(stream) => stream.seek_relative(length)?,
            _ => drop(io::copy(&mut self.reader().take(count), &mut io::sink())?),
        }
        self.position = self.position.saturating_add(count);
        Ok(())
    }

    fn any_header(&mut self) -> Result<Option<Vec<u8>>> {
        if self.word()? != MARKER {
            return Err(Error::damaged("expected the start of an Arrow message"));
        }
        match self.header()? {
            header if !header.is_empty() => Ok(Some(header)),
            _ if self.up_to(1)?.is_empty() => Ok(None),
            _ => Err(Error::damaged("there are bytes after the end of the Arrow stream")),
        }
    }

    pub fn body(&mut self, length: i64) -> Result<Buffer> {
        self.limits.check_record("an Arrow batch", length as u64)?;
        Ok(Buffer::from_vec(self.exactly(length as u64)?))
    }

    fn header(&mut self) -> Result<Vec<u8>> {
        let length = u32::from_le_bytes(self.word()?).into();
        self.limits.check_header("the header of an Arrow message", length)?;
        self.exactly(length)
    }

    fn word(&mut self) -> Result<[u8; 4]> {
        let bytes = self.exactly(4)?;
        Ok(std::array::from_fn(|index| bytes[index]))
    }

    fn exactly(&mut self, length: u64) -> Result<Vec<u8>> {
        let bytes = self.up_to(length)?;
        if (bytes.len() as u64) < length {
            return Err(Error::damaged("the Arrow stream is cut short"));
        }
        Ok(bytes)
    }

    fn up_to(&mut self, length: u64) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.position += self.reader().take(length).read_to_end(&mut bytes)? as u64;
        bytes.shrink_to_fit();
        Ok(bytes)
    }

    fn reader(&mut self) -> &mut dyn Read {
        match &mut self.input {
            Input::Pipe(pipe) => pipe,
            Input::Stream(stream) => stream,
            Input::File { file, .. } => file,
        }
    }
}

pub(super) fn parse(header: &[u8]) -> Result<Message<'_>> {
    root_as_message(header).map_err(|_| bad_header())
}

fn bad_header() -> Error {
    Error::damaged("an Arrow message has a bad header")
}

fn schema(stored: Option<arrow_ipc::Schema<'_>>) -> Result<SchemaRef> {
    let stored = stored.ok_or_else(|| Error::damaged("the Arrow data has no schema"))?;
    if !stored.endianness().equals_to_target_endianness() {
        return Err(Error::invalid("the Arrow data has another byte order"));
    }
    Ok(Arc::new(fb_to_schema(stored)))
}
