//! Comparing two datasets as multisets of typed rows.

use std::collections::BTreeSet;
use std::fmt;

use seqmill_arrow::{RecordBatch, TimestampUnit, visit_value};
use seqmill_core::{Changes, Error, Printable, Record, RecordSource, Result};
use seqmill_dataset::{Dataset, refuse_unheeded};
use seqmill_schema::{Group, Json, Visitor};
use seqmill_spill::{SortOptions, Sorter};
use seqmill_storage::Scratch;
use seqmill_writable::Writable;

use crate::row_digest::{RowDigest, row_hashes};

/// How many of the rows that differ are shown for each side.
const SHOWN: usize = 10;

/// How two datasets differ. It displays as `seqdump --diff` prints it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Difference {
    /// The number of rows on each side.
    pub rows: [u64; 2],
    /// The columns that only that side has. If there are any, the rows are not compared.
    pub columns: [Vec<String>; 2],
    /// How many rows of each side the other lacks. A row that comes twice counts twice.
    pub unmatched: [u64; 2],
    /// The first of those rows, as JSON.
    pub examples: [Vec<String>; 2],
    /// The values of each side that were changed to fit the declared columns, and so prove nothing.
    /// Those of a Hive table's own files do not count if the other side is a copy of that table.
    pub changes: [Changes; 2],
}

impl Difference {
    /// Whether the two hold the same rows.
    pub fn is_empty(&self) -> bool {
        self.unmatched == [0, 0]
            && self.columns.iter().all(Vec::is_empty)
            && self.changes.iter().all(Changes::is_empty)
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_empty() {
            return writeln!(f, "the same {} rows", self.rows[0]);
        }
        for (side, (name, mark)) in [("first", '<'), ("second", '>')].into_iter().enumerate() {
            if !self.columns[side].is_empty() {
                writeln!(
                    f,
                    "only the {name} has the columns {}",
                    Printable::new(&self.columns[side].join(", "))
                )?;
            }
            if self.unmatched[side] > 0 {
                writeln!(
                    f,
                    "{} of the {name}'s {} rows are not in the other",
                    self.unmatched[side], self.rows[side]
                )?;
            }
            if !self.changes[side].is_empty() {
                writeln!(f, "the {name} was not compared as it is stored: {}", self.changes[side])?;
            }
            self.examples[side].iter().try_for_each(|row| writeln!(f, "{mark} {row}"))?;
        }
        Ok(())
    }
}

/// Compares the rows of two datasets of any formats, with their partition values, in any order.
///
/// Equal datasets are read once. Others are read twice more, and the hashes of their rows are sorted
/// in `scratch`.
pub fn diff(sides: [&Dataset; 2], scratch: Scratch) -> Result<Difference> {
    let resources = sides[0].resources().with_memory(sides[0].resources().memory / 2);
    let [first, second] = sides.map(|side| {
        let exact = side.with_resources(resources.clone()).with_options(|it| {
            if it.timestamp_unit != TimestampUnit::CutToMicros {
                it.timestamp_unit = TimestampUnit::Exact;
            }
        });
        exact.with_pipes_saved()?.with_fixed_columns()
    });
    let sides = [first?, second?];
    let names = column_names(&sides)?;
    let idle =
        sides[0].unheeded().into_iter().filter(|option| sides[1].unheeded().contains(option));
    refuse_unheeded(idle, "to either input")?;
    let only = |side: usize| {
        names[side].iter().filter(|name| !names[1 - side].contains(name)).cloned().collect()
    };
    let mut difference = Difference { columns: [only(0), only(1)], ..Difference::default() };
    if !difference.is_empty() {
        return Ok(difference);
    }
    let hashes = |side: usize, batch: &RecordBatch| row_hashes::<true>(batch, &names[side]);
    let mut digests = [RowDigest::default(); 2];
    for (side, digest) in digests.iter_mut().enumerate() {
        difference.changes[side] = for_each_batch(&sides[side], |batch, _| {
            hashes(side, batch).map(|hashes| *digest += RowDigest::of_hashes(&hashes))
        })?;
    }
    for (side, other) in [(0, 1), (1, 0)] {
        if sides[side].is_stored_table() && !sides[other].is_stored_table() {
            difference.changes[side] = Changes::default();
        }
    }
    difference.rows = digests.map(|digest| digest.rows);
    if digests[0] == digests[1] {
        return Ok(difference);
    }

    let options = SortOptions { order: i64::order(), ..SortOptions::default() };
    let mut sorter = Sorter::new(options, scratch, &resources)?;
    for (side, dataset) in sides.iter().enumerate() {
        for_each_batch(dataset, |batch, first| {
            hashes(side, batch)?.into_iter().zip(first..).try_for_each(|(hash, row)| {
                sorter.push(
                    0,
                    Record::new(&hash.to_be_bytes(), &(2 * row + side as u64).to_be_bytes()),
                )
            })
        })?;
    }
    let unmatched = find_unmatched(sorter.finish()?.merge(0)?, &mut difference.unmatched)?;
    for ((dataset, rows), examples) in sides.iter().zip(unmatched).zip(&mut difference.examples) {
        if !rows.is_empty() {
            for_each_batch(dataset, |batch, first| {
                let mut here = rows.range(first..first + batch.num_rows() as u64);
                here.try_for_each(|row| {
                    as_json(batch, (row - first) as usize).map(|line| examples.push(line))
                })
            })?;
        }
    }
    match difference.unmatched == [0, 0] {
        true => Err(Error::conflict("an input changed while it was compared")),
        false => Ok(difference),
    }
}

