//! What a migration prints and reports.

use std::fs;

use super::scene::{TABLE, assert_has, migrated};
use crate::support::Sandbox;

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
