use std::io::Read;
use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_schema::{Schema, SchemaRef};
use seqmill_core::{Error, KIB, MIB, Resources, Result};
use seqmill_schema::{Scalar, Shape, Visitor};

use super::header::{Columns, places_in};
use super::{Dialect, Fields, bad_line};
use crate::batches::batch_of;
use crate::{BatchReader, ColumnBuilder, TimestampUnit, field};

/// A header is looked for this far below a first row that was taken for data.
const TITLE_LINES: u64 = 20;

/// Reads CSV as batches of strings. Every row must be as wide as the first.
#[derive(Debug)]
pub struct Reader {
    fields: Fields,
    schema: SchemaRef,
    /// The fields of the first row, and its line.
    width: usize,
    first_line: u64,
    /// The fewest fields that a row may have, once the first row of data has shown it.
    least: Option<usize>,
    /// The names that were given, if the first row was taken for data because it lacks them.
    missed_names: Option<Vec<String>>,
    null: Option<Vec<u8>>,
    builders: Vec<ColumnBuilder>,
    batch_size: usize,
    /// Whether the row that `fields` gave last is data that has not been taken.
    has_row: bool,
}

impl Reader {
    /// Reads the first row and names the columns.
    ///
    /// `columns` are the names, if the user gave them. A header may have them in any order or case,
    /// and may have more or fewer. Unless `has_header` says otherwise, the first row is a header if
    /// it has those names or if none were given. Columns with no name are `_c0`, `_c1` and so on.
    pub fn open(
        input: impl Read + Send + 'static,
        dialect: Dialect,
        has_header: Option<bool>,
        columns: Option<&[String]>,
        resources: &Resources,
    ) -> Result<Self> {
        let mut fields = Fields::open(input, dialect, &resources.limits)?;
        if has_header != Some(true) && columns.is_some_and(|names| names.len() == 1) {
            fields.keep_leading_nulls();
        }
        let is_guessed = has_header.is_none();
        let Columns { names, has_header } = match fields.next_row()? {
            Some(first) => Columns::new(first, has_header, columns)?,
            None => Columns { names: columns.unwrap_or_default().to_vec(), has_header: true },
        };
        let unit = TimestampUnit::default();
        let schema: Vec<_> = names.iter().map(|name| field(name, &Shape::Text, unit)).collect();
        Ok(Self {
            width: fields.row().len(),
            first_line: fields.row().line(),
            least: None,
            null: None,
            fields,
            schema: Arc::new(Schema::new(schema)),
            builders: names.iter().map(|_| ColumnBuilder::new(&Shape::Text, unit)).collect(),
            missed_names: (is_guessed && !has_header).then_some(names),
            batch_size: (resources.memory / 32).clamp(64 * KIB, MIB),
            has_row: !has_header,
        })
    }

    /// The same reader, to which a field of this text without quotes is null, as an empty one is.
    pub fn with_null(self, null: Option<Vec<u8>>) -> Self {
        Self { null, ..self }
    }

    /// Whether the first row was taken for data only because it lacks the names that were given.
    pub fn may_hide_header(&self) -> bool {
        self.missed_names.is_some()
    }

    #[inline]
    fn read_row(&mut self) -> Result<bool> {
        let may_follow_title =
            self.may_hide_header() && self.fields.row().line() == self.first_line;
        self.fields.next_row().map(|row| row.is_some()).map_err(|error| match may_follow_title {
            true => error.with_hint("if the file starts with a title, remove it"),
            false => error,
        })
    }

    #[cold]
    fn ragged(&self) -> Error {
        let (row, width, first_line) = (self.fields.row(), self.width, self.first_line);
        let (found, delimiter) = (row.len(), char::from(self.fields.delimiter()));
        let cause = format!(
            "expected {width} {} as on line {first_line}, found {found} with the delimiter {delimiter:?}",
            if width == 1 { "field" } else { "fields" }
        );
        let error = bad_line(row.line(), cause);
        match width {
            1 => error
                .with_hint(format!("if line {first_line} is a title, remove it"))
                .with_remedy("separator", "names another delimiter"),
            _ if found > width => error.with_hint("a field that holds the delimiter needs quotes"),
            _ => error,
        }
    }
}

impl BatchReader for Reader {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    fn next_batch(&mut self) -> Result<Option<RecordBatch>> {
        let (mut rows, mut size) = (0, 0);
        while size < self.batch_size && (std::mem::take(&mut self.has_row) || self.read_row()?) {
            let row = self.fields.row();
            row.check_utf8()?;
            if let Some(names) = self.missed_names.as_ref().filter(|_| row.line() <= TITLE_LINES)
                && names.len() > 1
                && places_in(row, names).iter().flatten().count() == names.len()
            {
                let cause =
                    "it holds the names of the columns, so a title may stand above the header";
                return Err(bad_line(row.line(), cause)
                    .with_hint("remove the lines above it")
                    .with_remedy("has_header=no", "reads every line as data"));
            }
            let columns = self.builders.len();
            // Some programs end every row with a delimiter, but not the header.
            if self.least.is_none()
                && row.len() == self.width + 1
                && self.width > 1
                && row.is_null(self.width)
            {
                (self.least, self.width, self.first_line) =
                    (Some(row.len()), row.len(), row.line());
            }
            if !(*self.least.get_or_insert(columns)..=self.width).contains(&row.len()) {
                return Err(self.ragged());
            }
            if let Some(index) = (columns..row.len()).find(|&i| !row.get(i).is_empty()) {
                let cause = format!("column {} has a value, but no name", index + 1);
                return Err(bad_line(row.line(), cause)
                    .with_hint("if the file starts with a title, remove it"));
            }
            for (source, builder) in self.builders.iter_mut().enumerate() {
                let is_marked = |null: &[u8]| row.get(source) == null && !row.is_quoted(source);
                match row.is_null(source) || self.null.as_deref().is_some_and(is_marked) {
                    true => builder.scalar(Scalar::Null)?,
                    false => builder.scalar(Scalar::Text(row.get(source)))?,
                }
            }
            (rows, size) = (rows + 1, size + row.size());
        }
        if rows == 0 {
            return Ok(None);
        }
        let columns = self.builders.iter_mut().map(|builder| builder.finish(rows));
        batch_of(&self.schema, columns.collect::<Result<_>>()?, rows).map(Some)
    }
}
