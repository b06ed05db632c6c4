use std::io::{self, Cursor, Read};

use seqmill_codec::{Codec, Compressor};
use seqmill_core::{Error, KIB, Record, RecordSource, Resources, Result};
use seqmill_seqfile::{Compression, Position, Reader, WriteOptions, Writer, classes_of};
use seqmill_storage::Storage;
use seqmill_writable::{Bytes, Text, Writable, vint};

use crate::support::*;

fn written(compression: Compression, pairs: &[Pair], resources: &Resources) -> Vec<u8> {
    let options = WriteOptions {
        block_size: 20_000,
        sync: Some(*b"0123456789abcdef"),
        ..WriteOptions::with(compression)
    };
    let mut writer =
        Writer::new(Vec::new(), &classes_of::<Text, Text>(), &options, resources).unwrap();
    write_all(&mut writer, pairs);
    writer.finish().unwrap()
}

fn scanned(reader: &mut Reader) -> (Vec<Pair>, Result<u64>) {
    let mut all = Vec::new();
    let step = |part: &mut Vec<Pair>, record: Record<'_>| {
        part.push(owned(record));
        Ok(())
    };
    let count = reader.scan(step, |part| {
        all.append(part);
        Ok(())
    });
    (all, count)
}

/// Enough for several threads to get a slice each.
fn megabytes() -> Vec<Pair> {
    (0..700).map(|n| (text(&n.to_string()), text(&"x".repeat(n * 29)))).collect()
}

#[test]
fn every_codec_reads_back() {
    use Codec::*;
    let mut pairs = pairs(20, 100, 1);
    pairs.insert(7, (text(""), text(&"large ".repeat(50_000))));
    for codec in [Deflate, Gzip, Bzip2, Snappy, Lz4, Zstd, Lzo] {
        for compression in [Compression::Record(codec), Compression::Block(codec)] {
            let bytes = written(compression, &pairs, &threads(2));
            assert!(read_all(Reader::new(&bytes[..], &threads(2))) == pairs, "{compression}");
        }
    }
}

#[test]
fn threads_and_memory_change_neither_bytes_nor_records() {
    let (pairs, folder) = (pairs(1500, 500, 2), Folder::new());
    for compression in LAYOUTS {
        let bytes = written(compression, &pairs, &threads(1));
        let path = folder.save(&bytes);
        for resources in [threads(4), threads(3).with_memory(KIB)] {
            assert!(written(compression, &pairs, &resources) == bytes, "{compression}");
            let open = || Reader::open_with(&Storage::default(), &path, &resources);
            assert!(read_all(open()) == pairs && scanned(&mut open().unwrap()).0 == pairs);
        }
    }
}

#[test]
fn slices_of_an_uncompressed_file_join_up() {
    let (mut pairs, folder) = (megabytes(), Folder::new());
    pairs.insert(300, (text("larger than two slices"), text(&"y".repeat(5 << 20))));
    // This one holds the file's own sync, where a slice would wrongly begin.
    let false_syncs = [&[0xff; 4][..], b"0123456789abcdef"].concat().repeat(150_000);
    pairs.insert(600, (text("false syncs"), Text(false_syncs).to_bytes()));
    let path = folder.save(&written(Compression::None, &pairs, &threads(1)));
    let open =
        |start, length| Reader::open_split(&Storage::default(), &path, start, length, &threads(3));
    assert!(scanned(&mut open(0, u64::MAX).unwrap()).0 == pairs);
    assert!(scanned(&mut open(500_000, 7 << 20).unwrap()).0 == read_all(open(500_000, 7 << 20)));
}

#[test]
fn a_scan_meets_damage_where_a_plain_read_does() {
    let folder = Folder::new();
    for compression in [Compression::None, Compression::Block(Codec::Snappy)] {
        let mut bytes = written(compression, &megabytes(), &threads(1));
        let start = bytes.len() * 3 / 4;
        bytes[start..start + 40_000].fill(0);
        let path = folder.save(&bytes);
        let (read, failure) = read_some(Reader::open(&path));
        let (pairs, count) = scanned(&mut Reader::open(&path).unwrap());
        assert!(pairs == read);
        assert_eq!(count.unwrap_err().to_string(), failure.unwrap().to_string());
    }
}

#[test]
fn a_failing_step_names_its_record() {
    let folder = Folder::new();
    for compression in LAYOUTS {
        let pairs = pairs(900, 100, 3);
        let (path, bad) =
            (folder.save(&written(compression, &pairs, &threads(1))), pairs[776].0.clone());
        let step = move |(): &mut (), record: Record<'_>| {
            if record.key == bad { Err(Error::invalid("no good")) } else { Ok(()) }
        };
        let error = Reader::open(&path).unwrap().scan(step, |()| Ok(())).unwrap_err();
        assert_eq!((error.message(), error.record()), ("no good", Some(777)));
    }
}

