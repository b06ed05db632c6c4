//! Any bytes as CSV, Parquet or Arrow IPC: what was read can be written, and then reads the same.
#![no_main]

use std::io::Cursor;

use libfuzzer_sys::fuzz_target;
use parquet::arrow::ArrowWriter;
use parquet::file::properties::{WriterProperties, WriterVersion};
use seqmill_arrow::csv::{self, Dialect, EmptyRows};
use seqmill_arrow::{BatchReader, BatchWriter, ColumnBuilder, RecordBatch, SchemaRef};
use seqmill_arrow::{TimestampUnit, field, ipc, slices, visit_value};
use seqmill_codec::Codec;
use seqmill_core::{KIB, Result};
use seqmill_fuzz::{Choices, LIMITS, Trickle, resources, safe_line, save, sow};
use seqmill_schema::{Group, Json, Type, Visitor};
use seqmill_storage::Storage;

fuzz_target!(init: sow(seeds), |data: &[u8]| {
    let mut choices = Choices(data);
    match choices.byte() {
        b'P' => check_parquet(choices.0),
        b'I' => check_ipc(choices.0),
        _ => check_csv(choices),
    }
});

const CSV: &[&[u8]] = &[
    b"id,name\n1,\"a,\"\"b\"\"\nc\"\n2,\n",
    b"\xef\xbb\xbfsep=;\r\nid;name;\r\n1,5;\"\";\r\n;;\r\n",
    b"\xff\xfea\0\t\0b\0\r\0\n\0=\xd8\0\xde\t\x002\0",
    b"id\r\r1\r",
];

/// Types of columns, each with a stored value.
const COLUMNS: &[(&str, &[u8])] = &[
    ("int", b"\0\0\0\x07"),
    ("text", b"\x02hi"),
    ("array<optional<text>>", b"\0\0\0\x02\x01\x01a\0"),
    ("map<text,float>", b"\0\0\0\x01\x01k?\x80\0\0"),
    (
        "boolean,decimal<short,2>,days<short>,millis<int>,bytes",
        b"\x01\0\x05\0\x09\0\0\0\x01\0\0\0\x01b",
    ),
];

fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = Vec::from_iter(CSV.iter().map(|text| [b"C\x05\0\0\0\0", *text].concat()));
    for (declared, value) in COLUMNS {
        let batches = [batch(&declared.parse().unwrap(), value)];
        let schema = batches[0].schema();
        let stream = write(ipc::Writer::new(Vec::new(), schema.clone()), &batches);
        seeds.push([b"I", &stream.unwrap()[..]].concat());
        let ours = write(parquet_writer(schema.clone(), Some(Codec::Snappy)), &batches);
        seeds.push([b"P", &ours.unwrap()[..]].concat());
        // These have other encodings, and no checksums that would stop a mutation.
        for version in [WriterVersion::PARQUET_1_0, WriterVersion::PARQUET_2_0] {
            let properties = (WriterProperties::builder().set_writer_version(version))
                .set_dictionary_enabled(version == WriterVersion::PARQUET_1_0);
            let mut writer =
                ArrowWriter::try_new(Vec::new(), schema.clone(), Some(properties.build())).unwrap();
            writer.write(&batches[0]).unwrap();
            seeds.push([b"P", &writer.into_inner().unwrap()[..]].concat());
        }
    }
    seeds
}

fn batch(declared: &Type, value: &[u8]) -> RecordBatch {
    let (shape, unit) = (declared.shape(), TimestampUnit::default());
    let mut builder = ColumnBuilder::new(&shape, unit);
    (0..3).for_each(|_| declared.visit(value, &LIMITS, &mut builder).unwrap());
    let schema = seqmill_arrow::Schema::new(vec![field("c", &shape, unit)]);
    RecordBatch::try_new(schema.into(), vec![builder.finish(3).unwrap()]).unwrap()
}

