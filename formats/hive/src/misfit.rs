//! Values that Hive changes as it reads them.

use seqmill_core::{Changes, Error, Printable, Result};
use seqmill_schema::{Scalar, Visitor};

use crate::column::Column;

/// How well a stored value fits its column. The value is always the one that Hive 4.0.1 gives.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Fit<'a> {
    /// Hive 2.3, 3.1 and 4.0 agree, and nothing is lost.
    Exact(Scalar<'a>),
    /// Nothing is lost, but an older Hive gives something else.
    Disputed(Scalar<'a>),
    /// It was rounded, cut or made null.
    Lossy(Scalar<'a>),
}

impl<'a> Fit<'a> {
    pub const NULL: Self = Self::Lossy(Scalar::Null);

    pub fn of(value: Scalar<'a>, is_whole: bool, is_agreed: bool) -> Self {
        match (is_whole, is_agreed) {
            (true, true) => Self::Exact(value),
            (true, false) => Self::Disputed(value),
            (false, _) => Self::Lossy(value),
        }
    }

    /// For formats in which every spelling that loses nothing is welcome.
    pub fn undisputed(self) -> Self {
        if let Self::Disputed(value) = self { Self::Exact(value) } else { self }
    }
}

/// Refuses or counts the values that do not fit.
#[derive(Debug, Default)]
pub(crate) struct Misfits {
    lenient: bool,
    /// The values that were changed since the caller last took this count.
    pub count: u64,
    /// The keys that were dropped since then, each of which is counted under its own name.
    dropped_keys: Vec<String>,
    /// Whether the last error is one that a lenient reading gets past.
    pub refused: bool,
    /// Room for a value that must be rewritten before it is visited.
    scratch: Vec<u8>,
}

impl Misfits {
    pub fn new(lenient: bool) -> Self {
        Self { lenient, ..Self::default() }
    }

    /// Counts a change, or fails with the given message.
    pub fn allow(&mut self, message: impl FnOnce() -> String) -> Result<()> {
        if !self.lenient {
            self.refused = true;
            return Err(Error::invalid(message()));
        }
        self.count += 1;
        Ok(())
    }

    /// Counts the loss of a key's value, or fails.
    pub fn drop_key(&mut self, key: &str) -> Result<()> {
        self.allow(|| format!("no column or field is called '{}'", excerpt(key.as_bytes())))?;
        self.dropped_keys.push(key.to_owned());
        Ok(())
    }

    /// Visits the value of `fit`, which was read from `text`, if that is allowed.
    #[inline]
    pub fn visit(
        &mut self,
        column: &Column,
        text: &[u8],
        fit: Fit<'_>,
        visitor: &mut dyn Visitor,
    ) -> Result<()> {
        let (Fit::Exact(value) | Fit::Disputed(value) | Fit::Lossy(value)) = fit;
        match fit {
            Fit::Exact(_) => {}
            Fit::Disputed(_) => self.allow(|| {
                format!("Hive's versions differ on '{}' as {}", excerpt(text), described(column))
            })?,
            Fit::Lossy(_) => self.allow(|| expected(column, text))?,
        }
        visitor.scalar(value)
    }

    /// Moves the count of changed values to `changes`.
    #[inline]
    pub fn settle(&mut self, column: &str, changes: &mut Changes) {
        if self.count > 0 {
            changes.add(column, std::mem::take(&mut self.count) - self.dropped_keys.len() as u64);
            self.dropped_keys.drain(..).for_each(|key| changes.add(&key, 1));
        }
    }

    /// Lends an empty buffer.
    pub fn with_scratch<T>(&mut self, work: impl FnOnce(&mut Self, &mut Vec<u8>) -> T) -> T {
        let mut scratch = std::mem::take(&mut self.scratch);
        scratch.clear();
        let result = work(self, &mut scratch);
        self.scratch = scratch;
        result
    }
}

pub(crate) fn expected(column: &Column, text: &[u8]) -> String {
    format!("expected {}, found '{}'", described(column), excerpt(text))
}

pub(crate) fn described(column: &Column) -> String {
    match column {
        Column::Boolean => "true or false".into(),
        Column::Integer(bits) => format!("an integer of {bits} bits"),
        Column::String { length, .. } if *length < usize::MAX => {
            format!("at most {length} characters")
        }
        Column::Binary => "binary data in base64".into(),
        Column::Date => "a date such as 2024-12-31".into(),
        Column::Timestamp => "a timestamp such as 2024-12-31 23:59:59.5".into(),
        Column::Array(_) => format!("an {column}"),
        _ => format!("a {column}"),
    }
}

/// The start of a user's value, for an error message.
pub(crate) fn excerpt(text: &[u8]) -> String {
    let (shown, rest) = text.split_at(text.len().min(60));
    format!("{}{}", Printable::new(shown), if rest.is_empty() { "" } else { "…" })
}
