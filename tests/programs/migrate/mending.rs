//! Losses, damage and lost manifests, and the ways out of them.

use std::fs;

use super::scene::{TABLE, assert_has, migrated};
use super::tree;

#[test]
fn a_loss_stays_on_record_until_it_is_dismissed() {
    let sandbox = migrated();
    let file = sandbox.only_file("s/y=1");
    sandbox.purge("wh/s/y=1");
    sandbox.rename(&file, "backup");
    sandbox.write("wh/s/y=3/000000_0", "5\n");
    for flags in ["", "--overwrite", "--adopt", "--prune"] {
        sandbox.migrate(flags).fails(1, "--dismiss s gives up its 2 rows");
        sandbox.check("").fails(1, "the file is missing");
    }
    assert_eq!(sandbox.rows("s"), "3,2 4,2 5,3");
    sandbox.rename("backup", &file);
    sandbox.check("").succeeds();

    sandbox.write(&file, "damaged");
    assert_has(
        &sandbox.check("--dismiss s --dry-run").succeeds(),
        "would dismiss the loss of 2 rows",
    );
    sandbox.check("").fails(1, "not a Parquet file");
    assert_has(&sandbox.migrate("--dismiss s").succeeds(), "dismissed the loss of 2 rows");
    assert_eq!(sandbox.text(sandbox.only_file("_retired/s/0001/_damaged/y=1")), "damaged");
    sandbox.check("").succeeds();
}

#[test]
fn a_partition_that_went_before_all_of_it_arrived_is_a_loss() {
    for (partition, file) in [("y=1", "added"), ("y=1", "000000_0"), ("y=3", "new")] {
        let sandbox = migrated();
        sandbox.write(format!("wh/s/{partition}/{file}"), "1\n2\nbad\n");
        sandbox.migrate("").fails(1, "expected an integer");
        if file == "000000_0" {
            assert_has(&sandbox.check("").succeeds(), "whose newer source has not arrived (y=1)");
        }
        sandbox.purge(&format!("wh/s/{partition}"));
        for flags in ["", "--prune"] {
            sandbox
                .migrate(flags)
                .fails(1, &format!("{partition} went before all of it was migrated"));
            sandbox.check("").fails(1, "not complete");
        }
        sandbox.migrate("--dismiss s").succeeds();
        assert_eq!(sandbox.rows("s"), "1,1 2,1 3,2 4,2");
        assert!(!sandbox.migrate("--dismiss s").succeeds().contains("dismissed"));
    }
}

#[test]
fn sources_that_could_not_be_listed_fail_the_check_until_a_run_has_listed_them() {
    let sandbox = migrated();
    sandbox.write("wh/s/y=3/0._COPYING_", "5\n");
    sandbox.migrate("").fails(1, "an upload that has not finished");
    for flags in ["", "--prune", ""] {
        sandbox.check(flags).fails(1, "an upload that has not finished");
    }
    sandbox.rename("wh/s/y=3/0._COPYING_", "wh/s/y=3/0");
    sandbox.migrate("").succeeds();
    sandbox.check("").succeeds();
}

#[test]
fn a_source_that_was_cut_and_then_went_is_no_loss() {
    let sandbox = migrated();
    sandbox.write("wh/s/y=1/000000_0", "1");
    sandbox.migrate("").fails(1, "now has 1 row");
    sandbox.purge("wh/s/y=1");
    assert_has(&sandbox.migrate("").succeeds(), "ok, 4 rows");
}

#[test]
fn a_table_with_a_damaged_file_is_not_pruned() {
    let sandbox = migrated();
    sandbox.migrate("--codec zstd").succeeds();
    let file = sandbox.only_file("s/y=1");
    let modified = sandbox.path(&file).metadata().unwrap().modified().unwrap();
    sandbox.write(&file, vec![0; sandbox.read(&file).len()]);
    fs::File::open(sandbox.path(&file)).unwrap().set_modified(modified).unwrap();
    assert_has(&sandbox.migrate("--prune --dry-run").succeeds(), "not pruned");
    let ran = sandbox.check("--prune");
    ran.fails(1, "not a Parquet file");
    assert_has(&ran.stdout(), "not pruned");
    assert_eq!(sandbox.rows("_retired/s/0001"), "1,1 2,1 3,2 4,2");
}

#[test]
fn a_table_is_dropped_and_a_lake_moved_with_no_warehouse() {
    let sandbox = migrated();
    sandbox.write("t.sql", format!("{TABLE} CREATE TABLE t (id int)"));
    sandbox.write("wh/t/0", "1\n");
    sandbox.migrate("--codec zstd").succeeds();
    sandbox.purge("lake/s");
    sandbox.check("--dismiss s --prune").succeeds();
    assert_eq!(sandbox.names("lake"), [".lock", "_manifest.json", "_tables.sql", "t"]);
    sandbox.rename("lake", "moved");
    sandbox.seqmill("migrate --check moved --adopt").succeeds();
    assert_has(&sandbox.text("moved/_tables.sql"), "moved/t'");
    sandbox.write("moved/other/x.parquet", "mine");
    for flags in ["", "--prune"] {
        sandbox.seqmill(&format!("migrate --check moved {flags}")).fails(1, "other/x.parquet");
    }
}

