use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use seqmill_core::{Error, Result};

use super::target::{Target, resolve};
use super::{OutputFile, OutputOptions};
use crate::platform::{duplicate, is_same_file};
use crate::sidecar::{DEFAULT_CHUNK, Summer, can_have_sidecar};
use crate::storage::failed;
use crate::store::{Kind, scheme};
use crate::{Storage, is_standard_stream};

/// A file that appears when it is [committed](Self::commit). Dropping it leaves no trace.
///
/// Standard output, a pipe and a device are written directly, since nothing can be taken back.
/// A terminal gets control characters escaped.
pub struct StagedFile {
    file: OutputFile,
    target: Option<Target>,
    has_sidecar: bool,
}

impl Storage {
    /// Starts the file `path`, or standard output for `-`.
    pub fn stage_file(&self, path: &Path, options: &OutputOptions) -> Result<StagedFile> {
        if let Some(stream) = open_stream(path).map_err(|error| failed("open", path, error))? {
            refuse_feedback(&stream, path, options)?;
            let file = OutputFile::new(self, path, super::stream::sink(stream, &self.cancel));
            return Ok(StagedFile { file, target: None, has_sidecar: false });
        }
        let target = Target::prepare(self, path, Kind::File, options)?;
        let create = |path: &Path| {
            target
                .store()
                .create(path, target.purpose(&target.path))
                .map_err(|error| target.failed(error))
        };
        let has_sidecar = options.crc && can_have_sidecar(&target.path);
        let sums = has_sidecar.then(|| create(&target.staged_sidecar())).transpose()?;
        let file = OutputFile::new(self, path, create(&target.staged())?)
            .with_sidecar(sums.map(|sink| (Summer::new(DEFAULT_CHUNK), sink)));
        Ok(StagedFile { file, target: Some(target), has_sidecar })
    }
}

impl StagedFile {
    /// Whether it is written directly, and so replaces nothing.
    pub fn is_stream(&self) -> bool {
        self.target.is_none()
    }

    /// Publishes the file, and returns once it is on disk.
    pub fn commit(self) -> Result<()> {
        self.file.close()?;
        self.target.map_or(Ok(()), |target| target.publish(self.has_sidecar))
    }
}

impl Write for StagedFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

fn open_stream(path: &Path) -> io::Result<Option<File>> {
    if is_standard_stream(path) || path == Path::new("/dev/stdout") {
        return duplicate(io::stdout()).map(Some);
    }
    if scheme(path).is_some() || resolve(path)?.is_some() {
        return Ok(None);
    }
    File::options().append(true).open(path).map(Some)
}

/// Refuses `IN -o - >> IN`, which would read what it writes.
fn refuse_feedback(stream: &File, path: &Path, options: &OutputOptions) -> Result<()> {
    let Some(output) = stream.metadata().ok().filter(|found| found.is_file()) else {
        return Ok(());
    };
    for input in &options.inputs {
        let source = if is_standard_stream(input) { Path::new("/dev/stdin") } else { input };
        if fs::metadata(source).is_ok_and(|found| is_same_file(&found, &output)) {
            let message = format!("the output is the input {}", input.display());
            return Err(Error::conflict(message).in_file(path));
        }
    }
    Ok(())
}
