#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod admission;
mod block;
mod builder;
mod compression;
mod decode;
mod encode;
mod files;
mod frames;
mod header;
mod identify;
pub mod mapfile;
mod output;
mod packer;
mod pipeline;
pub mod rc_body;
mod reader;
mod salvage;
mod scan;
mod shape;
mod stored_values;
mod stretches;
mod typed;
mod verify;
mod window;
mod writer;

pub use builder::WriterBuilder;
pub use compression::{Compression, Layout};
pub use files::NamedFile;
pub use header::{Header, Metadata};
pub use identify::{is_rc_file, is_sequence_file};
pub use reader::{Position, Reader};
pub use salvage::{Found, Loss, SalvageOptions, salvage};
pub use stored_values::{StoredValueReader, StoredValueWriter};
pub use stretches::Stretch;
pub use typed::{TypedWriter, classes_of};
pub use verify::{Protection, Verdict};
pub use writer::{WriteOptions, Writer};

pub use seqmill_codec::Codec;
pub use seqmill_core::{Error, Result};

/// What a program needs to keep its own types in files.
pub mod prelude {
    pub use seqmill_codec::Codec;
    pub use seqmill_writable::prelude::*;

    pub use crate::mapfile::{MapReader, MapWriter};
    pub use crate::{Compression, Reader, TypedWriter};
}
