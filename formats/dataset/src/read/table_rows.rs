//! Rows of JSON, CSV, Parquet or Arrow as the records of a Hive table.

use seqmill_core::{Classes, Error, Printable, Result};
use seqmill_hive::{Encoder, StoredAs, folders};
use seqmill_schema::{Group, Members, RowStyle, Scalar, Shape, TextRow, Visitor};
use seqmill_writable::{Bytes, Framing, Text, Writable};

use super::json;
use crate::dataset::SharedChanges;
use crate::{Dataset, Format, Purpose};

/// Gives a visitor the value of the column with this index.
pub(super) type Cell<'a> = dyn Fn(usize, &mut dyn Visitor) -> Result<()> + 'a;

/// Makes a record of each row. Its value is the table's row, and its key is the folders of any
/// partition values that the row held as columns.
pub(super) struct TableRows {
    encoder: Encoder,
    changes: SharedChanges,
    framing: Framing,
    is_line: bool,
    /// The stored columns, and then the partition columns that rows hold.
    columns: Vec<(String, Shape)>,
    stored: usize,
    /// Where each of `columns` is in a row.
    #[cfg_attr(not(feature = "arrow"), expect(dead_code))]
    places: Vec<usize>,
}

impl TableRows {
    /// For lines of JSON, or for rows with the columns `found`.
    pub fn new(
        dataset: &Dataset,
        format: Format,
        found: Option<&[(String, Shape)]>,
    ) -> Result<Self> {
        let table = dataset.table()?.filter(|table| table.has_columns()).ok_or_else(|| {
            Error::usage(format_args!(
                "the columns of a table are needed to take rows from {format}"
            ))
            .with_remedy("schema", "gives them")
        })?;
        let is_for_output = dataset.options.purpose == Purpose::Records;
        let mut columns = table.columns();
        let stored = columns.len();
        if is_for_output && dataset.partition_names()?.is_empty() {
            columns.extend(table.partition_columns().unwrap_or_default());
        }
        let encoder = table.encoder(&dataset.decode_options(format))?;
        Ok(Self {
            framing: if encoder.value_class() == Text::CLASS {
                Framing::VInt
            } else {
                Framing::I32
            },
            encoder,
            changes: dataset.changes.clone(),
            is_line: is_for_output && table.stored_as() == Some(StoredAs::Text),
            places: found.map(|found| places(&columns, found)).transpose()?.unwrap_or_default(),
            columns,
            stored,
        })
    }

    pub fn classes(&self) -> Classes {
        Classes::new(Bytes::CLASS, self.encoder.value_class())
    }

    /// Serializes a line of JSON, and says whether it holds a row.
    pub fn encode_line(&self, line: &[u8], out: &mut [Vec<u8>; 2]) -> Result<bool> {
        if line.trim_ascii().is_empty() {
            return Ok(false);
        }
        let values = json::parse_object::<json::Members<'_>>(line)?.arranged(&self.columns)?;
        let cell = |index: usize, visitor: &mut dyn Visitor| {
            json::visit(values[index], &self.columns[index].1, visitor)
        };
        self.encode(&cell, out).map(|()| true)
    }

    #[cfg(feature = "arrow")]
    pub fn encode_cells(&self, cell: &Cell<'_>, out: &mut [Vec<u8>; 2]) -> Result<()> {
        self.encode(&|index, visitor| cell(self.places[index], visitor), out)
    }

    fn encode(&self, cell: &Cell<'_>, [key, value]: &mut [Vec<u8>; 2]) -> Result<()> {
        // `key` holds the bare row until its length is known.
        self.encoder.encode_row(&mut |index, visitor| cell(index, visitor), key, self.is_line)?;
        self.framing.write(value, key);
        key.clear();
        let mut path = Vec::new();
        for (index, (name, _)) in self.columns.iter().enumerate().skip(self.stored) {
            let mut text = PartitionText(None);
            cell(index, &mut text).map_err(|error| error.context(name))?;
            let folder = folders::partition_folder(name, text.0.as_deref());
            if let Some(text) = text.0.filter(|text| folders::is_null_to_hive(text)) {
                let text = Printable::new(&text);
                let cause = format!("Hive would read the partition value '{text}' as null");
                return Err(Error::invalid(cause).context(name));
            }
            path.push(folder);
        }
        Framing::I32.write(key, &path.join(&b'/'));
        Ok(())
    }
}

impl Drop for TableRows {
    fn drop(&mut self) {
        self.changes.add(&self.encoder.take_changes());
    }
}

/// Where each of the table's `columns` is among those `found`. None may be missing or left over.
fn places(columns: &[(String, Shape)], found: &[(String, Shape)]) -> Result<Vec<usize>> {
    let place = |name: &str, among: &[(String, Shape)]| {
        among.iter().position(|(other, _)| other.eq_ignore_ascii_case(name))
    };
    if let Some((name, _)) = found.iter().find(|(name, _)| place(name, columns).is_none()) {
        return Err(Error::invalid(format_args!("the table has no column '{name}'"))
            .with_remedy("columns", "leaves columns out"));
    }
    let is_second = |(at, (name, _)): &(usize, &(String, Shape))| place(name, found) != Some(*at);
    if let Some((_, (name, _))) = found.iter().enumerate().find(is_second) {
        return Err(Error::invalid(format_args!("two columns are called '{name}'"))
            .with_hint("Hive does not tell capitals from small letters"));
    }
    let missing = |name| Error::invalid(format_args!("the rows lack the table's column '{name}'"));
    columns.iter().map(|(name, _)| place(name, found).ok_or_else(|| missing(name))).collect()
}

/// The text of a partition value, unless it is null.
struct PartitionText(Option<Vec<u8>>);

impl Visitor for PartitionText {
    fn scalar(&mut self, value: Scalar<'_>) -> Result<()> {
        match value {
            Scalar::Null => Ok(()),
            _ => TextRow::new(self.0.insert(Vec::new()), b"", RowStyle::Exact, false).scalar(value),
        }
    }

    fn group(&mut self, _: Group<'_>, _: &mut Members<'_>) -> Result<()> {
        Err(Error::invalid("a partition value cannot have parts"))
    }
}
