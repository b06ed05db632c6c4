//! Finds the layouts that describe some records in the fewest bits. It knows bytes and nothing else.

mod alignment;
mod beam;
mod bits;
mod column;
mod field;

use beam::{Beam, Way};
use field::skip_all;
pub use field::{Field, shorten_runs, spell};

/// The values that all searches together may look at. Unlike a time limit, it gives the same
/// answer on every machine.
const BUDGET: usize = 16_000_000;
/// The width of each beam, and whether it is strict. They are tried until one reaches the ends of the records.
const BEAMS: [(usize, bool); 4] = [(3, true), (8, true), (4, false), (12, false)];
const SAMPLE_RECORDS: usize = 64;
const SAMPLE_BYTES: usize = 128 << 10;
/// A longer record is left out of the sample, and only checks the result.
const LONGEST_RECORD: usize = 4 << 20;
/// How often records that the best layout cannot read may join the sample.
const RETRIES: usize = 3;

/// Layouts that read all of `records` exactly: the likeliest, and then those that come close.
pub fn layouts(records: &[&[u8]]) -> Vec<Vec<Field>> {
    let reads = |fields: &[Field], record| skip_all(fields, record).is_some_and(<[u8]>::is_empty);
    let usable = || (0..records.len()).filter(|&index| records[index].len() <= LONGEST_RECORD);
    let mut chosen = spread(records, &usable().collect::<Vec<_>>(), SAMPLE_RECORDS);
    let (mut budget, mut ways) = (BUDGET, Vec::new());
    for _ in 0..=RETRIES {
        if chosen.is_empty() || budget < BUDGET / 8 {
            break;
        }
        ways = search(&chosen.iter().map(|&index| records[index]).collect::<Vec<_>>(), &mut budget);
        let unread: Vec<_> =
            usable().filter(|&index| !reads(&ways[0].fields, records[index])).collect();
        if unread.is_empty() {
            break;
        }
        chosen.extend(spread(records, &unread, SAMPLE_RECORDS / 4));
        chosen.sort_unstable();
    }

    let mut ways = ways.into_iter();
    let Some(mut best) = ways.next() else { return vec![vec![Field::Raw]] };
    let reads_all = |fields: &[Field]| records.iter().all(|record| reads(fields, record));
    if !reads_all(&best.fields) {
        let readable = |record: &&[u8]| {
            let mut rest = *record;
            best.fields.iter().map_while(|field| field.skip(rest).map(|after| rest = after)).count()
        };
        best.fields.truncate(records.iter().map(readable).min().unwrap_or(0));
        best.fields.push(Field::Raw);
        return vec![best.fields];
    }
    let close = best.bits + 24.0 + 2.0 * chosen.len() as f64;
    let others = ways.take_while(|way| way.bits < close).map(|way| way.fields);
    let others = others.filter(|fields| !ends_in_raw(fields) && reads_all(fields));
    [best.fields].into_iter().chain(others).collect()
}

/// Whether a layout leaves some bytes unexplained.
pub fn ends_in_raw(fields: &[Field]) -> bool {
    fields.last() == Some(&Field::Raw)
}

/// Up to `count` of `indices`, evenly spaced, or fewer if their records are long.
fn spread(records: &[&[u8]], indices: &[usize], count: usize) -> Vec<usize> {
    let bytes: usize = indices.iter().map(|&index| records[index].len()).sum();
    let fitting = SAMPLE_BYTES / (bytes / indices.len().max(1)).max(1);
    let count = fitting.clamp(3, count).min(indices.len());
    // The uneven offset keeps a pattern that repeats every few records from hiding.
    let stride = indices.len() / count.max(1);
    (0..count)
        .map(|step| indices[step * indices.len() / count + step * step / 3 % stride])
        .collect()
}

/// At least one layout of `sample`, the cheapest first.
fn search(sample: &[&[u8]], budget: &mut usize) -> Vec<Way> {
    let bytes = sample.concat();
    let mut rest = &bytes[..];
    let records: Vec<_> =
        sample.iter().filter_map(|record| rest.split_off(..record.len())).collect();
    let mut best = Vec::<Way>::new();
    for beam in BEAMS {
        let mut beam = Beam::new(&bytes, records.clone(), beam, *budget / 2);
        let ways = beam.layouts();
        *budget = budget.saturating_sub(beam.steps);
        if best.first().is_none_or(|best| ways[0].bits < best.bits) {
            best = ways;
        }
        if !ends_in_raw(&best[0].fields) {
            break;
        }
    }
    best
}
