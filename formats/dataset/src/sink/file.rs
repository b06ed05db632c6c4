//! One file of any format.

use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use seqmill_codec::Codec;
use seqmill_core::{Classes, Error, ErrorKind, MIB, Record, Resources, Result};
use seqmill_seqfile::Metadata;
use seqmill_storage::OutputOptions;
use seqmill_writable::KeyOrder;

use super::stream::{ByteStream, OutputStream};
use crate::source::UNNAMED;
use crate::{Format, LineStyle, WriteOptions};

/// What the files of an output hold.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Contents {
    /// Serialized records, for a SequenceFile or a MapFile.
    Records {
        /// Their classes.
        classes: Classes,
        /// The header's metadata.
        metadata: Metadata,
        /// The order of the keys, which a MapFile needs.
        order: Option<KeyOrder>,
    },
    /// Lines of text or JSON, between this text at the start and at the end of each file.
    Lines([Vec<u8>; 2]),
    /// Arrow batches of this schema.
    #[cfg(feature = "arrow")]
    Rows(seqmill_arrow::SchemaRef),
}

impl Contents {
    /// Lines with nothing around them.
    pub const LINES: Self = Self::Lines([Vec::new(), Vec::new()]);

    pub(crate) fn records(&self) -> Result<(&Classes, &Metadata, Option<&KeyOrder>)> {
        let Self::Records { classes, metadata, order } = self else { return Err(other_contents()) };
        match [("key", &classes.key), ("value", &classes.value)].iter().find(|it| it.1 == UNNAMED) {
            Some((side, _)) => {
                Err(Error::usage(format_args!("the {side} is described as no built-in class"))
                    .with_remedy(format_args!("{side}_class"), "names its Java class"))
            }
            None => Ok((classes, metadata, order.as_ref())),
        }
    }
}

fn other_contents() -> Error {
    Error::usage("the output was planned for other contents")
}

/// What the writers of a format must be given.
#[derive(Clone)]
pub(crate) enum Takes {
    Records,
    /// Records in the order of their keys. Each file is then a folder.
    SortedRecords,
    Lines(Arc<dyn LineStyle>),
    /// Batches that hold timestamps in the first of these units that keeps them all, unless the user
    /// has chosen one.
    #[cfg(feature = "arrow")]
    Rows(&'static [seqmill_arrow::TimestampUnit]),
}

type Create<'a> = dyn FnMut(&str, bool) -> Result<Box<dyn OutputStream>> + 'a;

/// A file that a format is to start.
pub(crate) struct NewFile<'a> {
    pub contents: &'a Contents,
    pub resources: &'a Resources,
    /// Is given what the name ends in, such as `/data`, and whether the file gets a sidecar.
    pub create: &'a mut Create<'a>,
    guards_mark: bool,
    /// The codec around the whole file, and its level.
    outer: (Option<Codec>, Option<i32>),
}

impl NewFile<'_> {
    /// Hadoop's own text has no `extension`.
    fn stream(&mut self, extension: &str) -> Result<ByteStream> {
        let ((codec, level), dot) = (self.outer, if extension.is_empty() { "" } else { "." });
        let file =
            (self.create)(&[dot, extension, codec.map_or("", Codec::extension)].concat(), false)?;
        ByteStream::new(file, codec, level, self.resources)
    }
}

/// Writes one file, from what its format [takes](Takes).
pub(crate) trait FileWriter: Send {
    fn write_record(&mut self, _record: Record<'_>) -> Result<()> {
        Err(other_contents())
    }

    fn write_lines(&mut self, _lines: &[u8]) -> Result<()> {
        Err(other_contents())
    }

    #[cfg(feature = "arrow")]
    fn write_rows(&mut self, _batch: seqmill_arrow::RecordBatch) -> Result<()> {
        Err(other_contents())
    }

    /// About how large the file is, by a measure that does not depend on threads. It ends a block.
    fn measure(&mut self) -> Result<u64>;

