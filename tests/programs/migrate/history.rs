//! Random histories of a warehouse and its lake, judged by a model that knows only rows and bytes.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::thread::sleep;
use std::time::{Duration, Instant};

use fastrand::Rng;
use seqmill::Resources;
use seqmill::arrow::array::cast::AsArray;
use seqmill::arrow::array::types::{Int32Type, TimestampMicrosecondType};
use seqmill::dataset::{Dataset, ReadOptions};
use seqmill::seqfile::{Compression, WriteOptions, Writer, classes_of};
use seqmill::storage::Storage;
use seqmill::writable::{Bytes, vint};

use super::tree;
use crate::support::{Ran, SEQMILL, Sandbox, words};

const STORAGE: &str = "ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.lazybinary.LazyBinarySerDe'
    STORED AS SEQUENCEFILE";
/// The folders of the partitions. The first has text, on which the zone has no effect.
const PARTITIONS: [&str; 5] = ["t/d=0", "t/d=1", "t/d=2", "t/d=3", "u"];
/// Each zone with its clock's hour at the instant that the binary rows hold.
const ZONES: [(&str, i64); 3] = [("UTC", 12), ("Asia/Tokyo", 21), ("America/New_York", 7)];
const MIGRATE: &str = "migrate wh --ddl t.sql -o lake";

/// The id and the hour of each row, in order.
type Rows = Vec<(i32, i64)>;
type Copies = BTreeMap<&'static str, BTreeSet<Rows>>;
type Files = BTreeMap<PathBuf, Vec<u8>>;

struct History {
    sandbox: Sandbox,
    random: Rng,
    log: Vec<String>,
    last_id: i32,
    /// The ids in each file of each partition.
    sources: BTreeMap<&'static str, BTreeMap<u32, Vec<i32>>>,
    /// The rows that each partition of the lake may hold. A run that succeeds leaves one choice.
    copies: Copies,
    zone: usize,
    /// Whether the lake has certainly been told the zone.
    knows_zone: bool,
    has_third_column: bool,
    /// Whether anything has happened for which a run may fail.
    may_fail: bool,
    /// Whether the user has accepted the lake as it is, since the last run that succeeded.
    has_accepted: bool,
    /// Whether a lake file has decayed with no trace in its size or time.
    has_decayed: bool,
    /// Earlier manifests, with what the lake might hold at the time.
    manifests: Vec<(Vec<u8>, Copies)>,
    run_time: Duration,
}

impl Drop for History {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}", self.log.join("\n"));
        }
    }
}

impl History {
    fn new(seed: u64) -> Self {
        let mut history = Self {
            sandbox: Sandbox::new(),
            random: Rng::with_seed(seed),
            log: vec![format!("seed {seed}")],
            last_id: 0,
            sources: BTreeMap::new(),
            copies: PARTITIONS.map(|partition| (partition, [Rows::new()].into())).into(),
            zone: 0,
            knows_zone: false,
            has_third_column: false,
            may_fail: false,
            has_accepted: false,
            has_decayed: false,
            manifests: Vec::new(),
            run_time: Duration::from_millis(30),
        };
        history.write_ddl();
        for table in ["wh/t", "wh/u"] {
            fs::create_dir_all(history.sandbox.path(table)).unwrap();
        }
        (0..5).for_each(|_| history.change_source(0));
        history
    }

    fn write_ddl(&self) {
        let columns =
            format!("id int, at timestamp{}", if self.has_third_column { ", x int" } else { "" });
        let ddl = format!(
            "CREATE TABLE t ({columns}) PARTITIONED BY (d int) {STORAGE}; CREATE TABLE u ({columns}) {STORAGE}"
        );
        self.sandbox.write("t.sql", ddl);
    }

    fn write_source(&mut self, partition: &'static str, number: u32, ids: Vec<i32>) {
        let bytes = if partition == PARTITIONS[0] {
            ids.iter()
                .flat_map(|id| format!("{id}\x011970-01-01 12:00:00\n").into_bytes())
                .collect()
        } else {
            let (classes, options) =
                (classes_of::<(), Bytes>(), WriteOptions::with(Compression::None));
            let mut writer =
                Writer::new(Vec::new(), &classes, &options, &Default::default()).unwrap();
            for &id in &ids {
                let mut row = vec![0b11];
                vint::write(&mut row, id.into());
                row.extend((12 * 3600_u32).to_be_bytes());
                writer.put::<(), Bytes>((), &row[..]).unwrap();
            }
            writer.finish().unwrap()
        };
        self.sandbox.write(format!("wh/{partition}/{number}"), bytes);
        self.sources.entry(partition).or_default().insert(number, ids);
    }

