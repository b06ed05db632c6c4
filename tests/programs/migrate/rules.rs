//! The rules by which a lake never loses a row, one fault at a time.

use std::fs;

use super::tree;
use crate::support::{Ran, Sandbox};

const TABLE: &str = "CREATE TABLE s (id int) PARTITIONED BY (y int);";

/// A lake with the table `s`, whose partitions 1 and 2 have two rows each.
fn migrated() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("t.sql", TABLE);
    sandbox.write("wh/s/y=1/000000_0", "1\n2\n");
    sandbox.write("wh/s/y=2/000000_0", "3\n4\n");
    sandbox.migrate("").succeeds();
    sandbox
}

impl Sandbox {
    fn migrate(&self, flags: &str) -> Ran {
        self.seqmill(&format!("migrate wh --ddl t.sql -o lake {flags}"))
    }

    fn check(&self, flags: &str) -> Ran {
        self.seqmill(&format!("migrate --check lake {flags}"))
    }

    /// The rows of a folder of the lake, in order and with commas between their values.
    fn rows(&self, folder: &str) -> String {
        let text = self.seqdump(&format!("lake/{folder}")).succeeds().replace('\t', ",");
        let mut rows: Vec<_> = text.lines().collect();
        rows.sort_unstable();
        rows.join(" ")
    }

    /// The path of the one file in a folder of the lake.
    fn only_file(&self, folder: &str) -> String {
        let [name] = &self.names(format!("lake/{folder}"))[..] else {
            panic!("not one in {folder}")
        };
        format!("lake/{folder}/{name}")
    }

    fn purge(&self, folder: &str) {
        fs::remove_dir_all(self.path(folder)).unwrap();
    }

