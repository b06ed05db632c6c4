//! Looking at files without changing them: all that `seqdump` does.
//!
//! ```no_run
//! use seqmill::Settings;
//! use seqmill::dump::{Dump, Selection};
//!
//! let mut dump = Dump::new(&["output".into()], Selection::default(), &Settings::default())?;
//! println!("{} records, digest {}", dump.count()?, dump.digest()?);
//! # Ok::<(), seqmill::Error>(())
//! ```

mod batched;
mod cluster;
mod describe;
#[cfg(feature = "parquet")]
mod diff;
mod digest;
mod guess;
mod print;
mod sources;
mod stats;
mod survey;
mod verify;

use std::path::PathBuf;

use seqmill_core::{Changes, Result};
pub use seqmill_dataset::Selection;
use seqmill_dataset::{Dataset, ReadOptions, Summary};

pub use describe::header_json;
#[doc(hidden)]
pub use describe::safe_json;
#[cfg(feature = "parquet")]
pub use diff::{Difference, diff};
pub use digest::Digest;
pub use print::{Style, View};
pub use stats::{KeyOrdering, Sizes, Stats};
pub use survey::{Surveyed, survey};
pub use verify::Finding;

use crate::Settings;

/// Some input files, ready to be looked at.
#[derive(Debug)]
pub struct Dump {
    dataset: Dataset,
    losses: u64,
    changes: Changes,
}

impl Dump {
    /// Lists the inputs, which may be files, folders, globs or `-`.
    pub fn new(inputs: &[PathBuf], selection: Selection, settings: &Settings) -> Result<Self> {
        let options = ReadOptions { hadoop_lines: true, selection, ..settings.read_options() };
        Ok(Self::of(Dataset::open(inputs, options, &settings.storage, &settings.resources)?))
    }

    /// Looks at a dataset that is open already.
    pub fn of(dataset: Dataset) -> Self {
        Self { dataset, losses: 0, changes: Changes::default() }
    }

    /// The number of losses in salvaged input so far.
    pub fn losses(&self) -> u64 {
        self.losses
    }

    /// The values that were changed so far, because the user allowed it.
    pub fn changes(&self) -> &Changes {
        &self.changes
    }

    /// The number of records, each of which is read and checked. If they are decoded as batches, it is
    /// the number of their rows.
    pub fn count(&mut self) -> Result<u64> {
        if batched::holds_batches(&self.dataset) {
            return self.print(Style::default(), std::io::sink());
        }
        let scanned = self.dataset.count()?;
        Ok(self.note(scanned))
    }

    fn note(&mut self, scanned: Summary) -> u64 {
        self.losses += scanned.losses;
        self.changes.merge(&scanned.changes);
        scanned.records
    }
}
