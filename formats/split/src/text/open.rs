//! Finds where in a file, and through which codec, a chunk's text starts.

use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::path::Path;

use seqmill_codec::{Codec, Decoder, LzopBlocks};
use seqmill_core::{KIB, Resources, Result};
use seqmill_storage::{InputFile, Storage};

use super::content::{self, SAMPLE};
use super::supply::{Ahead, Blocks, Bounded, Supply};
use crate::{Chunk, TextFormat, lzo_index};

/// The first block of a bzip2 file starts before this offset, and belongs to the chunk at 0.
const BZIP2_FIRST_BLOCK_END: u64 = 5;
/// A smaller file is decoded before another thread would be of any help.
const SMALLEST_TO_DECODE_AHEAD: u64 = 128 * KIB as u64;

/// A range of stored bytes. It owns each line whose preceding ending lies in it.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub(super) start: u64,
    pub(super) end: u64,
    /// Whether it also owns the file's first line.
    pub(super) is_first: bool,
}

impl Span {
    pub(super) fn of(chunk: &Chunk) -> Self {
        let (start, end) = (chunk.start, chunk.end());
        Self { start, end, is_first: start == 0 && end > 0 }
    }
}

pub(super) fn open(
    format: &TextFormat,
    path: &Path,
    mut span: Span,
    storage: &Storage,
    resources: &Resources,
) -> Result<Box<dyn Supply>> {
    let mut file = storage.open(path)?;
    let (length, mut sample) = (file.length(), Vec::with_capacity(SAMPLE));
    (&mut file).take(SAMPLE as u64).read_to_end(&mut sample)?;
    if format.guessed {
        content::refuse_zeroed(&sample)?;
    }
    if Codec::sniff(&sample).is_none() {
        content::check_text(&sample, format.other_format)?;
    }
    let codec = content::codec_of(path, &sample, length)?;
    let can_cut = !format.ending()?.overlaps_itself()
        && match codec {
            None | Some(Codec::Bzip2) => true,
            Some(codec) => codec == Codec::Lzop && length.is_some(),
        };
    if !span.is_first && (!can_cut || length.is_some_and(|length| span.start >= length)) {
        return Ok(Box::new(Bounded::new(io::empty(), 0)));
    }
    if !can_cut || length.is_some_and(|length| span.end >= length) {
        span.end = u64::MAX;
    }
    let Span { start, end, is_first } = span;
    Ok(match codec {
        None => Box::new(Bounded::new(enter(file, sample, start)?, end - start)),
        Some(Codec::Bzip2) => {
            let start = if is_first { 0 } else { start.max(BZIP2_FIRST_BLOCK_END) };
            let end = end.max(BZIP2_FIRST_BLOCK_END);
            let stored = enter(file, sample, start)?;
            Box::new(Blocks::new(Decoder::bzip2_range(stored, start..end, resources), end))
        }
        Some(Codec::Lzop) if !is_first || end < u64::MAX => {
            let mut blocks = LzopBlocks::new(file)?;
            let offset = lzo_index::block_from(start, &mut blocks, path, storage)?;
            Box::new(Blocks::new(Decoder::lzop_from(blocks, offset, resources)?, end))
        }
        Some(codec) => {
            let decoder = Decoder::new(codec, enter(file, sample, 0)?, resources);
            // Not for a pipe, where a thread that waits for more could not be called back.
            if resources.pool.threads() > 1 && length >= Some(SMALLEST_TO_DECODE_AHEAD) {
                Box::new(Bounded::new(Ahead::new(decoder, &resources.pool), u64::MAX))
            } else {
                Box::new(Bounded::new(decoder, u64::MAX))
            }
        }
    })
}

/// The file from `start` on, given the `sample` already taken from it, which a pipe cannot repeat.
fn enter(mut file: InputFile, sample: Vec<u8>, start: u64) -> Result<impl Read + Send + use<>> {
    if start > sample.len() as u64 {
        file.seek(SeekFrom::Start(start))?;
    }
    let mut sample = Cursor::new(sample);
    sample.set_position(start);
    Ok(sample.chain(file))
}
