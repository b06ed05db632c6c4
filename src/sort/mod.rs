//! Sorting as a job: records by key, or lines of text.
//!
//! ```
//! use seqmill::Settings;
//! use seqmill::sort::Sort;
//!
//! # let folder = tempfile::tempdir()?;
//! # let (input, output) = (folder.path().join("in"), folder.path().join("out"));
//! std::fs::write(&input, "b\na\n")?;
//! let sort = Sort { inputs: vec![input], output: output.clone(), ..Sort::default() };
//! let mut settings = Settings::default();
//! sort.job(&mut settings)?.run(&settings)?;
//! assert_eq!(std::fs::read_to_string(output)?, "a\nb\n");
//! # Ok::<(), seqmill::Error>(())
//! ```

mod stored_values;

use std::io::{BufRead, BufReader, Read};
use std::path::PathBuf;

use seqmill_core::{Classes, Error, Record, RecordSink, Result};
use seqmill_dataset::{DataFile, Dataset, Format, OrderFor, key_order};
use seqmill_job::{
    Destination, FileOutput, Identity, Input, MapInput, Partitioning, RawJob, RawMapper,
    RecordType, Task, TextOutput,
};
use seqmill_schema::Type;
use seqmill_seqfile::{Compression, Metadata};
use seqmill_split::TextFormat;
use seqmill_writable::{KEY_TYPE, Text, VALUE_TYPE};

use crate::Settings;

use self::stored_values::StoredValues;

/// What to sort, and into what. Equal keys keep their input order.
#[derive(Clone, Debug, Default)]
pub struct Sort {
    /// Files, folders and globs.
    pub inputs: Vec<PathBuf>,
    /// One file, or with [`Settings::reducers`] a folder of parts that are sorted end to end.
    pub output: PathBuf,
    /// The format of the inputs. By default their first bytes tell it, or else they are text.
    pub from: Option<Format>,
    /// The format of the output. By default its extension tells it, or else text stays text and
    /// records make a SequenceFile.
    pub to: Option<Format>,
    /// A type expression for the keys, which then sort field by field. By default they sort as
    /// their built-in class does, or as the type that their file records.
    pub key_as: Option<String>,
    /// Entries for the output's header, which win over those of the inputs.
    pub metadata: Metadata,
}

impl Sort {
    /// The job, which must be run with these `settings`. A codec in the output's name changes them.
    pub fn job(&self, settings: &mut Settings) -> Result<RawJob> {
        let destination = match settings.reducers {
            None => Destination::File(self.output.clone()),
            Some(0) => return Err(Error::usage("a sort needs at least one reducer")),
            Some(_) => Destination::Folder(self.output.clone()),
        };
        let to = settings.choose_output(&self.output, self.to)?;
        if !self.metadata.is_empty() && to.is_some_and(|to| !to.is_records()) {
            return Err(Error::usage("only a SequenceFile or a MapFile holds metadata"));
        }
        let dataset = settings.open_input(&self.inputs, self.from)?;
        dataset.require_no_partitions("a sorted output")?;
        let mut job = match dataset.format() == Format::Text {
            true => self.lines(&dataset, destination, to.unwrap_or(Format::Text))?,
            false => self.records(&dataset, destination, to.unwrap_or(Format::Seq), settings)?,
        };
        job.partitioning = Partitioning::Ranges { save_to: None };
        Ok(job)
    }

    fn lines(&self, dataset: &Dataset, destination: Destination, to: Format) -> Result<RawJob> {
        let text = dataset.text_format();
        if text.delimiter.is_some() {
            return Err(Error::usage("sort cuts text at LF alone, and takes no other delimiter"));
        }
        if self.key_as.is_some() || (!self.metadata.is_empty() && !to.is_records()) {
            return Err(Error::usage("lines of text have neither typed keys nor metadata"));
        }
        let is_so_already = |file: &DataFile| Format::from_path(&file.info.path) == Some(to);
        for file in dataset.files().iter().filter(|file| self.from.is_none() && !file.is_blank) {
            let Some(named) = Format::from_path(&file.info.path).filter(|it| it.is_rows()) else {
                continue;
            };
            if named.has_fixed_columns()
                || !to.is_lines()
                || !has_object_on_first_line(dataset, file)?
            {
                return Err(Error::usage(format_args!(
                    "the input may be lines, or rows of {named}"
                ))
                .in_file(&file.info.path)
                .with_hint("`seqmill convert` makes a SequenceFile of its rows")
                .with_remedy("input_format=text", "sorts its lines"));
            }
        }
        let stays = to == Format::Text || dataset.files().iter().all(is_so_already);
        let records = RecordType::of::<Text, ()>();
        let mut job = match to.is_lines() {
            true if stays => RawJob::new(records, destination, TextOutput::verbatim()),
            true if self.to.is_none() => {
                return Err(Error::usage(format_args!(
                    "the extension means {to}, but the inputs do not have that extension"
                ))
                .in_file(&self.output)
                .with_remedy("to=text", "writes the lines as they are")
                .with_remedy(format_args!("to={}", to.name()), "makes each line a key"));
            }
            _ => {
                let output = FileOutput { metadata: self.metadata.clone(), ..FileOutput::new(to) };
                RawJob::new(records, destination, output)
            }
        };
        let format = TextFormat { delimiter: Some(b"\n".to_vec()), keep_bom: true, ..text };
        job.inputs.push((Input::listed(dataset.job_files(), format), Box::new(LineAsKey)));
        Ok(job)
    }

