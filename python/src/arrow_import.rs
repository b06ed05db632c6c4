//! Rows from other libraries, through Arrow's PyCapsule interface.
//!
//! The source is read on the caller's thread, since it may be Python code that must stay there. It
//! is never called with the GIL held: it might release that and then read one of our own streams,
//! and PyO3 would still take the GIL for held.

use std::sync::mpsc::{Receiver, Sender, channel};

use pyo3::exceptions::{PyKeyboardInterrupt, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use seqmill::arrow::array::RecordBatchReader;
use seqmill::arrow::array::ffi_stream::{ArrowArrayStreamReader, FFI_ArrowArrayStream};
use seqmill::arrow::arrow_schema::ArrowError;
use seqmill::arrow::{BatchReader, RecordBatch, SchemaRef};
use seqmill::dataset::SuppliedBatches;
use seqmill::{Error, ErrorKind, Result};

use crate::errors::exception;
use crate::waiting::receive;

/// A table may be one huge batch, and each batch is copied on its way out.
const SLICE_ROWS: usize = 8192;

/// Where the next batch is to go. `None` is the end.
type Request = Sender<Option<RecordBatch>>;

/// Gives a foreign stream's batches to a dataset on another thread.
pub(crate) struct Feeder {
    stream: ArrowArrayStreamReader,
    requests: Receiver<Request>,
}

impl Feeder {
    /// Takes the stream out of `capsule`, and gives the input that it feeds.
    pub fn new(capsule: &Bound<'_, PyCapsule>) -> PyResult<(Self, SuppliedBatches)> {
        let stream = take_stream(capsule)?;
        let (sender, requests) = channel();
        let batches = SuppliedBatches::new(Fed { schema: stream.schema(), requests: sender });
        Ok((Self { stream, requests }, batches))
    }

    /// Answers requests until the stream ends, or its reader has gone.
    pub fn feed(mut self, py: Python<'_>) -> PyResult<()> {
        let outcome = self.answer_all(py);
        py.detach(|| drop(self));
        outcome
    }

    fn answer_all(&mut self, py: Python<'_>) -> PyResult<()> {
        while let Some(batch) = py.detach(|| self.stream.next()) {
            let batch = batch.map_err(|error| failure_of_source(py, error))?;
            for start in (0..batch.num_rows()).step_by(SLICE_ROWS) {
                let slice = batch.slice(start, SLICE_ROWS.min(batch.num_rows() - start));
                if !self.answer(py, Some(slice))? {
                    return Ok(());
                }
            }
        }
        self.answer(py, None).map(drop)
    }

    fn answer(&mut self, py: Python<'_>, batch: Option<RecordBatch>) -> PyResult<bool> {
        Ok(receive(py, &mut self.requests)?.is_some_and(|request| request.send(batch).is_ok()))
    }
}

/// Only text passes through the interface, so that is all that shows Ctrl-C in a Python source.
fn failure_of_source(py: Python<'_>, error: ArrowError) -> PyErr {
    if error.to_string().contains("KeyboardInterrupt") {
        return PyKeyboardInterrupt::new_err(());
    }
    exception(py, &Error::task(error).context("the data to write has failed"))
}

#[expect(unsafe_code, reason = "a capsule holds a bare pointer")]
fn take_stream(capsule: &Bound<'_, PyCapsule>) -> PyResult<ArrowArrayStreamReader> {
    let pointer = capsule.pointer_checked(Some(c"arrow_array_stream"))?;
    // SAFETY: by the interface, a capsule of this name points to an ArrowArrayStream. The call
    // moves it out and leaves a released one, which the capsule's destructor passes over.
    let stream = unsafe { FFI_ArrowArrayStream::from_raw(pointer.cast().as_ptr()) };
    let stream = capsule.py().detach(|| ArrowArrayStreamReader::try_new(stream));
    stream.map_err(|error| PyTypeError::new_err(format!("the data is no Arrow table: {error}")))
}

struct Fed {
    schema: SchemaRef,
    requests: Sender<Request>,
}

impl BatchReader for Fed {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    /// A feeder that has gone without naming the end has failed.
    fn next_batch(&mut self) -> Result<Option<RecordBatch>> {
        let (request, answer) = channel();
        let answered = self.requests.send(request).ok().and_then(|()| answer.recv().ok());
        answered.ok_or_else(|| Error::new(ErrorKind::Cancelled, "the rows have stopped"))
    }
}
