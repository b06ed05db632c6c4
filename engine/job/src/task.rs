use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use seqmill_core::Resources;
use seqmill_storage::{Scratch, Storage};
use serde::{Deserialize, Serialize};

use super::Counters;
use crate::JobSettings;

/// What a task does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TaskKind {
    /// Runs the mapper on a few records, to find split points. Its output and counters are dropped.
    Sample,
    /// Runs the mapper on a split.
    Map,
    /// Runs the combiner in an extra merge pass.
    Merge,
    /// Runs the combiner on a piece of an oversized partition.
    Salt,
    /// Runs the reducer on a partition.
    Reduce,
}

impl TaskKind {
    /// The kind as a word.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Sample => "sample",
            Self::Map => "map",
            Self::Merge => "merge",
            Self::Salt => "salt",
            Self::Reduce => "reduce",
        }
    }
}

/// What all tasks of a job share.
#[derive(Clone)]
pub(crate) struct JobContext {
    pub settings: JobSettings,
    pub storage: Storage,
    pub scratch: Scratch,
    pub reducers: usize,
}

/// One attempt at a task, as the code that it runs sees it. Clones share its counters.
#[derive(Clone)]
pub struct Task {
    job: Arc<JobContext>,
    kind: TaskKind,
    index: usize,
    attempt: u32,
    resources: Resources,
    notes: Arc<Mutex<Notes>>,
}

/// What an attempt has said, which counts only if it succeeds.
#[derive(Default)]
pub(crate) struct Notes {
    pub counters: Counters,
    pub status: Option<String>,
}

impl Task {
    pub(crate) fn new(
        job: &Arc<JobContext>,
        (kind, index, attempt): (TaskKind, usize, u32),
        resources: &Resources,
    ) -> Self {
        let (job, resources) = (Arc::clone(job), resources.clone());
        Self { job, kind, index, attempt, resources, notes: Arc::default() }
    }

    /// What it does.
    pub fn kind(&self) -> TaskKind {
        self.kind
    }

    /// Its number among the tasks of its kind, from 0. A reduce task's is its partition.
    pub fn index(&self) -> usize {
        self.index
    }

    /// How many attempts at this task have failed before.
    pub fn attempt(&self) -> u32 {
        self.attempt
    }

    /// The number of reduce tasks in the job.
    pub fn reducers(&self) -> usize {
        self.job.reducers
    }

    /// A job parameter: any property that was set.
    pub fn parameter(&self, name: &str) -> Option<&str> {
        self.job.settings.properties.get(name)
    }

    /// Adds to a counter. Only the attempt that succeeds is counted.
    pub fn count(&self, group: &str, name: &str, amount: i64) {
        self.notes().counters.add(group, name, amount);
    }

    /// Says what the task is doing. The last word goes into the report.
    pub fn set_status(&self, status: impl Into<String>) {
        self.notes().status = Some(status.into());
    }

    /// The job's settings.
    pub fn settings(&self) -> &JobSettings {
        &self.job.settings
    }

    /// This task's share of the resources for reading or writing. They are cancelled when the job
    /// fails, which code that runs long without a record should check.
    pub fn resources(&self) -> &Resources {
        &self.resources
    }

    /// The way to the job's files.
    pub fn storage(&self) -> &Storage {
        &self.job.storage
    }

    /// The place for temporary files.
    pub fn scratch(&self) -> &Scratch {
        &self.job.scratch
    }

    pub(crate) fn notes(&self) -> MutexGuard<'_, Notes> {
        self.notes.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Display for Task {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} task {}", self.kind.name(), self.index)
    }
}
