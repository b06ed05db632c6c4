//! Rows as lines of text.

use std::sync::Arc;

use seqmill_core::{Changes, Record, Result};
use seqmill_schema::{Members, PairDecoder};

use super::RowDecoder;
use crate::{Failure, Item, Step};

/// What a row's line holds.
pub trait LineStyle: Send + Sync + 'static {
    /// Leaves out the columns that [`print_row`](Self::print_row) is not to be given.
    fn choose(&self, _decoder: &mut RowDecoder) {}

    /// Appends a row that is nothing but a key and a value, which is the common case.
    fn print_pair(&self, pairs: &PairDecoder, record: Record<'_>, out: &mut Vec<u8>) -> Result<()>;

    /// Appends any other row `of` a decoder. `columns` gives a visitor their names and values.
    fn print_row(
        &self,
        of: &RowDecoder,
        columns: &mut Members<'_>,
        out: &mut Vec<u8>,
    ) -> Result<()>;
}

/// The [`Step`] that prints the rows of one file.
pub struct LineFormatter {
    decoder: RowDecoder,
    style: Arc<dyn LineStyle>,
}

/// Neighbouring lines.
#[derive(Debug, Default)]
pub struct PrintedLines {
    /// The lines, each with its line feed.
    pub text: Vec<u8>,
    /// The number of rows.
    pub rows: u64,
    /// The values that were changed on the way.
    pub changes: Changes,
    /// Where each line ends in `text`, if the records are batches of rows. A line of text may hold
    /// line feeds, so these cannot be found afterwards.
    pub batched_ends: Vec<usize>,
}

impl PrintedLines {
    /// Forgets the lines, and adds their counts to `rows` and `changes`.
    pub fn clear_into(&mut self, rows: &mut u64, changes: &mut Changes) {
        self.text.clear();
        self.batched_ends.clear();
        *rows += std::mem::take(&mut self.rows);
        changes.merge(&std::mem::take(&mut self.changes));
    }
}

impl LineFormatter {
    /// Prints in `style`.
    pub fn new(mut decoder: RowDecoder, style: Arc<dyn LineStyle>) -> Self {
        if decoder.plain_pairs().is_none() {
            style.choose(&mut decoder);
        }
        Self { decoder, style }
    }
}

/// Appends the line that `print` makes, or nothing if it fails.
#[inline]
fn add_line(out: &mut Vec<u8>, print: impl FnOnce(&mut Vec<u8>) -> Result<()>) -> Result<()> {
    let start = out.len();
    print(out).inspect_err(|_| out.truncate(start)).map(|()| out.push(b'\n'))
}

impl Step for LineFormatter {
    type Part = PrintedLines;

    #[inline]
    fn add(&self, lines: &mut PrintedLines, item: Item<'_>) -> Result<(), Failure> {
        let (PrintedLines { text, rows, changes, batched_ends }, Self { decoder, style }) =
            (lines, self);
        if let (Item::Record(record), Some(pairs)) = (item, decoder.plain_pairs()) {
            add_line(text, |out| style.print_pair(pairs, record, out))?;
            *rows += 1;
            return Ok(());
        }
        decoder.for_each_row(item, changes, &mut |columns| {
            add_line(text, |out| style.print_row(decoder, columns, out))?;
            *rows += 1;
            batched_ends.extend(decoder.holds_batches().then_some(text.len()));
            Ok(())
        })
    }
}
