//! What happens to a file's batches before a scan gives them, on the threads that decode them.

use std::sync::Arc;

use seqmill_core::Result;
use seqmill_schema::Origin;

use super::conform::Conformer;
use super::pairs::PairEncoder;
use crate::scan::{Chunk, Chunks, Content, Decoded};
use crate::{FileInput, Holds, Source};

/// Gives batches the dataset's columns, and then perhaps makes records of them.
pub(crate) struct Adapter {
    conformer: Conformer,
    encoder: Option<PairEncoder>,
}

/// What a file gives once its rows are adapted, and what adapts them. Records stay as they are.
pub(crate) fn adapt(
    input: &FileInput<'_>,
    mut source: Source,
) -> Result<(Source, Option<Adapter>)> {
    let dataset = input.dataset;
    let Some(stored) = source.schema.as_ref().filter(|_| !dataset.only_counts) else {
        return Ok((source, None));
    };
    let is_spelled = source.format.about().holds == Holds::SpelledRows;
    let conformer =
        Conformer::new(input, stored, if is_spelled { Origin::Spelled } else { Origin::Typed })?;
    let (schema, mut encoder) = (conformer.schema.clone(), None);
    if dataset.gives_records || (dataset.options.tells_pairs() && dataset.table.is_none()) {
        source.classes =
            encoder.insert(PairEncoder::new(dataset, &schema, conformer.origin)?).classes();
    }
    (source.schema, source.is_narrowed) = (encoder.is_none().then_some(schema), encoder.is_some());
    Ok((source, Some(Adapter { conformer, encoder })))
}

impl Adapter {
    pub fn after(self, chunks: Box<dyn Chunks>) -> Box<dyn Chunks> {
        Box::new(Adapted(chunks, Arc::new(self)))
    }

    fn apply(&self, stored: Decoded) -> Decoded {
        let conformed = then(stored, |batch| {
            Decoded::rows(batch.num_rows(), |rows, changes| {
                self.conformer.apply(&batch.slice(0, rows), changes)
            })
        });
        match &self.encoder {
            Some(encoder) => then(conformed, |batch| encoder.encode(batch)),
            None => conformed,
        }
    }
}

/// A later step sees only the rows before an earlier one's failure, so its own failure comes first.
fn then(earlier: Decoded, step: impl FnOnce(&seqmill_arrow::RecordBatch) -> Decoded) -> Decoded {
    let Content::Rows(batch) = &earlier.content else { return earlier };
    let mut later = step(batch);
    later.changes.merge(&earlier.changes);
    Decoded { failure: later.failure.or(earlier.failure), ..later }
}

struct Adapted(Box<dyn Chunks>, Arc<Adapter>);

impl Chunks for Adapted {
    fn next(&mut self, most: u64) -> Result<Option<Chunk>> {
        let (chunk, adapter) = (self.0.next(most)?, Arc::clone(&self.1));
        Ok(chunk.map(|chunk| {
            Chunk::new(chunk.size, move |most| adapter.apply(chunk.decode(most as u64)))
        }))
    }
}
