//! Nutch's Content: a page as it was fetched.

use flate2::read::ZlibDecoder;
use seqmill_core::Result;
use seqmill_schema::extension::{Reader, unknown};
use seqmill_schema::{Group, Input, Scalar, Shape, Visitor};
use seqmill_writable::{Framing, java};

use super::metadata::{self, Metadata};
use super::{Strings, print_string};
use crate::visit::append;

pub(super) const READER: Reader = Reader { read, shape };

fn shape() -> Shape {
    Shape::fields([
        ("version", Shape::Integer(8)),
        ("url", Shape::Text),
        ("base", Shape::Text),
        ("content", Shape::Bytes),
        ("content_type", Shape::Text),
        ("metadata", metadata::shape()),
    ])
}

/// It starts with today's version, -1, or with the size of a zlib stream that holds an older one.
fn read(input: &mut Input<'_>, visitor: &mut dyn Visitor) -> Result<()> {
    let other = |version| unknown(format_args!("a Content of version {version}"));
    match input.int()? {
        -1 => read_fields(-1, input, visitor),
        version @ ..0 => Err(other(version)),
        size => {
            let stored = input.take(size as usize)?;
            let inflated = input.inflate(ZlibDecoder::new(stored))?;
            input.within(&inflated, |input| match input.byte()? {
                version @ 0..=2 => read_fields(version.into(), input, visitor),
                version => Err(other(version.into())),
            })
        }
    }
}

fn read_fields(version: i64, input: &mut Input<'_>, visitor: &mut dyn Visitor) -> Result<()> {
    let string = Strings::new(matches!(version, 0 | 1));
    let metadata = Metadata { string, has_counts: true };
    if let Some(out) = visitor.java_text() {
        append!(out, "Version: {version}");
        print_string("\nurl: ", string, input, out)?;
        print_string("\nbase: ", string, input, out)?;
        let content = input.framed(Framing::I32)?;
        print_string("\ncontentType: ", string, input, out)?;
        append!(out, "\nmetadata: ");
        metadata.print([" ", "="], input, out)?;
        append!(out, "\nContent:\n");
        java::print_utf8(out, content);
        return Ok(());
    }
    input.group(Group::Struct, visitor, |input, fields| {
        fields.field("version", Scalar::Integer(version))?;
        for name in ["url", "base"] {
            fields.name(name);
            string.read(input, fields)?;
        }
        fields.field("content", Scalar::Text(input.framed(Framing::I32)?))?;
        fields.name("content_type");
        string.read(input, fields)?;
        fields.name("metadata");
        metadata.read(input, fields)
    })
}
