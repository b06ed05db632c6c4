//! The dates and times of Java and Python, as text where no [`Scalar`] holds them.

use seqmill_schema::calendar::SECONDS_PER_DAY;
use seqmill_schema::extension::JavaText;
use seqmill_schema::{Scalar, Visitor};

pub(crate) fn timestamp_text(timestamp: Scalar<'_>) -> String {
    let mut text = Vec::new();
    JavaText::new(&mut text).scalar(timestamp).expect("any scalar has a text");
    String::from_utf8_lossy(&text).into_owned()
}

/// A time of day, spelled as in a timestamp.
pub(crate) fn clock_text([hour, minute, second]: [i64; 3], nanos: i64) -> String {
    let fraction = format!(".{nanos:09}");
    format!(
        "{hour:02}:{minute:02}:{second:02}{}",
        fraction.trim_end_matches('0').trim_end_matches('.')
    )
}

/// An offset from UTC, such as `+05:30`.
pub(crate) fn offset_text(seconds: i64) -> String {
    let (sign, size) = (if seconds < 0 { '-' } else { '+' }, seconds.unsigned_abs());
    let text = format!("{sign}{:02}:{:02}", size / 3600, size / 60 % 60);
    if size.is_multiple_of(60) { text } else { format!("{text}:{:02}", size % 60) }
}

/// The day of a `java.sql.Date`, which holds the milliseconds of midnight in its writer's time zone.
/// That zone is taken to lie after UTC-11 and up to UTC+13.
pub(crate) fn day_of_local_midnight(millis: i64) -> i64 {
    (millis.div_euclid(1000) + 13 * 3600).div_euclid(SECONDS_PER_DAY)
}
