//! Decimal numbers of any size.

use seqmill_core::{Error, ErrorKind, Result};

use crate::Scalar;

/// The most digits of a [`Scalar::Decimal`].
pub const MOST_DIGITS: u8 = 38;
/// Finding the digits of a binary number takes time by the square of its length.
const MOST_BYTES: usize = 1024;

/// A decimal, or its text if it has too many digits.
pub enum Number {
    /// It fits a [`Scalar`].
    Small(Scalar<'static>),
    /// Its text.
    Large(String),
}

impl Number {
    /// `unscaled` is an integer's digits and sign. The point goes `scale` places from its end.
    pub fn from_digits(unscaled: &str, scale: i64) -> Result<Self> {
        let digits = unscaled.strip_prefix('-').unwrap_or(unscaled);
        if digits.is_empty() || !digits.bytes().all(|digit| digit.is_ascii_digit()) {
            return Err(Error::damaged("a decimal number holds something other than digits"));
        }
        if let Some(small) = unscaled.parse().ok().and_then(|unscaled| small(unscaled, scale)) {
            return Ok(Self::Small(small));
        }
        Ok(Self::Large(match usize::try_from(scale) {
            Ok(0) => unscaled.to_owned(),
            Ok(scale) if scale < digits.len() => {
                let (whole, fraction) = unscaled.split_at(unscaled.len() - scale);
                format!("{whole}.{fraction}")
            }
            _ => format!("{unscaled}E{}", -i128::from(scale)),
        }))
    }

    /// From an integer whose last `scale` digits follow the point.
    pub fn from_integer(unscaled: i128, scale: i64) -> Result<Self> {
        match small(unscaled, scale) {
            Some(small) => Ok(Self::Small(small)),
            None => Self::from_digits(&unscaled.to_string(), scale),
        }
    }

    /// From big-endian two's complement, as `BigInteger.toByteArray` gives it.
    pub fn from_signed(bytes: &[u8], scale: i64) -> Result<Self> {
        let is_negative = bytes.first().is_some_and(|first| *first >= 0x80);
        if bytes.len() <= size_of::<i128>() {
            let append = |sum: i128, &byte: &u8| sum << 8 | i128::from(byte);
            return Self::from_integer(bytes.iter().fold(-i128::from(is_negative), append), scale);
        }
        let mut magnitude = bytes.to_vec();
        if is_negative {
            let mut carry = true;
            for byte in magnitude.iter_mut().rev() {
                (*byte, carry) = (!*byte).overflowing_add(carry.into());
            }
        }
        Self::from_magnitude(is_negative, &magnitude, scale)
    }

    /// From a sign and big-endian bytes.
    pub fn from_magnitude(is_negative: bool, magnitude: &[u8], scale: i64) -> Result<Self> {
        const BASE: u64 = 10u64.pow(16);
        if magnitude.len() > MOST_BYTES {
            let message = format!("a number passes the limit of {MOST_BYTES} bytes");
            return Err(Error::new(ErrorKind::Limit, message));
        }
        let mut places = vec![0];
        for &byte in magnitude {
            let mut carry = u64::from(byte);
            for place in &mut places {
                carry += *place << 8;
                (*place, carry) = (carry % BASE, carry / BASE);
            }
            places.extend((carry > 0).then_some(carry));
        }
        let sign = if is_negative { "-" } else { "" };
        let mut digits = format!("{sign}{}", places.pop().unwrap_or(0));
        digits.extend(places.iter().rev().map(|place| format!("{place:016}")));
        Self::from_digits(&digits, scale)
    }

    /// The same, but a whole number that fits a long is a [`Scalar::Integer`].
    pub fn or_integer(self) -> Self {
        match self {
            Self::Small(Scalar::Decimal { unscaled, scale: 0 })
                if let Ok(integer) = unscaled.try_into() =>
            {
                Self::Small(Scalar::Integer(integer))
            }
            other => other,
        }
    }

    /// What a visitor is given.
    pub fn scalar(&self) -> Scalar<'_> {
        match self {
            Self::Small(scalar) => *scalar,
            Self::Large(text) => Scalar::Text(text.as_bytes()),
        }
    }
}

fn small(unscaled: i128, scale: i64) -> Option<Scalar<'static>> {
    let zeros = u32::try_from(scale.min(0).unsigned_abs()).ok()?;
    let unscaled = unscaled.checked_mul(10i128.checked_pow(zeros)?)?;
    let scale = u8::try_from(scale.max(0)).ok().filter(|scale| *scale <= MOST_DIGITS)?;
    let fits = unscaled.unsigned_abs() < 10u128.pow(MOST_DIGITS.into());
    fits.then_some(Scalar::Decimal { unscaled, scale })
}
