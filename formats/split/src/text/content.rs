//! What a file's first bytes say about it.

use std::path::Path;

use seqmill_codec::Codec;
use seqmill_core::{Error, Result};
use seqmill_seqfile::is_sequence_file;
use seqmill_storage::is_standard_stream;

/// How many first bytes are looked at.
pub(super) const SAMPLE: usize = Codec::SNIFF_LENGTH;

pub(super) type OtherFormat = fn(&[u8]) -> Option<&'static str>;

/// The codec to read a file with, from its first bytes, its name and its length. Its bytes count for
/// more than its name.
pub fn codec_of(path: &Path, start: &[u8], length: Option<u64>) -> Result<Option<Codec>> {
    if let Some(codec) = Codec::sniff(start) {
        return Ok(Some(codec));
    }
    match Codec::from_input_path(path) {
        Some(_) if is_plain(start) && Codec::from_path(path).is_none() => Ok(None),
        Some(codec) if is_plain(start) => {
            let extension = codec.extension();
            Err(Error::invalid(format_args!("named {extension}, but it is not compressed"))
                .with_hint("rename it without that extension"))
        }
        None if is_block_stream(start, length) => {
            let how = if is_standard_stream(path) {
                "save it as a file, and name that"
            } else {
                "name it"
            };
            Err(Error::invalid("not text but Snappy, LZ4 or LZO data in Hadoop's framing")
                .with_hint(format_args!("{how} .snappy, .lz4 or .lzo_deflate to say which")))
        }
        codec => Ok(codec),
    }
}

/// Refuses bytes that would come out as lines of garbage.
pub(super) fn check_text(start: &[u8], other_format: Option<OtherFormat>) -> Result<()> {
    if let Some(encoding) = wide_encoding(start) {
        return Err(Error::invalid(format_args!("the text is {encoding}, not UTF-8"))
            .with_hint(format_args!("`iconv -f {encoding} -t UTF-8` converts it")));
    }
    if start.len() > 3 && is_sequence_file(start) {
        return Err(Error::invalid("not text but a SequenceFile")
            .with_hint("read it as one, and apart from any text"));
    }
    if let Some(codec) = Codec::sniff(start) {
        return Err(Error::invalid(format_args!("compressed twice, with {codec} inside"))
            .with_hint("decompress it once first"));
    }
    match other_format.and_then(|name_of| name_of(start)) {
        Some(what) => Err(Error::invalid(format_args!("not text but {what}"))),
        None => Ok(()),
    }
}

fn wide_encoding(start: &[u8]) -> Option<&'static str> {
    let units = start.as_chunks::<2>().0;
    // With no mark, Latin text shows by the NUL beside nearly every letter.
    let has_nul_in = |half: usize| {
        let latin = units.iter().filter(|unit| unit[half] == 0 && is_plain(&[unit[1 - half]]));
        units.len() >= 4 && latin.count() * 10 >= units.len() * 9
    };
    match start {
        [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..] => Some("UTF-32"),
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => Some("UTF-16"),
        _ if has_nul_in(1) => Some("UTF-16LE"),
        _ if has_nul_in(0) => Some("UTF-16BE"),
        _ => None,
    }
}

fn is_plain(start: &[u8]) -> bool {
    !start.is_empty() && start.iter().all(|&byte| byte >= b' ' || byte.is_ascii_whitespace())
}

/// Hadoop's framing has no magic, but it opens with two lengths that suit each other and the file.
fn is_block_stream(start: &[u8], length: Option<u64>) -> bool {
    let [raw @ [0, ..], stored @ [0, ..], ..] = start.as_chunks::<4>().0 else { return false };
    let [raw, stored] = [raw, stored].map(|field| u64::from(u32::from_be_bytes(*field)));
    raw > 0 && (1..=raw + raw / 6 + 70).contains(&stored) && length.is_none_or(|n| stored + 8 <= n)
}

/// A damaged part must not pass for text.
pub(super) fn refuse_zeroed(start: &[u8]) -> Result<()> {
    /// Longer than the run of NULs that starts any codec's stream of text.
    const ZEROS: usize = 16;
    if start.len() > 4 && start.iter().take(ZEROS).all(|&byte| byte == 0) {
        return Err(Error::damaged("the file opens with a run of NUL bytes")
            .with_remedy("input_format=text", "reads it as text all the same")
            .with_remedy("from=text", "reads it as text all the same"));
    }
    Ok(())
}
