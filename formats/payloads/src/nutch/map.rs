//! The maps in Nutch's classes: Hadoop's MapWritable, and the one that Nutch had before it.

use std::sync::LazyLock;

use seqmill_core::Result;
use seqmill_schema::extension::{ClassIds, Reader};
use seqmill_schema::{Group, Input, Shape, Type, Visitor};
use seqmill_writable::Framing;

use super::Strings;

pub(super) const NUTCH: Reader =
    Reader { read: |input, visitor| read_nutch(input, visitor, false), shape };

/// The classes of the fixed ids, from -127 up.
#[rustfmt::skip]
const NUTCH_IDS: &[&str] = &[
    "null", "long", "text", "md5", "FetcherOutput", "nutchcontent", "ParseText", "ParseData", "nutchmap",
    "bytes", "float", "int", "object", "protocolstatus",
];

pub(super) fn shape() -> Shape {
    Shape::map(Shape::Any, Shape::Any)
}

pub(super) fn read(input: &mut Input<'_>, visitor: &mut dyn Visitor) -> Result<()> {
    static HADOOP: LazyLock<Type> =
        LazyLock::new(|| "mapwritable".parse().expect("it is built in"));
    HADOOP.read(input, visitor)
}

/// `before_text` is for Nutch 0.8, which had UTF8 wherever later releases have Text.
pub(super) fn read_nutch(
    input: &mut Input<'_>,
    visitor: &mut dyn Visitor,
    before_text: bool,
) -> Result<()> {
    let count = input.int_count()?;
    if count == 0 {
        return visitor.group(Group::Map, &mut |_| Ok(()));
    }
    let ids =
        ClassIds::read(input, NUTCH_IDS, if before_text { Framing::U16 } else { Framing::VInt })?;
    input.items(Group::Map, count, visitor, |input, entries| {
        input.array::<2>()?.into_iter().try_for_each(|id| match ids.class(id)? {
            class if before_text && class.name == "text" => Strings::Utf8.read(input, entries),
            class => class.read_tagged(input, entries),
        })
    })
}
