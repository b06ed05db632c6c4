use std::io::{self, Write};
use std::sync::Arc;

use bytes::Bytes;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use parquet::basic::{ColumnOrder, LogicalType, SortOrder};
use parquet::file::metadata::ParquetMetaData;
use seqmill_arrow::array::{Int64Array, StringArray};
use seqmill_arrow::parquet::Writer;
use seqmill_arrow::{BatchWriter, RecordBatch};
use seqmill_codec::Codec;
use seqmill_core::{ErrorKind, MIB, Pool, Resources};
use seqmill_schema::Shape;

use crate::support::*;

fn resources(threads: usize, memory: usize) -> Resources {
    Resources::on(Pool::new(threads)).with_memory(memory)
}

/// The footer, as arrow-rs reads it with no help from us.
fn metadata(bytes: Vec<u8>) -> Arc<ParquetMetaData> {
    ParquetRecordBatchReaderBuilder::try_new(Bytes::from(bytes)).unwrap().metadata().clone()
}

fn numbers(rows: i64) -> RecordBatch {
    one_column(Arc::new(Int64Array::from_iter_values(0..rows)))
}

#[test]
fn every_shape_is_read_back_under_each_codec() {
    for rows in [0, 500] {
        let batch = random_batch(&every_shape(), 500).slice(0, rows);
        for codec in [None, Some(Codec::Snappy), Some(Codec::Zstd)] {
            let bytes = to_parquet(std::slice::from_ref(&batch), codec, &Resources::default());
            assert_eq!(from_parquet(&bytes).unwrap(), batch);
        }
    }
}

#[test]
fn the_bytes_depend_on_neither_threads_nor_batches() {
    let list = Shape::List(Shape::Integer(16).into());
    for (shapes, rows) in
        [(vec![Shape::Text, list, Shape::Double], 60_000), (vec![Shape::Date], 200_000)]
    {
        let whole = random_batch(&shapes, rows);
        let expected =
            to_parquet(std::slice::from_ref(&whole), Some(Codec::Snappy), &resources(1, 4 * MIB));
        assert!(from_parquet(&expected).unwrap() == whole);
        let mut rng = fastrand::Rng::with_seed(2);
        for (threads, most) in [(2, 30), (64, 20_000)] {
            let batches = random_batches(&shapes, rows, || rng.usize(..most));
            let bytes = to_parquet(&batches, Some(Codec::Snappy), &resources(threads, 4 * MIB));
            assert!(bytes == expected, "{threads} threads");
        }
        assert!(metadata(expected).num_row_groups() > 1);
    }
}

#[test]
fn floats_have_the_order_that_older_readers_know_and_json_is_marked() {
    let batch = random_batch(&[Shape::Float, Shape::Double, Shape::Any], 3);
    let metadata = metadata(to_parquet(&[batch], None, &Resources::default()));
    let (file, signed) =
        (metadata.file_metadata(), ColumnOrder::TYPE_DEFINED_ORDER(SortOrder::SIGNED));
    assert_eq!(file.column_orders().unwrap()[..2], [signed; 2]);
    assert_eq!(file.schema_descr().column(2).logical_type_ref(), Some(&LogicalType::Json));
}

#[test]
fn many_row_groups_make_one_footer_which_keeps_to_the_limit() {
    let batch = one_column(Arc::new(StringArray::from(vec!["x".repeat(MIB); 17])));
    let mut resources = resources(2, MIB);
    let bytes = to_parquet(std::slice::from_ref(&batch), Some(Codec::Snappy), &resources);
    assert!(from_parquet(&bytes).unwrap() == batch);
    let metadata = metadata(bytes);
    assert_eq!((metadata.num_row_groups(), metadata.file_metadata().num_rows()), (17, 17));

    resources.limits.header = 300;
    let mut writer = Writer::new(io::sink(), batch.schema(), None, None, &resources).unwrap();
    assert_eq!(writer.write(batch).unwrap_err().kind(), ErrorKind::Limit);
}

#[test]
fn only_values_that_repeat_get_a_dictionary() {
    let has_dictionary = |batch| {
        let metadata = metadata(to_parquet(&[batch], None, &Resources::default()));
        metadata.row_group(0).column(0).dictionary_page_offset().is_some()
    };
    assert!(!has_dictionary(numbers(5000)));
    assert!(has_dictionary(one_column(Arc::new(StringArray::from(vec![""; 5000])))));
}

#[test]
fn the_stored_size_is_near_the_truth_and_the_same_on_any_threads() {
    for rows in [30_000, 400_000] {
        let [one, eight] = [1, 8].map(|threads| {
            let (batch, resources) = (numbers(rows), resources(threads, 4 * MIB));
            let writer =
                Writer::new(Vec::new(), batch.schema(), Some(Codec::Snappy), None, &resources);
            let mut writer = Box::new(writer.unwrap());
            writer.write(batch).unwrap();
            (writer.stored_size(), writer.finish().unwrap().len() as u64)
        });
        assert_eq!(one, eight);
        assert!(one.0.abs_diff(one.1) < one.1 / 10, "{one:?}");
    }
}

#[test]
fn too_many_columns_are_refused_with_the_memory_that_is_enough() {
    let schema = random_batch(&vec![Shape::Date; 10_000], 1).schema();
    let start = |memory| Writer::new(io::sink(), schema.clone(), None, None, &resources(1, memory));
    assert!(start(32 * MIB).unwrap_err().to_string().contains("79M"));
    start(79 * MIB).unwrap();
}

#[test]
fn a_batch_of_other_types_is_refused() {
    let writer = Writer::new(io::sink(), numbers(1).schema(), None, None, &Resources::default());
    let error = writer.unwrap().write(random_batch(&[Shape::Text], 1)).unwrap_err();
    assert_eq!(error.message(), "column c: expected Int64, found Utf8");
}

#[test]
fn the_error_of_the_output_comes_through() {
    let mut room = [0; 100];
    let output: &mut (dyn Write + Send) = &mut &mut room[..];
    let batch = numbers(1000);
    let mut writer =
        Writer::new(output, batch.schema(), None, None, &Resources::default()).unwrap();
    writer.write(batch).unwrap();
    let error = Box::new(writer).finish().map(drop).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Io(io::ErrorKind::WriteZero));
}

#[test]
fn every_page_has_a_checksum() {
    let repeating = one_column(Arc::new(Int64Array::from_iter_values((0..100_000).map(|n| n % 9))));
    for batch in [numbers(100_000), repeating] {
        let sound = to_parquet(std::slice::from_ref(&batch), None, &Resources::default());
        let (start, length) = metadata(sound.clone()).row_group(0).column(0).byte_range();
        // These lie in the first page, which is the dictionary if there is one, and in the last.
        for at in [start + 50, start + length - 1] {
            let mut bytes = sound.clone();
            bytes[at as usize] ^= 1;
            let error = from_parquet(&bytes).unwrap_err();
            assert!(error.to_string().contains("checksum"), "{error}");
        }
    }
}
