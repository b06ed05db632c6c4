//! The buffers of one column, apart from its nulls and its children.

use std::mem::take;
use std::sync::Arc;

use arrow_array::types::*;
use arrow_array::{
    ArrayRef, BinaryArray, BooleanArray, ListArray, MapArray, NullArray, PrimitiveArray,
    StringArray, StructArray,
};
use arrow_buffer::{ArrowNativeType, BooleanBuffer, NullBuffer, OffsetBuffer, ScalarBuffer};
use arrow_schema::{FieldRef, Fields};
use seqmill_core::{Error, ErrorKind, Result};
use seqmill_schema::{Json, Scalar, Shape, Visitor};

use crate::failure::OrInvalid;
use crate::{TimestampUnit, types};

#[derive(Debug)]
#[repr(u8)]
pub(super) enum Values {
    Null,
    Boolean(Vec<bool>),
    Int8(Vec<i8>),
    Int16(Vec<i16>),
    Int32(Vec<i32>),
    Int64(Vec<i64>),
    Float(Vec<f32>),
    Double(Vec<f64>),
    Date(Vec<i32>),
    Timestamp(Vec<i64>, TimestampUnit),
    Packed(Vec<i128>),
    Decimal(Vec<i128>, Digits),
    Strings(Strings, Content),
    List(Offsets, FieldRef),
    Map(Offsets, Fields),
    Struct(Fields),
}

#[derive(Debug)]
pub(super) struct Digits {
    precision: u8,
    pub scale: u8,
    /// The least number that has too many digits.
    pub bound: u128,
}

impl Digits {
    /// The same number in this scale, if it fits with no digit lost.
    pub fn rescale(&self, unscaled: i128, scale: u8) -> Result<i128> {
        let factor = 10_i128.checked_pow(scale.abs_diff(self.scale).into());
        let rescaled = factor.and_then(|factor| match scale <= self.scale {
            true => unscaled.checked_mul(factor),
            false => (unscaled % factor == 0).then(|| unscaled / factor),
        });
        rescaled.filter(|number| number.unsigned_abs() < self.bound).ok_or_else(|| {
            let mut number = Vec::new();
            drop(Json::new(&mut number).scalar(Scalar::Decimal { unscaled, scale }));
            let (number, Self { precision, scale, .. }) = (String::from_utf8_lossy(&number), self);
            Error::invalid(format!("{number} does not fit decimal({precision},{scale})"))
        })
    }
}

#[derive(Debug)]
pub(super) enum Content {
    Text,
    /// Text that need not be UTF-8.
    ExactText,
    Binary,
    Json,
}

/// Matches `$this`, with one arm for all values of a fixed width.
macro_rules! match_values {
    ($this:expr, $fixed:ident => $body:expr, $($other:pat => $arm:expr),+ $(,)?) => {
        match $this {
            Values::Boolean($fixed) => $body,
            Values::Int8($fixed) => $body,
            Values::Int16($fixed) => $body,
            Values::Int32($fixed) | Values::Date($fixed) => $body,
            Values::Int64($fixed) | Values::Timestamp($fixed, _) => $body,
            Values::Float($fixed) => $body,
            Values::Double($fixed) => $body,
            Values::Decimal($fixed, _) | Values::Packed($fixed) => $body,
            $($other => $arm),+
        }
    };
}

