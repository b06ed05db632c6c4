//! Which folder `seqmill migrate` reads for a table, what it makes of odd ones, and what it replaces.

use std::fs;

use super::tree;
use crate::support::{Ran, Sandbox};

const COMMAS: &str = "ROW FORMAT DELIMITED FIELDS TERMINATED BY ','";
const BY_DAY: &str = "t (id int, s string) PARTITIONED BY (d int)";

/// A sandbox whose warehouse `w` has these files.
fn warehouse(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    files.iter().for_each(|(path, rows)| sandbox.write(format!("w/{path}"), rows));
    sandbox
}

/// `tables` are what follows each `CREATE TABLE`, and `args` begin with the warehouse.
fn migrate(sandbox: &Sandbox, tables: &[&str], args: &str) -> Ran {
    let create = |table: &&str| format!("CREATE TABLE {table} {COMMAS};");
    sandbox.write("t.sql", tables.iter().map(create).collect::<String>());
    sandbox.seqmill(&format!("migrate {args} --ddl t.sql -o lake"))
}

fn rows(sandbox: &Sandbox, table: &str) -> String {
    sandbox.json_of(&format!("lake/{table}")).replace(['"', '\n'], "")
}

fn namesakes() -> Sandbox {
    warehouse(&[("t/0", "top\n"), ("sales.db/t/0", "sales\n"), ("hr.db/t/0", "hr\n")])
}

#[test]
fn a_table_is_never_read_from_another_databases_folder() {
    let sandbox = namesakes();
    migrate(&sandbox, &["finance.t (s string)"], "w --dry-run").fails(1, "no folder");
    migrate(&sandbox, &["hr.t (s string)"], "w/sales.db --dry-run").fails(1, "no folder");
    migrate(&sandbox, &["sales.t (s string)"], "w").succeeds();
    assert_eq!(rows(&sandbox, "t"), "{s:sales}");

    // It keeps its folder when namesakes come.
    migrate(&sandbox, &["hr.t (s string)"], "w").succeeds();
    migrate(&sandbox, &["t (s string)", "sales.t (s string)", "hr.t (s string)"], "w").succeeds();
    assert_eq!(sandbox.names("lake")[3..], ["default.t", "hr.t", "t"]);
    let found = ["default.t", "hr.t", "t"].map(|table| rows(&sandbox, table));
    assert_eq!(found, ["{s:top}", "{s:hr}", "{s:sales}"]);
    assert!(sandbox.text("lake/_tables.sql").contains("TABLE `sales`.`t`"));
    sandbox.seqmill("migrate --check lake").succeeds();
}

#[test]
fn another_folder_replaces_a_table_only_on_request() {
    let (sandbox, table) = (namesakes(), ["t (s string)"]);
    migrate(&sandbox, &table, "w/sales.db").succeeds();
    std::os::unix::fs::symlink("w/sales.db", sandbox.path("link")).unwrap();
    for same in ["link", "./w/hr.db/../sales.db/"] {
        assert!(migrate(&sandbox, &table, same).succeeds().contains("finished earlier"));
    }
    migrate(&sandbox, &table, "w/hr.db").fails(1, "from another folder");
    assert_eq!(rows(&sandbox, "t"), "{s:sales}");
    migrate(&sandbox, &table, "w/hr.db --overwrite").succeeds();
    assert_eq!(rows(&sandbox, "t"), "{s:hr}");
}

#[test]
fn a_replacement_by_another_table_that_fails_leaves_nothing_of_it() {
    let sandbox =
        warehouse(&[("a/t/d=1/0", "1,a\n"), ("b/t/d=2/0", "2,b\n"), ("b/t/d=3/0", "bad\n")]);
    migrate(&sandbox, &[BY_DAY], "w/a").succeeds();
    migrate(&sandbox, &[BY_DAY], "w/b --overwrite").fails(1, "expected an integer");
    migrate(&sandbox, &[BY_DAY], "w/a").succeeds();
    assert_eq!(sandbox.names("lake/t"), ["_SUCCESS", "d=1"]);
}

#[test]
fn a_location_counts_for_more_than_the_name() {
    let sandbox = warehouse(&[("t/0", "old\n"), ("t_v2/0", "new\n")]);
    let at =
        |location: &str| migrate(&sandbox, &[&format!("t (s string) LOCATION '{location}'")], "w");
    at("/elsewhere/t_v2").fails(1, "its LOCATION ends as");
    at("/copied/w/t_v3").fails(1, "no folder");
    for location in [&sandbox.path("w/t_v2").to_string_lossy(), "/copied/w/t_v2"] {
        at(location).succeeds();
        assert_eq!(rows(&sandbox, "t"), "{s:new}");
    }
}

