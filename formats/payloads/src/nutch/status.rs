//! Nutch's ProtocolStatus and ParseStatus. Version 1 of each compresses its arguments.

use seqmill_core::Result;
use seqmill_schema::extension::{JavaText, Reader, unknown};
use seqmill_schema::{Group, Input, Scalar, Shape, Visitor};

use super::read_nullable;
use crate::visit::append;

pub(super) const PROTOCOL: Reader =
    Reader { read: read_protocol, shape: || shape("last_modified", 64) };
pub(super) const PARSE: Reader = Reader { read: read_parse, shape: || shape("minor_code", 16) };

fn shape(detail: &str, bits: u8) -> Shape {
    Shape::fields([
        ("code", Shape::Integer(8)),
        ("name", Shape::Text),
        (detail, Shape::Integer(bits)),
        ("args", Shape::list(Shape::Text)),
    ])
}

fn read_protocol(input: &mut Input<'_>, visitor: &mut dyn Visitor) -> Result<()> {
    #[rustfmt::skip]
    const FROM_TEN: [&str; 14] = [
        "proto_not_found", "gone", "moved", "temp_moved", "notfound", "retry", "exception",
        "access_denied", "robots_denied", "redir_exceeded", "notfetching", "notmodified",
        "wouldblock", "blocked",
    ];
    let (is_compressed, code) = read_start("ProtocolStatus", input)?;
    let name = match code {
        1 => "success",
        2 => "failed",
        10..=23 => FROM_TEN[code as usize - 10],
        _ => "unknown",
    };
    let modified = input.long()?;
    if let Some(out) = visitor.java_text() {
        append!(out, "{name}({code}), lastModified={modified}");
        return print_arguments(is_compressed, input, out);
    }
    read_fields((code, name), ("last_modified", modified), is_compressed, input, visitor)
}

fn read_parse(input: &mut Input<'_>, visitor: &mut dyn Visitor) -> Result<()> {
    let (is_compressed, code) = read_start("ParseStatus", input)?;
    let name = ["notparsed", "success", "failed"].get(code as usize).unwrap_or(&"unknown");
    let minor = i16::from_be_bytes(input.array()?);
    if let Some(out) = visitor.java_text() {
        append!(out, "{name}({code},{minor})");
        return print_arguments(is_compressed, input, out);
    }
    read_fields((code, name), ("minor_code", minor.into()), is_compressed, input, visitor)
}

/// Whether the arguments are compressed, and the code.
fn read_start(class: &str, input: &mut Input<'_>) -> Result<(bool, i8)> {
    match input.byte()? {
        version @ (1 | 2) => Ok((version == 1, input.byte()? as i8)),
        version => Err(unknown(format_args!("a {class} of version {version}"))),
    }
}

fn read_fields(
    (code, name): (i8, &str),
    (detail, number): (&str, i64),
    is_compressed: bool,
    input: &mut Input<'_>,
    visitor: &mut dyn Visitor,
) -> Result<()> {
    input.group(Group::Struct, visitor, |input, fields| {
        fields.field("code", Scalar::Integer(code.into()))?;
        fields.field("name", Scalar::Text(name.as_bytes()))?;
        fields.field(detail, Scalar::Integer(number))?;
        fields.name("args");
        if input.skip_null() {
            return fields.scalar(Scalar::Null);
        }
        let count = input.int_count()?;
        input.items(Group::List, count, fields, |input, args| {
            read_nullable(is_compressed, input, args)
        })
    })
}

fn print_arguments(is_compressed: bool, input: &mut Input<'_>, out: &mut Vec<u8>) -> Result<()> {
    let count = if input.skip_null() { 0 } else { input.int_count()? };
    for index in 0..count {
        match (count, input.skip_null()) {
            (1, true) => append!(out, ": null"),
            (_, true) => {}
            (_, false) => {
                match count {
                    1 => append!(out, ": "),
                    _ => append!(out, ", args[{index}]="),
                }
                read_nullable(is_compressed, input, &mut JavaText::new(out))?;
            }
        }
    }
    Ok(())
}
