//! Writing a whole dataset as another.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use seqmill_core::{ByteSize, Changes, Error, RecordSink, Resources, Result, counted};
use seqmill_spill::{SortOptions, Sorter};
use seqmill_writable::{KeyOrder, Writable};

use super::{Contents, FilePlan, Output, Receipt, Takes, refuse_unheeded};
use crate::{Dataset, LineFormatter, LineStyle, OrderFor, Source, WriteOptions, key_order};

/// What was read, and perhaps written.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Summary {
    /// The number of records or rows.
    pub records: u64,
    /// The bytes of the inputs, as they are stored.
    pub bytes_in: u64,
    /// The bytes of the output, as it is stored.
    pub bytes_out: u64,
    /// The values that were changed, because the user allowed it.
    pub changes: Changes,
    /// The number of losses in salvaged input.
    pub losses: u64,
    /// The files that were written.
    pub files: Vec<Receipt>,
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let records = counted(self.records, "record");
        let (read, written) = (ByteSize(self.bytes_in), ByteSize(self.bytes_out));
        write!(f, "{records}, {read} in, {written} out")?;
        if self.changes.is_empty() { Ok(()) } else { write!(f, "; {}", self.changes) }
    }
}

impl Dataset {
    /// Writes all that the dataset holds to `path`, which appears whole or not at all.
    ///
    /// A folder of parts keeps the partition folders, and a single file of rows gets their values as
    /// columns. An option that neither the input nor the output has a use for is refused.
    pub fn write_to(&self, path: &Path, options: &WriteOptions) -> Result<Summary> {
        let read_before = self.storage.bytes_read();
        // Reading ahead gets a quarter of the memory, and the output the rest.
        let memory = self.resources.memory;
        let dataset = self.with_resources(self.resources.with_memory(memory / 4));
        let copy = Copy {
            dataset,
            path,
            options,
            resources: self.resources.with_memory(memory - memory / 4),
        };
        if options.part_size.is_some() {
            self.partition_names()?;
        }
        let summary = match options.format.plan(&mut options.clone())?.takes {
            #[cfg(feature = "arrow")]
            takes if let Some(table) = &options.table => copy.table(table, &takes)?,
            #[cfg(not(feature = "arrow"))]
            _ if options.table.is_some() => {
                return Err(Error::usage("writing a table needs the cargo feature `arrow`"));
            }
            Takes::Records => copy.records(false)?,
            Takes::SortedRecords => copy.records(true)?,
            Takes::Lines(style) => copy.lines(style)?,
            #[cfg(feature = "arrow")]
            Takes::Rows(units) => copy.rows(units)?,
        };
        // Headers are read twice, so the lengths of files are truer than the count of bytes read.
        let bytes_in = self.stored_bytes().unwrap_or(self.storage.bytes_read() - read_before);
        Ok(Summary {
            bytes_in,
            bytes_out: summary.files.iter().map(|file| file.bytes).sum(),
            ..summary
        })
    }
}

pub(super) struct Copy<'a> {
    pub dataset: Dataset,
    path: &'a Path,
    pub options: &'a WriteOptions,
    resources: Resources,
}

