//! Records into one file of any format, on the caller's thread.

use std::path::Path;

use seqmill_core::{Classes, KIB, Record, RecordSink, Resources, Result};
use seqmill_seqfile::Metadata;
use seqmill_writable::KeyOrder;

use super::{Contents, Creator, FilePlan, Receipt, Sink, Takes};
use crate::bridge::RowPlan;
use crate::{Decoding, Format, Item, LineFormatter, PrintedLines, Source, Step, WriteOptions};

/// How many bytes of records are decoded and written at a time.
const WRITE_SIZE: usize = 512 * KIB;

/// Writes records as one file of any format, such as the part that a job's task makes.
pub struct RecordWriter {
    file: Sink,
    decoding: Decoder,
    write_size: usize,
}

enum Decoder {
    None,
    Lines(Box<LineFormatter>, PrintedLines),
    /// With the bytes of the records that wait.
    #[cfg(feature = "arrow")]
    Rows(Box<crate::bridge::BatchMaker>, crate::bridge::Batches, usize),
}

impl RecordWriter {
    /// Starts a file of records that have these classes and metadata. `order` is that of a MapFile's
    /// keys, `name` is the output's if this file is all of it, and `create` is as
    /// [`Sink::new`] takes it.
    pub fn create(
        (classes, metadata, order): (&Classes, &Metadata, Option<KeyOrder>),
        options: &WriteOptions,
        name: Option<&Path>,
        resources: &Resources,
        create: impl Creator,
    ) -> Result<Self> {
        let source = Source {
            metadata: metadata.clone(),
            ..Source::new(Path::new(""), Format::Seq, classes.clone())
        };
        let decoder =
            || RowPlan::without_table(Decoding::default(), resources.limits).decoder(&source);
        let (contents, decoding) = match options.format.plan(&mut options.clone())?.takes {
            Takes::Records | Takes::SortedRecords => (
                Contents::Records { classes: classes.clone(), metadata: metadata.clone(), order },
                Decoder::None,
            ),
            Takes::Lines(style) => {
                let formatter = LineFormatter::new(decoder()?, style).into();
                (Contents::LINES, Decoder::Lines(formatter, PrintedLines::default()))
            }
            #[cfg(feature = "arrow")]
            Takes::Rows(units) => {
                let maker = crate::bridge::BatchMaker::new(decoder()?, units[0])?;
                (
                    Contents::Rows(maker.schema().clone()),
                    Decoder::Rows(maker.into(), Default::default(), 0),
                )
            }
        };
        let file = Sink::new(FilePlan::new(options, name, contents)?, resources, create)?;
        Ok(Self { file, decoding, write_size: WRITE_SIZE.min(resources.memory / 4) })
    }

    /// Writes what is left, and closes the file.
    pub fn finish(mut self) -> Result<Vec<Receipt>> {
        self.flush()?;
        self.file.finish()
    }

    #[inline(never)]
    fn flush(&mut self) -> Result<()> {
        match &mut self.decoding {
            Decoder::None => {}
            Decoder::Lines(_, lines) => {
                self.file.write_lines(&lines.text)?;
                lines.text.clear();
            }
            #[cfg(feature = "arrow")]
            Decoder::Rows(maker, part, waiting) => {
                *waiting = 0;
                let mut is_done = false;
                while !is_done {
                    is_done = maker.seal(part).map_err(|failure| failure.1)?;
                    part.batches.drain(..).try_for_each(|batch| self.file.write_rows(&batch))?;
                }
            }
        }
        Ok(())
    }
}

impl RecordSink for RecordWriter {
    #[inline]
    fn write(&mut self, record: Record<'_>) -> Result<()> {
        let waiting = match &mut self.decoding {
            Decoder::None => return self.file.write(record),
            Decoder::Lines(formatter, lines) => {
                formatter.add(lines, Item::Record(record)).map_err(|failure| failure.1)?;
                lines.text.len()
            }
            #[cfg(feature = "arrow")]
            Decoder::Rows(maker, part, waiting) => {
                maker.add(part, Item::Record(record)).map_err(|failure| failure.1)?;
                *waiting += record.size() + 16;
                *waiting
            }
        };
        if waiting < self.write_size { Ok(()) } else { self.flush() }
    }
}
