//! Parquet's reader and writer keep to their memory. The tests take turns, as they count all of the heap.
#![allow(clippy::unwrap_used)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use ::parquet::arrow::ArrowWriter;
use ::parquet::basic::Compression;
use ::parquet::file::properties::WriterProperties;
use arrow_buffer::OffsetBuffer;
use seqmill_arrow::BatchReader;
use seqmill_arrow::array::{BinaryArray, ListArray};
use seqmill_arrow::{ArrayRef, BatchWriter, RecordBatch, Schema, TimestampUnit, field, parquet};
use seqmill_codec::Codec;
use seqmill_core::{KIB, MIB, Pool, Resources};
use seqmill_schema::Shape;
use seqmill_storage::Storage;

static USED: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);
static TURN: Mutex<()> = Mutex::new(());

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn count(added: usize, removed: usize) {
    let change = added.wrapping_sub(removed);
    PEAK.fetch_max(USED.fetch_add(change, Relaxed).wrapping_add(change), Relaxed);
}

#[allow(unsafe_code)]
// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size(), 0);
        // SAFETY: the caller keeps the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        count(0, layout.size());
        // SAFETY: the caller keeps the same contract.
        unsafe { System.dealloc(pointer, layout) }
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        count(size, layout.size());
        // SAFETY: the caller keeps the same contract.
        unsafe { System.realloc(pointer, layout, size) }
    }
}

#[derive(Debug)]
struct Table {
    columns: usize,
    value_size: usize,
    batch_rows: usize,
    batches: usize,
}

fn peak_of_writing(table: &Table, memory: usize) -> usize {
    let before = USED.load(Relaxed);
    PEAK.store(before, Relaxed);
    let column = |index| field(&format!("c{index}"), &Shape::Bytes, TimestampUnit::Micros);
    let schema = Arc::new(Schema::new((0..table.columns).map(column).collect::<Vec<_>>()));
    let resources = Resources::on(Pool::new(16)).with_memory(memory);
    let writer = parquet::Writer::new(
        std::io::sink(),
        schema.clone(),
        Some(Codec::Snappy),
        None,
        &resources,
    );
    let (mut writer, mut rng) = (Box::new(writer.unwrap()), fastrand::Rng::with_seed(1));
    for _ in 0..table.batches {
        let noise = |_| {
            let mut bytes = vec![0; table.value_size * table.batch_rows];
            rng.fill(&mut bytes);
            Arc::new(BinaryArray::from_iter_values(bytes.chunks(table.value_size))) as ArrayRef
        };
        let columns = (0..table.columns).map(noise).collect();
        writer.write(RecordBatch::try_new(schema.clone(), columns).unwrap()).unwrap();
    }
    writer.finish().unwrap();
    PEAK.load(Relaxed) - before
}

#[test]
fn wide_tables_small_batches_and_large_rows_keep_to_the_memory() {
    let _turn = TURN.lock();
    for (table, memory) in [
        (Table { columns: 1000, value_size: 100, batch_rows: 4, batches: 40 }, 8 * MIB),
        (Table { columns: 10_000, value_size: 500, batch_rows: 1, batches: 6 }, 79 * MIB),
        (Table { columns: 1, value_size: 8, batch_rows: 1, batches: 25_000 }, 4 * MIB),
        (Table { columns: 1, value_size: 8 * MIB, batch_rows: 1, batches: 4 }, 4 * MIB),
    ] {
        let row = table.columns * table.value_size;
        let (peak, allowed) =
            (peak_of_writing(&table, memory), memory + (table.batch_rows + 5) * row);
        assert!(peak <= allowed, "{table:?} took {peak} bytes of {allowed}");
    }
}

fn peak_of_reading(column: ArrayRef, has_dictionary: bool, memory: usize) -> usize {
    let batch = RecordBatch::try_from_iter([("c", column)]).unwrap();
    let file = tempfile::NamedTempFile::new().unwrap();
    let properties = (WriterProperties::builder().set_compression(Compression::SNAPPY))
        .set_dictionary_enabled(has_dictionary)
        // The reader must hold a page, so those of plain values stay small.
        .set_data_page_size_limit(256 * KIB)
        .set_write_batch_size(4);
    let mut writer = ArrowWriter::try_new(&file, batch.schema(), Some(properties.build())).unwrap();
    writer.write(&batch).unwrap();
    writer.close().unwrap();

    let before = USED.load(Relaxed);
    PEAK.store(before, Relaxed);
    let (file, resources) =
        (Storage::default().open(file.path()), Resources::default().with_memory(memory));
    let mut reader = parquet::Reader::open(file.unwrap(), None, &resources).unwrap();
    let batches = std::iter::from_fn(|| reader.next_batch().unwrap());
    assert_eq!(batches.map(|batch| batch.num_rows()).sum::<usize>(), batch.num_rows());
    PEAK.load(Relaxed) - before
}

#[test]
fn stretches_of_large_rows_among_many_small_ones_keep_to_the_memory() {
    let _turn = TURN.lock();
    let (memory, long) = (8 * MIB, vec![b'x'; 64 * KIB]);
    let sizes =
        |large| (0..60_000).map(move |row| if row % 30_000 / 200 == 70 { large } else { 1 });
    let strings = |sizes: Vec<usize>| {
        Arc::new(BinaryArray::from_iter_values(sizes.into_iter().map(|size| &long[..size])))
    };
    let items = strings(sizes(256).flat_map(|count| vec![count; count]).collect());
    let item = Arc::new(field("element", &Shape::Bytes, TimestampUnit::Micros));
    let lists = ListArray::new(item, OffsetBuffer::from_lengths(sizes(256)), items, None);
    for column in [strings(sizes(long.len()).collect()) as ArrayRef, Arc::new(lists)] {
        for has_dictionary in [true, false] {
            let peak = peak_of_reading(column.clone(), has_dictionary, memory);
            assert!(peak <= memory / 2, "{}, {has_dictionary}: {peak} bytes", column.data_type());
        }
    }
}
