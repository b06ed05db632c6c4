//! The order and the partitions of what the mappers print.
//!
//! A key-field order is not a comparison. Each key is cut up once, and travels with its rank in
//! front, so that the sorter orders plain bytes.

use std::sync::Arc;

use seqmill_core::{Classes, Error, Record, RecordSink, RecordSource, Result, copy};
use seqmill_writable::{Class, Framing, KeyOrder, Text, Writable, java, vint};

use super::StreamingSettings;
use super::classes::{simple_name, unknown_class};
use super::key_fields::KeyFields;
use super::tally::side_sorter;
use seqmill_job::JobSettings;
use seqmill_job::{
    MapInput, Partitioning, RawCombiner, RawMapper, RawPartitioner, RawReducer, RecordType,
    ReduceInput, Router, Task,
};

/// What a job's shuffle carries.
#[derive(Clone)]
pub(super) struct Shuffle {
    mapped: RecordType,
    order: Option<KeyFields>,
}

impl Shuffle {
    pub fn new(
        mapped: &RecordType,
        options: &StreamingSettings,
        settings: &JobSettings,
    ) -> Result<Self> {
        let class = options.comparator.as_deref().unwrap_or("Text$Comparator");
        let order = match simple_name(class) {
            _ if settings.reducers == 0 => None,
            "KeyFieldBasedComparator" => {
                KeyFields::parse(&options.comparator_options, &options.key_field_separator)?
            }
            "Text$Comparator" => unused(&options.comparator_options, "KeyFieldBasedComparator"),
            _ => return Err(unknown_class(class, "KeyFieldBasedComparator")),
        };
        if order.is_some() && mapped.classes.key != Text::CLASS {
            let found = &mapped.classes.key;
            return Err(Error::usage(format!("only Text keys sort by fields, not {found}")));
        }
        Ok(Self { mapped: mapped.clone(), order })
    }

    /// The records as they are sorted.
    pub fn records(&self) -> RecordType {
        let ranked = self.order.as_ref().map(|_| Class::of::<RankedKey>());
        RecordType { key: ranked.or(self.mapped.key), ..self.mapped.clone() }
    }

    pub fn partitioning(
        &self,
        class: Option<&str>,
        options: &StreamingSettings,
        settings: &JobSettings,
    ) -> Result<Partitioning> {
        let class = class.or(options.partitioner.as_deref()).unwrap_or("HashPartitioner");
        let (name, specs) = (simple_name(class), &options.partitioner_options);
        if name == "KeyFieldBasedPartitioner" {
            let fields = KeyFields::parse(specs, &options.key_field_separator)?;
            let class = self.records().key_class()?;
            return Ok(Partitioning::Custom(Box::new(ByFields { class, fields })));
        }
        unused(specs, "KeyFieldBasedPartitioner");
        match name {
            "HashPartitioner" => Ok(Partitioning::Hash),
            "TotalOrderPartitioner"
                if self.order.is_none() || settings.partition_file.is_none() =>
            {
                Ok(Partitioning::Ranges { save_to: None })
            }
            "TotalOrderPartitioner" => {
                Err(Error::usage("a partition file cannot be used with KeyFieldBasedComparator")
                    .with_hint("without one, the split points are sampled"))
            }
            _ => Err(unknown_class(
                class,
                "HashPartitioner, KeyFieldBasedPartitioner and TotalOrderPartitioner",
            )),
        }
    }

    pub fn mapper(&self, mapper: Box<dyn RawMapper>) -> Box<dyn RawMapper> {
        match self.order.clone() {
            Some(order) => Box::new(RankingMapper(mapper, order)),
            None => mapper,
        }
    }

    pub fn combiner(&self, step: Box<dyn Reduce>) -> Box<dyn RawCombiner> {
        Box::new(Arc::new(Combining { step, shuffle: self.clone() }))
    }

    pub fn reducer(&self, step: Box<dyn Reduce>) -> Box<dyn RawReducer> {
        Box::new(Reducing { step, ranked: self.order.is_some() })
    }
}

fn unused(options: &str, class: &str) -> Option<KeyFields> {
    if !options.is_empty() {
        log::warn!("the key-field options '{options}' have no effect without {class}");
    }
    None
}

/// A Text of a rank, a key, and four bytes with the rank's length. It hashes and prints as its key.
#[derive(Default)]
struct RankedKey(Text);

impl RankedKey {
    fn key(serialized: &[u8]) -> &[u8] {
        let parts = Framing::VInt.strip(serialized).split_last_chunk();
        let key = parts.and_then(|(both, &rank)| both.get(u32::from_be_bytes(rank) as usize..));
        key.unwrap_or_default()
    }
}

impl Writable for RankedKey {
    const CLASS: &'static str = Text::CLASS;

    fn write(&self, out: &mut Vec<u8>) {
        self.0.write(out);
    }

    fn read(&mut self, input: &mut &[u8]) -> Result<()> {
        self.0.read(input)
    }

