//! Giving a file's batches the columns of its dataset: found by name, and cast to a table's types.

use seqmill_arrow::array::{Array, new_null_array};
use seqmill_arrow::{
    ArrayRef, ColumnBuilder, Field, RecordBatch, Schema, SchemaRef, TimestampUnit, plain_field,
    retype, shape_of, visit_value,
};
use seqmill_core::{Changes, Error, Printable, Result};
use seqmill_hive::Table;
use seqmill_schema::{Encodable, Origin, RowStyle, Scalar, Shape, TextRow, Visitor};

use super::batch_of;
use super::cell::Column;
use super::columns::{listed, place_of};
use crate::options::COLUMN_OPTIONS;
use crate::{Failure, FileInput, Holds};

const EXACT: TimestampUnit = TimestampUnit::Exact;

pub(super) struct Conformer {
    /// The columns that it gives, in plain types.
    pub schema: SchemaRef,
    pub origin: Origin,
    places: Vec<Place>,
    /// The table that declares the columns, and whether values may be changed to fit it.
    table: Option<(Table, bool)>,
    /// The stored columns that the user allowed to be left out.
    spare: Vec<usize>,
    /// The stored columns that are also partition folders, and the folders' values.
    repeated: Vec<(usize, Option<Vec<u8>>)>,
}

/// Where in the file a column's values are.
enum Place {
    /// An older file may lack later columns.
    Absent,
    Stored(usize),
    /// They are cast from this plain type to that of the table's column with this index.
    Cast {
        stored: usize,
        plain: Field,
        column: usize,
        shape: Shape,
    },
}

fn names_of(schema: &Schema) -> impl Iterator<Item = &str> + Clone {
    schema.fields().iter().map(|field| field.name().as_str())
}

impl Conformer {
    pub fn new(input: &FileInput<'_>, stored: &Schema, origin: Origin) -> Result<Self> {
        let (dataset, file) = (input.dataset, input.file);
        let place = |name: &str| place_of(name, names_of(stored));
        let repeated =
            file.partition.0.iter().filter_map(|(name, value)| Some((place(name)?, value.clone())));
        let (schema, places, table, spare) = (Schema::empty().into(), Vec::new(), None, Vec::new());
        let mut conformer =
            Self { schema, origin, places, table, spare, repeated: repeated.collect() };

        let is_cast = file.format.about().holds != Holds::TableRows;
        let fields = match dataset.table()?.filter(|_| is_cast) {
            Some(table) => conformer.declare(input, stored, table)?,
            None => {
                let own = dataset.joined.as_deref().unwrap_or(stored);
                let (is_wanted, mut fields) = (dataset.wanted_among(names_of(own)), Vec::new());
                for (index, field) in own.fields().iter().enumerate().filter(|it| is_wanted[it.0]) {
                    let is_in_place = names_of(stored).nth(index) == Some(field.name());
                    // Of two names that differ in case alone, a file may have only one.
                    let is_its = |&at: &usize| {
                        place_of(stored.field(at).name(), names_of(own)) == Some(index)
                    };
                    let found =
                        if is_in_place { Some(index) } else { place(field.name()).filter(is_its) };
                    conformer.places.push(found.map_or(Place::Absent, Place::Stored));
                    fields.push(plain_field(field, EXACT)?);
                }
                fields
            }
        };
        Ok(Self { schema: Schema::new(fields).into(), ..conformer })
    }

