//! Whole records: which types read their keys and values.

use std::collections::BTreeMap;
use std::sync::Once;

use seqmill_core::{Classes, Error, ErrorKind, Limits, Printable, Record, Remedy, Result};
use seqmill_writable::{Bytes, Framing, Writable, input};

use crate::primitive::Primitive;
use crate::types::{Kind, as_mismatch};
use crate::value::{Ignore, NotUtf8};
use crate::{Group, Input, Members, RowStyle, Scalar, Shape, Side, Type, Visitor, extension};

/// The hint is given once, however many files and records earn it.
static UNKNOWN_CLASS: Once = Once::new();
/// Only the first key and the first value are looked into for a hint.
static LOOKED_INTO: [Once; 2] = [const { Once::new() }; 2];

/// Gives a visitor the key of a row for 0, and its value for 1. A value that is a row of a table
/// has a column for each field, from 1 on.
pub(crate) type PairColumns<'a> = dyn FnMut(usize, &mut dyn Visitor) -> Result<()> + 'a;

/// How to read the keys and values of one file. Side 0 is the key, and side 1 the value.
///
/// Its errors name the side and the field; the caller adds the file and the record's number.
#[derive(Clone, Debug)]
pub struct PairDecoder {
    sides: [SideDecoder; 2],
    limits: Limits,
}

#[derive(Clone, Debug)]
struct SideDecoder {
    side: Side,
    ty: Type,
    /// Whether a value may turn out to hold a class that is not built in.
    may_hold_unknown: bool,
    /// The class, if nothing says what its bytes hold.
    opaque_class: Option<String>,
    /// The type to show people, if that is another.
    displayed: Option<Type>,
}

impl SideDecoder {
    fn new(
        side: Side,
        told: Option<&Type>,
        class: &str,
        metadata: &BTreeMap<Vec<u8>, Vec<u8>>,
    ) -> Result<Self> {
        let known = told.map_or_else(
            || Type::for_header(class, side, metadata),
            |told| Ok(Some(told.clone())),
        )?;
        let is_opaque = known.as_ref().is_none_or(|ty| {
            told.is_none() && class == Bytes::CLASS && matches!(ty.kind, Kind::Primitive(_))
        });
        let ty = known.unwrap_or_else(|| {
            UNKNOWN_CLASS.call_once(|| {
                let remedy = Remedy::new(format_args!("{side}_as"), "takes its fields, such as 'id:long,name:text'");
                let guess = Remedy::new("guess", "can suggest them").sentence();
                let guess = guess.map(|sentence| format!(", and {sentence}")).unwrap_or_default();
                let class = Printable::new(class);
                log::warn!("the {side} class {class} is not built in, so its bytes are not decoded; {remedy}{guess}");
            });
            Type::raw()
        });
        Ok(Self {
            side,
            may_hold_unknown: told.is_none() && matches!(ty.kind, Kind::Class(_)),
            opaque_class: is_opaque.then(|| class.to_owned()),
            displayed: ty.displayed(),
            ty,
        })
    }

    /// Names the side, and the type that reads text as binary if a table refused it for not being UTF-8.
    #[cold]
    fn explain(&self, error: Error) -> Error {
        let (side, is_about_text) = (self.side, error.downcast_ref::<NotUtf8>().is_some());
        let error = as_mismatch(error).context(side);
        let (value, effect) = match self.ty.kind {
            _ if !is_about_text => return error,
            Kind::Primitive(Primitive::Text(Framing::VInt)) => ("=vbytes", "reads it as binary"),
            Kind::Primitive(Primitive::Text(Framing::I32)) => ("=bytes", "reads it as binary"),
            _ => ("", "can read a field as binary, with vbytes for text and bytes for text32"),
        };
        error.with_remedy(format_args!("{side}_as{value}"), effect)
    }

    #[cold]
    fn suggest(&self, class: &str, bytes: &[u8]) {
        let side = self.side;
        let found = extension::all().find_map(|extension| (extension.suggest)(class, bytes));
        if let Some([contents, expression]) = found {
            let quote = if expression.contains('<') { "'" } else { "" };
            let setting = format!("{side}_as={quote}{expression}{quote}");
            if let Some(remedy) = Remedy::new(setting, "decodes that").sentence() {
                log::warn!("the first {side} seems to hold {contents}; {remedy}");
            }
        }
    }
}

