//! The search for fields, from left to right in all records at once.
//!
//! A place is an offset in each record. Places are visited in the order of the bytes before them,
//! and each keeps the cheapest ways to reach it. A place is dropped if several earlier ones saved
//! more bits over reading their bytes as noise, or if its last fields cost more than noise.
//! The item of a list is found by the same search,
//! run on the lists' first items.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::alignment::is_aligned;
use super::bits::byte_prices;
use super::column::{self, Rests};
use super::field::{Field, Number, skip_all};

const PLAIN_FIELDS: [Field; 15] = [
    Field::Integer(Number::Boolean),
    Field::Integer(Number::Byte),
    Field::Integer(Number::Short),
    Field::Integer(Number::Int),
    Field::Integer(Number::Long),
    Field::Integer(Number::Variable),
    Field::VLong,
    Field::Float,
    Field::Double,
    Field::Md5,
    Field::Text(Number::Variable),
    Field::Text(Number::Short),
    Field::Text(Number::Int),
    Field::Binary(Number::Int),
    Field::Binary(Number::Variable),
];

/// The most fields in a record, in an item of its lists, and so on.
const MOST_FIELDS: [usize; 4] = [200, 6, 4, 3];
/// A better place may be ahead in some records. It takes this many times more of those to drop one.
const CROWD: usize = 8;
/// How many ways to each place are kept.
const WAYS: usize = 4;

/// Some fields, and the bits that the sample takes when it is read by them.
#[derive(Clone, Default)]
pub(crate) struct Way {
    pub bits: f64,
    pub fields: Vec<Field>,
}

struct Place<'a> {
    rests: Rests<'a>,
    /// The cheapest comes first.
    ways: Vec<Way>,
    /// The bits of the cheapest way, and of all that follows as noise.
    total: f64,
    /// The lowest total on the way here. True fields seldom cost more than noise does.
    lowest: f64,
}

impl Place<'_> {
    fn is_before(&self, other: &Self) -> bool {
        self.rests.iter().zip(&other.rests).all(|(ours, theirs)| ours.len() >= theirs.len())
    }
}

pub(crate) struct Beam<'a> {
    /// The records, which lie one after another in `bytes`.
    records: Rests<'a>,
    bytes: &'a [u8],
    /// The bits of all bytes before each offset, read as noise.
    noise: Vec<f64>,
    width: usize,
    /// Whether it passes over what is usually, but not always, a misreading.
    is_strict: bool,
    pub steps: usize,
    budget: usize,
}

impl<'a> Beam<'a> {
    pub fn new(
        bytes: &'a [u8],
        records: Rests<'a>,
        (width, is_strict): (usize, bool),
        budget: usize,
    ) -> Self {
        let (prices, mut sum) = (byte_prices(&records), 0.0);
        let sums = bytes.iter().map(|&byte| {
            sum += prices[byte as usize] + 0.3;
            sum
        });
        let noise = [0.0].into_iter().chain(sums).collect();
        Self { records, bytes, noise, width, is_strict, steps: bytes.len() / 4, budget }
    }

    /// Layouts that read the records to their ends, the cheapest first.
    pub fn layouts(&mut self) -> Vec<Way> {
        let mut layouts = Vec::new();
        for Place { rests, mut ways, .. } in self.explore(self.records.clone(), 0) {
            if !is_end(&rests) {
                ways.truncate(1);
                ways[0].bits += self.noise_in(&rests) + 12.0 * rests.len() as f64 + 40.0;
                ways[0].fields.push(Field::Raw);
            }
            layouts.extend(ways);
        }
        layouts.sort_by(|a, b| a.bits.total_cmp(&b.bits));
        layouts
    }

    fn noise_in(&self, rests: &[&[u8]]) -> f64 {
        let mut bits = 0.0;
        for rest in rests {
            let start = self.offset(rest);
            bits += self.noise[start + rest.len()] - self.noise[start];
        }
        bits
    }

