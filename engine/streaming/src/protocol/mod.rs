//! How records look on a command's standard input and output.

mod decode;
mod encode;
mod typed_bytes;

use seqmill_core::Classes;
use seqmill_writable::{Bytes, Class, Text, Writable};

pub(super) use decode::Decoder;
pub(super) use encode::Encoder;
use typed_bytes::TypedBytes;

use crate::Protocol;
use seqmill_job::RecordType;

/// What a command's output becomes.
pub(super) fn records_printed(protocol: Protocol) -> RecordType {
    match protocol {
        Protocol::Text => RecordType::of::<Text, Text>(),
        Protocol::KeyOnlyText => RecordType::of::<Text, ()>(),
        Protocol::RawBytes => RecordType::of::<Bytes, Bytes>(),
        Protocol::TypedBytes => RecordType::of::<TypedBytes, TypedBytes>(),
    }
}

/// What a file holds, with typed bytes that print as their values.
pub(super) fn records_named(classes: &Classes) -> RecordType {
    let mut records = RecordType::named(classes);
    for class in [&mut records.key, &mut records.value].into_iter().flatten() {
        if class.name() == TypedBytes::CLASS {
            *class = Class::of::<TypedBytes>();
        }
    }
    records
}
