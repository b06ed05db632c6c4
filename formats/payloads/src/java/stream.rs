//! The grammar of the Java Object Serialization Specification, chapter 6.

use std::collections::HashSet;
use std::rc::Rc;

use seqmill_core::{Error, ErrorKind, Printable, Result};
use seqmill_schema::extension::{decode_string, unknown};
use seqmill_schema::{Input, Scalar};
use seqmill_writable::Framing;

use super::{Name, Object, jdk, primitive, scala};
use crate::graph::{Graph, Id, Node};
use crate::visit::ITEM_SIZE;

const HEADER: &[u8] = b"\xac\xed\x00\x05";
const FIRST_HANDLE: i32 = 0x7e_0000;
const MOST_ANCESTORS: usize = 100;

const NULL: u8 = 0x70;
const REFERENCE: u8 = 0x71;
const DESCRIPTOR: u8 = 0x72;
const OBJECT: u8 = 0x73;
const STRING: u8 = 0x74;
pub(super) const ARRAY: u8 = 0x75;
const CLASS: u8 = 0x76;
const BLOCK: u8 = 0x77;
const END_OF_BLOCKS: u8 = 0x78;
const RESET: u8 = 0x79;
const LONG_BLOCK: u8 = 0x7a;
const LONG_STRING: u8 = 0x7c;
const PROXY_DESCRIPTOR: u8 = 0x7d;
const ENUM: u8 = 0x7e;

const HAS_WRITE_METHOD: u8 = 1;
const IS_EXTERNALIZABLE: u8 = 4;
const WRITES_BLOCKS: u8 = 8;

struct Class {
    name: Name,
    flags: u8,
    /// Each has the letter of its type.
    fields: Vec<(Name, u8)>,
    /// The oldest comes first, as in an object's data.
    ancestors: Vec<Rc<Class>>,
}

#[derive(Clone)]
enum Handle {
    /// It is `None` until the descriptor has been read.
    Class(Option<Rc<Class>>),
    Value(Id),
}

#[derive(Default)]
struct Stream<'a> {
    graph: Graph<'a>,
    handles: Vec<Handle>,
    /// The class of the innermost object that could not be read.
    failed_in: Option<Rc<str>>,
}

/// Takes one object. Hadoop's JavaSerialization has a reset in the place of the header.
pub(crate) fn parse<'a>(input: &mut Input<'a>) -> Result<(Graph<'a>, Id)> {
    let rest = input.bytes.strip_prefix(HEADER).unwrap_or(input.bytes);
    input.bytes = rest.strip_prefix(&[RESET]).unwrap_or(rest);
    let mut stream = Stream { graph: Graph::new(input.bytes), ..Stream::default() };
    let root = stream.value(input).map_err(|error| match &stream.failed_in {
        Some(class) => error.context(format_args!("class {}", Printable::new(&**class))),
        None => error,
    })?;
    Ok((stream.graph, root))
}

impl<'a> Stream<'a> {
    fn value(&mut self, input: &mut Input<'a>) -> Result<Id> {
        if let Some(&(DESCRIPTOR | PROXY_DESCRIPTOR)) = input.bytes.first() {
            return self.required_class(input).map(|class| class.name.id);
        }
        match input.byte()? {
            NULL => self.graph.add(Node::NULL, input),
            REFERENCE => match self.handle(input)? {
                Handle::Value(id) => Ok(id),
                Handle::Class(class) => Ok(class.map_or(Id::NULL, |class| class.name.id)),
            },
            STRING => self.string(&input.utf()?, input),
            LONG_STRING => {
                let length = input.long().and_then(|stored| input.count(stored))?;
                self.string(&decode_string(input.take(length)?), input)
            }
            code @ (OBJECT | ARRAY | ENUM | CLASS) => input.nested(|input| {
                let class = self.required_class(input)?;
                // Its members may refer to it.
                let id = self.graph.copy(Id::NULL)?;
                self.handles.push(Handle::Value(id));
                let node = match code {
                    OBJECT => self.object(&class, input).inspect_err(|_| {
                        self.failed_in.get_or_insert_with(|| Rc::clone(&class.name.text));
                    })?,
                    ARRAY => self.array(&class, input)?,
                    ENUM => Node::Same(self.value(input)?),
                    _ => Node::Same(class.name.id),
                };
                self.graph.replace(id, node, input).map(|()| id)
            }),
            code => Err(Error::damaged(format!("no Java object starts with the byte {code:#04x}"))),
        }
    }

