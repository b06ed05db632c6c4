//! What decoding gives: scalars and groups of them, handed to a visitor as they are read.

use std::fmt;

use seqmill_core::{Error, Printable, Result};

use crate::RowStyle;
use crate::print::print_escaped;

/// A decoded value that has no parts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scalar<'a> {
    /// No value.
    Null,
    /// True or false.
    Boolean(bool),
    /// An integer of any width.
    Integer(i64),
    /// A 32-bit float.
    Float(f32),
    /// A 64-bit float.
    Double(f64),
    /// Text, which is meant to be UTF-8 and may not be.
    Text(&'a [u8]),
    /// Binary data.
    Bytes(&'a [u8]),
    /// Binary data that people read in hex: a digest, or bytes of unknown meaning.
    Hex(&'a [u8]),
    /// An exact decimal number.
    Decimal {
        /// The digits, without the point.
        unscaled: i128,
        /// How many of them follow the point.
        scale: u8,
    },
    /// A number as JSON spells it, of which an integer or a double would lose digits.
    Numeral(&'a str),
    /// Days since 1970-01-01.
    Date(i32),
    /// A date and time in no time zone.
    Timestamp {
        /// Whole seconds since 1970-01-01 00:00:00.
        seconds: i64,
        /// Nanoseconds after that second.
        nanos: u32,
    },
}

impl<'a> Scalar<'a> {
    /// The value of a number in JSON, with all its digits. `text` must be such a number.
    pub fn of_json_number(text: &'a str) -> Self {
        let digits = |text: &str| {
            let mantissa = text.split(['e', 'E']).next().unwrap_or(text);
            mantissa.replace(['-', '.'], "").trim_matches('0').to_owned()
        };
        let is_exact = |double: f64| digits(&format!("{double:e}")) == digits(text);
        match (text.parse(), text.parse()) {
            (Ok(integer), _) => Self::Integer(integer),
            (_, Ok(double)) if text.contains(['.', 'e', 'E']) && is_exact(double) => {
                Self::Double(double)
            }
            _ => Self::Numeral(text),
        }
    }

    /// A [`Scalar::Timestamp`], unless `nanos` is no part of a second.
    pub fn timestamp(seconds: i64, nanos: i64) -> Result<Self> {
        match u32::try_from(nanos) {
            Ok(nanos @ ..1_000_000_000) => Ok(Self::Timestamp { seconds, nanos }),
            _ => Err(Error::damaged(format!("a time has {nanos} nanoseconds after its second"))),
        }
    }

    /// A value of the shape [`Shape::UNSIGNED`].
    pub fn unsigned(value: u64) -> Self {
        i64::try_from(value)
            .map_or(Self::Decimal { unscaled: value.into(), scale: 0 }, Self::Integer)
    }
}

/// The cause of an error when a visitor that takes only UTF-8 is given other text. It holds the
/// bytes around the fault.
#[derive(Debug)]
pub struct NotUtf8(Vec<u8>);

impl NotUtf8 {
    /// The error for `text`.
    #[cold]
    pub fn error(text: &[u8]) -> Error {
        const AROUND: usize = 24;
        let fault = str::from_utf8(text).err().map_or(0, |error| error.valid_up_to());
        let shown = &text[fault.saturating_sub(AROUND)..text.len().min(fault + AROUND)];
        Error::caused_by(seqmill_core::ErrorKind::Invalid, Self(shown.to_vec()))
            .with_remedy("to=json", "keeps it")
    }
}

impl fmt::Display for NotUtf8 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = Printable::new(&self.0);
        write!(f, "the text '{shown}' is not UTF-8, as a string in a table must be")
    }
}

impl std::error::Error for NotUtf8 {}

/// A decoded value that has members.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Group<'a> {
    /// Any number of items.
    List,
    /// Keys and values in turn.
    Map,
    /// Fields, each announced by [`Visitor::name`].
    Struct,
    /// One value whose type the data itself chose, with that type's name.
    Tagged(&'a str),
}

/// Decodes a group's members into the visitor that it is given. It must be called exactly once.
pub type Members<'a> = dyn FnMut(&mut dyn Visitor) -> Result<()> + 'a;

/// Takes values as they are decoded, so that no tree of them is ever built.
pub trait Visitor {
    /// Takes a value without parts.
    fn scalar(&mut self, value: Scalar<'_>) -> Result<()>;

    /// Takes a value with members.
    fn group(&mut self, group: Group<'_>, members: &mut Members<'_>) -> Result<()>;

    /// Takes the name of the field that comes next.
    fn name(&mut self, _name: &str) {}

    /// Where to append the next value, if this visitor wants Java's `toString` and nothing else.
    /// Classes that print in a way of their own ask this first.
    fn java_text(&mut self) -> Option<&mut Vec<u8>> {
        None
    }

    /// The style of the row of text that this visitor prints, if it prints one.
    fn row_style(&self) -> Option<RowStyle> {
        None
    }
}

impl dyn Visitor + '_ {
    /// Takes a field that has no parts.
    pub fn field(&mut self, name: &str, value: Scalar<'_>) -> Result<()> {
        self.name(name);
        self.scalar(value)
    }

    /// Takes bytes that often are text. They are a string in JSON if they can be, and as text they
    /// have `\xFF` for what is not plain ASCII.
    pub fn escaped(&mut self, bytes: &[u8]) -> Result<()> {
        match self.java_text() {
            Some(out) => print_escaped(out, bytes),
            None => self.scalar(Scalar::Text(bytes))?,
        }
        Ok(())
    }
}

/// The visitor for when only the verdict matters.
pub struct Ignore;

impl Visitor for Ignore {
    fn scalar(&mut self, _: Scalar<'_>) -> Result<()> {
        Ok(())
    }

    fn group(&mut self, _: Group<'_>, members: &mut Members<'_>) -> Result<()> {
        members(self)
    }
}

/// What a type's values look like, whatever their bytes: enough to declare a column. Any value may
/// also be null.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Shape {
    /// Always [`Scalar::Null`].
    Null,
    /// [`Scalar::Boolean`].
    Boolean,
    /// [`Scalar::Integer`] that fits this many bits, with its sign: 8, 16, 32 or 64.
    Integer(u8),
    /// [`Scalar::Float`].
    Float,
    /// [`Scalar::Double`].
    Double,
    /// [`Scalar::Text`].
    Text,
    /// [`Scalar::Bytes`] or [`Scalar::Hex`], or [`Scalar::Text`] for bytes that are often text.
    Bytes,
    /// [`Scalar::Decimal`], whose own scale may differ, or [`Scalar::Integer`].
    Decimal {
        /// The most digits.
        precision: u8,
        /// The digits after the point.
        scale: u8,
    },
    /// [`Scalar::Date`].
    Date,
    /// [`Scalar::Timestamp`].
    Timestamp,
    /// A list of such items.
    List(Box<Shape>),
    /// A map of such keys and values.
    Map(Box<Shape>, Box<Shape>),
    /// These fields, in this order.
    Struct(Vec<(String, Shape)>),
    /// Each value chooses its own shape.
    Any,
}

impl Shape {
    /// What holds any integer of 64 bits without a sign.
    pub const UNSIGNED: Self = Self::Decimal { precision: 20, scale: 0 };

    /// A list of such items.
    pub fn list(item: Self) -> Self {
        Self::List(item.into())
    }

    /// A map of such keys and values.
    pub fn map(key: Self, value: Self) -> Self {
        Self::Map(key.into(), value.into())
    }

    /// A struct of these fields.
    pub fn fields<'a>(fields: impl IntoIterator<Item = (&'a str, Self)>) -> Self {
        Self::Struct(fields.into_iter().map(|(name, shape)| (name.to_owned(), shape)).collect())
    }
}
