//! Writes outputs out of sight, then publishes them in one step.

use std::path::PathBuf;

mod append;
mod file;
mod folder;
mod guard;
mod moving;
mod part_name;
mod proof;
mod publish;
mod staged_file;
mod stream;
mod target;

pub use append::AppendFile;
pub use file::OutputFile;
pub use folder::{Attempt, StagedFolder};
pub use guard::{Overlap, require_apart};
pub use staged_file::StagedFile;
pub use target::OutputExists;
pub(crate) use target::resolve;

/// How an output is written.
#[derive(Clone, Debug, Default)]
pub struct OutputOptions {
    /// Once the new output is whole, replaces a file by a file, or a folder by a folder. The old
    /// folder must be empty, a MapFile, or the untouched output of one finished run.
    pub overwrite: bool,
    /// Gives a single local file a `.crc` sidecar. An old sidecar is removed in any case.
    pub crc: bool,
    /// What is being read, so that it is not replaced. The listed files are the surest to give,
    /// since a folder may hold links to anywhere.
    pub inputs: Vec<PathBuf>,
    /// Leaves `_SUCCESS` out of a folder, as for a MapFile.
    pub no_success_marker: bool,
    /// Does not wait for a local disk. The output still appears whole, but a power cut may spoil it.
    pub no_sync: bool,
}

impl OutputOptions {
    /// The defaults, but that an old output is replaced.
    pub fn replacing() -> Self {
        Self { overwrite: true, ..Self::default() }
    }

    /// For a file that can be made again. It replaces an old one, and has no sync and no sidecar.
    pub fn intermediate() -> Self {
        Self { overwrite: true, no_sync: true, ..Self::default() }
    }
}
