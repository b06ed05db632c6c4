//! What a format implements.

use std::io::{self, Write};
use std::sync::Arc;

use seqmill_core::{Error, Record, Result};
use seqmill_seqfile::{Header, Protection};
use seqmill_split::InputFormat;

use crate::{Dataset, FileInput, Opened, Source, WriteOptions, Writing};

/// What there is to say about a format without opening a file.
#[derive(Clone, Copy, Debug)]
pub struct About {
    /// The short name that options take, such as `parquet`.
    pub name: &'static str,
    /// What a message calls a file of it, such as `an Arrow stream`.
    pub description: &'static str,
    /// The extensions of its files, in lower case and without the dot.
    pub extensions: &'static [&'static str],
    /// What its files hold.
    pub holds: Holds,
}

/// What the files of a format hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holds {
    /// Serialized keys and values.
    Records,
    /// Lines of text, each of which is a record.
    Lines,
    /// Rows that are spelled out as text, with binary data in base64.
    SpelledRows,
    /// Rows that have types of their own.
    TypedRows,
    /// Rows whose types only their Hive table tells, and which are given in those types.
    TableRows,
}

/// What [salvage](FileFormat::salvage) comes upon.
#[derive(Debug)]
pub enum Salvaged<'a> {
    /// What the file says about itself, before any record.
    Source(Arc<Source>),
    /// An intact record.
    Record(Record<'a>),
    /// Damage that was passed over.
    Loss(Error),
}

/// A format of files. One that is [registered](crate::Format::register) serves every command.
///
/// A format needs only [`about`](Self::about) and [`open`](Self::open). It gives a file's records or
/// batches as they are stored. Choosing columns, casting them and adding partition values happen
/// afterwards, in the same way for all formats.
pub trait FileFormat: Send + Sync {
    /// Its names, and what it holds.
    fn about(&self) -> About;

    /// Starts to read a file, or the [split](FileInput::split) of one that [can be
    /// split](Self::can_split).
    fn open(&self, input: &FileInput<'_>) -> Result<Opened>;

    /// Whether a file that starts with these bytes is of this format, whatever it is called. They
    /// are the first 512, or the whole of a shorter file.
    fn is_marked(&self, _start: &[u8]) -> bool {
        false
    }

    /// Whether splits of the file can be read apart. If not, the split at its start gets all of it.
    fn can_split(&self, _input: &FileInput<'_>) -> Result<bool> {
        Ok(false)
    }

    /// Whether the file can be read in one pass from its start. If not, a pipe is saved first.
    fn can_stream(&self, _input: &FileInput<'_>) -> Result<bool> {
        Ok(true)
    }

    /// Writes what a pipe holds as a file of this format, and gives its length.
    fn save(&self, input: &FileInput<'_>, out: &mut dyn Write) -> Result<u64> {
        Ok(io::copy(&mut input.stored()?, out)?)
    }

    /// Whether every row of a file has the same columns. If not, the columns of a dataset are all that
    /// any row has, and one whose values differ in type holds them as JSON.
    fn has_fixed_columns(&self) -> bool {
        true
    }

    /// What the file says about itself, if there is a cheaper way to tell than to open it.
    fn describe(&self, input: &FileInput<'_>) -> Result<Source> {
        Ok(self.open(input)?.source)
    }

    /// The file's header, if it is one of Hadoop's.
    fn header(&self, _input: &FileInput<'_>) -> Result<Option<Header>> {
        Ok(None)
    }

    /// What would reveal a changed byte in the file.
    fn protection(&self, input: &FileInput<'_>) -> Result<Protection> {
        input.outer_protection()
    }

    /// Gives `found` all that is intact in a file, or returns `None` if the format cannot find its
    /// way past damage. Such a file is then read up to its first fault.
    fn salvage(
        &self,
        _input: &FileInput<'_>,
        _found: &mut dyn FnMut(Salvaged<'_>) -> Result<()>,
    ) -> Option<Result<()>> {
        None
    }

    /// Hadoop's own way to plan and read the splits of a job, if it has one. Otherwise a job reads
    /// through [`open`](Self::open).
    fn input_format(&self, _dataset: &Dataset) -> Option<Arc<dyn InputFormat>> {
        None
    }

    /// Checks the options for writing, and takes those that it heeds out of them: the separator, the
    /// header and the metadata. Any that is left is refused.
    fn plan(&self, _options: &mut WriteOptions) -> Result<Writing> {
        Err(read_only(self))
    }
}

pub(super) fn read_only(format: &(impl FileFormat + ?Sized)) -> Error {
    Error::usage(format_args!("{} can be read but not written", format.about().description))
}
