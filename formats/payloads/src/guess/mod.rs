//! Type expressions for values whose class is lost.

mod search;
mod sqoop;

use seqmill_core::Limits;
use seqmill_schema::extension::Ignore;
use seqmill_schema::{Input, Type};
use seqmill_writable::{Bytes, Framing, Writable};

use crate::Suggestion;
use crate::wire::{self, Wire};
use search::{Field, ends_in_raw, shorten_runs, spell};

/// How far into a value a MapWritable is looked for, where no field is known to end.
const MOST_BYTES_BEFORE_MAP: usize = 64;
/// The values on which the place of a MapWritable is tried.
const MAP_SAMPLE: usize = 256;
/// Each MapWritable costs a search of what follows it.
const MOST_MAPS: usize = 4;

/// The likeliest type expression for some serialized values. It is advice for a person.
///
/// ```
/// use seqmill_payloads::Guess;
///
/// let values: [&[u8]; 3] = [b"\0\0\0\x07\x03red", b"\0\0\x01\x02\x05green", b"\0\0\0\x2a\x04blue"];
/// assert_eq!(Guess::for_values("com.example.Paint", &values).expression, "int,text");
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Guess {
    /// An expression that reads each of the values exactly.
    pub expression: String,
    /// Whether it explains every byte. If not, its last field is `raw`.
    pub is_complete: bool,
    /// Expressions that explain the values nearly as well, the likelier first.
    pub alternatives: Vec<Alternative>,
}

/// Another reading of some of the fields of a [`Guess`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Alternative {
    /// The whole expression.
    pub expression: String,
    /// The position of the first field that differs, counted from 0.
    pub position: usize,
    /// The fields of the guess that it replaces, such as `long`.
    pub replaced: String,
    /// What it has in their place, such as `int,int`.
    pub replacement: String,
}

impl Guess {
    /// Searches for the layout of `values`, whose header names `class`.
    ///
    /// A few dozen values are searched, and the others check the result. The search takes a limited
    /// number of steps, so the same values always give the same guess.
    pub fn for_values(class: &str, values: &[&[u8]]) -> Self {
        if values.iter().all(|value| value.is_empty()) {
            return Self::alone("null", true);
        } else if let Some(known) = by_signature(class, values) {
            return Self::alone(known, true);
        }
        match payloads(values).filter(|_| class == Bytes::CLASS) {
            Some(payloads) if payloads.iter().all(|payload| payload.is_empty()) => {
                Self::alone("bytes", true)
            }
            Some(payloads) => Self::for_fields(&payloads).inside_bytes(),
            None => Self::for_fields(values),
        }
    }

    fn alone(expression: &str, is_complete: bool) -> Self {
        Self { expression: expression.to_owned(), is_complete, alternatives: Vec::new() }
    }

    fn for_fields(values: &[&[u8]]) -> Self {
        match sqoop::columns(values).filter(|columns| reads_all(columns, values)) {
            Some(columns) => Self::alone(&columns, true),
            None => Self::by_search(values, MOST_MAPS),
        }
    }

    fn by_search(values: &[&[u8]], most_maps: usize) -> Self {
        let mut layouts = search::layouts(values);
        layouts.retain(|fields| reads_all(&spell(fields), values));
        let Some((best, others)) = layouts.split_first() else { return Self::alone("raw", false) };
        let around_map = (most_maps > 0).then(|| Self::around_map(best, values, most_maps - 1));
        around_map.flatten().unwrap_or_else(|| Self {
            alternatives: others.iter().map(|other| Alternative::new(best, other)).collect(),
            ..Self::alone(&spell_with_payloads(best, values), !ends_in_raw(best))
        })
    }

