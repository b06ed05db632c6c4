//! CSV, TSV, Parquet and Arrow as inputs and outputs.

use crate::support::{SEQMILL, Sandbox, words};

const PEOPLE: &str =
    "{\"name\":\"Smith, John\",\"age\":\"42\"}\n{\"name\":\"say \\\"hi\\\"\",\"age\":null}\n";

#[test]
fn csv_as_spreadsheets_save_it_gives_the_same_rows() {
    let sandbox = Sandbox::new();
    for (name, text) in [
        ("a.csv", "name,age\n\"Smith, John\",42\n\"say \"\"hi\"\"\",\n"),
        ("b.csv", "\u{feff}name;age\r\nSmith, John;42\r\n\r\n\"say \"\"hi\"\"\";"),
        ("c.tsv", "\"name\"\t\"age\"\n\"Smith, John\"\t\"42\"\n\"say \"\"hi\"\"\"\t\n"),
    ] {
        sandbox.write(name, text);
        assert_eq!(sandbox.json_of(name), PEOPLE, "{name}");
    }
}

#[test]
fn quoted_fields_become_keys_and_values_without_their_quotes() {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", "\"Smith, John\",42\n");
    sandbox.write("b.csv", "key,value\n\"Smith, John\",42\n");
    sandbox.write("c.tsv", "\"Smith, John\"\t\"42\"\n");
    for name in ["a.csv", "b.csv", "c.tsv"] {
        sandbox
            .convert(&format!("{name} -o out.seq --key-class text --value-class int --overwrite"));
        assert_eq!(sandbox.seqdump("out.seq").succeeds(), "Smith, John\t42\n", "{name}");
    }
    sandbox.seqmill("convert a.csv -o x.seq --from text --separator ,").fails(1, "--from csv");
    sandbox.write("named.csv", "name,age\nAda,36\n");
    sandbox.seqmill("convert named.csv -o x.seq --value-class int").fails(1, "--has-header yes");
}

#[test]
fn pairs_survive_every_format() {
    let sandbox = Sandbox::new();
    let pairs = "{\"key\":\"\\\"a\\\"\",\"value\":\"b\\t\\\"c\\\"\"}\n{\"key\":\"\",\"value\":\"\"}\n{\"key\":\"k\",\"value\":\"{\\\"j\\\":1}\"}\n";
    sandbox.write("in.json", pairs);
    sandbox.convert("in.json -o in.seq");
    for name in ["x.csv", "x.csv.gz", "x.tsv", "x.parquet", "x.arrow"] {
        sandbox.convert(&format!("in.seq -o {name}"));
        sandbox.convert(&format!("{name} -o back.seq --key-class text --overwrite"));
        assert_eq!(sandbox.json_of("back.seq"), pairs, "{name}");
    }
}

