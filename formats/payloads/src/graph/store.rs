//! How a graph is laid out. One stored byte may make a node, so a node takes twelve bytes, and the
//! commonest take none beyond their id.

use seqmill_core::{Error, ErrorKind, Result};
use seqmill_schema::{Input, Scalar};

use super::Node;

/// More members than this keep the vector that they came in.
const MOST_SHORT: usize = 64;

/// The place of a node, or with the top bit set, a small value itself.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Id(i32);

impl Id {
    pub const NULL: Self = Self(-1);
    const FALSE: Self = Self(-2);
    const TRUE: Self = Self(-3);
    /// A list to which nothing is ever added.
    pub const EMPTY_TUPLE: Self = Self(-4);
    /// Small integers lie on either side of this.
    const ZERO: i32 = -(1 << 30);
    const SMALL: std::ops::Range<i64> = -(1 << 29)..1 << 29;
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Holds {
    Items,
    /// Keys and values in turn.
    Entries,
    /// Names and values in turn.
    Fields,
}

/// A start and a length.
#[derive(Clone, Copy)]
pub(super) struct Span(u32, u32);

#[derive(Clone, Copy)]
pub(super) enum Slot {
    Null,
    Boolean(bool),
    Integer([u8; 8]),
    Float(f32),
    Double([u8; 8]),
    Date(i32),
    /// A place among the scalars that are too wide for a slot.
    Wide(u32),
    Text(Span),
    Bytes(Span),
    Packed(u8, Span),
    Short(Holds, Span),
    /// A place among the members that have a vector of their own.
    Long(Holds, u32),
    Tagged(Id, Id),
    Same(Id),
}

const _: () = assert!(size_of::<Slot>() == 12);

/// Each node counts against the record limit when it is made and whenever it is visited, because
/// a few bytes of references can stand for a value of any size.
#[derive(Default)]
pub(crate) struct Graph<'a> {
    slots: Vec<Slot>,
    /// The bytes that the graph is read from. Spans of bytes count on from these into `copied`.
    source: &'a [u8],
    copied: Vec<u8>,
    wide: Vec<Scalar<'static>>,
    short: Vec<Id>,
    long: Vec<Vec<Id>>,
    labels: Vec<(&'static str, Id)>,
}

impl<'a> Graph<'a> {
    pub fn new(source: &'a [u8]) -> Self {
        // Room for a usual row, so that one costs few allocations.
        Self {
            source,
            slots: Vec::with_capacity(64),
            short: Vec::with_capacity(64),
            ..Self::default()
        }
    }

    pub fn add(&mut self, node: Node<'_>, input: &mut Input<'_>) -> Result<Id> {
        match self.pack(node, input)? {
            Slot::Null => Ok(Id::NULL),
            Slot::Boolean(truth) => Ok(if truth { Id::TRUE } else { Id::FALSE }),
            Slot::Integer(bits)
                if let small = i64::from_ne_bytes(bits)
                    && Id::SMALL.contains(&small) =>
            {
                Ok(Id(Id::ZERO + small as i32))
            }
            slot => self.push(slot),
        }
    }

    /// A text that many nodes have as a name, and that is kept once.
    pub fn label(&mut self, text: &'static str, input: &mut Input<'_>) -> Result<Id> {
        if let Some(&(_, id)) = self.labels.iter().find(|(known, _)| *known == text) {
            return Ok(id);
        }
        let id = self.add(Node::Scalar(Scalar::Text(text.as_bytes())), input)?;
        self.labels.push((text, id));
        Ok(id)
    }

    /// A second node with the same contents, which may be [replaced](Self::replace).
    pub fn copy(&mut self, id: Id) -> Result<Id> {
        self.push(self.slot(id))
    }

    /// Changes a [copy](Self::copy), or a node that is no [constant](Self::is_constant).
    pub fn replace(&mut self, id: Id, node: Node<'_>, input: &mut Input<'_>) -> Result<()> {
        self.slots[id.0 as usize] = self.pack(node, input)?;
        Ok(())
    }

    /// Whether the node may stand for several values, or for a name, and so must not change.
    pub fn is_constant(&self, id: Id) -> bool {
        id.0 < 0 || matches!(self.slot(id), Slot::Text(_) | Slot::Bytes(_))
    }

    /// Adds to a node that holds such members, or else gives them back.
    pub fn extend(&mut self, id: Id, holds: Holds, more: Vec<Id>) -> Result<Option<Vec<Id>>> {
        let slot = match self.slots.get(id.0 as usize) {
            Some(&Slot::Long(known, place)) if known == holds => {
                self.long[place as usize].extend(more);
                return Ok(None);
            }
            Some(&Slot::Short(known, Span(_, 0))) if known == holds => self.keep(holds, more)?,
            Some(&Slot::Short(known, span)) if known == holds => {
                self.keep_long(holds, [span.of(&self.short), &more].concat())?
            }
            _ => return Ok(Some(more)),
        };
        self.slots[id.0 as usize] = slot;
        Ok(None)
    }

    pub(super) fn slot(&self, id: Id) -> Slot {
        match id {
            Id(place @ 0..) => self.slots[place as usize],
            Id::NULL => Slot::Null,
            Id::FALSE | Id::TRUE => Slot::Boolean(id == Id::TRUE),
            Id::EMPTY_TUPLE => Slot::Short(Holds::Items, Span(0, 0)),
            Id(small) => Slot::Integer(i64::from(small - Id::ZERO).to_ne_bytes()),
        }
    }

