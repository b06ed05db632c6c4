//! Values into Arrow's columns.

mod values;

use arrow_array::ArrayRef;
use arrow_buffer::NullBufferBuilder;
use seqmill_core::{Error, Result};
use seqmill_schema::{Group, Json, Members, NotUtf8, RowStyle, Scalar, Shape, TextRow, Visitor};

use crate::TimestampUnit;
use crate::timestamp::pack;
pub(crate) use values::overflow;
use values::{Content, Values};

/// The visitor that collects one column, a value for each call. A value that fails is left out whole.
#[derive(Debug)]
pub struct ColumnBuilder {
    values: Values,
    nulls: NullBufferBuilder,
    /// The members of a struct, the items of a list, or the keys and the values of a map.
    children: Vec<Self>,
    is_key: bool,
    changed: u64,
}

impl ColumnBuilder {
    /// An empty column, of the type that [`field`](crate::field) gives.
    pub fn new(shape: &Shape, unit: TimestampUnit) -> Self {
        let child = |shape| Self::new(shape, unit);
        let children = match shape {
            Shape::List(item) => vec![child(item)],
            Shape::Map(key, value) => vec![Self { is_key: true, ..child(key) }, child(value)],
            Shape::Struct(members) => members.iter().map(|(_, shape)| child(shape)).collect(),
            _ => Vec::new(),
        };
        let (values, nulls) = (Values::new(shape, unit), NullBufferBuilder::new(0));
        Self { values, nulls, children, is_key: false, changed: 0 }
    }

    /// The number of values.
    pub fn len(&self) -> usize {
        self.nulls.len()
    }

    /// Whether there are no values.
    pub fn is_empty(&self) -> bool {
        self.nulls.is_empty()
    }

    /// The bytes that the values take.
    pub fn size(&self) -> usize {
        self.values.size() + self.len() / 8 + self.children.iter().map(Self::size).sum::<usize>()
    }

    /// How many timestamps were cut since this was last called.
    pub fn take_changed(&mut self) -> u64 {
        let inside: u64 = self.children.iter_mut().map(Self::take_changed).sum();
        std::mem::take(&mut self.changed) + inside
    }

    /// Drops the values after the first `rows`.
    fn truncate(&mut self, rows: usize) {
        let rows = rows.min(self.len());
        self.nulls.truncate(rows);
        let in_children = self.values.truncate(rows);
        self.children.iter_mut().for_each(|child| child.truncate(in_children));
    }

    /// The first `rows` values as an array. The builder is then empty.
    pub fn finish(&mut self, rows: usize) -> Result<ArrayRef> {
        if rows > self.len() {
            return Err(Error::invalid(format!("expected {rows} values, found {}", self.len())));
        }
        self.truncate(rows);
        let children = self.children.iter_mut().map(|child| child.finish(child.len()));
        let children = children.collect::<Result<_>>()?;
        let nulls = self.nulls.finish().filter(|nulls| nulls.null_count() > 0);
        self.values.finish(rows, nulls, children)
    }

    fn push_null(&mut self) -> Result<()> {
        if self.is_key {
            return Err(Error::invalid("a map in Parquet or Arrow cannot have a null key")
                .with_remedy("to=json", "keeps it"));
        }
        if let Values::Struct(_) = self.values {
            self.children.iter_mut().try_for_each(Self::push_null)?;
        }
        self.values.push_placeholder();
        self.nulls.append_null();
        Ok(())
    }

    /// Takes the scalars that do not go straight into the column.
    #[inline(never)]
    fn push_other(&mut self, value: Scalar<'_>) -> Result<()> {
        match (&mut self.values, value) {
            (_, Scalar::Null) => return self.push_null(),
            (Values::Strings(strings, Content::Json), Scalar::Text(text))
                if self.is_key && str::from_utf8(text).is_ok() =>
            {
                strings.push(text)?;
            }
            (Values::Strings(strings, Content::Json), _) => {
                strings.push_with(|out| Json::new(out).scalar(value))?;
            }
            (Values::Decimal(values, digits), Scalar::Integer(number)) => {
                values.push(digits.rescale(number.into(), 0)?);
            }
            (Values::Decimal(values, digits), Scalar::Decimal { unscaled, scale }) => {
                values.push(digits.rescale(unscaled, scale)?);
            }
            (Values::Strings(_, Content::Text), Scalar::Text(text)) => {
                return Err(NotUtf8::error(text));
            }
            (
                Values::Strings(strings, Content::Text | Content::ExactText),
                Scalar::Timestamp { .. } | Scalar::Decimal { .. },
            ) => {
                strings.push_with(|out| {
                    TextRow::new(out, b"", RowStyle::Exact, false).scalar(value)
                })?;
            }
            (_, Scalar::Text(_)) => return Err(misfit("text")),
            (_, Scalar::Bytes(_) | Scalar::Hex(_)) => return Err(misfit("binary data")),
            _ => return Err(misfit(&format!("{value:?}"))),
        }
        self.nulls.append_non_null();
        Ok(())
    }

