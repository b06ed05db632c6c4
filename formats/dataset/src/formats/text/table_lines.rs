//! The lines of a table's text file.

use std::collections::VecDeque;

use seqmill_core::{Record, RecordSource, Result};
use seqmill_hive::Table;
use seqmill_split::{Chunk, Lines};

use crate::DataFile;

const OFFSET_SIZE: usize = size_of::<u64>();

/// A text file's rows as Text values, without the table's header and footer lines.
pub(super) struct TableLines {
    lines: Lines,
    header: u64,
    footer: u64,
    /// How much of a line's offset is given as its key: all or nothing.
    key_size: usize,
    /// The latest lines, which are rows only once enough others have followed.
    held: VecDeque<Vec<u8>>,
    given: Vec<u8>,
}

impl TableLines {
    pub fn open(
        table: &Table,
        file: &DataFile,
        has_offsets: bool,
        lines: impl FnOnce(&Chunk) -> Result<Lines>,
    ) -> Result<Self> {
        let (header, footer, chunk) = (table.header_lines(), table.footer_lines(), file.chunk());
        // Only a reader that starts at the top can count lines, so the first split takes them all.
        let chunk = match (header > 1 || footer > 0, chunk.start) {
            (false, _) => chunk,
            (true, 0) if chunk.end() > 0 => Chunk::whole(&file.info),
            (true, _) => Chunk::new(chunk.path, 0, 0),
        };
        let header = if chunk.start == 0 { header } else { 0 };
        let (lines, key_size) = (lines(&chunk)?, if has_offsets { OFFSET_SIZE } else { 0 });
        Ok(Self { lines, header, footer, key_size, held: VecDeque::new(), given: Vec::new() })
    }
}

impl RecordSource for TableLines {
    #[inline]
    fn next_record(&mut self) -> Result<Option<Record<'_>>> {
        while self.header > 0 && self.lines.next_line()?.is_some() {
            self.header -= 1;
        }
        if self.footer == 0 {
            return Ok(self
                .lines
                .next_record()?
                .map(|line| Record::new(&line.key[..self.key_size], line.value)));
        }
        while self.held.len() as u64 <= self.footer {
            let Some(line) = self.lines.next_record()? else { return Ok(None) };
            self.held.push_back([line.key, line.value].concat());
        }
        self.given = self.held.pop_front().unwrap_or_default();
        Ok(Some(Record::new(&self.given[..self.key_size], &self.given[OFFSET_SIZE..])))
    }
}
