//! Any type expression or schema, with any value: JSON is one safe line, and what it encodes to
//! prints the same again.
#![no_main]

use std::sync::LazyLock;

use libfuzzer_sys::fuzz_target;
use seqmill_core::{Classes, ErrorKind, Record, Result};
use seqmill_fuzz::{Choices, LIMITS, piece, safe_line, samples, sow};
use seqmill_payloads::{Protos, Suggestion, sqoop_class};
use seqmill_schema::{Json, PairDecoder, Side, Type};
use seqmill_writable::{Bytes, Class, Writable};

// Streaming's scanner is private, and needs nothing else of its crate.
#[allow(dead_code, reason = "only the scanner is fuzzed")]
#[path = "../../../engine/streaming/src/protocol/typed_bytes.rs"]
mod typed_bytes;

fuzz_target!(init: sow(seeds), |data: &[u8]| check(Choices(data)));

/// Types with a value as JSON.
const WRITTEN: &[(&str, &str)] = &[
    ("a:boolean,b:byte,c:short,d:int,e:long", r#"{"a":true,"b":1,"c":-2,"d":"3","e":4.0}"#),
    ("`a b`:vint,vlong,ubyte,ushort,char", r#"{"a b":300,"_1":-9,"_2":2,"_3":3,"_4":"é"}"#),
    ("struct<f:float,d:double>", r#"{"f":"NaN:ffc00001","d":1e-7}"#),
    ("array<optional<text>>", r#"["a\n",null,{"base64":"Yf8="}]"#),
    ("map<utf,varray<utf8>>", r#"{"😀":["\u0000"]}"#),
    ("vmap<bytes,text32>", r#"[["AP8=","x"]]"#),
    ("vbytes,fixed<2>,null,raw", r#"{"_0":"AA==","_1":"00ff","_2":null,"_3":"01"}"#),
    ("md5", r#""000102030405060708090a0b0c0d0e0f""#),
    ("IntWritable", "7"),
    ("uint,ulong", r#"{"_0":1,"_1":2}"#),
];

/// Types that seqmill reads and does not write, with a value as it is stored.
const STORED: &[(&str, &[u8])] = &[
    ("mapwritable", b"\0\0\0\0\x01\x8c\x01a\x87\0\0\0\0\x01\x85\0\0\0\x01\x89"),
    ("mapwritable<text,double>", b"\x01\x01\0\x23org.apache.hadoop.io.DoubleWritable\0\0\0\x01\x8c\x01a\x01@\0\0\0\0\0\0\0"),
    ("sortedmapwritable", b"\0\0\0\0\x01\x8e\x01\x8a\0\x03int\0\0\0\x05"),
    ("object", b"\0\x13[Ljava.lang.String;\0\0\0\x01\0\x10java.lang.String\0\x01a"),
    ("object", b"\0\x19org.apache.hadoop.io.Text\0\x19org.apache.hadoop.io.Text\x01a"),
    ("object", b"\0\x1dorg.apache.hadoop.io.Writable\0\x30org.apache.hadoop.io.ObjectWritable$NullInstance\0\x03a.B"),
    ("object", b"\0\x34org.apache.hadoop.io.ArrayPrimitiveWritable$Internal\0\x04byte\0\0\0\x01a"),
    ("primitives", b"\0\x04char\0\0\0\x01\0a"),
    ("enumset", b"\0\0\0\x01\0\x03a.E\0\x03RED"),
    ("typedbytes", b"\0\0\0\x1d\x09\x03\0\0\0\x01\x0a\0\0\0\x01\x07\0\0\0\x01a\x08\0\0\0\x01\x32\0\0\0\x01b\xff"),
    ("vector", b"\x0e\x09\x01\x05\x3f\x80\0\0\0\x01n"),
    ("vector", b"\x03\x01@\0\0\0\0\0\0\0"),
    ("crawldatum", b"\x07\x02\0\0\x01\0\0\0\0\0\x01\0\0\0\x09?\x80\0\0\0\0\0\0\0\0\0\0\x01s\x01\0\0\0\0\x01\x8c\x01a\x8c\x01b"),
    ("protocolstatus", b"\x02\x0c\0\0\0\0\0\0\0\0\0\0\0\x01\0\0\0\x01u"),
    ("nutchmap", b"\0\0\0\x01\0\x83\x83\x01a\x01b"),
    ("matrix<byte>", b"\0\0\0\x01\0\0\0\x02ab"),
    ("generic<a:byte,b:text>", b"\x01\x01a"),
    ("enum<A,B:nullable<short>>", b"\x01\0\0\x07"),
    ("decimal<vbytes,1>,days<ushort>,millis<zigzag>", b"\x02\xff\0\x4d\x0b\x01"),
    ("text<json>", b"\x0f{\"a\":[1,2.5e3]}"),
    ("compressed<byte>", b"\0\0\0\x09\x78\x9c\x4b\x04\0\0\x62\0\x62"),
];

const SQOOP_CLASS: &[u8] = b"extends SqoopRecord {\nprivate Integer id;\nprivate String name;";

fn fixtures(ending: &str) -> Vec<Vec<u8>> {
    samples::fixtures("payloads/tests/fixtures", ending)
}

fn seeds() -> Vec<Vec<u8>> {
    let seed = |mode: &str, declared: &str, rest: &[u8]| {
        [format!("{mode}{declared}\n").as_bytes(), rest].concat()
    };
    let mut seeds: Vec<_> =
        STORED.iter().map(|(declared, bytes)| seed("S", declared, bytes)).collect();
    for (declared, json) in WRITTEN {
        let mut bytes = Vec::new();
        declared.parse::<Type>().unwrap().encode_json(json, &mut bytes).unwrap();
        seeds.extend([seed("S", declared, &bytes), seed("J", declared, json.as_bytes())]);
    }
    for line in String::from_utf8(fixtures(".tsv").concat()).unwrap().lines() {
        let mut fields = line.split('\t');
        let (declared, hex) = (fields.next().unwrap(), fields.next().unwrap());
        let byte_at = |at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap();
        seeds.push(seed("S", declared, &Vec::from_iter((0..hex.len()).step_by(2).map(byte_at))));
    }
    seeds.push(seed("T", "", b"\x09\x01a\x0a\0\0\0\x01\x02\x01\x07\0\0\0\x01s\xff"));
    let defined = |definition: &[u8], value: &[u8]| [&piece(value), definition].concat();
    seeds.push(seed("P", "Item", &defined(&fixtures("item.proto")[0], b"\x0a\x01a")));
    seeds.push(seed("D", "Order", &defined(&fixtures(".desc")[0], b"\x08\x01\x22\x03\x0a\x01a")));
    seeds.push(seed("Q", "", &defined(SQOOP_CLASS, b"\0\0\0\0\x07\0\x01a")));
    seeds
}

fn check(mut choices: Choices<'_>) {
    let mode = choices.byte();
    let Ok(declared) = str::from_utf8(choices.line()) else { return };
    let value = if b"PDQ".contains(&mode) { choices.piece() } else { choices.0 };
    let compile = |name| Protos::compile(&[(name, choices.0)])?.parse(declared);
    let parsed = match mode {
        b'T' => return check_typed_bytes(value),
        b'P' => compile("a.proto"),
        b'D' => compile("a.desc"),
        b'Q' => sqoop_class(choices.0),
        _ => type_of(declared),
    };
    match parsed {
        Ok(declared) if mode == b'J' => check_encoding(&declared, value),
        Ok(declared) => check_decoding(&declared, value),
        Err(_) => _ = Suggestion::for_value(Bytes::CLASS, value),
    }
}

/// Takes a type as the first column of the fixtures gives it.
fn type_of(declared: &str) -> Result<Type> {
    static PROTOS: LazyLock<Protos> =
        LazyLock::new(|| Protos::compile(&[("a.desc", &fixtures(".desc")[0])]).unwrap());
    let from_header = |class, schema: &str| {
        let metadata = [("avro.value.schema".into(), schema.into())].into();
        Ok(Type::for_header(class, Side::Value, &metadata)?.unwrap_or_else(Type::raw))
    };
    match declared.split_once('=') {
        Some(("class", class)) => from_header(class, ""),
        Some(("avro", schema)) => from_header("org.apache.avro.mapred.AvroValue", schema),
        Some((_, expression)) => PROTOS.parse(expression),
        None => declared.parse(),
    }
}

fn check_decoding(declared: &Type, bytes: &[u8]) {
    let (mut json, mut text) = (Vec::new(), Vec::new());
    let outcomes = [
        declared.write_json(bytes, &LIMITS, &mut json),
        declared.write_text(bytes, &LIMITS, &mut text),
    ];
    if outcomes.iter().any(|end| end.as_ref().is_err_and(|error| error.kind() == ErrorKind::Limit))
    {
        return;
    }
    let is_decoded = outcomes[0].is_ok();
    assert_eq!(outcomes[1].is_ok(), is_decoded, "{outcomes:?}");
    if let Some(class) = declared.class().and_then(Class::named) {
        class.hash(bytes);
        assert!(class.order().compare(bytes, bytes).is_eq());
        assert!(class.print(bytes, &mut Vec::new()).is_ok() || !is_decoded);
    }
    assert_eq!(check_rows(declared, bytes).is_ok(), is_decoded);
    if !is_decoded {
        return;
    }
    let (mut encoded, mut again) = (Vec::new(), Vec::new());
    if declared.encode_json(safe_line(&json), &mut encoded).is_ok() {
        declared.write_json(&encoded, &LIMITS, &mut again).unwrap();
        assert_eq!(safe_line(&again), safe_line(&json));
    }
}

fn check_rows(declared: &Type, value: &[u8]) -> Result<()> {
    let classes = Classes::new(<()>::CLASS, Bytes::CLASS);
    let pairs = PairDecoder::new([None, Some(declared)], &classes, &[].into(), &LIMITS).unwrap();
    let columns = pairs.columns().len();
    assert!(columns == 2 || pairs.holds_columns());
    pairs.for_each_row(Record::new(b"", value), &mut |row| {
        (1..columns).try_for_each(|column| {
            let mut json = Vec::new();
            row(column, &mut Json::new(&mut json))?;
            safe_line(&json);
            Ok(())
        })
    })
}

fn check_encoding(declared: &Type, text: &[u8]) {
    let (mut from_text, mut from_json) = (Vec::new(), Vec::new());
    if declared.encode_text(text, &mut from_text).is_ok() {
        check_decoding(declared, &from_text);
    }
    if declared.encode_json(&String::from_utf8_lossy(text), &mut from_json).is_ok() {
        check_decoding(declared, &from_json);
    }
}

/// Streaming finds the end of a value in a command's output exactly where the decoder does.
fn check_typed_bytes(bytes: &[u8]) {
    let end_in = |bytes| typed_bytes::value_end(bytes, 0, 0, &LIMITS);
    let decode = |bytes: &[u8]| {
        let (declared, value) = ("typedbytes".parse::<Type>().unwrap(), Bytes(bytes.to_vec()));
        declared.write_json(&value.to_bytes(), &LIMITS, &mut Vec::new())
    };
    let Ok(Some(end)) = end_in(bytes) else { return assert!(decode(bytes).is_err()) };
    assert_eq!(end_in(&bytes[..end - 1]).unwrap(), None);
    assert_eq!(
        decode(&bytes[..end]).err().filter(|e| e.kind() != ErrorKind::Limit).map(|e| e.to_string()),
        None
    );
}
