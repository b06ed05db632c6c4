//! A file has one meaning, whatever it is read for.

use std::sync::Arc;

use seqmill::Resources;
use seqmill::arrow::array::{
    Decimal128Array, DurationMillisecondArray, DurationSecondArray, Int64Array,
    Time64MicrosecondArray, TimestampMicrosecondArray, UInt64Array,
};
use seqmill::arrow::{ArrayRef, BatchReader, BatchWriter, RecordBatch, ipc};

use crate::support::{SEQDUMP, SEQMILL, Sandbox, words};

impl Sandbox {
    fn write_arrow<const N: usize>(&self, name: &str, columns: [(&str, ArrayRef); N]) {
        let columns = columns.map(|(name, array)| (name, array, true));
        let batch = RecordBatch::try_from_iter_with_nullable(columns).unwrap();
        let mut writer = Box::new(ipc::Writer::new(Vec::new(), batch.schema()).unwrap());
        writer.write(batch).unwrap();
        self.write(name, writer.finish().unwrap());
    }

    fn read_arrow(&self, name: &str) -> RecordBatch {
        let bytes = std::io::Cursor::new(self.read(name));
        ipc::Reader::open(bytes, &Resources::default()).unwrap().next_batch().unwrap().unwrap()
    }

    fn differ(&self, args: &str) -> String {
        let ran = self.seqdump(&format!("--diff {args}"));
        ran.fails(1, "");
        ran.stdout()
    }
}

#[test]
fn tsv_has_a_header_in_both_directions() {
    let sandbox = Sandbox::new();
    let rows = "{\"key\":\"a\",\"value\":\"\"}\n{\"key\":\"\\\"b\\\"\",\"value\":\"c\"}\n";
    sandbox.write("e.json", rows);
    sandbox.convert("e.json -o e.seq");
    sandbox.convert("e.seq -o e.tsv");
    assert!(sandbox.text("e.tsv").starts_with("key\tvalue\na\t\"\"\n"));
    sandbox.convert("e.tsv -o e.parquet");
    assert_eq!(sandbox.json_of("e.parquet"), rows);
    sandbox.convert("e.tsv -o parts --to tsv --part-size 1");
    assert_eq!(sandbox.json_of("parts"), rows);

    sandbox.write("a.tsv", "x\ty\nx1\t\n");
    sandbox.write("b.tsv", "y\tx\ny2\tx2\n");
    sandbox.convert("a.tsv b.tsv -o c.tsv");
    assert_eq!(sandbox.text("c.tsv"), "x\ty\nx1\t\nx2\ty2\n");
}

#[test]
fn keys_without_values_come_back_through_csv() {
    let sandbox = Sandbox::new();
    sandbox.write("k.json", "{\"key\":\"a\"}\n");
    sandbox.convert("k.json -o k.seq --value-class null");
    sandbox.convert("k.seq -o k.csv");
    for flags in ["", "--value-class null"] {
        sandbox.convert(&format!("k.csv -o back.seq --overwrite {flags}"));
        assert_eq!(sandbox.json_of("back.seq"), "{\"key\":\"a\",\"value\":null}\n");
    }
}

