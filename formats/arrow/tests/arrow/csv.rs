use std::io::Cursor;

use seqmill_arrow::csv::{Dialect, EmptyRows, Reader, Writer};
use seqmill_arrow::{BatchReader, RecordBatch};
use seqmill_core::{ErrorKind, Limits, Resources, Result};
use seqmill_schema::Shape;

use crate::support::{columns_as_json, random_batch, read_all, write_all};

const CLEAN: &str = "name,price\n\"Zoë, \"\"Z\"\"\",007\n\"two\nlines\",1.10\n";

fn read_as(
    text: impl AsRef<[u8]>,
    dialect: Dialect,
    has_header: Option<bool>,
    columns: Option<&[&str]>,
) -> Result<RecordBatch> {
    let columns: Option<Vec<_>> = columns.map(|names| names.iter().map(|&n| n.into()).collect());
    let input = Cursor::new(text.as_ref().to_vec());
    read_all(Reader::open(input, dialect, has_header, columns.as_deref(), &Resources::default())?)
}

fn read(text: impl AsRef<[u8]>) -> Result<RecordBatch> {
    read_as(text, Dialect::default(), None, None)
}

fn shown(batch: Result<RecordBatch>) -> String {
    let batch = batch.unwrap();
    let columns = batch.schema_ref().fields().iter().zip(columns_as_json(&batch));
    columns.map(|(field, values)| format!("{}{values}", field.name())).collect()
}

fn written(batch: &RecordBatch, delimiter: u8, has_header: bool) -> Vec<u8> {
    let writer = Writer::new(Vec::new(), batch.schema(), delimiter, has_header);
    write_all(writer.unwrap(), std::slice::from_ref(batch))
}

fn utf16(text: &str, bytes_of: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(bytes_of).collect()
}

#[test]
fn saved_in_any_way_a_file_gives_the_same_rows() {
    let expected = r#"name["Zoë, \"Z\"","two\nlines"]price["007","1.10"]"#;
    let ends = |end: &str| CLEAN.replace('\n', end).replace(&format!("two{end}"), "two\n");
    let delimited = |by: &str| CLEAN.replace(',', by).replace(&format!("ë{by}"), "ë,");
    let texts = [
        CLEAN.to_owned(),
        CLEAN.trim_end().to_owned(),
        CLEAN.replace("name", " name "),
        format!("\u{feff}{CLEAN}"),
        format!("\n \n{}", ends("\n\n")),
        format!("sep=:\r\n{}", delimited(":")),
        ends("\r\n"),
        ends("\r\r\n"),
        ends("\r"),
        ends(",,\n"),
        delimited(";"),
        delimited("\t"),
        delimited("|"),
    ];
    let encoded = [utf16(CLEAN, u16::to_le_bytes), utf16(CLEAN, u16::to_be_bytes)];
    for text in texts.map(String::into_bytes).into_iter().chain(encoded) {
        assert_eq!(shown(read(&text)), expected, "{}", text.escape_ascii());
    }
}

