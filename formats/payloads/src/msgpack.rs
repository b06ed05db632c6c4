//! MessagePack.

use seqmill_core::{Error, Result};
use seqmill_schema::extension::Reader;
use seqmill_schema::{Group, Input, Scalar, Shape, Visitor};

pub(crate) const READER: Reader = Reader { read, shape: || Shape::Any };

const TIMESTAMP: i8 = -1;

fn read(input: &mut Input<'_>, visitor: &mut dyn Visitor) -> Result<()> {
    let value = match input.byte()? {
        small @ (..=0x7f | 0xe0..) => Scalar::Integer((small as i8).into()),
        marker @ 0x80..=0x8f => return read_map((marker & 0x0f).into(), input, visitor),
        marker @ 0x90..=0x9f => {
            return input.items(Group::List, (marker & 0x0f).into(), visitor, read);
        }
        marker @ 0xa0..=0xbf => Scalar::Text(input.take((marker & 0x1f).into())?),
        0xc0 => Scalar::Null,
        0xc1 => return Err(Error::damaged("MessagePack has no marker 0xc1")),
        marker @ (0xc2 | 0xc3) => Scalar::Boolean(marker == 0xc3),
        marker @ 0xc4..=0xc6 => Scalar::Bytes(sized(input, marker - 0xc4)?),
        marker @ 0xc7..=0xc9 => {
            return read_extension(length(input, marker - 0xc7)?, input, visitor);
        }
        0xca => Scalar::Float(input.float()?),
        0xcb => Scalar::Double(input.double()?),
        marker @ 0xcc..=0xcf => Scalar::unsigned(unsigned(input, marker - 0xcc)?),
        marker @ 0xd0..=0xd3 => {
            let unused = 64 - (8 << (marker - 0xd0));
            Scalar::Integer((unsigned(input, marker - 0xd0)? << unused).cast_signed() >> unused)
        }
        marker @ 0xd4..=0xd8 => return read_extension(1 << (marker - 0xd4), input, visitor),
        marker @ 0xd9..=0xdb => Scalar::Text(sized(input, marker - 0xd9)?),
        marker @ (0xdc | 0xdd) => {
            let count = length(input, marker - 0xdb)?;
            return input.items(Group::List, count, visitor, read);
        }
        marker @ (0xde | 0xdf) => return read_map(length(input, marker - 0xdd)?, input, visitor),
    };
    visitor.scalar(value)
}

/// An integer of one, two, four or eight bytes, for a `width` of 0 to 3.
fn unsigned(input: &mut Input<'_>, width: u8) -> Result<u64> {
    Ok(input.take(1 << width)?.iter().fold(0, |sum, &byte| sum << 8 | u64::from(byte)))
}

fn length(input: &mut Input<'_>, width: u8) -> Result<usize> {
    unsigned(input, width).and_then(|stored| input.count(stored.cast_signed()))
}

fn sized<'a>(input: &mut Input<'a>, width: u8) -> Result<&'a [u8]> {
    length(input, width).and_then(|length| input.take(length))
}

fn read_map(count: usize, input: &mut Input<'_>, visitor: &mut dyn Visitor) -> Result<()> {
    input.items(Group::Map, 2 * count, visitor, read)
}

fn read_extension(size: usize, input: &mut Input<'_>, visitor: &mut dyn Visitor) -> Result<()> {
    let (seconds, nanos) = match (input.byte()? as i8, size) {
        (TIMESTAMP, 4) => (u32::from_be_bytes(input.array()?).into(), 0),
        (TIMESTAMP, 8) => {
            let both = input.long()?;
            (both & ((1 << 34) - 1), (both as u64 >> 34) as u32)
        }
        (TIMESTAMP, 12) => {
            let nanos = u32::from_be_bytes(input.array()?);
            (input.long()?, nanos)
        }
        (code, _) => {
            let (tag, bytes) = (format!("ext{code}"), input.take(size)?);
            return visitor
                .group(Group::Tagged(&tag), &mut |value| value.scalar(Scalar::Bytes(bytes)));
        }
    };
    visitor.scalar(Scalar::timestamp(seconds, nanos.into())?)
}
