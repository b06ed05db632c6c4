//! How a crate adds a family of types, with no call from the program that links it.
//!
//! The crate implements [`Decoder`](crate::Decoder) as any user does, and gives an [`Extension`] to
//! `inventory::submit!`. The rest of this module is what its decoders share with the built-in ones.

use std::collections::BTreeMap;

use seqmill_core::{Error, Printable, Result};

pub use crate::classes::map::ClassIds;
pub use crate::decoder::Reader;
pub use crate::input::unknown;
pub use crate::number::{MOST_DIGITS, Number};
pub use crate::primitive::{char_bytes, decode_string};
pub use crate::print::JavaText;
pub use crate::scaled::Unit;
pub use crate::table::Entry;
pub use crate::value::Ignore;
use crate::{Side, Type};

/// The type of a column that is declared as in SQL, from `decimal` and `[10, 2]` for example.
pub(crate) type ColumnType = fn(&str, &[usize]) -> Result<Type>;

/// All that a crate adds.
pub struct Extension {
    /// Its rows of the table of types. This may not parse a type, since the table is being made.
    pub entries: fn() -> Vec<Entry>,
    /// Its [rows](Type::row) by name, which are written as `name<id int, price decimal(10,2)>`.
    pub rows: &'static [(&'static str, ColumnType)],
    /// The type of a class that is not in the table, if the header says enough.
    pub for_header: fn(&Header<'_>) -> Option<Result<Type>>,
    /// For a hint: what a value of this class seems to hold, and the expression that reads that.
    pub suggest: fn(&str, &[u8]) -> Option<[&'static str; 2]>,
    /// For a hint: the cargo feature that a type of this name needs.
    pub feature_of: fn(&str) -> Option<&'static str>,
}

inventory::collect!(Extension);

pub(crate) fn all() -> impl Iterator<Item = &'static Extension> {
    inventory::iter::<Extension>.into_iter()
}

/// What a file's header says of its keys or of its values.
pub struct Header<'a> {
    /// Their class.
    pub class: &'a str,
    /// Which of the two they are.
    pub side: Side,
    pub(crate) metadata: &'a BTreeMap<Vec<u8>, Vec<u8>>,
}

impl Header<'_> {
    /// The type that `parse` makes of the metadata with this name, if there is any.
    pub fn parse(&self, name: &str, parse: fn(&str) -> Result<Type>) -> Option<Result<Type>> {
        let text = str::from_utf8(self.metadata.get(name.as_bytes())?);
        Some(text.map_err(Error::invalid).and_then(parse).map_err(|error| {
            let cause = Printable::new(error.message());
            Error::invalid(format_args!("the header's {name} cannot be read: {cause}"))
                .with_remedy(format_args!("{}_as", self.side), "gives the type instead")
        }))
    }
}
