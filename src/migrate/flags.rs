//! The options that a lake remembers for each table.

use std::collections::BTreeMap;
use std::path::Path;
use std::str::FromStr;

use seqmill_codec::Codec;
use seqmill_core::{Error, Printable, Result};
use seqmill_dataset::{Decoding, Format, ReadOptions, TimestampUnit, WriteOptions};
use seqmill_hive::Table;
use serde::{Deserialize, Serialize};

use super::MigrateOptions;
use crate::Settings;
use crate::convert::DEFAULT_PART_SIZE;

pub(super) const TIME_ZONE: &str = "time-zone";
pub(super) const HIVE_NULLS: &str = "hive-nulls";
pub(super) const TIMESTAMP_UNIT: &str = "timestamp-unit";
const ACCEPT_DELTAS: &str = "accept-deltas";
pub(super) const LINE_END: &str = "textinputformat.record.delimiter";
pub(super) const LONGEST_LINE: &str = "mapreduce.input.linerecordreader.line.maxlength";
pub(super) const CODEC: &str = "codec";
pub(super) const LEVEL: &str = "level";
pub(super) const PART_SIZE: &str = "part-size";

/// Each option that was given, with its value, as the command line spells them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Flags(pub BTreeMap<String, String>);

impl Flags {
    pub fn given(options: &MigrateOptions, settings: &Settings) -> Self {
        let (text, compression) = (&settings.text, &settings.compression);
        let accepts = options.accept_deltas.or(settings.folders.accept_deltas.then_some(true));
        let all = [
            (TIME_ZONE, options.time_zone.clone()),
            (HIVE_NULLS, options.hive_nulls.map(|it| answer(it).into())),
            (TIMESTAMP_UNIT, options.timestamp_unit.map(|unit| unit.name().to_owned())),
            (ACCEPT_DELTAS, accepts.map(|it| answer(it).into())),
            (LINE_END, text.delimiter.as_ref().map(|end| String::from_utf8_lossy(end).into())),
            (LONGEST_LINE, text.max_line_length.map(|length| length.to_string())),
            (CODEC, compression.codec.map(|codec| codec.map_or("none", Codec::name).to_owned())),
            (LEVEL, compression.level.map(|level| level.to_string())),
            (PART_SIZE, options.part_size.map(|size| size.to_string())),
        ];
        Self(all.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))).collect())
    }

    /// Lets the flags of a later run take the place of these, and gives those that stay.
    pub fn update(&mut self, given: &Self) -> BTreeMap<String, String> {
        // A level belongs to its codec.
        let is_given = |name: &str| given.0.contains_key(name);
        self.0.retain(|name, _| !(is_given(name) || (name == LEVEL && is_given(CODEC))));
        let remembered = self.0.clone();
        self.0.extend(given.0.clone());
        remembered
    }

    pub fn with(mut self, name: &str, value: &str) -> Self {
        self.0.insert(name.to_owned(), value.to_owned());
        self
    }

    /// The same flags with leave for every change of a value, or for none.
    pub fn allowing_changes(&self, is_allowed: bool) -> Result<Self> {
        let unit = match (self.timestamp_unit()?, is_allowed) {
            (TimestampUnit::Micros, true) => TimestampUnit::CutToMicros,
            (TimestampUnit::CutToMicros, false) => TimestampUnit::Micros,
            (unit, _) => unit,
        };
        Ok(self.clone().with(HIVE_NULLS, answer(is_allowed)).with(TIMESTAMP_UNIT, unit.name()))
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    pub fn is_on(&self, name: &str) -> bool {
        self.text(name) == Some("yes")
    }

    fn parsed<T: FromStr>(&self, name: &str) -> Result<Option<T>> {
        let refuse = |text| {
            Error::invalid(format_args!("the manifest's {name} cannot be {}", Printable::new(text)))
        };
        self.text(name).map(|text| text.parse().map_err(|_| refuse(text))).transpose()
    }

    pub fn timestamp_unit(&self) -> Result<TimestampUnit> {
        Ok(self.parsed(TIMESTAMP_UNIT)?.unwrap_or_default())
    }

    pub fn part_size(&self) -> Result<u64> {
        Ok(self.parsed(PART_SIZE)?.unwrap_or(DEFAULT_PART_SIZE))
    }

    pub fn read_options(&self, table: Table, settings: &Settings) -> Result<ReadOptions> {
        let mut options = ReadOptions {
            decoding: Decoding {
                table: Some(table),
                is_tables_own: true,
                hive_nulls: self.is_on(HIVE_NULLS),
                time_zone: self.text(TIME_ZONE).map(String::from),
                ..Decoding::default()
            },
            timestamp_unit: self.timestamp_unit()?,
            ..settings.read_options()
        };
        options.folders.accept_deltas = self.is_on(ACCEPT_DELTAS);
        options.text.delimiter = self.text(LINE_END).map(Vec::from);
        options.text.max_line_length = self.parsed(LONGEST_LINE)?;
        Ok(options)
    }

    /// How to write the parts of one unit to a scratch folder.
    pub fn write_options(&self, folder: &Path, settings: &Settings) -> Result<WriteOptions> {
        let mut options = WriteOptions {
            part_size: Some(self.part_size()?),
            is_intermediate: true,
            ..settings.write_options(folder, Format::Parquet)
        };
        options.compression.codec = self.text(CODEC).map(Codec::parse).transpose()?;
        options.compression.level = self.parsed(LEVEL)?;
        Ok(options)
    }
}

fn answer(is_on: bool) -> &'static str {
    if is_on { "yes" } else { "no" }
}
