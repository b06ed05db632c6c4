//! Rows that the caller gives, in place of a file.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use seqmill_arrow::{BatchReader, RecordBatch, SchemaRef};
use seqmill_core::{Error, Result};

use crate::{About, FileFormat, FileInput, Holds, Opened};

/// Arrow batches as the input of a dataset. They can be read once, and clones share them.
#[derive(Clone)]
pub struct SuppliedBatches {
    schema: SchemaRef,
    unread: Arc<Mutex<Option<Box<dyn BatchReader>>>>,
}

impl SuppliedBatches {
    /// The rows that `reader` gives.
    pub fn new(reader: impl BatchReader + 'static) -> Self {
        Self { schema: reader.schema(), unread: Arc::new(Mutex::new(Some(Box::new(reader)))) }
    }
}

/// The format of supplied rows, which is in no table because no file has it.
pub(super) struct Supplied;

impl FileFormat for Supplied {
    fn about(&self) -> About {
        About { name: "arrow", description: "Arrow data", extensions: &[], holds: Holds::TypedRows }
    }

    fn open(&self, input: &FileInput<'_>) -> Result<Opened> {
        let supplied = input.options().batches.clone();
        let supplied = supplied.ok_or_else(|| Error::usage("no rows were supplied"))?;
        Ok(Opened::batches(input, Claim { supplied, reader: None }))
    }
}

impl fmt::Debug for SuppliedBatches {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("SuppliedBatches").field(&self.schema).finish()
    }
}

/// Takes the rows only when it is asked for one, since a file is also opened just for its schema.
struct Claim {
    supplied: SuppliedBatches,
    reader: Option<Box<dyn BatchReader>>,
}

impl BatchReader for Claim {
    fn schema(&self) -> SchemaRef {
        self.supplied.schema.clone()
    }

    fn next_batch(&mut self) -> Result<Option<RecordBatch>> {
        if self.reader.is_none() {
            self.reader =
                self.supplied.unread.lock().unwrap_or_else(PoisonError::into_inner).take();
        }
        self.reader
            .as_mut()
            .ok_or_else(|| Error::usage("the rows can be read only once"))?
            .next_batch()
    }
}
