//! Any DDL, folder names and rows, in each SerDe: a batch gives what single rows give, and a row that
//! is written again reads the same.
#![no_main]

use std::collections::BTreeMap;

use libfuzzer_sys::fuzz_target;
use seqmill_core::{Changes, Result};
use seqmill_fuzz::{Choices, LIMITS, safe_line, sow};
use seqmill_hive::{Ddl, DecodeOptions, Decoder, HiveOptions, Table, folders};
use seqmill_schema::{Encodable, Group, Json, JsonText, Scalar, Visitor};
use serde_json::value::RawValue;

fuzz_target!(init: sow(seeds), |data: &[u8]| check(Choices(data)));

const COLUMNS: &str = "a int, b string, c decimal(9,2), d date, e timestamp, f double, g boolean, \
    h map<int,array<varchar(2)>>, i struct<x:tinyint,y:float,z:char(2)>, j binary, k bigint";
const TEXT: &[u8] = b"-12\x01some\\\x01text\x011.50\x012024-02-29\x012024-02-29 10:11:12.5\x01\
    1.5E3\x01true\x011\x03a\x04b\x011\x02NaN\x02c\x01AP8=\x01\\N";
const BINARY: &[u8] =
    b"\xff\x07\x02hi\x02\x01\x0f\x8e\x4d\x46\xe6\x82\x9a\x40\x05\x3f\xf8\0\0\0\0\0\0\x01\0\0\0\x01\0";
const JSON: &[u8] = br#"{"a":1,"B":"\u00e9","c":1.5,"d":"2024-02-29","h":{"1":["a"]},"i":{"x":1}}"#;

