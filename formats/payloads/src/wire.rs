//! Protobuf's wire format.

use seqmill_core::{Error, Result};
use seqmill_schema::Input;

use crate::visit::ITEM_SIZE;

const LAST_NUMBER: u64 = (1 << 29) - 1;
const END_OF_GROUP: u8 = 4;

/// A field's value, as far as its bytes tell.
#[derive(Clone, Copy)]
pub(crate) enum Wire<'a> {
    Varint(u64),
    Fixed64(u64),
    Delimited(&'a [u8]),
    /// The fields between the marks of a group.
    Group(&'a [u8]),
    Fixed32(u32),
}

impl<'a> Wire<'a> {
    /// Takes a value that has no tag before it.
    pub fn read(code: u8, input: &mut Input<'a>) -> Result<Self> {
        Ok(match code {
            0 => Self::Varint(input.varint()?),
            1 => Self::Fixed64(u64::from_le_bytes(input.array()?)),
            2 => Self::Delimited(input.delimited()?),
            3 => Self::Group(input.nested(read_group)?),
            5 => Self::Fixed32(u32::from_le_bytes(input.array()?)),
            _ => return Err(Error::damaged(format!("a protobuf field has the wire type {code}"))),
        })
    }
}

fn read_tag(input: &mut Input<'_>) -> Result<(u32, u8)> {
    let tag = input.varint()?;
    match tag >> 3 {
        number @ 1..=LAST_NUMBER => Ok((number as u32, (tag & 7) as u8)),
        number => Err(Error::damaged(format!("a protobuf field has the number {number}"))),
    }
}

fn read_group<'a>(input: &mut Input<'a>) -> Result<&'a [u8]> {
    let start = input.bytes;
    loop {
        let length = start.len() - input.bytes.len();
        match read_tag(input)? {
            (_, END_OF_GROUP) => return Ok(&start[..length]),
            (_, code) => Wire::read(code, input)?,
        };
    }
}

/// Takes the next field's number and value, unless the message is at its end.
pub(crate) fn next_field<'a>(input: &mut Input<'a>) -> Result<Option<(u32, Wire<'a>)>> {
    if input.bytes.is_empty() {
        return Ok(None);
    }
    let (number, code) = read_tag(input)?;
    Ok(Some((number, Wire::read(code, input)?)))
}

/// Appends all the fields of `message`.
pub(crate) fn collect<'a>(
    message: &'a [u8],
    input: &mut Input<'_>,
    fields: &mut Vec<(u32, Wire<'a>)>,
) -> Result<()> {
    input.within(message, |input| {
        while let Some((number, value)) = next_field(input)? {
            input.expand(ITEM_SIZE)?;
            fields.push((number, value));
        }
        Ok(())
    })
}
