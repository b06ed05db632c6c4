//! `seqmill migrate`, and `seqdump --diff` and `--survey` beside it.

mod history;
mod mending;
mod readings;
mod reports;
mod rules;
mod scene;
mod tables;

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::thread::sleep;
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::support::{SEQMILL, Sandbox, words};

const DDL: &str = "
    CREATE TABLE sales (id int, name string, tags array<string>) PARTITIONED BY (year int) STORED AS SEQUENCEFILE;
    CREATE TABLE notes (id int, body string) ROW FORMAT DELIMITED FIELDS TERMINATED BY ','
      TBLPROPERTIES ('skip.header.line.count'='1');
    CREATE TABLE unused (id int);";
const MIGRATE: &str = "migrate wh --ddl t.sql -o lake --part-size 8K";

impl Sandbox {
    /// `sales` has 40 rows in each of two files of each of `years` partitions, and `notes` 2,000 in one file.
    pub fn with_warehouse(years: u32) -> Self {
        let sandbox = Self::new();
        sandbox.write("t.sql", DDL);
        for part in 0..2 * years {
            let rows: String =
                (0..40).map(|n| format!("{}\x01n{n}\x01a\x02b\n", 40 * part + n)).collect();
            let args = format!(
                "convert - --from text -o wh/sales/year={}/00000{}_0 --no-crc --codec none",
                2000 + part / 2,
                part % 2
            );
            sandbox.pipe(SEQMILL, &words(&args), rows.as_bytes()).succeeds();
        }
        sandbox.write(
            "wh/notes/a.csv",
            "id,body\n".to_owned()
                + &(0..2000).map(|n| format!("{n},note {n}\n")).collect::<String>(),
        );
        fs::create_dir(sandbox.path("wh/unused")).unwrap();
        sandbox
    }

    fn diff(&self, table: &str) -> crate::support::Ran {
        self.seqdump(&format!("--diff wh/{table} lake/{table} --ddl t.sql --table {table}"))
    }

    fn parts(&self, folder: &str) -> Vec<PathBuf> {
        tree(&self.path(folder))
            .into_keys()
            .filter(|path| path.extension().is_some())
            .map(|path| self.path(folder).join(path))
            .collect()
    }
}

/// Every file and folder below `root`, with the files' bytes.
pub fn tree(root: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let (mut found, mut waiting) = (BTreeMap::new(), vec![root.to_owned()]);
    while let Some(folder) = waiting.pop() {
        for path in fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()) {
            found.insert(
                path.strip_prefix(root).unwrap().to_owned(),
                fs::read(&path).unwrap_or_default(),
            );
            waiting.push(path);
        }
    }
    found
}

/// A lake's tree, without the marks by which its manifest tells one copy of a file from another.
fn comparable(lake: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut files = tree(lake);
    let manifest = files.get_mut(Path::new("_manifest.json")).unwrap();
    let text = String::from_utf8(manifest.clone()).unwrap();
    *manifest =
        text.lines().filter(|line| !line.contains("\"version\"")).collect::<String>().into();
    files
}

#[test]
fn a_warehouse_becomes_a_lake_that_holds_the_same_rows() {
    let sandbox = Sandbox::with_warehouse(2);
    let plan = sandbox.seqmill(&format!("{MIGRATE} --dry-run")).succeeds();
    assert!(plan.contains("sales: would convert") && !sandbox.path("lake").exists(), "{plan}");
    let lines = sandbox.seqmill(MIGRATE).succeeds();
    assert!(
        lines.contains("sales: ok, 160 rows in 2 files")
            && lines.contains("unused: ok, 0 rows in 1 file"),
        "{lines}"
    );
    assert!(sandbox.parts("lake/notes").len() > 2);
    assert_eq!(
        sandbox.names("lake"),
        [".lock", "_manifest.json", "_tables.sql", "notes", "sales", "unused"]
    );
    assert_eq!(sandbox.names("lake/sales"), ["_SUCCESS", "year=2000", "year=2001"]);
    assert!(sandbox.text("lake/_tables.sql").contains("STORED AS PARQUET"));
    assert_eq!(sandbox.diff("sales").succeeds(), "the same 160 rows\n");
    assert_eq!(sandbox.diff("notes").succeeds(), "the same 2000 rows\n");
    fs::remove_dir_all(sandbox.path("wh")).unwrap();
    sandbox.seqmill("migrate --check lake").succeeds();
}

