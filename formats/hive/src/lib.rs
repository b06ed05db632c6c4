#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod advice;
mod cast;
mod column;
mod ddl;
mod decoder;
mod description;
mod encode;
pub mod folders;
mod literal;
mod misfit;
mod options;
mod stored;
mod table;
mod tokens;

pub use column::HiveSchema;
pub use ddl::{Ddl, TableName};
pub use decoder::Decoder;
pub use encode::Encoder;
pub use options::{DecodeOptions, HiveOptions};
pub use table::{StoredAs, Table};
