//! `-inputformat` and `-outputformat`.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use seqmill_codec::Codec;
use seqmill_core::{Classes, Record, RecordSink, Resources, Result};
use seqmill_dataset::{Dataset, Format};
use seqmill_seqfile::Compression;
use seqmill_split::{
    Chunk, CombinePlanner, InputFormat, KeyValueFormat, NLineFormat, PlanOptions, Records,
    SequenceFileAsBinary, SequenceFileAsText, Split,
};
use seqmill_storage::{FileInfo, Storage};
use seqmill_writable::Text;

use super::Streaming;
use super::classes::{simple_name, unknown_class};
use super::protocol::records_named;
use seqmill_job::JobSettings;
use seqmill_job::{
    FileOutput, Input, NullOutput, OutputFormat, Part, PartWriter, RecordType, TextOutput,
};

const INPUT_FORMATS: &str = "TextInputFormat, KeyValueTextInputFormat, NLineInputFormat, \
    SequenceFileInputFormat, SequenceFileAsTextInputFormat, SequenceFileAsBinaryInputFormat, \
    CombineTextInputFormat, CombineSequenceFileInputFormat and AutoInputFormat";
const OUTPUT_FORMATS: &str = "TextOutputFormat, SequenceFileOutputFormat, MapFileOutputFormat and NullOutputFormat, \
    and takes json, csv, tsv, parquet and arrow";

/// A job's files and how they are read.
pub(super) struct Source {
    pub dataset: Dataset,
    pub format: Planned,
    /// Only with TextInputFormat itself does Hadoop keep the keys from the mapper.
    pub is_plain_text: bool,
    /// Whether its records were cut at every line break, and so hold none.
    pub is_lines: bool,
}

impl Source {
    pub fn new(class: Option<&str>, inputs: &[PathBuf], settings: &JobSettings) -> Result<Self> {
        let name = class.map_or("", simple_name);
        let told = match name {
            "" | "AutoInputFormat" => None,
            _ if name == "seq" || name.contains("SequenceFile") => Some(Format::Seq),
            _ => Some(Format::Text),
        };
        let dataset = settings.open_input(inputs, told)?;
        let text = dataset.text_format();
        let reader: Arc<dyn InputFormat> = match name {
            ""
            | "AutoInputFormat"
            | "text"
            | "TextInputFormat"
            | "CombineTextInputFormat"
            | "seq"
            | "SequenceFileInputFormat"
            | "CombineSequenceFileInputFormat" => dataset.input_format(),
            "KeyValueTextInputFormat" => {
                Arc::new(KeyValueFormat { text, separator: settings.key_value_separator })
            }
            "NLineInputFormat" => Arc::new(NLineFormat { text, lines: settings.lines_per_map }),
            "SequenceFileAsTextInputFormat" => Arc::new(SequenceFileAsText),
            "SequenceFileAsBinaryInputFormat" => Arc::new(SequenceFileAsBinary),
            _ => return Err(unknown_class(class.unwrap_or(name), INPUT_FORMATS)),
        };
        let format = Planned {
            reader,
            combining: name.starts_with("Combine").then(|| settings.plan.clone()),
            largest_first: settings.reducers == 0,
        };
        let is_text = dataset.format() == Format::Text;
        let is_plain_text = is_text && matches!(name, "" | "text" | "TextInputFormat");
        let is_lines = is_text && settings.read.text.delimiter.is_none();
        Ok(Self { dataset, format, is_plain_text, is_lines })
    }

    /// What the first file holds.
    pub fn records(&self, settings: &JobSettings) -> Result<RecordType> {
        let files = self.dataset.job_files();
        let Some(first) = files.first() else { return Ok(RecordType::of::<Text, Text>()) };
        Ok(records_named(&self.format.classes(first, &settings.storage, &settings.resources)?))
    }

    pub fn into_input(self) -> Input {
        Input::listed(self.dataset.job_files(), self.format)
    }
}

