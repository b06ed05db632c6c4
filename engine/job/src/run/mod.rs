//! Wires the layers together: plan, sample, map, merge, salt, reduce, commit.

mod map;
mod piece;
mod plan;
mod reduce;
mod remote;
mod sample;
mod schedule;
mod units;

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use seqmill_core::{Batch, Error, MIB, Pool, Record, RecordSink, Resources, Result};
use seqmill_dataset::Committer;
use seqmill_spill::{SortOptions, SortStats, Sorters};
use seqmill_storage::{FileInfo, Scratch};
use seqmill_writable::KeyOrder;

use self::plan::Plan;
pub use self::units::Units;
use super::split_points::SplitPoints;
use super::task::JobContext;
use super::{
    Destination, Partitioning, PhaseReport, RawJob, RawPartitioner, Report, Task, TaskKind,
    counters, partition,
};
use crate::executor::{Assignment, RunElsewhere, Shuffle, Tasks};
use crate::{Counters, JobSettings};

/// A thread with less would spill in slivers, so a small budget runs fewer threads.
const MEMORY_PER_THREAD: usize = 8 * MIB;
/// Each reducer costs a file, and a few bytes in every run.
const MOST_REDUCERS: usize = 100_000;

pub(super) fn run(job: &RawJob, settings: &JobSettings) -> Result<Report> {
    check(job, settings)?;
    settings.executor.run(&mut JobTasks { job, settings }, settings)
}

struct JobTasks<'a> {
    job: &'a RawJob,
    settings: &'a JobSettings,
}

impl Tasks for JobTasks<'_> {
    fn run_on_threads(&mut self) -> Result<Report> {
        let (mut run, plan, staged) = Run::planned(self.job, self.settings)?;
        if run.context.reducers == 0 {
            run.map_only(&plan, &staged)?;
            staged.commit()?;
        } else {
            run.shuffle(&plan, staged)?;
        }
        run.end_phase("commit");
        Ok(run.report)
    }

    fn outline(&self) -> Result<String> {
        remote::outline(self.job, self.settings)
    }

    fn submit(&self, elsewhere: &mut RunElsewhere<'_>) -> Result<Report> {
        remote::submit(self.job, self.settings, elsewhere)
    }

    fn attempt(
        &self,
        plan: &str,
        assignment: &Assignment,
        shuffle: &dyn Shuffle,
    ) -> Result<(Counters, Option<String>)> {
        Ok((remote::attempt(self.job, self.settings, plan, assignment, shuffle)?, None))
    }
}

fn check(job: &RawJob, settings: &JobSettings) -> Result<()> {
    let reducers = settings.reducers;
    if let (Partitioning::Ranges { save_to: Some(saved) }, Some(output)) =
        (&job.partitioning, job.destination.path())
    {
        seqmill_storage::require_apart(saved, output)?;
    }
    if reducers > 0 {
        job.key_order()?;
    }
    let by_hash = matches!(job.partitioning, Partitioning::Hash) && !job.has_ranges();
    if by_hash && reducers > 1 && job.grouping.as_ref().is_some_and(partition::is_comparison) {
        return Err(Error::usage(
            "the hash of the whole key would spread a group over the reducers",
        )
        .with_hint("give the job a partitioner, or group by KeyOrder::by_sort_key"));
    }
    let by_ranges = matches!(job.partitioning, Partitioning::Ranges { .. });
    let fault = if job.inputs.is_empty() {
        "the job has no input"
    } else if reducers > MOST_REDUCERS {
        "a job may have at most 100000 reducers"
    } else if reducers != 1 && matches!(job.destination, Destination::File(_)) {
        "a single output file needs exactly one reducer"
    } else if settings.salt && job.combiner.is_none() {
        "salting is only valid for a job with a combiner"
    } else if settings.partition_file.is_some() && !by_ranges {
        "a partition file is only for a job that partitions by ranges"
    } else {
        return job.format.accept(if reducers == 0 { &job.mapped } else { &job.reduced }, settings);
    };
    Err(Error::usage(fault))
}

/// The job's own partitioner, or a built-in one, which is kept in `built_in`.
fn partitioner<'a>(
    job: &'a RawJob,
    reducers: usize,
    points: Option<SplitPoints>,
    built_in: &'a mut Option<Box<dyn RawPartitioner>>,
) -> Result<&'a dyn RawPartitioner> {
    Ok(&**built_in.insert(match (&job.partitioning, points) {
        (Partitioning::Custom(partitioner), _) => return Ok(&**partitioner),
        (_, Some(points)) => {
            let grouping = job.grouping.clone();
            Box::new(move |key: &[u8], _| Ok(points.partition(key, grouping.as_ref())))
        }
        _ if reducers == 1 => Box::new(|_: &[u8], _| Ok(0)),
        _ => partition::by_hash(job)?,
    }))
}

/// A job, or [`Units`], while it runs.
struct Run<'a, J = RawJob> {
    job: &'a J,
    context: Arc<JobContext>,
    /// The whole job's, cancelled as soon as a task has failed for good.
    resources: Resources,
    report: Report,
    phase_start: Instant,
}

impl<'a, J> Run<'a, J> {
    /// Starts a run whose temporary files go beside `output`.
    fn start(job: &'a J, settings: &JobSettings, reducers: usize, output: Option<&Path>) -> Self {
        let mut resources =
            Resources { cancel: settings.resources.cancel.child(), ..settings.resources.clone() };
        let affordable = (resources.memory / MEMORY_PER_THREAD).max(1);
        if affordable < resources.pool.threads() {
            resources.pool = Pool::new(affordable);
        }
        let storage = settings.storage.with_cancel(resources.cancel.clone());
        let scratch = storage.scratch(match std::env::current_dir() {
            // A cluster clears the task's folder, however the task ends.
            Ok(folder) if settings.executor.is_task() => Scratch::inside(folder),
            _ => settings.scratch(output.unwrap_or(Path::new("-"))),
        });
        scratch.clear_leftovers();
        let context =
            Arc::new(JobContext { settings: settings.clone(), storage, scratch, reducers });
        Self { job, context, resources, report: Report::default(), phase_start: Instant::now() }
    }

