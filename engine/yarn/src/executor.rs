//! The executors of a program that may run on YARN.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use seqmill_core::{Error, Result};
use seqmill_job::executor::Tasks;
use seqmill_job::{Executor, JobSettings, Report};
use seqmill_storage::store::scheme;

use crate::{Yarn, container, history, in_container};

/// The cluster if there is one, and otherwise threads that know when they are in a container.
pub fn executor(yarn: Option<&Yarn>) -> Arc<dyn Executor> {
    yarn.map_or_else(|| Arc::new(Local) as _, |yarn| Arc::new(yarn.clone()) as _)
}

impl Executor for Yarn {
    fn run(&self, tasks: &mut dyn Tasks, settings: &JobSettings) -> Result<Report> {
        let (report, receipts) = self.next_job(
            &tasks.outline()?,
            |submitter| {
                let mut receipts = Vec::new();
                let report = tasks.submit(&mut |submission, report| {
                    receipts = submitter.submit(submission, settings, report)?;
                    Ok(())
                })?;
                Ok((report, receipts))
            },
            |plan, assignment| container::serve(tasks, plan, assignment, settings),
        )?;
        tasks.accept(&receipts)?;
        Ok(report)
    }

    fn is_remote(&self) -> bool {
        true
    }

    fn is_task(&self) -> bool {
        in_container()
    }

    /// No store but HDFS is sure to be the same on every node, with no keys to hand out.
    fn require_reachable(&self, path: &Path) -> Result<()> {
        if scheme(path) == Some("hdfs") {
            return Ok(());
        }
        let error = Error::usage("a job on YARN reads and writes only HDFS");
        Err(error.in_file(path).with_hint("give an hdfs:// URL"))
    }

    fn ship(&self, path: &Path) -> Result<PathBuf> {
        Yarn::ship(self, path)
    }
}

#[derive(Debug)]
struct Local;

impl Executor for Local {
    fn run(&self, tasks: &mut dyn Tasks, _: &JobSettings) -> Result<Report> {
        history::check_local_work()?;
        tasks.run_on_threads()
    }

    fn is_task(&self) -> bool {
        in_container()
    }
}
