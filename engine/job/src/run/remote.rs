//! Tasks in other processes: the plan that they are sent, and one attempt by it.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use seqmill_core::{Error, Pool, Result};
use seqmill_dataset::Committer;
use seqmill_spill::{SortOptions, Sorters};
use seqmill_split::Chunk;
use seqmill_storage::OutputOptions;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::map::{sort_split, write_split};
use super::piece::Piece;
use super::plan::{Listed, MapSplit, Plan};
use super::reduce::reduce_partition;
use super::{Run, partitioner};
use crate::executor::{Assignment, Product, RunElsewhere, Shuffle, Submission};
use crate::split_points::SplitPoints;
use crate::{
    Counters, Destination, Input, JobSettings, Part, RawJob, Report, Task, TaskKind, counters,
};

/// What the submitter has decided, for the tasks to follow.
#[derive(Serialize, Deserialize)]
struct ShippedPlan {
    /// For each map task, which of the job's inputs it reads, and what of it.
    splits: Vec<(usize, Vec<Piece>)>,
    split_points: Option<Vec<Vec<u8>>>,
}

pub(super) fn outline(job: &RawJob, settings: &JobSettings) -> Result<String> {
    if settings.salt {
        return Err(Error::usage("a job on a cluster cannot be salted"));
    }
    if let Destination::File(_) = job.destination {
        let error = Error::usage("a job on a cluster writes a folder of parts");
        return Err(error.with_remedy("reducers=1", "writes a folder with one part"));
    }
    job.destination.path().map_or(Ok(()), |path| settings.executor.require_reachable(path))?;
    let JobSettings { reducers, read, write, properties, .. } = settings;
    let stages = (job.inputs.len(), &job.mapped.classes, &job.order, &job.reduced.classes);
    let formats = (&read.text, &write.compression, write.pair_separator());
    Ok(format!("{:?}", (stages, reducers, formats, Vec::from_iter(properties.iter()))))
}

/// Has the cluster run the tasks, and publishes what they have committed.
pub(super) fn submit(
    job: &RawJob,
    settings: &JobSettings,
    elsewhere: &mut RunElsewhere<'_>,
) -> Result<Report> {
    let (mut run, plan, staged) = Run::planned(job, settings)?;
    let (points, saved_points) = match run.context.reducers {
        0 => (None, None),
        _ => run.ranges(&plan, &job.key_order()?)?,
    };
    let files = plan.files();
    let describe = Piece::describer(&files);
    let split = |split: &MapSplit| (split.input, split.chunks.iter().map(&describe).collect());
    let shipped = ShippedPlan {
        splits: plan.splits.iter().map(split).collect(),
        split_points: points.map(|points| points.keys),
    };
    let parts = staged.attempt()?;
    let product = parts.folder().map_or(Product::Nothing, Product::Parts);
    let reads = plan.splits.iter().map(|split| &split.chunks[..]).collect();
    run.submit(elsewhere, &shipped, reads, job.destination.path(), product)?;

    parts.commit()?;
    staged.commit()?;
    saved_points.map_or(Ok(()), |file| file.commit())?;
    run.end_phase("commit");
    Ok(run.report)
}

impl<J> Run<'_, J> {
    /// Has a map task run for each of `reads`, and then the reduce tasks.
    pub(super) fn submit(
        &mut self,
        elsewhere: &mut RunElsewhere<'_>,
        plan: &impl Serialize,
        reads: Vec<&[Chunk]>,
        destination: Option<&Path>,
        product: Product<'_>,
    ) -> Result<()> {
        let (plan, reducers, scratch) =
            (to_json(plan)?, self.context.reducers, &self.context.scratch);
        let submission = Submission { plan, reads, reducers, product, destination, scratch };
        elsewhere(submission, &mut self.report)?;
        self.report.tasks.sort_by_key(|task| (task.kind == TaskKind::Reduce, task.index));
        self.end_phase("cluster");
        Ok(())
    }

    /// Makes the attempt that this process was given.
    pub(super) fn serve<T>(
        mut self,
        assignment: &Assignment,
        attempt: impl FnOnce(&mut Self, &Task) -> Result<T>,
    ) -> Result<(Counters, T)> {
        self.resources.pool = Pool::new(assignment.threads);
        let resources = self.resources.with_memory(self.io_memory());
        let task = Task::new(
            &self.context,
            (assignment.kind, assignment.index, assignment.attempt),
            &resources,
        );
        let product = attempt(&mut self, &task)?;
        self.report.counters.add_all(&task.notes().counters);
        Ok((self.report.counters, product))
    }
}

