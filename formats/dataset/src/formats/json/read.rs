//! Objects as batches, with a column for each key.

use std::collections::HashMap;
use std::io::{self, BufWriter, Read, Write};
use std::sync::Arc;

use seqmill_arrow::array::builder::StringBuilder;
use seqmill_arrow::{ColumnBuilder, SchemaRef, TimestampUnit, csv, shape_of};
use seqmill_core::{Batch, Changes, Error, Ordered, Printable, Record, Result};
use seqmill_schema::{Encodable, JsonText, Scalar, Shape, Visitor, json};

use super::kinds::Kind;
use super::objects::Objects;
use crate::bridge::{batch_of, exact_schema};
use crate::scan::{Chunk, Chunks, Decoded, Filler};
use crate::{FileInput, Opened, Source};

/// Declared columns hold the text of their values, to be cast. Others have the types that all the
/// values fit.
pub(super) fn open(input: &FileInput<'_>) -> Result<Opened> {
    let (dataset, options) = (input.dataset, input.options());
    let chosen = options.decoding.columns.as_ref();
    let declared = match dataset.declared_names()? {
        Some(_) if dataset.table.is_none() => Some(vec!["key".to_owned(), "value".to_owned()]),
        None if options.tells_pairs() => chosen.cloned(),
        names => names,
    };
    let is_declared = declared.is_some();
    let columns = match (declared, &dataset.joined) {
        _ if dataset.only_counts => Vec::new(),
        (Some(names), _) => names.into_iter().map(|name| (name, Shape::Any)).collect(),
        (None, Some(joined)) => {
            let column = |field: &Arc<_>| {
                shape_of(field).map(|shape| (seqmill_arrow::Field::name(field).clone(), shape))
            };
            joined.fields().iter().map(column).collect::<Result<_>>()?
        }
        (None, None) => find_columns(input)?,
    };
    let strangers = match dataset.decode_options().lenient {
        _ if chosen.is_some() || dataset.only_counts => Strangers::Ignored,
        true => Strangers::Counted,
        false => Strangers::Refused { is_table: dataset.table.is_some() },
    };
    let schema = exact_schema(&columns);
    let source = Source::of_rows(input, schema.clone());
    let places = columns.iter().map(|(name, _)| name.clone()).zip(0..).collect();
    let rows = Arc::new(Rows { columns, places, schema, is_declared, strangers });
    Ok(Opened::of_chunks(
        source,
        RowChunks { objects: objects_of(input)?, filler: Filler::default(), rows },
    ))
}

fn objects_of(input: &FileInput<'_>) -> Result<Objects> {
    Ok(Objects::new(csv::as_utf8(input.text()?)?, input.resources().limits))
}

/// Copies the selected objects to the same lines, so that an endless pipe meets the limits.
pub(super) fn save(input: &FileInput<'_>, out: &mut dyn Write) -> Result<u64> {
    let (mut objects, mut out, mut batch) =
        (objects_of(input)?, BufWriter::new(out), Batch::default());
    let (mut left, mut line, mut length) =
        (input.options().selection.limit.unwrap_or(u64::MAX), 1, 0);
    while left > 0 && objects.read_into(&mut batch)? {
        for object in batch.iter() {
            length += io::copy(&mut io::repeat(b'\n').take(line_of(object) - line), &mut out)?;
            out.write_all(object.value)?;
            length += object.value.len() as u64;
        }
        (left, line) = (left - 1, objects.line());
        batch.clear();
    }
    Ok(out.flush().map(|()| length)?)
}

fn line_of(object: Record<'_>) -> u64 {
    object.key.first_chunk().map_or(0, |line| u64::from_be_bytes(*line))
}

/// Gives `each` the name and the value of every member of an object that [`Objects`] has cut.
fn for_each_member<'a>(
    object: Record<'a>,
    mut each: impl FnMut(&str, &'a [u8]) -> Result<()>,
) -> Result<()> {
    let members = json::members(object.value, b'{').and_then(|members| {
        members.as_chunks().0.iter().try_for_each(|&[name, value]| {
            each(
                &json::string(name)
                    .ok_or_else(|| Error::invalid("a key holds half a character"))?,
                value,
            )
        })
    });
    members.map_err(|error| {
        let place = if object.value.contains(&b'\n') { "counting from line" } else { "line" };
        error.context(format_args!("{place} {}", line_of(object)))
    })
}

/// The keys in the order in which they first appear, and their kinds.
#[derive(Default)]
struct Keys(Vec<(String, Kind)>, HashMap<String, usize>);

impl Keys {
    fn add(&mut self, name: &str, kind: Kind) -> Result<()> {
        /// More are likely to be data, and each would take a column in every row.
        const MOST: usize = 10_000;
        match self.1.get(name) {
            Some(&place) => self.0[place].1 = self.0[place].1.join(kind),
            None if self.0.len() == MOST => {
                return Err(Error::invalid(format_args!(
                    "the objects have more than {MOST} different keys"
                ))
                .with_remedy("schema", "gives the columns"));
            }
            None => {
                self.1.insert(name.to_owned(), self.0.len());
                self.0.push((name.to_owned(), kind));
            }
        }
        Ok(())
    }
}

