//! The Arrow types that go into Parquet as they are, and the weight of their values.

use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, make_array};
use arrow_buffer::ArrowNativeType;
use arrow_schema::{DataType, Field, TimeUnit};
use seqmill_core::{Changes, Result};

use crate::failure::{OrInvalid, in_column};
use crate::types::{contains, members, unsupported};
use crate::{TimestampUnit, counts_nanoseconds, field, rebuild, shape_of};

/// The column that holds the values of `given` in Parquet.
pub(super) fn stored_field(given: &Field) -> Result<Field> {
    let (shape, data_type) = (shape_of(given)?, given.data_type());
    if !contains(data_type, needs_rebuilding) {
        return Ok(given.clone());
    }
    let rebuilt = field(given.name(), &shape, unit_for(data_type));
    match data_type {
        DataType::Timestamp(_, zone) => {
            Ok(rebuilt.with_data_type(DataType::Timestamp(TimeUnit::Microsecond, zone.clone())))
        }
        // Rebuilding would drop the zone.
        _ if contains(data_type, |inner| matches!(inner, DataType::Timestamp(_, Some(_)))) => {
            Err(in_column(given.name())(unsupported(data_type)))
        }
        _ => Ok(rebuilt),
    }
}

/// The values of a column in the type of its [`stored_field`].
pub(super) fn to_stored(array: &ArrayRef, given: &Field, stored: &Field) -> Result<ArrayRef> {
    if given.data_type() == stored.data_type() {
        return Ok(array.clone());
    }
    let array = rebuild(array, given, unit_for(given.data_type()), &mut Changes::default())?;
    if array.data_type() == stored.data_type() {
        return Ok(array);
    }
    let with_zone = array.to_data().into_builder().data_type(stored.data_type().clone());
    with_zone.build().map(make_array).or_invalid()
}

fn unit_for(data_type: &DataType) -> TimestampUnit {
    if counts_nanoseconds(data_type) { TimestampUnit::Nanos } else { TimestampUnit::Micros }
}

/// Whether Parquet would lose the meaning of a type, or its arrays cannot be weighed and joined.
fn needs_rebuilding(data_type: &DataType) -> bool {
    use DataType::*;
    match data_type {
        Timestamp(TimeUnit::Second, _) | Time32(TimeUnit::Second) | Date64 | Duration(_) => true,
        Dictionary(..) | Utf8View | BinaryView | Float16 => true,
        FixedSizeList(..) | ListView(_) | LargeListView(_) => true,
        Map(entries, _) => {
            members(entries.data_type()).first().is_some_and(|key| key.is_nullable())
        }
        _ => false,
    }
}

/// About the bytes that some rows take, in memory or encoded. It adds up over any cuts.
pub(super) fn weight(array: &dyn Array, rows: Range<usize>) -> usize {
    use DataType::*;
    fn span<O: ArrowNativeType>(offsets: &[O], rows: &Range<usize>) -> Range<usize> {
        offsets[rows.start].as_usize()..offsets[rows.end].as_usize()
    }
    let inside = match array.data_type() {
        Utf8 => span(array.as_string::<i32>().value_offsets(), &rows).len(),
        LargeUtf8 => span(array.as_string::<i64>().value_offsets(), &rows).len(),
        Binary => span(array.as_binary::<i32>().value_offsets(), &rows).len(),
        LargeBinary => span(array.as_binary::<i64>().value_offsets(), &rows).len(),
        FixedSizeBinary(width) => *width as usize * rows.len(),
        List(_) => {
            let list = array.as_list::<i32>();
            weight(list.values(), span(list.value_offsets(), &rows))
        }
        LargeList(_) => {
            let list = array.as_list::<i64>();
            weight(list.values(), span(list.value_offsets(), &rows))
        }
        Map(..) => weight(array.as_map().entries(), span(array.as_map().value_offsets(), &rows)),
        Struct(_) => array.as_struct().columns().iter().map(|c| weight(c, rows.clone())).sum(),
        _ => 0,
    };
    inside + rows.len() * array.data_type().primitive_width().unwrap_or(0).max(4)
}
