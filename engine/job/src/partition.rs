use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use seqmill_core::{Record, Result};
use seqmill_writable::KeyOrder;

use super::{RawJob, Task};

/// Which reducer gets a record.
pub enum Partitioning {
    /// Hadoop's HashPartitioner. Where the job's own order or grouping may hold different keys
    /// equal, the hash is of their sort key, and a job that sorts by a comparison takes ranges.
    Hash,
    /// Ranges of keys, so that the parts are sorted end to end. The split points come from
    /// [`JobSettings::partition_file`](crate::JobSettings::partition_file), or else from running the
    /// mappers on a sample that depends on the input alone.
    Ranges {
        /// Where to save the split points as a `_partition.lst`.
        save_to: Option<PathBuf>,
    },
    /// Your own rule.
    Custom(Box<dyn RawPartitioner>),
}

/// Gives each map task its [`Router`]. A function of the serialized key and the number of
/// partitions is one.
pub trait RawPartitioner: Send + Sync {
    /// Starts on a task.
    fn start<'a>(&'a self, task: &'a Task) -> Result<Box<dyn Router + 'a>>;

    /// Whether equal keys always go to one partition. If so, the router is not asked about a record
    /// that the combiner folds into an earlier one.
    fn goes_by_key(&self) -> bool;
}

/// Picks partitions for one map task.
pub trait Router {
    /// The partition of a record, below [`Task::reducers`].
    fn route(&mut self, record: Record<'_>) -> Result<usize>;

    /// Called after the last record.
    fn finish(&mut self) -> Result<()> {
        Ok(())
    }
}

impl<F: Fn(&[u8], usize) -> Result<usize> + Send + Sync> RawPartitioner for F {
    fn start<'a>(&'a self, task: &'a Task) -> Result<Box<dyn Router + 'a>> {
        Ok(Box::new(ByKey(self, task.reducers())))
    }

    fn goes_by_key(&self) -> bool {
        true
    }
}

struct ByKey<'a, F>(&'a F, usize);

impl<F: Fn(&[u8], usize) -> Result<usize>> Router for ByKey<'_, F> {
    fn route(&mut self, record: Record<'_>) -> Result<usize> {
        (self.0)(record.key, self.1)
    }
}

impl Partitioning {
    /// The partition that Hadoop gives to a key with this `hashCode`.
    #[inline]
    pub fn of_hash(hash: i32, partitions: usize) -> usize {
        ((hash & i32::MAX) as u32 % partitions as u32) as usize
    }
}

/// Whether all that is known of an order is how it compares.
pub(crate) fn is_comparison(order: &KeyOrder) -> bool {
    matches!(order.untyped(), Ok(KeyOrder::Custom(_)))
}

/// Partitions by a hash that all keys of a group share: their class's, unless different keys may
/// make one group.
pub(crate) fn by_hash(job: &RawJob) -> Result<Box<dyn RawPartitioner>> {
    let groups = job.grouping.clone().map_or_else(|| job.key_order(), Ok)?;
    let inner = hashing(job, groups.clone())?;
    if groups.guard().is_none() {
        return Ok(inner);
    }
    Ok(Box::new(Guarded { inner, groups, sample: Mutex::default() }))
}

fn hashing(job: &RawJob, groups: KeyOrder) -> Result<Box<dyn RawPartitioner>> {
    if groups.is_exact() || is_comparison(&groups) {
        let class = job.mapped.key_class()?;
        return Ok(Box::new(move |key: &[u8], count| {
            Ok(Partitioning::of_hash(class.hash(key), count))
        }));
    }
    Ok(Box::new(move |key: &[u8], count| {
        let hash = groups.hash(key).map_or_else(|| groups.check_key(key).map(|()| 0), Ok)?;
        Ok(Partitioning::of_hash(hash, count))
    }))
}

/// How many keys a [`Guarded`] partitioner compares.
const GUARDED_KEYS: usize = 4096;

/// Holds the first keys of a job to their `Ord`. Each reducer does so for its own, but cannot see a
/// key that `Ord` calls equal and the hash sent elsewhere.
struct Guarded {
    inner: Box<dyn RawPartitioner>,
    groups: KeyOrder,
    sample: Mutex<Vec<Vec<u8>>>,
}

impl RawPartitioner for Guarded {
    fn start<'a>(&'a self, task: &'a Task) -> Result<Box<dyn Router + 'a>> {
        Ok(Box::new(Sampling { inner: self.inner.start(task)?, owner: self, keys: Vec::new() }))
    }

    fn goes_by_key(&self) -> bool {
        self.inner.goes_by_key()
    }
}

struct Sampling<'a> {
    inner: Box<dyn Router + 'a>,
    owner: &'a Guarded,
    keys: Vec<Vec<u8>>,
}

impl Router for Sampling<'_> {
    fn route(&mut self, record: Record<'_>) -> Result<usize> {
        // Long keys would make the sample large.
        if self.keys.len() < GUARDED_KEYS && record.key.len() <= 256 {
            self.keys.push(record.key.to_vec());
        }
        self.inner.route(record)
    }

    fn finish(&mut self) -> Result<()> {
        let Guarded { groups, sample, .. } = self.owner;
        let mut sample = sample.lock().unwrap_or_else(PoisonError::into_inner);
        let room = GUARDED_KEYS - sample.len();
        sample.extend(self.keys.drain(..).take(room));
        sample.sort_by(|left, right| groups.compare(left, right));
        groups.guard_all(sample.iter().map(Vec::as_slice))?;
        self.inner.finish()
    }
}
