//! What the names of a table's folders mean.
//!
//! ```
//! use seqmill_hive::folders;
//!
//! assert_eq!(folders::partition_folder("shop", Some(b"a/b")), b"shop=a%2Fb");
//! assert_eq!(folders::parse_partition(b"shop=a%2Fb"), Some(("shop".into(), Some(b"a/b".into()))));
//! ```

use std::cmp::Reverse;

use seqmill_core::{Error, Printable, Result};

const NULL_PARTITION: &[u8] = b"__HIVE_DEFAULT_PARTITION__";

/// The column and the value of a `name=value` folder. The value is `None` for null.
pub fn parse_partition(name: &[u8]) -> Option<(String, Option<Vec<u8>>)> {
    let equals = memchr::memchr(b'=', name).filter(|&index| index > 0)?;
    let column = String::from_utf8_lossy(&unescape(&name[..equals])).into_owned();
    let value = &name[equals + 1..];
    Some((column, (value != NULL_PARTITION).then(|| unescape(value))))
}

/// The folder for a column's value. Hive has one folder for both null and the empty string.
pub fn partition_folder(name: &str, value: Option<&[u8]>) -> Vec<u8> {
    let mut folder = Vec::new();
    escape(name.as_bytes(), &mut folder);
    folder.push(b'=');
    match value.filter(|value| !value.is_empty()) {
        None => folder.extend(NULL_PARTITION),
        // Spelled plainly, this text would stand for null.
        Some(NULL_PARTITION) => folder.extend([b"%5F", &NULL_PARTITION[1..]].concat()),
        Some(value) => escape(value, &mut folder),
    }
    folder
}

/// Whether Hive cannot tell a partition with this value from the one for null.
pub fn is_null_to_hive(value: &[u8]) -> bool {
    value.is_empty() || value == NULL_PARTITION
}

fn escape(text: &[u8], out: &mut Vec<u8>) {
    for &byte in text {
        if byte.is_ascii_control() || b"\"#%'*/:=?\\{[]^".contains(&byte) {
            out.extend_from_slice(format!("%{byte:02X}").as_bytes());
        } else {
            out.push(byte);
        }
    }
}

/// Undoes `%2F` and its like. Any other `%` stands for itself.
fn unescape(mut text: &[u8]) -> Vec<u8> {
    let digit = |byte: u8| char::from(byte).to_digit(16).map(|digit| digit as u8);
    let mut plain = Vec::new();
    loop {
        let (byte, length) = match *text {
            [b'%', high, low, ..] if let Some((high, low)) = digit(high).zip(digit(low)) => {
                (high << 4 | low, 3)
            }
            [byte, ..] => (byte, 1),
            [] => return plain,
        };
        plain.push(byte);
        text = &text[length..];
    }
}

/// Whether Hive itself puts a folder of this name between a partition and its files.
pub fn is_inner(name: &[u8]) -> bool {
    let is_numbered = |prefix: &[u8]| name.strip_prefix(prefix).and_then(number).is_some();
    // Tez numbers the branches of a union from 1. A longer number is more likely a year.
    (name.len() <= 3 && !name.starts_with(b"0") && is_numbered(b""))
        || is_numbered(b"HIVE_UNION_SUBDIR_")
        || is_numbered(b"-ext-")
        || is_list_bucketing_default(name)
        || is_write(name)
}

/// Whether this is the name of a transactional table's base or delta.
pub fn is_write(name: &[u8]) -> bool {
    Write::parse(name).is_some()
}

/// Whether this is the folder for a skewed table's ordinary values. The `name=value` folders beside
/// it are then no partitions: their column is stored in the rows.
pub fn is_list_bucketing_default(name: &[u8]) -> bool {
    name == b"HIVE_DEFAULT_LIST_BUCKETING_DIR_NAME"
}

/// Whether a name could be that of a transactional table's folder, but lacks the seven digits to
/// which Hive pads its numbers. People call their own folders `base_2023` too.
pub fn is_doubtful_write(name: &[u8]) -> bool {
    let mut parts = name.split(|&byte| byte == b'_');
    is_write(name)
        && parts.find(|part| number(part).is_some()).is_some_and(|digits| digits.len() != 7)
}

