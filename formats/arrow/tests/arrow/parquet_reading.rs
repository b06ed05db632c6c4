use std::sync::Arc;

use arrow_buffer::OffsetBuffer;
use parquet::basic::Compression;
use parquet::data_type::{Int96, Int96Type};
use parquet::file::properties::{EnabledStatistics, WriterProperties, WriterVersion};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;
use seqmill_arrow::array::types::Int32Type;
use seqmill_arrow::array::{Array, DictionaryArray, Int32Array, ListArray, StringArray};
use seqmill_arrow::arrow_select::concat::concat_batches;
use seqmill_arrow::{ArrayRef, BatchReader, Field, RecordBatch, TimestampUnit, slices};
use seqmill_codec::Codec;
use seqmill_core::{ErrorKind, KIB, Limits, MIB, Resources};
use seqmill_schema::Shape;

use crate::support::*;

#[test]
fn the_codecs_and_page_versions_of_other_writers_are_read() {
    use Compression::*;
    let batch = random_batch(&every_shape(), 60);
    for codec in [SNAPPY, GZIP(Default::default()), ZSTD(Default::default()), LZ4, LZ4_RAW] {
        for version in [WriterVersion::PARQUET_1_0, WriterVersion::PARQUET_2_0] {
            let properties = WriterProperties::builder()
                .set_compression(codec)
                .set_writer_version(version)
                .set_max_row_group_row_count(Some(25));
            let read = from_parquet(&written_by_arrow_rs(&batch, properties.build()));
            assert_eq!(read.unwrap(), batch);
        }
    }
}

#[test]
fn only_the_wanted_columns_are_read_in_their_order() {
    let batch = random_batch(&every_shape(), 50);
    let mut bytes = to_parquet(std::slice::from_ref(&batch), None, &Resources::default());
    bytes[4..12].fill(0xff);
    assert!(from_parquet(&bytes).is_err());
    let file = Saved::new(&bytes);
    let read = |names: &[&str]| {
        let names: Vec<_> = names.iter().map(ToString::to_string).collect();
        read_all(file.open(Some(&names), &Resources::default())?)
    };
    assert_eq!(read(&["c18", "c4", "c7"]).unwrap(), batch.project(&[18, 4, 7]).unwrap());
    assert_eq!(read(&[]).unwrap().num_rows(), 50);
    assert_eq!(read(&["other", "C4"]).unwrap(), batch.project(&[4]).unwrap());
}

#[test]
fn an_exact_name_comes_before_one_in_another_case() {
    let number = |number| Arc::new(Int32Array::from(vec![number])) as ArrayRef;
    let batch = RecordBatch::try_from_iter([("ID", number(1)), ("Id", number(2))]).unwrap();
    let file = Saved::new(&to_parquet(&[batch], None, &Resources::default()));
    let read = |name: &str| read_all(file.open(Some(&[name.into()]), &Resources::default())?);
    assert_eq!(columns_as_json(&read("Id").unwrap()), ["[2]"]);
    assert!(read("id").unwrap_err().message().contains("only in case"));
}

/// A file with a list of one INT96, as Hive writes timestamps.
fn int96(julian_day: u32, nanos: u32) -> Saved {
    let schema = Arc::new(parse_message_type("message m { repeated int96 t; }").unwrap());
    let mut file = SerializedFileWriter::new(Vec::new(), schema, Arc::default()).unwrap();
    let mut group = file.next_row_group().unwrap();
    let mut column = group.next_column().unwrap().unwrap();
    let value = Int96::from(vec![nanos, 0, julian_day]);
    column.typed::<Int96Type>().write_batch(&[value], Some(&[1]), Some(&[0])).unwrap();
    column.close().unwrap();
    group.close().unwrap();
    Saved::new(&file.into_inner().unwrap())
}

