//! What a class with parts implements, whether it is built in or a user's.

use std::fmt;

use seqmill_core::Result;

use crate::{Input, Shape, Visitor};

/// Reads a class that no type expression can describe. Text, JSON and Parquet then all know it.
///
/// ```
/// use seqmill_core::{Limits, Result};
/// use seqmill_schema::{Decoder, Group, Input, Scalar, Shape, Type, Visitor};
///
/// /// A version byte and a sensor's number, and from version 2 on a temperature.
/// struct Reading;
///
/// impl Decoder for Reading {
///     fn shape(&self) -> Shape {
///         Shape::fields([("sensor", Shape::Integer(32)), ("celsius", Shape::Float)])
///     }
///
///     fn read(&self, input: &mut Input<'_>, visitor: &mut dyn Visitor) -> Result<()> {
///         let version = input.byte()?;
///         input.group(Group::Struct, visitor, |input, fields| {
///             fields.field("sensor", Scalar::Integer(input.int()?.into()))?;
///             let celsius = if version < 2 { Scalar::Null } else { Scalar::Float(input.float()?) };
///             fields.field("celsius", celsius)
///         })
///     }
/// }
///
/// Type::from_decoder(Reading).register("reading", "com.example.Reading")?;
///
/// let readings: Type = "varray<reading>".parse()?;
/// let mut json = Vec::new();
/// readings.write_json(b"\x01\x01\0\0\0\x07", &Limits::default(), &mut json)?;
/// assert_eq!(json, br#"[{"sensor":7,"celsius":null}]"#);
/// assert!(Type::for_class("com.example.Reading").is_some());
/// # Ok::<(), seqmill_core::Error>(())
/// ```
pub trait Decoder: Send + Sync + 'static {
    /// What the values look like.
    fn shape(&self) -> Shape;

    /// Takes one value from the front of `input`, and gives it to `visitor`. Bytes that do not fit
    /// are an [`Error::damaged`](seqmill_core::Error::damaged).
    fn read(&self, input: &mut Input<'_>, visitor: &mut dyn Visitor) -> Result<()>;

    /// Whether each value is a list whose items count as records of their own.
    fn holds_rows(&self) -> bool {
        false
    }
}

impl fmt::Debug for dyn Decoder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Decoder").field(&self.shape()).finish()
    }
}

/// A decoder that needs no data of its own.
#[derive(Clone, Copy)]
pub struct Reader {
    /// Its [`Decoder::read`].
    pub read: fn(&mut Input<'_>, &mut dyn Visitor) -> Result<()>,
    /// Its [`Decoder::shape`].
    pub shape: fn() -> Shape,
}

impl Decoder for Reader {
    fn shape(&self) -> Shape {
        (self.shape)()
    }

    fn read(&self, input: &mut Input<'_>, visitor: &mut dyn Visitor) -> Result<()> {
        (self.read)(input, visitor)
    }
}
