//! Telling what a file is from its first bytes and its name.

use std::collections::{HashMap, HashSet};
use std::io::Read;
use std::path::{Path, PathBuf};

use memchr::{memchr, memmem};
use seqmill_codec::Codec;
use seqmill_core::{Error, KIB, Result};
use seqmill_hive::{StoredAs, Table};
use seqmill_split::TextFormat;

use crate::in_use::{final_name, is_in_use};
use crate::{DataFile, Dataset, FileInput, Format};

/// How many first bytes are looked at.
pub(crate) const SAMPLE: usize = 512;
/// How much text is looked at, to tell a table's own file from CSV or JSON.
const TEXT_SAMPLE: u64 = 16 * KIB as u64;

const GIT_POINTER: &[u8] = b"version https://git-lfs";

/// What seqmill does not read: its first bytes, its short name and what a message calls it.
const FOREIGN: &[(&[u8], &str, &str)] = &[
    (b"Obj\x01", "avro", "an Avro file"),
    (b"ORC", "orc", "an ORC file"),
    #[cfg(not(feature = "arrow"))]
    (b"PAR1", "parquet", "a Parquet file, which needs the cargo feature `arrow`"),
    #[cfg(not(feature = "arrow"))]
    (b"RCF\x01", "rcfile", "an RCFile, which needs the cargo feature `arrow`"),
    (b"crc\0", "other", "a .crc checksum file"),
    (b"DATABLK*", "other", "an HBase HFile"),
    (b"\xac\xed\0\x05", "other", "a serialized Java object"),
    (GIT_POINTER, "other", "a Git LFS pointer, whose file was never fetched"),
    (b"PK\x03\x04", "archive", "a zip archive"),
    (b"\xfd7zXZ\0", "archive", "xz data"),
    (b"7z\xbc\xaf\x27\x1c", "archive", "a 7z archive"),
    (b"\x1f\x9d\x90", "archive", "data from the compress program"),
];

/// What a file is, as far as its first bytes and its name can tell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Identity {
    /// A format that is read, and the codec around the whole file.
    Known(Format, Option<Codec>),
    /// One that is not: a short name such as `orc`, and what a message calls it.
    Foreign(&'static str, &'static str),
    /// Binary data of no known kind.
    Unknown,
}

impl Identity {
    /// Looks at the first bytes of a file. Whatever could be lines is taken for lines.
    pub fn of(input: &FileInput<'_>) -> Result<Self> {
        let (path, start) = (input.path(), input.start()?);
        Ok(match (Format::from_start(&start), foreign(&start)) {
            (Some(format), _) => Self::Known(format, None),
            (_, Some((name, description))) => Self::Foreign(name, description),
            _ if may_be_lines(path, &start) => {
                let named = Format::from_path(path).filter(|format| format.is_lines());
                Self::Known(named.unwrap_or(Format::Text), codec_of(path, &start))
            }
            _ => Self::Unknown,
        })
    }
}

fn foreign(start: &[u8]) -> Option<(&'static str, &'static str)> {
    // The bytes 1 to 3 count as text, since they part the fields of a Hive table.
    let is_text =
        start.iter().all(|&it| matches!(it, 1..=3 | 0x1b | b' '..) || it.is_ascii_whitespace());
    if matches!(start.get(257..263), Some(b"ustar\0" | b"ustar ")) && !is_text {
        return Some(("other", "a tar archive"));
    }
    let &(magic, name, description) = FOREIGN.iter().find(|it| start.starts_with(it.0))?;
    // A line of text may begin with the same letters.
    let is_certain = magic == GIT_POINTER || !magic.is_ascii() || start == magic;
    (is_certain || !is_text).then_some((name, description))
}

/// What a message calls a file whose first bytes show that it is not text.
pub(crate) fn name_of(start: &[u8]) -> Option<&'static str> {
    let known = Format::from_start(start).filter(|format| start.len() > 3 && !format.is_lines());
    known.map(|format| format.about().description).or_else(|| Some(foreign(start)?.1))
}

/// The same way to cut lines, which refuses a file of any other format.
pub fn guarded(text: &TextFormat) -> TextFormat {
    TextFormat { other_format: Some(name_of), ..text.clone() }
}

/// Fails if a file is compressed in a way that no codec undoes.
pub(crate) fn refuse_archive(start: &[u8]) -> Result<()> {
    match foreign(start) {
        Some(("archive", what)) => {
            Err(Error::invalid(format!("seqmill does not decompress {what}")))
        }
        _ => Ok(()),
    }
}

fn codec_of(path: &Path, start: &[u8]) -> Option<Codec> {
    Codec::sniff(start).or(Codec::from_input_path(path))
}

fn may_be_lines(path: &Path, start: &[u8]) -> bool {
    let is_utf16 = matches!(start, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]);
    memchr(0, start).is_none() || is_utf16 || codec_of(path, start).is_some()
}

/// What a file's format was decided by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Evidence {
    /// The user's word, a table, or first bytes.
    Sure,
    /// A name, which every file must then have.
    Name,
    /// Nothing, so it is taken for a SequenceFile. Lines are never guessed from content, so that a
    /// damaged SequenceFile cannot pass for text.
    Nothing { may_be_lines: bool },
}

impl DataFile {
    /// Fails unless it has the name from which the format of an earlier file was decided.
    pub(crate) fn check_name(&self) -> Result<()> {
        if self.evidence != Evidence::Name || named(&self.info.path) == Some(self.format) {
            return Ok(());
        }
        Err(Error::invalid(format_args!("not named as {}, as the first input is", self.format))
            .with_remedy("from", "gives the format of all inputs"))
    }
}

