//! Telling a SequenceFile from what is found under its name.

use seqmill_codec::Codec;
use seqmill_core::Error;

use crate::header::{MAGIC, RCFILE_KEY, RCFILE_MAGIC, VERSION};

/// How many first bytes an error is made from.
pub(crate) const FORMAT_SAMPLE: usize = 512;
pub(crate) const RCFILE: &str = "a Hive RCFile";

/// Whether a file that begins with these bytes is a SequenceFile. Four bytes are enough, but an
/// old RCFile begins with the same four, so ask [`is_rc_file`] first if it may be one.
///
/// ```
/// use seqmill_seqfile::is_sequence_file;
///
/// assert!(is_sequence_file(b"SEQ\x06\x19org.apache"));
/// assert!(!is_sequence_file(b"SEQ\tNAME\n"));
/// ```
pub fn is_sequence_file(first_bytes: &[u8]) -> bool {
    // A file cut right after the magic, or of a later version, must not pass for text.
    first_bytes.strip_prefix(MAGIC).is_some_and(|rest| rest.first().is_none_or(|&v| v < b'\t'))
}

/// Whether a file that begins with these bytes is an RCFile, with the old header or the new. It
/// takes 128 bytes, or the whole of a shorter file.
///
/// ```
/// use seqmill_seqfile::is_rc_file;
///
/// assert!(is_rc_file(b"RCF\x01\0\0\0\0\x01"));
/// assert!(!is_rc_file(b"RCF\x01a row of a Hive text table\n"));
/// ```
pub fn is_rc_file(first_bytes: &[u8]) -> bool {
    let is_in_class_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"._$".contains(byte);
    match first_bytes.strip_prefix(RCFILE_MAGIC) {
        Some([] | [0, ..] | [1]) => true,
        Some([1, length, codec @ ..]) => {
            let (name, rest) = codec.split_at(codec.len().min(usize::from(*length)));
            *length > b'\n' && name.iter().all(is_in_class_name) && matches!(rest, [] | [0, ..])
        }
        Some(_) => false,
        None => matches!(first_bytes.strip_prefix(MAGIC), Some([VERSION, length, key @ ..])
            if usize::from(*length) == RCFILE_KEY.len() && key.starts_with(RCFILE_KEY.as_bytes())),
    }
}

fn sample(first_bytes: &[u8]) -> &[u8] {
    &first_bytes[..first_bytes.len().min(FORMAT_SAMPLE)]
}

/// The bytes 1 to 3 count as text, since they part the fields of a Hive table.
fn is_text(bytes: &[u8]) -> bool {
    bytes.iter().all(|&byte| matches!(byte, 1..=3 | 0x1b | b' '..) || byte.is_ascii_whitespace())
}

/// What a file holds, if it can be told and is not a SequenceFile.
fn describe(sample: &[u8]) -> Option<String> {
    let named = is_rc_file(sample).then_some(RCFILE);
    let named = named.or_else(|| is_text(sample).then_some("text")).map(str::to_owned);
    named.or_else(|| Codec::sniff(sample).map(|codec| format!("{} data", codec.name())))
}

pub(crate) fn other_format(what: &str) -> Error {
    Error::invalid(format_args!("not a SequenceFile but {what}"))
}

/// The error for a file that does not begin with a known magic and version.
pub(crate) fn refusal(first_bytes: &[u8]) -> Error {
    let sample = sample(first_bytes);
    if sample.is_empty() {
        return Error::damaged("the file is empty, and a SequenceFile has at least a header");
    }
    if MAGIC.starts_with(sample) {
        return Error::damaged("the header is cut short").at_offset(sample.len() as u64);
    }
    if let (true, Some(version)) = (is_sequence_file(sample), sample.get(MAGIC.len())) {
        return Error::invalid(format_args!("version {version} is not one of 1 to {VERSION}"));
    }
    if sample.iter().take(16).all(|&byte| byte == 0) {
        return Error::damaged("not a SequenceFile, or one whose header was overwritten by zeros");
    }
    describe(sample).map(|what| other_format(&what)).unwrap_or_else(|| {
        let start = sample[..sample.len().min(8)].escape_ascii();
        Error::invalid(format_args!("not a SequenceFile: it begins with \"{start}\", not \"SEQ\""))
    })
}

/// The error for a file that [`is_rc_file`] turns down.
pub(crate) fn rc_file_refusal(first_bytes: &[u8]) -> Error {
    let sample = sample(first_bytes);
    let old_start = [MAGIC, &[VERSION, RCFILE_KEY.len() as u8], RCFILE_KEY.as_bytes()].concat();
    if RCFILE_MAGIC.starts_with(sample) || old_start.starts_with(sample) {
        return Error::damaged("the header is cut short").at_offset(sample.len() as u64);
    }
    match describe(sample) {
        _ if is_sequence_file(sample) => Error::invalid("not an RCFile but a SequenceFile"),
        Some(what) => Error::invalid(format_args!("not an RCFile but {what}")),
        None => {
            let start = sample[..sample.len().min(8)].escape_ascii();
            Error::invalid(format_args!("not an RCFile: it begins with \"{start}\""))
        }
    }
}
