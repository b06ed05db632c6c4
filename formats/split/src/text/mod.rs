//! Text, through any codec.

mod content;
mod ending;
mod key_value;
mod lines;
mod n_line;
mod open;
mod supply;

use std::io::Read;
use std::path::Path;

use seqmill_codec::Codec;
use seqmill_core::{Classes, Resources, Result};
use seqmill_storage::{FileInfo, Storage};
use seqmill_writable::{Text, Writable};

use crate::{Chunk, InputFormat, Records, lzo_index};
pub use content::codec_of;
use ending::Ending;
pub use key_value::KeyValueFormat;
pub use lines::Lines;
pub use n_line::NLineFormat;

type NameOfFormat = fn(&[u8]) -> Option<&'static str>;

/// TextInputFormat: a line's offset as a LongWritable, and the line as Text.
///
/// A file is decoded by the codec that its first bytes show, or else by the one that its extension
/// names. Of a file that cannot be split, the chunk at offset 0 gets every line.
#[derive(Clone, Debug, Default)]
pub struct TextFormat {
    /// What ends a line, instead of LF, CR and CRLF.
    pub delimiter: Option<Vec<u8>>,
    /// Leaves a UTF-8 byte order mark in the first line.
    pub keep_bom: bool,
    /// Skips, with a warning, each line of this many bytes or more, its ending included.
    pub max_line_length: Option<usize>,
    /// Nobody said that the files are text, so one that opens with zeros is taken for damaged.
    pub guessed: bool,
    /// Names the format of a file whose first bytes show that it is not text. Such a file is refused.
    pub other_format: Option<NameOfFormat>,
}

impl TextFormat {
    /// The lines that belong to `chunk`.
    pub fn lines(&self, chunk: &Chunk, storage: &Storage, resources: &Resources) -> Result<Lines> {
        self.lines_in(chunk, open::Span::of(chunk), storage, resources)
    }

    /// All the lines of `text`, which came from the file `path` and is already decompressed.
    pub fn lines_of(
        &self,
        text: impl Read + Send + 'static,
        path: &Path,
        resources: &Resources,
    ) -> Result<Lines> {
        let (span, supply) = (
            open::Span { start: 0, end: u64::MAX, is_first: true },
            supply::Bounded::new(text, u64::MAX),
        );
        Ok(Lines::new(self, self.ending()?, Box::new(supply), span, path, resources))
    }

    fn lines_in(
        &self,
        chunk: &Chunk,
        span: open::Span,
        storage: &Storage,
        resources: &Resources,
    ) -> Result<Lines> {
        let ending = self.ending()?;
        let supply = open::open(self, &chunk.path, span, storage, resources);
        let supply = supply.map_err(|error| error.in_file(&chunk.path))?;
        Ok(Lines::new(self, ending, supply, span, &chunk.path, resources))
    }

    fn ending(&self) -> Result<Ending> {
        Ending::new(self.delimiter.as_deref())
    }
}

impl InputFormat for TextFormat {
    fn classes(&self, _: &FileInfo, _: &Storage, _: &Resources) -> Result<Classes> {
        Ok(Classes::new(i64::CLASS, Text::CLASS))
    }

    fn read(&self, chunk: &Chunk, storage: &Storage, with: &Resources) -> Result<Records> {
        Ok(Box::new(self.lines(chunk, storage, with)?))
    }

    fn why_whole(&self, file: &FileInfo, storage: &Storage) -> Result<Option<String>> {
        if self.ending()?.overlaps_itself() {
            return Ok(Some("the delimiter can overlap itself".into()));
        }
        Ok(match Codec::from_path(&file.path) {
            None | Some(Codec::Bzip2) => None,
            Some(Codec::Lzop) => lzo_index::why_unusable(file, storage)?.map(String::from),
            Some(codec) => Some(format!("{codec} can be read only from its start")),
        })
    }
}