#[test]
fn input_and_output_have_their_own_dialects() {
    let sandbox = Sandbox::new();
    sandbox.write("mixed.json", r#"{"s":"paid"} {"s":404} {"s":[1]}"#);
    assert_eq!(sandbox.convert("mixed.json -o - --to csv"), "s\npaid\n404\n[1]\n");
    sandbox.write("a.csv", "x:y\np:q\n");
    assert_eq!(sandbox.convert("a.csv -o - --to csv --separator :"), "x,y\np,q\n");
    let args = "a.csv -o - --to csv --separator : --output-separator ; --output-header no";
    assert_eq!(sandbox.convert(args), "p;q\n");
    sandbox.convert("a.csv -o a.parquet --separator :");
    assert_eq!(sandbox.convert("a.parquet -o - --to csv --separator ;"), "x;y\np;q\n");
}

#[test]
fn a_ddl_types_csv_for_every_output() {
    let sandbox = Sandbox::new();
    sandbox.write("t.sql", "CREATE TABLE t (id int, name string) STORED AS TEXTFILE");
    sandbox.write("c.csv", "id,name\n1,\"a, b\"\n");
    for output in ["table", "c.parquet"] {
        sandbox.convert(&format!("c.csv --ddl t.sql -o {output}"));
        assert_eq!(
            sandbox.json_of(&format!("{output} --ddl t.sql")),
            "{\"id\":1,\"name\":\"a, b\"}\n"
        );
    }
}

#[test]
fn an_option_has_its_effect_or_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", "n\n\"007\"\n");
    sandbox.convert("a.csv -o a.parquet --time-zone UTC");
    let typed = sandbox.pipe(SEQDUMP, &["a.parquet", "--schema", "n int"], b"");
    assert_eq!(typed.succeeds(), "7\n");
    assert_eq!(sandbox.json_of("a.parquet --value-as int"), "{\"key\":null,\"value\":7}\n");
    for flags in
        ["--field-delimiter ,", "--keep-blank-lines", "--empty-rows skip", "--metadata a=b"]
    {
        let flag = words(flags)[0];
        sandbox.seqmill(&format!("convert a.parquet -o b.arrow {flags}")).fails(2, flag);
    }
    sandbox.seqdump("a.parquet --separator ,").fails(2, "--separator does not apply");
    sandbox.seqdump("--diff a.parquet a.parquet --has-header no").fails(2, "--has-header");
}

#[test]
fn an_arrow_stream_does_not_pass_for_text() {
    let sandbox = Sandbox::new();
    sandbox.write("a.txt", "a\n");
    sandbox.write_arrow("b.txt", [("n", Arc::new(Int64Array::from(vec![1])))]);
    sandbox.seqmill("convert a.txt b.txt -o c.seq").fails(1, "not text but an Arrow stream");
}

#[test]
fn parquet_keeps_the_types_of_other_programs_and_compacts_to_itself() {
    let sandbox = Sandbox::new();
    let zoned = TimestampMicrosecondArray::from(vec![1]).with_timezone("Europe/Paris");
    sandbox.write_arrow(
        "a.arrow",
        [
            ("at", Arc::new(zoned)),
            ("big", Arc::new(UInt64Array::from(vec![u64::MAX]))),
            ("time", Arc::new(Time64MicrosecondArray::from(vec![1]))),
            ("took", Arc::new(DurationMillisecondArray::from(vec![5]))),
        ],
    );
    sandbox.convert("a.arrow -o small/a.parquet");
    sandbox.convert("small -o large --part-size 128M");
    sandbox.convert("large/part-00000.parquet -o b.arrow");
    assert_eq!(sandbox.read_arrow("b.arrow"), sandbox.read_arrow("a.arrow"));
}