impl Copy<'_> {
    /// Call it once the first file has been looked at, so that every option has had its chance.
    pub fn stage(&self, contents: Contents, resources: &Resources) -> Result<Output> {
        let (from, to) = (self.dataset.format(), self.options.format);
        refuse_unheeded(self.dataset.unheeded(), format_args!("from {from} to {to}"))?;
        let mut plan = FilePlan::new(self.options, Some(self.path), contents)?;
        plan.guards_mark = true;
        plan.require_memory(resources.memory, 4.0 / 3.0)?;
        let inputs = self.dataset.files.iter().map(|file| file.info.path.clone()).collect();
        Output::stage(self.path, plan, inputs, &self.dataset.storage, resources)
    }

    pub fn is_one_file(&self) -> bool {
        self.options.part_size.is_none()
    }

    /// A sorter that gets the writer's memory. The writer then gets that of reading.
    pub fn sorter(&self, order: KeyOrder, partitions: usize) -> Result<Sorter> {
        let options = SortOptions { order, partitions, ..self.options.sort.clone() };
        Sorter::new(options, self.options.scratch.clone(), &self.resources)
    }

    fn records(&self, is_sorted: bool) -> Result<Summary> {
        if self.is_one_file() {
            self.dataset.require_no_partitions(self.options.format)?;
        }
        let dataset = self.dataset.with_joined_columns()?.as_records();
        let (first, (classes, metadata)) =
            (dataset.first_source()?, dataset.joined_header(&self.options.metadata)?);
        let order = is_sorted.then(|| self.key_order(&classes.key, &metadata)).transpose()?;
        let contents = Contents::Records { classes, metadata, order: order.clone() };
        let Some(order) = order else {
            let mut output = self.stage(contents, &self.resources)?;
            let enter = |output: &mut Output, source: &Source| {
                first
                    .require_same_classes(source)
                    .and_then(|()| output.enter(&source.partition.folder()))
            };
            let scanned =
                dataset.for_each_record(&mut output, enter, |output, it| output.write(it))?;
            return Ok(Summary { files: output.commit()?, ..scanned });
        };
        let mut folders: Vec<_> =
            dataset.files.iter().map(|file| file.partition.folder()).collect();
        folders.sort();
        folders.dedup();
        let mut state = (self.sorter(order, folders.len().max(1))?, 0);
        let mut output = self.stage(contents, &dataset.resources)?;
        let enter = |(_, partition): &mut (_, usize), source: &Source| {
            *partition = folders.partition_point(|folder| *folder < source.partition.folder());
            first.require_same_classes(source)
        };
        let scanned =
            dataset.for_each_record(&mut state, enter, |(sorter, partition), record| {
                Sorter::push(sorter, *partition, record)
            })?;
        let sorted = state.0.finish()?;
        for (partition, folder) in folders.iter().enumerate() {
            output.enter(folder)?;
            seqmill_core::copy(&mut sorted.merge(partition)?, &mut *output)?;
        }
        Ok(Summary { files: output.commit()?, ..scanned })
    }

    fn key_order(&self, class: &str, metadata: &seqmill_seqfile::Metadata) -> Result<KeyOrder> {
        if class == <()>::CLASS {
            return Err(Error::usage("a MapFile needs keys, and these records have none")
                .with_remedy("key_class", "takes them from lines of text"));
        }
        self.dataset.heed(&["key_as"]);
        let told = self.dataset.options.decoding.key.as_ref();
        key_order((class, metadata), told, OrderFor::MapFile, self.resources.limits)
    }

    fn lines(&self, style: Arc<dyn LineStyle>) -> Result<Summary> {
        let dataset = self.dataset.with_joined_columns()?;
        let decoders = dataset.row_decoders(self.is_one_file())?;
        dataset.first_file().map(|file| dataset.source(file)).transpose()?;
        let (mut output, mut summary) =
            (self.stage(Contents::LINES, &self.resources)?, Summary::default());
        let formatter =
            move |source: &Source| Ok(LineFormatter::new(decoders(source)?, Arc::clone(&style)));
        let scanned = dataset.scan(formatter, |source, lines| {
            output.enter(&source.partition.folder())?;
            output.write_lines(&lines.text)?;
            lines.clear_into(&mut summary.records, &mut summary.changes);
            Ok(())
        })?;
        summary.changes.merge(&scanned.changes);
        Ok(Summary { losses: scanned.losses, files: output.commit()?, ..summary })
    }

    /// Writes in the unit that the user chose, or else starts again in the next of `units` when a
    /// timestamp is too fine for one.
    #[cfg(feature = "arrow")]
    fn rows(&self, units: &[seqmill_arrow::TimestampUnit]) -> Result<Summary> {
        use seqmill_arrow::{TimestampUnit, TooFine};
        use seqmill_storage::store::Kind;

        let dataset = self.dataset.with_fixed_columns()?;
        let write_in = |unit| self.rows_of(&dataset.with_options(|it| it.timestamp_unit = unit));
        let units = match (dataset.options.timestamp_unit, units) {
            (chosen, _) if chosen != TimestampUnit::default() => return write_in(chosen),
            (_, [_, finer @ ..]) if !finer.is_empty() && dataset.stores_nanoseconds()? => finer,
            _ => units,
        };
        // A failed output leaves nothing behind, unless it is a pipe or a device.
        let can_start_again = || {
            let is_staged = dataset
                .storage
                .status(self.path)
                .is_ok_and(|it| it.is_none_or(|it| it.kind != Kind::Stream));
            is_staged
                && dataset.stored_bytes().is_some()
                && !dataset.options.has_supplied_rows()
                && !seqmill_storage::is_standard_stream(self.path)
        };
        let first = write_in(units.first().copied().unwrap_or_default());
        units.iter().skip(1).fold(first, |outcome, &unit| match outcome {
            Err(error) if error.downcast_ref::<TooFine>().is_some() && can_start_again() => {
                write_in(unit)
            }
            outcome => outcome,
        })
    }

    #[cfg(feature = "arrow")]
    fn rows_of(&self, dataset: &Dataset) -> Result<Summary> {
        // A folder that repeats a column's name could not be read back.
        let whole = dataset.schema(true)?;
        let schema = if self.is_one_file() { whole } else { dataset.schema(false)? };
        let mut output = self.stage(Contents::Rows(schema), &self.resources)?;
        let summary = dataset.scan_batches(self.is_one_file(), |source, batch| {
            output.enter(&source.partition.folder())?;
            batch.map_or(Ok(()), |batch| output.write_rows(&batch))
        })?;
        Ok(Summary { files: output.commit()?, ..summary })
    }
}
