//! What new columns mean for a file that has older ones.

use seqmill_arrow::{Field, Schema, counts_nanoseconds, shape_of};
use seqmill_core::Result;
use seqmill_schema::Shape;

pub(super) struct ColumnChange {
    /// What each new column is called in the file, which need not have it.
    pub stored_names: Vec<String>,
    /// The file's columns that are dropped, or get a type which cannot hold every value as it is.
    pub at_risk: Vec<String>,
}

impl ColumnChange {
    /// Where Hive finds columns by position, a new name in the place of one that has gone is that
    /// column renamed.
    pub fn between(old: &Schema, new: &Schema, is_positional: bool) -> Result<Self> {
        let has = |schema: &Schema, field: &Field| {
            schema.fields().iter().any(|it| is_named(it.name(), field.name()))
        };
        let stored_name = |(place, field): (usize, &Field)| match old.fields().get(place) {
            Some(earlier) if is_positional && !has(old, field) && !has(new, earlier) => {
                earlier.name().clone()
            }
            _ => field.name().clone(),
        };
        let stored_names: Vec<_> =
            new.fields().iter().map(AsRef::as_ref).enumerate().map(stored_name).collect();
        let mut at_risk = Vec::new();
        for field in old.fields() {
            let place = stored_names.iter().position(|name| is_named(name, field.name()));
            let is_safe = match place.map(|place| new.field(place)) {
                Some(now) => {
                    widens(&shape_of(field)?, &shape_of(now)?)
                        && (counts_nanoseconds(now.data_type())
                            || !counts_nanoseconds(field.data_type()))
                }
                None => false,
            };
            at_risk.extend((!is_safe).then(|| field.name().clone()));
        }
        Ok(Self { stored_names, at_risk })
    }
}

fn is_named(one: &str, other: &str) -> bool {
    one.to_lowercase() == other.to_lowercase()
}

fn widens(old: &Shape, new: &Shape) -> bool {
    match (old, new) {
        (Shape::Integer(old), Shape::Integer(new)) => old <= new,
        (
            Shape::Decimal { precision, scale },
            Shape::Decimal { precision: digits, scale: places },
        ) => scale <= places && precision.saturating_sub(*scale) <= digits.saturating_sub(*places),
        (Shape::List(old), Shape::List(new)) => widens(old, new),
        (Shape::Map(key, old), Shape::Map(new_key, new)) => {
            widens(key, new_key) && widens(old, new)
        }
        (Shape::Struct(old), Shape::Struct(new)) => old.iter().all(|(name, old)| {
            new.iter().any(|(new_name, new)| is_named(name, new_name) && widens(old, new))
        }),
        _ => old == new,
    }
}