    fn string(&mut self, text: &[u8], input: &mut Input<'a>) -> Result<Id> {
        let id = self.graph.add(Node::Scalar(Scalar::Text(text)), input)?;
        self.handles.push(Handle::Value(id));
        Ok(id)
    }

    fn name(&mut self, text: &[u8], input: &mut Input<'a>) -> Result<Name> {
        let text = String::from_utf8_lossy(text);
        let id = self.graph.add(Node::Scalar(Scalar::Text(text.as_bytes())), input)?;
        Ok(Name { text: text.into(), id })
    }

    fn handle(&self, input: &mut Input<'a>) -> Result<Handle> {
        let place = usize::try_from(input.int()?.wrapping_sub(FIRST_HANDLE)).ok();
        (place.and_then(|place| self.handles.get(place).cloned()))
            .ok_or_else(|| Error::damaged("a reference points to no earlier object"))
    }

    fn required_class(&mut self, input: &mut Input<'a>) -> Result<Rc<Class>> {
        self.class(input)?.ok_or_else(|| Error::damaged("an object has no class"))
    }

    fn class(&mut self, input: &mut Input<'a>) -> Result<Option<Rc<Class>>> {
        match input.byte()? {
            NULL => Ok(None),
            REFERENCE if let Handle::Class(Some(class)) = self.handle(input)? => Ok(Some(class)),
            code @ (DESCRIPTOR | PROXY_DESCRIPTOR) => {
                input.nested(|input| self.descriptor(code, input)).map(Some)
            }
            _ => Err(Error::damaged("expected the description of a Java class")),
        }
    }

    fn descriptor(&mut self, code: u8, input: &mut Input<'a>) -> Result<Rc<Class>> {
        let place = self.handles.len();
        self.handles.push(Handle::Class(None));
        let name = if code == PROXY_DESCRIPTOR { b"$Proxy".into() } else { input.utf()? };
        let mut class =
            Class { name: self.name(&name, input)?, flags: 0, fields: vec![], ancestors: vec![] };
        if code == PROXY_DESCRIPTOR {
            (0..input.int_count()?).try_for_each(|_| input.utf().map(drop))?;
        } else {
            let _version = input.long()?;
            class.flags = input.byte()?;
            for _ in 0..u16::from_be_bytes(input.array()?) {
                let letter = input.byte()?;
                class.fields.push((self.name(&input.utf()?, input)?, letter));
                if matches!(letter, b'L' | b'[') {
                    let _type_name = self.value(input)?;
                }
            }
        }
        self.blocks(&mut Object::new(&class.name), input)?;
        if let Some(parent) = self.class(input)? {
            class.ancestors = [&parent.ancestors[..], &[Rc::clone(&parent)]].concat();
        }
        if class.ancestors.len() > MOST_ANCESTORS {
            let message = format!("a Java class passes the limit of {MOST_ANCESTORS} ancestors");
            return Err(Error::new(ErrorKind::Limit, message));
        }
        input.expand(ITEM_SIZE * (1 + class.fields.len() + class.ancestors.len()))?;
        let class = Rc::new(class);
        self.handles[place] = Handle::Class(Some(Rc::clone(&class)));
        Ok(class)
    }

    /// Takes what a class wrote with code of its own.
    fn blocks(&mut self, object: &mut Object, input: &mut Input<'a>) -> Result<()> {
        loop {
            let Some(&(END_OF_BLOCKS | BLOCK | LONG_BLOCK)) = input.bytes.first() else {
                let id = self.value(input)?;
                input.expand(2 * size_of::<Id>())?;
                object.objects.push(id);
                object.written.push(id);
                continue;
            };
            let bytes = match input.byte()? {
                BLOCK => input.byte().and_then(|length| input.take(length.into()))?,
                LONG_BLOCK => input.framed(Framing::I32)?,
                _ => return Ok(()),
            };
            object.data.extend_from_slice(bytes);
            object.written.push(self.graph.add(Node::Scalar(Scalar::Bytes(bytes)), input)?);
        }
    }

    fn field(&mut self, letter: u8, input: &mut Input<'a>) -> Result<Id> {
        match (letter, input.bytes) {
            (b'L' | b'[', _) => self.value(input),
            (b'Z', [other @ 2..=255, ..]) => {
                Err(Error::damaged(format!("a Java boolean is {other}")))
            }
            _ => {
                let buffer = &mut [0; 4];
                self.graph
                    .add(Node::Scalar(primitive::read(letter, &mut input.bytes, buffer)?), input)
            }
        }
    }

