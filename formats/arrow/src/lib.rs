#![doc = include_str!("../README.md")]
//!
//! A [`ColumnBuilder`] takes a decoder's values, and [`visit_value`] gives them back. Each format,
//! [Parquet](parquet), [CSV](csv) and [Arrow IPC](ipc), has a [`BatchReader`] and a
//! [`BatchWriter`]. [`retype`] brings a column from any of them to its [plain type](plain_field).
#![forbid(unsafe_code)]

mod batches;
mod builder;
pub mod csv;
mod failure;
pub mod ipc;
mod lists;
pub mod parquet;
mod plain;
mod retype;
mod timestamp;
mod types;
mod visit;
mod weight;

pub use arrow_array::{self as array, ArrayRef, RecordBatch};
pub use arrow_schema::{self, Field, Schema, SchemaRef};
pub use arrow_select;
pub use batches::{BatchReader, BatchWriter, repeat};
pub use builder::ColumnBuilder;
pub use plain::{plain_field, wider_field};
pub use retype::retype;
pub use timestamp::{TimestampUnit, TooFine};
pub use types::{counts_nanoseconds, field, is_json, shape_of};
pub use visit::visit_value;
pub use weight::slices;
