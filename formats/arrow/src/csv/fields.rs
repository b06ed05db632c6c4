use std::fmt;
use std::io::{Cursor, Read};

use seqmill_core::{KIB, Limits, Result};

use super::row::Syntax;
use super::utf16::Utf16;
use super::{BYTE_ORDER_MARK, Dialect, EmptyRows, Row, bad_line, check_delimiter, delimiter};

const READ_SIZE: usize = 256 * KIB;

/// Reads rows of fields, a header like any other. Rows may differ in width, and hold any bytes.
///
/// A blank line is skipped, unless the first row has one field. Then it is a null.
pub(super) struct Fields {
    input: Box<dyn Read + Send>,
    text: Vec<u8>,
    /// How much of `text` has been read.
    start: usize,
    has_ended: bool,
    syntax: Syntax,
    empty_rows: EmptyRows,
    limits: Limits,
    row: Row,
    next_line: u64,
    /// Known from the first row on, unless the user has said.
    has_one_column: Option<bool>,
}

impl Fields {
    /// Finds the encoding and the delimiter.
    pub fn open(
        input: impl Read + Send + 'static,
        dialect: Dialect,
        limits: &Limits,
    ) -> Result<Self> {
        let mut fields = Self {
            input: as_utf8(input)?,
            text: Vec::new(),
            start: 0,
            has_ended: false,
            syntax: Syntax { delimiter: b',', line_end: b'\n' },
            empty_rows: dialect.empty_rows,
            limits: *limits,
            row: Row::default(),
            next_line: 1,
            has_one_column: None,
        };
        fields.read_more()?;
        if fields.text.iter().take(4).any(|&byte| byte == 0) {
            return Err(bad_line(1, "there are NUL bytes, as in a binary file or in UTF-16")
                .with_hint("save it as CSV in UTF-8"));
        }
        let line_end = delimiter::line_end(&fields.text);
        let delimiter = match (delimiter::stated(&fields.text), dialect.delimiter) {
            (Some((delimiter, length)), _) => {
                (fields.start, fields.next_line) = (length, 2);
                delimiter
            }
            (None, Some(delimiter)) => delimiter,
            (None, None) => delimiter::find(&fields.text, fields.has_ended, line_end)?,
        };
        fields.syntax = Syntax { delimiter: check_delimiter(delimiter)?, line_end };
        Ok(fields)
    }

    /// The next row, or `None` at the end.
    pub fn next_row(&mut self) -> Result<Option<&Row>> {
        while self.parse_row()? {
            if self.is_wanted()? {
                return Ok(Some(&self.row));
            }
        }
        Ok(None)
    }

    /// Says that the file has one column and no header, so that it may start with nulls.
    pub(super) fn keep_leading_nulls(&mut self) {
        self.has_one_column = Some(true);
    }

    pub(super) fn delimiter(&self) -> u8 {
        self.syntax.delimiter
    }

    /// The row that was last given.
    pub(super) fn row(&self) -> &Row {
        &self.row
    }

    fn is_wanted(&mut self) -> Result<bool> {
        let row = &self.row;
        if row.is_blank() && self.has_one_column != Some(true) {
            return Ok(false);
        }
        match self.empty_rows {
            EmptyRows::Skip if row.is_empty() => return Ok(false),
            EmptyRows::Refuse if row.is_empty() && row.len() > 1 => {
                let cause = "a row of only delimiters may be an empty row or a row of nulls";
                return Err(bad_line(row.line(), cause)
                    .with_remedy("empty_rows=skip", "leaves such rows out")
                    .with_remedy("empty_rows=keep", "keeps them"));
            }
            _ => {}
        }
        self.has_one_column.get_or_insert(row.len() == 1);
        Ok(true)
    }

    fn parse_row(&mut self) -> Result<bool> {
        loop {
            let (rest, line) = (&self.text[self.start..], self.next_line);
            if rest.is_empty() && self.has_ended {
                return Ok(false);
            }
            let length = self.row.parse(rest, self.has_ended, self.syntax, line)?;
            let what = format_args!("line {line}: a row, or a quote that is never closed,");
            self.limits.check_record(what, length.unwrap_or(rest.len()) as u64)?;
            if let Some(length) = length {
                self.start += length;
                self.next_line = self.row.last_line() + 1;
                return Ok(true);
            }
            self.read_more()?;
        }
    }

    fn read_more(&mut self) -> Result<()> {
        self.text.drain(..std::mem::take(&mut self.start));
        // A long row is parsed anew each time, so the text doubles.
        let room = self.limits.record.saturating_sub(self.text.len());
        let wanted = self.text.len().min(room).max(READ_SIZE);
        self.text.reserve_exact(wanted);
        self.has_ended =
            (&mut self.input).take(wanted as u64).read_to_end(&mut self.text)? < wanted;
        Ok(())
    }
}

impl fmt::Debug for Fields {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Fields").field("next_line", &self.next_line).finish_non_exhaustive()
    }
}

/// Text without its byte order mark, and in UTF-8 if that mark was one of UTF-16.
pub fn as_utf8(mut input: impl Read + Send + 'static) -> Result<Box<dyn Read + Send>> {
    let mut start = Vec::new();
    input.by_ref().take(BYTE_ORDER_MARK.len() as u64).read_to_end(&mut start)?;
    let after = |length: usize| Cursor::new(start[length..].to_vec()).chain(input);
    Ok(match start[..] {
        [0xff, 0xfe, ..] => Box::new(Utf16::new(after(2), u16::from_le_bytes)),
        [0xfe, 0xff, ..] => Box::new(Utf16::new(after(2), u16::from_be_bytes)),
        _ if start == BYTE_ORDER_MARK => Box::new(after(start.len())),
        _ => Box::new(after(0)),
    })
}
