//! Lines that are parsed into keys and values.

use std::sync::Arc;

use memchr::{memchr, memmem};
use seqmill_core::{Batch, Classes, Error, Printable, Record, Result};
use seqmill_schema::Shape;
use seqmill_split::{Lines, TextFormat};

use crate::FileInput;
use crate::bridge::Side;
use crate::scan::{Chunk, Chunks, Decoded, Filler};

/// How a line becomes a record.
pub(super) struct LineSyntax {
    separator: Vec<u8>,
    keep_blank_lines: bool,
    sides: [Side; 2],
}

impl LineSyntax {
    pub fn new(input: &FileInput<'_>) -> Result<Self> {
        input.heed(&["separator", "keep_blank_lines"]);
        let options = input.options();
        let key = if options.separator.is_some() { Shape::Text } else { Shape::Null };
        Ok(Self {
            separator: options.separator.clone().unwrap_or(b"\t".to_vec()),
            keep_blank_lines: options.pairs.keep_blank_lines,
            sides: Side::both(input.dataset, [key, Shape::Text])?,
        })
    }

    pub fn classes(&self) -> Classes {
        Side::classes(&self.sides)
    }

    /// The text of a line's key and value, unless it holds no record.
    fn cut<'a>(&self, line: &'a [u8]) -> Result<Option<[&'a [u8]; 2]>> {
        let ([key, value], is_blank) = (&self.sides, line.trim_ascii_start().is_empty());
        if key.is_null() || value.is_null() {
            let may_be_empty =
                self.sides.iter().any(|side| matches!(side.shape, Shape::Text | Shape::Bytes));
            return Ok((!is_blank || self.keep_blank_lines || may_be_empty).then_some([line; 2]));
        }
        let end = match *self.separator {
            [byte] => memchr(byte, line),
            _ => memmem::find(line, &self.separator),
        };
        match end {
            Some(end) => {
                refuse_cut_in_quotes(line, end)?;
                Ok(Some([&line[..end], &line[end + self.separator.len()..]]))
            }
            None if is_blank => Ok(self.keep_blank_lines.then_some([&[]; 2])),
            None => Err(Error::invalid(format_args!(
                "there is no '{}' between a key and a value",
                Printable::new(&self.separator)
            ))
            .with_remedy("separator", "chooses another")),
        }
    }

    fn add(&self, line: &[u8], pair: &mut [Vec<u8>; 2], records: &mut Batch) -> Result<()> {
        let Some(texts) = self.cut(line)? else { return Ok(()) };
        for (index, side) in self.sides.iter().enumerate() {
            pair[index].clear();
            // With two null sides, the line must still be nothing.
            if !side.is_null() || self.sides[1 - index].is_null() {
                let encoded = side.ty.encode_text(texts[index], &mut pair[index]);
                encoded.map_err(|error| error.context(side.name))?;
            }
        }
        records.push(Record::new(&pair[0], &pair[1]));
        Ok(())
    }
}

/// Refuses a line such as `"Smith, John",42`, whose key would end at `end`, inside the quotes.
fn refuse_cut_in_quotes(line: &[u8], end: usize) -> Result<()> {
    let is_open = line[..end].strip_prefix(b"\"").is_some_and(|key| memchr(b'"', key).is_none());
    if is_open && memmem::find(&line[end..], &[b'"', line[end]]).is_some() {
        return Err(Error::invalid(
            "the separator stands inside quotes, which plain text does not have",
        )
        .with_remedy("from=csv", "reads fields in quotes"));
    }
    Ok(())
}

/// Lines that end at LF or CRLF. A lone CR is data, unless the file has no LF at all.
pub(super) struct PairLines {
    syntax: Arc<LineSyntax>,
    lines: Lines,
    has_own_delimiter: bool,
    filler: Filler,
    /// How many lines have been given, which errors count from.
    count: u64,
}

impl PairLines {
    pub fn open(
        syntax: LineSyntax,
        mut format: TextFormat,
        lines: impl FnOnce(&TextFormat) -> Result<Lines>,
    ) -> Result<Self> {
        let has_own_delimiter = format.delimiter.is_some();
        format.delimiter.get_or_insert_with(|| b"\n".to_vec());
        let (syntax, lines, filler) = (Arc::new(syntax), lines(&format)?, Filler::default());
        Ok(Self { syntax, lines, has_own_delimiter, filler, count: 0 })
    }
}

impl Chunks for PairLines {
    fn next(&mut self, most: u64) -> Result<Option<Chunk>> {
        let Self { lines, has_own_delimiter, .. } = self;
        let read = |batch: &mut Batch| {
            let Some((offset, line)) = lines.next_line()? else { return Ok(false) };
            let line = line.strip_suffix(b"\r").filter(|_| !*has_own_delimiter).unwrap_or(line);
            if offset > 0 || *has_own_delimiter {
                batch.push(Record::new(&[], line));
                return Ok(true);
            }
            let (first, is_only_line) = (line.to_vec(), !lines.was_ended());
            let cut = first.split(|&byte| is_only_line && byte == b'\r');
            cut.for_each(|line| batch.push(Record::new(&[], line)));
            Ok(true)
        };
        let Some(lines) = self.filler.fill(most, read)? else { return Ok(None) };
        let (syntax, first) = (Arc::clone(&self.syntax), self.count + 1);
        self.count += lines.len() as u64;
        Ok(Some(Chunk::new(lines.size(), move |most| {
            let (mut records, mut pair) = (Batch::default(), Default::default());
            let added = lines.iter().zip(first..).take(most).try_for_each(|(line, number)| {
                let added = syntax.add(line.value, &mut pair, &mut records);
                added.map_err(|error| error.context(format_args!("line {number}")))
            });
            Decoded { failure: added.err().map(|error| (None, error)), ..records.into() }
        })))
    }
}
