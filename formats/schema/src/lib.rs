//! Typed values from Hadoop's bytes: built-in classes and type expressions, as text, as JSON or as
//! calls on a [`Visitor`], and from text or JSON back to bytes.
//!
//! A [`Type`] reads one serialized value. A [`PairDecoder`] reads the keys and values of a file.
//!
//! ```
//! use seqmill_core::Limits;
//! use seqmill_schema::Type;
//!
//! let item: Type = "id:short,tags:array<text>".parse()?;
//! let mut json = Vec::new();
//! item.write_json(b"\0\x07\0\0\0\x01\x03new", &Limits::default(), &mut json)?;
//! assert_eq!(json, br#"{"id":7,"tags":["new"]}"#);
//! # Ok::<(), seqmill_core::Error>(())
//! ```
#![forbid(unsafe_code)]

pub mod calendar;
mod classes;
mod decoder;
mod encode;
mod expression;
pub mod extension;
mod input;
pub mod json;
mod number;
mod order;
mod primitive;
mod print;
mod record;
mod scaled;
mod table;
mod tokens;
mod types;
mod value;

pub use decoder::Decoder;
pub use encode::{Encodable, JsonText, Origin};
pub use input::Input;
pub use print::{Json, RowStyle, TextRow, print_scalar};
pub use record::PairDecoder;
pub use table::Side;
pub use types::Type;
pub use value::{Group, Members, NotUtf8, Scalar, Shape, Visitor};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
