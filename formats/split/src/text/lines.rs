//! The line reader.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::{fmt, io};

use seqmill_core::{Cancel, KIB, Limits, Printable, Record, RecordSource, Resources, Result};
use seqmill_writable::vint;

use super::TextFormat;
use super::content::{self, SAMPLE};
use super::ending::{Ending, Extent};
use super::open::Span;
use super::supply::Supply;

const BOM: &[u8] = b"\xef\xbb\xbf";
/// Room before the buffer's first line for its length, so that it becomes Text with no copy.
const HEADROOM: usize = vint::MAX_SIZE;
/// Small, because most files are.
const FIRST_BUFFER: usize = 4 * KIB;
const FULL_BUFFER: usize = 256 * KIB;

/// The lines of one chunk, from [`TextFormat::lines`].
///
/// As a [`RecordSource`] it gives each line's offset as a LongWritable and the line as Text.
pub struct Lines {
    supply: Box<dyn Supply>,
    ending: Ending,
    buffer: Vec<u8>,
    /// The part of the buffer that is yet to be cut into lines.
    pending: Range<usize>,
    /// The offset of the first pending byte.
    offset: u64,
    /// Lines from this offset on are another chunk's.
    stop: u64,
    /// Lines of this size need a closer look.
    unusual_size: usize,
    span: Span,
    /// Whether the pending bytes are the rest of a line that is not wanted.
    discarding: bool,
    ended: bool,
    lacks_ending: bool,
    keep_bom: bool,
    other_format: Option<content::OtherFormat>,
    skipped_size: usize,
    skipped: u64,
    key: [u8; 8],
    path: PathBuf,
    limits: Limits,
    cancel: Cancel,
}

/// A line in the buffer.
pub(super) struct Line {
    pub(super) offset: u64,
    pub(super) bytes: Range<usize>,
}

impl Lines {
    pub(super) fn new(
        format: &TextFormat,
        ending: Ending,
        supply: Box<dyn Supply>,
        span: Span,
        path: &Path,
        resources: &Resources,
    ) -> Self {
        let mut limits = resources.limits;
        limits.record = limits.record.min(i32::MAX as usize);
        let skipped_size = format.max_line_length.unwrap_or(usize::MAX);
        Self {
            supply,
            ending,
            buffer: Vec::new(),
            pending: 0..0,
            offset: span.start,
            stop: u64::MAX,
            unusual_size: skipped_size.min(limits.record),
            span,
            discarding: !span.is_first,
            ended: false,
            lacks_ending: false,
            keep_bom: format.keep_bom,
            other_format: format.other_format,
            skipped_size,
            skipped: 0,
            key: [0; _],
            path: path.to_owned(),
            limits,
            cancel: resources.cancel.clone(),
        }
    }

    /// The next line's offset, and the line without its ending.
    ///
    /// The offset counts decoded bytes. In a compressed file's later chunks it counts them from the
    /// chunk's stored offset, so it only tells their order.
    #[inline]
    pub fn next_line(&mut self) -> Result<Option<(u64, &[u8])>> {
        Ok(self.advance()?.map(|line| (line.offset, self.bytes(line.bytes))))
    }

    /// Whether the latest line had an ending, as all but a file's last line do.
    pub fn was_ended(&self) -> bool {
        !self.lacks_ending
    }

    #[inline]
    pub(super) fn bytes(&self, range: Range<usize>) -> &[u8] {
        &self.buffer[range]
    }

    /// Serializes the end of the latest line in place, over the bytes that come before it.
    #[inline]
    pub(super) fn make_text(&mut self, range: Range<usize>) -> &[u8] {
        let start = if range.len() <= 127 {
            self.buffer[range.start - 1] = range.len() as u8;
            range.start - 1
        } else {
            let (field, size) = vint::encode(range.len() as i64);
            self.buffer[range.start - size..range.start].copy_from_slice(&field[..size]);
            range.start - size
        };
        &self.buffer[start..range.end]
    }

    #[inline]
    pub(super) fn advance(&mut self) -> Result<Option<Line>> {
        if self.offset < self.stop
            && let Some(extent) = self.ending.find(&self.buffer[self.pending.clone()], false)
            && extent.size < self.unusual_size
        {
            return Ok(Some(self.take(extent)));
        }
        self.advance_with_care().map_err(|error| error.in_file(&self.path))
    }

    #[inline]
    fn take(&mut self, extent: Extent) -> Line {
        let start = self.pending.start;
        let line = Line { offset: self.offset, bytes: start..start + extent.length };
        self.pending.start += extent.size;
        self.offset += extent.size as u64;
        line
    }

