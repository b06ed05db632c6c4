//! Payloads that no library of today writes: old versions, bad input and input past a limit.

use std::io::Write;

use flate2::write::{GzEncoder, ZlibEncoder};
use seqmill_core::{ErrorKind, Limits};
use seqmill_payloads::{Protos, Suggestion, sqoop_class};
use seqmill_schema::extension::Extension;
use seqmill_schema::{Shape, Side, Type};

use crate::libraries::{avro_type, fixture};
use crate::{framed, json, text, try_json, utf};

const BYTES: &str = "org.apache.hadoop.io.BytesWritable";

fn refusal(ty: &Type, bytes: &[u8], depth: usize) -> ErrorKind {
    let limits = Limits { record: 1 << 20, depth, ..Limits::default() };
    ty.write_json(bytes, &limits, &mut Vec::new()).unwrap_err().kind()
}

#[test]
fn the_parse_data_of_2006_has_other_strings() {
    let one = 1i32.to_be_bytes().to_vec();
    let link = [one.clone(), utf("http://a/"), utf("A")].concat();
    let first = [vec![1], utf("T"), link.clone(), one.clone(), utf("k"), utf("v")].concat();
    assert_eq!(
        json("parsedata", &first),
        r#"{"version":1,"status":null,"title":"T","outlinks":[{"to_url":"http://a/","anchor":"A","metadata":null}],"content_metadata":{"k":["v"]},"parse_metadata":null}"#
    );
    let metadata = [one.clone(), utf("k"), one, utf("v")].concat();
    let status = b"\x04\x01\x01\0\0\xff\xff\xff\xff".to_vec();
    assert_eq!(
        text("parsedata", &[status, utf("T"), link, metadata.clone(), metadata].concat()),
        "Version: 4\nStatus: success(1,0)\nTitle: T\nOutlinks: 1\n  outlink: toUrl: http://a/ anchor: A\n\
         Content Metadata:\n  k = v\nParse Metadata:\n  k = v\n"
    );
}

#[test]
fn old_pages_texts_and_links_are_read() {
    let mut page = ZlibEncoder::new(Vec::new(), Default::default());
    let fields = [vec![1], utf("u"), utf("b"), framed(b"<p>"), utf("text/html"), vec![0; 4]];
    page.write_all(&fields.concat()).unwrap();
    assert_eq!(
        json("nutchcontent", &framed(&page.finish().unwrap())),
        r#"{"version":1,"url":"u","base":"b","content":"<p>","content_type":"text/html","metadata":{}}"#
    );
    let mut words = GzEncoder::new(Vec::new(), Default::default());
    words.write_all(b"hi").unwrap();
    assert_eq!(text("parsetext", &[vec![1], framed(&words.finish().unwrap())].concat()), "hi");
    let links = [vec![0, 0, 0, 1], utf("http://a/"), utf("A")].concat();
    assert_eq!(
        json("inlinks", &links),
        r#"[{"from_url":"http://a/","anchor":"A","metadata":null}]"#
    );
}

#[test]
fn deep_payloads_stop_at_the_limit_however_high_it_is() {
    let arrays = [
        &b"\x75\x72\0\x02[L\0\0\0\0\0\0\0\0\x02\0\0\x78\x70\0\0\0\x01"[..],
        &b"\x75\x71\0\x7e\0\0\0\0\0\x01".repeat(1000),
    ]
    .concat();
    let mut types: Vec<(Type, Vec<u8>)> = [
        ("java", arrays),
        ("pickle", [&b"N"[..], &[0x85; 1000], b"."].concat()),
        ("msgpack", vec![0x91; 1000]),
        ("thrift", b"\x0c\0\x01".repeat(1000)),
        ("compactthrift", vec![0x1c; 1000]),
        ("protobuf", vec![0x0b; 1000]),
        ("json", [[b'['; 500], [b']'; 500]].concat()),
    ]
    .map(|(name, bytes)| (name.parse().unwrap(), bytes))
    .into();
    let itself = r#"{"type":"record","name":"A","fields":[{"name":"a","type":"A"}]}"#;
    types.push((avro_type(itself), Vec::new()));
    for (ty, bytes) in &types {
        for depth in [64, usize::MAX] {
            assert_eq!(refusal(ty, bytes, depth), ErrorKind::Limit, "{ty:?}");
        }
    }
}

