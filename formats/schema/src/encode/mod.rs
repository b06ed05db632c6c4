//! From values, text and JSON to serialized bytes.

mod cast;
mod given;
mod time;
mod value;

use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use seqmill_core::{Error, Printable, Result};
use seqmill_writable::Framing;

use crate::primitive::Primitive;
use crate::types::Kind;
use crate::{Scalar, Shape, Type};
pub use given::{Encodable, JsonText, Origin};

pub(crate) const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

impl Type {
    /// Appends the serialized form of a value, given the JSON that
    /// [`write_json`](Self::write_json) prints for it. Built-in classes with parts, such as
    /// MapWritable, cannot be written.
    pub fn encode_json(&self, json: &str, out: &mut Vec<u8>) -> Result<()> {
        value::encode(&self.kind, &JsonText::parse(json.as_bytes())?, out)
    }

    /// Appends the serialized form of a value, given the text that
    /// [`write_text`](Self::write_text) prints for it. A type with parts takes JSON.
    #[inline]
    pub fn encode_text(&self, text: &[u8], out: &mut Vec<u8>) -> Result<()> {
        let mut kind = &self.kind;
        while let Kind::Reverse(value) = kind {
            kind = value;
        }
        match kind {
            Kind::Primitive(primitive) => primitive.encode(text, out),
            Kind::Choice(choices, _) if self.shape() == Shape::Text => {
                write_choice(choices, text, out).map(drop)
            }
            _ => self.encode_json(str::from_utf8(text).map_err(Error::invalid)?, out),
        }
    }
}

impl Primitive {
    #[inline]
    fn encode(self, text: &[u8], out: &mut Vec<u8>) -> Result<()> {
        self.try_encode(text, out).ok_or_else(|| self.misfit(text))
    }

    #[inline]
    fn try_encode(self, text: &[u8], out: &mut Vec<u8>) -> Option<()> {
        match self {
            Self::Text(framing) => write_framed(framing, text, out)?,
            Self::JavaString { modified } => {
                let encode = if modified { simd_cesu8::mutf8::encode } else { simd_cesu8::encode };
                let stored = str::from_utf8(text).map_or(text.into(), encode);
                write_framed(Framing::U16, &stored, out)?;
            }
            Self::Char => {
                let character: char = str::from_utf8(text).ok()?.parse().ok()?;
                out.extend(u16::try_from(character).ok()?.to_be_bytes());
            }
            Self::Null => matches!(text.trim_ascii(), b"" | b"null" | b"(null)").then_some(())?,
            Self::Bytes(framing) => write_framed(framing, &parse_hex(text)?, out)?,
            Self::Escaped => write_framed(Framing::I32, &parse_escaped(text)?, out)?,
            Self::Fixed(size) => out.extend(parse_hex(text).filter(|bytes| bytes.len() == size)?),
            Self::Raw => out.extend(parse_hex(text)?),
            _ => Scalar::Text(text).cast(&self.shape(), |it| self.try_encode_scalar(it, out))?,
        }
        Some(())
    }

    #[cold]
    fn misfit(self, found: &[u8]) -> Error {
        expected_but_found(&self.expected_text(), found)
    }

    fn expected_text(self) -> String {
        match self {
            Self::Null => "null".into(),
            Self::Boolean => "true or false".into(),
            Self::Signed(size) => format!("an integer of {} bits", 8 * size),
            Self::Unsigned(size) => format!("an unsigned integer of {} bits", 8 * size),
            Self::VInt => "an integer of 32 bits".into(),
            Self::VLong => "an integer of 64 bits".into(),
            Self::Float => "a float such as 1.5".into(),
            Self::Double => "a double such as 1.5".into(),
            Self::Char => "one character".into(),
            Self::Text(_) => "a string".into(),
            Self::JavaString { .. } => "a string of at most 65535 bytes".into(),
            Self::Bytes(_) | Self::Raw => "bytes in hex".into(),
            Self::Escaped => r"text with \xFF for any other byte".into(),
            Self::Fixed(size) => format!("{size} bytes in hex"),
        }
    }
}

fn unwritable() -> Error {
    Error::usage("this type can be read but not written")
        .with_hint("scalars, text, bytes, arrays, maps, structs, enums and optionals can")
}

#[cold]
fn expected_but_found(expected: &str, found: &[u8]) -> Error {
    Error::invalid(format_args!("expected {expected}, found '{}'", excerpt(found)))
}

/// The start of a user's value, for an error message.
fn excerpt(text: &[u8]) -> String {
    const SHOWN: usize = 60;
    let ellipsis = if text.len() > SHOWN { "…" } else { "" };
    format!("{}{ellipsis}", Printable::new(&text[..text.len().min(SHOWN)]))
}

/// Appends the byte that picks `name`, and returns the type of what must follow it.
fn write_choice<'a>(
    choices: &'a [(String, Option<Kind>)],
    name: &[u8],
    out: &mut Vec<u8>,
) -> Result<Option<&'a Kind>> {
    let chosen = (0..=u8::MAX).zip(choices).find(|(_, (known, _))| known.as_bytes() == name);
    let (byte, (_, contents)) =
        chosen.ok_or_else(|| expected_but_found("one of the type's names", name))?;
    out.push(byte);
    Ok(contents.as_ref())
}

#[inline]
fn write_framed(framing: Framing, payload: &[u8], out: &mut Vec<u8>) -> Option<()> {
    let longest = if framing == Framing::U16 { u16::MAX.into() } else { i32::MAX as usize };
    (payload.len() <= longest).then(|| framing.write(out, payload))
}

fn hex_byte(digits: &[u8]) -> Option<u8> {
    let &[high, low] = digits else { return None };
    Some((char::from(high).to_digit(16)? << 4 | char::from(low).to_digit(16)?) as u8)
}

fn parse_escaped(text: &[u8]) -> Option<Vec<u8>> {
    let mut runs = text.split(|&byte| byte == b'\\');
    let mut bytes = runs.next()?.to_vec();
    for run in runs {
        let (digits, plain) = run.strip_prefix(b"x")?.split_at_checked(2)?;
        bytes.push(hex_byte(digits)?);
        bytes.extend_from_slice(plain);
    }
    Some(bytes)
}

/// Pairs of hex digits, with or without spaces between them.
fn parse_hex(text: &[u8]) -> Option<Vec<u8>> {
    text.split(u8::is_ascii_whitespace).flat_map(|run| run.chunks(2)).map(hex_byte).collect()
}
