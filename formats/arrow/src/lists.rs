//! One view of maps and of Arrow's five kinds of list.

use std::ops::Range;

use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_buffer::ArrowNativeType;
use arrow_schema::DataType;

pub(crate) struct Lists<'a> {
    /// The items of all rows, or the entries of all maps. Some may belong to no row.
    pub items: &'a dyn Array,
    bounds: Bounds<'a>,
}

enum Bounds<'a> {
    Offsets(&'a [i32]),
    LargeOffsets(&'a [i64]),
    Views(&'a [i32], &'a [i32]),
    LargeViews(&'a [i64], &'a [i64]),
    Fixed(usize),
}

impl<'a> Lists<'a> {
    /// `array` must hold lists or maps.
    pub fn of(array: &'a dyn Array) -> Self {
        let (items, bounds): (&dyn Array, _) = match array.data_type() {
            DataType::List(_) => {
                let lists = array.as_list();
                (lists.values().as_ref(), Bounds::Offsets(lists.value_offsets()))
            }
            DataType::LargeList(_) => {
                let lists = array.as_list();
                (lists.values().as_ref(), Bounds::LargeOffsets(lists.value_offsets()))
            }
            DataType::ListView(_) => {
                let lists = array.as_list_view();
                (lists.values().as_ref(), Bounds::Views(lists.offsets(), lists.sizes()))
            }
            DataType::LargeListView(_) => {
                let lists = array.as_list_view();
                (lists.values().as_ref(), Bounds::LargeViews(lists.offsets(), lists.sizes()))
            }
            DataType::FixedSizeList(_, length) => {
                (array.as_fixed_size_list().values().as_ref(), Bounds::Fixed(*length as usize))
            }
            _ => (array.as_map().entries(), Bounds::Offsets(array.as_map().value_offsets())),
        };
        Self { items, bounds }
    }

    /// The items of one row. A null may have some too.
    #[inline]
    pub fn span(&self, row: usize) -> Range<usize> {
        let view = |start: usize, length: usize| start..start + length;
        match self.bounds {
            Bounds::Offsets(offsets) => between(offsets, row..row + 1),
            Bounds::LargeOffsets(offsets) => between(offsets, row..row + 1),
            Bounds::Views(starts, sizes) => view(starts[row] as usize, sizes[row] as usize),
            Bounds::LargeViews(starts, sizes) => view(starts[row] as usize, sizes[row] as usize),
            Bounds::Fixed(length) => view(row * length, length),
        }
    }
}

/// What lies between the offsets of some rows.
#[inline]
pub(crate) fn between<O: ArrowNativeType>(offsets: &[O], rows: Range<usize>) -> Range<usize> {
    offsets[rows.start].as_usize()..offsets[rows.end].as_usize()
}