/// Whether Hive gives the files in a table's folders names like this: `000000_0` or `bucket_00000`.
pub fn is_bucket_file(name: &[u8]) -> bool {
    let task = name.split(|&byte| byte == b'_').next().unwrap_or(name);
    task == b"bucket" || (task.len() == 6 && task != name && number(task).is_some())
}

fn number(digits: &[u8]) -> Option<i64> {
    str::from_utf8(digits).ok().filter(|it| !it.starts_with(['+', '-']))?.parse().ok()
}

/// A transactional table's folder.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Write {
    kind: Kind,
    /// The first and the last write that it holds.
    first: i64,
    last: i64,
    /// Compaction leaves this out.
    statement: Option<i64>,
    /// The transaction that compacted it, or 0.
    visibility: i64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Base,
    Delta,
    DeleteDelta,
}

impl Write {
    fn parse(name: &[u8]) -> Option<Self> {
        let name = str::from_utf8(name).ok()?;
        let (name, visibility) = name.split_once("_v").unwrap_or((name, "0"));
        let kinds =
            [("base_", Kind::Base), ("delta_", Kind::Delta), ("delete_delta_", Kind::DeleteDelta)];
        let (numbers, kind) = kinds
            .into_iter()
            .find_map(|(prefix, kind)| Some((name.strip_prefix(prefix)?, kind)))?;
        // Hive 2 calls the compacted files of a converted table `base_-9223372036854775808`.
        let numbers: Option<Vec<i64>> = numbers.split('_').map(|it| it.parse().ok()).collect();
        let (first, last, statement) = match (kind, &numbers?[..]) {
            (Kind::Base, &[last]) => (i64::MIN, last, None),
            (Kind::Base, _) => return None,
            (_, &[first, last]) => (first, last, None),
            (_, &[first, last, statement]) => (first, last, Some(statement)),
            _ => return None,
        };
        Some(Self { kind, first, last, statement, visibility: number(visibility.as_bytes())? })
    }
}

/// The indexes, in order, of those of one folder's visible entries that Hive no longer reads,
/// chosen as its `AcidUtils` chooses.
///
/// The newest base replaces older bases, the deltas that it covers and all other entries. A
/// compacted delta replaces the deltas that it covers. Only the metastore knows whether a remaining
/// delta was committed, so one is an error unless `accept_deltas` is set.
pub fn superseded(names: &[&[u8]], accept_deltas: bool) -> Result<Vec<usize>> {
    let writes = names.iter().enumerate().filter_map(|(at, name)| Some((at, Write::parse(name)?)));
    let (bases, mut deltas): (Vec<_>, Vec<_>) = writes.partition(|(_, it)| it.kind == Kind::Base);
    let base = bases.into_iter().max_by_key(|(_, base)| (base.last, base.visibility));
    let mut is_read = vec![base.is_none(); names.len()];
    let mut covered = base.map_or(0, |(index, base)| {
        is_read[index] = true;
        base.last
    });
    deltas
        .sort_by_key(|(_, it)| (it.first, Reverse(it.last), it.statement, Reverse(it.visibility)));
    let mut previous: Option<Write> = None;
    for (index, delta) in deltas {
        // The statements of one transaction each have a folder, and so have its deletions.
        let is_sibling = previous.is_some_and(|previous| match previous.statement {
            Some(_) => delta.last == covered,
            None => Write { kind: previous.kind, ..delta } == previous,
        });
        is_read[index] = delta.last > covered || is_sibling;
        if is_read[index] {
            check_delta(names[index], delta.kind, accept_deltas)?;
            (covered, previous) = (delta.last, Some(delta));
        }
    }
    Ok((0..names.len()).filter(|&index| !is_read[index]).collect())
}

fn check_delta(name: &[u8], kind: Kind, accept_deltas: bool) -> Result<()> {
    let name = Printable::new(name);
    let error = match kind {
        Kind::DeleteDelta => Error::invalid(format_args!("{name} deletes rows of other folders")),
        _ if accept_deltas => return Ok(()),
        _ => Error::invalid(format_args!("only the metastore knows whether {name} was committed"))
            .with_remedy("accept_deltas", "reads every such folder as committed"),
    };
    Err(error.with_hint("a major compaction in Hive leaves only a base folder"))
}