#[test]
fn a_failing_run_leaves_the_earlier_copy() {
    let sandbox = warehouse(&[("t/d=1/0", "1,7\n"), ("t/d=2/0", "2,b\n")]);
    let many: String = (0..9000).map(|id| format!("{id},v{}\n", id * 7919)).collect();
    sandbox.write("many.txt", many);
    sandbox.convert("many.txt -o w/t/d=3/0.gz");
    migrate(&sandbox, &[BY_DAY], "w").succeeds();
    let before = tree(&sandbox.path("lake/t"));
    for args in ["w --codec gzip", "w --codec gzip --dry-run"] {
        migrate(&sandbox, &[BY_DAY], args).fails(2, "not gzip");
    }
    migrate(&sandbox, &[BY_DAY], "w --drop-partitions").fails(2, "cannot drop");
    migrate(&sandbox, &[&BY_DAY.replace("string", "int")], "w").fails(1, "expected an integer");
    let whole = sandbox.read("w/t/d=3/0.gz");
    sandbox.write("w/t/d=3/0.gz", &whole[..whole.len() / 2]);
    migrate(&sandbox, &[BY_DAY], "w").fails(1, "--salvage");
    migrate(&sandbox, &[BY_DAY], "w --salvage").fails(1, "and the lake keeps its 9000");
    assert!(tree(&sandbox.path("lake/t")) == before);
    sandbox.seqmill("migrate --check lake").succeeds();

    assert!(
        migrate(&sandbox, &[BY_DAY], "w --salvage --overwrite").succeeds().contains("SALVAGED")
    );
    assert_eq!(sandbox.names("lake"), [".lock", "_manifest.json", "_retired", "_tables.sql", "t"]);
    sandbox.seqmill("migrate --check lake").succeeds();
}

#[test]
fn overwriting_mends_a_file_that_has_decayed_without_a_trace() {
    let sandbox = warehouse(&[("t/d=1/0", "1,a\n"), ("t/d=2/0", "2,b\n")]);
    migrate(&sandbox, &[BY_DAY], "w").succeeds();
    let part = format!("lake/t/d=1/{}", sandbox.names("lake/t/d=1")[0]);
    let file = fs::File::options().write(true).open(sandbox.path(&part)).unwrap();
    let modified = file.metadata().unwrap().modified().unwrap();
    sandbox.write(&part, vec![0; sandbox.read(&part).len()]);
    file.set_modified(modified).unwrap();
    sandbox.seqmill("migrate --check lake").fails(1, "not a Parquet file");
    migrate(&sandbox, &[BY_DAY], "w --overwrite").succeeds();
    sandbox.seqmill("migrate --check lake").succeeds();
}

#[test]
fn all_that_is_not_read_is_named() {
    let sandbox = warehouse(&[
        ("T/0", "upper\n"),
        ("t/base_0000002/000000_0", "lower\n"),
        ("t/beside", "late\n"),
        ("ext/u/0", "u\n"),
        ("ext/v/0", "v\n"),
        ("shop.db/loose.csv", "loose\n"),
    ]);
    let located = format!("u (s string) LOCATION '{}'", sandbox.path("w/ext/u").display());
    let ran = migrate(&sandbox, &["t (s string)", &located], "w");
    ran.succeeds();
    assert_eq!(rows(&sandbox, "t"), "{s:lower}");
    for name in ["for T,", "for ext/v,", "for shop.loose.csv,", "w/t/beside: not read"] {
        assert_eq!(ran.stderr().matches(name).count(), 1, "{name}: {}", ran.stderr());
    }

    let sandbox = warehouse(&[("Ab/0", "first\n"), ("aB/0", "second\n")]);
    migrate(&sandbox, &["ab (s string)"], "w").fails(1, "differs only in letter case");
    migrate(&sandbox, &["ab (s string) LOCATION '/copied/w/aB'"], "w").succeeds();
    assert_eq!(rows(&sandbox, "ab"), "{s:second}");
}

#[test]
fn a_partitions_value_may_look_like_an_index_a_marker_or_null() {
    let values =
        ["%5F_HIVE_DEFAULT_PARTITION__", "__HIVE_DEFAULT_PARTITION__", "a.lzo.index", "b_$folder$"];
    let sandbox = Sandbox::new();
    values.iter().for_each(|value| sandbox.write(format!("w/t/p={value}/0"), "1\n"));
    migrate(&sandbox, &["t (id int) PARTITIONED BY (p string)"], "w").succeeds();
    assert_eq!(
        rows(&sandbox, "t"),
        "{id:1,p:__HIVE_DEFAULT_PARTITION__}{id:1,p:null}{id:1,p:a.lzo.index}{id:1,p:b_$folder$}"
    );
    for input in ["lake/t/p=*", "lake/t/p=%* lake/t/p=_* lake/t/p=a.lzo.index lake/t/p=b_$folder$"]
    {
        assert_eq!(sandbox.seqdump(&format!("--count {input}")).succeeds(), "4\n");
    }
    sandbox.seqmill("migrate --check lake").succeeds();
}

