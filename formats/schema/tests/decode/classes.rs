//! The built-in classes with parts.

use seqmill_core::{ErrorKind, Limits};
use seqmill_schema::Type;

use crate::{framed, json, text, try_json, utf};

#[test]
fn a_map_that_hadoop_wrote_keeps_its_classes_and_its_keys() {
    let map = b"\0\0\0\0\x03\x8c\x06drevor\x84@\x80\0\0\x85\0\0\0\x04\x8c\x02zi\x8c\x02mi\x8e\x04";
    assert_eq!(text("MapWritable", map), "{drevor=4.0, 4=zi, mi=4}");
    assert_eq!(
        json("MapWritable", map),
        r#"[["drevor",{"float":4.0}],[{"int":4},"zi"],["mi",{"vint":4}]]"#
    );
}

#[test]
fn a_map_names_further_classes_in_its_own_table() {
    let class = utf("org.apache.hadoop.io.ShortWritable");
    let map = [b"\x01\x01", &class[..], b"\0\0\0\x01\x8c\x01a\x01\0\x07"].concat();
    assert_eq!(json("mapwritable", &map), r#"{"a":{"short":7}}"#);
    assert_eq!(json("mapwritable<text,short>", &map), r#"{"a":7}"#);
    let error = try_json("mapwritable<text,int>", &map).unwrap_err();
    assert!(error.message().ends_with("found org.apache.hadoop.io.ShortWritable"), "{error}");
}

#[test]
fn deep_maps_stop_at_the_limit_however_high_it_is() {
    let maps = b"\0\0\0\0\x01\x89\x87".repeat(100_000);
    for depth in [64, usize::MAX] {
        let limits = Limits { depth, ..Limits::default() };
        let map: Type = "mapwritable".parse().unwrap();
        let error = map.write_json(&maps, &limits, &mut Vec::new()).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Limit, "{error}");
    }
}

#[test]
fn objects_hold_primitives_writables_arrays_constants_and_null() {
    let int = [utf("int"), vec![0, 0, 0, 5]].concat();
    assert_eq!(text("object", &int), "OW[class=int,value=5]");
    assert_eq!(json("object", &int), r#"{"class":"int","value":5}"#);

    let (writable, long) = (utf("org.apache.hadoop.io.Writable"), utf("long"));
    let vint = [&writable[..], &utf("org.apache.hadoop.io.VIntWritable"), &[9]].concat();
    assert_eq!(
        json("object", &vint),
        r#"{"class":"org.apache.hadoop.io.Writable","value":{"vint":9}}"#
    );

    let null = [writable, utf("org.apache.hadoop.io.ObjectWritable$NullInstance"), long].concat();
    assert_eq!(text("object", &null), "OW[class=long,value=null]");

    let array = [utf("[I"), vec![0, 0, 0, 2], int.clone(), int].concat();
    assert_eq!(json("object", &array), r#"{"class":"[I","value":[5,5]}"#);

    let set = [vec![0, 0, 0, 1], utf("com.example.Colour"), utf("RED")].concat();
    assert_eq!(text("enumset", &set), "[RED]");
}

#[test]
fn primitive_arrays_name_their_type() {
    assert_eq!(json("primitives", b"\0\x04char\0\0\0\x02\0al4"), r#"{"char":["a","水"]}"#);
    assert!(try_json("primitives", b"\0\x04void\x7f\xff\xff\xff").is_err());
}

#[test]
fn typed_bytes_nest() {
    let value =
        framed(b"\x0a\0\0\0\x01\x07\0\0\0\x01k\x09\x03\0\0\0\x07\x02\x01\x32\0\0\0\x01\xff\xff");
    assert_eq!(text("typedbytes", &value), "{k=[7, true, ff]}");
    assert_eq!(
        json("typedbytes", &value),
        r#"{"map":{"k":{"list":[{"int":7},true,{"code50":"/w=="}]}}}"#
    );
    assert!(try_json("typedbytes", &framed(b"\x09\x02\x01")).is_err());
}