fn named(path: &Path) -> Option<Format> {
    Format::from_path(final_name(path))
}

/// Gives each file the format of the first that has bytes: the first of its folder in a table, whose
/// partitions may differ, and else the first of all. Its reader refuses a file of another format.
/// `listed` are the folders in which files were found, and not named.
pub(crate) fn decide_formats(
    dataset: &Dataset,
    files: &mut [DataFile],
    listed: &HashSet<PathBuf>,
) -> Result<()> {
    let told =
        dataset.options.format.map(|it| if it == Format::MapFile { Format::Seq } else { it });
    #[cfg(feature = "arrow")]
    let told = dataset.options.batches.as_ref().map(|_| Format::SUPPLIED).or(told);
    if let Some(told) = told {
        files.iter_mut().for_each(|file| file.format = told);
        return Ok(());
    }
    let mut decided = HashMap::new();
    if let Some(speaker) = past_unwritten_start(dataset, files)? {
        decided.insert((PathBuf::new(), None), decide(dataset, speaker, false)?);
    }
    for file in files.iter_mut().filter(|file| !file.is_blank) {
        let (path, is_table) = (&file.info.path, dataset.table.is_some());
        let folder = path.parent().unwrap_or(path);
        let spelled =
            is_table.then(|| named(path)).flatten().filter(|it| it.is_rows() && it.is_lines());
        let group =
            (if is_table { folder.into() } else { PathBuf::new() }, spelled.map(Format::name));
        if !decided.contains_key(&group) {
            decided.insert(group.clone(), decide(dataset, file, listed.contains(folder))?);
        }
        (file.format, file.evidence) = decided[&group];
    }
    Ok(())
}

/// The first bytes of a file in use may never have been written. If salvage meets such a file first,
/// the first file that declares a format or a codec speaks for all.
fn past_unwritten_start<'a>(
    dataset: &Dataset,
    files: &'a [DataFile],
) -> Result<Option<&'a DataFile>> {
    let mut filled = files.iter().filter(|file| !file.is_blank).peekable();
    let opens_in_use = filled.peek().is_some_and(|file| is_in_use(&file.info.path));
    if dataset.options.selection.salvage.is_some() && dataset.table.is_none() && opens_in_use {
        for file in filled {
            let start = dataset.input(file).start()?;
            if Format::from_start(&start).is_some() || Codec::sniff(&start).is_some() {
                return Ok(Some(file));
            }
        }
    }
    Ok(None)
}

fn decide(dataset: &Dataset, file: &DataFile, is_listed: bool) -> Result<(Format, Evidence)> {
    let input = FileInput { is_peeking: true, ..dataset.input(file) };
    let (path, start) = (input.path(), input.start()?);
    if let Some(format) = Format::from_start(&start) {
        return Ok((format, Evidence::Sure));
    }
    let is_compressed = codec_of(path, &start).is_some();
    Ok(
        match (named(path).filter(|&it| it != Format::Seq && it != Format::MapFile), &dataset.table)
        {
            (Some(format), _) if !format.is_lines() => (format, Evidence::Sure),
            (Some(format), table)
                if format.is_rows()
                    && !table.as_ref().is_some_and(|it| is_own(&input, it, is_listed)) =>
            {
                (format, Evidence::Name)
            }
            (_, Some(table)) => {
                let has_header = memmem::find(&start, b"org.apache.hadoop.").is_some();
                let is_binary = memchr(0, &start).is_some() && !is_compressed;
                if is_binary
                    && (has_header || table.stored_as().is_some_and(|it| it != StoredAs::Text))
                {
                    let message = "the file is neither text nor a sound SequenceFile or RCFile";
                    return Err(Error::damaged(message).in_file(path));
                }
                (Format::Text, Evidence::Sure)
            }
            _ if dataset.options.selection.salvage.is_some() && is_compressed => {
                (Format::Text, Evidence::Sure)
            }
            (Some(format), _) => (format, Evidence::Name),
            (None, _) => {
                (Format::Seq, Evidence::Nothing { may_be_lines: may_be_lines(path, &start) })
            }
        },
    )
}

/// A text table's own files are often called `.csv` or `.json`. Such a file is the table's if it looks
/// like its rows, unless it was named by itself and has names that the table would take for data,
/// or [is better read plainly](Table::yields_to_plain).
fn is_own(input: &FileInput<'_>, table: &Table, is_listed: bool) -> bool {
    if table.stored_as().is_some_and(|stored| stored != StoredAs::Text) {
        return false;
    }
    let mut start = Vec::new();
    // Damage is for the reader to report.
    if input.options().decoding.is_tables_own
        || input.bytes().map(|bytes| drop(bytes.take(TEXT_SAMPLE).read_to_end(&mut start))).is_err()
    {
        return true;
    }
    let text = String::from_utf8_lossy(&start).to_lowercase();
    let first_line =
        text.lines().find(|line| line.contains(char::is_alphabetic)).unwrap_or_default();
    let words: Vec<_> = first_line.split(|it: char| !it.is_alphanumeric() && it != '_').collect();
    let columns = table.columns();
    let place =
        |(name, _): &(String, _)| words.iter().position(|word| *word == name.to_lowercase());
    let places: Vec<_> = columns.iter().filter_map(place).collect();
    let is_skipped = table.is_json() || (table.header_lines() > 0 && places.is_sorted());
    let has_names = 2 * places.len() > columns.len() && !is_skipped;
    table.could_store(&start)
        && match is_listed {
            true => !has_names || table.could_store(first_line.as_bytes()),
            false => !has_names && !table.yields_to_plain(&start),
        }
}
