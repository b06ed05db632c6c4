//! Rows of one or two columns as keys and values.

use seqmill_arrow::{RecordBatch, Schema, shape_of};
use seqmill_core::{Batch, Classes, Error, Record, Result};
use seqmill_schema::{Encodable, Origin, Scalar, Shape};

use super::Side;
use super::cell::{Cell, Column};
use super::columns::{find_columns, listed};
use crate::Dataset;
use crate::scan::Decoded;

pub(super) struct PairEncoder {
    sides: [Side; 2],
    /// The column that holds each side, if one does.
    places: [Option<usize>; 2],
    origin: Origin,
    /// Whether the user said that the rows are keys and values.
    is_told: bool,
}

impl PairEncoder {
    pub fn new(dataset: &Dataset, schema: &Schema, origin: Origin) -> Result<Self> {
        dataset.heed(&["columns"]);
        let names = schema.fields().iter().map(|field| field.name().as_str());
        let chosen = match &dataset.options.decoding.columns {
            Some(wanted) => find_columns(wanted, names.clone())?,
            None => (0..schema.fields().len()).collect(),
        };
        let is_named = |place: usize, name| schema.field(place).name().eq_ignore_ascii_case(name);
        let places = match chosen[..] {
            [] => [None; 2],
            [only] if is_named(only, "key") => [Some(only), None],
            [only] => [None, Some(only)],
            [value, key] if is_named(value, "value") && is_named(key, "key") => {
                [Some(key), Some(value)]
            }
            [key, value] => [Some(key), Some(value)],
            _ => {
                let (count, names) = (chosen.len(), listed(names));
                return Err(Error::invalid(format!(
                    "{count} columns are not a key and a value: {names}"
                ))
                .with_remedy("columns", "chooses two")
                .with_remedy("ddl", "makes them the rows of a Hive table"));
            }
        };
        let is_told = dataset.options.tells_pairs();
        // JSON is not searched for its types once a class has been given.
        let [key, value] = places.map(|place| match place.map(|it| shape_of(schema.field(it))) {
            Some(Ok(Shape::Any)) if is_told && origin == Origin::Spelled => Ok(Shape::Text),
            None if chosen.is_empty() => Ok(Shape::Text),
            shape => shape.unwrap_or(Ok(Shape::Null)),
        });
        Ok(Self { sides: Side::both(dataset, [key?, value?])?, places, origin, is_told })
    }

    pub fn classes(&self) -> Classes {
        Side::classes(&self.sides)
    }

    pub fn encode(&self, batch: &RecordBatch) -> Decoded {
        let column =
            |at: usize| Column::new(batch.column(at), batch.schema_ref().field(at), self.origin);
        let (columns, mut records) = (self.places.map(|place| place.map(column)), Batch::default());
        let mut pair = [Vec::new(), Vec::new()];
        let encoded = (0..batch.num_rows()).try_for_each(|row| {
            for ((side, column), out) in self.sides.iter().zip(columns).zip(&mut pair) {
                out.clear();
                match column {
                    Some(column) => {
                        column.cell(row).and_then(|cell| self.encode_side(side, &cell, out))
                    }
                    None => side.ty.encode(&Scalar::Null, out),
                }
                .map_err(|error| (Some(row), error.context(side.name)))?;
            }
            records.push(Record::new(&pair[0], &pair[1]));
            Ok(())
        });
        Decoded { failure: encoded.err(), ..records.into() }
    }

    #[inline]
    fn encode_side(&self, side: &Side, cell: &Cell<'_>, out: &mut Vec<u8>) -> Result<()> {
        let class = format_args!("{}_class", side.name);
        // Only a class that was asked for may turn a number into text.
        let is_string = |json: &[u8]| json[0] == b'"' || json.starts_with(br#"{"base64""#);
        if side.is_default && cell.json().is_some_and(|json| !is_string(json)) {
            let error =
                Error::invalid(format_args!("expected a string, found {}", cell.describe()));
            return Err(error.with_remedy(class, "chooses its class"));
        }
        let Err(error) = side.ty.encode(cell, out) else { return Ok(()) };
        let is_field = matches!(cell, Cell::Stored(column, _) if column.is_spelled_text());
        match (cell.is_null(), is_field && side.shape == Shape::Text) {
            (false, _) => Err(error),
            // A Text has no null, so an empty field of one is an empty Text.
            (true, true) if self.is_told => side.ty.encode(&Scalar::Text(b""), out),
            (true, true) => Err(error
                .with_remedy(format_args!("{class}=text"), "reads an empty field as empty text")),
            (true, false) => {
                Err(error.with_remedy(format_args!("{class}=null"), "writes records without one"))
            }
        }
    }
}
