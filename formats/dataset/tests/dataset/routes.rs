//! Awkward rows, sent through every pair of formats. Each route gives the same rows or an error.

use std::collections::BTreeMap;
use std::sync::Arc;

use fastrand::Rng;
use seqmill_arrow::{ColumnBuilder, RecordBatch, Schema, TimestampUnit, TooFine, field};
use seqmill_core::{Error, Result};
use seqmill_dataset::{Format, ReadOptions};
use seqmill_hive::Table;
use seqmill_schema::{Scalar, Shape, Visitor};

use crate::awkward::{self, TYPES, pick};
use crate::support::*;

const FORMATS: [&str; 7] = ["csv", "tsv", "json", "parquet", "arrow", "seq", "txt"];

/// `ROUTE_SEEDS=5000` tries more.
fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("ROUTE_SEEDS").map_or(40, |count| count.parse().unwrap())
}

fn format_of(extension: &str) -> Format {
    Format::from_path(format!("a.{extension}").as_ref()).unwrap()
}

fn awkward_batch(columns: &[(String, Shape)], may_be_null: bool, rng: &mut Rng) -> RecordBatch {
    let (rows, opens_with_names) = (rng.usize(1..5), rng.u8(..4) == 0);
    let array = |(name, shape): &(String, Shape)| {
        let mut builder = ColumnBuilder::new(shape, TimestampUnit::Exact);
        for row in 0..rows {
            match shape {
                Shape::Text if row == 0 && opens_with_names => {
                    builder.scalar(Scalar::Text(name.as_bytes()))
                }
                _ if may_be_null => awkward::visit(shape, rng, &mut builder),
                _ => awkward::visit_value(shape, rng, &mut builder),
            }
            .unwrap();
        }
        builder.finish(rows).unwrap()
    };
    let arrays = columns.iter().map(array).collect();
    let fields = columns.iter().map(|(name, shape)| field(name, shape, TimestampUnit::Exact));
    RecordBatch::try_new(Arc::new(Schema::new(Vec::from_iter(fields))), arrays).unwrap()
}

/// How often each route has brought the rows back.
#[derive(Default)]
struct Tally(BTreeMap<[&'static str; 2], u64>);

impl Tally {
    /// `may_fail` says whether an error is one that the formats cannot avoid.
    fn judge(
        &mut self,
        route: [&'static str; 2],
        sent: &RecordBatch,
        back: Result<Vec<String>>,
        may_fail: impl Fn(&Error) -> bool,
        case: &str,
    ) {
        let (sent, count) = (as_json(sent), self.0.entry(route).or_default());
        match back {
            Ok(back) => assert_eq!(back, sent, "{case} through {route:?}"),
            Err(error) => {
                return assert!(may_fail(&error), "{case} through {route:?}: {error:#}\n{sent:#?}");
            }
        }
        *count += 1;
    }

    fn assert_that_many_arrived(&self) {
        assert_eq!(self.0.len(), FORMATS.len().pow(2));
        assert!(self.0.values().all(|&count| count >= seeds().end / 5), "{:?}", self.0);
    }
}

#[test]
fn rows_come_back_from_every_pair_of_formats() {
    let mut tally = Tally::default();
    for seed in seeds() {
        let (mut rng, folder) = (Rng::with_seed(seed), Folder::new());
        let columns =
            (0..rng.usize(1..4)).map(|place| format!("c{place} {}", pick(&mut rng, TYPES)));
        let schema = Vec::from_iter(columns).join(", ");
        let table = Table::from_options(&with_schema(&schema).decoding.hive.unwrap());
        let sent = awkward_batch(&table.columns(), true, &mut rng);
        for first in FORMATS {
            let written = || {
                let dataset = folder.supply(sent.clone(), with_schema(&schema));
                folder.write(&dataset, &format!("{first}.{first}"), None)
            };
            let has_written = written().is_ok();
            for second in FORMATS {
                let ([from, to], name) =
                    ([first, second].map(format_of), format!("{first}-{second}.{second}"));
                let is_table = !from.is_rows() || !to.is_rows();
                // Typed rows need no schema on their way, and text needs none to stay text.
                let keeps_types =
                    !from.is_lines() || (to.is_lines() && (first == "json") == (second == "json"));
                let told = if !is_table && keeps_types && rng.bool() {
                    plain()
                } else {
                    with_schema(&schema)
                };
                let part_size = rng.bool().then_some(1);
                let back = if has_written { Ok(()) } else { written() }
                    .and_then(|()| {
                        folder.write(
                            &folder.open(&format!("{first}.{first}"), told)?,
                            &name,
                            part_size,
                        )
                    })
                    .and_then(|()| rows(&folder.open(&name, with_schema(&schema))?));
                // Hive's delimited rows cannot hold every value, no unit holds every timestamp, and
                // CSV cannot tell a row of nulls from a spreadsheet's empty one.
                let may_fail = |error: &Error| {
                    is_table
                        || error.downcast_ref::<TooFine>().is_some()
                        || error
                            .remedies()
                            .iter()
                            .any(|it| ["timestamp_unit", "empty_rows"].contains(&it.option()))
                };
                tally.judge(
                    [first, second],
                    &sent,
                    back,
                    may_fail,
                    &format!("seed {seed}, {schema}"),
                );
            }
        }
    }
    tally.assert_that_many_arrived();
}

#[test]
fn keys_and_values_come_back_from_every_pair_of_formats() {
    const CLASSES: &[(&str, Shape)] = &[
        ("text", Shape::Text),
        ("text", Shape::Text),
        ("bytes", Shape::Bytes),
        ("long", Shape::Integer(64)),
        ("double", Shape::Double),
        ("boolean", Shape::Boolean),
        ("null", Shape::Null),
    ];
    let mut tally = Tally::default();
    for seed in seeds() {
        let (mut rng, folder) = (Rng::with_seed(seed), Folder::new());
        let key = &CLASSES[rng.usize(..CLASSES.len())];
        let value = &CLASSES[rng.usize(..CLASSES.len() - usize::from(key.0 == "null"))];
        let sides =
            [("key", key), ("value", value)].into_iter().filter(|(_, side)| side.0 != "null");
        let columns = Vec::from_iter(sides.map(|(name, side)| (name.to_owned(), side.1.clone())));
        let (sent, mut classes) =
            (awkward_batch(&columns, false, &mut rng), ReadOptions::default());
        (classes.pairs.key_class, classes.pairs.value_class) =
            (Some(key.0.into()), Some(value.0.into()));
        folder.write(&folder.supply(sent.clone(), plain()), "start.seq", None).unwrap();
        for (first, second) in
            FORMATS.into_iter().flat_map(|first| FORMATS.map(|second| (first, second)))
        {
            let names = [
                "start.seq".into(),
                format!("{first}-{second}-1.{first}"),
                format!("{first}-{second}-2.{second}"),
                format!("{first}-{second}.seq"),
            ];
            let back = names.array_windows().try_for_each(|[from, to]: &[String; 2]| {
                let is_text = Format::from_path(from.as_ref()).unwrap().is_lines();
                folder.write(
                    &folder.open(from, if is_text { classes.clone() } else { plain() })?,
                    to,
                    None,
                )
            });
            let back = back.and_then(|()| rows(&folder.open(&names[3], plain())?));
            let case = format!("seed {seed}, {} and {}", key.0, value.0);
            tally.judge([first, second], &sent, back, |_| first == "txt" || second == "txt", &case);
        }
    }
    tally.assert_that_many_arrived();
}
