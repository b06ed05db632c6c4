//! SequenceFiles and MapFiles through the public API.
#![cfg(test)]

mod append;
mod cuts;
mod ground_truth;
mod hadoop;
mod limits;
mod mapfile;
mod reading;
mod salvage;
mod salvage_cases;
mod support;
mod trino;
mod typed;
mod writing;
