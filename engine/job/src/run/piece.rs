//! A chunk as it travels to another process.

use std::collections::HashMap;
use std::path::PathBuf;

use seqmill_core::{Error, Result};
use seqmill_split::Chunk;
use seqmill_storage::{FileInfo, Storage};
use serde::{Deserialize, Serialize};

/// A chunk, and the state that its file was in.
#[derive(Serialize, Deserialize)]
pub(super) struct Piece {
    path: PathBuf,
    start: u64,
    length: u64,
    is_whole: bool,
    state: String,
}

impl Piece {
    /// Gives a function that describes the chunks of `files`.
    pub fn describer(files: &[FileInfo]) -> impl Fn(&Chunk) -> Self {
        let by_path: HashMap<_, _> = files.iter().map(|file| (&file.path, file)).collect();
        move |chunk| Self {
            path: chunk.path.clone(),
            start: chunk.start,
            length: chunk.length,
            is_whole: chunk.is_whole(),
            state: by_path.get(&chunk.path).map(|file| state(file)).unwrap_or_default(),
        }
    }

    /// The chunk and its file, which must be as it was when the job was planned.
    pub fn find(&self, storage: &Storage) -> Result<(Chunk, FileInfo)> {
        let found = storage.status(&self.path)?;
        let file = found
            .map(|status| FileInfo::with_status(self.path.clone(), &status))
            .filter(|file| self.state.is_empty() || self.state == state(file))
            .ok_or_else(|| {
                Error::invalid("the file has changed since the job was submitted")
                    .in_file(&self.path)
            })?;
        let part = || Chunk::new(&self.path, self.start, self.length);
        Ok((if self.is_whole { Chunk::whole(&file) } else { part() }, file))
    }
}

/// Empty for a file that was described without being listed.
fn state(file: &FileInfo) -> String {
    file.version.map(|version| format!("{version:?}")).unwrap_or_default()
}
