//! Protobuf messages by their definitions.

use std::collections::{BTreeMap, HashMap};

use protox::prost_reflect::{Kind, MessageDescriptor};
use seqmill_core::{Error, Result};
use seqmill_schema::{Decoder, Group, Input, Scalar, Shape, Visitor};

use crate::unfolding::Unfolding;
use crate::visit::ITEM_SIZE;
use crate::wire::{self, Wire};

/// A message, and after it all those that it may hold.
pub(super) struct Messages(Vec<Message>);

struct Message {
    name: String,
    fields: Vec<Field>,
}

struct Field {
    name: String,
    number: u32,
    kind: Kind,
    /// The place of its message among all, if it holds one.
    message: Option<usize>,
    form: Form,
    /// The numbers of the fields in its `oneof`.
    rivals: Vec<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    /// Null if it is missing.
    Optional,
    /// Zero or empty if it is missing.
    Plain,
    List,
    Map,
}

type Values<'a> = [(u32, Wire<'a>)];

const TIMESTAMP: &str = "google.protobuf.Timestamp";

impl Messages {
    pub fn new(root: MessageDescriptor) -> Self {
        let mut places = HashMap::from([(root.full_name().to_owned(), 0)]);
        let (mut found, mut messages) = (vec![root], Vec::new());
        while let Some(message) = found.get(messages.len()).cloned() {
            let mut field = |name: &str, number, kind: Kind, form, rivals| {
                let message = kind.as_message().map(|inner| {
                    *places.entry(inner.full_name().to_owned()).or_insert_with(|| {
                        found.push(inner.clone());
                        found.len() - 1
                    })
                });
                Field { name: name.to_owned(), number, kind, message, form, rivals }
            };
            let mut fields = Vec::new();
            for own in message.fields() {
                let form = match () {
                    () if own.is_map() => Form::Map,
                    () if own.is_list() => Form::List,
                    () if own.supports_presence() && !message.is_map_entry() => Form::Optional,
                    () => Form::Plain,
                };
                let oneof = own.containing_oneof();
                let rivals = oneof.iter().flat_map(|oneof| oneof.fields()).map(|one| one.number());
                fields.push(field(own.name(), own.number(), own.kind(), form, rivals.collect()));
            }
            for added in message.extensions() {
                let form = if added.is_list() { Form::List } else { Form::Optional };
                fields.push(field(added.full_name(), added.number(), added.kind(), form, vec![]));
            }
            messages.push(Message { name: message.full_name().to_owned(), fields });
        }
        Self(messages)
    }

    fn message_shape(&self, place: usize, unfolding: &mut Unfolding) -> Shape {
        let Message { name, fields } = &self.0[place];
        if name == TIMESTAMP {
            return Shape::Timestamp;
        }
        unfolding.record(place, fields.len(), |unfolding| {
            Shape::fields(
                fields.iter().map(|field| (&*field.name, self.field_shape(field, unfolding))),
            )
        })
    }

    fn field_shape(&self, field: &Field, unfolding: &mut Unfolding) -> Shape {
        let one = match field.kind {
            _ if let Some(place) = field.message => self.message_shape(place, unfolding),
            Kind::Double => Shape::Double,
            Kind::Float => Shape::Float,
            Kind::Int32 | Kind::Sint32 | Kind::Sfixed32 => Shape::Integer(32),
            Kind::Uint64 | Kind::Fixed64 => Shape::UNSIGNED,
            Kind::Bool => Shape::Boolean,
            Kind::String | Kind::Enum(_) => Shape::Text,
            Kind::Bytes => Shape::Bytes,
            _ => Shape::Integer(64),
        };
        match (field.form, one) {
            (Form::List, one) => Shape::list(one),
            (Form::Map, Shape::Struct(ref sides)) if let [(_, key), (_, value)] = &sides[..] => {
                Shape::map(key.clone(), value.clone())
            }
            (Form::Map, _) => Shape::Any,
            (_, one) => one,
        }
    }

