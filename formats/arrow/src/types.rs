//! Shapes as Arrow's types, and the reverse.

use std::sync::Arc;

use arrow_schema::extension::{ExtensionType, Json};
use arrow_schema::{DataType, Field, FieldRef, Fields, TimeUnit};
use seqmill_core::{Error, Result};
use seqmill_schema::Shape;

use crate::TimestampUnit;
use crate::failure::in_column;
use crate::timestamp::digits;

/// The key in a field's metadata that marks what [`TimestampUnit::Exact`] stores in another type.
const EXACT: &str = "seqmill:exact";
/// The type of an exact timestamp.
pub(crate) const PACKED: DataType = DataType::Decimal128(38, 0);

/// The column for values of a shape. It may hold nulls.
///
/// A [`Shape::Any`] is a string that is marked as JSON. As a map's key it is a plain string.
pub fn field(name: &str, shape: &Shape, unit: TimestampUnit) -> Field {
    let field = Field::new(name, data_type(shape, unit), true);
    let mark = |content: &str| [(EXACT.to_owned(), content.to_owned())].into();
    match (shape, unit) {
        (Shape::Any, _) => field.with_extension_type(Json::default()),
        (Shape::Text, TimestampUnit::Exact) => field.with_metadata(mark("text")),
        (Shape::Timestamp, TimestampUnit::Exact) => field.with_metadata(mark("timestamp")),
        _ => field,
    }
}

fn data_type(shape: &Shape, unit: TimestampUnit) -> DataType {
    match shape {
        Shape::Null => DataType::Null,
        Shape::Boolean => DataType::Boolean,
        Shape::Integer(..=8) => DataType::Int8,
        Shape::Integer(..=16) => DataType::Int16,
        Shape::Integer(..=32) => DataType::Int32,
        Shape::Integer(_) => DataType::Int64,
        Shape::Float => DataType::Float32,
        Shape::Double => DataType::Float64,
        Shape::Text if unit == TimestampUnit::Exact => DataType::Binary,
        Shape::Text | Shape::Any => DataType::Utf8,
        Shape::Bytes => DataType::Binary,
        Shape::Decimal { precision, scale } => DataType::Decimal128(*precision, *scale as i8),
        Shape::Date => DataType::Date32,
        Shape::Timestamp if unit == TimestampUnit::Text => DataType::Utf8,
        Shape::Timestamp if unit == TimestampUnit::Exact => PACKED,
        Shape::Timestamp => DataType::Timestamp(unit.in_arrow(), None),
        Shape::List(item) => DataType::List(element(item, unit)),
        Shape::Map(key, value) => DataType::Map(entries(entry(key, value, unit)), false),
        Shape::Struct(members) => DataType::Struct(struct_fields(members, unit)),
    }
}

pub(crate) fn element(item: &Shape, unit: TimestampUnit) -> FieldRef {
    Arc::new(field("element", item, unit))
}

pub(crate) fn entry(key: &Shape, value: &Shape, unit: TimestampUnit) -> Fields {
    let key = match key {
        Shape::Any => Field::new("key", DataType::Utf8, false),
        _ => field("key", key, unit).with_nullable(false),
    };
    vec![key, field("value", value, unit)].into()
}

pub(crate) fn entries(entry: Fields) -> FieldRef {
    Arc::new(Field::new_struct("key_value", entry, false))
}

pub(crate) fn struct_fields(members: &[(String, Shape)], unit: TimestampUnit) -> Fields {
    members.iter().map(|(name, shape)| field(name, shape, unit)).collect()
}

/// Whether a column is marked as holding the text of JSON.
pub fn is_json(field: &Field) -> bool {
    field.extension_type_name() == Some(Json::NAME)
}

/// Whether a field is marked as exact text or as an exact timestamp. Its type says which.
#[inline]
pub(crate) fn is_exact(field: &Field) -> bool {
    field.metadata().contains_key(EXACT)
}

