//! Values that may refer to each other, as those of Java serialization and of pickles do.

mod store;
mod visit;

use seqmill_schema::Scalar;
use seqmill_schema::extension::Number;

use self::store::Slot;
pub(crate) use self::store::{Graph, Holds, Id};
use crate::visit::ITEM_SIZE;

/// A value on its way into a graph. A name is a node of text.
pub(crate) enum Node<'a> {
    Scalar(Scalar<'a>),
    Text(Vec<u8>),
    Bytes(Vec<u8>),
    /// An array of Java's primitives: the letter of their type, and their stored bytes.
    Packed(u8, &'a [u8]),
    List(Vec<Id>),
    /// Keys and values in turn.
    Map(Vec<Id>),
    Struct(Vec<[Id; 2]>),
    /// An object of the named class.
    Tagged(Id, Id),
    /// A wrapper that shows as what it wraps.
    Same(Id),
}

impl Node<'_> {
    pub const NULL: Self = Self::Scalar(Scalar::Null);
}

impl From<Number> for Node<'_> {
    fn from(number: Number) -> Self {
        match number {
            Number::Small(scalar) => Self::Scalar(scalar),
            Number::Large(text) => Self::Text(text.into_bytes()),
        }
    }
}

impl Graph<'_> {
    /// The node, or what it wraps. Wrappers may form a circle, so only a few are passed.
    fn unwrapped(&self, mut id: Id) -> Id {
        for _ in 0..8 {
            let Slot::Same(inner) = self.slot(id) else { break };
            id = inner;
        }
        id
    }

    fn get(&self, id: Id) -> Slot {
        self.slot(self.unwrapped(id))
    }

    /// What work on the node counts as against the record limit.
    pub fn size(&self, id: Id) -> usize {
        ITEM_SIZE + self.size_of(self.get(id))
    }

    pub fn scalar(&self, id: Id) -> Option<Scalar<'_>> {
        self.scalar_of(self.get(id))
    }

    pub fn integer(&self, id: Id) -> Option<i64> {
        if let Scalar::Integer(number) = self.scalar(id)? { Some(number) } else { None }
    }

    pub fn is_null(&self, id: Id) -> bool {
        matches!(self.get(id), Slot::Null)
    }

    /// The contents of text or of binary data.
    pub fn bytes(&self, id: Id) -> Option<&[u8]> {
        let (Slot::Text(span) | Slot::Bytes(span)) = self.get(id) else { return None };
        Some(self.bytes_of(span))
    }

    pub fn text(&self, id: Id) -> Option<&str> {
        str::from_utf8(self.bytes(id)?).ok()
    }

    pub fn items(&self, id: Id) -> Option<&[Id]> {
        let (Holds::Items, items) = self.members_of(self.get(id))? else { return None };
        Some(items)
    }

    /// The value of a struct's field.
    pub fn field(&self, id: Id, name: &str) -> Option<Id> {
        let (Holds::Fields, fields) = self.members_of(self.get(id))? else { return None };
        let mut fields = fields.as_chunks().0.iter();
        fields
            .find(|[known, _]| self.bytes(*known) == Some(name.as_bytes()))
            .map(|[_, value]| *value)
    }

    /// An object's class and contents.
    pub fn object(&self, id: Id) -> Option<(&str, Id)> {
        let Slot::Tagged(class, contents) = self.get(id) else { return None };
        Some((self.text(class)?, contents))
    }

    /// Whether the node is an empty list itself, and no wrapper of one.
    pub fn is_empty_list(&self, id: Id) -> bool {
        matches!(self.members_of(self.slot(id)), Some((Holds::Items, [])))
    }

    /// A struct of these names and values, if the names are distinct text.
    pub fn row<'n>(&self, names: &[Id], values: &[Id]) -> Option<Node<'n>> {
        let mut distinct: Vec<_> =
            names.iter().map(|&name| self.text(name)).collect::<Option<_>>()?;
        distinct.sort_unstable();
        distinct.dedup();
        let fields = names.iter().zip(values).map(|(&name, &value)| [self.unwrapped(name), value]);
        (distinct.len() == names.len() && names.len() == values.len())
            .then(|| Node::Struct(fields.collect()))
    }
}
