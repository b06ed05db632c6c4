//! The payloads of other systems, from a file to the output.

use seqmill::MIB;

use crate::support::{SEQDUMP, SEQMILL, Sandbox, words};

const BYTES: &str = "org.apache.hadoop.io.BytesWritable";
const NULL: &str = "org.apache.hadoop.io.NullWritable";

/// A sandbox whose `in.seq` has one record, with the key and the value given in hex.
fn holding([key_class, value_class]: [&str; 2], [key, value]: [&str; 2]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("in.json", format!(r#"{{"key":"{key}","value":"{value}"}}"#));
    let classes = format!("--key-class {key_class} --value-class {value_class}");
    let key_as = if key_class == NULL { "null" } else { "raw" };
    sandbox
        .seqmill(&format!("convert in.json -o in.seq {classes} --key-as {key_as} --value-as raw"))
        .succeeds();
    sandbox
}

fn json_through_parquet(sandbox: &Sandbox, flags: &str) -> String {
    sandbox.seqmill(&format!("convert in.seq -o out.parquet {flags}")).succeeds();
    sandbox.seqmill("convert out.parquet -o out.json").succeeds();
    sandbox.text("out.json")
}

#[test]
fn sparks_batches_get_a_hint_and_then_are_rows() {
    let ints = "00000023aced0005757200025b494dba602676eab2a50200007870000000020000000700000008";
    let sandbox = holding([NULL, BYTES], ["", ints]);
    let plain = sandbox.seqdump("in.seq");
    assert!(plain.succeeds().starts_with("(null)\tac ed"));
    assert!(plain.stderr().contains("--value-as objectfile"), "{}", plain.stderr());

    let decoded = sandbox.seqdump("in.seq --value-as objectfile");
    assert_eq!((&*decoded.succeeds(), &*decoded.stderr()), ("(null)\t7\n(null)\t8\n", ""));
    assert_eq!(json_through_parquet(&sandbox, "--value-as objectfile").lines().count(), 2);

    let twice =
        |flags| sandbox.seqdump(&format!("in.seq in.seq --value-as objectfile {flags}")).succeeds();
    assert_eq!(twice("--count"), "4\n");
    assert_eq!(twice("--count --limit 3"), "3\n");
    assert_eq!(twice("--format values --limit 3"), "7\n8\n7\n");
    assert_eq!(twice("--format values --sample 3").lines().count(), 3);
    let labelled = twice("--with-source --limit 3");
    assert_eq!(
        labelled.lines().filter(|line| line.starts_with("in.seq\t")).count(),
        3,
        "{labelled}"
    );
}

#[test]
fn sqoops_class_gives_typed_columns() {
    let sandbox = holding([NULL, "shop.items"], ["", "0100000000020100000000000004e2"]);
    let fields = "private Integer id;\nprivate java.math.BigDecimal price;";
    sandbox.write("items.java", format!("class items extends SqoopRecord {{\n{fields}\n}}"));
    assert_eq!(
        sandbox.seqdump("in.seq --sqoop-class items.java").succeeds(),
        "(null)\t(null)\t12.50\n"
    );
    let json = json_through_parquet(&sandbox, "--sqoop-class items.java");
    assert_eq!(json.trim(), r#"{"id":null,"price":"12.500000000000000000"}"#);
    let chosen = sandbox.seqdump("in.seq --sqoop-class items.java --columns price --format json");
    assert_eq!(chosen.succeeds(), "{\"price\":\"12.50\"}\n");
    sandbox.seqmill("convert in.seq --sqoop-class items.java -o out.csv").succeeds();
    assert_eq!(sandbox.text("out.csv"), "id,price\n,12.50\n");
    sandbox.seqdump("in.seq --sqoop-class in.json").fails(2, "in.json");
}

#[test]
fn a_proto_file_names_the_fields() {
    let sandbox = holding([NULL, BYTES], ["", "000000020807"]);
    sandbox.write("a.proto", "syntax = 'proto3'; message Order { uint64 id = 1; }");
    let expected = "{\"key\":null,\"value\":{\"id\":7}}\n";
    for flags in ["", " --value-as bytes<Order>"] {
        let json = sandbox.seqdump(&format!("in.seq --format json --proto a.proto{flags}"));
        assert_eq!(json.succeeds(), expected);
    }
}

#[test]
fn an_export_of_hbase_is_shown_as_text() {
    let classes = ["immutablebytes", "org.apache.hadoop.hbase.client.Result"];
    let sandbox = holding(classes, ["0000000272ff", "110a0f0a0272ff1201661a01612804320176"]);
    assert_eq!(
        sandbox.seqdump("in.seq").succeeds(),
        "r\\xFF\t[{row=r\\xFF, family=f, qualifier=a, time=0, type=Put, value=v, tags=}]\n"
    );
    assert!(json_through_parquet(&sandbox, "").contains(r#""family":"Zg==""#));
}

#[test]
fn a_key_of_hbase_is_looked_up_as_it_is_shown() {
    let sandbox = holding(["immutablebytes"; 2], ["000000033130ff", "0000000176"]);
    sandbox.seqmill("convert in.seq -o in.map").succeeds();
    assert_eq!(sandbox.seqdump(r"in.map --get 10\xFF").succeeds(), "v\n");
}

#[test]
fn bytes_become_text_in_one_step() {
    let sandbox = holding([NULL, BYTES], ["", "000000026869"]);
    sandbox.seqmill("convert in.seq -o text.seq --value-class text").succeeds();
    assert_eq!(sandbox.seqdump("text.seq --format hex").succeeds(), "\t026869\n");
    sandbox.seqmill("convert text.seq -o bytes.seq --value-class bytes").succeeds();
    assert_eq!(sandbox.seqdump("bytes.seq --format hex").succeeds(), "\t000000026869\n");
}

#[test]
fn a_message_without_fields_goes_to_parquet() {
    let sandbox = holding([NULL, BYTES], ["", "000000020a00"]);
    sandbox.write(
        "a.proto",
        "syntax = 'proto3'; message None {} message A { None a = 1; None b = 2; }",
    );
    let json = json_through_parquet(&sandbox, "--proto a.proto --value-as bytes<A>");
    assert_eq!(json.trim(), r#"{"value":{"a":{},"b":null}}"#);
}

#[test]
fn only_parquet_refuses_nanoseconds() {
    let sandbox =
        holding([NULL, "shop.items"], ["", "0000000000000000000000000700000000000000000000000000"]);
    let convert = |name| {
        sandbox
            .seqmill(&format!("convert in.seq --value-as sqoop<a:timestamp,b:timestamp> -o {name}"))
    };
    convert("out.parquet").fails(1, "--timestamp-unit nanos");
    convert("out.csv").succeeds();
    convert("out.arrow").succeeds();
    sandbox.seqmill("convert out.arrow -o again.csv").succeeds();
    for name in ["out.csv", "again.csv"] {
        assert_eq!(sandbox.text(name), "a,b\n1970-01-01 00:00:00.000000007,1970-01-01 00:00:00\n");
    }
}

#[test]
fn hints_name_only_what_works() {
    let sandbox = holding([NULL, BYTES], ["", "00000004636166e9"]);
    sandbox.seqmill("convert in.seq --value-as text32 -o a.parquet").fails(1, "--value-as bytes ");
    sandbox.write("words", b"caf\xe9\n");
    let counted = sandbox.seqmill("wordcount words -o b.parquet");
    counted.fails(1, "'caf");
    assert!(!counted.stderr().contains("vbytes"), "{}", counted.stderr());
    let dumped = sandbox.seqdump("words");
    dumped.fails(1, "--input-format text");
    assert!(!dumped.stderr().contains("--from"), "{}", dumped.stderr());
}

/// A SequenceFile whose one value is a BytesWritable that holds `payload`.
fn file_of(payload: &[u8]) -> Vec<u8> {
    let classes = [NULL, BYTES].map(|class| [&[class.len() as u8], class.as_bytes()].concat());
    let lengths = [payload.len() + 4, 0, payload.len()].map(|size| (size as u32).to_be_bytes());
    [b"SEQ\x06", &classes.concat()[..], &[0; 22], lengths.as_flattened(), payload].concat()
}

#[test]
fn many_small_objects_keep_to_the_stated_memory() {
    const SIZE: usize = 5 * MIB;
    // Python adds a thousand items at a time, and remembers each list, dict and string.
    let pickle = |item: &[u8]| {
        let batch = [b"(", &item.repeat(1000)[..], b"e"].concat();
        ("pickle", [b"\x80\x04]\x94", &batch.repeat(SIZE / batch.len())[..], b"."].concat())
    };
    let java = |item: &[u8]| {
        let class = b"\xac\xed\0\x05sr\0\x13java.util.ArrayList\0\0\0\0\0\0\0\0\x03\0\0xp";
        ("java", [class, &item.repeat(SIZE / item.len())[..], b"x"].concat())
    };
    let pickles = [&b"K\x07"[..], b"]\x94", b")", b"}\x94", b"\x8c\x02ab\x94"].map(pickle);
    for (format, payload) in pickles.into_iter().chain([java(b"p")]) {
        let sandbox = Sandbox::new();
        sandbox.write("in.seq", file_of(&payload));
        let run = |program, flags: &str| {
            let flags = format!("{flags} in.seq --memory 64M --value-as bytes<{format}>");
            let args = [vec!["-f", "%M", "-o", "peak", program], words(&flags)].concat();
            let printed = sandbox.pipe("/usr/bin/time", &args, b"").succeeds().len();
            (printed, sandbox.text("peak").trim().parse::<usize>().unwrap() * 1024)
        };
        let (row, as_json) = run(SEQDUMP, "--format json");
        let (_, as_parquet) = run(SEQMILL, "convert -o out.parquet");
        let (allowed, start) = ((64 + 32) * MIB + 12 * SIZE, payload[..48].escape_ascii());
        assert!(row > SIZE / 2, "{start} gave {row} bytes");
        assert!(as_json <= allowed + row, "{start} took {as_json} bytes");
        assert!(as_parquet <= allowed + 5 * row, "{start} took {as_parquet} bytes for Parquet");
    }
}
