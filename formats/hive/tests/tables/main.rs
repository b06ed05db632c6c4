//! Tables through the crate's public interface. `tests/hive` has Hive itself judge the same rules.

mod batches;
mod ddl;
mod description;
mod folders;
mod serdes;
mod values;
mod writing;

use seqmill_core::{Changes, Result};
use seqmill_hive::{Ddl, DecodeOptions, Table};
use seqmill_schema::{Group, Json, Visitor};

const SERDE2: &str = "org.apache.hadoop.hive.serde2";

/// `rest` is all that follows the name in `CREATE TABLE`.
fn try_table(rest: &str) -> Result<Table> {
    Ddl::parse(format!("create table t {rest}").as_bytes())?.table(None)
}

fn table(rest: &str) -> Table {
    try_table(rest).expect("the table is supported")
}

fn with_serde(columns: &str, class: &str, properties: &str) -> Table {
    let class = if class.starts_with("org.") { class.into() } else { format!("{SERDE2}.{class}") };
    table(&format!("({columns}) row format serde '{class}' with serdeproperties ({properties})"))
}

fn lenient() -> DecodeOptions {
    DecodeOptions { lenient: true, ..DecodeOptions::default() }
}

fn in_zone(zone: &str) -> DecodeOptions {
    DecodeOptions { time_zone: Some(zone.into()), ..DecodeOptions::default() }
}

/// The row as JSON, and what was changed.
fn read_with(table: &Table, options: &DecodeOptions, row: &[u8]) -> Result<(String, Changes)> {
    let (decoder, mut out, mut changes) = (table.decoder(options)?, Vec::new(), Changes::default());
    Json::new(&mut out).group(Group::Struct, &mut |to| decoder.visit_row(row, to, &mut changes))?;
    Ok((String::from_utf8_lossy(&out).into_owned(), changes))
}

fn try_read(table: &Table, row: impl AsRef<[u8]>) -> Result<String> {
    read_with(table, &DecodeOptions::default(), row.as_ref()).map(|(json, _)| json)
}

fn read(table: &Table, row: impl AsRef<[u8]>) -> String {
    try_read(table, row).expect("the row fits")
}

/// The options that an error offers.
fn remedies<T: std::fmt::Debug>(result: Result<T>) -> Vec<String> {
    let error = result.expect_err("it is refused");
    error.remedies().iter().map(|remedy| remedy.option().to_owned()).collect()
}
