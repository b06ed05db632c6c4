//! What must stay in the process that made it.

use std::mem;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use pyo3::prelude::*;
use seqmill::{Error, Result};

/// How many forks lie behind this process. It is cheap enough to ask for each record.
static FORKS: AtomicU32 = AtomicU32::new(0);

/// Python calls this in the child of each fork.
#[pyfunction]
pub fn note_fork() {
    FORKS.fetch_add(1, Relaxed);
}

/// Something with threads or unfinished files. A forked process can neither use it nor tidy it away.
pub(crate) struct ProcessBound<T> {
    value: Option<T>,
    forks: u32,
}

impl<T> ProcessBound<T> {
    pub fn new(value: T) -> Self {
        Self { value: Some(value), forks: FORKS.load(Relaxed) }
    }

    pub fn is_inherited(&self) -> bool {
        self.forks != FORKS.load(Relaxed)
    }

    #[inline]
    pub fn get(&mut self) -> Result<&mut T> {
        let is_inherited = self.is_inherited();
        self.value.as_mut().filter(|_| !is_inherited).ok_or_else(inherited)
    }

    pub fn into_inner(mut self) -> Result<T> {
        self.get()?;
        self.value.take().ok_or_else(inherited)
    }
}

#[cold]
fn inherited() -> Error {
    Error::usage("this was opened before a fork, and belongs to the parent process")
        .with_hint("open it in this process, or share the input out with seqmill.splits")
}

impl<T> Drop for ProcessBound<T> {
    fn drop(&mut self) {
        if self.is_inherited() {
            mem::forget(self.value.take());
        }
    }
}
