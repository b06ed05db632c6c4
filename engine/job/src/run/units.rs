//! A map-only job over any serializable units of work.

use std::path::Path;

use seqmill_core::Result;
use seqmill_split::Chunk;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Run;
use super::remote::{from_json, to_json};
use super::schedule::{Outcome, Ticket};
use crate::executor::{Assignment, Product, RunElsewhere, Shuffle, Tasks};
use crate::{Counters, JobSettings, Report, Size, Task, TaskKind};

/// Work that is cut into independent units of type `U`. Each becomes a map task, which gives a
/// receipt of type `R`. Both travel between processes as JSON.
pub struct Units<'a, U, R> {
    /// Tells this work from other work in the same program.
    pub name: &'a str,
    /// Makes the units. This runs once, and never in a task's process.
    pub plan: &'a dyn Fn() -> Result<Vec<U>>,
    /// Makes one attempt at a unit. Another may follow, so it must publish its result in one step.
    pub attempt: &'a (dyn Fn(&U, &Task) -> Result<R> + Sync),
    /// The bytes that a unit reads.
    pub reads: &'a (dyn Fn(&U) -> Vec<Chunk> + Sync),
    /// Where the work writes. Temporary files go beside it.
    pub output: Option<&'a Path>,
}

impl<U: Serialize + DeserializeOwned + Sync, R: Serialize + DeserializeOwned + Send>
    Units<'_, U, R>
{
    /// Runs every unit, and gives the receipts in the order of the units. The first unit that fails
    /// for good ends the others.
    pub fn run(self, settings: &JobSettings) -> Result<(Vec<R>, Report)> {
        let mut tasks = UnitTasks { work: self, settings, receipts: Vec::new() };
        let report = settings.executor.run(&mut tasks, settings)?;
        Ok((tasks.receipts, report))
    }
}

struct UnitTasks<'a, U, R> {
    work: Units<'a, U, R>,
    settings: &'a JobSettings,
    receipts: Vec<R>,
}

impl<U, R> UnitTasks<'_, U, R> {
    fn start(&self) -> Run<'static, ()> {
        Run::start(&(), self.settings, 0, self.work.output)
    }

    fn planned(&self) -> Result<(Run<'static, ()>, Vec<U>)> {
        let mut run = self.start();
        let units = (self.work.plan)()?;
        run.end_phase("plan");
        Ok((run, units))
    }
}

impl<U: Serialize + DeserializeOwned + Sync, R: Serialize + DeserializeOwned + Send> Tasks
    for UnitTasks<'_, U, R>
{
    fn run_on_threads(&mut self) -> Result<Report> {
        let (mut run, units) = self.planned()?;
        let (Units { attempt, reads, .. }, tries) = (&self.work, self.settings.map_attempts);
        let tickets: Vec<_> = (0..units.len()).map(|index| Ticket { index, tries }).collect();
        self.receipts = run.run_tasks(TaskKind::Map, &tickets, |task| {
            let unit = &units[task.index()];
            let bytes = reads(unit).iter().map(|chunk| chunk.length).sum();
            let input = Size { records: 0, bytes };
            Ok(Outcome { product: attempt(unit, task)?, input, output_records: 0 })
        })?;
        Ok(run.report)
    }

    fn outline(&self) -> Result<String> {
        let JobSettings { executor, properties, .. } = self.settings;
        self.work.output.map_or(Ok(()), |path| executor.require_reachable(path))?;
        Ok(format!("{:?}", (self.work.name, Vec::from_iter(properties.iter()))))
    }

    fn submit(&self, elsewhere: &mut RunElsewhere<'_>) -> Result<Report> {
        let (mut run, units) = self.planned()?;
        if units.is_empty() {
            return Ok(run.report);
        }
        let reads: Vec<_> = units.iter().map(self.work.reads).collect();
        for chunk in reads.iter().flatten() {
            self.settings.executor.require_reachable(&chunk.path)?;
        }
        let reads = reads.iter().map(Vec::as_slice).collect();
        run.submit(elsewhere, &units, reads, self.work.output, Product::Receipts)?;
        Ok(run.report)
    }

    fn attempt(
        &self,
        plan: &str,
        assignment: &Assignment,
        _: &dyn Shuffle,
    ) -> Result<(Counters, Option<String>)> {
        let unit = &from_json::<Vec<U>>(plan)?[assignment.index];
        let (counters, receipt) =
            self.start().serve(assignment, |_, task| (self.work.attempt)(unit, task))?;
        Ok((counters, Some(to_json(&receipt)?)))
    }

    fn accept(&mut self, receipts: &[String]) -> Result<()> {
        self.receipts = receipts.iter().map(|json| from_json(json)).collect::<Result<_>>()?;
        Ok(())
    }
}
