//! An input, listed and understood.

use std::collections::BTreeSet;
use std::fmt;
use std::io::Read;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

use seqmill_core::{Error, Printable, Resources, Result};
use seqmill_hive::{DecodeOptions, Table};
use seqmill_split::{Chunk, TextFormat};
use seqmill_storage::{FileInfo, Scratch, Storage};

use crate::identify::{self, Evidence};
use crate::partition::PartitionFinder;
use crate::{FileInput, Format, Holds, Partition, Progress, ReadOptions, listing};

/// One file of a [`Dataset`], or a range of one.
#[derive(Clone, Debug)]
pub struct DataFile {
    /// Its path and length.
    pub info: FileInfo,
    /// Its format. A MapFile's `data` is a SequenceFile.
    pub format: Format,
    /// The values of its partition folders.
    pub partition: Arc<Partition>,
    /// The start and length of the split to read, if not all of it.
    pub split: Option<(u64, u64)>,
    /// Whether it has no bytes and stands among others, and so holds no records.
    pub is_blank: bool,
    pub(crate) evidence: Evidence,
    /// The numbers of the only records to give, in a sample.
    pub(crate) picks: Option<Arc<[u64]>>,
}

impl DataFile {
    pub(crate) fn chunk(&self) -> Chunk {
        match self.split {
            Some((start, length)) => Chunk::new(&self.info.path, start, length),
            None => Chunk::whole(&self.info),
        }
    }
}

/// The files of some inputs, with their format and partition values. Clones are cheap.
///
/// Opening one lists the inputs and looks at the first file's first bytes. A file that changes
/// afterwards is an error when it is read.
#[derive(Clone)]
pub struct Dataset {
    pub(crate) files: Arc<Vec<DataFile>>,
    pub(crate) options: Arc<ReadOptions>,
    pub(crate) storage: Storage,
    pub(crate) resources: Resources,
    /// The table whose rows the records are, before its partitions are known.
    pub(crate) table: Option<Arc<Table>>,
    /// The columns that the rows of all files are given, once they have been joined.
    #[cfg(feature = "arrow")]
    pub(crate) joined: Option<seqmill_arrow::SchemaRef>,
    /// Whether rows are encoded as keys and values, even if no class was given for them.
    pub(crate) gives_records: bool,
    /// Whether rows are only counted, so that their values need not be decoded.
    pub(crate) only_counts: bool,
    /// The options that have had an effect, in this dataset or in one that was made from it.
    heeded: Arc<Mutex<BTreeSet<&'static str>>>,
    on_loss: Arc<dyn Fn(Error) + Send + Sync>,
    losses: Arc<AtomicU64>,
}

impl Dataset {
    /// Lists `inputs`, which are files, folders, globs, URLs or `-`.
    pub fn open(
        inputs: &[PathBuf],
        options: ReadOptions,
        storage: &Storage,
        resources: &Resources,
    ) -> Result<Self> {
        let storage = storage.with_cancel(resources.cancel.clone());
        let (mut infos, listed) = listing::list(inputs, &options, &storage)?;
        if options.format == Some(Format::Segment) && infos.len() > 1 {
            infos.retain(|file| file.path.extension().is_none_or(|end| end != "index"));
        }
        let storage = storage.pinned(&infos);
        let is_named_alone = inputs.len() == 1 && listed.is_empty() && infos.len() == 1;

        let declared = options.decoding.table.iter().flat_map(Table::columns);
        let mut finder = PartitionFinder::new(&storage, &listed, declared.map(|c| c.0).collect());
        let mut files = Vec::with_capacity(infos.len());
        for info in infos {
            let partition = match options.folders.drop_partitions || options.has_supplied_rows() {
                true => Arc::default(),
                false => finder.of_file(&info)?,
            };
            let is_blank = info.length == 0 && !info.is_stream && !is_named_alone;
            let (format, evidence, split) = (Format::Seq, Evidence::Sure, options.selection.split);
            files.push(DataFile {
                info,
                format,
                partition,
                split,
                is_blank,
                evidence,
                picks: None,
            });
        }
        let decoding = &options.decoding;
        let table = decoding.table.clone().or(decoding.hive.as_ref().map(Table::from_options));
        let mut dataset = Self {
            files: Arc::default(),
            options: Arc::new(options),
            storage,
            resources: resources.clone(),
            table: table.map(Arc::new),
            #[cfg(feature = "arrow")]
            joined: None,
            gives_records: false,
            only_counts: false,
            heeded: Arc::default(),
            on_loss: Arc::new(|loss| log::warn!("{loss:#}")),
            losses: Arc::default(),
        };
        identify::decide_formats(&dataset, &mut files, &listed)?;
        dataset.files = files.into();
        // Rows that name their own columns have no use for a table that has none.
        let is_stored = dataset.is_stored_table();
        dataset.table.take_if(|table| !is_stored && !table.has_columns());
        for file in dataset.files.iter().filter(|file| file.info.is_stream) {
            if !file.format.can_stream(&dataset.input(file))? {
                return dataset.with_pipes_saved();
            }
        }
        Ok(dataset)
    }

