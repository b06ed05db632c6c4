use std::path::PathBuf;
use std::sync::Arc;

use seqmill_core::{Classes, Error, RecordSink, RecordSource, Result};
use seqmill_spill::{Combiner, SortedRecords};
use seqmill_writable::{Class, KeyOrder, Writable};

use super::{
    Destination, Input, MapInput, OutputFormat, PartNames, Partitioning, ReduceInput, Report, Task,
    partition::is_comparison,
};
use crate::JobSettings;

/// A job over serialized records.
///
/// ```
/// use seqmill_job::JobSettings;
/// use seqmill_job::{Destination, Identity, Input, RawJob, RecordType, TextOutput};
/// use seqmill_writable::Text;
///
/// # let folder = tempfile::tempdir()?;
/// # let (input, output) = (folder.path().join("in"), folder.path().join("out"));
/// std::fs::write(&input, "b\t1\na\t2\n")?;
/// let mut job = RawJob::new(RecordType::of::<Text, Text>(), Destination::File(output.clone()), TextOutput);
/// job.inputs.push((Input::key_values([input]), Box::new(Identity)));
/// job.run(&JobSettings::default())?;
/// assert_eq!(std::fs::read_to_string(output)?, "a\t2\nb\t1\n");
/// # Ok::<(), seqmill_core::Error>(())
/// ```
#[non_exhaustive]
pub struct RawJob {
    /// The inputs, each with its mapper. Equal keys reach the reducer in this order.
    pub inputs: Vec<(Input, Box<dyn RawMapper>)>,
    /// Other files that the job reads, such as scripts. The output may not be or hold one of them.
    pub side_inputs: Vec<PathBuf>,
    /// How the inputs are divided among map tasks.
    pub splitting: Splitting,
    /// What the mappers emit.
    pub mapped: RecordType,
    /// The order of keys. By default, that of their class.
    pub order: Option<KeyOrder>,
    /// Which neighbouring keys make one group. By default, those that `order` holds equal.
    pub grouping: Option<KeyOrder>,
    /// Shrinks what the mappers emit.
    pub combiner: Option<Box<dyn RawCombiner>>,
    /// Which reducer gets a record. By default, Hadoop's hash decides.
    pub partitioning: Partitioning,
    /// The reducer, by default [`Identity`].
    pub reducer: Box<dyn RawReducer>,
    /// What the reducer emits, by default what the mappers do.
    pub reduced: RecordType,
    /// Where the output goes.
    pub destination: Destination,
    /// What the output is.
    pub format: Box<dyn OutputFormat>,
    /// What the parts are called.
    pub part_names: PartNames,
}

impl RawJob {
    /// A job with no inputs yet, which writes what they map to, in order.
    pub fn new(
        mapped: RecordType,
        destination: Destination,
        format: impl OutputFormat + 'static,
    ) -> Self {
        Self {
            inputs: Vec::new(),
            side_inputs: Vec::new(),
            splitting: Splitting::Balanced,
            order: None,
            grouping: None,
            combiner: None,
            partitioning: Partitioning::Hash,
            reducer: Box::new(Identity),
            reduced: mapped.clone(),
            mapped,
            destination,
            format: Box::new(format),
            part_names: PartNames::NewApi,
        }
    }

    /// Runs the job to its end. Its output appears whole or not at all.
    pub fn run<'a, S>(&self, settings: &'a S) -> Result<Report>
    where
        &'a S: Into<JobSettings>,
    {
        super::run::run(self, &settings.into())
    }

    pub(crate) fn key_order(&self) -> Result<KeyOrder> {
        let order = self
            .order
            .clone()
            .map_or_else(|| self.mapped.key_class().map(|class| class.order()), Ok)?;
        if let Some(class) = &self.mapped.key {
            [&order].into_iter().chain(&self.grouping).try_for_each(|it| it.check_class(class))?;
        }
        Ok(order)
    }

    /// Whether partitions are ranges of keys. They take the place of the hash under a comparison,
    /// which may hold keys equal that hash apart.
    pub(crate) fn has_ranges(&self) -> bool {
        match self.partitioning {
            Partitioning::Hash => match &self.order {
                Some(order) => is_comparison(order),
                None => self.mapped.key.is_some_and(|class| class.order().defies_hash()),
            },
            Partitioning::Ranges { .. } => true,
            Partitioning::Custom(_) => false,
        }
    }
}

