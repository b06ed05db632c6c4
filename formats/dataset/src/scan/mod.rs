//! Working through a dataset on all cores, with the results in order.

mod chunks;
mod jobs;
mod open;
mod pulled;
mod salvage;
mod sample;

use std::mem;
use std::sync::Arc;

use seqmill_core::{
    Batch, Changes, Error, ErrorKind, KIB, MIB, Ordered, Record, RecordSource, Result,
};

use self::chunks::CHUNK_SIZE;
pub(crate) use self::chunks::{Chunk, Chunks, Content, Decoded, Filler};
pub(crate) use self::open::Items;
pub use self::open::Opened;
pub use self::pulled::Pulled;
use self::salvage::offer_salvage;
pub use self::sample::spread;
use crate::{DataFile, Dataset, Source, Summary};

/// A file of up to this many bytes is read whole by one thread, beside its neighbours.
const SMALL_FILE: u64 = 512 * KIB as u64;
/// A small file that decodes to more than this is read again as a large one.
const SMALL_FILE_DECODED: usize = 4 * MIB;
/// How much larger than its records a part may be.
const GROWTH: usize = 6;

/// What a file gives: a record, or a batch of rows.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub enum Item<'a> {
    /// A serialized key and value.
    Record(Record<'a>),
    /// Typed rows.
    #[cfg(feature = "arrow")]
    Batch(&'a seqmill_arrow::RecordBatch),
}

impl Item<'_> {
    /// The number of records or rows.
    #[inline]
    pub fn count(&self) -> usize {
        match self {
            Self::Record(_) => 1,
            #[cfg(feature = "arrow")]
            Self::Batch(batch) => batch.num_rows(),
        }
    }
}

/// An error, and the index of the row that it is about.
#[derive(Debug)]
pub struct Failure(pub usize, pub Error);

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self(0, error)
    }
}

/// What adds the items of one file to parts, on any thread.
pub trait Step: Send + Sync + 'static {
    /// What is made of neighbouring items.
    type Part: Default + Send + 'static;

    /// Adds an item. A failure counts rows from the item's first.
    fn add(&self, part: &mut Self::Part, item: Item<'_>) -> Result<(), Failure>;

    /// Does work that was put off until the part had all its items, and says whether all of it is
    /// done. If not, the part is collected and sealed again. A failure counts rows from the part's first.
    fn seal(&self, _part: &mut Self::Part) -> Result<bool, Failure> {
        Ok(true)
    }
}

/// A part, and what became of its items.
#[derive(Default)]
struct Tracked<P> {
    part: P,
    count: usize,
    bytes: usize,
    has_more_to_seal: bool,
    /// The values that were changed before the step saw them.
    changes: Changes,
    /// An error, and the index of its row if it is about one.
    failure: Option<(Option<usize>, Error)>,
}

impl<P> Tracked<P> {
    #[inline]
    fn add(&mut self, step: &impl Step<Part = P>, item: Item<'_>) -> Result<(), Failure> {
        step.add(&mut self.part, item)?;
        self.count += item.count();
        if let Item::Record(record) = item {
            self.bytes += record.size() + 1;
        }
        Ok(())
    }

    /// Adds an item, and says whether more may follow.
    #[inline]
    fn take(&mut self, step: &impl Step<Part = P>, item: Item<'_>) -> bool {
        let Err(Failure(row, error)) = self.add(step, item) else { return true };
        self.failure = Some((Some(self.count + row), error));
        false
    }

    fn seal(&mut self, step: &impl Step<Part = P>) {
        match step.seal(&mut self.part) {
            Ok(is_done) => self.has_more_to_seal = !is_done,
            Err(Failure(row, error)) => {
                (self.has_more_to_seal, self.failure) = (false, Some((Some(row), error)))
            }
        }
    }
}

type Parts<S> = Vec<(Arc<Source>, <S as Step>::Part)>;

type Collect<'a, P> = dyn FnMut(&Arc<Source>, &mut P, usize) -> Result<()> + 'a;

/// Hands the parts of one file over in order, and says where an error is.
struct Delivery<'a, 'c, S: Step> {
    pub source: Arc<Source>,
    pub step: Arc<S>,
    pub collect: &'a mut Collect<'c, S::Part>,
    pub count: u64,
    pub changes: &'a mut Changes,
    pub counts_from_start: bool,
}

impl<S: Step> Delivery<'_, '_, S> {
    /// The outer error is the collector's, and the inner one is about the items.
    fn try_deliver(&mut self, tracked: &mut Tracked<S::Part>) -> Result<Result<()>> {
        while tracked.has_more_to_seal {
            (self.collect)(&self.source, &mut tracked.part, usize::MAX)?;
            tracked.seal(&*self.step);
        }
        (self.collect)(&self.source, &mut tracked.part, mem::take(&mut tracked.bytes))?;
        self.changes.merge(&mem::take(&mut tracked.changes));
        let count = mem::take(&mut tracked.count);
        let Some((row, error)) = tracked.failure.take() else {
            self.count += count as u64;
            return Ok(Ok(()));
        };
        let error = match row.filter(|_| self.counts_from_start) {
            Some(0) if self.count == 0 && self.source.may_hide_header => error
                .at_record(1)
                .with_remedy("has_header=yes", "skips the first row, if it is a header"),
            Some(row) => error.at_record(self.count + row as u64 + 1),
            None => error,
        };
        Ok(Err(error.in_file(&self.source.path)))
    }