#[test]
fn typed_rows_survive_parquet_and_arrow_and_columns_are_chosen() {
    let sandbox = Sandbox::new();
    sandbox.write("t.sql", "create table t (id int, price decimal(8,2), ratio double, seen timestamp, m map<string,array<int>>)");
    sandbox
        .write("t/000000_0", "1\x011.50\x010.25\x012024-01-02 03:04:05.000006\x01a\x031\x042\n2\n");
    let rows = sandbox.json_of("t --ddl t.sql");
    assert!(
        rows.starts_with(r#"{"id":1,"price":"1.50","ratio":0.25,"seen":"2024-01-02"#),
        "{rows}"
    );
    for name in ["t.parquet", "t.arrow"] {
        sandbox.convert(&format!("t --ddl t.sql -o {name}"));
        assert_eq!(sandbox.json_of(name), rows);
        assert_eq!(sandbox.seqdump(&format!("--format json {name}")).succeeds(), rows);
        let piped = sandbox.pipe(SEQMILL, &words("convert - -o - --to json"), &sandbox.read(name));
        assert_eq!(piped.succeeds(), rows);
    }
    for input in ["t.parquet", "t.arrow", "t --ddl t.sql"] {
        assert_eq!(
            sandbox.convert(&format!("{input} -o - --to csv --columns ratio,id")),
            "ratio,id\n0.25,1\n,2\n"
        );
        assert_eq!(
            sandbox.seqdump(&format!("{input} --columns ratio,id")).succeeds(),
            "0.25\t1\n\\N\t2\n"
        );
        sandbox.seqmill(&format!("convert {input} -o x.csv --columns nope")).fails(2, "no column");
    }
}

#[test]
fn changed_values_are_counted_by_column() {
    let sandbox = Sandbox::new();
    sandbox.write("t.sql", "create table t (id int, seen timestamp)");
    sandbox.write("t/0", "x\x019999-12-31 23:59:59.999999999\ny\x012024-01-01 00:00:00\n");
    let call = "convert t --ddl t.sql -o t.parquet --hive-nulls";
    sandbox.seqmill(call).fails(1, "--timestamp-unit cut-to-micros");
    let ran = sandbox.seqmill(&format!("{call} --timestamp-unit cut-to-micros --report r.json"));
    ran.succeeds();
    assert!(ran.stderr().contains("changed values: 2 in id, 1 in seen"), "{}", ran.stderr());
    assert!(sandbox.text("r.json").contains("\"id\": 2"));
}

#[test]
fn parts_are_the_same_bytes_for_any_number_of_threads() {
    let sandbox = Sandbox::new();
    let mut random = fastrand::Rng::with_seed(7);
    let lines: String = (0..40_000).map(|n| format!("{n}\x01{}\n", random.u64(..))).collect();
    sandbox.write("in.txt", lines);
    for to in ["parquet", "json", "csv"] {
        let parts = |threads: u32| {
            let folder = format!("{to}{threads}");
            sandbox.convert(&format!("in.txt --value-as hive -o {folder} --to {to} --part-size 300K --memory 16M --threads {threads}"));
            sandbox
                .names(&folder)
                .iter()
                .skip(1)
                .map(|name| sandbox.read(format!("{folder}/{name}")))
                .collect::<Vec<_>>()
        };
        let one = parts(1);
        assert!(one == parts(16), "{to}");
        let sizes: Vec<_> = one.iter().map(Vec::len).collect();
        assert!(
            sizes.len() > 1
                && sizes[..sizes.len() - 1]
                    .iter()
                    .all(|size| (150 << 10..400 << 10).contains(size)),
            "{to}: {sizes:?}"
        );
    }
}

#[test]
fn a_pack_is_not_written_under_another_formats_name() {
    let sandbox = Sandbox::new();
    sandbox.write("in/a", "a");
    for name in ["p.tar.gz", "p.json", "p.zip", "p.gz"] {
        sandbox.seqmill(&format!("pack in -o {name}")).fails(2, name);
    }
}

#[test]
fn the_columns_of_several_inputs_are_matched_by_name() {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", "first,last\nAnn,Lee\n");
    sandbox.write("b.csv", "last,first\nKim,Bo\n");
    sandbox.write("c.csv", "Cy,Roe\nDi,Poe\n");
    sandbox.convert("a.csv -o a.parquet");
    sandbox.convert("b.csv -o b.parquet");
    sandbox.convert("a.parquet b.parquet -o joined.seq");
    for inputs in ["a.csv b.csv", "a.parquet b.parquet", "joined.seq"] {
        assert_eq!(sandbox.convert(&format!("{inputs} -o - --to text")), "Ann\tLee\nBo\tKim\n");
    }
    sandbox.seqmill("convert a.csv c.csv -o x.json").fails(1, "c.csv: it has the columns Cy, Roe");
}

#[test]
fn a_first_row_with_a_number_is_not_taken_for_a_header_unasked() {
    let sandbox = Sandbox::new();
    sandbox.write("a.tsv", "a\t1\n");
    sandbox.seqmill("convert a.tsv -o a.parquet").fails(1, "--has-header no");
    assert_eq!(sandbox.json_of("a.tsv --has-header no"), "{\"_c0\":\"a\",\"_c1\":\"1\"}\n");
}

#[test]
fn text_that_would_read_back_as_something_else_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("quoted.txt", "\"Heat\" (1995)\n");
    sandbox.convert("quoted.txt -o plain.tsv --to text");
    assert_eq!(sandbox.text("plain.tsv"), sandbox.text("quoted.txt"));
    sandbox.write("b.csv", "name\n\\N\n");
    sandbox.seqmill("convert b.csv -o b.txt").fails(1, "read back as null");
    sandbox.seqmill("convert b.csv -o b.json --codec snappy").fails(2, "add .snappy");
    sandbox.seqmill("convert b.csv -o folder/ --to json").fails(2, "the name of a folder");
    sandbox.seqmill("sort b.csv -o b.seq").fails(2, "--input-format text");
}
