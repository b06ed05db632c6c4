//! The one parser of JSON. It takes text apart a level at a time, so that a number keeps all its
//! digits until its type is known.
//!
//! ```
//! use seqmill_schema::json;
//!
//! let members = json::members(br#"{"price": 1.50, "tags": ["a"]}"#, b'{')?;
//! assert_eq!(members[1], b"1.50");
//! assert_eq!(json::string(members[2]).as_deref(), Some("tags"));
//! # Ok::<(), seqmill_core::Error>(())
//! ```

use std::borrow::Cow;
use std::fmt;

use seqmill_core::{Error, Limits, Result};
use serde::de::{self, Deserializer};
use serde_json::value::RawValue;

use crate::{Group, Input, Scalar, Visitor};

/// Enough for our own JSON of the deepest value that is read by default.
const MAX_DEPTH: usize = 256;

/// The one value that `text` holds, without the white space around it.
pub fn value(text: &[u8]) -> Result<&[u8]> {
    let raw: &RawValue = serde_json::from_slice(text).map_err(|cause| fault(text, &cause))?;
    Ok(raw.get().as_bytes())
}

/// The items of an array, or the keys and values of an object in turn, each still as JSON.
/// `opening` is the bracket that is expected.
pub fn members(text: &[u8], opening: u8) -> Result<Vec<&[u8]>> {
    if !text.trim_ascii_start().starts_with(&[opening]) {
        let expected = if opening == b'{' { "object" } else { "array" };
        return Err(Error::invalid(format_args!("expected a JSON {expected}")));
    }
    // One check of the whole is quicker than one of each member. Without it, `value` names the fault.
    let Ok(checked) = str::from_utf8(text) else { return value(text).map(|_| Vec::new()) };
    let mut parser = serde_json::Deserializer::from_str(checked);
    let members = parser.deserialize_any(RawMembers);
    members.and_then(|members| parser.end().map(|()| members)).map_err(|cause| fault(text, &cause))
}

/// The text of a JSON string.
pub fn string(text: &[u8]) -> Option<Cow<'_, str>> {
    let [b'"', inner @ .., b'"'] = text else { return None };
    match memchr::memchr(b'\\', inner) {
        None => str::from_utf8(inner).ok().map(Cow::Borrowed),
        Some(_) => serde_json::from_slice(text).ok().map(Cow::Owned),
    }
}

/// Gives a visitor the value that `text` holds. An object is a map, with its members in order and
/// none dropped.
pub fn visit(text: &[u8], visitor: &mut dyn Visitor) -> Result<()> {
    let limits = Limits { depth: MAX_DEPTH, ..Limits::default() };
    visit_within(value(text)?, &mut Input::new(&[], &limits), visitor)
}

/// Like [`visit`], for a [`value`] that may nest no deeper than `input` allows.
pub(crate) fn visit_within(
    text: &[u8],
    input: &mut Input<'_>,
    visitor: &mut dyn Visitor,
) -> Result<()> {
    let group = match text[0] {
        b'[' => Group::List,
        b'{' => Group::Map,
        b'"' => {
            let text = string(text).ok_or_else(half_a_character)?;
            return visitor.scalar(Scalar::Text(text.as_bytes()));
        }
        b'n' => return visitor.scalar(Scalar::Null),
        b't' | b'f' => return visitor.scalar(Scalar::Boolean(text[0] == b't')),
        _ => return visitor.scalar(Scalar::of_json_number(&String::from_utf8_lossy(text))),
    };
    let members = members(text, text[0])?;
    input.group(group, visitor, |input, inner| {
        members.iter().try_for_each(|member| visit_within(member, input, inner))
    })
}

fn half_a_character() -> Error {
    Error::invalid("bad JSON: a string holds half of a surrogate pair")
}

#[cold]
fn fault(text: &[u8], cause: &serde_json::Error) -> Error {
    if let Err(error) = str::from_utf8(text) {
        let byte = error.valid_up_to() + 1;
        return Error::invalid(format_args!("JSON must be UTF-8, and byte {byte} is not"));
    }
    let line = text.split(|&byte| byte == b'\n').nth(cause.line().saturating_sub(1));
    let rest = line.and_then(|line| line.get(cause.column().saturating_sub(1)..));
    let cause = cause.to_string().replace(" at line 1 column", " at column");
    let error = Error::invalid(format_args!("bad JSON: {cause}"));
    match rest {
        Some([b'N', b'a', b'N', ..] | [b'I', b'n', b'f', ..]) => {
            error.with_hint("in JSON, NaN and Infinity need quotes")
        }
        _ => error,
    }
}

struct RawMembers;

impl<'a> de::Visitor<'a> for RawMembers {
    type Value = Vec<&'a [u8]>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an array or an object")
    }

    fn visit_seq<S: de::SeqAccess<'a>>(self, mut items: S) -> Result<Self::Value, S::Error> {
        let mut members = Vec::new();
        while let Some(item) = items.next_element::<&RawValue>()? {
            members.push(item.get().as_bytes());
        }
        Ok(members)
    }

    fn visit_map<M: de::MapAccess<'a>>(self, mut entries: M) -> Result<Self::Value, M::Error> {
        let mut members = Vec::with_capacity(32);
        while let Some((key, value)) = entries.next_entry::<&RawValue, &RawValue>()? {
            members.extend([key.get().as_bytes(), value.get().as_bytes()]);
        }
        Ok(members)
    }
}
