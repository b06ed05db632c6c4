//! Pairs into a new SequenceFile or MapFile.

use std::mem;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList};
use seqmill::cli::{CompressionFlags, ReadFlags, WriteFlags, formats, name_and_value};
use seqmill::dataset::{Contents, FilePlan, Format, Output, WriteOptions, class_named};
use seqmill::schema::{Side, Type};
use seqmill::seqfile::Metadata;
use seqmill::writable::{Class, KEY_TYPE, KeyOrder, VALUE_TYPE};
use seqmill::{Batch, ByteSize, Cancel, Classes, Error, MIB, Record, RecordSink, Result, Topic};

use crate::arguments::{Flags, parse};
use crate::errors::Raise;
use crate::fork::ProcessBound;
use crate::values::Value;
use crate::waiting::Worker;

/// How many bytes of records gather before they are written without the GIL.
const GATHERED: usize = 2 * MIB;

#[derive(clap::Args)]
pub(crate) struct Args {
    path: PathBuf,
    #[arg(long)]
    key: String,
    #[arg(long)]
    value: String,
    #[arg(long)]
    key_class: Option<String>,
    #[arg(long)]
    value_class: Option<String>,
    #[arg(long, value_parser = formats(Format::is_records))]
    to: Option<Format>,
    #[arg(long, value_parser = name_and_value)]
    metadata: Vec<(String, String)>,
    #[arg(long)]
    part_size: Option<ByteSize>,
    #[command(flatten)]
    compression: CompressionFlags,
    #[command(flatten)]
    write: WriteFlags,
    #[command(flatten)]
    read: ReadFlags,
}

impl Flags for Args {
    fn reading(&mut self) -> &mut ReadFlags {
        &mut self.read
    }
}

impl Args {
    /// The type and the class of one side. A type that its class does not tell goes into `metadata`.
    fn side(&self, side: Side, metadata: &mut Metadata) -> Result<(Type, String)> {
        let (expression, class, recorded_as) = match side {
            Side::Key => (&self.key, &self.key_class, KEY_TYPE),
            Side::Value => (&self.value, &self.value_class, VALUE_TYPE),
        };
        let ty: Type = expression.parse().map_err(|error: Error| error.context(side))?;
        let class = match (class, ty.class()) {
            (Some(class), _) => class_named(class)?,
            (None, Some(class)) => class.to_owned(),
            (None, None) => {
                return Err(Error::usage(format_args!("no built-in class holds '{expression}'"))
                    .with_remedy(format_args!("{side}_class"), "names its Java class"));
            }
        };
        if Type::for_class(&class).is_none() {
            metadata.insert(recorded_as.into(), expression.clone().into());
        }
        Ok((ty, class))
    }

    fn stage(&self, cancel: &Cancel) -> Result<([Type; 2], Option<KeyOrder>, Output)> {
        let mut settings = self.read.settings(&[Topic::Output], cancel)?;
        self.write.apply(&mut settings);
        self.compression.apply(&mut settings)?;
        let format = Format::for_output(&self.path, self.to)?.unwrap_or(Format::Seq);
        if !format.is_records() {
            return Err(Error::usage(format_args!(
                "the name promises {format}, which holds no pairs"
            ))
            .in_file(&self.path)
            .with_hint("seqmill.write makes one from a table"));
        }
        let entries = self.metadata.iter().cloned();
        let mut metadata = entries.map(|(name, value)| (name.into(), value.into())).collect();
        let (key, key_class) = self.side(Side::Key, &mut metadata)?;
        let (value, value_class) = self.side(Side::Value, &mut metadata)?;
        let order = Class::named(&key_class)
            .or_else(|| Class::named(key.class()?))
            .map(|class| class.order());
        if format == Format::MapFile && order.is_none() {
            return Err(Error::usage(
                "a MapFile needs keys of a built-in class, which have an order",
            ));
        }
        let required_order = order.clone().filter(|_| format == Format::MapFile);
        let contents =
            Contents::Records { classes: Classes::new(key_class, value_class), metadata, order };
        let part_size = self.part_size.map(|size| size.0);
        let options = WriteOptions { part_size, ..settings.write_options(&self.path, format) };
        let plan = FilePlan::new(&options, Some(&self.path), contents)?;
        let output =
            Output::stage(&self.path, plan, Vec::new(), &settings.storage, &settings.resources)?;
        Ok(([key, value], required_order, output))
    }
}

enum State {
    /// The mutex only makes the class `Sync`.
    Open(Mutex<ProcessBound<Box<Output>>>),
    Published,
    Discarded,
}

