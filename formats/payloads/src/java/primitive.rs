//! Java's primitives, by the letters of their types.

use seqmill_core::{Error, Result};
use seqmill_schema::extension::char_bytes;
use seqmill_schema::{Group, Scalar, Visitor};
use seqmill_writable::input::take_array;

/// Takes one value. A char is spelled into `buffer`.
pub(super) fn read<'b>(
    letter: u8,
    bytes: &mut &[u8],
    buffer: &'b mut [u8; 4],
) -> Result<Scalar<'b>> {
    Ok(match letter {
        b'Z' => Scalar::Boolean(take_array(bytes)? != [0]),
        b'C' => Scalar::Text(char_bytes(u16::from_be_bytes(take_array(bytes)?), buffer)),
        b'B' => Scalar::Integer(i8::from_be_bytes(take_array(bytes)?).into()),
        b'S' => Scalar::Integer(i16::from_be_bytes(take_array(bytes)?).into()),
        b'I' => Scalar::Integer(i32::from_be_bytes(take_array(bytes)?).into()),
        b'J' => Scalar::Integer(i64::from_be_bytes(take_array(bytes)?)),
        b'F' => Scalar::Float(f32::from_be_bytes(take_array(bytes)?)),
        b'D' => Scalar::Double(f64::from_be_bytes(take_array(bytes)?)),
        _ => return Err(Error::damaged(format!("Java has no type with the code {letter}"))),
    })
}

/// Gives the items of an array as a list.
pub(crate) fn visit_packed(letter: u8, mut bytes: &[u8], visitor: &mut dyn Visitor) -> Result<()> {
    visitor.group(Group::List, &mut |items| {
        while !bytes.is_empty() {
            items.scalar(read(letter, &mut bytes, &mut [0; 4])?)?;
        }
        Ok(())
    })
}
