use std::path::PathBuf;
use std::sync::Arc;

use seqmill_core::{Record, RecordSource, Result};
use seqmill_dataset::{Dataset, Format, guarded};
use seqmill_split::{Chunk, InputFormat, KeyValueFormat, SequenceFileFormat};
use seqmill_storage::FileInfo;

use super::Task;
use crate::JobSettings;

type MakeFormat = dyn Fn(&JobSettings) -> Arc<dyn InputFormat> + Send + Sync;

/// Files, folders and globs, and the format to read them in.
pub struct Input {
    files: Files,
    format: Box<MakeFormat>,
}

enum Files {
    /// With the format that they are listed as.
    Named(Vec<PathBuf>, Format),
    Listed(Vec<FileInfo>),
}

impl Input {
    /// Inputs in any format.
    pub fn new(
        paths: impl IntoIterator<Item: Into<PathBuf>>,
        format: impl InputFormat + 'static,
    ) -> Self {
        let format: Arc<dyn InputFormat> = Arc::new(format);
        Self::configured(paths, move |_| Arc::clone(&format))
    }

    /// The records of a dataset, such as one from [`JobSettings::open_input`]. Rows of one or two
    /// columns are keys and values.
    pub fn dataset(dataset: &Dataset) -> Self {
        let format = dataset.input_format();
        Self {
            files: Files::Listed(dataset.job_files()),
            format: Box::new(move |_| Arc::clone(&format)),
        }
    }

    /// Files that have been listed already.
    pub fn listed(files: Vec<FileInfo>, format: impl InputFormat + 'static) -> Self {
        Self { files: Files::Listed(files), ..Self::new(None::<PathBuf>, format) }
    }

    /// Lines of text: an `i64` offset and a [`Text`](seqmill_writable::Text).
    pub fn text(paths: impl IntoIterator<Item: Into<PathBuf>>) -> Self {
        Self::configured(paths, |settings| Arc::new(guarded(&settings.read.text)))
    }

    /// Lines cut into a `Text` key and a `Text` value, at the first tab unless the settings differ.
    pub fn key_values(paths: impl IntoIterator<Item: Into<PathBuf>>) -> Self {
        Self::configured(paths, |settings| {
            let separator = settings.key_value_separator;
            Arc::new(KeyValueFormat { text: guarded(&settings.read.text), separator })
        })
    }

    /// SequenceFiles and MapFiles.
    pub fn sequence_files(paths: impl IntoIterator<Item: Into<PathBuf>>) -> Self {
        let files = Files::Named(paths.into_iter().map(Into::into).collect(), Format::Seq);
        Self { files, format: Box::new(|_| Arc::new(SequenceFileFormat)) }
    }

    fn configured(
        paths: impl IntoIterator<Item: Into<PathBuf>>,
        format: impl Fn(&JobSettings) -> Arc<dyn InputFormat> + Send + Sync + 'static,
    ) -> Self {
        let files = Files::Named(paths.into_iter().map(Into::into).collect(), Format::Text);
        Self { files, format: Box::new(format) }
    }

    pub(crate) fn format(&self, settings: &JobSettings) -> Arc<dyn InputFormat> {
        (self.format)(settings)
    }

    pub(crate) fn list(&self, settings: &JobSettings) -> Result<Vec<FileInfo>> {
        match &self.files {
            Files::Named(paths, format) => {
                Ok(settings.open_input(paths, Some(*format))?.job_files())
            }
            Files::Listed(files) => Ok(files.clone()),
        }
    }
}

/// The records of one map task. As a [`RecordSource`] it gives those of the current chunk.
pub struct MapInput<'a> {
    format: &'a dyn InputFormat,
    chunks: &'a [Chunk],
    opened: usize,
    source: Option<Box<dyn RecordSource + Send>>,
    task: &'a Task,
    pub(crate) records: u64,
    /// How many records to give at most.
    pub(crate) quota: u64,
}

impl<'a> MapInput<'a> {
    pub(crate) fn new(format: &'a dyn InputFormat, chunks: &'a [Chunk], task: &'a Task) -> Self {
        Self { format, chunks, opened: 0, source: None, task, records: 0, quota: u64::MAX }
    }

    /// The pieces of files that the task reads.
    pub fn chunks(&self) -> &'a [Chunk] {
        self.chunks
    }

    /// Opens the next piece of a file.
    pub fn next_chunk(&mut self) -> Result<Option<&'a Chunk>> {
        self.source = None;
        let Some(chunk) = self.chunks.get(self.opened) else { return Ok(None) };
        self.opened += 1;
        self.source = Some(self.format.read(chunk, self.task.storage(), self.task.resources())?);
        Ok(Some(chunk))
    }

    /// Gives every record of every chunk to `each`, and names the file in its errors.
    #[inline]
    pub fn for_each(&mut self, mut each: impl FnMut(Record<'_>) -> Result<()>) -> Result<()> {
        while let Some(chunk) = self.next_chunk()? {
            while let Some(record) = self.next_record()? {
                each(record).map_err(|error| error.in_file(&chunk.path))?;
            }
        }
        Ok(())
    }
}

impl RecordSource for MapInput<'_> {
    #[inline]
    fn next_record(&mut self) -> Result<Option<Record<'_>>> {
        self.task.resources().cancel.check()?;
        let Some(source) = self.source.as_mut().filter(|_| self.records < self.quota) else {
            return Ok(None);
        };
        Ok(source.next_record()?.inspect(|_| self.records += 1))
    }
}
