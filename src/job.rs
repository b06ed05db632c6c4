//! MapReduce jobs, and other [`Work`] that is cut into tasks.
//!
//! [`Job`] takes typed mappers and reducers. Under it, [`RawJob`] takes ones that work on serialized
//! bytes. Both run with [`Settings`], which choose this machine's threads or a YARN cluster.

use std::path::Path;

pub use seqmill_job::*;
use seqmill_split::Chunk;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Result, Settings};

/// Work that is cut into independent units, each of which becomes a map task. [`run_units`] runs it.
///
/// A unit may be attempted again after a failure, so it must publish its result in one step.
///
/// ```
/// use seqmill::job::{Task, Work, run_units};
/// use seqmill::{Result, Settings};
///
/// struct Sums;
///
/// impl Work for Sums {
///     type Unit = std::ops::Range<u64>;
///     type Receipt = u64;
///
///     fn plan(&self, _: &Settings) -> Result<Vec<Self::Unit>> {
///         Ok(vec![0..10, 10..20])
///     }
///
///     fn run(&self, numbers: &Self::Unit, _: &Task) -> Result<u64> {
///         Ok(numbers.clone().sum())
///     }
/// }
///
/// let (sums, _report) = run_units(&Sums, &Settings::default())?;
/// assert_eq!(sums, [45, 145]);
/// # Ok::<(), seqmill::Error>(())
/// ```
pub trait Work: Sync {
    /// What one task is to do. It travels to a container as JSON.
    type Unit: Serialize + DeserializeOwned + Sync;
    /// What a task has done. It travels back as JSON.
    type Receipt: Serialize + DeserializeOwned + Send;

    /// Makes the units. This runs once, and never in a container.
    fn plan(&self, settings: &Settings) -> Result<Vec<Self::Unit>>;

    /// Makes one attempt at a unit, with the resources and storage of `task`.
    fn run(&self, unit: &Self::Unit, task: &Task) -> Result<Self::Receipt>;

    /// The bytes that a unit reads. A cluster runs the task near them, and measures progress by them.
    fn reads(&self, _unit: &Self::Unit) -> Vec<Chunk> {
        Vec::new()
    }

    /// Where the work writes. Temporary files go beside it, and it names the job on a cluster.
    fn output(&self) -> Option<&Path> {
        None
    }
}

/// Runs every unit of `work`, on threads or on the cluster that the settings name, and gives the
/// receipts in the order of the units. The first unit that fails for good ends the others.
pub fn run_units<W: Work>(work: &W, settings: &Settings) -> Result<(Vec<W::Receipt>, Report)> {
    let units = Units {
        name: std::any::type_name::<W>(),
        plan: &|| work.plan(settings),
        attempt: &|unit, task| work.run(unit, task),
        reads: &|unit| work.reads(unit),
        output: work.output(),
    };
    units.run(&settings.into())
}
