//! SequenceFiles.

use std::mem;
use std::sync::Arc;

use seqmill_core::{Classes, Error, ErrorKind, Record, RecordSink, RecordSource, Result};
use seqmill_seqfile::{
    self as seqfile, Found, Header, Metadata, Protection, Reader, SalvageOptions, is_rc_file,
    is_sequence_file, salvage,
};
use seqmill_split::{InputFormat, SequenceFileFormat};

use crate::identify::{self, Evidence};
use crate::scan::Items;
use crate::sink::{FileWriter, Takes};
use crate::source::Renamed;
use crate::{
    About, DataFile, Dataset, FileFormat, FileInput, Format, Holds, Opened, OutputStream, Salvaged,
    Source, WriteOptions, Writing, class_named,
};

pub(super) struct SequenceFile;

impl FileFormat for SequenceFile {
    fn about(&self) -> About {
        About {
            name: "seq",
            description: "a SequenceFile",
            extensions: &["seq"],
            holds: Holds::Records,
        }
    }

    fn is_marked(&self, start: &[u8]) -> bool {
        is_sequence_file(start) && !is_rc_file(start)
    }

    fn open(&self, input: &FileInput<'_>) -> Result<Opened> {
        let selection = &input.options().selection;
        if selection.has_keys() {
            return Format::MapFile.open(input);
        }
        let reader = input.dataset.open_sequence_file(input.file)?;
        let source = source_of(input, reader.header())?;
        Ok(match selection.with_offsets {
            true => Opened::of_records(source, Located(reader, Vec::new())),
            false => Opened { source, items: Items::Sequence(Box::new(reader)) },
        })
    }

    fn can_split(&self, _: &FileInput<'_>) -> Result<bool> {
        Ok(true)
    }

    fn describe(&self, input: &FileInput<'_>) -> Result<Source> {
        source_of(input, &header_of(input)?)
    }

    fn header(&self, input: &FileInput<'_>) -> Result<Option<Header>> {
        header_of(input).map(Some)
    }

    fn protection(&self, input: &FileInput<'_>) -> Result<Protection> {
        Ok(match input.file.info.is_stream {
            true => Protection::of(header_of(input)?.compression()?),
            false => input.dataset.open_sequence_file(input.file)?.protection(),
        })
    }

    fn salvage(
        &self,
        input: &FileInput<'_>,
        found: &mut dyn FnMut(Salvaged<'_>) -> Result<()>,
    ) -> Option<Result<()>> {
        let (dataset, told) = (input.dataset, input.options().selection.salvage.clone()?);
        let options = SalvageOptions { ignore_classes: input.options().tells_pairs(), ..told };
        Some(salvage(&dataset.storage, input.path(), &options, input.resources(), |next| {
            found(match next {
                Found::Header(header) => Salvaged::Source(source_of(input, header)?.into()),
                Found::Record(record) => Salvaged::Record(record),
                Found::Loss(loss) => Salvaged::Loss(Error::damaged(loss)),
            })
        }))
    }

    fn input_format(&self, _: &Dataset) -> Option<Arc<dyn InputFormat>> {
        Some(Arc::new(SequenceFileFormat))
    }

    fn plan(&self, options: &mut WriteOptions) -> Result<Writing> {
        let (with_header, crc) = (header_options(options)?, options.crc);
        Ok(Writing::new(Takes::Records, move |file| {
            let (classes, metadata, _) = file.contents.records()?;
            let (out, options) = ((file.create)("", crc)?, with_header(metadata));
            Ok(Box::new(seqfile::Writer::new(out, classes, &options, file.resources)?))
        }))
    }
}

impl FileWriter for seqfile::Writer<Box<dyn OutputStream>> {
    fn write_record(&mut self, record: Record<'_>) -> Result<()> {
        self.write(record)
    }

    fn measure(&mut self) -> Result<u64> {
        self.sync()
    }

