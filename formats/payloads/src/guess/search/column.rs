//! What it costs to read one field from every record: the bits of its values, plus surcharges for
//! whatever programs seldom write. The surcharges are in bits for each value.

use super::bits::{self, magnitude};
use super::field::{Field, Number, skip_all};

/// What each field costs, however many records there are.
const FIELD: f64 = 10.0;

/// What is left of each record, or of each item of a list.
pub(crate) type Rests<'a> = Vec<&'a [u8]>;

/// What follows `field` in each of `starts`. The values that were looked at are added to `steps`.
pub fn skip<'a>(field: &Field, starts: &[&'a [u8]], steps: &mut usize) -> Option<Rests<'a>> {
    let is_list = matches!(field, Field::List(..));
    let mut rests = Vec::with_capacity(starts.len());
    for start in starts {
        let rest = field.skip(start);
        *steps += 1 + if is_list { (start.len() - rest.map_or(0, <[u8]>::len)) / 16 } else { 0 };
        rests.push(rest?);
    }
    Some(rests)
}

/// The bits that `field` takes between `starts` and `rests`, unless it is ruled out.
pub fn price(field: &Field, starts: &[&[u8]], rests: &[&[u8]], steps: &mut usize) -> Option<f64> {
    let bits = match field {
        Field::Integer(number) => integers(*number, &numbers(*number, starts)?),
        Field::VLong => {
            let values = numbers(Number::Variable, starts)?;
            let is_long = values.iter().any(|&value| magnitude(value) > 31);
            is_long.then(|| integers(Number::Variable, &values))?
        }
        Field::Float => reals(&numbers(Number::Int, starts)?, 23)?,
        Field::Double => reals(&numbers(Number::Long, starts)?, 52)?,
        Field::Md5 => 128.9 * starts.len() as f64,
        Field::Text(length) | Field::Binary(length) => {
            let lengths = numbers(*length, starts)?;
            let payloads = starts.iter().zip(rests).zip(&lengths).map(|((start, rest), &size)| {
                let end = start.len() - rest.len();
                &start[end - size as usize..end]
            });
            let payloads: Vec<_> = payloads.collect();
            *steps += lengths.iter().sum::<i64>() as usize / 8;
            let is_text = matches!(field, Field::Text(_));
            let contents = if is_text { text(&payloads)? } else { binary(&payloads) };
            let surcharge = if *field == Field::Binary(Number::Variable) { 0.9 } else { 0.25 };
            bits::with_dictionary(&payloads, counts(*length, &lengths)? + contents)
                + surcharge * starts.len() as f64
        }
        Field::List(count, item) | Field::Map(count, item) => list(*count, item, starts, steps)?,
        Field::Raw => return None,
    };
    Some(FIELD + bits)
}

pub fn numbers(number: Number, starts: &[&[u8]]) -> Option<Vec<i64>> {
    let mut values = Vec::with_capacity(starts.len());
    for start in starts {
        values.push(number.read(start)?.0);
    }
    Some(values)
}

/// The bits of lengths or counts, unless they are better taken for plain numbers.
pub fn counts(number: Number, values: &[i64]) -> Option<f64> {
    let (least, most) = (*values.iter().min()?, *values.iter().max()?);
    let surcharge = match (number, least, most) {
        (_, _, 0) | (Number::Boolean | Number::Variable, 1, 1) => return None,
        // A small constant is more often a version.
        (_, 1, 1) => 4.0,
        (Number::Variable, 0, 1) => 3.0,
        (Number::Variable, 2, 2) => 1.0,
        _ => 0.0,
    };
    Some(bits::integers(values) + surcharge * values.len() as f64)
}

fn list(count: Number, item: &[Field], starts: &[&[u8]], steps: &mut usize) -> Option<f64> {
    let mut items = Vec::new();
    for start in starts {
        let (count, mut rest) = count.read_count(start)?;
        for _ in 0..count {
            items.push(rest);
            rest = skip_all(item, rest)?;
        }
    }
    let mut bits = counts(count, &numbers(count, starts)?)? + 0.5 * starts.len() as f64;
    for field in item {
        let rests = skip(field, &items, steps)?;
        bits += price(field, &items, &rests, steps)?;
        items = rests;
    }
    Some(bits)
}

fn integers(number: Number, values: &[i64]) -> f64 {
    let (mut changing, mut size, mut negatives) = (0, 0, 0);
    for &value in values {
        changing |= value ^ values[0];
        size |= value ^ (value >> 63);
        negatives += (value < 0) as usize;
    }
    let is_two_ints = size >> 32 != 0 && size & 0xfff0_0000 == 0;
    let size = magnitude(size);
    let (width, mut surcharge) = match number {
        Number::Boolean => (1, if changing == 0 { 1.5 } else { 0.2 }),
        Number::Byte => (1, if negatives > 0 { 2.5 } else { 1.25 }),
        Number::Variable => (1, if size > 7 { 0.5 } else { 1.3 }),
        Number::Short => (2, 1.0),
        Number::Int => (4, 0.5),
        Number::Long => (8, 0.5),
    };
    if size == 0 && negatives == 0 {
        surcharge += 1.0;
    }
    if width > 1 && !are_times(values) {
        let is_hash = size == 8 * width - 1 && (negatives > 0 || changing >> (size - 2) == 3);
        // A number seldom comes near the limit of its type, unless it is random.
        surcharge += match (number, size) {
            _ if is_hash => 0.25,
            (Number::Long, 45..) => 3.0,
            (Number::Long, 35..) | (Number::Int, 25..) => 0.75,
            _ => 0.0,
        };
        // A byte that never changes below one that does is the start of another field.
        let mut lower_bytes = 0..(64 - changing.leading_zeros()).saturating_sub(1) / 8;
        if is_two_ints || lower_bytes.any(|index| (changing >> (8 * index)) as u8 == 0) {
            surcharge += 6.0;
        }
    }
    let is_text = |value: &i64| {
        value.to_le_bytes()[..width as usize].iter().all(|byte| (b' '..=b'~').contains(byte))
    };
    if width > 1 && values.iter().all(is_text) {
        surcharge += 3.0 * width as f64;
    }
    // With few values, large ones must not come cheap because they are alike.
    bits::integers(values) + surcharge * values.len() as f64 + size as f64 / 4.0
}

