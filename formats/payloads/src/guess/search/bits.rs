//! How many bits it takes to write down a column of values, by the best of a few simple codes.

/// A column with more different values than this is not coded by a dictionary.
const DICTIONARY_SIZE: usize = 20;

/// The bits of a number without its sign.
pub fn magnitude(value: i64) -> u32 {
    64 - (value ^ (value >> 63)).leading_zeros()
}

/// The bits that say which class each value is in, and that name the classes.
pub fn classes(counts: &[u32]) -> f64 {
    let (mut total, mut bits) = (0.0, 0.0);
    for &count in counts {
        if count > 0 {
            total += count as f64;
            bits += 3.0 - count as f64 * (count as f64).log2();
        }
    }
    if total > 0.0 { bits + total * total.log2() } else { 0.0 }
}

/// `plain` bits, or fewer if the values repeat so that each can be spelled out just once.
pub fn with_dictionary<T: PartialEq>(values: &[T], plain: f64) -> f64 {
    let (mut seen, mut counts) = (Vec::new(), [0; DICTIONARY_SIZE]);
    for value in values {
        let index = seen.iter().position(|&known| known == value).unwrap_or(seen.len());
        if index == DICTIONARY_SIZE {
            return plain;
        } else if index == seen.len() {
            seen.push(value);
        }
        counts[index] += 1;
    }
    plain.min(classes(&counts[..seen.len()]) + plain * seen.len() as f64 / values.len() as f64)
}

/// Integers that lie in a narrow range, are mostly small, follow each other closely or repeat.
pub fn integers(values: &[i64]) -> f64 {
    let Some(&first) = values.first() else { return 0.0 };
    let (mut least, mut most, mut previous) = (first, first, 0);
    let (mut sizes, mut steps) = (BySize::new(), BySize::new());
    for &value in values {
        if value < least {
            least = value;
        } else if value > most {
            most = value;
        }
        sizes.add(value);
        steps.add(value.wrapping_sub(previous));
        previous = value;
    }
    let each = (most.abs_diff(least) as f64 + 1.0).log2();
    let in_range = each * values.len() as f64 + magnitude(least) as f64 + 6.0;
    with_dictionary(values, in_range.min(sizes.bits())).min(steps.bits() + 4.0)
}

/// Codes each integer by its sign and number of digits, and then the digits.
struct BySize {
    counts: [u32; 128],
    digits: u64,
    largest: usize,
}

impl BySize {
    fn new() -> Self {
        Self { counts: [0; 128], digits: 0, largest: 0 }
    }

    fn add(&mut self, value: i64) {
        let size = magnitude(value) as usize;
        self.counts[2 * size + (value < 0) as usize] += 1;
        self.digits += (size - (size > 0) as usize) as u64;
        if size > self.largest {
            self.largest = size;
        }
    }

    fn bits(&self) -> f64 {
        classes(&self.counts[..2 * self.largest + 2]) + self.digits as f64
    }
}

/// The bits of each byte value, by how often it occurs in `pieces`.
pub fn byte_prices(pieces: &[&[u8]]) -> [f64; 256] {
    // Starting every count above zero keeps a few random bytes from looking cheap.
    let mut counts = [2.0_f64; 256];
    pieces.iter().copied().flatten().for_each(|&byte| counts[byte as usize] += 1.0);
    let total: f64 = counts.iter().sum();
    counts.map(|count| (total / count).log2())
}
