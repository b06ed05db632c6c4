//! `seqmill convert`, from its flags to its summary.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use clap::builder::BoolishValueParser;

use super::{
    ClusterFlags, CompressionFlags, DecodingFlags, ProgressBar, ReadFlags, WriteFlags, formats,
    name_and_value, parse_separator, say, timestamp_units,
};
use crate::convert::{ConvertOptions, Format, Summary, TimestampUnit, convert};
use crate::dataset::SuppliedBatches;
use crate::storage::is_standard_stream;
use crate::{ByteSize, Cancel, Error, Result, Topic};

use super::report_flag::ReportFlag;

const EXAMPLES: &str = "\
Examples:
  seqmill convert logs/ -o logs.json
  seqmill convert warehouse/sales -o sales.parquet --value-as hive --schema 'id int, tags array<string>'
  seqmill convert old.seq -o new.seq --codec zstd
  seqmill convert small-parts/ -o compact --part-size 128M
  seqmill convert ages.tsv -o ages.map --key-class text --value-class int";

/// Change format, layout or codec, and join files
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Files, folders or globs, or - for standard input
    #[arg(required = true, value_name = "IN")]
    inputs: Vec<PathBuf>,
    /// The file or folder to make, or - for standard output
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// The format of the inputs [default: by their first bytes, or their extension]
    #[arg(long, value_name = "FORMAT", ignore_case = true, value_parser = formats(|from| from != Format::Segment))]
    from: Option<Format>,
    /// The format of the output [default: by its extension, or seq]
    #[arg(long, value_name = "FORMAT", ignore_case = true, value_parser = formats(Format::is_writable))]
    to: Option<Format>,
    /// The class of the keys, such as int or com.example.Id; renames a SequenceFile's key class
    #[arg(long, value_name = "CLASS")]
    key_class: Option<String>,
    /// The class of the values; renames a SequenceFile's value class
    #[arg(long, value_name = "CLASS")]
    value_class: Option<String>,
    /// What stands between key and value in text, or between the fields of CSV; the output's if the input is neither
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    separator: Option<String>,
    /// What stands between the columns of the output, if it is text or CSV
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    output_separator: Option<String>,
    /// Whether output as CSV or TSV opens with the names of its columns [default: yes]
    #[arg(long, value_name = "yes|no", value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    output_header: Option<bool>,
    /// Write a separator or a line break inside a column of text as it is
    #[arg(long)]
    allow_separators: bool,
    /// Turn a blank line into an empty key and an empty value, instead of skipping it
    #[arg(long)]
    keep_blank_lines: bool,
    /// Set an entry of the header's metadata
    #[arg(long, value_name = "NAME=VALUE", value_parser = name_and_value)]
    metadata: Vec<(String, String)>,
    /// Write a folder of parts of about this size each, which keeps the partition folders
    #[arg(long, value_name = "SIZE")]
    part_size: Option<ByteSize>,
    /// How finely Parquet and Arrow store timestamps; micros refuses finer ones
    #[arg(long, value_name = "UNIT", default_value = "micros", value_parser = timestamp_units())]
    timestamp_unit: TimestampUnit,
    #[command(flatten)]
    report: ReportFlag,
    #[command(flatten)]
    cluster: ClusterFlags,
    #[command(flatten)]
    types: DecodingFlags,
    #[command(flatten)]
    compression: CompressionFlags,
    #[command(flatten)]
    write: WriteFlags,
    #[command(flatten)]
    pub read: ReadFlags,
    #[arg(skip)]
    pub batches: Option<SuppliedBatches>,
}

pub fn run(args: Args, cancel: &Cancel) -> Result<Summary> {
    let mut settings = args
        .read
        .settings(&[Topic::Listing, Topic::Lines, Topic::Sorter, Topic::Output], cancel)?;
    args.cluster.apply(&mut settings, args.read.quiet);
    args.write.apply(&mut settings);
    args.compression.apply(&mut settings)?;
    settings.allow_separators |= args.allow_separators;
    let options = ConvertOptions {
        from: args.from,
        to: args.to,
        decoding: args.types.decoding(&settings)?,
        key_class: args.key_class,
        value_class: args.value_class,
        separator: args.separator.map(parse_separator),
        output_separator: args.output_separator.map(parse_separator),
        output_header: args.output_header,
        keep_blank_lines: args.keep_blank_lines,
        metadata: args
            .metadata
            .into_iter()
            .map(|(name, value)| (name.into(), value.into()))
            .collect(),
        part_size: args.part_size.map(|size| size.0),
        timestamp_unit: args.timestamp_unit,
        batches: args.batches,
    };
    let is_plain_json =
        options.to == Some(Format::Json) && settings.compression.codec.flatten().is_none();
    if is_standard_stream(&args.output) && io::stdout().is_terminal() && !is_plain_json {
        return Err(Error::usage("only JSON is safe to write to a terminal").with_hint(
            "redirect the output, give --to json, or look at the records with seqdump",
        ));
    }

    let inputs = Vec::from_iter(args.inputs.iter().chain(args.types.ddl()).cloned());
    let report = args.report.stage(&inputs, &[&args.output], &settings)?;
    let bar = ProgressBar::show(&settings.progress, args.read.quiet);
    let summary = convert(&args.inputs, &args.output, &options, &settings)?;
    drop(bar);
    report.write_summary(&summary)?;
    if !args.read.quiet {
        say(&summary);
    }
    Ok(summary)
}