impl PairDecoder {
    /// Reads each side as it was `told`, or else as a header with these classes and metadata says. A
    /// class that is neither built in nor described is read as its bytes, with one warning.
    pub fn new(
        told: [Option<&Type>; 2],
        classes: &Classes,
        metadata: &BTreeMap<Vec<u8>, Vec<u8>>,
        limits: &Limits,
    ) -> Result<Self> {
        let key = SideDecoder::new(Side::Key, told[0], &classes.key, metadata)?;
        let value = SideDecoder::new(Side::Value, told[1], &classes.value, metadata)?;
        Ok(Self { sides: [key, value], limits: *limits })
    }

    /// The names and shapes of a row's columns: the key, and then the value or the columns that it holds.
    pub fn columns(&self) -> Vec<(String, Shape)> {
        if let Some(fields) = self.table_columns() {
            let mut key = "key".to_owned();
            while fields.iter().any(|(name, _)| name.eq_ignore_ascii_case(&key)) {
                key.insert(0, '_');
            }
            let fields = fields.iter().map(|(name, kind)| (name.clone(), kind.shape()));
            return [(key, self.sides[0].ty.shape())].into_iter().chain(fields).collect();
        }
        let value = match self.sides[1].ty.shape() {
            Shape::List(row) if self.holds_rows() => *row,
            whole => whole,
        };
        vec![("key".into(), self.sides[0].ty.shape()), ("value".into(), value)]
    }

    /// Whether each value is a batch of rows, and not one.
    #[inline]
    pub fn holds_rows(&self) -> bool {
        self.sides[1].ty.holds_rows()
    }

    /// Whether each value holds the columns of a table.
    #[inline]
    pub fn holds_columns(&self) -> bool {
        self.table_columns().is_some()
    }

    #[inline]
    fn table_columns(&self) -> Option<&[(String, Kind)]> {
        if let Kind::Row(fields) = &self.sides[1].ty.kind { Some(fields) } else { None }
    }