    /// Finds the table's columns by name, as Hive does, and gives those that were asked for.
    fn declare(
        &mut self,
        input: &FileInput<'_>,
        stored: &Schema,
        table: Table,
    ) -> Result<Vec<Field>> {
        input.heed(COLUMN_OPTIONS);
        let (dataset, columns) = (input.dataset, table.columns());
        let found =
            Vec::from_iter(columns.iter().map(|(name, _)| place_of(name, names_of(stored))));
        let lenient = dataset.decode_options().lenient;
        let is_used =
            |at: &usize| found.contains(&Some(*at)) || self.repeated.iter().any(|it| it.0 == *at);
        let is_chosen = dataset.options.decoding.columns.is_some();
        self.spare = (0..stored.fields().len()).filter(|at| !is_chosen && !is_used(at)).collect();
        if let Some(&spare) = self.spare.first() {
            let name = Printable::new(stored.field(spare).name());
            let error =
                Error::invalid(format_args!("it has a column '{name}' that the table lacks"));
            if found.iter().all(Option::is_none) {
                let all = listed(columns.iter().map(|(name, _)| name.as_str()));
                return Err(error.with_hint(format_args!("it has none of the columns {all}")));
            } else if !lenient {
                return Err(error
                    .with_remedy("columns", "chooses some of them")
                    .with_remedy("hive_nulls", "leaves it out, as Hive does"));
            }
        }
        let own = dataset.table.as_ref().map_or(0, |declared| declared.columns().len());
        if let Some(index) = (own..columns.len()).find(|&it| found[it].is_none() && !is_chosen) {
            let name = &columns[index].0;
            return Err(Error::invalid(format_args!(
                "the table is partitioned by {name}, which is neither a column nor a folder here"
            )));
        }

        let is_wanted = dataset.wanted_among(columns.iter().map(|(name, _)| name.as_str()));
        let mut fields = Vec::new();
        for (column, (name, shape)) in columns.into_iter().enumerate().filter(|it| is_wanted[it.0])
        {
            let mut field = seqmill_arrow::field(&name, &shape, EXACT);
            self.places.push(match found[column] {
                None => Place::Absent,
                Some(at) => {
                    let (unit, own) =
                        (TimestampUnit::Micros, stored.field(at).clone().with_name(&name));
                    let is_declared =
                        plain_field(&own, unit)? == seqmill_arrow::field(&name, &shape, unit);
                    let plain = plain_field(&own, EXACT)?;
                    if is_declared && !table.restricts(column) {
                        field = plain;
                        Place::Stored(at)
                    } else {
                        Place::Cast { stored: at, plain, column, shape }
                    }
                }
            });
            fields.push(field);
        }
        self.table = Some((table, lenient));
        Ok(fields)
    }

    pub fn apply(
        &self,
        batch: &RecordBatch,
        changes: &mut Changes,
    ) -> Result<RecordBatch, Failure> {
        for (column, value) in &self.repeated {
            check_repeated(batch, *column, value.as_deref())?;
        }
        for &column in &self.spare {
            let values = batch.num_rows() - batch.column(column).logical_null_count();
            changes.add(batch.schema_ref().field(column).name(), values as u64);
        }
        let columns = self.places.iter().zip(self.schema.fields());
        let arrays = columns.map(|(place, field)| self.array(batch, place, field, changes));
        Ok(batch_of(&self.schema, arrays.collect::<Result<_, _>>()?, batch.num_rows())?)
    }

    fn array(
        &self,
        batch: &RecordBatch,
        place: &Place,
        field: &Field,
        changes: &mut Changes,
    ) -> Result<ArrayRef, Failure> {
        let mut stored_as = |at: usize, to: &Field| {
            retype(batch.column(at), batch.schema_ref().field(at), to, EXACT, changes)
        };
        match (place, &self.table) {
            (Place::Stored(at), _) => Ok(stored_as(*at, field)?),
            (Place::Cast { stored, plain, column, shape }, Some((table, lenient))) => {
                let (array, mut builder) =
                    (stored_as(*stored, plain)?, ColumnBuilder::new(shape, EXACT));
                let values = Column::new(&array, plain, self.origin);
                for row in 0..batch.num_rows() {
                    (values.cell(row))
                        .and_then(|cell| {
                            table.cast(*column, &cell, *lenient, &mut builder, changes)
                        })
                        .map_err(|error| Failure(row, error))?;
                }
                Ok(builder.finish(batch.num_rows())?)
            }
            _ => Ok(new_null_array(field.data_type(), batch.num_rows())),
        }
    }
}

/// Fails unless a stored column that a partition folder repeats, as Polars writes it, has its value.
fn check_repeated(batch: &RecordBatch, column: usize, value: Option<&[u8]>) -> Result<(), Failure> {
    let (field, array, mut text) = (batch.schema_ref().field(column), batch.column(column), vec![]);
    // A folder may spell its value in another way, such as a time with a fraction of zeros.
    let (value, mut respelled) = (value.unwrap_or_default(), Vec::new());
    let mut printer = TextRow::new(&mut respelled, b"", RowStyle::Exact, false);
    let is_respelled =
        Scalar::Text(value).cast(&shape_of(field)?, |it| printer.scalar(it).ok()).is_some();
    for row in 0..batch.num_rows() {
        text.clear();
        if array.is_valid(row) {
            visit_value(
                array,
                field,
                row,
                &mut TextRow::new(&mut text, b"", RowStyle::Exact, false),
            )?;
        }
        if text != value && !(is_respelled && text == respelled) {
            let (name, text) = (Printable::new(field.name()), Printable::new(&text));
            let message = format!("its column {name} holds '{text}', unlike its partition folder");
            let error =
                Error::invalid(message).with_remedy("drop_partitions", "takes the column alone");
            return Err(Failure(row, error));
        }
    }
    Ok(())
}