/// How a job's inputs are divided among map tasks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Splitting {
    /// Large files are cut and small ones combined, to a size that keeps every thread busy.
    Balanced,
    /// As Hadoop's old API does it: a task never has more than one file, and the input is cut into
    /// about this many pieces, none larger than a block.
    Hinted(u64),
}

/// The classes of a stream of records, and what is known about them.
#[derive(Clone, Debug)]
pub struct RecordType {
    /// Their names, for a header.
    pub classes: Classes,
    /// How keys sort, hash and print, unless their class is unknown.
    pub key: Option<Class>,
    /// The same for values.
    pub value: Option<Class>,
}

impl RecordType {
    /// Records of two Rust types.
    pub fn of<K: Writable, V: Writable>() -> Self {
        let classes = Classes::new(K::CLASS, V::CLASS);
        Self { classes, key: Some(Class::of::<K>()), value: Some(Class::of::<V>()) }
    }

    /// Records of the classes that a header names.
    pub fn named(classes: &Classes) -> Self {
        let [key, value] = [&classes.key, &classes.value].map(|name| Class::full_name(name));
        Self {
            classes: Classes::new(key, value),
            key: Class::named(key),
            value: Class::named(value),
        }
    }

    /// The class of the keys, which must be known.
    pub fn key_class(&self) -> Result<Class> {
        let name = &self.classes.key;
        self.key.ok_or_else(|| {
            Error::invalid(format!("the order of the key class {name} is not known"))
        })
    }

    /// Fails unless a file's classes are these.
    pub fn expect(&self, found: &Classes) -> Result<()> {
        let (expected, found) = (&self.classes, Self::named(found).classes);
        if found != *expected {
            return Err(Error::invalid(format!(
                "expected {} keys and {} values, found {} and {}",
                expected.key, expected.value, found.key, found.value
            )));
        }
        Ok(())
    }
}

/// Turns the records of a split into records to shuffle.
pub trait RawMapper: Send + Sync {
    /// Fails if it cannot map a file of these classes. Asked about every file before any is read.
    fn accept(&self, _classes: &Classes) -> Result<()> {
        Ok(())
    }

    /// Does one attempt at a map task.
    fn run(&self, input: &mut MapInput<'_>, out: &mut dyn RecordSink, task: &Task) -> Result<()>;
}

/// Turns groups of sorted records into output.
pub trait RawReducer: Send + Sync {
    /// Does one attempt at a reduce task, or as a combiner one partition of one spill.
    fn run(&self, input: &mut ReduceInput<'_>, out: &mut dyn RecordSink, task: &Task)
    -> Result<()>;
}

/// Gives each task its combiner. Any [`RawReducer`] in an `Arc` is one.
pub trait RawCombiner: Send + Sync {
    /// The combiner for keys in `order`, whose counters go to `task`.
    fn for_task(&self, task: &Task, order: &KeyOrder) -> Arc<dyn Combiner>;
}

impl<R: RawReducer + ?Sized + 'static> RawCombiner for Arc<R> {
    fn for_task(&self, task: &Task, order: &KeyOrder) -> Arc<dyn Combiner> {
        Arc::new(ReducerAsCombiner(Arc::clone(self), task.clone(), order.clone()))
    }
}

struct ReducerAsCombiner<R: ?Sized>(Arc<R>, Task, KeyOrder);

impl<R: RawReducer + ?Sized> Combiner for ReducerAsCombiner<R> {
    fn combine(&self, records: &mut SortedRecords, out: &mut dyn RecordSink) -> Result<()> {
        let Self(reducer, task, order) = self;
        reducer.run(&mut ReduceInput::new(records, order, task, None), out, task)
    }
}

/// The mapper and reducer that pass every record on unchanged.
#[derive(Clone, Copy, Debug)]
pub struct Identity;

impl RawMapper for Identity {
    fn run(&self, input: &mut MapInput<'_>, out: &mut dyn RecordSink, _: &Task) -> Result<()> {
        input.for_each(|record| out.write(record))
    }
}

impl RawReducer for Identity {
    fn run(&self, input: &mut ReduceInput<'_>, out: &mut dyn RecordSink, _: &Task) -> Result<()> {
        while input.next_group()?.is_some() {
            while let Some(record) = input.next_record()? {
                out.write(record)?;
            }
        }
        Ok(())
    }
}
