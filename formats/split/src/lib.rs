//! Hadoop's input formats: plan splits, combine small files, and read one split.
//!
//! An [`InputFormat`] cuts files into [`Chunk`]s by their sizes alone. Its reader then gives each
//! record to exactly one chunk, wherever the cuts fall.
//!
//! ```
//! use seqmill_core::Resources;
//! use seqmill_split::{InputFormat, PlanOptions, TextFormat};
//! use seqmill_storage::Storage;
//!
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("in.txt");
//! std::fs::write(&path, "one\ntwo\nthree\n")?;
//! let (format, storage) = (TextFormat::default(), Storage::default());
//! let files = storage.list(&[path], &Default::default())?;
//! let options = PlanOptions { max_size: Some(6), ..PlanOptions::default() };
//!
//! let mut counts = Vec::new();
//! for split in format.plan(&files, &options, &storage)? {
//!     let mut lines = format.lines(&split.chunks[0], &storage, &Resources::default())?;
//!     let mut count = 0;
//!     while lines.next_line()?.is_some() {
//!         count += 1;
//!     }
//!     counts.push(count);
//! }
//! assert_eq!(counts, [2, 1, 0]);
//! # Ok::<(), seqmill_core::Error>(())
//! ```
#![forbid(unsafe_code)]

mod combine;
mod format;
mod lzo_index;
mod plan;
mod sequence;
mod text;
mod whole_file;

pub use combine::{BlockLocation, CombinePlanner, Replica};
pub use format::{InputFormat, Records};
pub use lzo_index::write_lzo_index;
pub use plan::{Chunk, PlanOptions, Split, join_neighbours};
pub use sequence::{SequenceFileAsBinary, SequenceFileAsText, SequenceFileFormat};
pub use text::{KeyValueFormat, Lines, NLineFormat, TextFormat, codec_of};
pub use whole_file::WholeFileFormat;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
