use std::io;
use std::path::Path;

use seqmill_core::{Resources, Result};
use seqmill_dataset::{Creator, Format, RecordWriter, WriteOptions};
use seqmill_seqfile::{Compression, Metadata};
use seqmill_writable::{KeyOrder, type_metadata};

use super::{OutputFormat, Part, PartWriter};
use crate::{JobSettings, RecordType};

/// A file of any format for each part, as converting the job's records would write it. JSON, CSV,
/// Parquet and Arrow have the columns `key` and `value`.
#[derive(Clone, Debug)]
pub struct FileOutput {
    /// The format.
    pub format: Format,
    /// The layout and codec of SequenceFiles, where the settings leave them open.
    pub compression: Compression,
    /// What each header holds.
    pub metadata: Metadata,
    /// The order of a MapFile's keys, if it is not their class's.
    pub order: Option<KeyOrder>,
}

impl FileOutput {
    /// Files of this format.
    pub fn new(format: Format) -> Self {
        Self { format, compression: Compression::default(), metadata: Metadata::new(), order: None }
    }

    fn writer(
        &self,
        records: &RecordType,
        (settings, resources): (&JobSettings, &Resources),
        name: Option<&Path>,
        create: impl Creator,
    ) -> Result<RecordWriter> {
        let mut metadata = self.metadata.clone();
        if let (Some(key), Some(value)) = (&records.key, &records.value) {
            metadata.extend(type_metadata(key, value));
        }
        let order = self.order.clone().or(records.key.map(|class| class.order()));
        let options = WriteOptions {
            default_compression: self.compression,
            ..settings.write_options(name.unwrap_or(Path::new("-")), self.format)
        };
        RecordWriter::create(
            (&records.classes, &metadata, order),
            &options,
            name,
            resources,
            create,
        )
    }
}

impl OutputFormat for FileOutput {
    fn accept(&self, records: &RecordType, settings: &JobSettings) -> Result<()> {
        let nowhere = |_: &str, _| Ok(Box::new(io::sink()) as _);
        self.writer(records, (settings, &settings.resources), None, nowhere).map(drop)
    }

    fn has_sidecar(&self) -> bool {
        self.format.is_records()
    }

    fn is_folder(&self) -> bool {
        self.format.plan(&mut WriteOptions::default()).is_ok_and(|writing| writing.is_folder())
    }

    fn create(&self, part: &Part) -> Result<Box<dyn PartWriter>> {
        let with = (part.task().settings(), part.resources());
        Ok(Box::new(self.writer(part.records(), with, part.whole_path(), part.creator())?))
    }
}

impl PartWriter for RecordWriter {
    fn finish(self: Box<Self>) -> Result<()> {
        RecordWriter::finish(*self).map(drop)
    }
}

/// A SequenceFile for each part.
#[derive(Clone, Debug, Default)]
pub struct SequenceFileOutput {
    /// The layout and codec, where the settings leave them open. Blocks of deflate by default.
    pub compression: Compression,
    /// What each header holds.
    pub metadata: Metadata,
}

impl SequenceFileOutput {
    fn to(&self, format: Format) -> FileOutput {
        let Self { compression, metadata } = self.clone();
        FileOutput { format, compression, metadata, order: None }
    }
}

impl OutputFormat for SequenceFileOutput {
    fn accept(&self, records: &RecordType, settings: &JobSettings) -> Result<()> {
        self.to(Format::Seq).accept(records, settings)
    }

    fn has_sidecar(&self) -> bool {
        true
    }

    fn create(&self, part: &Part) -> Result<Box<dyn PartWriter>> {
        self.to(Format::Seq).create(part)
    }
}

/// A MapFile for each part, with `data` written as this says. Keys must come in their class's order.
#[derive(Clone, Debug, Default)]
pub struct MapFileOutput(pub SequenceFileOutput);

impl OutputFormat for MapFileOutput {
    fn accept(&self, records: &RecordType, settings: &JobSettings) -> Result<()> {
        self.0.to(Format::MapFile).accept(records, settings)
    }

    fn is_folder(&self) -> bool {
        true
    }

    fn create(&self, part: &Part) -> Result<Box<dyn PartWriter>> {
        self.0.to(Format::MapFile).create(part)
    }
}
