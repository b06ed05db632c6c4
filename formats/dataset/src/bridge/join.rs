//! Joining the columns of files by name.

use std::path::Path;

use seqmill_arrow::{Field, Schema, SchemaRef, TimestampUnit, plain_field, wider_field};
use seqmill_core::{Error, Ordered, Printable, Result};
use seqmill_schema::Shape;

use super::columns::{listed, place_of};
use crate::{Dataset, FileInput};

/// The columns of all files, in the order in which they first appear, and in types that hold all
/// their values. A file that cannot be opened is passed over, and fails when it is read.
///
/// One file must have every column, as when columns were added over time. Otherwise one may have
/// been renamed, or a file may have no header.
pub(super) fn columns_of_all(dataset: &Dataset) -> Result<Option<SchemaRef>> {
    let (mut files, mut joined) =
        (dataset.files.iter().filter(|file| !file.is_blank), Joined::default());
    let (mut ahead, resources) = (Ordered::new(&dataset.resources.pool), &dataset.resources);
    let (depth, is_alone) = (resources.pool.threads(), dataset.files.len() == 1);
    if is_alone && dataset.format().has_fixed_columns() {
        return Ok(None);
    }
    let reading =
        if is_alone { dataset.clone() } else { dataset.with_resources(resources.serial()) };
    loop {
        for file in files.by_ref().take(depth - ahead.len()) {
            let (dataset, file) = (reading.clone(), file.clone());
            ahead.push(move || {
                let input = FileInput { is_peeking: true, ..dataset.input(&file) };
                file.check_name().and_then(|()| file.format.describe(&input)).ok()
            });
        }
        resources.cancel.check()?;
        let Some(source) = ahead.pop() else { break };
        if let Some((schema, path)) = source.and_then(|it| Some((it.schema?, it.path))) {
            joined.add(dataset, &schema, &path).map_err(|error| error.in_file(&path))?;
        }
    }
    let Joined { fields, widest, narrower } = joined;
    let must_nest =
        dataset.format().has_fixed_columns() && dataset.options.decoding.columns.is_none();
    if let (Some((first, names)), Some(error)) = (&widest, narrower)
        && must_nest
        && names.len() < fields.len()
    {
        let (path, own) = error;
        let (own, names) =
            (listed(own.iter().map(|it| &**it)), listed(names.iter().map(|it| &**it)));
        let message =
            format!("it has the columns {own}, but {} has {names}", Printable::path(first));
        let error =
            Error::invalid(message).in_file(path).with_remedy("columns", "chooses some of them");
        return Err(match dataset.format().is_lines() {
            true => error.with_remedy("has_header=no", "reads each first row as data"),
            false => error,
        });
    }
    Ok(widest.map(|_| Schema::new(fields).into()))
}

type Names = (std::path::PathBuf, Vec<String>);

#[derive(Default)]
struct Joined {
    fields: Vec<Field>,
    /// The first of the files with the most columns.
    widest: Option<Names>,
    /// The latest file that has a column which the widest lacks.
    narrower: Option<Names>,
}

impl Joined {
    fn add(&mut self, dataset: &Dataset, schema: &Schema, path: &Path) -> Result<()> {
        let names = || schema.fields().iter().map(|field| field.name().as_str());
        let is_wanted = |name: &str| {
            let wanted = dataset.options.decoding.columns.as_ref();
            wanted.is_none_or(|wanted| wanted.iter().any(|it| it.eq_ignore_ascii_case(name)))
        };
        let known = self.fields.len();
        for (index, field) in schema.fields().iter().enumerate() {
            let name = field.name();
            let earlier = || self.fields[..known].iter().map(|field| field.name().as_str());
            // A name in another case is the same column, unless the file has both.
            let is_its = |&at: &usize| place_of(self.fields[at].name(), names()) == Some(index);
            let is_in_place = earlier().nth(index) == Some(name);
            let place =
                if is_in_place { Some(index) } else { place_of(name, earlier()).filter(is_its) };
            let Some(known) = place.map(|place| &mut self.fields[place]) else {
                self.fields
                    .push(plain_field(field, TimestampUnit::Exact).unwrap_or((**field).clone()));
                continue;
            };
            let as_json = || seqmill_arrow::field(name, &Shape::Any, TimestampUnit::Exact);
            match wider_field(known, field) {
                Some(wider) => *known = wider.with_name(known.name()),
                None if !dataset.format().has_fixed_columns() => *known = as_json(),
                None if !is_wanted(name) || known.data_type() == field.data_type() => {}
                None => {
                    let (own, other) = (field.data_type(), known.data_type());
                    let message =
                        format!("its column {name} is {own}, where an earlier input has {other}");
                    return Err(
                        Error::invalid(message).with_remedy("schema", "gives one type for all")
                    );
                }
            }
        }
        let own = || Some((path.to_owned(), names().map(String::from).collect()));
        let width = self.widest.as_ref().map(|(_, names)| names.len());
        if width.is_none_or(|width| schema.fields().len() > width) {
            let lost = self.widest.take().filter(|_| schema.fields().len() < self.fields.len());
            (self.widest, self.narrower) = (own(), lost.or(self.narrower.take()));
        } else if self.fields.len() > known {
            self.narrower = own();
        }
        Ok(())
    }
}
