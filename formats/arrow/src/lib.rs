#![doc = include_str!("../README.md")]
//!
//! A [`ColumnBuilder`] takes a decoder's values, and [`visit_value`] gives them back. Each format,
//! [Parquet](parquet), [CSV](csv) and [Arrow IPC](ipc), has a [`BatchReader`] and a
//! [`BatchWriter`].
#![forbid(unsafe_code)]

mod batches;
mod builder;
pub mod csv;
mod failure;
pub mod ipc;
pub mod parquet;
mod timestamp;
mod types;
mod visit;

pub use arrow_array::{self as array, ArrayRef, RecordBatch};
pub use arrow_schema::{self, Field, Schema, SchemaRef};
pub use batches::{BatchReader, BatchWriter, rebuild, repeat};
pub use builder::ColumnBuilder;
pub use timestamp::TimestampUnit;
pub use types::{counts_nanoseconds, field, shape_of};
pub use visit::visit_value;
pub use {arrow_buffer, arrow_select};
