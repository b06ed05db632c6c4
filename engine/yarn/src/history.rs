//! Several jobs in one process. A container comes to its own job by replaying the earlier ones.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::thread::{self, ThreadId};

use seqmill_core::{Error, ErrorKind, Result};
use seqmill_job::executor::Assignment;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::client::Submitter;
use crate::{Yarn, bundle, container, from_json, in_container, to_json};

static ENDED: Mutex<Vec<EndedJob>> = Mutex::new(Vec::new());
static IS_DOING_TASK: AtomicBool = AtomicBool::new(false);

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct EndedJob {
    outline: String,
    /// What it gave, or the message of its error.
    result: Result<Box<RawValue>, String>,
}

/// What the submitter tells every container.
#[derive(Serialize, Deserialize)]
pub(crate) struct Manifest {
    pub earlier: Vec<EndedJob>,
    pub outline: String,
    pub plan: Box<RawValue>,
}

impl Yarn {
    /// Runs the process's next job. The submitting process calls `submit`. A container of this job
    /// calls `serve` with the plan and exits, and one of a later job gives what `submit` gave.
    ///
    /// `outline` is as much of the job as can be compared between two processes.
    pub(crate) fn next_job<T: Serialize + DeserializeOwned>(
        &self,
        outline: &str,
        submit: impl FnOnce(Submitter<'_>) -> Result<T>,
        serve: impl FnOnce(&str, &Assignment) -> Result<()>,
    ) -> Result<T> {
        // Jobs are known by their order, which several threads would not repeat in a container.
        static FIRST_CALLER: OnceLock<ThreadId> = OnceLock::new();
        if *FIRST_CALLER.get_or_init(|| thread::current().id()) != thread::current().id() {
            return Err(Error::usage("a process must run all its YARN jobs from one thread"));
        }
        if in_container() {
            return replay_or_serve(outline, serve);
        }
        let ended = || ENDED.lock().unwrap_or_else(PoisonError::into_inner);
        let earlier = ended().clone();
        let outcome = submit(Submitter { yarn: self, outline, earlier });
        let result = match &outcome {
            Ok(value) => Ok(to_json(value)?),
            Err(error) => Err(format!("{error:#}")),
        };
        ended().push(EndedJob { outline: outline.into(), result });
        outcome
    }
}

fn replay_or_serve<T: DeserializeOwned>(
    outline: &str,
    serve: impl FnOnce(&str, &Assignment) -> Result<()>,
) -> Result<T> {
    static JOBS_MET: AtomicUsize = AtomicUsize::new(0);
    if IS_DOING_TASK.load(SeqCst) {
        return Err(Error::usage("a task cannot run a job on YARN"));
    }
    let manifest = bundle::read_manifest()?;
    let earlier = manifest.earlier.get(JOBS_MET.fetch_add(1, SeqCst));
    if earlier.map_or(&manifest.outline, |job| &job.outline) != outline {
        container::exit(Err(Error::invalid("the job or its settings differ from those submitted")));
    }
    match earlier.map(|job| &job.result) {
        Some(Ok(json)) => from_json(json.get()),
        Some(Err(message)) => Err(Error::new(ErrorKind::Task, message)),
        None => {
            IS_DOING_TASK.store(true, SeqCst);
            container::exit(container::assignment().and_then(|assignment| match assignment {
                Some(assignment) => serve(manifest.plan.get(), &assignment),
                None => Ok(()),
            }))
        }
    }
}

/// Refuses a job on threads that a container meets on the way to its task, since every container
/// would run it again.
pub(crate) fn check_local_work() -> Result<()> {
    if in_container() && !IS_DOING_TASK.load(SeqCst) {
        return Err(Error::usage("a local job before a job on YARN would run again in every task")
            .with_hint("run it on YARN too, or only if `!settings.is_task()`"));
    }
    Ok(())
}
