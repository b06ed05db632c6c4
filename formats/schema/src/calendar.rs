//! Days since 1970 and dates in the proleptic Gregorian calendar.

/// The calendar has no leap seconds.
pub const SECONDS_PER_DAY: i64 = 86_400;
/// The calendar repeats after 400 years.
const DAYS_PER_ERA: i64 = 146_097;
/// From 0000-03-01. Years that start in March end with the leap day.
const DAYS_TO_1970: i64 = 719_468;

/// The days since 1970 of a date, if there is such a date.
pub fn days_of(year: i64, month: i64, day: i64) -> Option<i64> {
    let march_year = year - i64::from(month <= 2);
    let (era, years) = (march_year.div_euclid(400), march_year.rem_euclid(400));
    let in_year = (153 * ((month + 9) % 12) + 2) / 5 + day - 1;
    let days = era * DAYS_PER_ERA + years * 365 + years / 4 - years / 100 + in_year - DAYS_TO_1970;
    (date_of(days) == (year, month, day)).then_some(days)
}

/// The year, month and day.
pub fn date_of(days: i64) -> (i64, i64, i64) {
    let days = days + DAYS_TO_1970;
    let (era, in_era) = (days.div_euclid(DAYS_PER_ERA), days.rem_euclid(DAYS_PER_ERA));
    let years = (in_era - in_era / 1460 + in_era / 36_524 - in_era / 146_096) / 365;
    let in_year = in_era - (365 * years + years / 4 - years / 100);
    let from_march = (5 * in_year + 2) / 153;
    let month = (from_march + 2) % 12 + 1;
    (era * 400 + years + i64::from(month <= 2), month, in_year - (153 * from_march + 2) / 5 + 1)
}

/// The days since 1970, and the hour, minute and second.
pub fn split_seconds(seconds: i64) -> (i64, [i64; 3]) {
    let time = seconds.rem_euclid(SECONDS_PER_DAY);
    (seconds.div_euclid(SECONDS_PER_DAY), [time / 3600, time / 60 % 60, time % 60])
}
