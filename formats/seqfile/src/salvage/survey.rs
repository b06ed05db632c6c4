//! Judging a damaged file by its structure: where a unit ends, and whether that end can be trusted.
//!
//! A unit is a record or a block. Damage that begins inside one can leave it looking whole, so the
//! bytes after it are its witness.

use std::ops::Range;

use seqmill_core::{Cancel, Error, KIB, Limits, Result};
use seqmill_writable::{input, vint};

use super::form::{Form, begins_header};
use super::source::Source;
use crate::Header;
use crate::frames::{HEAD_SIZE, Head, SYNC_SIZE, cut_short};
use crate::header::MAGIC;
use crate::window::Window;

/// Disks lose whole sectors, so zeros that replace data begin at a multiple of this.
const SECTOR: u64 = 512;
/// So many zeros in a row are taken for damage, where a record's fields should be.
const ZERO_RUN: usize = 32;
/// A header after the first is only known if it is no longer than this.
const MAX_LATER_HEADER: usize = 256 * KIB;
/// How far into a record its value's length field is looked for.
const MAX_PEEK: usize = 64 * KIB;
/// Noise seldom gives a length below this.
const MODEST_SIZE: usize = 1024 * KIB;
/// A larger unit is not loaded without a witness, since its length may be noise.
pub(super) const MAX_UNWITNESSED: u64 = 16 * 1024 * KIB as u64;

/// The outcome of a look at the file. The outer error is the storage's; the inner one is damage.
pub(super) type Judged<T> = Result<Result<T>>;

pub(super) struct Survey {
    pub source: Source,
    pub form: Form,
}

impl Survey {
    /// Where the record or block that begins at `start` claims to end.
    pub fn unit_end(&mut self, start: u64) -> Judged<u64> {
        let is_block = self.form.is_block();
        let end = if is_block { self.block_end(start)? } else { self.record_end(start)? };
        let Ok(end) = end else { return Ok(end) };
        let what = if is_block { "a block" } else { "a record" };
        if let Some(sync) = &self.form.sync
            && self.source.find(sync, start + 1, end)?.is_some()
        {
            return Ok(Err(Error::damaged(format_args!("{what} runs into a sync marker"))));
        }
        let left = self.source.length - start;
        if end > self.source.length {
            return Ok(Err(cut_short(what, (end - start) as usize, left as usize)));
        }
        Ok(Ok(end))
    }

    fn record_end(&mut self, start: u64) -> Judged<u64> {
        let bytes = self.source.at(start, HEAD_SIZE)?;
        let Some(head) = Head::peek(bytes) else {
            return Ok(Err(cut_short("a record", HEAD_SIZE, bytes.len())));
        };
        let frame = self.source.at(start, peek_size(head))?;
        Ok(self.form.check(head, frame).map(|()| start + head.frame_size() as u64))
    }

    pub fn block_end(&mut self, start: u64) -> Judged<u64> {
        let mut end = start;
        for is_buffer in [false, true, true, true, true] {
            let Some((length, size)) = vint::decode(self.source.at(end, vint::MAX_SIZE)?) else {
                return Ok(Err(Error::damaged("a block is cut short")));
            };
            let length = input::length(length).and_then(|length| {
                let claimed = (end - start).saturating_add(length as u64);
                self.form.limits.check_record("a block", claimed).map(|()| length as u64)
            });
            match length {
                Ok(length) => end += size as u64 + if is_buffer { length } else { 0 },
                Err(error) => return Ok(Err(error)),
            }
        }
        Ok(Ok(end))
    }

    /// Whether the bytes after a unit show that no damage began inside it.
    pub fn is_witnessed(&mut self, unit: Range<u64>) -> Result<bool> {
        self.witness(unit, self.form.is_weak())
    }

    fn witness(&mut self, unit: Range<u64>, needs_second: bool) -> Result<bool> {
        let next = unit.end;
        let bytes = self.source.at(next, SYNC_SIZE)?;
        if bytes.is_empty() || self.form.begins_sync(bytes) || begins_header(bytes) {
            return Ok(true);
        }
        let Some(head) = Head::peek(bytes) else {
            return Ok(bytes[0] == 0 || MAGIC.starts_with(bytes));
        };
        if (head.size, head.key_size) == (0, 0) && self.form.shapes.min_size > 0 {
            return self.zeros_begin_after(unit);
        }
        let is_zeroed_sync = bytes[0] == 0xff && bytes[HEAD_SIZE..].iter().all(|&byte| byte == 0);
        if is_zeroed_sync || self.form.is_block() {
            return Ok(is_zeroed_sync);
        }
        if self.form.allows(head, self.source.at(next, peek_size(head))?) {
            let end = next + head.frame_size() as u64;
            let is_believable = head.size < MODEST_SIZE || head.key_size < MAX_PEEK;
            if is_believable && (!needs_second || end == self.source.length) {
                return Ok(true);
            }
            return Ok(end <= self.source.length && self.witness_or_zeros(next..end)?);
        }
        // The lengths are sane, so the damage began after them.
        if head.key_size > head.size || head.size >= MODEST_SIZE {
            return Ok(false);
        }
        let value = next + (HEAD_SIZE + head.key_size) as u64;
        Ok(self.form.confirms_size() || self.has_zero_run(value)?)
    }

