//! Nutch's ParseText, and its ParseData of versions 1 to 5.

use seqmill_core::Result;
use seqmill_schema::extension::{Ignore, JavaText, Reader, unknown};
use seqmill_schema::{Decoder, Group, Input, Scalar, Shape, Visitor};

use super::links::{self, Links};
use super::metadata::{self, Metadata};
use super::{Strings, print_string, read_nullable, status};
use crate::visit::append;

pub(super) const TEXT: Reader = Reader { read: read_text, shape: || Shape::Text };
pub(super) const DATA: Reader = Reader { read: read_data, shape };

fn read_text(input: &mut Input<'_>, visitor: &mut dyn Visitor) -> Result<()> {
    match input.byte()? {
        1 => read_nullable(true, input, visitor),
        2 => Strings::Text.read(input, visitor),
        version => Err(unknown(format_args!("a ParseText of version {version}"))),
    }
}

fn shape() -> Shape {
    Shape::fields([
        ("version", Shape::Integer(8)),
        ("status", status::PARSE.shape()),
        ("title", Shape::Text),
        ("outlinks", links::shape("to_url")),
        ("content_metadata", metadata::shape()),
        ("parse_metadata", metadata::shape()),
    ])
}

#[derive(Clone, Copy)]
struct Layout {
    version: u8,
    string: Strings,
    metadata: Metadata,
}

fn read_data(input: &mut Input<'_>, visitor: &mut dyn Visitor) -> Result<()> {
    let version = input.byte()?;
    if !(1..=5).contains(&version) {
        return Err(unknown(format_args!("a ParseData of version {version}")));
    }
    let string = Strings::new(version < 5);
    let layout = Layout { version, string, metadata: Metadata { string, has_counts: version > 2 } };
    match visitor.java_text() {
        Some(out) => input.nested(|input| layout.print(input, out)),
        None => input.group(Group::Struct, visitor, |input, fields| layout.read(input, fields)),
    }
}

impl Layout {
    fn links(self, input: &mut Input<'_>) -> Result<Links> {
        let count = input.int_count()?;
        Ok(Links {
            count,
            string: self.string,
            has_flags: self.links_have_flags(count, input.clone())?,
        })
    }

    /// Looks at what follows the first link: its flag, the length of a URL, or the page's metadata.
    fn links_have_flags(self, count: usize, mut ahead: Input<'_>) -> Result<bool> {
        if self.version < 5 || count == 0 {
            return Ok(false);
        }
        (0..2).try_for_each(|_| self.string.read(&mut ahead, &mut Ignore))?;
        if count > 1 {
            return Ok(ahead.byte()? < 2);
        }
        let is_metadata = (0..2).all(|_| self.metadata.read(&mut ahead, &mut Ignore).is_ok());
        Ok(!(is_metadata && ahead.bytes.is_empty()))
    }

    fn read(self, input: &mut Input<'_>, fields: &mut dyn Visitor) -> Result<()> {
        fields.field("version", Scalar::Integer(self.version.into()))?;
        fields.name("status");
        match self.version {
            1 => fields.scalar(Scalar::Null)?,
            _ => status::PARSE.read(input, fields)?,
        }
        fields.name("title");
        self.string.read(input, fields)?;
        fields.name("outlinks");
        self.links(input)?.read("to_url", input, fields)?;
        fields.name("content_metadata");
        self.metadata.read(input, fields)?;
        fields.name("parse_metadata");
        match self.version {
            ..4 => fields.scalar(Scalar::Null),
            _ => self.metadata.read(input, fields),
        }
    }

    /// Prints the lines that today's Nutch prints.
    fn print(self, input: &mut Input<'_>, out: &mut Vec<u8>) -> Result<()> {
        const SEPARATORS: [&str; 2] = ["\n  ", " = "];
        append!(out, "Version: {}", self.version);
        if self.version > 1 {
            append!(out, "\nStatus: ");
            status::PARSE.read(input, &mut JavaText::new(out))?;
        }
        print_string("\nTitle: ", self.string, input, out)?;
        let links = self.links(input)?;
        append!(out, "\nOutlinks: {}", links.count);
        links.print(["\n  outlink: toUrl: ", ""], input, out)?;
        append!(out, "\nContent Metadata:\n  ");
        self.metadata.print(SEPARATORS, input, out)?;
        append!(out, "\nParse Metadata:\n  ");
        if self.version > 3 {
            self.metadata.print(SEPARATORS, input, out)?;
        }
        out.push(b'\n');
        Ok(())
    }
}
