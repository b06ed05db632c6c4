//! One row group, in batches that keep to a size however uneven its rows are.
//!
//! A reader of arrow-rs gives each batch the same number of rows. That number starts from the average
//! row. Where the pages call for another, a new reader takes over at the same row.

use std::sync::Arc;

use arrow_array::RecordBatch;
use parquet::arrow::FieldLevels;
use parquet::arrow::arrow_reader::{ParquetRecordBatchReader, RowSelector};
use seqmill_core::Result;

use super::meter::Meter;
use super::pages::Group;
use crate::failure::OrInvalid;

const MAX_ROWS: u64 = 8192;
/// A batch may take so many times its size, since each page that it touches is charged in full.
const TOLERANCE: u64 = 4;
/// A new reader has to skip all earlier rows. So batches grow again only by this factor or more,
const MIN_GROWTH: u64 = 8;
/// and only so often.
const MAX_GROWTHS: usize = 16;

pub(super) struct Batches {
    group: Group,
    reader: Option<ParquetRecordBatchReader>,
    size: u64,
    usual_rows: u64,
    rows_read: u64,
    /// The end of the last batch that was too large. Batches do not grow before it.
    crowded_until: u64,
    growths: usize,
}

impl Batches {
    /// Aims at batches of `size` bytes, of rows that take `row_size` on average in so many `leaves`.
    pub fn new(mut group: Group, size: u64, row_size: u64, leaves: usize) -> Self {
        let usual_rows = (size / row_size).clamp(1, MAX_ROWS.min(group.rows()));
        let negligible = size / leaves.max(1) as u64;
        group.meter = Arc::new(Meter::new(0, usual_rows, TOLERANCE * size, negligible));
        Self { group, reader: None, size, usual_rows, rows_read: 0, crowded_until: 0, growths: 0 }
    }

    pub fn next(&mut self, levels: &FieldLevels) -> Result<Option<RecordBatch>> {
        loop {
            let meter = Arc::clone(&self.group.meter);
            let reader = match &mut self.reader {
                Some(reader) => reader,
                none => none.insert(open(&self.group, levels)?),
            };
            meter.start_batch();
            let batch = reader.next().transpose();
            if meter.is_overdrawn() {
                self.crowded_until = self.crowded_until.max(self.rows_read + meter.batch_rows);
                self.resize(meter.fitting_rows(self.size));
                continue;
            }
            let Some(batch) = batch.or_damaged()? else { return Ok(None) };
            self.rows_read += batch.num_rows() as u64;
            let rows = meter.fitting_rows(self.size).min(self.usual_rows);
            if rows >= MIN_GROWTH * meter.batch_rows
                && (self.crowded_until..self.group.rows()).contains(&self.rows_read)
                && self.growths < MAX_GROWTHS
            {
                self.growths += 1;
                self.resize(rows);
            }
            return Ok(Some(batch));
        }
    }

    fn resize(&mut self, rows: u64) {
        self.reader = None;
        self.group.meter = Arc::new(Meter::new(self.rows_read, rows, TOLERANCE * self.size, 0));
    }
}

fn open(group: &Group, levels: &FieldLevels) -> Result<ParquetRecordBatchReader> {
    let (first, rows) = (group.meter.first_row as usize, group.meter.batch_rows as usize);
    // The selection has no end, so that rows which the footer does not claim are found.
    let rest = vec![RowSelector::skip(first), RowSelector::select(usize::MAX / 2)];
    let rest = (first > 0).then(|| rest.into());
    ParquetRecordBatchReader::try_new_with_row_groups(levels, group, rows, rest).or_damaged()
}
