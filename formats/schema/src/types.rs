use std::str::FromStr;
use std::sync::Arc;

use flate2::read::ZlibDecoder;
use seqmill_core::{Error, ErrorKind, Limits, Result};
use seqmill_writable::{Framing, input, vint};

use crate::input::Input;
use crate::primitive::Primitive;
use crate::print::{JavaText, Json};
use crate::tokens::check_unique;
use crate::{Decoder, Group, Scalar, Shape, Visitor, classes};

/// How to read a serialized value: a built-in class, or a type expression such as
/// `id:long,name:text,scores:array<double>`.
///
/// ```
/// use seqmill_core::Limits;
/// use seqmill_schema::Type;
///
/// let point: Type = "x:byte,y:byte".parse()?;
/// let (mut bytes, mut json) = (Vec::new(), Vec::new());
/// point.encode_json(r#"{"y": -1, "x": 2}"#, &mut bytes)?;
/// assert_eq!(bytes, [2, 0xff]);
/// point.write_json(&bytes, &Limits::default(), &mut json)?;
/// assert_eq!(json, br#"{"x":2,"y":-1}"#);
/// # Ok::<(), seqmill_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Type {
    pub(crate) kind: Kind,
    pub(crate) class: Option<&'static str>,
}

#[derive(Clone, Debug)]
pub(crate) enum Kind {
    Primitive(Primitive),
    Class(Arc<dyn Decoder>),
    Struct(Vec<(String, Kind)>),
    /// A struct whose fields are the columns of a table, if it is a record's whole value.
    Row(Vec<(String, Kind)>),
    Array(Count, Box<Kind>),
    Map(Count, Box<[Kind; 2]>),
    /// A boolean, and the value unless that is `null_flag`.
    Optional {
        null_flag: bool,
        value: Box<Kind>,
    },
    /// A length, and that many bytes that hold one value.
    Inside(Framing, Box<Kind>),
    /// A TwoDArrayWritable.
    Matrix(Box<Kind>),
    /// A GenericWritable or an enum: a byte that picks a name, and its contents if it has any.
    Choice(Vec<(String, Option<Kind>)>, ChoiceText),
    /// A value that sorts downwards.
    Reverse(Box<Kind>),
    /// A CompressedWritable.
    Compressed(Box<Kind>),
    /// A MapWritable whose keys and values are all of two known classes.
    MapWritable(Box<[Type; 2]>),
}

/// What plain text shows of a choice that has contents.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ChoiceText {
    Contents,
    /// As in `Credit(5)`.
    NameAndContents,
}

/// How the number of items is stored.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Count {
    Int,
    VInt,
    /// It is not stored, and never 0.
    Fixed(usize),
}

impl FromStr for Type {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::parse_with(text, &|_| None)
    }
}

impl Type {
    /// The type that `decoder` reads.
    pub fn from_decoder(decoder: impl Decoder) -> Self {
        Self { kind: Kind::of(decoder), class: None }
    }

    /// A struct whose fields are the columns of a table, where it is a record's whole value.
    pub fn row(columns: Vec<(String, Self)>) -> Result<Self> {
        check_unique(&columns)?;
        let fields = columns.into_iter().map(|(name, column)| (name, column.kind));
        Ok(Self { kind: Kind::Row(fields.collect()), class: None })
    }

    /// The type that takes any bytes as they are, and prints them in hex.
    pub fn raw() -> Self {
        Self { kind: Kind::Primitive(Primitive::Raw), class: None }
    }

