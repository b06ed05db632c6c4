//! What binary data seems to hold, for a hint. Nothing is ever decoded by it.

use seqmill_core::Limits;
use seqmill_schema::Type;
use seqmill_schema::extension::Ignore;
use seqmill_writable::{Bytes, Framing, Writable};

/// A type expression that reads some values better than their class does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Suggestion {
    /// What the values hold, such as "JSON".
    pub contents: &'static str,
    /// The expression.
    pub expression: &'static str,
}

/// A test of a payload's start, for formats that many bytes would fit by chance.
type Signature = fn(&[u8]) -> bool;

const JAVA: Signature = |payload| payload.starts_with(b"\xac\xed");

/// The more telling formats come first.
const IN_BYTES: &[(&str, &str, Signature)] = &[
    ("rows that PySpark pickled", "picklefile", JAVA),
    ("rows that Spark serialized", "objectfile", JAVA),
    ("Java serialization", "bytes<java>", JAVA),
    ("a pickle", "bytes<pickle>", |payload| matches!(payload, [0x80, 2..=5, ..])),
    ("JSON", "bytes<json>", |payload| matches!(payload.trim_ascii(), [b'{' | b'[', ..])),
    ("text", "text32", is_text),
    ("Thrift", "bytes<thrift>", |payload| matches!(payload, [2..=16, 0, 1..=255, _, _, ..])),
    ("MessagePack", "bytes<msgpack>", |payload| matches!(payload, [0x81..=0x8f, _, _, ..])),
];

fn is_text(payload: &[u8]) -> bool {
    let is_odd = |character: char| character.is_control() && !"\t\n\r".contains(character);
    str::from_utf8(payload).is_ok_and(|text| !text.is_empty() && !text.contains(is_odd))
}

impl Suggestion {
    /// Looks into a serialized BytesWritable, or a value of an unknown class.
    ///
    /// ```
    /// use seqmill_payloads::Suggestion;
    ///
    /// let found = Suggestion::for_value("org.apache.hadoop.io.BytesWritable", b"\0\0\0\x03[1]");
    /// assert_eq!(found.map(|found| found.expression), Some("bytes<json>"));
    /// ```
    pub fn for_value(class: &str, serialized: &[u8]) -> Option<Self> {
        // A hint is not worth a long wait.
        let record = serialized.len().saturating_add(1024).saturating_mul(256);
        let limits = Limits { record: record.min(Limits::default().record), ..Limits::default() };
        let fitting = |contents, expression: &'static str| {
            expression.parse::<Type>().ok()?.visit(serialized, &limits, &mut Ignore).ok()?;
            Some(Self { contents, expression })
        };
        if class != Bytes::CLASS && Type::for_class(class).is_some() {
            return None;
        }
        let Ok(payload) = Framing::I32.payload(serialized) else {
            // Hadoop's JavaSerialization resets the stream before each object.
            return serialized
                .starts_with(b"\x79")
                .then(|| fitting("Java serialization", "java"))?;
        };
        (IN_BYTES.iter().filter(|(.., signature)| signature(payload)))
            .find_map(|&(contents, expression, _)| fitting(contents, expression))
    }
}