impl Run<'_> {
    fn map_for_shuffle(
        &mut self,
        plan: &Plan,
        task: &Task,
        points: Option<Vec<Vec<u8>>>,
        shuffle: &dyn Shuffle,
    ) -> Result<()> {
        let (job, order, mut built_in) = (self.job, self.job.key_order()?, None);
        let points = points.map(|keys| SplitPoints::new(keys, &order));
        let partitioner = partitioner(job, task.reducers(), points, &mut built_in)?;
        let sorters = self.sorters(1, &order, task)?;
        let runs = sort_split(job, plan, task, &sorters, partitioner, &order)?.product;
        let mut sorted = sorters.finish(runs, 1)?;
        shuffle.send(&mut sorted, &self.resources)?;
        self.count_sort(sorted.stats());
        task.count(counters::SORTER, "NATIVE_MAP_OUTPUTS", 1);
        Ok(())
    }

    fn reduce_shuffled(
        &mut self,
        task: &Task,
        shuffle: &dyn Shuffle,
        staged: &Committer,
    ) -> Result<Part> {
        let (order, sort) = (self.job.key_order()?, self.settings().sort.clone());
        // Nothing is collected here, so the memory goes to keeping runs off the disk.
        let options = SortOptions {
            order: order.clone(),
            partitions: 1,
            combiner: None,
            buffer: Some(0),
            ..sort
        };
        let resources = self.resources.with_memory(self.resources.memory - self.io_memory());
        let sorters = Sorters::new(options, task.scratch().clone(), &resources, 1)?;
        let sorted = sorters.finish(shuffle.fetch(&sorters)?, 1)?;
        self.count_sort(sorted.stats());

        let meter = Arc::new(AtomicU64::new(0));
        let (total, done) = (sorted.partitions()[0].bytes, Arc::clone(&meter));
        self.settings().progress.start("reduce", Some(total), move || done.load(Relaxed));
        Ok(reduce_partition(self.job, task, sorted.merge(0)?, &order, staged, &meter)?.product.0)
    }
}

pub(super) fn attempt(
    job: &RawJob,
    settings: &JobSettings,
    plan: &str,
    assignment: &Assignment,
    shuffle: &dyn Shuffle,
) -> Result<Counters> {
    let shipped: ShippedPlan = from_json(plan)?;
    let (is_map, index) = (assignment.kind == TaskKind::Map, assignment.index);
    let plan = plan_of(job, settings, &shipped, is_map.then_some(index))?;
    let mut run = Run::start(job, settings, settings.reducers, None);
    let storage = run.context.storage.clone();
    run.pin(&plan.files());
    let (counters, ()) = run.serve(assignment, |run, task| {
        if is_map {
            let total = plan.splits[index].chunks.iter().map(|chunk| chunk.length).sum();
            let (meter, before) = (storage.clone(), storage.bytes_read());
            settings.progress.start("map", Some(total), move || meter.bytes_read() - before);
        }
        if is_map && task.reducers() > 0 {
            return run.map_for_shuffle(&plan, task, shipped.split_points, shuffle);
        }
        let destination = match job.destination {
            Destination::Nowhere => Destination::Nowhere,
            _ => Destination::Folder(assignment.output.clone()),
        };
        let options = OutputOptions { no_success_marker: true, ..OutputOptions::default() };
        let staged = destination.stage(&*job.format, &storage, &options)?;
        let part = match is_map {
            true => write_split(job, &plan, task, &staged)?.product,
            false => run.reduce_shuffled(task, shuffle, &staged)?,
        };
        part.commit()?;
        staged.commit()
    })?;
    Ok(counters)
}

/// A plan in which only the split `map` has its chunks and files.
fn plan_of(
    job: &RawJob,
    settings: &JobSettings,
    shipped: &ShippedPlan,
    map: Option<usize>,
) -> Result<Plan> {
    let mut plan = Plan::default();
    let unlisted =
        |(input, _): &(Input, _)| Listed { files: Vec::new(), format: input.format(settings) };
    plan.inputs.extend(job.inputs.iter().map(unlisted));
    for (index, &(input, ref pieces)) in shipped.splits.iter().enumerate() {
        let mut split = MapSplit { input, chunks: Vec::new(), has_stream: false };
        for piece in pieces.iter().filter(|_| map == Some(index)) {
            let (chunk, file) = piece.find(&settings.storage)?;
            split.chunks.push(chunk);
            plan.inputs[input].files.push(file);
        }
        plan.splits.push(split);
    }
    Ok(plan)
}

pub(super) fn to_json(value: &impl Serialize) -> Result<String> {
    serde_json::to_string(value).map_err(Error::invalid)
}

pub(super) fn from_json<T: DeserializeOwned>(json: &str) -> Result<T> {
    serde_json::from_str(json).map_err(Error::invalid)
}
