//! Integers that stand for decimals, dates and times.

use seqmill_core::{Error, Result};

use crate::number::{MOST_DIGITS, Number};
use crate::types::Kind;
use crate::{Decoder, Group, Input, Members, Scalar, Shape, Visitor};

const NANOS_PER_SECOND: i64 = 1_000_000_000;

/// What an integer counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    /// The last of this many decimal places.
    Places(u8),
    /// Days since 1970.
    Days,
    /// Ticks since 1970, this many to a second.
    Ticks(i64),
}

impl Unit {
    /// Milliseconds since 1970.
    pub const MILLIS: Self = Self::Ticks(1000);
    /// Microseconds since 1970.
    pub const MICROS: Self = Self::Ticks(1_000_000);
    /// Nanoseconds since 1970.
    pub const NANOS: Self = Self::Ticks(NANOS_PER_SECOND);

    /// What its values look like.
    pub fn shape(self) -> Shape {
        match self {
            Self::Places(scale) => Shape::Decimal { precision: MOST_DIGITS, scale },
            Self::Days => Shape::Date,
            Self::Ticks(_) => Shape::Timestamp,
        }
    }

    /// What `count` of this unit come to.
    pub fn times(self, count: i64) -> Result<Scalar<'static>> {
        Ok(match self {
            Self::Places(scale) => Scalar::Decimal { unscaled: count.into(), scale },
            Self::Days => Scalar::Date(
                (count.try_into())
                    .map_err(|_| Error::damaged(format!("day {count} is no date")))?,
            ),
            Self::Ticks(per_second) => Scalar::Timestamp {
                seconds: count.div_euclid(per_second),
                nanos: (count.rem_euclid(per_second) * (NANOS_PER_SECOND / per_second)) as u32,
            },
        })
    }
}

/// A stored integer and its unit.
pub(crate) struct Scaled(Kind, Unit);

impl Scaled {
    pub fn new(stored: Kind, unit: Unit) -> Result<Self> {
        match (stored.shape(), unit) {
            (Shape::Integer(_) | Shape::UNSIGNED, _) | (Shape::Bytes, Unit::Places(_)) => {
                Ok(Self(stored, unit))
            }
            _ => {
                Err(Error::usage("a date or time is stored as an integer, a decimal also as bytes"))
            }
        }
    }
}

impl Decoder for Scaled {
    fn shape(&self) -> Shape {
        self.1.shape()
    }

    fn read(&self, input: &mut Input<'_>, visitor: &mut dyn Visitor) -> Result<()> {
        self.0.read(input, &mut Scaling(self.1, visitor))
    }
}

struct Scaling<'a>(Unit, &'a mut dyn Visitor);

impl Visitor for Scaling<'_> {
    fn scalar(&mut self, value: Scalar<'_>) -> Result<()> {
        match (value, self.0) {
            (Scalar::Null, _) => self.1.scalar(value),
            (Scalar::Integer(count), unit) => self.1.scalar(unit.times(count)?),
            (Scalar::Decimal { unscaled, .. }, Unit::Places(scale)) => {
                self.1.scalar(Scalar::Decimal { unscaled, scale })
            }
            (Scalar::Bytes(bytes) | Scalar::Hex(bytes), Unit::Places(scale)) => {
                self.1.scalar(Number::from_signed(bytes, scale.into())?.scalar())
            }
            _ => Err(Error::damaged("a number is too large for a date or time")),
        }
    }

    fn group(&mut self, _: Group<'_>, _: &mut Members<'_>) -> Result<()> {
        Err(Error::damaged("expected a number"))
    }
}
