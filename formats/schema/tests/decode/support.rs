//! Helpers, which the tests of `seqmill-payloads` share.

use seqmill_core::{Limits, Result};
use seqmill_schema::Type;

pub fn try_json(expression: &str, bytes: &[u8]) -> Result<String> {
    let mut out = Vec::new();
    expression.parse::<Type>()?.write_json(bytes, &Limits::default(), &mut out)?;
    Ok(String::from_utf8(out).unwrap())
}

pub fn json(expression: &str, bytes: &[u8]) -> String {
    try_json(expression, bytes).unwrap()
}

pub fn text(expression: &str, bytes: &[u8]) -> String {
    let mut out = Vec::new();
    expression.parse::<Type>().unwrap().write_text(bytes, &Limits::default(), &mut out).unwrap();
    String::from_utf8(out).unwrap()
}

/// A string as `writeUTF` stores it.
pub fn utf(name: &str) -> Vec<u8> {
    [&(name.len() as u16).to_be_bytes(), name.as_bytes()].concat()
}

/// Bytes behind a four-byte length.
pub fn framed(payload: &[u8]) -> Vec<u8> {
    [&(payload.len() as u32).to_be_bytes(), payload].concat()
}