    fn array(&mut self, class: &Class, input: &mut Input<'a>) -> Result<Node<'a>> {
        let count = input.int_count()?;
        let (letter, size) = match *class.name.text.as_bytes() {
            [b'[', b'B'] => return Ok(Node::Scalar(Scalar::Bytes(input.take(count)?))),
            [b'[', letter @ b'Z'] => (letter, 1),
            [b'[', letter @ (b'C' | b'S')] => (letter, 2),
            [b'[', letter @ (b'I' | b'F')] => (letter, 4),
            [b'[', letter @ (b'J' | b'D')] => (letter, 8),
            _ => {
                return (0..count)
                    .map(|_| self.value(input))
                    .collect::<Result<_>>()
                    .map(Node::List);
            }
        };
        Ok(Node::Packed(letter, input.take(count.saturating_mul(size))?))
    }

    fn object(&mut self, class: &Rc<Class>, input: &mut Input<'a>) -> Result<Node<'a>> {
        let mut object = Object::new(&class.name);
        if class.flags & IS_EXTERNALIZABLE == 0 {
            for level in class.ancestors.iter().chain([class]) {
                input.expand(size_of::<Id>())?;
                self.level(level, &mut object, input)?;
            }
        } else if class.flags & WRITES_BLOCKS != 0 {
            self.blocks(&mut object, input)?;
        } else {
            return Err(unknown("an Externalizable in the protocol of Java 1.1"));
        }
        // Fields may be shared, so the work on them is counted for each object.
        input.expand(object.fields.iter().map(|(_, id)| self.graph.size(*id)).sum())?;
        if let Some(module) = scala::module(&object, &self.graph) {
            object = Object::new(&module);
        }
        match jdk::plain(&object, &self.graph).or_else(|| scala::plain(&object, &self.graph)) {
            Some(node) => Ok(node),
            None => self.with_fields(object, input),
        }
    }

    /// Takes what one of an object's classes wrote.
    ///
    /// A `writeObject` may skip `defaultWriteObject`, and nothing in the stream says so. Its fields
    /// are taken to be absent if the bytes fit only that way.
    fn level(&mut self, class: &Class, object: &mut Object, input: &mut Input<'a>) -> Result<()> {
        if class.flags & HAS_WRITE_METHOD == 0 {
            return self.fields(class, object, input);
        }
        let handles = self.handles.len();
        let Object { fields, written, objects, data, .. } = &*object;
        let lengths = [fields.len(), written.len(), objects.len(), data.len()];
        let in_full = input.attempt(|input| {
            self.fields(class, object, input)?;
            self.blocks(object, input)
        });
        let Err(error) = in_full else { return Ok(()) };
        if error.kind() != ErrorKind::Damaged || class.fields.is_empty() {
            return Err(error);
        }
        let failed_in = self.failed_in.take();
        self.handles.truncate(handles);
        object.fields.truncate(lengths[0]);
        object.written.truncate(lengths[1]);
        object.objects.truncate(lengths[2]);
        object.data.truncate(lengths[3]);
        self.blocks(object, input).map_err(|_| {
            self.failed_in = failed_in;
            error
        })
    }

    fn fields(&mut self, class: &Class, object: &mut Object, input: &mut Input<'a>) -> Result<()> {
        for (name, letter) in &class.fields {
            input.expand(name.text.len())?;
            object.fields.push((name.clone(), self.field(*letter, input)?));
        }
        Ok(())
    }

    fn with_fields(&mut self, object: Object, input: &mut Input<'a>) -> Result<Node<'a>> {
        let mut fields: Vec<_> = object.fields.iter().map(|(name, id)| [name.id, *id]).collect();
        // A field may hide an ancestor's of the same name.
        let mut seen = HashSet::with_capacity(fields.len());
        for (place, (Name { text, .. }, _)) in object.fields.iter().enumerate().rev() {
            if !seen.insert(text) {
                fields[place][0] =
                    self.graph.add(Node::Text(format!("{text}@{place}").into()), input)?;
            }
        }
        if !object.written.is_empty() {
            let written = self.graph.add(Node::List(object.written), input)?;
            fields.push([self.graph.label("@data", input)?, written]);
        }
        Ok(Node::Tagged(object.class.id, self.graph.add(Node::Struct(fields), input)?))
    }
}
