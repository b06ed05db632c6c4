//! Arrow batches for callers that ask for one at a time.

use std::mem;

use seqmill_arrow::arrow_select::concat::concat_batches;
use seqmill_arrow::{RecordBatch, SchemaRef};
use seqmill_core::{Error, MIB, Result};

use crate::{Dataset, Pulled};

/// Salvage decodes one record at a time, so its batches are joined up to this size.
const JOINED_BYTES: usize = MIB;

/// A dataset's rows as Arrow batches, decoded ahead on all cores. Dropping it stops the reading.
pub struct BatchStream {
    schema: SchemaRef,
    batches: Pulled<RecordBatch>,
}

impl Dataset {
    /// The rows as Arrow batches, with partition values as columns.
    pub fn batches(&self) -> Result<BatchStream> {
        let dataset = self.with_fixed_columns()?;
        let schema = dataset.schema(true)?;
        let batches = dataset.pull(|dataset, send| {
            let least = if dataset.options.selection.salvage.is_some() { JOINED_BYTES } else { 0 };
            let (mut held, mut bytes) = (Vec::new(), 0);
            let flush = |held: Vec<RecordBatch>| match &held[..] {
                [] => Ok(()),
                [only] => send(only.clone()),
                [first, ..] => {
                    send(concat_batches(&first.schema(), &held).map_err(Error::invalid)?)
                }
            };
            let outcome = dataset.scan_batches(true, |_, batch| {
                bytes += batch.as_ref().map_or(0, RecordBatch::get_array_memory_size);
                held.extend(batch);
                if bytes < least {
                    return Ok(());
                }
                bytes = 0;
                flush(mem::take(&mut held))
            });
            flush(held).and(outcome)
        })?;
        Ok(BatchStream { schema, batches })
    }
}

impl BatchStream {
    /// The schema of every batch.
    pub fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    /// The batches alone, which can be waited for with a time limit, and end with a summary.
    pub fn into_pulled(self) -> Pulled<RecordBatch> {
        self.batches
    }
}

impl Iterator for BatchStream {
    type Item = Result<RecordBatch>;

    fn next(&mut self) -> Option<Self::Item> {
        self.batches.next()
    }
}
