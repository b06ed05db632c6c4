//! Plain types, which have one layout for each meaning.

use arrow_schema::extension::{ExtensionType, Uuid};
use arrow_schema::{DECIMAL256_MAX_PRECISION, DataType, Field, Fields, TimeUnit};
use seqmill_core::Result;
use seqmill_schema::Shape;

use crate::batches::repeated;
use crate::types::{entries, is_exact, is_json, members};
use crate::{TimestampUnit, field, shape_of};

/// The type in which a column is written or handed on.
///
/// It drops what is mere layout: dictionaries, views, wide offsets, narrow decimals, the names of a
/// list's or a map's parts, a ban on nulls, and the metadata of other programs. It keeps what has a
/// meaning: a zone, unsigned integers, times of day, durations, fixed sizes of binary data, long
/// decimals, and the marks of JSON and UUID.
///
/// Timestamps take the `unit`, and exact text becomes a string. With [`TimestampUnit::Exact`] both
/// stay as they are.
pub fn plain_field(field: &Field, unit: TimestampUnit) -> Result<Field> {
    plain_by(field, &|_| unit)
}

/// Like [`plain_field`], with a unit for each type inside.
pub(crate) fn plain_by(given: &Field, unit: &dyn Fn(&DataType) -> TimestampUnit) -> Result<Field> {
    use DataType::*;
    // This refuses what has no plain type, at any depth.
    let shape = shape_of(given)?;
    let part = |part: &Field| plain_by(part, unit);
    let data_type = match given.data_type() {
        Dictionary(_, values) => return part(&given.clone().with_data_type((**values).clone())),
        Struct(members) => Struct(members.iter().map(|it| part(it)).collect::<Result<_>>()?),
        Map(entry, _) => {
            let sides = members(entry.data_type());
            map_of(part(&sides[0])?, part(&sides[1])?)
        }
        list if matches!(shape, Shape::List(_)) => list_of(part(&members(list)[0])?),
        stamp @ Timestamp(counted, zone) => {
            let zone = zone.clone().filter(|zone| !zone.is_empty());
            match unit(stamp) {
                TimestampUnit::Text => Utf8,
                TimestampUnit::Exact => Timestamp(*counted, zone),
                unit => Timestamp(unit.in_arrow(), zone),
            }
        }
        FixedSizeBinary(16) if given.extension_type_name() == Some(Uuid::NAME) => {
            return Ok(
                Field::new(given.name(), FixedSizeBinary(16), true).with_extension_type(Uuid)
            );
        }
        // Parquet has no time of day in seconds.
        Time32(_) => Time32(TimeUnit::Millisecond),
        kept @ (UInt8
        | UInt16
        | UInt32
        | UInt64
        | Time64(_)
        | Duration(_)
        | FixedSizeBinary(_)
        | Decimal256(39.., _)) => kept.clone(),
        Utf8 | LargeUtf8 | Utf8View if shape == Shape::Text => Utf8,
        other => return Ok(field(given.name(), &shape, unit(other))),
    };
    Ok(Field::new(given.name(), data_type, true))
}

fn list_of(item: Field) -> DataType {
    DataType::List(item.with_name("element").into())
}

fn map_of(key: Field, value: Field) -> DataType {
    let sides = vec![key.with_name("key").with_nullable(false), value.with_name("value")];
    DataType::Map(entries(sides.into()), false)
}

/// The [plain type](plain_field) that holds the values of two columns, under the first one's name.
///
/// Of two units it takes the finer, in whose range [`retype`](crate::retype) may find that a value
/// does not lie. Two zones give UTC, but nothing holds times both with and without a zone.
pub fn wider_field(first: &Field, second: &Field) -> Option<Field> {
    let plain = |field| plain_field(field, TimestampUnit::Exact).ok();
    wider(&plain(first)?, &plain(second)?)
}

