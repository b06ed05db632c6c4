//! Migrating a warehouse on HDFS, to HDFS and S3, on this machine and on YARN.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use seqmill::seqfile::{Compression, WriteOptions, Writer, classes_of};
use seqmill::storage::Storage;
use seqmill::storage::store::Kind;
use seqmill::writable::Text;

use crate::daemons::{get, names, on_hdfs, on_s3, put};
use crate::support::{Ran, SEQMILL, Sandbox, words};
use crate::yarn::{start_yarn, wait_until};

const DDL: &str =
    "CREATE TABLE t (id int, note string) PARTITIONED BY (day int) STORED AS SEQUENCEFILE";

/// A warehouse whose first partition has several of the test cluster's blocks.
fn scene(name: &str) -> (Sandbox, PathBuf) {
    let (sandbox, root) = (Sandbox::new(), on_hdfs(name));
    sandbox.write("t.sql", DDL);
    put_partition(&root, 1, 14_000);
    put_partition(&root, 2, 100);
    (sandbox, root)
}

fn put_partition(root: &Path, day: u32, rows: u32) {
    let (classes, options) = (classes_of::<(), Text>(), WriteOptions::with(Compression::None));
    let mut writer = Writer::new(Vec::new(), &classes, &options, &Default::default()).unwrap();
    (0..rows).for_each(|id| writer.put::<(), Text>((), &*format!("{id}\x01{id:0200}")).unwrap());
    put(&root.join(format!("wh/t/day={day}/000000_0")), &writer.finish().unwrap(), false).unwrap();
}

fn migrate(root: &Path, lake: &Path) -> String {
    format!("migrate {}/wh --ddl t.sql -o {} --part-size 1500K", root.display(), lake.display())
}

fn assert_same_rows(sandbox: &Sandbox, root: &Path, table: &Path) {
    let diff = format!("--diff {}/wh/t {} --ddl t.sql", root.display(), table.display());
    assert_eq!(sandbox.seqdump(&diff).succeeds(), "the same 14100 rows\n");
}

#[test]
fn a_lake_on_hdfs_or_s3_is_made_checked_and_brought_up_to_date() {
    for (name, lake) in [("to-hdfs", on_hdfs("lake")), ("to-s3", on_s3("lake"))] {
        let (sandbox, root) = scene(name);
        sandbox.seqmill(&migrate(&root, &lake)).succeeds();
        assert_same_rows(&sandbox, &root, &lake.join("t"));
        Storage::default().remove(&root.join("wh/t/day=2")).unwrap();
        assert!(sandbox.seqmill(&migrate(&root, &lake)).succeeds().contains("14100 rows"));
        let again = sandbox.seqmill(&(migrate(&root, &lake) + " --prune")).succeeds();
        assert!(
            again.contains("14000 rows") && again.contains("2 files finished earlier"),
            "{again}"
        );
        assert_eq!(filled_names(&lake), "_manifest.json _tables.sql t");
        assert_eq!(filled_names(&lake.join("t")), "_SUCCESS day=1");
        sandbox.seqmill(&format!("migrate --check {}", lake.display())).succeeds();

        Storage::default().remove(&root.join("wh/t/day=1")).unwrap();
        put_partition(&root, 1, 14_100);
        sandbox.seqmill(&migrate(&root, &lake)).succeeds();
        assert_same_rows(&sandbox, &root, &lake.join("t"));
        // The first split gives the same file as before, which stays.
        let retired = format!("{}/_retired/t/0001 --columns id", lake.display());
        assert!(sandbox.seqdump(&retired).succeeds().ends_with("\n13999\n"));

        Storage::default().remove(&lake.join("_manifest.json")).unwrap();
        let mend = format!("migrate --check {} --adopt --prune", lake.display());
        assert!(sandbox.seqmill(&mend).succeeds().contains("ok, 14100 rows"));
        assert!(sandbox.seqmill(&migrate(&root, &lake)).succeeds().contains("finished earlier"));
        assert_eq!(filled_names(&lake), "_manifest.json _tables.sql t");
    }
}

/// The names in a folder that are files or hold some. SeaweedFS goes on listing an emptied prefix.
fn filled_names(folder: &Path) -> String {
    let mut entries = Storage::default().entries(folder).unwrap();
    entries.retain(|entry| {
        entry.status.kind == Kind::File || !filled_names(&folder.join(&entry.name)).is_empty()
    });
    let mut names: Vec<_> = entries.iter().map(|entry| entry.name.to_str().unwrap()).collect();
    names.sort();
    names.join(" ")
}

/// Kills a process of seqmill's that a container of this test cluster runs, and says whether there was one.
fn kill_a_task(marker: &str) -> bool {
    let found =
        Command::new("pgrep").args(["-f", &format!("migrate .*{marker}")]).output().unwrap();
    String::from_utf8_lossy(&found.stdout).lines().any(|pid| {
        let folder = std::fs::read_link(format!("/proc/{pid}/cwd")).unwrap_or_default();
        let program = std::fs::read_link(format!("/proc/{pid}/exe")).unwrap_or_default();
        folder.to_string_lossy().contains("/container_")
            && !program.ends_with("java")
            && Command::new("kill").args(["-KILL", pid]).status().unwrap().success()
    })
}

#[test]
fn on_yarn_a_migration_with_a_killed_task_equals_the_local_one() {
    start_yarn("Capacity");
    let (sandbox, root) = scene("migrate-on-yarn");
    let [local, cluster] = ["local", "cluster"].map(|name| root.join(name));
    sandbox.seqmill(&migrate(&root, &local)).succeeds();
    let mut command = sandbox.command(SEQMILL, &words(&(migrate(&root, &cluster) + " --yarn")));
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    wait_until("a task", || kill_a_task("migrate-on-yarn") || child.try_wait().unwrap().is_some());
    let ran = Ran(child.wait_with_output().unwrap());
    ran.succeeds();
    assert!(ran.stderr().contains("is tried again"), "{}", ran.stderr());
    for day in ["t/day=1", "t/day=2"] {
        let parts = |lake: &Path| {
            names(&lake.join(day))
                .split(' ')
                .map(|name| (name.to_owned(), get(&lake.join(day).join(name)).unwrap()))
                .collect::<Vec<_>>()
        };
        assert!(parts(&local) == parts(&cluster), "{day}");
    }
    assert_eq!(names(&cluster), "_manifest.json _tables.sql t");
    sandbox.seqmill(&format!("migrate --check {}", cluster.display())).succeeds();
}

#[test]
fn on_yarn_convert_keeps_partitions_and_verify_finds_damage() {
    start_yarn("Capacity");
    let (sandbox, root) = scene("convert-on-yarn");
    let (table, out) = (root.join("wh/t"), root.join("out"));
    let convert = format!(
        "convert {} -o {} --ddl t.sql --to parquet --part-size 1500K --yarn",
        table.display(),
        out.display()
    );
    sandbox.seqmill(&convert).succeeds();
    assert_eq!(names(&out), "_SUCCESS day=1 day=2");
    assert_eq!(names(&out.join("day=1")), "part-00000.parquet part-00001.parquet");
    assert_same_rows(&sandbox, &root, &out);

    put(&table.join("day=2/cut"), &get(&table.join("day=2/000000_0")).unwrap()[..999], false)
        .unwrap();
    let verify = format!("--verify {}", table.display());
    let ran = sandbox.seqdump(&format!("{verify} --yarn"));
    ran.fails(1, "day=2/cut");
    assert_eq!(ran.stdout(), sandbox.seqdump(&verify).stdout());
}
