//! Opens inputs.

use std::fmt;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::Arc;

use seqmill_core::{Error, ErrorKind, Result};

use crate::sidecar::can_have_sidecar;
use crate::storage::failed;
use crate::store::Kind;
use crate::{Storage, is_standard_stream};

mod alignment;
mod audit;
mod checksums;
mod regular;
mod stream;

pub use audit::Audit;
pub(crate) use checksums::Checksums;
use regular::Regular;
pub(crate) use regular::changed;
use stream::Stream;

/// Reads shorter than this are served from a window of this size.
const WINDOW: usize = 4096;

impl Storage {
    /// Opens a file, a pipe or `-`.
    pub fn open(&self, path: &Path) -> Result<InputFile> {
        self.open_body(path).map(InputFile::new)
    }

    /// The first `length` bytes, or all there are. A pipe still gives them when it is opened.
    ///
    /// They are not checked against a sidecar: they tell what a file is, not whether it is sound.
    pub fn peek(&self, path: &Path, length: usize) -> Result<Vec<u8>> {
        let uncounted = Self { counters: Arc::default(), ignore_crc: true, ..self.clone() };
        match uncounted.open_body(path)? {
            Body::Stream(stream) => stream.peek(length),
            Body::Regular(file) => {
                let mut start = vec![0; file.length.min(length as u64) as usize];
                file.read_at(&mut start, 0)?;
                Ok(start)
            }
        }
    }

    fn open_body(&self, path: &Path) -> Result<Body> {
        let copy = self.copies.iter().find(|it| it.0 == path).map(|it| it.1.path());
        if copy.is_none() {
            if let Some(stream) = Stream::resume(self, path) {
                return Ok(Body::Stream(stream));
            } else if is_standard_stream(path) {
                return Stream::standard_input(self, path).map(Body::Stream);
            }
        }
        let (store, stored) = (self.store(copy.unwrap_or(path))?, copy.unwrap_or(path));
        let (source, status) = store.open(stored).map_err(|error| failed("open", path, error))?;
        if status.kind != Kind::File {
            return match source.into_file() {
                Some(file) if status.kind == Kind::Stream => {
                    Ok(Body::Stream(Stream::new(self, path, file)))
                }
                _ => {
                    let kind = ErrorKind::Io(io::ErrorKind::IsADirectory);
                    Err(Error::new(kind, "expected a file, found a folder").in_file(path))
                }
            };
        }
        let pin = self.pins.get(stored);
        if pin.is_some_and(|pin| pin.version != status.version) {
            return Err(changed().in_file(path));
        }
        let is_unchecked = self.ignore_crc
            || copy.is_some()
            || pin.is_some_and(|pin| pin.lacks_sidecar)
            || !can_have_sidecar(path);
        let length = status.length;
        let checksums = if is_unchecked { None } else { Checksums::open(&*store, path, length)? };
        let (storage, path) = (self.clone(), path.to_owned());
        Ok(Body::Regular(Arc::new(Regular { storage, path, source, length, checksums })))
    }
}

enum Body {
    Regular(Arc<Regular>),
    Stream(Stream),
}

/// An open input. Large reads go straight into the caller's buffer.
///
/// No byte is given out that fails the file's `.crc` sidecar, or after the file has changed. A read
/// stops short of a damaged chunk, and the next one fails at that chunk's offset. A pipe can seek
/// forwards only. Errors are [`Error`]s that name the file.
pub struct InputFile {
    body: Body,
    position: u64,
    window: Vec<u8>,
    window_start: u64,
}

impl fmt::Debug for InputFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("InputFile").field(&self.path()).finish()
    }
}

impl InputFile {
    fn new(body: Body) -> Self {
        Self { body, position: 0, window: Vec::new(), window_start: 0 }
    }

    /// The path by which it was opened.
    pub fn path(&self) -> &Path {
        match &self.body {
            Body::Regular(file) => &file.path,
            Body::Stream(stream) => &stream.path,
        }
    }

