//! The class and the type that a key or a value is given, when it is made from text or from a column.

use seqmill_core::{Classes, Error, Result};
use seqmill_schema::{Shape, Type};

use crate::source::UNNAMED;
use crate::{Dataset, class_named};

pub(crate) struct Side {
    pub name: &'static str,
    pub ty: Type,
    pub shape: Shape,
    class: String,
    /// Whether the user left the class open, and may not know that it can be chosen.
    pub is_default: bool,
}

impl Side {
    /// The key and the value as the user told them, or else in the stock classes for these shapes.
    pub fn both(dataset: &Dataset, [key, value]: [Shape; 2]) -> Result<[Self; 2]> {
        dataset.heed(&["key_class", "value_class", "key_as", "value_as"]);
        let (pairs, decoding) = (&dataset.options.pairs, &dataset.options.decoding);
        Ok([
            Self::new("key", pairs.key_class.as_deref(), decoding.key.as_ref(), &key)?,
            Self::new("value", pairs.value_class.as_deref(), decoding.value.as_ref(), &value)?,
        ])
    }

    fn new(
        name: &'static str,
        class: Option<&str>,
        told: Option<&Type>,
        found: &Shape,
    ) -> Result<Self> {
        let is_default = class.is_none() && told.is_none();
        let class = match (class, told) {
            (Some(class), _) => class_named(class)?,
            (None, Some(told)) => told.class().unwrap_or(UNNAMED).to_owned(),
            (None, None) => class_named(stock_class(found).ok_or_else(|| {
                Error::usage(format_args!("the {name} has a type that no built-in class holds"))
                    .with_remedy(format_args!("{name}_class"), "names its Java class")
            })?)?,
        };
        let ty = told.cloned().or_else(|| Type::for_class(&class)).ok_or_else(|| {
            Error::usage(format_args!("{class} is not built in")).with_remedy(
                format_args!("{name}_as"),
                "takes its fields, or raw to give its bytes in hex",
            )
        })?;
        Ok(Self { name, shape: ty.shape(), ty, class, is_default })
    }

    pub fn classes([key, value]: &[Self; 2]) -> Classes {
        Classes::new(&key.class, &value.class)
    }

    #[inline]
    pub fn is_null(&self) -> bool {
        matches!(self.shape, Shape::Null)
    }
}

fn stock_class(shape: &Shape) -> Option<&'static str> {
    Some(match shape {
        Shape::Null => "null",
        Shape::Boolean => "boolean",
        Shape::Integer(8) => "byte",
        Shape::Integer(16) => "short",
        Shape::Integer(32) => "int",
        Shape::Integer(_) => "long",
        Shape::Float => "float",
        Shape::Double => "double",
        Shape::Text => "text",
        Shape::Bytes => "bytes",
        _ => return None,
    })
}