    fn rename(&self, from: &str, to: &str) {
        fs::rename(self.path(from), self.path(to)).unwrap();
    }
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no '{part}' in: {text}");
}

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
fn without_a_source_only_wider_columns_are_taken_unasked() {
    let nested = "struct<a:array<int>,b:map<string,decimal(5,2)>>";
    for (old, row, new, storage, is_safe) in [
        (
            nested,
            "1",
            "v struct<a:array<bigint>,b:map<string,decimal(7,3)>,c:int>",
            "TEXTFILE",
            true,
        ),
        (nested, "1", "v struct<renamed:array<int>,b:map<string,decimal(5,2)>>", "TEXTFILE", false),
        ("decimal(5,2)", "1.25", "v double", "TEXTFILE", false),
        ("int", "1", "w int", "TEXTFILE", true),
        ("int", r#"{"v":1}"#, "w int", "JSONFILE", false),
    ] {
        let sandbox = Sandbox::new();
        let declare = |column: &str| {
            sandbox.write("t.sql", format!("CREATE TABLE s ({column}) STORED AS {storage}"))
        };
        declare(&format!("v {old}"));
        sandbox.write("wh/s/0", row);
        sandbox.migrate("").succeeds();
        sandbox.purge("wh/s");
        declare(new);
        match is_safe {
            true => assert!(
                sandbox.migrate("").succeeds().contains("replaced 1 row")
                    && sandbox.rows("s").contains('1')
            ),
            false => sandbox.migrate("").fails(1, "may change or drop the values of v"),
        }
    }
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

/// A table with binary timestamps, whose first partition is text.
fn with_times() -> Sandbox {
    let sandbox = Sandbox::new();
    let serde = "org.apache.hadoop.hive.serde2.lazybinary.LazyBinarySerDe";
    let ddl = "CREATE TABLE s (at timestamp) PARTITIONED BY (y int) ROW FORMAT SERDE";
    sandbox.write("t.sql", format!("{ddl} '{serde}' STORED AS SEQUENCEFILE"));
    sandbox.write("rows.json", r#"{"at":"2020-01-01 20:00:00","y":2}"#);
    sandbox.convert("rows.json --ddl t.sql --time-zone Asia/Tokyo -o wh/s");
    sandbox.write("wh/s/y=1/000000_0", "2020-01-01 20:00:00\n");
    sandbox
}

const RIGHT_TIMES: &str = "2020-01-01 20:00:00,1 2020-01-01 20:00:00,2";

#[test]
fn a_zone_reaches_every_partition_and_every_later_run() {
    let sandbox = with_times();
    sandbox.migrate("").succeeds();
    assert_has(&sandbox.rows("s"), "11:00:00,2");
    assert_has(&sandbox.migrate("--time-zone Asia/Tokyo").succeeds(), "1 file finished earlier");
    assert_eq!(sandbox.rows("s"), RIGHT_TIMES);
    assert_has(&sandbox.text("lake/_manifest.json"), r#""time-zone": "Asia/Tokyo""#);

    sandbox.write("wh/s/y=3/0", sandbox.read("wh/s/y=2/part-00000"));
    assert_has(
        &sandbox.migrate("").succeeds(),
        "2 files finished earlier; as before: time-zone Asia/Tokyo",
    );
    assert_eq!(sandbox.rows("s"), format!("{RIGHT_TIMES} 2020-01-01 20:00:00,3"));
    sandbox.migrate("--time-zone Mars").fails(2, "no time zone 'Mars'");
    sandbox.purge("wh/s/y=3");
    assert_has(
        &sandbox.migrate("--time-zone UTC").succeeds(),
        "1 as read with an earlier DDL or flags",
    );
}

#[test]
fn leave_to_change_values_is_remembered_until_it_is_taken_back() {
    let sandbox = migrated();
    sandbox.write("wh/s/y=3/000000_0", "x\n");
    assert_has(&sandbox.migrate("--hive-nulls --codec zstd").succeeds(), "changed values: 1 in id");
    sandbox.write("wh/s/y=4/000000_0", "y\n");
    assert_has(&sandbox.migrate("").succeeds(), "3 files finished earlier");
    sandbox.migrate("--hive-nulls=no").fails(1, "expected an integer");
    assert_has(&sandbox.migrate("--hive-nulls").succeeds(), "4 files finished earlier");
}

#[test]
fn partitions_without_a_source_follow_the_tables_new_columns() {
    let sandbox = migrated();
    sandbox.purge("wh/s/y=1");
    sandbox.write("t.sql", TABLE.replace("id int", "id bigint, note string"));
    sandbox.migrate("").succeeds();
    assert_has(&sandbox.json_of("lake/s"), r#"{"id":1,"note":null,"y":"1"}"#);
    sandbox.convert("lake/s -o one_schema.parquet");
    assert_has(&sandbox.migrate("").succeeds(), "2 files finished earlier");

    sandbox.write("t.sql", TABLE.replace("id int", "renamed bigint, note string"));
    sandbox.migrate("--hive-nulls").succeeds();
    assert_has(&sandbox.json_of("lake/s"), r#"{"renamed":1,"note":null,"y":"1"}"#);

    // No remembered flag changes the last copy, and nothing with the new columns enters meanwhile.
    sandbox.write("t.sql", TABLE.replace("id int", "renamed date"));
    sandbox.write("wh/s/y=3/000000_0", "2020-01-01\n");
    for flags in ["--dry-run", ""] {
        sandbox.migrate(flags).fails(1, "may change or drop the values of renamed");
    }
    sandbox.check("").fails(1, "not complete");
    assert_eq!(sandbox.rows("s"), r"1,\N,1 2,\N,1 3,\N,2 4,\N,2");
    assert_has(&sandbox.migrate("--overwrite").succeeds(), "changed values");
    sandbox.convert("lake/s -o still_one_schema.parquet");
}

#[test]
fn a_source_that_comes_back_is_compared_with_its_rewritten_copy() {
    let sandbox = migrated();
    let as_text = TABLE.replace("id int", "id string");
    sandbox.write("wh/s/y=1/000000_0", "007\n2\n");
    sandbox.write("t.sql", &as_text);
    sandbox.migrate("").succeeds();
    sandbox.rename("wh/s/y=1", "away");
    for ddl in [TABLE, &as_text] {
        sandbox.write("t.sql", ddl);
        sandbox.migrate("").fails(1, "may change or drop the values of id");
        sandbox.migrate("--overwrite").succeeds();
    }
    sandbox.rename("away", "wh/s/y=1");
    sandbox.migrate("").succeeds();
    assert_eq!(sandbox.rows("s"), "007,1 2,1 3,2 4,2");
}

#[test]
fn new_partition_columns_never_double_rows() {
    let sandbox = migrated();
    sandbox.rename("wh/s/y=1", "wh/s/y=01");
    sandbox.migrate("").succeeds();
    sandbox.write("t.sql", TABLE.replace("y int", "y string"));
    sandbox.migrate("").succeeds();
    assert_eq!(sandbox.rows("s"), "1,01 2,01 3,2 4,2");

    sandbox.rename("wh/s/y=01/000000_0", "wh/s/y=01/compacted");
    sandbox.write("t.sql", TABLE);
    sandbox.migrate("").succeeds();
    assert_eq!(sandbox.rows("s"), "1,1 2,1 3,2 4,2");

    sandbox.write("t.sql", TABLE.replace("y int", "year int"));
    sandbox.rename("wh/s/y=01", "wh/s/year=1");
    sandbox.rename("wh/s/y=2", "wh/s/year=2");
    sandbox.migrate("").fails(1, "y=1 cannot stay under the table's new partition columns");
    assert_eq!(sandbox.names("lake/s"), ["_SUCCESS", "y=1", "y=2"]);
    sandbox.migrate("--overwrite").succeeds();
    assert_eq!(sandbox.names("lake/s"), ["_SUCCESS", "year=1", "year=2"]);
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
fn a_lake_that_has_forgotten_its_zone_asks_for_it() {
    for (partition, added) in [("y=2", ""), ("y=3", " 2020-01-01 20:00:00,3")] {
        let sandbox = with_times();
        sandbox.migrate("--time-zone Asia/Tokyo").succeeds();
        fs::remove_file(sandbox.path("lake/_manifest.json")).unwrap();
        sandbox.rename("wh/s/y=2", &format!("wh/s/{partition}"));
        sandbox.migrate("--adopt").fails(1, "no record of the zone");
        assert_has(
            &sandbox.migrate("--time-zone Asia/Tokyo").succeeds(),
            "2 files finished earlier",
        );
        assert_eq!(sandbox.rows("s"), format!("{RIGHT_TIMES}{added}"));
    }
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

#[test]
fn a_report_replaces_an_earlier_report_and_nothing_else() {
    let sandbox = migrated();
    sandbox.write("notes.json", r#"{"tables": []}"#);
    let calls = [
        "migrate wh --ddl t.sql -o lake",
        "migrate --check lake",
        "sort wh/s/y=1/000000_0 --drop-partitions -o -",
        "convert lake/s --to json -o -",
    ];
    for call in calls {
        sandbox.seqmill(&format!("{call} --report r.json")).succeeds();
        sandbox
            .seqmill(&format!("{call} --report notes.json --overwrite"))
            .fails(1, "is no report");
    }
    assert_eq!(sandbox.text("notes.json"), r#"{"tables": []}"#);
    for source in ["000000_0", "new.json"] {
        sandbox
            .migrate(&format!("--report wh/s/y=1/{source} --overwrite"))
            .fails(1, "inside the input");
    }
    assert_eq!(sandbox.names("wh/s/y=1"), ["000000_0"]);
    assert_eq!(sandbox.text("wh/s/y=1/000000_0"), "1\n2\n");
}

#[test]
fn the_loser_of_a_race_is_told_only_that() {
    let sandbox = Sandbox::new();
    sandbox.write("t.sql", TABLE);
    sandbox.write("wh/s/y=1/000000_0", "1\n");
    sandbox.write("lake/.lock", "");
    let lock = fs::File::open(sandbox.path("lake/.lock")).unwrap();
    lock.lock().unwrap();
    assert_eq!(
        sandbox.migrate("").stderr(),
        "seqmill: lake: another run is migrating into this lake\n"
    );
    lock.unlock().unwrap();
    sandbox.migrate("").succeeds();
}

#[test]
fn each_bad_file_is_named_once_after_its_table_and_the_totals_come_last() {
    let sandbox = migrated();
    sandbox.write("t.sql", format!("{TABLE} CREATE TABLE t (id int)"));
    sandbox.write("wh/t/0", "1\n");
    for number in 0..60 {
        sandbox
            .write(format!("wh/s/y=3/{number:02}"), if number % 3 == 0 { "5\n" } else { "bad\n" });
    }
    let script = format!("{} migrate wh --ddl t.sql -o lake 2>&1", crate::support::SEQMILL);
    let printed = sandbox.pipe("sh", &["-c", &script], b"").stdout();
    let lines: Vec<_> = printed.lines().collect();
    assert_eq!(lines.len(), 43, "{printed}");
    assert_has(lines[0], "s: FAILED with 40 errors, 24 rows");
    assert_has(lines[40], "seqmill: s: wh/s/y=3/59");
    assert_has(lines[41], "t: ok");
    assert_has(lines[42], "1 of 2 tables failed: s; total: 25 rows in 4 files of 2 tables");
}