    /// The length in bytes, or `None` for a pipe.
    pub fn length(&self) -> Option<u64> {
        self.regular().ok().map(|file| file.length)
    }

    /// The size of the chunks that are checked against a sidecar, if there is one. Reads that
    /// start and end at multiples of it are the quickest.
    pub fn crc_chunk_size(&self) -> Option<usize> {
        self.checksums().map(|checksums| checksums.chunk)
    }

    /// Another reader of the same open file, with a position of its own. A pipe has none.
    pub fn try_clone(&self) -> Result<Self> {
        let body = Body::Regular(Arc::clone(self.regular()?));
        Ok(Self { position: self.position, ..Self::new(body) })
    }

    /// Reads at `offset` without moving, so any number of threads may do it at once. The buffer is
    /// filled unless the file ends or a damaged chunk comes first.
    pub fn read_at(&self, buffer: &mut [u8], offset: u64) -> Result<usize> {
        self.regular()?.read_at(buffer, offset)
    }

    /// Like [`read_at`](Self::read_at), but anything less than a full buffer is an error.
    pub fn read_exact_at(&self, buffer: &mut [u8], offset: u64) -> Result<()> {
        let mut done = 0;
        while done < buffer.len() {
            let offset = offset + done as u64;
            match self.read_at(&mut buffer[done..], offset)? {
                0 => {
                    let message = format!("cut short by {} bytes", buffer.len() - done);
                    return Err(Error::damaged(message).in_file(self.path()).at_offset(offset));
                }
                count => done += count,
            }
        }
        Ok(())
    }

    pub(crate) fn checksums(&self) -> Option<&Checksums> {
        self.regular().ok()?.checksums.as_ref()
    }

    fn regular(&self) -> Result<&Arc<Regular>> {
        match &self.body {
            Body::Regular(file) => Ok(file),
            Body::Stream(stream) => {
                let kind = ErrorKind::Io(io::ErrorKind::NotSeekable);
                Err(Error::new(kind, "a pipe can only be read once, from start to end")
                    .in_file(&stream.path)
                    .with_hint("save it as a file first"))
            }
        }
    }

    fn read_some(&mut self, buffer: &mut [u8]) -> Result<usize> {
        let file = match &mut self.body {
            Body::Regular(file) => file,
            Body::Stream(stream) => return stream.read(buffer),
        };
        let (position, chunk) = (self.position, file.chunk());
        let window_end = self.window_start + self.window.len() as u64;
        if !(self.window_start..window_end).contains(&position) {
            let size = WINDOW.next_multiple_of(chunk);
            let remaining = file.length.saturating_sub(position);
            if buffer.len() as u64 >= remaining || buffer.is_empty() {
                return file.read_at(buffer, position);
            }
            if buffer.len() >= size {
                // Ending with a chunk lets the next read start with one.
                let excess = (position + buffer.len() as u64) % chunk as u64;
                let length = buffer.len() - excess as usize;
                return file.read_at(&mut buffer[..length], position);
            }
            self.window_start = position - position % chunk as u64;
            self.window.resize(size, 0);
            let count = file.read_at(&mut self.window, self.window_start);
            self.window.truncate(*count.as_ref().unwrap_or(&0));
            count?;
        }
        (&self.window[(position - self.window_start) as usize..]).read(buffer).map_err(Error::from)
    }
}

impl Read for InputFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.read_some(buffer)?;
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for InputFile {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        let target = match target {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::Current(delta) => self.position.checked_add_signed(delta),
            SeekFrom::End(delta) => self.regular()?.length.checked_add_signed(delta),
        };
        let target = target.ok_or(io::ErrorKind::InvalidInput)?;
        match (&self.body, target.checked_sub(self.position)) {
            (Body::Stream(_), Some(gap)) => _ = io::copy(&mut self.take(gap), &mut io::sink())?,
            _ => _ = self.regular()?,
        }
        self.position = target;
        Ok(target)
    }
}
