//! Datasets of every format, read and written through the library.
#![cfg(test)]

mod awkward;
mod casts;
mod columns;
mod json;
mod routes;
mod splits;
mod support;