#[test]
fn what_is_not_syntax_is_data() {
    assert_eq!(shown(read("a;b\n1,5;2,5\n")), r#"a["1,5"]b["2,5"]"#);
    assert_eq!(shown(read("a\tb\nx\ry\t5\" disk\n")), r#"a["x\ry"]b["5\" disk"]"#);
    assert_eq!(shown(read(",a\n0,\n1,\"\"\n")), r#"_c0["0","1"]a[null,""]"#);
    assert_eq!(shown(read("a\n\n\"\"\n")), r#"a[null,""]"#);
    assert_eq!(shown(read("a,b\n")), "a[]b[]");
    assert_eq!(shown(read("")), "");
}

#[test]
fn what_could_be_misread_is_refused_with_its_line_and_cause() {
    let cases: [(&[u8], &str, &str); 17] = [
        (b"a,b\n\"x\ny\",2\n1\n", "line 4", "expected 2 fields"),
        (b"a,b\n1,2,5\n", "line 2", "needs quotes"),
        (b"Sales\n\na;b\n1;2\n", "line 3", "title"),
        (b"Sales,,\n,,\na,b,c\n", "line 1", "title"),
        (b"Sales,\na,b\n", "line 2", "title"),
        (b"a, b\n1, 2\n", "line 1", "space"),
        (b"a,b\n1,2\n3,\"x\n4,y\n", "line 3", "never closed"),
        (b"a,b\n\"x,1\n\"y\",2\n", "line 2", "not closed"),
        (b"a,b\n1, \"x\"\n", "line 2", "space"),
        (b"a,b\nZo\xeb,1\n", "line 2", "not UTF-8"),
        (b"a,b\n\xc3,\xab\n", "line 2", "not UTF-8"),
        (b"a\0,\0b\0", "line 1", "UTF-16"),
        (b"\xff\xfea\0\n\0\0\xd8", "line 2", "not UTF-8"),
        (b"a,b,a\n", "line 1", "twice"),
        (b"a,,c\n", "line 1", "column 2 has no name"),
        (b"1,5;2\n3,5;4\n", "line 1", "could be ',' or ';'"),
        (b"a,b\n,\n", "line 2", "empty_rows"),
    ];
    for (text, line, cause) in cases {
        let message = read(text).unwrap_err().to_string();
        assert!(message.starts_with(line) && message.contains(cause), "{message}");
    }
}

#[test]
fn commas_are_not_read_as_one_column_of_tsv() {
    let tsv = Dialect { delimiter: Some(b'\t'), ..Dialect::default() };
    assert_eq!(
        read_as("a,b\n1,2", tsv, None, None).unwrap_err().remedies()[0].option(),
        "separator"
    );
    assert_eq!(shown(read_as("\"a,b\"\n1,2", tsv, None, None)), r#"a,b["1,2"]"#);
}

#[test]
fn a_row_of_delimiters_is_skipped_or_kept_as_asked() {
    let read =
        |empty_rows| read_as("a,b\n,\n1,2\n", Dialect { delimiter: None, empty_rows }, None, None);
    assert_eq!(shown(read(EmptyRows::Skip)), r#"a["1"]b["2"]"#);
    assert_eq!(shown(read(EmptyRows::Keep)), r#"a[null,"1"]b[null,"2"]"#);
}

#[test]
fn given_names_say_whether_there_is_a_header() {
    let read = |text, has_header| read_as(text, Dialect::default(), has_header, Some(&["a", "b"]));
    for (text, has_header) in [("1,2", None), ("x,y\n1,2", Some(true))] {
        assert_eq!(shown(read(text, has_header)), r#"a["1"]b["2"]"#);
    }
    assert_eq!(shown(read("B ,a\n2,1", None)), r#"b["2"]a["1"]"#);
    assert_eq!(shown(read("a,b", Some(false))), r#"a["a"]b["b"]"#);
    assert_eq!(read("a,c\n1,2", None).unwrap_err().remedies()[0].option(), "has_header");
    assert!(read("1,2,3", None).is_err());
    assert_eq!(shown(read_as("1,2", Dialect::default(), Some(false), None)), r#"_c0["1"]_c1["2"]"#);
}

#[test]
fn any_strings_and_nulls_are_read_back() {
    let dialect = Dialect { delimiter: None, empty_rows: EmptyRows::Keep };
    for (names, delimiter) in [(&["c0"][..], b','), (&["c0", "c1"], b';'), (&["c0", "c1"], b'\t')] {
        let all = random_batch(&vec![Shape::Text; names.len()], 300);
        for (start, has_header) in (0..290).zip([true, false].into_iter().cycle()) {
            let batch = all.slice(start, 10);
            let text = written(&batch, delimiter, has_header);
            let read = read_as(&text, dialect, None, Some(names));
            assert_eq!(read.unwrap(), batch, "{}", text.escape_ascii());
        }
    }
}

#[test]
fn rows_may_cross_any_buffer() {
    let batch = random_batch(&[Shape::Text, Shape::Text], 60_000).slice(300, 19_000);
    let text = String::from_utf8(written(&batch, b',', true)).unwrap();
    let long = "😀".repeat(200_000);
    let read = read(utf16(&format!("{text}x,\"{long}\"\r\n"), u16::to_le_bytes)).unwrap();
    assert!(read.slice(0, 19_000) == batch);
    assert!(columns_as_json(&read.slice(19_000, 1))[1] == format!("[\"{long}\"]"));
}

#[test]
fn typed_values_are_spelled_as_in_json() {
    let shapes = [Shape::Boolean, Shape::Date, Shape::Bytes, Shape::List(Shape::Text.into())];
    let batch = random_batch(&shapes, 320).slice(300, 20);
    let (expected, read) = (columns_as_json(&batch), read(written(&batch, b',', true)).unwrap());
    for (index, fields) in columns_as_json(&read).iter().enumerate() {
        let fields: Vec<String> = serde_json::from_str(fields).unwrap();
        let joined = match shapes[index] {
            Shape::Date | Shape::Bytes => format!("[\"{}\"]", fields.join("\",\"")),
            _ => format!("[{}]", fields.join(",")),
        };
        assert_eq!(joined, expected[index]);
    }
}

#[test]
fn a_field_cannot_be_endless() {
    let text = format!("a,b\nc,d\n\"{}", "x\n".repeat(500_000));
    let resources =
        Resources { limits: Limits { record: 1000, ..Limits::default() }, ..Resources::default() };
    let mut reader =
        Reader::open(Cursor::new(text), Dialect::default(), None, None, &resources).unwrap();
    let error = reader.next_batch().unwrap_err();
    assert!(error.kind() == ErrorKind::Limit && error.message().starts_with("line 3"), "{error}");
}
