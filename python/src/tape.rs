//! Decoded rows on their way to Python objects.
//!
//! The pool's threads decode onto a flat tape, so that the thread with the GIL only makes objects.

use std::collections::HashMap;
use std::io::Write;

use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBool, PyBytes, PyDate, PyDateTime, PyDict, PyFloat, PyList, PyString, PyType};
use seqmill::dataset::{Dataset, Failure, Item, RowDecoder, Source, Step, TimestampUnit};
use seqmill::schema::calendar::{date_of, split_seconds};
use seqmill::schema::{Group, Members, Scalar, Visitor};
use seqmill::{Changes, Error, Result};

/// The names of types that a Python value shows by itself. Any other stays with its value.
const PLAIN_TAGS: [&str; 19] = [
    "null",
    "boolean",
    "byte",
    "short",
    "int",
    "long",
    "vint",
    "vlong",
    "float",
    "double",
    "char",
    "utf8",
    "bytes",
    "md5",
    "list",
    "map",
    "mapwritable",
    "sortedmapwritable",
    "primitives",
];

/// What a row becomes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Layout {
    /// Its key and its value.
    Pair,
    /// `None`, and a dict of its columns.
    Keyless,
}

#[derive(Clone, Copy)]
enum Token {
    Null,
    Boolean(bool),
    Integer(i64),
    Real(f64),
    /// These three have so many of the tape's bytes.
    Text(usize),
    Bytes(usize),
    Decimal(usize),
    Date(Day),
    Timestamp(Day, [u8; 3], u32),
    /// The number of one of the tape's names.
    Name(usize),
    List,
    Map,
    End,
}

#[derive(Clone, Copy)]
struct Day(i16, u8, u8);

impl Day {
    fn new(days: i64) -> Result<Self> {
        match date_of(days) {
            (year @ 1..=9999, month, day) => Ok(Self(year as i16, month as u8, day as u8)),
            (year, ..) => {
                Err(Error::invalid(format_args!("Python has no date in the year {year}"))
                    .with_hint("Arrow has, so seqmill.read can give it"))
            }
        }
    }
}

/// Neighbouring rows, each as two values.
#[derive(Default)]
pub(crate) struct Tape {
    tokens: Vec<Token>,
    bytes: Vec<u8>,
    names: HashMap<String, usize>,
    /// The whole rows. A failure may leave a part of one behind them.
    pub rows: usize,
    pub changes: Changes,
}

/// The [`Step`] that decodes the rows of one file onto tapes.
pub(crate) struct Recorder {
    decoder: RowDecoder,
    layout: Layout,
    cuts_times: bool,
}

impl Recorder {
    /// What gives each file's recorder. With `as_rows`, even keys and values are columns.
    pub fn maker(
        dataset: &Dataset,
        as_rows: bool,
    ) -> Result<impl Fn(&Source) -> Result<Self> + Send + Sync + use<>> {
        let (options, is_table) = (dataset.options(), dataset.table()?.is_some());
        let as_rows = as_rows || is_table || options.decoding.columns.is_some();
        let cuts_times = options.timestamp_unit == TimestampUnit::CutToMicros;
        let (pairs, rows) = (dataset.row_decoders(false)?, dataset.row_decoders(true)?);
        Ok(move |source: &Source| match as_rows || !source.has_records() {
            true => Ok(Self { decoder: rows(source)?, layout: Layout::Keyless, cuts_times }),
            false => Ok(Self { decoder: pairs(source)?, layout: Layout::Pair, cuts_times }),
        })
    }
}

impl Step for Recorder {
    type Part = Tape;

    fn add(&self, tape: &mut Tape, item: Item<'_>) -> Result<(), Failure> {
        let mut changes = Changes::default();
        let added = self.decoder.for_each_row(item, &mut changes, &mut |columns| {
            let mut head = Head { tape, cuts_times: self.cuts_times, takes_names: false };
            if self.layout == Layout::Pair {
                columns(&mut head)?;
            } else {
                head.scalar(Scalar::Null)?;
                head.group(Group::Struct, columns)?;
            }
            tape.rows += 1;
            Ok(())
        });
        if !changes.is_empty() {
            tape.changes.merge(&changes);
        }
        added
    }
}

/// The visitor that writes on a tape.
struct Head<'a> {
    tape: &'a mut Tape,
    cuts_times: bool,
    takes_names: bool,
}

impl Head<'_> {
    #[inline]
    fn store(&mut self, bytes: &[u8]) -> usize {
        self.tape.bytes.extend_from_slice(bytes);
        bytes.len()
    }

    fn timestamp(&mut self, seconds: i64, nanos: u32) -> Result<Token> {
        if !nanos.is_multiple_of(1000) {
            if !self.cuts_times {
                return Err(Error::invalid("a timestamp is finer than Python's microseconds")
                    .with_remedy("timestamp_unit=cut-to-micros", "drops its last digits"));
            }
            self.tape.changes.add("timestamps", 1);
        }
        let (days, time) = split_seconds(seconds);
        Ok(Token::Timestamp(Day::new(days)?, time.map(|part| part as u8), nanos / 1000))
    }
}

