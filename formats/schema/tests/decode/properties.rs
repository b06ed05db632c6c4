//! Seeded properties.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::{RngSeed, TestRunner};
use seqmill_schema::Type;
use seqmill_writable::{Bytes, Text, VLong, Writable};

use crate::{encode, json, try_json};

fn seeded() -> ProptestConfig {
    ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() }
}

fn is_one_safe_line(json: &str) -> bool {
    !json.contains(char::is_control) && serde_json::from_str::<serde::de::IgnoredAny>(json).is_ok()
}

/// Bytes that often make small counts, known ids and delimiters.
fn likely_bytes() -> impl Strategy<Value = Vec<u8>> {
    vec(
        prop_oneof![4 => Just(0), 3 => 1..11u8, 1 => 0x81..0x90u8, 2 => b'+'..b';', 1 => any::<u8>()],
        0..40,
    )
}

#[test]
fn any_bytes_give_an_error_or_json_and_some_give_json() {
    let mut runner = TestRunner::new(seeded());
    let starts: [(&str, &[u8]); 3] = [
        ("mapwritable", b"\0\0\0\0\x01\x89"),
        ("object", b"\0\x03int"),
        ("typedbytes", b"\0\0\0\x05"),
    ];
    for (class, start) in starts {
        let mut decoded = 0;
        for _ in 0..1000 {
            let bytes = [start, &likely_bytes().new_tree(&mut runner).unwrap().current()].concat();
            if let Ok(json) = try_json(&format!("{class},raw"), &bytes) {
                assert!(is_one_safe_line(&json), "{json}");
                decoded += 1;
            }
        }
        assert!(decoded >= 10, "only {decoded} inputs were a {class}");
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn json_gives_back_the_same_bytes(
        (raw, valid) in (any::<Vec<u8>>(), any::<String>()),
        (reals, number) in (any::<[u8; 12]>(), any::<i64>()),
    ) {
        let ty = "map:vmap<text,bytes>,f:float,d:double,n:vlong";
        let mut bytes = vec![2];
        for payload in [valid.into_bytes(), raw] {
            Text(payload.clone()).write(&mut bytes);
            Bytes(payload).write(&mut bytes);
        }
        bytes.extend(reals);
        VLong(number).write(&mut bytes);
        let json = json(ty, &bytes);
        prop_assert!(is_one_safe_line(&json), "{json}");
        prop_assert_eq!(encode(ty, &json).unwrap(), bytes);
    }

    #[test]
    fn a_bad_expression_is_a_usage_error(text in "(array|map|int|enum|decimal|a|é|[<>,:()` '1]){0,12}") {
        if let Err(error) = text.parse::<Type>() {
            prop_assert_eq!(error.kind(), seqmill_core::ErrorKind::Usage);
        }
    }
}