    /// The fields that count, by number. A message that is stored in several parts has those of all.
    fn gather<'a>(
        &self,
        place: usize,
        parts: &Values<'a>,
        input: &mut Input<'_>,
    ) -> Result<Vec<(u32, Wire<'a>)>> {
        let Message { name, fields } = &self.0[place];
        input.expand(ITEM_SIZE * fields.len())?;
        let mut stored = Vec::new();
        for (_, part) in parts {
            let (Wire::Delimited(bytes) | Wire::Group(bytes)) = *part else { return Err(misfit()) };
            wire::collect(bytes, input, &mut stored)?;
        }
        for field in fields.iter().filter(|field| field.rivals.len() > 1) {
            let is_rival = |number: &u32| *number != field.number && field.rivals.contains(number);
            let mut earlier = stored.iter().rposition(|(number, _)| is_rival(number)).unwrap_or(0);
            stored.retain(|(number, _)| {
                let is_replaced = earlier > 0 && *number == field.number;
                earlier = earlier.saturating_sub(1);
                !is_replaced
            });
        }
        stored.sort_by_key(|(number, _)| *number);
        let known: usize = fields.iter().map(|field| values_of(field, &stored).len()).sum();
        if known < stored.len()
            && let Some((number, _)) =
                stored.iter().find(|(number, _)| fields.iter().all(|field| field.number != *number))
        {
            return Err(Error::damaged(format!("{name} has no field with the number {number}")));
        }
        Ok(stored)
    }

    fn visit_message(
        &self,
        place: usize,
        parts: &Values<'_>,
        input: &mut Input<'_>,
        visitor: &mut dyn Visitor,
    ) -> Result<()> {
        let (message, stored) = (&self.0[place], self.gather(place, parts, input)?);
        if message.name == TIMESTAMP {
            let part = |wanted| match stored.iter().rfind(|(number, _)| *number == wanted) {
                Some((_, Wire::Varint(bits))) => Ok(*bits as i64),
                Some(_) => Err(misfit()),
                None => Ok(0),
            };
            return visitor.scalar(Scalar::timestamp(part(1)?, part(2)?)?);
        }
        input.group(Group::Struct, visitor, |input, members| {
            message.fields.iter().try_for_each(|field| {
                members.name(&field.name);
                self.visit_field(field, values_of(field, &stored), input, members)
                    .map_err(|error| error.context(format_args!("field {}", field.name)))
            })
        })
    }

    fn visit_field(
        &self,
        field: &Field,
        values: &Values<'_>,
        input: &mut Input<'_>,
        visitor: &mut dyn Visitor,
    ) -> Result<()> {
        match (field.form, field.message) {
            (Form::Optional, _) if values.is_empty() => visitor.scalar(Scalar::Null),
            (Form::Map, Some(entry)) => self.visit_map(entry, values, input, visitor),
            (Form::List, _) => input.group(Group::List, visitor, |input, items| {
                values.iter().try_for_each(|value| self.visit_items(field, value, input, items))
            }),
            (_, Some(place)) => self.visit_message(place, values, input, visitor),
            (_, None) => {
                let value = values.last().map_or(zero(&field.kind), |(_, last)| *last);
                visit_scalar(&field.kind, value, visitor)
            }
        }
    }

    /// One item of a list, or all that are packed together.
    fn visit_items(
        &self,
        field: &Field,
        value: &(u32, Wire<'_>),
        input: &mut Input<'_>,
        items: &mut dyn Visitor,
    ) -> Result<()> {
        match (field.message, value.1, zero(&field.kind)) {
            (Some(place), ..) => self.visit_message(place, &[*value], input, items),
            (_, Wire::Delimited(packed), Wire::Varint(_) | Wire::Fixed32(_) | Wire::Fixed64(_)) => {
                input.within(packed, |input| {
                    while !input.bytes.is_empty() {
                        let item = Wire::read(field.kind.wire_type() as u8, input)?;
                        visit_scalar(&field.kind, item, items)?;
                    }
                    Ok(())
                })
            }
            (_, one, _) => visit_scalar(&field.kind, one, items),
        }
    }

    /// The last entry for a key counts. They come out in the order of their keys' bits.
    fn visit_map(
        &self,
        entry: usize,
        values: &Values<'_>,
        input: &mut Input<'_>,
        visitor: &mut dyn Visitor,
    ) -> Result<()> {
        let sides @ [key, _] = &self.0[entry].fields[..] else { return Err(misfit()) };
        let mut entries = BTreeMap::new();
        for value in values {
            let stored = self.gather(entry, &[*value], input)?;
            let key = match values_of(key, &stored).last().map_or(zero(&key.kind), |last| last.1) {
                Wire::Varint(bits) | Wire::Fixed64(bits) => (bits, &[][..]),
                Wire::Fixed32(bits) => (bits.into(), &[][..]),
                Wire::Delimited(bytes) | Wire::Group(bytes) => (0, bytes),
            };
            entries.insert(key, stored);
        }
        input.group(Group::Map, visitor, |input, members| {
            entries.values().try_for_each(|stored| {
                (sides.iter()).try_for_each(|side| {
                    self.visit_field(side, values_of(side, stored), input, members)
                })
            })
        })
    }
}

