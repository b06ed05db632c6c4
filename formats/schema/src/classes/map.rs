//! MapWritable and SortedMapWritable.
//!
//! A byte before each key and value names its class: a fixed id, or one from the map's own table.

use seqmill_core::{Error, Result};
use seqmill_writable::Framing;

use crate::decoder::Reader;
use crate::input::{Input, unknown};
use crate::table::{Entry, by_name, inner_class};
use crate::{Group, Shape, Type, Visitor};

pub(super) const HADOOP: Reader = Reader { read, shape: || Shape::map(Shape::Any, Shape::Any) };

/// The classes of the fixed ids, from -127 up.
#[rustfmt::skip]
const HADOOP_IDS: &[&str] = &[
    "ArrayWritable", "boolean", "bytes", "float", "int", "long", "mapwritable", "md5", "null",
    "object", "sortedmapwritable", "text", "TwoDArrayWritable", "vint", "vlong",
];

/// The classes that the ids in a MapWritable stand for.
pub struct ClassIds<'a> {
    fixed: &'static [&'static str],
    /// The map's own table as it is stored: an id and a class name, over and over.
    table: &'a [u8],
    framing: Framing,
}

impl<'a> ClassIds<'a> {
    /// Takes a map's own table. `fixed` names the types of the ids from -127 up.
    pub fn read(input: &mut Input<'a>, fixed: &'static [&str], framing: Framing) -> Result<Self> {
        let count = input.byte()?;
        let start = input.bytes;
        for _ in 0..count {
            input.byte()?;
            input.name(framing)?;
        }
        Ok(Self { fixed, table: &start[..start.len() - input.bytes.len()], framing })
    }

    /// The class with this id.
    pub fn class(&self, id: u8) -> Result<&'static Entry> {
        if let Some(name) = self.fixed.get(usize::from(id.wrapping_sub(0x81))) {
            return by_name(name).ok_or_else(|| unknown(format_args!("the class {name}")));
        }
        let mut table = self.table;
        while let Some(&listed) = table.split_off_first() {
            let name = self.framing.read(&mut table)?;
            if listed == id {
                return inner_class(&String::from_utf8_lossy(name));
            }
        }
        Err(Error::damaged(format!("a map lists no class with the id {}", id as i8)))
    }
}

fn read(input: &mut Input<'_>, visitor: &mut dyn Visitor) -> Result<()> {
    read_with(input, visitor, |_, class, input, entries| class.read_tagged(input, entries))
}

/// Reads a map whose classes the user declared, so that they need no tags.
pub(crate) fn read_typed(
    sides: &[Type; 2],
    input: &mut Input<'_>,
    visitor: &mut dyn Visitor,
) -> Result<()> {
    read_with(input, visitor, |side, class, input, entries| {
        match sides[side].class.zip(class.class) {
            Some((declared, found)) if declared != found => {
                Err(Error::damaged(format!("expected {declared} in the map, found {found}")))
            }
            _ => class.kind.read(input, entries),
        }
    })
}

fn read_with(
    input: &mut Input<'_>,
    visitor: &mut dyn Visitor,
    read_side: impl Fn(usize, &Entry, &mut Input<'_>, &mut dyn Visitor) -> Result<()>,
) -> Result<()> {
    let ids = ClassIds::read(input, HADOOP_IDS, Framing::U16)?;
    let count = input.int_count()?;
    input.items(Group::Map, count, visitor, |input, entries| {
        (0..2).try_for_each(|side| read_side(side, ids.class(input.byte()?)?, input, entries))
    })
}
