//! A migration that is killed loses no file, and one of many small files keeps to its memory.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;

use crate::process::files_under;
use crate::support::Sandbox;

const MIGRATE: &str = "seqmill migrate wh --ddl t.sql -o lake --threads 1";

/// The bytes of each Parquet file of the lake.
fn parts(sandbox: &Sandbox) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut paths = files_under(&sandbox.path("lake"));
    paths.retain(|path| path.extension().is_some_and(|end| end == "parquet"));
    paths.into_iter().map(|path| (path.clone(), fs::read(path).unwrap())).collect()
}

#[test]
#[ignore = "long, and needs strace"]
fn a_kill_at_each_call_that_changes_a_name() {
    let sandbox = Sandbox::new();
    sandbox.write("t.sql", "CREATE TABLE t (id int) PARTITIONED BY (p int)");
    (1..=4).for_each(|number| sandbox.write(format!("wh/t/p={number}/0"), format!("{number}\n")));
    // One partition goes, one changes, one is damaged in the lake, one gains a file and one is new.
    let changes = "rm -r wh/t/p=1; echo 5 >>wh/t/p=2/0; echo damaged | tee lake/t/p=3/*
        echo 6 >wh/t/p=4/1; mkdir wh/t/p=5; echo 7 >wh/t/p=5/0; mv lake first";
    sandbox.shell(&format!("set -e; {MIGRATE}; {changes}")).succeeds();
    let rows = || sandbox.seqdump("lake/t").succeeds();
    let reset = || sandbox.shell("rm -rf lake; cp -R first lake").succeeds();

    let mut kills = 0;
    for call in [MIGRATE.to_owned(), format!("{MIGRATE} --prune")] {
        if call.ends_with("--prune") {
            // Now there is a retired file too, and none that is damaged.
            sandbox.shell("rm -r first; mv lake first; echo 8 >>wh/t/p=2/0").succeeds();
        }
        reset();
        let (before, earlier_rows) = (parts(&sandbox), sandbox.seqdump("lake/t").stdout());
        // What one run retires, the next prunes.
        (0..2).for_each(|_| _ = sandbox.shell(&call).succeeds());
        let (expected, expected_rows) = (parts(&sandbox), rows());
        for name in "mkdir mkdirat rename renameat renameat2 unlink unlinkat rmdir fsync".split(' ')
        {
            for nth in 1.. {
                reset();
                let inject = format!("-e trace=?{name} -e inject=?{name}:signal=KILL:when={nth}");
                if sandbox
                    .shell(&format!("exec strace -fo /dev/null {inject} {call}"))
                    .0
                    .status
                    .signal()
                    .is_none()
                {
                    break;
                }
                kills += 1;
                let left: BTreeSet<_> = parts(&sandbox).into_values().collect();
                assert!(
                    call.ends_with("--prune") || before.values().all(|it| left.contains(it)),
                    "{inject}"
                );
                if sandbox.seqmill("migrate --check lake").0.status.success() {
                    assert!([&earlier_rows, &expected_rows].contains(&&rows()), "{inject}");
                }
                // A run that finishes an interrupted one does not prune.
                (0..2).for_each(|_| _ = sandbox.shell(&call).succeeds());
                let found = parts(&sandbox);
                assert!(found == expected, "{call}, {inject}: {:?}", found.keys());
                sandbox.seqmill("migrate --check lake").succeeds();
            }
        }
    }
    println!("{kills} kills");
    assert!(kills > 100);
}

#[test]
#[ignore = "long"]
fn a_hundred_thousand_small_files_keep_to_the_budget() {
    let sandbox = Sandbox::new();
    sandbox.write("t.sql", "CREATE TABLE t (id int)");
    (0..100_000).for_each(|number| {
        sandbox.write(format!("wh/t/part-{number:06}-c000_copy_1"), format!("{number}\n"))
    });
    for change in ["true", "true", "echo 1 >>wh/t/part-000007-c000_copy_1"] {
        let timed =
            "/usr/bin/time -f %M -o peak seqmill migrate $PWD/wh --ddl t.sql -o lake --memory 64M";
        assert!(sandbox.shell(&format!("{change}; {timed}")).succeeds().contains("ok, 10000"));
        let kibibytes: u32 = sandbox.text("peak").trim().parse().unwrap();
        println!("{} MiB after `{change}`", kibibytes / 1024);
        assert!(kibibytes <= (64 + 32) * 1024);
    }
}
