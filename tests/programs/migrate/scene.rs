//! The small lakes that the tests of a lake's rules start from.

use std::fs;

use crate::support::{Ran, Sandbox};

pub const TABLE: &str = "CREATE TABLE s (id int) PARTITIONED BY (y int);";

/// A lake with the table `s`, whose partitions 1 and 2 have two rows each.
pub fn migrated() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("t.sql", TABLE);
    sandbox.write("wh/s/y=1/000000_0", "1\n2\n");
    sandbox.write("wh/s/y=2/000000_0", "3\n4\n");
    sandbox.migrate("").succeeds();
    sandbox
}

impl Sandbox {
    pub fn migrate(&self, flags: &str) -> Ran {
        self.seqmill(&format!("migrate wh --ddl t.sql -o lake {flags}"))
    }

    pub fn check(&self, flags: &str) -> Ran {
        self.seqmill(&format!("migrate --check lake {flags}"))
    }

    /// The rows of a folder of the lake, in order and with commas between their values.
    pub fn rows(&self, folder: &str) -> String {
        let text = self.seqdump(&format!("lake/{folder}")).succeeds().replace('\t', ",");
        let mut rows: Vec<_> = text.lines().collect();
        rows.sort_unstable();
        rows.join(" ")
    }

    /// The path of the one file in a folder of the lake.
    pub fn only_file(&self, folder: &str) -> String {
        let [name] = &self.names(format!("lake/{folder}"))[..] else {
            panic!("not one in {folder}")
        };
        format!("lake/{folder}/{name}")
    }

    pub fn purge(&self, folder: &str) {
        fs::remove_dir_all(self.path(folder)).unwrap();
    }

    pub fn rename(&self, from: &str, to: &str) {
        fs::rename(self.path(from), self.path(to)).unwrap();
    }
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no '{part}' in: {text}");
}

/// A table with binary timestamps, whose first partition is text.
pub fn with_times() -> Sandbox {
    let sandbox = Sandbox::new();
    let serde = "org.apache.hadoop.hive.serde2.lazybinary.LazyBinarySerDe";
    let ddl = "CREATE TABLE s (at timestamp) PARTITIONED BY (y int) ROW FORMAT SERDE";
    sandbox.write("t.sql", format!("{ddl} '{serde}' STORED AS SEQUENCEFILE"));
    sandbox.write("rows.json", r#"{"at":"2020-01-01 20:00:00","y":2}"#);
    sandbox.convert("rows.json --ddl t.sql --time-zone Asia/Tokyo -o wh/s");
    sandbox.write("wh/s/y=1/000000_0", "2020-01-01 20:00:00\n");
    sandbox
}

pub const RIGHT_TIMES: &str = "2020-01-01 20:00:00,1 2020-01-01 20:00:00,2";
