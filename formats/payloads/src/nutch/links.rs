//! Nutch's links. Both kinds gained a flag for their metadata with no new version to say so.

use seqmill_core::Result;
use seqmill_schema::extension::{JavaText, Reader};
use seqmill_schema::{Group, Input, Members, Scalar, Shape, Visitor};
use seqmill_writable::Framing;

use super::map;
use super::{Strings, print_string};
use crate::visit::append;

pub(super) const INLINKS: Reader = Reader { read: read_inlinks, shape: || shape("from_url") };

pub(super) fn shape(url: &str) -> Shape {
    let link = [(url, Shape::Text), ("anchor", Shape::Text), ("metadata", map::shape())];
    Shape::list(Shape::fields(link))
}

/// How a list of links is stored.
#[derive(Clone, Copy)]
pub(super) struct Links {
    pub count: usize,
    pub string: Strings,
    pub has_flags: bool,
}

impl Links {
    pub fn read(self, url: &str, input: &mut Input<'_>, visitor: &mut dyn Visitor) -> Result<()> {
        input.items(Group::List, self.count, visitor, |input, links| {
            input.group(Group::Struct, links, |input, link| {
                for name in [url, "anchor"] {
                    link.name(name);
                    self.string.read(input, link)?;
                }
                link.name("metadata");
                match self.has_flags && input.byte()? != 0 {
                    true => map::read(input, link),
                    false => link.scalar(Scalar::Null),
                }
            })
        })
    }

    /// Prints the first label before each link, and the second before its metadata.
    pub fn print(self, labels: [&str; 2], input: &mut Input<'_>, out: &mut Vec<u8>) -> Result<()> {
        for _ in 0..self.count {
            print_string(labels[0], self.string, input, out)?;
            print_string(" anchor: ", self.string, input, out)?;
            if self.has_flags {
                out.extend_from_slice(labels[1].as_bytes());
                if input.byte()? != 0 {
                    map::read(input, &mut LinkMetadata(out))?;
                }
            }
        }
        Ok(())
    }
}

fn read_inlinks(input: &mut Input<'_>, visitor: &mut dyn Visitor) -> Result<()> {
    let count = input.int_count()?;
    // In the two older forms, nothing but the strings fills the value.
    let fills = |framing| {
        let mut ahead = input.clone();
        (0..2 * count).all(|_| ahead.framed(framing).is_ok()) && ahead.bytes.is_empty()
    };
    let (has_text, has_utf8) = (fills(Framing::VInt), fills(Framing::U16));
    let links = Links {
        count,
        string: Strings::new(has_utf8 && !has_text),
        has_flags: !has_text && !has_utf8,
    };
    let Some(out) = visitor.java_text() else { return links.read("from_url", input, visitor) };
    append!(out, "Inlinks:");
    links.print(["\n fromUrl: ", " metadata: "], input, out).map(|()| out.push(b'\n'))
}

/// Prints a map as ` name: value` for each entry.
struct LinkMetadata<'a>(&'a mut Vec<u8>);

impl Visitor for LinkMetadata<'_> {
    fn scalar(&mut self, value: Scalar<'_>) -> Result<()> {
        JavaText::new(self.0).scalar(value)
    }

    fn group(&mut self, _: Group<'_>, entries: &mut Members<'_>) -> Result<()> {
        self.0.push(b' ');
        entries(&mut JavaText::separated(self.0, [" ", ": "]))
    }
}
