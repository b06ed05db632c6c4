use std::num::NonZero;
use std::path::PathBuf;

use clap::builder::{BoolishValueParser, PossibleValuesParser, TypedValueParser};
use clap::{Arg, Args};
use seqmill_codec::Codec;
use seqmill_core::{ByteSize, Cancel, Error, MIB, Pool, Result};
use seqmill_dataset::{FolderOptions, Format, TimestampUnit};
use seqmill_seqfile::Layout;
use seqmill_storage::Storage;

use crate::{Properties, Settings, Topic};

/// Less cannot hold one block and its buffers, and is more likely a forgotten unit.
const LEAST_MEMORY: ByteSize = ByteSize(MIB as u64);

/// The flags of everything that reads.
#[derive(Args, Clone, Debug, Default)]
#[command(about = None, long_about = None, next_help_heading = "Reading and resources")]
#[command(mut_arg("accept_deltas", revocable))]
pub struct ReadFlags {
    /// Read subfolders too
    #[arg(long)]
    pub recursive: bool,
    /// Read name=value folders as plain folders, and lose their values
    #[arg(long)]
    pub drop_partitions: bool,
    /// Read a transactional table's later deltas, though some may have been aborted
    #[arg(long)]
    pub accept_deltas: Option<bool>,
    /// Read files without checking their .crc sidecars
    #[arg(long)]
    pub ignore_crc: bool,
    /// Memory for the whole process; 100M means MiB [default: 256M]
    #[arg(long, value_name = "SIZE")]
    pub memory: Option<ByteSize>,
    /// Threads to keep busy [default: one for each core]
    #[arg(long, value_name = "N")]
    pub threads: Option<NonZero<u16>>,
    /// The largest record, line or decoded block [default: 1G]
    #[arg(long, value_name = "SIZE")]
    pub max_record: Option<ByteSize>,
    /// The largest header [default: 64M]
    #[arg(long, value_name = "SIZE")]
    pub max_header: Option<ByteSize>,
    /// The deepest nesting in a value [default: 64]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=400))]
    pub max_depth: Option<u16>,
    /// Set a Hadoop property, by its old or new name
    #[arg(short = 'D', value_name = "NAME=VALUE", value_parser = name_and_value)]
    pub properties: Vec<(String, String)>,
    /// Show no progress bar and no summary
    #[arg(short, long)]
    pub quiet: bool,
    /// The way to the files, which no flag sets.
    #[arg(skip)]
    pub storage: Storage,
}

impl ReadFlags {
    /// The settings that the flags ask for, with a warning for each property that has no effect on
    /// a command that acts on these `topics`.
    pub fn settings(&self, topics: &[Topic], cancel: &Cancel) -> Result<Settings> {
        let (settings, ignored) = self.settings_and_ignored(cancel)?;
        // On a cluster, Hadoop may act on any property.
        if settings.yarn.is_none() || !topics.contains(&Topic::Tasks) {
            let is_idle = |name: &&String| {
                ignored.contains(name)
                    || Topic::of(name).is_none_or(|topic| !topics.contains(&topic))
            };
            for name in self.properties.iter().map(|(name, _)| name).filter(is_idle) {
                log::warn!("the property {name} has no effect here");
            }
        }
        Ok(settings)
    }

    /// The settings that the flags ask for, and the properties that have no effect on them.
    pub fn settings_and_ignored(&self, cancel: &Cancel) -> Result<(Settings, Vec<String>)> {
        let mut settings = Settings::default();
        let ignored = settings.set_properties(self.properties.iter().cloned())?;
        settings.list.recursive |= self.recursive;
        settings.folders = FolderOptions {
            drop_partitions: self.drop_partitions,
            accept_deltas: self.accept_deltas.unwrap_or_default(),
        };
        settings.storage = self.storage.ignoring_crc(self.ignore_crc).with_cancel(cancel.clone());

        let resources = &mut settings.resources;
        resources.cancel = cancel.clone();
        if let Some(memory) = self.memory.filter(|&memory| memory < LEAST_MEMORY) {
            return Err(Error::usage(format!(
                "--memory must be at least {LEAST_MEMORY}, not {memory}"
            )));
        }
        resources.memory = self.memory.map_or(resources.memory, ByteSize::as_usize);
        if let Some(threads) = self.threads {
            resources.pool = Pool::new(threads.get().into());
        }
        let limits = &mut resources.limits;
        limits.record = self.max_record.map_or(limits.record, ByteSize::as_usize);
        limits.header = self.max_header.map_or(limits.header, ByteSize::as_usize);
        limits.depth = self.max_depth.map_or(limits.depth, usize::from);
        Ok((settings, ignored))
    }
}

