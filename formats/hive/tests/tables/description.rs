//! Lakes store these words, and convert a table again if they change.

use seqmill_hive::{DecodeOptions, Table};

use crate::{in_zone, table, with_serde};

fn words(table: &Table, options: &DecodeOptions) -> String {
    let words = table.describe_storage(options).expect("the zone exists").into_iter();
    words.map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join(" ")
}

#[test]
fn the_words_for_each_serde_never_change() {
    let plain = DecodeOptions::default();
    let text = table(
        "(id int comment 'no matter', tags map<string,char(3)>) row format delimited fields terminated by ','
         escaped by '!' tblproperties ('skip.header.line.count'='1', 'serialization.encoding'='GBK')",
    );
    assert_eq!(text.describe_columns(), "`id` int, `tags` map<string,char(3)>");
    assert_eq!(
        words(&text, &in_zone("Asia/Tokyo")),
        r"delimiters=,\x02\x03 encoding=gbk escape=! header_lines=1 null=\\N serde=delimited"
    );
    let csv = with_serde("a string", "OpenCSVSerde", "'separatorChar'=';'");
    assert_eq!(words(&csv, &plain), r#"escape=\ quote=" separator=; serde=csv"#);
    assert_eq!(words(&table("(a int) stored as jsonfile"), &plain), "serde=json");
    let openx = table(
        "(a int) row format serde 'org.openx.data.jsonserde.JsonSerDe' with serdeproperties ('mapping.a'='b')",
    );
    assert_eq!(words(&openx, &plain), "ignores_case=yes mapping.a=b serde=openx json");
}

#[test]
fn a_zone_counts_only_for_binary_times() {
    let columnar = DecodeOptions { columnar: true, ..in_zone("asia/tokyo") };
    let [times, numbers] =
        ["array<timestamp>", "int"].map(|it| table(&format!("(a {it}) stored as rcfile")));
    assert_eq!(words(&times, &columnar), "serde=binary columnar time_zone=Asia/Tokyo");
    assert_eq!(words(&numbers, &columnar), "serde=binary columnar");
    assert!(!times.assumes_zone(&columnar).unwrap());
    assert!(times.assumes_zone(&DecodeOptions { time_zone: None, ..columnar }).unwrap());
}
