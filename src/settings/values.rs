//! Parsers for the values of properties.

use std::str::FromStr;

use seqmill_core::{ByteSize, Error, Result};
use seqmill_seqfile::Layout;

fn unfit(value: &str, expected: &str) -> Error {
    Error::usage(format!("expected {expected}, found '{value}'"))
}

pub(super) fn number<T: FromStr>(value: &str) -> Result<T> {
    value.trim().parse().map_err(|_| unfit(value, "a number that is not negative"))
}

pub(super) fn positive<T: FromStr + Default + PartialOrd>(value: &str) -> Result<T> {
    let parsed = number(value).ok().filter(|number| *number > T::default());
    parsed.ok_or_else(|| unfit(value, "a whole number above 0"))
}

pub(super) fn size_or_unset(value: &str) -> Result<Option<u64>> {
    Ok(Some(value.parse::<ByteSize>()?.0).filter(|&size| size > 0))
}

pub(super) fn positive_size(value: &str) -> Result<u64> {
    size_or_unset(value)?.ok_or_else(|| unfit(value, "a size above 0"))
}

pub(super) fn boolean(value: &str) -> Result<bool> {
    value.trim().to_ascii_lowercase().parse().map_err(|_| unfit(value, "true or false"))
}

pub(super) fn is_yarn(value: &str) -> Result<bool> {
    match value.trim() {
        "yarn" => Ok(true),
        "local" => Ok(false),
        _ => Err(unfit(value, "local or yarn")),
    }
}

pub(super) fn not_empty(value: &str) -> Result<&[u8]> {
    Some(value.as_bytes())
        .filter(|bytes| !bytes.is_empty())
        .ok_or_else(|| unfit(value, "some text"))
}

pub(super) fn one_byte(value: &str) -> Result<u8> {
    match value.as_bytes() {
        &[byte] => Ok(byte),
        _ => Err(unfit(value, "a single byte")),
    }
}

/// The layout that Hadoop calls `NONE`, `RECORD` or `BLOCK`, in any case.
pub fn layout(value: &str) -> Result<Layout> {
    let layouts = [Layout::None, Layout::Record, Layout::Block];
    let named = |layout: &Layout| layout.to_string().eq_ignore_ascii_case(value.trim());
    layouts.into_iter().find(named).ok_or_else(|| unfit(value, "NONE, RECORD or BLOCK"))
}