    fn records(
        &self,
        dataset: &Dataset,
        destination: Destination,
        to: Format,
        settings: &Settings,
    ) -> Result<RawJob> {
        let first =
            dataset.first_file().ok_or_else(|| Error::invalid("there is no file to sort"))?;
        let in_first = |error: Error| error.in_file(&first.info.path);
        let classes =
            dataset.input_format().classes(&first.info, dataset.storage(), dataset.resources())?;
        let compression = match first.format {
            seq if seq == Format::Seq => dataset.header(first)?.compression().map_err(in_first)?,
            other if to.is_records() || !other.is_rows() => Compression::default(),
            other => {
                return Err(in_first(Error::usage(format_args!(
                    "sorting {other} would lose the names of its columns"
                )))
                .with_hint("an output whose name ends in .seq holds its rows as keys and values"));
            }
        };
        let (metadata, keeps_values) = settings.shared(|| {
            let metadata = Vec::from_iter(self.joined_metadata(dataset, to)?);
            Ok((
                metadata,
                to == Format::Seq && keeps_stored_values(dataset, compression, settings)?,
            ))
        })?;
        let mut metadata = Metadata::from_iter(metadata);

        let records = RecordType::named(&classes);
        let told = self.key_as.as_deref().map(str::parse::<Type>).transpose()?;
        let purpose =
            if to == Format::MapFile { OrderFor::SortIntoMapFile } else { OrderFor::Sort };
        let keys = (records.classes.key.as_str(), &metadata);
        let order =
            key_order(keys, told.as_ref(), purpose, settings.resources.limits).map_err(in_first)?;
        if !to.is_records() {
            metadata.extend(self.key_as.clone().map(|told| (KEY_TYPE.into(), told.into())));
        }
        let (mut job, input) = match compression {
            Compression::Record(codec) if keeps_values => {
                let format = StoredValues { codec, metadata };
                let input = Input::listed(dataset.job_files(), format.clone());
                (RawJob::new(records.clone(), destination, format), input)
            }
            _ => {
                let output =
                    FileOutput { format: to, compression, metadata, order: Some(order.clone()) };
                (RawJob::new(records.clone(), destination, output), Input::dataset(dataset))
            }
        };
        job.order = Some(order);
        job.inputs.push((input, Box::new(OfClasses(records))));
        Ok(job)
    }

    fn joined_metadata(&self, dataset: &Dataset, to: Format) -> Result<Metadata> {
        let mut told = self.metadata.clone();
        if !dataset.format().is_records() {
            return Ok(told);
        }
        if !to.is_records() {
            // Only the entries that say how to decode have a part in such an output.
            told = dataset.first_source()?.metadata;
            told.retain(|name, _| name != KEY_TYPE.as_bytes() && name != VALUE_TYPE.as_bytes());
        }
        Ok(dataset.joined_header(&told)?.1)
    }
}

/// Whether every input and the output compress each value as `first` does.
fn keeps_stored_values(dataset: &Dataset, first: Compression, settings: &Settings) -> Result<bool> {
    let output = settings.compression.write_options(first)?;
    let is_kept = matches!(first, Compression::Record(_))
        && output.compression == first
        && output.level.is_none();
    let is_alike = |file: &DataFile| {
        let compression = || dataset.header(file).and_then(|header| header.compression());
        file.is_blank || compression().is_ok_and(|other| other == first)
    };
    Ok(is_kept && dataset.files().iter().all(is_alike))
}

/// Passes on the records of files whose classes are these.
struct OfClasses(RecordType);

impl RawMapper for OfClasses {
    fn accept(&self, classes: &Classes) -> Result<()> {
        self.0.expect(classes)
    }

    fn run(&self, input: &mut MapInput<'_>, out: &mut dyn RecordSink, task: &Task) -> Result<()> {
        Identity.run(input, out, task)
    }
}

struct LineAsKey;

impl RawMapper for LineAsKey {
    fn run(&self, input: &mut MapInput<'_>, out: &mut dyn RecordSink, _: &Task) -> Result<()> {
        input.for_each(|line| out.write(Record::new(line.value, &[])))
    }
}

/// JSON of an object on each line is the only format of rows whose lines can change places.
fn has_object_on_first_line(dataset: &Dataset, file: &DataFile) -> Result<bool> {
    let (mut line, most) = (Vec::new(), dataset.resources().limits.record as u64);
    if !file.info.is_stream {
        BufReader::new(dataset.open_bytes(file)?.take(most)).read_until(b'\n', &mut line)?;
    }
    Ok(matches!(line.trim_ascii(), [] | [b'{', .., b'}']))
}
