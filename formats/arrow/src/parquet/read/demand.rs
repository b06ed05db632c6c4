//! About the most memory that one batch can take out of a page, found without decoding its values.
//!
//! A garbled page gives some figure here, and an error when arrow-rs decodes it.

use parquet::basic::{Encoding, Type};
use parquet::column::page::Page;
use parquet::schema::types::{ColumnDescPtr, ColumnDescriptor};

use crate::parquet::thrift::split_varint;

/// What a decoded value takes, besides the bytes of a string.
pub(super) fn value_size(column: &ColumnDescriptor) -> u64 {
    if column.physical_type() == Type::BYTE_ARRAY { 8 } else { column.type_length().max(16) as u64 }
}

/// Weighs the pages of one leaf.
pub(super) struct Scale {
    column: ColumnDescPtr,
    /// The length of each string in the dictionary.
    entries: Vec<u32>,
    longest: u64,
}

impl Scale {
    /// Gives `None` if the leaf takes the same in each row.
    pub fn new(column: ColumnDescPtr) -> Option<Self> {
        let varies = column.physical_type() == Type::BYTE_ARRAY || column.max_rep_level() > 0;
        varies.then_some(Self { column, entries: Vec::new(), longest: 0 })
    }

    fn has_strings(&self) -> bool {
        self.column.physical_type() == Type::BYTE_ARRAY
    }

    pub fn set_dictionary(&mut self, bytes: &[u8]) {
        if self.has_strings() {
            self.entries = lengths(bytes).collect();
            self.longest = self.entries.iter().max().map_or(0, |&length| length.into());
        }
    }

    /// The number of rows that start in a page.
    pub fn rows(&self, page: &Page) -> u64 {
        match self.column.max_rep_level() {
            0 => page.num_values().into(),
            _ => self.levels(page, true).map(|(rows, _)| u64::from(rows)).sum(),
        }
    }

    /// The demand of so many rows. A quick upper bound is given if it is `negligible`.
    pub fn demand(&self, page: &Page, rows: u64, negligible: u64) -> u64 {
        let (is_flat, each) = (self.column.max_rep_level() == 0, value_size(&self.column));
        let (all, (_, stored)) = (u64::from(page.num_values()), self.parts(page));
        let is_coded =
            matches!(page.encoding(), Encoding::RLE_DICTIONARY | Encoding::PLAIN_DICTIONARY);
        let text = |values: u64| if is_coded { values * self.longest } else { stored.len() as u64 };
        let bound = |values: u64| (values * each).saturating_add(text(values));
        let mut values = if is_flat { all.min(rows) } else { all };
        if !is_flat && bound(values) > negligible {
            values = heaviest(self.levels(page, rows >= 256), rows);
        }
        if bound(values) <= negligible {
            return bound(values);
        }
        let text = match (page.encoding(), stored) {
            _ if !self.has_strings() => 0,
            (Encoding::PLAIN, _) => heaviest(lengths(stored).map(|length| (1, length)), values),
            (_, [width, keys @ ..]) if is_coded => {
                let length = |key: u32| (1, self.entries.get(key as usize).map_or(0, |it| *it));
                let keys = runs(keys, *width, page.num_values())
                    .flat_map(|run| (0..run.count).map(move |index| run.bits(index, 1)));
                heaviest(keys.map(length), values)
            }
            // The lengths of the delta encodings are not worth decoding, so their strings count alike.
            _ => stored.len() as u64 * values / all.max(1),
        };
        (values * each).saturating_add(text)
    }