#[test]
fn an_int96_is_never_cut_or_wrapped_around_unasked() {
    const LAST_DAY: u32 = 5_373_484;
    let read = |day, nanos, unit| {
        let file = int96(day, nanos);
        let mut reader = file.open(None, &Resources::default())?.with_timestamp_unit(unit)?;
        let column = columns_as_json(&reader.next_batch()?.unwrap()).remove(0);
        Ok::<_, seqmill_core::Error>((column, reader.take_changes().is_empty()))
    };
    let last = r#"[["9999-12-31 00:00:00.000001"]]"#;
    assert_eq!(read(LAST_DAY, 1000, MICROS).unwrap(), (last.into(), true));
    assert_eq!(read(LAST_DAY, 1001, TimestampUnit::CutToMicros).unwrap(), (last.into(), false));
    assert!(read(LAST_DAY, 1001, MICROS).unwrap_err().message().contains("finer"));
    assert!(read(LAST_DAY, 1000, TimestampUnit::Nanos).unwrap_err().message().contains("2262"));
    let fine = read(2_440_588, 1, TimestampUnit::Nanos).unwrap().0;
    assert_eq!(fine, r#"[["1970-01-01 00:00:00.000000001"]]"#);
}

#[test]
fn a_long_string_that_a_dictionary_repeats_makes_small_batches() {
    let long = Arc::new(StringArray::from(vec!["x".repeat(100_000)]));
    let batch = one_column(Arc::new(DictionaryArray::new(Int32Array::from(vec![0; 200]), long)));
    let properties = WriterProperties::builder().set_statistics_enabled(EnabledStatistics::None);
    let file = Saved::new(&written_by_arrow_rs(&batch, properties.build()));
    let mut reader = file.open(None, &Resources::default().with_memory(32 * MIB)).unwrap();
    assert!(reader.next_batch().unwrap().unwrap().num_rows() <= 10);
}

#[test]
fn batches_shrink_for_stretches_of_large_rows_and_grow_again() {
    let (mut rng, rows) = (fastrand::Rng::with_seed(8), 6000);
    let sizes = (0..rows).map(|row| if row % 2000 / 30 == 17 { 9000 } else { rng.usize(..3) });
    let sizes: Vec<_> = sizes.collect();
    let texts = StringArray::from_iter(sizes.iter().map(|&it| (it > 0).then(|| "abc".repeat(it))));
    let lists = sizes.iter().map(|&size| (size != 1).then(|| vec![Some(7); size / 2]));
    let lists = ListArray::from_iter_primitive::<Int32Type, _, _>(lists);
    let ids: ArrayRef = Arc::new(Int32Array::from_iter_values(0..rows));
    let resources = Resources::default().with_memory(MIB);
    let item = Arc::new(Field::new("item", lists.data_type().clone(), true));
    let ones = OffsetBuffer::from_lengths(vec![1; lists.len()]);
    let deeper = ListArray::new(item, ones, Arc::new(lists.clone()), None);
    for uneven in [Arc::new(texts) as ArrayRef, Arc::new(lists), Arc::new(deeper)] {
        let batch = RecordBatch::try_from_iter([("id", ids.clone()), ("uneven", uneven)]).unwrap();
        for version in [WriterVersion::PARQUET_1_0, WriterVersion::PARQUET_2_0] {
            let properties = (WriterProperties::builder().set_writer_version(version))
                .set_write_batch_size(100)
                .set_data_page_row_count_limit(100);
            let file = Saved::new(&written_by_arrow_rs(&batch, properties.build()));
            let mut reader = file.open(None, &resources).unwrap();
            let read = Vec::from_iter(std::iter::from_fn(|| reader.next_batch().unwrap()));
            assert!(concat_batches(&reader.schema(), &read).unwrap().columns() == batch.columns());
            assert!(read.iter().all(|it| slices(it.clone(), 300 * KIB).count() == 1));
            assert!(read.len() < 800, "{} batches", read.len());
        }
    }
}

#[test]
fn every_cut_is_an_error_that_names_the_file() {
    let bytes = to_parquet(&[random_batch(&[Shape::Text], 5)], None, &Resources::default());
    for length in 0..bytes.len() {
        assert!(from_parquet(&bytes[..length]).unwrap_err().file().is_some());
    }
}

#[test]
fn damage_never_panics() {
    let mut rng = fastrand::Rng::with_seed(4);
    for codec in [None, Some(Codec::Snappy)] {
        let sound = to_parquet(&[random_batch(&every_shape(), 20)], codec, &Resources::default());
        let failures = (0..400).filter(|_| {
            let mut bytes = sound.clone();
            let start = rng.usize(..sound.len() - 4);
            rng.fill(&mut bytes[start..start + 1 + start % 4]);
            from_parquet(&bytes).is_err()
        });
        assert!(failures.count() > 100);
    }
}

#[test]
fn footers_pages_and_nesting_keep_to_the_limits() {
    let deep = (0..5).fold(Shape::Date, |item, _| Shape::List(item.into()));
    let batch = random_batch(&[Shape::Double, deep], 1000);
    let file = Saved::new(&to_parquet(&[batch], Some(Codec::Zstd), &Resources::default()));
    let usual = Limits::default();
    for (limits, option) in [
        (Limits { header: 50, ..usual }, "max_header"),
        (Limits { record: 4000, ..usual }, "max_record"),
        (Limits { depth: 4, ..usual }, "max_depth"),
    ] {
        let resources = Resources { limits, ..Resources::default() };
        let error = file.open(None, &resources).and_then(read_all).unwrap_err();
        assert_eq!((error.kind(), error.remedies()[0].option()), (ErrorKind::Limit, option));
    }
}
