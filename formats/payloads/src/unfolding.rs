//! The shapes of records that a schema defines.

use seqmill_schema::Shape;

/// Unfolds the records of a schema, which refer to each other by number, into a shape.
#[derive(Default)]
pub(crate) struct Unfolding {
    open: Vec<usize>,
    fields: usize,
}

impl Unfolding {
    const DEEPEST: usize = 32;
    /// Records that each hold the one before twice would fill any memory.
    const MOST_FIELDS: usize = 50_000;

    /// The shape that `unfold` gives a record, or [`Shape::Any`] where the record holds itself or
    /// has no fields, since Parquet has no struct for either.
    pub fn record(
        &mut self,
        number: usize,
        fields: usize,
        unfold: impl FnOnce(&mut Self) -> Shape,
    ) -> Shape {
        self.fields += fields;
        let is_too_large = self.open.len() >= Self::DEEPEST || self.fields > Self::MOST_FIELDS;
        if is_too_large || fields == 0 || self.open.contains(&number) {
            return Shape::Any;
        }
        self.open.push(number);
        let shape = unfold(self);
        self.open.pop();
        shape
    }
}
