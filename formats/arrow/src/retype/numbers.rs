//! Numbers and times into another width, scale or unit.

use std::cell::Cell;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrayRef, Int64Array, make_array};
use arrow_buffer::i256;
use arrow_schema::{DataType, Field, TimeUnit};
use seqmill_core::{Error, Result};
use seqmill_schema::Shape;

use super::{Retyping, build, misfit};
use crate::TimestampUnit;
use crate::failure::OrInvalid;
use crate::timestamp::{digits, split, unpack};

impl Retyping {
    /// Takes timestamps that are exact or that count any unit.
    pub(super) fn timestamps(&mut self, array: &ArrayRef, to: &DataType) -> Result<ArrayRef> {
        use DataType::Timestamp;
        let unit = match (array.data_type(), to) {
            (Timestamp(old, _), Timestamp(new, _)) if old == new => return relabel(array, to),
            (_, Timestamp(TimeUnit::Nanosecond, _)) => TimestampUnit::Nanos,
            (_, Timestamp(TimeUnit::Microsecond, _)) if self.may_cut => TimestampUnit::CutToMicros,
            (_, Timestamp(TimeUnit::Microsecond, _)) => TimestampUnit::Micros,
            (Timestamp(old, _), Timestamp(new, _)) => return refine(array, *old, *new, to),
            (from, _) => return Err(misfit(from, to)),
        };
        let changed = Cell::from_mut(&mut self.changed);
        let count = |(seconds, nanos)| {
            let mut cut = changed.get();
            unit.ticks(seconds, nanos, &mut cut).inspect(|_| changed.set(cut))
        };
        let ticks: Int64Array = match array.data_type() {
            Timestamp(old, _) => counts(array)?.try_unary(|ticks| count(split(ticks, *old)))?,
            _ => array.as_primitive::<Decimal128Type>().try_unary(|it| count(unpack(it)?))?,
        };
        relabel(&ticks, to)
    }
}

/// Counts times or durations in a finer unit.
pub(super) fn refine(
    array: &ArrayRef,
    old: TimeUnit,
    new: TimeUnit,
    to: &DataType,
) -> Result<ArrayRef> {
    let more = digits(new).checked_sub(digits(old)).ok_or_else(|| misfit(array.data_type(), to))?;
    let factor = 10_i64.pow(more.into());
    let finer = |ticks: i64| ticks.checked_mul(factor).ok_or_else(|| too_large(to));
    match to {
        DataType::Time32(_) => narrow::<Int32Type>(&counts(array)?.try_unary(finer)?, to),
        _ => relabel(&counts(array)?.try_unary::<_, Int64Type, _>(finer)?, to),
    }
}

/// Widens unsigned integers of less than 64 bits.
pub(super) fn unsigned(array: &ArrayRef, to: &DataType) -> Result<ArrayRef> {
    let numbers = match array.data_type() {
        DataType::UInt8 => array.as_primitive::<UInt8Type>().unary(i64::from),
        DataType::UInt16 => array.as_primitive::<UInt16Type>().unary(i64::from),
        _ => array.as_primitive::<UInt32Type>().unary(i64::from),
    };
    match to {
        DataType::UInt16 => narrow::<UInt16Type>(&numbers, to),
        DataType::UInt32 => narrow::<UInt32Type>(&numbers, to),
        _ => narrow::<UInt64Type>(&numbers, to),
    }
}

/// Widens integers or decimals to a `Decimal256`.
pub(super) fn long_decimals(array: &ArrayRef, from: &Field, to: &DataType) -> Result<ArrayRef> {
    use DataType::*;
    let scale_of = |data_type: &DataType| match *data_type {
        Decimal32(_, scale) | Decimal64(_, scale) | Decimal128(_, scale) | Decimal256(_, scale) => {
            scale
        }
        _ => 0,
    };
    let scale = scale_of(array.data_type());
    let numbers = match array.as_primitive_opt::<Decimal256Type>() {
        Some(numbers) => numbers.clone(),
        None => {
            let shape = Shape::Decimal { precision: 38, scale: scale as u8 };
            let numbers = build(array, from, &shape, TimestampUnit::default())?;
            numbers.as_primitive::<Decimal128Type>().unary(i256::from_i128)
        }
    };
    let more = u32::try_from(i32::from(scale_of(to)) - i32::from(scale)).ok();
    let factor = more.and_then(|more| i256::from_i128(10).checked_pow(more));
    let factor = factor.ok_or_else(|| misfit(array.data_type(), to))?;
    let scaled = |number: i256| number.checked_mul(factor).ok_or_else(|| too_large(to));
    let numbers = numbers.try_unary::<_, Decimal256Type, _>(scaled)?.with_data_type(to.clone());
    let numbers: ArrayRef = Arc::new(numbers);
    check_digits::<Decimal256Type>(&numbers).map(|()| numbers)
}

/// Arrow does not hold decimals to their precision, and Parquet would drop their first bytes.
pub(super) fn check_digits<T: DecimalType>(array: &ArrayRef) -> Result<()> {
    let decimals = array.as_primitive::<T>();
    let (precision, scale) = (decimals.precision(), decimals.scale());
    match decimals.iter().flatten().find(|&it| !T::is_valid_decimal_precision(it, precision)) {
        Some(number) => {
            let number = T::format_decimal(number, u8::MAX, scale);
            Err(Error::invalid(format_args!("{number} does not fit decimal({precision},{scale})")))
        }
        None => Ok(()),
    }
}

/// What a column of timestamps, durations or times of day counts.
fn counts(array: &ArrayRef) -> Result<Int64Array> {
    Ok(match array.data_type() {
        DataType::Time32(_) => {
            relabel(array, &DataType::Int32)?.as_primitive::<Int32Type>().unary(i64::from)
        }
        _ => relabel(array, &DataType::Int64)?.as_primitive().clone(),
    })
}

fn narrow<T>(numbers: &Int64Array, to: &DataType) -> Result<ArrayRef>
where
    T: ArrowPrimitiveType<Native: TryFrom<i64>>,
{
    relabel(&numbers.try_unary::<_, T, _>(|it| it.try_into().map_err(|_| too_large(to)))?, to)
}

/// The same bytes, as another type of the same width.
fn relabel(array: &dyn Array, to: &DataType) -> Result<ArrayRef> {
    array.to_data().into_builder().data_type(to.clone()).build().map(make_array).or_invalid()
}

fn too_large(to: &DataType) -> Error {
    Error::invalid(format_args!("a value is too large for {to}"))
}
