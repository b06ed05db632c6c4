//! Printing each record with its file and offset.

use std::io::Write;

use seqmill_core::{Printable, Record};
use seqmill_dataset::{Failure, Item, PrintedLines, Source, Step};

use super::print::{Printer, is_line};
use super::{Style, View, safe_json};

/// Prints records whose keys end in their offsets, as [`Selection::with_offsets`](super::Selection) gives them.
pub(super) struct Labelled {
    printer: Printer,
    /// What comes before the offset.
    label: String,
    is_json: bool,
    /// Whether the offset is the key itself, as it is for a line.
    is_key: bool,
}

impl Labelled {
    pub fn new(printer: Printer, source: &Source, style: Style) -> Self {
        let (is_json, is_key) = (style.format == View::Json, is_line(source));
        let label = match is_json {
            true => {
                format!(r#"{{"_file":{},"_offset":"#, safe_json(&source.path.to_string_lossy()))
            }
            false => format!("{}\t", Printable::path(&source.path)),
        };
        Self { printer, label, is_json, is_key }
    }
}

impl Step for Labelled {
    type Part = PrintedLines;

    fn add(&self, lines: &mut PrintedLines, item: Item<'_>) -> Result<(), Failure> {
        let Item::Record(record) = item else { return self.printer.add(lines, item) };
        let Some((key, &offset)) = record.key.split_last_chunk() else {
            return self.printer.add(lines, item);
        };
        let (offset, start) = (u64::from_be_bytes(offset), lines.text.len());
        let key = if self.is_key { record.key } else { key };
        let first_row = lines.batched_ends.len();
        let added = self.printer.add(lines, Item::Record(Record::new(key, record.value)));
        let (printed, mut ends) =
            (lines.text.split_off(start), lines.batched_ends.split_off(first_row));
        let is_batch = !ends.is_empty();
        if !is_batch && !printed.is_empty() {
            ends.push(start + printed.len());
        }
        let mut rest = &printed[..];
        for end in ends {
            let (row, after) = rest.split_at(rest.len() - (start + printed.len() - end));
            write!(lines.text, "{}{offset}{}", self.label, if self.is_json { ',' } else { '\t' })
                .map_err(seqmill_core::Error::from)?;
            lines.text.extend_from_slice(&row[usize::from(self.is_json)..]);
            lines.batched_ends.extend(is_batch.then_some(lines.text.len()));
            rest = after;
        }
        added
    }
}
