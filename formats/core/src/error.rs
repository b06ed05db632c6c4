use std::num::{ParseFloatError, ParseIntError};
use std::path::{Path, PathBuf};
use std::{fmt, io};

use crate::{Printable, Remedy};

/// The result of anything in seqmill that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

type Cause = Box<dyn std::error::Error + Send + Sync>;

/// What sort of thing went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The operating system or a store failed, with this kind of error.
    Io(io::ErrorKind),
    /// The bytes are cut short, fail a checksum or break their format.
    Damaged,
    /// The input is whole, but is not what was asked for: another format, class or codec.
    Invalid,
    /// The input passes one of the [`Limits`](crate::Limits).
    Limit,
    /// The options are wrong, whatever the input holds.
    Usage,
    /// The output cannot be written without harming what is there.
    Conflict,
    /// The work was asked to stop.
    Cancelled,
    /// A user's code or command failed.
    Task,
}

/// A failure, with the file, byte offset and record at which it happened.
///
/// The layer that knows a detail adds it, and the first to do so wins. It prints as one line with
/// control characters escaped, and passes through [`io::Error`] unchanged.
///
/// The operating system's own error is the [`source`](std::error::Error::source), so `{}` only sums
/// it up. `{:#}` and `{:?}` quote it.
///
/// ```
/// use seqmill_core::Error;
///
/// let error = Error::damaged("block is cut short").at_offset(1024).at_record(7).in_file("part-0");
/// assert_eq!(error.to_string(), "part-0: block is cut short (at byte 1024, record 7)");
/// ```
pub struct Error(Box<Details>);

struct Details {
    kind: ErrorKind,
    message: String,
    file: Option<PathBuf>,
    offset: Option<u64>,
    record: Option<u64>,
    hint: Option<String>,
    remedies: Vec<Remedy>,
    quoted: Vec<String>,
    cause: Option<Cause>,
}

impl Error {
    /// An error of any kind. The message says what was expected and what was found.
    #[cold]
    pub fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self(Box::new(Details {
            kind,
            message: message.to_string(),
            file: None,
            offset: None,
            record: None,
            hint: None,
            remedies: Vec::new(),
            quoted: Vec::new(),
            cause: None,
        }))
    }

    /// An [`ErrorKind::Damaged`].
    #[cold]
    pub fn damaged(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Damaged, message)
    }

    /// An [`ErrorKind::Invalid`].
    #[cold]
    pub fn invalid(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Invalid, message)
    }

    /// An [`ErrorKind::Usage`].
    #[cold]
    pub fn usage(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Usage, message)
    }

    /// An [`ErrorKind::Conflict`].
    #[cold]
    pub fn conflict(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Conflict, message)
    }

    /// An [`ErrorKind::Task`] that carries a user's own error. It prints as that error does, and
    /// [`downcast_ref`](Self::downcast_ref) gives it back.
    #[cold]
    pub fn task(cause: impl Into<Cause>) -> Self {
        let cause = cause.into();
        let mut error = Self::new(ErrorKind::Task, &cause);
        error.0.cause = Some(cause);
        error
    }

    /// An error that prints as `cause` does, for a layer above to recognise with
    /// [`downcast_ref`](Self::downcast_ref).
    #[cold]
    pub fn caused_by(kind: ErrorKind, cause: impl Into<Cause>) -> Self {
        let mut error = Self::task(cause);
        error.0.kind = kind;
        error
    }

    /// Names the file.
    pub fn in_file(mut self, path: impl AsRef<Path>) -> Self {
        self.0.file.get_or_insert_with(|| path.as_ref().to_owned());
        self
    }

    /// Gives the byte offset in the file as it is stored.
    pub fn at_offset(mut self, offset: u64) -> Self {
        self.0.offset.get_or_insert(offset);
        self
    }

    /// Gives the number of the record, counted from 1.
    pub fn at_record(mut self, number: u64) -> Self {
        self.0.record.get_or_insert(number);
        self
    }

    /// Names an option that gets the user past this error, as [`Remedy::new`] takes it.
    pub fn with_remedy(mut self, setting: impl fmt::Display, effect: impl fmt::Display) -> Self {
        let new = Remedy::new(setting, effect);
        // Several layers may offer the same way out.
        let is_same = |old: &Remedy| (old.option(), old.value()) == (new.option(), new.value());
        if !self.0.remedies.iter().any(is_same) {
            self.0.remedies.push(new);
        }
        self
    }

    /// Gives advice that involves no option.
    pub fn with_hint(mut self, hint: impl fmt::Display) -> Self {
        self.0.hint.get_or_insert_with(|| hint.to_string());
        self
    }

    /// Takes the hint away, for a layer that knows a better one.
    pub fn without_hint(mut self) -> Self {
        self.0.hint = None;
        self
    }

    /// Puts what was being done in front of the message.
    pub fn context(mut self, context: impl fmt::Display) -> Self {
        self.0.message = format!("{context}: {}", self.0.message);
        self
    }

    /// Adds lines from elsewhere, such as a command's standard error, to print below the message.
    pub fn quoting(mut self, lines: impl IntoIterator<Item = String>) -> Self {
        self.0.quoted.extend(lines);
        self
    }

    /// What sort of thing went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The cause alone, with no place or hint and nothing escaped.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The options that get the user past this error.
    pub fn remedies(&self) -> &[Remedy] {
        &self.0.remedies
    }

    /// The cause that this error carries, such as a user's own error or an [`io::Error`], if it is
    /// an `E`.
    pub fn downcast_ref<E: std::error::Error + 'static>(&self) -> Option<&E> {
        self.0.cause.as_ref()?.downcast_ref()
    }

    /// The operating system's error number, if it gave one.
    pub fn raw_os_error(&self) -> Option<i32> {
        self.os_error()?.raw_os_error()
    }

    fn os_error(&self) -> Option<&io::Error> {
        let cause = self.downcast_ref::<io::Error>().filter(|_| self.kind() != ErrorKind::Task);
        cause.filter(|cause| cause.raw_os_error().is_some())
    }

    /// The file, if known.
    pub fn file(&self) -> Option<&Path> {
        self.0.file.as_deref()
    }

    /// The byte offset, if known.
    pub fn offset(&self) -> Option<u64> {
        self.0.offset
    }

    /// The number of the record, if known.
    pub fn record(&self) -> Option<u64> {
        self.0.record
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let details = &self.0;
        if let Some(file) = &details.file {
            write!(f, "{}: ", Printable::path(file))?;
        }
        let summed_up = self.os_error().filter(|_| !f.alternate()).and_then(|cause| {
            Some((details.message.strip_suffix(&cause.to_string())?, cause.kind()))
        });
        match summed_up {
            Some((doing, kind)) => write!(f, "{}{kind}", Printable::new(doing))?,
            None => write!(f, "{}", Printable::new(&details.message))?,
        }
        match (details.offset, details.record) {
            (Some(offset), Some(record)) => write!(f, " (at byte {offset}, record {record})")?,
            (Some(offset), None) => write!(f, " (at byte {offset})")?,
            (None, Some(record)) => write!(f, " (record {record})")?,
            (None, None) => {}
        }
        if let Some(hint) = &details.hint {
            write!(f, "; {}", Printable::new(hint))?;
        }
        for sentence in details.remedies.iter().filter_map(Remedy::sentence) {
            write!(f, "; {}", Printable::new(&sentence))?;
        }
        details.quoted.iter().try_for_each(|line| write!(f, "\n  | {}", Printable::new(line)))
    }
}

