//! A dataset as the input of a job.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use seqmill_core::{Classes, Error, Resources, Result};
use seqmill_split::{Chunk, InputFormat, Records};
use seqmill_storage::{FileInfo, Storage};

use crate::{DataFile, Dataset, Holds};

impl Dataset {
    /// The files that a job plans its splits over. Empty text files are kept, as in Hadoop.
    pub fn job_files(&self) -> Vec<FileInfo> {
        let is_text = self.format().about().holds == Holds::Lines;
        let files = self.files.iter().filter(|file| is_text || !file.is_blank);
        files.map(|file| file.info.clone()).collect()
    }

    /// The way for a job to read splits of the files as records. Rows of one or two columns become
    /// keys and values.
    pub fn input_format(&self) -> Arc<dyn InputFormat> {
        self.format().input_format(self).unwrap_or_else(|| {
            let files =
                self.files.iter().map(|file| (file.info.path.clone(), file.clone())).collect();
            Arc::new(AnyFormat { dataset: self.as_records(), joined: Mutex::default(), files })
        })
    }
}

struct AnyFormat {
    dataset: Dataset,
    /// The same with its columns joined, once a task has needed that.
    joined: Mutex<Option<Dataset>>,
    files: HashMap<PathBuf, DataFile>,
}

impl AnyFormat {
    fn file(&self, path: &Path) -> Result<&DataFile> {
        self.files.get(path).ok_or_else(|| Error::usage("not a file of this dataset").in_file(path))
    }

    fn joined(&self, resources: &Resources) -> Result<Dataset> {
        let mut joined = self.joined.lock().unwrap_or_else(PoisonError::into_inner);
        // A thread that waits for the pool would run other tasks, which wait for this lock.
        let alone = || self.dataset.with_resources(resources.serial()).with_joined_columns();
        let dataset = joined.take().map_or_else(alone, Ok)?;
        Ok(joined.insert(dataset).with_resources(resources.clone()))
    }
}

impl InputFormat for AnyFormat {
    fn classes(&self, file: &FileInfo, _: &Storage, resources: &Resources) -> Result<Classes> {
        Ok(self.joined(resources)?.source(self.file(&file.path)?)?.classes)
    }

    fn read(&self, chunk: &Chunk, storage: &Storage, resources: &Resources) -> Result<Records> {
        let mut dataset = self.joined(resources)?;
        dataset.storage = storage.clone();
        let file = self.file(&chunk.path)?;
        let split = (*chunk != Chunk::whole(&file.info)).then_some((chunk.start, chunk.length));
        Ok(dataset.open_file(&file.with_split(split))?.items.into_records(&chunk.path))
    }

    fn why_whole(&self, file: &FileInfo, _: &Storage) -> Result<Option<String>> {
        let file = self.file(&file.path)?;
        let can_split = file.format.can_split(&self.dataset.input(file))?;
        Ok((!can_split).then(|| format!("{} is read from its start", file.format)))
    }
}
