//! Random layouts, and records of them with lifelike values.

use fastrand::Rng;

/// Appends a field's value for the record with this index.
type Write = Box<dyn Fn(&mut Rng, i64, &mut Vec<u8>)>;

/// Records, the expression that they were written by, and where each of their fields ends.
pub struct Sample {
    pub expression: String,
    pub records: Vec<Vec<u8>>,
    pub ends: Vec<Vec<usize>>,
}

/// Some hundred records of 2 to 8 fields.
pub fn sample(seed: u64) -> Sample {
    let rng = &mut Rng::with_seed(seed);
    let (names, fields): (Vec<_>, Vec<_>) = (0..rng.usize(2..=8)).map(|_| field(rng, 0)).unzip();
    let (mut records, mut ends) = (Vec::new(), Vec::new());
    for index in 0..rng.i64(50..300) {
        let mut record = Vec::new();
        let write = |field: &Write| {
            field(rng, index, &mut record);
            record.len()
        };
        ends.push(fields.iter().map(write).collect());
        records.push(record);
    }
    Sample { expression: names.join(","), records, ends }
}

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

/// Writes a number in `width` bytes, or as a vint if that is 0.
fn put(width: usize, value: i64, out: &mut Vec<u8>) {
    if width > 0 {
        out.extend(&value.to_be_bytes()[8 - width..]);
    } else if (-112..=127).contains(&value) {
        out.push(value as u8);
    } else {
        let (digits, base) = if value < 0 { (!value, -120) } else { (value, -112) };
        let size = 8 - digits.leading_zeros() as usize / 8;
        out.push((base - size as i32) as u8);
        put(size, digits, out);
    }
}

fn field(rng: &mut Rng, depth: usize) -> (String, Write) {
    if depth >= 2 || rng.usize(..100) >= [30, 20][depth] {
        return scalar(rng);
    }
    let (width, prefix) = pick(rng, &[(4, ""), (4, ""), (0, "v")]);
    let (least, most) = pick(rng, &[(0, 3), (0, 5), (1, 4), (0, 8), (1, 12), (3, 3)]);
    let (name, item) = match rng.usize(..8) {
        0 | 1 => {
            let ((name, value), share) = (field(rng, depth + 1), pick(rng, &[0.1, 0.5, 0.7, 0.9]));
            let write = move |rng: &mut Rng, index, out: &mut Vec<u8>| {
                let is_present = rng.f64() < share;
                out.push(is_present.into());
                if is_present {
                    value(rng, index, out);
                }
            };
            return (format!("optional<{name}>"), Box::new(write));
        }
        2 => {
            let key = if rng.usize(..4) == 0 { integer(rng, "int", 4, 32) } else { text(rng) };
            let value = field(rng, depth + 1);
            (format!("{prefix}map<{},{}>", key.0, value.0), vec![key.1, value.1])
        }
        3 | 4 => {
            let (names, item): (Vec<_>, _) =
                (0..rng.usize(2..=4)).map(|_| field(rng, depth + 1)).unzip();
            (format!("{prefix}array<struct<{}>>", names.join(",")), item)
        }
        _ => {
            let inner_depth = if depth == 0 { rng.usize(..2) } else { 2 };
            let (name, item) = field(rng, inner_depth);
            (format!("{prefix}array<{name}>"), vec![item])
        }
    };
    let write = move |rng: &mut Rng, index, out: &mut Vec<u8>| {
        let count = rng.i64(least..=most);
        put(width, count, out);
        (0..count).for_each(|at| item.iter().for_each(|field| field(rng, index + at, out)));
    };
    (name, Box::new(write))
}

