use std::ops::Range;

use seqmill::codec::Codec;
use seqmill::dataset::{Dataset, Format, ReadOptions};
use seqmill::dump::{Dump, Selection, Style};
use seqmill::seqfile::{Compression, WriteOptions, Writer, classes_of};
use seqmill::writable::Text;
use serde_json::{Value, json};

use crate::support::{SEQDUMP, Sandbox};

/// Writes the records `n`, `value n`, with a sync after every ten, and a `.crc` sidecar.
pub fn write_numbers(sandbox: &Sandbox, name: &str, compression: Compression, numbers: Range<i32>) {
    let (classes, options) = (classes_of::<i32, Text>(), WriteOptions::with(compression));
    let mut writer = Writer::create(sandbox.path(name), &classes, &options).unwrap();
    for n in numbers {
        writer.put::<i32, Text>(n, format!("value {n}").as_str()).unwrap();
        if n % 10 == 9 {
            writer.sync().unwrap();
        }
    }
    writer.commit().unwrap();
}

fn with_numbers() -> Sandbox {
    let sandbox = Sandbox::new();
    write_numbers(&sandbox, "n.seq", Compression::Block(Codec::Snappy), 0..30);
    sandbox
}

fn parsed(line: &str) -> Value {
    serde_json::from_str(line).unwrap()
}

#[test]
fn prints_records_in_each_format() {
    let sandbox = with_numbers();
    for (format, lines) in [
        ("text", "0\tvalue 0\n1\tvalue 1\n"),
        ("hex", "00000000\t0776616c75652030\n00000001\t0776616c75652031\n"),
        ("json", "{\"key\":0,\"value\":\"value 0\"}\n{\"key\":1,\"value\":\"value 1\"}\n"),
        ("keys", "0\n1\n"),
        ("values", "value 0\nvalue 1\n"),
    ] {
        assert_eq!(
            sandbox.seqdump(&format!("--limit 2 --format {format} n.seq")).succeeds(),
            lines
        );
        assert!(sandbox.seqdump(&format!("--format {format} n.seq")).succeeds().starts_with(lines));
    }
}

#[test]
fn reads_standard_input_and_splits_of_it() {
    let sandbox = with_numbers();
    let file = sandbox.read("n.seq");
    let blocks = sandbox.seqdump("--blocks --format json n.seq").succeeds();
    let second = parsed(blocks.lines().nth(1).unwrap());
    assert_eq!(sandbox.pipe(SEQDUMP, &["--count", "-"], &file).succeeds(), "30\n");
    let range = format!("{}:1", second["offset"]);
    let keys = sandbox.pipe(SEQDUMP, &["--range", &range, "--format", "keys", "-"], &file);
    assert_eq!(keys.succeeds(), (10..20).map(|n| format!("{n}\n")).collect::<String>());
}

#[test]
fn the_digest_depends_on_the_records_alone() {
    let sandbox = with_numbers();
    write_numbers(&sandbox, "a.seq", Compression::None, 0..13);
    write_numbers(&sandbox, "b.seq", Compression::Record(Codec::Gzip), 13..30);
    let digest = sandbox.seqdump("--digest n.seq").succeeds();
    // Computed with the reference xxHash library, as the manual describes.
    assert_eq!(digest, "a414da7bedbbd66040e6d3dd6d0c6570\n");
    assert_eq!(sandbox.seqdump("--digest --threads 1 a.seq b.seq").succeeds(), digest);
    assert_ne!(sandbox.seqdump("--digest b.seq a.seq").succeeds(), digest);
}

#[test]
fn stats_span_files() {
    let sandbox = with_numbers();
    let stats = parsed(&sandbox.seqdump("--stats --format json n.seq n.seq").succeeds());
    assert_eq!(stats["order"], json!({"rises": 58, "repeats": 0, "falls": 1}));
    assert_eq!(
        stats["values"],
        json!({"bytes": 520, "min": 8, "max": 9, "histogram": [0, 0, 0, 0, 60]})
    );
    assert!(sandbox.seqdump("--stats n.seq").succeeds().contains("ascending, no key repeats"));
}