#[test]
fn an_empty_table_of_any_format_has_one_file_until_it_has_rows() {
    let sandbox = warehouse(&[("t/_SUCCESS", "")]);
    sandbox.write("t.sql", "CREATE TABLE t (id int) PARTITIONED BY (d int) STORED AS RCFILE");
    let migrate = || sandbox.seqmill("migrate w --ddl t.sql -o lake").succeeds();
    assert!(migrate().contains("ok, 0 rows in 1 file") && migrate().contains("finished earlier"));
    sandbox.write("w/t/d=1/0", "1\n");
    migrate();
    assert_eq!(sandbox.names("lake/t"), ["_SUCCESS", "d=1"]);
}

#[test]
fn parquet_in_a_table_gets_the_tables_columns() {
    let sandbox = warehouse(&[("t/d=1/0", "1,a\n")]);
    let add = |columns: &str, row: &str| {
        sandbox.write("row.txt", row);
        sandbox.write("row.sql", format!("CREATE TABLE r ({columns}) {COMMAS}"));
        sandbox.convert("row.txt --ddl row.sql -o w/t/d=2/0.parquet --overwrite");
    };
    add("id bigint", "3000000000");
    migrate(&sandbox, &[BY_DAY], "w").fails(1, "an integer of 32 bits");
    add("id int, other int", "2,2");
    migrate(&sandbox, &[BY_DAY], "w").fails(1, "'other' that the table lacks");
    add("s string, id bigint", "b,2");
    migrate(&sandbox, &[BY_DAY], "w").succeeds();
    assert_eq!(rows(&sandbox, "t"), "{id:1,s:a,d:1}{id:2,s:b,d:2}");
    sandbox.convert("lake/t -o one_schema.parquet");
    sandbox.seqdump("--diff w/t lake/t --ddl t.sql").succeeds();

    sandbox.seqmill("migrate lake --ddl lake/_tables.sql -o second").succeeds();
    sandbox.seqdump("--diff lake/t second/t").succeeds();
}

#[test]
fn partition_values_are_spelled_as_hive_spells_them() {
    let sandbox = warehouse(&[("t/d=01/0", "1,a\n"), ("t/d=1/0", "2,b\n"), ("t/stray", "3,c\n")]);
    let ran = migrate(&sandbox, &[BY_DAY], "w");
    ran.fails(1, "t/stray");
    assert!(!ran.stderr().contains("drop-partitions"));
    fs::remove_file(sandbox.path("w/t/stray")).unwrap();
    sandbox.write("w/t/d=/0", "4,d\n");
    migrate(&sandbox, &[BY_DAY], "w").fails(1, "rename the folder");
    assert!(migrate(&sandbox, &[BY_DAY], "w --hive-nulls").succeeds().contains("changed"));
    assert_eq!(sandbox.names("lake/t"), ["_SUCCESS", "d=1", "d=__HIVE_DEFAULT_PARTITION__"]);
    sandbox.seqdump("--diff w/t lake/t --ddl t.sql --hive-nulls").succeeds();
}

#[test]
fn a_diff_takes_what_seqmill_wrote() {
    let sandbox = warehouse(&[("t/d=1/0", "")]);
    migrate(&sandbox, &[BY_DAY], "w").succeeds();
    assert_eq!(sandbox.seqdump("--diff w/t lake/t --ddl t.sql").succeeds(), "the same 0 rows\n");
    assert!(sandbox.seqdump("--survey w").succeeds().contains("1 partition by d,"));

    sandbox.write("t.sql", format!("CREATE TABLE t (id int, s string) {COMMAS}"));
    sandbox.write("a.csv", "id,s\n1,a\n2,\n3,\"\"\n");
    sandbox.convert("a.csv --ddl t.sql -o table");
    assert_eq!(sandbox.seqdump("--diff a.csv table --ddl t.sql").succeeds(), "the same 3 rows\n");
}

#[test]
fn json_without_any_column_and_text_in_another_encoding_are_refused() {
    let sandbox = warehouse(&[("t/0", "{\"name\":1}\n")]);
    sandbox.write("j.sql", "CREATE TABLE t (id int) STORED AS JSONFILE");
    sandbox
        .seqmill("migrate w --ddl j.sql -o nulls")
        .fails(1, "no column or field is called 'name'");
    assert!(!sandbox.path("nulls/t/_SUCCESS").exists());
    sandbox.write("w/t/0", b"caf\xe9\n");
    migrate(&sandbox, &["t (s string)"], "w").fails(1, "serialization.encoding");
}
