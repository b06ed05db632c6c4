//! What rows weigh once they are plain, and how many fit a given room.

use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, RecordBatch, downcast_dictionary_array};
use arrow_buffer::ArrowNativeType;
use arrow_schema::DataType;

use crate::lists::{Lists, between};

/// Cuts a batch without copying it, into slices that weigh about `bytes` at most, or have one row.
///
/// Each comes with its weight: the bytes that it takes in its [plain types](crate::plain_field).
/// With dictionaries or views, that can be far more than the batch takes now.
pub fn slices(
    batch: RecordBatch,
    bytes: usize,
) -> impl Iterator<Item = (RecordBatch, usize)> + Send + 'static {
    let mut rest = 0..batch.num_rows();
    std::iter::from_fn(move || {
        let (count, weight) = fitting(batch.columns(), rest.clone(), bytes, true);
        rest.start += count;
        (count > 0).then(|| (batch.slice(rest.start - count, count), weight))
    })
}

/// How many of the first `rows` fit the room, and their weight.
pub(crate) fn fitting(
    columns: &[ArrayRef],
    rows: Range<usize>,
    room: usize,
    takes_any_first: bool,
) -> (usize, usize) {
    // Weighing can take time for each row, so the steps grow no further than the room asks.
    let (mut end, mut total, mut step, mut growth) = (rows.start, 0_usize, rows.len().min(64), 2);
    while step > 0 {
        let more = sum(columns.iter().map(|column| weight(column, end..end + step)));
        let is_first = (end, step) == (rows.start, 1);
        if total.saturating_add(more) <= room || (takes_any_first && is_first) {
            (end, total) = (end + step, total.saturating_add(more));
            step = (step * growth).min(rows.end - end);
        } else {
            (step, growth) = (step / 2, 1);
        }
    }
    (end - rows.start, total)
}

/// About the bytes that some rows take, plain or encoded. It adds up over any cuts.
pub(crate) fn weight(array: &dyn Array, rows: Range<usize>) -> usize {
    use DataType::*;
    let valid = rows.clone().filter(|&row| array.is_valid(row));
    let viewed = |views: &[u128]| sum(valid.clone().map(|row| views[row] as u32 as usize));
    let inside = match array.data_type() {
        Utf8 => between(array.as_string::<i32>().value_offsets(), rows.clone()).len(),
        LargeUtf8 => between(array.as_string::<i64>().value_offsets(), rows.clone()).len(),
        Binary => between(array.as_binary::<i32>().value_offsets(), rows.clone()).len(),
        LargeBinary => between(array.as_binary::<i64>().value_offsets(), rows.clone()).len(),
        Utf8View => viewed(array.as_string_view().views()),
        BinaryView => viewed(array.as_binary_view().views()),
        List(_) | LargeList(_) | FixedSizeList(..) | Map(..) if !rows.is_empty() => {
            let lists = Lists::of(array);
            weight(lists.items, lists.span(rows.start).start..lists.span(rows.end - 1).end)
        }
        ListView(_) | LargeListView(_) => {
            let lists = Lists::of(array);
            sum(valid.map(|row| weight(lists.items, lists.span(row))))
        }
        Struct(_) => sum(array.as_struct().columns().iter().map(|c| weight(c, rows.clone()))),
        Dictionary(_, values) => downcast_dictionary_array!(
            array => {
                let keys = valid.map(|row| array.keys().value(row).as_usize());
                sum(keys.map(|key| weight(array.values(), key..key + 1) - width(values)))
            },
            _ => 0
        ),
        _ => 0,
    };
    inside.saturating_add(rows.len().saturating_mul(width(array.data_type())))
}

/// What each row weighs, whatever it holds.
fn width(data_type: &DataType) -> usize {
    match data_type {
        DataType::Dictionary(_, values) => width(values),
        DataType::FixedSizeBinary(length) => *length as usize + 4,
        DataType::Decimal32(..) | DataType::Decimal64(..) => size_of::<i128>(),
        other => other.primitive_width().unwrap_or(0).max(4),
    }
}

fn sum(weights: impl Iterator<Item = usize>) -> usize {
    weights.fold(0, usize::saturating_add)
}