    /// Makes the tasks fail if one of these files changes.
    fn pin(&mut self, files: &[FileInfo]) {
        let context = Arc::make_mut(&mut self.context);
        context.storage = context.storage.pinned(files);
    }

    fn settings(&self) -> &JobSettings {
        &self.context.settings
    }

    /// What the tasks that run at one time have for reading and writing. The rest is the sorter's.
    fn io_memory(&self) -> usize {
        self.resources.memory / if self.context.reducers == 0 { 1 } else { 6 }
    }

    fn end_phase(&mut self, name: &str) {
        let seconds = self.phase_start.elapsed().as_secs_f64();
        self.report.phases.push(PhaseReport { name: name.into(), seconds });
        self.phase_start = Instant::now();
    }
}

impl<'a> Run<'a> {
    /// Lists the inputs, stages the output and makes the splits.
    fn planned(job: &'a RawJob, settings: &JobSettings) -> Result<(Self, Plan, Committer)> {
        let mut run = Self::start(job, settings, settings.reducers, job.destination.path());
        let mut plan = Plan::list(job, settings)?;
        plan.files().iter().try_for_each(|file| settings.executor.require_reachable(&file.path))?;
        let mut options = plan.output_options(job, settings);
        options.crc = settings.write.crc && job.format.has_sidecar();
        let staged = job.destination.stage(&*job.format, &run.context.storage, &options)?;
        if sample::is_needed(job, settings) {
            plan.spool_streams(&run.context.storage, &run.context.scratch)?;
        }
        run.pin(&plan.files());
        plan.cut(job, settings, &run.context.storage, &run.resources)?;
        run.end_phase("plan");
        Ok((run, plan, staged))
    }

    fn shuffle(&mut self, plan: &Plan, staged: Committer) -> Result<()> {
        let (job, reducers) = (self.job, self.context.reducers);
        let order = job.key_order()?;
        let (points, saved_points) = self.ranges(plan, &order)?;
        let mut built_in = None;
        let partitioner = partitioner(job, reducers, points, &mut built_in)?;

        let merging = Task::new(&self.context, (TaskKind::Merge, 0, 0), &self.resources);
        let sorters = self.sorters(plan.splits.len(), &order, &merging)?;
        let runs = self.map(plan, &sorters, partitioner, &order)?;
        let sorted = sorters.finish(runs, self.at_once(reducers))?;
        if sorted.stats().passes > 0 {
            self.end_phase("merge");
        }
        let salted = self.salt(&sorters, &sorted, &order)?;
        self.reduce(&sorted, salted.as_ref(), &order, &staged)?;

        self.report.counters.add_all(&merging.notes().counters);
        self.count_sort(sorted.stats());
        salted.iter().for_each(|salted| self.count_sort(salted.sorted.stats()));
        if reducers == 1 {
            // Deleting gigabytes of spills takes about as long as the output's last sync.
            let deleting = self.resources.pool.spawn(move || drop((sorted, salted)));
            staged.commit()?;
            deleting.wait();
        } else {
            // Many parts are synced with their whole file system, which would write the spills too.
            drop((sorted, salted));
            staged.commit()?;
        }
        saved_points.map_or(Ok(()), |file| file.commit())
    }

    fn sorters(&self, maps: usize, order: &KeyOrder, merging: &Task) -> Result<Sorters> {
        let options = SortOptions {
            order: order.clone(),
            partitions: self.context.reducers,
            combiner: self.job.combiner.as_ref().map(|combiner| combiner.for_task(merging, order)),
            ..self.settings().sort.clone()
        };
        let resources = self.resources.with_memory(self.resources.memory - self.io_memory());
        Sorters::new(options, self.context.scratch.clone(), &resources, self.at_once(maps))
    }

    fn count_sort(&mut self, stats: SortStats) {
        for (group, name, amount) in [
            (counters::TASK, "SPILLED_RECORDS", stats.spilled_records),
            (counters::TASK, "COMBINE_INPUT_RECORDS", stats.combine_input_records),
            (counters::TASK, "COMBINE_OUTPUT_RECORDS", stats.combine_output_records),
            (counters::SORTER, "SPILLS", stats.spills),
            (counters::SORTER, "SPILLED_BYTES", stats.spilled_bytes),
            (counters::SORTER, "MERGE_PASSES", stats.passes),
        ] {
            self.report.counters.add(group, name, amount as i64);
        }
    }
}

/// Counts what a task emits.
struct Counted<'a, S: ?Sized> {
    sink: &'a mut S,
    records: u64,
    bytes: u64,
}

impl<'a, S: RecordSink + ?Sized> Counted<'a, S> {
    fn new(sink: &'a mut S) -> Self {
        Self { sink, records: 0, bytes: 0 }
    }
}

impl<S: RecordSink + ?Sized> RecordSink for Counted<'_, S> {
    #[inline]
    fn write(&mut self, record: Record<'_>) -> Result<()> {
        self.records += 1;
        self.bytes += record.size() as u64;
        self.sink.write(record)
    }

    fn write_batch(&mut self, batch: &Batch) -> Result<()> {
        self.records += batch.len() as u64;
        self.bytes += batch.record_bytes() as u64;
        self.sink.write_batch(batch)
    }
}