fn wider(a: &Field, b: &Field) -> Option<Field> {
    use DataType::*;
    let like = |model: &Field| Some(model.clone().with_name(a.name()).with_nullable(true));
    let data_type = match (a.data_type(), b.data_type()) {
        (x, y) if x == y && a.metadata() == b.metadata() => return like(a),
        (_, Null) => return like(a),
        (Null, _) => return like(b),
        _ if is_json(a) || is_json(b) => return None,
        (Binary, Utf8) | (Decimal128(..), Timestamp(_, None)) if is_exact(a) => return like(a),
        (Utf8, Binary) | (Timestamp(_, None), Decimal128(..)) if is_exact(b) => return like(b),
        _ if is_exact(a) || is_exact(b) => return None,
        (Float32 | Float64, Float32 | Float64) => Float64,
        (Binary | FixedSizeBinary(_), Binary | FixedSizeBinary(_)) => Binary,
        (Timestamp(x, here), Timestamp(y, there)) if here == there => {
            Timestamp(*x.max(y), here.clone())
        }
        (Timestamp(x, Some(_)), Timestamp(y, Some(_))) => Timestamp(*x.max(y), Some("UTC".into())),
        (Duration(x), Duration(y)) => Duration(*x.max(y)),
        (Time32(x) | Time64(x), Time32(y) | Time64(y)) => Time64(*x.max(y)),
        (List(x), List(y)) => list_of(wider(x, y)?),
        (Map(x, _), Map(y, _)) => {
            let (x, y) = (members(x.data_type()), members(y.data_type()));
            map_of(wider(&x[0], &y[0])?, wider(&x[1], &y[1])?)
        }
        (Struct(x), Struct(y)) => Struct(wider_members(x, y)?),
        (x, y) => wider_integer(x, y).or_else(|| wider_decimal(x, y))?,
    };
    Some(Field::new(a.name(), data_type, true))
}

/// The fields of `a`, and then those that only `b` has.
fn wider_members(a: &Fields, b: &Fields) -> Option<Fields> {
    if [a, b].iter().any(|fields| repeated(fields.iter().map(|it| it.name())).is_some()) {
        return None;
    }
    let shared = a.iter().map(|x| wider(x, b.find(x.name()).map_or(x, |(_, y)| y)));
    let gained = b.iter().filter(|y| a.find(y.name()).is_none());
    shared.chain(gained.map(|y| Some((**y).clone()))).collect()
}

fn wider_integer(a: &DataType, b: &DataType) -> Option<DataType> {
    use DataType::*;
    let holds = |wide: &DataType, narrow: &DataType| {
        let is_wider = wide.primitive_width() > narrow.primitive_width();
        let has_sign = wide.is_signed_integer() || narrow.is_unsigned_integer();
        wide == narrow || (narrow.is_integer() && is_wider && has_sign)
    };
    let all = [UInt16, Int16, UInt32, Int32, UInt64, Int64];
    all.into_iter().find(|wide| holds(wide, a) && holds(wide, b))
}

fn wider_decimal(a: &DataType, b: &DataType) -> Option<DataType> {
    use DataType::*;
    // The digits before and after the point.
    let digits = |data_type: &DataType| match *data_type {
        Decimal128(precision, scale) | Decimal256(precision, scale) => {
            Some((i16::from(precision) - i16::from(scale), scale))
        }
        Int8 | UInt8 => Some((3, 0)),
        Int16 | UInt16 => Some((5, 0)),
        Int32 | UInt32 => Some((10, 0)),
        Int64 => Some((19, 0)),
        UInt64 => Some((20, 0)),
        _ => None,
    };
    let (a, b) = (digits(a)?, digits(b)?);
    let scale = a.1.max(b.1);
    match u8::try_from(a.0.max(b.0) + i16::from(scale)).ok()? {
        precision @ ..=38 => Some(Decimal128(precision, scale)),
        precision @ ..=DECIMAL256_MAX_PRECISION => Some(Decimal256(precision, scale)),
        _ => None,
    }
}
