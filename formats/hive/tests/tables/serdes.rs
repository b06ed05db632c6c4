//! The SerDes other than the default, and the properties that change rows.

use seqmill_core::{Changes, Result};
use seqmill_hive::{DecodeOptions, HiveOptions, Table};
use seqmill_schema::Json;

use crate::{in_zone, lenient, read, read_with, remedies, table, try_read, with_serde};

const BINARY: &str = "lazybinary.LazyBinarySerDe";
const SIMPLE: &str = "lazy.LazySimpleSerDe";

fn cells(table: &Table, cells: &[&[u8]]) -> Result<String> {
    let decoder = table.decoder(&DecodeOptions { columnar: true, ..DecodeOptions::default() })?;
    let mut out = Vec::new();
    (decoder.decode_cells(
        0,
        cells.iter().copied(),
        &mut Json::new(&mut out),
        &mut Changes::default(),
    ))
    .map_err(|(_, error)| error)?;
    Ok(String::from_utf8_lossy(&out).into_owned())
}

#[test]
fn the_last_column_may_take_the_rest() {
    let table =
        with_serde("a int, b string", SIMPLE, "'serialization.last.column.takes.rest'='true'");
    assert_eq!(read(&table, "1\x01x\x01y"), r#"{"a":1,"b":"x\u0001y"}"#);
    assert_eq!(read(&table, "1"), r#"{"a":1,"b":null}"#);
}

#[test]
fn a_delimiter_may_be_a_number_or_several_characters() {
    let table = with_serde("a int, b int", SIMPLE, "'serialization.format'='-2'");
    assert_eq!(read(&table, b"1\xfe2"), r#"{"a":1,"b":2}"#);
    let table =
        with_serde("a int, b string, c array<int>", "MultiDelimitSerDe", "'field.delim'='|+|'");
    assert_eq!(read(&table, "1|+|a|b|+|2\x023"), r#"{"a":1,"b":"a|b","c":[2,3]}"#);
}

#[test]
fn a_row_is_decoded_before_it_is_cut() {
    let encoded = |name| {
        with_serde(
            "a string, b int",
            SIMPLE,
            &format!("'field.delim'='|', 'serialization.encoding'='{name}'"),
        )
    };
    // The second byte of this character is the delimiter's.
    assert_eq!(read(&encoded("GBK"), b"\x81||7"), r#"{"a":"亅","b":7}"#);
    assert_eq!(read(&encoded("ISO-8859-1"), b"\x80\xe9"), r#"{"a":"\u0080é","b":null}"#);
    assert_eq!(read(&encoded("windows-1252"), b"\x80\xe9"), r#"{"a":"€é","b":null}"#);
    assert!(try_read(&encoded("GBK"), b"a\x81").is_err());
}

#[test]
fn csv_is_read_with_opencsvs_quirks() {
    let table = with_serde("a int, b string, c string", "OpenCSVSerde", "");
    assert_eq!(read(&table, r#"1,"x,""y\"",N"#), r#"{"a":"1","b":"x,\"y\"","c":"N"}"#);
    assert_eq!(read(&table, ","), r#"{"a":"","b":"","c":null}"#);
    assert_eq!(read(&table, ""), r#"{"a":null,"b":null,"c":null}"#);
    assert_eq!(remedies(try_read(&table, r#"1,"open"#)), ["hive_nulls"]);
    assert_eq!(remedies(try_read(&table, "1,2,3,4")), ["hive_nulls"]);
    assert_eq!(remedies(try_read(&table, r"C:\temp")), ["hive_nulls"]);
    let lenient = DecodeOptions { lenient: true, ..DecodeOptions::default() };
    let (row, changes) = read_with(&table, &lenient, br"C:\temp,,\\N").unwrap();
    assert_eq!(row, r#"{"a":"C:temp","b":"","c":"N"}"#);
    assert_eq!(Vec::from_iter(changes.iter()), [("a", 1), ("c", 1)]);
}

#[test]
fn json_keys_are_matched_to_columns() {
    let columns =
        "id bigint, d decimal(22,2), m map<int,date>, s struct<x:array<double>>, raw string";
    let table = with_serde(columns, "org.apache.hive.hcatalog.data.JsonSerDe", "");
    let row = r#"{"other":null, "D":12345678901234567890.1, "_col0":7, "raw":{"a b": [1, "\" "]},
                  "m":{"1":"2024-01-05"}, "s":{"x":[1,null]}}"#;
    assert_eq!(
        read(&table, row),
        r#"{"id":7,"d":"12345678901234567890.10","m":[[1,"2024-01-05"]],"s":{"x":[1.0,null]},"raw":"{\"a b\":[1,\"\\\" \"]}"}"#
    );
    let lenient = DecodeOptions { lenient: true, ..DecodeOptions::default() };
    let (_, changes) = read_with(&table, &lenient, br#"{"other":[1]}"#).unwrap();
    assert_eq!(Vec::from_iter(changes.iter()), [("other", 1)]);
    for misfit in [
        r#"{"other":[1]}"#,
        r#"{"id":1.5}"#,
        r#"{"id":1,"ID":2}"#,
        r#"{"m":[]}"#,
        r#"{"id":1} {}"#,
        "{",
        "",
    ] {
        assert_eq!(remedies(try_read(&table, misfit)), ["hive_nulls"], "{misfit}");
    }
}

#[test]
fn openx_properties_are_followed() {
    let properties = "'mapping.ts'='Time', 'dots.in.keys'='true', 'ignore.malformed.json'='true'";
    let columns = "ts int, a_b int, m map<string,int>";
    let table = with_serde(columns, "org.openx.data.jsonserde.JsonSerDe", properties);
    assert_eq!(
        read(&table, r#"{"time":"1","a.b":2,"m":{"K":3}}"#),
        r#"{"ts":1,"a_b":2,"m":{"k":3}}"#
    );
    assert_eq!(read(&table, "{oops"), r#"{"ts":null,"a_b":null,"m":null}"#);
}

#[test]
fn openx_reads_loose_rows_and_its_own_timestamps() {
    let openx =
        |columns, properties| with_serde(columns, "org.openx.data.jsonserde.JsonSerDe", properties);
    let table = openx("a int, s string, l array<int>", "'ignore.malformed.json'='true'");
    for row in
        [r#"{'a':1,'s':'it\'s "x"','l':[2,,3,],}"#, r#"{a=>1; s="it's \"x\""; l:[2,NULL,3]}"#]
    {
        assert_eq!(read(&table, row), r#"{"a":1,"s":"it's \"x\"","l":[2,null,3]}"#);
    }
    assert_eq!(read(&table, r#"{"a":1,"s"}"#), r#"{"a":null,"s":null,"l":null}"#);
    assert!(read_with(&table, &lenient(), br#"[{"a":1}]"#).is_err());
    assert_eq!(remedies(try_read(&table, r#"{"a":1}{"a":2}"#)), ["hive_nulls"]);

    let table = openx("t timestamp", "");
    let time = |text: &str| try_read(&table, format!(r#"{{"t":{text}}}"#));
    for text in [
        r#""2020-01-01T10:00:00Z""#,
        r#""2020-01-01T15:30:00+05:30""#,
        r#""2020-01-01T04:00:00-0600""#,
        r#""2020-01-01 10:00:00""#,
        "1577872800",
        r#""1577872800000""#,
    ] {
        assert_eq!(time(text).unwrap(), r#"{"t":"2020-01-01 10:00:00"}"#, "{text}");
    }
    assert_eq!(time("-0.5").unwrap(), r#"{"t":"1969-12-31 23:59:59.5"}"#);
    assert_eq!(remedies(time("1.0005")), ["hive_nulls"]);
}

#[test]
fn a_binary_row_may_lack_later_columns_but_not_be_cut() {
    let table = with_serde("a int, b string, c decimal(4,2), d array<smallint>, e int", BINARY, "");
    let row = b"\x0f\x8e\x01\x2c\x02hi\x01\x01\xf1\0\0\0\x04\x02\x02\0\x07";
    assert_eq!(read(&table, row), r#"{"a":300,"b":"hi","c":"-1.50","d":[null,7],"e":null}"#);
    for end in 1..row.len() {
        assert!(read_with(&table, &lenient(), &row[..end]).is_err(), "{end}");
    }
    assert_eq!(remedies(try_read(&table, b"\x21\x01\x02")), ["hive_nulls"]);
}

#[test]
fn a_binary_timestamp_is_shown_in_its_writers_zone() {
    let table = with_serde("t timestamp", BINARY, "");
    let row = b"\x01\xe6\x82\x9a\x40\x05";
    let at = |zone| read_with(&table, &in_zone(zone), row).map(|(json, _)| json);
    assert_eq!(read(&table, row), r#"{"t":"2024-07-01 12:00:00.5"}"#);
    assert_eq!(at("none").unwrap(), read(&table, row));
    assert_eq!(at("America/Los_Angeles").unwrap(), r#"{"t":"2024-07-01 05:00:00.5"}"#);
    assert!(at("Mars/Olympus").is_err());
}

#[test]
fn a_binary_date_before_1582_needs_its_writer_named() {
    let table = with_serde("d date", BINARY, "");
    let row = b"\x01\x85\x0a\xf9\x3b";
    assert_eq!(remedies(try_read(&table, row)), ["time_zone", "time_zone", "hive_nulls"]);
    assert_eq!(read_with(&table, &in_zone("UTC"), row).unwrap().0, r#"{"d":"0001-01-01"}"#);
    assert_eq!(read_with(&table, &in_zone("none"), row).unwrap().0, r#"{"d":"0000-12-30"}"#);
    assert_eq!(
        read(&with_serde("d date", BINARY, "'bucketing_version'='2'"), row),
        r#"{"d":"0000-12-30"}"#
    );
}

#[test]
fn each_columnar_serde_has_its_own_null() {
    let text = with_serde("s string", "columnar.ColumnarSerDe", "");
    assert_eq!(cells(&text, &[b"a", b"", br"\N"]).unwrap(), r#""a","",null"#);
    let binary = table("(s string) stored as rcfile");
    assert_eq!(cells(&binary, &[b"a", b"\xbf", b"", br"\N"]).unwrap(), r#""a","",null,"\\N""#);
}

#[test]
fn a_partition_of_another_format_has_that_formats_default_serde() {
    assert_eq!(read(&with_serde("n int", BINARY, "").in_text(), "12"), r#"{"n":12}"#);
    assert_eq!(read(&table("(n int) stored as rcfile"), "12"), r#"{"n":12}"#);
    assert_eq!(cells(&table("(n int) stored as textfile"), &[b"\x0c"]).unwrap(), "12");
    assert!(remedies(cells(&table("(s string) stored as textfile"), &[br"\N"])).is_empty());
    let undeclared = Table::from_options(&HiveOptions::default()).with_string_columns(1);
    assert_eq!(cells(&undeclared, &[br"\N"]).unwrap(), "null");
    assert_eq!(remedies(cells(&undeclared, &[b"\xbf"])), ["ddl"]);
}
