//! The ways in which Hive's SerDes store a row. Each cuts a row into cells, and reads a cell.

mod binary;
mod binary_number;
mod charset;
mod clock;
mod csv;
mod delimited;
mod json;
mod map;
pub(crate) mod openx;
mod scan;

use seqmill_core::Result;
use seqmill_schema::Visitor;

use crate::column::{Column, Field};
use crate::misfit::Misfits;
pub(crate) use binary::{Binary, EMPTY_STRING};
pub(crate) use binary_number::reverse_digits;
pub(crate) use charset::Charset;
pub(crate) use clock::Clock;
pub(crate) use csv::Csv;
pub(crate) use delimited::{Delimited, LEVELS};
pub(crate) use json::Json;

/// The stored bytes of one value, or `None` if the row lacks it.
pub(crate) type Cell<'a> = Option<&'a [u8]>;

/// Runs `work` on `count` empty cells, which are on the stack unless they are many.
pub(crate) fn with_cells<'a, T>(count: usize, work: impl FnOnce(&mut [Cell<'a>]) -> T) -> T {
    match [None; 24].get_mut(..count) {
        Some(cells) => work(cells),
        None => work(&mut vec![None; count]),
    }
}

pub(crate) fn too_many_fields(found: usize, columns: usize) -> String {
    format!("there are {found} fields for {columns} columns")
}

/// How one file stores its rows.
#[derive(Clone, Debug)]
pub(crate) enum Layout {
    Delimited(Delimited),
    Binary(Binary),
    Csv(Csv),
    Json(Json),
}

impl Layout {
    #[inline]
    pub fn cut<'a>(
        &self,
        fields: &[Field],
        row: &'a [u8],
        cells: &mut [Cell<'a>],
        misfits: &mut Misfits,
    ) -> Result<()> {
        match self {
            Self::Delimited(delimited) => delimited.cut(row, cells, misfits),
            Self::Binary(_) => Binary::cut(fields, row, cells, misfits),
            Self::Csv(_) => Csv::cut(row, cells, misfits),
            Self::Json(json) => json.cut(fields, row, cells, misfits),
        }
    }

    /// Visits one of a row's or an RCFile's cells.
    pub fn visit(
        &self,
        column: &Column,
        cell: Cell<'_>,
        misfits: &mut Misfits,
        visitor: &mut dyn Visitor,
    ) -> Result<()> {
        match self {
            Self::Delimited(delimited) => delimited.visit(column, cell, 1, misfits, visitor),
            Self::Binary(it) => it.visit(column, it.outermost(column, cell), misfits, visitor),
            Self::Csv(csv) => visitor.scalar(csv.value(cell, misfits)?),
            Self::Json(json) => json.visit(column, cell, misfits, visitor),
        }
    }
}
