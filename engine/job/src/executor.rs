//! The seam between the runner, which knows what tasks do, and an executor, which knows where.
//!
//! An executor either has the [`Tasks`] run on threads, or takes them to other processes. Each of
//! those builds the same job, and makes one attempt by the plan that the first process submitted.

use std::fmt::Debug;
use std::path::{Path, PathBuf};

use seqmill_core::{Resources, Result};
use seqmill_spill::{Runs, Sorted, Sorters};
use seqmill_split::Chunk;
use seqmill_storage::Scratch;

use crate::{Counters, JobSettings, Report, TaskKind};

/// Where a job's tasks run.
pub trait Executor: Debug + Send + Sync {
    /// Runs the tasks to their end.
    fn run(&self, tasks: &mut dyn Tasks, settings: &JobSettings) -> Result<Report>;

    /// Whether tasks run in other processes, which take long to start and lack this one's files.
    fn is_remote(&self) -> bool {
        false
    }

    /// Whether this process was started to do one task.
    fn is_task(&self) -> bool {
        false
    }

    /// Fails unless every task can read or write `path`.
    fn require_reachable(&self, _path: &Path) -> Result<()> {
        Ok(())
    }

    /// Sends a local file along with the job, and gives the path at which this process reads it.
    fn ship(&self, path: &Path) -> Result<PathBuf> {
        Ok(path.into())
    }
}

/// The default executor: this machine's threads.
#[derive(Clone, Copy, Debug)]
pub struct Threads;

impl Executor for Threads {
    fn run(&self, tasks: &mut dyn Tasks, _: &JobSettings) -> Result<Report> {
        tasks.run_on_threads()
    }
}

/// A job, or a list of units, as an executor sees it. Plans and receipts are JSON.
pub trait Tasks {
    /// Plans, runs and publishes everything in this process.
    fn run_on_threads(&mut self) -> Result<Report>;

    /// As much of the work as two processes can compare. Fails if it can run only on threads.
    fn outline(&self) -> Result<String>;

    /// Plans, has `run` run the tasks elsewhere and add them to the report, and publishes.
    fn submit(&self, run: &mut RunElsewhere<'_>) -> Result<Report>;

    /// Makes one attempt by a submitted `plan`. Gives its counters, and a unit's receipt.
    fn attempt(
        &self,
        plan: &str,
        assignment: &Assignment,
        shuffle: &dyn Shuffle,
    ) -> Result<(Counters, Option<String>)>;

    /// Takes the receipts of the attempts that counted, in the order of their tasks.
    fn accept(&mut self, _receipts: &[String]) -> Result<()> {
        Ok(())
    }
}

/// What [`Tasks::submit`] calls once it has a plan.
pub type RunElsewhere<'a> = dyn FnMut(Submission<'_>, &mut Report) -> Result<()> + 'a;

/// Planned tasks, for other processes to run.
pub struct Submission<'a> {
    /// What each attempt is to be given.
    pub plan: String,
    /// For each map task, the bytes that it reads.
    pub reads: Vec<&'a [Chunk]>,
    /// The number of reduce tasks.
    pub reducers: usize,
    /// What the tasks leave.
    pub product: Product<'a>,
    /// Where the output will appear, which can name the job.
    pub destination: Option<&'a Path>,
    /// The place for temporary files.
    pub scratch: &'a Scratch,
}

/// What an executor keeps of the attempts that count.
#[derive(Clone, Copy, PartialEq)]
pub enum Product<'a> {
    /// The job is run for its counters.
    Nothing,
    /// Parts, in this folder inside a staged output's own work folder.
    Parts(&'a Path),
    /// A receipt for each map task.
    Receipts,
}

/// The attempt that a process is to make.
pub struct Assignment {
    /// Whether it maps or reduces.
    pub kind: TaskKind,
    /// The task's number among those of its kind.
    pub index: usize,
    /// How many attempts came before.
    pub attempt: u32,
    /// The cores that it may use.
    pub threads: usize,
    /// The file for a map task's sorted records, or else the folder for the task's part.
    pub output: PathBuf,
}

/// Carries sorted records from the processes that map to those that reduce.
pub trait Shuffle {
    /// Takes every partition of this map task.
    fn send(&self, sorted: &mut Sorted, resources: &Resources) -> Result<()>;

    /// Gives this reduce task's partition, as a run for each map task, in their order.
    fn fetch(&self, sorters: &Sorters) -> Result<Runs>;
}
