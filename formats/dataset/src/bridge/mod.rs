//! Between records and rows: decoding, the cast to declared columns, and encoding.

#[cfg(feature = "arrow")]
mod adapter;
#[cfg(feature = "arrow")]
mod batches;
#[cfg(feature = "arrow")]
mod cell;
mod columns;
#[cfg(feature = "arrow")]
mod conform;
mod decoder;
#[cfg(feature = "arrow")]
mod join;
mod lines;
#[cfg(feature = "arrow")]
mod pairs;
mod side;
#[cfg(feature = "arrow")]
mod stream;
#[cfg(feature = "arrow")]
mod table;

#[cfg(feature = "arrow")]
pub use self::stream::BatchStream;
#[cfg(feature = "arrow")]
pub(crate) use self::{
    adapter::adapt,
    batches::{BatchMaker, Batches, batch_of, exact_schema},
    table::TableEncoder,
};
pub use decoder::RowDecoder;
pub(crate) use decoder::RowPlan;
pub use lines::{LineFormatter, LineStyle, PrintedLines};
pub(crate) use side::Side;