#[test]
fn any_change_to_the_lake_fails_the_diff_and_the_check() {
    let sandbox = Sandbox::with_warehouse(1);
    sandbox.seqmill(MIGRATE).succeeds();
    let part = sandbox.parts("lake/sales").remove(0);
    let rows = sandbox.json_of(&format!("{} --drop-partitions", part.display()));
    let first = rows.split_inclusive('\n').next().unwrap();
    sandbox.write(
        "rows.sql",
        "create table t (id int, name string, tags array<string>) stored as sequencefile",
    );
    let replace = |rows: &str| {
        sandbox.write("rows.json", rows);
        sandbox.convert(&format!("rows.json --ddl rows.sql -o {} --overwrite", part.display()));
    };
    for (changed, shown) in [
        (rows.replacen("\"n7\"", "\"n8\"", 1), "> {\"id\":7,\"name\":\"n8\""),
        (rows.replacen(first, "", 1), "< {\"id\":0,"),
        (rows.clone() + first, "1 of the second's 81 rows"),
    ] {
        replace(&changed);
        let ran = sandbox.diff("sales");
        ran.fails(1, "");
        assert!(ran.stdout().contains(shown), "{}", ran.stdout());
        sandbox.seqmill("migrate --check lake").fails(1, "1 of 3 tables failed: sales");
    }
    replace(&rows.split_inclusive('\n').rev().collect::<String>());
    sandbox.diff("sales").succeeds();
    sandbox.seqmill("migrate --check lake").fails(1, "its bytes are not those that were written");
    fs::rename(sandbox.path("lake/sales/year=2000"), sandbox.path("lake/sales/year=1999")).unwrap();
    sandbox.diff("sales").fails(1, "");
    sandbox.seqmill("migrate --check lake").fails(1, "does not list this file");
}

#[test]
fn a_second_run_keeps_what_is_finished_and_notices_sources_that_changed_came_or_went() {
    let sandbox = Sandbox::with_warehouse(3);
    sandbox.seqmill(MIGRATE).succeeds();
    let inodes = |folder| {
        sandbox.parts(folder).iter().map(|path| path.metadata().unwrap().ino()).collect::<Vec<_>>()
    };
    let untouched = inodes("lake/sales/year=2000");
    let add = |name: &str| {
        sandbox
            .pipe(SEQMILL, &words(&format!("convert - --from text -o {name} --overwrite")), b"-1\n")
            .succeeds()
    };
    add("wh/sales/year=2001/000000_0");
    add("wh/sales/year=2002/000000_0_copy_1");
    let lines = sandbox.seqmill(&format!("{MIGRATE} --overwrite")).succeeds();
    assert!(lines.contains("sales: ok, 202 rows in 4 files"), "{lines}");
    sandbox.diff("sales").succeeds();

    fs::remove_dir_all(sandbox.path("wh/sales/year=2002")).unwrap();
    assert!(sandbox.seqmill(MIGRATE).succeeds().contains("sales: ok, 202 rows in 4 files"));
    sandbox.seqmill("migrate --check lake").succeeds();
    sandbox.seqmill(&format!("{MIGRATE} --prune")).succeeds();
    assert_eq!(sandbox.names("lake/sales"), ["_SUCCESS", "year=2000", "year=2001"]);
    sandbox.diff("sales").succeeds();
    assert_eq!(inodes("lake/sales/year=2000"), untouched);
}

#[test]
fn a_damaged_part_or_an_unreadable_table_stops_nothing_else() {
    let sandbox = Sandbox::with_warehouse(2);
    let part = sandbox.read("wh/sales/year=2000/000000_0");
    sandbox.write("wh/sales/year=2000/000000_0", &part[..part.len() - 3]);
    sandbox.write("t.sql", format!("{DDL} CREATE TABLE other (id int) STORED AS ORC;"));
    let ran = sandbox.seqmill(MIGRATE);
    ran.fails(1, "2 of 4 tables failed: other, sales");
    assert!(
        ran.stdout().contains("sales: FAILED with 1 error, 120 rows")
            && ran.stderr().contains("year=2000/000000_0")
    );
    assert!(
        sandbox.path("lake/notes/_SUCCESS").exists()
            && !sandbox.path("lake/sales/_SUCCESS").exists()
    );
    sandbox.seqmill("migrate --check lake").fails(1, "not complete");

    let salvaged = sandbox.seqmill(&format!("{MIGRATE} --salvage --table sales")).succeeds();
    assert!(salvaged.contains("SALVAGED with damage in 1 place, 159 rows"), "{salvaged}");
    assert!(sandbox.text("lake/_manifest.json").contains("lost bytes"));
}

