//! Type expressions, and JSON in both directions.

use std::io::Write;

use flate2::write::ZlibEncoder;
use seqmill_core::{ErrorKind, Limits};
use seqmill_schema::Type;

use crate::{encode, framed, json, text, try_json};

#[test]
fn each_type_has_the_documented_bytes_and_json() {
    let cases: &[(&str, &[u8], &str)] = &[
        ("null", b"", "null"),
        ("boolean", b"\x01", "true"),
        ("ubyte,ushort,short", b"\xff\xff\xff\xff\xfe", r#"{"_0":255,"_1":65535,"_2":-2}"#),
        ("LongWritable", b"\x80\0\0\0\0\0\0\0", "-9223372036854775808"),
        ("uint", b"\xff\xff\xff\xff", "4294967295"),
        ("ulong", b"\0\0\0\0\0\0\0\x07", "7"),
        ("ulong", b"\xff\xff\xff\xff\xff\xff\xff\xff", r#""18446744073709551615""#),
        ("enum<Red,`Sea green`>", b"\x01", r#""Sea green""#),
        ("enum<A,B:byte>", b"\x01\x07", r#"{"B":7}"#),
        ("varray<nullable<byte>>", b"\x02\x01\0\x05", "[null,5]"),
        ("vbytes<short>", b"\x02\0\x05", "5"),
        ("generic<A:null,B:struct<>,C:byte>", b"\x02\x07", r#"{"C":7}"#),
        ("vint", b"\x8e\x01\x2c", "300"),
        ("float", b"\x3d\xcc\xcc\xcd", "0.1"),
        ("float", b"\x7f\xc0\0\0", r#""NaN""#),
        ("float", b"\xff\xc0\0\x01", r#""NaN:ffc00001""#),
        ("double", b"\xff\xf0\0\0\0\0\0\0", r#""-Infinity""#),
        ("double", b"\x80\0\0\0\0\0\0\0", "-0.0"),
        ("text", b"\x09\"\n\x1b\x7f\xc2\x9b\xe2\x80\xa8", r#""\"\n\u001b\u007f\u009b\u2028""#),
        ("text", b"\x02a\xff", r#"{"base64":"Yf8="}"#),
        ("utf", b"\0\x08\xc0\x80\xed\xa0\xbc\xed\xbc\xbe", r#""\u0000🌾""#),
        ("utf8", b"\0\x07\0\xed\xa0\xbc\xed\xbc\xbe", r#""\u0000🌾""#),
        ("bytes", b"\0\0\0\x02\0\xff", r#""AP8=""#),
        ("a:fixed<2>, `b c`:raw", b"\x01\x02\xff", r#"{"a":"0102","b c":"ff"}"#),
        ("varray<optional<byte>>", b"\x02\0\x01\x05", "[null,5]"),
        ("map<text,byte>", b"\0\0\0\x01\x01k\x07", r#"{"k":7}"#),
        ("vmap<byte,text>", b"\x02\x01\x01a\x02\x01b", r#"[[1,"a"],[2,"b"]]"#),
        (
            "vmap<text,varray<text>>",
            b"\x03\x03\":,\x02\x01]\x01\\\x01b\0\x01\xff\0",
            r#"[["\":,",["]","\\"]],["b",[]],[{"base64":"/w=="},[]]]"#,
        ),
    ];
    for &(expression, bytes, expected) in cases {
        assert_eq!(json(expression, bytes), expected, "{expression}");
        assert_eq!(encode(expression, expected).unwrap(), bytes, "{expression}");
    }
}

#[test]
fn the_abstract_writables_take_their_missing_classes_as_arguments() {
    assert_eq!(
        text("matrix<byte>", b"\0\0\0\x02\0\0\0\x01\0\0\0\x02\x01\x02\x03"),
        "[[1], [2, 3]]"
    );
    assert_eq!(json("generic<n:int,s:text>", b"\x01\x01x"), r#"{"s":"x"}"#);

    let mut stream = ZlibEncoder::new(Vec::new(), Default::default());
    stream.write_all(b"\x05hello").unwrap();
    let compressed = framed(&stream.finish().unwrap());
    assert_eq!(text("compressed<text>", &compressed), "hello");
    let limits = Limits { record: 5, ..Limits::default() };
    let ty: Type = "compressed<text>".parse().unwrap();
    assert_eq!(
        ty.write_text(&compressed, &limits, &mut vec![]).unwrap_err().kind(),
        ErrorKind::Limit
    );
}

#[test]
fn missing_and_spare_bytes_name_the_field() {
    let message = |ty, bytes| try_json(ty, bytes).unwrap_err().to_string();
    assert_eq!(message("id:byte,n:int", b"\x01\0"), "field n: a field needs 4 bytes, 1 remain");
    assert_eq!(message("id:byte", b"\x01\0\0"), "after field id: 2 bytes are left over");
    assert_eq!(
        message("array<int>", b"\x7f\xff\xff\xff"),
        "2147483647 items cannot fit in 0 bytes"
    );
}

#[test]
fn a_wrong_expression_says_what_is_wrong() {
    let deep = format!("{}int", "array<".repeat(10_000));
    for (expression, cause) in [
        ("", "expected a type at the end"),
        ("int;long", "at character 4, found ';'"),
        ("array<int", "expected '>'"),
        ("string", "write text for a Text"),
        ("a:int,a:int", "two fields are named 'a'"),
        ("array<null>", "at least one byte"),
        (&deep, "more than 64 levels"),
    ] {
        let error = expression.parse::<Type>().unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn json_that_does_not_fit_is_refused() {
    for (expression, json) in [
        ("byte", "128"),
        ("ubyte", "-1"),
        ("int", "1.5"),
        ("int", "null"),
        ("float", "1e60"),
        ("text", "null"),
        ("text", r#""\ud800""#),
        ("bytes", r#""not base64!""#),
        ("a:int", r#"{"a":1,"b":2}"#),
        ("a:int", r#"{"a":1,"a":2}"#),
        ("a:int,b:int", r#"{"a":1}"#),
    ] {
        assert!(encode(expression, json).is_err(), "{expression} took {json}");
    }
}

#[test]
fn numbers_stand_for_decimals_and_times() {
    let large = framed(&[&[0xff][..], &[0; 16]].concat());
    for (expression, bytes, expected) in [
        ("decimal<short,2>", &b"\xfb\x1e"[..], r#""-12.50""#),
        ("decimal<vbytes,1>", b"\x02\xff\x00", r#""-25.6""#),
        ("decimal<bytes,2>", &large, r#""-3402823669209384634633746074317682114.56""#),
        ("days<ushort>", b"\x4d\x0b", r#""2024-01-01""#),
        ("seconds<uint>", b"\xff\xff\xff\xff", r#""2106-02-07 06:28:15""#),
        ("millis<zigzag>", b"\x01", r#""1969-12-31 23:59:59.999""#),
        (
            "micros<vlong>,nanos<varint>",
            b"\x05\x81\x01",
            r#"{"_0":"1970-01-01 00:00:00.000005","_1":"1970-01-01 00:00:00.000000129"}"#,
        ),
    ] {
        assert_eq!(json(expression, bytes), expected);
    }
    assert!("millis<text>".parse::<Type>().is_err());
    assert!(try_json("days<long>", &i64::MAX.to_be_bytes()).is_err());
}

#[test]
fn json_inside_bytes_keeps_its_order_and_its_digits() {
    let stored = br#" {"b": [1, 2.5, null], "a": "\u00e9", "n": 123456789012345678901234567890} "#;
    assert_eq!(
        json("bytes<json>", &framed(stored)),
        r#"{"b":[1,2.5,null],"a":"é","n":123456789012345678901234567890}"#
    );
    let numbers = "[99999999999999.99,1e-400,1e400,0.1,100000000000000000000]";
    assert_eq!(json("bytes<json>", &framed(numbers.as_bytes())), numbers);
    assert!(try_json("text<json>", b"\x031 2").is_err());
}

#[test]
fn a_string_of_writable_utils_may_be_null() {
    assert_eq!(json("text32,byte", b"\xff\xff\xff\xff\x07"), r#"{"_0":null,"_1":7}"#);
    assert_eq!(encode("text32", "null").unwrap(), [0xff; 4]);
}

#[test]
fn a_repeated_type_stores_no_count() {
    assert_eq!(json("repeat<byte,3>", &[1, 2, 3]), "[1,2,3]");
    assert_eq!(encode("repeat<byte,3>", "[1,2,3]").unwrap(), [1, 2, 3]);
    assert!(encode("repeat<byte,3>", "[1,2]").is_err());
}
