//! Values as Java's `toString` gives them.

use seqmill_core::Result;
use seqmill_writable::java;

use super::append;
use crate::{Group, Members, Scalar, Visitor, calendar};

/// Prints lists as `[a, b]`, and maps and structs as `{a=1, b=2}`.
pub struct JavaText<'a> {
    out: &'a mut Vec<u8>,
    /// What goes before a key or an item, and before a value, the first key or item aside.
    separators: [&'static str; 2],
    count: usize,
}

impl<'a> JavaText<'a> {
    /// A visitor that appends to `out`.
    pub fn new(out: &'a mut Vec<u8>) -> Self {
        Self::separated(out, ["", ""])
    }

    /// The same, with these before each key but the first, and before each value.
    pub fn separated(out: &'a mut Vec<u8>, separators: [&'static str; 2]) -> Self {
        Self { out, separators, count: 0 }
    }

    fn next(&mut self) -> &mut Vec<u8> {
        if self.count > 0 {
            self.out.extend_from_slice(self.separators[self.count % 2].as_bytes());
        }
        self.count += 1;
        self.out
    }
}

impl Visitor for JavaText<'_> {
    #[inline]
    fn scalar(&mut self, value: Scalar<'_>) -> Result<()> {
        print_scalar(self.next(), value);
        Ok(())
    }

    fn group(&mut self, group: Group<'_>, members: &mut Members<'_>) -> Result<()> {
        let (brackets, before_value) = match group {
            Group::Tagged(_) => return members(self),
            Group::List => (b"[]", ", "),
            Group::Map | Group::Struct => (b"{}", "="),
        };
        self.next().push(brackets[0]);
        members(&mut JavaText::separated(self.out, [", ", before_value]))?;
        self.out.push(brackets[1]);
        Ok(())
    }

    fn name(&mut self, name: &str) {
        self.next().extend_from_slice(name.as_bytes());
    }

    fn java_text(&mut self) -> Option<&mut Vec<u8>> {
        Some(self.next())
    }
}

/// Appends a value as plain text, with binary data in hex.
#[inline]
pub fn print_scalar(out: &mut Vec<u8>, value: Scalar<'_>) {
    match value {
        Scalar::Text(text) => java::print_utf8(out, text),
        Scalar::Integer(number) => java::print_integer(out, number),
        Scalar::Null => out.extend_from_slice(b"(null)"),
        Scalar::Boolean(truth) => out.extend_from_slice(if truth { b"true" } else { b"false" }),
        Scalar::Float(number) => java::print_float(out, number),
        Scalar::Double(number) => java::print_double(out, number),
        Scalar::Bytes(bytes) => java::print_spaced_hex(out, bytes),
        Scalar::Hex(bytes) => java::print_hex(out, bytes),
        Scalar::Decimal { unscaled, scale } => print_decimal(out, unscaled, scale.into()),
        Scalar::Numeral(digits) => out.extend_from_slice(digits.as_bytes()),
        Scalar::Date(days) => print_date(out, days.into()),
        Scalar::Timestamp { seconds, nanos } => print_timestamp(out, seconds, nanos),
    }
}

/// Prints bytes as HBase does: plain ASCII as it is, and any other as `\xFF`.
pub(crate) fn print_escaped(out: &mut Vec<u8>, bytes: &[u8]) {
    for &byte in bytes {
        match byte {
            b' '..=b'~' if byte != b'\\' => out.push(byte),
            _ => append!(out, "\\x{byte:02X}"),
        }
    }
}

fn print_decimal(out: &mut Vec<u8>, unscaled: i128, scale: usize) {
    let sign = if unscaled < 0 { "-" } else { "" };
    append!(out, "{sign}{:01$}", unscaled.unsigned_abs(), scale + 1);
    if scale > 0 {
        out.insert(out.len() - scale, b'.');
    }
}

fn print_date(out: &mut Vec<u8>, days: i64) {
    let (year, month, day) = calendar::date_of(days);
    append!(out, "{year:04}-{month:02}-{day:02}");
}

fn print_timestamp(out: &mut Vec<u8>, seconds: i64, nanos: u32) {
    let (days, [hour, minute, second]) = calendar::split_seconds(seconds);
    print_date(out, days);
    append!(out, " {hour:02}:{minute:02}:{second:02}");
    if nanos > 0 {
        append!(out, ".{nanos:09}");
        while out.pop_if(|digit| *digit == b'0').is_some() {}
    }
}