    /// The stored bytes of each of a row's columns.
    fn cut<'a>(&self, columns: &[(String, Kind)], row: &'a [u8]) -> Result<Vec<&'a [u8]>> {
        let mut input = Input::new(row, &self.limits);
        let cells = columns.iter().map(|(name, kind)| {
            let start = input.bytes;
            kind.read(&mut input, &mut Ignore).map_err(in_field(name))?;
            Ok(&start[..start.len() - input.bytes.len()])
        });
        let cells = cells.collect::<Result<_>>()?;
        input::expect_end(input.bytes).map(|()| cells)
    }

    /// Whether a side is a NullWritable.
    #[inline]
    pub fn is_null(&self, side: usize) -> bool {
        matches!(self.sides[side].ty.kind, Kind::Primitive(Primitive::Null))
    }

    /// Decodes one side into `visitor`.
    #[inline]
    pub fn visit(&self, side: usize, bytes: &[u8], visitor: &mut impl Visitor) -> Result<()> {
        let (decoder, style) = (&self.sides[side], visitor.row_style());
        if let Some(class) = &decoder.opaque_class
            && style != Some(RowStyle::Payload)
        {
            LOOKED_INTO[side].call_once(|| decoder.suggest(class, bytes));
        }
        let displayed = decoder.displayed.as_ref().filter(|_| style == Some(RowStyle::Display));
        (displayed.unwrap_or(&decoder.ty).read_whole(bytes, &self.limits, visitor))
            .map_err(|error| decoder.explain(error))
    }

    /// Like [`visit`](Self::visit), but a value that holds an unknown class comes out in hex.
    #[inline]
    pub fn print(&self, side: usize, bytes: &[u8], visitor: &mut impl Visitor) -> Result<()> {
        let decoder = &self.sides[side];
        if decoder.may_hold_unknown
            && let Err(error) = decoder.ty.read_whole(bytes, &self.limits, &mut Ignore)
            && error.kind() == ErrorKind::Invalid
        {
            UNKNOWN_CLASS.call_once(|| log::warn!("a {} is shown in hex: {error}", decoder.side));
            return visitor.scalar(Scalar::Hex(bytes));
        }
        self.visit(side, bytes, visitor)
    }

    /// Calls `each` for every row of a record, with what [prints](Self::print) that row's columns.
    pub fn for_each_row(
        &self,
        record: Record<'_>,
        each: &mut dyn FnMut(&mut PairColumns<'_>) -> Result<()>,
    ) -> Result<()> {
        if let Some(columns) = self.table_columns() {
            let explain = |error| as_mismatch(error).context(Side::Value);
            let cells = self.cut(columns, record.value).map_err(explain)?;
            return each(&mut |column, mut visitor| {
                let Some(index) = column.checked_sub(1) else {
                    return self.print(0, record.key, &mut visitor);
                };
                let ((name, kind), mut cell) =
                    (&columns[index], Input::new(cells[index], &self.limits));
                kind.read(&mut cell, visitor).map_err(in_field(name)).map_err(explain)
            });
        }
        let sides = [record.key, record.value];
        if !self.holds_rows() {
            return each(&mut |side, mut visitor| self.print(side, sides[side], &mut visitor));
        }
        let mut each_item = |item: &mut Members<'_>| {
            each(&mut |side, mut visitor| {
                if side == 0 { self.print(0, record.key, &mut visitor) } else { item(visitor) }
            })
        };
        self.visit(1, record.value, &mut Items { each: &mut each_item, is_inside: false })
    }

    /// Decodes the `sides` of every row of a record, each into its own of `columns`, and counts the
    /// whole rows in `rows`.
    #[inline]
    pub fn decode_rows(
        &self,
        record: Record<'_>,
        sides: &[usize],
        columns: &mut [impl Visitor],
        rows: &mut usize,
    ) -> Result<()> {
        if self.holds_rows() || self.holds_columns() {
            return self.for_each_row(record, &mut |row| {
                sides
                    .iter()
                    .zip(&mut *columns)
                    .try_for_each(|(&side, column)| row(side, column))
                    .map(|()| *rows += 1)
            });
        }
        let bytes = [record.key, record.value];
        sides
            .iter()
            .zip(columns)
            .try_for_each(|(&side, column)| self.visit(side, bytes[side], column))?;
        *rows += 1;
        Ok(())
    }
}

fn in_field(name: &str) -> impl Fn(Error) -> Error {
    move |error| error.context(format_args!("field {name}"))
}

/// Hands each item of a list to a function, which may visit it once.
struct Items<'a, 'e> {
    each: &'a mut (dyn FnMut(&mut Members<'_>) -> Result<()> + 'e),
    is_inside: bool,
}

impl Visitor for Items<'_, '_> {
    fn scalar(&mut self, value: Scalar<'_>) -> Result<()> {
        (self.each)(&mut |visitor| visitor.scalar(value))
    }

    fn group(&mut self, group: Group<'_>, members: &mut Members<'_>) -> Result<()> {
        if !self.is_inside {
            return members(&mut Items { each: self.each, is_inside: true });
        }
        let mut is_visited = false;
        (self.each)(&mut |visitor| match std::mem::replace(&mut is_visited, true) {
            false => visitor.group(group, members),
            true => Err(Error::usage("a row can be visited only once")),
        })?;
        if is_visited { Ok(()) } else { members(&mut Ignore) }
    }
}

impl<V: Visitor + ?Sized> Visitor for &mut V {
    #[inline]
    fn scalar(&mut self, value: Scalar<'_>) -> Result<()> {
        (**self).scalar(value)
    }

    fn group(&mut self, group: Group<'_>, members: &mut Members<'_>) -> Result<()> {
        (**self).group(group, members)
    }

    fn name(&mut self, name: &str) {
        (**self).name(name);
    }

    fn java_text(&mut self) -> Option<&mut Vec<u8>> {
        (**self).java_text()
    }

    #[inline]
    fn row_style(&self) -> Option<RowStyle> {
        (**self).row_style()
    }
}
