//! The bytes that are left of a value, and how far its limits are used up.
//!
//! While decoding, `Damaged` means that the bytes do not fit the type, and `Invalid` that they hold
//! a class or version of which nothing is known.

use std::borrow::Cow;
use std::io::Read;

use seqmill_core::{Error, ErrorKind, Limits, Result};
use seqmill_writable::{Framing, input};

use crate::primitive::decode_string;
use crate::{Group, Visitor};

/// Decoding recurses, so no limit that a user sets may exceed what a thread's stack holds.
const DEEPEST: usize = 400;

/// What a [`Decoder`](crate::Decoder) reads from: the rest of a value, taken as Java's `DataInput`
/// takes it. Each call fails if too few bytes are left or a limit is passed.
#[derive(Clone, Debug)]
pub struct Input<'a> {
    /// The bytes that are left.
    pub bytes: &'a [u8],
    limits: Limits,
    depth: usize,
    expanded: usize,
}

impl<'a> Input<'a> {
    /// The start of a value.
    #[inline]
    pub fn new(bytes: &'a [u8], limits: &Limits) -> Self {
        Self { bytes, limits: *limits, depth: 0, expanded: 0 }
    }

    /// Takes `N` bytes, as for `i16::from_be_bytes`.
    pub fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        input::take_array(&mut self.bytes)
    }

    /// Takes a byte.
    #[inline]
    pub fn byte(&mut self) -> Result<u8> {
        self.array().map(u8::from_be_bytes)
    }

    /// Takes an int.
    #[inline]
    pub fn int(&mut self) -> Result<i32> {
        self.array().map(i32::from_be_bytes)
    }

    /// Takes a long.
    #[inline]
    pub fn long(&mut self) -> Result<i64> {
        self.array().map(i64::from_be_bytes)
    }

    /// Takes a float.
    #[inline]
    pub fn float(&mut self) -> Result<f32> {
        self.array().map(f32::from_be_bytes)
    }

    /// Takes a double.
    #[inline]
    pub fn double(&mut self) -> Result<f64> {
        self.array().map(f64::from_be_bytes)
    }

    /// Takes protobuf's variable-length integer: seven bits a byte, the lowest first.
    #[inline]
    pub fn varint(&mut self) -> Result<u64> {
        let mut value = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.byte()?;
            if shift == 63 && byte > 1 {
                break;
            }
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(value);
            }
        }
        Err(Error::damaged("a varint has more than 64 bits"))
    }

    /// Takes a [varint](Self::varint) whose lowest bit is the sign.
    #[inline]
    pub fn zigzag(&mut self) -> Result<i64> {
        self.varint().map(|stored| (stored >> 1) as i64 ^ -((stored & 1) as i64))
    }

    /// Takes a [varint](Self::varint) length and that many bytes.
    #[inline]
    pub fn delimited(&mut self) -> Result<&'a [u8]> {
        let length = self.varint()?;
        self.take(length.try_into().unwrap_or(usize::MAX))
    }

    /// Takes `count` bytes.
    #[inline]
    pub fn take(&mut self, count: usize) -> Result<&'a [u8]> {
        input::take(&mut self.bytes, count)
    }

    /// Takes a length and that many bytes.
    #[inline]
    pub fn framed(&mut self, framing: Framing) -> Result<&'a [u8]> {
        framing.read(&mut self.bytes)
    }

    /// Takes a string as `readUTF` does, and gives it as UTF-8 if it has such a form.
    pub fn utf(&mut self) -> Result<Cow<'a, [u8]>> {
        self.framed(Framing::U16).map(decode_string)
    }

    /// A class name, or an enum constant in the place of one.
    pub fn name(&mut self, framing: Framing) -> Result<&'a str> {
        str::from_utf8(self.framed(framing)?).map_err(|_| Error::damaged("a name is not UTF-8"))
    }

    /// Takes the length -1, which stands for null, if that comes next.
    pub fn skip_null(&mut self) -> bool {
        self.bytes.strip_prefix(&[0xff; 4]).map(|rest| self.bytes = rest).is_some()
    }

    /// Checks a stored number of items, each of which takes at least a byte.
    #[inline]
    pub fn count(&self, stored: i64) -> Result<usize> {
        let (count, left) = (input::length(stored)?, self.bytes.len());
        if count > left {
            return Err(Error::damaged(format!("{count} items cannot fit in {left} bytes")));
        }
        Ok(count)
    }

    /// Takes a number of items that is stored as an int.
    #[inline]
    pub fn int_count(&mut self) -> Result<usize> {
        let stored = self.int()?;
        self.count(stored.into())
    }

    /// Runs `read` one level further down.
    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.depth += 1;
        self.limits.check_depth(self.depth)?;
        if self.depth > DEEPEST {
            let message = format!("nesting passes {DEEPEST} levels, the most that can be allowed");
            return Err(Error::new(ErrorKind::Limit, message));
        }
        let value = read(self)?;
        self.depth -= 1;
        Ok(value)
    }

    /// Runs `read`, and goes back to here if it fails. What it expanded still counts, which bounds
    /// the work of attempts inside attempts.
    pub fn attempt<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let (bytes, depth) = (self.bytes, self.depth);
        read(self).inspect_err(|_| (self.bytes, self.depth) = (bytes, depth))
    }

    /// Gives `visitor` a group whose members `read` decodes.
    pub fn group(
        &mut self,
        group: Group<'_>,
        visitor: &mut dyn Visitor,
        mut read: impl FnMut(&mut Self, &mut dyn Visitor) -> Result<()>,
    ) -> Result<()> {
        self.nested(|input| visitor.group(group, &mut |members| read(input, members)))
    }

    /// Gives `visitor` a list or a map of `count` items, each of which `read` decodes.
    pub fn items(
        &mut self,
        group: Group<'_>,
        count: usize,
        visitor: &mut dyn Visitor,
        mut read: impl FnMut(&mut Self, &mut dyn Visitor) -> Result<()>,
    ) -> Result<()> {
        self.group(group, visitor, |input, items| (0..count).try_for_each(|_| read(input, items)))
    }

    /// Counts `size` bytes that decoding makes beyond those that are stored. Together they may
    /// reach the record limit.
    #[inline]
    pub fn expand(&mut self, size: usize) -> Result<()> {
        self.expanded = self.expanded.saturating_add(size);
        self.limits.check_record("a decoded value", self.expanded as u64)
    }

    /// All that a decompressor gives, which counts as [expansion](Self::expand).
    pub fn inflate(&mut self, stream: impl Read) -> Result<Vec<u8>> {
        let room = self.limits.record.saturating_sub(self.expanded) as u64;
        let mut bytes = Vec::new();
        stream.take(room.saturating_add(1)).read_to_end(&mut bytes).map_err(Error::damaged)?;
        self.expand(bytes.len()).map(|()| bytes)
    }

    /// Has `read` decode all of `bytes`, under what is left of these limits.
    pub fn within<'b>(
        &mut self,
        bytes: &'b [u8],
        read: impl FnOnce(&mut Input<'b>) -> Result<()>,
    ) -> Result<()> {
        let mut inner =
            Input { bytes, limits: self.limits, depth: self.depth, expanded: self.expanded };
        let outcome = read(&mut inner);
        self.expanded = inner.expanded;
        outcome.and_then(|()| input::expect_end(inner.bytes))
    }
}

/// The error for a class or version inside a value that nothing here can read or skip.
pub fn unknown(what: impl std::fmt::Display) -> Error {
    Error::invalid(format_args!("it holds {what}, which is not built in"))
}
