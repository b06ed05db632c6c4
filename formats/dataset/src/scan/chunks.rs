//! Cutting a file into chunks, each of which any thread can decode.

use seqmill_core::{Batch, Changes, Error, KIB, Result};
use seqmill_split::Records;

/// Small enough to stay in the cache between being read and being decoded.
pub(super) const CHUNK_SIZE: usize = 256 * KIB;

/// An open file, which is read on one thread and decoded on any.
pub(crate) trait Chunks: Send {
    /// The next chunk. It reads no more than `most` records or lines, so as not to wait for a pipe.
    fn next(&mut self, most: u64) -> Result<Option<Chunk>>;
}

/// Neighbouring records or rows that have been read.
pub(crate) struct Chunk {
    /// About how many bytes they fill.
    pub size: usize,
    work: Box<dyn FnOnce(usize) -> Decoded + Send>,
}

impl Chunk {
    /// `work` is told how many records or rows it may give at most.
    pub fn new(size: usize, work: impl FnOnce(usize) -> Decoded + Send + 'static) -> Self {
        Self { size, work: Box::new(work) }
    }

    pub fn decode(self, most: u64) -> Decoded {
        (self.work)(usize::try_from(most).unwrap_or(usize::MAX))
    }
}

/// What a chunk holds, up to its first fault.
#[derive(Default)]
pub(crate) struct Decoded {
    pub content: Content,
    /// The values that were changed, because the user allowed it.
    pub changes: Changes,
    /// The fault, with the index of its row if it is about one.
    pub failure: Option<(Option<usize>, Error)>,
}

pub(crate) enum Content {
    Records(Batch),
    #[cfg(feature = "arrow")]
    Rows(seqmill_arrow::RecordBatch),
}

impl Default for Content {
    fn default() -> Self {
        Self::Records(Batch::default())
    }
}

impl From<Batch> for Decoded {
    fn from(records: Batch) -> Self {
        Self { content: Content::Records(records), ..Self::default() }
    }
}

#[cfg(feature = "arrow")]
impl Decoded {
    /// The batch that `decode` makes of so many first rows. It works a column at a time, so after a
    /// failure it is asked again for the rows before that one.
    pub fn rows(
        mut rows: usize,
        decode: impl Fn(usize, &mut Changes) -> Result<seqmill_arrow::RecordBatch, crate::Failure>,
    ) -> Self {
        let mut failure = None;
        loop {
            let mut changes = Changes::default();
            match decode(rows, &mut changes) {
                Ok(batch) => return Self { content: Content::Rows(batch), changes, failure },
                Err(crate::Failure(row, error)) => {
                    (rows, failure) = (row, Some((Some(row), error)))
                }
            }
            if rows == 0 {
                return Self { failure, ..Self::default() };
            }
        }
    }
}

/// Collects records into batches, and holds an error back until the records before it are given.
#[derive(Default)]
pub(crate) struct Filler {
    failure: Option<Error>,
    has_ended: bool,
}

impl Filler {
    /// `read` adds to the batch, and says whether there was anything to add.
    #[inline]
    pub fn fill(
        &mut self,
        most: u64,
        mut read: impl FnMut(&mut Batch) -> Result<bool>,
    ) -> Result<Option<Batch>> {
        if self.has_ended {
            return self.failure.take().map_or(Ok(None), Err);
        }
        let mut batch = Batch::default();
        while batch.size() < CHUNK_SIZE && (batch.len() as u64) < most && !self.has_ended {
            match read(&mut batch) {
                Ok(has_read) => self.has_ended = !has_read,
                Err(error) => (self.has_ended, self.failure) = (true, Some(error)),
            }
        }
        Ok(Some(batch))
    }
}

pub(super) struct RecordChunks(pub Records, pub Filler);

impl Chunks for RecordChunks {
    fn next(&mut self, most: u64) -> Result<Option<Chunk>> {
        let Self(records, filler) = self;
        let read =
            |batch: &mut Batch| Ok(records.next_record()?.map(|it| batch.push(it)).is_some());
        Ok(filler.fill(most, read)?.map(|batch| Chunk::new(batch.size(), |_| batch.into())))
    }
}

/// A reader's batches, cut so that none grows large when its dictionaries are undone.
#[cfg(feature = "arrow")]
pub(super) struct BatchChunks<R> {
    pub reader: R,
    pub slice_size: usize,
    pub slices: Box<dyn Iterator<Item = (seqmill_arrow::RecordBatch, usize)> + Send>,
}

#[cfg(feature = "arrow")]
impl<R: seqmill_arrow::BatchReader> Chunks for BatchChunks<R> {
    fn next(&mut self, _: u64) -> Result<Option<Chunk>> {
        loop {
            if let Some((rows, size)) = self.slices.next() {
                let changes = self.reader.take_changes();
                return Ok(Some(Chunk::new(size, move |most| {
                    let content = Content::Rows(rows.slice(0, rows.num_rows().min(most)));
                    Decoded { content, changes, failure: None }
                })));
            }
            let Some(batch) = self.reader.next_batch()? else { return Ok(None) };
            self.slices = Box::new(seqmill_arrow::slices(batch, self.slice_size));
        }
    }
}
