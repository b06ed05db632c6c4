//! Recognises the rows of Sqoop, in which a flag for null comes before every column.

use seqmill_writable::Framing;

/// The rows that are searched. The caller checks the result on all.
const SAMPLE: usize = 256;
/// The most columns that are tried in all, which also bounds the depth of the search.
const BUDGET: usize = 1000;
/// Columns of the common types could be chance, unless there are so many of them and of the rows.
const FEWEST_COLUMNS: usize = 3;
const FEWEST_ROWS: usize = 8;

/// The size of the value at the start of some bytes, if it is a lifelike one of its type.
type Measure = fn(&[u8]) -> Option<usize>;

/// The types that few bytes fit by chance come first.
const TYPES: [(&str, Measure); 10] = [
    ("decimal", |bytes| match (int(bytes)?, bytes.get(4..)?) {
        (0..=38, [1, ..]) => Some(13),
        (0..=38, [0, digits @ ..]) => {
            let (digits, size) = framed(Framing::VInt, digits)?;
            (digits.len() > 18 && digits[1..].iter().all(u8::is_ascii_digit)).then_some(5 + size)
        }
        _ => None,
    }),
    ("timestamp", |bytes| {
        let (fraction, nanos) = (millis(bytes)?.rem_euclid(1000), int(bytes.get(8..)?)?);
        let agrees = fraction == 0 || fraction == i64::from(nanos / 1_000_000);
        (agrees && (0..1_000_000_000).contains(&nanos)).then_some(12)
    }),
    ("string", |bytes| {
        let (text, size) = framed(Framing::VInt, bytes)?;
        let is_odd = |character: char| character.is_control() && !character.is_whitespace();
        (!str::from_utf8(text).ok()?.contains(is_odd)).then_some(size)
    }),
    ("date", |bytes| (millis(bytes)? % (15 * 60 * 1000) == 0).then_some(8)),
    ("double", |bytes| is_lifelike(f64::from_be_bytes(*bytes.first_chunk()?)).then_some(8)),
    ("float", |bytes| is_lifelike(f32::from_be_bytes(*bytes.first_chunk()?).into()).then_some(4)),
    ("int", |_| Some(4)),
    ("bigint", |_| Some(8)),
    ("boolean", |bytes| (*bytes.first()? <= 1).then_some(1)),
    ("binary", |bytes| Some(framed(Framing::I32, bytes)?.1)),
];

/// The type expression of rows that Sqoop seems to have written.
pub(super) fn columns(rows: &[&[u8]]) -> Option<String> {
    let sample: Vec<_> = rows.iter().copied().step_by(rows.len().div_ceil(SAMPLE).max(1)).collect();
    let mut types = search(&sample, &mut { BUDGET })?;
    types.reverse();
    let is_telling =
        types.len() > 1 && types.iter().any(|&name| matches!(name, "decimal" | "timestamp"));
    let columns: Vec<_> =
        types.iter().enumerate().map(|(index, name)| format!("_{index} {name}")).collect();
    (is_telling || (types.len() >= FEWEST_COLUMNS && rows.len() >= FEWEST_ROWS))
        .then(|| format!("sqoop<{}>", columns.join(",")))
}

/// The types of the columns that fill `rows` exactly, the last first.
fn search(rows: &[&[u8]], budget: &mut usize) -> Option<Vec<&'static str>> {
    if rows.iter().all(|row| row.is_empty()) {
        return Some(Vec::new());
    }
    *budget = budget.checked_sub(1)?;
    let is_always_null = rows.iter().all(|row| row.first() == Some(&1));
    TYPES.iter().filter(|(name, _)| !is_always_null || *name == "string").find_map(
        |&(name, measure)| {
            // Zeros alone are more likely the start of a wider number.
            let mut says_something = is_always_null;
            let rests = rows.iter().map(|row| match row {
                [1, rest @ ..] => Some(rest),
                [0, stored @ ..] => {
                    let (value, rest) = stored.split_at_checked(measure(stored)?)?;
                    says_something |= value.iter().any(|&byte| byte != 0);
                    Some(rest)
                }
                _ => None,
            });
            let rests = rests.collect::<Option<Vec<_>>>()?;
            let mut types = says_something.then(|| search(&rests, budget))??;
            types.push(name);
            Some(types)
        },
    )
}

fn int(bytes: &[u8]) -> Option<i32> {
    bytes.first_chunk().copied().map(i32::from_be_bytes)
}

/// A time from 1900 to 2200 that is not within days of 1970, where small numbers lie.
fn millis(bytes: &[u8]) -> Option<i64> {
    let millis = i64::from_be_bytes(*bytes.first_chunk()?);
    ((-2_208_988_800_000..7_258_118_400_000).contains(&millis) && millis.abs() > 1_000_000_000)
        .then_some(millis)
}

/// The bytes behind a length, and their size with it.
fn framed(framing: Framing, bytes: &[u8]) -> Option<(&[u8], usize)> {
    let mut rest = bytes;
    let payload = framing.read(&mut rest).ok()?;
    Some((payload, bytes.len() - rest.len()))
}

fn is_lifelike(number: f64) -> bool {
    number == 0.0 || (1e-9..1e15).contains(&number.abs())
}
