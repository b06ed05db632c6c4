//! Counters, and the groups that Hadoop keeps its own in.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// The group of `MAP_INPUT_RECORDS` and its kin.
pub const TASK: &str = "org.apache.hadoop.mapreduce.TaskCounter";
/// The group of `TOTAL_LAUNCHED_MAPS` and its kin.
pub const JOB: &str = "org.apache.hadoop.mapreduce.JobCounter";
/// The group of `BYTES_READ`.
pub(crate) const INPUT: &str = "org.apache.hadoop.mapreduce.lib.input.FileInputFormatCounter";
/// The group of `BYTES_WRITTEN`.
pub(crate) const OUTPUT: &str = "org.apache.hadoop.mapreduce.lib.output.FileOutputFormatCounter";
/// The group of `SPILLS`, `SPILLED_BYTES` and `MERGE_PASSES`, which Hadoop does not have.
pub const SORTER: &str = "seqmill.SorterCounter";

/// Numbers by group and name.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counters(BTreeMap<String, BTreeMap<String, i64>>);

impl Counters {
    /// Adds to a counter, which starts at 0.
    pub fn add(&mut self, group: &str, name: &str, amount: i64) {
        if let Some(value) = self.0.get_mut(group).and_then(|names| names.get_mut(name)) {
            *value = value.wrapping_add(amount);
        } else {
            self.0.entry(group.to_owned()).or_default().insert(name.to_owned(), amount);
        }
    }

    /// A counter's value, or 0 if nothing was added to it.
    pub fn get(&self, group: &str, name: &str) -> i64 {
        self.0.get(group).and_then(|names| names.get(name)).copied().unwrap_or(0)
    }

    /// Each counter's group, name and value, in order.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str, i64)> {
        self.0.iter().flat_map(|(group, names)| {
            names.iter().map(|(name, &value)| (group.as_str(), name.as_str(), value))
        })
    }

    pub(crate) fn add_all(&mut self, other: &Counters) {
        other.iter().for_each(|(group, name, amount)| self.add(group, name, amount));
    }
}
