use std::path::{Path, PathBuf};
use std::sync::Arc;

use seqmill_core::{Resources, Result};
use seqmill_dataset::{Dataset, Format, Progress, ReadOptions, WriteOptions};
use seqmill_spill::SortOptions;
use seqmill_split::PlanOptions;
use seqmill_storage::{Scratch, Storage};

use crate::{Executor, Properties, Threads};

/// How to run a job.
#[derive(Clone, Debug)]
pub struct JobSettings {
    /// Where the tasks run. On [`Threads`] by default.
    pub executor: Arc<dyn Executor>,
    /// The threads, memory and limits of the whole job.
    pub resources: Resources,
    /// The way to the files.
    pub storage: Storage,
    /// Where the job says how far it is.
    pub progress: Progress,
    /// How inputs are listed and read. Each input chooses its own format.
    pub read: ReadOptions,
    /// How parts are compressed, laid out and published. The job chooses their format.
    pub write: WriteOptions,
    /// How files are cut into splits.
    pub plan: PlanOptions,
    /// The byte that ends the key in a line of KeyValue text. A tab by default.
    pub key_value_separator: u8,
    /// The lines in each split of NLine input. 1 by default.
    pub lines_per_map: u64,
    /// How the sorter spills and merges. The job sets the order, partitions and combiner itself.
    pub sort: SortOptions,
    /// The number of reduce tasks. 1 by default. With 0, the map tasks write the output.
    pub reducers: usize,
    /// Whether the job evens out its reducers by combining oversized partitions in pieces first.
    pub salt: bool,
    /// A `_partition.lst` from which a job that partitions by ranges takes its split points.
    pub partition_file: Option<PathBuf>,
    /// The tries that a map task gets. 4 by default.
    pub map_attempts: u32,
    /// The tries that a reduce task gets. 4 by default.
    pub reduce_attempts: u32,
    /// Where spills go. By default, beside a local output.
    pub temp_dir: Option<PathBuf>,
    /// Parameters for the job's own code, and for a cluster. The runner acts on none of them.
    pub properties: Properties,
}

impl Default for JobSettings {
    fn default() -> Self {
        Self {
            executor: Arc::new(Threads),
            resources: Resources::default(),
            storage: Storage::default(),
            progress: Progress::default(),
            read: ReadOptions::default(),
            write: WriteOptions::default(),
            plan: PlanOptions::default(),
            key_value_separator: b'\t',
            lines_per_map: 1,
            sort: SortOptions::default(),
            reducers: 1,
            salt: false,
            partition_file: None,
            map_attempts: 4,
            reduce_attempts: 4,
            temp_dir: None,
            properties: Properties::default(),
        }
    }
}

impl From<&JobSettings> for JobSettings {
    fn from(settings: &JobSettings) -> Self {
        settings.clone()
    }
}

impl JobSettings {
    /// Opens a job's input. Without a `format`, files that declare none are lines of text.
    pub fn open_input(&self, inputs: &[PathBuf], format: Option<Format>) -> Result<Dataset> {
        let options = ReadOptions { format, ..self.read.clone() };
        let dataset = Dataset::open(inputs, options, &self.storage, &self.resources)?.as_lines();
        // No task reads an empty part, whose sidecar may show that it once had bytes.
        for file in dataset.files().iter().filter(|file| file.is_blank && !file.info.lacks_sidecar)
        {
            dataset.storage().open(&file.info.path)?;
        }
        Ok(dataset)
    }

    /// Where the temporary files of `output` go.
    pub fn scratch(&self, output: &Path) -> Scratch {
        let chosen = self.temp_dir.as_ref().filter(|_| !self.executor.is_task());
        self.storage.scratch(chosen.map_or_else(|| Scratch::for_output(output), Scratch::inside))
    }

    pub(crate) fn write_options(&self, output: &Path, format: Format) -> WriteOptions {
        WriteOptions { format, scratch: self.scratch(output), ..self.write.clone() }
    }
}
