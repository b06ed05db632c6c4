use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use seqmill_core::Result;
use seqmill_dataset::Committer;
use seqmill_spill::{KeyRange, Runs, Sorted, SortedRecords, Sorters};
use seqmill_writable::KeyOrder;

use super::schedule::{Outcome, Ticket};
use super::{Counted, Run};
use crate::skew::LargestGroups;
use crate::{Part, RawJob, ReduceInput, Size, Skew, Task, TaskKind, counters};

/// A partition this many times the mean is worth a second round.
const OVERSIZED: f64 = 1.25;

/// What became of the oversized partitions.
pub(super) struct Salted {
    pub sorted: Sorted,
    partitions: BTreeSet<usize>,
}

impl Run<'_> {
    /// Cuts each oversized partition into pieces no larger than the mean, and combines each piece in
    /// a task of its own.
    ///
    /// A record's salt is thus its place among its key's records. That needs no sample, is even
    /// wherever the hot records lie, and keeps their order for a combiner that is not commutative.
    pub(super) fn salt(
        &mut self,
        sorters: &Sorters,
        sorted: &Sorted,
        order: &KeyOrder,
    ) -> Result<Option<Salted>> {
        let (Some(combiner), true) = (&self.job.combiner, self.settings().salt) else {
            return Ok(None);
        };
        let sizes = sorted.partitions().iter().map(|volume| volume.bytes);
        let mean = (sizes.clone().sum::<u64>() / sizes.len() as u64).max(1);
        let mut pieces = Vec::new();
        for (partition, bytes) in
            sizes.enumerate().filter(|&(_, bytes)| bytes as f64 > OVERSIZED * mean as f64)
        {
            pieces.extend(sorted.cut(partition, bytes.div_ceil(bytes.div_ceil(mean)))?);
        }
        if pieces.is_empty() {
            return Ok(None);
        }
        let tries = self.settings().reduce_attempts;
        let tickets: Vec<_> = (0..pieces.len()).map(|index| Ticket { index, tries }).collect();
        let products = self.run_tasks(TaskKind::Salt, &tickets, |task| {
            let piece = &pieces[task.index()];
            let runs = sorted.combine(piece, Some(&*combiner.for_task(task, order)))?;
            let stats = runs.stats();
            let input = Size { records: stats.combine_input_records, bytes: piece.bytes() };
            Ok(Outcome { product: runs, input, output_records: stats.combine_output_records })
        })?;
        let mut runs = Runs::default();
        products.into_iter().for_each(|later| runs.append(later));
        let sorted = sorters.finish(runs, self.at_once(self.context.reducers))?;
        Ok(Some(Salted { sorted, partitions: pieces.iter().map(KeyRange::partition).collect() }))
    }

    /// Reduces every partition into a part of the output.
    pub(super) fn reduce(
        &mut self,
        sorted: &Sorted,
        salted: Option<&Salted>,
        order: &KeyOrder,
        staged: &Committer,
    ) -> Result<()> {
        let (job, settings) = (self.job, self.settings());
        let source = |partition| match salted {
            Some(salted) if salted.partitions.contains(&partition) => &salted.sorted,
            _ => sorted,
        };
        let size = |partition: usize| source(partition).partitions()[partition];
        // What has gone into a single file, or down a pipe, cannot be taken back.
        let tries =
            if staged.draft().whole_path().is_some() { 1 } else { settings.reduce_attempts };
        let mut tickets: Vec<_> =
            (0..sorted.partitions().len()).map(|index| Ticket { index, tries }).collect();
        tickets.sort_by_key(|ticket| Reverse(size(ticket.index).bytes));

        let meter = Arc::new(AtomicU64::new(0));
        let (total, done) =
            (tickets.iter().map(|ticket| size(ticket.index).bytes).sum(), Arc::clone(&meter));
        settings.progress.start("reduce", Some(total), move || done.load(Relaxed));

        let largest = self.run_tasks(TaskKind::Reduce, &tickets, |task| {
            task.count(counters::TASK, "REDUCE_SHUFFLE_BYTES", size(task.index()).bytes as i64);
            let records = source(task.index()).merge_uncombined(task.index())?;
            reduce_partition(job, task, records, order, staged, &meter)?
                .then(|(part, largest)| part.commit().map(|()| largest))
        })?;
        self.report.partitions = sorted.partitions().iter().map(|&volume| volume.into()).collect();
        self.report.skew = Skew::find(job, salted.is_some(), &self.report.partitions, &largest);
        Ok(())
    }
}

/// Reduces the task's records into a part, which is yet to be committed.
pub(super) fn reduce_partition(
    job: &RawJob,
    task: &Task,
    mut records: SortedRecords,
    order: &KeyOrder,
    staged: &Committer,
    meter: &AtomicU64,
) -> Result<Outcome<(Part, LargestGroups)>> {
    let part = Part::new(staged, job, task)?;
    let mut writer = job.format.create(&part)?;
    let grouping = job.grouping.as_ref().unwrap_or(order);
    let mut input = ReduceInput::new(&mut records, grouping, task, Some(meter));
    input.record_guard = job.grouping.as_ref().and_then(|_| order.guard());
    let mut out = Counted::new(&mut *writer);
    job.reducer.run(&mut input, &mut out, task)?;
    let (output_records, groups, largest) = (out.records, input.count, input.largest);
    writer.finish()?;

    task.count(counters::TASK, "REDUCE_INPUT_GROUPS", groups as i64);
    task.count(counters::TASK, "REDUCE_INPUT_RECORDS", records.taken().records as i64);
    task.count(counters::TASK, "REDUCE_OUTPUT_RECORDS", output_records as i64);
    Ok(Outcome { product: (part, largest), input: records.taken().into(), output_records })
}
