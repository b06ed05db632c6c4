//! A map task's `file.out`.

use std::ops::Range;

use seqmill_core::{Classes, Record, RecordSource, Result};
use seqmill_seqfile::Protection;
use seqmill_spill::segment::MapOutput;
use seqmill_split::Records;

use crate::source::UNNAMED;
use crate::{About, FileFormat, FileInput, Holds, Opened};

pub(super) struct MapOutputFile;

impl FileFormat for MapOutputFile {
    fn about(&self) -> About {
        About {
            name: "segment",
            description: "a map output",
            extensions: &[],
            holds: Holds::Records,
        }
    }

    fn open(&self, input: &FileInput<'_>) -> Result<Opened> {
        input.heed(&["codec", "partition"]);
        let (selection, storage) = (&input.options().selection, &input.dataset.storage);
        let output =
            MapOutput::open(storage, input.path(), selection.segment_codec, input.resources())?;
        let chosen = selection.segment_partition.map(|one| one..one.saturating_add(1));
        let partitions = chosen.unwrap_or(0..output.partitions());
        let segments = Segments { output, partitions, current: None, held: Default::default() };
        Ok(Opened::records(input, Classes::new(UNNAMED, UNNAMED), segments))
    }

    fn protection(&self, _: &FileInput<'_>) -> Result<Protection> {
        Ok(Protection::Format)
    }
}

/// The chosen partitions of a map output, one after another.
struct Segments {
    output: MapOutput,
    partitions: Range<usize>,
    current: Option<Records>,
    held: [Vec<u8>; 2],
}

impl RecordSource for Segments {
    fn next_record(&mut self) -> Result<Option<Record<'_>>> {
        loop {
            if let Some(record) =
                self.current.as_mut().map_or(Ok(None), |open| open.next_record())?
            {
                record.key.clone_into(&mut self.held[0]);
                record.value.clone_into(&mut self.held[1]);
                return Ok(Some(Record::new(&self.held[0], &self.held[1])));
            }
            let Some(partition) = self.partitions.next() else { return Ok(None) };
            self.current = Some(Box::new(self.output.read(partition)?));
        }
    }
}