    fn witness_or_zeros(&mut self, unit: Range<u64>) -> Result<bool> {
        let end = unit.end;
        if self.has_zero_run(end + HEAD_SIZE as u64)? {
            return Ok(true);
        }
        let bytes = self.source.at(end, SYNC_SIZE)?;
        if self.form.begins_sync(bytes) || begins_header(bytes) {
            return Ok(true);
        }
        let Some(head) = Head::peek(bytes) else { return Ok(true) };
        Ok((1..MODEST_SIZE).contains(&head.size) && head.key_size <= head.size)
    }

    fn has_zero_run(&mut self, offset: u64) -> Result<bool> {
        let bytes = self.source.at(offset, ZERO_RUN)?;
        Ok(bytes.len() == ZERO_RUN && bytes.iter().all(|&byte| byte == 0))
    }

    /// Whether the zeros that follow a unit began no sooner than its end.
    fn zeros_begin_after(&mut self, unit: Range<u64>) -> Result<bool> {
        let look = (unit.end - unit.start).min(SECTOR);
        let tail = self.source.at(unit.end - look, look as usize)?;
        let own_zeros = tail.iter().rev().take_while(|&&byte| byte == 0).count() as u64;
        // The first bytes of the next length were zeros anyway.
        let sector = (unit.end - own_zeros).next_multiple_of(SECTOR);
        Ok(own_zeros == 0 || (unit.end..unit.end + 4).contains(&sector))
    }

    /// Whether the damage after a unit is of a kind that does not reach back into it. `next` is
    /// where the file goes on, if it does.
    pub fn is_spared(&mut self, unit: Range<u64>, next: Option<u64>) -> Result<bool> {
        let gap = unit.end..next.unwrap_or(self.source.length);
        let head = Head::peek(self.source.at(gap.start, HEAD_SIZE)?);
        if head.is_some_and(|head| (head.size, head.key_size) == (0, 0)) {
            return Ok(false);
        }
        // Bytes added at the end are far more common than an end that was written over.
        if next.is_none() && self.form.confirms_size() && unit.end - unit.start < MAX_UNWITNESSED {
            return Ok(true);
        }
        // The file was cut in the next unit, and perhaps another was joined to it.
        let is_torn = gap.end - gap.start < SYNC_SIZE as u64
            || head.is_some_and(|head| head.key_size <= head.size && head.size < MODEST_SIZE);
        let is_last = next.is_none()
            && head.is_some_and(|head| {
                gap.start + head.frame_size() as u64 > gap.end && head.is_sane(&self.form.limits)
            });
        if is_last || (is_torn && self.header_at(gap.end)?.is_some()) {
            return Ok(true);
        }
        Ok(!self.form.is_block() && self.is_one_harmed_record(gap)?)
    }

    /// Whether `gap` is one record in which a single field is wrong.
    pub fn is_one_harmed_record(&mut self, gap: Range<u64>) -> Result<bool> {
        let size = usize::try_from(gap.end - gap.start).ok().and_then(|n| n.checked_sub(HEAD_SIZE));
        let Some((stored, size)) = Head::peek(self.source.at(gap.start, HEAD_SIZE)?).zip(size)
        else {
            return Ok(false);
        };
        let implied = Head { size, ..stored };
        let wrong_bytes = (stored.size ^ size).to_be_bytes().iter().filter(|&&b| b != 0).count();
        let is_allowed = self.form.allows(implied, self.source.at(gap.start, peek_size(stored))?);
        Ok(wrong_bytes == 0 || (is_allowed && (wrong_bytes == 1 || self.form.confirms_size())))
    }

    /// The header at `offset` and where it ends, if there is one.
    pub fn header_at(&mut self, offset: u64) -> Result<Option<(Header, u64)>> {
        header_at(&mut self.source, offset, &self.form.limits)
    }
}

/// How much of a record it takes to check the length fields of its key and value.
pub(super) fn peek_size(head: Head) -> usize {
    HEAD_SIZE + head.key_size.min(MAX_PEEK) + vint::MAX_SIZE
}

pub(super) fn header_at(
    source: &mut Source,
    offset: u64,
    limits: &Limits,
) -> Result<Option<(Header, u64)>> {
    if !begins_header(source.at(offset, SYNC_SIZE)?) {
        return Ok(None);
    }
    let mut window = Window::new(source.at(offset, MAX_LATER_HEADER)?, offset, &Cancel::default());
    let header = Header::parse(&mut window, limits).ok().filter(Header::is_believable);
    Ok(header.map(|header| (header, window.offset())))
}

impl Header {
    /// Whether it names classes and a known codec, as one that was found rather than expected must.
    pub fn is_believable(&self) -> bool {
        let is_class = |name: &str| {
            !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "._$[;".contains(c))
        };
        is_class(&self.classes.key) && is_class(&self.classes.value) && self.compression().is_ok()
    }
}
