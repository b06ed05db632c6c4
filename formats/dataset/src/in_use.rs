//! The files that Flume has yet to close. Their names end in `.tmp`, and may start with `_` or `.`.

use std::ffi::OsStr;
use std::path::Path;

pub(crate) fn is_in_use(name: &Path) -> bool {
    name.extension().is_some_and(|extension| extension == "tmp")
}

/// A name that ends as the file's will once it is closed.
pub(crate) fn final_name(path: &Path) -> &Path {
    path.file_stem().filter(|_| is_in_use(path)).map_or(path, Path::new)
}

/// What puts a hidden file in use where it will stand once it is closed.
pub(crate) fn order(name: &OsStr) -> &[u8] {
    match name.as_encoded_bytes() {
        [b'_' | b'.', rest @ ..] if is_in_use(name.as_ref()) => rest,
        whole => whole,
    }
}
