use std::sync::Arc;

use seqmill_core::{Batch, Record, RecordSink, Result};
use seqmill_dataset::Committer;
use seqmill_spill::{Combiner, Runs, SortedRecords, Sorter, Sorters};
use seqmill_writable::KeyOrder;

use super::plan::{MapSplit, Plan};
use super::schedule::{Outcome, Ticket};
use super::{Counted, Run};
use crate::{MapInput, Part, RawJob, RawPartitioner, Router, Size, Task, TaskKind, counters};

impl Run<'_> {
    /// Maps every split into the sort.
    pub(super) fn map(
        &mut self,
        plan: &Plan,
        sorters: &Sorters,
        partitioner: &dyn RawPartitioner,
        order: &KeyOrder,
    ) -> Result<Runs> {
        let job = self.job;
        let products =
            self.run_maps(plan, |task| sort_split(job, plan, task, sorters, partitioner, order))?;
        let mut runs = Runs::default();
        products.into_iter().for_each(|later| runs.append(later));
        Ok(runs)
    }

    /// Maps every split into a part of the output.
    pub(super) fn map_only(&mut self, plan: &Plan, staged: &Committer) -> Result<()> {
        let job = self.job;
        let attempt =
            |task: &Task| write_split(job, plan, task, staged)?.then(|part| part.commit());
        self.run_maps(plan, attempt).map(drop)
    }

    fn run_maps<T: Send>(
        &mut self,
        plan: &Plan,
        attempt: impl Fn(&Task) -> Result<Outcome<T>> + Sync,
    ) -> Result<Vec<T>> {
        let settings = self.settings();
        settings.progress.start_reading("map", &self.context.storage, &plan.files());
        let tries = |split: &MapSplit| if split.has_stream { 1 } else { settings.map_attempts };
        let splits = plan.splits.iter().enumerate();
        let tickets: Vec<_> =
            splits.map(|(index, split)| Ticket { index, tries: tries(split) }).collect();
        self.run_tasks(TaskKind::Map, &tickets, attempt)
    }
}

/// Maps the task's split into sorted runs.
pub(super) fn sort_split(
    job: &RawJob,
    plan: &Plan,
    task: &Task,
    sorters: &Sorters,
    partitioner: &dyn RawPartitioner,
    order: &KeyOrder,
) -> Result<Outcome<Runs>> {
    let mut combiner = job.combiner.as_ref().map(|combiner| combiner.for_task(task, order));
    if !partitioner.goes_by_key() {
        combiner = combiner.map(|inner| Arc::new(NeverFolding(inner)) as _);
    }
    let mut sorter = sorters.with_combiner(combiner).start()?;
    let mut router = partitioner.start(task)?;
    let mut sink = Routed { router: &mut *router, sorter: &mut sorter };
    let (input, output_records) = map_split(job, plan, task, &mut sink)?;
    router.finish()?;
    Ok(Outcome { product: sorter.into_runs()?, input, output_records })
}

/// Maps the task's split into a part, which is yet to be committed.
pub(super) fn write_split(
    job: &RawJob,
    plan: &Plan,
    task: &Task,
    staged: &Committer,
) -> Result<Outcome<Part>> {
    let part = Part::new(staged, job, task)?;
    let mut writer = job.format.create(&part)?;
    let (input, output_records) = map_split(job, plan, task, &mut *writer)?;
    writer.finish()?;
    Ok(Outcome { product: part, input, output_records })
}

/// Runs the mapper over the task's split. Gives what it read, and the number of records it emitted.
fn map_split(
    job: &RawJob,
    plan: &Plan,
    task: &Task,
    sink: &mut (impl RecordSink + ?Sized),
) -> Result<(Size, u64)> {
    let split = &plan.splits[task.index()];
    let mut input = MapInput::new(&*plan.inputs[split.input].format, &split.chunks, task);
    let mut out = Counted::new(sink);
    job.inputs[split.input].1.run(&mut input, &mut out, task)?;

    let bytes = split.chunks.iter().filter(|_| !split.has_stream).map(|chunk| chunk.length).sum();
    task.count(counters::INPUT, "BYTES_READ", bytes as i64);
    task.count(counters::TASK, "MAP_INPUT_RECORDS", input.records as i64);
    task.count(counters::TASK, "MAP_OUTPUT_RECORDS", out.records as i64);
    task.count(counters::TASK, "MAP_OUTPUT_BYTES", out.bytes as i64);
    Ok((Size { records: input.records, bytes }, out.records))
}

/// Sorts each record into the partition that the router gives it.
struct Routed<'a> {
    router: &'a mut dyn Router,
    sorter: &'a mut Sorter,
}

impl RecordSink for Routed<'_> {
    #[inline]
    fn write(&mut self, record: Record<'_>) -> Result<()> {
        self.sorter.push(self.router.route(record)?, record)
    }

    fn write_batch(&mut self, batch: &Batch) -> Result<()> {
        self.sorter.push_batch(batch, |record| self.router.route(record))
    }
}

/// Folding would join the records of a key that the partitioner sends different ways.
struct NeverFolding(Arc<dyn Combiner>);

impl Combiner for NeverFolding {
    fn combine(&self, records: &mut SortedRecords, out: &mut dyn RecordSink) -> Result<()> {
        self.0.combine(records, out)
    }
}
