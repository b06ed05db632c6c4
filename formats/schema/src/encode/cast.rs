//! The one rule by which a value reaches a declared type: exactly, or not at all.

use std::fmt::LowerExp;
use std::str::FromStr;

use base64::Engine;

use super::{BASE64, time};
use crate::calendar::SECONDS_PER_DAY;
use crate::print::print_scalar;
use crate::{Scalar, Shape};

/// `value` as a value of `shape`, unless that would change it. `scratch` must be empty.
///
/// Text is read as the shape's spelling, and empty text is then null. It is base64 for binary data
/// if `is_spelled`, and otherwise the bytes themselves. A fraction in text takes the nearest float,
/// while a whole number, or one that has a type already, must keep its digits.
#[inline]
pub(super) fn cast<'a>(
    value: Scalar<'a>,
    shape: &Shape,
    is_spelled: bool,
    scratch: &'a mut Vec<u8>,
) -> Option<Scalar<'a>> {
    Some(match (shape, value) {
        (_, Scalar::Null) => value,
        (Shape::Text, Scalar::Text(bytes) | Scalar::Bytes(bytes)) => Scalar::Text(bytes),
        (Shape::Text, _) => {
            print_scalar(scratch, value);
            Scalar::Text(scratch)
        }
        (Shape::Bytes, Scalar::Text(encoded)) if is_spelled => {
            BASE64.decode_vec(encoded, scratch).ok()?;
            Scalar::Bytes(scratch)
        }
        (Shape::Bytes, Scalar::Text(bytes) | Scalar::Bytes(bytes) | Scalar::Hex(bytes)) => {
            Scalar::Bytes(bytes)
        }
        (&Shape::Integer(bits), _) if let Some(number) = plain_integer(value) => {
            integer(number.into(), bits)?
        }
        (_, Scalar::Text(text) | Scalar::Bytes(text)) => match text.trim_ascii() {
            [] => Scalar::Null,
            text if matches!(shape, Shape::Integer(_)) && may_be_thousands(text) => return None,
            text => read(text, shape)?,
        },
        (_, Scalar::Numeral(digits)) if is_number(shape) => read(digits.as_bytes(), shape)?,
        _ => retype(value, shape, scratch)?,
    })
}

/// The common case, of text that is a few digits and nothing else.
#[inline]
fn plain_integer(value: Scalar<'_>) -> Option<i64> {
    let digits = match value {
        Scalar::Text(text) => text,
        Scalar::Numeral(digits) => digits.as_bytes(),
        _ => return None,
    };
    let add =
        |sum: i64, digit: &u8| digit.is_ascii_digit().then(|| sum * 10 + i64::from(digit - b'0'));
    (1..=18).contains(&digits.len()).then(|| digits.iter().try_fold(0, add))?
}

fn is_number(shape: &Shape) -> bool {
    matches!(shape, Shape::Integer(_) | Shape::Decimal { .. } | Shape::Float | Shape::Double)
}

/// In much of the world `7.000` is seven thousand.
fn may_be_thousands(text: &[u8]) -> bool {
    text.strip_suffix(b".000").is_some_and(|whole| {
        matches!(whole.strip_prefix(b"-").unwrap_or(whole), [b'1'..=b'9', rest @ ..] if rest.len() < 3)
    })
}

fn read(text: &[u8], shape: &Shape) -> Option<Scalar<'static>> {
    let is_any_of =
        |words: [&str; 4]| words.iter().any(|it| text.eq_ignore_ascii_case(it.as_bytes()));
    Some(match *shape {
        Shape::Boolean if is_any_of(["true", "t", "yes", "1"]) => Scalar::Boolean(true),
        Shape::Boolean if is_any_of(["false", "f", "no", "0"]) => Scalar::Boolean(false),
        Shape::Integer(_) | Shape::Decimal { .. } => Digits::of(text)?.exactly(shape)?,
        Shape::Float => Scalar::Float(match text.strip_prefix(b"NaN:") {
            Some(bits) => f32::from_bits(nan_bits(bits)?.try_into().ok()?),
            None => real(text, false)?,
        }),
        Shape::Double => Scalar::Double(match text.strip_prefix(b"NaN:") {
            Some(bits) => f64::from_bits(nan_bits(bits)?),
            None => real(text, false)?,
        }),
        Shape::Date | Shape::Timestamp => retype(time::read(text)?, shape, &mut Vec::new())?,
        _ => return None,
    })
}

fn nan_bits(hex: &[u8]) -> Option<u64> {
    u64::from_str_radix(str::from_utf8(hex).ok()?, 16).ok()
}

