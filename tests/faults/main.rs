//! Nothing is lost and nothing crashes. `docs/reliability.md` states the promises tested here.
//!
//! The long tests are ignored unless asked for:
//! `cargo test --release --test faults -- --include-ignored`.
#![cfg(test)]

mod calls;
mod changes;
mod contents;
mod disk;
mod kills;
mod lakes;
mod limits;
mod outputs;
mod process;
mod signals;
#[path = "../programs/support.rs"]
mod support;
mod text;
