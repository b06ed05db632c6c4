//! Objects of Java and Python that need more than their fields. The hex is what those languages wrote.

use crate::{json, try_json, utf};

fn bytes(hex: &str) -> Vec<u8> {
    let byte = |pair| u8::from_str_radix(str::from_utf8(pair).unwrap(), 16).unwrap();
    hex.as_bytes().chunks(2).map(byte).collect()
}

/// An object of a class without fields, which wrote `data` by itself.
fn written(class: &str, data: &[u8]) -> Vec<u8> {
    let start = [b"\xac\xed\0\x05sr", &utf(class)[..], &[0; 8], b"\x03\0\0xpw"].concat();
    [&start[..], &[data.len() as u8], data, b"x"].concat()
}

#[test]
fn a_class_may_skip_its_fields() {
    let list_buffer = "aced0005757200135b4c6a6176612e6c616e672e4f626a6563743b90ce589f1073296c0200007870000000\
         01737200237363616c612e636f6c6c656374696f6e2e6d757461626c652e4c6973744275666665722f72f4\
         8ed0c96cc60300045a00086578706f727465644900036c656e4c00056c617374307400294c7363616c612f\
         636f6c6c656374696f6e2f696d6d757461626c652f24636f6c6f6e24636f6c6f6e3b4c002a7363616c6124\
         636f6c6c656374696f6e246d757461626c65244c697374427566666572242473746172747400214c736361\
         6c612f636f6c6c656374696f6e2f696d6d757461626c652f4c6973743b7870737200116a6176612e6c616e\
         672e496e746567657212e2a0a4f781873802000149000576616c7565787200106a6176612e6c616e672e4e\
         756d62657286ac951d0b94e08b0200007870000000017372002c7363616c612e636f6c6c656374696f6e2e\
         696d6d757461626c652e4c69737453657269616c697a65456e64248a5c635bf7530b6d0200007870770500\
         0000000178";
    assert_eq!(json("java", &bytes(list_buffer)), "[[1]]");
    let two_ints = bytes(
        "aced0005757200135b4c6a6176612e6c616e672e4f626a6563743b90ce589f1073296c0200007870000000\
         01737200054a244e4432698c5bc2fa04e135030002490001784900017978707708000000010000000278",
    );
    assert_eq!(json("java", &two_ints), r#"[{"J$ND2":{"@data":["AAAAAQAAAAI="]}}]"#);
    let error = try_json("java", &two_ints[..two_ints.len() - 1]).unwrap_err();
    assert!(error.message().contains("class J$ND2"), "{error}");
}

#[test]
fn a_date_of_sql_is_the_day_of_its_writer() {
    let date = |millis: i64| json("java", &written("java.sql.Date", &millis.to_be_bytes()));
    let midnight_in_utc = 1_704_153_600_000;
    for hours_ahead in [-8, 0, 1, 13] {
        assert_eq!(date(midnight_in_utc - hours_ahead * 3_600_000), r#""2024-01-02""#);
    }
    assert_eq!(date(midnight_in_utc + 1000), r#""2024-01-02 00:00:01""#);
}

#[test]
fn javas_times_keep_their_zones() {
    for (data, expected) in [
        ("0403fb", "03:04:00"),
        (
            "06000007e801020304fa0407000c4575726f70652f5061726973",
            "2024-01-02 03:04:05+01:00[Europe/Paris]",
        ),
        ("01000000000000000500000000", "5.000000000"),
    ] {
        assert_eq!(
            json("java", &written("java.time.Ser", &bytes(data))),
            format!("\"{expected}\"")
        );
    }
}

#[test]
fn pythons_zoned_times_and_numpys_numbers_are_values() {
    let zoned = "00000099aced0005757200035b5b424bfd19156767db37020000787000000001757200025b42acf317f806\
         0854e00200007870000000668004955b000000000000005d948c086461746574696d65948c086461746574\
         696d65949394430a07e801020304050000069468018c0874696d657a6f6e6594939468018c0974696d6564\
         656c74619493944b004d584d4b00879452948594529486945294612e";
    assert_eq!(json("picklefile", &bytes(zoned)), r#"["2024-01-02 03:04:05.000006+05:30"]"#);
    let float = "000000abaced0005757200035b5b424bfd19156767db37020000787000000001757200025b42acf317f806\
         0854e00200007870000000788004956d000000000000005d948c166e756d70792e5f636f72652e6d756c74\
         696172726179948c067363616c61729493948c056e756d7079948c0564747970659493948c026638948988\
         87945294284b038c013c944e4e4e4affffffff4affffffff4b007494624308000000000000f83f94869452\
         94612e";
    assert_eq!(json("picklefile", &bytes(float)), "[1.5]");
}
