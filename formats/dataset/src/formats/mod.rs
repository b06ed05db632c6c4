//! The formats, each in a file of its own behind one trait, and the table of them.

#[cfg(feature = "arrow")]
mod arrow;
#[cfg(feature = "arrow")]
mod csv;
mod input;
mod json;
mod map_file;
#[cfg(feature = "arrow")]
mod parquet;
mod plug;
#[cfg(feature = "arrow")]
mod rc_file;
mod segment;
mod sequence;
#[cfg(feature = "arrow")]
mod supplied;
mod text;

use std::fmt;
use std::ops::Deref;
use std::path::Path;
use std::str::FromStr;
use std::sync::{PoisonError, RwLock};

use seqmill_codec::Codec;
use seqmill_core::{Error, Result};

pub use input::FileInput;
pub use json::JsonStyle;
pub use plug::{About, FileFormat, Holds, Salvaged};
#[cfg(feature = "arrow")]
pub use supplied::SuppliedBatches;

/// Extensions that promise a compression which seqmill does not write.
const FOREIGN_CODECS: &[&str] =
    &["xz", "lzma", "zip", "7z", "rar", "br", "z", "lz", "gzip", "zstd"];
/// Extensions that promise a format which seqmill does not write, unless the table has it.
const FOREIGN_FORMATS: &[&str] = &[
    "avro", "orc", "rc", "rcfile", "xml", "xls", "xlsx", "feather", "tar", "tgz", "tbz2", "har",
    "csv", "tsv", "parquet", "arrow",
];

