use seqmill_spill::Volume;
use serde::{Deserialize, Serialize};

use super::{Counters, Skew, TaskKind};

/// What a job did. It displays as the closing summary, and serializes as the JSON report.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report {
    /// The counters of the attempts that succeeded.
    pub counters: Counters,
    /// The phases, in order.
    pub phases: Vec<PhaseReport>,
    /// The tasks, by phase and number.
    pub tasks: Vec<TaskReport>,
    /// What the map tasks left for each reducer, before any salting.
    pub partitions: Vec<Size>,
    /// Present when the partitions are uneven.
    pub skew: Option<Skew>,
}

/// How long a phase took.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PhaseReport {
    /// `plan`, `sample`, `map`, `merge`, `salt`, `reduce`, `cluster` or `commit`.
    pub name: String,
    /// By the clock.
    pub seconds: f64,
}

/// What a task did.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TaskReport {
    /// What it was for.
    pub kind: TaskKind,
    /// Its number among those of its kind.
    pub index: usize,
    /// The tries that it took.
    pub attempts: u32,
    /// The time of the last try.
    pub seconds: f64,
    /// What it read. A map task's bytes are those of its split as stored.
    pub input: Size,
    /// The records that it emitted.
    pub output_records: u64,
    /// The last status that it set.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<String>,
}

impl TaskReport {
    /// A task that has not been tried yet, for an executor to fill in.
    pub fn new(kind: TaskKind, index: usize) -> Self {
        let input = Size::default();
        Self { kind, index, attempts: 0, seconds: 0.0, input, output_records: 0, status: None }
    }
}

/// An amount of records.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Size {
    /// How many.
    pub records: u64,
    /// Their bytes.
    pub bytes: u64,
}

impl From<Volume> for Size {
    fn from(Volume { records, bytes }: Volume) -> Self {
        Self { records, bytes }
    }
}