#[test]
fn a_header_prints_whatever_its_codec_and_stays_text() {
    let sandbox = Sandbox::new();
    let header = b"SEQ\x06\x04a\x1b[m\x03b\xc2\x9b\x01\x01\x07Mystery\0\0\0\0sixteen of these";
    sandbox.write("odd.seq", header);
    let line = sandbox.seqdump("--header --format json odd.seq").succeeds();
    assert_eq!(
        (&parsed(&line)["codec"], &parsed(&line)["key_class"]),
        (&json!("Mystery"), &json!("a\x1b[m"))
    );
    let both = line + &sandbox.seqdump("--header odd.seq").succeeds();
    assert!(!both.contains(['\x1b', '\u{9b}']));
    sandbox.seqdump("odd.seq").fails(1, "the codec Mystery is not supported");
}

#[test]
fn verify_gives_a_verdict_for_every_file() {
    let sandbox = with_numbers();
    let file = sandbox.read("n.seq");
    sandbox.write("bare.seq", &file);
    sandbox.write("cut.seq", &file[..file.len() - 1]);
    let ran = sandbox.seqdump("--verify cut.seq n.seq bare.seq");
    ran.fails(1, "--salvage");
    assert_eq!(
        ran.stdout(),
        "cut.seq: DAMAGED\n\
         n.seq: ok, 30 records; every byte matches the .crc file\n\
         bare.seq: ok, 30 records; no checksum was checked, so a changed byte could go unnoticed\n"
    );
    sandbox.seqdump("--verify --value-as int n.seq").fails(1, "record 1");
}

#[test]
fn salvage_lists_losses_and_goes_on_to_the_next_file() {
    let sandbox = with_numbers();
    let file = sandbox.read("n.seq");
    sandbox.write("empty.seq", "");
    let ran = sandbox.pipe(
        SEQDUMP,
        &["--salvage", "--count", "empty.seq", "-", "n.seq"],
        &file[..file.len() - 1],
    );
    ran.fails(1, &format!("..{} (", file.len() - 1));
    assert_eq!(ran.stdout(), "50\n");
    assert_eq!(sandbox.seqdump("--salvage --limit 3 --count n.seq").succeeds(), "3\n");
}

#[test]
fn looks_up_keys_and_ranges_in_a_map_file() {
    let sandbox = Sandbox::new();
    write_numbers(&sandbox, "n.seq", Compression::None, -200..200);
    sandbox.seqmill("convert n.seq --to mapfile -o map").succeeds();
    assert_eq!(sandbox.seqdump("--get -7 map").succeeds(), "value -7\n");
    assert_eq!(sandbox.seqdump("--from -1 --to 2 --format keys map").succeeds(), "-1\n0\n1\n");
    assert_eq!(sandbox.seqdump("--from 190 --count map/data").succeeds(), "10\n");
    sandbox.seqdump("--get 200 map").fails(1, "no key '200'");
    sandbox.seqdump("--get seven map").fails(2, "IntWritable");
    sandbox.seqdump("--get 1 n.seq").fails(1, "not a MapFile");
}

#[test]
fn text_is_read_only_when_named_or_asked_for() {
    let sandbox = Sandbox::new();
    sandbox.write("lines.txt", "one\r\ntwo\n");
    sandbox.write("lines", "one\r\ntwo\n");
    sandbox.seqdump("lines").fails(1, "not a SequenceFile but text");
    for input in ["--input-format text lines", "lines.txt"] {
        assert_eq!(sandbox.seqdump(input).succeeds(), "one\ntwo\n");
    }
}