    fn new_ids(&mut self, count: usize) -> Vec<i32> {
        self.last_id += count as i32;
        (self.last_id + 1 - count as i32..=self.last_id).collect()
    }

    fn change_source(&mut self, kind: u32) {
        let partition = self.random.choice(PARTITIONS).unwrap();
        let files = self.sources.get(partition).cloned().unwrap_or_default();
        let (number, ids) = self.random.choice(files.clone()).unwrap_or_default();
        let next = files.keys().last().map_or(0, |last| last + 1);
        let count = if self.random.bool() { 2 } else { self.random.usize(1..150) };
        let mut remove = |numbers: Vec<u32>| {
            for number in numbers {
                fs::remove_file(self.sandbox.path(format!("wh/{partition}/{number}"))).unwrap();
                self.sources.get_mut(partition).unwrap().remove(&number);
            }
            self.sources.retain(|_, files| !files.is_empty());
        };
        let (what, written) = match if files.is_empty() { 0 } else { kind } {
            0 | 1 => ("gains a file", Some((next, self.new_ids(count)))),
            2 => ("has a file rewritten", Some((number, self.new_ids(ids.len() + count % 2)))),
            3 => ("has a file touched", Some((number, ids))),
            4 => ("has a file cut", Some((number, ids[..ids.len() / 2].to_vec()))),
            5 => {
                remove(files.keys().copied().collect());
                ("is compacted", Some((next, files.into_values().flatten().collect())))
            }
            6 => {
                remove(vec![number]);
                ("loses a file", None)
            }
            _ => {
                remove(files.into_keys().collect());
                ("goes", None)
            }
        };
        self.log.push(format!("the source {partition} {what}"));
        written.into_iter().for_each(|(number, ids)| self.write_source(partition, number, ids));
    }

    /// The lake's files, but for its records and what was never published.
    fn files(&self) -> Files {
        let mut files = tree(&self.sandbox.path("lake"));
        files.retain(|path, bytes| {
            let name = path.to_str().unwrap();
            let is_record = ["_manifest.json", "_tables.sql", "_receipts"]
                .iter()
                .any(|it| path.starts_with(it));
            !(bytes.is_empty() || is_record || name.contains(".seqmill-"))
        });
        files
    }

    fn meddle(&mut self, kind: u32) {
        let is_live = |path: &PathBuf| !path.starts_with("_retired");
        let is_part =
            |path: &PathBuf| path.file_name().unwrap().to_str().unwrap().starts_with("part-");
        let parts: Vec<_> =
            self.files().into_keys().filter(|it| is_live(it) && is_part(it)).collect();
        let Some(part) = self.random.choice(parts) else { return };
        let (path, manifest) = (self.sandbox.path("lake").join(&part), "lake/_manifest.json");
        let mut bytes = fs::read(&path).unwrap();
        self.log.push(format!("the user meddles in way {kind}, with {}", part.display()));
        match kind {
            0 => fs::remove_file(&path).unwrap(),
            1 | 2 => {
                let (at, modified) =
                    (self.random.usize(..bytes.len()), path.metadata().unwrap().modified());
                bytes[at] ^= 1 << self.random.u8(..8);
                fs::write(&path, bytes).unwrap();
                if kind == 2 {
                    File::options()
                        .write(true)
                        .open(&path)
                        .unwrap()
                        .set_modified(modified.unwrap())
                        .unwrap();
                }
                self.has_decayed = true;
            }
            3 => {
                self.sandbox
                    .write(Path::new("lake/t/d=2001").join(part.file_name().unwrap()), bytes);
                fs::remove_file(&path).unwrap();
            }
            4 => fs::write(path.with_file_name("mine.parquet"), bytes).unwrap(),
            5 => return self.sandbox.write("lake/t/docs/.git/HEAD", format!("{}", self.last_id)),
            6 if let Some((older, copies)) = self.random.choice(&self.manifests) => {
                // With the newer files gone too, that is a whole backup of an earlier day.
                self.copies
                    .iter_mut()
                    .for_each(|(partition, own)| own.extend(copies[partition].clone()));
                self.sandbox.write(manifest, older)
            }
            _ if self.random.bool() => self.sandbox.write(manifest, "{\"version\": 2, \"tab"),
            _ => drop(fs::remove_file(self.sandbox.path(manifest))),
        }
        self.may_fail = true;
        self.knows_zone &= kind < 6;
        let must_be_seen = (1..=4).contains(&kind) && !part.starts_with("_staged");
        assert!(!must_be_seen || !self.check(false), "the check missed it");
    }

