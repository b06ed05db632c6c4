use seqmill_core::{Classes, Error, Resources, Result};
use seqmill_storage::{FileInfo, Storage};

use super::content::{self, SAMPLE};
use super::open::Span;
use crate::{Chunk, InputFormat, PlanOptions, Records, Split, TextFormat};

/// NLineInputFormat: the records of [`TextFormat`], with a fixed number of lines in each split.
///
/// Planning reads the files, which cannot be compressed. A line belongs to the chunk in which it
/// starts.
#[derive(Clone, Debug)]
pub struct NLineFormat {
    /// How lines are read.
    pub text: TextFormat,
    /// The lines in a split: 1 unless changed.
    pub lines: u64,
}

impl Default for NLineFormat {
    fn default() -> Self {
        Self { text: TextFormat::default(), lines: 1 }
    }
}

impl NLineFormat {
    fn cut(&self, file: &FileInfo, storage: &Storage, splits: &mut Vec<Split>) -> Result<()> {
        if file.is_stream {
            return Err(cannot_cut("a pipe").with_hint("save it as a file first"));
        }
        let sample = storage.peek(&file.path, SAMPLE)?;
        if let Some(codec) = content::codec_of(&file.path, &sample, Some(file.length))? {
            return Err(cannot_cut(&format!("{codec} data")).with_hint("decompress it first"));
        }
        let mut lines = self.text.lines(&Chunk::whole(file), storage, &Resources::default())?;
        let (mut start, mut count) = (0, 0);
        while let Some((offset, _)) = lines.next_line()? {
            if count == self.lines {
                splits.push(Chunk::of(file, start, offset - start).into());
                (start, count) = (offset, 0);
            }
            count += 1;
        }
        if count > 0 {
            splits.push(Chunk::of(file, start, file.length.saturating_sub(start)).into());
        }
        Ok(())
    }
}

fn cannot_cut(what: &str) -> Error {
    Error::invalid(format_args!("{what} cannot be cut into splits of a number of lines"))
}

impl InputFormat for NLineFormat {
    fn classes(&self, file: &FileInfo, storage: &Storage, with: &Resources) -> Result<Classes> {
        self.text.classes(file, storage, with)
    }

    fn read(&self, chunk: &Chunk, storage: &Storage, with: &Resources) -> Result<Records> {
        let reach = self.text.ending()?.reach() as u64;
        let [start, end] = [chunk.start, chunk.end()].map(|edge| edge.saturating_sub(reach));
        let span = Span { start, end, ..Span::of(chunk) };
        Ok(Box::new(self.text.lines_in(chunk, span, storage, with)?))
    }

    fn why_whole(&self, file: &FileInfo, storage: &Storage) -> Result<Option<String>> {
        self.text.why_whole(file, storage)
    }

    fn combines(&self) -> bool {
        false
    }

    fn plan(&self, files: &[FileInfo], _: &PlanOptions, storage: &Storage) -> Result<Vec<Split>> {
        if self.lines == 0 {
            return Err(Error::usage("a split must have at least one line"));
        }
        if self.text.ending()?.overlaps_itself() {
            return Err(cannot_cut("text whose delimiter can overlap itself"));
        }
        let mut splits = Vec::new();
        for file in files {
            self.cut(file, storage, &mut splits).map_err(|error| error.in_file(&file.path))?;
        }
        Ok(splits)
    }
}
