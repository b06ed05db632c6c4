//! Waiting for work without the GIL, and with an ear for Ctrl-C.

use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::thread;
use std::time::Duration;

use pyo3::prelude::*;
use seqmill::{Cancel, Error, Result};

use crate::errors::Raise;
use crate::warnings;

const SIGNAL_CHECK: Duration = Duration::from_millis(50);

/// Calls `attempt`, with the time that it may take, until it gives something or a signal's handler raises.
pub fn wait<T: Send>(
    py: Python<'_>,
    mut attempt: impl FnMut(Duration) -> Option<T> + Send,
) -> PyResult<T> {
    loop {
        py.check_signals()?;
        if let Some(found) = py.detach(|| attempt(SIGNAL_CHECK)) {
            return Ok(found);
        }
    }
}

/// The next message, or `None` if its senders are gone.
pub fn receive<T: Send>(py: Python<'_>, messages: &mut Receiver<T>) -> PyResult<Option<T>> {
    wait(py, move |patience| match messages.recv_timeout(patience) {
        Err(RecvTimeoutError::Timeout) => None,
        other => Some(other.ok()),
    })
}

/// Work on a thread of its own.
pub(crate) struct Worker<T> {
    outcome: Receiver<Result<T>>,
    cancel: Cancel,
}

impl<T: Send + 'static> Worker<T> {
    pub fn start(
        cancel: &Cancel,
        work: impl FnOnce(&Cancel) -> Result<T> + Send + 'static,
    ) -> PyResult<Self> {
        let ((sender, outcome), shared) = (channel(), cancel.clone());
        thread::Builder::new().spawn(move || drop(sender.send(work(&shared))))?;
        Ok(Self { outcome, cancel: cancel.clone() })
    }

    /// Waits for the result. A signal's exception stops the work.
    pub fn finish(mut self, py: Python<'_>) -> PyResult<T> {
        let outcome = match receive(py, &mut self.outcome) {
            Ok(outcome) => outcome,
            Err(interruption) => return Err(self.stop(py, interruption)),
        };
        warnings::issue(py)?;
        outcome
            .unwrap_or_else(|| Err(Error::task("the thread that did the work has died")))
            .raise(py)
    }

    /// Stops the work because of `cause`, and waits while it tidies up. A signal ends that wait.
    pub fn stop(mut self, py: Python<'_>, cause: PyErr) -> PyErr {
        self.cancel.cancel();
        receive(py, &mut self.outcome).err().unwrap_or(cause)
    }
}

/// Does `work` without the GIL, so that Ctrl-C stops it.
pub fn interruptibly<T: Send + 'static>(
    py: Python<'_>,
    work: impl FnOnce(&Cancel) -> Result<T> + Send + 'static,
) -> PyResult<T> {
    Worker::start(&Cancel::default(), work)?.finish(py)
}
