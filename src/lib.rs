//! Hadoop's files and MapReduce jobs, with no JVM.

pub mod cat;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
pub mod convert;
pub mod dump;
pub mod job;
#[cfg(feature = "parquet")]
pub mod migrate;
pub mod pack;
pub mod pieces;
pub mod prelude;
mod repair;
#[cfg(feature = "parquet")]
mod row_digest;
mod settings;
pub mod sort;

#[cfg(feature = "parquet")]
pub use seqmill_arrow as arrow;
pub use seqmill_codec as codec;
pub use seqmill_core::*;
pub use seqmill_dataset as dataset;
pub use seqmill_dataset::{CompressionChoice, Progress, Stage};
pub use seqmill_hive as hive;
pub use seqmill_job::Properties;
pub use seqmill_payloads as payloads;
pub use seqmill_schema as schema;
pub use seqmill_spill as spill;
pub use seqmill_split as split;
pub use seqmill_storage as storage;
pub use seqmill_streaming as streaming;
pub use seqmill_streaming::{PipeSettings, Protocol, StreamingSettings};
pub use seqmill_writable as writable;
pub use seqmill_yarn as yarn;
pub use settings::{Settings, Topic};

/// SequenceFiles and MapFiles: all of [`seqmill_seqfile`], and their repair.
pub mod seqfile {
    pub use seqmill_seqfile::*;

    pub use crate::repair::{RepairOptions, Repaired, repair, repair_all};
}

/// Runs the Rust examples of the README and the manual. The tutorial is part of [`prelude`].
#[cfg(doctest)]
mod pages {
    #[doc = include_str!("../README.md")]
    struct Readme;
    #[doc = include_str!("../docs/cluster.md")]
    struct Cluster;
    #[doc = include_str!("../docs/jobs.md")]
    struct Jobs;
    #[doc = include_str!("../docs/sorter.md")]
    struct Sorter;
    #[doc = include_str!("../docs/types.md")]
    struct Types;
}