    /// The files, in order.
    pub fn files(&self) -> &[DataFile] {
        &self.files
    }

    /// The options that it was opened with.
    pub fn options(&self) -> &ReadOptions {
        &self.options
    }

    /// A storage that fails if one of the files has changed since it was listed.
    pub fn storage(&self) -> &Storage {
        &self.storage
    }

    /// What reading may use.
    pub fn resources(&self) -> &Resources {
        &self.resources
    }

    /// The format of the first file that has bytes. Only a table's partitions may differ from it.
    pub fn format(&self) -> Format {
        let first = self.first_file().or(self.files.first()).map(|file| file.format);
        let default = if self.options.hadoop_lines { Format::Text } else { Format::Seq };
        first.or(self.options.format).unwrap_or(default)
    }

    /// The bytes of the files, unless one is a pipe.
    pub fn stored_bytes(&self) -> Option<u64> {
        self.files.iter().map(|file| (!file.info.is_stream).then_some(file.info.length)).sum()
    }

    /// Starts a phase of `progress` in which the files are read once.
    pub fn show_progress(&self, phase: &'static str, progress: &Progress) {
        let (storage, before) = (self.storage.clone(), self.storage.bytes_read());
        progress.start(phase, self.stored_bytes(), move || storage.bytes_read() - before);
    }

    /// The same dataset with only these of its files, whose splits the caller may have set.
    pub fn with_files(&self, files: impl IntoIterator<Item = DataFile>) -> Self {
        Self { files: Arc::new(files.into_iter().collect()), ..self.clone() }
    }

    /// The same dataset, with other options for what comes after listing.
    pub fn with_options(&self, change: impl FnOnce(&mut ReadOptions)) -> Self {
        let mut changed = self.clone();
        change(Arc::make_mut(&mut changed.options));
        changed
    }

    /// The same dataset, in which rows of one or two columns are keys and values.
    pub fn as_records(&self) -> Self {
        Self { gives_records: true, ..self.clone() }
    }

    /// The same dataset as a job reads it by default. Every file that is neither of a binary format
    /// nor was told to be of one is [Hadoop's lines](ReadOptions::hadoop_lines).
    pub fn as_lines(&self) -> Self {
        let is_lines = |file: &DataFile| {
            file.format.is_lines() || matches!(file.evidence, Evidence::Nothing { .. })
        };
        if self.options.format.is_some() || self.first_file().is_some_and(|it| !is_lines(it)) {
            return self.with_options(|options| options.hadoop_lines = true);
        }
        let as_text = |file: &DataFile| DataFile {
            format: Format::Text,
            evidence: Evidence::Sure,
            ..file.clone()
        };
        self.with_files(self.files.iter().map(as_text)).with_options(|it| it.hadoop_lines = true)
    }

    /// How text is cut into lines. A file of another format is refused, and unless the format was
    /// told, so is one that opens with zeros.
    pub fn text_format(&self) -> TextFormat {
        TextFormat {
            guessed: self.options.format.is_none(),
            ..identify::guarded(&self.options.text)
        }
    }

    /// The [bytes](FileInput::bytes) of one of the files, through its codec.
    pub fn open_bytes(&self, file: &DataFile) -> Result<Box<dyn Read + Send>> {
        self.input(file).bytes().map_err(|error| error.in_file(&file.info.path))
    }

    /// One of the files, for its format to read.
    pub fn input<'a>(&'a self, file: &'a DataFile) -> FileInput<'a> {
        FileInput { dataset: self, file, is_peeking: false }
    }

    /// Notes that these options have an effect.
    pub fn heed(&self, options: &[&'static str]) {
        self.heeded.lock().unwrap_or_else(PoisonError::into_inner).extend(options);
    }

    /// The options that were given, and that nothing has had a use for so far.
    pub fn unheeded(&self) -> Vec<&'static str> {
        let heeded = self.heeded.lock().unwrap_or_else(PoisonError::into_inner);
        let is_idle = |name: &&str| self.first_file().is_some() && !heeded.contains(name);
        self.options.given().filter(is_idle).collect()
    }

    /// The same dataset, read with other resources.
    pub fn with_resources(&self, resources: Resources) -> Self {
        Self { resources, ..self.clone() }
    }

    /// The same dataset, which sends each loss in salvaged input to `report` and not to the log.
    pub fn on_loss(self, report: impl Fn(Error) + Send + Sync + 'static) -> Self {
        Self { on_loss: Arc::new(report), losses: Arc::default(), ..self }
    }

    /// The number of losses that salvage has met so far, in this dataset and its clones.
    pub fn losses(&self) -> u64 {
        self.losses.load(Relaxed)
    }

    pub(crate) fn lose(&self, loss: Error) {
        self.losses.fetch_add(1, Relaxed);
        (self.on_loss)(loss);
    }

