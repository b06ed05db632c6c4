use std::marker::PhantomData;
use std::path::PathBuf;
use std::sync::Arc;

use seqmill_core::Result;
use seqmill_writable::{KeyOrder, Writable};

use super::adapters::{Closure, Typed};
use super::fold::Adding;
use super::{Context, Mapper, Partitioner, Reducer, Values};
use crate::JobSettings;
use crate::{
    Destination, Input, NullOutput, OutputFormat, Partitioning, RawJob, RecordType, Report,
};

/// A job whose mappers emit `K` keys and `V` values. See the [module's example](crate).
///
/// Each stage is a closure, or a type with `setup` and `cleanup`. With no reducer the records are
/// written in order. With [`JobSettings::reducers`] at 0 they are written as the mappers emit them.
#[must_use]
pub struct Job<K, V> {
    raw: RawJob,
    shuffles: PhantomData<fn(K, V)>,
}

impl<K: Writable, V: Writable> Default for Job<K, V> {
    fn default() -> Self {
        let raw = RawJob::new(RecordType::of::<K, V>(), Destination::Nowhere, NullOutput);
        Self { raw, shuffles: PhantomData }
    }
}

impl<K: Writable, V: Writable> Job<K, V> {
    /// A job with no input and no output yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds an input, and a closure that maps its records. Among equal keys, those of an input that
    /// was added earlier reach the reducer first, which is all that a join needs.
    pub fn map<A: Writable, B: Writable>(
        self,
        input: Input,
        map: impl Fn(&A, &B, &mut Context<'_, K, V>) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        self.mapper(input, Closure::new(map))
    }

    /// Like [`map`](Self::map), with a type.
    pub fn mapper(mut self, input: Input, mapper: impl Mapper<K, V>) -> Self {
        self.raw.inputs.push((input, Box::new(Typed::new(mapper))));
        self
    }

    /// Combines by adding a later value to a total, which must be associative. This is the fast
    /// way: values that own no memory meet in a hash table, and most are never sorted.
    pub fn combine(
        mut self,
        add: impl Fn(&mut V, &V) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        self.raw.combiner = Some(Box::new(Adding(Arc::new(add), PhantomData)));
        self
    }

    /// Combines with a reducer, as Hadoop does. It must keep its keys in order.
    pub fn combiner(mut self, combiner: impl Reducer<K, V, Key = K, Value = V>) -> Self {
        self.raw.combiner = Some(Box::new(Arc::new(Typed::new(combiner))));
        self
    }

    /// Partitions by a closure of the key and the number of partitions, instead of by hash.
    pub fn partition(
        self,
        pick: impl Fn(&K, usize) -> Result<usize> + Send + Sync + 'static,
    ) -> Self {
        let raw = move |key: &[u8], partitions| pick(&K::from_bytes(key)?, partitions);
        self.partitioning(Partitioning::Custom(Box::new(raw)))
    }

    /// Partitions with a type, which sees values too.
    pub fn partitioner(self, partitioner: impl Partitioner<K, V>) -> Self {
        self.partitioning(Partitioning::Custom(Box::new(Typed::new(partitioner))))
    }

    /// Partitions in another way, such as by [sampled ranges](Partitioning::Ranges).
    pub fn partitioning(mut self, partitioning: Partitioning) -> Self {
        self.raw.partitioning = partitioning;
        self
    }

    /// Sorts keys in another order than their own, which must be one for `K`. Keys that it holds
    /// equal make one group. [`KeyOrder::by_sort_key`] is much faster than a comparison.
    pub fn sort_by(mut self, order: KeyOrder) -> Self {
        self.raw.order = Some(order);
        self
    }

    /// Makes one group of the neighbouring keys that `order` holds equal, for a secondary sort.
    /// Unless the order is [by a sort key](KeyOrder::by_sort_key), several reducers need a partitioner
    /// that keeps each group together, or ranges.
    pub fn group_by(mut self, order: KeyOrder) -> Self {
        self.raw.grouping = Some(order);
        self
    }

    /// Reduces with a closure that emits `A` keys and `B` values.
    pub fn reduce<A: Writable, B: Writable>(
        self,
        reduce: impl Fn(&K, &mut Values<'_, V>, &mut Context<'_, A, B>) -> Result<()>
        + Send
        + Sync
        + 'static,
    ) -> Self {
        self.reducer(Closure::new(reduce))
    }

    /// Like [`reduce`](Self::reduce), with a type.
    pub fn reducer<R: Reducer<K, V>>(mut self, reducer: R) -> Self {
        self.raw.reducer = Box::new(Typed::new(reducer));
        self.raw.reduced = RecordType::of::<R::Key, R::Value>();
        self
    }

    /// Writes a folder of parts. Without this the job writes nothing.
    pub fn output(
        mut self,
        folder: impl Into<PathBuf>,
        format: impl OutputFormat + 'static,
    ) -> Self {
        self.raw.destination = Destination::Folder(folder.into());
        self.raw.format = Box::new(format);
        self
    }

    /// The job that runs underneath.
    pub fn into_raw(self) -> RawJob {
        self.raw
    }

    /// Runs the job to its end. Its output appears whole or not at all.
    pub fn run<'a, S>(&self, settings: &'a S) -> Result<Report>
    where
        &'a S: Into<JobSettings>,
    {
        self.raw.run(settings)
    }
}