    /// The Java class that this type stands for, unless it is a user's own.
    pub fn class(&self) -> Option<&'static str> {
        self.class
    }

    /// The type that shows the same bytes to people, if that is another. HBase's keys are mostly
    /// text, so they are shown escaped and not in hex.
    pub fn displayed(&self) -> Option<Self> {
        (self.class == Some("org.apache.hadoop.hbase.io.ImmutableBytesWritable"))
            .then_some(Self { kind: Kind::Primitive(Primitive::Escaped), class: self.class })
    }

    /// What the values look like.
    pub fn shape(&self) -> Shape {
        self.kind.shape()
    }

    /// Whether a value is a batch of rows. It is then visited as one [`Group::List`], and its
    /// shape is a [`Shape::List`] of the rows' shape.
    pub fn holds_rows(&self) -> bool {
        matches!(&self.kind, Kind::Class(decoder) if decoder.holds_rows())
    }

    /// Decodes `serialized`, which must be exactly one value, into `visitor`.
    #[inline]
    pub fn visit(
        &self,
        serialized: &[u8],
        limits: &Limits,
        visitor: &mut impl Visitor,
    ) -> Result<()> {
        self.read_whole(serialized, limits, visitor).map_err(as_mismatch)
    }

    /// Takes one value from the front of `input`, for a [`Decoder`] whose class holds this type.
    #[inline]
    pub fn read(&self, input: &mut Input<'_>, visitor: &mut dyn Visitor) -> Result<()> {
        self.kind.read(input, visitor)
    }

    /// Appends the value as `hadoop fs -text` prints it.
    pub fn write_text(&self, serialized: &[u8], limits: &Limits, out: &mut Vec<u8>) -> Result<()> {
        self.visit(serialized, limits, &mut JavaText::new(out))
    }

    /// Appends the value as JSON.
    pub fn write_json(&self, serialized: &[u8], limits: &Limits, out: &mut Vec<u8>) -> Result<()> {
        self.visit(serialized, limits, &mut Json::new(out))
    }

    #[inline]
    pub(crate) fn read_whole(
        &self,
        mut bytes: &[u8],
        limits: &Limits,
        visitor: &mut impl Visitor,
    ) -> Result<()> {
        if let Kind::Primitive(primitive) = self.kind {
            primitive.read(&mut bytes, visitor)?;
            return input::expect_end(bytes);
        }
        let mut input = Input::new(bytes, limits);
        self.kind.read(&mut input, visitor)?;
        input::expect_end(input.bytes).map_err(|error| match &self.kind {
            Kind::Struct(fields) | Kind::Row(fields) if let Some((last, _)) = fields.last() => {
                error.context(format_args!("after field {last}"))
            }
            _ => error,
        })
    }
}

/// Bytes that do not fit a type are no sign of damage: the type may be the wrong one.
#[cold]
pub(crate) fn as_mismatch(error: Error) -> Error {
    match error.kind() {
        ErrorKind::Damaged => Error::invalid(error.message()),
        _ => error,
    }
}

impl Kind {
    pub(crate) fn of(decoder: impl Decoder) -> Self {
        Self::Class(Arc::new(decoder))
    }

    pub(crate) fn read(&self, input: &mut Input<'_>, visitor: &mut dyn Visitor) -> Result<()> {
        match self {
            Self::Primitive(primitive) => primitive.read(&mut input.bytes, visitor),
            Self::Class(decoder) => decoder.read(input, visitor),
            Self::Struct(fields) | Self::Row(fields) => {
                input.group(Group::Struct, visitor, |input, members| {
                    fields.iter().try_for_each(|(name, kind)| {
                        members.name(name);
                        kind.read(input, members)
                            .map_err(|e| e.context(format_args!("field {name}")))
                    })
                })
            }
            Self::Array(count, item) => {
                let count = count.read(input)?;
                input.items(Group::List, count, visitor, |input, items| item.read(input, items))
            }
            Self::Map(count, sides) => {
                let count = count.read(input)?;
                input.items(Group::Map, count, visitor, |input, entries| {
                    sides.iter().try_for_each(|side| side.read(input, entries))
                })
            }
            Self::Optional { null_flag, .. } if (input.byte()? != 0) == *null_flag => {
                visitor.scalar(Scalar::Null)
            }
            Self::Optional { value, .. } => value.read(input, visitor),
            Self::Inside(framing, value) => {
                let payload = input.framed(*framing)?;
                input.within(payload, |input| value.read(input, visitor))
            }
            Self::Matrix(cell) => read_matrix(cell, input, visitor),
            Self::Reverse(value) => value.read(input, visitor),
            Self::Choice(choices, text) => match choose(choices, input.byte()?.into())? {
                (name, None) => visitor.scalar(Scalar::Text(name.as_bytes())),
                (name, Some(kind))
                    if *text == ChoiceText::NameAndContents
                        && let Some(out) = visitor.java_text() =>
                {
                    out.extend(name.bytes().chain([b'(']));
                    kind.read(input, &mut JavaText::new(out)).map(|()| out.push(b')'))
                }
                (name, Some(kind)) => input
                    .group(Group::Tagged(name), visitor, |input, value| kind.read(input, value)),
            },
            Self::Compressed(value) => {
                let stored = input.framed(Framing::I32)?;
                let bytes = input.inflate(ZlibDecoder::new(stored))?;
                input.within(&bytes, |input| value.read(input, visitor))
            }
            Self::MapWritable(sides) => classes::map::read_typed(sides, input, visitor),
        }
    }