    fn push_group(&mut self, group: Group<'_>, members: &mut Members<'_>) -> Result<()> {
        let mut inner = InTurn { columns: &mut self.children, next: 0, rounds: 0 };
        match (&mut self.values, group) {
            (Values::Strings(strings, Content::Json), _) => {
                strings.push_with(|out| Json::new(out).group(group, members))?;
            }
            (_, Group::Tagged(_)) => return members(self),
            (Values::List(offsets, _), Group::List) | (Values::Map(offsets, _), Group::Map) => {
                members(&mut inner)?;
                if inner.next != 0 {
                    return Err(misfit("a key with no value"));
                }
                offsets.push(self.children[0].len())?;
            }
            (Values::Struct(fields), Group::Struct) => {
                members(&mut inner)?;
                if (inner.rounds, inner.next) != (usize::from(!fields.is_empty()), 0) {
                    return Err(misfit("a struct with another number of fields"));
                }
            }
            (_, Group::List) => return Err(misfit("a list")),
            (_, Group::Map) => return Err(misfit("a map")),
            (_, Group::Struct) => return Err(misfit("a struct")),
        }
        self.nulls.append_non_null();
        Ok(())
    }
}

impl Visitor for ColumnBuilder {
    // A decoder knows which scalar it passes, so only one arm is left after inlining.
    #[inline(always)]
    fn scalar(&mut self, value: Scalar<'_>) -> Result<()> {
        match (value, &mut self.values) {
            (Scalar::Boolean(truth), Values::Boolean(values)) => values.push(truth),
            (Scalar::Integer(number), Values::Int64(values)) => values.push(number),
            (Scalar::Integer(number), Values::Int32(values)) => values.push(narrow(number)?),
            (Scalar::Integer(number), Values::Int16(values)) => values.push(narrow(number)?),
            (Scalar::Integer(number), Values::Int8(values)) => values.push(narrow(number)?),
            (Scalar::Float(number), Values::Float(values)) => values.push(number),
            (Scalar::Double(number), Values::Double(values)) => values.push(number),
            (Scalar::Date(days), Values::Date(values)) => values.push(days),
            (Scalar::Timestamp { seconds, nanos }, Values::Timestamp(values, unit)) => {
                values.push(unit.ticks(seconds, nanos, &mut self.changed)?);
            }
            (Scalar::Timestamp { seconds, nanos }, Values::Packed(values)) => {
                values.push(pack(seconds, nanos));
            }
            (Scalar::Text(text), Values::Strings(strings, Content::ExactText)) => {
                strings.push(text)?
            }
            (Scalar::Decimal { unscaled, scale }, Values::Decimal(values, digits))
                if scale == digits.scale && unscaled.unsigned_abs() < digits.bound =>
            {
                values.push(unscaled);
            }
            (Scalar::Text(text), Values::Strings(strings, Content::Text))
                if text.is_ascii() || str::from_utf8(text).is_ok() =>
            {
                strings.push(text)?;
            }
            (
                Scalar::Text(bytes) | Scalar::Bytes(bytes) | Scalar::Hex(bytes),
                Values::Strings(strings, Content::Binary),
            ) => strings.push(bytes)?,
            _ => return self.push_other(value),
        }
        self.nulls.append_non_null();
        Ok(())
    }

    fn group(&mut self, group: Group<'_>, members: &mut Members<'_>) -> Result<()> {
        let rows = self.len();
        self.push_group(group, members).inspect_err(|_| self.truncate(rows))
    }
}

/// Deals a group's members out to the columns.
struct InTurn<'a> {
    columns: &'a mut [ColumnBuilder],
    next: usize,
    rounds: usize,
}

impl InTurn<'_> {
    #[inline]
    fn column(&mut self) -> Result<&mut ColumnBuilder> {
        let index = self.next;
        self.next += 1;
        if self.next == self.columns.len() {
            (self.next, self.rounds) = (0, self.rounds + 1);
        }
        self.columns.get_mut(index).ok_or_else(|| misfit("a struct with fields"))
    }
}

impl Visitor for InTurn<'_> {
    fn scalar(&mut self, value: Scalar<'_>) -> Result<()> {
        self.column()?.scalar(value)
    }

    fn group(&mut self, group: Group<'_>, members: &mut Members<'_>) -> Result<()> {
        self.column()?.group(group, members)
    }
}

#[inline]
fn narrow<T: TryFrom<i64>>(number: i64) -> Result<T> {
    T::try_from(number).map_err(|_| misfit(&number.to_string()))
}

#[cold]
fn misfit(found: &str) -> Error {
    Error::invalid(format!("{found} does not fit the type of the column"))
}