/// The value parser of a flag that takes `NAME=VALUE`.
pub fn name_and_value(text: &str) -> Result<(String, String)> {
    Properties::parse(text)
}

/// The value parser of a flag that takes one of the formats for which `is_allowed` holds.
pub fn formats(is_allowed: fn(Format) -> bool) -> impl TypedValueParser<Value = Format> {
    PossibleValuesParser::new(Format::all().filter(|&format| is_allowed(format)).map(Format::name))
        .try_map(|name| name.parse())
}

/// The value parser of `--timestamp-unit`.
pub fn timestamp_units() -> impl TypedValueParser<Value = TimestampUnit> {
    PossibleValuesParser::new(["micros", "nanos", "cut-to-micros"]).try_map(|name| name.parse())
}

/// Makes a switch of a flag that a lake remembers, and that `--flag=no` therefore has to turn off.
pub fn revocable(flag: Arg) -> Arg {
    (flag.value_name("yes|no").value_parser(BoolishValueParser::new()).hide_possible_values(true))
        .num_args(0..=1)
        .require_equals(true)
        .default_missing_value("yes")
}

/// The flags of everything that writes.
#[derive(Args, Clone, Debug, Default)]
#[command(about = None, long_about = None, next_help_heading = "Writing")]
pub struct WriteFlags {
    /// Replace an existing output, once the new one is complete
    #[arg(long)]
    pub overwrite: bool,
    /// Write no .crc sidecars
    #[arg(long)]
    pub no_crc: bool,
    /// Where temporary files go [default: beside the output]
    #[arg(long, value_name = "DIR")]
    pub temp_dir: Option<PathBuf>,
}

impl WriteFlags {
    /// Puts the flags into `settings`.
    pub fn apply(&self, settings: &mut Settings) {
        settings.overwrite = self.overwrite;
        settings.crc = !self.no_crc;
        settings.temp_dir.clone_from(&self.temp_dir);
    }
}

/// The flags of everything that can compress what it writes.
#[derive(Args, Clone, Debug, Default)]
#[command(about = None, long_about = None, next_help_heading = "Writing")]
pub struct CompressionFlags {
    /// The layout of SequenceFiles
    #[arg(long, value_name = "LAYOUT", ignore_case = true, value_parser = layouts())]
    pub compression: Option<Layout>,
    /// none, deflate, gzip, bzip2, snappy, lz4, zstd, lzo, lzop (for text), or Hadoop's class name
    #[arg(long)]
    pub codec: Option<String>,
    /// The codec's level
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    pub level: Option<i32>,
}

impl CompressionFlags {
    /// Puts the flags into `settings`, over what properties asked for.
    pub fn apply(&self, settings: &mut Settings) -> Result<()> {
        let choice = &mut settings.compression;
        if let Some(layout) = self.compression {
            choice.set_layout(layout);
        }
        if let Some(name) = &self.codec {
            let codec = Codec::parse(name)?;
            choice.codec = Some(codec);
            let contradicts = |layout: &mut Layout| codec.is_none() != (*layout == Layout::None);
            choice.layout.take_if(|layout| self.compression.is_none() && contradicts(layout));
        }
        choice.level = self.level;
        Ok(())
    }
}

fn layouts() -> impl TypedValueParser<Value = Layout> {
    PossibleValuesParser::new(["none", "record", "block"])
        .try_map(|name| crate::settings::parse_layout(&name))
}