    pub(crate) fn shape(&self) -> Shape {
        match self {
            Self::Primitive(primitive) => primitive.shape(),
            Self::Class(decoder) => decoder.shape(),
            // Parquet has no struct without fields, but it has JSON.
            Self::Struct(fields) if fields.is_empty() => Shape::Any,
            Self::Struct(fields) | Self::Row(fields) => {
                Shape::fields(fields.iter().map(|(name, kind)| (name.as_str(), kind.shape())))
            }
            Self::Array(_, item) => Shape::list(item.shape()),
            Self::Map(_, sides) => Shape::map(sides[0].shape(), sides[1].shape()),
            Self::MapWritable(sides) => Shape::map(sides[0].shape(), sides[1].shape()),
            Self::Optional { value, .. }
            | Self::Inside(_, value)
            | Self::Compressed(value)
            | Self::Reverse(value) => value.shape(),
            Self::Matrix(cell) => Shape::list(Shape::list(cell.shape())),
            Self::Choice(choices, _) if choices.iter().all(|(_, kind)| kind.is_none()) => {
                Shape::Text
            }
            Self::Choice(..) => Shape::Any,
        }
    }

    /// Whether a value may take no bytes, so that a count of them would be bounded by nothing.
    pub(crate) fn can_be_empty(&self) -> bool {
        match self {
            Self::Primitive(Primitive::Null | Primitive::Raw | Primitive::Fixed(0)) => true,
            Self::Struct(fields) => fields.iter().all(|(_, kind)| kind.can_be_empty()),
            Self::Reverse(value) => value.can_be_empty(),
            _ => false,
        }
    }
}

/// The choice that a stored index picks.
pub(crate) fn choose<T>(choices: &[T], index: i64) -> Result<&T> {
    (usize::try_from(index).ok().and_then(|index| choices.get(index)))
        .ok_or_else(|| Error::damaged(format!("number {index} is chosen from {}", choices.len())))
}

/// The lengths of all rows come before the first cell.
fn read_matrix(cell: &Kind, input: &mut Input<'_>, visitor: &mut dyn Visitor) -> Result<()> {
    let rows = input.int_count()?;
    let mut lengths = input.take(rows.saturating_mul(4))?;
    input.items(Group::List, rows, visitor, |input, rows| {
        let count = input.count(i32::from_be_bytes(input::take_array(&mut lengths)?).into())?;
        input.items(Group::List, count, rows, |input, cells| cell.read(input, cells))
    })
}

impl Count {
    pub(crate) fn read(self, input: &mut Input<'_>) -> Result<usize> {
        match self {
            Self::Int => input.int_count(),
            Self::VInt => vint::read(&mut input.bytes).and_then(|stored| input.count(stored)),
            Self::Fixed(count) => Ok(count),
        }
    }

    pub(crate) fn write(self, count: usize, out: &mut Vec<u8>) -> Result<()> {
        match self {
            Self::Int => out.extend((count as u32).to_be_bytes()),
            Self::VInt => vint::write(out, count as i64),
            Self::Fixed(fixed) if fixed == count => {}
            Self::Fixed(fixed) => {
                return Err(Error::invalid(format_args!("expected {fixed} items, found {count}")));
            }
        }
        Ok(())
    }
}
