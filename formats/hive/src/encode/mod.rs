//! From values to stored rows.

mod binary;
mod text;
mod value;

use seqmill_core::{Changes, Error, Result};
use seqmill_schema::{Encodable, Visitor};
use seqmill_writable::{Bytes, Text, Writable};

use crate::Decoder;
use crate::cast::cast_field;
use crate::misfit::{Misfits, excerpt};
use crate::stored::Layout;
use value::{Collector, Value};

/// Writes the rows of a [`Table`](crate::Table).
///
/// Text cannot hold every value: a string may contain a delimiter, or be spelled like null. Hive
/// writes such a row and later reads another. This reads each row back, and refuses one that differs.
///
/// ```
/// use seqmill_hive::{Ddl, DecodeOptions};
/// use seqmill_schema::Scalar;
///
/// let table = Ddl::parse(b"CREATE TABLE prices (id int, price decimal(5,2))")?.table(None)?;
/// let values = [Scalar::Integer(7), Scalar::Text(b"1.5")];
/// let mut row = Vec::new();
/// let encoder = table.encoder(&DecodeOptions::default())?;
/// encoder.encode_row(&values, true, &mut row, &mut Default::default())?;
/// assert_eq!(row, b"7\x011.50");
/// # Ok::<(), seqmill_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Encoder {
    decoder: Decoder,
}

impl Encoder {
    pub(crate) fn new(decoder: Decoder) -> Self {
        Self { decoder }
    }

    /// The class of a SequenceFile's values. Hive's keys are empty BytesWritables.
    pub fn value_class(&self) -> &str {
        if matches!(self.decoder.layout, Layout::Binary(_)) { Bytes::CLASS } else { Text::CLASS }
    }

    /// Appends a row's bare payload to `out`, or nothing if it fails.
    ///
    /// `values` are those of the stored columns, each of which is [cast](crate::Table::cast).
    /// `is_line` says that the row goes into a text file.
    pub fn encode_row(
        &self,
        values: &[impl Encodable],
        is_line: bool,
        out: &mut Vec<u8>,
        changes: &mut Changes,
    ) -> Result<()> {
        let row = self.cast(values, changes)?;
        let stored = self.store(&row, is_line)?;
        if !self.reads_back(&stored, &row, is_line) {
            return Err(self.unstorable(&row, is_line));
        }
        out.extend_from_slice(&stored);
        Ok(())
    }

    fn cast(&self, values: &[impl Encodable], changes: &mut Changes) -> Result<Vec<Value>> {
        let Decoder { fields, layout, lenient, .. } = &self.decoder;
        if values.len() != fields.len() {
            return Err(Error::usage("a row needs a value for each stored column"));
        }
        let mut row = Collector::for_row(fields.len());
        for (field, value) in fields.iter().zip(values) {
            cast_field(field, value, *lenient, &mut row, changes)?;
        }
        let mut row = row.values;
        let last_value = row.iter().rposition(|value| *value != Value::Null).unwrap_or(0);
        for (field, value) in fields.iter().zip(&mut row[..last_value]) {
            if matches!((layout, &value), (Layout::Csv(_), Value::Null)) {
                if !lenient {
                    return Err(Error::invalid("OpenCSVSerde stores a null as an empty string")
                        .context(format_args!("column {}", field.name))
                        .with_remedy("hive_nulls", "changes such values as Hive does"));
                }
                changes.add(&field.name, 1);
                *value = Value::Text(Vec::new());
            }
        }
        Ok(row)
    }

    fn store(&self, row: &[Value], is_line: bool) -> Result<Vec<u8>> {
        let (fields, mut stored) = (&self.decoder.fields, Vec::with_capacity(256));
        match &self.decoder.layout {
            Layout::Delimited(syntax) => text::delimited_row(syntax, row, is_line, &mut stored),
            Layout::Csv(csv) => text::csv_row(csv, row, &mut stored),
            Layout::Json(json) => text::json_row(json, fields, row, &mut stored)?,
            Layout::Binary(_) if is_line => {
                return Err(Error::usage("a text file cannot hold LazyBinarySerDe's rows"));
            }
            Layout::Binary(layout) => {
                let pairs: Vec<_> = fields.iter().map(|field| &field.column).zip(row).collect();
                binary::fields(&layout.clock, &pairs, &mut stored);
            }
        }
        match &self.decoder.charset {
            Some(charset) => charset.encode(&stored),
            None => Ok(stored),
        }
    }

    fn reads_back(&self, stored: &[u8], row: &[Value], is_line: bool) -> bool {
        let (mut read, changes) = (Collector::for_row(row.len()), &mut Changes::default());
        !(is_line && memchr::memchr2(b'\n', b'\r', stored).is_some())
            && self.decoder.read_row(stored, &mut Misfits::new(false), &mut read, changes).is_ok()
            && read.values == row
    }

    /// Finds the column to blame, by storing ever more of the row.
    #[cold]
    fn unstorable(&self, row: &[Value], is_line: bool) -> Error {
        let fails = |&index: &usize| {
            let mut start = row[..=index].to_vec();
            start.resize(row.len(), Value::Null);
            !self.store(&start, is_line).is_ok_and(|it| self.reads_back(&it, &start, is_line))
        };
        let index = (0..row.len()).find(fails).unwrap_or_default();
        let mut text = Vec::new();
        row[index].print(&mut text);
        let value =
            if text.is_empty() { "its value".into() } else { format!("'{}'", excerpt(&text)) };
        let name = &self.decoder.fields[index].name;
        let error = Error::invalid(format_args!(
            "column {name}: Hive would not read back {value} as it is"
        ));
        match self.decoder.layout {
            Layout::Binary(_) => error.with_remedy("time_zone=none", "stores every date and time"),
            _ => error.with_hint(
                "ESCAPED BY lets a string hold delimiters and line ends, \
                 and a SEQUENCEFILE with LazyBinarySerDe holds any value",
            ),
        }
    }
}

/// The text of the primitive that `value` visits, unless it is null.
pub(crate) fn spelled(
    value: impl FnOnce(&mut dyn Visitor) -> Result<()>,
) -> Result<Option<Vec<u8>>> {
    let (mut given, mut text) = (Collector::default(), Vec::new());
    value(&mut given)?;
    let value = given.values.pop().filter(|value| *value != Value::Null);
    Ok(value.map(|value| value.print(&mut text)).map(|()| text))
}