// `main` and `unwrap` print with `Debug`, and a person reads that too.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self:#}")
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        match self.os_error() {
            Some(cause) => Some(cause),
            // The message already holds the cause's own words.
            None => self.0.cause.as_ref()?.source(),
        }
    }
}

impl From<io::Error> for Error {
    #[cold]
    fn from(error: io::Error) -> Self {
        error.downcast().unwrap_or_else(|cause| {
            let mut error = Self::new(ErrorKind::Io(cause.kind()), &cause);
            error.0.cause = Some(cause.into());
            error
        })
    }
}

// So that a user's mapper can parse a field with `?`.
impl From<ParseIntError> for Error {
    fn from(error: ParseIntError) -> Self {
        Self::task(error)
    }
}

impl From<ParseFloatError> for Error {
    fn from(error: ParseFloatError) -> Self {
        Self::task(error)
    }
}

impl From<Error> for io::Error {
    #[cold]
    fn from(error: Error) -> Self {
        match error.kind() {
            ErrorKind::Io(kind) => Self::new(kind, error),
            ErrorKind::Damaged | ErrorKind::Invalid => Self::new(io::ErrorKind::InvalidData, error),
            _ => Self::other(error),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn passes_through_io_error_whole() {
        let sent = Error::damaged("bad").at_offset(3).in_file("inner");
        let received = Error::from(io::Error::from(sent)).in_file("outer");
        assert_eq!(received.kind(), ErrorKind::Damaged);
        assert_eq!(received.to_string(), "inner: bad (at byte 3)");
    }

    /// What anyhow and its like print.
    fn chain(error: &(dyn std::error::Error + 'static)) -> String {
        let links = std::iter::successors(Some(error), |error| error.source());
        links.map(ToString::to_string).collect::<Vec<_>>().join(": ")
    }

    #[test]
    fn the_systems_error_is_kept_and_told_once() {
        let system = io::Error::from_raw_os_error(2).to_string();
        let error = Error::from(io::Error::from_raw_os_error(2)).context("cannot open");
        assert_eq!(error.raw_os_error(), Some(2));
        assert_eq!(chain(&error), format!("cannot open: entity not found: {system}"));
        assert_eq!(format!("{error:#}"), format!("cannot open: {system}"));
    }

    #[test]
    fn a_users_error_is_kept_and_told_once() {
        let error = Error::from("x".parse::<u8>().unwrap_err());
        assert_eq!(chain(&error), "invalid digit found in string");
        assert!(error.downcast_ref::<ParseIntError>().is_some());
    }

    #[test]
    fn a_remedy_names_no_flag() {
        let error = Error::invalid("no").with_remedy("ignore_crc", "reads it");
        assert_eq!(error.to_string(), "no; the option ignore_crc reads it");
        assert_eq!(error.remedies()[0].option(), "ignore_crc");
    }

    #[test]
    fn a_files_text_cannot_break_the_line() {
        let error = Error::invalid("class a\x1b[2Jb").in_file("x\ny").with_hint("try again");
        assert_eq!(error.to_string(), r"x\ny: class a\x1b[2Jb; try again");
    }
}
