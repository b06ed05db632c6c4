//! What only the Arrow schema in a footer can say.

use std::sync::Arc;

use arrow_buffer::OffsetBuffer;
use parquet::arrow::{ARROW_SCHEMA_META_KEY, encode_arrow_schema};
use parquet::file::metadata::KeyValue;
use parquet::file::properties::WriterProperties;
use seqmill_arrow::array::*;
use seqmill_arrow::arrow_schema::extension::{Json, Uuid};
use seqmill_arrow::arrow_schema::{DataType, TimeUnit};
use seqmill_arrow::{Field, Schema};
use seqmill_core::Resources;

use crate::support::*;

/// A value alone, in a list, in a struct, and as both sides of a map.
fn at_each_depth(field: Field, array: ArrayRef) -> RecordBatch {
    let named = |name| Arc::new(field.clone().with_name(name));
    let one = || OffsetBuffer::from_lengths([1]);
    let sides = vec![field.clone().with_name("key").with_nullable(false).into(), named("value")];
    let entries = StructArray::new(sides.into(), vec![array.clone(); 2], None);
    let entry = Arc::new(Field::new("key_value", entries.data_type().clone(), false));
    let nested: [(_, ArrayRef); 3] = [
        ("list", Arc::new(ListArray::new(named("element"), one(), array.clone(), None))),
        ("struct", Arc::new(StructArray::new([named("x")].into(), vec![array.clone()], None))),
        ("map", Arc::new(MapArray::new(entry, one(), entries, None, false))),
    ];
    let nested = nested.map(|(name, it)| (Field::new(name, it.data_type().clone(), true), it));
    let (fields, arrays): (Vec<_>, _) = nested.into_iter().chain([(field, array)]).unzip();
    RecordBatch::try_new(Schema::new(fields).into(), arrays).unwrap()
}

#[test]
fn types_come_back_and_only_durations_and_zones_need_a_hint() {
    fn case(array: impl Array + 'static, needs_hint: bool) -> (Field, ArrayRef, bool) {
        (Field::new("c", array.data_type().clone(), true), Arc::new(array), needs_hint)
    }
    let id = || FixedSizeBinaryArray::try_from_iter([[7; 16]].into_iter()).unwrap();
    let (mut uuid, mut json) = (case(id(), false), case(StringArray::from(vec![" 1.10"]), false));
    uuid.0.try_with_extension_type(Uuid).unwrap();
    json.0.try_with_extension_type(Json::default()).unwrap();
    for (field, array, needs_hint) in [
        case(DurationSecondArray::from(vec![5]), true),
        case(DurationMillisecondArray::from(vec![5]), true),
        case(TimestampNanosecondArray::from(vec![5]).with_timezone("Asia/Tokyo"), true),
        case(TimestampMillisecondArray::from(vec![5]).with_timezone("UTC"), false),
        case(UInt64Array::from(vec![u64::MAX]), false),
        case(Time64NanosecondArray::from(vec![5]), false),
        case(id(), false),
        uuid,
        json,
    ] {
        let batch = at_each_depth(field, array);
        let bytes = to_parquet(std::slice::from_ref(&batch), None, &Resources::default());
        assert_eq!(from_parquet(&bytes).unwrap(), batch);
        assert_eq!(String::from_utf8_lossy(&bytes).contains(ARROW_SCHEMA_META_KEY), needs_hint);
    }
}

fn read_with_hint(batch: &RecordBatch, hint: String) -> RecordBatch {
    let entries = vec![KeyValue::new(ARROW_SCHEMA_META_KEY.to_owned(), hint)];
    let properties = WriterProperties::builder().set_key_value_metadata(Some(entries));
    from_parquet(&written_by_arrow_rs(batch, properties.build())).unwrap()
}

#[test]
fn a_hint_counts_only_where_it_agrees_with_what_is_stored() {
    let hint = |name, it| encode_arrow_schema(&Schema::new(vec![Field::new(name, it, true)]));
    let zoned = |unit| DataType::Timestamp(unit, Some("+01:00".into()));
    let (long, seconds) = (|| Arc::new(Int64Array::from(vec![5])), TimeUnit::Second);
    let stamps = TimestampMillisecondArray::from(vec![5]);
    for (array, hint) in [
        (long() as ArrayRef, hint("other", DataType::Duration(seconds))),
        (long(), hint("c", zoned(seconds))),
        (Arc::new(Int32Array::from(vec![5])), hint("c", DataType::Duration(seconds))),
        (Arc::new(stamps.clone()), hint("c", zoned(TimeUnit::Millisecond))),
    ] {
        assert_eq!(read_with_hint(&one_column(array.clone()), hint), one_column(array));
    }
    let batch = one_column(Arc::new(stamps.with_timezone("UTC")));
    let read = read_with_hint(&batch, hint("c", zoned(seconds)));
    assert_eq!(read.column(0).data_type(), &zoned(TimeUnit::Millisecond));
}

#[test]
fn a_damaged_hint_is_ignored() {
    let batch = one_column(Arc::new(StringArray::from(vec!["a"])));
    let sound = encode_arrow_schema(random_batch(&every_shape(), 1).schema_ref());
    let mut rng = fastrand::Rng::with_seed(6);
    for _ in 0..300 {
        let (mut hint, at) = (sound.clone(), rng.usize(..sound.len()));
        hint.replace_range(at..=at, &rng.alphanumeric().to_string());
        assert_eq!(read_with_hint(&batch, hint), batch);
    }
}