#[test]
fn diff_compares_values_and_not_their_spelling() {
    let sandbox = Sandbox::new();
    let decimal = |unscaled, scale| -> ArrayRef {
        Arc::new(Decimal128Array::from(vec![unscaled]).with_precision_and_scale(9, scale).unwrap())
    };
    sandbox.write_arrow("1.5.arrow", [("n", decimal(15, 1))]);
    sandbox.write_arrow("1.50.arrow", [("N", decimal(150, 2))]);
    assert_eq!(sandbox.seqdump("--diff 1.5.arrow 1.50.arrow").succeeds(), "the same 1 rows\n");

    sandbox.write_arrow("s.arrow", [("n", Arc::new(DurationSecondArray::from(vec![5])))]);
    sandbox.write_arrow("ms.arrow", [("n", Arc::new(DurationMillisecondArray::from(vec![5])))]);
    sandbox.convert("s.arrow -o s.parquet");
    sandbox.convert("ms.arrow -o ms.parquet");
    for inputs in ["s.arrow ms.arrow", "s.parquet ms.parquet"] {
        assert!(sandbox.differ(inputs).contains("1 of the first's 1 rows"));
    }
    sandbox.write("whole.json", r#"{"a":1} {"a":2}"#);
    sandbox.write("half.json", r#"{"a":1} {"a":2.5}"#);
    assert!(sandbox.differ("whole.json half.json").contains("1 of the first's 2 rows"));
    sandbox.write("1.json", r#"{"a":1,"A":2}"#);
    sandbox.write("2.json", r#"{"a":2,"A":1}"#);
    assert!(sandbox.differ("1.json 2.json").contains(r#"< {"a":1,"A":2}"#));
}

#[test]
fn diff_takes_no_lossy_cast_for_proof() {
    let sandbox = Sandbox::new();
    sandbox.write("t.sql", "CREATE TABLE t (s varchar(2))");
    sandbox.write("1.json", r#"{"s":"abc"}"#);
    sandbox.write("2.json", r#"{"s":"abd"}"#);
    sandbox.seqdump("--diff 1.json 2.json --ddl t.sql").fails(1, "at most 2 characters");
    assert!(
        sandbox
            .differ("1.json 2.json --ddl t.sql --hive-nulls")
            .contains("not compared as it is stored")
    );
}

#[test]
fn a_survey_calls_a_delta_table_unreadable() {
    let sandbox = Sandbox::new();
    sandbox.write("w/t/_delta_log/0.json", "{}");
    sandbox.write("w/t/day=1/a.csv", "a\nx\n");
    assert!(
        sandbox
            .seqdump("--survey w")
            .succeeds()
            .contains("NOT READABLE: w/t/: this is a Delta table")
    );
}

#[test]
fn json_from_a_pipe_is_read_as_from_a_file() {
    let sandbox = Sandbox::new();
    let args = words("convert - -o - --from json --to csv");
    assert_eq!(
        sandbox.pipe(SEQMILL, &args, b"[{\"a\":1},\n{\"b\":2}]").succeeds(),
        "a,b\n1,\n,2\n"
    );
    sandbox.pipe(SEQMILL, &args, b"{\"a\":\n1}\n\n{\"a\":x}").fails(1, "-: line 4");
    let endless = format!("yes '{{\"a\":1}}' | {SEQDUMP} - --input-format json --limit 2");
    assert_eq!(sandbox.pipe("sh", &["-c", &endless], b"").succeeds(), "1\n1\n");
}

#[test]
fn hives_flags_do_not_make_lines_of_csv() {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", "a,b\nNA,\"NA\"\n");
    assert_eq!(sandbox.json_of("a.csv --null-string NA"), "{\"a\":null,\"b\":\"NA\"}\n");
    sandbox.seqmill("convert a.csv -o a.parquet --hive-nulls").fails(2, "--hive-nulls");
    sandbox.write("t.sql", "CREATE TABLE t (a string, b string, c string) ROW FORMAT DELIMITED FIELDS TERMINATED BY ','");
    sandbox.write("b.csv", "\"x, y\",z,\n");
    assert_eq!(sandbox.json_of("b.csv --ddl t.sql"), "{\"a\":\"x, y\",\"b\":\"z\",\"c\":null}\n");
}

#[test]
fn a_folder_may_spell_the_value_of_a_stored_column_in_its_own_way() {
    let sandbox = Sandbox::new();
    let path = "t/at=1970-01-01 00%3A00%3A01.000000/a.arrow";
    sandbox.write_arrow(path, [("at", Arc::new(TimestampMicrosecondArray::from(vec![1_000_000])))]);
    assert_eq!(sandbox.json_of("t"), "{\"at\":\"1970-01-01 00:00:01\"}\n");
}

#[test]
fn our_own_json_becomes_a_table_of_json() {
    let (sandbox, row) = (Sandbox::new(), "{\"m\":[[1,\"a\"]]}\n");
    sandbox.write("t.sql", "CREATE TABLE t (m map<int,string>) STORED AS JSONFILE");
    sandbox.write("rows.json", row);
    sandbox.convert("rows.json --ddl t.sql -o t");
    assert_eq!(sandbox.text("t/part-00000"), "{\"m\":{\"1\":\"a\"}}\n");
    assert_eq!(sandbox.json_of("t --ddl t.sql"), row);
}
