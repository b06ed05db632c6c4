//! Avro's binary encoding, by a schema.

mod schema;

use seqmill_core::{Error, Result};
use seqmill_schema::extension::{MOST_DIGITS, Number};
use seqmill_schema::{Decoder, Group, Input, Scalar, Shape, Type, Visitor};

use self::schema::{Named, Schema};
use crate::unfolding::Unfolding;
use crate::visit::ITEM_SIZE;

struct Avro {
    root: Schema,
    named: Vec<(String, Named)>,
}

/// The type of the values that a schema, in JSON, describes.
pub(crate) fn parse(json: &str) -> Result<Type> {
    schema::parse(json).map(|(root, named)| Type::from_decoder(Avro { root, named }))
}

impl Decoder for Avro {
    fn shape(&self) -> Shape {
        self.shape_of(&self.root, &mut Unfolding::default())
    }

    fn read(&self, input: &mut Input<'_>, visitor: &mut dyn Visitor) -> Result<()> {
        self.visit(&self.root, input, visitor)
    }
}

impl Avro {
    fn shape_of(&self, schema: &Schema, unfolding: &mut Unfolding) -> Shape {
        match schema {
            Schema::Null => Shape::Null,
            Schema::Boolean => Shape::Boolean,
            Schema::Int => Shape::Integer(32),
            Schema::Long => Shape::Integer(64),
            Schema::Float => Shape::Float,
            Schema::Double => Shape::Double,
            Schema::String => Shape::Text,
            Schema::Bytes(_) => Shape::Bytes,
            Schema::Time(unit) => unit.shape(),
            &Schema::Decimal { precision: precision @ ..=MOST_DIGITS, scale, .. } => {
                Shape::Decimal { precision, scale }
            }
            Schema::Decimal { .. } => Shape::Any,
            Schema::Array(item) => Shape::list(self.shape_of(item, unfolding)),
            Schema::Map(value) => Shape::map(Shape::Text, self.shape_of(value, unfolding)),
            Schema::Union(choices) => {
                only_choice(choices).map_or(Shape::Any, |only| self.shape_of(only, unfolding))
            }
            &Schema::Named(place) => match &self.named[place].1 {
                Named::Enum(_) => Shape::Text,
                Named::Fixed(fixed) => self.shape_of(fixed, unfolding),
                Named::Record(fields) => unfolding.record(place, fields.len(), |unfolding| {
                    let fields = fields.iter();
                    Shape::fields(fields.map(|(name, of)| (&**name, self.shape_of(of, unfolding))))
                }),
            },
        }
    }

    fn visit(
        &self,
        schema: &Schema,
        input: &mut Input<'_>,
        visitor: &mut dyn Visitor,
    ) -> Result<()> {
        let value = match schema {
            Schema::Null => Scalar::Null,
            Schema::Boolean => Scalar::Boolean(input.byte()? != 0),
            Schema::Int => Scalar::Integer(
                i32::try_from(input.zigzag()?)
                    .map_err(|_| Error::damaged("an int is too long"))?
                    .into(),
            ),
            Schema::Long => Scalar::Integer(input.zigzag()?),
            Schema::Float => Scalar::Float(f32::from_le_bytes(input.array()?)),
            Schema::Double => Scalar::Double(f64::from_le_bytes(input.array()?)),
            Schema::String => Scalar::Text(bytes(None, input)?),
            Schema::Bytes(size) => Scalar::Bytes(bytes(*size, input)?),
            Schema::Time(unit) => unit.times(input.zigzag()?)?,
            &Schema::Decimal { size, scale, .. } => {
                return visitor
                    .scalar(Number::from_signed(bytes(size, input)?, scale.into())?.scalar());
            }
            Schema::Array(item) => {
                return blocks(Group::List, input, visitor, |input, items| {
                    self.visit(item, input, items)
                });
            }
            Schema::Map(value) => {
                return blocks(Group::Map, input, visitor, |input, entries| {
                    entries.scalar(Scalar::Text(bytes(None, input)?))?;
                    self.visit(value, input, entries)
                });
            }
            Schema::Union(choices) => {
                let (tag, chosen) = choose(choices, input.zigzag()?)?;
                if matches!(chosen, Schema::Null | Schema::String) || only_choice(choices).is_some()
                {
                    return self.visit(chosen, input, visitor);
                }
                return input.group(Group::Tagged(tag), visitor, |input, value| {
                    self.visit(chosen, input, value)
                });
            }
            &Schema::Named(place) => match &self.named[place].1 {
                Named::Enum(names) => Scalar::Text(choose(names, input.zigzag()?)?.as_bytes()),
                Named::Fixed(fixed) => return self.visit(fixed, input, visitor),
                Named::Record(fields) => return self.visit_record(fields, input, visitor),
            },
        };
        visitor.scalar(value)
    }

    fn visit_record(
        &self,
        fields: &[(String, Schema)],
        input: &mut Input<'_>,
        visitor: &mut dyn Visitor,
    ) -> Result<()> {
        input.group(Group::Struct, visitor, |input, members| {
            fields.iter().try_for_each(|(name, schema)| {
                members.name(name);
                counted(name.len(), input, |input| self.visit(schema, input, members))
                    .map_err(|error| error.context(format_args!("field {name}")))
            })
        })
    }
}

/// The one type of a union beside null.
fn only_choice(choices: &[(String, Schema)]) -> Option<&Schema> {
    match choices {
        [(_, only)] | [(_, Schema::Null), (_, only)] | [(_, only), (_, Schema::Null)] => Some(only),
        _ => None,
    }
}

fn choose<T>(choices: &[T], index: i64) -> Result<&T> {
    let chosen = usize::try_from(index).ok().and_then(|index| choices.get(index));
    chosen.ok_or_else(|| Error::damaged(format!("number {index} is chosen from {}", choices.len())))
}

fn bytes<'a>(fixed_size: Option<usize>, input: &mut Input<'a>) -> Result<&'a [u8]> {
    let size = match fixed_size {
        Some(size) => size,
        None => input.zigzag().and_then(|stored| input.count(stored))?,
    };
    input.take(size)
}

/// Nulls and records of them take no bytes, so only the record limit bounds their number.
fn counted(
    name_size: usize,
    input: &mut Input<'_>,
    read: impl FnOnce(&mut Input<'_>) -> Result<()>,
) -> Result<()> {
    let before = input.bytes.len();
    read(input)?;
    input.expand(if input.bytes.len() == before { ITEM_SIZE + name_size } else { 0 })
}

fn blocks(
    group: Group<'_>,
    input: &mut Input<'_>,
    visitor: &mut dyn Visitor,
    read: impl Fn(&mut Input<'_>, &mut dyn Visitor) -> Result<()>,
) -> Result<()> {
    input.group(group, visitor, |input, items| {
        loop {
            let count = input.zigzag()?;
            match count {
                0 => return Ok(()),
                // The block's size in bytes follows.
                ..0 => drop(input.zigzag()?),
                _ => {}
            }
            for _ in 0..count.unsigned_abs() {
                counted(0, input, |input| read(input, items))?;
            }
        }
    })
}
