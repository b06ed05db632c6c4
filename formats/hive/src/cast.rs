//! From a value as Parquet, CSV or JSON gives it to a value of a column's type.

use seqmill_core::{Changes, Error, Result};
use seqmill_schema::{Encodable, Group, Scalar, Shape, Visitor};

use crate::column::{Column, Field};
use crate::misfit::{Fit, Misfits, described, excerpt};
use crate::{Table, literal};

impl Table {
    /// Gives `visitor` a value in the type of the stored `column`, by [the one cast](Encodable::cast).
    /// If `lenient`, a value that does not fit becomes what Hive would read in its text, and is
    /// counted in `changes`.
    pub fn cast(
        &self,
        column: usize,
        value: &impl Encodable,
        lenient: bool,
        visitor: &mut impl Visitor,
        changes: &mut Changes,
    ) -> Result<()> {
        let field = self.columns.as_ref().and_then(|columns| columns.get(column));
        let missing = || Error::usage(format_args!("the table has no column {column}"));
        cast_field(field.ok_or_else(missing)?, value, lenient || self.lenient, visitor, changes)
    }

    /// Whether a stored column asks more of a value than its shape does, as `char(3)` does.
    pub fn restricts(&self, column: usize) -> bool {
        let is_narrow = |it: &Column| match it {
            Column::String { .. } => *it != Column::STRING,
            _ => matches!(it, Column::Union(_)),
        };
        self.columns.iter().flatten().nth(column).is_some_and(|it| it.column.holds(is_narrow))
    }
}

#[inline]
pub(crate) fn cast_field(
    Field { name, column, .. }: &Field,
    value: &impl Encodable,
    lenient: bool,
    visitor: &mut dyn Visitor,
    changes: &mut Changes,
) -> Result<()> {
    let mut misfits = Misfits::new(lenient);
    let result = cast(column, value, &mut misfits, visitor);
    misfits.settle(name, changes);
    result.map_err(|error| {
        let error = error.context(format_args!("column {name}"));
        match column {
            _ if !misfits.refused => error,
            // Hive would make null of a whole column of dates in another form.
            Column::Date | Column::Timestamp if value.with_text(|_| ()).is_some() => error
                .with_hint("write it with the whole year first, or declare the column as a string"),
            _ => error.with_remedy("hive_nulls", "changes such values as Hive does"),
        }
    })
}

fn cast(
    column: &Column,
    value: &impl Encodable,
    misfits: &mut Misfits,
    out: &mut dyn Visitor,
) -> Result<()> {
    if !column.is_nested() {
        return primitive(column, value, misfits, out);
    }
    if let Some(done) = value.with_parsed(|json| cast(column, &json, misfits, out)) {
        return done;
    }
    let misshapen = || misfit(column, value);
    match column {
        _ if value.is_null() => out.scalar(Scalar::Null),
        Column::Array(item) => {
            let items = value.items().ok_or_else(misshapen)?;
            out.group(Group::List, &mut |list| {
                items.iter().try_for_each(|each| cast(item, each, misfits, list))
            })
        }
        Column::Map(key, item) => {
            let pairs = value.pairs().ok_or_else(misshapen)?;
            out.group(Group::Map, &mut |map| {
                let mut sides = pairs.iter().flatten().zip([key, item].into_iter().cycle());
                sides.try_for_each(|(each, side)| cast(side, each, misfits, map))
            })
        }
        Column::Struct(fields) => {
            let members = arranged(fields, value.pairs().ok_or_else(misshapen)?, misfits)?;
            out.group(Group::Struct, &mut |out| {
                fields.iter().zip(&members).try_for_each(|(Field { name, column, .. }, member)| {
                    out.name(name);
                    let Some(member) = member else { return out.scalar(Scalar::Null) };
                    cast(column, member, misfits, out)
                        .map_err(|error| error.context(format_args!("field {name}")))
                })
            })
        }
        Column::Union(choices) if let Some([[tag, inner]]) = value.entries().as_deref() => {
            let tag = tag.with_text(|tag| str::from_utf8(tag).ok()?.parse::<usize>().ok());
            let tag = tag.flatten().filter(|&tag| tag < choices.len()).ok_or_else(misshapen)?;
            out.group(Group::Tagged(&tag.to_string()), &mut |out| {
                cast(&choices[tag], inner, misfits, out)
            })
        }
        _ => Err(misshapen()),
    }
}

/// The value of each field, if it has one.
fn arranged<V: Encodable>(
    fields: &[Field],
    members: Vec<[V; 2]>,
    misfits: &mut Misfits,
) -> Result<Vec<Option<V>>> {
    let mut values: Vec<_> = fields.iter().map(|_| None).collect();
    for [key, value] in members {
        let name = key.with_text(|name| String::from_utf8_lossy(name).into_owned());
        let name = name.unwrap_or_else(|| key.describe());
        let place = fields.iter().position(|field| field.is_named(&name));
        match place.filter(|&place| values[place].is_none()) {
            Some(place) => values[place] = Some(value),
            None if value.is_null() => {}
            None => misfits
                .allow(|| format!("the struct has no place for '{}'", excerpt(name.as_bytes())))?,
        }
    }
    Ok(values)
}

#[inline]
fn primitive(
    column: &Column,
    value: &impl Encodable,
    misfits: &mut Misfits,
    out: &mut dyn Visitor,
) -> Result<()> {
    let exactly = value.cast(&column.shape(), |scalar| {
        Some(match scalar {
            Scalar::Text(text) => misfits.visit(column, text, literal::read(column, text), out),
            _ => out.scalar(scalar),
        })
    });
    if let Some(done) = exactly {
        return done;
    }
    let as_hive_would = |text: Scalar<'_>| {
        let (Scalar::Text(text), false) = (text, *column == Column::Binary) else { return None };
        let (Fit::Exact(read) | Fit::Disputed(read) | Fit::Lossy(read)) =
            literal::read(column, text);
        Some(misfits.visit(column, text, Fit::Lossy(read), out))
    };
    value.cast(&Shape::Text, as_hive_would).unwrap_or_else(|| Err(misfit(column, value)))
}

#[cold]
fn misfit(column: &Column, found: &impl Encodable) -> Error {
    Error::invalid(format_args!("expected {}, found {}", described(column), found.describe()))
}
