//! Writing one file, or parts of about one size in partition folders.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use memchr::memchr;
use seqmill_core::{Error, Printable, Record, RecordSink, Resources, Result};
use serde::{Deserialize, Serialize};

use super::stream::Counted;
use super::{Contents, FilePlan, FileWriter, OutputStream};

/// The two lengths in front of a record.
const RECORD_OVERHEAD: u64 = 8;

/// What the part with this number is called, before any extension.
fn part_name(number: u64) -> String {
    // Readers take parts in the order of their names, and `part-100000` precedes `part-99999`.
    match number {
        ..100_000 => format!("part-{number:05}"),
        _ => format!("part-99999-{number:012}"),
    }
}

/// What creates a [`Sink`]'s files. It is given a file's [name](Receipt::name), and whether the file
/// gets a sidecar.
pub trait Creator: FnMut(&str, bool) -> Result<Box<dyn OutputStream>> + Send + 'static {}

impl<F: FnMut(&str, bool) -> Result<Box<dyn OutputStream>> + Send + 'static> Creator for F {}

/// A file that a [`Sink`] has written and closed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Receipt {
    /// The partition folders that it lies in, such as `year=2024`.
    pub folder: PathBuf,
    /// The number of its part in that folder, if the output has parts.
    pub part: Option<u64>,
    /// What its name ends in, such as `.json.gz` or `/data`.
    pub suffix: String,
    /// Its size.
    pub bytes: u64,
}

impl Receipt {
    /// Its path inside a folder of parts, or else only its suffix.
    pub fn name(&self) -> String {
        let part = self.part.map(|number| self.folder.join(part_name(number))).unwrap_or_default();
        format!("{}{}", part.display(), self.suffix)
    }
}

/// Writes the files of an output, and gives a [`Receipt`] for each. A [`Committer`](super::Committer)
/// publishes them.
///
/// With a part size, parts roll over in each partition folder when they are full. Stored sizes are
/// known only once data is compressed, so a part is measured now and then, at about the moment when
/// it should be full.
pub struct Sink {
    /// Absent from a full part until the next record, so that no part is empty.
    writer: Option<Box<dyn FileWriter>>,
    create: Box<dyn Creator>,
    plan: FilePlan,
    resources: Resources,
    written: Vec<(Receipt, Arc<AtomicU64>)>,
    /// The `name=value` folders that the output's own path ends in.
    own_folders: Vec<String>,
    /// The subfolder that was asked for, and what is left of it without those.
    entered: Vec<u8>,
    subfolder: PathBuf,
    /// How many parts each subfolder has.
    started: HashMap<PathBuf, u64>,
    /// The bytes before compression in this part, or its rows.
    filled: u64,
    measure_at: u64,
}

impl Sink {
    /// Starts to write as `plan` says. An output that has no parts gets its file at once.
    pub fn new(plan: FilePlan, resources: &Resources, create: impl Creator) -> Result<Self> {
        let (written, own_folders, entered, subfolder, started) = Default::default();
        let mut sink = Self {
            writer: None,
            create: Box::new(create),
            plan,
            resources: resources.clone(),
            written,
            own_folders,
            entered,
            subfolder,
            started,
            filled: 0,
            measure_at: u64::MAX,
        };
        if sink.plan.part_size.is_none() {
            sink.writer()?;
        }
        Ok(sink)
    }

    /// Says where the output lies, so that a partition whose folder it is gets no second one.
    pub(super) fn lies_at(&mut self, path: &Path) {
        let names = path.iter().rev().map_while(|name| name.to_str().filter(|it| it.contains('=')));
        self.own_folders = names.map(String::from).collect();
    }

    /// Sends what follows to this subfolder of a folder of parts, such as `year=2024`.
    pub fn enter(&mut self, subfolder: &[u8]) -> Result<()> {
        if self.plan.part_size.is_none() || self.entered == subfolder {
            return Ok(());
        }
        self.close_part()?;
        let names = str::from_utf8(subfolder).map_err(|_| {
            Error::invalid(format_args!("the partition {} is not UTF-8", Printable::new(subfolder)))
        })?;
        subfolder.clone_into(&mut self.entered);
        self.subfolder.clear();
        let column = |name: &str| name.split('=').next().unwrap_or(name).to_lowercase();
        for name in names.split('/').filter(|name| !name.is_empty()) {
            match self.own_folders.iter().find(|own| column(own) == column(name)) {
                None => self.subfolder.push(name),
                Some(own) if own == name => {}
                Some(own) => {
                    let (name, own) = (Printable::new(name), Printable::new(own));
                    return Err(Error::invalid(format!(
                        "the partition {name} would lie inside {own}"
                    ))
                    .with_remedy("drop_partitions", "leaves the input's partitions out"));
                }
            }
        }
        Ok(())
    }

