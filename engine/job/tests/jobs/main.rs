//! The job runner, through its public API.
#![cfg(test)]

mod attempts;
mod executors;
mod orders;
mod outputs;
mod same_results;
mod skew;
mod stages;
mod support;
mod units;
