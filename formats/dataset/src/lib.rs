#![doc = include_str!("../README.md")]
//!
//! A [`Dataset`] decides once which files belong to an input, with their format, classes, metadata
//! and partition values. It [scans](Dataset::scan) them on all cores and in order, as records or
//! Arrow batches, and [writes](Dataset::write_to) them as a file or as a partitioned folder. Each format
//! is a [`FileFormat`], and you can [register](Format::register) one of your own.
#![forbid(unsafe_code)]
#![cfg_attr(
    not(feature = "arrow"),
    expect(
        dead_code,
        irrefutable_let_patterns,
        unreachable_patterns,
        reason = "every item is then a record"
    )
)]

mod bridge;
mod compression;
mod dataset;
mod ddl;
mod formats;
mod governed;
mod identify;
mod in_use;
mod key_order;
mod listing;
mod options;
mod partition;
mod pieces;
mod progress;
mod scan;
mod sink;
mod source;

#[cfg(feature = "arrow")]
pub use bridge::BatchStream;
pub use bridge::{LineStyle, RowDecoder};
pub use compression::CompressionChoice;
pub use dataset::{DataFile, Dataset};
pub use ddl::read_ddl;
#[cfg(feature = "arrow")]
pub use formats::SuppliedBatches;
pub use formats::{About, FileFormat, FileInput, Format, Holds, JsonStyle, Salvaged};
pub use options::{Decoding, FolderOptions, PairOptions, ReadOptions, Selection, class_named};
pub use partition::Partition;
pub use progress::{Progress, Stage};
pub use scan::{Failure, Item, Opened, Pulled, Step};
#[cfg(feature = "arrow")]
pub use seqmill_arrow::{TimestampUnit, csv::EmptyRows};
pub use sink::{
    ByteStream, Committer, Contents, Creator, Draft, FilePlan, Output, OutputStream, Receipt, Sink,
    Summary, WriteOptions, Writing,
};
pub use source::Source;

// What the runner and the commands share with this crate, and users have no need of.
#[doc(hidden)]
pub use self::{
    bridge::{LineFormatter, PrintedLines},
    identify::{Identity, guarded},
    key_order::{OrderFor, key_order},
    pieces::gather,
    scan::spread,
    sink::{RecordWriter, refuse_unheeded},
};
