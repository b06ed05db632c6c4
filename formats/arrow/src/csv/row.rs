//! Cuts one row into fields.
//!
//! The `csv` crates do not tell `""` from an empty field, and they accept a quote that is never
//! closed or is followed by more text. Each of those would change values silently.

use memchr::{memchr, memchr_iter, memchr2};
use seqmill_core::Result;

use super::bad_line;

const MAX_FIELDS: usize = 100_000;

/// What ends a field.
#[derive(Clone, Copy, Debug)]
pub(super) struct Syntax {
    pub delimiter: u8,
    /// A line feed, which carriage returns may precede, or else a carriage return.
    pub line_end: u8,
}

/// The fields of one row, without their quotes.
#[derive(Debug, Default)]
pub(super) struct Row {
    bytes: Vec<u8>,
    /// Where each field ends, and whether it was quoted.
    fields: Vec<(usize, bool)>,
    line: u64,
    /// The line breaks inside quotes.
    breaks: u64,
}

impl Row {
    /// The number of fields.
    pub fn len(&self) -> usize {
        self.fields.len()
    }

    /// Whether every field is [null](Self::is_null).
    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty() && self.fields.iter().all(|&(_, is_quoted)| !is_quoted)
    }

    /// One field.
    ///
    /// # Panics
    /// If there is no such field.
    #[inline]
    pub fn get(&self, index: usize) -> &[u8] {
        let start = index.checked_sub(1).map_or(0, |before| self.fields[before].0);
        &self.bytes[start..self.fields[index].0]
    }

    /// Whether a field is empty and has no quotes.
    #[inline]
    pub fn is_null(&self, index: usize) -> bool {
        !self.is_quoted(index) && self.get(index).is_empty()
    }

    /// The line on which the row starts, counted from 1.
    pub fn line(&self) -> u64 {
        self.line
    }

    pub(super) fn is_quoted(&self, index: usize) -> bool {
        self.fields[index].1
    }

    pub(super) fn last_line(&self) -> u64 {
        self.line + self.breaks
    }

    pub(super) fn size(&self) -> usize {
        self.bytes.len() + 4 * self.len()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &[u8]> {
        (0..self.len()).map(|index| self.get(index))
    }

    pub(super) fn check_utf8(&self) -> Result<()> {
        if self.bytes.is_ascii() || self.iter().all(|field| str::from_utf8(field).is_ok()) {
            return Ok(());
        }
        Err(bad_line(self.line, "the text is not UTF-8")
            .with_hint("save it as UTF-8, or convert it, as with iconv -f windows-1252"))
    }

    /// Whether the line holds nothing, or nothing but spaces.
    pub(super) fn is_blank(&self) -> bool {
        matches!(self.fields[..], [(_, false)]) && self.bytes.trim_ascii().is_empty()
    }

    /// Reads the row at the start of `text` and gives its length, or `None` if it needs more text.
    /// `is_last` says that there is no more.
    pub(super) fn parse(
        &mut self,
        text: &[u8],
        is_last: bool,
        syntax: Syntax,
        line: u64,
    ) -> Result<Option<usize>> {
        self.bytes.clear();
        self.fields.clear();
        (self.line, self.breaks) = (line, 0);
        let (mut rest, Syntax { delimiter, line_end }) = (text, syntax);
        loop {
            let is_quoted = rest.first() == Some(&b'"');
            let opened = self.last_line();
            rest = match is_quoted {
                false => self.plain_field(rest, syntax)?,
                true => match self.quoted_field(&rest[1..], line_end) {
                    Some(rest) => rest,
                    None if is_last => return Err(bad_line(opened, "a quote is never closed")),
                    None => return Ok(None),
                },
            };
            self.fields.push((self.bytes.len(), is_quoted));
            if rest.first() == Some(&delimiter) {
                if self.len() == MAX_FIELDS {
                    return Err(bad_line(line, format!("there are over {MAX_FIELDS} fields")));
                }
                rest = &rest[1..];
                continue;
            }
            while line_end == b'\n' && rest.starts_with(b"\r") {
                rest = &rest[1..];
            }
            return match rest {
                [] => Ok(is_last.then_some(text.len())),
                [next, after @ ..] if *next == line_end => Ok(Some(text.len() - after.len())),
                _ => {
                    let cause = "a quoted field is not closed, or text follows its closing quote";
                    Err(bad_line(opened, cause).with_hint("double any quote inside it"))
                }
            };
        }
    }

    #[inline]
    fn plain_field<'a>(&mut self, text: &'a [u8], syntax: Syntax) -> Result<&'a [u8]> {
        let mut end = memchr2(syntax.delimiter, syntax.line_end, text).unwrap_or(text.len());
        while text[..end].ends_with(b"\r") && text.get(end) != Some(&syntax.delimiter) {
            end -= 1;
        }
        let (field, rest) = text.split_at(end);
        let hides_quote = field.starts_with(b" ") && field.trim_ascii_start().starts_with(b"\"");
        if hides_quote && syntax.delimiter != b'\t' {
            let cause = "a space stands before a quote, so the quote may or may not be data";
            return Err(bad_line(self.last_line(), cause).with_hint("remove the space"));
        }
        self.bytes.extend_from_slice(field);
        Ok(rest)
    }

    /// Takes a field up to its closing quote, and gives what follows that.
    fn quoted_field<'a>(&mut self, mut text: &'a [u8], line_end: u8) -> Option<&'a [u8]> {
        loop {
            let (part, rest) = text.split_at(memchr(b'"', text)?);
            self.breaks += memchr_iter(line_end, part).count() as u64;
            self.bytes.extend_from_slice(part);
            let Some(after) = rest.strip_prefix(b"\"\"") else { return Some(&rest[1..]) };
            self.bytes.push(b'"');
            text = after;
        }
    }
}
