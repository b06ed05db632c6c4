//! Packs many small files into one SequenceFile or MapFile, and restores them.
//!
//! Each file is one record: its relative path as Text, and its content as BytesWritable.
//!
//! ```
//! use seqmill::Settings;
//! use seqmill::pack::{PackOptions, pack, unpack};
//!
//! # let folder = tempfile::tempdir()?;
//! # let [notes, packed, copy] = ["notes", "notes.seq", "copy"].map(|name| folder.path().join(name));
//! # std::fs::create_dir(&notes)?;
//! std::fs::write(notes.join("todo.txt"), "tidy up")?;
//! let settings = Settings::default();
//! assert_eq!(pack(&notes, &packed, &PackOptions::default(), &settings)?.files, 1);
//!
//! unpack(&[packed], &copy, &[], &settings)?;
//! assert_eq!(std::fs::read(copy.join("todo.txt"))?, b"tidy up");
//! # Ok::<(), seqmill::Error>(())
//! ```

mod members;
mod selection;
mod tar;
mod tree;
mod unpack;

use std::path::Path;

use seqmill_core::{Error, Record, Resources, Result, copy};
use seqmill_dataset::{Contents, FilePlan, Format, Output, WriteOptions};
use seqmill_seqfile::{Metadata, classes_of};
use seqmill_spill::{SortOptions, Sorter};
use seqmill_storage::store::Kind;
use seqmill_storage::{FileInfo, Storage};
use seqmill_writable::{Bytes, Framing, KeyOrder, Text};

use crate::Settings;
use members::Members;
use tree::Tree;
pub use unpack::unpack;

/// The order of Text keys.
const NAME_ORDER: KeyOrder = KeyOrder::Bytes(Framing::VInt);

/// What sort of pack to make.
#[derive(Clone, Debug, Default)]
pub struct PackOptions {
    /// Makes a MapFile, from which single files can be fetched by name. So does an output named `.map`.
    pub map_file: bool,
    /// Makes a folder of parts, each of about this many bytes as it is stored.
    pub part_size: Option<u64>,
    /// Leaves out with a warning what a pack cannot hold, which is otherwise an error.
    pub skip_unsupported: bool,
}

/// What was packed or unpacked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Summary {
    /// The number of files.
    pub files: u64,
    /// The bytes of their contents.
    pub bytes: u64,
    /// The number of links, devices and oversized files that were left out.
    pub skipped: u64,
}

/// Packs a folder tree in name order, or a tar file in its own order. `-` is a tar stream.
pub fn pack(
    input: &Path,
    output: &Path,
    options: &PackOptions,
    settings: &Settings,
) -> Result<Summary> {
    let storage = settings.storage.with_cancel(settings.resources.cancel.clone());
    let mut members = Members::new(input, options, settings.resources.limits);
    let status = storage.status(input)?;
    if status.is_some_and(|status| status.kind == Kind::Folder) {
        let tree = Tree::walk(&storage, input, &mut members)?;
        let mut out =
            stage(&storage, output, tree.files(), options, settings, &settings.resources)?;
        settings.progress.start_reading("packing", &storage, tree.files());
        tree.pack(&storage, &mut members, &mut *out)?;
        out.commit()?;
    } else {
        let length = status.filter(|status| status.kind == Kind::File).map(|status| status.length);
        let file =
            FileInfo { is_stream: length.is_none(), ..FileInfo::new(input, length.unwrap_or(0)) };
        pack_tar(&storage, file, output, options, settings, &mut members)?;
    }
    Ok(members.summary)
}

impl PackOptions {
    fn format(&self, output: &Path) -> Result<Format> {
        let named = Format::for_output(output, None)?;
        let made = if self.map_file {
            Format::MapFile
        } else {
            named.filter(|it| it.is_records()).unwrap_or(Format::Seq)
        };
        match named.filter(|&named| named != made) {
            None => Ok(made),
            Some(named) => {
                let message = format!("the extension means {named}, but this pack is {made}");
                Err(Error::usage(message).in_file(output))
            }
        }
    }
}

fn stage(
    storage: &Storage,
    path: &Path,
    inputs: &[FileInfo],
    options: &PackOptions,
    settings: &Settings,
    resources: &Resources,
) -> Result<Output> {
    let writing = WriteOptions {
        part_size: options.part_size,
        ..settings.write_options(path, options.format(path)?)
    };
    let contents = Contents::Records {
        classes: classes_of::<Text, Bytes>(),
        metadata: Metadata::new(),
        order: Some(NAME_ORDER),
    };
    let inputs = inputs.iter().map(|file| file.path.clone()).collect();
    Output::stage(path, FilePlan::new(&writing, None, contents)?, inputs, storage, resources)
}

fn pack_tar(
    storage: &Storage,
    file: FileInfo,
    output: &Path,
    options: &PackOptions,
    settings: &Settings,
    members: &mut Members,
) -> Result<()> {
    let files = [file];
    // The decoder, the sorter and the writer each get a share.
    let memory = settings.resources.memory;
    let resources = settings.resources.with_memory(memory / 4);
    let mut out = stage(storage, output, &files, options, settings, &resources)?;
    settings.progress.start_reading("packing", storage, &files);
    let archive = tar::open(storage, &files[0].path, &resources)?;
    if options.format(output)? == Format::MapFile {
        let sorting = SortOptions { order: NAME_ORDER, ..settings.sort.clone() };
        let mut sorter =
            Sorter::new(sorting, settings.scratch(output), &resources.with_memory(memory / 2))?;
        tar::pack(archive, members, &mut |record: Record| sorter.push(0, record))?;
        copy(&mut sorter.finish()?.merge(0)?, &mut *out)?;
    } else {
        tar::pack(archive, members, &mut *out)?;
    }
    out.commit().map(drop)
}