fn retype(value: Scalar<'_>, shape: &Shape, text: &mut Vec<u8>) -> Option<Scalar<'static>> {
    Some(match (shape, value) {
        (Shape::Boolean, Scalar::Boolean(truth)) => Scalar::Boolean(truth),
        (&Shape::Integer(bits), Scalar::Integer(number)) => integer(number.into(), bits)?,
        (Shape::Float, Scalar::Float(number)) => Scalar::Float(number),
        (Shape::Double, Scalar::Double(number)) => Scalar::Double(number),
        (Shape::Double, Scalar::Float(number)) => Scalar::Double(number.into()),
        (Shape::Float, Scalar::Double(wide)) if wide.is_nan() || f64::from(wide as f32) == wide => {
            Scalar::Float(wide as f32)
        }
        (Shape::Date, Scalar::Date(days)) => Scalar::Date(days),
        (Shape::Date, Scalar::Timestamp { seconds, nanos: 0 })
            if seconds % SECONDS_PER_DAY == 0 =>
        {
            Scalar::Date((seconds / SECONDS_PER_DAY).try_into().ok()?)
        }
        (Shape::Timestamp, Scalar::Timestamp { seconds, nanos }) => {
            Scalar::Timestamp { seconds, nanos }
        }
        (Shape::Timestamp, Scalar::Date(days)) => {
            Scalar::Timestamp { seconds: i64::from(days) * SECONDS_PER_DAY, nanos: 0 }
        }
        (_, Scalar::Integer(_) | Scalar::Decimal { .. } | Scalar::Float(_) | Scalar::Double(_)) => {
            match value {
                // The shortest digits of a large float are not those of the integer that it is.
                Scalar::Float(it) if it.fract() == 0.0 => text.extend(format!("{it:.0}").bytes()),
                Scalar::Double(it) if it.fract() == 0.0 && *shape != Shape::Float => {
                    text.extend(format!("{it:.0}").bytes())
                }
                _ => print_scalar(text, value),
            }
            match shape {
                Shape::Float => Scalar::Float(real(text, true)?),
                Shape::Double => Scalar::Double(real(text, true)?),
                _ => Digits::of(text)?.exactly(shape)?,
            }
        }
        _ => return None,
    })
}

fn integer(number: i128, bits: u8) -> Option<Scalar<'static>> {
    matches!(number >> (bits - 1), 0 | -1).then_some(Scalar::Integer(number as i64))
}

/// The nearest float. A number past the type's range is refused, and so is one that `is_exact` or
/// whole, unless the float is that number or prints as it.
fn real<R: FromStr + Into<f64> + LowerExp + Copy>(text: &[u8], is_exact: bool) -> Option<R> {
    /// Every whole number of so few digits is a float.
    const SAFE_DIGITS: usize = 7;
    let value: R = str::from_utf8(text).ok()?.parse().ok()?;
    let wide: f64 = value.into();
    let is_ordinary = wide.is_finite() && wide != 0.0;
    if is_ordinary && !is_exact && (wide.fract() != 0.0 || text.len() <= SAFE_DIGITS) {
        return Some(value);
    }
    let Some(given) = Digits::of(text) else {
        return (!text.iter().any(u8::is_ascii_digit)).then_some(value);
    };
    let is_spelled_by = |spelling: String| Digits::of(spelling.as_bytes()) == Some(given);
    let is_whole = given.exponent >= 0 && !text.iter().any(|byte| b"eE".contains(byte));
    let is_kept = match is_ordinary {
        false => wide == 0.0 && given.count == 0,
        true if !is_exact && !is_whole => true,
        true => is_spelled_by(format!("{value:e}")) || is_spelled_by(format!("{wide:.40e}")),
    };
    is_kept.then_some(value)
}

/// A number in base ten, without the zeros at either end.
#[derive(Clone, Copy, PartialEq)]
struct Digits {
    is_negative: bool,
    /// How many digits there are.
    count: i64,
    /// Their value. It wraps around if there are more than a decimal holds.
    value: u128,
    exponent: i64,
}

impl Digits {
    #[inline]
    fn of(text: &[u8]) -> Option<Self> {
        let unsigned = text.strip_prefix(b"-").or(text.strip_prefix(b"+")).unwrap_or(text);
        let mut number =
            Self { is_negative: text[..].starts_with(b"-"), count: 0, value: 0, exponent: 0 };
        let (mut zeros, mut has_point, mut has_digits) = (0, false, false);
        for (index, &byte) in unsigned.iter().enumerate() {
            match byte {
                b'0' => zeros += u32::from(number.count > 0),
                b'1'..=b'9' => {
                    for _ in 0..=std::mem::take(&mut zeros) {
                        (number.value, number.count) =
                            (number.value.wrapping_mul(10), number.count + 1);
                    }
                    number.value = number.value.wrapping_add((byte - b'0').into());
                }
                b'.' if !std::mem::replace(&mut has_point, true) => continue,
                b'e' | b'E' => {
                    let exponent: i32 =
                        str::from_utf8(&unsigned[index + 1..]).ok()?.parse().ok()?;
                    number.exponent += i64::from(exponent);
                    break;
                }
                _ => return None,
            }
            (number.exponent, has_digits) = (number.exponent - i64::from(has_point), true);
        }
        number.exponent = if number.count == 0 { 0 } else { number.exponent + i64::from(zeros) };
        has_digits.then_some(number)
    }

    #[inline]
    fn exactly(self, shape: &Shape) -> Option<Scalar<'static>> {
        let scaled = |precision: u8, scale: u8| {
            let shift = u32::try_from(self.exponent + i64::from(scale)).ok()?;
            let has_room =
                self.count == 0 || self.count + i64::from(shift) <= precision.min(38).into();
            let magnitude = has_room.then(|| self.value as i128 * 10_i128.saturating_pow(shift))?;
            Some(if self.is_negative { -magnitude } else { magnitude })
        };
        match *shape {
            Shape::Integer(bits) => integer(scaled(19, 0)?, bits),
            Shape::Decimal { precision, scale } => {
                Some(Scalar::Decimal { unscaled: scaled(precision, scale)?, scale })
            }
            _ => None,
        }
    }
}
