//! Finding split points. The sample depends on the input and the number of reducers alone, so the
//! parts are the same for any threads, memory or split size.

use std::path::Path;
use std::slice;

use seqmill_core::{Error, KIB, MIB, Record, Result};
use seqmill_split::{Chunk, PlanOptions};
use seqmill_storage::StagedFile;
use seqmill_writable::KeyOrder;

use super::Run;
use super::plan::Plan;
use super::schedule::{Outcome, Ticket};
use crate::JobSettings;
use crate::split_points::SplitPoints;
use crate::{MapInput, Partitioning, RawJob, Size, TaskKind};

/// The input records that are mapped, over all windows.
const RECORDS: u64 = 64_000;
/// The keys that are kept, with their bookkeeping, over all windows.
const KEY_MEMORY: u64 = 8 * MIB as u64;
const SMALLEST_WINDOW: u64 = 16 * KIB as u64;

pub(super) fn is_needed(job: &RawJob, settings: &JobSettings) -> bool {
    job.has_ranges() && settings.partition_file.is_none() && settings.reducers > 1
}

/// A place to sample from.
struct Window {
    input: usize,
    chunk: Chunk,
    /// How many of the evenly spaced points fall in it: several, if its file cannot be split.
    points: u64,
}

impl Run<'_> {
    /// The split points of a job that partitions by ranges, and the file that is to save them.
    pub(super) fn ranges(
        &mut self,
        plan: &Plan,
        order: &KeyOrder,
    ) -> Result<(Option<SplitPoints>, Option<StagedFile>)> {
        let save_to = match &self.job.partitioning {
            Partitioning::Ranges { save_to } => save_to,
            _ if self.job.has_ranges() => &None,
            _ => return Ok((None, None)),
        };
        let points = self.split_points(plan, order)?;
        let saved = save_to.as_ref().map(|path| self.save(&points, path, plan)).transpose()?;
        Ok((Some(points), saved))
    }

    fn split_points(&mut self, plan: &Plan, order: &KeyOrder) -> Result<SplitPoints> {
        let (job, reducers) = (self.job, self.context.reducers);
        if let Some(path) = &self.settings().partition_file {
            let keys = (job.mapped.classes.key.as_str(), order);
            return SplitPoints::read(&self.context.storage, path, keys, reducers, &self.resources);
        }
        let sample = if is_needed(job, self.settings()) { self.sample(plan)? } else { Vec::new() };
        Ok(SplitPoints::from_sample(sample, reducers, order))
    }

    /// Stages a `_partition.lst`, to be committed with the output.
    fn save(&self, points: &SplitPoints, path: &Path, plan: &Plan) -> Result<StagedFile> {
        let (found, reducers) = (points.partitions(), self.context.reducers);
        if found != reducers {
            let fault =
                format!("the sample has enough keys for {found} ranges, not for {reducers}");
            return Err(Error::invalid(fault).in_file(path));
        }
        let options = plan.output_options(self.job, self.settings());
        let file = self.context.storage.stage_file(path, &options)?;
        points.write(file, &self.job.mapped.classes.key, &self.resources)
    }

    fn sample(&mut self, plan: &Plan) -> Result<Vec<Vec<u8>>> {
        let job = self.job;
        let points = (8 * self.context.reducers as u64).clamp(32, 256);
        let windows = self.windows(plan, points)?;
        let tries = self.settings().map_attempts;
        let tickets: Vec<_> = (0..windows.len()).map(|index| Ticket { index, tries }).collect();
        let samples = self.run_tasks(TaskKind::Sample, &tickets, |task| {
            let window = &windows[task.index()];
            let format = &*plan.inputs[window.input].format;
            let mut input = MapInput::new(format, slice::from_ref(&window.chunk), task);
            input.quota = RECORDS * window.points / points;
            let (mut keys, mut room) = (Vec::new(), KEY_MEMORY * window.points / points);
            let mut keep = |record: Record<'_>| {
                if room > 0 {
                    room =
                        room.saturating_sub((record.key.len() + 2 * size_of::<Vec<u8>>()) as u64);
                    keys.push(record.key.to_vec());
                }
                Ok(())
            };
            job.inputs[window.input].1.run(&mut input, &mut keep, task)?;
            Ok(Outcome { product: keys, input: Size::default(), output_records: 0 })
        })?;
        Ok(samples.into_iter().flatten().collect())
    }

    /// The pieces of the input that hold `points` evenly spaced bytes.
    fn windows(&self, plan: &Plan, points: u64) -> Result<Vec<Window>> {
        let total: u64 =
            plan.inputs.iter().flat_map(|input| &input.files).map(|file| file.length).sum();
        let size = Some(total.div_ceil(points).max(SMALLEST_WINDOW));
        let options = PlanOptions { block_size: size, ..PlanOptions::default() };
        let points_before = |offset: u64| {
            (u128::from(offset) * u128::from(points)).div_ceil(total.max(1).into()) as u64
        };
        let (mut windows, mut passed) = (Vec::new(), 0);
        for (input, listed) in plan.inputs.iter().enumerate() {
            let splits = listed.format.plan(&listed.files, &options, &self.context.storage)?;
            for chunk in splits.into_iter().flat_map(|split| split.chunks) {
                let points = points_before(passed + chunk.length) - points_before(passed);
                passed += chunk.length;
                windows.extend((points > 0).then_some(Window { input, chunk, points }));
            }
        }
        Ok(windows)
    }
}
