//! Values on their way to a declared type.

use base64::Engine;
use seqmill_core::Result;

use super::cast::cast;
use super::{BASE64, excerpt};
use crate::print::print_scalar;
use crate::{Scalar, Shape, json};

/// Where a value comes from, which decides what it may become.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// A program gave it. Nothing is cast: text is no number, and a fraction no integer.
    Program,
    /// A file with types of its own. It is cast, and text that becomes binary data keeps its bytes.
    Typed,
    /// A file of text, such as CSV or JSON. It is cast, and binary data is spelled in base64.
    Spelled,
}

/// A value that a declared type can take apart. Each method gives `None` for a value of another form.
pub trait Encodable: Sized {
    /// Gives the value to `take`, if it has no parts.
    fn with_scalar<T>(&self, take: impl FnOnce(Scalar<'_>) -> Option<T>) -> Option<T>;

    /// The items of a list.
    fn items(&self) -> Option<Vec<Self>>;

    /// The keys and values of a map, or the names and values of a struct.
    fn entries(&self) -> Option<Vec<[Self; 2]>>;

    /// What to call the value in an error.
    fn describe(&self) -> String {
        let mut text = Vec::new();
        let printed = self.with_scalar(|scalar| {
            (scalar != Scalar::Null).then(|| print_scalar(&mut text, scalar))
        });
        match self.json().filter(|_| printed.is_none()) {
            _ if self.is_null() => "a null".into(),
            None if printed.is_none() => "a value with parts".into(),
            json => format!("'{}'", excerpt(json.unwrap_or(&text))),
        }
    }

    /// Where it comes from.
    fn origin(&self) -> Origin {
        Origin::Program
    }

    /// Its text, if it is JSON.
    fn json(&self) -> Option<&[u8]> {
        None
    }

    /// Whether it is null.
    #[inline]
    fn is_null(&self) -> bool {
        self.with_scalar(|scalar| matches!(scalar, Scalar::Null).then_some(())).is_some()
    }

    /// Its [`entries`](Self::entries), which may also be given as a list of pairs.
    fn pairs(&self) -> Option<Vec<[Self; 2]>> {
        let listed = || self.items()?.iter().map(|pair| pair.items()?.try_into().ok()).collect();
        self.entries().or_else(listed)
    }

    /// Gives `take` the value as a scalar of `shape`, if it is one with nothing lost. This is the one
    /// cast: the types of Writables and the columns of Hive both go through it.
    ///
    /// ```
    /// use seqmill_schema::{Encodable, Scalar, Shape};
    ///
    /// let as_double = |text| Scalar::Text(text).cast(&Shape::Double, |it| Some(it == Scalar::Double(0.5)));
    /// assert_eq!(as_double(b" 0.50"), Some(true));
    /// assert_eq!(as_double(b"9007199254740993"), None);
    /// ```
    #[inline]
    fn cast<T>(&self, shape: &Shape, take: impl FnOnce(Scalar<'_>) -> Option<T>) -> Option<T> {
        let (is_spelled, mut take) = (self.origin() == Origin::Spelled, Some(take));
        let mut give =
            |value: Scalar<'_>| take.take()?(cast(value, shape, is_spelled, &mut Vec::new())?);
        if let Some(given) = self.with_scalar(|scalar| Some(give(scalar))) {
            return given;
        }
        // This is how JSON holds text that is not UTF-8.
        if let Some([[name, encoded]]) = self.entries().as_deref()
            && name.with_text(|name| name == b"base64") == Some(true)
            && let Some(Ok(bytes)) = encoded.with_text(|encoded| BASE64.decode(encoded))
        {
            return give(Scalar::Bytes(&bytes));
        }
        give(Scalar::Text(self.json().filter(|json| *shape == Shape::Text && json[0] != b'"')?))
    }

    /// Gives the value to `take`, if it is text.
    fn with_text<T>(&self, take: impl FnOnce(&[u8]) -> T) -> Option<T> {
        self.with_scalar(
            |scalar| if let Scalar::Text(text) = scalar { Some(take(text)) } else { None },
        )
    }

    /// Gives `take` the JSON that a file's text holds, where a value with parts is expected. Empty
    /// text is null.
    fn with_parsed<T>(&self, take: impl FnOnce(JsonText<'_>) -> T) -> Option<T> {
        let parse =
            |text: &[u8]| JsonText::parse(if text.is_empty() { b"null" } else { text }).map(take);
        (self.origin() != Origin::Program).then(|| self.with_text(parse))??.ok()
    }
}

/// A field of text, such as one of CSV.
impl Encodable for Scalar<'_> {
    #[inline]
    fn with_scalar<T>(&self, take: impl FnOnce(Scalar<'_>) -> Option<T>) -> Option<T> {
        take(*self)
    }

    fn items(&self) -> Option<Vec<Self>> {
        None
    }

    fn entries(&self) -> Option<Vec<[Self; 2]>> {
        None
    }

    fn origin(&self) -> Origin {
        Origin::Spelled
    }
}

/// One value of JSON, which is taken apart only as far as it is asked to be.
#[derive(Clone, Copy, Debug)]
pub struct JsonText<'a>(&'a [u8]);

impl<'a> JsonText<'a> {
    /// The one value that `text` holds.
    pub fn parse(text: &'a [u8]) -> Result<Self> {
        json::value(text).map(Self)
    }

    /// One of the [members](json::members) of other JSON, which has been checked already.
    pub fn member(text: &'a [u8]) -> Self {
        Self(if text.is_empty() { b"null" } else { text })
    }

    fn members(&self, opening: u8) -> Option<Vec<Self>> {
        let members = (self.0[0] == opening).then(|| json::members(self.0, opening))?;
        Some(members.ok()?.into_iter().map(Self).collect())
    }
}

impl Encodable for JsonText<'_> {
    #[inline]
    fn with_scalar<T>(&self, take: impl FnOnce(Scalar<'_>) -> Option<T>) -> Option<T> {
        match self.0[0] {
            b'[' | b'{' => None,
            b'"' => take(Scalar::Text(json::string(self.0)?.as_bytes())),
            b'n' => take(Scalar::Null),
            first @ (b't' | b'f') => take(Scalar::Boolean(first == b't')),
            _ => take(Scalar::Numeral(str::from_utf8(self.0).ok()?)),
        }
    }

    fn items(&self) -> Option<Vec<Self>> {
        self.members(b'[')
    }

    fn entries(&self) -> Option<Vec<[Self; 2]>> {
        Some(self.members(b'{')?.as_chunks().0.to_vec())
    }

    fn origin(&self) -> Origin {
        Origin::Spelled
    }

    fn json(&self) -> Option<&[u8]> {
        Some(self.0)
    }
}
