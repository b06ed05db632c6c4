use std::collections::HashMap;
use std::fmt;
use std::io::{self, BufReader, Cursor, Read};

use arrow_array::{ArrayRef, RecordBatch};
use arrow_ipc::reader::{read_dictionary, read_record_batch};
use arrow_schema::SchemaRef;
use seqmill_core::{Error, ErrorKind, Resources, Result};
use seqmill_storage::InputFile;

use super::FILE_MAGIC;
use super::messages::{Input, Messages, parse};
use crate::BatchReader;
use crate::failure::{OrInvalid, contain};

/// Reads an IPC stream or file, a batch at a time.
///
/// A stream must have its end mark, since nothing else tells it from one that was cut short.
pub struct Reader {
    messages: Messages,
    schema: SchemaRef,
    dictionaries: HashMap<i64, ArrayRef>,
    has_ended: bool,
}

impl Reader {
    /// Reads the schema. An IPC file is read from its end, so it is first copied to a temporary one.
    pub fn open(mut input: impl Read + Send + 'static, resources: &Resources) -> Result<Self> {
        let mut start = Vec::new();
        input.by_ref().take(FILE_MAGIC.len() as u64).read_to_end(&mut start)?;
        let (is_file, mut input) = (start == FILE_MAGIC, Cursor::new(start).chain(input));
        if !is_file {
            let pipe = Input::Pipe(BufReader::new(Box::new(input)));
            return Self::new(|| Messages::of_stream(pipe, resources.limits));
        }
        let mut copy = tempfile::spooled_tempfile(resources.memory / 8);
        io::copy(&mut input, &mut copy)?;
        Self::new(|| Messages::of_file(Box::new(copy), resources.limits))
    }

    /// Like [`open`](Self::open), but only what comes from a pipe is ever copied.
    pub fn open_file(file: InputFile, resources: &Resources) -> Result<Self> {
        if file.length().is_none() {
            return Self::open(file, resources);
        }
        let (mut start, limits) = ([0; FILE_MAGIC.len()], resources.limits);
        file.read_at(&mut start, 0)?;
        Self::new(|| match &start {
            FILE_MAGIC => Messages::of_file(Box::new(file), limits),
            _ => Messages::of_stream(Input::Stream(BufReader::new(Box::new(file))), limits),
        })
    }

    /// Keeps to the batches that start in a range of bytes. Call it before the first batch.
    ///
    /// Splits that cover the input give each row once.
    pub fn with_split(mut self, start: u64, length: u64) -> Self {
        self.messages.split = start..start.saturating_add(length);
        self
    }

    fn new(start: impl FnOnce() -> Result<(Messages, SchemaRef)>) -> Result<Self> {
        let (messages, schema) = contain(ErrorKind::Damaged, start)?;
        Ok(Self { messages, schema, dictionaries: HashMap::new(), has_ended: false })
    }

    /// Reads one message, which may be a dictionary or the end.
    fn read_message(&mut self) -> Result<Option<RecordBatch>> {
        let Some(header) = self.messages.next_header()? else {
            self.has_ended = true;
            return Ok(None);
        };
        let message = parse(&header)?;
        let (body, version) = (self.messages.body(message.bodyLength())?, message.version());
        let dictionary = message.header_as_dictionary_batch();
        let batch = dictionary.map_or(message.header_as_record_batch(), |entries| entries.data());
        let batch = batch.ok_or_else(|| Error::damaged("expected a batch or a dictionary"))?;
        let limits = &self.messages.limits;
        limits.check_record("an Arrow batch", decoded_size(batch, &body))?;
        // Nulls take no bytes, but each of them is work for whoever reads on.
        let mut lengths = batch.nodes().into_iter().flatten().map(|node| node.length() as u64);
        lengths.try_for_each(|length| limits.check_record("an Arrow column", length))?;
        limits.check_record("an Arrow batch", batch.length() as u64)?;

        let Self { schema, dictionaries, .. } = self;
        match dictionary {
            Some(entries) => {
                read_dictionary(&body, entries, schema, dictionaries, &version).map(|()| None)
            }
            None => read_record_batch(&body, batch, schema.clone(), dictionaries, None, &version)
                .map(Some),
        }
        .or_damaged()
    }
}

impl BatchReader for Reader {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    fn next_batch(&mut self) -> Result<Option<RecordBatch>> {
        while !self.has_ended {
            let batch = contain(ErrorKind::Damaged, || self.read_message());
            if let Some(batch) = batch.map_err(|error| error.at_offset(self.messages.position))? {
                return Ok(Some(batch));
            }
        }
        Ok(None)
    }
}

impl fmt::Debug for Reader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reader").field("schema", &self.schema).finish_non_exhaustive()
    }
}

/// The size that a batch claims to have once decompressed. Each buffer starts with its own.
fn decoded_size(batch: arrow_ipc::RecordBatch<'_>, body: &[u8]) -> u64 {
    if batch.compression().is_none() {
        return body.len() as u64;
    }
    let buffers = batch.buffers().into_iter().flatten().filter(|buffer| buffer.length() != 0);
    let claims = buffers.filter_map(|buffer| body.get(buffer.offset() as usize..)?.first_chunk());
    claims.map(|claim| i64::from_le_bytes(*claim).max(0) as u64).fold(0, u64::saturating_add)
}
