#![doc = include_str!("../README.md")]
//!
//! [`Job`] takes typed mappers and reducers. Under it, [`RawJob`] takes ones that work on
//! serialized bytes, for when the classes are known only at run time. [`Units`] are work that is
//! not made of records. [`JobSettings::executor`] chooses where the tasks run.

pub mod counters;
pub mod executor;
mod input;
mod output;
mod partition;
mod properties;
mod raw;
mod reduce_input;
mod report;
mod run;
mod settings;
mod skew;
mod split_points;
mod summary;
mod task;
mod typed;

pub use counters::Counters;
pub use executor::{Executor, Threads};
pub use input::{Input, MapInput};
pub use output::{
    Destination, FileOutput, MapFileOutput, MultipleOutput, NullOutput, OutputFormat, Part,
    PartFile, PartNames, PartWriter, SequenceFileOutput, TextOutput,
};
pub use partition::{Partitioning, RawPartitioner, Router};
pub use properties::Properties;
pub use raw::{Identity, RawCombiner, RawJob, RawMapper, RawReducer, RecordType, Splitting};
pub use reduce_input::ReduceInput;
pub use report::{PhaseReport, Report, Size, TaskReport};
pub use run::Units;
pub use settings::JobSettings;
pub use skew::{HotKey, Skew};
pub use task::{Task, TaskKind};
pub use typed::{Context, Job, Mapper, Partitioner, Reducer, Values};