    fn deliver(&mut self, tracked: &mut Tracked<S::Part>) -> Result<()> {
        self.try_deliver(tracked)?
    }
}

struct Count;

impl Step for Count {
    type Part = ();

    #[inline]
    fn add(&self, (): &mut (), _: Item<'_>) -> Result<(), Failure> {
        Ok(())
    }
}

struct Copy(Source);

impl Step for Copy {
    type Part = Batch;

    #[inline]
    fn add(&self, batch: &mut Batch, item: Item<'_>) -> Result<(), Failure> {
        if let Item::Record(record) = item {
            batch.push(self.0.as_renamed(record, &mut Default::default())?);
        }
        Ok(())
    }
}

impl Dataset {
    /// Works through the selected records or rows on all cores.
    ///
    /// `step_for` is asked, on any thread, for each file's [`Step`]. `collect` is given the parts in
    /// order, on this thread, at least once for each file, and must leave each part empty. Where the
    /// parts are cut varies, and a step may see an item twice, in a part that is then thrown away.
    pub fn scan<S: Step>(
        &self,
        step_for: impl Fn(&Source) -> Result<S> + Send + Sync + 'static,
        mut collect: impl FnMut(&Source, &mut S::Part) -> Result<()>,
    ) -> Result<Summary> {
        let (step_for, selection) = (Arc::new(step_for), &self.options.selection);
        let (mut scanned, earlier_losses) = (Summary::default(), self.losses());
        let depth = self.resources.in_flight(GROWTH * SMALL_FILE_DECODED);
        let reads_ahead = depth > 1
            && self.files.len() > 1
            && selection.limit.is_none()
            && selection.salvage.is_none();
        let is_small =
            |file: &DataFile| reads_ahead && !file.info.is_stream && file.info.length <= SMALL_FILE;
        let serial =
            self.with_resources(self.resources.serial().with_memory(self.resources.memory / depth));
        let (mut ahead, mut upcoming) = (Ordered::new(&self.resources.pool), 0);

        for (index, file) in self.files.iter().enumerate() {
            upcoming = upcoming.max(index);
            while ahead.len() < depth && self.files.get(upcoming).is_some_and(is_small) {
                let (serial, step_for, index) = (serial.clone(), Arc::clone(&step_for), upcoming);
                ahead.push(move || serial.scan_small_file(&serial.files[index], &*step_for));
                upcoming += 1;
            }
            if let Some(Ok((small, parts))) = ahead.pop() {
                parts.into_iter().try_for_each(|(source, mut part)| collect(&source, &mut part))?;
                scanned.records += small.records;
                scanned.changes.merge(&small.changes);
                continue;
            }
            let most = selection.limit.map_or(u64::MAX, |limit| limit - scanned.records);
            if most == 0 {
                break;
            }
            let collect = &mut |source: &Arc<Source>, part: &mut S::Part, _| collect(source, part);
            match selection.salvage.is_some() && !file.is_blank {
                true => self.salvage_file(file, most, &*step_for, collect, &mut scanned)?,
                false => (self.scan_file(file, most, &*step_for, collect, &mut scanned))
                    .map_err(|error| offer_salvage(file, error))?,
            }
        }
        Ok(Summary { losses: self.losses() - earlier_losses, ..scanned })
    }

    /// The number of records or rows, each of which is read but not decoded.
    pub fn count(&self) -> Result<Summary> {
        let mut counting = self.clone();
        counting.only_counts = true;
        counting.scan(|_| Ok(Count), |_, ()| Ok(()))
    }