#[test]
fn what_no_migration_wrote_is_never_touched() {
    let sandbox = Sandbox::with_warehouse(1);
    sandbox.write("mine/sales/report.pdf", "mine");
    for flag in ["--overwrite", "--adopt"] {
        sandbox.seqmill(&format!("migrate wh --ddl t.sql -o mine {flag}")).fails(1, "is not empty");
    }
    assert_eq!(sandbox.names("mine"), ["sales"]);
    sandbox.seqmill("migrate wh --ddl t.sql -o wh/lake").fails(2, "lies inside");
    sandbox.seqmill(MIGRATE).succeeds();
    sandbox.write("lake/sales/year=2000/mine.parquet", "mine");
    sandbox.seqmill(&format!("{MIGRATE} --overwrite")).fails(1, "does not list this file");
    assert_eq!(sandbox.text("lake/sales/year=2000/mine.parquet"), "mine");
}

#[test]
fn a_migration_killed_at_fifty_moments_gives_the_same_lake() {
    let sandbox = Sandbox::with_warehouse(3);
    sandbox.seqmill(MIGRATE).succeeds();
    let expected = comparable(&sandbox.path("lake"));
    let mut random = fastrand::Rng::with_seed(15);
    let mut kills = 0;
    while kills < 50 {
        fs::remove_dir_all(sandbox.path("lake")).unwrap();
        // Moments are measured by the lake's growth, so that they fall inside the run on any machine.
        for _ in 0..5 {
            let mut child = sandbox
                .command(SEQMILL, &words(MIGRATE))
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()
                .unwrap();
            let size = random.usize(1..expected.len() + 6);
            while tree(&sandbox.path("lake")).len() < size && child.try_wait().unwrap().is_none() {
                sleep(Duration::from_micros(200));
            }
            sleep(Duration::from_micros(random.u64(..20_000)));
            child.kill().unwrap();
            kills += u32::from(child.wait().unwrap().code().is_none());
        }
        sandbox.seqmill(MIGRATE).succeeds();
        let lake = comparable(&sandbox.path("lake"));
        assert_eq!(lake.keys().collect::<Vec<_>>(), expected.keys().collect::<Vec<_>>());
        assert!(lake == expected);
    }
}

#[test]
fn a_replacement_killed_at_any_moment_ends_as_the_same_lake() {
    let sandbox = Sandbox::with_warehouse(3);
    let again = format!("{MIGRATE} --codec zstd");
    sandbox.seqmill(MIGRATE).succeeds();
    let started = Instant::now();
    sandbox.seqmill(&again).succeeds();
    let (expected, span) = (comparable(&sandbox.path("lake")), started.elapsed());
    let mut random = fastrand::Rng::with_seed(15);
    for _ in 0..8 {
        fs::remove_dir_all(sandbox.path("lake")).unwrap();
        sandbox.seqmill(MIGRATE).succeeds();
        for _ in 0..3 {
            let mut command = sandbox.command(SEQMILL, &words(&again));
            let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
            sleep(span.mul_f64(1.5 * random.f64()));
            child.kill().unwrap();
            child.wait().unwrap();
            if sandbox.path("lake/sales/_SUCCESS").exists() {
                assert_eq!(sandbox.diff("sales").succeeds(), "the same 240 rows\n");
            }
        }
        sandbox.seqmill(&again).succeeds();
        let lake = comparable(&sandbox.path("lake"));
        assert_eq!(lake.keys().collect::<Vec<_>>(), expected.keys().collect::<Vec<_>>());
        assert!(lake == expected);
    }
}

#[test]
fn a_survey_names_every_dataset_and_goes_on_past_bad_ones() {
    let sandbox = Sandbox::with_warehouse(2);
    sandbox.write("wh/a_cut/000000_0", b"SEQ\x06\x19org");
    sandbox.write("wh/columns/000000_0", b"ORC\x0a\x06\0\0\x01");
    sandbox.write("wh/deep/er/x.avro", b"Obj\x01\x04\0");
    sandbox.convert("wh/notes/a.csv -o elsewhere/x.parquet");
    std::os::unix::fs::symlink("../elsewhere", sandbox.path("wh/lake")).unwrap();
    std::os::unix::fs::symlink(".", sandbox.path("wh/wheel")).unwrap();
    let lines = sandbox.seqdump("--survey wh --format json").succeeds();
    let found: Vec<Value> = lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let brief: Vec<_> = found
        .iter()
        .map(|each| {
            format!("{} {} {}", each["path"], each["format"], each["readable"]).replace('"', "")
        })
        .collect();
    assert_eq!(
        brief,
        [
            "wh/a_cut seq false",
            "wh/columns orc false",
            "wh/deep/er avro false",
            "wh/lake parquet true",
            "wh/notes csv true",
            "wh/sales seq true",
            "wh/unused empty true",
            "wh/wheel unknown false"
        ]
    );
    assert_eq!([&found[5]["partitions"], &found[5]["files"], &found[5]["small_files"]], [2, 4, 4]);
    assert!(
        sandbox
            .seqdump("--survey wh")
            .succeeds()
            .contains("wh/sales: seq, NullWritable to Text, 2 partitions by year, 4 files")
    );
}
