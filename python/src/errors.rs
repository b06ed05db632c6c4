//! The library's errors as Python's exceptions.

use std::io;

use pyo3::prelude::*;
use seqmill::{Error, ErrorKind, Result};

/// Turns the error of a result into an exception.
pub(crate) trait Raise<T> {
    fn raise(self, py: Python<'_>) -> PyResult<T>;
}

impl<T> Raise<T> for Result<T> {
    #[inline]
    fn raise(self, py: Python<'_>) -> PyResult<T> {
        self.map_err(|error| exception(py, &error))
    }
}

/// The exception for `error`. One that a file object raised comes back as it was.
#[cold]
pub fn exception(py: Python<'_>, error: &Error) -> PyErr {
    let cause = error.downcast_ref::<io::Error>().and_then(io::Error::get_ref);
    if let Some(raised) = cause.and_then(|cause| cause.downcast_ref::<PyErr>()) {
        return raised.clone_ref(py);
    }
    let kind = match error.kind() {
        ErrorKind::Conflict if error.downcast_ref::<seqmill::storage::OutputExists>().is_some() => {
            "Exists".to_owned()
        }
        ErrorKind::Io(kind) => format!("Io{kind:?}"),
        other => format!("{other:?}"),
    };
    let place = (error.file().map(|path| path.as_os_str()), error.offset(), error.record());
    let details = (kind, format!("{error:#}"), error.raw_os_error(), place);
    let made = py.import("seqmill._errors").and_then(|it| it.call_method1("exception", details));
    made.map_or_else(|failure| failure, PyErr::from_value)
}
