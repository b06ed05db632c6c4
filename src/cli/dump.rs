//! The flags of `seqdump`.

use std::ffi::OsString;
use std::path::PathBuf;

use super::{
    ClusterFlags, DecodingFlags, ManualFlags, ReadFlags, formats, parse_separator, timestamp_units,
};
use crate::codec::Codec;
use crate::dataset::{Dataset, Format, ReadOptions, Selection, TimestampUnit, refuse_unheeded};
use crate::dump::View;
use crate::seqfile::{Header, SalvageOptions};
use crate::{ByteSize, Error, Result, Settings};
use clap::{ArgGroup, Parser};

const EXAMPLES: &str = "\
Examples:
  seqdump output/                          the records of every part, as text
  seqdump --header part-00000              the classes, codec and metadata
  seqdump --format json --limit 5 data     five records as JSON
  seqdump --value-as id:long,name:text f   a class that is not built in, by its fields
  seqdump --guess part-00000               the likely fields of a class whose code is lost
  seqdump --verify 'archive/*.seq'         a verdict for each file
  seqdump --salvage broken.seq             every intact record, and the lost ranges
  seqdump --survey warehouse/              a line for each dataset in a tree
  seqdump --diff t lake/t --ddl t.sql      whether two datasets hold the same rows
  seqdump --get example.org pages.map      one value of a MapFile

Exit status: 0 for success, 1 for failure, damage or an absent key, 2 for a wrong call.";

/// Print, count, verify and salvage Hadoop's files and Hive's tables
#[derive(Parser)]
#[command(name = "seqdump", version, max_term_width = 110, after_help = EXAMPLES)]
#[command(group = ArgGroup::new("mode"), mut_arg("yarn", |yarn| yarn.requires("verify")))]
#[command(group = ArgGroup::new("keys").multiple(true).conflicts_with_all(["range", "salvage"]))]
#[command(group = ArgGroup::new("whole").conflicts_with_all(["limit", "keys", "salvage"]))]
pub struct Args {
    /// Files, folders, globs, URLs, or - for standard input
    #[arg(required = true, value_name = "IN")]
    pub inputs: Vec<PathBuf>,
    /// What each line holds; json also applies to --header, --stats, --blocks, --verify and --survey
    #[arg(long, value_enum, default_value_t)]
    pub format: View,
    /// Begin each line with the record's file and offset; in a file of blocks, the block's offset
    #[arg(long, conflicts_with_all = ["mode", "keys", "salvage"])]
    with_source: bool,

    /// Print the number of records
    #[arg(long, group = "mode", help_heading = "Instead of records")]
    pub count: bool,
    /// Print each file's header
    #[arg(long, groups = ["mode", "whole"], conflicts_with = "range", help_heading = "Instead of records")]
    pub header: bool,
    /// Print sizes, the compression ratio, histograms and the order of keys
    #[arg(long, group = "mode", help_heading = "Instead of records")]
    pub stats: bool,
    /// Print the offset and size of each block, or stretch between syncs
    #[arg(long, groups = ["mode", "whole"], help_heading = "Instead of records")]
    pub blocks: bool,
    /// Print a digest of the records in order, the same under any codec or layout
    #[arg(long, group = "mode", help_heading = "Instead of records")]
    pub digest: bool,
    /// Decode everything, check every sync and checksum, and print a verdict for each file
    #[arg(long, groups = ["mode", "whole"], conflicts_with = "range", help_heading = "Instead of records")]
    pub verify: bool,
    /// Compare two datasets of any formats as sets of typed rows, and print the first that differ
    #[arg(long, groups = ["mode", "whole"], conflicts_with = "range", help_heading = "Instead of records")]
    pub diff: bool,
    /// Print a line for each dataset in a tree, from listings and headers alone
    #[arg(long, groups = ["mode", "whole"], conflicts_with = "range", help_heading = "Instead of records")]
    pub survey: bool,
    /// Print the likeliest type expression for values of an unknown class, to give to --value-as
    #[arg(long, group = "mode", help_heading = "Instead of records")]
    pub guess: bool,
    /// Print the value of a key in a MapFile
    #[arg(long, value_name = "KEY", allow_hyphen_values = true, groups = ["mode", "whole"])]
    #[arg(conflicts_with = "range", help_heading = "Instead of records")]
    pub get: Option<OsString>,

