//! Values that formats are likely to confuse or to lose.

use fastrand::Rng;
use seqmill_core::Result;
use seqmill_schema::{Group, Scalar, Shape, Visitor};

#[rustfmt::skip]
pub const TEXTS: &[&str] = &[
    "", " ", " a ", "a", "key", "value", "c0", "c1", "\"", "\"\"", "\"a\"", "a\"b", "'", ",", "a,b", ";",
    "1,5;2", "|", "\t", "a\tb", "\n", "a\r\nb", "\r", "\\", "\\N", "C:\\temp", "null", "NULL", "\u{1}",
    "\u{2}", "\u{3}", "\0", "\u{feff}a", "sep=;", "#", "007", "1.10", "1e5", "-0", "true", "NaN", "2024-01-31",
    "[]", "{}", "[null]", "{\"base64\":\"YQ==\"}", "YQ==", "SEQ", "PAR1", "ORC", "Zoë 水 🌾", "\u{2028}",
];

pub const TYPES: &[&str] = &[
    "string",
    "string",
    "string",
    "boolean",
    "tinyint",
    "smallint",
    "int",
    "bigint",
    "float",
    "double",
    "binary",
    "decimal(38,0)",
    "decimal(38,38)",
    "decimal(5,2)",
    "date",
    "timestamp",
    "array<string>",
    "array<array<bigint>>",
    "array<binary>",
    "array<double>",
    "map<string,string>",
    "map<int,timestamp>",
    "struct<a:string,b:decimal(20,4)>",
    "struct<base64:string>",
    "array<struct<a:date,b:float>>",
];

pub fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

/// Gives `to` a value of this shape, or a null.
pub fn visit(shape: &Shape, rng: &mut Rng, to: &mut dyn Visitor) -> Result<()> {
    if rng.u8(..5) == 0 { to.scalar(Scalar::Null) } else { visit_value(shape, rng, to) }
}

pub fn visit_value(shape: &Shape, rng: &mut Rng, to: &mut dyn Visitor) -> Result<()> {
    /// The days of 0001-01-01 and 9999-12-31.
    const DAYS: [i32; 4] = [-719_162, -1, 19_753, 2_932_896];
    let count = rng.usize(..3);
    let scalar = match shape {
        Shape::Boolean => Scalar::Boolean(rng.bool()),
        Shape::Integer(bits) => {
            let most = i64::MAX >> (64 - bits);
            Scalar::Integer(pick(rng, &[0, -1, most, -most - 1, most.min((1 << 53) + 1)]))
        }
        Shape::Float => Scalar::Float(pick(
            rng,
            &[0.0, -0.0, 0.1, 1e-45, 16_777_216.0, 1e20, f32::MAX, f32::NAN, f32::NEG_INFINITY],
        )),
        Shape::Double => Scalar::Double(pick(
            rng,
            &[
                0.0,
                -0.0,
                0.1,
                5e-324,
                1e15,
                1.234_567_890_123_456_8e17,
                1e23,
                f64::MIN,
                f64::NAN,
                f64::INFINITY,
            ],
        )),
        Shape::Text => Scalar::Text(pick(rng, TEXTS).as_bytes()),
        Shape::Bytes => Scalar::Bytes(pick(
            rng,
            &[&b""[..], b"abcd", b"\0", b"\xff\n\x01", b"\\N", b"\xd7\x6d\xf8"],
        )),
        &Shape::Decimal { precision, scale } => {
            let most = 10_i128.pow(precision.into()) - 1;
            Scalar::Decimal { unscaled: pick(rng, &[0, 1, 150, 7000, most, -most]), scale }
        }
        Shape::Date => Scalar::Date(pick(rng, &DAYS)),
        Shape::Timestamp => Scalar::Timestamp {
            seconds: i64::from(pick(rng, &DAYS)) * 86_400 + pick(rng, &[0, 86_399]),
            nanos: pick(rng, &[0, 0, 0, 1000, 500_000_000, 999_999_000, 999_999_999]),
        },
        Shape::List(item) => {
            return to
                .group(Group::List, &mut |to| (0..count).try_for_each(|_| visit(item, rng, to)));
        }
        Shape::Map(key, value) => {
            let mut entry = |to: &mut dyn Visitor| {
                visit_value(key, rng, to).and_then(|()| visit(value, rng, to))
            };
            return to.group(Group::Map, &mut |to| if count == 0 { Ok(()) } else { entry(to) });
        }
        Shape::Struct(fields) => {
            return to.group(Group::Struct, &mut |to| {
                fields.iter().try_for_each(|(name, shape)| {
                    to.name(name);
                    visit(shape, rng, to)
                })
            });
        }
        Shape::Null | Shape::Any => Scalar::Null,
    };
    to.scalar(scalar)
}