    /// The names of the partition columns. Files that disagree about them are an error.
    pub fn partition_names(&self) -> Result<Vec<String>> {
        let Some(first) = self.first_file() else { return Ok(Vec::new()) };
        let names =
            |file: &DataFile| file.partition.names().map(str::to_lowercase).collect::<Vec<_>>();
        let (expected, mut latest) = (names(first), &first.partition);
        for file in self.files.iter().filter(|file| !file.is_blank) {
            if !Arc::ptr_eq(latest, &file.partition) && names(file) != expected {
                let [ours, theirs] = [file, first].map(|file| match names(file).join("/") {
                    none if none.is_empty() => "none".to_owned(),
                    some => some,
                });
                let other = Printable::path(&first.info.path);
                return Err(Error::invalid(format_args!(
                    "its partition folders differ from those of {other}: {ours} against {theirs}"
                ))
                .in_file(&file.info.path)
                .with_remedy("drop_partitions", "reads them as plain folders"));
            }
            latest = &file.partition;
        }
        if let Some(at) = (1..expected.len()).find(|&at| expected[..at].contains(&expected[at])) {
            let message = format!("two of its partition folders have the name {}", expected[at]);
            return Err(Error::invalid(message)
                .in_file(&first.info.path)
                .with_remedy("drop_partitions", "reads them as plain folders"));
        }
        Ok(first.partition.names().map(String::from).collect())
    }

    /// Fails if there are partition values, for the sake of an `output` that cannot hold them.
    pub fn require_no_partitions(&self, output: impl fmt::Display) -> Result<()> {
        let is_partitioned = |file: &&DataFile| !file.is_blank && !file.partition.0.is_empty();
        let Some(file) = self.files.iter().find(is_partitioned) else { return Ok(()) };
        Err(Error::invalid(format_args!("{output} cannot hold the partition {}", file.partition))
            .in_file(&file.info.path)
            .with_remedy("part_size=128M", "writes a folder that keeps the partitions")
            .with_remedy("drop_partitions", "leaves them out"))
    }

    /// The table whose rows these are, with its partition columns. Rows that lie in no partition's
    /// folder hold the partition values as their last columns.
    pub fn table(&self) -> Result<Option<Table>> {
        let Some(table) = self.table.as_deref().cloned() else { return Ok(None) };
        let names = self.partition_names()?;
        let Some(file) = self.first_file().filter(|_| !self.options.folders.drop_partitions) else {
            return Ok(Some(table));
        };
        if names.is_empty() && !self.is_stored_table() {
            return Ok(Some(table.with_partitions_as_columns()));
        }
        table.partitioned_by(&names).map(Some).map_err(|error| error.in_file(&file.info.path))
    }

    /// The same table as it is to be written: with its columns known, and its partition columns apart.
    pub fn declared_table(&self) -> Result<Option<Table>> {
        match self.table.as_deref() {
            Some(table) if self.partition_names()?.is_empty() && table.has_columns() => {
                Ok(Some(table.clone()))
            }
            Some(table) if !table.has_columns() && self.stored_bytes().is_none() => {
                Err(Error::usage("a table from a pipe needs its columns")
                    .with_remedy("schema", "gives them"))
            }
            Some(_) => self.with_fixed_columns()?.table(),
            None => Ok(None),
        }
    }

    /// Whether the files are a table's own, and are read by its SerDe.
    pub fn is_stored_table(&self) -> bool {
        let has_names =
            matches!(self.format().about().holds, Holds::SpelledRows | Holds::TypedRows);
        self.table.is_some() && !has_names
    }

    /// The first file that has bytes.
    pub fn first_file(&self) -> Option<&DataFile> {
        self.files.iter().find(|file| !file.is_blank)
    }

    pub(crate) fn decode_options(&self) -> DecodeOptions {
        let decoding = &self.options.decoding;
        DecodeOptions {
            lenient: decoding.hive_nulls || decoding.hive.as_ref().is_some_and(|hive| hive.lenient),
            time_zone: decoding.time_zone.clone(),
            columnar: false,
            limits: self.resources.limits,
        }
    }

    /// The same dataset with each pipe copied to a scratch file, so that it can be read again.
    pub fn with_pipes_saved(&self) -> Result<Self> {
        if self.stored_bytes().is_some() {
            return Ok(self.clone());
        }
        let (mut files, mut storage) = (self.files.to_vec(), self.storage.clone());
        for file in files.iter_mut().filter(|file| file.info.is_stream) {
            let (path, mut copy) =
                (&file.info.path, self.storage.scratch(Scratch::default()).create()?);
            let length = file
                .format
                .save(&self.input(file), &mut copy)
                .map_err(|error| error.in_file(path))?;
            storage = storage.with_copy(path, copy.close()?);
            file.info = FileInfo::new(path, length);
        }
        Ok(Self { files: files.into(), storage, ..self.clone() })
    }
}

impl fmt::Debug for Dataset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Dataset of {} in {} files", self.format(), self.files.len())
    }
}
