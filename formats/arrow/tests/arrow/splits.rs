//! Splits that cover a file give each row once.

use std::io::Cursor;
use std::sync::Arc;

use arrow_ipc::writer::FileWriter;
use bytes::Bytes;
use parquet::file::metadata::ParquetMetaDataReader;
use parquet::file::properties::WriterProperties;
use seqmill_arrow::array::types::Int8Type;
use seqmill_arrow::array::{DictionaryArray, Int8Array, StringArray};
use seqmill_arrow::arrow_select::concat::concat_batches;
use seqmill_arrow::{RecordBatch, ipc};
use seqmill_core::{ErrorKind, Resources, Result};
use seqmill_schema::Shape;

use crate::support::*;

fn assert_any_cut_gives(
    batches: &[RecordBatch],
    size: usize,
    read: impl Fn(u64, u64) -> Result<RecordBatch>,
) {
    let joined =
        |it: &[RecordBatch]| columns_as_json(&concat_batches(it[0].schema_ref(), it).unwrap());
    let mut firsts = Vec::new();
    for cut in 0..=size as u64 {
        let halves = [read(0, cut).unwrap(), read(cut, size as u64 - cut).unwrap()];
        assert_eq!(joined(&halves), joined(batches), "{cut}");
        firsts.push(halves[0].num_rows());
    }
    firsts.dedup();
    assert_eq!(firsts.len(), batches.len() + 1);
}

/// Three row groups of three rows.
fn parquet_file() -> (Vec<RecordBatch>, Vec<u8>) {
    let shapes = [Shape::Text, Shape::Date];
    let properties = WriterProperties::builder().set_max_row_group_row_count(Some(3));
    (
        random_batches(&shapes, 9, || 3),
        written_by_arrow_rs(&random_batch(&shapes, 9), properties.build()),
    )
}

#[test]
fn a_row_group_belongs_to_the_split_that_has_its_middle() {
    let ((batches, bytes), resources) = (parquet_file(), Resources::default());
    let file = Saved::new(&bytes);
    let read = |start, length| read_all(file.open(None, &resources)?.with_split(start, length));
    assert_any_cut_gives(&batches, bytes.len(), read);
    let metadata = ParquetMetaDataReader::new().parse_and_finish(&Bytes::from(bytes)).unwrap();
    let group = metadata.row_group(1);
    let middle = group.column(0).byte_range().0 + group.compressed_size() as u64 / 2;
    assert_eq!(read(middle, 1).unwrap(), batches[1]);
}

#[test]
fn a_split_still_checks_the_rows_that_the_footer_claims() {
    let (_, mut bytes) = parquet_file();
    // The field of nine rows, and then that of three row groups.
    let at = bytes.windows(4).position(|it| it == [0x16, 18, 0x19, 0x3c]).unwrap() + 1;
    for rows in [8, 10] {
        bytes[at] = 2 * rows;
        let reader = Saved::new(&bytes).open(None, &Resources::default()).unwrap();
        assert_eq!(read_all(reader.with_split(0, 1)).unwrap_err().kind(), ErrorKind::Damaged);
    }
}

fn coded(keys: [i8; 2], values: [&str; 2]) -> RecordBatch {
    let values = Arc::new(StringArray::from(values.to_vec()));
    one_column(Arc::new(DictionaryArray::<Int8Type>::new(Int8Array::from(keys.to_vec()), values)))
}

/// The second batch has the first one's dictionary, and the third replaces it.
fn stream() -> ([RecordBatch; 3], Vec<u8>) {
    let batches = [coded([0, 1], ["a", "b"]), coded([1, 1], ["a", "b"]), coded([1, 0], ["c", "d"])];
    let bytes = write_all(ipc::Writer::new(Vec::new(), batches[0].schema()).unwrap(), &batches);
    (batches, bytes)
}

#[test]
fn a_batch_belongs_to_one_split_and_has_its_dictionary() {
    let ((batches, stream), resources) = (stream(), Resources::default());
    let mut file = FileWriter::try_new(Vec::new(), batches[0].schema_ref()).unwrap();
    batches[..2].iter().for_each(|batch| file.write(batch).unwrap());
    for (batches, bytes) in [(&batches[..], stream), (&batches[..2], file.into_inner().unwrap())] {
        let saved = Saved::new(&bytes);
        assert_any_cut_gives(batches, bytes.len(), |start, length| {
            let reader = match start % 2 {
                0 => ipc::Reader::open_file(saved.input(), &resources)?,
                _ => ipc::Reader::open(Cursor::new(bytes.clone()), &resources)?,
            };
            read_all(reader.with_split(start, length))
        });
    }
}

#[test]
fn the_last_split_of_a_stream_that_is_cut_short_fails() {
    let ((_, bytes), resources) = (stream(), Resources::default());
    for size in 8..bytes.len() {
        let reader = ipc::Reader::open_file(Saved::new(&bytes[..size]).input(), &resources);
        let read = reader.and_then(|reader| read_all(reader.with_split(size as u64 - 1, 1)));
        assert_eq!(read.unwrap_err().kind(), ErrorKind::Damaged, "{size}");
    }
}
