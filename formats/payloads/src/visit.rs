//! What several decoders need to hand their values on.

use seqmill_core::Result;
use seqmill_schema::{Scalar, Visitor};

/// What a decoded item counts as against the record limit, where it may take no stored byte.
pub(crate) const ITEM_SIZE: usize = 48;

/// Gives a field of a format that stores strings and binary data alike.
pub(crate) fn visit_text_or_bytes(bytes: &[u8], visitor: &mut dyn Visitor) -> Result<()> {
    match str::from_utf8(bytes) {
        Ok(_) => visitor.scalar(Scalar::Text(bytes)),
        Err(_) => visitor.escaped(bytes),
    }
}

/// Formats onto the end of a `Vec<u8>`.
#[cfg(any(feature = "mahout", feature = "nutch"))]
macro_rules! append {
    ($out:expr, $($format:tt)*) => {
        std::io::Write::write_fmt(&mut *$out, format_args!($($format)*)).expect("a Vec takes any write")
    };
}
#[cfg(any(feature = "mahout", feature = "nutch"))]
pub(crate) use append;
