//! A value reaches a declared type in the same way from every format.

use std::sync::Arc;

use seqmill_arrow::array::builder::{ListBuilder, StringBuilder};
use seqmill_arrow::array::{Float64Array, Int64Array, ListArray, StringArray};
use seqmill_arrow::{ArrayRef, RecordBatch};
use seqmill_core::Result;

use crate::support::*;

fn typed(array: impl seqmill_arrow::array::Array + 'static, ty: &str) -> Result<Vec<String>> {
    let batch = RecordBatch::try_from_iter([("a", Arc::new(array) as ArrayRef)]).unwrap();
    rows(&Folder::new().supply(batch, with_schema(&format!("a {ty}"))))
}

/// What text becomes in a column of this type, which CSV, JSON and typed rows must agree on.
fn cast(text: &str, ty: &str) -> Option<String> {
    let (folder, options) = (Folder::new(), with_schema(&format!("a {ty}")));
    let outcomes = [
        folder.read("a.csv", format!("a\n\"{text}\"\n"), options.clone()),
        folder.read("a.json", format!(r#"{{"a":"{text}"}}"#), options),
        typed(StringArray::from(vec![text]), ty),
    ];
    let [csv, json, arrow] =
        outcomes.map(|rows| Some(rows.ok()?.concat()[5..].trim_end_matches('}').to_owned()));
    assert_eq!((&csv, &json), (&arrow, &arrow), "{text} as {ty}");
    csv
}

#[test]
fn a_number_keeps_its_digits_or_is_refused() {
    assert_eq!(cast("9007199254740993", "double"), None);
    assert_eq!(cast("9007199254740993", "bigint").unwrap(), "9007199254740993");
    assert_eq!(cast(&"9".repeat(39), "decimal(38,0)"), None);
    assert_eq!(cast("1.005", "decimal(5,2)"), None);
    assert_eq!(cast("128", "tinyint"), None);
    assert_eq!(cast("1e400", "double"), None);
    assert!(typed(Int64Array::from(vec![(1 << 53) + 1]), "double").is_err());
    assert!(
        Folder::new().read("a.json", r#"{"a":9007199254740993}"#, with_schema("a double")).is_err()
    );
    assert!(typed(Float64Array::from(vec![1.5]), "int").is_err());
    assert_eq!(typed(Float64Array::from(vec![2.0]), "int").unwrap(), [r#"{"a":2}"#]);
}

#[test]
fn a_date_is_read_if_it_has_one_reading() {
    for text in [
        "2024-01-31",
        "2024/01/31",
        "31 Jan 2024",
        "Jan 31, 2024",
        "31.01.2024",
        "1/31/2024",
        "2024-01-31 00:00:00",
    ] {
        assert_eq!(cast(text, "date").unwrap(), r#""2024-01-31""#, "{text}");
    }
    for text in ["20-01-02", "01/02/2024", "2024-02-30", "2024-01-31 12:00:00"] {
        assert_eq!(cast(text, "date"), None, "{text}");
    }
    let error = Folder::new().read("a.csv", "a\n01/02/2024\n", with_schema("a date")).unwrap_err();
    assert!(error.remedies().iter().all(|remedy| remedy.option() != "hive_nulls"), "{error:#}");
}

#[test]
fn char_and_varchar_have_one_rule() {
    assert_eq!(cast("ab   ", "char(5)").unwrap(), r#""ab""#);
    assert_eq!(cast("abc", "varchar(2)"), None);
}

#[test]
fn typed_text_keeps_its_bytes_as_binary_data_at_any_depth() {
    let mut lists = ListBuilder::new(StringBuilder::new());
    lists.append_value([Some("abcd")]);
    let lists: ListArray = lists.finish();
    assert_eq!(typed(StringArray::from(vec!["abcd"]), "binary").unwrap(), [r#"{"a":"YWJjZA=="}"#]);
    assert_eq!(typed(lists, "array<binary>").unwrap(), [r#"{"a":["YWJjZA=="]}"#]);
}

#[test]
fn only_a_table_refuses_what_hive_would_not_read_back() {
    let (folder, options) = (Folder::new(), with_schema("a array<string>"));
    let written = [r#"{"a":[null]}"#, r#"{"a":[""]}"#];
    assert_eq!(folder.read("a.json", written.join("\n"), options.clone()).unwrap(), written);
    assert_fails(
        folder.write(&folder.open("a.json", options).unwrap(), "t.seq", None),
        "read back",
    );
}
