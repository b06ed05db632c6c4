//! The types that are built in.

mod json;
pub(crate) mod map;
mod object;
mod typed_bytes;

use seqmill_writable::{Class, Encoding};

use crate::decoder::Reader;
use crate::primitive::Primitive;
use crate::table::Entry;
use crate::types::Kind;
use crate::{Scalar, Shape};

const VARINT: Reader = Reader {
    read: |input, visitor| visitor.scalar(Scalar::unsigned(input.varint()?)),
    shape: || Shape::UNSIGNED,
};
const ZIGZAG: Reader = Reader {
    read: |input, visitor| visitor.scalar(Scalar::Integer(input.zigzag()?)),
    shape: || Shape::Integer(64),
};

#[rustfmt::skip]
pub(crate) fn built_in() -> Vec<Entry> {
    let mut table: Vec<_> = Class::all().iter().map(stock).collect();
    table.extend([
        Entry::reader("mapwritable", "org.apache.hadoop.io.MapWritable", map::HADOOP),
        Entry::reader("sortedmapwritable", "org.apache.hadoop.io.SortedMapWritable", map::HADOOP),
        Entry::reader("object", "org.apache.hadoop.io.ObjectWritable", object::OBJECT),
        Entry::reader("primitives", "org.apache.hadoop.io.ArrayPrimitiveWritable", object::PRIMITIVES),
        Entry::reader("enumset", "org.apache.hadoop.io.EnumSetWritable", object::ENUM_SET),
        // Hive had these before Hadoop did.
        Entry::expression("byte", "org.apache.hadoop.hive.ql.exec.ByteWritable", "byte"),
        Entry::expression("byte", "org.apache.hadoop.hive.serde2.io.ByteWritable", "byte"),
        Entry::expression("short", "org.apache.hadoop.hive.serde2.io.ShortWritable", "short"),
        Entry::expression("double", "org.apache.hadoop.hive.serde2.io.DoubleWritable", "double"),
        Entry::expression("bytes", "com.twitter.elephantbird.mapreduce.io.RawBytesWritable", "bytes"),
        Entry::reader("varint", None, VARINT),
        Entry::reader("zigzag", None, ZIGZAG),
        Entry::reader("json", None, json::READER),
    ]);
    table
}

fn stock(class: &Class) -> Entry {
    let name = class.short_name();
    let primitive = match class.encoding() {
        _ if name == "typedbytes" => return Entry::reader(name, class.name(), typed_bytes::READER),
        Encoding::Null => Primitive::Null,
        Encoding::Boolean => Primitive::Boolean,
        Encoding::Signed(size) => Primitive::Signed(size),
        Encoding::VInt => Primitive::VInt,
        Encoding::VLong => Primitive::VLong,
        Encoding::Float => Primitive::Float,
        Encoding::Double => Primitive::Double,
        Encoding::Text => Primitive::TEXT,
        Encoding::Utf8 => Primitive::UTF8,
        Encoding::Bytes => Primitive::BYTES,
        Encoding::Md5 => Primitive::Fixed(16),
        Encoding::Other => Primitive::Raw,
    };
    Entry::new(name, class.name(), move || Kind::Primitive(primitive))
}
