//! Arrow's IPC stream. The IPC file, also known as Feather, is read too.
//!
//! ```
//! use seqmill_arrow::{BatchReader, BatchWriter, Schema, SchemaRef, TimestampUnit, field, ipc};
//! use seqmill_core::Resources;
//! use seqmill_schema::Shape;
//!
//! let schema = SchemaRef::new(Schema::new(vec![field("day", &Shape::Date, TimestampUnit::Micros)]));
//! let stream = Box::new(ipc::Writer::new(Vec::new(), schema.clone())?).finish()?;
//!
//! let mut reader = ipc::Reader::open(std::io::Cursor::new(stream), &Resources::default())?;
//! assert_eq!(reader.schema(), schema);
//! assert!(reader.next_batch()?.is_none());
//! # Ok::<(), seqmill_core::Error>(())
//! ```

mod messages;
mod reader;
mod writer;

pub use reader::Reader;
pub use writer::Writer;

const FILE_MAGIC: &[u8; 6] = b"ARROW1";
/// What stands before the length of each message.
const MARKER: [u8; 4] = [0xff; 4];
