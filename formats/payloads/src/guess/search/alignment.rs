//! Tells early that a field of varying size was misread.
//!
//! What follows a true field seldom depends on that field's size. After a misread one, the records
//! in which it was long stand at another part of the layout than those in which it was short.

/// How many of the following bytes are compared.
const LOOKAHEAD: usize = 8;
/// The bits that a field's size may tell about one following byte by chance, and about all.
const CHANCE: (f64, f64) = (14.0, 42.0);
/// The standard deviations by which sizes may correlate by chance.
const CHANCE_CORRELATION: f64 = 3.8;

/// Whether `rests` look alike, however far each is from its start.
pub fn is_aligned(starts: &[&[u8]], rests: &[&[u8]]) -> bool {
    let sizes: Vec<_> = starts.iter().zip(rests).map(|(a, b)| a.len() - b.len()).collect();
    let (Some(&least), Some(&most)) = (sizes.iter().min(), sizes.iter().max()) else { return true };
    let mean = sizes.iter().sum::<usize>() / sizes.len();
    least == most
        || !correlate(&sizes, rests)
            && !differ(&sizes, least, rests)
            && !differ(&sizes, mean, rests)
}

fn correlate(sizes: &[usize], rests: &[&[u8]]) -> bool {
    let count = sizes.len() as f64;
    let (mut x, mut y, mut xx, mut yy, mut xy) = (0.0, 0.0, 0.0, 0.0, 0.0);
    for (&size, rest) in sizes.iter().zip(rests) {
        let (size, left) = (size as f64, rest.len() as f64);
        (x, y) = (x + size, y + left);
        (xx, yy, xy) = (xx + size * size, yy + left * left, xy + size * left);
    }
    let (covariance, spread) = (xy - x * y / count, (xx - x * x / count) * (yy - y * y / count));
    // The items of one list are not independent, so many of them prove no more than a few dozen.
    covariance.powi(2) * count.min(64.0) > CHANCE_CORRELATION.powi(2) * spread.max(1.0)
}

/// Whether other kinds of bytes follow the fields of up to `limit` bytes than the longer ones.
fn differ(sizes: &[usize], limit: usize, rests: &[&[u8]]) -> bool {
    let mut sum = 0.0;
    (0..LOOKAHEAD).any(|offset| {
        let mut counts = [[0.0; 5]; 2];
        for index in 0..sizes.len() {
            let kind = match rests[index].get(offset) {
                None => 0,
                Some(0) => 1,
                Some(1..=31) => 2,
                Some(32..=127) => 3,
                Some(_) => 4,
            };
            counts[(sizes[index] > limit) as usize][kind] += 1.0;
        }
        let [short, long] = counts;
        let both = std::array::from_fn(|kind| short[kind] + long[kind]);
        let told = entropy(both) - entropy(short) - entropy(long);
        sum += told;
        told > CHANCE.0 || sum > CHANCE.1
    })
}

fn entropy(counts: [f64; 5]) -> f64 {
    let total: f64 = counts.iter().sum();
    counts.iter().filter(|&&count| count > 0.0).map(|count| count * (total / count).log2()).sum()
}
