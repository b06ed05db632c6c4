use memchr::{memchr, memchr2, memmem};
use seqmill_core::{Error, KIB, Record, RecordSink, Result};
use seqmill_dataset::{Contents, FilePlan, Format, Sink, WriteOptions};
use seqmill_writable::{Class, Framing, Text};

use super::{OutputFormat, Part, PartWriter};
use crate::{JobSettings, RecordType};

const WRITE_SIZE: usize = 512 * KIB;

/// Hadoop's TextOutputFormat: a line for each record, with a tab between key and value. Each prints as
/// its type's `toString`, and a `()` side is left out, with the tab.
///
/// Nothing is escaped, so a line break in a record or the separator in a key is an error, unless
/// [`WriteOptions::allow_separators`] is set. The codec comes from the settings, or else from the
/// extension of a single output file.
#[derive(Clone, Copy, Debug)]
pub struct TextOutput;

impl TextOutput {
    /// The same output with no check, for records that are lines already.
    pub fn verbatim() -> impl OutputFormat {
        Verbatim
    }
}

impl OutputFormat for TextOutput {
    fn accept(&self, records: &RecordType, _: &JobSettings) -> Result<()> {
        Side::both(records).map(drop)
    }

    fn create(&self, part: &Part) -> Result<Box<dyn PartWriter>> {
        Lines::create(part, !part.task().settings().write.allow_separators)
    }
}

struct Verbatim;

impl OutputFormat for Verbatim {
    fn accept(&self, records: &RecordType, settings: &JobSettings) -> Result<()> {
        TextOutput.accept(records, settings)
    }

    fn create(&self, part: &Part) -> Result<Box<dyn PartWriter>> {
        Lines::create(part, false)
    }
}

enum Side {
    Absent,
    /// Text keeps its bytes, valid UTF-8 or not.
    Text,
    Printed(Class),
}

impl Side {
    fn both(records: &RecordType) -> Result<(Self, Self)> {
        let side = |class: Option<Class>, name: &str| match class {
            Some(class) if class.is::<()>() => Ok(Self::Absent),
            Some(class) if class.is::<Text>() => Ok(Self::Text),
            Some(class) => Ok(Self::Printed(class)),
            None => Err(Error::invalid(format!("a job cannot write the class {name} as text"))),
        };
        Ok((side(records.key, &records.classes.key)?, side(records.value, &records.classes.value)?))
    }

    #[inline]
    fn print(&self, serialized: &[u8], out: &mut Vec<u8>) -> Result<()> {
        match self {
            Self::Absent => {}
            Self::Text => out.extend_from_slice(Framing::VInt.payload(serialized)?),
            Self::Printed(class) => class.print(serialized, out)?,
        }
        Ok(())
    }
}

struct Lines {
    key: Side,
    value: Side,
    separator: Vec<u8>,
    is_checked: bool,
    pending: Vec<u8>,
    write_size: usize,
    file: Sink,
}

impl Lines {
    fn create(part: &Part, is_checked: bool) -> Result<Box<dyn PartWriter>> {
        let settings = part.task().settings();
        let compression = settings.write.compression.clone();
        let options = WriteOptions { format: Format::Text, compression, ..WriteOptions::default() };
        let plan = FilePlan::new(&options, part.whole_path(), Contents::LINES)?;
        let file = Sink::new(plan, part.resources(), part.creator())?;
        let (key, value) = Side::both(part.records())?;
        let has_both = !matches!(key, Side::Absent) && !matches!(value, Side::Absent);
        let separator =
            if has_both { settings.write.pair_separator().to_vec() } else { Vec::new() };
        let (pending, write_size) = (Vec::new(), WRITE_SIZE.min(part.resources().memory / 2));
        Ok(Box::new(Self { key, value, separator, is_checked, pending, write_size, file }))
    }

    /// Fails unless a reader would find one record in `line`, with a key of this length.
    #[inline]
    fn check(&self, line: &[u8], key_length: usize) -> Result<()> {
        let cut = match &self.separator[..] {
            [] => Some(key_length),
            &[byte] => memchr(byte, line),
            separator => memmem::find(line, separator),
        };
        let fault = match memchr2(b'\n', b'\r', line) {
            Some(_) => "holds a line break, which would make two records of it",
            None if cut != Some(key_length) => {
                "has the separator in its key, so the fields would shift"
            }
            None => return Ok(()),
        };
        let start = String::from_utf8_lossy(&line[..line.len().min(60)]);
        Err(Error::invalid(format_args!("the record '{start}' {fault}"))
            .with_remedy("allow_separators", "writes it as it is"))
    }
}

impl RecordSink for Lines {
    fn write(&mut self, record: Record<'_>) -> Result<()> {
        if matches!((&self.key, &self.value), (Side::Absent, Side::Absent)) {
            return Ok(());
        }
        let start = self.pending.len();
        self.key.print(record.key, &mut self.pending)?;
        let key_length = self.pending.len() - start;
        for &byte in &self.separator {
            self.pending.push(byte);
        }
        self.value.print(record.value, &mut self.pending)?;
        if self.is_checked {
            self.check(&self.pending[start..], key_length)?;
        }
        self.pending.push(b'\n');
        if self.pending.len() >= self.write_size {
            self.file.write_lines(&self.pending)?;
            self.pending.clear();
        }
        Ok(())
    }
}

impl PartWriter for Lines {
    fn finish(mut self: Box<Self>) -> Result<()> {
        self.file.write_lines(&self.pending)?;
        self.file.finish().map(drop)
    }
}
