//! Finding keys in MapFiles.

use std::sync::{Mutex, PoisonError};

use pyo3::prelude::*;
use seqmill::dataset::{DataFile, Dataset, Item, Step};
use seqmill::schema::{Side, Type};
use seqmill::seqfile::mapfile::Reader;
use seqmill::{Error, ErrorKind, Record, Result};

use crate::dataset::Input;
use crate::errors::Raise;
use crate::fork::ProcessBound;
use crate::tape::{Player, Recorder, Tape};
use crate::values::Value;
use crate::waiting::interruptibly;
use crate::warnings;

type Parts = Vec<(Reader, Recorder)>;

/// The open parts of a MapFile.
#[pyclass(frozen, module = "seqmill._native")]
pub(crate) struct Lookup {
    dataset: Dataset,
    key_type: Type,
    parts: Mutex<ProcessBound<Parts>>,
}

fn open_parts(dataset: &Dataset) -> Result<Parts> {
    let (recorders, first) = (Recorder::maker(dataset, false)?, dataset.first_source()?);
    let open = |file: &DataFile| {
        let (reader, source) = (dataset.open_map_file(file)?, dataset.source(file)?);
        first.require_same_classes(&source)?;
        if source.partition != first.partition {
            let error = Error::invalid("MapFiles in different partitions may share keys");
            return Err(error.in_file(&source.path).with_hint("open one partition at a time"));
        }
        Ok((reader, recorders(&source)?))
    };
    dataset.files().iter().map(open).collect()
}

impl Lookup {
    fn find(&self, key: &[u8]) -> Result<Option<Tape>> {
        let mut parts = self.parts.lock().unwrap_or_else(PoisonError::into_inner);
        if parts.is_inherited() {
            *parts = ProcessBound::new(open_parts(&self.dataset)?);
        }
        for ((reader, recorder), file) in parts.get()?.iter_mut().zip(self.dataset.files()) {
            let Some(value) = reader.get(key)? else { continue };
            let (mut tape, path) = (Tape::default(), &file.info.path);
            let added = recorder.add(&mut tape, Item::Record(Record::new(key, value)));
            added.map_err(|failure| failure.1.in_file(path))?;
            if tape.rows != 1 {
                return Err(Error::invalid("the value is a batch of rows, not one").in_file(path));
            }
            warnings::note_changes(&tape.changes);
            return Ok(Some(tape));
        }
        Ok(None)
    }

    fn serialize(&self, key: Bound<'_, PyAny>) -> Result<Vec<u8>> {
        let mut serialized = Vec::new();
        self.key_type.encode(&Value(key), &mut serialized).map(|()| serialized)
    }
}

#[pymethods]
impl Lookup {
    #[new]
    fn new(py: Python<'_>, source: &Input) -> PyResult<Self> {
        let dataset = source.dataset.with_resources(source.dataset.resources().serial());
        interruptibly(py, move |_| {
            let (parts, key_type) = (open_parts(&dataset)?, key_type(&dataset)?);
            Ok(Self { dataset, key_type, parts: ProcessBound::new(parts).into() })
        })
    }

    /// The first pair with this key, if there is one.
    fn get<'py>(
        &self,
        key: Bound<'py, PyAny>,
    ) -> PyResult<Option<(Bound<'py, PyAny>, Bound<'py, PyAny>)>> {
        let py = key.py();
        let serialized = match self.serialize(key) {
            // As in a dict, a key of another type is only absent.
            Err(error) if error.kind() == ErrorKind::Invalid => return Ok(None),
            other => other.raise(py)?,
        };
        let found = py.detach(|| self.find(&serialized)).raise(py)?;
        warnings::issue(py)?;
        found.map(|tape| Player::new(py, tape).next_row(py)).transpose()
    }
}

/// A key of `source` as the flags `--from` and `--to` take it.
#[pyfunction]
pub fn key_text(source: &Input, key: Bound<'_, PyAny>) -> PyResult<Vec<u8>> {
    let (py, dataset) = (key.py(), source.dataset.clone());
    let ty = interruptibly(py, move |_| key_type(&dataset))?;
    let (mut serialized, mut text) = (Vec::new(), Vec::new());
    ty.encode(&Value(key), &mut serialized).raise(py)?;
    let limits = &source.dataset.resources().limits;
    ty.displayed().unwrap_or(ty).write_text(&serialized, limits, &mut text).raise(py)?;
    Ok(text)
}

fn key_type(dataset: &Dataset) -> Result<Type> {
    let first = dataset.first_source()?;
    Ok(match dataset.options().decoding.key.clone() {
        Some(told) => told,
        None => Type::for_header(&first.classes.key, Side::Key, &first.metadata)?
            .unwrap_or_else(Type::raw),
    })
}
