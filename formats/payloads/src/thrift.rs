//! A Thrift struct in the binary or the compact protocol, as a map from field numbers to values.

use seqmill_core::{Error, Result};
use seqmill_schema::extension::Reader;
use seqmill_schema::{Group, Input, Scalar, Shape, Visitor};
use seqmill_writable::Framing;

use crate::visit::visit_text_or_bytes;

pub(crate) const BINARY: Reader = Reader { read: binary_struct, shape: || Shape::Any };
pub(crate) const COMPACT: Reader = Reader { read: compact_struct, shape: || Shape::Any };
/// elephant-bird's ThriftWritable, which has no bytes for null.
pub(crate) const WRITABLE: Reader = Reader {
    read: |input, visitor| match input.framed(Framing::I32)? {
        [] => visitor.scalar(Scalar::Null),
        payload => input.within(payload, |input| binary_struct(input, visitor)),
    },
    shape: || Shape::Any,
};

const STOP: u8 = 0;

type ReadValue = fn(u8, &mut Input<'_>, &mut dyn Visitor) -> Result<()>;

fn visit_number(number: i64, fields: &mut dyn Visitor) -> Result<()> {
    fields.scalar(Scalar::Text(number.to_string().as_bytes()))
}

/// A list of one type, or a map of two.
fn collection(
    types: &[u8],
    count: i64,
    read: ReadValue,
    input: &mut Input<'_>,
    visitor: &mut dyn Visitor,
) -> Result<()> {
    let group = if types.len() == 1 { Group::List } else { Group::Map };
    input.items(group, input.count(count)?, visitor, |input, items| {
        types.iter().try_for_each(|&code| read(code, input, items))
    })
}

fn no_such_type(code: u8) -> Error {
    Error::damaged(format!("Thrift has no type {code}"))
}

fn binary_struct(input: &mut Input<'_>, visitor: &mut dyn Visitor) -> Result<()> {
    input.group(Group::Map, visitor, |input, fields| {
        loop {
            let code = input.byte()?;
            if code == STOP {
                return Ok(());
            }
            visit_number(i16::from_be_bytes(input.array()?).into(), fields)?;
            binary_value(code, input, fields)?;
        }
    })
}

fn binary_value(code: u8, input: &mut Input<'_>, visitor: &mut dyn Visitor) -> Result<()> {
    let value = match code {
        2 => Scalar::Boolean(input.byte()? != 0),
        3 => Scalar::Integer(i8::from_be_bytes(input.array()?).into()),
        4 => Scalar::Double(input.double()?),
        6 => Scalar::Integer(i16::from_be_bytes(input.array()?).into()),
        8 => Scalar::Integer(input.int()?.into()),
        10 => Scalar::Integer(input.long()?),
        11 => return visit_text_or_bytes(input.framed(Framing::I32)?, visitor),
        12 => return binary_struct(input, visitor),
        13..=15 => {
            let types = input.take(if code == 13 { 2 } else { 1 })?;
            return collection(types, input.int()?.into(), binary_value, input, visitor);
        }
        16 => Scalar::Hex(input.take(16)?),
        _ => return Err(no_such_type(code)),
    };
    visitor.scalar(value)
}

fn compact_struct(input: &mut Input<'_>, visitor: &mut dyn Visitor) -> Result<()> {
    let mut number = 0i64;
    input.group(Group::Map, visitor, |input, fields| {
        loop {
            let head = input.byte()?;
            number = match head >> 4 {
                _ if head == STOP => return Ok(()),
                0 => input.zigzag()?,
                step => number.saturating_add(step.into()),
            };
            visit_number(number, fields)?;
            match head & 0x0f {
                truth @ (1 | 2) => fields.scalar(Scalar::Boolean(truth == 1))?,
                code => compact_value(code, input, fields)?,
            }
        }
    })
}

fn compact_value(code: u8, input: &mut Input<'_>, visitor: &mut dyn Visitor) -> Result<()> {
    let value = match code {
        1 | 2 => Scalar::Boolean(input.byte()? == 1),
        3 => Scalar::Integer((input.byte()? as i8).into()),
        4..=6 => Scalar::Integer(input.zigzag()?),
        7 => Scalar::Double(f64::from_le_bytes(input.array()?)),
        8 => return visit_text_or_bytes(input.delimited()?, visitor),
        9 | 10 => {
            let head = input.byte()?;
            let count = if head >> 4 == 15 { input.varint()? as i64 } else { (head >> 4).into() };
            return collection(&[head & 0x0f], count, compact_value, input, visitor);
        }
        11 => {
            let count = input.varint()? as i64;
            let types = if count == 0 { 0 } else { input.byte()? };
            return collection(&[types >> 4, types & 0x0f], count, compact_value, input, visitor);
        }
        12 => return compact_struct(input, visitor),
        13 => Scalar::Hex(input.take(16)?),
        _ => return Err(no_such_type(code)),
    };
    visitor.scalar(value)
}
