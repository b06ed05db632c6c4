//! Mahout's VectorWritable.

use seqmill_core::{Error, Result};
use seqmill_schema::extension::{Reader, unknown};
use seqmill_schema::{Group, Input, Scalar, Shape, Visitor};
use seqmill_writable::java;

use crate::visit::append;

pub(super) const READER: Reader = Reader { read, shape };

const DENSE: u8 = 1;
const SEQUENTIAL: u8 = 2;
const NAMED: u8 = 4;
const FLOATS: u8 = 8;

pub(super) fn shape() -> Shape {
    Shape::fields([
        ("flags", Shape::Integer(8)),
        ("size", Shape::Integer(64)),
        ("indices", Shape::list(Shape::Integer(64))),
        ("values", Shape::list(Shape::Double)),
        ("name", Shape::Text),
    ])
}

/// Mahout's sizes and indices are ints.
fn varint(input: &mut Input<'_>) -> Result<i64> {
    let value = u32::try_from(input.varint()?);
    value.map(i64::from).map_err(|_| Error::damaged("a varint has more than 32 bits"))
}

/// Reads `count` elements, and gives each one's index and value.
fn elements(
    input: &mut Input<'_>,
    flags: u8,
    count: usize,
    mut each: impl FnMut(i64, f64) -> Result<()>,
) -> Result<()> {
    let mut index = 0i64;
    (0..count as i64).try_for_each(|position| {
        index = match flags {
            _ if flags & DENSE != 0 => position,
            _ if flags & SEQUENTIAL != 0 => index.saturating_add(varint(input)?),
            _ => varint(input)?,
        };
        match flags & FLOATS {
            0 => each(index, input.double()?),
            _ => each(index, input.float()?.into()),
        }
    })
}

fn read(input: &mut Input<'_>, visitor: &mut dyn Visitor) -> Result<()> {
    read_contents(input.byte()?, varint(input)?, input, visitor)
}

/// Reads what follows the flags and the size, which the rows of a matrix share.
pub(super) fn read_contents(
    flags: u8,
    size: i64,
    input: &mut Input<'_>,
    visitor: &mut dyn Visitor,
) -> Result<()> {
    if flags >= 2 * FLOATS {
        return Err(unknown(format_args!("a vector with the flags {flags:#x}")));
    }
    let stored = if flags & DENSE != 0 { size } else { varint(input)? };
    let count = input.count(stored)?;
    if let Some(out) = visitor.java_text() {
        return print(input, flags, count, out);
    }
    input.group(Group::Struct, visitor, |input, fields| {
        fields.field("flags", Scalar::Integer(flags.into()))?;
        fields.field("size", Scalar::Integer(size))?;
        fields.name("indices");
        let start = input.bytes;
        match flags & DENSE {
            0 => fields.group(Group::List, &mut |items| {
                elements(input, flags, count, |index, _| items.scalar(Scalar::Integer(index)))
            })?,
            _ => fields.scalar(Scalar::Null)?,
        }
        input.bytes = start;
        fields.name("values");
        fields.group(Group::List, &mut |items| {
            elements(input, flags, count, |_, value| items.scalar(Scalar::Double(value)))
        })?;
        fields.name("name");
        let name = (flags & NAMED != 0).then(|| input.utf()).transpose()?;
        fields.scalar(name.as_deref().map_or(Scalar::Null, Scalar::Text))
    })
}

/// Mahout prints `name:{index:value,…}`, without the zeros.
fn print(input: &mut Input<'_>, flags: u8, count: usize, out: &mut Vec<u8>) -> Result<()> {
    let start = out.len();
    out.push(b'{');
    elements(input, flags, count, |index, value| {
        if value != 0.0 {
            append!(out, "{index}:");
            java::print_double(out, value);
            out.push(b',');
        }
        Ok(())
    })?;
    out.pop_if(|last| *last == b',');
    out.push(b'}');
    if flags & NAMED != 0 {
        let length = out.len() - start;
        java::print_utf8(out, &input.utf()?);
        out.push(b':');
        out[start..].rotate_left(length);
    }
    Ok(())
}
