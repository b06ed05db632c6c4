//! Protobuf messages: with numbered fields here, and with named ones if there are definitions.

mod files;
mod named;

use seqmill_core::{ErrorKind, Result};
use seqmill_schema::extension::Reader;
use seqmill_schema::{Group, Input, Scalar, Shape, Visitor};

pub use self::files::Protos;
use crate::visit::visit_text_or_bytes;
use crate::wire::{self, Wire};

pub(crate) const READER: Reader = Reader { read, shape: || Shape::Any };

fn read(input: &mut Input<'_>, visitor: &mut dyn Visitor) -> Result<()> {
    let mut fields = Vec::new();
    wire::collect(std::mem::take(&mut input.bytes), input, &mut fields)?;
    visit_fields(fields, input, visitor)
}

/// A number that occurs more than once gets a list.
fn visit_fields(
    mut fields: Vec<(u32, Wire<'_>)>,
    input: &mut Input<'_>,
    visitor: &mut dyn Visitor,
) -> Result<()> {
    fields.sort_by_key(|(number, _)| *number);
    input.group(Group::Map, visitor, |input, entries| {
        fields.chunk_by(|one, other| one.0 == other.0).try_for_each(|values| {
            entries.scalar(Scalar::Text(values[0].0.to_string().as_bytes()))?;
            match values {
                [(_, only)] => visit_value(*only, input, entries),
                _ => input.group(Group::List, entries, |input, items| {
                    values.iter().try_for_each(|(_, value)| visit_value(*value, input, items))
                }),
            }
        })
    })
}

fn visit_value(value: Wire<'_>, input: &mut Input<'_>, visitor: &mut dyn Visitor) -> Result<()> {
    // Only the definition says whether these hold a float or an integer.
    let mut fixed = |tag, bits| visitor.group(Group::Tagged(tag), &mut |value| value.scalar(bits));
    match value {
        Wire::Varint(bits) => visitor.scalar(Scalar::Integer(bits as i64)),
        Wire::Fixed32(bits) => fixed("fixed32", Scalar::Integer(bits.into())),
        Wire::Fixed64(bits) => fixed("fixed64", Scalar::unsigned(bits)),
        Wire::Group(bytes) => input.within(bytes, |input| read(input, visitor)),
        Wire::Delimited(bytes) if is_plain_text(bytes) => visitor.scalar(Scalar::Text(bytes)),
        Wire::Delimited(bytes) => {
            let mut fields = Vec::new();
            match wire::collect(bytes, input, &mut fields) {
                Ok(()) => visit_fields(fields, input, visitor),
                Err(error) if error.kind() == ErrorKind::Limit => Err(error),
                Err(_) => visit_text_or_bytes(bytes, visitor),
            }
        }
    }
}

/// Most messages hold a control character, since their tags and lengths are small numbers.
fn is_plain_text(bytes: &[u8]) -> bool {
    str::from_utf8(bytes).is_ok_and(|text| !text.contains(char::is_control))
}