/// The shape of the values that [`visit_value`](crate::visit_value) gives for a column.
///
/// An unsigned integer takes the next wider type. A timestamp with a zone is the time in UTC, a time
/// of day is text, and a duration is a decimal number of seconds. Intervals, unions and run-end
/// encoding are refused.
pub fn shape_of(field: &Field) -> Result<Shape> {
    shape_in(field, field.data_type()).map_err(in_column(field.name()))
}

fn shape_in(field: &Field, data_type: &DataType) -> Result<Shape> {
    use DataType::*;
    let inner = |field: &Field| shape_in(field, field.data_type());
    Ok(match data_type {
        Binary if is_exact(field) => Shape::Text,
        Decimal128(38, 0) if is_exact(field) => Shape::Timestamp,
        Null => Shape::Null,
        Boolean => Shape::Boolean,
        Int8 => Shape::Integer(8),
        Int16 | UInt8 => Shape::Integer(16),
        Int32 | UInt16 => Shape::Integer(32),
        Int64 | UInt32 => Shape::Integer(64),
        UInt64 => Shape::Decimal { precision: 20, scale: 0 },
        Float16 | Float32 => Shape::Float,
        Float64 => Shape::Double,
        Utf8 | LargeUtf8 | Utf8View if is_json(field) => Shape::Any,
        Utf8 | LargeUtf8 | Utf8View | Time32(_) | Time64(_) => Shape::Text,
        Binary | LargeBinary | BinaryView | FixedSizeBinary(_) => Shape::Bytes,
        Decimal32(precision, scale @ 0..=38)
        | Decimal64(precision, scale @ 0..=38)
        | Decimal128(precision, scale @ 0..=38)
        | Decimal256(precision @ ..=38, scale @ 0..=38) => {
            Shape::Decimal { precision: *precision, scale: *scale as u8 }
        }
        Decimal256(39.., _) => Shape::Text,
        Duration(unit) => Shape::Decimal { precision: 19, scale: digits(*unit) },
        Date32 | Date64 => Shape::Date,
        Timestamp(..) => Shape::Timestamp,
        List(item) | LargeList(item) | FixedSizeList(item, _) => Shape::List(inner(item)?.into()),
        ListView(item) | LargeListView(item) => Shape::List(inner(item)?.into()),
        Map(entries, _) => match members(entries.data_type()) {
            [key, value] => Shape::Map(inner(key)?.into(), inner(value)?.into()),
            _ => return Err(unsupported(data_type)),
        },
        Struct(members) => {
            let named = |member: &FieldRef| Ok((member.name().clone(), inner(member)?));
            Shape::Struct(members.iter().map(named).collect::<Result<_>>()?)
        }
        Dictionary(_, values) => shape_in(field, values)?,
        _ => return Err(unsupported(data_type)),
    })
}

/// The fields directly inside a list, a map or a struct.
pub(crate) fn members(data_type: &DataType) -> &[FieldRef] {
    use DataType::*;
    match data_type {
        Struct(members) => members,
        List(inner) | LargeList(inner) | FixedSizeList(inner, _) => std::slice::from_ref(inner),
        ListView(inner) | LargeListView(inner) | Map(inner, _) => std::slice::from_ref(inner),
        Dictionary(_, values) => members(values),
        _ => &[],
    }
}

/// Whether `test` holds for a type or for any type inside it.
pub(crate) fn contains(data_type: &DataType, test: fn(&DataType) -> bool) -> bool {
    test(data_type)
        || matches!(data_type, DataType::Dictionary(_, values) if test(values))
        || members(data_type).iter().any(|member| contains(member.data_type(), test))
}

/// Whether a type is, or holds, a timestamp that counts nanoseconds.
pub fn counts_nanoseconds(data_type: &DataType) -> bool {
    contains(data_type, |inner| matches!(inner, DataType::Timestamp(TimeUnit::Nanosecond, _)))
}

pub(crate) fn unsupported(data_type: &DataType) -> Error {
    Error::invalid(format!("the Arrow type {data_type} is not supported"))
}
