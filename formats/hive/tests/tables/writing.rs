//! The way back, from values to stored rows.

use seqmill_core::{Changes, Result};
use seqmill_hive::{DecodeOptions, Table};
use seqmill_schema::Scalar;

use crate::{in_zone, lenient, read, remedies, table, with_serde};

fn write_with(
    table: &Table,
    options: &DecodeOptions,
    row: &[Scalar<'_>],
    is_line: bool,
) -> Result<Vec<u8>> {
    let mut out = Vec::new();
    table.encoder(options)?.encode_row(row, is_line, &mut out, &mut Changes::default())?;
    Ok(out)
}

fn write(table: &Table, texts: &[&str], is_line: bool) -> Result<Vec<u8>> {
    let row: Vec<_> = texts.iter().map(|text| Scalar::Text(text.as_bytes())).collect();
    write_with(table, &DecodeOptions::default(), &row, is_line)
}

#[test]
fn text_becomes_each_columns_type_in_every_serde() {
    let columns = "a int, b double, c binary, d timestamp, e timestamp, f map<int,array<decimal(3,1)>>, \
                   g struct<x:boolean,y:date>, h int";
    let texts = [
        " 7",
        "-inf",
        "AP8=",
        "1960-01-05",
        "2100-01-05T10:00:00.25Z",
        r#"[[1,[2,null]]]"#,
        r#"{"Y":"2024-01-05"}"#,
        "",
    ];
    let json = r#"{"a":7,"b":"-Infinity","c":"AP8=","d":"1960-01-05 00:00:00","e":"2100-01-05 10:00:00.25","f":[[1,["2.0",null]]],"g":{"x":null,"y":"2024-01-05"},"h":null}"#;
    for class in
        ["lazy.LazySimpleSerDe", "lazybinary.LazyBinarySerDe", "JsonSerDe", "MultiDelimitSerDe"]
    {
        let table = with_serde(columns, class, "'field.delim'='||'");
        assert_eq!(read(&table, write(&table, &texts, false).unwrap()), json, "{class}");
    }
}

#[test]
fn rows_are_spelled_as_hive_spells_them() {
    let table = table("(a double, b map<string,int>, c uniontype<int,string>, d timestamp)");
    let row = write(
        &table,
        &["1e10", r#"{"k":1,"j":null}"#, r#"{"1":"z"}"#, "2024-01-05 1:2:3.50"],
        true,
    );
    assert_eq!(row.unwrap(), b"1.0E10\x01k\x031\x02j\x03\\N\x011\x02z\x012024-01-05 01:02:03.5");
    let binary = with_serde("t timestamp", "lazybinary.LazyBinarySerDe", "");
    let time = [Scalar::Text(b"2024-07-01 05:00:00.5")];
    let row = write_with(&binary, &in_zone("America/Los_Angeles"), &time, false);
    assert_eq!(row.unwrap(), b"\x01\xe6\x82\x9a\x40\x05");
    assert_eq!(
        binary.encoder(&lenient()).unwrap().value_class(),
        "org.apache.hadoop.io.BytesWritable"
    );
}

#[test]
fn a_value_that_hive_would_read_otherwise_is_refused_unless_escapes_hold_it() {
    let columns = "(id int, s string, last int) row format delimited fields terminated by ','";
    let (plain, escaped) = (table(columns), table(&format!(r"{columns} escaped by '\\'")));
    for (text, stored) in [("a,b", r"a\,b"), ("a\r\nb", r"a\r\nb"), (r"\N", r"\\N")] {
        let error = write(&plain, &["1", text, "2"], true).unwrap_err();
        assert!(error.to_string().starts_with("column s:"), "{error}");
        assert_eq!(
            write(&escaped, &["1", text, "2"], true).unwrap(),
            format!("1,{stored},2").as_bytes()
        );
    }
    assert!(write(&plain, &["1", "a\nb", "2"], false).is_ok());
    assert!(write(&table("(a array<string>)"), &[r#"[""]"#], true).is_err());
    let latin = with_serde("s string", "lazy.LazySimpleSerDe", "'serialization.encoding'='latin1'");
    assert_eq!(write(&latin, &["é"], true).unwrap(), b"\xe9");
    assert!(write(&latin, &["€"], true).is_err());
}

#[test]
fn a_value_that_does_not_fit_is_changed_only_on_request() {
    for (column, value, stored) in [
        ("tinyint", Scalar::Integer(300), r"\N"),
        ("int", Scalar::Double(1.5), "1"),
        ("float", Scalar::Double(0.123_456_789_012), "0.12345679"),
        ("double", Scalar::Integer(i64::MAX), "9.223372036854776E18"),
        ("varchar(1)", Scalar::Text(b"ab"), "a"),
        ("date", Scalar::Timestamp { seconds: 1, nanos: 0 }, "1970-01-01"),
        ("struct<a:int>", Scalar::Text(br#"{"a":1,"b":2}"#), "1"),
    ] {
        let table = table(&format!("(c {column})"));
        assert_eq!(
            remedies(write_with(&table, &DecodeOptions::default(), &[value], true)),
            ["hive_nulls"]
        );
        let (encoder, mut out) = (table.encoder(&lenient()).unwrap(), Vec::new());
        let mut changes = Changes::default();
        encoder.encode_row(&[value], true, &mut out, &mut changes).unwrap();
        assert_eq!(out, stored.as_bytes());
        assert_eq!(changes.iter().collect::<Vec<_>>(), [("c", 1)]);
    }
}

#[test]
fn csv_holds_a_null_only_at_the_end_of_a_row() {
    let table = with_serde("a string, b string", "OpenCSVSerde", "");
    let write = |options, row: [Scalar<'_>; 2]| write_with(&table, &options, &row, true);
    let text = Scalar::Text(br#"a"\"#);
    assert_eq!(write(DecodeOptions::default(), [text, Scalar::Null]).unwrap(), br#""a""\\""#);
    assert_eq!(remedies(write(DecodeOptions::default(), [Scalar::Null, text])), ["hive_nulls"]);
    assert_eq!(write(lenient(), [Scalar::Null, Scalar::Integer(1)]).unwrap(), br#""","1""#);
}

#[test]
fn an_rcfile_is_not_written() {
    assert!(table("(a int) stored as rcfile").encoder(&DecodeOptions::default()).is_err());
}
