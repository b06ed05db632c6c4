//! Rows as TextOutputFormat writes them.

use memchr::{memchr2, memmem};
use seqmill_core::{Error, Record, Result};
use seqmill_schema::{Members, PairDecoder, RowStyle, Shape, TextRow};

use crate::{LineStyle, RowDecoder};

/// Columns with a separator between them, and without a key or a value that is a NullWritable.
pub(super) struct Separated {
    separator: Vec<u8>,
    /// Writes a separator or a line break inside a column as it is, instead of failing.
    allow_separators: bool,
}

impl Separated {
    pub fn new(separator: Vec<u8>, allow_separators: bool) -> Result<Self> {
        match separator.is_empty() {
            true => Err(Error::usage("a separator cannot be empty")),
            false => Ok(Self { separator, allow_separators }),
        }
    }

    /// A reader cuts a line at every separator, but leaves a value that `takes_rest` whole.
    #[inline]
    fn print(
        &self,
        out: &mut Vec<u8>,
        (is_table, takes_rest): (bool, bool),
        print: impl FnOnce(&mut TextRow<'_>) -> Result<()>,
    ) -> Result<()> {
        let start = out.len();
        let mut row = TextRow::new(out, &self.separator, RowStyle::Exact, is_table);
        print(&mut row)?;
        let (columns, last_column) = (row.columns(), row.last_column() - start);
        let line = &out[start..];
        let fault = if self.allow_separators {
            return Ok(());
        } else if memchr2(b'\n', b'\r', line).is_some() {
            "a line break would turn this record into two"
        } else if columns > 1 && !self.cuts_as_written(line, columns - 1, last_column, takes_rest) {
            "a key or a column holds the separator, so the fields would shift"
        } else {
            return Ok(());
        };
        Err(Error::invalid(fault)
            .with_hint("JSON can hold it")
            .with_remedy("to=json", "writes that")
            .with_remedy("allow_separators", "writes it as it is"))
    }

    /// Whether the last of `count` separators ends at `last_column`, with no other that a reader heeds.
    #[inline]
    fn cuts_as_written(
        &self,
        line: &[u8],
        count: usize,
        last_column: usize,
        takes_rest: bool,
    ) -> bool {
        let heeded = if takes_rest { &line[..last_column] } else { line };
        match &self.separator[..] {
            [single] => heeded.iter().filter(|&byte| byte == single).count() == count,
            separator => {
                let ends: Vec<_> =
                    memmem::find_iter(heeded, separator).map(|at| at + separator.len()).collect();
                ends.len() == count && ends.last() == Some(&last_column)
            }
        }
    }
}

impl LineStyle for Separated {
    fn choose(&self, decoder: &mut RowDecoder) {
        decoder.leave_out_null_sides();
    }

    fn print_pair(&self, pairs: &PairDecoder, record: Record<'_>, out: &mut Vec<u8>) -> Result<()> {
        self.print(out, (false, true), |row| {
            for (side, bytes) in [record.key, record.value].into_iter().enumerate() {
                if !(pairs.is_null(side) && bytes.is_empty()) {
                    pairs.print(side, bytes, row)?;
                }
            }
            Ok(())
        })
    }

    fn print_row(
        &self,
        of: &RowDecoder,
        columns: &mut Members<'_>,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let names = || of.columns().map(|(name, _)| name);
        // Text gives back keys and values, whose bytes it spells in hex, whatever they came through.
        let is_pairs = of.is_pairs()
            || (of.columns().any(|(_, shape)| *shape == Shape::Bytes)
                && names().all(|name| name == "key" || name == "value"));
        self.print(out, (!is_pairs, names().eq(["key", "value"])), |row| columns(row))
    }
}
