//! The visitors that write values out.

mod json;
mod row;
mod text;

pub use json::Json;
pub use row::{RowStyle, TextRow};
pub use text::JavaText;
pub(crate) use text::print_escaped;
pub use text::print_scalar;

/// `write!` to a `Vec<u8>`, which cannot fail.
macro_rules! append {
    ($out:expr, $($format:tt)*) => {
        std::io::Write::write_fmt(&mut *$out, format_args!($($format)*)).expect("a Vec takes any write")
    };
}
pub(crate) use append;