    /// Gives `each` the selected records in order, on this thread. `start` is called before the
    /// records of each file, and both get `state`.
    pub fn for_each_record<T>(
        &self,
        state: &mut T,
        mut start: impl FnMut(&mut T, &Source) -> Result<()>,
        mut each: impl FnMut(&mut T, Record<'_>) -> Result<()>,
    ) -> Result<Summary> {
        let selection = &self.options.selection;
        let is_whole = |file: &DataFile| file.is_blank || file.format.is_records();
        if selection.limit.is_some()
            || selection.salvage.is_some()
            || !self.files.iter().all(is_whole)
        {
            let mut latest = None;
            let copy = |source: &Source| source.require_records().map(|()| Copy(source.clone()));
            return self.scan(copy, |source, batch| {
                if latest.as_ref() != Some(&(source.path.clone(), source.classes.clone())) {
                    latest = Some((source.path.clone(), source.classes.clone()));
                    start(state, source)?;
                }
                let given = batch.iter().try_for_each(|record| each(state, record));
                batch.clear();
                given
            });
        }
        // A SequenceFile's reader decodes ahead by itself, and lends its records with no copy.
        let (mut scanned, mut buffers) = (Summary::default(), Default::default());
        for file in self.files.iter() {
            if file.is_blank {
                self.check_blank(file)?;
                continue;
            }
            let Opened { source, items } = self.open_file(file)?;
            start(state, &source)?;
            let Items::Sequence(mut reader) = items else {
                let mut records = items.into_records(&source.path);
                while let Some(record) = records.next_record()? {
                    each(state, source.as_renamed(record, &mut buffers)?)?;
                    scanned.records += 1;
                }
                continue;
            };
            while let Some(record) = reader.next_record()? {
                match source.as_renamed(record, &mut buffers) {
                    Ok(record) => each(state, record)?,
                    Err(error) => return Err(reader.blame_record(error)),
                }
                scanned.records += 1;
            }
        }
        Ok(scanned)
    }

    /// A sidecar may show that an empty file once had bytes.
    fn check_blank(&self, file: &DataFile) -> Result<()> {
        if file.info.lacks_sidecar { Ok(()) } else { self.storage.open(&file.info.path).map(drop) }
    }

    fn scan_small_file<S: Step>(
        &self,
        file: &DataFile,
        step_for: &impl Fn(&Source) -> Result<S>,
    ) -> Result<(Summary, Parts<S>)> {
        let (mut scanned, mut parts, mut room) =
            (Summary::default(), Vec::new(), SMALL_FILE_DECODED);
        let keep = &mut |source: &Arc<Source>, part: &mut S::Part, bytes| {
            room =
                room.checked_sub(bytes).ok_or_else(|| Error::new(ErrorKind::Limit, "not small"))?;
            parts.push((Arc::clone(source), mem::take(part)));
            Ok(())
        };
        self.scan_file(file, u64::MAX, step_for, keep, &mut scanned)?;
        Ok((scanned, parts))
    }

    /// Adds the records and the changes to `scanned`, also if an error follows them.
    fn scan_file<S: Step>(
        &self,
        file: &DataFile,
        most: u64,
        step_for: &impl Fn(&Source) -> Result<S>,
        collect: &mut Collect<'_, S::Part>,
        scanned: &mut Summary,
    ) -> Result<()> {
        if file.is_blank {
            return self.check_blank(file);
        }
        let Opened { source, items } = self.open_file(file)?;
        let mut delivery = Delivery {
            step: Arc::new(step_for(&source).map_err(|error| error.in_file(&source.path))?),
            source: Arc::new(source),
            collect,
            count: 0,
            changes: &mut scanned.changes,
            counts_from_start: file.split.is_none_or(|(start, _)| start == 0),
        };
        let outcome = match items {
            Items::Sequence(mut reader) if most == u64::MAX => {
                let (adder, sealer) = (Arc::clone(&delivery.step), Arc::clone(&delivery.step));
                let outcome = reader.scan_and_seal(
                    move |part: &mut Tracked<S::Part>, record| {
                        part.add(&*adder, Item::Record(record)).map_err(|failure| failure.1)
                    },
                    move |part| part.seal(&*sealer),
                    |part| delivery.deliver(part),
                );
                outcome.map(drop)
            }
            other => self.scan_chunks(&mut *other.into_chunks(), most, &mut delivery),
        };
        scanned.records += delivery.count;
        match outcome {
            Ok(()) if delivery.count == 0 => delivery.deliver(&mut Tracked::default()),
            outcome => outcome,
        }
    }

    fn scan_chunks<S: Step>(
        &self,
        chunks: &mut dyn Chunks,
        most: u64,
        delivery: &mut Delivery<'_, '_, S>,
    ) -> Result<()> {
        let (resources, mut queue) = (&self.resources, Ordered::new(&self.resources.pool));
        let read = loop {
            resources.cancel.check()?;
            let left = most - delivery.count;
            let chunk = match if left == 0 { Ok(None) } else { chunks.next(left) } {
                Ok(Some(chunk)) => chunk,
                ended => break ended.map(drop),
            };
            let (size, step) = (chunk.size, Arc::clone(&delivery.step));
            let cost = GROWTH * size.max(CHUNK_SIZE);
            queue.push_holding(cost, move || {
                let Decoded { content, changes, failure } = chunk.decode(left);
                let mut tracked = Tracked { changes, failure, ..Tracked::default() };
                match content {
                    Content::Records(records) => {
                        _ = records.iter().all(|record| tracked.take(&*step, Item::Record(record)))
                    }
                    #[cfg(feature = "arrow")]
                    Content::Rows(batch) => _ = tracked.take(&*step, Item::Batch(&batch)),
                }
                tracked.seal(&*step);
                Tracked { bytes: size, ..tracked }
            });
            // Under a limit, each chunk must know how many records came before it.
            let depth = if most == u64::MAX { resources.in_flight(cost) } else { 1 };
            while (queue.len() >= depth || queue.held() > resources.memory)
                && let Some(mut tracked) = queue.pop()
            {
                delivery.deliver(&mut tracked)?;
            }
        };
        // The records before an error are sound, so they are not held back.
        queue.try_for_each(|mut tracked| delivery.deliver(&mut tracked))?;
        read.map_err(|error| error.in_file(&delivery.source.path))
    }
}
