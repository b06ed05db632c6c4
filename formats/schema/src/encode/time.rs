//! Dates and times as people and programs write them, wherever there is only one way to read them.

use std::ops::RangeInclusive;

use crate::Scalar;
use crate::calendar::{SECONDS_PER_DAY, days_of};

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

/// A date, or a date and a time of day, as a timestamp.
pub(super) fn read(text: &[u8]) -> Option<Scalar<'static>> {
    let mut cursor = Cursor(text);
    let days = cursor.date()?;
    let (second, nanos) = if cursor.0.is_empty() { (0, 0) } else { cursor.time()? };
    Some(Scalar::Timestamp { seconds: days * SECONDS_PER_DAY + second, nanos })
}

/// One of the three parts of a date.
#[derive(Clone, Copy)]
enum Part {
    /// A number of one or two digits, which may be a day or a month but is never a year.
    Short(i64),
    Year(i64),
    Month(i64),
}

struct Cursor<'a>(&'a [u8]);

impl<'a> Cursor<'a> {
    fn take_while(&mut self, test: impl Fn(&u8) -> bool) -> &'a [u8] {
        let taken;
        (taken, self.0) = self.0.split_at(self.0.iter().take_while(|byte| test(byte)).count());
        taken
    }

    fn eat(&mut self, word: &str) -> bool {
        let split = self.0.split_at_checked(word.len());
        let rest = split.filter(|(start, _)| start.eq_ignore_ascii_case(word.as_bytes()));
        rest.map(|(_, rest)| self.0 = rest).is_some()
    }

    /// A number, and how many digits it has.
    fn number(&mut self, width: RangeInclusive<usize>) -> Option<(i64, usize)> {
        let digits =
            Some(self.take_while(u8::is_ascii_digit)).filter(|it| width.contains(&it.len()))?;
        Some((digits.iter().fold(0, |sum, digit| sum * 10 + i64::from(digit - b'0')), digits.len()))
    }

    fn part(&mut self) -> Option<Part> {
        if let word @ [_, ..] = self.take_while(u8::is_ascii_alphabetic) {
            let word = word.to_ascii_lowercase();
            let month =
                MONTHS.iter().position(|name| word.len() > 2 && name.as_bytes().starts_with(&word));
            return Some(Part::Month(month? as i64 + 1));
        }
        match self.number(1..=9)? {
            (number, ..=2) => Some(Part::Short(number)),
            (year, 4..) => Some(Part::Year(year)),
            _ => None,
        }
    }

    fn next_part(&mut self) -> Option<Part> {
        let marks = self.take_while(|byte| b"-/., ".contains(byte));
        (1..=2).contains(&marks.len()).then(|| self.part())?
    }

    /// The days since 1970.
    fn date(&mut self) -> Option<i64> {
        use Part::{Month, Short, Year};
        let first = if self.eat("-") { Year(-self.number(3..=9)?.0) } else { self.part()? };
        // In these years, eight digits are no date with the year last.
        if let (Year(packed @ 19_000_101..21_000_000), []) = (first, self.0) {
            return days_of(packed / 10_000, packed / 100 % 100, packed % 100);
        }
        match [first, self.next_part()?, self.next_part()?] {
            [Year(year), Short(month) | Month(month), Short(day)]
            | [Short(day), Month(month), Year(year)]
            | [Month(month), Short(day), Year(year)] => days_of(year, month, day),
            [Short(a), Short(b), Year(year)] if a == b || a.max(b) > 12 => {
                days_of(year, a.min(b), a.max(b))
            }
            _ => None,
        }
    }

    /// The second of the day and the nanosecond, which end the text. A zone must be UTC, since the
    /// time would otherwise have to move or to lose it.
    fn time(mut self) -> Option<(i64, u32)> {
        (self.eat(" ") || self.eat("T")).then_some(())?;
        let mut hour = self.number(1..=2)?.0;
        let minute = self.eat(":").then(|| self.number(1..=2))??.0;
        let (mut second, mut nanos) = (0, 0);
        if self.eat(":") {
            second = self.number(1..=2)?.0;
            if self.eat(".") {
                let (fraction, places) = self.number(1..=9)?;
                nanos = fraction * 10_i64.pow(9 - places as u32);
            }
        }
        self.eat(" ");
        match ["am", "pm", "Z", "UTC", "+00:00", "+0000", "+00"].iter().position(|it| self.eat(it))
        {
            Some(half @ ..2) if (1..=12).contains(&hour) => hour = hour % 12 + 12 * half as i64,
            Some(..2) => return None,
            _ => {}
        }
        let is_time = self.0.is_empty() && hour < 24 && minute < 60 && second < 60;
        is_time.then_some((hour * 3600 + minute * 60 + second, nanos as u32))
    }
}
