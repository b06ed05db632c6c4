use std::fs::File;
use std::io;
use std::sync::Arc;

use seqmill_core::{Error, KIB, MIB, Resources, Result};
use seqmill_split::{Chunk, InputFormat, PlanOptions, join_neighbours};
use seqmill_storage::{FileInfo, OutputOptions, Scratch, ScratchFolder, Storage};

use crate::JobSettings;
use crate::{RawJob, Splitting};

const LARGEST_SPLIT: u64 = 128 * MIB as u64;
const SMALLEST_SPLIT: u64 = 256 * KIB as u64;
/// Enough that one slow task does not leave the other threads idle for long.
const TASKS_PER_THREAD: u64 = 4;

/// A job's inputs, and the splits of its map tasks in input order.
#[derive(Default)]
pub(super) struct Plan {
    pub inputs: Vec<Listed>,
    pub splits: Vec<MapSplit>,
    spooled: Vec<ScratchFolder>,
}

pub(super) struct Listed {
    pub files: Vec<FileInfo>,
    pub format: Arc<dyn InputFormat>,
}

pub(super) struct MapSplit {
    /// Which of the job's inputs it is from.
    pub input: usize,
    pub chunks: Vec<Chunk>,
    /// Whether it cannot be read a second time.
    pub has_stream: bool,
}

impl Plan {
    pub fn list(job: &RawJob, settings: &JobSettings) -> Result<Self> {
        let inputs = job.inputs.iter().map(|(input, _)| {
            Ok(Listed { files: input.list(settings)?, format: input.format(settings) })
        });
        Ok(Self { inputs: inputs.collect::<Result<_>>()?, splits: Vec::new(), spooled: Vec::new() })
    }

    pub fn files(&self) -> Vec<FileInfo> {
        self.inputs.iter().flat_map(|input| input.files.iter().cloned()).collect()
    }

    /// How to stage an output so that it replaces nothing that the job reads.
    pub fn output_options(&self, job: &RawJob, settings: &JobSettings) -> OutputOptions {
        let mut inputs: Vec<_> = self.files().into_iter().map(|file| file.path).collect();
        inputs.extend(job.side_inputs.iter().chain(&settings.partition_file).cloned());
        OutputOptions { overwrite: settings.write.overwrite, inputs, ..OutputOptions::default() }
    }

    /// Copies each pipe to a temporary file, so that it can be sampled and then read.
    pub fn spool_streams(&mut self, storage: &Storage, scratch: &Scratch) -> Result<()> {
        for file in
            self.inputs.iter_mut().flat_map(|input| &mut input.files).filter(|file| file.is_stream)
        {
            let folder = scratch.create_folder()?;
            // The name keeps its extension, which chooses the codec.
            let copy = folder.path().join(file.path.file_name().unwrap_or("input".as_ref()));
            let mut stream = io::BufReader::with_capacity(MIB, storage.open(&file.path)?);
            let length = File::create(&copy).and_then(|mut out| io::copy(&mut stream, &mut out));
            *file =
                FileInfo::new(&copy, length.map_err(|error| Error::from(error).in_file(&copy))?);
            self.spooled.push(folder);
        }
        Ok(())
    }

    /// Checks each file's classes, and makes the splits.
    pub fn cut(
        &mut self,
        job: &RawJob,
        settings: &JobSettings,
        storage: &Storage,
        resources: &Resources,
    ) -> Result<()> {
        let total: u64 =
            self.inputs.iter().flat_map(|input| &input.files).map(|file| file.length).sum();
        let size = match job.splitting {
            Splitting::Balanced if settings.executor.is_remote() => {
                block_size(&self.files(), settings)
            }
            Splitting::Balanced => balanced_size(total, settings, resources.pool.threads()),
            Splitting::Hinted(maps) => (total / maps.max(1)).max(1),
        };
        let options = PlanOptions { max_size: Some(size), ..settings.plan.clone() };
        for (index, (Listed { files, format }, (_, mapper))) in
            self.inputs.iter().zip(&job.inputs).enumerate()
        {
            for file in files {
                let classes = format.classes(file, storage, resources)?;
                mapper.accept(&classes).map_err(|error| error.in_file(&file.path))?;
            }
            let mut splits = format.plan(files, &options, storage)?;
            if job.splitting == Splitting::Balanced && format.combines() {
                splits = join_neighbours(splits, size);
            }
            let streams: Vec<_> =
                files.iter().filter(|file| file.is_stream).map(|file| &file.path).collect();
            self.splits.extend(splits.into_iter().map(|split| MapSplit {
                input: index,
                has_stream: split.chunks.iter().any(|chunk| streams.contains(&&chunk.path)),
                chunks: split.chunks,
            }));
        }
        Ok(())
    }
}

/// The size that was asked for, or else a block, since a remote task takes seconds to start.
fn block_size(files: &[FileInfo], settings: &JobSettings) -> u64 {
    let largest = files.iter().map(|file| file.block_size).max();
    asked_size(settings).or(largest).unwrap_or(LARGEST_SPLIT)
}

fn asked_size(settings: &JobSettings) -> Option<u64> {
    [settings.plan.max_size, settings.plan.block_size].into_iter().flatten().min()
}

/// The size that was asked for, or else one that gives each thread the same number of tasks.
fn balanced_size(total: u64, settings: &JobSettings, threads: usize) -> u64 {
    asked_size(settings).unwrap_or_else(|| {
        // Salting cannot cut within the one record that a task's combiner makes of a key.
        let for_salt = if settings.salt { 4 * settings.reducers as u64 } else { 0 };
        let threads = threads as u64;
        let tasks = total.div_ceil(LARGEST_SPLIT).max(TASKS_PER_THREAD * threads).max(for_salt);
        total.div_ceil(tasks.next_multiple_of(threads)).max(SMALLEST_SPLIT)
    })
}
