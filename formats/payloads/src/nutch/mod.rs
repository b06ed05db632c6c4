//! What Nutch keeps in its crawl database, link database and segments.

mod content;
mod crawl_datum;
mod links;
mod map;
mod metadata;
mod parse;
mod status;

use flate2::read::GzDecoder;
use seqmill_core::Result;
use seqmill_schema::extension::{Entry, JavaText};
use seqmill_schema::{Input, Scalar, Visitor};
use seqmill_writable::Framing;

use crate::visit::append;

#[rustfmt::skip]
pub(super) fn entries() -> Vec<Entry> {
    vec![
        Entry::reader("crawldatum", "org.apache.nutch.crawl.CrawlDatum", crawl_datum::READER),
        Entry::reader("protocolstatus", "org.apache.nutch.protocol.ProtocolStatus", status::PROTOCOL),
        Entry::reader("parsestatus", "org.apache.nutch.parse.ParseStatus", status::PARSE),
        Entry::reader("nutchmap", "org.apache.nutch.crawl.MapWritable", map::NUTCH),
        Entry::reader("nutchcontent", "org.apache.nutch.protocol.Content", content::READER),
        Entry::reader("parsedata", "org.apache.nutch.parse.ParseData", parse::DATA),
        Entry::reader("parsetext", "org.apache.nutch.parse.ParseText", parse::TEXT),
        Entry::reader("inlinks", "org.apache.nutch.crawl.Inlinks", links::INLINKS),
        Entry::expression("nutchmetadata", "org.apache.nutch.metadata.Metadata", "map<text,array<text>>"),
        Entry::expression("parseimpl", "org.apache.nutch.parse.ParseImpl",
            "is_canonical:boolean,text:parsetext,data:parsedata"),
        Entry::expression("linkdatum", "org.apache.nutch.scoring.webgraph.LinkDatum",
            "url:text,anchor:text,score:float,timestamp:long,link_type:byte"),
        Entry::expression("webgraphnode", "org.apache.nutch.scoring.webgraph.Node",
            "inlinks:int,outlinks:int,inlink_score:float,metadata:nutchmetadata"),
    ]
}

/// Nutch stored strings as UTF8 up to 0.8, and as Text since.
#[derive(Clone, Copy)]
enum Strings {
    Utf8,
    Text,
}

impl Strings {
    fn new(is_old: bool) -> Self {
        if is_old { Self::Utf8 } else { Self::Text }
    }

    fn read(self, input: &mut Input<'_>, visitor: &mut dyn Visitor) -> Result<()> {
        match self {
            Self::Utf8 => visitor.scalar(Scalar::Text(&input.utf()?)),
            Self::Text => visitor.scalar(Scalar::Text(input.framed(Framing::VInt)?)),
        }
    }
}

/// Prints `label` and the next string.
fn print_string(
    label: &str,
    string: Strings,
    input: &mut Input<'_>,
    out: &mut Vec<u8>,
) -> Result<()> {
    append!(out, "{label}");
    string.read(input, &mut JavaText::new(out))
}

/// Takes a string of `WritableUtils`, which may be null, and may be compressed with gzip.
fn read_nullable(
    is_compressed: bool,
    input: &mut Input<'_>,
    visitor: &mut dyn Visitor,
) -> Result<()> {
    if input.skip_null() {
        return visitor.scalar(Scalar::Null);
    }
    let stored = input.framed(Framing::I32)?;
    match is_compressed {
        true => visitor.scalar(Scalar::Text(&input.inflate(GzDecoder::new(stored))?)),
        false => visitor.scalar(Scalar::Text(stored)),
    }
}