    fn close(self: Box<Self>) -> Result<()>;
}

type Start = dyn Fn(&mut NewFile<'_>) -> Result<Box<dyn FileWriter>> + Send + Sync;

/// How a [format](crate::FileFormat::plan) writes its files.
#[derive(Clone)]
pub struct Writing {
    pub(crate) takes: Takes,
    start: Arc<Start>,
    #[cfg(feature = "arrow")]
    memory: fn(&seqmill_arrow::Schema) -> usize,
}

impl Writing {
    pub(crate) fn new(
        takes: Takes,
        start: impl Fn(&mut NewFile<'_>) -> Result<Box<dyn FileWriter>> + Send + Sync + 'static,
    ) -> Self {
        Self {
            takes,
            start: Arc::new(start),
            #[cfg(feature = "arrow")]
            memory: |_| 0,
        }
    }

    /// A line in this style for each row. The parts of a folder get `extension`.
    pub fn of_lines(extension: &'static str, style: impl LineStyle) -> Self {
        Self::new(Takes::Lines(Arc::new(style)), move |file| {
            let Contents::Lines([start, end]) = file.contents else { return Err(other_contents()) };
            let mut out = file.stream(extension)?;
            out.write_all(start)?;
            Ok(Box::new(LineFile {
                out,
                end: end.clone(),
                guards_mark: file.guards_mark && start.is_empty(),
            }))
        })
    }

    /// The writer that `start` gives takes batches. Their timestamps are in the first of `units` that
    /// keeps them all, unless the user has chosen one. The parts of a folder get `extension`.
    #[cfg(feature = "arrow")]
    pub fn of_rows<W: seqmill_arrow::BatchWriter<ByteStream> + 'static>(
        extension: &'static str,
        units: &'static [seqmill_arrow::TimestampUnit],
        start: impl Fn(ByteStream, seqmill_arrow::SchemaRef, &Resources) -> Result<W>
        + Send
        + Sync
        + 'static,
    ) -> Self {
        Self::new(Takes::Rows(units), move |file| {
            let Contents::Rows(schema) = file.contents else { return Err(other_contents()) };
            Ok(Box::new(RowFile(start(file.stream(extension)?, schema.clone(), file.resources)?)))
        })
    }

    /// The same, for a writer that needs at least so much memory for a schema.
    #[cfg(feature = "arrow")]
    pub fn needing(self, memory: fn(&seqmill_arrow::Schema) -> usize) -> Self {
        Self { memory, ..self }
    }

    /// Whether each of its files is a folder, as a MapFile is.
    pub fn is_folder(&self) -> bool {
        matches!(self.takes, Takes::SortedRecords)
    }
}

struct LineFile {
    out: ByteStream,
    end: Vec<u8>,
    /// Whether the next line opens the file, and must keep a byte order mark that it starts with.
    guards_mark: bool,
}

impl FileWriter for LineFile {
    fn write_lines(&mut self, lines: &[u8]) -> Result<()> {
        const MARK: &[u8] = "\u{feff}".as_bytes();
        if std::mem::take(&mut self.guards_mark) && lines.starts_with(MARK) {
            // Hadoop's reader and ours drop one.
            self.out.write_all(MARK)?;
        }
        Ok(self.out.write_all(lines)?)
    }

    fn measure(&mut self) -> Result<u64> {
        self.out.measure()
    }

    fn close(mut self: Box<Self>) -> Result<()> {
        self.out.write_all(&self.end)?;
        self.out.close()
    }
}

#[cfg(feature = "arrow")]
struct RowFile<W>(W);

#[cfg(feature = "arrow")]
impl<W: seqmill_arrow::BatchWriter<ByteStream>> FileWriter for RowFile<W> {
    fn write_rows(&mut self, batch: seqmill_arrow::RecordBatch) -> Result<()> {
        self.0.write(batch)
    }

    fn measure(&mut self) -> Result<u64> {
        Ok(self.0.stored_size())
    }

    fn close(self: Box<Self>) -> Result<()> {
        Box::new(self.0).finish()?.close()
    }
}

/// How each file of an output is written.
#[derive(Clone)]
pub struct FilePlan {
    pub(super) writing: Writing,
    pub(super) contents: Contents,
    pub(super) part_size: Option<u64>,
    pub(super) staging: OutputOptions,
    pub(super) is_partitioned_table: bool,
    /// Whether lines are records that must be read back, and not bytes that a job prints.
    pub(super) guards_mark: bool,
    format: Format,
    outer: (Option<Codec>, Option<i32>),
}

impl FilePlan {
    /// Checks the options before any work is done. `name` is the output's, if its extension may name a codec.
    pub fn new(options: &WriteOptions, name: Option<&Path>, contents: Contents) -> Result<Self> {
        let (format, part_size, mut left) = (options.format, options.part_size, options.clone());
        let (writing, choice) = (format.plan(&mut left)?, &options.compression);
        refuse_unheeded(left.given(), format_args!("to {format}"))?;
        let codec = match name {
            _ if !format.is_lines() => None,
            Some(path) => choice.codec_for_text_file(path)?,
            None => choice.text_codec(None)?,
        };
        if let (Some(path), Some(codec), None) = (name, codec, part_size)
            && Format::from_path(path).is_some()
            && Codec::from_path(path).is_none()
        {
            return Err(Error::usage(format_args!("the name does not say that it holds {codec}"))
                .in_file(path)
                .with_hint(format!("add {} to it", codec.extension())));
        }
        if part_size == Some(0) {
            return Err(Error::usage("a part cannot be empty"));
        }
        let staging = OutputOptions {
            overwrite: options.overwrite,
            crc: options.crc && format.is_records(),
            no_sync: options.is_intermediate,
            inputs: Vec::new(),
            no_success_marker: part_size.is_none(),
        };
        let partitions = options.table.as_ref().and_then(|table| table.partition_columns());
        let is_partitioned_table = partitions.is_some_and(|columns| !columns.is_empty());
        let outer = (codec, choice.level);
        Ok(Self {
            writing,
            contents,
            part_size,
            staging,
            is_partitioned_table,
            guards_mark: false,
            format,
            outer,
        })
    }

    /// Fails unless a file can be written in `memory`. The error asks for `scale` times what the writer
    /// needs, since it gets only a share of the user's figure.
    pub fn require_memory(&self, memory: usize, scale: f64) -> Result<()> {
        let (columns, needed) = match &self.contents {
            #[cfg(feature = "arrow")]
            Contents::Rows(schema) => (schema.fields().len(), (self.writing.memory)(schema)),
            _ => (0_usize, 0),
        };
        if needed <= memory.max(MIB) {
            return Ok(());
        }
        let mib = (needed as f64 * scale) as usize / MIB + 1;
        let message = format!("{columns} columns of {} need {mib} MiB of memory", self.format);
        Err(Error::new(ErrorKind::Limit, message)
            .with_remedy(format_args!("memory={mib}M"), "gives that"))
    }

    pub(super) fn create(
        &self,
        resources: &Resources,
        create: &mut Create<'_>,
    ) -> Result<Box<dyn FileWriter>> {
        (self.writing.start)(&mut NewFile {
            contents: &self.contents,
            resources,
            create,
            guards_mark: self.guards_mark,
            outer: self.outer,
        })
    }
}

/// Fails if there is an option that nothing has had a use for. `place` ends the sentence that says so.
pub fn refuse_unheeded(
    options: impl IntoIterator<Item = &'static str>,
    place: impl std::fmt::Display,
) -> Result<()> {
    options.into_iter().next().map_or(Ok(()), |option| {
        Err(Error::usage("an option would be ignored")
            .with_remedy(option, format_args!("does not apply {place}")))
    })
}
