//! A record as columns of text.

use seqmill_core::Result;

use super::{JavaText, Json, json, print_scalar};
use crate::{Group, Members, Scalar, Visitor};

/// What a [`TextRow`] does with bytes that are not UTF-8.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RowStyle {
    /// All is valid UTF-8, as `hadoop fs -text` prints it.
    Display,
    /// Text keeps its bytes, as TextOutputFormat writes it.
    Exact,
    /// Binary data keeps its bytes too.
    Payload,
}

/// Prints each value as a column, and each field of an outermost struct too.
#[derive(Debug)]
pub struct TextRow<'a> {
    out: &'a mut Vec<u8>,
    separator: &'a [u8],
    style: RowStyle,
    hive: bool,
    in_struct: bool,
    columns: usize,
    last_column: usize,
}

impl<'a> TextRow<'a> {
    /// Appends to `out`. With `hive`, null is `\N`, binary data is base64 and nested values are JSON.
    #[inline]
    pub fn new(out: &'a mut Vec<u8>, separator: &'a [u8], style: RowStyle, hive: bool) -> Self {
        let last_column = out.len();
        Self { out, separator, style, hive, in_struct: false, columns: 0, last_column }
    }

    /// The number of columns so far.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// Where the last column starts in the output.
    pub fn last_column(&self) -> usize {
        self.last_column
    }

    #[inline]
    fn next(&mut self) -> &mut Vec<u8> {
        match self.separator {
            _ if self.columns == 0 => {}
            &[byte] => self.out.push(byte),
            longer => self.out.extend_from_slice(longer),
        }
        self.columns += 1;
        self.last_column = self.out.len();
        self.out
    }
}

impl Visitor for TextRow<'_> {
    #[inline]
    fn scalar(&mut self, value: Scalar<'_>) -> Result<()> {
        let (style, hive) = (self.style, self.hive);
        let out = self.next();
        match value {
            Scalar::Text(br"\N") if hive && style == RowStyle::Exact => {
                return Err(seqmill_core::Error::invalid(
                    r"the text \N would be read back as null",
                )
                .with_remedy("to=json", "tells the two apart"));
            }
            Scalar::Text(text) if style != RowStyle::Display => out.extend_from_slice(text),
            Scalar::Null if hive => out.extend_from_slice(br"\N"),
            Scalar::Bytes(bytes) if hive => json::print_base64(out, bytes),
            Scalar::Bytes(bytes) if style == RowStyle::Payload => out.extend_from_slice(bytes),
            other => print_scalar(out, other),
        }
        Ok(())
    }

    fn group(&mut self, group: Group<'_>, members: &mut Members<'_>) -> Result<()> {
        if self.hive {
            return Json::new(self.next()).group(group, members);
        }
        if group != Group::Struct || self.in_struct {
            return JavaText::new(self.next()).group(group, members);
        }
        self.in_struct = true;
        members(self)?;
        self.in_struct = false;
        Ok(())
    }

    fn java_text(&mut self) -> Option<&mut Vec<u8>> {
        Some(self.next())
    }

    #[inline]
    fn row_style(&self) -> Option<RowStyle> {
        Some(self.style)
    }
}
