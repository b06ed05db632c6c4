//! The classes of `java.time`, which all write themselves through `java.time.Ser`.

use seqmill_schema::Scalar;
use seqmill_schema::calendar::{self, SECONDS_PER_DAY};
use seqmill_schema::extension::Unit;
use seqmill_writable::{Framing, input};

use crate::graph::Node;
use crate::times::{clock_text, offset_text, timestamp_text};

const DURATION: u8 = 1;
const INSTANT: u8 = 2;
const LOCAL_DATE: u8 = 3;
const LOCAL_TIME: u8 = 4;
const LOCAL_DATE_TIME: u8 = 5;
const ZONED_DATE_TIME: u8 = 6;
const ZONE_REGION: u8 = 7;
const ZONE_OFFSET: u8 = 8;
const OFFSET_TIME: u8 = 9;
const OFFSET_DATE_TIME: u8 = 10;

/// A duration is a decimal number of seconds. What has an offset or a zone is text, to keep them.
pub(super) fn value<'a>(data: &[u8]) -> Option<Node<'a>> {
    let mut parts = Parts(data);
    let text = match parts.byte()? {
        DURATION => {
            let unscaled = i128::from(parts.long()?) * 1_000_000_000 + i128::from(parts.int()?);
            return Some(Node::Scalar(Scalar::Decimal { unscaled, scale: 9 }));
        }
        INSTANT => return Scalar::timestamp(parts.long()?, parts.int()?).ok().map(Node::Scalar),
        LOCAL_DATE => return Unit::Days.times(parts.days()?).ok().map(Node::Scalar),
        LOCAL_DATE_TIME => return parts.timestamp().map(Node::Scalar),
        LOCAL_TIME => parts.time()?,
        OFFSET_TIME => parts.time()? + &parts.offset()?,
        ZONE_REGION => parts.region()?.to_owned(),
        ZONE_OFFSET => parts.offset()?,
        kind @ (ZONED_DATE_TIME | OFFSET_DATE_TIME) => {
            let text = timestamp_text(parts.timestamp()?) + &parts.offset()?;
            match kind == ZONED_DATE_TIME && parts.byte()? == ZONE_REGION {
                true => format!("{text}[{}]", parts.region()?),
                false => text,
            }
        }
        _ => return None,
    };
    Some(Node::Text(text.into_bytes()))
}

struct Parts<'a>(&'a [u8]);

impl Parts<'_> {
    fn byte(&mut self) -> Option<u8> {
        self.0.split_off_first().copied()
    }

    fn int(&mut self) -> Option<i64> {
        Some(i32::from_be_bytes(input::take_array(&mut self.0).ok()?).into())
    }

    fn long(&mut self) -> Option<i64> {
        input::take_array(&mut self.0).ok().map(i64::from_be_bytes)
    }

    fn days(&mut self) -> Option<i64> {
        calendar::days_of(self.int()?, self.byte()?.into(), self.byte()?.into())
    }

    /// Hour, minute and second, and nanoseconds. The last part that is not zero is inverted.
    fn clock(&mut self) -> Option<([i64; 3], i64)> {
        let mut clock = [0; 3];
        for place in 0..clock.len() {
            let part = self.byte()?;
            let is_last = part >= 0x80;
            clock[place] = i64::from(if is_last { !part } else { part });
            if is_last {
                return Some((clock, 0));
            }
        }
        Some((clock, self.int()?))
    }

    fn time(&mut self) -> Option<String> {
        self.clock().map(|(clock, nanos)| clock_text(clock, nanos))
    }

    fn timestamp(&mut self) -> Option<Scalar<'static>> {
        let (days, ([hour, minute, second], nanos)) = (self.days()?, self.clock()?);
        Scalar::timestamp(days * SECONDS_PER_DAY + hour * 3600 + minute * 60 + second, nanos).ok()
    }

    /// Quarters of an hour in a byte, or 127 and the seconds.
    fn offset(&mut self) -> Option<String> {
        Some(offset_text(match self.byte()? {
            127 => self.int()?,
            quarters => i64::from(quarters.cast_signed()) * 900,
        }))
    }

    fn region(&mut self) -> Option<&str> {
        str::from_utf8(Framing::U16.read(&mut self.0).ok()?).ok()
    }
}