fn check_csv(mut choices: Choices<'_>) {
    let (step, delimiter) = (choices.byte(), choices.pick(&[None, Some(b','), Some(b'\t')]));
    let empty_rows = choices.pick(&[EmptyRows::Keep, EmptyRows::Skip, EmptyRows::Refuse]);
    let has_header = choices.pick(&[None, Some(true), Some(false)]);
    let names = choices.flag().then(|| ["name", "id"].map(String::from).to_vec());
    let (dialect, with) = (Dialect { delimiter, empty_rows }, resources());
    let whole = Cursor::new(choices.0.to_vec());
    let whole = read(csv::Reader::open(whole, dialect, has_header, names.as_deref(), &with));
    let trickle = Trickle::new(choices.0, step);
    let trickled = read(csv::Reader::open(trickle, dialect, has_header, names.as_deref(), &with));
    let [found, expected] = [&trickled, &whole].map(|table| table.as_ref().ok().map(|it| &it.rows));
    assert_eq!(found, expected);

    let Ok(table) = whole else { return };
    let copy = write(csv::Writer::new(Vec::new(), table.schema, b';', true), &table.batches);
    let copy = copy.unwrap();
    // A NUL this early is taken for UTF-16, and refused.
    if copy.iter().take(4).any(|&byte| byte == 0) {
        return;
    }
    let read_copy = |delimiter| {
        let dialect = Dialect { delimiter, empty_rows: EmptyRows::Keep };
        read(csv::Reader::open(Cursor::new(copy.clone()), dialect, Some(true), None, &with))
    };
    // The reader may have to ask for the delimiter, but must not guess a wrong one.
    assert_eq!(read_copy(None).or_else(|_| read_copy(Some(b';'))).unwrap().rows, table.rows);
}

fn check_parquet(bytes: &[u8]) {
    if let Ok(table) = read_parquet(bytes) {
        check_copies(&table);
    }
}

fn check_ipc(bytes: &[u8]) {
    if let Ok(table) = read_ipc(bytes) {
        check_copies(&table);
    }
}

/// A writer may refuse a table, but not change it.
fn check_copies(table: &Table) {
    for batch in &table.batches {
        let rows: usize = slices(batch.clone(), KIB).map(|(slice, _)| slice.num_rows()).sum();
        assert_eq!(rows, batch.num_rows());
    }
    if let Ok(copy) = write(ipc::Writer::new(Vec::new(), table.schema.clone()), &table.batches) {
        assert_eq!(read_ipc(&copy).unwrap().rows, table.rows);
    }
    if let Ok(copy) = write(parquet_writer(table.schema.clone(), None), &table.batches) {
        assert_eq!(read_parquet(&copy).unwrap().rows, table.rows);
    }
}

fn read_ipc(bytes: &[u8]) -> Result<Table> {
    read(ipc::Reader::open(Cursor::new(bytes.to_vec()), &resources()))
}

fn read_parquet(bytes: &[u8]) -> Result<Table> {
    let file = Storage::default().open(&save("file", bytes))?;
    read(seqmill_arrow::parquet::Reader::open(file, None, &resources()))
}

fn parquet_writer(schema: SchemaRef, codec: Option<Codec>) -> Result<impl BatchWriter<Vec<u8>>> {
    seqmill_arrow::parquet::Writer::new(Vec::new(), schema, codec, None, &resources())
}

fn write(writer: Result<impl BatchWriter<Vec<u8>>>, batches: &[RecordBatch]) -> Result<Vec<u8>> {
    let mut writer = Box::new(writer?);
    batches.iter().try_for_each(|batch| writer.write(batch.clone()))?;
    writer.finish()
}

struct Table {
    schema: SchemaRef,
    batches: Vec<RecordBatch>,
    /// Each row as JSON.
    rows: Vec<String>,
}

fn read(reader: Result<impl BatchReader>) -> Result<Table> {
    let mut reader = reader?;
    let mut table = Table { schema: reader.schema(), batches: Vec::new(), rows: Vec::new() };
    while let Some(batch) = reader.next_batch()? {
        for row in 0..batch.num_rows() {
            // A few bytes may stand for any number of rows.
            LIMITS.check_record("the rows", (table.rows.len() * KIB) as u64)?;
            let mut json = Vec::new();
            Json::new(&mut json).group(Group::Struct, &mut |to| {
                batch.columns().iter().zip(table.schema.fields()).try_for_each(|(column, field)| {
                    to.name(field.name());
                    visit_value(column, field, row, to)
                })
            })?;
            table.rows.push(safe_line(&json).to_owned());
        }
        table.batches.push(batch);
    }
    Ok(table)
}