    /// The places worth visiting after `starts`, which lie inside `depth` lists.
    fn explore(&mut self, starts: Rests<'a>, depth: usize) -> Vec<Place<'a>> {
        let width = if depth == 0 { self.width } else { self.width.min(4) };
        let slack = self.width as f64 * (10.0 + starts.len() as f64 / 4.0);
        let total = self.noise_in(&starts);
        let start = Place { rests: starts, ways: vec![Way::default()], total, lowest: total };
        let (mut ahead, mut visited) = (BTreeMap::from([(key(&start.rests), start)]), Vec::new());
        while let Some((_, place)) = ahead.pop_last() {
            let better = || visited.iter().filter(|other: &&Place<'_>| other.total <= place.total);
            self.steps += visited.len() / 4;
            let is_promising = better().nth(CROWD * width).is_none()
                && better().filter(|other| other.is_before(&place)).nth(width - 1).is_none();
            let fields = place.ways[0].fields.len();
            if is_promising && fields < MOST_FIELDS[depth] {
                for (field, bits, rests) in self.next_fields(&place, depth) {
                    let total = place.ways[0].bits + bits + self.noise_in(&rests);
                    if total > place.lowest + slack && !is_end(&rests) {
                        continue;
                    }
                    let (lowest, ways) = (place.lowest.min(total), Vec::new());
                    let next =
                        ahead.entry(key(&rests)).or_insert(Place { rests, ways, total, lowest });
                    (next.total, next.lowest) = (next.total.min(total), next.lowest.min(lowest));
                    self.steps += next.rests.len() + fields;
                    extend(&mut next.ways, &place.ways, &field, bits);
                }
            }
            if is_promising || is_end(&place.rests) || (depth > 0 && fields == 1) {
                visited.push(place);
            }
        }
        visited
    }

    /// Each field that may start at `starts`, with its bits and what follows it.
    fn next_fields(&mut self, place: &Place<'a>, depth: usize) -> Vec<(Field, f64, Rests<'a>)> {
        let starts = &place.rests[..];
        let mut found: Vec<_> =
            PLAIN_FIELDS.into_iter().filter_map(|field| self.read(field, starts)).collect();
        // The last steps are kept for plain fields, which may yet reach the end.
        if depth + 1 == MOST_FIELDS.len() || depth == 0 && self.steps > self.budget / 4 * 3 {
            return found;
        }
        for count in [Number::Int, Number::Boolean, Number::Variable] {
            let is_text =
                |found: &(Field, _, _)| found.0 == Field::Text(count) && are_words(starts, count);
            let Some(firsts) = first_items(count, starts, self.is_strict) else { continue };
            // A list of texts passes for one text if their lengths are printable.
            let text = Field::Text(Number::Variable);
            if self.is_inside_number(place)
                || found.iter().any(is_text) && self.read(text, &firsts).is_none()
            {
                continue;
            }
            // What only looks like a list must leave steps for the fields after it.
            let budget = self.budget;
            self.budget = self.steps + budget.saturating_sub(self.steps) / 6;
            let places = self.explore(firsts, depth + 1);
            self.budget = budget;
            for place in places {
                let items = place.ways.into_iter().filter(|way| !way.fields.is_empty());
                let mut lists = items.map(|way| Field::List(count, Rc::from(way.fields)));
                found.extend(lists.find_map(|list| self.read(list, starts)));
            }
        }
        found
    }

    /// Whether a place follows only the leading zeros of a number.
    fn is_inside_number(&self, place: &Place<'_>) -> bool {
        use Number::{Boolean, Byte, Short};
        matches!(place.ways[0].fields.last(), Some(Field::Integer(Boolean | Byte | Short)))
            && place.rests.iter().all(|rest| self.bytes[self.offset(rest) - 1] == 0)
    }

    fn offset(&self, rest: &[u8]) -> usize {
        rest.as_ptr().addr() - self.bytes.as_ptr().addr()
    }

    fn read(&mut self, field: Field, starts: &[&'a [u8]]) -> Option<(Field, f64, Rests<'a>)> {
        if self.steps > self.budget {
            return None;
        }
        let rests = column::skip(&field, starts, &mut self.steps)?;
        if self.is_strict && !is_aligned(starts, &rests) {
            return None;
        }
        let bits = column::price(&field, starts, &rests, &mut self.steps)?;
        match field {
            Field::List(count, entry) if is_map(count, &entry, starts) => {
                Some((Field::Map(count, entry), bits, rests))
            }
            other => Some((other, bits, rests)),
        }
    }
}

fn is_end(rests: &[&[u8]]) -> bool {
    rests.iter().all(|rest| rest.is_empty())
}

/// Whether texts are too long to be readable by chance.
fn are_words(starts: &[&[u8]], length: Number) -> bool {
    let lengths = starts.iter().filter_map(|start| length.read_count(start));
    lengths.map(|(length, _)| length).sum::<usize>() >= starts.len().max(8)
}

/// Tells places apart, and orders them by the bytes that are left.
fn key(rests: &[&[u8]]) -> (usize, u64) {
    let (mut left, mut hash) = (0, 0_u64);
    for rest in rests {
        left += rest.len();
        hash = (hash.rotate_left(23) ^ rest.len() as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    }
    (left, hash)
}

/// Adds to `ways` those of `before` that are cheap enough with one more field.
fn extend(ways: &mut Vec<Way>, before: &[Way], field: &Field, bits: f64) {
    for way in before {
        let bits = way.bits + bits;
        let rank = ways.partition_point(|other| other.bits <= bits);
        if rank < WAYS {
            let fields = way.fields.iter().chain([field]).cloned().collect();
            ways.insert(rank, Way { bits, fields });
            ways.truncate(WAYS);
        }
    }
}

/// Where the lists that are not empty have their first items, if `starts` can be lists.
fn first_items<'a>(count: Number, starts: &[&'a [u8]], is_strict: bool) -> Option<Rests<'a>> {
    let (mut firsts, mut counts) = (Vec::new(), Vec::new());
    for start in starts {
        let (count, rest) = count.read_count(start)?;
        firsts.extend((count > 0).then_some(rest));
        counts.push(count as i64);
    }
    let is_optional = count == Number::Variable && counts.iter().all(|&count| count < 2);
    let are_letters =
        is_strict && count == Number::Variable && counts.iter().all(|&count| count >= 32);
    (!is_optional && !are_letters && column::counts(count, &counts).is_some()).then_some(firsts)
}

/// Whether the lists hold pairs that start with text, and no list has the same text twice.
fn is_map(count: Number, entry: &[Field], starts: &[&[u8]]) -> bool {
    let [key @ Field::Text(_), _] = entry else { return false };
    let has_distinct_keys = |start| {
        let (count, mut rest) = count.read_count(start)?;
        let mut keys = std::collections::HashSet::new();
        for _ in 0..count {
            keys.insert(&rest[..rest.len() - key.skip(rest)?.len()]).then_some(())?;
            rest = skip_all(entry, rest)?;
        }
        Some(())
    };
    count != Number::Boolean && starts.iter().all(|start| has_distinct_keys(start).is_some())
}
