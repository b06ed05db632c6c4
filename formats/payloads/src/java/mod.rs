//! Java serialization as data. No class is ever loaded: the stream describes each one's fields.

mod jdk;
mod primitive;
mod scala;
mod stream;
mod time;

use std::rc::Rc;

use seqmill_core::{Error, Result};
use seqmill_schema::extension::Reader;
use seqmill_schema::{Decoder, Input, Scalar, Shape, Visitor};
use seqmill_writable::Framing;

pub(crate) use self::primitive::visit_packed;
pub(crate) use self::stream::parse;
use crate::graph::{Graph, Id, Node};

pub(crate) const READER: Reader = Reader {
    read: |input, visitor| {
        let (graph, root) = parse(input)?;
        graph.visit(root, input, visitor)
    },
    shape: || Shape::Any,
};

/// A value of Spark's `saveAsObjectFile`: a BytesWritable that holds an array of rows.
pub(crate) struct ObjectFile;

impl Decoder for ObjectFile {
    fn shape(&self) -> Shape {
        Shape::list(Shape::Any)
    }

    fn read(&self, input: &mut Input<'_>, visitor: &mut dyn Visitor) -> Result<()> {
        let payload = input.framed(Framing::I32)?;
        input.within(payload, |input| {
            // The stream's header comes first.
            if payload.get(4) != Some(&stream::ARRAY) {
                return Err(Error::damaged("expected a serialized array of rows"));
            }
            let (graph, root) = parse(input)?;
            match graph.scalar(root) {
                Some(Scalar::Bytes(rows)) => visit_packed(b'B', rows, visitor),
                _ => graph.visit(root, input, visitor),
            }
        })
    }

    fn holds_rows(&self) -> bool {
        true
    }
}

/// The name of a class or a field, with its node.
#[derive(Clone)]
struct Name {
    text: Rc<str>,
    id: Id,
}

/// All that the stream has for one object.
struct Object {
    class: Name,
    fields: Vec<(Name, Id)>,
    /// What its own `writeObject` or `writeExternal` added, in order.
    written: Vec<Id>,
    /// The objects among that.
    objects: Vec<Id>,
    /// The primitive values among that.
    data: Vec<u8>,
}

impl Object {
    fn new(class: &Name) -> Self {
        Self {
            class: class.clone(),
            fields: vec![],
            written: vec![],
            objects: vec![],
            data: vec![],
        }
    }

    fn field(&self, name: &str) -> Option<Id> {
        self.fields.iter().find(|(known, _)| *known.text == *name).map(|(_, id)| *id)
    }

    /// The first of the array field's items, as many as the other field says.
    fn filled<'a>(&self, graph: &Graph<'a>, array: &str, count: &str) -> Option<Node<'a>> {
        let count = usize::try_from(graph.integer(self.field(count)?)?).ok()?;
        Some(Node::List(graph.items(self.field(array)?)?.get(..count)?.to_vec()))
    }
}

fn map_of<'a>(entries: &[Id]) -> Option<Node<'a>> {
    entries.len().is_multiple_of(2).then(|| Node::Map(entries.to_vec()))
}
