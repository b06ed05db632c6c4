//! Which bytes of a partition's sources are in finished units, and which are left.

use std::collections::HashMap;

use seqmill_dataset::DataFile;

use super::manifest::Source;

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

    /// What is left of a file, or of its split, that has this path.
    pub fn gaps_in(&self, piece: &DataFile, path: &str) -> Vec<DataFile> {
        let (mut start, length) = piece.split.unwrap_or((0, piece.info.length));
        let (end, mut gaps) = (start + length, Vec::new());
        for &(from, to) in self.taken(path).iter().chain(&[(end, end)]) {
            if start < from.min(end) {
                let split = Some((start, from.min(end) - start));
                gaps.push(piece.with_split(split.filter(|&it| it != (0, piece.info.length))));
            }
            start = start.max(to);
        }
        gaps
    }

    fn taken(&self, path: &str) -> &[(u64, u64)] {
        self.0.get(path).map_or(&[], Vec::as_slice)
    }
}