/// A format with the splits that a cluster would make.
#[derive(Clone)]
pub(super) struct Planned {
    reader: Arc<dyn InputFormat>,
    combining: Option<PlanOptions>,
    /// Hadoop numbers its map tasks so, which shows in the names of the parts that they write.
    largest_first: bool,
}

impl InputFormat for Planned {
    fn classes(&self, file: &FileInfo, storage: &Storage, with: &Resources) -> Result<Classes> {
        self.reader.classes(file, storage, with)
    }

    fn read(&self, chunk: &Chunk, storage: &Storage, with: &Resources) -> Result<Records> {
        self.reader.read(chunk, storage, with)
    }

    fn plan(
        &self,
        files: &[FileInfo],
        options: &PlanOptions,
        storage: &Storage,
    ) -> Result<Vec<Split>> {
        let mut splits = match &self.combining {
            Some(sizes) => CombinePlanner::default().plan(&*self.reader, files, sizes, storage)?,
            None => self.reader.plan(files, options, storage)?,
        };
        if self.largest_first {
            splits.sort_by_key(|split| Reverse(split.length()));
        }
        Ok(splits)
    }
}

/// One of Hadoop's output formats.
pub(super) struct Output {
    format: Arc<dyn OutputFormat>,
    lazy: bool,
}

impl Output {
    /// `is_printed` if each record is a line that a command printed, cut at the output's separator.
    pub fn new(
        streaming: &Streaming,
        is_printed: bool,
        settings: &mut JobSettings,
    ) -> Result<Self> {
        let (path, lazy): (&Path, _) = (&streaming.output, streaming.lazy_output);
        let told = match streaming.output_format.as_deref().map(|class| (class, simple_name(class)))
        {
            // Commands may well print the JSON or CSV that the name promises.
            None => {
                Format::from_path(path).filter(|named| !named.is_lines()).unwrap_or(Format::Text)
            }
            Some((_, "TextOutputFormat")) => Format::Text,
            Some((_, "SequenceFileOutputFormat")) => Format::Seq,
            Some((_, "MapFileOutputFormat")) => Format::MapFile,
            Some((_, "NullOutputFormat")) => {
                return Ok(Self { format: Arc::new(NullOutput), lazy });
            }
            Some((class, _)) => class.parse().map_err(|_| unknown_class(class, OUTPUT_FORMATS))?,
        };
        Format::for_output(path, Some(told))?;
        if Codec::from_path(path).is_some() {
            let compression = &mut settings.write.compression;
            compression.codec = Some(compression.codec_for_text_file(path)?);
        }
        let format: Arc<dyn OutputFormat> = match told {
            _ if told == Format::Text && is_printed => Arc::new(TextOutput::verbatim()),
            _ if told == Format::Text => Arc::new(TextOutput),
            _ => Arc::new(FileOutput { compression: Compression::None, ..FileOutput::new(told) }),
        };
        Ok(Self { format, lazy })
    }
}

impl OutputFormat for Output {
    fn accept(&self, records: &RecordType, settings: &JobSettings) -> Result<()> {
        self.format.accept(records, settings)
    }

    fn create(&self, part: &Part) -> Result<Box<dyn PartWriter>> {
        if !self.lazy {
            return self.format.create(part);
        }
        Ok(Box::new(Lazy { format: Arc::clone(&self.format), part: part.clone(), writer: None }))
    }
}

/// Makes its part at the first record.
struct Lazy {
    format: Arc<dyn OutputFormat>,
    part: Part,
    writer: Option<Box<dyn PartWriter>>,
}

impl RecordSink for Lazy {
    fn write(&mut self, record: Record<'_>) -> Result<()> {
        match &mut self.writer {
            Some(writer) => writer.write(record),
            none => none.insert(self.format.create(&self.part)?).write(record),
        }
    }
}

impl PartWriter for Lazy {
    fn finish(self: Box<Self>) -> Result<()> {
        self.writer.map_or(Ok(()), PartWriter::finish)
    }
}
