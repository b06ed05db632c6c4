//! Bytes that the real libraries wrote. `tests/payloads/generate` makes the files in `fixtures`.
//!
//! A line has a type, the bytes in hex, their JSON, and perhaps what Java's `toString` gave.

use std::fs;
use std::path::PathBuf;

use seqmill_core::{Limits, Result};
use seqmill_payloads::{Protos, sqoop_class};
use seqmill_schema::{Group, Members, Scalar, Shape, Side, Type, Visitor};

struct Case {
    ty: Type,
    bytes: Vec<u8>,
    json: String,
    text: Option<String>,
}

pub fn fixture(name: &str) -> Vec<u8> {
    fs::read(PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)).unwrap()
}

pub fn avro_type(schema: &str) -> Type {
    let metadata = [("avro.value.schema".into(), schema.into())].into();
    Type::for_header("org.apache.avro.mapred.AvroValue", Side::Value, &metadata).unwrap().unwrap()
}

fn type_of(description: &str) -> Type {
    match description.split_once('=') {
        Some(("class", class)) => {
            Type::for_header(class, Side::Value, &[].into()).unwrap().unwrap()
        }
        Some(("avro", schema)) => avro_type(schema),
        Some(("sqoop", file)) => sqoop_class(&fixture(file)).unwrap(),
        Some((files, expression)) => {
            let files: Vec<_> = files.split(',').map(|name| (name, fixture(name))).collect();
            Protos::compile(&files).unwrap().parse(expression).unwrap()
        }
        None => description.parse().unwrap(),
    }
}

fn cases(library: &str) -> Vec<Case> {
    let lines = String::from_utf8(fixture(&format!("{library}.tsv"))).unwrap();
    let byte = |pair| u8::from_str_radix(str::from_utf8(pair).unwrap(), 16).unwrap();
    let mut cases = Vec::new();
    for line in lines.lines() {
        let columns: Vec<_> = line.split('\t').collect();
        cases.push(Case {
            ty: type_of(columns[0]),
            bytes: columns[1].as_bytes().chunks(2).map(byte).collect(),
            json: columns[2].to_owned(),
            text: columns.get(3).map(|text| text.replace("\\n", "\n").replace("\\t", "\t")),
        });
    }
    assert!(!cases.is_empty());
    cases
}

/// Checks that values have the shape that their type declares.
struct Fitting<'a> {
    shapes: Vec<&'a Shape>,
    count: usize,
}

impl<'a> Fitting<'a> {
    fn next(&mut self) -> &'a Shape {
        self.count += 1;
        self.shapes[(self.count - 1) % self.shapes.len()]
    }
}

impl Visitor for Fitting<'_> {
    fn scalar(&mut self, value: Scalar<'_>) -> Result<()> {
        match (self.next(), value) {
            (Shape::Any, _)
            | (_, Scalar::Null)
            | (Shape::Boolean, Scalar::Boolean(_))
            | (Shape::Float, Scalar::Float(_))
            | (Shape::Double, Scalar::Double(_))
            | (Shape::Text | Shape::Bytes, Scalar::Text(_))
            | (Shape::Bytes, Scalar::Bytes(_) | Scalar::Hex(_))
            | (Shape::Decimal { .. }, Scalar::Decimal { .. } | Scalar::Integer(_))
            | (Shape::Date, Scalar::Date(_))
            | (Shape::Timestamp, Scalar::Timestamp { .. }) => {}
            (Shape::Integer(bits), Scalar::Integer(number)) => {
                assert!(matches!(number >> (bits - 1), 0 | -1), "{number} in {bits} bits");
            }
            (shape, value) => panic!("{value:?} is no {shape:?}"),
        }
        Ok(())
    }

    fn group(&mut self, group: Group<'_>, members: &mut Members<'_>) -> Result<()> {
        let shapes = match (self.next(), group) {
            (any @ Shape::Any, _) => vec![any],
            (Shape::List(item), Group::List) => vec![&**item],
            (Shape::Map(key, value), Group::Map) => vec![&**key, &**value],
            (Shape::Struct(fields), Group::Struct) => fields.iter().map(|(_, of)| of).collect(),
            (shape, group) => panic!("{group:?} is no {shape:?}"),
        };
        members(&mut Fitting { shapes, count: 0 })
    }
}

fn check(library: &str) {
    let (limits, mut differences) = (Limits::default(), Vec::new());
    let cases = cases(library);
    for Case { ty, bytes, json, text } in &cases {
        let mut compare = |write: fn(&Type, &[u8], &Limits, &mut Vec<u8>) -> _, expected: &str| {
            let mut out = Vec::new();
            let outcome: Result<()> = write(ty, bytes, &limits, &mut out);
            if outcome.is_err() || out != expected.as_bytes() {
                let found = String::from_utf8_lossy(&out);
                differences.push(format!("expected {expected}\n   found {found} {outcome:?}"));
            }
        };
        compare(Type::write_json, json);
        if let Some(text) = text {
            compare(Type::write_text, text);
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
    for Case { ty, bytes, .. } in &cases {
        ty.visit(bytes, &limits, &mut Fitting { shapes: vec![&ty.shape()], count: 0 }).unwrap();
    }
    check_changed(&cases);
}

/// Bytes that are cut or changed give an error or valid JSON, and both happen.
fn check_changed(cases: &[Case]) {
    const TRIES: usize = 400;
    let limits = Limits { record: 1 << 20, ..Limits::default() };
    let (mut random, mut decoded) = (fastrand::Rng::with_seed(1), 0);
    for Case { ty, bytes, .. } in cases.iter().cycle().take(TRIES) {
        let (mut changed, place) = (bytes.clone(), random.usize(..bytes.len()));
        match random.u8(..4) {
            0 => changed.truncate(place),
            1 => changed[place] = random.u8(..),
            _ => changed[place] ^= 1 << random.u8(..8),
        }
        let (mut json, mut text) = (Vec::new(), Vec::new());
        let is_decoded = ty.write_json(&changed, &limits, &mut json).is_ok();
        assert_eq!(ty.write_text(&changed, &limits, &mut text).is_ok(), is_decoded, "{changed:x?}");
        if is_decoded {
            seqmill_schema::json::value(&json).unwrap();
            decoded += 1;
        }
    }
    assert!(0 < decoded && decoded < TRIES, "{decoded} of {TRIES} were decoded");
}

macro_rules! libraries {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            check(stringify!($name));
        }
    )*};
}

libraries!(avro elephant_bird hbase hbase_old java mahout msgpack nutch nutch_old pickle protobuf);
libraries!(scala scala_old spark sqoop thrift);
