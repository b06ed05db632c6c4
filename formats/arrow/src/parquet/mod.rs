//! Parquet files.
//!
//! ```
//! use std::sync::Arc;
//!
//! use seqmill_arrow::array::Int32Array;
//! use seqmill_arrow::{ArrayRef, BatchReader, BatchWriter, RecordBatch, parquet};
//! use seqmill_codec::Codec;
//! use seqmill_core::Resources;
//! use seqmill_storage::Storage;
//!
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("ids.parquet");
//! let ids: ArrayRef = Arc::new(Int32Array::from(vec![1, 2, 3]));
//! let batch = RecordBatch::try_from_iter([("id", ids)])?;
//! let (file, resources) = (std::fs::File::create(&path)?, Resources::default());
//! let mut writer = parquet::Writer::new(file, batch.schema(), Some(Codec::Snappy), None, &resources)?;
//! writer.write(batch.clone())?;
//! Box::new(writer).finish()?;
//!
//! let mut reader = parquet::Reader::open(Storage::default().open(&path)?, None, &resources)?;
//! assert_eq!(reader.next_batch()?, Some(batch));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod hint;
mod read;
mod thrift;
mod write;

pub use read::Reader;
pub use write::{Writer, check_codec};

const MAGIC: &[u8; 4] = b"PAR1";
