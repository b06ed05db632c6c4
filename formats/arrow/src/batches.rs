//! What the readers and writers of all formats share.

use std::collections::HashSet;
use std::sync::Arc;

use arrow_array::{Array, ArrayRef, RecordBatch, RecordBatchOptions, UInt32Array};
use arrow_schema::{Schema, SchemaRef};
use seqmill_core::{Changes, Error, ErrorKind, Result};

use crate::failure::{OrInvalid, contain, in_column};

/// A source of batches that all have one schema.
pub trait BatchReader: Send {
    /// The columns of each batch.
    fn schema(&self) -> SchemaRef;

    /// The next rows, or `None` at a clean end. A reader that has failed is of no further use.
    fn next_batch(&mut self) -> Result<Option<RecordBatch>>;

    /// The values that were changed, as the user allowed, since this was last called.
    fn take_changes(&mut self) -> Changes {
        Changes::default()
    }
}

/// Writes batches of one schema to a `W`.
pub trait BatchWriter<W>: Send {
    /// Adds rows. A writer that has failed is of no further use.
    fn write(&mut self, batch: RecordBatch) -> Result<()>;

    /// About how large the output would be if it ended now. The figure does not depend on the
    /// threads or on timing.
    fn stored_size(&self) -> u64;

    /// Ends the output and gives it back.
    fn finish(self: Box<Self>) -> Result<W>;
}

/// A column of `rows` copies of the first value of `array`.
pub fn repeat(array: &ArrayRef, rows: usize) -> Result<ArrayRef> {
    let firsts = UInt32Array::from(vec![0; rows]);
    contain(ErrorKind::Invalid, || arrow_select::take::take(array, &firsts, None).or_invalid())
}

/// A batch that keeps its number of rows even if it has no columns.
pub(crate) fn batch_of(
    schema: &SchemaRef,
    columns: Vec<ArrayRef>,
    rows: usize,
) -> Result<RecordBatch> {
    let options = RecordBatchOptions::new().with_row_count(Some(rows));
    RecordBatch::try_new_with_options(Arc::clone(schema), columns, &options).or_invalid()
}

/// Refuses a batch whose rows an output with this schema cannot hold.
pub(crate) fn check_fits(batch: &RecordBatch, schema: &Schema) -> Result<()> {
    let (found, expected) = (batch.num_columns(), schema.fields().len());
    if found != expected {
        return Err(Error::invalid(format!("expected {expected} columns, found {found}")));
    }
    if found == 0 && batch.num_rows() > 0 {
        return Err(Error::invalid("rows with no columns cannot be written"));
    }
    for (column, field) in batch.columns().iter().zip(schema.fields()) {
        let problem = if column.data_type() != field.data_type() {
            format!("expected {}, found {}", field.data_type(), column.data_type())
        } else if !field.is_nullable() && column.null_count() > 0 {
            "found a null, which the first input's schema forbids".to_owned()
        } else {
            continue;
        };
        return Err(in_column(field.name())(Error::invalid(problem)));
    }
    Ok(())
}

/// The first name that comes a second time.
pub(crate) fn repeated<'a>(names: impl IntoIterator<Item = &'a String>) -> Option<&'a String> {
    let mut seen = HashSet::new();
    names.into_iter().find(|name| !seen.insert(*name))
}
