//! Listing, checksummed reading, scratch files and atomic output for Hadoop's files.
//!
//! A [`Storage`] takes every location as a [`Path`](std::path::Path), with `-` for standard input
//! or output. What it writes appears whole or not at all, and what it reads is checked against
//! Hadoop's `.crc` sidecar if there is one. The features `hdfs` and `s3` add `hdfs://`, `s3://` and
//! `s3a://` URLs, and `glob`, which is on by default, adds patterns such as `part-*`. Every call
//! blocks, so none belongs on an asynchronous runtime's own threads.
//!
//! ```
//! use std::io::{Read, Write};
//! use seqmill_storage::{ListOptions, OutputOptions, Storage};
//!
//! # let folder = tempfile::tempdir()?;
//! # let folder = folder.path().to_owned();
//! let storage = Storage::default();
//! let options = OutputOptions { crc: true, ..OutputOptions::default() };
//! let mut output = storage.stage_file(&folder.join("greeting"), &options)?;
//! output.write_all(b"hello\n")?;
//! output.commit()?;
//!
//! let files = storage.list(&[folder], &ListOptions::default())?;
//! let mut text = String::new();
//! storage.open(&files[0].path)?.read_to_string(&mut text)?;
//! assert_eq!(text, "hello\n");
//! # Ok::<(), seqmill_core::Error>(())
//! ```

mod glob;
mod input;
mod list;
mod lock;
mod output;
mod platform;
#[cfg(any(feature = "hdfs", feature = "s3"))]
mod remote;
mod scratch;
mod sidecar;
mod storage;
pub mod store;
mod work;

pub use input::{Audit, InputFile};
pub use list::{FileInfo, FolderRules, ListOptions};
pub use output::{
    AppendFile, Attempt, OutputExists, OutputFile, OutputOptions, Overlap, StagedFile,
    StagedFolder, require_apart,
};
pub use scratch::{Scratch, ScratchFile, ScratchFolder, ScratchWriter};
pub use sidecar::sidecar_path;
pub use storage::{Storage, is_standard_stream};
pub use store::faults::{Faults, Operation};
pub use work::is_work_folder;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
