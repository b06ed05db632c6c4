//! A file format of your own, which every part of seqmill then reads: lines of `NAME=value`.
//!
//! ```text
//! cargo run --example new_format -- examples/data/mill.env mill.parquet lengths
//! ```
//!
//! The program converts the file, compares the copy with it, and runs a job over it.

use std::io::{BufRead, BufReader, Lines, Read};
use std::slice;
use std::sync::Arc;

use seqmill::arrow::array::StringArray;
use seqmill::arrow::arrow_schema::DataType;
use seqmill::arrow::{ArrayRef, BatchReader, Field, RecordBatch, Schema, SchemaRef};
use seqmill::convert::{ConvertOptions, convert};
use seqmill::dataset::{About, Dataset, FileFormat, FileInput, Format, Holds, Opened};
use seqmill::dump::diff;
use seqmill::job::{Input, Job, TextOutput};
use seqmill::writable::Text;
use seqmill::{Error, Result, Settings};

const BATCH_ROWS: usize = 1024;

struct Env;

impl FileFormat for Env {
    fn about(&self) -> About {
        let (extensions, holds) = (&["env"], Holds::SpelledRows);
        About { name: "env", description: "a file of variables", extensions, holds }
    }

    fn open(&self, input: &FileInput<'_>) -> Result<Opened> {
        Ok(Opened::batches(input, Variables(BufReader::new(input.bytes()?).lines())))
    }
}

struct Variables(Lines<BufReader<Box<dyn Read + Send>>>);

impl BatchReader for Variables {
    fn schema(&self) -> SchemaRef {
        let fields = ["name", "value"].map(|name| Field::new(name, DataType::Utf8, true));
        Arc::new(Schema::new(fields.to_vec()))
    }

    fn next_batch(&mut self) -> Result<Option<RecordBatch>> {
        let lines: Vec<_> = self.0.by_ref().take(BATCH_ROWS).collect::<Result<_, _>>()?;
        if lines.is_empty() {
            return Ok(None);
        }
        let pairs: Option<(Vec<_>, Vec<_>)> = lines.iter().map(|it| it.split_once('=')).collect();
        let (names, values) = pairs.ok_or_else(|| Error::invalid("a line has no '='"))?;
        let columns = [names, values].map(|texts| Arc::new(StringArray::from(texts)) as ArrayRef);
        RecordBatch::try_new(self.schema(), columns.to_vec()).map(Some).map_err(Error::invalid)
    }
}

fn main() -> Result<()> {
    Format::register(&Env)?;
    let (settings, paths) = Settings::from_args()?;
    let [input, copy, output] = &paths[..] else {
        return Err(Error::usage("usage: new_format IN COPY OUT"));
    };
    convert(slice::from_ref(input), copy, &ConvertOptions::default(), &settings)?;

    let Settings { storage, resources, .. } = &settings;
    let open =
        |path| Dataset::open(slice::from_ref(path), settings.read_options(), storage, resources);
    let (original, copy) = (open(input)?, open(copy)?);
    print!("{}", diff([&original, &copy], storage.scratch(Default::default()))?);

    // A job takes rows of two columns as keys and values.
    Job::<Text, i64>::new()
        .map(Input::dataset(&original), |name: &Text, value: &Text, out| {
            out.emit(name, value.len() as i64)
        })
        .output(output, TextOutput)
        .run(&settings)
        .map(drop)
}
