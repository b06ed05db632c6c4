//! One file, as its format sees it.

use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};

use seqmill_codec::{Codec, Decoder, TextSalvage};
use seqmill_core::{Error, Resources, Result};
use seqmill_seqfile::Protection;
use seqmill_storage::{InputFile, Storage};

use crate::{DataFile, Dataset, Format, ReadOptions, identify};

/// One file of a dataset and what the user said about it, for a [`FileFormat`](crate::FileFormat) to read.
#[derive(Clone, Copy)]
pub struct FileInput<'a> {
    pub(crate) dataset: &'a Dataset,
    pub(crate) file: &'a DataFile,
    /// Whether a pipe must keep its bytes, because the file is only being described.
    pub(crate) is_peeking: bool,
}

impl<'a> FileInput<'a> {
    /// The file.
    pub fn path(&self) -> &'a Path {
        &self.file.info.path
    }

    /// The start and length of the split to read, if not all of the file.
    pub fn split(&self) -> Option<(u64, u64)> {
        self.file.split
    }

    /// What reading may use.
    pub fn resources(&self) -> &'a Resources {
        &self.dataset.resources
    }

    /// What the user said about the input. Say which of these the format [heeds](Self::heed).
    pub fn options(&self) -> &'a ReadOptions {
        &self.dataset.options
    }

    /// Notes that these options have an effect. One that nothing heeds is an error.
    pub fn heed(&self, options: &[&'static str]) {
        self.dataset.heed(options);
    }

    /// Opens the file as it is stored, to be read at any offset.
    pub fn stored(&self) -> Result<InputFile> {
        self.dataset.storage.open(self.path())
    }

    /// The file's bytes from its start, through the codec that its first bytes or its name tell. If
    /// the dataset is salvaged, they are the whole lines that can be trusted.
    pub fn bytes(&self) -> Result<Box<dyn Read + Send>> {
        if let Some(text) = self.salvaged_text()? {
            return Ok(text);
        }
        let (path, start, info) = (self.path(), self.start()?, &self.file.info);
        identify::refuse_archive(&start)?;
        let codec =
            seqmill_split::codec_of(path, &start, (!info.is_stream).then_some(info.length))?;
        let (stored, resources): (Box<dyn Read + Send>, _) = match self.is_peeking && info.is_stream
        {
            true => (Box::new(Peeked::new(&self.dataset.storage, path)), self.resources().serial()),
            false => (Box::new(self.stored()?), self.resources().clone()),
        };
        Ok(match codec {
            Some(codec) => Box::new(Decoder::new(codec, stored, &resources)),
            None => stored,
        })
    }

    /// Like [`bytes`](Self::bytes), but a file that is plainly of another format is refused.
    pub fn text(&self) -> Result<impl Read + Send + use<>> {
        let (mut bytes, mut start) = (self.bytes()?, Vec::new());
        bytes.by_ref().take(identify::SAMPLE as u64).read_to_end(&mut start)?;
        match identify::name_of(&start) {
            Some(other) => {
                Err(Error::invalid(format_args!("not {} but {other}", self.file.format)))
            }
            None => Ok(Cursor::new(start).chain(bytes)),
        }
    }

    /// The first bytes of the file as it is stored. A pipe keeps them.
    pub(crate) fn start(&self) -> Result<Vec<u8>> {
        self.dataset.storage.peek(self.path(), identify::SAMPLE)
    }

    /// What a sidecar, or a codec around the whole file, would reveal.
    pub(super) fn outer_protection(&self) -> Result<Protection> {
        if !self.file.info.is_stream && self.stored()?.crc_chunk_size().is_some() {
            return Ok(Protection::Sidecar);
        }
        let has_checksum = Codec::sniff(&self.start()?).is_some_and(|codec| codec.has_checksum());
        Ok(if has_checksum { Protection::Format } else { Protection::None })
    }

    /// What is intact in a compressed file, if salvage was asked for and the file can be read in any order.
    pub(super) fn salvaged_text(&self) -> Result<Option<Box<dyn Read + Send>>> {
        let Self { dataset, file, is_peeking } = *self;
        if dataset.options.selection.salvage.is_none() || file.info.is_stream {
            return Ok(None);
        }
        let (path, storage) = (file.info.path.clone(), dataset.storage.ignoring_crc(true));
        let start = self.start()?;
        // Flume gives a SequenceFile the extension of its codec too.
        if Format::from_start(&start).is_some() {
            return Ok(None);
        }
        let codec = Codec::sniff(&start).or(Codec::from_input_path(&path));
        let is_guessed = dataset.options.format.is_none() && dataset.table.is_none();
        if codec.is_none() && is_guessed && is_binary(&start) {
            return Err(Error::damaged("it is not text, and nothing tells a codec").in_file(path));
        }
        // Where the codec has no checksum, only the sidecar can tell what is intact.
        let storage = if codec.is_some_and(|codec| codec.has_checksum()) {
            &storage
        } else {
            &dataset.storage
        };
        let open = |codec| TextSalvage::new(codec, storage.open(&path)?, &dataset.resources);
        let Some(text) = codec.map(open).transpose()? else { return Ok(None) };
        let dataset = if is_peeking { dataset.clone().on_loss(drop) } else { dataset.clone() };
        Ok(Some(Box::new(SalvagedText { text, reported: 0, dataset, path })))
    }
}

/// Text in any encoding of single bytes may fail as UTF-8, and Hive's has control characters, but
/// hardly any text does both.
fn is_binary(start: &[u8]) -> bool {
    let is_control = |byte: &u8| (0x09..b' ').contains(byte) && !byte.is_ascii_whitespace();
    let is_utf8 = str::from_utf8(start).map_or_else(|error| error.error_len().is_none(), |_| true);
    start.contains(&0) || (!is_utf8 && start.iter().any(is_control))
}

struct SalvagedText {
    text: TextSalvage<InputFile>,
    reported: usize,
    dataset: Dataset,
    path: PathBuf,
}

impl Read for SalvagedText {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.text.read(buffer)?;
        // The latest range may still grow, until the end.
        let lost = self.text.lost();
        let settled =
            if count == 0 { lost.len() } else { lost.len().saturating_sub(1).max(self.reported) };
        for range in &lost[std::mem::replace(&mut self.reported, settled)..settled] {
            let loss = match range.end - range.start {
                0 => format!("the file is cut short at byte {}", range.start),
                bytes => format!("lost bytes {range:?} ({bytes} bytes), which do not decode"),
            };
            self.dataset.lose(Error::damaged(loss).in_file(&self.path));
        }
        Ok(count)
    }
}

/// The bytes of a pipe, which stay there for whoever opens it next.
struct Peeked {
    storage: Storage,
    path: PathBuf,
    start: Cursor<Vec<u8>>,
}

impl Peeked {
    fn new(storage: &Storage, path: &Path) -> Self {
        Self { storage: storage.clone(), path: path.to_owned(), start: Cursor::default() }
    }
}

impl Read for Peeked {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.start.get_ref().len();
        if self.start.position() == length as u64 {
            let more = buffer.len().max(length / 4);
            *self.start.get_mut() = self.storage.peek(&self.path, length + more)?;
        }
        self.start.read(buffer)
    }
}
