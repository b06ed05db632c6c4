//! Guessing the layout of values whose class is lost.
#![allow(clippy::unwrap_used)]

mod layouts;

use seqmill_core::Limits;
use seqmill_payloads::Guess;
use seqmill_schema::Type;

fn guess(records: &[Vec<u8>]) -> Guess {
    let records: Vec<_> = records.iter().map(Vec::as_slice).collect();
    let guess = Guess::for_values("com.example.Lost", &records);
    assert!(records.iter().all(|record| reads(&guess.expression.parse().unwrap(), record)));
    guess
}

fn reads(ty: &Type, bytes: &[u8]) -> bool {
    ty.write_json(bytes, &Limits::default(), &mut Vec::new()).is_ok()
}

/// The outermost fields of an expression.
fn fields(expression: &str) -> Vec<Type> {
    let mut depth = 0;
    let is_separator = |character| {
        depth += i32::from(character == '<') - i32::from(character == '>');
        character == ',' && depth == 0
    };
    expression.split(is_separator).map(|field| field.parse().unwrap()).collect()
}

fn has_true_boundaries(expression: &str, sample: &layouts::Sample) -> bool {
    let fields = fields(expression);
    sample.records.iter().zip(&sample.ends).all(|(record, ends)| {
        let spans = [&0].into_iter().chain(ends).zip(ends);
        fields.len() == ends.len()
            && spans.zip(&fields).all(|((&start, &end), field)| reads(field, &record[start..end]))
    })
}

#[test]
fn most_random_layouts_are_found() {
    let (mut complete, mut exact) = (0, 0);
    for sample in (1000..1200).map(layouts::sample) {
        let guess = guess(&sample.records);
        let is_exact = guess.is_complete && has_true_boundaries(&guess.expression, &sample);
        complete += usize::from(guess.is_complete);
        exact += usize::from(is_exact);
        if !is_exact {
            println!("{}\n  was taken for {}", sample.expression, guess.expression);
        }
    }
    println!("{complete} are read with no raw, and {exact} have the true boundaries");
    assert!(complete >= 190 && exact >= 160);
}

#[test]
fn a_long_may_be_two_ints() {
    let records: Vec<_> = (0..50_i64).map(|n| (n * n * 997).to_be_bytes().to_vec()).collect();
    let guess = guess(&records);
    assert_eq!(guess.expression, "long");
    let says_so = |other: &seqmill_payloads::Alternative| {
        (other.position, &*other.replaced, &*other.replacement) == (0, "long", "int,int")
    };
    assert!(guess.alternatives.iter().any(says_so), "{guess:?}");
}

#[test]
fn noise_is_left_raw() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut record = |n: usize| {
        let mut noise = vec![0; n % 23];
        rng.fill(&mut noise);
        [b"\x05hello", &noise[..]].concat()
    };
    let guess = guess(&(0..100).map(&mut record).collect::<Vec<_>>());
    assert_eq!((&*guess.expression, guess.is_complete), ("text,raw", false));
}

#[test]
fn a_rare_record_corrects_the_guess() {
    let mut records = vec![b"\x03abc\0".to_vec(); 1000];
    records[501] = b"\x03abc\x01\0\0\x01\x8b\xcf\xe5\x68\x07".to_vec();
    assert_eq!(guess(&records).expression, "text,optional<long>");
}

#[test]
fn known_payloads_are_named() {
    assert_eq!(guess(&[b"\0\0\0\x07{\"a\":1}".to_vec()]).expression, "bytes<json>");
    assert_eq!(guess(&[Vec::new()]).expression, "null");
}

#[test]
fn any_bytes_get_a_guess_that_reads_them() {
    let mut rng = fastrand::Rng::with_seed(2);
    for _ in 0..100 {
        let alphabet = &[0, 1, 2, 0xff, 0x80, 0x88, b'a', 0x7f][..rng.usize(1..=8)];
        let count = rng.usize(1..6);
        let record =
            |_| (0..rng.usize(..20)).map(|_| alphabet[rng.usize(..alphabet.len())]).collect();
        guess(&(0..count).map(record).collect::<Vec<_>>());
    }
}

#[test]
fn what_a_bytes_writable_holds_is_guessed() {
    let inside = |payload: fn(u8) -> Vec<u8>| {
        let framed =
            |payload: Vec<u8>| [&(payload.len() as u32).to_be_bytes(), &payload[..]].concat();
        let values: Vec<_> = (0..50).map(payload).map(framed).collect();
        let values: Vec<_> = values.iter().map(Vec::as_slice).collect();
        Guess::for_values("org.apache.hadoop.io.BytesWritable", &values).expression
    };
    assert_eq!(inside(|n| vec![8, n, 0x12, 2, b'h', b'i']), "bytes<protobuf>");
    let visit = |n: u8| {
        let (time, name) = (1_700_000_000_000 + i64::from(n) * 977, format!("page {n}"));
        [&time.to_be_bytes()[..], &[name.len() as u8], name.as_bytes()].concat()
    };
    assert_eq!(inside(visit), "bytes<struct<long,text>>");
}

#[test]
fn sqoops_rows_maps_and_runs_are_recognised() {
    let of = |record: &dyn Fn(i64) -> Vec<u8>| {
        guess(&(0..50).map(record).collect::<Vec<_>>()).expression
    };
    let row = |n: i64| {
        let name: &[u8] = if n % 5 == 0 { b"\x01" } else { b"\0\x03red" };
        [&[0, 0, 0, 0, n as u8], name, b"\0\0\0\0\x02\x01", &(n * 997).to_be_bytes()].concat()
    };
    assert_eq!(of(&row), "sqoop<_0 int,_1 string,_2 decimal>");
    let map =
        |n: i64| [&n.to_be_bytes()[..], b"\0\0\0\0\x01\x8c\x01a\x85\0\0\0", &[n as u8]].concat();
    assert_eq!(of(&map), "long,mapwritable");
    let run = |n: i64| {
        let mut rng = fastrand::Rng::with_seed(n as u64);
        (0..20).flat_map(|_| (f64::from(rng.u16(1..)) / 100.0).to_be_bytes()).collect()
    };
    assert_eq!(of(&run), "repeat<double,20>");
}