#[test]
fn a_failed_table_that_has_left_the_ddl_can_be_dismissed() {
    let sandbox = migrated();
    sandbox.write("t.sql", format!("{TABLE} CREATE TABLE shop.o (id int) STORED AS ORC"));
    sandbox.migrate("").fails(1, "1 of 2 tables failed: o");
    sandbox.write("t.sql", TABLE);
    assert_has(&sandbox.migrate("").stderr(), "the DDL has no table o");
    sandbox.check("").fails(1, "--dismiss o accepts it");
    assert_eq!(sandbox.check("--table default.s").succeeds().lines().count(), 1);
    sandbox.check("--table p").fails(2, "the lake has no table 'p'");
    sandbox.check("--dismiss shop.o").succeeds();
    assert_eq!(sandbox.check("").succeeds().lines().count(), 1);
    assert_eq!(sandbox.names("lake"), [".lock", "_manifest.json", "_tables.sql", "s"]);
}

#[test]
fn the_check_sees_every_bit() {
    let sandbox = migrated();
    let (file, settings) = (sandbox.only_file("s/y=1"), seqmill::Settings::default());
    let sound = sandbox.read(&file);
    for bit in 0..8 * sound.len() {
        let mut bytes = sound.clone();
        bytes[bit / 8] ^= 1 << (bit % 8);
        sandbox.write(&file, bytes);
        let checked = seqmill::migrate::check(&sandbox.path("lake"), &settings).unwrap();
        assert!(!checked.is_complete(), "bit {bit}");
    }
    assert!(!sandbox.check("").stderr().contains("--overwrite"));
    assert_has(&sandbox.migrate("").succeeds(), "retired 1 file");
    assert_eq!(sandbox.read(&file), sound);
    sandbox.check("").succeeds();
}

#[test]
fn a_manifest_that_is_cut_missing_or_old_is_made_again_from_the_files() {
    for harm in ["cut", "missing", "old"] {
        let sandbox = migrated();
        let (manifest, older) = ("lake/_manifest.json", sandbox.read("lake/_manifest.json"));
        sandbox.write("wh/s/y=2/000000_0", "3\n4\n5\n");
        sandbox.write("wh/s/y=3/000000_0", "6\n");
        sandbox.migrate("").succeeds();
        sandbox.purge("wh/s/y=3");
        let (files, ddl) = (tree(&sandbox.path("lake/s")), sandbox.text("lake/_tables.sql"));
        match harm {
            "cut" => sandbox.write(manifest, &older[..older.len() / 2]),
            "missing" => fs::remove_file(sandbox.path(manifest)).unwrap(),
            _ => sandbox.write(manifest, older),
        }
        sandbox.migrate("--overwrite --prune").fails(1, "--adopt");
        sandbox.check("").fails(1, "--adopt");
        assert_has(&sandbox.check("--adopt").succeeds(), "ok, 6 rows in 3 files");
        assert_eq!(sandbox.text("lake/_tables.sql"), ddl);
        assert_has(&sandbox.migrate("").succeeds(), "3 files finished earlier");
        assert!(tree(&sandbox.path("lake/s")) == files, "{harm}");
        assert_has(&sandbox.check("--prune").succeeds(), "deleted 1 file");
    }
}

#[test]
fn adopting_neither_mixes_generations_nor_hides_a_loss() {
    let sandbox = migrated();
    let (old, manifest) = (sandbox.only_file("s/y=1"), sandbox.read("lake/_manifest.json"));
    let bytes = sandbox.read(&old);
    sandbox.write("wh/s/y=1/000000_0", "1\n2\n5\n");
    sandbox.migrate("").succeeds();
    sandbox.purge("wh/s");
    sandbox.write(&old, bytes);
    sandbox.write("lake/_manifest.json", manifest);
    sandbox.check("--adopt").fails(1, "was once replaced");
    for path in [&old, "lake/_manifest.json"] {
        fs::remove_file(sandbox.path(path)).unwrap();
    }
    assert_has(&sandbox.migrate("--adopt").succeeds(), "ok, 5 rows in 2 files");

    let sandbox = migrated();
    let file = sandbox.only_file("s/y=1");
    for rows in ["1\n2\n5\n", "1\n2\n"] {
        sandbox.write("wh/s/y=1/000000_0", rows);
        sandbox.migrate("--overwrite").succeeds();
    }
    fs::remove_file(sandbox.path(file)).unwrap();
    sandbox.check("--adopt").fails(1, "the file is missing");
}

#[test]
fn a_manifest_cannot_send_a_file_out_of_the_lake() {
    let sandbox = migrated();
    let manifest = sandbox.text("lake/_manifest.json");
    let moves = r#""leaving": {"../t.sql": "x"}, "failures""#;
    sandbox.write("lake/_manifest.json", manifest.replace("\"failures\"", moves));
    sandbox.migrate("--prune").fails(1, "'../t.sql' is no path inside a lake");
    assert_eq!(sandbox.text("t.sql"), TABLE);
}