    /// Moves out of the lake what an error would tell the user to.
    fn tidy(&mut self) {
        let is_stray =
            |path: &PathBuf| path.ends_with("mine.parquet") || path.starts_with("t/d=2001");
        for path in self.files().into_keys().filter(|it| !it.starts_with("_retired")) {
            let is_part = path.extension().is_some_and(|end| end == "parquet");
            let whole = self.sandbox.path("lake").join(&path);
            if is_stray(&path) || (is_part && rows_in(&whole).is_none()) {
                fs::remove_file(whole).unwrap();
            }
        }
        self.log.push("the user tidies up".into());
    }

    fn rows_of_source(&self, partition: &str) -> Option<Rows> {
        let hour = if partition == PARTITIONS[0] { 12 } else { ZONES[self.zone].1 };
        let mut rows: Rows =
            self.sources.get(partition)?.values().flatten().map(|&id| (id, hour)).collect();
        rows.sort_unstable();
        Some(rows)
    }

    /// What a reader finds in each partition. Rows in any other place are a failure.
    fn rows_of_tables(&self) -> BTreeMap<&'static str, Rows> {
        let mut found: BTreeMap<_, _> = PARTITIONS.map(|partition| (partition, Rows::new())).into();
        for path in self.files().into_keys() {
            if !path.to_str().unwrap().starts_with('_') && !path.starts_with("t/docs") {
                let rows = rows_in(&self.sandbox.path("lake").join(&path)).expect("a sound file");
                match found.get_mut(path.parent().unwrap().to_str().unwrap()) {
                    Some(partition) => partition.extend(rows),
                    None => assert_eq!(rows, [], "{path:?}"),
                }
            }
        }
        found.values_mut().for_each(|rows| rows.sort_unstable());
        found
    }

    fn call(&mut self, call: &str, is_killed: bool) -> Ran {
        let mut command = self.sandbox.command(SEQMILL, &words(call));
        let start = Instant::now();
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        if is_killed {
            sleep(self.run_time.mul_f64(1.3 * self.random.f64()));
            child.kill().unwrap();
        }
        let ran = Ran(child.wait_with_output().unwrap());
        if !is_killed && call.starts_with(MIGRATE) && !call.ends_with("--dry-run") {
            self.run_time = start.elapsed();
        }
        self.log.push(format!("$ {call}: {}\n{}{}", ran.0.status, ran.stdout(), ran.stderr()));
        assert!(matches!(ran.0.status.code(), None | Some(0 | 1)));
        ran
    }

    /// Migrates with these flags, and says whether that succeeded.
    fn migrate(&mut self, flags: &str, is_killed: bool) -> bool {
        let zone = if self.knows_zone {
            String::new()
        } else {
            format!("--time-zone {}", ZONES[self.zone].0)
        };
        let call = format!("{MIGRATE} {flags} {zone}");
        let [prunes, overwrites] = ["--prune", "--overwrite"].map(|flag| flags.contains(flag));
        let before = self.files();
        let forecast = prunes.then(|| self.call(&format!("{call} --dry-run"), false));
        assert!(self.files() == before, "a dry run changed the lake");
        let ran = self.call(&call, is_killed);
        let (after, has_succeeded) = (self.files(), ran.0.status.success());

        let listed = |ran: &Ran, verb: &str| -> BTreeSet<PathBuf> {
            ran.stdout()
                .lines()
                .filter_map(|line| line.strip_prefix(verb))
                .map(PathBuf::from)
                .collect()
        };
        let announced =
            forecast.as_ref().map(|ran| listed(ran, "  would delete lake/")).unwrap_or_default();
        let kept: BTreeSet<_> = after.values().collect();
        // A damaged file that never entered a table may be written again.
        for (path, _) in before.iter().filter(|(_, bytes)| !kept.contains(bytes)) {
            assert!(
                announced.contains(path) || self.has_decayed && path.starts_with("_staged"),
                "{path:?} is lost"
            );
        }
        if has_succeeded {
            assert_eq!(listed(&ran, "  deleted lake/"), announced);
        }

        self.has_accepted |= flags.contains("--dismiss") || flags.contains("--adopt");
        for partition in PARTITIONS {
            let is_pruned = announced.iter().any(|path| path.parent() == Some(partition.as_ref()));
            let wanted = self.rows_of_source(partition).or(is_pruned.then(Rows::new));
            let (copies, is_gone) =
                (self.copies.get_mut(partition).unwrap(), !self.sources.contains_key(partition));
            let Some(wanted) = wanted else { continue };
            let may_shrink = overwrites || is_gone || self.has_accepted;
            self.may_fail |=
                !overwrites && !is_gone && copies.iter().any(|it| wanted.len() < it.len());
            let is_allowed = may_shrink || copies.iter().any(|copy| copy.len() <= wanted.len());
            if has_succeeded {
                assert!(is_allowed, "{partition} has shrunk unasked");
                copies.clear();
            }
            copies.extend(is_allowed.then_some(wanted));
        }
        assert!(has_succeeded || is_killed || self.may_fail, "a run failed for no reason");
        self.knows_zone |= has_succeeded;
        self.has_decayed &= !(has_succeeded && overwrites);
        self.may_fail = !has_succeeded || self.has_decayed;
        let manifest = fs::read(self.sandbox.path("lake/_manifest.json"));
        self.manifests.extend(manifest.map(|manifest| (manifest, self.copies.clone())));
        let is_sound = self.check(has_succeeded);
        assert!(
            is_sound || !has_succeeded || self.has_decayed,
            "the check fails after a run that did not"
        );
        has_succeeded
    }

    /// If `--check` passes, the tables must be what the model allows.
    fn check(&mut self, is_up_to_date: bool) -> bool {
        let ran = self.call("migrate --check lake", false);
        if !ran.0.status.success() {
            return false;
        }
        for (partition, rows) in self.rows_of_tables() {
            let copies = self.copies.get_mut(partition).unwrap();
            if self.has_accepted && !(is_up_to_date && self.sources.contains_key(partition)) {
                assert!(
                    rows.windows(2).all(|pair| pair[0].0 != pair[1].0),
                    "{partition} has a row twice"
                );
            } else if ran.stdout().contains(&format!("{}: ok", &partition[..1])) {
                assert!(
                    copies.contains(&rows),
                    "{partition} holds {rows:?}, and not one of {copies:?}"
                );
            }
            *copies = [rows].into();
        }
        self.has_accepted = false;
        true
    }

    fn step(&mut self) {
        match self.random.u32(..20) {
            0..=7 => {
                let kind = self.random.u32(..9);
                self.change_source(kind);
            }
            8 | 9 => {
                let kind = self.random.u32(..8);
                self.meddle(kind);
                self.check(false);
            }
            10 if self.random.bool() => {
                (self.zone, self.knows_zone) = (self.random.usize(..ZONES.len()), false)
            }
            10 => {
                self.has_third_column = true;
                self.write_ddl();
                self.log.push("the tables have a third column".into());
            }
            11 => self.recover(),
            _ => {
                let flags = [
                    "",
                    "",
                    "",
                    "--overwrite",
                    "--prune --table t --table u",
                    "--part-size 1K",
                    "--part-size 1M --codec zstd",
                ];
                let (flags, is_killed) =
                    (self.random.choice(flags).unwrap(), self.random.u8(..3) == 0);
                self.migrate(flags, is_killed);
            }
        }
    }

    /// The remedies that the errors name lead to a sound lake from any state.
    fn recover(&mut self) {
        self.tidy();
        // A table that is new to the manifest has nothing to dismiss until a run has met it.
        self.migrate("--adopt", false);
        assert!(self.migrate("--dismiss t --dismiss u --overwrite", false));
    }
}

