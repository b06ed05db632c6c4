//! Where a job's records end up.

mod file;
mod multiple;
mod part;
mod text;

use seqmill_core::{Record, RecordSink, Result};

pub use file::{FileOutput, MapFileOutput, SequenceFileOutput};
pub use multiple::MultipleOutput;
pub use part::{Destination, Part, PartFile, PartNames};
pub use text::TextOutput;

use super::RecordType;
use crate::JobSettings;

/// Writes each task's records as a part of the output.
///
/// ```
/// use std::io::Write;
/// use seqmill_job::{OutputFormat, Part, PartFile, PartWriter};
/// use seqmill_core::{Record, RecordSink, Result};
///
/// /// Writes the number of records in each part.
/// struct Tally;
/// struct Tallying(PartFile, u64);
///
/// impl OutputFormat for Tally {
///     fn create(&self, part: &Part) -> Result<Box<dyn PartWriter>> {
///         Ok(Box::new(Tallying(part.create(".count", false)?, 0)))
///     }
/// }
///
/// impl RecordSink for Tallying {
///     fn write(&mut self, _: Record<'_>) -> Result<()> {
///         self.1 += 1;
///         Ok(())
///     }
/// }
///
/// impl PartWriter for Tallying {
///     fn finish(mut self: Box<Self>) -> Result<()> {
///         writeln!(self.0, "{}", self.1)?;
///         self.0.close()
///     }
/// }
/// ```
pub trait OutputFormat: Send + Sync {
    /// Fails if such records cannot be written with these settings. Asked before any work is done.
    fn accept(&self, _records: &RecordType, _settings: &JobSettings) -> Result<()> {
        Ok(())
    }

    /// Whether a part that is the whole output gets a `.crc` sidecar.
    fn has_sidecar(&self) -> bool {
        false
    }

    /// Whether a part is a folder, as a MapFile is.
    fn is_folder(&self) -> bool {
        false
    }

    /// Starts a part, for one attempt at a task.
    fn create(&self, part: &Part) -> Result<Box<dyn PartWriter>>;
}

/// Takes the records of one part.
pub trait PartWriter: RecordSink {
    /// Writes what is left and [closes](PartFile::close) every file.
    fn finish(self: Box<Self>) -> Result<()>;
}

/// Writes nothing, for a job that is run for its counters.
#[derive(Clone, Copy, Debug)]
pub struct NullOutput;

impl OutputFormat for NullOutput {
    fn create(&self, _: &Part) -> Result<Box<dyn PartWriter>> {
        Ok(Box::new(Self))
    }
}

impl RecordSink for NullOutput {
    fn write(&mut self, _: Record<'_>) -> Result<()> {
        Ok(())
    }
}

impl PartWriter for NullOutput {
    fn finish(self: Box<Self>) -> Result<()> {
        Ok(())
    }
}
