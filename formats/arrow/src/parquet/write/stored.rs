//! The types in which columns go into Parquet.

use arrow_schema::{DataType, Field, TimeUnit};
use seqmill_core::Result;

use crate::TimestampUnit;
use crate::plain::plain_by;

/// The plain type of a column. A timestamp keeps its unit if Parquet has it.
pub(super) fn stored_field(given: &Field) -> Result<Field> {
    let unit = |data_type: &DataType| match data_type {
        DataType::Timestamp(unit, _) if *unit != TimeUnit::Second => TimestampUnit::Exact,
        _ => TimestampUnit::Micros,
    };
    // These two types hold nulls that their arrays do not count.
    let is_required = !given.is_nullable()
        && !matches!(given.data_type(), DataType::Dictionary(..) | DataType::Null);
    Ok(plain_by(given, &unit)?.with_nullable(!is_required))
}
