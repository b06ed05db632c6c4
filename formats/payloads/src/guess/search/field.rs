//! The kinds of field that the search tries, and where each ends.

use std::fmt;
use std::rc::Rc;

/// How a number is stored, be it a value, a length or a count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Number {
    Boolean,
    Byte,
    Short,
    Int,
    Long,
    Variable,
}

impl Number {
    /// The number at the start of `bytes`, and its size.
    pub fn read(self, bytes: &[u8]) -> Option<(i64, usize)> {
        match (self, bytes) {
            (Self::Boolean, &[flag @ (0 | 1), ..]) => Some((flag as i64, 1)),
            (Self::Byte, &[a, ..]) => Some((a as i8 as i64, 1)),
            (Self::Short, &[a, b, ..]) => Some((i16::from_be_bytes([a, b]) as i64, 2)),
            (Self::Int, &[a, b, c, d, ..]) => Some((i32::from_be_bytes([a, b, c, d]) as i64, 4)),
            (Self::Long, _) => Some((i64::from_be_bytes(*bytes.first_chunk()?), 8)),
            (Self::Variable, &[first, ..]) if first as i8 >= -112 => Some((first as i8 as i64, 1)),
            (Self::Variable, [first, rest @ ..]) => {
                let (is_negative, size) = (*first < 0x88, 8 - (first & 7) as usize);
                let digits = rest.get(..size)?;
                let value = digits.iter().fold(0, |value, &digit| value << 8 | digit as i64);
                // Hadoop reads a padded number but never writes one, so padding rules it out.
                let is_shortest = digits[0] != 0 && value > if is_negative { 111 } else { 127 };
                is_shortest.then_some((if is_negative { !value } else { value }, size + 1))
            }
            _ => None,
        }
    }

    /// A length or a count that the bytes after it can hold, and those bytes.
    pub fn read_count(self, bytes: &[u8]) -> Option<(usize, &[u8])> {
        let (count, size) = self.read(bytes)?;
        let rest = &bytes[size..];
        (count >= 0 && count <= rest.len() as i64).then_some((count as usize, rest))
    }
}

/// One field of a layout.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Field {
    Integer(Number),
    /// A variable-length integer that needs more than 32 bits.
    VLong,
    Float,
    Double,
    Md5,
    /// Text behind its length.
    Text(Number),
    /// Bytes behind their length.
    Binary(Number),
    /// Items behind their count. An optional value is a list that a boolean counts.
    List(Number, Rc<[Field]>),
    Map(Number, Rc<[Field]>),
    Raw,
}

impl Field {
    /// What follows this field, if `bytes` start with one.
    pub fn skip<'a>(&self, bytes: &'a [u8]) -> Option<&'a [u8]> {
        let size = match self {
            Self::Integer(Number::Variable) => {
                Number::Variable.read(bytes).filter(|read| i32::try_from(read.0).is_ok())?.1
            }
            Self::Integer(number) => number.read(bytes)?.1,
            Self::VLong => Number::Variable.read(bytes)?.1,
            Self::Float => 4,
            Self::Double => 8,
            Self::Md5 => 16,
            Self::Raw => bytes.len(),
            Self::Text(length) | Self::Binary(length) => {
                return length.read_count(bytes).map(|(length, rest)| &rest[length..]);
            }
            Self::List(count, item) | Self::Map(count, item) => {
                let (count, rest) = count.read_count(bytes)?;
                return (0..count).try_fold(rest, |rest, _| skip_all(item, rest));
            }
        };
        bytes.get(size..)
    }
}

/// What follows these fields, if `bytes` start with them.
pub fn skip_all<'a>(fields: &[Field], bytes: &'a [u8]) -> Option<&'a [u8]> {
    fields.iter().try_fold(bytes, |rest, field| field.skip(rest))
}

/// The fields as a type expression.
pub fn spell(fields: &[Field]) -> String {
    shorten_runs(&fields.iter().map(Field::to_string).collect::<Vec<_>>()).join(",")
}

/// The types, with one `repeat` in the place of each long run of the same.
pub fn shorten_runs(types: &[String]) -> Vec<String> {
    const LONGEST_RUN: usize = 8;
    let shorten = |run: &[String]| match run.len() {
        ..=LONGEST_RUN => run.to_vec(),
        count => vec![format!("repeat<{},{count}>", run[0])],
    };
    types.chunk_by(String::eq).flat_map(shorten).collect()
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Integer(Number::Boolean) => "boolean",
            Self::Integer(Number::Byte) => "byte",
            Self::Integer(Number::Short) => "short",
            Self::Integer(Number::Int) => "int",
            Self::Integer(Number::Long) => "long",
            Self::Integer(Number::Variable) => "vint",
            Self::VLong => "vlong",
            Self::Float => "float",
            Self::Double => "double",
            Self::Md5 => "md5",
            Self::Text(Number::Short) => "utf",
            Self::Text(Number::Int) => "text32",
            Self::Text(_) => "text",
            Self::Binary(Number::Int) => "bytes",
            Self::Binary(_) => "vbytes",
            Self::Raw => "raw",
            Self::Map(Number::Int, entry) => return write!(f, "map<{}>", spell(entry)),
            Self::Map(_, entry) => return write!(f, "vmap<{}>", spell(entry)),
            Self::List(count, item) => {
                let name = match count {
                    Number::Boolean => "optional",
                    Number::Int => "array",
                    _ => "varray",
                };
                return match &item[..] {
                    [only] => write!(f, "{name}<{only}>"),
                    several => write!(f, "{name}<struct<{}>>", spell(several)),
                };
            }
        })
    }
}
