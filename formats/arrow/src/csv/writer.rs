use std::io::Write;

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use seqmill_core::{Error, KIB, Result};
use seqmill_schema::{Group, Json, Members, Scalar, Visitor};

use super::delimiter::CANDIDATES;
use super::{BYTE_ORDER_MARK, check_delimiter};
use crate::batches::check_fits;
use crate::failure::in_column;
use crate::{BatchWriter, shape_of, visit_value};

const WRITE_SIZE: usize = 256 * KIB;

/// Writes CSV in UTF-8, with a line feed after each row.
///
/// A null is an empty field and the empty string is `""`. Other values are spelled as in JSON, and
/// those with parts are JSON.
#[derive(Debug)]
pub struct Writer<W> {
    output: W,
    written: u64,
    schema: SchemaRef,
    lines: Lines,
}

impl<W: Write + Send> Writer<W> {
    /// Starts the output, with the names of the columns if it `has_header`.
    pub fn new(output: W, schema: SchemaRef, delimiter: u8, has_header: bool) -> Result<Self> {
        schema.fields().iter().try_for_each(|field| shape_of(field).map(drop))?;
        let delimiter = check_delimiter(delimiter)?;
        let mut lines = Lines { text: Vec::new(), delimiter, quotes_candidates: true };
        if has_header && !schema.fields().is_empty() {
            // A reader takes such a column for one that a spreadsheet left behind.
            if schema.fields().iter().skip(1).any(|field| field.name().is_empty()) {
                return Err(Error::invalid("a column has no name, so it would not be read back")
                    .with_remedy("columns", "chooses the others"));
            }
            for field in schema.fields() {
                lines.add_field(|cell| cell.scalar(Scalar::Text(field.name().as_bytes())))?;
            }
            lines.end_row(schema.fields().len());
        }
        Ok(Self { output, written: 0, schema, lines })
    }

    fn flush(&mut self) -> Result<()> {
        self.output.write_all(&self.lines.text)?;
        self.written += self.lines.text.len() as u64;
        self.lines.text.clear();
        Ok(())
    }
}

impl<W: Write + Send> BatchWriter<W> for Writer<W> {
    fn write(&mut self, batch: RecordBatch) -> Result<()> {
        check_fits(&batch, &self.schema)?;
        for row in 0..batch.num_rows() {
            for (column, field) in batch.columns().iter().zip(self.schema.fields()) {
                self.lines
                    .add_field(|cell| visit_value(column, field, row, cell))
                    .map_err(in_column(field.name()))?;
            }
            self.lines.end_row(batch.num_columns());
            if self.lines.text.len() >= WRITE_SIZE {
                self.flush()?;
            }
        }
        Ok(())
    }

    fn stored_size(&self) -> u64 {
        self.written + self.lines.text.len() as u64
    }

    fn finish(mut self: Box<Self>) -> Result<W> {
        self.flush()?;
        Ok(self.output)
    }
}

#[derive(Debug)]
struct Lines {
    text: Vec<u8>,
    delimiter: u8,
    /// Set wherever a reader looks for the delimiter: in the first row, and in a lone column.
    quotes_candidates: bool,
}

impl Lines {
    /// Adds the field that `write` appends, in quotes if it needs them, and a delimiter.
    fn add_field(&mut self, write: impl FnOnce(&mut Cell<'_>) -> Result<()>) -> Result<()> {
        let start = self.text.len();
        let mut cell = Cell { text: &mut self.text, is_null: false };
        write(&mut cell)?;
        if !cell.is_null && self.needs_quotes(&self.text[start..]) {
            for part in self.text.split_off(start).split(|&byte| byte == b'"') {
                self.text.push(b'"');
                self.text.extend_from_slice(part);
                self.text.push(b'"');
            }
        }
        self.text.push(self.delimiter);
        Ok(())
    }

    fn needs_quotes(&self, field: &[u8]) -> bool {
        let is_special = |byte: u8| (byte == self.delimiter) | (byte == b'"') | (byte < b' ');
        field.trim_ascii().is_empty()
            || field.iter().fold(false, |found, &byte| found | is_special(byte))
            || self.quotes_candidates
                && (field.iter().any(|byte| CANDIDATES.contains(byte))
                    || field.trim_ascii().len() < field.len()
                    || field.starts_with(BYTE_ORDER_MARK)
                    || field.get(..4).is_some_and(|start| start.eq_ignore_ascii_case(b"sep=")))
    }

    fn end_row(&mut self, width: usize) {
        self.text.pop();
        self.text.push(b'\n');
        self.quotes_candidates = width == 1;
    }
}

/// Appends one value, with no quotes around it.
struct Cell<'a> {
    text: &'a mut Vec<u8>,
    is_null: bool,
}

impl Visitor for Cell<'_> {
    fn scalar(&mut self, value: Scalar<'_>) -> Result<()> {
        let out = &mut *self.text;
        match value {
            Scalar::Null => self.is_null = true,
            Scalar::Text(text) => out.extend_from_slice(text),
            _ => {
                let start = out.len();
                Json::new(out).scalar(value)?;
                if out[start] == b'"' {
                    out.pop();
                    out.remove(start);
                }
            }
        }
        Ok(())
    }

    fn group(&mut self, group: Group<'_>, members: &mut Members<'_>) -> Result<()> {
        Json::new(self.text).group(group, members)
    }
}
