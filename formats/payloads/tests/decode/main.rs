//! The payloads of other systems, through the table of types.
#![allow(clippy::unwrap_used)]

mod classes;
mod libraries;
mod objects;
mod payloads;
#[path = "../../../schema/tests/decode/support.rs"]
mod support;

use support::{framed, json, text, try_json, utf};
