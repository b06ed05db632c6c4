//! Timestamps as counts.

use std::fmt;
use std::str::FromStr;

use arrow_schema::TimeUnit;
use seqmill_core::{Error, Result};

/// What a column of timestamps counts. No count holds every timestamp of Hive's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TimestampUnit {
    /// Microseconds, which every reader takes. A finer timestamp is an error.
    #[default]
    Micros,
    /// Nanoseconds, which Spark does not read. A timestamp outside 1677 to 2262 is an error.
    Nanos,
    /// Microseconds. A finer timestamp loses its last digits, and counts as a changed value.
    CutToMicros,
    /// Nothing: the column is strings, which hold any timestamp. It suits a column on its way to CSV.
    /// Parquet's INT96 is still read in microseconds.
    Text,
    /// Seconds and nanoseconds, for batches that never leave the process. They hold any timestamp,
    /// and text that is not UTF-8 too. [`retype`](crate::retype) makes them fit for others.
    /// Parquet's INT96 is still read in microseconds.
    Exact,
}

impl FromStr for TimestampUnit {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let mut all = [Self::Micros, Self::Nanos, Self::CutToMicros, Self::Text].into_iter();
        let unknown = || Error::usage(format_args!("'{name}' is no unit for timestamps"));
        all.find(|unit| unit.name() == name).ok_or_else(unknown)
    }
}

impl TimestampUnit {
    /// The name, such as `cut-to-micros`. [`FromStr`] takes each but `exact`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Micros => "micros",
            Self::Nanos => "nanos",
            Self::CutToMicros => "cut-to-micros",
            Self::Text => "text",
            Self::Exact => "exact",
        }
    }

    pub(crate) fn in_arrow(self) -> TimeUnit {
        if self == Self::Nanos { TimeUnit::Nanosecond } else { TimeUnit::Microsecond }
    }

    /// The count since 1970. One is added to `changed` if digits were cut.
    #[inline]
    pub(crate) fn ticks(self, seconds: i64, nanos: u32, changed: &mut u64) -> Result<i64> {
        let ticks = if self == Self::Nanos {
            i128::from(seconds) * 1_000_000_000 + i128::from(nanos)
        } else {
            if !nanos.is_multiple_of(1000) {
                if self != Self::CutToMicros {
                    return Err(too_fine());
                }
                *changed += 1;
            }
            i128::from(seconds) * 1_000_000 + i128::from(nanos / 1000)
        };
        ticks.try_into().map_err(|_| self.out_of_range())
    }

    #[cold]
    fn out_of_range(self) -> Error {
        match self {
            Self::Nanos => Error::invalid("timestamps in nanoseconds reach from 1677 to 2262 only")
                .with_remedy("timestamp_unit=cut-to-micros", "reaches further, in microseconds"),
            _ => Error::invalid("a timestamp is too far from 1970 to count in microseconds"),
        }
    }
}

/// The cause of an error when a timestamp is finer than the microseconds that its column counts.
#[derive(Debug)]
pub struct TooFine;

impl fmt::Display for TooFine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a timestamp is finer than a microsecond")
    }
}

impl std::error::Error for TooFine {}

#[cold]
fn too_fine() -> Error {
    Error::caused_by(seqmill_core::ErrorKind::Invalid, TooFine)
        .with_remedy("timestamp_unit=nanos", "keeps it")
        .with_remedy("timestamp_unit=cut-to-micros", "cuts it to microseconds")
}

/// The digits after the point, of a second that is counted in `unit`.
pub(crate) fn digits(unit: TimeUnit) -> u8 {
    match unit {
        TimeUnit::Second => 0,
        TimeUnit::Millisecond => 3,
        TimeUnit::Microsecond => 6,
        TimeUnit::Nanosecond => 9,
    }
}

/// Whole seconds, and the nanoseconds after them.
pub(crate) fn split(ticks: i64, unit: TimeUnit) -> (i64, u32) {
    let per_second = 10_i64.pow(digits(unit).into());
    let nanos = ticks.rem_euclid(per_second) * (1_000_000_000 / per_second);
    (ticks.div_euclid(per_second), nanos as u32)
}

/// A timestamp as [`TimestampUnit::Exact`] stores it. The numbers keep the order of the times.
#[inline]
pub(crate) fn pack(seconds: i64, nanos: u32) -> i128 {
    i128::from(seconds) << 32 | i128::from(nanos)
}

/// The reverse of [`pack`]. A file may claim the mark of such a column, so the number is checked.
#[inline]
pub(crate) fn unpack(packed: i128) -> Result<(i64, u32)> {
    match (i64::try_from(packed >> 32), packed as u32) {
        (Ok(seconds), nanos @ ..1_000_000_000) => Ok((seconds, nanos)),
        _ => Err(Error::damaged(format_args!("{packed} is not a timestamp"))),
    }
}
