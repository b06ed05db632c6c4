//! CSV and TSV, as programs and spreadsheets save them.
//!
//! Every column is read as strings, so no value is changed by a guess at its type. An empty field is
//! null, and `""` is the empty string. What could be read in two ways is an error that gives the line.
//!
//! ```
//! use seqmill_arrow::BatchReader;
//! use seqmill_arrow::csv::{Dialect, Reader};
//!
//! let text = "\u{feff}name;age\r\n\"Smith; John\";42\r\n\r\n";
//! let mut reader = Reader::open(text.as_bytes(), Dialect::default(), None, None, &Default::default())?;
//! assert_eq!(reader.schema().field(1).name(), "age");
//! assert_eq!(reader.next_batch()?.map(|batch| batch.num_rows()), Some(1));
//! # Ok::<(), seqmill_core::Error>(())
//! ```

mod delimiter;
mod fields;
mod header;
mod reader;
mod row;
mod utf16;
mod writer;

use fields::Fields;
pub use fields::as_utf8;
pub use reader::Reader;
use row::Row;
use seqmill_core::{Error, Result};
pub use writer::Writer;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// What a file leaves open.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Dialect {
    /// The byte between fields. By default it is found among comma, semicolon, tab and `|`. A first
    /// line such as `sep=;` overrides both.
    pub delimiter: Option<u8>,
    /// What a row of nothing but delimiters means.
    pub empty_rows: EmptyRows,
}

/// A spreadsheet saves an empty row as `,,`, and a database saves a row of nulls in the same way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum EmptyRows {
    /// Such a row is an error.
    #[default]
    Refuse,
    /// It is left out, and so is a blank line in a file of one column.
    Skip,
    /// It is a row of nulls.
    Keep,
}

fn check_delimiter(delimiter: u8) -> Result<u8> {
    if !delimiter.is_ascii() || b"\"\r\n".contains(&delimiter) {
        return Err(Error::usage("the delimiter must be ASCII, and no quote or line break"));
    }
    Ok(delimiter)
}

fn bad_line(line: u64, cause: impl std::fmt::Display) -> Error {
    Error::invalid(format_args!("line {line}: {cause}"))
}
