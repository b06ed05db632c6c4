//! Arrow types that other programs write, and that we never make.

use std::sync::Arc;

use seqmill_arrow::array::types::{Int8Type, Int32Type};
use seqmill_arrow::array::*;
use seqmill_arrow::arrow_schema::{DataType, TimeUnit};
use seqmill_arrow::{TimestampUnit, plain_field, retype, shape_of};
use seqmill_core::{Changes, Resources};

use crate::support::{columns_as_json, from_parquet, json, one_column, to_parquet};

#[test]
fn they_keep_their_values_when_visited_retyped_or_written() {
    fn case(array: impl Array + 'static, json: &str) -> (ArrayRef, &str) {
        (Arc::new(array), json)
    }
    let lists = || [Some([Some(1), None]), None, Some([Some(3), Some(4)])];
    let cases = [
        case(UInt8Array::from(vec![255]), "[255]"),
        case(UInt32Array::from(vec![u32::MAX]), "[4294967295]"),
        case(UInt64Array::from(vec![u64::MAX]), r#"["18446744073709551615"]"#),
        case(LargeStringArray::from(vec!["a"]), r#"["a"]"#),
        case(
            StringViewArray::from(vec![Some("more than twelve"), None]),
            r#"["more than twelve",null]"#,
        ),
        case(
            DictionaryArray::<Int8Type>::from_iter([Some("a"), None, Some("a")]),
            r#"["a",null,"a"]"#,
        ),
        case(Date64Array::from(vec![-86_400_000]), r#"["1969-12-31"]"#),
        case(
            TimestampSecondArray::from(vec![60]).with_timezone("+01:00"),
            r#"["1970-01-01 00:01:00"]"#,
        ),
        case(TimestampMillisecondArray::from(vec![-1]), r#"["1969-12-31 23:59:59.999"]"#),
        case(Time32SecondArray::from(vec![36_000]), r#"["10:00:00"]"#),
        case(Time64NanosecondArray::from(vec![1_500_000_000]), r#"["00:00:01.5"]"#),
        case(DurationMillisecondArray::from(vec![-1500]), r#"["-1.500"]"#),
        case(
            LargeListArray::from_iter_primitive::<Int32Type, _, _>(lists()).slice(1, 2),
            "[null,[3,4]]",
        ),
        case(
            FixedSizeListArray::from_iter_primitive::<Int32Type, _, _>(lists(), 2).slice(1, 2),
            "[null,[3,4]]",
        ),
    ];
    for (array, expected) in cases {
        let batch = one_column(array.clone());
        let field = batch.schema_ref().field(0);
        assert_eq!(json(&array, field), expected);
        let plain = plain_field(field, TimestampUnit::Micros).unwrap();
        let retyped = retype(&array, field, &plain, TimestampUnit::Micros, &mut Changes::default());
        assert_eq!(json(&retyped.unwrap(), &plain), expected);
        let read = from_parquet(&to_parquet(&[batch], None, &Resources::default())).unwrap();
        assert_eq!(columns_as_json(&read), [expected]);
        if let DataType::Timestamp(TimeUnit::Second, _) = array.data_type() {
            assert!(matches!(read.column(0).data_type(), DataType::Timestamp(_, Some(_))));
        }
    }
}

#[test]
fn one_that_has_no_shape_is_refused_by_name() {
    let batch = one_column(Arc::new(IntervalYearMonthArray::from(vec![1])));
    let error = shape_of(batch.schema_ref().field(0)).unwrap_err();
    assert_eq!(error.message(), "column c: the Arrow type Interval(YearMonth) is not supported");
}
