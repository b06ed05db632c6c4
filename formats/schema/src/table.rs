//! The table of types by name and by class: those that are built in, and those that users add.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{LazyLock, PoisonError, RwLock};

use seqmill_core::{Error, Printable, Result};
use seqmill_writable::{Bytes, Class, Framing, KEY_TYPE, VALUE_TYPE, Writable};

use crate::extension::{self, Header};
use crate::input::{Input, unknown};
use crate::types::Kind;
use crate::{Decoder, Group, Type, Visitor, classes, expression};

static BUILT_IN: LazyLock<Vec<Entry>> = LazyLock::new(|| {
    let extended = extension::all().flat_map(|extension| (extension.entries)());
    classes::built_in().into_iter().chain(extended).collect()
});
/// These stand apart so that finding a built-in class, as each entry of a map does, takes no lock.
static REGISTERED: RwLock<Vec<&'static Entry>> = RwLock::new(Vec::new());

/// One half of a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// The key.
    Key,
    /// The value.
    Value,
}

impl fmt::Display for Side {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Key { "key" } else { "value" })
    }
}

impl Type {
    /// The type of a class that is built in or [registered](Self::register).
    pub fn for_class(class: &str) -> Option<Self> {
        by_class(class).map(Entry::to_type)
    }

    /// The type of a file's keys or values, from all that its header says: the class, a schema, or
    /// the type expression that a derived Writable records. It is `None` if the header does not say
    /// enough.
    ///
    /// ```
    /// use seqmill_schema::{Shape, Side, Type};
    ///
    /// let metadata = [(b"seqmill.value.type.v1".to_vec(), b"struct<id:int>".to_vec())].into();
    /// let value = Type::for_header("com.example.Visit", Side::Value, &metadata)?;
    /// assert_eq!(value.map(|ty| ty.shape()), Some(Shape::fields([("id", Shape::Integer(32))])));
    /// assert!(Type::for_header("com.example.Visit", Side::Key, &metadata)?.is_none());
    /// # Ok::<(), seqmill_core::Error>(())
    /// ```
    pub fn for_header(
        class: &str,
        side: Side,
        metadata: &BTreeMap<Vec<u8>, Vec<u8>>,
    ) -> Result<Option<Self>> {
        let header = Header { class, side, metadata };
        let recorded =
            || header.parse(if side == Side::Key { KEY_TYPE } else { VALUE_TYPE }, str::parse);
        if class == Bytes::CLASS
            && let Some(Ok(inside @ Self { kind: Kind::Inside(Framing::I32, _), .. })) = recorded()
        {
            return Ok(Some(Self { class: Some(Bytes::CLASS), ..inside }));
        }
        let extended = || extension::all().find_map(|extension| (extension.for_header)(&header));
        Self::for_class(class).map(Ok).or_else(extended).or_else(recorded).transpose()
    }

    /// Adds this type to the table of the whole process, for files and maps that name `class`, and
    /// for type expressions that say `name`. Neither may be taken already.
    ///
    /// ```
    /// use seqmill_schema::Type;
    ///
    /// "x:int,y:int".parse::<Type>()?.register("point", "com.example.Point")?;
    /// assert!(Type::for_class("com.example.Point").is_some());
    /// assert!("array<point>".parse::<Type>().is_ok());
    /// # Ok::<(), seqmill_core::Error>(())
    /// ```
    pub fn register(self, name: &'static str, class: &'static str) -> Result<()> {
        let is_word = |character: char| character.is_alphanumeric() || character == '_';
        if name.is_empty() || !name.chars().all(is_word) {
            return Err(Error::usage(format_args!("a type's name is one word, unlike '{name}'")));
        }
        let taken = |what| Error::usage(format_args!("there is a type for '{what}' already"));
        if name.parse::<Self>().is_ok() {
            return Err(taken(name));
        }
        let mut registered = REGISTERED.write().unwrap_or_else(PoisonError::into_inner);
        for entry in BUILT_IN.iter().chain(registered.iter().copied()) {
            if entry.class == Some(class) || entry.name.eq_ignore_ascii_case(name) {
                return Err(taken(class));
            }
        }
        registered.push(Box::leak(Box::new(Entry::new(name, class, move || self.kind))));
        Ok(())
    }
}

/// A row of the table of types.
pub struct Entry {
    /// Its name in type expressions, and its tag in JSON.
    pub name: &'static str,
    pub(crate) class: Option<&'static str>,
    /// It is made on first use, since an expression looks its parts up in the table.
    pub(crate) kind: LazyLock<Kind, Box<dyn FnOnce() -> Kind + Send>>,
}

impl Entry {
    pub(crate) fn new(
        name: &'static str,
        class: impl Into<Option<&'static str>>,
        kind: impl FnOnce() -> Kind + Send + 'static,
    ) -> Self {
        Self { name, class: class.into(), kind: LazyLock::new(Box::new(kind)) }
    }

    /// A class whose `layout` is a type expression. A wrong one panics on first use.
    pub fn expression(name: &'static str, class: &'static str, layout: &'static str) -> Self {
        Self::new(name, class, move || expression::built_in(layout))
    }

    /// A type that `decoder` reads.
    pub fn reader(
        name: &'static str,
        class: impl Into<Option<&'static str>>,
        decoder: impl Decoder,
    ) -> Self {
        Self::new(name, class, move || Kind::of(decoder))
    }

    pub(crate) fn to_type(&self) -> Type {
        Type { kind: self.kind.clone(), class: self.class }
    }

    /// Reads a value whose class the data chose. All but Text carry the class's name.
    pub fn read_tagged(&self, input: &mut Input<'_>, visitor: &mut dyn Visitor) -> Result<()> {
        if self.name == "text" {
            return self.kind.read(input, visitor);
        }
        visitor.group(Group::Tagged(self.name), &mut |value| self.kind.read(input, value))
    }
}

fn find(matches: impl Fn(&Entry) -> bool) -> Option<&'static Entry> {
    BUILT_IN.iter().find(|entry| matches(entry)).or_else(|| {
        let registered = REGISTERED.read().unwrap_or_else(PoisonError::into_inner);
        registered.iter().copied().find(|entry| matches(entry))
    })
}

fn by_class(class: &str) -> Option<&'static Entry> {
    let class = Class::full_name(class);
    find(|entry| entry.class == Some(class))
}

/// Finds `int`, `IntWritable` or `org.apache.hadoop.io.IntWritable`, in any letter case.
pub(crate) fn by_name(name: &str) -> Option<&'static Entry> {
    let is_named = |class: &str| {
        let simple = class.rsplit('.').next().unwrap_or_default();
        class.eq_ignore_ascii_case(name) || simple.eq_ignore_ascii_case(name)
    };
    find(|entry| entry.name.eq_ignore_ascii_case(name))
        .or_else(|| find(|entry| entry.class.is_some_and(is_named)))
}

/// A class that is named inside a value, where nothing says how long its bytes are.
pub(crate) fn inner_class(class: &str) -> Result<&'static Entry> {
    by_class(class).ok_or_else(|| unknown(format_args!("the class {}", Printable::new(class))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_built_in_name_stands_for_one_shape() {
        for entry in BUILT_IN.iter() {
            assert_eq!(
                expression::built_in(entry.name).shape(),
                entry.kind.shape(),
                "{}",
                entry.name
            );
        }
    }
}