impl Values {
    pub fn new(shape: &Shape, unit: TimestampUnit) -> Self {
        match shape {
            Shape::Null => Self::Null,
            Shape::Boolean => Self::Boolean(Vec::new()),
            Shape::Integer(..=8) => Self::Int8(Vec::new()),
            Shape::Integer(..=16) => Self::Int16(Vec::new()),
            Shape::Integer(..=32) => Self::Int32(Vec::new()),
            Shape::Integer(_) => Self::Int64(Vec::new()),
            Shape::Float => Self::Float(Vec::new()),
            Shape::Double => Self::Double(Vec::new()),
            Shape::Date => Self::Date(Vec::new()),
            Shape::Timestamp if unit == TimestampUnit::Text => {
                Self::Strings(Strings::default(), Content::Text)
            }
            Shape::Timestamp if unit == TimestampUnit::Exact => Self::Packed(Vec::new()),
            Shape::Timestamp => Self::Timestamp(Vec::new(), unit),
            &Shape::Decimal { precision, scale } => {
                let bound = 10_u128.saturating_pow(precision.into());
                Self::Decimal(Vec::new(), Digits { precision, scale, bound })
            }
            Shape::Text if unit == TimestampUnit::Exact => {
                Self::Strings(Strings::default(), Content::ExactText)
            }
            Shape::Text => Self::Strings(Strings::default(), Content::Text),
            Shape::Bytes => Self::Strings(Strings::default(), Content::Binary),
            Shape::Any => Self::Strings(Strings::default(), Content::Json),
            Shape::List(item) => Self::List(Offsets::default(), types::element(item, unit)),
            Shape::Map(key, value) => Self::Map(Offsets::default(), types::entry(key, value, unit)),
            Shape::Struct(members) => Self::Struct(types::struct_fields(members, unit)),
        }
    }

    pub fn size(&self) -> usize {
        match_values!(self,
            values => size_of_val(&values[..]),
            Self::Strings(strings, _) => size_of_val(&strings.offsets.0[1..]) + strings.bytes.len(),
            Self::List(offsets, _) | Self::Map(offsets, _) => size_of_val(&offsets.0[1..]),
            Self::Null | Self::Struct(_) => 0,
        )
    }

    /// Fills the place of a null.
    pub fn push_placeholder(&mut self) {
        match_values!(self,
            values => values.push(Default::default()),
            Self::Strings(strings, _) => strings.offsets.push_empty(),
            Self::List(offsets, _) | Self::Map(offsets, _) => offsets.push_empty(),
            Self::Null | Self::Struct(_) => {},
        )
    }

    /// Keeps the first `rows`, and gives the number of values that they have in each child.
    pub fn truncate(&mut self, rows: usize) -> usize {
        match_values!(self,
            values => values.truncate(rows),
            Self::Strings(strings, _) => strings.bytes.truncate(strings.offsets.truncate(rows)),
            Self::List(offsets, _) | Self::Map(offsets, _) => return offsets.truncate(rows),
            Self::Null | Self::Struct(_) => {},
        );
        rows
    }

