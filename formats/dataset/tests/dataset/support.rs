use std::fs;
use std::path::PathBuf;

use seqmill_arrow::{BatchReader, RecordBatch, SchemaRef, TimestampUnit, visit_value};
use seqmill_core::{Resources, Result};
use seqmill_dataset::{Dataset, Format, ReadOptions, SuppliedBatches, WriteOptions};
use seqmill_hive::HiveOptions;
use seqmill_schema::{Group, Json, Visitor};
use seqmill_storage::Storage;
use tempfile::TempDir;

pub struct Folder(TempDir, Storage, Resources);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap(), Storage::default(), Resources::default())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn put(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn open(&self, name: &str, options: ReadOptions) -> Result<Dataset> {
        Dataset::open(&[self.path(name)], options, &self.1, &self.2)
    }

    /// The rows of a new file with these contents, each as JSON.
    pub fn read(
        &self,
        name: &str,
        contents: impl AsRef<[u8]>,
        options: ReadOptions,
    ) -> Result<Vec<String>> {
        self.put(name, contents);
        rows(&self.open(name, options)?)
    }

    pub fn supply(&self, batch: RecordBatch, options: ReadOptions) -> Dataset {
        let batches = Some(SuppliedBatches::new(OneBatch(batch.schema(), Some(batch))));
        self.open("rows", ReadOptions { batches, ..options }).unwrap()
    }

    /// Writes in the format that the extension names. A SequenceFile or text holds any declared table.
    pub fn write(&self, dataset: &Dataset, name: &str, part_size: Option<u64>) -> Result<()> {
        let format = Format::from_path(name.as_ref()).unwrap();
        let table = if format.is_rows() { None } else { dataset.declared_table()? };
        let options = WriteOptions {
            format,
            table,
            part_size,
            is_intermediate: true,
            ..WriteOptions::default()
        };
        dataset.write_to(&self.path(name), &options).map(drop)
    }
}

struct OneBatch(SchemaRef, Option<RecordBatch>);

impl BatchReader for OneBatch {
    fn schema(&self) -> SchemaRef {
        self.0.clone()
    }

    fn next_batch(&mut self) -> Result<Option<RecordBatch>> {
        Ok(self.1.take())
    }
}

pub fn plain() -> ReadOptions {
    ReadOptions::default()
}

pub fn with_schema(columns: &str) -> ReadOptions {
    let mut options = plain();
    options.decoding.hive =
        Some(HiveOptions { schema: Some(columns.parse().unwrap()), ..HiveOptions::default() });
    options
}

pub fn rows(dataset: &Dataset) -> Result<Vec<String>> {
    let exact = dataset.with_options(|options| options.timestamp_unit = TimestampUnit::Exact);
    let batches: Vec<_> = exact.batches()?.collect::<Result<_>>()?;
    Ok(batches.iter().flat_map(as_json).collect())
}

pub fn as_json(batch: &RecordBatch) -> Vec<String> {
    let line = |row| {
        let mut line = Vec::new();
        let mut members = |to: &mut dyn Visitor| {
            batch.columns().iter().zip(batch.schema_ref().fields()).try_for_each(
                |(column, field)| {
                    to.name(field.name());
                    visit_value(column, field, row, to)
                },
            )
        };
        Json::new(&mut line).group(Group::Struct, &mut members).unwrap();
        String::from_utf8(line).unwrap()
    };
    (0..batch.num_rows()).map(line).collect()
}

#[track_caller]
pub fn assert_fails<T: std::fmt::Debug>(outcome: Result<T>, cause: &str) {
    let message = format!("{:#}", outcome.unwrap_err());
    assert!(message.contains(cause), "no '{cause}' in: {message}");
}
