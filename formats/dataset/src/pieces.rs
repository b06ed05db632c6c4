//! Cutting a dataset into pieces that can be read apart.

use seqmill_core::Result;

use crate::{DataFile, Dataset};

impl DataFile {
    /// The same file with another split, or whole.
    pub fn with_split(&self, split: Option<(u64, u64)>) -> Self {
        Self { split, ..self.clone() }
    }

    /// The stored bytes of the file, or of its split.
    pub fn length(&self) -> u64 {
        self.split.map_or(self.info.length, |(_, length)| length)
    }
}

impl Dataset {
    /// A file as equal splits of about `size` stored bytes, or whole if it cannot be split.
    pub fn cut(&self, file: &DataFile, size: u64) -> Result<Vec<DataFile>> {
        let length = file.info.length;
        let count = (length + size / 2) / size.max(1);
        if count < 2 || file.split.is_some() || !file.format.can_split(&self.input(file))? {
            return Ok(vec![file.clone()]);
        }
        let step = length.div_ceil(count);
        let piece =
            |start| DataFile { split: Some((start, step.min(length - start))), ..file.clone() };
        Ok((0..length).step_by(step as usize).map(piece).collect())
    }

    /// The files that have bytes, cut and [gathered](gather) into groups of about `size` stored bytes.
    pub fn groups(&self, size: u64) -> Result<Vec<Vec<DataFile>>> {
        let mut pieces = Vec::new();
        for file in self.files.iter().filter(|file| !file.is_blank) {
            pieces.extend(self.cut(file, size)?);
        }
        Ok(gather(pieces, size, |piece| (piece, piece.length())))
    }
}

/// Joins neighbouring pieces of one partition and format until they have three quarters of `size`
/// bytes. `describe` gives a piece's file and its length. Leaving out the pieces of whole groups does
/// not change the other groups.
pub fn gather<T>(
    pieces: Vec<T>,
    size: u64,
    describe: impl Fn(&T) -> (&DataFile, u64),
) -> Vec<Vec<T>> {
    let (mut groups, mut filled) = (Vec::<Vec<T>>::new(), 0);
    for piece in pieces {
        let ((file, length), has_room) = (describe(&piece), filled < size - size / 4);
        let is_alike = |it: &DataFile| (&it.partition, it.format) == (&file.partition, file.format);
        match groups.last_mut().filter(|group| has_room && is_alike(describe(&group[0]).0)) {
            Some(group) => {
                filled += length;
                group.push(piece);
            }
            None => {
                filled = length;
                groups.push(vec![piece]);
            }
        }
    }
    groups
}
