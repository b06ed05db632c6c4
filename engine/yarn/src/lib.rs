#![doc = include_str!("../README.md")]
//!
//! Each container starts the program again with the same arguments. There, each earlier job gives
//! back its recorded result without running, and the call that runs the container's own job does one
//! task and ends the process. So whatever comes before that call runs once for every task, on another
//! machine: it must build the same jobs, and change nothing. See [`in_container`].

mod bundle;
mod client;
mod container;
mod executor;
mod history;
mod shuffle;

use std::path::PathBuf;

use seqmill_core::{Error, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use container::in_container;
pub use executor::executor;

/// Starts each line that the Java classes and this program mean for one another. Fields follow,
/// with tabs between them.
const MARK: &str = "@seqmill\t";

/// How to submit a job. Hadoop gets every one of the job's properties too.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Yarn {
    /// The scheduler's queue. By default, `mapreduce.job.queuename`.
    pub queue: Option<String>,
    /// Is told the application's id and its page, once the cluster has taken it.
    pub on_submit: Option<fn(&str, &str)>,
}

impl Yarn {
    /// Sends a local file or folder along with this job and the later ones, and gives the path at
    /// which to read it: `path` itself here, and that of the copy in a task. The copy has the same
    /// name.
    pub fn ship(&self, path: impl Into<PathBuf>) -> Result<PathBuf> {
        let path = path.into();
        let copy = bundle::ship(&path)?;
        Ok(if in_container() { std::path::absolute(copy)? } else { path })
    }

    /// Computes a value once. A task gets the value that the submitting process got, and does not
    /// call `compute`.
    pub fn shared<T: Serialize + DeserializeOwned>(
        &self,
        compute: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        self.next_job("a shared value", |_| compute(), |_, _| Ok(()))
    }
}

fn other_version() -> Error {
    Error::invalid("seqmill-yarn.jar and this program have different versions")
}

fn to_json(value: &impl Serialize) -> Result<Box<serde_json::value::RawValue>> {
    serde_json::value::to_raw_value(value).map_err(Error::invalid)
}

fn from_json<T: DeserializeOwned>(json: &str) -> Result<T> {
    serde_json::from_str(json).map_err(Error::invalid)
}
