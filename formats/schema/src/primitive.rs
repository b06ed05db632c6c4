//! The types without parts: Hadoop's scalar Writables, and what else `DataOutput` can write.

use std::borrow::Cow;

use seqmill_core::Result;
use seqmill_writable::{Framing, VInt, Writable, input, vint};

use crate::print::print_escaped;
use crate::{Scalar, Shape, Visitor};

/// What `WritableUtils.writeString` writes for null.
pub(crate) const NULL_LENGTH: [u8; 4] = (-1_i32).to_be_bytes();

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Primitive {
    Null,
    Boolean,
    /// A big-endian integer of this many bytes.
    Signed(u8),
    Unsigned(u8),
    VInt,
    VLong,
    Float,
    Double,
    /// One UTF-16 unit.
    Char,
    Text(Framing),
    /// A string with surrogates in three bytes each. `writeUTF` also gives NUL two bytes.
    JavaString {
        modified: bool,
    },
    Bytes(Framing),
    /// A BytesWritable as text, with `\xFF` for what is not plain ASCII.
    Escaped,
    Fixed(usize),
    /// All the bytes that are left.
    Raw,
}

impl Primitive {
    pub const TEXT: Self = Self::Text(Framing::VInt);
    pub const BYTES: Self = Self::Bytes(Framing::I32);
    pub const UTF: Self = Self::JavaString { modified: true };
    pub const UTF8: Self = Self::JavaString { modified: false };

    /// The type of one of Java's primitives.
    pub fn of_java(name: &str) -> Option<Self> {
        Some(match name {
            "void" => Self::Null,
            "boolean" => Self::Boolean,
            "byte" => Self::Signed(1),
            "short" => Self::Signed(2),
            "int" => Self::Signed(4),
            "long" => Self::Signed(8),
            "float" => Self::Float,
            "double" => Self::Double,
            "char" => Self::Char,
            _ => return None,
        })
    }

    /// Takes one value from the front of `bytes`.
    #[inline]
    pub fn read<V: Visitor + ?Sized>(self, bytes: &mut &[u8], visitor: &mut V) -> Result<()> {
        let append = |sum: i64, &byte: &u8| sum << 8 | i64::from(byte);
        let value = match self {
            Self::Text(Framing::I32) if let Some(rest) = bytes.strip_prefix(&NULL_LENGTH) => {
                *bytes = rest;
                Scalar::Null
            }
            Self::Text(framing) => Scalar::Text(framing.read(bytes)?),
            Self::Bytes(framing) => Scalar::Bytes(framing.read(bytes)?),
            Self::Null => Scalar::Null,
            Self::Boolean => Scalar::Boolean(input::take_array(bytes)? != [0]),
            Self::Signed(size) => {
                let digits = input::take(bytes, size.into())?;
                Scalar::Integer(digits.iter().fold(-i64::from(digits[0] >> 7), append))
            }
            Self::Unsigned(size) => {
                Scalar::unsigned(input::take(bytes, size.into())?.iter().fold(0, append) as u64)
            }
            Self::VInt => {
                let mut value = VInt::default();
                value.read(bytes)?;
                Scalar::Integer(value.0.into())
            }
            Self::VLong => Scalar::Integer(vint::read(bytes)?),
            Self::Float => Scalar::Float(f32::from_be_bytes(input::take_array(bytes)?)),
            Self::Double => Scalar::Double(f64::from_be_bytes(input::take_array(bytes)?)),
            Self::Fixed(size) => Scalar::Hex(input::take(bytes, size)?),
            Self::Raw => Scalar::Hex(std::mem::take(bytes)),
            Self::Escaped => {
                let mut text = Vec::new();
                print_escaped(&mut text, Framing::I32.read(bytes)?);
                return visitor.scalar(Scalar::Text(&text));
            }
            Self::Char => {
                let unit = u16::from_be_bytes(input::take_array(bytes)?);
                return visitor.scalar(Scalar::Text(char_bytes(unit, &mut [0; 4])));
            }
            Self::JavaString { .. } => {
                return visitor.scalar(Scalar::Text(&decode_string(Framing::U16.read(bytes)?)));
            }
        };
        visitor.scalar(value)
    }

    pub fn shape(self) -> Shape {
        match self {
            Self::Null => Shape::Null,
            Self::Boolean => Shape::Boolean,
            Self::Signed(size) => Shape::Integer(8 * size),
            Self::Unsigned(8) => Shape::UNSIGNED,
            Self::Unsigned(size) => Shape::Integer(16 * size),
            Self::VInt => Shape::Integer(32),
            Self::VLong => Shape::Integer(64),
            Self::Float => Shape::Float,
            Self::Double => Shape::Double,
            Self::Char | Self::Escaped | Self::Text(_) | Self::JavaString { .. } => Shape::Text,
            Self::Bytes(_) | Self::Fixed(_) | Self::Raw => Shape::Bytes,
        }
    }
}

/// A Java char as UTF-8. Half a surrogate pair keeps the three bytes that Java would give it.
pub fn char_bytes(unit: u16, buffer: &mut [u8; 4]) -> &[u8] {
    if let Some(whole) = char::from_u32(unit.into()) {
        return whole.encode_utf8(buffer).as_bytes();
    }
    let [high, low] = [unit >> 6, unit].map(|bits| 0x80 | (bits & 0x3f) as u8);
    *buffer = [0xed, high, low, 0];
    &buffer[..3]
}

/// A Java string as UTF-8, or as it is stored if it has no such form.
pub fn decode_string(stored: &[u8]) -> Cow<'_, [u8]> {
    match simd_cesu8::decode(stored).or_else(|_| simd_cesu8::mutf8::decode(stored)) {
        Ok(Cow::Owned(text)) => text.into_bytes().into(),
        Ok(Cow::Borrowed(_)) | Err(_) => stored.into(),
    }
}
