//! JSON as people save it.

use crate::support::*;

const ROWS: [&str; 2] = [r#"{"id":1,"name":"Zoë {\"}"}"#, r#"{"id":2,"name":null}"#];

#[test]
fn the_layout_of_a_file_makes_no_difference() {
    let pretty = "[\r\n  {\r\n    \"id\": 1,\r\n    \"name\": \"Zo\\u00eb {\\\"}\"\r\n  },\r\n  {\"id\": 2}\r\n]\r\n";
    let utf16 = format!("\u{feff}{pretty}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        ROWS.join("\n"),
        ROWS.concat(),
        format!("\u{feff}{}\r\n\r\n", ROWS.join("\r\n")),
        pretty.into(),
    ];
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        assert_eq!(Folder::new().read("a.json", bytes, plain()).unwrap(), ROWS);
    }
}

#[test]
fn a_column_gets_a_type_that_changes_no_value() {
    for values in [
        ["1", "\"1\""],
        ["9007199254740993", "0.5"],
        ["0.1234567890123456789", "1"],
        ["[1]", "{\"b\":2}"],
    ] {
        let written = values.map(|value| format!(r#"{{"a":{value}}}"#));
        assert_eq!(Folder::new().read("a.json", written.join("\n"), plain()).unwrap(), written);
    }
}

#[test]
fn a_fault_is_reported_with_its_line() {
    let faults = [
        ("{\"a\":1}\n{\"a\":2\n{\"a\":3}\n", "line 2"),
        ("{\"a\":1}\n{\"a\":1,\"a\":2}\n", "twice"),
        ("[{\"a\":1},\n", "never closed"),
        ("{\"a\":1}\n\n7\n", "line 3"),
    ];
    for (text, cause) in faults {
        assert_fails(Folder::new().read("a.json", text, plain()), cause);
    }
}

#[test]
fn a_key_that_names_no_column_is_refused_or_counted() {
    let (folder, mut options) = (Folder::new(), with_schema("id int"));
    assert_fails(folder.read("a.json", ROWS.join("\n"), options.clone()), "'name'");
    options.decoding.hive_nulls = true;
    let summary =
        folder.open("a.json", options).unwrap().scan_batches(true, |_, _| Ok(())).unwrap();
    assert_eq!(Vec::from_iter(summary.changes.iter()), [("name", 1)]);
}

#[test]
fn pythons_numbers_that_are_not_finite_are_doubles() {
    let text = r#"{"a": NaN, "b": [1,-Infinity], "c": "NaN"} {"a": Infinity} {"a": 0.5}"#;
    let folder = Folder::new();
    let found =
        folder.read("a.json", text, with_schema("a double, b array<float>, c string")).unwrap();
    assert_eq!(found[0], r#"{"a":"NaN","b":[1.0,"-Infinity"],"c":"NaN"}"#);
    let schema = folder.open("a.json", plain()).unwrap().batches().unwrap().schema().clone();
    assert_eq!(
        [0, 2].map(|column| schema.field(column).data_type().to_string()),
        ["Float64", "Utf8"]
    );
}