    fn close(self: Box<Self>) -> Result<()> {
        self.finish()?.close()
    }
}

/// How to write the records of inputs that have some metadata, with the user's on top of it.
pub(super) fn header_options(
    options: &mut WriteOptions,
) -> Result<impl Fn(&Metadata) -> seqfile::WriteOptions + Send + Sync + use<>> {
    let writing = options.compression.write_options(options.default_compression)?;
    let told = mem::take(&mut options.metadata);
    Ok(move |stored: &Metadata| {
        let metadata = stored.clone().into_iter().chain(told.clone()).collect();
        seqfile::WriteOptions { metadata, ..writing.clone() }
    })
}

fn header_of(input: &FileInput<'_>) -> Result<Header> {
    let header =
        SequenceFileFormat.header(&input.file.info, &input.dataset.storage, input.resources());
    header.map_err(|error| explain(input, error))
}

/// What a file with this header gives, in the classes that the user renamed its own to.
pub(super) fn source_of(input: &FileInput<'_>, header: &Header) -> Result<Source> {
    input.heed(&["key_class", "value_class", "with_source", "from", "to"]);
    let mut source = Source::of(input, header.full_classes());
    source.metadata = header.metadata.clone();
    let (pairs, Classes { key, value }) = (&input.options().pairs, &mut source.classes);
    let sides = [(key, &pairs.key_class), (value, &pairs.value_class)];
    for ((class, wanted), renamed) in sides.into_iter().zip(&mut source.renamed) {
        if let Some(wanted) = wanted {
            let stored = mem::replace(class, class_named(wanted)?);
            *renamed = Renamed::new(&stored, class);
        }
    }
    Ok(source)
}

/// Says what a file is, if its reader has found that it is no SequenceFile.
fn explain(input: &FileInput<'_>, error: Error) -> Error {
    if error.kind() != ErrorKind::Invalid {
        return error;
    }
    let start = if input.file.info.is_stream { None } else { input.start().ok() };
    let other =
        start.filter(|start| !is_sequence_file(start)).and_then(|it| identify::name_of(&it));
    match (other, input.file.evidence) {
        (Some(other), _) => {
            Error::invalid(format_args!("not a SequenceFile but {other}")).in_file(input.path())
        }
        (None, Evidence::Nothing { may_be_lines: true }) => error
            .with_remedy("from=text", "reads it as lines; json and csv are other choices")
            .with_remedy("input_format=text", "prints its lines"),
        _ => error,
    }
}

impl Dataset {
    /// Opens one of the files as a SequenceFile.
    pub fn open_sequence_file(&self, file: &DataFile) -> Result<Reader> {
        let (storage, path, resources) = (&self.storage, &file.info.path, &self.resources);
        let opened = match file.split {
            Some((start, length)) => Reader::open_split(storage, path, start, length, resources),
            None => Reader::open_with(storage, path, resources),
        };
        let reader = opened.map_err(|error| explain(&self.input(file), error))?;
        Ok(if self.options.tells_pairs() { reader.ignoring_classes() } else { reader })
    }
}

/// A SequenceFile's records, each with the eight bytes of its offset after its key.
struct Located(Reader, Vec<u8>);

impl RecordSource for Located {
    fn next_record(&mut self) -> Result<Option<Record<'_>>> {
        let Self(reader, bytes) = self;
        let Some(record) = reader.next_record()? else { return Ok(None) };
        let key_size = record.key.len() + size_of::<u64>();
        bytes.clear();
        bytes.extend_from_slice(record.key);
        bytes.resize(key_size, 0);
        bytes.extend_from_slice(record.value);
        let offset = reader.offset_of_latest(bytes.len() - size_of::<u64>());
        bytes[key_size - size_of::<u64>()..key_size].copy_from_slice(&offset.to_be_bytes());
        let (key, value) = bytes.split_at(key_size);
        Ok(Some(Record::new(key, value)))
    }
}