#[test]
fn flags_that_would_be_ignored_are_refused() {
    let sandbox = with_numbers();
    sandbox.seqdump("--verify --limit 1 n.seq").fails(2, "cannot be used with");
    sandbox.seqdump("--count --digest n.seq").fails(2, "cannot be used with");
    sandbox.seqdump("--partition 1 n.seq").fails(2, "--partition does not apply");
}

#[test]
fn control_characters_are_escaped_for_a_terminal() {
    let sandbox = Sandbox::new();
    let path = sandbox.path("odd.seq");
    let mut writer =
        Writer::create(&path, &classes_of::<Text, Text>(), &WriteOptions::default()).unwrap();
    writer.put::<Text, Text>("\x1b[2J", "two\nlines").unwrap();
    writer.commit().unwrap();
    let mut dump = Dump::new(&[path], Selection::default(), &seqmill::Settings::default()).unwrap();
    let mut out = Vec::new();
    dump.print(Style { escapes: true, ..Style::default() }, &mut out).unwrap();
    assert_eq!(out, b"\\x1b[2J\ttwo\\nlines\n");
}

#[test]
fn a_closed_pipe_does_not_hide_damage() {
    let sandbox = with_numbers();
    let file = sandbox.read("n.seq");
    sandbox.write("z-cut.seq", &file[..file.len() - 1]);
    for (args, code) in [
        ("--verify z-cut.seq n.seq", 1),
        ("--verify n.seq z-cut.seq", 1),
        ("--verify n.seq", 0),
        ("n.seq", 0),
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = sandbox.command(SEQDUMP, &crate::support::words(args));
        assert_eq!(command.stdout(writer).output().unwrap().status.code(), Some(code), "{args}");
    }
}

#[test]
fn each_record_can_name_its_file_and_offset() {
    let sandbox = with_numbers();
    write_numbers(&sandbox, "plain.seq", Compression::None, 0..30);
    for name in ["n.seq", "plain.seq"] {
        let lines = sandbox.seqdump(&format!("--with-source --format json {name}")).succeeds();
        let eleventh = parsed(lines.lines().nth(10).unwrap());
        assert_eq!((&eleventh["_file"], &eleventh["key"]), (&json!(name), &json!(10)));
        // A block begins with its sync, and a plain record after it.
        let sync = eleventh["_offset"].as_u64().unwrap() - if name == "n.seq" { 0 } else { 20 };
        assert_eq!(
            sandbox.seqdump(&format!("--range {sync}:1 --limit 1 {name}")).succeeds(),
            "10\tvalue 10\n"
        );
    }
    sandbox.write("t", "a\nb\n");
    assert_eq!(sandbox.seqdump("--with-source --value-as hive t").succeeds(), "t\t0\ta\nt\t2\tb\n");
}

#[test]
fn a_sample_is_spread_over_the_input_and_reads_little_of_a_large_one() {
    let sandbox = with_numbers();
    assert_eq!(sandbox.seqdump("--sample 3 --format keys n.seq").succeeds(), "0\n10\n20\n");
    assert_eq!(sandbox.seqdump("--sample 99 --count n.seq").succeeds(), "30\n");

    let line = |n: usize| format!("{n:06}{}\n", " ".repeat(9993));
    sandbox.write("large.txt", (0..16_000).map(line).collect::<String>());
    let options =
        ReadOptions { format: Some(Format::Text), hadoop_lines: true, ..ReadOptions::default() };
    let dataset = Dataset::open(
        &[sandbox.path("large.txt")],
        options,
        &Default::default(),
        &Default::default(),
    )
    .unwrap();
    let mut out = Vec::new();
    Dump::of(dataset.sample(4).unwrap()).print(Style::default(), &mut out).unwrap();
    let quarters: Vec<_> = String::from_utf8(out)
        .unwrap()
        .lines()
        .map(|line| (line.trim().parse::<u32>().unwrap() + 500) / 4000)
        .collect();
    assert_eq!(quarters, [0, 1, 2, 3]);
    assert!(dataset.storage().bytes_read() < 60 << 20);
}
