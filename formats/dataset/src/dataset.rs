//! An input, listed and understood.

use std::collections::HashMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

use seqmill_core::{Changes, Classes, Error, Printable, Resources, Result};
use seqmill_hive::{DecodeOptions, HiveOptions, Table};
use seqmill_seqfile::Metadata;
use seqmill_split::Chunk;
use seqmill_storage::{FileInfo, Scratch, ScratchFile, Storage};

use crate::partition::PartitionFinder;
use crate::{Format, Partition, Progress, Purpose, ReadOptions, Source, detect, in_use, listing};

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
    /// Whether nothing told its format, and its first bytes could be text.
    pub(crate) may_be_lines: bool,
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
    /// The first of several files of named columns, and those names.
    #[cfg(feature = "arrow")]
    pub(crate) first_columns: Option<Arc<(PathBuf, Vec<String>)>>,
    on_loss: Arc<dyn Fn(Error) + Send + Sync>,
    pub(crate) changes: SharedChanges,
    losses: Arc<AtomicU64>,
    /// Copies of pipes, which live as long as any clone.
    saved: Arc<Vec<ScratchFile>>,
}

/// Where the readers of files count the values that they change.
#[derive(Clone, Default)]
pub(crate) struct SharedChanges(Arc<Mutex<Changes>>);

impl SharedChanges {
    pub fn add(&self, changes: &Changes) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).merge(changes);
    }

    pub fn take(&self) -> Changes {
        std::mem::take(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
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
            let (format, split) = (Format::Seq, options.selection.split);
            files.push(DataFile {
                info,
                format,
                partition,
                split,
                is_blank,
                may_be_lines: false,
                picks: None,
            });
        }
        decide_formats(&mut files, &options, &storage)?;
        in_use::look_past_unwritten_start(&mut files, &options, &storage)?;

        let table = table_of(&options, files.iter().find(|file| !file.is_blank)).map(Arc::new);
        let dataset = Self {
            files: files.into(),
            options: Arc::new(options),
            storage,
            resources: resources.clone(),
            table,
            #[cfg(feature = "arrow")]
            first_columns: None,
            on_loss: Arc::new(|loss| log::warn!("{loss:#}")),
            changes: SharedChanges::default(),
            losses: Arc::default(),
            saved: Arc::default(),
        };
        #[cfg(feature = "arrow")]
        let dataset = Self { first_columns: dataset.find_first_columns().map(Arc::new), ..dataset };
        // Parquet is read from its end.
        if dataset.format() == Format::Parquet { dataset.with_pipes_saved() } else { Ok(dataset) }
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
        let default =
            if self.options.purpose == Purpose::Lines { Format::Text } else { Format::Seq };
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
        Self {
            files: Arc::new(files.into_iter().collect()),
            changes: SharedChanges::default(),
            ..self.clone()
        }
    }

    /// The same dataset, with other options for what comes after listing.
    pub(crate) fn with_options(&self, change: impl FnOnce(&mut ReadOptions)) -> Self {
        let mut changed = self.clone();
        change(Arc::make_mut(&mut changed.options));
        changed
    }

    /// The same files with only these columns, in this order.
    pub fn with_columns(&self, columns: Vec<String>) -> Self {
        Self {
            #[cfg(feature = "arrow")]
            first_columns: None,
            ..self.with_options(|options| options.decoding.columns = Some(columns))
        }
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

    /// The classes and the metadata of one file that is to hold all the records, with `told` on top.
    ///
    /// This reads every header, so that files which cannot be joined are refused before any work.
    pub fn joined_header(&self, told: &Metadata) -> Result<(Classes, Metadata)> {
        let first = self.first_source()?;
        let mut joined = first.metadata.clone();
        joined.extend(told.clone());
        let has_header = |file: &&DataFile| !file.is_blank && file.format == Format::Seq;
        for file in self.files.iter().filter(has_header).skip(1) {
            let source = self.source(file)?;
            first.require_same_classes(&source)?;
            for (name, value) in
                source.metadata.into_iter().filter(|(name, _)| !told.contains_key(name))
            {
                let kept = joined.entry(name.clone()).or_insert_with(|| value.clone());
                if *kept != value {
                    let [name, value, kept] =
                        [&name, &value, kept].map(|text| String::from_utf8_lossy(text));
                    let message = format!(
                        "its metadata '{name}' is '{value}', but an earlier input's is '{kept}'"
                    );
                    return Err(Error::invalid(message)
                        .in_file(&file.info.path)
                        .with_remedy(format_args!("metadata={name}=VALUE"), "chooses the value"));
                }
            }
        }
        Ok((first.classes, joined))
    }

    /// What the first file says about itself, or what the options say if there is none.
    pub fn first_source(&self) -> Result<Source> {
        match self.first_file() {
            Some(file) => self.source(file),
            None => self.source_without_file(),
        }
    }

    /// The table whose rows these are, with its partition columns.
    pub fn table(&self) -> Result<Option<Table>> {
        let Some(table) = self.table.as_deref().cloned() else { return Ok(None) };
        let names = self.partition_names()?;
        match self.first_file() {
            // Rows on their way into a table may hold its partition values as columns.
            Some(_) if names.is_empty() && self.options.purpose == Purpose::Records => {
                Ok(Some(table))
            }
            // So may Parquet, as the only file of a migrated table without rows does.
            Some(file) if names.is_empty() && file.format == Format::Parquet => Ok(Some(table)),
            Some(_) if self.options.folders.drop_partitions => Ok(Some(table)),
            Some(file) => table
                .partitioned_by(&names)
                .map(Some)
                .map_err(|error| error.in_file(&file.info.path)),
            None => Ok(Some(table)),
        }
    }

    pub(crate) fn first_file(&self) -> Option<&DataFile> {
        self.files.iter().find(|file| !file.is_blank)
    }

    pub(crate) fn decode_options(&self, format: Format) -> DecodeOptions {
        let decoding = &self.options.decoding;
        DecodeOptions {
            lenient: decoding.hive_nulls || decoding.hive.as_ref().is_some_and(|hive| hive.lenient),
            time_zone: decoding.time_zone.clone(),
            columnar: format == Format::RcFile,
            limits: self.resources.limits,
        }
    }

    /// The same dataset with each pipe copied to a scratch file, so that it can be read again.
    pub fn with_pipes_saved(&self) -> Result<Self> {
        if self.stored_bytes().is_some() {
            return Ok(self.clone());
        }
        let (mut files, mut saved) = (self.files.to_vec(), Vec::new());
        for file in files.iter_mut().filter(|file| file.info.is_stream) {
            let mut copy = self.storage.scratch(Scratch::default()).create()?;
            let length = std::io::copy(&mut self.storage.open(&file.info.path)?, &mut copy)?;
            let copy = copy.close()?;
            file.info = FileInfo::new(copy.path(), length);
            saved.push(copy);
        }
        Ok(Self { files: files.into(), saved: Arc::new(saved), ..self.clone() })
    }
}

