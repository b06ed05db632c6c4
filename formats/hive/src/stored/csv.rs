//! Rows as OpenCSVSerde reads them. Its rules for quotes are those of opencsv 2.3, not of RFC 4180.

use seqmill_core::Result;
use seqmill_schema::Scalar;

use super::{Cell, too_many_fields};
use crate::misfit::{Misfits, excerpt};

/// Ends each field of an unquoted row. UTF-8 never holds this byte.
const FIELD_END: u8 = 0xff;
/// Stands last in a field from which an escape was dropped. UTF-8 never holds this byte either.
const LOST_ESCAPE: u8 = 0xfe;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Csv {
    pub separator: char,
    pub quote: char,
    pub escape: char,
}

/// The state of one row's reading.
struct Unquoting<'a> {
    out: &'a mut Vec<u8>,
    field_start: usize,
    in_quotes: bool,
    in_field: bool,
    dropped_escape: bool,
}

impl Csv {
    /// Appends the row's fields as plain text, ready to be [`cut`](Self::cut).
    pub fn unquote(&self, row: &[u8], misfits: &mut Misfits, out: &mut Vec<u8>) -> Result<()> {
        let text = String::from_utf8_lossy(row);
        if text.as_bytes() != row {
            misfits.allow(|| format!("'{}' is not UTF-8 text", excerpt(row)))?;
        }
        let field_start = out.len();
        let mut state = Unquoting {
            out,
            field_start,
            in_quotes: false,
            in_field: false,
            dropped_escape: false,
        };
        let mut rest = &*text;
        while !rest.is_empty() {
            let end = memchr::memchr2(b'\n', b'\r', rest.as_bytes()).unwrap_or(rest.len());
            let line;
            (line, rest) = rest.split_at(end);
            rest = rest.strip_prefix("\r\n").or(rest.get(1..)).unwrap_or_default();
            self.read_line(line, &mut state);
            if !state.in_quotes {
                state.end_field();
                break;
            }
            state.out.push(b'\n');
        }
        if state.in_quotes {
            state.out.truncate(state.field_start);
            return misfits.allow(|| format!("a quote is not closed in '{}'", excerpt(row)));
        }
        if !rest.is_empty() {
            misfits.allow(|| format!("a line ends outside quotes in '{}'", excerpt(row)))?;
        }
        Ok(())
    }

    fn read_line(&self, line: &str, state: &mut Unquoting<'_>) {
        let mut characters = line.chars().peekable();
        // Java counts a string's places in UTF-16.
        let (mut place, mut previous) = (0, None);
        while let Some(mut character) = characters.next() {
            let next = characters.peek().copied();
            let is_escape = character == self.escape;
            let protects = (is_escape || character == self.quote)
                && (state.in_quotes || state.in_field)
                && (next == Some(self.quote) || (is_escape && next == Some(self.escape)));
            if character == self.quote && !is_escape {
                state.in_field = !state.in_field;
            }
            if protects {
                place += character.len_utf16();
                character = characters.next().unwrap_or(character);
                state.push(character);
            } else if is_escape {
                state.dropped_escape = true;
            } else if character == self.quote {
                let is_text = |it: Option<char>| it.is_some_and(|it| it != self.separator);
                if place > 2 && is_text(previous) && is_text(next) {
                    state.quote_inside_field(character);
                }
                state.in_quotes = !state.in_quotes;
            } else if character == self.separator && !state.in_quotes {
                state.end_field();
            } else {
                state.push(character);
                state.in_field = true;
            }
            (place, previous) = (place + character.len_utf16(), Some(character));
        }
    }

    /// The value of a field that was [`cut`](Self::cut).
    pub fn value<'a>(&self, cell: Cell<'a>, misfits: &mut Misfits) -> Result<Scalar<'a>> {
        let Some([text @ .., LOST_ESCAPE]) = cell else {
            return Ok(cell.map_or(Scalar::Null, Scalar::Text));
        };
        let escape = self.escape;
        misfits.allow(|| {
            format!(
                "OpenCSVSerde drops a {escape} that escapes nothing, and leaves '{}'",
                excerpt(text)
            )
        })?;
        Ok(Scalar::Text(text))
    }

    fn fields(unquoted: &[u8]) -> impl Iterator<Item = &[u8]> {
        unquoted.split_inclusive(|&byte| byte == FIELD_END).map(|field| &field[..field.len() - 1])
    }

    pub fn cut<'a>(
        unquoted: &'a [u8],
        cells: &mut [Cell<'a>],
        misfits: &mut Misfits,
    ) -> Result<()> {
        let mut fields = Self::fields(unquoted);
        cells.fill_with(|| fields.next());
        if fields.any(|extra| !extra.is_empty()) {
            misfits.allow(|| too_many_fields(Self::fields(unquoted).count(), cells.len()))?;
        }
        Ok(())
    }
}

impl Unquoting<'_> {
    fn end_field(&mut self) {
        self.out.extend(std::mem::take(&mut self.dropped_escape).then_some(LOST_ESCAPE));
        self.out.push(FIELD_END);
        (self.field_start, self.in_field) = (self.out.len(), false);
    }

    fn push(&mut self, character: char) {
        match character.is_ascii() {
            true => self.out.push(character as u8),
            false => self.out.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes()),
        }
    }

    /// Such a quote is kept, unless only white space came before it. That is then dropped.
    fn quote_inside_field(&mut self, quote: char) {
        let is_java_space = |it: char| {
            (it.is_whitespace() || ('\x1c'..='\x1f').contains(&it))
                && !"\u{85}\u{a0}\u{2007}\u{202f}".contains(it)
        };
        let field = &self.out[self.field_start..];
        let may_be_space = field.last().is_some_and(|last| !last.is_ascii_graphic());
        if may_be_space && str::from_utf8(field).is_ok_and(|it| it.chars().all(is_java_space)) {
            self.out.truncate(self.field_start);
        } else {
            self.push(quote);
        }
    }
}