    /// Stretches of a repeated leaf, as the rows that start in each and its values. Only if
    /// `is_coarse` may one have parts of several rows, which is many times quicker.
    fn levels<'a>(&self, page: &'a Page, is_coarse: bool) -> impl Iterator<Item = (u32, u32)> + 'a {
        let width = i16::BITS - self.column.max_rep_level().leading_zeros();
        runs(self.parts(page).0, width as u8, page.num_values()).flat_map(move |run| {
            let are_flags = run.is_packed && width == 1 && is_coarse;
            let is_one_row = !run.is_packed && run.bits(0, 1) != 0;
            let step = if are_flags {
                u32::BITS
            } else if is_one_row {
                run.count.max(1)
            } else {
                1
            };
            (0..run.count).step_by(step as usize).map(move |index| {
                let values = step.min(run.count - index);
                match are_flags {
                    true => (values - run.bits(index, values).count_ones(), values),
                    false => ((run.bits(index, 1) == 0).into(), values),
                }
            })
        })
    }

    /// A page's repetition levels, and its values.
    fn parts<'a>(&self, page: &'a Page) -> (&'a [u8], &'a [u8]) {
        if let Page::DataPageV2 { buf, rep_levels_byte_len, def_levels_byte_len, .. } = page {
            let (repetitions, rest) = split(buf, *rep_levels_byte_len);
            return (repetitions, split(rest, *def_levels_byte_len).1);
        }
        let levels = |bytes, most| prefixed(bytes).filter(|_| most > 0).unwrap_or((&[], bytes));
        let (repetitions, rest) = levels(&page.buffer()[..], self.column.max_rep_level());
        (repetitions, levels(rest, self.column.max_def_level()).1)
    }
}

/// The greatest weight, when pairs of a count and a weight are summed until they count `step`. A
/// stretch of that count that starts anywhere weighs about twice as much at most.
fn heaviest(pairs: impl Iterator<Item = (u32, u32)>, step: u64) -> u64 {
    let (mut most, mut sum, mut counted) = (0, 0, 0);
    pairs.for_each(|(count, weight)| {
        if count > 0 && counted >= step {
            (most, sum, counted) = (most.max(sum), 0, 0);
        }
        (sum, counted) = (sum + u64::from(weight), counted + u64::from(count));
    });
    most.max(sum)
}

/// The lengths of plain strings.
fn lengths(mut bytes: &[u8]) -> impl Iterator<Item = u32> {
    std::iter::from_fn(move || {
        let (string, rest) = prefixed(bytes)?;
        bytes = rest;
        Some(string.len() as u32)
    })
}

/// Numbers of `width` bits that are packed together, or one that is repeated.
#[derive(Clone, Copy)]
struct Run<'a> {
    bytes: &'a [u8],
    width: u32,
    count: u32,
    is_packed: bool,
}

impl Run<'_> {
    /// The bits of `count` numbers, which must fit.
    #[inline]
    fn bits(&self, index: u32, count: u32) -> u32 {
        let start = if self.is_packed { u64::from(index) * u64::from(self.width) } else { 0 };
        let rest = self.bytes.get((start / 8) as usize..).unwrap_or_default();
        let short = || rest.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte));
        let word = rest.first_chunk().map_or_else(short, |word| u64::from_le_bytes(*word));
        (word >> (start % 8) & ((1 << (count * self.width)) - 1)) as u32
    }
}

/// The runs that hold the first `left` numbers of Parquet's hybrid encoding.
fn runs(mut rest: &[u8], width: u8, mut left: u32) -> impl Iterator<Item = Run<'_>> {
    let width = u32::from(width).min(u32::BITS);
    std::iter::from_fn(move || {
        let (header, bytes) = split_varint(rest)?;
        let (is_packed, count) = (header & 1 == 1, (header >> 1) as u32);
        let size = if is_packed { count.saturating_mul(width) } else { width.div_ceil(8) };
        let count = count.saturating_mul(if is_packed { 8 } else { 1 }).min(left);
        (rest, left) = (split(bytes, size).1, left - count);
        Some(Run { bytes, width, count, is_packed })
    })
}

/// Bytes that follow their length, and the rest.
fn prefixed(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    bytes.split_first_chunk().map(|(length, rest)| split(rest, u32::from_le_bytes(*length)))
}

fn split(bytes: &[u8], length: u32) -> (&[u8], &[u8]) {
    bytes.split_at(bytes.len().min(length as usize))
}
