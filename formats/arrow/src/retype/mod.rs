//! Columns into their plain or wider types.

mod numbers;

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Decimal128Type, Decimal256Type, Float32Type, Float64Type};
use arrow_array::{
    Array, ArrayRef, BinaryArray, BooleanArray, ListArray, MapArray, StringArray, StructArray,
    UInt64Array, new_null_array,
};
use arrow_buffer::{NullBuffer, OffsetBuffer};
use arrow_schema::{DataType, Field, FieldRef, Fields};
use arrow_select::nullif::nullif;
use arrow_select::take::take;
use seqmill_core::{Changes, Error, ErrorKind, Result};
use seqmill_schema::Shape;

use crate::builder::overflow;
use crate::failure::{OrInvalid, contain, in_column};
use crate::lists::{Lists, between};
use crate::types::{contains, is_exact, is_json, members};
use crate::{ColumnBuilder, TimestampUnit, shape_of, visit_value};

/// The values of the column `from`, in a type that [`plain_field`](crate::plain_field) or
/// [`wider_field`](crate::wider_field) gave. Nothing is copied if the types are equal.
///
/// A value that does not fit exactly is an error, and so is a decimal with more digits than its own
/// type allows. Only [`TimestampUnit::CutToMicros`] changes values, which it counts in `changes`.
pub fn retype(
    array: &ArrayRef,
    from: &Field,
    to: &Field,
    unit: TimestampUnit,
    changes: &mut Changes,
) -> Result<ArrayRef> {
    let mut retyping = Retyping { may_cut: unit == TimestampUnit::CutToMicros, changed: 0 };
    let retyped = contain(ErrorKind::Invalid, || retyping.column(array, from, to));
    changes.add(to.name(), retyping.changed);
    retyped.map_err(in_column(to.name()))
}

struct Retyping {
    may_cut: bool,
    changed: u64,
}

impl Retyping {
    fn column(&mut self, array: &ArrayRef, from: &Field, to: &Field) -> Result<ArrayRef> {
        let marks = |field| (is_exact(field), is_json(field));
        if array.data_type() == to.data_type() && marks(from) == marks(to) {
            match to.data_type() {
                DataType::Decimal128(..) => numbers::check_digits::<Decimal128Type>(array)?,
                DataType::Decimal256(..) => numbers::check_digits::<Decimal256Type>(array)?,
                // Only the walk knows which of the decimals inside belong to a row.
                nested if nested.is_nested() && contains(nested, DataType::is_decimal) => {
                    self.convert(array, from, to)?;
                }
                _ => {}
            }
            return Ok(array.clone());
        }
        let converted = self.convert(array, from, to)?;
        if converted.data_type() != to.data_type() {
            return Err(misfit(array.data_type(), to.data_type()));
        }
        Ok(converted)
    }

    fn convert(&mut self, array: &ArrayRef, from: &Field, to: &Field) -> Result<ArrayRef> {
        use DataType::*;
        let (wanted, nulls) = (to.data_type(), array.nulls().cloned());
        Ok(match (array.data_type(), wanted) {
            (Null, _) => new_null_array(wanted, array.len()),
            (Dictionary(..), _) => {
                let coded = array.as_any_dictionary();
                self.column(&take(coded.values(), coded.keys(), None).or_invalid()?, from, to)?
            }
            (Struct(_), Struct(fields)) => Arc::new(self.members(array.as_struct(), fields)?),
            (Map(..), Map(entry, _)) => {
                let (offsets, pairs) = own_items(array)?;
                let (pairs, fields) = (pairs.as_struct(), members(entry.data_type()));
                let sides = (pairs.columns().iter().zip(pairs.fields()).zip(fields))
                    .map(|((side, from), to)| self.column(side, from, to));
                let pairs =
                    StructArray::try_new(fields.into(), sides.collect::<Result<_>>()?, None);
                let maps =
                    MapArray::try_new(entry.clone(), offsets, pairs.or_invalid()?, nulls, false);
                Arc::new(maps.or_invalid()?)
            }
            (
                List(old)
                | LargeList(old)
                | FixedSizeList(old, _)
                | ListView(old)
                | LargeListView(old),
                List(new),
            ) => {
                let (offsets, items) = own_items(array)?;
                let items = self.column(&items, old, new)?;
                Arc::new(ListArray::try_new(new.clone(), offsets, items, nulls).or_invalid()?)
            }
            (Binary, Utf8) if is_exact(from) && !is_json(to) => match as_utf8(array.as_binary()) {
                Some(strings) => Arc::new(strings),
                // This finds the text that is at fault, unless a null hides it.
                None => by_value(array, from, to)?,
            },
            (Utf8, Binary) if !is_json(from) => {
                Arc::new(BinaryArray::from(array.as_string::<i32>().clone()))
            }
            (LargeUtf8 | Utf8View, Utf8) if is_json(from) && is_json(to) => {
                let unparsed = Field::new("", Utf8, true);
                by_value(array, &unparsed, &unparsed)?
            }
            (Float32, Float64) => {
                Arc::new(array.as_primitive::<Float32Type>().unary::<_, Float64Type>(f64::from))
            }
            (Decimal128(38, 0), Timestamp(..)) if is_exact(from) => {
                self.timestamps(array, wanted)?
            }
            (Timestamp(..), Timestamp(..)) => self.timestamps(array, wanted)?,
            (Duration(old), Duration(new))
            | (Time32(old) | Time64(old), Time32(new) | Time64(new)) => {
                numbers::refine(array, *old, *new, wanted)?
            }
            (UInt8 | UInt16 | UInt32, UInt16 | UInt32 | UInt64) => {
                numbers::unsigned(array, wanted)?
            }
            (_, Decimal256(..)) => numbers::long_decimals(array, from, wanted)?,
            _ => by_value(array, from, to)?,
        })
    }

