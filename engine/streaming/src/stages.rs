//! The mapper, combiner and reducer of a job.

use std::sync::Arc;

use seqmill_core::{Classes, Error, Record, RecordSink, RecordSource, Result};
use seqmill_split::InputFormat;
use seqmill_storage::FileInfo;
use seqmill_writable::Text;

use super::aggregate::Aggregate;
use super::classes::Step;
use super::formats::{Planned, Source};
use super::process::{Launcher, Workplace};
use super::protocol::{Encoder, records_printed};
use super::shuffle::{Groups, Reduce};
use super::{PipeSettings, Protocol, Streaming, StreamingSettings};
use seqmill_job::{Identity, JobSettings, MapInput, RawMapper, RecordType, Task};

/// What every stage is made from.
pub(super) struct Stages<'a> {
    pub streaming: &'a Streaming,
    pub workplace: Arc<Workplace>,
    pub options: &'a StreamingSettings,
    pub settings: &'a JobSettings,
    /// Whether the shuffle carries lines, which can be passed on with no check.
    pub mapper_prints_lines: bool,
}

impl Stages<'_> {
    pub fn mapper(&self, step: Step, source: &Source) -> Result<(Box<dyn RawMapper>, RecordType)> {
        let Step::Command(words) = step else {
            source.dataset.require_no_partitions("a job with no mapper")?;
            let records = source.records(self.settings)?;
            return Ok((Box::new(Unchanged(records.clone())), records));
        };
        let options = self.options;
        let mapper = PipeMapper {
            launcher: self.launcher(words, &options.map)?,
            format: source.format.clone(),
            is_checked: !self.settings.write.allow_separators && !source.is_lines,
            omits_key: options.map.input == Protocol::Text
                && options.ignore_key.unwrap_or(source.is_plain_text),
        };
        Ok((Box::new(mapper), records_printed(options.map.output)))
    }

    pub fn combiner(&self, step: Step, mapped: &RecordType) -> Result<Option<Box<dyn Reduce>>> {
        let (map, mut pipe) = (&self.options.map, self.options.reduce.clone());
        // Lines that look like the mapper's must be cut like them, or their keys would change.
        if [&pipe.input_separator, &pipe.output_separator] == [&map.output_separator; 2] {
            pipe.key_fields = map.key_fields;
        }
        let (combiner, printed): (Box<dyn Reduce>, _) = match step {
            Step::Identity => return Ok(None),
            Step::Aggregate => (Box::new(Aggregate::Partly), RecordType::of::<Text, Text>()),
            Step::Command(words) => self.pipe_reducer(words, &pipe, mapped)?,
        };
        printed.expect(&mapped.classes).map_err(|error| {
            Error::usage(error.message()).context("the mapper's output cannot be combined")
        })?;
        Ok(Some(combiner))
    }

    pub fn reducer(
        &self,
        step: Step,
        mapped: &RecordType,
    ) -> Result<(Box<dyn Reduce>, RecordType)> {
        match step {
            Step::Identity => Ok((Box::new(Identity), mapped.clone())),
            Step::Aggregate => Ok((Box::new(Aggregate::Wholly), mapped.clone())),
            Step::Command(words) => self.pipe_reducer(words, &self.options.reduce, mapped),
        }
    }

    fn pipe_reducer(
        &self,
        words: Vec<String>,
        pipe: &PipeSettings,
        mapped: &RecordType,
    ) -> Result<(Box<dyn Reduce>, RecordType)> {
        let encoder = Encoder::new(pipe, &mapped.classes, false, &self.settings.resources.limits)?;
        let encoder =
            encoder.checked(!self.settings.write.allow_separators && !self.mapper_prints_lines);
        let reducer = PipeReducer { launcher: self.launcher(words, pipe)?, encoder };
        Ok((Box::new(reducer), records_printed(pipe.output)))
    }

    fn launcher(&self, words: Vec<String>, pipe: &PipeSettings) -> Result<Launcher> {
        Launcher::new(words, pipe, self.streaming, self.options, &self.workplace)
    }
}

/// The identity mapper, for files that must all have the classes of the first.
struct Unchanged(RecordType);

impl RawMapper for Unchanged {
    fn accept(&self, classes: &Classes) -> Result<()> {
        self.0.expect(classes)
    }

    fn run(&self, input: &mut MapInput<'_>, out: &mut dyn RecordSink, task: &Task) -> Result<()> {
        RawMapper::run(&Identity, input, out, task)
    }
}

impl Reduce for Identity {
    fn run(&self, groups: &mut Groups<'_, '_>, out: &mut dyn RecordSink, _: &Task) -> Result<()> {
        let mut key = Vec::new();
        while groups.next_key(&mut key)? {
            while let Some(value) = groups.next_value()? {
                out.write(Record::new(&key, value))?;
            }
        }
        Ok(())
    }
}

struct PipeMapper {
    launcher: Launcher,
    format: Planned,
    is_checked: bool,
    omits_key: bool,
}

impl PipeMapper {
    fn pipe(&self, input: &mut MapInput<'_>, out: &mut dyn RecordSink, task: &Task) -> Result<()> {
        let mut pipe = self.launcher.start(task, input.chunks(), out)?;
        let resources = task.resources();
        for chunk in input.chunks() {
            let file = FileInfo::new(&chunk.path, chunk.end());
            let classes = self.format.classes(&file, task.storage(), resources)?;
            let encoder =
                Encoder::new(&self.launcher.pipe, &classes, self.omits_key, &resources.limits)
                    .map_err(|error| error.in_file(&chunk.path))?
                    .checked(self.is_checked);
            input.next_chunk()?;
            while let Some(record) = input.next_record()? {
                if !pipe.send(&encoder, record).map_err(|error| error.in_file(&chunk.path))? {
                    return pipe.finish();
                }
            }
        }
        pipe.finish()
    }
}

impl RawMapper for PipeMapper {
    fn run(&self, input: &mut MapInput<'_>, out: &mut dyn RecordSink, task: &Task) -> Result<()> {
        self.pipe(input, out, task).map_err(|error| match input.chunks() {
            [only] => error.in_file(&only.path),
            _ => error,
        })
    }
}

struct PipeReducer {
    launcher: Launcher,
    encoder: Encoder,
}

impl Reduce for PipeReducer {
    fn run(
        &self,
        groups: &mut Groups<'_, '_>,
        out: &mut dyn RecordSink,
        task: &Task,
    ) -> Result<()> {
        let mut key = Vec::new();
        if !groups.next_key(&mut key)? {
            // As in Hadoop, a reducer with no input runs, but what it prints is dropped.
            return self.launcher.start(task, &[], &mut |_: Record<'_>| Ok(()))?.finish();
        }
        let mut pipe = self.launcher.start(task, &[], out)?;
        loop {
            while let Some(value) = groups.next_value()? {
                if !pipe.send(&self.encoder, Record::new(&key, value))? {
                    return pipe.finish();
                }
            }
            if !groups.next_key(&mut key)? {
                return pipe.finish();
            }
        }
    }
}
