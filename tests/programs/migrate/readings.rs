//! Flags that a lake remembers, and what a new DDL does to it.

use std::fs;

use super::scene::{RIGHT_TIMES, TABLE, assert_has, migrated, with_times};
use crate::support::Sandbox;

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
