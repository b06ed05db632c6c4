//! Gathers rows into row groups, whose ends depend on the rows alone.

use std::ops::Range;

use arrow_array::{Array, ArrayRef};
use arrow_select::concat::concat;
use seqmill_core::Result;

use crate::failure::OrInvalid;
use crate::weight::{fitting, weight};

const MAX_ROWS: usize = 1 << 20;
/// What an array costs besides its buffers and its own struct.
const ARRAY_OVERHEAD: usize = 192;

/// One column of a row group, in the pieces in which it came.
#[derive(Default)]
pub(super) struct Column {
    pieces: Vec<ArrayRef>,
    pub weight: usize,
    /// The bytes that the pieces keep in memory, which may be far more than they weigh.
    pub held: usize,
}

impl Column {
    fn push(&mut self, piece: ArrayRef) {
        self.weight += weight(&piece, 0..piece.len());
        self.held += piece.get_array_memory_size() + ARRAY_OVERHEAD;
        self.pieces.push(piece);
    }

    /// The first `rows`, or all there are, as a column of their own.
    pub fn head(&self, mut rows: usize) -> Self {
        let mut head = Self::default();
        for piece in self.pieces.iter().map_while(|piece| {
            let count = rows.min(piece.len());
            rows -= count;
            (count > 0).then(|| piece.slice(0, count))
        }) {
            head.push(piece);
        }
        head
    }

    /// The values as arrays of `rows` each, but for the last. Pieces are freed on the way.
    pub fn into_slices(self, rows: usize) -> impl Iterator<Item = Result<ArrayRef>> {
        let (mut pieces, mut rest) = (self.pieces.into_iter(), None);
        std::iter::from_fn(move || {
            let (mut parts, mut missing) = (Vec::new(), rows);
            while missing > 0
                && let Some(piece) = rest.take().or_else(|| pieces.next())
            {
                let count = missing.min(piece.len());
                rest = (count < piece.len()).then(|| piece.slice(count, piece.len() - count));
                parts.push(piece.slice(0, count));
                missing -= count;
            }
            let parts: Vec<&dyn Array> = parts.iter().map(AsRef::as_ref).collect();
            (!parts.is_empty()).then(|| concat(&parts).or_invalid())
        })
    }
}

pub(super) struct Group {
    pub columns: Vec<Column>,
    pub rows: usize,
    pub weight: usize,
    max_weight: usize,
    /// The memory beyond their weight that the columns held when they were last joined.
    settled_waste: usize,
}

impl Group {
    pub fn new(columns: usize, max_weight: usize) -> Self {
        let columns = std::iter::repeat_with(Column::default).take(columns).collect();
        Self { columns, rows: 0, weight: 0, max_weight, settled_waste: 0 }
    }

    /// Leaves an empty group in the place of this one.
    pub fn take(&mut self) -> Self {
        std::mem::replace(self, Self::new(self.columns.len(), self.max_weight))
    }

    /// Adds as many of these rows as there is room for, and gives their number. An empty group has
    /// room for any one row.
    pub fn fill(&mut self, arrays: &[ArrayRef], rows: Range<usize>) -> Result<usize> {
        let most = rows.start..rows.end.min(rows.start + MAX_ROWS - self.rows);
        let room = self.max_weight.saturating_sub(self.weight);
        let (count, weight) = fitting(arrays, most, room, self.rows == 0);
        if count > 0 {
            self.weight += weight;
            self.rows += count;
            let pieces = arrays.iter().map(|array| array.slice(rows.start, count));
            self.columns.iter_mut().zip(pieces).for_each(|(column, piece)| column.push(piece));
        }
        if count == rows.len() && self.waste() > self.settled_waste + self.max_weight {
            self.join_pieces()?;
        }
        Ok(count)
    }

    fn waste(&self) -> usize {
        self.columns.iter().map(|column| column.held).sum::<usize>().saturating_sub(self.weight)
    }

    /// Frees what many small batches cost.
    fn join_pieces(&mut self) -> Result<()> {
        for column in &mut self.columns {
            for whole in std::mem::take(column).into_slices(self.rows) {
                column.push(whole?);
            }
        }
        self.settled_waste = self.waste();
        Ok(())
    }
}
