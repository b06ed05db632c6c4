//! Which bytes of a partition's sources are in finished units, and which are left.

use std::collections::HashMap;

use seqmill_dataset::DataFile;

use super::manifest::Source;

/// A range of a listed file. It is far smaller than a copy of the file's description.
#[derive(Clone, Copy)]
pub(super) struct Piece<'a> {
    pub file: &'a DataFile,
    pub start: u64,
    pub length: u64,
}

impl<'a> Piece<'a> {
    /// The split of `file`, or all of it.
    pub fn new(file: &'a DataFile, split: Option<(u64, u64)>) -> Self {
        let (start, length) = split.unwrap_or((0, file.info.length));
        Self { file, start, length }
    }
}

/// The start and end of each range that is taken, by the path of its file.
#[derive(Default)]
pub(super) struct Coverage<'a>(HashMap<&'a str, Vec<(u64, u64)>>);

impl<'a> Coverage<'a> {
    /// Takes these ranges, unless some of their bytes are taken already.
    pub fn claim(&mut self, sources: &'a [Source]) -> bool {
        let is_free = |source: &Source| {
            let (start, end) = (source.start, source.start.saturating_add(source.length));
            self.taken(&source.path).iter().all(|&(from, to)| to <= start || end <= from)
        };
        if !sources.iter().all(is_free) {
            return false;
        }
        for Source { path, start, length, .. } in sources {
            let taken = self.0.entry(path).or_insert_with(|| Vec::with_capacity(1));
            let range = (*start, start.saturating_add(*length));
            taken.insert(taken.partition_point(|&other| other < range), range);
        }
        true
    }

    /// What is left of a piece of the file that has this path.
    pub fn gaps_in<'b>(&self, piece: Piece<'b>, path: &str) -> Vec<Piece<'b>> {
        let (mut start, end, mut gaps) = (piece.start, piece.start + piece.length, Vec::new());
        for &(from, to) in self.taken(path).iter().chain(&[(end, end)]) {
            if start < from.min(end) {
                gaps.push(Piece { start, length: from.min(end) - start, ..piece });
            }
            start = start.max(to);
        }
        gaps
    }

    fn taken(&self, path: &str) -> &[(u64, u64)] {
        self.0.get(path).map_or(&[], Vec::as_slice)
    }
}
