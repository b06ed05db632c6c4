//! Partition folders, and the folders of transactional tables.

use seqmill_core::{Changes, Result};
use seqmill_hive::folders::{is_inner, parse_partition, partition_folder, superseded};
use seqmill_hive::{HiveOptions, Table};
use seqmill_schema::{Json, Shape};

use crate::{remedies, table};

fn still_read(listing: &str, accept_deltas: bool) -> Result<String> {
    let names: Vec<_> = listing.split(' ').collect();
    let bytes: Vec<_> = names.iter().map(|name| name.as_bytes()).collect();
    let skipped = superseded(&bytes, accept_deltas)?;
    let kept = (0..names.len()).filter(|index| !skipped.contains(index));
    Ok(kept.map(|index| names[index]).collect::<Vec<_>>().join(" "))
}

#[test]
fn every_value_survives_its_folder() {
    let value: Vec<u8> = (0..=255).collect();
    let folder = partition_folder("a=b", Some(&value));
    assert!(!folder.contains(&b'/'));
    assert_eq!(parse_partition(&folder), Some(("a=b".into(), Some(value))));
    assert_eq!(partition_folder("t", Some("é 1:2}".as_bytes())), "t=é 1%3A2}".as_bytes());
    assert_eq!(parse_partition(&partition_folder("t", None)), Some(("t".into(), None)));
    let word = b"__HIVE_DEFAULT_PARTITION__".to_vec();
    assert_eq!(
        parse_partition(&partition_folder("t", Some(&word))),
        Some(("t".into(), Some(word)))
    );
    assert_eq!(parse_partition(b"t=50%-%4"), Some(("t".into(), Some(b"50%-%4".into()))));
    assert_eq!(parse_partition(b"=x"), None);
}

#[test]
fn only_hives_own_folders_are_inner() {
    let own = "1 12 HIVE_UNION_SUBDIR_3 -ext-10000 base_0000002_v0000009 delta_1_1_0000 \
               HIVE_DEFAULT_LIST_BUCKETING_DIR_NAME";
    assert!(own.split(' ').all(|name| is_inner(name.as_bytes())));
    assert!(
        !"2024 01 base_camp delta_2024 backup a=1".split(' ').any(|name| is_inner(name.as_bytes()))
    );
}

#[test]
fn the_newest_base_replaces_all_that_it_covers() {
    for (listing, kept) in [
        ("000000_0 000001_0", "000000_0 000001_0"),
        ("000000_0 base_0000002 delta_0000001_0000001_0000 1", "base_0000002"),
        ("base_9 base_10 delete_delta_3_3_0 delta_1_10", "base_10"),
        ("base_5 base_5_v7", "base_5_v7"),
    ] {
        assert_eq!(still_read(listing, false).unwrap(), kept);
    }
}

#[test]
fn later_deltas_are_read_only_on_request() {
    for (listing, kept) in [
        ("base_2 delta_2_2_0 delta_3_3_0 delta_3_3_1", "base_2 delta_3_3_0 delta_3_3_1"),
        (
            "000000_0 delta_1_1_0 delta_1_2 delta_2_2_0 delta_3_3_0",
            "000000_0 delta_1_2 delta_3_3_0",
        ),
        ("delta_1_2_v5 delta_1_2_v8", "delta_1_2_v8"),
    ] {
        assert_eq!(remedies(still_read(listing, false)), ["accept_deltas"]);
        assert_eq!(still_read(listing, true).unwrap(), kept);
    }
    assert!(still_read("delta_1_1_0 delete_delta_2_2_0", true).is_err());
    assert!(still_read("delta_1_2 delete_delta_1_2", true).is_err());
}

#[test]
fn a_schema_may_give_a_partition_column_its_type() {
    let schema = Some("Year int, id int".parse().unwrap());
    let table = Table::from_options(&HiveOptions { schema, ..HiveOptions::default() });
    let table = table.partitioned_by(&["shop".into(), "year".into()]).unwrap();
    assert_eq!(table.columns(), [("id".into(), Shape::Integer(32))]);
    assert_eq!(
        table.partition_columns().unwrap(),
        [("shop".into(), Shape::Text), ("Year".into(), Shape::Integer(32))]
    );
    let (mut out, mut changes) = (Vec::new(), Changes::default());
    let mut json = Json::new(&mut out);
    let mut visit =
        |value, lenient| table.visit_partition_value(1, value, lenient, &mut json, &mut changes);
    visit(Some(b"07"), false).unwrap();
    visit(None, false).unwrap();
    assert_eq!(remedies(visit(Some(b"x"), false)), ["hive_nulls"]);
    visit(Some(b"x"), true).unwrap();
    assert_eq!(out, b"7,null,null");
    assert_eq!(changes.iter().collect::<Vec<_>>(), [("Year", 1)]);
}

#[test]
fn folders_must_agree_with_a_ddl() {
    let table = table("(id int) partitioned by (dt string, hr int)");
    assert!(table.clone().partitioned_by(&["DT".into(), "hr".into()]).is_ok());
    assert!(table.clone().partitioned_by(&["hr".into(), "dt".into()]).is_err());
    assert!(table.partitioned_by(&["dt".into()]).is_err());
}