/// Each SerDe, with properties and a row.
const SERDES: &[(&str, &str, &[u8])] = &[
    ("lazy.LazySimpleSerDe", "", TEXT),
    ("lazy.LazySimpleSerDe", r"'escape.delim'='\\','serialization.escape.crlf'='true'", TEXT),
    ("lazy.LazySimpleSerDe", "'serialization.encoding'='GBK'", b"1\x01\x81|"),
    ("MultiDelimitSerDe", "'field.delim'='|+|'", b"1|+|a|b|+|2.5"),
    ("lazybinary.LazyBinarySerDe", "", BINARY),
    ("OpenCSVSerde", "'separatorChar'=';'", br#"1;"a;b";c\\;"d""e""#),
    ("JsonSerDe", "", JSON),
    ("org.openx.data.jsonserde.JsonSerDe", "'mapping.k'='T','dots.in.keys'='true'", JSON),
    ("columnar.ColumnarSerDe", "", b"1\x03a\x04b"),
    ("columnar.LazyBinaryColumnarSerDe", "", b"\xe6\x82\x9a\x40\x05"),
];

const STATEMENTS: &[&str] = &[
    "a int comment 'x', `u u` uniontype<int,string>, year int",
    "use db; -- note\nCREATE EXTERNAL TABLE IF NOT EXISTS db.t (a int NOT NULL, u uniontype<int,string>) \
     COMMENT 'c' PARTITIONED BY (year int) CLUSTERED BY (a) SORTED BY (a DESC) INTO 2 BUCKETS \
     SKEWED BY (a) ON (1) STORED AS DIRECTORIES ROW FORMAT DELIMITED FIELDS TERMINATED BY '\\001' \
     ESCAPED BY '\\\\' NULL DEFINED AS '' STORED AS SEQUENCEFILE LOCATION '/t' \
     TBLPROPERTIES ('skip.header.line.count'='1'); /* x */ create table u like t;",
    "+---+\n| createtab_stmt |\n+---+\n| CREATE TABLE `t`( |\n|   `a` int) |\n+---+\n",
];

fn statement((class, properties, _): (&str, &str, &[u8])) -> Vec<u8> {
    let package = if class.starts_with("org.") { "" } else { "org.apache.hadoop.hive.serde2." };
    let format = if class.starts_with("columnar") { "rcfile" } else { "sequencefile" };
    let serde = format!("serde '{package}{class}' with serdeproperties ({properties})");
    format!("create table t ({COLUMNS}) row format {serde} stored as {format}").into()
}

fn seeds() -> Vec<Vec<u8>> {
    let seed = |columnar: bool, ddl: &[u8], row: &[u8]| {
        let path = b"year=20%32/base_0000002/delta_0000003_0000004_0000/HIVE_UNION_SUBDIR_1";
        [&[1, columnar.into(), 0][..], &[0x1e], &[ddl, path, row, row].join(&0x1e)].concat()
    };
    let mut seeds = Vec::new();
    for (number, &serde) in (0..).zip(SERDES) {
        let (columnar, row) = (serde.0.starts_with("columnar"), serde.2);
        seeds.extend([seed(columnar, &[number], row), seed(columnar, &statement(serde), row)]);
    }
    seeds.extend(STATEMENTS.iter().map(|ddl| seed(false, ddl.as_bytes(), b"1\x011\x02a")));
    seeds
}

fn check(mut choices: Choices<'_>) {
    let options = DecodeOptions {
        lenient: choices.flag(),
        columnar: choices.flag(),
        time_zone: choices.pick(&[None, Some("none"), Some("America/Sao_Paulo")]).map(Into::into),
        limits: LIMITS,
    };
    let separator = choices.byte();
    let parts = Vec::from_iter(choices.0.split(|&byte| byte == separator).take(10));
    let [ddl, path, rows @ ..] = &parts[..] else { return };
    for table in tables(ddl).iter().take(2) {
        assert!(table.parquet_ddl("/t").contains("PARQUET"));
        check_folders(table, path, options.lenient);
        let Ok(decoder) = table.decoder(&options) else { continue };
        if options.columnar {
            check_cells(table, &decoder, rows);
        } else {
            check_batch(table, &decoder, rows);
            rows.iter().for_each(|row| check_writing(table, &options, &decoder, row));
        }
    }
}

/// One byte stands for a whole statement, so that most mutations fall on the rows.
fn tables(ddl: &[u8]) -> Vec<Table> {
    if let [_] = ddl {
        let ddl = Ddl::parse(&statement(Choices(ddl).pick(SERDES))).unwrap();
        return vec![ddl.table(None).unwrap()];
    }
    if let Ok(schema) = String::from_utf8_lossy(ddl).parse() {
        return vec![Table::from_options(&HiveOptions {
            schema: Some(schema),
            ..Default::default()
        })];
    }
    let Ok(ddl) = Ddl::parse(ddl) else { return Vec::new() };
    ddl.names().iter().filter_map(|name| ddl.table(Some(name)).ok()).collect()
}

fn check_folders(table: &Table, path: &[u8], lenient: bool) {
    let names = Vec::from_iter(path.split(|&byte| byte == b'/'));
    let superseded = folders::superseded(&names, lenient).unwrap_or_default();
    assert!(superseded.iter().all(|&index| index < names.len()));
    let outer = names.iter().filter(|name| !folders::is_inner(name));
    let (columns, values): (Vec<_>, Vec<_>) =
        outer.filter_map(|name| folders::parse_partition(name)).unzip();
    let Ok(table) = table.clone().partitioned_by(&columns) else { return };
    for (index, (column, value)) in columns.into_iter().zip(values).enumerate() {
        let (mut json, changes) = (Vec::new(), &mut Changes::default());
        let visitor = &mut Json::new(&mut json);
        if table.visit_partition_value(index, value.as_deref(), lenient, visitor, changes).is_ok() {
            safe_line(&json);
        }
        let folder = folders::partition_folder(&column, value.as_deref());
        let value = value.filter(|value| !value.is_empty());
        assert!(!folder.contains(&b'/'));
        assert_eq!(folders::parse_partition(&folder), Some((column, value)));
    }
}

fn check_cells(table: &Table, decoder: &Decoder, cells: &[&[u8]]) {
    for column in 0..table.columns().len() {
        let mut json = Vec::new();
        let listed = Json::new(&mut json).group(Group::List, &mut |mut list| {
            let (cells, changes) = (cells.iter().copied(), &mut Changes::default());
            decoder.decode_cells(column, cells, &mut list, changes).map_err(|(_, error)| error)
        });
        if listed.is_ok() {
            let values: Vec<&RawValue> = serde_json::from_str(safe_line(&json)).unwrap();
            assert_eq!(values.len(), cells.len());
        }
    }
}

fn read(decoder: &Decoder, row: &[u8], changes: &mut Changes) -> Result<String> {
    let mut json = Vec::new();
    Json::new(&mut json).group(Group::Struct, &mut |to| decoder.visit_row(row, to, changes))?;
    Ok(safe_line(&json).to_owned())
}

fn check_batch(table: &Table, decoder: &Decoder, rows: &[&[u8]]) {
    let (columns, mut changes) = (table.columns(), [Changes::default(), Changes::default()]);
    let singly = rows.iter().map_while(|row| read(decoder, row, &mut changes[0]).ok());
    let singly: Vec<BTreeMap<String, Box<RawValue>>> =
        singly.map(|json| serde_json::from_str(&json).unwrap()).collect();

    let (wanted, mut texts) = (Vec::from_iter(0..columns.len()), vec![Vec::new(); columns.len()]);
    let mut visitors = Vec::from_iter(texts.iter_mut().map(Json::new));
    let failure = decoder.decode_rows(rows, &wanted, &mut visitors, &mut changes[1]).err();
    assert_eq!(failure.as_ref().map_or(rows.len(), |(row, _)| *row), singly.len(), "{failure:?}");
    for ((name, _), text) in columns.iter().zip(texts) {
        let expected = Vec::from_iter(singly.iter().map(|row| row[name].get())).join(",");
        assert!(text.starts_with(expected.as_bytes()), "{name}: {expected}");
        assert!(failure.is_some() || text.len() == expected.len(), "{name}: {expected}");
    }
    assert!(failure.is_some() || changes[0] == changes[1], "{changes:?}");
}

fn check_writing(table: &Table, options: &DecodeOptions, decoder: &Decoder, row: &[u8]) {
    let Ok(encoder) = table.encoder(options) else { return };
    let (mut written, changes) = (Vec::new(), &mut Changes::default());
    let Ok(json) = read(decoder, row, changes) else { return };
    let members = JsonText::parse(json.as_bytes()).unwrap().entries().unwrap();
    let (values, mut changed) =
        (Vec::from_iter(members.iter().map(|it| it[1])), Changes::default());
    if encoder.encode_row(&values, false, &mut written, &mut changed).is_ok() && changed.is_empty()
    {
        assert_eq!(read(decoder, &written, changes).unwrap(), json);
    }
    // The fields of a CSV file come as text, which the encoder parses.
    let (mut fields, mut written) = (row.split(|&byte| byte == 1), Vec::new());
    let texts =
        Vec::from_iter(values.iter().map(|_| fields.next().map_or(Scalar::Null, Scalar::Text)));
    if encoder.encode_row(&texts, true, &mut written, changes).is_ok() {
        assert!(!written.contains(&b'\n'));
        read(decoder, &written, changes).unwrap();
    }
}
