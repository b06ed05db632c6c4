//! Decides whether the first row is a header, and what the columns are called.

use seqmill_core::{Printable, Result};

use super::delimiter::CANDIDATES;
use super::{Row, bad_line};
use crate::batches::repeated;

#[derive(Debug)]
pub(super) struct Columns {
    /// Any field after these has no name, and must be empty.
    pub names: Vec<String>,
    pub has_header: bool,
}

impl Columns {
    pub fn new(first: &Row, has_header: Option<bool>, given: Option<&[String]>) -> Result<Self> {
        first.check_utf8()?;
        let columns = match given {
            Some(names) => Self::given(first, has_header, names)?,
            None if has_header == Some(false) => {
                Self { names: (0..first.len()).map(default_name).collect(), has_header: false }
            }
            None if has_header.is_none()
                && let Some(field) = first.iter().find(|field| is_figure(field)) =>
            {
                let field = Printable::new(field);
                let cause = format!("it may be data or a header, since it holds {field}");
                return Err(bad_line(first.line(), cause)
                    .with_remedy("has_header=no", "reads it as data")
                    .with_remedy("has_header=yes", "takes it for the names of the columns"));
            }
            None => Self { names: names_in(first)?, has_header: true },
        };
        let is_spaced = |index| !first.is_quoted(index) && first.get(index).starts_with(b" ");
        if columns.has_header && first.len() > 1 && (1..first.len()).all(is_spaced) {
            let cause = "a space follows each delimiter, and may or may not be part of the values";
            return Err(bad_line(first.line(), cause).with_hint("remove those spaces"));
        }
        Ok(columns)
    }

    /// A header that has only these `names`, or all of them, gives their order. Otherwise the fields are
    /// the named columns in their order.
    fn given(first: &Row, has_header: Option<bool>, names: &[String]) -> Result<Self> {
        let (places, expected) = (places_in(first, names), names.len());
        let named = places.iter().flatten().count();
        if has_header != Some(false) && named > 0 && (named == places.len() || named >= expected) {
            let own = names_in(first)?.into_iter().enumerate();
            let spell = |(at, own)| {
                places.get(at).copied().flatten().map_or(own, |it: usize| names[it].clone())
            };
            let names = Vec::from_iter(own.map(spell));
            return match repeated(&names) {
                Some(name) => {
                    Err(bad_line(first.line(), format!("the header has \"{name}\" twice")))
                }
                None => Ok(Self { names, has_header: true }),
            };
        }
        let stranger = places.iter().position(Option::is_none).map(|index| first.get(index));
        let stranger = Printable::new(stranger.unwrap_or_default());
        let is_in_place = places.iter().zip(0..).all(|(place, at)| place.is_none_or(|it| it == at));
        let refuse = |cause: String| bad_line(first.line(), cause);
        match has_header {
            None if 2 * named >= expected => Err(refuse(format!(
                "it may be a header, since it holds names of columns, but '{stranger}' is none"
            ))
            .with_remedy("has_header", "says whether it is")),
            Some(true) if !is_in_place => Err(refuse(format!(
                "the header has the columns in another order, and '{stranger}' is none of them"
            ))),
            _ if first.len() < expected || places.len() > expected => {
                let found = first.len();
                let error = refuse(format!(
                    "expected {expected} fields, one for each of {}, found {found}",
                    Printable::new(&names.join(", "))
                ));
                Err(match places.len() {
                    ..=1 => error.with_hint("if the line is a title above the header, remove it"),
                    _ => error,
                })
            }
            _ => Ok(Self { names: names.to_vec(), has_header: has_header == Some(true) }),
        }
    }
}

/// Which of the `names` each field is, up to the last field that is filled.
pub(super) fn places_in(row: &Row, names: &[String]) -> Vec<Option<usize>> {
    // People write `Order ID` for what Hive calls `order_id`.
    let exact: foldhash::HashMap<_, _> = names.iter().map(|name| name.trim()).zip(0..).collect();
    let folded = |name: &str| name.to_lowercase().replace([' ', '_', '-'], "");
    let loose: foldhash::HashMap<_, _> = names.iter().map(|name| folded(name)).zip(0..).collect();
    let place = |name: &str| {
        exact
            .get(name.trim())
            .or(loose.get(&folded(name.trim())).filter(|_| !name.is_empty()))
            .copied()
    };
    let filled = (0..row.len()).rposition(|index| !row.get(index).is_empty());
    let fields = row.iter().take(filled.map_or(0, |last| last + 1));
    fields.map(|field| place(&String::from_utf8_lossy(field))).collect()
}

/// Whether a field is a number, a date or a time, which few columns are called.
fn is_figure(field: &[u8]) -> bool {
    field.iter().any(u8::is_ascii_digit)
        && field.iter().all(|byte| byte.is_ascii_digit() || b" +-.,:/".contains(byte))
}

fn default_name(index: usize) -> String {
    format!("_c{index}")
}

fn names_in(header: &Row) -> Result<Vec<String>> {
    if header.len() == 1
        && !header.is_quoted(0)
        && let Some(&other) = header.get(0).iter().find(|byte| CANDIDATES.contains(byte))
    {
        let cause = format!("the header is one field, but holds {:?}", char::from(other));
        return Err(bad_line(header.line(), cause)
            .with_hint("put it in quotes if it is one name")
            .with_remedy("separator", "names another delimiter"));
    }
    let name = |index| match header.is_quoted(index) {
        true => String::from_utf8_lossy(header.get(index)).into(),
        false => String::from_utf8_lossy(header.get(index).trim_ascii()).into(),
    };
    let mut names: Vec<String> = (0..header.len()).map(name).collect();
    // Spreadsheets save columns that once held something, and pandas gives its index no name.
    while names.len() > 1 && names.pop_if(|name| name.is_empty()).is_some() {}
    if names[0].is_empty() {
        names[0] = default_name(0);
    }
    let cause = if names.len() == 1 && header.len() > 2 {
        "only the first field is filled, as in a title above the header".to_owned()
    } else if let Some(index) = names.iter().position(String::is_empty) {
        format!("column {} has no name in the header", index + 1)
    } else if let Some(name) = repeated(&names) {
        format!("the header has the name \"{name}\" twice")
    } else {
        return Ok(names);
    };
    Err(bad_line(header.line(), cause).with_remedy("has_header=no", "reads the line as data"))
}