#[test]
fn a_few_bytes_cannot_stand_for_a_value_past_the_record_limit() {
    // Each pair holds the one before it twice.
    let pairs = [&b"N"[..], &b"2\x86".repeat(60), b"."].concat();
    assert_eq!(refusal(&"pickle".parse().unwrap(), &pairs, 64), ErrorKind::Limit);
    let nulls = avro_type(r#"{"type":"array","items":"null"}"#);
    assert_eq!(refusal(&nulls, b"\xfe\xff\xff\xff\xff\x0f\0", 64), ErrorKind::Limit);
}

#[test]
fn a_schema_that_doubles_at_each_level_has_a_shape() {
    let schema =
        (0..30).fold(r#"{"type":"fixed","name":"R0","size":1}"#.to_owned(), |inner, level| {
            let fields =
                format!(r#"{{"name":"a","type":{inner}}},{{"name":"b","type":"R{level}"}}"#);
            format!(r#"{{"type":"record","name":"R{}","fields":[{fields}]}}"#, level + 1)
        });
    assert!(matches!(avro_type(&schema).shape(), Shape::Struct(_)));
}

#[test]
fn a_call_in_a_pickle_is_only_shown() {
    assert_eq!(json("pickle", b"cshop\ngreet\n(S'h\\x69'\ntR."), r#"{"shop.greet":["hi"]}"#);
}

#[test]
fn a_memo_may_be_numbered_in_any_order() {
    let puts = b"(K\x01q\x05K\x02q\x06K\x03q\x00K\x04q\x07K\x09q\x05K\x08\x94";
    let pickle = [&puts[..], b"1(h\x05h\x06h\x00h\x07h\x04l."].concat();
    assert_eq!(json("pickle", &pickle), "[9,2,3,4,8]");
    assert!(try_json("pickle", b"Nq\x01h\x00.").is_err());
}

#[test]
fn integers_of_any_size_keep_their_value() {
    for number in (0..32).flat_map(|bits| [-1 << bits, !(-1_i32 << bits), 1 << bits]) {
        let pickle = [&b"J"[..], &number.to_le_bytes(), b"."].concat();
        assert_eq!(json("pickle", &pickle), number.to_string());
    }
}

#[test]
fn state_changes_only_the_value_that_it_is_given_to() {
    assert_eq!(json("pickle", b"NNK\x01b\x86."), r#"[null,{"value":null,"state":1}]"#);
    assert_eq!(json("pickle", b"))K\x01a\x86."), r#"[[],{"value":[],"items":[1]}]"#);
    assert_eq!(json("pickle", b"ca\nb\nq\0)Rh\0Nb0."), r#"{"a.b":[]}"#);
}

#[test]
fn each_type_that_is_an_expression_parses() {
    for extension in inventory::iter::<Extension> {
        for entry in (extension.entries)() {
            assert_ne!(entry.name.parse::<Type>().unwrap().shape(), Shape::Null, "{}", entry.name);
        }
    }
}

#[test]
fn only_sparks_types_hold_rows() {
    for (expression, holds_rows) in
        [("objectfile", true), ("picklefile", true), ("array<int>", false)]
    {
        assert_eq!(expression.parse::<Type>().unwrap().holds_rows(), holds_rows);
    }
    assert!(try_json("objectfile", &framed(b"\xac\xed\0\x05\x74\0\x01a")).is_err());
}

#[test]
fn protobuf_merges_messages_and_keeps_the_last_of_a_oneof_or_key() {
    let source = "syntax='proto3'; message P { int32 x = 1; int32 y = 2; }
        message M { P p = 1; oneof o { int32 a = 2; int32 b = 3; } map<int32,int32> m = 4; }";
    let ty = Protos::compile(&[("m.proto", source)]).unwrap().parse("protobuf").unwrap();
    let stored =
        b"\x0a\x02\x08\x01\x18\x05\x0a\x02\x10\x02\x10\x06\x22\x02\x10\x01\x22\x02\x10\x02";
    let mut out = Vec::new();
    ty.write_json(stored, &Limits::default(), &mut out).unwrap();
    assert_eq!(str::from_utf8(&out).unwrap(), r#"{"p":{"x":1,"y":2},"a":6,"b":null,"m":[[0,2]]}"#);

    let error = ty.write_json(b"\x48\x01", &Limits::default(), &mut out).unwrap_err();
    assert_eq!(error.message(), "M has no field with the number 9");
}

#[test]
fn wrong_definitions_say_what_is_wrong() {
    let error = |source: &str| {
        let protos = Protos::compile(&[("a.proto", source)]);
        protos.and_then(|protos| protos.parse("protobuf")).unwrap_err().to_string()
    };
    assert!(error("\nmessage {").contains("a.proto:2:9"));
    assert!(error("import 'b.proto';").contains("b.proto"));
    assert!(error("message A {} message B {}").contains("A, B"));
    assert!(sqoop_class(b"class A { private int a; }").is_err());
    for wrong in ["sqoop", "sqoop<>", "sqoop<a>", "sqoop<a int(>", "sqoop<a int,a int>"] {
        assert_eq!(wrong.parse::<Type>().unwrap_err().kind(), ErrorKind::Usage, "{wrong}");
    }
    assert!("sqoop<id uuid>".parse::<Type>().unwrap_err().to_string().contains("'uuid'"));
}

#[test]
fn definitions_may_have_a_byte_order_mark_and_other_line_ends() {
    let resaved =
        |bytes| format!("\u{feff}{}", String::from_utf8(bytes).unwrap().replace('\n', "\r\n"));
    let shape = |java: &[u8]| sqoop_class(java).unwrap().shape();
    assert_eq!(
        shape(resaved(fixture("Items.java.txt")).as_bytes()),
        shape(&fixture("Items.java.txt"))
    );
    let protos = Protos::compile(&[("item.proto", resaved(fixture("item.proto")))]).unwrap();
    assert!(matches!(protos.parse("Item").unwrap().shape(), Shape::Struct(_)));
}

#[test]
fn a_header_may_say_what_its_bytes_hold() {
    let shape = |recorded: &str| {
        let metadata = [("seqmill.value.type.v1".into(), recorded.into())].into();
        Type::for_header(BYTES, Side::Value, &metadata).unwrap().unwrap().shape()
    };
    assert_eq!((shape("bytes<msgpack>"), shape("int")), (Shape::Any, Shape::Bytes));
}

#[test]
fn a_suggestion_names_the_type_that_reads_the_bytes() {
    let array = |class: &str, items: &[u8]| {
        let description = [&utf(class)[..], b"\0\0\0\0\0\0\0\0\x02\0\0\x78\x70"].concat();
        [b"\x75\x72", &description[..], b"\0\0\0\x01", items].concat()
    };
    let stream = |object: &[u8]| [b"\xac\xed\0\x05", object].concat();
    let pickle =
        [&b"\x75\x72\0\x02[B\0\0\0\0\0\0\0\0\x02\0\0\x78\x70"[..], &framed(b"].")].concat();
    for (payload, expected) in [
        (stream(&array("[[B", &pickle)), Some("picklefile")),
        (stream(&array("[Ljava.lang.Object;", b"\x70")), Some("objectfile")),
        (stream(b"\x74\0\x01a"), Some("bytes<java>")),
        (b"\x80\x02K\x01.".to_vec(), Some("bytes<pickle>")),
        (br#"{"a":1}"#.to_vec(), Some("bytes<json>")),
        (b"[INFO] started".to_vec(), Some("text32")),
        (b"\x08\0\x01\0\0\0\x07\0".to_vec(), Some("bytes<thrift>")),
        (b"\x81\x01\x07".to_vec(), Some("bytes<msgpack>")),
        (b"\x89PNG\r\n\x1a\n".to_vec(), None),
        (Vec::new(), None),
    ] {
        let found = Suggestion::for_value(BYTES, &framed(&payload));
        assert_eq!(found.map(|found| found.expression), expected);
    }
    let found = Suggestion::for_value("com.example.Visit", b"\x79\x74\0\x01a");
    assert_eq!(found.map(|found| found.expression), Some("java"));
}
