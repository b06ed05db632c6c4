//! Values that may refer to each other, as those of Java serialization and of pickles do.

use std::rc::Rc;

use seqmill_core::Result;
use seqmill_schema::extension::Number;
use seqmill_schema::{Group, Input, Scalar, Visitor};

use crate::java::visit_packed;
use crate::visit::ITEM_SIZE;

/// A node's place in its graph.
pub(crate) type Id = usize;
pub(crate) type Fields = Vec<(Rc<str>, Id)>;

pub(crate) enum Node<'a> {
    Scalar(Scalar<'a>),
    Text(Vec<u8>),
    Bytes(Vec<u8>),
    /// An array of Java's primitives: the letter of their type, and their stored bytes.
    Packed(u8, &'a [u8]),
    List(Vec<Id>),
    /// Keys and values in turn.
    Map(Vec<Id>),
    Struct(Fields),
    /// An object of the named class.
    Tagged(Rc<str>, Id),
    /// A wrapper that shows as what it wraps.
    Same(Id),
}

impl Node<'_> {
    pub const NULL: Self = Self::Scalar(Scalar::Null);

    fn size(&self) -> usize {
        ITEM_SIZE
            + match self {
                Self::Scalar(Scalar::Text(bytes) | Scalar::Bytes(bytes)) => bytes.len(),
                Self::Packed(_, bytes) => bytes.len(),
                Self::Text(bytes) | Self::Bytes(bytes) => bytes.len(),
                Self::List(ids) | Self::Map(ids) => size_of_val(&ids[..]),
                Self::Struct(fields) => fields.iter().map(|(name, _)| name.len() + 24).sum(),
                Self::Tagged(name, _) => name.len(),
                Self::Scalar(_) | Self::Same(_) => 0,
            }
    }
}

impl From<Number> for Node<'_> {
    fn from(number: Number) -> Self {
        match number {
            Number::Small(scalar) => Self::Scalar(scalar),
            Number::Large(text) => Self::Text(text.into_bytes()),
        }
    }
}

/// Each node counts against the record limit when it is made and whenever it is visited, because
/// a few bytes of references can stand for a value of any size.
#[derive(Default)]
pub(crate) struct Graph<'a> {
    nodes: Vec<Node<'a>>,
}

impl<'a> Graph<'a> {
    pub fn add(&mut self, node: Node<'a>, input: &mut Input<'_>) -> Result<Id> {
        input.expand(node.size())?;
        self.nodes.push(node);
        Ok(self.nodes.len() - 1)
    }

    pub fn replace(&mut self, id: Id, node: Node<'a>, input: &mut Input<'_>) -> Result<Node<'a>> {
        input.expand(node.size())?;
        Ok(std::mem::replace(&mut self.nodes[id], node))
    }

    /// What the node counts as against the record limit.
    pub fn size(&self, id: Id) -> usize {
        self.get(id).size()
    }

    pub fn get_mut(&mut self, id: Id) -> &mut Node<'a> {
        &mut self.nodes[id]
    }

    /// The node, or what it wraps. Wrappers may form a circle, so only a few are passed.
    pub fn get(&self, mut id: Id) -> &Node<'a> {
        for _ in 0..8 {
            if let Node::Same(inner) = self.nodes[id] {
                id = inner;
            }
        }
        &self.nodes[id]
    }

    pub fn integer(&self, id: Id) -> Option<i64> {
        if let Node::Scalar(Scalar::Integer(number)) = self.get(id) { Some(*number) } else { None }
    }

    pub fn is_null(&self, id: Id) -> bool {
        matches!(self.get(id), Node::Scalar(Scalar::Null))
    }

    /// The contents of text or of binary data.
    pub fn bytes(&self, id: Id) -> Option<&[u8]> {
        match self.get(id) {
            Node::Scalar(Scalar::Text(bytes) | Scalar::Bytes(bytes)) => Some(bytes),
            Node::Text(bytes) | Node::Bytes(bytes) => Some(bytes),
            _ => None,
        }
    }

    pub fn text(&self, id: Id) -> Option<&str> {
        str::from_utf8(self.bytes(id)?).ok()
    }

    pub fn items(&self, id: Id) -> Option<&[Id]> {
        if let Node::List(items) = self.get(id) { Some(items) } else { None }
    }

    /// An object's class and contents.
    pub fn object(&self, id: Id) -> Option<(&str, Id)> {
        if let Node::Tagged(class, inner) = self.get(id) { Some((class, *inner)) } else { None }
    }

    /// A struct of these names and values, if the names are distinct text.
    pub fn row(&self, names: &[Id], values: &[Id]) -> Option<Node<'a>> {
        let names: Vec<_> = names.iter().map(|&name| self.text(name)).collect::<Option<_>>()?;
        let mut distinct = names.clone();
        distinct.sort_unstable();
        distinct.dedup();
        (distinct.len() == names.len() && names.len() == values.len())
            .then(|| Node::Struct(names.into_iter().map(Rc::from).zip(values.to_vec()).collect()))
    }

    pub fn visit(&self, id: Id, input: &mut Input<'_>, visitor: &mut dyn Visitor) -> Result<()> {
        self.visit_inside(&mut Vec::new(), id, input, visitor)
    }

    /// `open` has the nodes that hold this one.
    fn visit_inside(
        &self,
        open: &mut Vec<Id>,
        id: Id,
        input: &mut Input<'_>,
        visitor: &mut dyn Visitor,
    ) -> Result<()> {
        let node = self.get(id);
        input.expand(node.size())?;
        if open.contains(&id) {
            let dots = Scalar::Text(b"...");
            return visitor.group(Group::Tagged("cycle"), &mut |value| value.scalar(dots));
        }
        open.push(id);
        let mut members = |group, ids: &[Id]| {
            input.group(group, visitor, |input, members| {
                ids.iter().try_for_each(|&id| self.visit_inside(open, id, input, members))
            })
        };
        match node {
            Node::List(items) => members(Group::List, items),
            Node::Map(entries) => members(Group::Map, entries),
            Node::Tagged(class, inner) => members(Group::Tagged(class), &[*inner]),
            Node::Scalar(value) => visitor.scalar(*value),
            Node::Text(text) => visitor.scalar(Scalar::Text(text)),
            Node::Bytes(bytes) => visitor.scalar(Scalar::Bytes(bytes)),
            Node::Packed(item, bytes) => visit_packed(*item, bytes, visitor),
            Node::Same(inner) => {
                input.nested(|input| self.visit_inside(open, *inner, input, visitor))
            }
            Node::Struct(fields) => input.group(Group::Struct, visitor, |input, members| {
                fields.iter().try_for_each(|(name, id)| {
                    members.name(name);
                    self.visit_inside(open, *id, input, members)
                })
            }),
        }?;
        open.pop();
        Ok(())
    }
}
