//! Cutting JSON into its objects, whether they stand a line each, over many lines or in one array.

use std::borrow::Cow;
use std::io::Read;

use memchr::memchr3;
use seqmill_core::{Batch, Error, KIB, Limits, Record, Result};

const READ_SIZE: usize = 256 * KIB;

/// The numbers that Python writes though JSON lacks them, and the strings that stand in for them. The
/// escapes tell those from strings that were written as such.
pub(super) const NON_FINITE: [(&[u8], &[u8]); 3] = [
    (b"NaN", br#""\u004eaN""#),
    (b"Infinity", br#""\u0049nfinity""#),
    (b"-Infinity", br#""-\u0049nfinity""#),
];

pub(super) struct Objects {
    input: Box<dyn Read + Send>,
    text: Vec<u8>,
    /// How much of `text` has been taken.
    start: usize,
    has_ended: bool,
    limits: Limits,
    /// The line that `start` is on.
    line: u64,
    /// The line on which the array around the objects opened, while it is open.
    array: Option<u64>,
}

impl Objects {
    pub fn new(input: Box<dyn Read + Send>, limits: Limits) -> Self {
        Self { input, text: Vec::new(), start: 0, has_ended: false, limits, line: 1, array: None }
    }

    /// Adds the next object to `batch` as a value, with the eight bytes of its line's number as the
    /// key, and says whether there was one. Only its brackets and quotes have been looked at.
    pub fn read_into(&mut self, batch: &mut Batch) -> Result<bool> {
        loop {
            let rest = &self.text[self.start..];
            match (rest.first(), self.array) {
                (Some(b'{'), _) => match measure(rest).map_err(|cause| self.fault(cause))? {
                    Some(Extent { length, breaks, words }) => {
                        self.limits.check_record("an object", length as u64)?;
                        batch.push(Record::new(
                            &self.line.to_be_bytes(),
                            &quoted(&rest[..length], &words),
                        ));
                        (self.start, self.line) = (self.start + length, self.line + breaks);
                        return Ok(true);
                    }
                    None if self.has_ended => return Err(self.fault("an object is never closed")),
                    None => self.read_more()?,
                },
                (None, _) if !self.has_ended => self.read_more()?,
                (None, None) => return Ok(false),
                (None, Some(line)) => {
                    return Err(Error::invalid(format_args!(
                        "line {line}: an array is never closed"
                    )));
                }
                (Some(&byte), array) => {
                    self.array = match (byte, array) {
                        (b'[', None) => Some(self.line),
                        (b']', Some(_)) => None,
                        (b' ' | b'\t' | b'\r' | b'\n' | b',', _) => array,
                        // Files that were joined each keep their byte order mark.
                        (0xef | 0xbb | 0xbf, None) => None,
                        _ => return Err(self.fault("expected a JSON object, which is a row")),
                    };
                    (self.start, self.line) =
                        (self.start + 1, self.line + u64::from(byte == b'\n'));
                }
            }
        }
    }

    /// The line on which the latest object ended.
    pub fn line(&self) -> u64 {
        self.line
    }

    fn fault(&self, cause: &str) -> Error {
        Error::invalid(format_args!("line {}: {cause}", self.line))
    }

    fn read_more(&mut self) -> Result<()> {
        self.text.drain(..std::mem::take(&mut self.start));
        let what = format_args!("line {}: an object, or one that is never closed,", self.line);
        self.limits.check_record(what, self.text.len() as u64)?;
        // A long object is searched anew each time, so the text doubles.
        let wanted = self.text.len().max(READ_SIZE);
        self.has_ended =
            (&mut self.input).take(wanted as u64).read_to_end(&mut self.text)? < wanted;
        Ok(())
    }
}

struct Extent {
    length: usize,
    breaks: u64,
    /// Where a number that is not finite may start.
    words: Vec<usize>,
}

fn quoted<'a>(object: &'a [u8], words: &[usize]) -> Cow<'a, [u8]> {
    let (mut changed, mut done) = (Vec::new(), 0);
    for &at in words {
        if let Some((word, string)) = NON_FINITE.iter().find(|it| object[at..].starts_with(it.0)) {
            changed.extend(object[done..at].iter().chain(*string));
            done = at + word.len();
        }
    }
    if done == 0 { object.into() } else { [&changed, &object[done..]].concat().into() }
}

/// The extent of the object that `text` starts with, unless it needs more text.
fn measure(text: &[u8]) -> Result<Option<Extent>, &'static str> {
    let (mut at, mut depth, mut breaks, mut latest, mut words) = (0, 0_usize, 0, b':', Vec::new());
    while let Some(&byte) = text.get(at) {
        at += 1;
        match byte {
            // What follows a missing brace is the next row, and not a member.
            b'{' if !matches!(latest, b':' | b',' | b'[') => {
                return Err("an object is never closed");
            }
            b'{' => depth += 1,
            b'}' if depth == 1 => return Ok(Some(Extent { length: at, breaks, words })),
            b'}' => depth -= 1,
            b'"' => loop {
                let Some(next) = text.get(at..).and_then(|rest| memchr3(b'"', b'\\', b'\n', rest))
                else {
                    return Ok(None);
                };
                at += next + 1;
                match text[at - 1] {
                    b'"' => break,
                    b'\\' => at += 1,
                    _ => return Err("a string is not closed on its line"),
                }
            },
            b'\n' => breaks += 1,
            b'N' | b'I' if matches!(latest, b':' | b',' | b'[' | b'-') => {
                words.push(at - 1 - usize::from(text[at - 2] == b'-'))
            }
            _ => {}
        }
        latest = if byte > b' ' { byte } else { latest };
    }
    Ok(None)
}
