//! Carries sorted records through Hadoop's shuffle.
//!
//! Hadoop merges by a Java comparator, and unstably, while a job's order may be any Rust closure.
//! So a record in `file.out` is a block of the job's records, and its key is the block's position:
//! the map task's number, then its own. Hadoop's merge thus lines up the map tasks' sorted runs in
//! input order, and the stable merge of the job's keys is left to the reduce task.

use std::fs::{self, File, Permissions};
use std::io::{BufRead, BufWriter, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use seqmill_codec::{Codec, Compressor, Decompressor};
use seqmill_core::{Error, KIB, Limits, Record, RecordSink, Resources, Result};
use seqmill_spill::segment::{Index, SegmentWriter};
use seqmill_spill::{Runs, Sorted, Sorters};
use seqmill_writable::Framing;

const BLOCK_SIZE: usize = 256 * KIB;
/// The NodeManager serves the files, and may share only their group.
const SERVED_MODE: u32 = 0o640;

/// The key of a block. Its bytes sort as its fields do.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Position {
    map: u64,
    block: u64,
    /// About how many bytes of records the block's whole run has.
    run_size: u64,
}

/// Writes the output of the map task `map` as `path` and its index.
pub(crate) fn write_map_output(
    sorted: &mut Sorted,
    map: usize,
    path: &Path,
    codec: Option<Codec>,
    resources: &Resources,
) -> Result<()> {
    let (mut out, mut index) = (BufWriter::new(File::create(path)?), Index::default());
    let mut compressor = codec.map(|codec| Compressor::new(codec, None)).transpose()?;
    let (mut block, mut compressed, mut value) = (Vec::new(), Vec::new(), Vec::new());
    for partition in 0..sorted.partitions().len() {
        let run_size = sorted.partitions()[partition].bytes;
        let mut position = Position { map: map as u64, block: 0, run_size };
        let mut segment = SegmentWriter::new(&mut out, None, resources)?;
        let mut end_block = |block: &mut Vec<u8>| {
            if let Some(compressor) = &mut compressor {
                compressed.clear();
                compressor.compress(block, &mut compressed)?;
                std::mem::swap(block, &mut compressed);
            }
            value.clear();
            Framing::I32.write(&mut value, block);
            block.clear();
            position.block += 1;
            segment.write(Record::new(&position.to_key(), &value))
        };
        sorted.write_partition(partition, &mut |record: Record<'_>| {
            Framing::VInt.write(&mut block, record.key);
            Framing::VInt.write(&mut block, record.value);
            if block.len() < BLOCK_SIZE { Ok(()) } else { end_block(&mut block) }
        })?;
        if !block.is_empty() {
            end_block(&mut block)?;
        }
        index.push(segment.finish()?);
    }
    out.flush()?;
    let index_path = path.with_added_extension("index");
    fs::write(&index_path, index.to_bytes())?;
    for served in [path, &index_path] {
        fs::set_permissions(served, Permissions::from_mode(SERVED_MODE))?;
    }
    Ok(())
}

/// Takes what Hadoop's merge gives, as serialized keys and values, and makes a run for each map task.
pub(crate) fn read_runs(
    mut input: impl BufRead,
    sorters: &Sorters,
    codec: Option<Codec>,
) -> Result<Runs> {
    let mut decompressor = codec.map(Decompressor::new);
    let (mut runs, mut stored, mut plain) = (Runs::default(), Vec::new(), Vec::new());
    let mut next = read_block(&mut input, &mut stored)?;
    while let Some(first) = next {
        runs.append(sorters.presorted(first.run_size as usize + KIB, |run| {
            while let Some(position) = next.filter(|position| position.map == first.map) {
                if let Some(decompressor) = &mut decompressor {
                    plain.clear();
                    // The block is our own, and its records have been held to the job's limits.
                    let limits = Limits { record: usize::MAX, ..Limits::default() };
                    decompressor.decompress(&stored, &mut plain, &limits)?;
                    std::mem::swap(&mut stored, &mut plain);
                }
                let mut rest = &stored[..];
                while !rest.is_empty() {
                    let key = Framing::VInt.read(&mut rest)?;
                    run.write(Record::new(key, Framing::VInt.read(&mut rest)?))?;
                }
                next = read_block(&mut input, &mut stored)?;
                if next.is_some_and(|next| next <= position) {
                    return Err(Error::damaged("the shuffle gave its blocks out of order"));
                }
            }
            Ok(())
        })?);
    }
    Ok(runs)
}

