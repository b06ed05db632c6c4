//! Values go into batches and files, and come back.
#![allow(clippy::unwrap_used)]

mod columns;
mod csv;
mod foreign;
mod ipc;
mod parquet_hints;
mod parquet_reading;
mod parquet_writing;
mod retype;
mod slices;
mod splits;
mod support;
