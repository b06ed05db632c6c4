//! Values out of Arrow's columns.

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, downcast_dictionary_array};
use arrow_buffer::ArrowNativeType;
use arrow_schema::{DataType, Field, TimeUnit};
use seqmill_core::{Error, Result};
use seqmill_schema::{Group, Scalar, Visitor, json};

use crate::lists::Lists;
use crate::timestamp::{digits, split, unpack};
use crate::types::{is_exact, is_json, members, unsupported};

/// Gives one value of a column to a visitor, in the shape that [`shape_of`](crate::shape_of) says.
///
/// # Panics
/// If the array has no such row.
pub fn visit_value(
    array: &dyn Array,
    field: &Field,
    row: usize,
    visitor: &mut dyn Visitor,
) -> Result<()> {
    use DataType::*;
    if array.is_null(row) {
        return visitor.scalar(Scalar::Null);
    }
    match array.data_type() {
        Utf8 => visit_text(array.as_string::<i32>().value(row), field, visitor),
        LargeUtf8 => visit_text(array.as_string::<i64>().value(row), field, visitor),
        Utf8View => visit_text(array.as_string_view().value(row), field, visitor),
        Binary if is_exact(field) => {
            visitor.scalar(Scalar::Text(array.as_binary::<i32>().value(row)))
        }
        Decimal128(38, 0) if is_exact(field) => {
            let (seconds, nanos) = unpack(array.as_primitive::<Decimal128Type>().value(row))?;
            visitor.scalar(Scalar::Timestamp { seconds, nanos })
        }
        Time32(unit) | Time64(unit) => {
            visitor.scalar(Scalar::Text(time_of_day(ticks(array, row), *unit).as_bytes()))
        }
        Decimal256(39.., scale) => {
            // arrow-rs cuts the digits to the precision that it is given.
            let number = array.as_primitive::<Decimal256Type>().value(row);
            let number = Decimal256Type::format_decimal(number, u8::MAX, *scale);
            visitor.scalar(Scalar::Text(number.as_bytes()))
        }
        List(item)
        | LargeList(item)
        | FixedSizeList(item, _)
        | ListView(item)
        | LargeListView(item) => {
            let lists = Lists::of(array);
            visitor.group(Group::List, &mut |inner| {
                lists.span(row).try_for_each(|index| visit_value(lists.items, item, index, inner))
            })
        }
        Map(entries, _) => {
            let (map, fields) = (array.as_map(), members(entries.data_type()));
            visitor.group(Group::Map, &mut |inner| {
                Lists::of(array).span(row).try_for_each(|index| {
                    let mut sides = map.entries().columns().iter().zip(fields);
                    sides.try_for_each(|(side, field)| visit_value(side, field, index, inner))
                })
            })
        }
        Struct(fields) => visitor.group(Group::Struct, &mut |inner| {
            array.as_struct().columns().iter().zip(fields).try_for_each(|(member, field)| {
                inner.name(field.name());
                visit_value(member, field, row, inner)
            })
        }),
        Dictionary(..) => downcast_dictionary_array!(
            array => visit_value(array.values(), field, array.keys().value(row).as_usize(), visitor),
            other => Err(unsupported(other))
        ),
        _ => visitor.scalar(scalar(array, row)?),
    }
}

fn visit_text(text: &str, field: &Field, visitor: &mut dyn Visitor) -> Result<()> {
    if is_json(field) {
        json::visit(text.as_bytes(), visitor)
    } else {
        visitor.scalar(Scalar::Text(text.as_bytes()))
    }
}

fn scalar(array: &dyn Array, row: usize) -> Result<Scalar<'_>> {
    use DataType::*;
    macro_rules! value {
        ($type:ty) => {
            array.as_primitive::<$type>().value(row)
        };
    }
    let decimal = |unscaled, scale: i8| Scalar::Decimal { unscaled, scale: scale as u8 };
    Ok(match *array.data_type() {
        Null => Scalar::Null,
        Boolean => Scalar::Boolean(array.as_boolean().value(row)),
        Int8 => Scalar::Integer(value!(Int8Type).into()),
        Int16 => Scalar::Integer(value!(Int16Type).into()),
        Int32 => Scalar::Integer(value!(Int32Type).into()),
        Int64 => Scalar::Integer(value!(Int64Type)),
        UInt8 => Scalar::Integer(value!(UInt8Type).into()),
        UInt16 => Scalar::Integer(value!(UInt16Type).into()),
        UInt32 => Scalar::Integer(value!(UInt32Type).into()),
        UInt64 => decimal(value!(UInt64Type).into(), 0),
        Float16 => Scalar::Float(value!(Float16Type).to_f32()),
        Float32 => Scalar::Float(value!(Float32Type)),
        Float64 => Scalar::Double(value!(Float64Type)),
        Binary => Scalar::Bytes(array.as_binary::<i32>().value(row)),
        LargeBinary => Scalar::Bytes(array.as_binary::<i64>().value(row)),
        BinaryView => Scalar::Bytes(array.as_binary_view().value(row)),
        FixedSizeBinary(_) => Scalar::Bytes(array.as_fixed_size_binary().value(row)),
        Decimal32(_, scale @ 0..) => decimal(value!(Decimal32Type).into(), scale),
        Decimal64(_, scale @ 0..) => decimal(value!(Decimal64Type).into(), scale),
        Decimal128(_, scale @ 0..) => decimal(value!(Decimal128Type), scale),
        Decimal256(_, scale @ 0..) => match value!(Decimal256Type).to_i128() {
            Some(unscaled) => decimal(unscaled, scale),
            None => return Err(Error::invalid("a decimal has more digits than its type allows")),
        },
        Duration(unit) => decimal(ticks(array, row).into(), digits(unit) as i8),
        Date32 => Scalar::Date(value!(Date32Type)),
        Date64 => Scalar::Date(whole_days(value!(Date64Type))?),
        Timestamp(unit, _) => {
            let (seconds, nanos) = split(ticks(array, row), unit);
            Scalar::Timestamp { seconds, nanos }
        }
        _ => return Err(unsupported(array.data_type())),
    })
}

/// The count that a timestamp, a duration or a time of day holds.
fn ticks(array: &dyn Array, row: usize) -> i64 {
    macro_rules! first_of {
        ($($type:ty),+) => {
            None$(.or_else(|| Some(i64::from(array.as_primitive_opt::<$type>()?.value(row)))))+
        };
    }
    first_of!(
        TimestampMicrosecondType,
        TimestampNanosecondType,
        TimestampMillisecondType,
        TimestampSecondType,
        DurationMicrosecondType,
        DurationNanosecondType,
        DurationMillisecondType,
        DurationSecondType,
        Time64MicrosecondType,
        Time64NanosecondType,
        Time32MillisecondType,
        Time32SecondType
    )
    .expect("the array is of one of these types")
}

fn whole_days(millis: i64) -> Result<i32> {
    const PER_DAY: i64 = 86_400_000;
    let days = i32::try_from(millis / PER_DAY).ok().filter(|_| millis % PER_DAY == 0);
    days.ok_or_else(|| Error::invalid(format!("{millis} milliseconds after 1970 is not a date")))
}

fn time_of_day(ticks: i64, unit: TimeUnit) -> String {
    let (seconds, nanos) = split(ticks, unit);
    let (hour, minute, second) = (seconds / 3600, seconds / 60 % 60, seconds % 60);
    let text = format!("{hour:02}:{minute:02}:{second:02}.{nanos:09}");
    text.trim_end_matches('0').trim_end_matches('.').to_owned()
}
