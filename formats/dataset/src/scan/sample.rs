//! Sampling records.

use std::sync::Arc;

use seqmill_core::{MIB, Record, RecordSource, Result};
use seqmill_schema::Type;
use seqmill_split::Records;

use crate::{DataFile, Dataset};

/// A sample is drawn from at most this many stretches of the input, each of at least this size.
const STRETCHES: u64 = 32;
const STRETCH_SIZE: u64 = MIB as u64;

impl Dataset {
    /// The dataset of `count` of these records, or of all if there are fewer, spread over the input.
    ///
    /// It reads only some evenly spaced stretches of a large input. Of a file that cannot be split,
    /// such as gzip text, a stretch is its start.
    pub fn sample(&self, count: u64) -> Result<Self> {
        let whole = self.with_pipes_saved()?;
        let mut size = STRETCH_SIZE;
        loop {
            let mut pieces = Vec::new();
            for file in whole.files.iter().filter(|file| !file.is_blank) {
                pieces.extend(whole.cut(file, size)?);
            }
            let wanted = (STRETCHES * (size / STRETCH_SIZE)).min(pieces.len() as u64);
            let chosen: Vec<_> =
                spread(wanted, pieces.len() as u64).map(|index| &pieces[index as usize]).collect();
            let counts = chosen
                .iter()
                .map(|&piece| whole.count_for_sample(piece, size, count))
                .collect::<Result<Vec<_>>>()?;
            let found = counts.iter().sum();
            if found < count && chosen.len() < pieces.len() {
                size *= 2;
                continue;
            }
            let (mut numbers, mut before) = (spread(count.min(found), found).peekable(), 0);
            let picked = chosen.into_iter().zip(counts).filter_map(|(piece, records)| {
                let picks: Arc<[u64]> =
                    std::iter::from_fn(|| numbers.next_if(|&number| number < before + records))
                        .map(|number| number - before)
                        .collect();
                before += records;
                (!picks.is_empty()).then(|| DataFile { picks: Some(picks), ..piece.clone() })
            });
            // The picked records hold more rows than that, if they are batches.
            let value = self.options.decoding.value.as_ref();
            let limit = value.is_some_and(Type::holds_rows).then_some(count);
            return Ok(whole.with_files(picked).with_options(|options| {
                options.selection.limit = limit.or(options.selection.limit)
            }));
        }
    }

    /// Whether it is a [sample](Self::sample).
    pub fn is_sample(&self) -> bool {
        self.files.iter().any(|file| file.picks.is_some())
    }

    /// Of a piece that is far larger than `size`, only the first `count` records are offered.
    fn count_for_sample(&self, piece: &DataFile, size: u64, count: u64) -> Result<u64> {
        let limit = (piece.length() > 8 * size).then_some(count);
        let alone = self.with_files([piece.clone()]);
        Ok(alone.with_options(|options| options.selection.limit = limit).count()?.records)
    }
}

/// `count` evenly spaced numbers below `total`.
pub fn spread(count: u64, total: u64) -> impl Iterator<Item = u64> {
    (0..count).map(move |index| (u128::from(index) * u128::from(total) / u128::from(count)) as u64)
}

/// The records with these numbers, counted from 0.
pub(super) struct Picked {
    source: Records,
    picks: Arc<[u64]>,
    given: usize,
    passed: u64,
}

impl Picked {
    pub fn new(source: Records, picks: Arc<[u64]>) -> Self {
        Self { source, picks, given: 0, passed: 0 }
    }
}

impl RecordSource for Picked {
    fn next_record(&mut self) -> Result<Option<Record<'_>>> {
        let Some(&number) = self.picks.get(self.given) else { return Ok(None) };
        while self.passed < number && self.source.next_record()?.is_some() {
            self.passed += 1;
        }
        (self.given, self.passed) = (self.given + 1, number + 1);
        self.source.next_record()
    }
}
