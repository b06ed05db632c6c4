//! JSON: an object for each row.

#[cfg(feature = "arrow")]
mod kinds;
#[cfg(feature = "arrow")]
mod objects;
#[cfg(feature = "arrow")]
mod read;

use seqmill_core::{Record, Result};
use seqmill_schema::{Group, Json, Members, PairDecoder, Visitor};

use crate::{
    About, FileFormat, FileInput, Holds, LineStyle, Opened, RowDecoder, WriteOptions, Writing,
};

pub(super) struct JsonRows;

impl FileFormat for JsonRows {
    fn about(&self) -> About {
        let (extensions, holds) = (&["json", "jsonl", "ndjson"], Holds::SpelledRows);
        About { name: "json", description: "JSON", extensions, holds }
    }

    #[cfg(feature = "arrow")]
    fn open(&self, input: &FileInput<'_>) -> Result<Opened> {
        read::open(input)
    }

    #[cfg(not(feature = "arrow"))]
    fn open(&self, _: &FileInput<'_>) -> Result<Opened> {
        Err(seqmill_core::Error::usage("reading JSON needs the cargo feature `arrow`"))
    }

    /// Unless its columns were declared, the file is read once to find them.
    fn can_stream(&self, input: &FileInput<'_>) -> Result<bool> {
        Ok(input.options().tells_pairs() || input.dataset.table.is_some())
    }

    #[cfg(feature = "arrow")]
    fn save(&self, input: &FileInput<'_>, out: &mut dyn std::io::Write) -> Result<u64> {
        read::save(input, out)
    }

    fn has_fixed_columns(&self) -> bool {
        false
    }

    fn plan(&self, _: &mut WriteOptions) -> Result<Writing> {
        Ok(Writing::of_lines("json", JsonStyle))
    }
}

/// Prints each row as a JSON object, typed and lossless.
#[derive(Clone, Copy, Debug)]
pub struct JsonStyle;

impl LineStyle for JsonStyle {
    fn print_pair(&self, pairs: &PairDecoder, record: Record<'_>, out: &mut Vec<u8>) -> Result<()> {
        out.extend_from_slice(br#"{"key":"#);
        pairs.print(0, record.key, &mut Json::new(out))?;
        out.extend_from_slice(br#","value":"#);
        pairs.print(1, record.value, &mut Json::new(out))?;
        out.push(b'}');
        Ok(())
    }

    fn print_row(
        &self,
        _: &RowDecoder,
        columns: &mut Members<'_>,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        Json::new(out).group(Group::Struct, columns)
    }
}
