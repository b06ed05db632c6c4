//! Decoding and encoding, from outside the crate.
#![allow(clippy::unwrap_used)]

mod classes;
mod expressions;
mod lines;
mod properties;
mod support;
mod table;

use seqmill_core::Result;
use seqmill_schema::Type;
use support::{framed, json, text, try_json, utf};

fn encode(expression: &str, json: &str) -> Result<Vec<u8>> {
    let mut out = Vec::new();
    expression.parse::<Type>()?.encode_json(json, &mut out)?;
    Ok(out)
}