/// A file that appears when it is closed.
#[pyclass(subclass, module = "seqmill._native")]
pub(crate) struct Writer {
    state: State,
    path: PathBuf,
    types: [Type; 2],
    cancel: Cancel,
    sides: [Vec<u8>; 2],
    gathered: Batch,
    /// The order that a MapFile's keys must keep, and the latest key.
    ascent: Option<(KeyOrder, Vec<u8>)>,
    /// The number of pairs that have been taken.
    #[pyo3(get)]
    records: u64,
}

impl Writer {
    fn not_open(&self) -> PyErr {
        PyValueError::new_err(match self.state {
            State::Discarded => "the output has been discarded",
            _ => "the writer is closed",
        })
    }

    /// Refuses a MapFile's key at once. The output would do so only later, and be lost.
    fn require_ascent(&mut self) -> Result<()> {
        let Some((order, latest)) = &mut self.ascent else { return Ok(()) };
        if self.records > 0 && order.compare(latest, &self.sides[0]).is_gt() {
            let error = Error::invalid("a MapFile's keys must ascend, and this one does not");
            return Err(error.in_file(&self.path).at_record(self.records + 1));
        }
        latest.clone_from(&self.sides[0]);
        Ok(())
    }

    /// Writes what has gathered, and gives the output to `then`. Any failure discards it.
    fn flush(&mut self, py: Python<'_>, then: fn(Box<Output>) -> Result<State>) -> PyResult<()> {
        let State::Open(output) = mem::replace(&mut self.state, State::Discarded) else {
            return Err(self.not_open());
        };
        let mut output =
            output.into_inner().unwrap_or_else(PoisonError::into_inner).into_inner().raise(py)?;
        let (batch, path) = (mem::take(&mut self.gathered), self.path.clone());
        let first = self.records + 1 - batch.len() as u64;
        let work = move |_: &Cancel| {
            for (record, number) in batch.iter().zip(first..) {
                output.write(record).map_err(|error| error.in_file(&path).at_record(number))?;
            }
            then(output)
        };
        self.state = Worker::start(&self.cancel, work)?.finish(py)?;
        Ok(())
    }
}

fn open(output: Box<Output>) -> State {
    State::Open(ProcessBound::new(output).into())
}

#[pymethods]
impl Writer {
    #[new]
    fn new(path: &Bound<'_, PyAny>, options: &Bound<'_, PyDict>) -> PyResult<Self> {
        let (py, cancel) = (path.py(), Cancel::default());
        let args: Args = parse(&PyList::new(py, [path])?, options)?;
        let path = args.path.clone();
        let (types, order, output) =
            Worker::start(&cancel, move |cancel| args.stage(cancel))?.finish(py)?;
        let (sides, gathered) = Default::default();
        let (state, ascent) = (open(output.into()), order.map(|order| (order, Vec::new())));
        Ok(Self { state, path, types, cancel, sides, gathered, ascent, records: 0 })
    }

    /// Adds a pair. One that does not fit the types or the order is refused, and the writer can go on.
    fn write<'py>(
        &mut self,
        py: Python<'py>,
        key: Bound<'py, PyAny>,
        value: Bound<'py, PyAny>,
    ) -> PyResult<()> {
        let State::Open(output) = &mut self.state else { return Err(self.not_open()) };
        output.get_mut().unwrap_or_else(PoisonError::into_inner).get().raise(py)?;
        for (index, (side, value)) in
            [(Side::Key, key), (Side::Value, value)].into_iter().enumerate()
        {
            self.sides[index].clear();
            let encoded = self.types[index].encode(&Value(value), &mut self.sides[index]);
            let place =
                |error: Error| error.context(side).in_file(&self.path).at_record(self.records + 1);
            encoded.map_err(place).raise(py)?;
        }
        self.require_ascent().raise(py)?;
        self.gathered.push(Record::new(&self.sides[0], &self.sides[1]));
        self.records += 1;
        if self.gathered.size() < GATHERED {
            Ok(())
        } else {
            self.flush(py, |output| Ok(open(output)))
        }
    }

    /// Publishes the output.
    fn close(&mut self, py: Python<'_>) -> PyResult<()> {
        if matches!(self.state, State::Published) {
            return Ok(());
        }
        self.flush(py, |output| output.commit().map(drop).map(|()| State::Published))
    }

    /// Gives up the output, unless it has been published.
    fn discard(&mut self, py: Python<'_>) {
        if !self.closed() {
            let unfinished = mem::replace(&mut self.state, State::Discarded);
            py.detach(|| drop(unfinished));
        }
    }

    /// Whether the output belongs to the parent of this process.
    #[getter(_is_inherited)]
    fn is_inherited(&self) -> bool {
        matches!(&self.state, State::Open(output) if output.lock().is_ok_and(|it| it.is_inherited()))
    }

    /// Whether the output has been published or discarded.
    #[getter]
    fn closed(&self) -> bool {
        !matches!(self.state, State::Open(_))
    }
}