    /// Matches fields by name, and gives nulls to those that are new.
    fn members(&mut self, array: &StructArray, fields: &Fields) -> Result<StructArray> {
        let (old, mut kept) = (array.fields(), 0);
        let member = |(place, to): (usize, &FieldRef)| {
            let in_place = old.get(place).filter(|from| from.name() == to.name());
            let found = in_place.map(|from| (place, from)).or_else(|| old.find(to.name()));
            let Some((place, from)) = found else {
                return Ok(new_null_array(to.data_type(), array.len()));
            };
            kept += 1;
            self.column(&masked(array.column(place), array.nulls())?, from, to)
        };
        let columns = fields.iter().enumerate().map(member).collect::<Result<_>>()?;
        if kept != old.len() {
            return Err(misfit(array.data_type(), &DataType::Struct(fields.clone())));
        }
        let nulls = array.nulls().cloned();
        StructArray::try_new_with_length(fields.clone(), columns, nulls, array.len()).or_invalid()
    }
}

/// A struct's member, without the values that lie under the struct's nulls.
fn masked(member: &ArrayRef, nulls: Option<&NullBuffer>) -> Result<ArrayRef> {
    match nulls.filter(|nulls| !member.nulls().is_some_and(|own| own.contains(nulls))) {
        Some(nulls) => nullif(member, &BooleanArray::new(!nulls.inner(), None)).or_invalid(),
        None => Ok(member.clone()),
    }
}

/// The items of the lists that are not null, and offsets in them. Those that lie together are shared.
fn own_items(array: &ArrayRef) -> Result<(OffsetBuffer<i32>, ArrayRef)> {
    let (lists, nulls) = (Lists::of(array), array.nulls());
    let is_null = |row| nulls.is_some_and(|nulls| nulls.is_null(row));
    let spans = (0..array.len()).map(|row| if is_null(row) { 0..0 } else { lists.span(row) });
    let first = spans.clone().find(|span| !span.is_empty()).map_or(0, |span| span.start);
    let (mut offsets, mut count, mut are_together) = (Vec::with_capacity(array.len() + 1), 0, true);
    offsets.push(0);
    for span in spans.clone() {
        are_together &= span.is_empty() || span.start == first + count;
        count += span.len();
        offsets.push(i32::try_from(count).map_err(|_| overflow())?);
    }
    let items = if are_together {
        lists.items.slice(first, count)
    } else {
        let places = UInt64Array::from_iter_values(spans.flatten().map(|place| place as u64));
        take(lists.items, &places, None).or_invalid()?
    };
    Ok((OffsetBuffer::new(offsets.into()), items))
}

/// Checks the bytes of these rows alone, where arrow-rs would check all that a slice shares.
fn as_utf8(text: &BinaryArray) -> Option<StringArray> {
    let span = between(text.offsets(), 0..text.len());
    let offsets = match span.start as i32 {
        0 => text.offsets().clone(),
        start => OffsetBuffer::new(text.offsets().iter().map(|offset| offset - start).collect()),
    };
    let bytes = text.values().slice_with_length(span.start, span.len());
    StringArray::try_new(offsets, bytes, text.nulls().cloned()).ok()
}

/// The way of all types that have no shorter one.
fn by_value(array: &ArrayRef, from: &Field, to: &Field) -> Result<ArrayRef> {
    let unit = if is_exact(to) { TimestampUnit::Exact } else { TimestampUnit::Micros };
    build(array, from, &shape_of(to)?, unit)
}

fn build(array: &ArrayRef, from: &Field, shape: &Shape, unit: TimestampUnit) -> Result<ArrayRef> {
    let mut builder = ColumnBuilder::new(shape, unit);
    (0..array.len()).try_for_each(|row| visit_value(array, from, row, &mut builder))?;
    builder.finish(array.len())
}

fn misfit(from: &DataType, to: &DataType) -> Error {
    Error::invalid(format_args!("the type {to} does not hold {from}"))
}
