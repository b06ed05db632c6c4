//! The typed options that flags and Hadoop's properties fill.

mod table;
mod values;

use std::path::{Path, PathBuf};

use seqmill_codec::Codec;
use seqmill_core::{Resources, Result};
use seqmill_dataset::{
    CompressionChoice, Dataset, FolderOptions, Format, Progress, ReadOptions, WriteOptions,
};
use seqmill_job::{JobSettings, Properties};
use seqmill_spill::SortOptions;
use seqmill_split::{PlanOptions, TextFormat};
use seqmill_storage::{FileInfo, ListOptions, OutputOptions, Scratch, Storage};
use seqmill_streaming::StreamingSettings;
use seqmill_yarn::Yarn;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use table::Topic;
#[cfg(feature = "cli")]
pub(crate) use values::layout as parse_layout;

/// How to run a job or any other whole operation.
///
/// ```
/// use seqmill::{MIB, Settings};
///
/// let mut settings = Settings { reducers: Some(4), ..Settings::default() };
/// settings.resources.memory = 100 * MIB;
/// settings.set_properties([("io.sort.factor", "64")])?;
/// assert_eq!(settings.sort.fan_in, Some(64));
/// # Ok::<(), seqmill::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Settings {
    /// The threads, memory and limits of the whole operation.
    pub resources: Resources,
    /// The way to the files.
    pub storage: Storage,
    /// Where the operation says how far it is.
    pub progress: Progress,
    /// How folders are listed.
    pub list: ListOptions,
    /// What becomes of Hive's partition folders and deltas.
    pub folders: FolderOptions,
    /// How files are cut into splits.
    pub plan: PlanOptions,
    /// How text is cut into lines.
    pub text: TextFormat,
    /// The byte that ends the key in a line of KeyValue text. A tab by default.
    pub key_value_separator: u8,
    /// The lines in each split of NLine input. 1 by default.
    pub lines_per_map: u64,
    /// How the sorter spills and merges. A job sets the order, partitions and combiner itself.
    pub sort: SortOptions,
    /// The number of reduce tasks, if one was chosen. With 0, the map tasks write the output.
    pub reducers: Option<usize>,
    /// Whether a job evens out its reducers by combining oversized partitions in pieces first.
    pub salt: bool,
    /// A `_partition.lst` from which a job that partitions by ranges takes its split points.
    pub partition_file: Option<PathBuf>,
    /// The tries that a map task gets. 4 by default.
    pub map_attempts: u32,
    /// The tries that a reduce task gets. 4 by default.
    pub reduce_attempts: u32,
    /// How output is compressed.
    pub compression: CompressionChoice,
    /// What goes between key and value in a job's text output. A tab by default.
    pub output_separator: Vec<u8>,
    /// Whether text output takes a separator inside a key, or a line break, as it is.
    pub allow_separators: bool,
    /// The records for each entry in a MapFile's index. 128 by default.
    pub index_interval: u32,
    /// Whether an existing output is replaced.
    pub overwrite: bool,
    /// Whether local SequenceFiles and MapFiles get a `.crc` sidecar. They do by default.
    pub crc: bool,
    /// Where spills go. By default, beside a local output.
    pub temp_dir: Option<PathBuf>,
    /// What only a Streaming job reads.
    pub streaming: StreamingSettings,
    /// The cluster that runs a job, in place of this machine.
    pub yarn: Option<Yarn>,
    /// Every property that was set, for a job's own code to read.
    pub properties: Properties,
}

impl Default for Settings {
    fn default() -> Self {
        let job = JobSettings::default();
        Self {
            output_separator: job.write.text_separator,
            resources: job.resources,
            storage: job.storage,
            progress: job.progress,
            list: ListOptions::default(),
            folders: FolderOptions::default(),
            plan: job.plan,
            text: TextFormat::default(),
            key_value_separator: job.key_value_separator,
            lines_per_map: job.lines_per_map,
            sort: job.sort,
            reducers: None,
            salt: false,
            partition_file: None,
            map_attempts: job.map_attempts,
            reduce_attempts: job.reduce_attempts,
            compression: CompressionChoice::default(),
            allow_separators: false,
            index_interval: 128,
            overwrite: false,
            crc: true,
            temp_dir: None,
            streaming: StreamingSettings::default(),
            yarn: None,
            properties: Properties::with_old_names(table::old_names()),
        }
    }
}

impl From<&Settings> for JobSettings {
    fn from(settings: &Settings) -> Self {
        Self {
            executor: seqmill_yarn::executor(settings.yarn.as_ref()),
            resources: settings.resources.clone(),
            storage: settings.storage.clone(),
            progress: settings.progress.clone(),
            read: settings.read_options(),
            // Each part sets its own format and path.
            write: settings.write_options(Path::new("-"), Format::Text),
            plan: settings.plan.clone(),
            key_value_separator: settings.key_value_separator,
            lines_per_map: settings.lines_per_map,
            sort: settings.sort.clone(),
            reducers: settings.reducers.unwrap_or(1),
            salt: settings.salt,
            partition_file: settings.partition_file.clone(),
            map_attempts: settings.map_attempts,
            reduce_attempts: settings.reduce_attempts,
            temp_dir: settings.temp_dir.clone(),
            properties: settings.properties.clone(),
        }
    }
}

