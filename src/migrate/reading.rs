//! How a unit's files were made, which decides whether a later run keeps them.

use std::collections::BTreeMap;

use seqmill_arrow::{Schema, SchemaRef};
use seqmill_core::Result;
use seqmill_dataset::{Format, Holds, TimestampUnit};
use seqmill_hive::{DecodeOptions, Table};
use serde::{Deserialize, Serialize};

use super::flags::{self, Flags};
use super::manifest::short_hash;
use crate::convert::DEFAULT_PART_SIZE;

/// The version of the words. A release that reads something differently adds a word for the
/// formats concerned, so that only their files are made again.
const VERSION: &str = "1";

/// All that decides which files some sources of one format become, in plain words.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Reading(BTreeMap<String, String>);

impl Reading {
    pub fn key(&self) -> String {
        short_hash(
            &self.0.iter().flat_map(|(name, value)| [name, "\0", value, "\0"]).collect::<String>(),
        )
    }

    pub fn format(&self) -> Option<Format> {
        self.0.get("format")?.parse().ok()
    }
}

/// A table with the flags that it is read by.
#[derive(Clone)]
pub(super) struct Recipe {
    pub table: Table,
    pub flags: Flags,
}

impl Recipe {
    /// The recipe for the one file of a table without rows, which has no folders that could name
    /// its partition columns.
    pub fn for_placeholder(&self) -> Self {
        Self { table: self.table.clone().with_partitions_as_columns(), flags: self.flags.clone() }
    }

    /// The columns of its Parquet files.
    pub fn schema(&self) -> Result<SchemaRef> {
        let unit = self.flags.timestamp_unit()?;
        let field = |(name, shape): &(String, _)| seqmill_arrow::field(name, shape, unit);
        Ok(Schema::new(Vec::from_iter(self.table.columns().iter().map(field))).into())
    }

    /// Equal keys mean equal schemas.
    pub fn columns_key(&self) -> Result<String> {
        Ok(short_hash(&format!("{}\0{}", self.table.describe_columns(), self.stored_unit()?)))
    }

    /// What its timestamps count, unless that is microseconds or it has none.
    fn stored_unit(&self) -> Result<&'static str> {
        let plain = Self { table: self.table.clone(), flags: Flags::default() };
        let is_plain = plain.schema()? == self.schema()?;
        Ok(if is_plain { "" } else { self.flags.timestamp_unit()?.name() })
    }

    /// The flags that let values change count only for a unit that `has_changes`.
    pub fn reading(&self, format: Format, has_changes: bool) -> Result<Reading> {
        let flag = |name| self.flags.text(name);
        let mut words = match self.decoding(format) {
            Some((table, options)) => table.describe_storage(&options)?,
            None => BTreeMap::new(),
        };
        let (columns, unit) = (self.table.describe_columns(), self.stored_unit()?);
        let cuts = self.flags.timestamp_unit()? == TimestampUnit::CutToMicros;
        let part_size = self.flags.part_size()?;
        let others = [
            ("version", Some(VERSION)),
            ("format", Some(format.name())),
            ("columns", Some(&columns)),
            ("timestamps", Some(unit).filter(|unit| !unit.is_empty())),
            ("cuts_timestamps", (has_changes && cuts).then_some("yes")),
            ("hive_nulls", (has_changes && self.flags.is_on(flags::HIVE_NULLS)).then_some("yes")),
            ("line_end", flag(flags::LINE_END).filter(|_| format.is_lines())),
            ("longest_line", flag(flags::LONGEST_LINE).filter(|_| format.is_lines())),
            ("codec", flag(flags::CODEC).filter(|&codec| codec != "snappy")),
            ("level", flag(flags::LEVEL)),
            ("part_size", flag(flags::PART_SIZE).filter(|_| part_size != DEFAULT_PART_SIZE)),
        ];
        words.extend(others.into_iter().filter_map(|(name, it)| Some((name.into(), it?.into()))));
        Ok(Reading(words))
    }

    /// Whether times in this format depend on a zone that nobody has named.
    pub fn assumes_zone(&self, format: Format) -> Result<bool> {
        self.decoding(format).map_or(Ok(false), |(table, options)| table.assumes_zone(&options))
    }

    /// How Hive's SerDes take part in reading a format, if they do.
    fn decoding(&self, format: Format) -> Option<(Table, DecodeOptions)> {
        let options = DecodeOptions {
            time_zone: self.flags.text(flags::TIME_ZONE).map(String::from),
            columnar: format.about().holds == Holds::TableRows,
            ..DecodeOptions::default()
        };
        match format.about().holds {
            Holds::TypedRows | Holds::SpelledRows => None,
            Holds::Lines => Some((self.table.clone().in_text(), options)),
            Holds::Records | Holds::TableRows => Some((self.table.clone(), options)),
        }
    }
}
