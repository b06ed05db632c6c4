#![doc = include_str!("../README.md")]

mod aggregate;
mod classes;
mod formats;
mod key_fields;
mod process;
mod protocol;
mod settings;
mod shuffle;
mod stages;
mod tally;

use std::path::PathBuf;
use std::sync::Arc;

use seqmill_core::Result;
use seqmill_writable::Text;

use self::classes::Step;
use self::formats::Source;
use self::process::Workplace;
use self::shuffle::Shuffle;
use self::stages::Stages;
use seqmill_job::{Destination, JobSettings, PartNames, RawJob, RecordType, Splitting};

pub use process::Orphans;
pub use settings::{PipeSettings, Protocol, StreamingSettings};

/// The arguments of `hadoop-streaming.jar`. Its properties are in [`StreamingSettings`].
#[derive(Clone, Debug, Default)]
pub struct Streaming {
    /// Files, folders and globs.
    pub inputs: Vec<PathBuf>,
    /// The folder to make.
    pub output: PathBuf,
    /// A command. Without one, records pass unchanged.
    pub mapper: Option<String>,
    /// A command that shrinks what the mapper prints.
    pub combiner: Option<String>,
    /// A command, `aggregate`, or `NONE` for no sort at all. Without one, records pass unchanged.
    pub reducer: Option<String>,
    /// One of Hadoop's classes. Without one, the files' first bytes choose text or SequenceFiles.
    pub input_format: Option<String>,
    /// One of Hadoop's classes, or a format such as `json`. By default, text, unless the output's name
    /// promises a binary format.
    pub output_format: Option<String>,
    /// One of Hadoop's classes. HashPartitioner by default.
    pub partitioner: Option<String>,
    /// Whether a task with no records writes no part.
    pub lazy_output: bool,
    /// What each command finds in its working folder, as `PATH` or `PATH#NAME`.
    pub files: Vec<String>,
    /// Tar or zip archives that it finds there unpacked, named in the same way.
    pub archives: Vec<String>,
    /// Variables for the commands.
    pub environment: Vec<(String, String)>,
    /// Whether a command may succeed without reading all its input, as `head` does.
    pub allow_unread_input: bool,
    /// Whether all that the commands say on standard error is logged, and not just kept for errors.
    pub verbose: bool,
}

impl Streaming {
    /// The job, which must be run with these `settings`. A reducer of `NONE` changes them, and so
    /// does a codec in the output's name.
    pub fn job(&self, options: &StreamingSettings, settings: &mut JobSettings) -> Result<RawJob> {
        if self.reducer.as_deref() == Some("NONE") {
            settings.reducers = 0;
        }
        let shuffles = settings.reducers != 0;
        let mapper = Step::mapper(self.mapper.as_deref())?;
        let reducer = Step::reducer(self.reducer.as_deref().filter(|_| shuffles))?;
        let combiner = match reducer {
            Step::Aggregate => Step::Aggregate,
            _ => Step::reducer(self.combiner.as_deref().filter(|_| shuffles))?,
        };
        let last_pipe =
            reducer.command().map(|_| &options.reduce).or(mapper.command().map(|_| &options.map));
        let is_printed = last_pipe.is_some_and(|pipe| {
            pipe.output == Protocol::Text
                && pipe.output_separator == settings.write.pair_separator()
        });
        let mapper_prints_lines = mapper.command().is_some()
            && matches!(options.map.output, Protocol::Text | Protocol::KeyOnlyText);
        let mut job = RawJob::new(
            RecordType::of::<Text, Text>(),
            Destination::Folder(self.output.clone()),
            formats::Output::new(self, is_printed, settings)?,
        );
        let commands = [&mapper, &combiner, &reducer].into_iter().filter_map(Step::command);
        let workplace = Arc::new(Workplace::prepare(self, commands, settings)?);
        job.side_inputs.clone_from(&workplace.sources);
        let stages = Stages { streaming: self, workplace, options, settings, mapper_prints_lines };

        let source = Source::new(self.input_format.as_deref(), &self.inputs, settings)?;
        let (mapper, mapped) = stages.mapper(mapper, &source)?;
        let shuffle = Shuffle::new(&mapped, options, settings)?;
        job.inputs.push((source.into_input(), shuffle.mapper(mapper)));
        job.splitting = Splitting::Hinted(options.maps);
        job.part_names = PartNames::OldApi;
        job.mapped = shuffle.records();
        if shuffles {
            job.partitioning =
                shuffle.partitioning(self.partitioner.as_deref(), options, settings)?;
            job.combiner = stages.combiner(combiner, &mapped)?.map(|step| shuffle.combiner(step));
            let (reducer, reduced) = stages.reducer(reducer, &mapped)?;
            (job.reducer, job.reduced) = (shuffle.reducer(reducer), reduced);
        }
        Ok(job)
    }
}
