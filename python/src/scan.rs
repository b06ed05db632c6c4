//! One pass over an input, as Python waits for it.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use pyo3::prelude::*;
use seqmill::dataset::{Dataset, Pulled};
use seqmill::{Error, Pool, Resources, Result};

use crate::errors::{Raise, exception};
use crate::fork::ProcessBound;
use crate::waiting::wait;
use crate::warnings;

/// What the latest pass over an input has come upon. Clones share it.
#[derive(Clone, Default)]
pub(crate) struct Findings(Arc<Mutex<Found>>);

#[derive(Default)]
struct Found {
    losses: Vec<Arc<Error>>,
    failure: Option<Arc<Error>>,
}

impl Findings {
    fn lock(&self) -> MutexGuard<'_, Found> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn losses(&self, py: Python<'_>) -> Vec<PyErr> {
        let losses = self.lock().losses.clone();
        losses.iter().map(|loss| exception(py, loss)).collect()
    }

    /// The error that ended the pass, which is told once.
    pub fn take_failure(&self, py: Python<'_>) -> Option<PyErr> {
        let failure = self.lock().failure.take();
        failure.map(|error| exception(py, &error))
    }
}

/// Gives the parts of a pass. After an error it gives that error again, and never an end.
pub(crate) struct Scan<T> {
    parts: ProcessBound<Pulled<T>>,
    findings: Findings,
    failure: Option<Arc<Error>>,
    has_ended: bool,
}

impl<T: Send> Scan<T> {
    /// Starts a pass on threads of its own, so that a dataset can be read again after a fork.
    pub fn start(
        dataset: &Dataset,
        findings: &Findings,
        pull: impl FnOnce(&Dataset) -> Result<Pulled<T>>,
    ) -> Result<Self> {
        *findings.lock() = Found::default();
        let (resources, shared) = (dataset.resources(), findings.clone());
        let pool = Pool::new(resources.pool.threads());
        let dataset = dataset.with_resources(Resources { pool, ..resources.clone() });
        let parts = pull(&dataset.on_loss(move |loss| {
            log::warn!("{loss:#}");
            shared.lock().losses.push(loss.into());
        }))?;
        let (parts, findings) = (ProcessBound::new(parts), findings.clone());
        Ok(Self { parts, findings, failure: None, has_ended: false })
    }

    pub fn next(&mut self, py: Python<'_>) -> PyResult<Option<T>> {
        if let Some(failure) = &self.failure {
            return Err(exception(py, failure));
        }
        let parts = self.parts.get().raise(py)?;
        wait(py, |patience| parts.wait(patience).then_some(()))?;
        if let Some(summary) = parts.summary().filter(|_| !self.has_ended) {
            self.has_ended = true;
            warnings::note_changes(&summary.changes);
        }
        warnings::issue(py)?;
        parts.next().transpose().map_err(|error| {
            let failure = self.failure.insert(error.into());
            self.findings.lock().failure = Some(Arc::clone(failure));
            exception(py, failure)
        })
    }
}