impl Position {
    /// As a BytesWritable.
    fn to_key(self) -> Vec<u8> {
        let mut key = Vec::new();
        Framing::I32.write(
            &mut key,
            [self.map, self.block, self.run_size].map(u64::to_be_bytes).as_flattened(),
        );
        key
    }
}

fn read_block(input: &mut impl BufRead, block: &mut Vec<u8>) -> Result<Option<Position>> {
    if input.fill_buf()?.is_empty() {
        return Ok(None);
    }
    let (mut length, mut fields) = ([0; 4], [[0; 8]; 3]);
    input.read_exact(&mut length)?;
    input.read_exact(fields.as_flattened_mut())?;
    input.read_exact(&mut length)?;
    let length = u64::from(u32::from_be_bytes(length));
    block.clear();
    if input.take(length).read_to_end(block)? as u64 != length {
        return Err(Error::damaged("the shuffle's last block is cut short"));
    }
    let [map, block, run_size] = fields.map(u64::from_be_bytes);
    Ok(Some(Position { map, block, run_size }))
}

#[cfg(test)]
mod tests {
    use seqmill_core::copy;
    use seqmill_spill::segment::MapOutput;
    use seqmill_spill::{SortOptions, Sorter};
    use seqmill_storage::{Scratch, Storage};
    use seqmill_writable::KeyOrder;

    use super::*;

    type Pairs = Vec<(Vec<u8>, Vec<u8>)>;

    fn options() -> SortOptions {
        SortOptions::new(KeyOrder::Bytes(Framing::Bare).reversed())
    }

    /// What Hadoop would hand to a reducer from one map task.
    fn shuffled(map: usize, records: &Pairs, codec: Option<Codec>) -> Vec<u8> {
        let (resources, folder) = (Resources::default(), tempfile::tempdir().unwrap());
        let mut sorter = Sorter::new(options(), Scratch::default(), &resources).unwrap();
        records.iter().for_each(|(key, value)| sorter.push(0, Record::new(key, value)).unwrap());
        let path = folder.path().join("file.out");
        write_map_output(&mut sorter.finish().unwrap(), map, &path, codec, &resources).unwrap();
        let output = MapOutput::open(&Storage::default(), &path, None, &resources).unwrap();
        let mut bytes = Vec::new();
        let mut pass =
            |record: Record<'_>| Ok(bytes.write_all(&[record.key, record.value].concat())?);
        copy(&mut output.read(0).unwrap(), &mut pass).unwrap();
        bytes
    }

    fn reduced(bytes: &[u8], codec: Option<Codec>) -> Result<Pairs> {
        let sorters = Sorters::new(options(), Scratch::default(), &Resources::default(), 1)?;
        let mut records = sorters.finish(read_runs(bytes, &sorters, codec)?, 1)?.merge(0)?;
        let mut pairs = Pairs::new();
        copy(&mut records, &mut |record: Record<'_>| {
            pairs.push((record.key.to_vec(), record.value.to_vec()));
            Ok(())
        })?;
        Ok(pairs)
    }

    #[test]
    fn equal_keys_keep_their_input_order_under_a_custom_order() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut record = |_| (vec![random.u8(..9); random.usize(..2)], vec![random.u8(..); 999]);
        let maps: [Pairs; 3] = [700, 0, 300].map(|count| (0..count).map(&mut record).collect());
        let mut expected = maps.concat();
        expected.sort_by(|left, right| right.0.cmp(&left.0));
        for codec in [None, Some(Codec::Lz4)] {
            let bytes = [0, 1, 2].map(|map| shuffled(map, &maps[map], codec)).concat();
            assert!(reduced(&bytes, codec).unwrap() == expected);
        }
    }

    #[test]
    fn blocks_that_are_cut_short_or_out_of_order_are_an_error() {
        let [first, second] = [0, 1].map(|map| shuffled(map, &vec![(vec![1], vec![2])], None));
        assert!(reduced(&first[..first.len() - 1], None).is_err());
        assert!(reduced(&[second, first].concat(), None).is_err());
    }
}
