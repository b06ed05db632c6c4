//! An input that has been listed.

use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyDict, PyList};
use seqmill::arrow::SchemaRef;
use seqmill::cli::dump;
use seqmill::dataset::{DataFile, Dataset};
use seqmill::pieces::{Piece, select};
use seqmill::{ByteSize, Cancel, Error, Result, Topic};

use crate::arguments::parse;
use crate::arrow_export;
use crate::errors::Raise;
use crate::scan::Findings;
use crate::waiting::interruptibly;

/// Opens the inputs as `seqdump` does.
pub fn open(args: &dump::Args, cancel: &Cancel) -> Result<Dataset> {
    args.open(&args.read.settings(&[Topic::Listing, Topic::Lines], cancel)?)
}

/// Refuses options that speak of the whole input, and would be applied to each split anew.
fn require_splittable(dataset: &Dataset, is_sample: bool) -> Result<()> {
    let selection = &dataset.options().selection;
    if !selection.is_everything() || selection.salvage.is_some() || is_sample {
        return Err(Error::usage("an input that is salvaged, or read only in part, has no splits"));
    }
    dataset.stored_bytes().map(drop).ok_or_else(|| Error::usage("a pipe has no splits"))
}

/// The files of some inputs, and how to read them.
#[pyclass(frozen, module = "seqmill._native")]
pub(crate) struct Input {
    pub dataset: Dataset,
    pub findings: Findings,
    /// Present if it was opened for its rows.
    schema: Option<SchemaRef>,
    is_sample: bool,
}

impl Input {
    fn schema(&self) -> Result<&SchemaRef> {
        self.schema.as_ref().ok_or_else(|| Error::usage("the input was not opened for its rows"))
    }
}

#[pymethods]
impl Input {
    /// `pieces` is one split's JSON. With `for_rows` it has a schema, and can be read many times.
    #[new]
    fn new(
        inputs: &Bound<'_, PyList>,
        options: &Bound<'_, PyDict>,
        pieces: Option<String>,
        for_rows: bool,
    ) -> PyResult<Self> {
        let args: dump::Args = parse(inputs, options)?;
        interruptibly(inputs.py(), move |cancel| {
            let (mut dataset, is_sample) =
                (open(&args, cancel)?.with_fixed_columns()?, args.sample.is_some());
            if let Some(pieces) = pieces {
                require_splittable(&dataset, is_sample)?;
                let pieces: Vec<Piece> = serde_json::from_str(&pieces).map_err(Error::usage)?;
                dataset = select(&dataset, &pieces, dataset.resources())?;
            }
            let mut schema = None;
            if for_rows {
                dataset = dataset.with_pipes_saved()?;
                schema = Some(dataset.schema(true)?);
            }
            Ok(Self { dataset, findings: Findings::default(), schema, is_sample })
        })
    }

    /// The same listing with only these columns.
    fn select(&self, py: Python<'_>, columns: Vec<String>) -> PyResult<Self> {
        let (dataset, is_sample) =
            (self.dataset.with_options(|it| it.decoding.columns = Some(columns)), self.is_sample);
        interruptibly(py, move |_| {
            let schema = Some(dataset.schema(true)?);
            Ok(Self { dataset, findings: Findings::default(), schema, is_sample })
        })
    }

    /// The files and the state that they were in, as JSON.
    fn listing(&self, py: Python<'_>) -> PyResult<String> {
        let pieces: Vec<_> = self.dataset.files().iter().map(Piece::of).collect();
        serde_json::to_string(&pieces).map_err(Error::invalid).raise(py)
    }

    #[getter]
    fn format(&self) -> &str {
        self.dataset.format().name()
    }

    #[getter]
    fn files(&self) -> Vec<&std::ffi::OsStr> {
        self.dataset.files().iter().map(|file| file.info.path.as_os_str()).collect()
    }

    /// The name and the Arrow type of each column.
    fn columns(&self, py: Python<'_>) -> PyResult<Vec<(String, String)>> {
        let fields = self.schema().raise(py)?.fields().iter();
        Ok(fields
            .map(|field| (field.name().clone(), arrow_export::type_name(field.data_type())))
            .collect())
    }

    /// The first file's header as JSON, if it has one.
    fn header(&self, py: Python<'_>) -> PyResult<Option<String>> {
        let dataset = self.dataset.clone();
        interruptibly(py, move |_| {
            let header = |file: &DataFile| {
                file.format
                    .header(&dataset.input(file))
                    .map_err(|error| error.in_file(&file.info.path))
            };
            match dataset.first_file().map_or(Ok(None), header) {
                // The scan reports it as a loss.
                Err(_) if dataset.options().selection.salvage.is_some() => Ok(None),
                header => Ok(header?.map(|header| seqmill::dump::header_json(&header, None))),
            }
        })
    }

    /// The pieces of each split as JSON, and their bytes.
    fn splits(&self, py: Python<'_>, size: &str) -> PyResult<Vec<(String, u64)>> {
        let (dataset, size) = (self.dataset.clone(), size.parse::<ByteSize>().raise(py)?.0);
        require_splittable(&dataset, self.is_sample).raise(py)?;
        interruptibly(py, move |_| {
            if size == 0 {
                return Err(Error::usage("a split cannot be empty"));
            }
            dataset.partition_names()?;
            // No split reads an empty part, whose sidecar may show that it once had bytes.
            dataset
                .with_files(dataset.files().iter().filter(|file| file.is_blank).cloned())
                .count()?;
            let groups = dataset.groups(size)?;
            let describe = |group: &Vec<DataFile>| {
                let pieces: Vec<_> = group.iter().map(Piece::of).collect();
                let json = serde_json::to_string(&pieces).map_err(Error::invalid)?;
                Ok((json, group.iter().map(|file| file.length()).sum()))
            };
            groups.iter().map(describe).collect()
        })
    }

    fn losses(&self, py: Python<'_>) -> Vec<PyErr> {
        self.findings.losses(py)
    }

    fn take_failure(&self, py: Python<'_>) -> Option<PyErr> {
        self.findings.take_failure(py)
    }

    fn arrow_schema<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyCapsule>> {
        arrow_export::schema(py, self.schema().raise(py)?)
    }

    fn arrow_stream<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyCapsule>> {
        arrow_export::stream(py, self, self.schema().raise(py)?)
    }
}