/// The rows of a Parquet file, unless it cannot be read.
fn rows_in(path: &Path) -> Option<Rows> {
    let (mut options, mut rows) = (ReadOptions::default(), Rows::new());
    options.folders.drop_partitions = true;
    let file =
        Dataset::open(&[path.to_owned()], options, &Storage::default(), &Resources::default());
    let scanned = file.ok()?.scan_batches(false, |_, batch| {
        let Some(batch) = batch else { return Ok(()) };
        let ids = batch.column_by_name("id").and_then(|it| it.as_primitive_opt::<Int32Type>());
        let times = batch
            .column_by_name("at")
            .and_then(|it| it.as_primitive_opt::<TimestampMicrosecondType>());
        let has_known_columns = batch.num_columns() == 2 || batch.column_by_name("x").is_some();
        let (ids, times) = ids
            .zip(times)
            .filter(|_| has_known_columns)
            .ok_or_else(|| seqmill::Error::damaged("other columns"))?;
        rows.extend(
            ids.values().iter().zip(times.values()).map(|(&id, at)| (id, at / 3_600_000_000)),
        );
        Ok(())
    });
    scanned.ok().map(|_| rows)
}

#[test]
fn no_history_loses_a_file_or_passes_the_check_with_other_rows() {
    let first: u64 = std::env::var("SEQMILL_TEST_SEED").map_or(0, |seed| seed.parse().unwrap());
    for seed in 10 * first..10 * (first + 1) {
        let mut history = History::new(seed);
        (0..50).for_each(|_| history.step());
        history.recover();
    }
}
