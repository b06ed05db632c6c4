//! Any text as JSON or CSV, with or without a schema: rows that are read come back from our own JSON.
#![no_main]

use std::path::PathBuf;

use libfuzzer_sys::fuzz_target;
use seqmill_core::Result;
use seqmill_dataset::{Dataset, Format, ReadOptions, WriteOptions};
use seqmill_fuzz::{folder, resources, save, sow};
use seqmill_hive::HiveOptions;
use seqmill_storage::Storage;

const SCHEMAS: [Option<&str>; 4] = [
    None,
    Some("a timestamp, b decimal(38,2)"),
    Some("a date, b float"),
    Some("a map<int,array<binary>>, b struct<c:char(2),d:double>"),
];

fuzz_target!(init: sow(seeds), |data: &[u8]| check(data));

fn seeds() -> Vec<Vec<u8>> {
    let texts: [&[u8]; 6] = [
        b"\0[{\"a\":1.5,\"b\":\"\\u00e9\"},\n{\"b\":{\"base64\":\"/w==\"},\"c\":[1]}]",
        b"\x01a;b\r\n\"x\"\"\";\r\n",
        b"\x02{\"a\":\"2024-01-31T12:00:00.5Z\",\"b\":1e3}",
        b"\x03b,a,\n-1.50,1/31/2024 1:02 pm,\n",
        b"\x05\"Jan 31, 2024\",16777216\n",
        b"\x06{\"a\":{\"1\":[\"YQ==\",null]},\"b\":{\"c\":\"x \",\"d\":\"NaN\"}}",
    ];
    texts.map(Vec::from).to_vec()
}

fn check(data: &[u8]) {
    let Some((&choice, text)) = data.split_first() else { return };
    let (name, schema) =
        (["in.json", "in.csv"][usize::from(choice % 2)], SCHEMAS[usize::from(choice / 2 % 4)]);
    let Ok(first) = as_json(save(name, text), schema) else { return };
    // A number may be spelled longer than it came, and then pass a limit.
    if first.len() < 100_000 && !first.is_empty() {
        let second = as_json(save("again.json", &first), schema).unwrap();
        assert_eq!(first.escape_ascii().to_string(), second.escape_ascii().to_string());
    }
}

fn as_json(input: PathBuf, schema: Option<&str>) -> Result<Vec<u8>> {
    let (mut reading, output) = (ReadOptions::default(), folder().join("out.json"));
    let table =
        |columns: &str| HiveOptions { schema: columns.parse().ok(), ..HiveOptions::default() };
    reading.decoding.hive = schema.map(table);
    let writing =
        WriteOptions { format: Format::Json, is_intermediate: true, ..WriteOptions::default() };
    let _ = std::fs::remove_file(&output);
    Dataset::open(&[input], reading, &Storage::default(), &resources())?
        .write_to(&output, &writing)?;
    Ok(std::fs::read(output)?)
}