impl Visitor for Head<'_> {
    #[inline]
    fn scalar(&mut self, value: Scalar<'_>) -> Result<()> {
        let token = match value {
            Scalar::Null => Token::Null,
            Scalar::Boolean(truth) => Token::Boolean(truth),
            Scalar::Integer(number) => Token::Integer(number),
            Scalar::Float(number) => Token::Real(number.into()),
            Scalar::Double(number) => Token::Real(number),
            Scalar::Text(text) => Token::Text(self.store(text)),
            Scalar::Bytes(bytes) | Scalar::Hex(bytes) => Token::Bytes(self.store(bytes)),
            Scalar::Decimal { unscaled, scale } => {
                let start = self.tape.bytes.len();
                write!(self.tape.bytes, "{unscaled}E-{scale}")?;
                Token::Decimal(self.tape.bytes.len() - start)
            }
            Scalar::Numeral(digits) => Token::Decimal(self.store(digits.as_bytes())),
            Scalar::Date(days) => Token::Date(Day::new(days.into())?),
            Scalar::Timestamp { seconds, nanos } => self.timestamp(seconds, nanos)?,
        };
        self.tape.tokens.push(token);
        Ok(())
    }

    fn group(&mut self, group: Group<'_>, members: &mut Members<'_>) -> Result<()> {
        if matches!(group, Group::Tagged(tag) if PLAIN_TAGS.contains(&tag)) {
            return members(self);
        }
        self.tape.tokens.push(if group == Group::List { Token::List } else { Token::Map });
        let mut inner = Head { tape: self.tape, cuts_times: self.cuts_times, takes_names: true };
        if let Group::Tagged(tag) = group {
            inner.name(tag);
        }
        members(&mut inner)?;
        self.tape.tokens.push(Token::End);
        Ok(())
    }

    #[inline]
    fn name(&mut self, name: &str) {
        if self.takes_names {
            let (names, count) = (&self.tape.names, self.tape.names.len());
            let number = names.get(name).copied().unwrap_or(count);
            if number == count {
                self.tape.names.insert(name.to_owned(), number);
            }
            self.tape.tokens.push(Token::Name(number));
        }
    }
}

type Value<'py> = Bound<'py, PyAny>;

/// Makes the objects of a tape's rows.
#[derive(Default)]
pub(crate) struct Player {
    tape: Tape,
    names: Vec<Py<PyString>>,
    next_token: usize,
    next_byte: usize,
}

impl Player {
    pub fn new(py: Python<'_>, mut tape: Tape) -> Self {
        let mut names: Vec<_> = tape.names.drain().collect();
        names.sort_unstable_by_key(|(_, number)| *number);
        let names = names.iter().map(|(name, _)| PyString::new(py, name).unbind()).collect();
        Self { tape, names, next_token: 0, next_byte: 0 }
    }

    #[inline]
    pub fn has_rows(&self) -> bool {
        self.tape.rows > 0
    }

    /// The next row, of which there must be one. After an error it is still the next.
    #[inline]
    pub fn next_row<'py>(&mut self, py: Python<'py>) -> PyResult<(Value<'py>, Value<'py>)> {
        let start = (self.next_token, self.next_byte);
        let row = self.value(py).and_then(|key| Ok((key, self.value(py)?)));
        match row {
            Ok(_) => self.tape.rows -= 1,
            Err(_) => (self.next_token, self.next_byte) = start,
        }
        row
    }

    #[inline]
    fn take(&mut self, length: usize) -> &[u8] {
        self.next_byte += length;
        &self.tape.bytes[self.next_byte - length..self.next_byte]
    }

    fn value<'py>(&mut self, py: Python<'py>) -> PyResult<Value<'py>> {
        static DECIMAL: PyOnceLock<Py<PyType>> = PyOnceLock::new();
        self.next_token += 1;
        Ok(match self.tape.tokens[self.next_token - 1] {
            Token::Null | Token::End => py.None().into_bound(py),
            Token::Boolean(truth) => PyBool::new(py, truth).to_owned().into_any(),
            Token::Integer(number) => number.into_pyobject(py)?.into_any(),
            Token::Real(number) => PyFloat::new(py, number).into_any(),
            Token::Text(length) => text(py, self.take(length))?,
            Token::Bytes(length) => PyBytes::new(py, self.take(length)).into_any(),
            Token::Decimal(length) => {
                DECIMAL.import(py, "decimal", "Decimal")?.call1((text(py, self.take(length))?,))?
            }
            Token::Date(Day(year, month, day)) => {
                PyDate::new(py, year.into(), month, day)?.into_any()
            }
            Token::Timestamp(Day(year, month, day), [hour, minute, second], micros) => {
                PyDateTime::new(py, year.into(), month, day, hour, minute, second, micros, None)?
                    .into_any()
            }
            Token::Name(number) => self.names[number].bind(py).clone().into_any(),
            Token::List => PyList::new(py, self.members(py)?)?.into_any(),
            Token::Map => map(py, &self.members(py)?)?,
        })
    }

    fn members<'py>(&mut self, py: Python<'py>) -> PyResult<Vec<Value<'py>>> {
        let mut members = Vec::new();
        while !matches!(self.tape.tokens[self.next_token], Token::End) {
            members.push(self.value(py)?);
        }
        self.next_token += 1;
        Ok(members)
    }
}

/// Bytes that are not UTF-8 become lone surrogates, as in file names, so that none is lost.
#[inline]
pub fn text<'py>(py: Python<'py>, bytes: &[u8]) -> PyResult<Value<'py>> {
    match PyString::from_bytes(py, bytes) {
        Ok(text) => Ok(text.into_any()),
        Err(_) => PyBytes::new(py, bytes).call_method1("decode", ("utf-8", "surrogateescape")),
    }
}

/// A dict, or a list of pairs if a dict would refuse a key or lose an entry.
fn map<'py>(py: Python<'py>, members: &[Value<'py>]) -> PyResult<Value<'py>> {
    let (dict, entries) = (PyDict::new(py), members.as_chunks::<2>().0);
    if entries.iter().all(|[key, value]| dict.set_item(key, value).is_ok())
        && dict.len() == entries.len()
    {
        return Ok(dict.into_any());
    }
    Ok(PyList::new(py, entries.iter().map(|[key, value]| (key, value)))?.into_any())
}