impl Settings {
    /// Sets properties by Hadoop's names, old or new, and acts on those that seqmill knows. The
    /// rest are a job's own parameters. Gives the names that had no effect on the settings, or none
    /// outside Streaming.
    pub fn set_properties(
        &mut self,
        properties: impl IntoIterator<Item = (impl AsRef<str>, impl Into<String>)>,
    ) -> Result<Vec<String>> {
        let pairs =
            properties.into_iter().map(|(name, value)| (name.as_ref().into(), value.into()));
        let pairs: Vec<(String, String)> = pairs.collect();
        let given = pairs.iter().map(|(name, _)| name.clone()).collect();
        self.properties.set(pairs)?;
        table::apply(self, given)
    }

    /// The defaults with the program's `-D name=value` arguments set, and its other arguments.
    pub fn from_args() -> Result<(Self, Vec<PathBuf>)> {
        let (mut properties, mut others) = (Vec::new(), Vec::new());
        let mut args = std::env::args_os().skip(1);
        while let Some(arg) = args.next() {
            let property = match arg.to_str().and_then(|arg| arg.strip_prefix("-D")) {
                Some("") => {
                    args.next().and_then(|next| next.into_string().ok()).unwrap_or_default()
                }
                Some(joined) => joined.to_owned(),
                None => {
                    others.push(arg.into());
                    continue;
                }
            };
            properties.push(Properties::parse(&property)?);
        }
        let mut settings = Self::default();
        settings.set_properties(properties)?;
        Ok((settings, others))
    }

    /// How these settings read a dataset.
    pub fn read_options(&self) -> ReadOptions {
        ReadOptions {
            list: self.list.clone(),
            folders: self.folders,
            text: self.text.clone(),
            ..ReadOptions::default()
        }
    }

    /// How these settings write `output` in `format`.
    pub fn write_options(&self, output: &Path, format: Format) -> WriteOptions {
        WriteOptions {
            format,
            compression: self.compression.clone(),
            text_separator: self.output_separator.clone(),
            allow_separators: self.allow_separators,
            index_interval: self.index_interval,
            crc: self.crc,
            overwrite: self.overwrite,
            sort: self.sort.clone(),
            scratch: self.scratch(output),
            ..WriteOptions::default()
        }
    }

    /// Lists the inputs, and gives a storage that fails if one of them changes from now on.
    pub fn list_inputs(&self, inputs: &[PathBuf]) -> Result<(Vec<FileInfo>, Storage)> {
        let storage = self.storage.with_cancel(self.resources.cancel.clone());
        let files = storage.list(inputs, &self.list)?;
        let pinned = storage.pinned(&files);
        Ok((files, pinned))
    }

    /// Whether this process was started on a cluster, to do one task of the job.
    pub fn is_task(&self) -> bool {
        seqmill_yarn::in_container()
    }

    /// Computes a value once. A task on a cluster gets the value that the submitting process got,
    /// and does not call `compute`.
    pub fn shared<T: Serialize + DeserializeOwned>(
        &self,
        compute: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let Some(yarn) = &self.yarn else { return compute() };
        yarn.shared(compute)
    }

    /// Opens a job's input. Without a `format`, files that declare none are lines of text.
    pub fn open_input(&self, inputs: &[PathBuf], format: Option<Format>) -> Result<Dataset> {
        JobSettings::from(self).open_input(inputs, format)
    }

    /// Returns the format `told`, or else the one that the extension of `output` names. If the
    /// extension names a codec, this selects that codec too.
    pub fn choose_output(&mut self, output: &Path, told: Option<Format>) -> Result<Option<Format>> {
        let format = Format::for_output(output, told)?;
        if Codec::from_path(output).is_some() {
            self.compression.codec = Some(self.compression.codec_for_text_file(output)?);
        }
        Ok(format)
    }

    /// How to stage an output that is made from `inputs`, with no sidecar.
    pub fn output_options(&self, inputs: &[FileInfo]) -> OutputOptions {
        let inputs = inputs.iter().map(|file| file.path.clone()).collect();
        OutputOptions { overwrite: self.overwrite, inputs, ..OutputOptions::default() }
    }

    /// Where the temporary files of `output` go.
    pub fn scratch(&self, output: &Path) -> Scratch {
        let chosen = self.temp_dir.as_ref().filter(|_| !self.is_task()).map(Scratch::inside);
        self.storage.scratch(chosen.unwrap_or_else(|| Scratch::for_output(output)))
    }
}
