//! The type of a column of JSON that nobody has declared.

use seqmill_schema::{Encodable, JsonText, Scalar, Shape};

use super::objects::NON_FINITE;

/// The narrowest type that holds the values so far, each of them unchanged.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Kind {
    #[default]
    Null,
    Boolean,
    /// Integers that a double holds too.
    Small,
    Integer,
    Double,
    Text,
    Any,
}

impl Kind {
    pub fn of(value: &[u8]) -> Self {
        /// A double keeps any number of so many digits.
        const SAFE_DIGITS: usize = 15;
        match value[0] {
            b'n' => Self::Null,
            b't' | b'f' => Self::Boolean,
            b'"' if NON_FINITE.iter().any(|it| it.1 == value) => Self::Double,
            b'"' => Self::Text,
            b'{' if is_foreign_text(value) => Self::Text,
            b'{' | b'[' => Self::Any,
            _ if value == b"-0" => Self::Double,
            _ if value.len() <= SAFE_DIGITS && !value.iter().any(|it| b"eE".contains(it)) => {
                if value.contains(&b'.') {
                    Self::Double
                } else {
                    Self::Small
                }
            }
            _ => match Scalar::of_json_number(&String::from_utf8_lossy(value)) {
                Scalar::Integer(_) => Self::Integer,
                Scalar::Double(_) => Self::Double,
                _ => Self::Any,
            },
        }
    }

    pub fn join(self, other: Self) -> Self {
        use Kind::{Double, Integer, Null, Small};
        match (self, other) {
            _ if self == other => self,
            (Null, wider) | (wider, Null) => wider,
            (Small, wider @ (Integer | Double)) | (wider @ (Integer | Double), Small) => wider,
            _ => Self::Any,
        }
    }

    pub fn shape(self) -> Shape {
        match self {
            Self::Null => Shape::Null,
            Self::Boolean => Shape::Boolean,
            Self::Small | Self::Integer => Shape::Integer(64),
            Self::Double => Shape::Double,
            Self::Text => Shape::Text,
            Self::Any => Shape::Any,
        }
    }
}

/// Whether an object is the `{"base64":…}` in which seqmill writes text that is not UTF-8.
fn is_foreign_text(object: &[u8]) -> bool {
    let is_foreign =
        |it: Scalar<'_>| Some(matches!(it, Scalar::Text(text) if str::from_utf8(text).is_err()));
    object.starts_with(br#"{"base64""#)
        && JsonText::parse(object)
            .is_ok_and(|json| json.cast(&Shape::Text, is_foreign) == Some(true))
}
