//! The classes of Mahout and Nutch.

use std::io::Write;

use flate2::write::GzEncoder;

use crate::{framed, json, text, try_json, utf};

#[test]
fn vectors_are_dense_or_sparse() {
    let dense = [&[3, 2][..], &0f64.to_be_bytes(), &0.5f64.to_be_bytes()].concat();
    assert_eq!(text("vector", &dense), "{1:0.5}");
    assert_eq!(
        json("vector", &dense),
        r#"{"flags":3,"size":2,"indices":null,"values":[0.0,0.5],"name":null}"#
    );

    // Sequential, named and in floats: size 300, and the indices 5 and 5 + 128.
    let sparse = b"\x0e\xac\x02\x02\x05\x3f\x80\0\0\x80\x01\x40\0\0\0\0\x03doc";
    assert_eq!(text("vector", sparse), "doc:{5:1.0,133:2.0}");
    assert_eq!(
        json("vector", sparse),
        r#"{"flags":14,"size":300,"indices":[5,133],"values":[1.0,2.0],"name":"doc"}"#
    );
}

fn crawl_datum(version: u8, status: u8, interval: [u8; 4], rest: &[u8]) -> Vec<u8> {
    [&[version, status][..], &1_000_000_000_000i64.to_be_bytes(), &[1], &interval, rest].concat()
}

#[test]
fn a_crawl_datum_of_today_prints_as_nutch_prints_it() {
    let status = utf("org.apache.nutch.protocol.ProtocolStatus");
    let rest = [
        b"\x3f\x80\0\0\0\0\0\0\0\0\0\0\x02\xab\xcd\x01\x01\x01",
        &status[..],
        b"\0\0\0\x01\x8c\x05_pst_\x01\x02\x0c\0\0\0\0\0\0\0\0\0\0\0\x01\0\0\0\x02/b",
    ];
    let datum = crawl_datum(7, 5, 2_592_000i32.to_be_bytes(), &rest.concat());
    assert_eq!(
        text("crawldatum", &datum),
        "Version: 7\nStatus: 5 (db_redir_perm)\nFetch time: Sun Sep 09 01:46:40 UTC 2001\n\
         Modified time: Thu Jan 01 00:00:00 UTC 1970\nRetries since fetch: 1\n\
         Retry interval: 2592000 seconds (30 days)\nScore: 1.0\nSignature: abcd\n\
         Metadata: \n \t_pst_=moved(12), lastModified=0: /b\n"
    );
    assert!(json("crawldatum", &datum).ends_with(
        r#""metadata":{"_pst_":{"protocolstatus":{"code":12,"name":"moved","last_modified":0,"args":["/b"]}}}}"#
    ));
}

#[test]
fn a_failed_parse_has_its_statuses() {
    for (status, name) in [(0x09, "(db_parse_failed)"), (0x45, "(parse_failed)")] {
        let datum = text("crawldatum", &crawl_datum(7, status, [0; 4], &[0; 14]));
        assert!(datum.contains(name), "{datum}");
    }
}

#[test]
fn older_crawl_datums_have_fewer_fields_and_other_codes() {
    let days = 30f32.to_be_bytes();
    let first = json("crawldatum", &crawl_datum(0, 1, days, b""));
    assert!(first.contains(r#""db_fetched","fetch_time":1000000000000,"retries":1,"fetch_interval":2592000.0,"score":null"#));
    let second = json("crawldatum", &crawl_datum(2, 5, days, b"\x3f\x80\0\0"));
    assert!(second.contains("fetch_success") && second.contains(r#""modified_time":null"#));

    // Nutch's own map, around a status whose argument is compressed.
    let mut argument = GzEncoder::new(Vec::new(), Default::default());
    argument.write_all(b"gone away").unwrap();
    let rest = [
        b"\x3f\x80\0\0\0\0\0\0\0\0\0\0\0\x01\0\0\0\x01\0\x83\x8e\x01k\x01\x0b\0\0\0\0\0\0\0\0\0\0\0\x01",
        &framed(&argument.finish().unwrap())[..],
    ];
    let fifth = text("crawldatum", &crawl_datum(5, 0x25, days, &rest.concat()));
    assert!(fifth.ends_with("\tk=gone(11), lastModified=0: gone away\n"), "{fifth}");
}

#[test]
fn any_bytes_give_an_error_or_json_and_some_give_json() {
    let mut random = fastrand::Rng::with_seed(1);
    // These often make small counts and known ids.
    let likely = b"\0\0\0\0\0\0\x01\x02\x03\x07\x0a\x81\x83\x8c,9\xff";
    for (class, start) in
        [("nutchmap", &b"\0\0\0\x01\0\x81"[..]), ("vector", b""), ("crawldatum", b"")]
    {
        let decoded = (0..1000).filter_map(|_| {
            let rest = (0..random.usize(..40)).map(|_| likely[random.usize(..likely.len())]);
            let bytes: Vec<_> = start.iter().copied().chain(rest).collect();
            try_json(&format!("{class},raw"), &bytes).ok()
        });
        let checked = decoded.inspect(|json| {
            assert!(!json.contains(char::is_control), "{json}");
            seqmill_schema::json::value(json.as_bytes()).unwrap();
        });
        assert!(checked.count() >= 10, "few inputs were a {class}");
    }
}