/// Reads the selected objects, up to any fault in the file. That is reported when its rows are read.
fn find_columns(input: &FileInput<'_>) -> Result<Vec<(String, Shape)>> {
    let (resources, mut objects) =
        (input.resources(), objects_of(&FileInput { is_peeking: true, ..*input })?);
    let (mut queue, mut filler, mut all) =
        (Ordered::new(&resources.pool), Filler::default(), Keys::default());
    let mut left = input.options().selection.limit.unwrap_or(u64::MAX).max(1);
    let mut merge =
        |keys: Result<Keys>| keys?.0.into_iter().try_for_each(|(name, kind)| all.add(&name, kind));
    while left > 0
        && let Ok(Some(batch)) = filler.fill(left, |batch| objects.read_into(batch))
    {
        resources.cancel.check()?;
        left -= batch.len() as u64;
        queue.push(move || {
            let mut keys = Keys::default();
            let mut add =
                |object| for_each_member(object, |name, value| keys.add(name, Kind::of(value)));
            batch.iter().try_for_each(&mut add).map(|()| keys)
        });
        queue.pop_beyond(resources.pool.threads()).map_or(Ok(()), &mut merge)?;
    }
    queue.try_for_each(merge)?;
    Ok(all.0.into_iter().map(|(name, kind)| (name, kind.shape())).collect())
}

/// What becomes of a value whose key names no column.
#[derive(Clone, Copy)]
enum Strangers {
    Refused { is_table: bool },
    Counted,
    Ignored,
}

struct Rows {
    columns: Vec<(String, Shape)>,
    places: HashMap<String, usize>,
    schema: SchemaRef,
    /// Whether the user named the columns, which a key then matches in any letter case.
    is_declared: bool,
    strangers: Strangers,
}

impl Rows {
    /// Puts the value of each column into `cells`.
    fn cut<'a>(
        &self,
        object: Record<'a>,
        cells: &mut [Option<&'a [u8]>],
        changes: &mut Changes,
    ) -> Result<()> {
        let mut likely = 0;
        for_each_member(object, |name, value| {
            let is_likely = self.columns.get(likely).is_some_and(|column| column.0 == name);
            let place = if is_likely { Some(likely) } else { self.place_of(name) };
            let name_shown = Printable::new(name);
            match (place, self.strangers) {
                (Some(place), _) if cells[place].replace(value).is_none() => likely = place + 1,
                (Some(_), _) => {
                    return Err(Error::invalid(format!("the object has '{name_shown}' twice")));
                }
                (None, Strangers::Ignored) => {}
                (None, _) if value == b"null" => {}
                (None, Strangers::Counted) => changes.add(name, 1),
                (None, Strangers::Refused { is_table }) => {
                    let error = Error::invalid(format!("no column is called '{name_shown}'"))
                        .with_remedy("columns", "chooses the keys to read");
                    return Err(match is_table {
                        true => error.with_remedy("hive_nulls", "leaves it out, as Hive does"),
                        false => error,
                    });
                }
            }
            Ok(())
        })
    }

    fn place_of(&self, name: &str) -> Option<usize> {
        let in_any_case = || {
            let name = self.is_declared.then(|| name.to_lowercase())?;
            self.columns.iter().position(|(own, _)| own.to_lowercase() == name)
        };
        self.places.get(name).copied().or_else(in_any_case)
    }

    fn decode(&self, objects: &Batch) -> Decoded {
        let width = self.columns.len();
        let (mut cells, mut changes, mut rows) =
            (vec![None; objects.len() * width], Changes::default(), 0);
        let cut = objects.iter().try_for_each(|object| {
            self.cut(object, &mut cells[rows * width..][..width], &mut changes).map(|()| rows += 1)
        });
        let decoded = Decoded::rows(rows, |rows, _| {
            let column = |(index, column): (usize, &(String, Shape))| {
                array_of(column, cells.iter().skip(index).step_by(width).take(rows).copied())
            };
            let arrays = self.columns.iter().enumerate().map(column).collect::<Result<_, _>>()?;
            Ok(batch_of(&self.schema, arrays, rows)?)
        });
        Decoded {
            changes,
            failure: decoded.failure.or(cut.err().map(|error| (None, error))),
            ..decoded
        }
    }
}

fn array_of<'a>(
    (name, shape): &(String, Shape),
    values: impl Iterator<Item = Option<&'a [u8]>>,
) -> Result<seqmill_arrow::ArrayRef, crate::Failure> {
    let values = values.map(|value| value.filter(|&text| text != b"null"));
    if *shape == Shape::Any {
        let mut texts = StringBuilder::new();
        values.for_each(|value| texts.append_option(value.and_then(|it| str::from_utf8(it).ok())));
        return Ok(Arc::new(texts.finish()));
    }
    let mut builder = ColumnBuilder::new(shape, TimestampUnit::Exact);
    for (row, value) in values.enumerate() {
        let added = match value.map(JsonText::member) {
            None => builder.scalar(Scalar::Null),
            Some(json) => json.cast(shape, |it| Some(builder.scalar(it))).unwrap_or_else(|| {
                Err(Error::invalid(format_args!(
                    "column {name}: {} holds half a character",
                    json.describe()
                )))
            }),
        };
        added.map_err(|error| crate::Failure(row, error))?;
    }
    Ok(builder.finish(builder.len())?)
}

struct RowChunks {
    objects: Objects,
    filler: Filler,
    rows: Arc<Rows>,
}

impl Chunks for RowChunks {
    fn next(&mut self, most: u64) -> Result<Option<Chunk>> {
        /// Short objects of a wide table grow many times over.
        const MOST_CELLS: usize = 64 * 1024;
        let (rows, width) = (Arc::clone(&self.rows), self.rows.columns.len().max(1));
        let most = most.min((MOST_CELLS / width).max(1) as u64);
        let objects = self.filler.fill(most, |batch| self.objects.read_into(batch))?;
        Ok(objects.map(|objects| Chunk::new(objects.size(), move |_| rows.decode(&objects))))
    }
}