fn scalar(rng: &mut Rng) -> (String, Write) {
    match rng.usize(..20) {
        0..=2 => integer(rng, "int", 4, 32),
        3..=5 => integer(rng, "long", 8, 64),
        6 => integer(rng, "vint", 0, 32),
        7 => integer(rng, "vlong", 0, 64),
        8 => integer(rng, "short", 2, 16),
        9 => integer(rng, "byte", 1, 8),
        10 | 11 => {
            let share = pick(rng, &[0.1, 0.5, 0.8]);
            ("boolean".into(), Box::new(move |rng, _, out| out.push((rng.f64() < share).into())))
        }
        12..=14 => real(rng),
        15 => {
            let (name, width) = pick(rng, &[("bytes", 4), ("bytes", 4), ("vbytes", 0)]);
            let (least, most) = pick(rng, &[(16, 16), (0, 12), (4, 40)]);
            let write = move |rng: &mut Rng, _, out: &mut Vec<u8>| {
                let length = rng.i64(least..=most);
                put(width, length, out);
                out.extend((0..length).map(|_| rng.u8(..)));
            };
            (name.into(), Box::new(write))
        }
        _ => text(rng),
    }
}

fn integer(rng: &mut Rng, name: &str, width: usize, bits: u32) -> (String, Write) {
    let style = rng.usize(
        ..match bits {
            8 => 3,
            16 => 6,
            32 => 11,
            _ => 14,
        },
    );
    let (start, limit) = (rng.i64(0..20_000), pick(rng, &[100_000, 1_000_000, 1_000_000_000]));
    let write = move |rng: &mut Rng, index: i64, out: &mut Vec<u8>| {
        let value = match style {
            0 => rng.i64(0..5),
            1 => rng.i64(0..100),
            2 => rng.i64(-40..50),
            3 => pick(rng, &[200, 200, 200, 301, 404, 500]),
            4 => rng.i64(0..=start + 300),
            5 => start + index,
            6 | 7 => rng.i64(0..limit),
            8 => (rng.f64() * 14.0).exp() as i64,
            9 => 1_600_000_000 + rng.i64(0..100_000_000),
            10 => rng.i64(..) >> (64 - bits),
            11 => 1_700_000_000_000 + index * 60_000 + rng.i64(0..60_000),
            12 => 1_400_000_000_000 + rng.i64(0..300_000_000_000),
            _ => rng.i64(0..limit * 1000),
        };
        put(width, value, out);
    };
    (name.into(), Box::new(write))
}

fn real(rng: &mut Rng) -> (String, Write) {
    let (is_float, style) = (rng.usize(..5) < 2, rng.usize(..6));
    let write = move |rng: &mut Rng, _, out: &mut Vec<u8>| {
        let value = match style {
            0 => rng.f64(),
            1 => rng.i64(1..100_000) as f64 / 100.0,
            2 => rng.f64() * 360.0 - 180.0,
            3 => rng.i64(0..=10) as f64 / 2.0,
            4 => (0..6).map(|_| rng.f64() - 0.5).sum(),
            _ => (rng.f64() * 12.0).exp(),
        };
        match is_float {
            true => out.extend((value as f32).to_be_bytes()),
            false => out.extend(value.to_be_bytes()),
        }
    };
    (if is_float { "float" } else { "double" }.into(), Box::new(write))
}

fn text(rng: &mut Rng) -> (String, Write) {
    const WORDS: [&str; 10] =
        ["red", "harbour", "of", "Zürich", "table", "東京", "Maria", "a", "checkout", "north"];
    let (name, width) =
        pick(rng, &[("text", 0), ("text", 0), ("text", 0), ("utf", 2), ("text32", 4)]);
    let style = rng.usize(..8);
    let write = move |rng: &mut Rng, index: i64, out: &mut Vec<u8>| {
        let text: String = match style {
            0 => pick(rng, &WORDS).into(),
            1 => pick(rng, &["US", "DE", "FR", "JP"]).into(),
            2 => format!("user-{index:05}"),
            3 => format!("https://example.org/{}/{}", pick(rng, &WORDS), rng.u16(..)),
            4 => (0..rng.usize(..30)).map(|_| pick(rng, &WORDS)).collect::<Vec<_>>().join(" "),
            5 => format!("2024-{:02}-{:02}", rng.u8(1..13), rng.u8(1..29)),
            6 => format!("{:016x}", rng.u64(..)),
            _ => (0..rng.usize(..12)).map(|_| rng.lowercase()).collect(),
        };
        put(width, text.len() as i64, out);
        out.extend(text.bytes());
    };
    (name.into(), Box::new(write))
}
