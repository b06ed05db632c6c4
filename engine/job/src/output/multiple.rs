use std::collections::HashMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::sync::Arc;

use seqmill_core::{Error, MIB, Record, RecordSink, RecordSource, Result};
use seqmill_spill::{Groups, SortOptions, Sorter};
use seqmill_writable::{Framing, Writable};

use super::{OutputFormat, Part, PartWriter};
use crate::JobSettings;
use crate::RecordType;

/// About what a writer holds while it compresses a block.
const WRITER_MEMORY: usize = 2 * MIB;

type Name = dyn Fn(Record<'_>) -> Result<Vec<u8>> + Send + Sync;

/// Sends each record to an output chosen by its key, as Hadoop's MultipleOutputs does: the name
/// `2024/sales` gives the files `2024/sales-r-00000` and so on.
///
/// There may be any number of names. The first few are written as records arrive; the records of
/// the others are sorted by name and written at the end, so memory and descriptors stay bounded.
#[derive(Clone)]
pub struct MultipleOutput {
    format: Arc<dyn OutputFormat>,
    name: Arc<Name>,
    key_class: &'static str,
}

impl MultipleOutput {
    /// Writes each output in `format`. A name is a relative path, and is refused if it would leave
    /// the output folder or be hidden from readers.
    pub fn new<K: Writable, N: Into<Vec<u8>>>(
        format: impl OutputFormat + 'static,
        name: impl Fn(&K) -> N + Send + Sync + 'static,
    ) -> Self {
        let name = move |record: Record<'_>| Ok(name(&K::from_bytes(record.key)?).into());
        Self { format: Arc::new(format), name: Arc::new(name), key_class: K::CLASS }
    }
}

impl OutputFormat for MultipleOutput {
    fn accept(&self, records: &RecordType, settings: &JobSettings) -> Result<()> {
        if records.classes.key != self.key_class {
            let (named, found) = (self.key_class, &records.classes.key);
            return Err(Error::usage(format!(
                "outputs are named by {named}, but the keys are {found}"
            )));
        }
        self.format.accept(records, settings)
    }

    fn create(&self, part: &Part) -> Result<Box<dyn PartWriter>> {
        Ok(Box::new(Distributor {
            output: self.clone(),
            part: part.clone(),
            open: HashMap::new(),
            waiting: None,
            packed: Vec::new(),
        }))
    }
}

struct Distributor {
    output: MultipleOutput,
    part: Part,
    open: HashMap<Vec<u8>, Box<dyn PartWriter>>,
    /// Has names as keys, and whole records as values.
    waiting: Option<Sorter>,
    packed: Vec<u8>,
}

impl Distributor {
    /// The memory for the open writers, and again for the waiting records.
    fn half(&self) -> usize {
        self.part.resources().memory / 2
    }

    fn create(&self, name: &[u8]) -> Result<Box<dyn PartWriter>> {
        self.output.format.create(&self.part.renamed(OsStr::from_bytes(name), WRITER_MEMORY))
    }

    fn put_off(&mut self, name: &[u8], record: Record<'_>) -> Result<()> {
        self.packed.clear();
        Framing::VInt.write(&mut self.packed, record.key);
        self.packed.extend_from_slice(record.value);
        let resources = self.part.resources().with_memory(self.half().max(MIB));
        let sorter = match &mut self.waiting {
            Some(sorter) => sorter,
            none => {
                let scratch = self.part.task().scratch().clone();
                none.insert(Sorter::new(SortOptions::default(), scratch, &resources)?)
            }
        };
        sorter.write(Record::new(name, &self.packed))
    }
}

impl RecordSink for Distributor {
    fn write(&mut self, record: Record<'_>) -> Result<()> {
        let name = (self.output.name)(record)?;
        if let Some(writer) = self.open.get_mut(&name) {
            return writer.write(record);
        }
        check_name(&name)?;
        if self.open.len() >= (self.half() / WRITER_MEMORY).clamp(1, 4) {
            return self.put_off(&name, record);
        }
        let writer = self.create(&name)?;
        self.open.entry(name).or_insert(writer).write(record)
    }
}

impl PartWriter for Distributor {
    fn finish(mut self: Box<Self>) -> Result<()> {
        self.open.drain().try_for_each(|(_, writer)| writer.finish())?;
        let Some(waiting) = self.waiting.take() else { return Ok(()) };
        let mut records = waiting.finish()?.merge(0)?;
        let mut names = Groups::new(&mut records, SortOptions::default().order);
        while let Some(name) = names.next_group()? {
            let mut writer = self.create(name)?;
            while let Some(Record { mut value, .. }) = names.next_record()? {
                let key = Framing::VInt.read(&mut value)?;
                writer.write(Record::new(key, value))?;
            }
            writer.finish()?;
        }
        Ok(())
    }
}

fn check_name(name: &[u8]) -> Result<()> {
    // This covers `..` and a leading slash too.
    let is_unfit = |step: &[u8]| matches!(step, [] | [b'.' | b'_', ..]) || step.contains(&0);
    if name.split(|&byte| byte == b'/').any(is_unfit) {
        let fault = format!("'{}' cannot name an output", String::from_utf8_lossy(name));
        let rule = "no part of the path may be empty, or start with '.' or '_'";
        return Err(Error::invalid(fault).with_hint(rule));
    }
    Ok(())
}
