//! Storage as its users see it, on real folders.

#![allow(clippy::unwrap_used)]

mod append;
mod checksums;
mod faults;
mod guards;
mod listing;
mod moving;
mod publishing;
mod reading;
mod replacing;
mod scratch;
mod support;