/// Whether these are seconds, or thousandths and so on, from 1970 to between 1995 and 2036.
fn are_times(values: &[i64]) -> bool {
    [1, 1_000, 1_000_000, 1_000_000_000].iter().any(|unit| {
        values.iter().all(|value| (800_000_000 * unit..2_100_000_000 * unit).contains(value))
    })
}

/// Floats or doubles, given as their bits, of which the last `fraction` follow the exponent.
fn reals(stored: &[i64], fraction: u32) -> Option<f64> {
    let is_float = fraction == 23;
    let (mut values, mut heads) = (Vec::with_capacity(stored.len()), Vec::new());
    let (mut surcharge, mut odd, mut used) = (0.25 * stored.len() as f64, 0, 0);
    for &bits in stored {
        let value = match is_float {
            true => f32::from_bits(bits as u32) as f64,
            false => f64::from_bits(bits as u64),
        };
        if bits != 0 && value.is_finite() {
            let exponent = value.abs().log2().abs();
            surcharge += ((exponent - 20.0) / 4.0).clamp(0.0, 12.0);
            odd += (exponent > 70.0) as usize;
        } else if bits != 0 {
            // Small negative integers look like NaN, but not like Java's.
            odd += (bits.trailing_zeros() < fraction - 1) as usize;
        }
        if 4 * odd > stored.len() {
            return None;
        }
        used |= bits;
        values.push(value);
        heads.push(bits >> fraction);
    }
    if used == 0 || 4 * odd > stored.iter().filter(|&&bits| bits != 0).count() {
        return None;
    }
    // The codes for integers would not see that the signs share their exponents.
    let exponent_mask = if is_float { 0xff } else { 0x7ff };
    let negatives = heads.iter().filter(|&&head| head < 0).count() as u32;
    let signs = bits::classes(&[negatives, stored.len() as u32 - negatives]);
    heads.iter_mut().for_each(|head| *head &= exponent_mask);
    heads.retain(|&exponent| exponent != 0);
    let zeros = bits::classes(&[heads.len() as u32, (stored.len() - heads.len()) as u32]);
    let digits = fraction.saturating_sub(used.trailing_zeros()) as f64 * heads.len() as f64;
    let binary = bits::with_dictionary(stored, signs + zeros + bits::integers(&heads) + digits);
    let decimal = decimals(&values, is_float).map_or(f64::MAX, |whole| bits::integers(&whole));
    Some(binary.min(decimal).min(bits::integers(stored)) + surcharge)
}

/// The values as whole numbers, if they have only a few decimal places, as prices do.
fn decimals(values: &[f64], is_float: bool) -> Option<Vec<i64>> {
    [1.0, 1e1, 1e2, 1e3, 1e4, 1e6].iter().find_map(|scale| {
        let whole = values.iter().map(|&value| {
            let whole = (value * scale).round();
            let back = if is_float { (whole / scale) as f32 as f64 } else { whole / scale };
            ((back - value).abs() <= value.abs() * 1e-15 && whole.abs() < 1e13)
                .then_some(whole as i64)
        });
        whole.collect()
    })
}

/// Bytes seldom are readable by chance, so text is priced lower than it could be compressed.
fn text(payloads: &[&[u8]]) -> Option<f64> {
    let (mut bits, mut odd, mut filled, mut previous) = (0.0, 0, 0, &[][..]);
    for &payload in payloads.iter().filter(|payload| !payload.is_empty()) {
        filled += 1;
        let is_control = |&byte: &u8| byte < b' ' && !matches!(byte, b'\t' | b'\n' | b'\r');
        if payload.iter().any(is_control) || !is_unicode(payload) {
            odd += 1;
            bits += 10.0 * payload.len() as f64;
            continue;
        }
        let same = payload.iter().zip(previous).filter(|(ours, theirs)| ours == theirs).count();
        bits += 3.0 * payload.len() as f64 - 2.5 * same as f64;
        previous = payload;
    }
    (4 * odd <= filled).then_some(bits)
}

/// Whether this is UTF-8, but for the surrogates that `writeUTF` stores.
fn is_unicode(payload: &[u8]) -> bool {
    str::from_utf8(payload).err().is_none_or(|error| {
        matches!(payload[error.valid_up_to()..], [0xed, 0xa0..=0xaf, _, 0xed, ..])
    })
}

fn binary(payloads: &[&[u8]]) -> f64 {
    let prices = bits::byte_prices(payloads);
    let bytes = payloads.iter().copied().flatten();
    let (plain, coded) = bytes.fold((0.0_f64, 400.0), |(plain, coded), &byte| {
        (plain + 8.0, coded + prices[byte as usize])
    });
    plain.min(coded)
}
