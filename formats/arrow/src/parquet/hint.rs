//! The Arrow schema in a footer, for the two things that Parquet's own schema cannot say: that an
//! integer is a duration, and the name of a timestamp's zone.

use arrow_ipc::convert::fb_to_schema;
use arrow_schema::{DataType, FieldRef, Fields, Schema};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use parquet::arrow::{ARROW_SCHEMA_META_KEY, encode_arrow_schema};
use parquet::file::metadata::KeyValue;
use seqmill_core::ErrorKind;

use crate::failure::contain;
use crate::types::{contains, members};

/// The entry for the footer, if the schema needs one.
pub(super) fn encode(schema: &Schema) -> Option<KeyValue> {
    let needs_it = |data_type: &DataType| match data_type {
        DataType::Timestamp(_, Some(zone)) => &**zone != "UTC",
        other => matches!(other, DataType::Duration(_)),
    };
    (schema.fields().iter().any(|field| contains(field.data_type(), needs_it)))
        .then(|| KeyValue::new(ARROW_SCHEMA_META_KEY.to_owned(), encode_arrow_schema(schema)))
}

/// The columns of a hint. A bad one has none.
pub(super) fn decode(text: &[u8]) -> Fields {
    let fields = || {
        let bytes = BASE64_STANDARD.decode(text).ok()?;
        // Writers put a marker and a length first, and the oldest only one or neither.
        let message = [8, 4, 0].into_iter().find_map(|start| {
            arrow_ipc::root_as_message(bytes.get(start..)?).ok()?.header_as_schema()
        });
        Some(fb_to_schema(message?).fields)
    };
    contain(ErrorKind::Damaged, || Ok(fields())).ok().flatten().unwrap_or_default()
}

/// Stored columns or members, with what the hints of the same places and names add to them.
pub(super) fn apply(stored: &[FieldRef], hints: &[FieldRef]) -> Fields {
    let hinted = |(place, field): (usize, &FieldRef)| match hints.get(place) {
        Some(hint) if hint.name() == field.name() => apply_to(field, hint.data_type()),
        _ => field.clone(),
    };
    stored.iter().enumerate().map(hinted).collect()
}

fn apply_to(field: &FieldRef, hint: &DataType) -> FieldRef {
    use DataType::*;
    let data_type = match (field.data_type(), hint, members(hint)) {
        (_, Dictionary(_, values), _) => return apply_to(field, values),
        (Int64, Duration(unit), _) => Duration(*unit),
        (Timestamp(unit, Some(_)), Timestamp(_, Some(zone)), _) if !zone.is_empty() => {
            Timestamp(*unit, Some(zone.clone()))
        }
        (Struct(stored), Struct(hints), _) => Struct(apply(stored, hints)),
        // Parquet has its own names for the parts of maps and lists.
        (Map(entry, is_sorted), Map(..), [hint]) => {
            let (stored, hints) = (members(entry.data_type()), members(hint.data_type()));
            if stored.len() != hints.len() {
                return field.clone();
            }
            let sides = stored.iter().zip(hints).map(|(it, hint)| apply_to(it, hint.data_type()));
            Map((**entry).clone().with_data_type(Struct(sides.collect())).into(), *is_sorted)
        }
        (List(item), list, [hint]) if list.is_list() => List(apply_to(item, hint.data_type())),
        _ => return field.clone(),
    };
    (**field).clone().with_data_type(data_type).into()
}