#[test]
fn every_position_resumes_in_another_reader() {
    for compression in LAYOUTS {
        let sample = Sample::new(compression, pairs(14, 30, 4), 4);
        let open = || Reader::new(Cursor::new(&sample.bytes), &threads(2)).unwrap();
        let mut reader = open();
        for done in 0..=sample.pairs.len() {
            let mut other = open();
            other.seek(reader.position()).unwrap();
            assert_eq!(read_all(Ok(other)), sample.pairs[done..], "{compression}");
            reader.next_record().unwrap();
        }
        assert!(reader.seek(Position::at(sample.bytes.len() as u64 + 1)).is_err());
    }
}

#[test]
fn a_pipe_may_give_one_byte_at_a_time() {
    struct Trickle<'a>(&'a [u8]);
    impl Read for Trickle<'_> {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            self.0.read(&mut buffer[..1])
        }
    }
    for compression in LAYOUTS {
        let sample = Sample::new(compression, pairs(20, 30, 5), 6);
        assert_eq!(read_all(Reader::new(Trickle(&sample.bytes), &threads(2))), sample.pairs);
    }
}

#[test]
fn spare_bytes_after_the_key_lengths_are_ignored() {
    let mut bytes = written(Compression::Block(Codec::Gzip), &[], &threads(1));
    bytes.extend([&[0xff; 4][..], b"0123456789abcdef", &[1]].concat());
    for buffer in [&[2, 0, 0, 0][..], b"\x01k", &[2], b"\x01v"] {
        let mut stored = Vec::new();
        Compressor::new(Codec::Gzip, None).unwrap().compress(buffer, &mut stored).unwrap();
        vint::write(&mut bytes, stored.len() as i64);
        bytes.extend(stored);
    }
    assert_eq!(read_all(Reader::new(&bytes[..], &threads(1))), [(text("k"), text("v"))]);
}

#[test]
fn an_empty_buffer_may_be_stored_as_no_bytes() {
    let reader = Reader::open(fixture("null-null-block-lzo.seq"));
    assert_eq!(read_all(reader), vec![(vec![], vec![]); 3]);
}

#[test]
fn a_tail_of_zeros_is_not_read_as_empty_records() {
    let classes = seqmill_core::Classes::new("com.example.Key", "com.example.Value");
    let mut bytes = Sample::of(&classes, Compression::None, pairs(3, 9, 6), 9).bytes;
    bytes.extend([0; 4096]);
    let error = failure(&bytes, &threads(1));
    assert_eq!((error.message(), error.record()), ("zeros stand in place of a record", Some(4)));
}

#[test]
fn a_value_must_have_the_size_of_its_class_unless_classes_are_ignored() {
    let classes =
        seqmill_core::Classes::new("org.apache.hadoop.io.Text", "org.apache.hadoop.io.Test");
    let pairs = vec![(text("k"), b"no length".to_vec())];
    let mut sample = Sample::of(&classes, Compression::None, pairs, 9);
    let class = sample.bytes.windows(4).position(|name| name == b"Test").unwrap();
    sample.bytes[class..][..4].copy_from_slice(b"Text");
    assert!(failure(&sample.bytes, &threads(1)).message().contains("value class"));
    let lenient = Reader::new(&sample.bytes[..], &threads(1)).map(Reader::ignoring_classes);
    assert_eq!(read_all(lenient), sample.pairs);
}

#[test]
fn typed_access_refuses_another_class() {
    let bytes = Sample::new(Compression::None, pairs(1, 9, 7), 9).bytes;
    let mut records = Reader::new(&bytes[..], &threads(1)).unwrap().records::<Text, Bytes>();
    assert!(records.next().unwrap().unwrap_err().message().contains("values are"));
    assert!(records.next().is_none());
}

#[test]
fn another_format_is_named() {
    for (bytes, name) in [
        (&b"\x1f\x8b\x08\0\0\0\0\0"[..], "gzip"),
        (b"PAR1\x15\0", "begins with \"PAR1"),
        (b"ORCHID\t4\n", "text"),
        (b"SEQ\tNAME\n", "text"),
        (b"SEQ\x07", "version 7"),
        (b"", "empty"),
    ] {
        let error = failure(bytes, &threads(1));
        assert!(error.message().contains(name), "{error}");
    }
}
