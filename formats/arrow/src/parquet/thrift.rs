//! Enough of Thrift's compact protocol to find the parts of a footer and of a page's header.
//!
//! Decoded, a footer takes ten times its stored size, and it grows with the rows. So the reader and
//! the writer keep it encoded, and hand arrow-rs one row group at a time.

use std::ops::Range;

use parquet::arrow::ARROW_SCHEMA_META_KEY;
use seqmill_core::{Error, Limits, Result};

const I32: u8 = 5;
const BINARY: u8 = 8;
const LIST: u8 = 9;
pub(super) const STRUCT: u8 = 12;
/// Parquet's own structs nest less than half as deep.
const MAX_DEPTH: usize = 32;

/// Where the parts of an encoded `FileMetaData` are.
#[derive(Debug, Default)]
pub(super) struct Outline {
    /// The number of rows.
    pub rows: Range<usize>,
    /// The list of row groups, with the count before them.
    pub list: Range<usize>,
    pub groups: Vec<Range<usize>>,
    /// The text of the [hint](super::hint), which is empty if there is none.
    pub hint: Range<usize>,
}

impl Outline {
    pub fn of(footer: &[u8], limits: &Limits) -> Result<Self> {
        let mut outline = Self::default();
        Cursor::new(footer).fields(|cursor, id, kind| {
            let start = cursor.position;
            match (id, kind) {
                (2, LIST) => cursor.check_schema(limits)?,
                (4, LIST) => {
                    for _ in 0..cursor.list()?.0 {
                        let start = cursor.position;
                        cursor.skip(STRUCT, 0)?;
                        outline.groups.push(start..cursor.position);
                    }
                    outline.list = start..cursor.position;
                }
                (5, LIST) => outline.hint = cursor.value_of(ARROW_SCHEMA_META_KEY)?,
                _ => cursor.skip(kind, 0)?,
            }
            if id == 3 {
                outline.rows = start..cursor.position;
            }
            Ok(())
        })?;
        if outline.rows.is_empty() || outline.list.start < outline.rows.end {
            return Err(broken());
        }
        Ok(outline)
    }
}

/// The size that the page with this header claims to have once decompressed.
pub(super) fn page_size(header: &[u8]) -> Result<u64> {
    let mut cursor = Cursor::new(header);
    let _page_type = cursor.next_i32()?;
    cursor.next_i32().map(|size| size as u64)
}

/// Appends the first of `pages` with a checksum in its header, which arrow-rs reads but cannot
/// write. Gives the length of the page as it was.
pub(super) fn push_summed_page(out: &mut Vec<u8>, pages: &[u8]) -> Result<usize> {
    /// What a field's first byte gains when its id is one further from the previous field's.
    const NEXT_ID: u8 = 0x10;
    let mut cursor = Cursor::new(pages);
    let (_page_type, _size, stored_size) =
        (cursor.next_i32()?, cursor.next_i32()?, cursor.next_i32()?);
    let gap = cursor.position;
    cursor.skip(STRUCT, 0)?;
    let body = cursor.position;
    cursor.advance(stored_size as u64)?;

    let sum = crc32fast::hash(&pages[body..cursor.position]) as i32;
    out.extend(&pages[..gap]);
    out.push(NEXT_ID | I32);
    push_varint(out, u64::from(((sum << 1) ^ (sum >> 31)) as u32));
    out.push(pages[gap].checked_sub(NEXT_ID).filter(|&it| it >= NEXT_ID).ok_or_else(broken)?);
    out.extend(&pages[gap + 1..cursor.position]);
    Ok(cursor.position)
}

/// The number at the start of `bytes`, and the rest.
pub(super) fn split_varint(bytes: &[u8]) -> Option<(u64, &[u8])> {
    let mut cursor = Cursor::new(bytes);
    cursor.varint().ok().map(|number| (number, &bytes[cursor.position..]))
}

pub(super) fn push_varint(out: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}

/// Starts a list of `count` structs.
pub(super) fn push_list(out: &mut Vec<u8>, count: usize) {
    out.push((count.min(15) as u8) << 4 | STRUCT);
    if count >= 15 {
        push_varint(out, count as u64);
    }
}

struct Cursor<'a> {
    bytes: &'a [u8],
    position: usize,
}

