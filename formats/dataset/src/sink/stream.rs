//! Where a file's bytes go.

use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use seqmill_codec::{Codec, Encoder};
use seqmill_core::{Resources, Result};
use seqmill_storage::OutputFile;

/// Where a file's bytes go. It needs no buffer.
pub trait OutputStream: Write + Send {
    /// Ends the file.
    fn close(self: Box<Self>) -> Result<()>;
}

impl OutputStream for OutputFile {
    fn close(self: Box<Self>) -> Result<()> {
        OutputFile::close(*self)
    }
}

impl OutputStream for io::Sink {
    fn close(self: Box<Self>) -> Result<()> {
        Ok(())
    }
}

/// A stream that counts its bytes.
pub(super) struct Counted(pub Box<dyn OutputStream>, pub Arc<AtomicU64>);

impl OutputStream for Counted {
    fn close(self: Box<Self>) -> Result<()> {
        self.0.close()
    }
}

impl Write for Counted {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let count = self.0.write(bytes)?;
        self.1.fetch_add(count as u64, Relaxed);
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// The bytes of a file that is being written, through any codec that its name asks for.
pub struct ByteStream {
    layer: Layer,
    stored: Arc<AtomicU64>,
}

enum Layer {
    Plain(Counted),
    Codec(Box<Encoder<Counted>>),
}

impl ByteStream {
    pub(super) fn new(
        file: Box<dyn OutputStream>,
        codec: Option<Codec>,
        level: Option<i32>,
        resources: &Resources,
    ) -> Result<Self> {
        let stored = Arc::default();
        let file = Counted(file, Arc::clone(&stored));
        let layer = match codec {
            Some(codec) => Layer::Codec(Box::new(Encoder::new(codec, level, file, resources)?)),
            None => Layer::Plain(file),
        };
        Ok(Self { layer, stored })
    }

    fn writer(&mut self) -> &mut dyn Write {
        match &mut self.layer {
            Layer::Plain(file) => file,
            Layer::Codec(encoder) => encoder,
        }
    }

    pub(super) fn measure(&mut self) -> Result<u64> {
        self.flush()?;
        Ok(self.stored.load(Relaxed))
    }

    pub(super) fn close(self) -> Result<()> {
        match self.layer {
            Layer::Plain(file) => file.0.close(),
            Layer::Codec(encoder) => encoder.finish()?.0.close(),
        }
    }
}

impl Write for ByteStream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer().flush()
    }
}
