//! What a released seqmill wrote still opens, whole. Commit 6372597 wrote the lake in
//! `fixtures/released/migration`, and 9319eee all else in `fixtures/released`.

use crate::migrate::tree;
use crate::support::{SEQDUMP, SEQMILL, Sandbox, words};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/programs/fixtures/released");

fn run(program: &str, args: &str) -> String {
    let output = Sandbox::new().command(program, &words(args)).current_dir(FOLDER).output();
    crate::support::Ran(output.unwrap()).succeeds()
}

fn squares() -> String {
    (1..=40).map(|n| format!("key {n:02}\t{}\n", n * n)).collect()
}

#[test]
fn sequence_files_map_files_and_their_sidecars() {
    let blocks = ["deflate", "bzip2", "snappy", "lz4", "zstd", "lzo"]
        .map(|codec| format!("block-{codec}.seq"));
    for name in blocks.iter().map(String::as_str).chain([
        "none.seq",
        "record-gzip.seq",
        "parts",
        "squares.map",
    ]) {
        assert_eq!(run(SEQDUMP, name), squares(), "{name}");
        assert!(
            run(SEQDUMP, &format!("--verify {name}")).contains("every byte matches the .crc"),
            "{name}"
        );
    }
    assert!(run(SEQDUMP, "--header none.seq").contains("by = release"));
    assert_eq!(run(SEQDUMP, "--from key --limit 1 squares.map"), "key 01\t1\n");
}

#[test]
fn parquet_indexed_text_and_map_outputs() {
    assert_eq!(run(SEQDUMP, "squares.parquet"), squares());
    assert_eq!(run(SEQDUMP, "--input-format text --range 0:100 squares.txt.lzo"), squares());
    let segments = run(
        SEQDUMP,
        "--input-format segment --codec snappy --key-as text --value-as long file.out",
    );
    let mut lines: Vec<_> = segments.split_inclusive('\n').collect();
    lines.sort_unstable();
    assert_eq!(lines.concat(), squares());
}

#[test]
fn packs() {
    for name in ["pack.seq", "pack.map"] {
        let sandbox = Sandbox::new();
        sandbox
            .pipe(SEQMILL, &["unpack", &format!("{FOLDER}/{name}"), "-o", "out"], b"")
            .succeeds();
        assert_eq!([sandbox.text("out/a/b"), sandbox.text("out/c")], ["one\n", "two\n"]);
    }
}

/// The flags with which the lake was made.
const MIGRATE: &str = "migrate wh --ddl tables.sql -o lake --hive-nulls --part-size 2K";
const ZONE: &str = "--time-zone America/Los_Angeles";

/// The lake and its warehouse, as if the migration had been made in the sandbox.
fn first_lake() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.pipe("cp", &["-R", &format!("{FOLDER}/migration/."), "."], b"").succeeds();
    let here = sandbox.path(".").canonicalize().unwrap();
    let manifest =
        sandbox.text("lake/_manifest.json").replace("/srv/example", here.to_str().unwrap());
    sandbox.write("lake/_manifest.json", manifest);
    sandbox
}

#[test]
fn a_lake_of_the_first_manifest_checks_and_is_not_converted_again() {
    let sandbox = first_lake();
    let data = || {
        let mut files = tree(&sandbox.path("lake"));
        files.retain(|path, _| {
            !["_manifest.json", "_tables.sql"].iter().any(|it| path.ends_with(it))
        });
        files
    };
    let (before, checked) = (data(), sandbox.seqmill("migrate --check lake").succeeds());
    assert_eq!(checked.matches(": ok, ").count(), 4);
    let plan = sandbox.seqmill(&format!("{MIGRATE} {ZONE} --dry-run")).succeeds();
    assert_eq!(plan.matches("would convert 0 B in 0 groups").count(), 4, "{plan}");
    for call in [&format!("{MIGRATE} {ZONE}"), "migrate wh --ddl tables.sql -o lake"] {
        let ran = sandbox.seqmill(call);
        assert_eq!(ran.succeeds().matches("finished earlier").count(), 4);
        assert!(data() == before);
    }
    assert_eq!(sandbox.seqmill("migrate --check lake").succeeds(), checked);
    assert_eq!(sandbox.text("lake/_manifest.json").matches("\"hash\": \"").count(), 9);
}

#[test]
fn such_a_lake_keeps_its_times_when_the_zone_is_left_out() {
    let sandbox = first_lake();
    sandbox.seqmill(MIGRATE).fails(1, "no record of the zone");
    let times = sandbox.seqdump("lake/visits").succeeds();
    assert_eq!(times, "1\t2020-01-01 20:00:00\t1\n2\t2020-07-01 20:00:00\t2\n");
}

#[test]
fn such_a_lake_gains_its_hashes_with_no_warehouse() {
    let sandbox = first_lake();
    std::fs::remove_dir_all(sandbox.path("wh")).unwrap();
    sandbox.seqmill("migrate --check lake --adopt").succeeds();
    assert_eq!(sandbox.text("lake/_manifest.json").matches("\"hash\": \"").count(), 9);
    sandbox.seqmill("migrate --check lake").succeeds();
}
