//! The iterator of keys and values.

use std::ffi::OsStr;
use std::mem;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use seqmill::Changes;
use seqmill::dataset::{Dataset, Partition, Pulled};

use crate::dataset::Input;
use crate::errors::Raise;
use crate::fork::ProcessBound;
use crate::scan::Scan;
use crate::tape::{Player, Recorder, Tape, text};

/// The file that some rows come from.
type Origin = (PathBuf, Arc<Partition>);

/// One pass over the pairs of an input.
#[pyclass(subclass, module = "seqmill._native")]
pub(crate) struct Records {
    /// Never locked: it only makes the class `Sync`.
    scan: Option<Mutex<Scan<(Origin, Tape)>>>,
    player: ProcessBound<Player>,
    origin: Option<Origin>,
}

fn pull_tapes(dataset: &Dataset, as_rows: bool) -> seqmill::Result<Pulled<(Origin, Tape)>> {
    let recorders = Recorder::maker(dataset, as_rows)?;
    dataset.pull(|dataset, send| {
        let mut changes = Changes::default();
        let mut summary = dataset.scan(recorders, |source, tape| {
            changes.merge(&tape.changes);
            send(((source.path.clone(), Arc::clone(&source.partition)), mem::take(tape)))
        })?;
        summary.changes.merge(&changes);
        Ok(summary)
    })
}

impl Records {
    /// Waits for more rows, and says whether there are any.
    #[inline(never)]
    fn refill(&mut self, py: Python<'_>) -> PyResult<bool> {
        let scan =
            self.scan.as_mut().ok_or_else(|| PyValueError::new_err("the reader is closed"))?;
        let scan = scan.get_mut().unwrap_or_else(PoisonError::into_inner);
        while let Some((origin, tape)) = scan.next(py)? {
            if tape.rows > 0 {
                self.origin = Some(origin);
                self.player = ProcessBound::new(Player::new(py, tape));
                return Ok(true);
            }
        }
        Ok(false)
    }
}

#[pymethods]
impl Records {
    /// With `as_rows`, each value is a dict of all the columns.
    #[new]
    fn new(py: Python<'_>, source: &Input, as_rows: bool) -> PyResult<Self> {
        let scan = Scan::start(&source.dataset, &source.findings, |it| pull_tapes(it, as_rows));
        let player = ProcessBound::new(Player::default());
        Ok(Self { scan: Some(scan.raise(py)?.into()), player, origin: None })
    }

    fn __iter__(this: Bound<'_, Self>) -> Bound<'_, Self> {
        this
    }

    fn __next__<'py>(
        &mut self,
        py: Python<'py>,
    ) -> PyResult<Option<(Bound<'py, PyAny>, Bound<'py, PyAny>)>> {
        if !self.player.get().raise(py)?.has_rows() && !self.refill(py)? {
            return Ok(None);
        }
        self.player.get().raise(py)?.next_row(py).map(Some)
    }

    /// Stops reading.
    fn close(&mut self) {
        (self.scan, self.player) = (None, ProcessBound::new(Player::default()));
    }

    /// The file of the latest pair, or None before the first.
    #[getter]
    fn path(&self) -> Option<&OsStr> {
        self.origin.as_ref().map(|(path, _)| path.as_os_str())
    }

    /// The values of the partition folders that the latest pair lies in, as text.
    #[getter]
    fn partition<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let values = PyDict::new(py);
        for (name, value) in self.origin.iter().flat_map(|(_, partition)| &partition.0) {
            values.set_item(name, value.as_deref().map(|value| text(py, value)).transpose()?)?;
        }
        Ok(values)
    }
}