impl<'a> Cursor<'a> {
    fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, position: 0 }
    }

    fn advance(&mut self, count: u64) -> Result<()> {
        if count > (self.bytes.len() - self.position) as u64 {
            return Err(broken());
        }
        self.position += count as usize;
        Ok(())
    }

    fn byte(&mut self) -> Result<u8> {
        self.advance(1).map(|()| self.bytes[self.position - 1])
    }

    fn varint(&mut self) -> Result<u64> {
        let mut number = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.byte()?;
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(number);
            }
        }
        Err(broken())
    }

    fn number(&mut self) -> Result<i64> {
        self.varint().map(|zigzag| (zigzag >> 1) as i64 ^ -((zigzag & 1) as i64))
    }

    /// The id and the type of the next field, or `None` at the end of a struct.
    fn field(&mut self, last_id: i64) -> Result<Option<(i64, u8)>> {
        Ok(match self.byte()? {
            0 => None,
            kind @ ..0x10 => Some((self.number()?, kind)),
            both => Some((last_id.wrapping_add((both >> 4).into()), both & 0xf)),
        })
    }

    /// The value of the next field, which must be a 32-bit integer.
    fn next_i32(&mut self) -> Result<i64> {
        match self.field(0)? {
            Some((_, I32)) => self.number(),
            _ => Err(broken()),
        }
    }

    /// Calls `take` at the value of each field of a struct.
    fn fields(&mut self, mut take: impl FnMut(&mut Self, i64, u8) -> Result<()>) -> Result<()> {
        let mut last_id = 0;
        while let Some((id, kind)) = self.field(last_id)? {
            take(self, id, kind)?;
            last_id = id;
        }
        Ok(())
    }

    /// The count and the type of a list's items.
    fn list(&mut self) -> Result<(u64, u8)> {
        let both = self.byte()?;
        Ok((if both >> 4 == 15 { self.varint()? } else { (both >> 4).into() }, both & 0xf))
    }

    fn binary(&mut self) -> Result<Range<usize>> {
        let (length, start) = (self.varint()?, self.position);
        self.advance(length).map(|()| start..self.position)
    }

    /// Passes a list of keys and values, and says where the value of one key is.
    fn value_of(&mut self, wanted: &str) -> Result<Range<usize>> {
        let mut found = 0..0;
        for _ in 0..self.list()?.0 {
            let (mut key, mut value) = (0..0, 0..0);
            self.fields(|cursor, id, kind| match (id, kind) {
                (1, BINARY) => cursor.binary().map(|place| key = place),
                (2, BINARY) => cursor.binary().map(|place| value = place),
                _ => cursor.skip(kind, 0),
            })?;
            if self.bytes[key] == *wanted.as_bytes() {
                found = value;
            }
        }
        Ok(found)
    }

    fn skip(&mut self, kind: u8, depth: usize) -> Result<()> {
        match kind {
            _ if depth > MAX_DEPTH => Err(broken()),
            // A field's type holds its truth.
            1 | 2 => Ok(()),
            3 => self.advance(1),
            4..=6 => self.varint().map(drop),
            7 => self.advance(8),
            BINARY => self.binary().map(drop),
            LIST => match self.list()? {
                (count, 1 | 2) => self.advance(count),
                (count, kind) => (0..count).try_for_each(|_| self.skip(kind, depth + 1)),
            },
            STRUCT => self.fields(|cursor, _, kind| cursor.skip(kind, depth + 1)),
            _ => Err(broken()),
        }
    }

    /// Passes the schema, a tree in preorder, which arrow-rs reads by recursion and on trust.
    fn check_schema(&mut self, limits: &Limits) -> Result<()> {
        const NUM_CHILDREN: i64 = 5;
        // For each open group, the children that are yet to come.
        let mut open: Vec<u64> = Vec::new();
        for _ in 0..self.list()?.0 {
            if let Some(siblings) = open.last_mut() {
                *siblings -= 1;
            }
            self.fields(|cursor, id, kind| match id {
                NUM_CHILDREN => cursor.number().map(|count| open.push(count as u64)),
                _ => cursor.skip(kind, 0),
            })?;
            // A list or a map is two groups.
            limits.check_depth(open.len().saturating_sub(1) / 2)?;
            while open.pop_if(|children| *children == 0).is_some() {}
        }
        if open.is_empty() { Ok(()) } else { Err(broken()) }
    }
}

fn broken() -> Error {
    Error::damaged("Parquet's metadata is garbled")
}
