//! Rows as the JSON SerDes read them: an object a row.

use std::borrow::Cow;

use base64::Engine;
use seqmill_core::Result;
use seqmill_schema::json::{members, string};
use seqmill_schema::{Group, Scalar, Visitor};

use super::{Cell, map, openx, with_cells};
use crate::column::{Column, Field};
use crate::literal::{self, BASE64};
use crate::misfit::{Fit, Misfits, excerpt};

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Json {
    /// OpenX takes more spellings of rows and of timestamps.
    pub is_openx: bool,
    /// OpenX's `mapping.*`: the name of a column or a field, and the key that holds it.
    pub keys: Vec<(String, String)>,
    /// OpenX's `dots.in.keys`: a key's dots are underscores in the column's name.
    pub has_dots: bool,
    /// OpenX lowers the case of every key, even in a map.
    pub lowers_keys: bool,
    /// OpenX's `ignore.malformed.json`: a row that is no JSON is a row of nulls.
    pub ignores_malformed: bool,
    /// Hive's `text.null.empty.line`.
    pub allows_empty_rows: bool,
    pub has_raw_binary: bool,
}

impl Json {
    pub fn key_of<'a>(&'a self, field: &'a Field) -> &'a str {
        self.keys.iter().find(|(name, _)| field.is_named(name)).map_or(&field.name, |(_, key)| key)
    }

    /// The place of the field that a key holds. Hive writes `_col0` for a column without a name.
    fn place_of(&self, fields: &[Field], key: &str, likely: usize) -> Option<usize> {
        let undotted = if self.has_dots { key.replace('.', "_").into() } else { Cow::from(key) };
        let holds = |field: &Field| match self.key_of(field) {
            own if own == field.name => field.is_named(&undotted),
            mapped if self.lowers_keys => mapped.eq_ignore_ascii_case(key),
            mapped => mapped == key,
        };
        (likely..fields.len()).chain(0..likely).find(|&index| holds(&fields[index])).or_else(|| {
            key.strip_prefix("_col")?.parse().ok().filter(|&index| index < fields.len())
        })
    }

    /// Cuts a row or a struct.
    pub fn cut<'a>(
        &self,
        fields: &[Field],
        text: &'a [u8],
        cells: &mut [Cell<'a>],
        misfits: &mut Misfits,
    ) -> Result<()> {
        cells.fill(None);
        let Ok(members) = members(text, b'{') else {
            if (self.ignores_malformed && openx::is_malformed(text))
                || (self.allows_empty_rows && text.is_empty())
            {
                misfits.count += u64::from(!text.is_empty());
                return Ok(());
            }
            return misfits.allow(|| format!("expected a JSON object, found '{}'", excerpt(text)));
        };
        let mut likely = 0;
        for &[key, value] in members.as_chunks().0 {
            let name = string(key).unwrap_or_else(|| String::from_utf8_lossy(key));
            let Some(place) = self.place_of(fields, &name, likely) else {
                if value != b"null" {
                    misfits.drop_key(&name)?;
                }
                continue;
            };
            if cells[place].replace(value).is_some_and(|earlier| earlier != value) {
                misfits.allow(|| format!("the key {} is there twice", excerpt(key)))?;
            }
            likely = place + 1;
        }
        Ok(())
    }

    pub fn visit(
        &self,
        column: &Column,
        cell: Cell<'_>,
        misfits: &mut Misfits,
        visitor: &mut dyn Visitor,
    ) -> Result<()> {
        let Some(text) = cell.filter(|text| text != b"null") else {
            return visitor.scalar(Scalar::Null);
        };
        match column {
            Column::Array(item) if let Ok(items) = members(text, b'[') => {
                visitor.group(Group::List, &mut |visitor| {
                    items.iter().try_for_each(|&it| self.visit(item, Some(it), misfits, visitor))
                })
            }
            Column::Map(key, value) if let Ok(members) = members(text, b'{') => {
                let entries: Vec<_> = (members.as_chunks().0.iter())
                    .map(|&[key, value]| (self.lowered(key), value))
                    .collect();
                visitor.group(Group::Map, &mut |visitor| {
                    map::visit_entries(
                        [key, value],
                        entries.iter().map(|(key, value)| Ok([Some(&**key), Some(*value)])),
                        &|column, cell, misfits, to| self.visit(column, cell, misfits, to),
                        misfits,
                        visitor,
                    )
                })
            }
            Column::Struct(fields) if text.starts_with(b"{") => with_cells(fields.len(), |cells| {
                self.cut(fields, text, cells, misfits)?;
                visitor.group(Group::Struct, &mut |visitor| {
                    fields.iter().zip(&*cells).try_for_each(
                        |(Field { name, column, .. }, &cell)| {
                            visitor.name(name);
                            self.visit(column, cell, misfits, visitor)
                                .map_err(|error| error.context(format_args!("field {name}")))
                        },
                    )
                })
            }),
            _ if column.is_nested() => misfits.visit(column, text, Fit::NULL, visitor),
            _ => misfits.with_scratch(|misfits, scratch| {
                let unquoted = string(text);
                let fit = match (text.first(), &unquoted) {
                    (_, Some(plain)) => self.read(column, plain.as_bytes(), scratch),
                    (Some(b'"'), None) => Fit::NULL,
                    (Some(b'{' | b'['), _) if *column == Column::STRING => {
                        compact(text, scratch);
                        Fit::Exact(Scalar::Text(scratch))
                    }
                    (Some(b'{' | b'['), _) => Fit::NULL,
                    _ => self.read(column, text, scratch),
                };
                misfits.visit(column, text, fit, visitor)
            }),
        }
    }

    fn read<'a>(&self, column: &Column, text: &'a [u8], scratch: &'a mut Vec<u8>) -> Fit<'a> {
        if self.is_openx
            && *column == Column::Timestamp
            && let Some(fit) = openx::timestamp(text)
        {
            return fit;
        }
        if *column != Column::Binary || self.has_raw_binary {
            return literal::read(column, text).undisputed();
        }
        BASE64.decode_vec(text, scratch).map_or(Fit::NULL, |()| Fit::Exact(Scalar::Bytes(scratch)))
    }

    fn lowered<'a>(&self, key: &'a [u8]) -> Cow<'a, [u8]> {
        let lower = self.lowers_keys.then(|| string(key)).flatten().map(|key| key.to_lowercase());
        lower.and_then(|lower| serde_json::to_vec(&lower).ok()).map_or(key.into(), Cow::Owned)
    }
}

/// Copies JSON without the white space between its tokens.
fn compact(text: &[u8], out: &mut Vec<u8>) {
    let (mut in_string, mut is_escaped) = (false, false);
    out.extend(text.iter().filter(|&&byte| {
        in_string ^= byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        in_string || !byte.is_ascii_whitespace()
    }));
}