impl fmt::Debug for Dataset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (files, copies) = (self.files.len(), self.saved.len());
        write!(
            f,
            "Dataset of {} in {files} files, {copies} of them saved from pipes",
            self.format()
        )
    }
}

/// Gives each file the format of the first that has bytes: the first of its folder in a table, whose
/// partitions may differ, and else the first of all. Its reader refuses a file of another format.
fn decide_formats(files: &mut [DataFile], options: &ReadOptions, storage: &Storage) -> Result<()> {
    if let Some(told) = options.has_supplied_rows().then_some(Format::Arrow).or(options.format) {
        let told = if told == Format::MapFile { Format::Seq } else { told };
        files.iter_mut().for_each(|file| file.format = told);
        return Ok(());
    }
    let mut decided = HashMap::<PathBuf, (Format, bool, Option<Format>)>::new();
    for file in files.iter_mut().filter(|file| !file.is_blank) {
        let path = &file.info.path;
        let group = path.parent().filter(|_| options.decoding.has_table()).unwrap_or(Path::new(""));
        let named = Format::from_path(in_use::final_name(path));
        if !decided.contains_key(group) {
            let start = storage.peek(path, detect::SAMPLE)?;
            let found = detect::format_of(path, &start, options)?;
            let may_be_lines = found.is_none() && detect::may_be_lines(path, &start);
            decided.insert(group.to_owned(), (found.unwrap_or(Format::Seq), may_be_lines, named));
        }
        let (format, may_be_lines, first_named) = decided[group];
        let is_by_name =
            format.is_lines() && options.purpose != Purpose::Lines && first_named == Some(format);
        if is_by_name
            && named != first_named
            && !(format == Format::Text && options.decoding.has_table())
        {
            return Err(Error::invalid(format_args!(
                "not named as {format}, as the first input is"
            ))
            .in_file(path)
            .with_remedy("from", "gives the format of all inputs"));
        }
        (file.format, file.may_be_lines) = (format, may_be_lines);
    }
    if options.purpose == Purpose::Lines && decided.is_empty() {
        files.iter_mut().for_each(|file| file.format = Format::Text);
    }
    Ok(())
}

fn table_of(options: &ReadOptions, first: Option<&DataFile>) -> Option<Table> {
    let (decoding, format) = (&options.decoding, first.map(|file| file.format));
    let mut hive = decoding
        .hive
        .clone()
        .or_else(|| (format == Some(Format::RcFile)).then(HiveOptions::default));
    if let Some(hive) = &mut hive
        && matches!(format, Some(Format::Csv | Format::Tsv | Format::Json))
        && options.purpose != Purpose::Records
    {
        // Such rows get their types by passing through Hive's form, which must hold any text.
        hive.escape = Some(b'\\');
    }
    decoding.table.clone().or_else(|| hive.as_ref().map(Table::from_options))
}
