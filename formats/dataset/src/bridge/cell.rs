//! One value of a batch, on its way to a declared type.

use seqmill_arrow::array::cast::AsArray;
use seqmill_arrow::array::{Array, StringArray};
use seqmill_arrow::arrow_schema::DataType;
use seqmill_arrow::{Field, is_json, visit_value};
use seqmill_core::Result;
use seqmill_schema::{Encodable, Group, JsonText, Members, Origin, Scalar, Visitor};

/// A column in its [plain type](seqmill_arrow::plain_field).
#[derive(Clone, Copy)]
pub(super) struct Column<'a> {
    array: &'a dyn Array,
    /// The same, if it is of strings, as the columns of CSV and JSON are.
    texts: Option<&'a StringArray>,
    field: &'a Field,
    origin: Origin,
    is_json: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Cell<'a> {
    Stored(Column<'a>, usize),
    Json(JsonText<'a>),
    /// The name of a struct's field.
    Name(&'a str),
}

impl<'a> Column<'a> {
    pub fn new(array: &'a dyn Array, field: &'a Field, origin: Origin) -> Self {
        Self { array, texts: array.as_string_opt(), field, origin, is_json: is_json(field) }
    }

    #[inline]
    pub fn cell(self, row: usize) -> Result<Cell<'a>> {
        match self
            .texts
            .filter(|it| self.is_json && it.is_valid(row))
            .map(|it| it.value(row).as_bytes())
        {
            // Whatever has cut it out of a file's text has checked it.
            Some(json) if self.origin == Origin::Spelled => Ok(Cell::Json(JsonText::member(json))),
            Some(json) => JsonText::parse(json).map(Cell::Json),
            None => Ok(Cell::Stored(self, row)),
        }
    }

    /// Whether it holds fields of text, which cannot tell an empty one from a null without quotes.
    pub fn is_spelled_text(self) -> bool {
        self.origin == Origin::Spelled && !self.is_json && *self.array.data_type() == DataType::Utf8
    }

    fn inner(self, array: &'a dyn Array, field: &'a Field) -> Self {
        Self::new(array, field, self.origin)
    }
}

impl Encodable for Cell<'_> {
    #[inline]
    fn with_scalar<T>(&self, take: impl FnOnce(Scalar<'_>) -> Option<T>) -> Option<T> {
        match *self {
            Self::Stored(Column { texts: Some(texts), field, .. }, row)
                if field.metadata().is_empty() =>
            {
                take(if texts.is_null(row) {
                    Scalar::Null
                } else {
                    Scalar::Text(texts.value(row).as_bytes())
                })
            }
            Self::Stored(Column { array, field, .. }, row) => {
                let mut only = OnlyScalar { take: Some(take), taken: None };
                visit_value(array, field, row, &mut only).ok().and(only.taken)
            }
            Self::Json(json) => json.with_scalar(take),
            Self::Name(name) => take(Scalar::Text(name.as_bytes())),
        }
    }

    fn items(&self) -> Option<Vec<Self>> {
        match *self {
            Self::Stored(column, row) if let DataType::List(item) = column.array.data_type() => {
                let lists = column.array.as_list::<i32>();
                let (items, ends) = (column.inner(lists.values(), item), lists.value_offsets());
                let rows = lists.is_valid(row).then_some(ends[row]..ends[row + 1])?;
                rows.map(|index| items.cell(index as usize).ok()).collect()
            }
            Self::Json(json) => Some(json.items()?.into_iter().map(Self::Json).collect()),
            _ => None,
        }
    }

    fn entries(&self) -> Option<Vec<[Self; 2]>> {
        match *self {
            Self::Stored(column, row) if column.array.is_null(row) => None,
            Self::Stored(column, row) if let Some(maps) = column.array.as_map_opt() => {
                let (sides, ends) = (maps.entries(), maps.value_offsets());
                let [keys, values] =
                    [0, 1].map(|it| column.inner(sides.column(it), &sides.fields()[it]));
                let entry = |index| {
                    Some([keys.cell(index as usize).ok()?, values.cell(index as usize).ok()?])
                };
                (ends[row]..ends[row + 1]).map(entry).collect()
            }
            Self::Stored(column, row) if let Some(structs) = column.array.as_struct_opt() => {
                let members = structs.columns().iter().zip(structs.fields());
                members
                    .map(|(array, field)| {
                        Some([Self::Name(field.name()), column.inner(array, field).cell(row).ok()?])
                    })
                    .collect()
            }
            Self::Json(json) => {
                Some(json.entries()?.into_iter().map(|it| it.map(Self::Json)).collect())
            }
            _ => None,
        }
    }

    fn origin(&self) -> Origin {
        if let Self::Stored(column, _) = self { column.origin } else { Origin::Spelled }
    }

    fn json(&self) -> Option<&[u8]> {
        if let Self::Json(json) = self { json.json() } else { None }
    }
}

/// Hands a scalar to a function, and passes over a value with parts.
struct OnlyScalar<F, T> {
    take: Option<F>,
    taken: Option<T>,
}

impl<F: FnOnce(Scalar<'_>) -> Option<T>, T> Visitor for OnlyScalar<F, T> {
    fn scalar(&mut self, value: Scalar<'_>) -> Result<()> {
        self.taken = self.take.take().and_then(|take| take(value));
        Ok(())
    }

    fn group(&mut self, _: Group<'_>, _: &mut Members<'_>) -> Result<()> {
        Ok(())
    }
}
