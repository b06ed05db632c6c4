//! Writing files, and rolling, partitioned folders, and publishing them.

mod committer;
mod copy;
mod file;
mod options;
mod parts;
mod records;
mod stream;
#[cfg(feature = "arrow")]
mod table;

pub use committer::{Committer, Draft, Output};
pub use copy::Summary;
pub use file::{Contents, FilePlan, Writing, refuse_unheeded};
pub(crate) use file::{FileWriter, Takes};
pub use options::WriteOptions;
pub use parts::{Creator, Receipt, Sink};
pub use records::RecordWriter;
pub use stream::{ByteStream, OutputStream};
