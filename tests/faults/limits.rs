//! Input past a limit is refused quickly and cheaply, and input below it works.
//!
//! The system enforces the caps. They count processor time, which a busy machine does not stretch.

use std::fs::File;
use std::io::Write;

use seqmill::codec::{Codec, Compressor};
use seqmill::seqfile::{Compression, WriteOptions, Writer, classes_of};
use seqmill::writable::{Bytes, Text, Writable, vint};
use seqmill::{Classes, MIB, Record, RecordSink, Resources};

use crate::support::{Ran, Sandbox};

const MARKER: [u8; 16] = *b"sixteen odd byte";
/// Ample seconds for a gigabyte, unless the time grows faster than the size.
const LINEAR: u32 = if cfg!(debug_assertions) { 600 } else { 30 };
const READERS: [&str; 9] = [
    "seqdump in",
    "seqdump - <in",
    "seqdump --count in",
    "seqdump --verify in",
    "seqdump --salvage in",
    "seqmill sort in -o out",
    "seqmill wordcount in -o out",
    "seqmill convert in -o out.json",
    "seqmill unpack in -o out",
];

/// Runs a command with at most `mebibytes` of memory, touched or not, and `seconds` of processor.
fn capped(sandbox: &Sandbox, mebibytes: usize, seconds: u32, command: &str) -> Ran {
    let caps = format!("ulimit -d {}; ulimit -t {seconds}", mebibytes * 1024);
    sandbox.shell(&format!("{caps}; {command} --threads 2"))
}

#[track_caller]
fn assert_refused(ran: &Ran, command: &str, causes: &[&str]) {
    let is_named = causes.iter().any(|cause| ran.stderr().contains(cause));
    let (status, said) = (ran.0.status, ran.stderr());
    assert!(status.code() == Some(1) && is_named, "{command}, {causes:?}: {status}: {said}");
}

