//! What stays in a lake, what is retired and what is pruned.

use std::fs;

use super::scene::{TABLE, assert_has, migrated};
use super::tree;

#[test]
fn a_partition_whose_source_has_gone_stays_and_new_ones_arrive() {
    let sandbox = migrated();
    sandbox.purge("wh/s/y=1");
    sandbox.write("wh/s/y=3/000000_0", "5\n");
    for flags in ["", "--overwrite"] {
        assert_has(
            &sandbox.migrate(flags).succeeds(),
            "kept 1 partition whose source has gone (y=1)",
        );
    }
    sandbox.purge("wh/s");
    assert_has(&sandbox.migrate("").succeeds(), "kept 3 partitions");
    sandbox.migrate("--prune").fails(1, "or are not mounted");
    fs::create_dir(sandbox.path("wh/s")).unwrap();
    sandbox.migrate("--prune --dismiss s").fails(1, "or are not mounted");
    assert_eq!(sandbox.rows("s"), "1,1 2,1 3,2 4,2 5,3");
    sandbox.check("").succeeds();
    assert_has(&sandbox.migrate("--prune --table s").succeeds(), "ok, 0 rows in 1 file");
}

#[test]
fn only_pruning_deletes_and_a_dry_run_lists_exactly_what() {
    let sandbox = migrated();
    let (gone, old) = (sandbox.only_file("s/y=1"), sandbox.only_file("s/y=2"));
    sandbox.purge("wh/s/y=1");
    sandbox.rename("wh/s/y=2/000000_0", "wh/s/y=2/000001_0");
    assert_has(&sandbox.migrate("").succeeds(), "replaced 2 rows; retired 1 file to _retired/s");
    assert_eq!(
        [sandbox.rows("s"), sandbox.rows("_retired/s/0001")],
        ["1,1 2,1 3,2 4,2", "3,2 4,2"]
    );

    sandbox.write("lake/_retired/s/mine.parquet", "mine");
    let retired = old.replace("lake/s/", "lake/_retired/s/0001/");
    let plan = sandbox.migrate("--prune --dry-run").succeeds();
    let listed: Vec<_> =
        plan.lines().filter_map(|line| line.strip_prefix("  would delete ")).collect();
    assert_eq!(listed, [&gone, &retired]);
    assert!(sandbox.path(&gone).exists());
    sandbox.migrate("--prune").succeeds();
    assert_eq!(sandbox.names("lake/s"), ["_SUCCESS", "y=2"]);
    assert_eq!(sandbox.names("lake/_retired/s"), ["mine.parquet"]);
    sandbox.check("").succeeds();
}

#[test]
fn a_file_that_the_manifest_does_not_name_is_never_moved() {
    let sandbox = migrated();
    sandbox.purge("wh/s/y=1");
    sandbox.rename("lake/s/y=1", "lake/s/y=2001");
    let before = tree(&sandbox.path("lake/s"));
    for flags in ["", "--dry-run", "--overwrite --prune"] {
        sandbox.migrate(flags).fails(1, "move it back to lake/s/y=1/part-");
    }
    assert!(tree(&sandbox.path("lake/s")) == before);
    sandbox.rename("lake/s/y=2001", "lake/s/y=1");

    for name in ["docs/.git/HEAD", "y=1/_notes", "archive/_old/x.parquet"] {
        sandbox.write(format!("lake/s/{name}"), "mine");
    }
    sandbox.migrate("--prune").fails(1, "_old/x.parquet: the manifest does not list this file");
    sandbox.rename("lake/s/archive/_old/x.parquet", "lake/s/archive/_old/x.txt");
    sandbox.migrate("--prune").succeeds();
    for name in ["docs/.git/HEAD", "y=1/_notes", "archive/_old/x.txt"] {
        assert_eq!(sandbox.text(format!("lake/s/{name}")), "mine");
    }
}

#[test]
fn fewer_rows_replace_a_partition_only_on_request() {
    let sandbox = migrated();
    sandbox.write("wh/s/y=1/000000_0", "1");
    sandbox.write("wh/s/y=2/000000_0", "7\n8\n9\n");
    for flags in ["", "", "--dry-run"] {
        sandbox.migrate(flags).fails(1, "y=1 now has 1 row, and the lake keeps its 2");
    }
    assert_eq!(sandbox.rows("s"), "1,1 2,1 7,2 8,2 9,2");
    sandbox.check("").succeeds();
    sandbox.write("wh/s/y=2/000000_0", "");
    sandbox.migrate("").fails(1, "y=2 now has 0 rows");
    sandbox.migrate("--overwrite").succeeds();
    assert_eq!(sandbox.rows("s"), "1,1");
    let generations = ["0001", "0002"].map(|run| sandbox.rows(&format!("_retired/s/{run}")));
    assert_eq!(generations, ["3,2 4,2", "1,1 2,1 7,2 8,2 9,2"]);
}

#[test]
fn a_source_that_was_only_touched_or_copied_replaces_nothing() {
    let sandbox = migrated();
    sandbox.write("wh/s/y=1/000000_0", "1\n2\n");
    assert_has(&sandbox.migrate("").succeeds(), "2 files finished earlier");
    sandbox.purge("wh/s/y=2");
    sandbox.rename("wh", "copy");
    let call = "migrate copy --ddl t.sql -o lake";
    sandbox.seqmill(call).fails(1, "--adopt goes on from this folder");
    assert_has(&sandbox.seqmill(&format!("{call} --adopt")).succeeds(), "4 rows in 2 files");
    sandbox.seqmill(call).succeeds();
    assert!(!sandbox.path("lake/_retired").exists());
}

#[test]
fn a_partition_that_was_proven_before_its_source_went_still_arrives() {
    let sandbox = migrated();
    sandbox.write("t.sql", TABLE.replace("id int", "id bigint"));
    for (file, rows) in [("y=2/000000_0", "3\n4\n5\n"), ("y=3/0", "bad\n"), ("y=4/0", "7\n")] {
        sandbox.write(format!("wh/s/{file}"), rows);
    }
    sandbox.migrate("").fails(1, "expected an integer");
    sandbox.check("").fails(1, "expected an integer");
    ["wh/s/y=2", "wh/s/y=4"].into_iter().for_each(|folder| sandbox.purge(folder));
    sandbox.write("wh/s/y=3/0", "6\n");
    assert_has(&sandbox.migrate("").succeeds(), "kept 2 partitions whose source has gone");
    assert_eq!(sandbox.rows("s"), "1,1 2,1 3,2 4,2 5,2 6,3 7,4");
    sandbox.check("").succeeds();
}