    pub fn finish(
        &mut self,
        rows: usize,
        nulls: Option<NullBuffer>,
        mut children: Vec<ArrayRef>,
    ) -> Result<ArrayRef> {
        Ok(match self {
            Self::Null => Arc::new(NullArray::new(rows)),
            Self::Boolean(values) => {
                let values = take(values);
                let bits = BooleanBuffer::collect_bool(rows, |row| values[row]);
                Arc::new(BooleanArray::new(bits, nulls))
            }
            Self::Int8(values) => Arc::new(array::<Int8Type>(values, nulls)),
            Self::Int16(values) => Arc::new(array::<Int16Type>(values, nulls)),
            Self::Int32(values) => Arc::new(array::<Int32Type>(values, nulls)),
            Self::Int64(values) => Arc::new(array::<Int64Type>(values, nulls)),
            Self::Float(values) => Arc::new(array::<Float32Type>(values, nulls)),
            Self::Double(values) => Arc::new(array::<Float64Type>(values, nulls)),
            Self::Date(values) => Arc::new(array::<Date32Type>(values, nulls)),
            Self::Timestamp(values, TimestampUnit::Nanos) => {
                Arc::new(array::<TimestampNanosecondType>(values, nulls))
            }
            Self::Timestamp(values, _) => {
                Arc::new(array::<TimestampMicrosecondType>(values, nulls))
            }
            Self::Packed(values) => {
                Arc::new(array::<Decimal128Type>(values, nulls).with_data_type(types::PACKED))
            }
            Self::Decimal(values, digits) => {
                let array = array::<Decimal128Type>(values, nulls);
                let array = array.with_precision_and_scale(digits.precision, digits.scale as i8);
                Arc::new(array.or_invalid()?)
            }
            Self::Strings(Strings { offsets, bytes }, content) => {
                let (offsets, bytes) = (offsets.finish(), buffer(bytes).into_inner());
                match content {
                    Content::Binary | Content::ExactText => {
                        Arc::new(BinaryArray::new(offsets, bytes, nulls))
                    }
                    _ => Arc::new(StringArray::try_new(offsets, bytes, nulls).or_invalid()?),
                }
            }
            Self::List(offsets, element) => {
                let (element, items) = (element.clone(), children.remove(0));
                Arc::new(ListArray::try_new(element, offsets.finish(), items, nulls).or_invalid()?)
            }
            Self::Map(offsets, entry) => {
                let pairs = StructArray::try_new(entry.clone(), children, None).or_invalid()?;
                let (entries, offsets) = (types::entries(entry.clone()), offsets.finish());
                Arc::new(MapArray::try_new(entries, offsets, pairs, nulls, false).or_invalid()?)
            }
            Self::Struct(fields) => {
                let array = StructArray::try_new_with_length(fields.clone(), children, nulls, rows);
                Arc::new(array.or_invalid()?)
            }
        })
    }
}

fn buffer<T: ArrowNativeType>(values: &mut Vec<T>) -> ScalarBuffer<T> {
    values.shrink_to_fit();
    take(values).into()
}

fn array<T: ArrowPrimitiveType>(
    values: &mut Vec<T::Native>,
    nulls: Option<NullBuffer>,
) -> PrimitiveArray<T> {
    PrimitiveArray::new(buffer(values), nulls)
}

/// A zero, and then where each value ends.
#[derive(Debug)]
pub(super) struct Offsets(Vec<i32>);

impl Default for Offsets {
    fn default() -> Self {
        Self(vec![0])
    }
}

impl Offsets {
    #[inline]
    pub fn push(&mut self, end: usize) -> Result<()> {
        self.0.push(end.try_into().map_err(|_| overflow())?);
        Ok(())
    }

    fn push_empty(&mut self) {
        self.0.push(self.0[self.0.len() - 1]);
    }

    /// Keeps the first `rows`, and gives their end.
    fn truncate(&mut self, rows: usize) -> usize {
        self.0.truncate(rows + 1);
        self.0[rows] as usize
    }

    fn finish(&mut self) -> OffsetBuffer<i32> {
        OffsetBuffer::new(buffer(&mut take(self).0))
    }
}

#[cold]
pub(crate) fn overflow() -> Error {
    Error::new(ErrorKind::Limit, "a column of one batch passes Arrow's limit of 2G bytes or items")
}

#[derive(Debug, Default)]
pub(super) struct Strings {
    offsets: Offsets,
    bytes: Vec<u8>,
}

impl Strings {
    #[inline]
    pub fn push(&mut self, value: &[u8]) -> Result<()> {
        self.offsets.push(self.bytes.len() + value.len())?;
        self.bytes.extend_from_slice(value);
        Ok(())
    }

    /// Adds the value that `write` appends.
    pub fn push_with(&mut self, write: impl FnOnce(&mut Vec<u8>) -> Result<()>) -> Result<()> {
        let start = self.bytes.len();
        write(&mut self.bytes)
            .and_then(|()| self.offsets.push(self.bytes.len()))
            .inspect_err(|_| self.bytes.truncate(start))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_offset_past_31_bits_is_refused() {
        let mut offsets = Offsets::default();
        offsets.push((1 << 31) - 1).unwrap();
        assert_eq!(offsets.push(1 << 31).unwrap_err().kind(), ErrorKind::Limit);
    }
}