fn file(classes: &Classes, compression: Compression, records: &[Record<'_>]) -> Vec<u8> {
    let options = WriteOptions { sync: Some(MARKER), ..WriteOptions::with(compression) };
    let mut writer = Writer::new(Vec::new(), classes, &options, &Resources::default()).unwrap();
    records.iter().for_each(|&record| writer.write(record).unwrap());
    writer.finish().unwrap()
}

fn header(compression: Compression) -> Vec<u8> {
    file(&classes_of::<Text, Bytes>(), compression, &[])
}

fn vint(value: usize) -> Vec<u8> {
    let mut bytes = Vec::new();
    vint::write(&mut bytes, (value as i32).into());
    bytes
}

fn record(compression: Compression, stored_value: &[u8]) -> Vec<u8> {
    let lengths = [stored_value.len() as u32 + 2, 2].map(u32::to_be_bytes);
    [&header(compression), lengths.as_flattened(), b"\x01k", stored_value].concat()
}

/// The start of a block, up to the length of its first buffer.
fn block(codec: Codec, count: usize, length: usize) -> Vec<u8> {
    let sync = [&[0xff; 4][..], &MARKER].concat();
    [header(Compression::Block(codec)), sync, vint(count), vint(length)].concat()
}

/// Files in which one field claims `size`.
fn claims(size: u32) -> Vec<(&'static str, Vec<u8>)> {
    let (plain, int, vint) = (header(Compression::None), size.to_be_bytes(), vint(size as usize));
    let before_metadata = &plain[..plain.len() - MARKER.len() - 4];
    let chunk = [int, [0, 0, 0, 1], [0; 4]].concat();
    vec![
        ("a record", [&plain[..], &int, b"\0\0\0\x02\x01k"].concat()),
        ("a key", [&plain[..], b"\0\0\0\x09", &int].concat()),
        ("a class name", [b"SEQ\x06", &vint[..]].concat()),
        ("a count of metadata", [before_metadata, &int].concat()),
        ("a name in the metadata", [before_metadata, b"\0\0\0\x01", &vint].concat()),
        ("a block", block(Codec::Deflate, 1, size as usize)),
        ("a block's count", [block(Codec::Lz4, size as usize, 0), vec![0; 3]].concat()),
        ("a value", record(Compression::None, &int)),
        ("an LZ4 block", record(Compression::Record(Codec::Lz4), &chunk[..9])),
        ("an LZO block", record(Compression::Record(Codec::Lzo), &chunk[..9])),
        (
            "a Snappy chunk",
            record(Compression::Record(Codec::Snappy), &[[0, 0, 0, 9], int].concat()),
        ),
    ]
}

#[test]
fn a_small_file_that_claims_a_huge_or_negative_length_is_refused() {
    let sandbox = Sandbox::new();
    // The second is within the limit, but past the memory.
    for size in [i32::MAX, 1000 << 20, -2] {
        for (what, bytes) in claims(size as u32) {
            sandbox.write("in", bytes);
            for command in READERS {
                let ran = capped(&sandbox, 512, 2, command);
                let causes = [
                    "--max-",
                    "negative",
                    "cut short",
                    "claims",
                    "fewer than",
                    "damaged",
                    "does not fit",
                ];
                assert_refused(&ran, &format!("{what} of {size}: {command}"), &causes);
            }
        }
    }
    assert_eq!(sandbox.names(""), ["in"]);
}

#[test]
fn maps_nested_100_000_deep_are_refused() {
    let sandbox = Sandbox::new();
    let nested = |level: &[u8], end: &[u8]| [&level.repeat(100_000), end].concat();
    let values = [
        ("io.MapWritable", nested(b"\0\0\0\0\x01\x89\x87", &[0; 5])),
        ("io.SortedMapWritable", nested(b"\0\0\0\0\x01\x89\x8b", &[0; 5])),
        (
            "typedbytes.TypedBytesWritable",
            Bytes(nested(b"\x0a\0\0\0\x01\x02\0", b"\x02\0")).to_bytes(),
        ),
    ];
    for (class, value) in values {
        let classes = Classes::new(<()>::CLASS, format!("org.apache.hadoop.{class}"));
        sandbox.write("in", file(&classes, Compression::None, &[Record::new(b"", &value)]));
        for command in ["seqdump in", "seqdump in --format json", "seqmill convert in -o out.json"]
        {
            assert_refused(&capped(&sandbox, 512, 2, command), command, &["--max-depth"]);
            let command = format!("{command} --max-depth 400");
            assert_refused(&capped(&sandbox, 512, 2, &command), &command, &["levels"]);
        }
    }
    sandbox.write("in.json", nested(b"{\"value\":", b"0"));
    let command = "seqmill convert in.json -o out --key-class null --value-class text";
    assert_refused(&capped(&sandbox, 512, 2, command), command, &["in.json"]);
}

/// Streams that stand for 1 GiB of one letter.
fn bomb(codec: Codec) -> Vec<u8> {
    let mut stream = Vec::new();
    Compressor::new(codec, None).unwrap().compress(&[b'a'; MIB], &mut stream).unwrap();
    // Snappy's come to 50 MB, and a tenth is as far past the limit.
    stream.repeat(1024.min(3 * MIB / stream.len()))
}

#[test]
fn a_bomb_or_an_endless_line_stops_at_the_limit() {
    let sandbox = Sandbox::new();
    let refuse = |command: &str| {
        let command = format!("{command} --max-record 4M --memory 8M");
        assert_refused(&capped(&sandbox, 56, 2, &command), &command, &["--max-record"]);
    };
    for codec in Codec::ALL {
        let (bomb, name) = (bomb(codec), format!("text{}", codec.extension()));
        sandbox.write(&name, &bomb);
        refuse(&format!("seqdump --input-format text {name}"));
        refuse(&format!("seqmill sort {name} -o out"));
        if codec != Codec::Lzop {
            sandbox.write(format!("record-{codec}"), record(Compression::Record(codec), &bomb));
            let block = [block(codec, 1, bomb.len()), bomb, vec![0; 3]].concat();
            sandbox.write(format!("block-{codec}"), block);
            refuse(&format!("seqdump --verify record-{codec}"));
            refuse(&format!("seqmill convert block-{codec} -o out"));
        }
    }
    let commands = ["sort", "wordcount", "convert --from text"];
    commands
        .iter()
        .for_each(|it| refuse(&format!("tr '\\0' a </dev/zero | seqmill {it} - -o out")));
    refuse(r#"(printf '{}{"a":"'; tr '\0' a </dev/zero) | seqmill convert --from json - -o out"#);
}

#[test]
#[ignore = "long"]
fn a_record_of_500_mb_works() {
    let (sandbox, mut content) = (Sandbox::new(), vec![0; 500_000_000]);
    fastrand::Rng::with_seed(5).fill(&mut content[..100_000_000]);
    sandbox.write("tree/large", content);
    sandbox.write("tree/small", "after");
    for command in [
        "seqmill pack tree -o packed --compression none",
        "seqmill sort packed -o sorted --compression block --codec lz4 --memory 16M",
        "seqdump --verify sorted",
        "seqmill repair sorted -o repaired",
        "seqmill unpack repaired -o copy",
    ] {
        capped(&sandbox, 3000, LINEAR, command).succeeds();
    }
    sandbox.shell("diff -r tree copy").succeeds();
}

#[test]
#[ignore = "long"]
fn salvage_finds_the_records_after_1_gb_of_noise() {
    let (sandbox, mut noise) = (Sandbox::new(), vec![0; MIB]);
    let layouts = [Compression::None, Compression::Block(Codec::Deflate)];
    for (compression, value_class) in layouts.into_iter().zip(["com.example.Unknown", Text::CLASS])
    {
        let classes = Classes::new(Text::CLASS, value_class);
        let sound = file(&classes, compression, &[Record::new(b"\x03key", b"\x05value"); 100]);
        let (header, body) = sound.split_at(file(&classes, compression, &[]).len());
        let (mut damaged, mut rng) =
            (File::create(sandbox.path("in")).unwrap(), fastrand::Rng::with_seed(1));
        damaged.write_all(header).unwrap();
        for _ in 0..1000 {
            rng.fill(&mut noise);
            damaged.write_all(&noise).unwrap();
        }
        damaged.write_all(body).unwrap();
        let ran = capped(&sandbox, 512, LINEAR, "seqdump --salvage --count in");
        ran.fails(1, &format!("lost bytes {}..", header.len()));
        assert_eq!(ran.stdout(), "100\n", "{compression}");
    }
}

#[test]
#[ignore = "long"]
fn wide_tables_and_large_files_keep_to_their_memory() {
    let sandbox = Sandbox::new();
    let row = |columns: usize, row: usize| {
        (0..columns).map(|n| (n * row).to_string()).collect::<Vec<_>>().join("\x01") + "\n"
    };
    for (columns, rows) in [(1000, 8000), (10_000, 300)] {
        sandbox.write(
            format!("{columns}.txt"),
            (0..rows).map(|n| row(columns, n)).collect::<String>(),
        );
    }
    let peak_mebibytes = |command: &str| {
        let ran = sandbox.shell(&format!("/usr/bin/time -f %M {command} --quiet --threads 4"));
        ran.succeeds();
        ran.stderr().trim().parse::<usize>().unwrap() / 1024
    };
    let convert = |columns, memory| {
        format!(
            "seqmill convert {columns}.txt -o {columns}.parquet --value-as hive --memory {memory}M"
        )
    };
    sandbox.shell(&convert(10_000, 32)).fails(1, "--memory 106M");
    let mut random = fastrand::Rng::with_seed(1);
    sandbox.write(
        "tree/large",
        std::iter::repeat_with(|| random.u8(..)).take(200 * MIB).collect::<Vec<_>>(),
    );
    let pack = "seqmill pack tree -o pack.seq --memory 32M".to_owned();
    for (command, allowed) in
        [(convert(1000, 32), 32), (convert(10_000, 106), 106), (pack, 32 + 3 * 200)]
    {
        let peak = peak_mebibytes(&command);
        println!("{command}: {peak} MiB");
        assert!(peak <= allowed + 32, "{command}: {peak} MiB");
    }
}