/// A kind of file that records or rows come from or go to. It stands for a [`FileFormat`].
#[derive(Clone, Copy)]
pub struct Format(&'static dyn FileFormat);

#[expect(non_upper_case_globals, reason = "they are used as the variants of an enum would be")]
impl Format {
    /// A SequenceFile.
    pub const Seq: Self = Self(&sequence::SequenceFile);
    /// A MapFile: a folder of sorted records and their index.
    pub const MapFile: Self = Self(&map_file::MapFile);
    /// Lines, or lines of a key, a separator and a value.
    pub const Text: Self = Self(&text::PlainText);
    /// A JSON object for each row. Reading it needs the feature `arrow`.
    pub const Json: Self = Self(&json::JsonRows);
    /// Comma-separated values.
    #[cfg(feature = "arrow")]
    pub const Csv: Self = Self(&csv::CSV);
    /// Tab-separated values.
    #[cfg(feature = "arrow")]
    pub const Tsv: Self = Self(&csv::TSV);
    /// A Parquet file.
    #[cfg(feature = "arrow")]
    pub const Parquet: Self = Self(&parquet::Parquet);
    /// An Arrow IPC stream.
    #[cfg(feature = "arrow")]
    pub const Arrow: Self = Self(&arrow::ArrowIpc);
    /// Hive's RCFile, as input only.
    #[cfg(feature = "arrow")]
    pub const RcFile: Self = Self(&rc_file::RcFile);
    /// A map task's `file.out`, as input only.
    pub const Segment: Self = Self(&segment::MapOutputFile);
    #[cfg(feature = "arrow")]
    pub(crate) const SUPPLIED: Self = Self(&supplied::Supplied);
}

/// The first format that knows a file's first bytes, or its extension, is taken.
const BUILT_IN: &[Format] = &[
    Format::Seq,
    Format::MapFile,
    Format::Text,
    Format::Json,
    #[cfg(feature = "arrow")]
    Format::Csv,
    #[cfg(feature = "arrow")]
    Format::Tsv,
    #[cfg(feature = "arrow")]
    Format::Parquet,
    #[cfg(feature = "arrow")]
    Format::Arrow,
    #[cfg(feature = "arrow")]
    Format::RcFile,
    Format::Segment,
];

static REGISTERED: RwLock<Vec<Format>> = RwLock::new(Vec::new());

impl Format {
    /// Adds a format to the table of the whole process. Every dataset then knows its files by their
    /// first bytes and their extension. Its name must be a new one.
    pub fn register(format: &'static dyn FileFormat) -> Result<Self> {
        let (new, mut registered) =
            (Self(format), REGISTERED.write().unwrap_or_else(PoisonError::into_inner));
        if BUILT_IN.contains(&new) || registered.contains(&new) {
            return Err(Error::usage(format_args!("there is a format '{}' already", new.name())));
        }
        registered.push(new);
        Ok(new)
    }

    /// Every format.
    pub fn all() -> impl Iterator<Item = Self> {
        let registered = REGISTERED.read().unwrap_or_else(PoisonError::into_inner).clone();
        BUILT_IN.iter().copied().chain(registered)
    }

    /// The short name, which [`FromStr`] takes.
    pub fn name(self) -> &'static str {
        self.about().name
    }

    /// The format that a name such as `out.json` or `out.txt.gz` stands for.
    pub fn from_path(path: &Path) -> Option<Self> {
        let extension = extension(without_codec(path))?;
        Self::all().find(|format| format.about().extensions.contains(&extension.as_str()))
    }

    /// The format that a file's first bytes declare, whatever it is called.
    pub fn from_start(start: &[u8]) -> Option<Self> {
        Self::all().find(|format| format.is_marked(start))
    }

    /// The format in which to write `path`: the one that was `told`, or else the one that its name
    /// promises, if any. A name that promises what would not be written is refused.
    pub fn for_output(path: &Path, told: Option<Self>) -> Result<Option<Self>> {
        let format = told.or_else(|| Self::from_path(path));
        let is_foreign = |extension: &String| {
            FOREIGN_CODECS.contains(&extension.as_str())
                || (format.is_none() && FOREIGN_FORMATS.contains(&extension.as_str()))
        };
        if let Some(extension) = extension(without_codec(path)).filter(is_foreign) {
            let message = format!("seqmill does not write .{extension} files");
            return Err(Error::usage(message).in_file(path));
        }
        let codec = Codec::from_path(path);
        let format = format.or(codec.map(|_| Self::Text));
        match (format, codec) {
            (Some(format), _) if !format.is_writable() => Err(plug::read_only(&*format)),
            (Some(format), Some(codec)) if !format.is_lines() => Err(Error::usage(format_args!(
                "{format} is compressed inside, so its name cannot end in {}",
                codec.extension()
            ))
            .in_file(path)
            .with_remedy("codec", "chooses the codec")),
            _ => Ok(format),
        }
    }

    /// Whether seqmill writes it.
    pub fn is_writable(self) -> bool {
        self.plan(&mut crate::WriteOptions::default()).is_ok()
    }

    /// Whether it holds serialized keys and values.
    pub fn is_records(self) -> bool {
        self.about().holds == Holds::Records
    }

    /// Whether it is lines of text, which a codec may compress as a whole.
    pub fn is_lines(self) -> bool {
        matches!(self.about().holds, Holds::Lines | Holds::SpelledRows)
    }

    /// Whether it holds rows of named columns.
    pub fn is_rows(self) -> bool {
        matches!(self.about().holds, Holds::SpelledRows | Holds::TypedRows | Holds::TableRows)
    }
}

impl Deref for Format {
    type Target = dyn FileFormat;

    fn deref(&self) -> &Self::Target {
        self.0
    }
}

impl PartialEq for Format {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}

impl Eq for Format {}

impl FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::all().find(|format| format.name().eq_ignore_ascii_case(name)).ok_or_else(|| {
            let names: Vec<_> = Self::all().map(Self::name).collect();
            Error::usage(format_args!("'{name}' is none of the formats {}", names.join(", ")))
        })
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.about().description)
    }
}

impl fmt::Debug for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

fn without_codec(path: &Path) -> &Path {
    Codec::from_path(path).and(path.file_stem()).map_or(path, Path::new)
}

fn extension(path: &Path) -> Option<String> {
    Some(path.extension()?.to_str()?.to_ascii_lowercase())
}
