use std::sync::Arc;

use fastrand::Rng;
use seqmill_arrow::array::cast::AsArray;
use seqmill_arrow::array::*;
use seqmill_arrow::arrow_schema::extension::Json;
use seqmill_arrow::arrow_schema::{DataType, TimeUnit};
use seqmill_arrow::{ColumnBuilder, Field, TimestampUnit, TooFine};
use seqmill_arrow::{field, plain_field, retype, wider_field};
use seqmill_core::{Changes, Result};
use seqmill_schema::{NotUtf8, Scalar, Shape, Visitor};

use crate::support::*;

type Column = (ArrayRef, Field);

fn column(array: impl Array + 'static) -> Column {
    let field = Field::new("c", array.data_type().clone(), true);
    (Arc::new(array), field)
}

fn exact(shape: &Shape, values: &[Scalar<'_>]) -> Column {
    let mut builder = ColumnBuilder::new(shape, EXACT);
    values.iter().for_each(|&value| builder.scalar(value).unwrap());
    (builder.finish(values.len()).unwrap(), field("c", shape, EXACT))
}

fn decimals(values: &[i128], precision: u8, scale: i8) -> Column {
    column(
        Decimal128Array::from(values.to_vec()).with_precision_and_scale(precision, scale).unwrap(),
    )
}

/// A list, and a struct, for each value. Those that are not `valid` are null.
fn nested((array, field): &Column, valid: &[bool]) -> [Column; 2] {
    let (field, nulls) = (Arc::new(field.clone()), Some(valid.to_vec().into()));
    let offsets = arrow_buffer::OffsetBuffer::from_lengths(vec![1; array.len()]);
    let lists = ListArray::new(field.clone(), offsets, array.clone(), nulls.clone());
    [column(lists), column(StructArray::new([field].into(), vec![array.clone()], nulls))]
}

fn plain((array, from): &Column, unit: TimestampUnit) -> Result<(Column, Changes)> {
    let (to, mut changes) = (plain_field(from, unit)?, Changes::default());
    let array = retype(array, from, &to, unit, &mut changes)?;
    array.to_data().validate_full().unwrap();
    Ok(((array, to), changes))
}

#[test]
fn any_slice_of_an_exact_column_becomes_what_the_unit_would_have_built() {
    let mut shapes = every_shape();
    let stamps = Shape::fields([("t", Shape::list(Shape::Timestamp))]);
    shapes.push(Shape::map(Shape::Timestamp, stamps));
    for shape in shapes {
        let built = |unit| {
            let (mut builder, mut rng) = (ColumnBuilder::new(&shape, unit), Rng::with_seed(5));
            (0..60).for_each(|_| value_or_null(&shape, &mut rng, &mut builder).unwrap());
            builder.finish(60).unwrap()
        };
        for unit in [MICROS, TimestampUnit::Text, EXACT] {
            for (start, rows) in [(0, 60), (0, 9), (13, 30), (60, 0)] {
                let given = (built(EXACT).slice(start, rows), field("c", &shape, EXACT));
                let expected = (built(unit).slice(start, rows), field("c", &shape, unit));
                assert_eq!(plain(&given, unit).unwrap().0, expected);
            }
        }
        let array = built(MICROS);
        let ((same, _), _) = plain(&(array.clone(), field("c", &shape, MICROS)), MICROS).unwrap();
        assert!(Arc::ptr_eq(&same, &array));
    }
}

#[test]
fn a_value_that_does_not_fit_is_an_error_unless_no_row_has_it() {
    let at = |nanos| Scalar::Timestamp { seconds: 5, nanos };
    let halves = [Scalar::Text(b"a"), Scalar::Text(b"\xc3"), Scalar::Text(b"\xa9")];
    let text = exact(&Shape::Text, &halves);
    let stamps = exact(&Shape::Timestamp, &[at(0), at(1), at(2)]);
    assert!(plain(&text, MICROS).unwrap_err().downcast_ref::<NotUtf8>().is_some());
    assert!(plain(&stamps, MICROS).unwrap_err().downcast_ref::<TooFine>().is_some());
    let [lists, _] = nested(&stamps, &[true, false, true]);
    let (_, changes) = plain(&lists, TimestampUnit::CutToMicros).unwrap();
    assert_eq!(Vec::from_iter(changes.iter()), [("c", 1)]);

    let nanos = column(TimestampNanosecondArray::from(vec![0, 1, 2]));
    for bad in [text, stamps, nanos, decimals(&[1, i128::MAX, 1], 38, 0)] {
        for (array, field) in nested(&bad, &[true; 3]).into_iter().chain([bad.clone()]) {
            let (first, whole) = ((array.slice(0, 1), field.clone()), (array, field));
            assert!(plain(&whole, MICROS).unwrap_err().message().starts_with("column c: "));
            plain(&first, MICROS).unwrap();
        }
        for hidden in nested(&bad, &[true, false, false]) {
            assert_eq!(plain(&hidden, MICROS).unwrap().0.0.null_count(), 2);
        }
    }
}

#[test]
fn meaning_is_kept_at_any_depth() {
    let text = r#" {"a": 1.10} "#;
    let (views, field) = column(StringViewArray::from(vec![text]));
    let [lists, _] = nested(&(views, field.with_extension_type(Json::default())), &[true]);
    let ((lists, to), _) = plain(&lists, MICROS).unwrap();
    assert_eq!(to, seqmill_arrow::field("c", &Shape::list(Shape::Any), MICROS));
    assert_eq!(lists.as_list::<i32>().values().as_string::<i32>().value(0), text);

    let zoned = |unit| DataType::Timestamp(unit, Some("Asia/Tokyo".into()));
    let kept =
        [DataType::UInt64, DataType::Duration(TimeUnit::Second), DataType::Decimal256(50, 2)];
    let changed = [(zoned(TimeUnit::Second), zoned(TimeUnit::Microsecond))];
    for (given, expected) in kept.map(|it| (it.clone(), it)).into_iter().chain(changed) {
        let given = Field::new_large_list("c", Field::new("item", given, false), false);
        let expected = Field::new_list("c", Field::new("element", expected, true), true);
        assert_eq!(plain_field(&given, MICROS).unwrap(), expected);
    }
}

#[test]
fn two_columns_keep_their_values_in_the_wider_type() {
    let at = Scalar::Timestamp { seconds: 1 << 40, nanos: 1 };
    let pairs = [
        (column(NullArray::new(1)), column(Date32Array::from(vec![1])), "Date32"),
        (column(Int8Array::from(vec![-1])), column(UInt8Array::from(vec![255])), "Int16"),
        (column(UInt8Array::from(vec![255])), column(UInt32Array::from(vec![u32::MAX])), "UInt32"),
        (column(Float32Array::from(vec![0.5])), column(Float64Array::from(vec![0.1])), "Float64"),
        (decimals(&[-999], 3, 1), decimals(&[99_999], 9, 1), "Decimal128(9, 1)"),
        (
            exact(&Shape::Text, &[Scalar::Text(b"\xff")]),
            column(StringArray::from(vec!["é"])),
            "Binary",
        ),
        (
            exact(&Shape::Timestamp, &[at]),
            column(TimestampSecondArray::from(vec![1])),
            "Decimal128(38, 0)",
        ),
        (
            column(TimestampSecondArray::from(vec![-1])),
            column(TimestampMillisecondArray::from(vec![1])),
            "Timestamp(ms)",
        ),
        (
            column(Time32SecondArray::from(vec![7])),
            column(Time64NanosecondArray::from(vec![1])),
            "Time64(ns)",
        ),
    ];
    for (a, b, expected) in pairs {
        assert_eq!(wider_field(&a.1, &b.1).unwrap().data_type().to_string(), expected);
        let inside = nested(&a, &[true]).into_iter().zip(nested(&b, &[true]));
        for (a, b) in inside.chain([(a, b)]) {
            let to = wider_field(&a.1, &b.1).unwrap();
            assert_eq!(wider_field(&b.1, &a.1).unwrap(), to);
            for (array, from) in [a, b] {
                let wide = retype(&array, &from, &to, EXACT, &mut Changes::default()).unwrap();
                assert_eq!(json(&wide, &to), json(&array, &from));
            }
        }
    }
}

#[test]
fn a_scale_grows_and_a_struct_gains_fields() {
    let widened = |(array, from): &Column, (_, other): &Column| {
        let to = wider_field(from, other).unwrap();
        json(&retype(array, from, &to, MICROS, &mut Changes::default()).unwrap(), &to)
    };
    let (signed, unsigned) = (Int64Array::from(vec![-1]), UInt64Array::from(vec![u64::MAX]));
    assert_eq!(widened(&column(unsigned), &column(signed)), r#"["18446744073709551615"]"#);
    let long = widened(&decimals(&[10_i128.pow(37)], 38, 0), &decimals(&[], 38, 2));
    assert_eq!(long, format!(r#"["1{}.00"]"#, "0".repeat(37)));
    let (array, field) = column(Int32Array::from(vec![1]));
    let [[_, a], [_, b]] =
        ["a", "b"].map(|name| nested(&(array.clone(), field.clone().with_name(name)), &[true]));
    assert_eq!(widened(&a, &b), r#"[{"a":1,"b":null}]"#);
    assert!(retype(&a.0, &a.1, &b.1, MICROS, &mut Changes::default()).is_err());
}

#[test]
fn types_of_different_meaning_have_no_wider_one() {
    let zoned = DataType::Timestamp(TimeUnit::Microsecond, Some("UTC".into()));
    let shapes = [
        Shape::Text,
        Shape::Bytes,
        Shape::Any,
        Shape::Timestamp,
        Shape::Double,
        Shape::Integer(64),
    ];
    for unit in [MICROS, EXACT] {
        let mut fields = Vec::from_iter(shapes.iter().map(|shape| field("c", shape, unit)));
        fields.push(Field::new("c", zoned.clone(), true));
        for (a, b) in fields.iter().flat_map(|a| fields.iter().map(move |b| (a, b))) {
            assert_eq!(wider_field(a, b).as_ref(), (a == b).then_some(a));
        }
    }
}