    /// Adds whole lines.
    pub fn write_lines(&mut self, mut lines: &[u8]) -> Result<()> {
        while !lines.is_empty() {
            let room = self.room()?.min(lines.len());
            let end = memchr(b'\n', &lines[room - 1..]).map_or(lines.len(), |rest| room + rest);
            self.writer()?.write_lines(&lines[..end])?;
            lines = &lines[end..];
            self.advance(end as u64)?;
        }
        Ok(())
    }

    /// Adds rows.
    #[cfg(feature = "arrow")]
    pub fn write_rows(&mut self, batch: &seqmill_arrow::RecordBatch) -> Result<()> {
        let mut done = 0;
        while done < batch.num_rows() {
            let rows = self.room()?.min(batch.num_rows() - done);
            self.writer()?.write_rows(batch.slice(done, rows))?;
            done += rows;
            self.advance(rows as u64)?;
        }
        Ok(())
    }

    /// Closes the last file. Even with no records there is one, which names the classes or columns,
    /// unless the output is a partitioned table, which has no place for it.
    pub fn finish(mut self) -> Result<Vec<Receipt>> {
        if self.started.is_empty() && !self.plan.is_partitioned_table {
            self.writer()?;
        }
        self.close_part()?;
        let written = self.written.into_iter();
        Ok(written.map(|(file, bytes)| Receipt { bytes: bytes.load(Relaxed), ..file }).collect())
    }

    /// How much may be written before the part is measured.
    fn room(&mut self) -> Result<usize> {
        self.writer()?;
        Ok(usize::try_from(self.measure_at - self.filled).unwrap_or(usize::MAX))
    }

    #[inline]
    fn writer(&mut self) -> Result<&mut dyn FileWriter> {
        if self.writer.is_none() {
            self.writer = Some(self.start_part()?);
        }
        Ok(self.writer.as_deref_mut().expect("a part was just started"))
    }

    #[inline(never)]
    fn start_part(&mut self) -> Result<Box<dyn FileWriter>> {
        let started = self.started.entry(self.subfolder.clone()).or_default();
        let part = self.plan.part_size.map(|_| *started);
        *started += 1;
        let counts_rows = self.counts_rows();
        self.measure_at =
            self.plan.part_size.map_or(u64::MAX, |size| if counts_rows { 1 } else { size });
        self.filled = 0;
        self.plan.create(&self.resources, &mut |suffix, crc| {
            let receipt =
                Receipt { folder: self.subfolder.clone(), part, suffix: suffix.into(), bytes: 0 };
            let (file, bytes) = ((self.create)(&receipt.name(), crc)?, Arc::default());
            self.written.push((receipt, Arc::clone(&bytes)));
            Ok(Box::new(Counted(file, bytes)))
        })
    }

    fn counts_rows(&self) -> bool {
        !matches!(self.plan.contents, Contents::Records { .. } | Contents::Lines(_))
    }

    #[inline]
    fn advance(&mut self, amount: u64) -> Result<()> {
        self.filled += amount;
        if self.filled < self.measure_at { Ok(()) } else { self.measure() }
    }

    #[inline(never)]
    fn measure(&mut self) -> Result<()> {
        let (size, stored) = (self.plan.part_size.unwrap_or(u64::MAX), self.writer()?.measure()?);
        let room = size.saturating_sub(stored);
        if room <= size / 32 {
            return self.close_part();
        }
        // What follows may compress worse, so trust the ratio only so far.
        let expected = (room as f64 * self.filled as f64 / stored as f64) as u64;
        let most = if self.counts_rows() { self.filled.div_ceil(8) } else { room + size / 8 };
        self.measure_at = self.filled + expected.clamp(1, most);
        Ok(())
    }

    fn close_part(&mut self) -> Result<()> {
        self.writer.take().map_or(Ok(()), FileWriter::close)
    }
}

impl RecordSink for Sink {
    #[inline]
    fn write(&mut self, record: Record<'_>) -> Result<()> {
        self.writer()?.write_record(record)?;
        self.advance(record.size() as u64 + RECORD_OVERHEAD)
    }
}