/// What each side's columns are matched by. Letter case counts only where it tells two apart, and
/// columns of one name are matched in their order.
fn column_names(sides: &[Dataset; 2]) -> Result<[Vec<String>; 2]> {
    let schemas = [sides[0].schema(true)?, sides[1].schema(true)?];
    let names =
        schemas.each_ref().map(|it| Vec::from_iter(it.fields().iter().map(|field| field.name())));
    let mut alike = BTreeSet::new();
    for side in &names {
        let mut seen = BTreeSet::new();
        alike.extend(
            side.iter().map(|name| name.to_lowercase()).filter(|name| !seen.insert(name.clone())),
        );
    }
    Ok(names.map(|side| {
        let key = |(place, &name): (usize, &&String)| match name.to_lowercase() {
            lower if !alike.contains(&lower) => lower,
            _ => match side[..place].iter().filter(|&&other| other == name).count() {
                0 => name.clone(),
                earlier => format!("{name} ({})", earlier + 1),
            },
        };
        side.iter().enumerate().map(key).collect()
    }))
}

/// Gives `each` every batch and the number of the rows before it, and returns the changed values.
fn for_each_batch(
    dataset: &Dataset,
    mut each: impl FnMut(&RecordBatch, u64) -> Result<()>,
) -> Result<Changes> {
    let mut before = 0;
    let scanned = dataset.scan_batches(true, |_, batch| {
        let Some(batch) = batch else { return Ok(()) };
        each(&batch, before).map(|()| before += batch.num_rows() as u64)
    });
    scanned.map(|summary| summary.changes)
}

/// Counts the rows that the other side lacks, and gives the first of them on each side. A record is a
/// row's hash, and its number doubled with its side added.
fn find_unmatched(
    mut sorted: impl RecordSource,
    counts: &mut [u64; 2],
) -> Result<[BTreeSet<u64>; 2]> {
    let mut first: [BTreeSet<u64>; 2] = Default::default();
    let (mut hash, mut seen, mut last_row) = (None, [0_u64; 2], [0; 2]);
    loop {
        let next = sorted.next_record()?.map(|record| {
            Result::<_>::Ok((i64::from_bytes(record.key)?, i64::from_bytes(record.value)? as u64))
        });
        let next: Option<(i64, u64)> = next.transpose()?;
        if next.map(|(hash, _)| hash) != hash && seen[0] != seen[1] {
            let side = usize::from(seen[1] > seen[0]);
            counts[side] += seen[0].abs_diff(seen[1]);
            first[side].insert(last_row[side]);
            if first[side].len() > SHOWN {
                first[side].pop_last();
            }
        }
        let Some((next_hash, place)) = next else { return Ok(first) };
        if hash.replace(next_hash) != Some(next_hash) {
            seen = [0; 2];
        }
        let side = (place % 2) as usize;
        seen[side] += 1;
        last_row[side] = place / 2;
    }
}

fn as_json(batch: &RecordBatch, row: usize) -> Result<String> {
    let mut line = Vec::new();
    Json::new(&mut line).group(Group::Struct, &mut |fields| {
        batch.columns().iter().zip(batch.schema_ref().fields()).try_for_each(|(column, field)| {
            fields.name(field.name());
            visit_value(column, field, row, fields)
        })
    })?;
    Ok(String::from_utf8_lossy(&line).into_owned())
}