    pub(super) fn scalar_of(&self, slot: Slot) -> Option<Scalar<'_>> {
        Some(match slot {
            Slot::Null => Scalar::Null,
            Slot::Boolean(truth) => Scalar::Boolean(truth),
            Slot::Integer(bits) => Scalar::Integer(i64::from_ne_bytes(bits)),
            Slot::Float(number) => Scalar::Float(number),
            Slot::Double(bits) => Scalar::Double(f64::from_ne_bytes(bits)),
            Slot::Date(days) => Scalar::Date(days),
            Slot::Wide(place) => self.wide[place as usize],
            Slot::Text(span) => Scalar::Text(self.bytes_of(span)),
            Slot::Bytes(span) => Scalar::Bytes(self.bytes_of(span)),
            _ => return None,
        })
    }

    pub(super) fn members_of(&self, slot: Slot) -> Option<(Holds, &[Id])> {
        match slot {
            Slot::Short(holds, span) => Some((holds, span.of(&self.short))),
            Slot::Long(holds, place) => Some((holds, &self.long[place as usize])),
            _ => None,
        }
    }

    pub(super) fn bytes_of(&self, span: Span) -> &[u8] {
        match (span.0 as usize).checked_sub(self.source.len()) {
            Some(start) => &self.copied[start..][..span.1 as usize],
            None => span.of(self.source),
        }
    }

    /// The bytes that a node has outside its slot.
    pub(super) fn size_of(&self, slot: Slot) -> usize {
        match slot {
            Slot::Text(span) | Slot::Bytes(span) | Slot::Packed(_, span) => span.1 as usize,
            Slot::Wide(_) => size_of::<Scalar<'_>>(),
            _ => self.members_of(slot).map_or(0, |(_, members)| size_of_val(members)),
        }
    }

    fn push(&mut self, slot: Slot) -> Result<Id> {
        self.slots.push(slot);
        narrow(self.slots.len() - 1).map(Id)
    }

    fn pack(&mut self, node: Node<'_>, input: &mut Input<'_>) -> Result<Slot> {
        let slot = match node {
            Node::Scalar(value) => self.pack_scalar(value)?,
            Node::Text(text) => Slot::Text(self.keep_bytes(&text)?),
            Node::Bytes(bytes) => Slot::Bytes(self.keep_bytes(&bytes)?),
            Node::Packed(letter, bytes) => Slot::Packed(letter, self.keep_bytes(bytes)?),
            Node::List(items) => self.keep(Holds::Items, items)?,
            Node::Map(entries) => self.keep(Holds::Entries, entries)?,
            Node::Struct(fields) => self.keep(Holds::Fields, fields.into_flattened())?,
            Node::Tagged(class, contents) => Slot::Tagged(self.unwrapped(class), contents),
            Node::Same(inner) => Slot::Same(inner),
        };
        input.expand(size_of::<Slot>() + self.size_of(slot)).map(|()| slot)
    }

    fn pack_scalar(&mut self, value: Scalar<'_>) -> Result<Slot> {
        let wide = match value {
            Scalar::Null => return Ok(Slot::Null),
            Scalar::Boolean(truth) => return Ok(Slot::Boolean(truth)),
            Scalar::Integer(number) => return Ok(Slot::Integer(number.to_ne_bytes())),
            Scalar::Float(number) => return Ok(Slot::Float(number)),
            Scalar::Double(number) => return Ok(Slot::Double(number.to_ne_bytes())),
            Scalar::Date(days) => return Ok(Slot::Date(days)),
            Scalar::Text(text) => return self.keep_bytes(text).map(Slot::Text),
            Scalar::Numeral(text) => return self.keep_bytes(text.as_bytes()).map(Slot::Text),
            Scalar::Bytes(bytes) | Scalar::Hex(bytes) => {
                return self.keep_bytes(bytes).map(Slot::Bytes);
            }
            Scalar::Decimal { unscaled, scale } => Scalar::Decimal { unscaled, scale },
            Scalar::Timestamp { seconds, nanos } => Scalar::Timestamp { seconds, nanos },
        };
        self.wide.push(wide);
        narrow(self.wide.len() - 1).map(Slot::Wide)
    }

    /// Copies only bytes that do not lie in the source.
    fn keep_bytes(&mut self, bytes: &[u8]) -> Result<Span> {
        let in_source = bytes.first().and_then(|first| self.source.element_offset(first));
        let start = in_source.unwrap_or_else(|| {
            self.copied.extend_from_slice(bytes);
            self.source.len() + self.copied.len() - bytes.len()
        });
        Span::new(start, bytes.len())
    }

    fn keep(&mut self, holds: Holds, members: Vec<Id>) -> Result<Slot> {
        if members.len() > MOST_SHORT {
            return self.keep_long(holds, members);
        }
        let span = Span::new(self.short.len(), members.len())?;
        self.short.extend(members);
        Ok(Slot::Short(holds, span))
    }

    fn keep_long(&mut self, holds: Holds, members: Vec<Id>) -> Result<Slot> {
        self.long.push(members);
        Ok(Slot::Long(holds, narrow(self.long.len() - 1)?))
    }
}

impl Span {
    fn new(start: usize, length: usize) -> Result<Self> {
        Ok(Self(narrow(start)?, narrow(length)?))
    }

    fn of<T>(self, all: &[T]) -> &[T] {
        &all[self.0 as usize..][..self.1 as usize]
    }
}

fn narrow<T: TryFrom<usize>>(place: usize) -> Result<T> {
    T::try_from(place)
        .map_err(|_| Error::new(ErrorKind::Limit, "an object passes the limit of 4 GiB"))
}
