use std::io::{self, Read};

use memchr::memmem::Finder;
use seqmill_core::{Error, KIB, Limits, Record, RecordSink, Result};
use seqmill_writable::Framing;

use super::typed_bytes::{length_at, value_end};
use crate::{PipeSettings, Protocol};

const READ_SIZE: usize = 64 * KIB;

/// Cuts a command's output into records, wherever its writes happen to end.
pub(crate) struct Decoder {
    protocol: Protocol,
    separator: Finder<'static>,
    key_fields: usize,
    limits: Limits,
    buffer: Vec<u8>,
    filled: usize,
    /// An unfinished record is looked at again once it has doubled, which keeps the time linear.
    retry_at: usize,
    serialized: Vec<u8>,
}

impl Decoder {
    pub fn new(pipe: &PipeSettings, limits: &Limits) -> Self {
        Self {
            protocol: pipe.output,
            separator: Finder::new(&pipe.output_separator).into_owned(),
            key_fields: pipe.key_fields,
            limits: *limits,
            buffer: Vec::new(),
            filled: 0,
            retry_at: 0,
            serialized: Vec::new(),
        }
    }

    /// Reads once, and gives the number of bytes.
    pub fn read(&mut self, source: &mut impl Read) -> io::Result<usize> {
        if self.buffer.len() < self.filled + READ_SIZE {
            self.buffer.resize(self.filled + 2 * READ_SIZE, 0);
        }
        source.read(&mut self.buffer[self.filled..]).inspect(|count| self.filled += count)
    }

    /// Gives `out` the records that are complete. At the end, that must be all that was read.
    pub fn emit(&mut self, at_end: bool, out: &mut dyn RecordSink) -> Result<()> {
        if self.filled < self.retry_at && !at_end {
            return Ok(());
        }
        let used = match self.protocol {
            Protocol::Text | Protocol::KeyOnlyText => self.emit_lines(at_end, out)?,
            Protocol::RawBytes | Protocol::TypedBytes => self.emit_binary(out)?,
        };
        self.buffer.copy_within(used..self.filled, 0);
        self.filled -= used;
        self.limits.check_record("a line or record that the command prints", self.filled as u64)?;
        self.retry_at = (2 * self.filled).min(self.limits.record);
        if at_end && self.filled > 0 {
            return Err(Error::damaged("the command's output ends in the middle of a record"));
        }
        Ok(())
    }

    /// A line ends at LF, CRLF or CR.
    fn emit_lines(&mut self, at_end: bool, out: &mut dyn RecordSink) -> Result<usize> {
        let (bytes, mut start) = (&self.buffer[..self.filled], 0);
        while start < bytes.len() {
            let rest = &bytes[start..];
            let (length, ending) = match memchr::memchr2(b'\n', b'\r', rest) {
                Some(length) => match rest[length..] {
                    [b'\r', b'\n', ..] => (length, 2),
                    [b'\r'] if !at_end => break,
                    _ => (length, 1),
                },
                None if at_end => (rest.len(), 0),
                None => break,
            };
            self.limits.check_record("a line that the command prints", length as u64)?;
            let line = &rest[..length];
            start += length + ending;

            self.serialized.clear();
            if self.protocol == Protocol::KeyOnlyText {
                Framing::VInt.write(&mut self.serialized, line);
                out.write(Record::new(&self.serialized, &[]))?;
                continue;
            }
            let cut = match self.separator.needle() {
                &[byte] if self.key_fields == 1 => memchr::memchr(byte, line),
                _ => self.separator.find_iter(line).nth(self.key_fields.saturating_sub(1)),
            };
            let sides = match cut {
                Some(cut) => [&line[..cut], &line[cut + self.separator.needle().len()..]],
                None => [line, &[]],
            };
            write_framed(Framing::VInt, sides, &mut self.serialized, out)?;
        }
        Ok(start)
    }

    fn emit_binary(&mut self, out: &mut dyn RecordSink) -> Result<usize> {
        let (bytes, mut start) = (&self.buffer[..self.filled], 0);
        let is_typed = self.protocol == Protocol::TypedBytes;
        let end_of = |at| {
            let end = match is_typed {
                true => value_end(bytes, at, 0, &self.limits),
                false => length_at(bytes, at, &self.limits)
                    .map(|length| Some(at + 4 + length?).filter(|&end| end <= bytes.len())),
            };
            end.map_err(|error| error.context("the command's binary output"))
        };
        while let Some(middle) = end_of(start)?
            && let Some(end) = end_of(middle)?
        {
            let (key, value) = (&bytes[start..middle], &bytes[middle..end]);
            if is_typed {
                self.serialized.clear();
                write_framed(Framing::I32, [key, value], &mut self.serialized, out)?;
            } else {
                out.write(Record::new(key, value))?;
            }
            start = end;
        }
        Ok(start)
    }
}

#[inline(always)]
fn write_framed(
    framing: Framing,
    [key, value]: [&[u8]; 2],
    spare: &mut Vec<u8>,
    out: &mut dyn RecordSink,
) -> Result<()> {
    framing.write(spare, key);
    let middle = spare.len();
    framing.write(spare, value);
    out.write(Record::new(&spare[..middle], &spare[middle..]))
}

#[cfg(test)]
mod tests {
    use seqmill_core::Batch;

    use super::*;

    fn decode(output: Protocol, pieces: &[&[u8]]) -> Result<Batch> {
        let pipe = PipeSettings { output, ..PipeSettings::default() };
        let (mut decoder, mut batch) = (Decoder::new(&pipe, &Limits::default()), Batch::default());
        for &(mut piece) in pieces {
            decoder.read(&mut piece)?;
            decoder.emit(false, &mut batch)?;
        }
        decoder.emit(true, &mut batch).map(|()| batch)
    }

    #[test]
    fn it_does_not_matter_where_a_write_ends() {
        let cases: [(_, &[u8], _); 3] = [
            (Protocol::Text, b"a\tb\r\n\r\nc\rd\t\te\nf", 5),
            (Protocol::RawBytes, b"\0\0\0\x01k\0\0\0\0\0\0\0\0\0\0\0\x02vv", 2),
            (Protocol::TypedBytes, b"\x09\x01a\x08\0\0\0\x01\x02\x01\xff\x07\0\0\0\x01s", 1),
        ];
        for (protocol, bytes, records) in cases {
            let whole = decode(protocol, &[bytes]).unwrap();
            assert_eq!(whole.len(), records);
            for cut in 0..bytes.len() {
                assert_eq!(decode(protocol, &[&bytes[..cut], &bytes[cut..]]).unwrap(), whole);
            }
        }
    }

    #[test]
    fn bad_binary_output_is_refused() {
        let cases: [(&[u8], _); 5] = [
            (b"\x01a", "middle of a record"),
            (b"\x0b", "no type code 11"),
            (b"\x07\x7f\xff\xff\xff", "max_record"),
            (b"\x08\xff\xff\xff\xff", "-1"),
            (&[9; 1000], "max_depth"),
        ];
        for (bytes, cause) in cases {
            let error = decode(Protocol::TypedBytes, &[bytes]).unwrap_err().to_string();
            assert!(error.contains(cause), "{error}");
        }
    }
}
