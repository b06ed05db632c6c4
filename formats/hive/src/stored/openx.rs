//! What OpenX's JSON SerDe reads beyond JSON: loosely written rows, and more kinds of timestamps.

use seqmill_core::{Error, Result};
use seqmill_schema::{Scalar, json};

use crate::column::Column;
use crate::literal;
use crate::misfit::{Fit, Misfits, excerpt};

/// As deep as strict JSON is read.
const DEEPEST: usize = 128;
/// What ends a value that has no quotes.
const WORD_ENDS: &[u8] = b",:]}/\\\"[{;=#";
/// A whole number of so many characters counts milliseconds, and a shorter one seconds.
const MILLIS_LENGTH: usize = 13;

/// Appends a row as strict JSON, or as it is if OpenX would not read it either.
pub(crate) fn rewrite(row: &[u8], misfits: &mut Misfits, out: &mut Vec<u8>) -> Result<()> {
    let is_object = row.trim_ascii_start().starts_with(b"{");
    if is_object && json::value(row).is_ok() {
        out.extend_from_slice(row);
        return Ok(());
    }
    match tighten(row) {
        None => out.extend_from_slice(row),
        // OpenX takes an array's items for the columns, which is seldom what its writer meant.
        Some(_) if !is_object => {
            return Err(Error::invalid(format_args!("the row '{}' is an array", excerpt(row)))
                .with_hint("each line must hold one JSON object"));
        }
        Some(Loose { rest, strict }) => {
            if !rest.trim_ascii().is_empty() {
                misfits.allow(|| format!("'{}' follows the row's JSON object", excerpt(rest)))?;
            }
            out.extend(strict);
        }
    }
    Ok(())
}

/// Whether this is a row that `ignore.malformed.json` turns into nulls.
pub(super) fn is_malformed(row: &[u8]) -> bool {
    tighten(row).is_none()
}

fn tighten(row: &[u8]) -> Option<Loose<'_>> {
    let mut loose = Loose { rest: row, strict: Vec::new() };
    matches!(loose.peek()?, b'{' | b'[').then(|| loose.value(0))??;
    Some(loose)
}

/// Reads single quotes or none, `=` or `=>` for a colon, `;` for a comma, and spare commas.
struct Loose<'a> {
    rest: &'a [u8],
    strict: Vec<u8>,
}

impl<'a> Loose<'a> {
    fn peek(&mut self) -> Option<u8> {
        self.rest = &self.rest[self.rest.iter().position(|&byte| byte > b' ')?..];
        self.rest.first().copied()
    }

    fn eat(&mut self, mark: &[u8]) -> bool {
        self.peek();
        self.rest.strip_prefix(mark).map(|rest| self.rest = rest).is_some()
    }

    fn value(&mut self, depth: usize) -> Option<()> {
        match self.peek().filter(|_| depth < DEEPEST)? {
            b'{' => self.members(*b"{}", |it| {
                it.string()?;
                (it.eat(b":") || it.eat(b"=>") || it.eat(b"=")).then(|| it.strict.push(b':'))?;
                it.value(depth + 1)
            }),
            b'[' => self.members(*b"[]", |it| {
                if it.peek()? != b',' {
                    return it.value(depth + 1);
                }
                it.strict.extend(b"null");
                Some(())
            }),
            b'"' | b'\'' => self.string(),
            _ => {
                let word = self.word()?;
                let lower = word.to_ascii_lowercase();
                match json::value(&lower) {
                    Ok(_) => self.strict.extend(lower),
                    Err(_) => self.strict.extend([b"\"", word, b"\""].concat()),
                }
                Some(())
            }
        }
    }

    fn members(
        &mut self,
        [open, close]: [u8; 2],
        member: impl Fn(&mut Self) -> Option<()>,
    ) -> Option<()> {
        self.eat(&[open]);
        self.strict.push(open);
        let mut is_first = true;
        while !self.eat(&[close]) {
            self.strict.extend((!std::mem::take(&mut is_first)).then_some(b','));
            member(self)?;
            (self.eat(b",") || self.eat(b";") || self.peek()? == close).then_some(())?;
        }
        self.strict.push(close);
        Some(())
    }

    fn word(&mut self) -> Option<&'a [u8]> {
        let end = self.rest.iter().position(|byte| *byte < b' ' || WORD_ENDS.contains(byte))?;
        let word;
        (word, self.rest) = self.rest.split_at(end);
        Some(word.trim_ascii()).filter(|word| !word.is_empty())
    }

    fn string(&mut self) -> Option<()> {
        self.strict.push(b'"');
        match self.peek()? {
            quote @ (b'"' | b'\'') => self.quoted(quote)?,
            _ => {
                let word = self.word()?;
                self.strict.extend(word);
            }
        }
        self.strict.push(b'"');
        Some(())
    }

    fn quoted(&mut self, quote: u8) -> Option<()> {
        self.eat(&[quote]);
        loop {
            match *self.rest.split_off_first()? {
                byte if byte == quote => return Some(()),
                0 | b'\n' | b'\r' => return None,
                b'\\' => match *self.rest.split_off_first()? {
                    b'\'' => self.strict.push(b'\''),
                    byte if b"abfnrtuv\"\\/".contains(&byte) => self.strict.extend([b'\\', byte]),
                    _ => return None,
                },
                byte @ (..b' ' | b'"') => self.strict.extend(format!("\\u{byte:04x}").bytes()),
                byte => self.strict.push(byte),
            }
        }
    }
}

/// A time with its offset, or a count from 1970. Either becomes the time in UTC.
pub(super) fn timestamp(text: &[u8]) -> Option<Fit<'static>> {
    let text = str::from_utf8(text).ok().filter(|text| text.is_ascii())?;
    if !text.contains(':') {
        return counted_time(text);
    }
    let (local, offset) = match text.strip_suffix('Z') {
        Some(local) => (local, 0),
        None => {
            let (local, zone) = text.split_at(text.rfind(['+', '-'])?);
            let digits = Some(zone[1..].replacen(':', "", 1)).filter(|it| it.len() == 4)?;
            let clock = i64::from(digits.parse::<u16>().ok()?);
            let (hours, minutes) = Some((clock / 100, clock % 100)).filter(|it| it.1 < 60)?;
            let sign = if zone.starts_with('-') { -1 } else { 1 };
            (local, sign * (hours * 3600 + minutes * 60))
        }
    };
    match literal::read(&Column::Timestamp, local.as_bytes()).undisputed() {
        Fit::Exact(Scalar::Timestamp { seconds, nanos }) => {
            Some(Fit::Exact(Scalar::Timestamp { seconds: seconds - offset, nanos }))
        }
        _ => None,
    }
}

/// OpenX keeps no more than milliseconds.
fn counted_time(text: &str) -> Option<Fit<'static>> {
    let (millis, is_whole): (i64, _) = match text.split_once('.') {
        None if text.len() >= MILLIS_LENGTH => (text.parse().ok()?, true),
        None => (text.parse::<i64>().ok()? * 1000, true),
        Some((_, fraction)) if !fraction.bytes().all(|byte| byte.is_ascii_digit()) => return None,
        Some(("" | "-" | "+", "")) => return None,
        Some((seconds, fraction)) => {
            let (kept, cut) = fraction.split_at(fraction.len().min(3));
            (format!("{seconds}{kept:0<3}").parse().ok()?, cut.bytes().all(|digit| digit == b'0'))
        }
    };
    let (seconds, nanos) = (millis.div_euclid(1000), millis.rem_euclid(1000) as u32 * 1_000_000);
    Some(Fit::of(Scalar::Timestamp { seconds, nanos }, is_whole, true))
}
