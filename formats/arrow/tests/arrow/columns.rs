use std::sync::Arc;

use fastrand::Rng;
use seqmill_arrow::array::StringArray;
use seqmill_arrow::{ArrayRef, ColumnBuilder, TimestampUnit, field, repeat, shape_of, visit_value};
use seqmill_core::{Error, Result};
use seqmill_schema::{Group, Json, Scalar, Shape, Visitor};

use crate::support::{EXACT, MICROS, every_shape, json, value_or_null};

fn built(shape: &Shape, unit: TimestampUnit, value: Scalar<'_>) -> Result<(String, u64)> {
    let mut builder = ColumnBuilder::new(shape, unit);
    builder.scalar(value)?;
    Ok((json(&builder.finish(1)?, &field("c", shape, unit)), builder.take_changed()))
}

#[test]
fn values_of_every_shape_come_back() {
    for (shape, unit) in
        every_shape().into_iter().flat_map(|it| [(it.clone(), MICROS), (it, EXACT)])
    {
        let fill = |out: &mut dyn Visitor| {
            let mut rng = Rng::with_seed(7);
            (0..200).try_for_each(|_| value_or_null(&shape, &mut rng, out))
        };
        let (mut expected, mut builder) = (Vec::new(), ColumnBuilder::new(&shape, unit));
        Json::new(&mut expected).group(Group::List, &mut |out| fill(out)).unwrap();
        fill(&mut builder).unwrap();
        let (array, field) = (builder.finish(200).unwrap(), field("c", &shape, unit));
        array.to_data().validate_full().unwrap();
        assert_eq!(array.data_type(), field.data_type());
        assert_eq!(shape_of(&field).unwrap(), shape);
        assert_eq!(json(&array, &field).as_bytes(), expected, "{shape:?}");
        assert_eq!((builder.len(), builder.size()), (0, 0));
    }
}

#[test]
fn an_exact_column_holds_any_timestamp_and_any_text() {
    let at = |seconds, nanos| (Shape::Timestamp, Scalar::Timestamp { seconds, nanos });
    let text = (Shape::Text, Scalar::Text(b"caf\xe9"));
    for (shape, value) in [at(i64::MIN, 1), at(-1, 999_999_999), at(i64::MAX, 7), text] {
        let shape = Shape::map(shape.clone(), Shape::list(shape));
        let fill = |out: &mut dyn Visitor| {
            out.group(Group::Map, &mut |entry| {
                entry.scalar(value)?;
                entry.group(Group::List, &mut |items| items.scalar(value))
            })
        };
        let (mut expected, mut builder) = (Vec::new(), ColumnBuilder::new(&shape, EXACT));
        Json::new(&mut expected).group(Group::List, &mut |out| fill(out)).unwrap();
        fill(&mut builder).unwrap();
        let field = field("c", &shape, EXACT);
        assert_eq!(shape_of(&field).unwrap(), shape);
        assert_eq!(json(&builder.finish(1).unwrap(), &field).as_bytes(), expected);
    }
    assert!("exact".parse::<TimestampUnit>().is_err());
}

#[test]
fn a_value_that_fails_half_way_leaves_nothing() {
    for item in [Shape::Text, Shape::Any] {
        let shape = Shape::List(item.into());
        let mut builder = ColumnBuilder::new(&shape, MICROS);
        for (text, is_sound) in [(b"a", true), (b"b", false), (b"c", true), (b"d", true)] {
            let outcome = builder.group(Group::List, &mut |items| {
                items.scalar(Scalar::Text(text))?;
                if is_sound { Ok(()) } else { Err(Error::damaged("cut short")) }
            });
            assert_eq!(outcome.is_ok(), is_sound);
        }
        assert!(builder.finish(4).is_err());
        let array = builder.finish(2).unwrap();
        assert_eq!(json(&array, &field("c", &shape, MICROS)), r#"[["a"],["c"]]"#);
    }
}

#[test]
fn nanoseconds_are_kept_cut_or_refused() {
    let at =
        |seconds, unit| built(&Shape::Timestamp, unit, Scalar::Timestamp { seconds, nanos: 1999 });
    assert_eq!(at(-1, MICROS).unwrap_err().remedies()[0].option(), "timestamp_unit");
    let kept = r#"["1969-12-31 23:59:59.000001999"]"#;
    assert_eq!(at(-1, TimestampUnit::Nanos).unwrap(), (kept.into(), 0));
    assert!(at(253_402_300_799, TimestampUnit::Nanos).is_err());
    let cut = r#"["9999-12-31 23:59:59.000001"]"#;
    assert_eq!(at(253_402_300_799, TimestampUnit::CutToMicros).unwrap(), (cut.into(), 1));
    assert!(at(i64::MAX, TimestampUnit::CutToMicros).is_err());
}

#[test]
fn a_number_is_rescaled_exactly_or_refused() {
    let money = |value| built(&Shape::Decimal { precision: 4, scale: 2 }, MICROS, value);
    let decimal = |unscaled, scale| money(Scalar::Decimal { unscaled, scale });
    assert_eq!(money(Scalar::Integer(-7)).unwrap().0, r#"["-7.00"]"#);
    assert_eq!(decimal(1230, 3).unwrap().0, r#"["1.23"]"#);
    assert_eq!(decimal(1234, 3).unwrap_err().message(), r#""1.234" does not fit decimal(4,2)"#);
    assert!(decimal(10_000, 2).is_err());
    assert!(built(&Shape::Integer(8), MICROS, Scalar::Integer(128)).is_err());
}

#[test]
fn text_must_be_utf8_and_a_key_not_null() {
    assert!(built(&Shape::Text, MICROS, Scalar::Text(b"\xe9")).is_err());
    let mut builder = ColumnBuilder::new(&Shape::Map(Shape::Any.into(), Shape::Any.into()), MICROS);
    let error = builder.group(Group::Map, &mut |entries| entries.scalar(Scalar::Null)).unwrap_err();
    assert!(error.message().contains("null key"));
}

#[test]
fn json_loses_no_member_and_no_digit() {
    let column = |text: &str| Arc::new(StringArray::from(vec![text])) as ArrayRef;
    let any = field("c", &Shape::Any, MICROS);
    let text = r#" {"b": 1.10, "a": [1e400, 18446744073709551615], "b": null} "#;
    let expected = r#"[{"b":1.1,"a":[1e400,18446744073709551615],"b":null}]"#;
    assert_eq!(json(&column(text), &any), expected);
    for bad in ["", "{", &format!("{}{}", "[".repeat(999), "]".repeat(999))] {
        assert!(visit_value(&column(bad), &any, 0, &mut Json::new(&mut Vec::new())).is_err());
    }
}

#[test]
fn one_value_is_repeated() {
    let year: ArrayRef = Arc::new(StringArray::from(vec!["2024"]));
    let field = field("year", &Shape::Text, MICROS);
    assert_eq!(json(&repeat(&year, 2).unwrap(), &field), r#"["2024","2024"]"#);
}
