//! A value with all its members, held while its row is written.

use seqmill_core::Result;
use seqmill_schema::{Group, Members, Scalar, Visitor, print_scalar};
use seqmill_writable::java;

/// Floats are kept as bits, so that a NaN equals itself.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Value {
    Null,
    Boolean(bool),
    Integer(i64),
    Float(u32),
    Double(u64),
    Text(Vec<u8>),
    Bytes(Vec<u8>),
    Decimal(i128, u8),
    Date(i32),
    Timestamp(i64, u32),
    List(Vec<Value>),
    /// Keys and values in turn.
    Map(Vec<Value>),
    Struct(Vec<(String, Value)>),
    Tagged(String, Box<Value>),
}

impl From<Scalar<'_>> for Value {
    fn from(scalar: Scalar<'_>) -> Self {
        match scalar {
            Scalar::Null => Self::Null,
            Scalar::Boolean(value) => Self::Boolean(value),
            Scalar::Integer(value) => Self::Integer(value),
            Scalar::Float(it) => Self::Float(if it.is_nan() { f32::NAN } else { it }.to_bits()),
            Scalar::Double(it) => Self::Double(if it.is_nan() { f64::NAN } else { it }.to_bits()),
            Scalar::Text(text) => Self::Text(text.to_vec()),
            Scalar::Bytes(bytes) | Scalar::Hex(bytes) => Self::Bytes(bytes.to_vec()),
            Scalar::Decimal { unscaled, scale } => Self::Decimal(unscaled, scale),
            Scalar::Numeral(digits) => Self::Text(digits.into()),
            Scalar::Date(days) => Self::Date(days),
            Scalar::Timestamp { seconds, nanos } => Self::Timestamp(seconds, nanos),
        }
    }
}

impl Value {
    /// Appends a primitive as Hive spells it, and nothing for any other value.
    pub fn print(&self, out: &mut Vec<u8>) {
        match *self {
            Self::Integer(value) => java::print_integer(out, value),
            Self::Float(bits) => java::print_float(out, f32::from_bits(bits)),
            Self::Double(bits) => java::print_double(out, f64::from_bits(bits)),
            Self::Text(ref bytes) | Self::Bytes(ref bytes) => out.extend_from_slice(bytes),
            Self::Boolean(value) => print_scalar(out, Scalar::Boolean(value)),
            Self::Decimal(unscaled, scale) => {
                print_scalar(out, Scalar::Decimal { unscaled, scale })
            }
            Self::Date(days) => print_scalar(out, Scalar::Date(days)),
            Self::Timestamp(seconds, nanos) => {
                print_scalar(out, Scalar::Timestamp { seconds, nanos })
            }
            _ => {}
        }
    }
}

/// The visitor that keeps what it is given.
#[derive(Default)]
pub(super) struct Collector {
    /// Those of a struct's fields. A row's are not kept.
    names: Option<Vec<String>>,
    pub values: Vec<Value>,
}

impl Collector {
    /// Threads wait for each other when they grow a vector for every row.
    pub fn for_row(columns: usize) -> Self {
        Self { names: None, values: Vec::with_capacity(columns) }
    }
}

impl Visitor for Collector {
    fn scalar(&mut self, value: Scalar<'_>) -> Result<()> {
        self.values.push(value.into());
        Ok(())
    }

    fn group(&mut self, group: Group<'_>, members: &mut Members<'_>) -> Result<()> {
        let mut inner = Self { names: Some(Vec::new()), values: Vec::new() };
        members(&mut inner)?;
        let Self { names, mut values } = inner;
        self.values.push(match group {
            Group::List => Value::List(values),
            Group::Map => Value::Map(values),
            Group::Struct => Value::Struct(names.into_iter().flatten().zip(values).collect()),
            Group::Tagged(tag) => {
                Value::Tagged(tag.into(), values.pop().unwrap_or(Value::Null).into())
            }
        });
        Ok(())
    }

    fn name(&mut self, name: &str) {
        self.names.iter_mut().for_each(|names| names.push(name.to_owned()));
    }
}
