//! What this crate adds to the table of types.

use seqmill_core::Result;
use seqmill_schema::Type;
use seqmill_schema::extension::{Entry, Extension, Header};

use crate::Suggestion;

inventory::submit! {
    Extension {
        entries,
        rows: &[
            #[cfg(feature = "sqoop")]
            ("sqoop", crate::sqoop::column),
        ],
        for_header,
        suggest: |class, value| {
            Suggestion::for_value(class, value).map(|found| [found.contents, found.expression])
        },
        feature_of,
    }
}

#[rustfmt::skip]
#[cfg_attr(not(feature = "decoders"), allow(unused_mut))]
fn entries() -> Vec<Entry> {
    let mut table = Vec::new();
    #[cfg(feature = "hbase")]
    table.extend(crate::hbase::entries());
    #[cfg(feature = "mahout")]
    table.extend(crate::mahout::entries());
    #[cfg(feature = "nutch")]
    table.extend(crate::nutch::entries());
    #[cfg(feature = "java")]
    table.extend([
        Entry::reader("java", None, crate::java::READER),
        Entry::reader("objectfile", None, crate::java::ObjectFile),
    ]);
    #[cfg(feature = "pickle")]
    table.extend([
        Entry::reader("pickle", None, crate::pickle::READER),
        Entry::reader("picklefile", None, crate::pickle::PickleFile),
    ]);
    #[cfg(feature = "msgpack")]
    table.push(Entry::reader("msgpack", None, crate::msgpack::READER));
    #[cfg(feature = "protobuf")]
    table.extend([
        Entry::reader("protobuf", None, crate::protobuf::READER),
        Entry::expression("protobufwritable", "com.twitter.elephantbird.mapreduce.io.ProtobufWritable",
            "bytes<protobuf>"),
        Entry::expression("typedprotobuf", "com.twitter.elephantbird.mapreduce.io.TypedProtobufWritable",
            "message:bytes<protobuf>,class:text32"),
    ]);
    #[cfg(feature = "thrift")]
    table.extend([
        Entry::reader("thrift", None, crate::thrift::BINARY),
        Entry::reader("compactthrift", None, crate::thrift::COMPACT),
        Entry::reader("thriftwritable", "com.twitter.elephantbird.mapreduce.io.ThriftWritable",
            crate::thrift::WRITABLE),
    ]);
    table
}

fn for_header(header: &Header<'_>) -> Option<Result<Type>> {
    #[cfg(feature = "avro")]
    if header.class.starts_with("org.apache.avro.mapred.Avro") {
        return header.parse(&format!("avro.{}.schema", header.side), crate::avro::parse);
    }
    // These are no Writables, so Hadoop's JavaSerialization wrote them.
    let is_java = ["java.", "scala.", "["].iter().any(|start| header.class.starts_with(start));
    (is_java && cfg!(feature = "java")).then(|| "java".parse())
}

/// The cargo feature that a type of this name needs, for when the name is not found.
fn feature_of(name: &str) -> Option<&'static str> {
    Some(match name {
        "hbaseresult" | "hbasecell" => "hbase",
        "java" | "objectfile" => "java",
        "vector" | "mahoutmatrix" | "cluster" | "weightedvector" => "mahout",
        "msgpack" => "msgpack",
        "crawldatum" | "nutchcontent" | "parsedata" | "parsetext" | "inlinks" => "nutch",
        "pickle" | "picklefile" => "pickle",
        "protobuf" => "protobuf",
        "sqoop" => "sqoop",
        "thrift" | "compactthrift" => "thrift",
        _ => return None,
    })
}
