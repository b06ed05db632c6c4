//! What the reader must know about leaf columns before it decodes them.

use std::slice::Iter;
use std::sync::Arc;

use arrow_schema::{DataType, FieldRef};
use parquet::basic::{ConvertedType, Type};
use parquet::column::reader::ColumnReaderImpl;
use parquet::data_type::Int96Type;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::schema::types::ColumnDescPtr;
use seqmill_core::{Error, Result};

use super::demand::value_size;
use super::pages::Group;
use crate::TimestampUnit;
use crate::failure::OrInvalid;

/// The field with INT96 in the wanted unit, and with enums as strings. `leaves` starts at its first.
pub(super) fn adjusted(
    field: &FieldRef,
    leaves: &mut Iter<'_, ColumnDescPtr>,
    unit: TimestampUnit,
) -> FieldRef {
    let data_type = match field.data_type() {
        DataType::List(item) => DataType::List(adjusted(item, leaves, unit)),
        DataType::Map(entries, sorted) => DataType::Map(adjusted(entries, leaves, unit), *sorted),
        DataType::Struct(members) => {
            DataType::Struct(members.iter().map(|member| adjusted(member, leaves, unit)).collect())
        }
        other => match leaves.next().map(|leaf| (leaf.physical_type(), leaf.converted_type())) {
            Some((Type::INT96, _)) => DataType::Timestamp(unit.in_arrow(), None),
            Some((_, ConvertedType::ENUM)) => DataType::Utf8,
            _ => other.clone(),
        },
    };
    Arc::new(field.as_ref().clone().with_data_type(data_type))
}

/// Checks that each timestamp of an INT96 leaf fits the unit, since arrow-rs would cut it or let it
/// wrap around. Gives the number that are cut because the unit allows it.
pub(super) fn check_int96(group: &Group, leaf: usize, unit: TimestampUnit) -> Result<u64> {
    const JULIAN_DAY_OF_1970: i64 = 2_440_588;
    const BILLION: i64 = 1_000_000_000;
    let column = group.details().column(leaf).column_descr_ptr();
    let mut reader =
        ColumnReaderImpl::<Int96Type>::new(column, group.pages(leaf, None).or_damaged()?);
    let mut changed = 0;
    loop {
        let (mut definitions, mut repetitions, mut values) = (Vec::new(), Vec::new(), Vec::new());
        let read =
            reader.read_records(1024, Some(&mut definitions), Some(&mut repetitions), &mut values);
        if read.or_damaged()? == (0, 0, 0) {
            return Ok(changed);
        }
        for value in &values {
            let &[low, high, day] = value.data() else {
                return Err(Error::damaged("an INT96 is not 12 bytes long"));
            };
            let nanos = i64::from(high) << 32 | i64::from(low);
            let days = i64::from(day as i32) - JULIAN_DAY_OF_1970;
            let seconds = days * 86_400 + nanos.div_euclid(BILLION);
            unit.ticks(seconds, nanos.rem_euclid(BILLION) as u32, &mut changed)?;
        }
    }
}

/// About the bytes that a leaf's values take once decoded, going by the footer.
pub(super) fn decoded_size(column: &ColumnChunkMetaData) -> u64 {
    let text = match column.column_type() {
        Type::BYTE_ARRAY => {
            column.unencoded_byte_array_data_bytes().unwrap_or(column.uncompressed_size())
        }
        _ => 0,
    };
    let values = (column.num_values() as u64).saturating_mul(value_size(column.column_descr()));
    values.saturating_add(text as u64)
}