    /// Deals with the edges of the chunk and of the buffer, and with lines that are too long.
    #[inline(never)]
    fn advance_with_care(&mut self) -> Result<Option<Line>> {
        if self.buffer.is_empty() {
            self.begin()?;
        }
        // The pending bytes that are known to hold no ending.
        let mut searched = 0;
        while self.offset < self.stop && !(self.ended && self.pending.is_empty()) {
            let pending = &self.buffer[self.pending.clone()];
            let extent = match self.ending.find(&pending[searched..], self.ended) {
                Some(found) => {
                    Extent { length: searched + found.length, size: searched + found.size }
                }
                None if self.ended => Extent { length: pending.len(), size: pending.len() },
                None => {
                    searched = self.read_on()?;
                    continue;
                }
            };
            self.judge(extent)?;
            self.lacks_ending = extent.length == extent.size;
            let mut line = self.take(extent);
            if line.offset == 0 && !self.keep_bom && self.bytes(line.bytes.clone()).starts_with(BOM)
            {
                line.bytes.start += BOM.len();
                self.discarding |= extent.size == BOM.len();
            }
            if !std::mem::take(&mut self.discarding) {
                return Ok(Some(line));
            }
            searched = 0;
        }
        self.report_skipped();
        Ok(None)
    }

    fn begin(&mut self) -> Result<()> {
        self.buffer = vec![0; HEADROOM + FIRST_BUFFER];
        self.pending = HEADROOM..HEADROOM;
        while self.pending.len() < SAMPLE && !self.ended {
            self.fill()?;
        }
        let sample = self.pending.start..self.pending.end.min(HEADROOM + SAMPLE);
        if self.span.is_first {
            content::check_text(self.bytes(sample), self.other_format)
        } else {
            Ok(())
        }
    }

    /// Decides whether the pending line, which is at least this long, is skipped or refused.
    fn judge(&mut self, extent: Extent) -> Result<()> {
        if !self.discarding && extent.size >= self.skipped_size {
            self.discarding = true;
            self.skipped += 1;
        }
        if !self.discarding && extent.length > self.limits.record {
            return Err(self.limits.record_too_large("a line").at_offset(self.offset));
        }
        Ok(())
    }

    /// Gets more of a line that has no ending yet, and says how much needs no new search.
    fn read_on(&mut self) -> Result<usize> {
        let mut searched = self.pending.len().saturating_sub(self.ending.reach());
        self.judge(Extent { length: searched, size: searched })?;
        if self.discarding {
            self.take(Extent { length: 0, size: std::mem::take(&mut searched) });
        }
        self.fill()?;
        Ok(searched)
    }

    fn fill(&mut self) -> Result<()> {
        self.cancel.check()?;
        let (was_full, kept) = (self.pending.end == self.buffer.len(), self.pending.len());
        if self.pending.start > HEADROOM {
            self.buffer.copy_within(self.pending.clone(), HEADROOM);
            self.pending = HEADROOM..HEADROOM + kept;
        }
        if was_full {
            // The allocator doubles the capacity, and only what is zeroed here becomes resident.
            let room = (4 * self.buffer.len()).min(FULL_BUFFER);
            self.buffer.resize(self.buffer.len().max(self.pending.end + room), 0);
        }
        let room = self.pending.end..self.buffer.len().min(self.pending.end + FULL_BUFFER);
        match self.supply.read(&mut self.buffer[room]) {
            Ok(count) => (self.pending.end, self.ended) = (self.pending.end + count, count == 0),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error.into()),
        }
        let owned_end = self.span.start.saturating_add(self.supply.owned());
        self.stop = owned_end.saturating_add(self.ending.reach() as u64);
        Ok(())
    }

    fn report_skipped(&mut self) {
        let (count, size) = (std::mem::take(&mut self.skipped), self.skipped_size);
        if count > 0 {
            let path = Printable::path(&self.path);
            log::warn!("{path}: lines of {size} bytes or more were skipped: {count}");
        }
    }
}

impl RecordSource for Lines {
    #[inline]
    fn next_record(&mut self) -> Result<Option<Record<'_>>> {
        let Some(line) = self.advance()? else { return Ok(None) };
        self.key = line.offset.to_be_bytes();
        let start = line.bytes.end - self.make_text(line.bytes.clone()).len();
        Ok(Some(Record::new(&self.key, &self.buffer[start..line.bytes.end])))
    }
}

impl fmt::Debug for Lines {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Lines").field("path", &self.path).field("offset", &self.offset).finish()
    }
}
