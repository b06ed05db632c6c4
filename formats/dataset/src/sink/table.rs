//! Writing rows as a table that Hive reads.

use std::mem;

use seqmill_arrow::TimestampUnit;
use seqmill_core::{Changes, Classes, Error, KIB, Record, RecordSink, RecordSource, Result};
use seqmill_hive::{StoredAs, Table};
use seqmill_writable::{Bytes, Framing, KeyOrder, Text, Writable};

use super::copy::Copy;
use super::{Contents, Output, Summary, Takes};
use crate::bridge::{BatchMaker, TableEncoder};
use crate::options::SERDE_OPTIONS;
use crate::{Holds, Source};

/// An empty BytesWritable, which is the key of every row in a Hive table.
const NO_KEY: &[u8] = &[0; 4];

impl Copy<'_> {
    /// Writes rows as a Hive table, in the partition folders that they come from or that they name.
    pub(super) fn table(&self, table: &Table, takes: &Takes) -> Result<Summary> {
        let (dataset, format) = (self.dataset.with_fixed_columns()?, self.options.format);
        let names = |columns: Vec<(String, _)>| Vec::from_iter(columns.into_iter().map(|it| it.0));
        let (stored, partitions) =
            (names(table.columns()), names(table.partition_columns().unwrap_or_default()));
        if self.is_one_file() && !partitions.is_empty() {
            return Err(Error::usage("a partitioned table is a folder")
                .with_remedy("part_size=128M", "writes one"));
        }
        let is_text = format.about().holds == Holds::Lines;
        let encoder = table.encoder(&dataset.decode_options())?;
        let contents = match (table.stored_as(), takes) {
            (None | Some(StoredAs::Text), _) if is_text => {
                let header =
                    format!("{}\n", stored.join(",")).repeat(table.header_lines() as usize);
                Contents::Lines([header.into(), b"\n".repeat(table.footer_lines() as usize)])
            }
            (None | Some(StoredAs::SequenceFile), Takes::Records)
                if table.header_lines() + table.footer_lines() == 0 =>
            {
                let classes = Classes::new(Bytes::CLASS, encoder.value_class());
                Contents::Records { classes, metadata: Default::default(), order: None }
            }
            _ => {
                return Err(Error::usage(format_args!(
                    "Hive would not read {format} as this table"
                ))
                .with_hint("a table is written as it is declared: TEXTFILE or SEQUENCEFILE"));
            }
        };
        let framing =
            if encoder.value_class() == Text::CLASS { Framing::VInt } else { Framing::I32 };

        let held = if dataset.partition_names()?.is_empty() { partitions } else { Vec::new() };
        let mut sorter = (!held.is_empty())
            .then(|| self.sorter(KeyOrder::Bytes(Framing::I32), 1))
            .transpose()?;
        let decoders = dataset.row_decoders(dataset.first_file().is_none())?;
        let encoders = move |source: &Source| {
            let maker = BatchMaker::new(decoders(source)?, TimestampUnit::Exact)?;
            TableEncoder::new(maker, encoder.clone(), (&stored, &held), is_text)
        };
        dataset.heed(SERDE_OPTIONS);
        dataset.first_source()?;
        let output = self.stage(contents, &dataset.resources)?;
        let mut rows =
            TableWriter { output, framing: (!is_text).then_some(framing), waiting: Vec::new() };
        let mut changes = Changes::default();
        let mut scanned = dataset.scan(encoders, |source, part| {
            changes.merge(&mem::take(&mut part.changes));
            let records = mem::take(&mut part.records);
            match &mut sorter {
                Some(sorter) => records.iter().try_for_each(|record| sorter.push(0, record)),
                None => rows
                    .enter(&source.partition.folder())
                    .and_then(|()| records.iter().try_for_each(|it| rows.write(it.value))),
            }
        })?;
        if let Some(sorter) = sorter {
            let (mut sorted, mut latest) = (sorter.finish()?.merge(0)?, Vec::new());
            while let Some(record) = sorted.next_record()? {
                if record.key != latest {
                    record.key.clone_into(&mut latest);
                    rows.enter(Framing::I32.strip(record.key))?;
                }
                rows.write(record.value)?;
            }
        }
        rows.flush()?;
        scanned.changes.merge(&changes);
        Ok(Summary { files: rows.output.commit()?, ..scanned })
    }
}

/// Writes a table's bare rows as lines, or as values with empty keys.
struct TableWriter {
    output: Output,
    /// That of the values, unless the rows become lines.
    framing: Option<Framing>,
    waiting: Vec<u8>,
}

impl TableWriter {
    fn enter(&mut self, folder: &[u8]) -> Result<()> {
        self.flush()?;
        self.output.enter(folder)
    }

    fn write(&mut self, row: &[u8]) -> Result<()> {
        if let Some(framing) = self.framing {
            framing.write(&mut self.waiting, row);
            return self
                .output
                .write(Record::new(NO_KEY, &self.waiting))
                .map(|()| self.waiting.clear());
        }
        self.waiting.extend_from_slice(row);
        self.waiting.push(b'\n');
        if self.waiting.len() < 256 * KIB { Ok(()) } else { self.flush() }
    }

    fn flush(&mut self) -> Result<()> {
        self.output.write_lines(&self.waiting).map(|()| self.waiting.clear())
    }
}