impl Decoder for Messages {
    fn shape(&self) -> Shape {
        self.message_shape(0, &mut Unfolding::default())
    }

    fn read(&self, input: &mut Input<'_>, visitor: &mut dyn Visitor) -> Result<()> {
        let whole = Wire::Delimited(std::mem::take(&mut input.bytes));
        self.visit_message(0, &[(0, whole)], input, visitor)
    }
}

fn values_of<'a, 'b>(field: &Field, sorted: &'a Values<'b>) -> &'a Values<'b> {
    let rest = &sorted[sorted.partition_point(|(number, _)| *number < field.number)..];
    &rest[..rest.partition_point(|(number, _)| *number == field.number)]
}

fn zero(kind: &Kind) -> Wire<'static> {
    match kind {
        Kind::Double | Kind::Fixed64 | Kind::Sfixed64 => Wire::Fixed64(0),
        Kind::Float | Kind::Fixed32 | Kind::Sfixed32 => Wire::Fixed32(0),
        Kind::String | Kind::Bytes | Kind::Message(_) => Wire::Delimited(&[]),
        _ => Wire::Varint(0),
    }
}

fn visit_scalar(kind: &Kind, value: Wire<'_>, visitor: &mut dyn Visitor) -> Result<()> {
    visitor.scalar(match (kind, value) {
        (Kind::Double, Wire::Fixed64(bits)) => Scalar::Double(f64::from_bits(bits)),
        (Kind::Float, Wire::Fixed32(bits)) => Scalar::Float(f32::from_bits(bits)),
        (Kind::Int32, Wire::Varint(bits)) => Scalar::Integer((bits as i32).into()),
        (Kind::Uint32, Wire::Varint(bits)) => Scalar::Integer((bits as u32).into()),
        (Kind::Sint32, Wire::Varint(bits)) => Scalar::Integer(unzigzag((bits as u32).into())),
        (Kind::Sint64, Wire::Varint(bits)) => Scalar::Integer(unzigzag(bits)),
        (Kind::Fixed32, Wire::Fixed32(bits)) => Scalar::Integer(bits.into()),
        (Kind::Sfixed32, Wire::Fixed32(bits)) => Scalar::Integer((bits as i32).into()),
        (Kind::Int64, Wire::Varint(bits)) | (Kind::Sfixed64, Wire::Fixed64(bits)) => {
            Scalar::Integer(bits as i64)
        }
        (Kind::Uint64, Wire::Varint(bits)) | (Kind::Fixed64, Wire::Fixed64(bits)) => {
            Scalar::unsigned(bits)
        }
        (Kind::Bool, Wire::Varint(bits)) => Scalar::Boolean(bits != 0),
        (Kind::String, Wire::Delimited(bytes)) => Scalar::Text(bytes),
        (Kind::Bytes, Wire::Delimited(bytes)) => Scalar::Bytes(bytes),
        (Kind::Enum(names), Wire::Varint(bits)) => {
            return match names.get_value(bits as i32) {
                Some(known) => visitor.scalar(Scalar::Text(known.name().as_bytes())),
                None => visitor.scalar(Scalar::Text((bits as i32).to_string().as_bytes())),
            };
        }
        _ => return Err(misfit()),
    })
}

fn misfit() -> Error {
    Error::damaged("its stored type differs from the type in its definition")
}

fn unzigzag(stored: u64) -> i64 {
    (stored >> 1) as i64 ^ -((stored & 1) as i64)
}