    /// The layout with a MapWritable, if one starts where some of `fields` end, or at a fixed place.
    fn around_map(fields: &[Field], values: &[&[u8]], most_maps: usize) -> Option<Self> {
        let map: Type = "mapwritable".parse().ok()?;
        // What comes before the map and what after it, given the fields and then the bytes to pass.
        let cut = |values: &[&[u8]], (count, bytes): (usize, usize)| {
            let ends = values.iter().map(|&value| {
                let rest = fields[..count]
                    .iter()
                    .try_fold(value, |rest, field| field.skip(rest))?
                    .get(bytes..)?;
                let mut input = Input::new(rest, &Limits::default());
                map.read(&mut input, &mut Ignore).ok()?;
                Some([rest.len(), input.bytes.len()].map(|left| value.len() - left))
            });
            let spans = ends.collect::<Option<Vec<_>>>()?;
            // Small numbers and zeros often read as a map without entries.
            let has_entries = |(value, &[start, end]): (&&[u8], &[usize; 2])| {
                let mut json = Vec::new();
                map.write_json(&value[start..end], &Limits::default(), &mut json).is_ok()
                    && json != b"{}"
            };
            values.iter().zip(&spans).any(has_entries).then_some(spans)
        };
        let places = (0..fields.len().min(MOST_BYTES_BEFORE_MAP)).map(|count| (count, 0));
        let spans = (places.chain((1..=MOST_BYTES_BEFORE_MAP).map(|bytes| (0, bytes))))
            .filter(|&place| cut(&values[..values.len().min(MAP_SAMPLE)], place).is_some())
            .find_map(|place| cut(values, place))?;
        let (before, after): (Vec<_>, Vec<_>) = (values.iter().zip(spans))
            .map(|(value, [start, end])| (&value[..start], &value[end..]))
            .unzip();
        let [before, after] = [(before, 0), (after, most_maps)].map(|(parts, most_maps)| {
            parts.iter().any(|part| !part.is_empty()).then(|| Self::by_search(&parts, most_maps))
        });
        let is_complete = after.as_ref().is_none_or(|after| after.is_complete);
        let parts = [before, Some(Self::alone("mapwritable", true)), after].into_iter().flatten();
        let expression = parts.map(|part| part.expression).collect::<Vec<_>>().join(",");
        reads_all(&expression, values).then(|| Self::alone(&expression, is_complete))
    }

    /// The same guess for values that are each in a BytesWritable.
    fn inside_bytes(mut self) -> Self {
        let others = self.alternatives.iter_mut().map(|other| &mut other.expression);
        for expression in others.chain([&mut self.expression]) {
            let alone = format!("bytes<{expression}>");
            *expression = if alone.parse::<Type>().is_ok() {
                alone
            } else {
                format!("bytes<struct<{expression}>>")
            };
        }
        self
    }
}

impl Alternative {
    fn new(best: &[Field], other: &[Field]) -> Self {
        let position = best.iter().zip(other).take_while(|(a, b)| a == b).count();
        let (ours, theirs) = (&best[position..], &other[position..]);
        let same = ours.iter().rev().zip(theirs.iter().rev()).take_while(|(a, b)| a == b).count();
        let [replaced, replacement] = [ours, theirs].map(|rest| spell(&rest[..rest.len() - same]));
        // A run that is shortened counts as one field.
        let through: Vec<_> = best.iter().take(position + 1).map(Field::to_string).collect();
        let position = shorten_runs(&through).len().saturating_sub(1).min(position);
        Self { expression: spell(other), position, replaced, replacement }
    }
}

fn reads_all(expression: &str, values: &[&[u8]]) -> bool {
    let Ok(ty) = expression.parse::<Type>() else { return false };
    values.iter().all(|value| ty.visit(value, &Limits::default(), &mut Ignore).is_ok())
}

fn by_signature(class: &str, values: &[&[u8]]) -> Option<&'static str> {
    let suggested = Suggestion::for_value(class, values.first()?).map(|found| found.expression);
    let protobuf = || are_messages(&payloads(values)?).then_some("bytes<protobuf>");
    let fits = |expression: &&str| reads_all(expression, values);
    suggested.filter(fits).or_else(|| protobuf().filter(fits))
}

/// What each value holds behind a length of four bytes.
fn payloads<'a>(values: &[&'a [u8]]) -> Option<Vec<&'a [u8]>> {
    values.iter().map(|value| Framing::I32.payload(value).ok()).collect()
}

/// Protobuf has no signature, but its writers give fields of small numbers in order, and few other
/// bytes parse as such.
fn are_messages(payloads: &[&[u8]]) -> bool {
    const LAST_LIKELY_NUMBER: u32 = 2047;
    let is_message = |payload: &&[u8]| {
        let mut fields = Vec::new();
        wire::collect(payload, &mut Input::new(&[], &Limits::default()), &mut fields).is_ok()
            && fields.is_sorted_by_key(|(number, _)| *number)
            && fields.iter().all(|(number, value)| {
                *number <= LAST_LIKELY_NUMBER && !matches!(value, Wire::Group(_))
            })
    };
    payloads.iter().any(|payload| payload.len() > 2) && payloads.iter().all(is_message)
}

/// Spells a layout, and names the known formats that its fields of bytes hold.
fn spell_with_payloads(fields: &[Field], values: &[&[u8]]) -> String {
    let mut rests = values.to_vec();
    let names = fields.iter().map(|field| {
        let column = rests.iter_mut().filter_map(|rest| {
            let size = rest.len() - field.skip(rest)?.len();
            rest.split_off(..size)
        });
        let (column, name) = (column.collect::<Vec<_>>(), field.to_string());
        let payload = (name == "bytes").then(|| by_signature(Bytes::CLASS, &column)).flatten();
        payload.filter(|known| known.starts_with("bytes<")).map_or(name, String::from)
    });
    shorten_runs(&names.collect::<Vec<_>>()).join(",")
}