    fn order() -> KeyOrder {
        Text::order()
    }

    fn hash_code(serialized: &[u8]) -> i32 {
        java::hash_bytes(1, Self::key(serialized))
    }

    fn print(serialized: &[u8], out: &mut Vec<u8>) -> Result<()> {
        java::print_utf8(out, Self::key(serialized));
        Ok(())
    }
}

/// A sink that turns Text keys into [`RankedKey`]s.
fn ranking<'a>(order: &'a KeyFields, out: &'a mut dyn RecordSink) -> impl RecordSink + 'a {
    let (mut rank, mut ranked) = (Vec::new(), Vec::new());
    move |record: Record<'_>| {
        let key = Framing::VInt.strip(record.key);
        rank.clear();
        order.write_rank(key, &mut rank);
        ranked.clear();
        vint::write(&mut ranked, (rank.len() + key.len() + 4) as i64);
        ranked.extend_from_slice(&rank);
        ranked.extend_from_slice(key);
        ranked.extend_from_slice(&(rank.len() as u32).to_be_bytes());
        out.write(Record::new(&ranked, record.value))
    }
}

struct RankingMapper(Box<dyn RawMapper>, KeyFields);

impl RawMapper for RankingMapper {
    fn accept(&self, classes: &Classes) -> Result<()> {
        self.0.accept(classes)
    }

    fn run(&self, input: &mut MapInput<'_>, out: &mut dyn RecordSink, task: &Task) -> Result<()> {
        self.0.run(input, &mut ranking(&self.1, out), task)
    }
}

/// A reducer or combiner that sees keys as the mapper printed them.
pub(super) trait Reduce: Send + Sync {
    fn run(&self, groups: &mut Groups<'_, '_>, out: &mut dyn RecordSink, task: &Task)
    -> Result<()>;
}

/// The runs of identical keys in a partition.
pub(super) struct Groups<'a, 'b> {
    input: &'a mut ReduceInput<'b>,
    ranked: bool,
}

impl Groups<'_, '_> {
    /// Starts the next group, and puts its serialized key in `key`.
    pub fn next_key(&mut self, key: &mut Vec<u8>) -> Result<bool> {
        let Some(found) = self.input.next_group()? else { return Ok(false) };
        key.clear();
        match self.ranked {
            true => Framing::VInt.write(key, RankedKey::key(found)),
            false => key.extend_from_slice(found),
        }
        Ok(true)
    }

    pub fn next_value(&mut self) -> Result<Option<&[u8]>> {
        Ok(self.input.next_record()?.map(|record| record.value))
    }
}

struct Reducing {
    step: Box<dyn Reduce>,
    ranked: bool,
}

impl RawReducer for Reducing {
    fn run(
        &self,
        input: &mut ReduceInput<'_>,
        out: &mut dyn RecordSink,
        task: &Task,
    ) -> Result<()> {
        self.step.run(&mut Groups { input, ranked: self.ranked }, out, task)
    }
}

/// Sorts what a combiner writes, which may come in any order: that of a hash table, say.
struct Combining {
    step: Box<dyn Reduce>,
    shuffle: Shuffle,
}

impl RawReducer for Combining {
    fn run(
        &self,
        input: &mut ReduceInput<'_>,
        out: &mut dyn RecordSink,
        task: &Task,
    ) -> Result<()> {
        let mut sorter = side_sorter(self.shuffle.records().key_class()?.order(), task)?;
        let groups = &mut Groups { input, ranked: self.shuffle.order.is_some() };
        match &self.shuffle.order {
            Some(order) => self.step.run(groups, &mut ranking(order, &mut sorter), task)?,
            None => self.step.run(groups, &mut sorter, task)?,
        }
        copy(&mut sorter.finish()?.merge(0)?, out).map(drop)
    }
}

/// KeyFieldBasedPartitioner, which hashes a key's `toString`.
struct ByFields {
    class: Class,
    fields: Option<KeyFields>,
}

impl RawPartitioner for ByFields {
    fn start<'a>(&'a self, task: &'a Task) -> Result<Box<dyn Router + 'a>> {
        Ok(Box::new(FieldRouter { by: self, partitions: task.reducers(), text: Vec::new() }))
    }

    fn goes_by_key(&self) -> bool {
        true
    }
}

struct FieldRouter<'a> {
    by: &'a ByFields,
    partitions: usize,
    text: Vec<u8>,
}

impl Router for FieldRouter<'_> {
    fn route(&mut self, record: Record<'_>) -> Result<usize> {
        self.text.clear();
        self.by.class.print(record.key, &mut self.text)?;
        let hash = match &self.by.fields {
            Some(fields) => fields.hash(&self.text),
            None => String::from_utf8_lossy(&self.text)
                .encode_utf16()
                .fold(0i32, |hash, unit| hash.wrapping_mul(31).wrapping_add(unit.into())),
        };
        Ok(Partitioning::of_hash(hash, self.partitions))
    }
}