    /// Only the first N records
    #[arg(long, value_name = "N", help_heading = "Which records")]
    limit: Option<u64>,
    /// Only N records, spread over the input without reading all of it
    #[arg(long, value_name = "N", conflicts_with_all = ["limit", "range", "keys", "salvage", "whole"], help_heading = "Which records")]
    pub sample: Option<u64>,
    /// Only the records of the split at these bytes, as Hadoop assigns them
    #[arg(long, value_name = "START:LENGTH", value_parser = start_and_length, help_heading = "Which records")]
    range: Option<(u64, u64)>,
    /// Only a MapFile's keys from this one on
    #[arg(
        long,
        value_name = "KEY",
        allow_hyphen_values = true,
        group = "keys",
        help_heading = "Which records"
    )]
    from: Option<OsString>,
    /// Only a MapFile's keys that are less than this one
    #[arg(
        long,
        value_name = "KEY",
        allow_hyphen_values = true,
        group = "keys",
        help_heading = "Which records"
    )]
    to: Option<OsString>,
    /// Every intact record of damaged files, with the lost byte ranges on standard error
    #[arg(long, conflicts_with = "range", help_heading = "Which records")]
    salvage: bool,
    /// For --salvage: replace a lost header by that of this sound file from the same job
    #[arg(long, value_name = "FILE", requires = "salvage", help_heading = "Which records")]
    like: Option<PathBuf>,

    /// What the inputs are [default: by their first bytes, or their extension]
    #[arg(long, value_name = "FORMAT", value_parser = formats(|_| true), help_heading = "Other inputs")]
    input_format: Option<Format>,
    /// For CSV: what stands between the fields
    #[arg(long, value_name = "BYTE", help_heading = "Other inputs")]
    separator: Option<String>,
    /// For segments: the codec, such as snappy, which a map output does not name
    #[arg(long, help_heading = "Other inputs")]
    codec: Option<String>,
    /// For segments: only this partition, counted from 0
    #[arg(long, value_name = "N", help_heading = "Other inputs")]
    partition: Option<usize>,

    /// For --diff: cut-to-micros compares a table with a copy whose timestamps were cut
    #[arg(long, value_name = "UNIT", default_value = "micros", value_parser = timestamp_units(), help_heading = "Other inputs")]
    timestamp_unit: TimestampUnit,

    #[command(flatten)]
    pub cluster: ClusterFlags,
    #[command(flatten)]
    types: DecodingFlags,
    #[command(flatten)]
    pub read: ReadFlags,
    #[command(flatten)]
    pub manuals: ManualFlags,
}

impl Args {
    /// Lists the inputs, and chooses the records.
    pub fn open(&self, settings: &Settings) -> Result<Dataset> {
        let options = self.read_options(settings)?;
        let dataset = Dataset::open(&self.inputs, options, &settings.storage, &settings.resources)?;
        refuse_idle_options(&dataset)?;
        self.sample.map_or(Ok(dataset.clone()), |count| dataset.sample(count))
    }

    pub fn read_options(&self, settings: &Settings) -> Result<ReadOptions> {
        let like = self
            .like
            .as_ref()
            .map(|path| Header::open(&settings.storage, path, &settings.resources));
        let like = like.transpose()?;
        let [from_key, to_key] =
            [&self.from, &self.to].map(|key| key.clone().map(OsString::into_encoded_bytes));
        let selection = Selection {
            split: self.range,
            from_key,
            to_key,
            limit: self.limit,
            with_offsets: self.with_source,
            salvage: self.salvage.then(|| SalvageOptions { like, ..SalvageOptions::default() }),
            segment_codec: self.codec.as_deref().map_or(Ok(None), Codec::parse)?,
            segment_partition: self.partition,
        };
        Ok(ReadOptions {
            format: self.input_format,
            hadoop_lines: !self.diff,
            decoding: self.types.decoding(settings)?,
            separator: self.separator.clone().map(parse_separator),
            selection,
            timestamp_unit: self.timestamp_unit,
            ..settings.read_options()
        })
    }
}

/// Refuses an option that no format among the files has a use for. A fault is left for the reading.
fn refuse_idle_options(dataset: &Dataset) -> Result<()> {
    let mut formats = Vec::new();
    for file in dataset.files().iter().filter(|file| !file.is_blank) {
        if !dataset.unheeded().is_empty() && !formats.contains(&file.format) {
            formats.push(file.format);
            // One row shows as much as all, and JSON is read through for its columns.
            let first_row = dataset.with_options(|options| options.selection.limit = Some(1));
            if first_row.row_decoders(false).and_then(|_| first_row.source(file)).is_err() {
                return Ok(());
            }
        }
    }
    refuse_unheeded(dataset.unheeded(), format_args!("to {}", dataset.format()))
}

fn start_and_length(text: &str) -> Result<(u64, u64)> {
    let (start, length) = text
        .split_once(':')
        .ok_or_else(|| Error::usage("expected START:LENGTH, such as 128M:128M"))?;
    Ok((start.parse::<ByteSize>()?.0, length.parse::<ByteSize>()?.0))
}
