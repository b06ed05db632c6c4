use std::fs;

use seqmill::seqfile::{Compression, Reader, WriteOptions, Writer, classes_of};
use seqmill::writable::{Text, Writable};
use seqmill::{Classes, Record, RecordSink, RecordSource, Resources, codec::Codec};

use crate::support::{SEQMILL, Sandbox, words};

fn sequence_file(
    classes: &Classes,
    compression: Compression,
    records: &[(Vec<u8>, Vec<u8>)],
) -> Vec<u8> {
    let options = WriteOptions { compression, ..WriteOptions::default() };
    let mut writer = Writer::new(Vec::new(), classes, &options, &Resources::default()).unwrap();
    records.iter().for_each(|(key, value)| writer.write(Record::new(key, value)).unwrap());
    writer.finish().unwrap()
}

fn numbers(compression: Compression, pairs: &[(i32, &str)]) -> Vec<u8> {
    let records: Vec<_> =
        pairs.iter().map(|&(key, value)| (key.to_bytes(), Text::from(value).to_bytes())).collect();
    sequence_file(&classes_of::<i32, Text>(), compression, &records)
}

fn random_lines(count: usize) -> Vec<String> {
    let mut rng = fastrand::Rng::with_seed(3);
    let mut line = |_| (0..rng.usize(..60)).map(|_| rng.char('a'..='d')).chain(['\n']).collect();
    (0..count).map(&mut line).collect()
}

#[test]
fn lines_sort_as_bytes_and_keep_every_byte() {
    let input = b"\xef\xbb\xbfb\r\n\na\rz\n\xff\na\nB";
    let ran = Sandbox::new().pipe(SEQMILL, &words("sort - -o -"), input);
    ran.succeeds();
    assert_eq!(ran.0.stdout, b"\nB\na\na\rz\n\xef\xbb\xbfb\r\n\xff\n");
}

#[test]
fn sequence_files_keep_their_layout_and_equal_keys_their_order() {
    let (sandbox, compression) = (Sandbox::new(), Compression::Record(Codec::Lz4));
    sandbox.write("in/a", numbers(compression, &[(5, "first"), (-1, "negative"), (5, "second")]));
    sandbox.write("in/b", numbers(Compression::None, &[(5, "third"), (0, "zero")]));
    sandbox.seqmill("sort in -o out").succeeds();
    assert_eq!(sandbox.names("."), [".out.crc", "in", "out"]);

    let mut reader = Reader::open(sandbox.path("out")).unwrap();
    assert_eq!(reader.header().compression().unwrap(), compression);
    let mut values = Vec::new();
    while let Some(record) = reader.next_record().unwrap() {
        values.push(Text::from_bytes(record.value).unwrap().to_string());
    }
    assert_eq!(values, ["negative", "zero", "first", "second", "third"]);
}

#[test]
fn compressed_values_are_moved_as_they_are_but_still_checked() {
    let (sandbox, compression) = (Sandbox::new(), Compression::Record(Codec::Gzip));
    sandbox.write("plain", numbers(Compression::None, &[(2, &"two ".repeat(99)), (1, "one")]));
    sandbox
        .seqmill("convert plain -o in/a --compression record --codec gzip --level 0 --no-crc")
        .succeeds();
    sandbox.write("in/b", numbers(compression, &[(0, "zero")]));
    sandbox.seqmill("sort in -o kept").succeeds();
    sandbox.seqmill("sort in -o redone --level 9").succeeds();
    assert!(sandbox.read("kept").len() > sandbox.read("redone").len() + 300);
    assert_eq!(sandbox.seqdump("--format keys kept").succeeds(), "0\n1\n2\n");
    assert_eq!(sandbox.seqdump("kept").succeeds(), sandbox.seqdump("redone").succeeds());

    let mut bytes = sandbox.read("in/a");
    let middle = bytes.len() / 2;
    bytes[middle] ^= 1;
    sandbox.write("in/a", bytes);
    sandbox.seqmill("sort in -o other").fails(1, "gzip data is damaged");
}

#[test]
fn ranges_are_even_sorted_end_to_end_and_the_same_under_any_settings() {
    let (sandbox, mut lines) = (Sandbox::new(), random_lines(30_000));
    let input = lines.concat();
    sandbox.write("in", &input);
    lines.sort();
    let parts = |args: &str| {
        let args = format!("sort {args} -o out --overwrite --reducers 4");
        sandbox.pipe(SEQMILL, &words(&args), input.as_bytes()).succeeds();
        [0, 1, 2, 3].map(|part| sandbox.text(format!("out/part-r-0000{part}")))
    };
    let first = parts("in --save-partition-file points");
    assert!(first.concat() == lines.concat());
    assert!(first.iter().all(|part| (6000..9000).contains(&part.lines().count())));
    assert!(parts("in --memory 1M --threads 1 -D mapred.max.split.size=50000") == first);
    assert!(parts("in --partition-file points") == first);
    assert!(parts("-") == first);
    let ran = sandbox.seqmill("sort in -o other --reducers 3 --partition-file points");
    ran.fails(1, "points: 3 split points are for 4 reducers, not 3");
}

#[test]
fn input_that_cannot_be_sorted_is_one_line_and_leaves_nothing() {
    let sandbox = Sandbox::new();
    let sound = numbers(Compression::None, &[(1, "one"), (2, "two")]);
    // No writer takes such a key, so the class gets its name afterwards.
    let unknown = Classes::new(i32::CLASS.replace("Int", "Odd"), Text::CLASS);
    let mut short_key = sequence_file(&unknown, Compression::None, &[(vec![0; 3], vec![0])]);
    let name = short_key.windows(3).position(|bytes| bytes == b"Odd").unwrap();
    short_key[name..name + 3].copy_from_slice(b"Int");
    let cases = [
        (sound[..sound.len() - 2].to_vec(), "at byte"),
        (sequence_file(&classes_of::<i64, Text>(), Compression::None, &[]), "LongWritable"),
        (short_key, "does not fit"),
        (b"plain text\n".to_vec(), "not a SequenceFile but text"),
    ];
    sandbox.write("in/a", &sound);
    for (bytes, message) in cases {
        sandbox.write("in/b", bytes);
        let ran = sandbox.seqmill("sort in -o out");
        ran.fails(1, message);
        assert!(ran.stderr().contains("in/b") && ran.stderr().lines().count() == 1);
        assert_eq!(sandbox.names("."), ["in"]);
    }
    fs::remove_file(sandbox.path("in/a")).unwrap();
    sandbox.write(
        "in/b",
        sequence_file(&Classes::new("com.example.Key", "v"), Compression::None, &[]),
    );
    sandbox.seqmill("sort in -o out").fails(1, "order of the key class com.example.Key");
}

#[test]
fn an_input_is_never_its_own_output() {
    let sandbox = Sandbox::new();
    sandbox.write("in", "b\na\n");
    sandbox.seqmill("sort in -o ./in --overwrite").fails(1, "input");
    sandbox.seqmill("sort in -o out --report in --overwrite").fails(1, "input");
    assert_eq!(sandbox.text("in"), "b\na\n");
}

#[test]
fn a_side_file_never_takes_the_place_of_the_output() {
    let sandbox = Sandbox::new();
    sandbox.write("in", "b\na\n");
    std::os::unix::fs::symlink("out", sandbox.path("link")).unwrap();
    for args in [
        "sort in -o out --report ./out",
        "sort in -o out --report link",
        "sort in -o - --report -",
        "sort in -o out --reducers 2 --report out/part-r-00000",
        "sort in -o out/parts --reducers 2 --report out",
        "sort in -o out --reducers 2 --save-partition-file out/part-r-00001",
        "sort in -o out --reducers 2 --save-partition-file side --report side",
        "convert in --from text -o out --report out",
    ] {
        sandbox.seqmill(&format!("{args} --overwrite")).fails(2, "a place of its own");
        assert_eq!(sandbox.names("."), ["in", "link"]);
    }
}

#[test]
fn a_codec_must_suit_the_output() {
    let sandbox = Sandbox::new();
    sandbox.write("lines", "b\na\n");
    sandbox.write("records", numbers(Compression::None, &[(1, "one")]));
    sandbox.seqmill("sort lines -o out.lz4 --codec snappy").fails(2, "is named .lz4");
    sandbox.seqmill("sort records -o out --codec lzop").fails(2, "only for text");
}

#[test]
fn each_command_names_the_properties_that_it_does_not_act_on() {
    let sandbox = Sandbox::new();
    sandbox.write("in", "a\n");
    let warnings = |command: &str| {
        let ran = sandbox.seqmill(&format!("{command} -q -D mapred.map.max.attempts=2 -D mine=1"));
        ran.succeeds();
        ran.stderr().matches("has no effect").count()
    };
    assert_eq!(warnings("sort in -o sorted"), 1);
    assert_eq!(warnings("convert in --from text -o converted"), 2);
}

#[test]
fn the_outputs_extension_is_honoured_or_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("in", numbers(Compression::Record(Codec::Lz4), &[(2, "b"), (1, "a")]));
    let json = "{\"key\":1,\"value\":\"a\"}\n{\"key\":2,\"value\":\"b\"}\n";
    for name in ["x.json", "x.csv", "x.gz", "x.parquet", "x.map", "x.seq"] {
        sandbox.seqmill(&format!("sort in -o {name}")).succeeds();
    }
    assert_eq!([sandbox.text("x.json"), sandbox.text("x.csv")], [json, "key,value\n1,a\n2,b\n"]);
    assert_eq!(sandbox.pipe("gzip", &["-dc", "x.gz"], b"").succeeds(), "1\ta\n2\tb\n");
    assert!(sandbox.read("x.parquet").starts_with(b"PAR1"));
    assert_eq!(sandbox.seqdump("--format json x.parquet").succeeds(), json);
    assert_eq!(sandbox.names("x.map"), [".data.crc", ".index.crc", "data", "index"]);
    assert_eq!(sandbox.seqdump("--get 2 x.map").succeeds(), "b\n");
    sandbox.seqmill("sort in -o parts.json.gz --reducers 1").succeeds();
    assert_eq!(sandbox.names("parts.json.gz"), ["_SUCCESS", "part-r-00000.json.gz"]);
    sandbox.seqmill("sort x.parquet -o back.seq").succeeds();
    assert_eq!(sandbox.seqdump("back.seq").succeeds(), "1\ta\n2\tb\n");
    sandbox.seqmill("sort in -o x.xz").fails(2, "does not write .xz");

    sandbox.write("in.tsv", "b\t1\na\t2\n");
    sandbox.seqmill("sort in.tsv -o y.seq").fails(2, "rows of TSV");
    sandbox.seqmill("sort in.tsv -o y.seq --input-format text").succeeds();
    assert_eq!(sandbox.seqdump("--format keys y.seq").succeeds(), "a\t2\nb\t1\n");
    sandbox.seqmill("sort in.tsv -o y.json --input-format text").fails(2, "--to text");
    sandbox.seqmill("sort in.tsv -o y.tsv").fails(2, "rows of TSV");
    sandbox.write("array.json", "[\n{\"a\":2},\n{\"a\":1}\n]\n");
    sandbox.seqmill("sort array.json -o y.json").fails(2, "rows of JSON");
    sandbox.seqmill("sort x.json -o again.json").succeeds();
    assert_eq!(sandbox.text("again.json"), json);
}

#[test]
fn columnar_files_are_never_taken_for_text() {
    let sandbox = Sandbox::new();
    sandbox.write("records", numbers(Compression::None, &[(1, "a")]));
    sandbox.seqmill("convert records --to parquet -o mixed/b").succeeds();
    sandbox.write("mixed/a", "text\n");
    sandbox.write("rc", b"RCF\x01\0\0\0\0\0 and more\n");
    for input in ["rc", "mixed"] {
        for call in ["sort IN -o out", "wordcount IN -o out", "streaming -input IN -output out"] {
            sandbox.seqmill(&call.replace("IN", input)).fails(1, input);
        }
    }
    sandbox.write("mixed/b", [0; 4096]);
    sandbox.seqmill("streaming -input mixed -output out").fails(1, "NUL");
    sandbox.seqmill("convert records --to parquet -o mixed/b --overwrite").succeeds();
    sandbox.seqmill("wordcount mixed/b -o out").fails(1, "not text but a Parquet file");
    assert_eq!(sandbox.names("."), ["mixed", "rc", "records"]);
}

#[test]
fn metadata_and_partition_values_are_not_dropped_unasked() {
    let sandbox = Sandbox::new();
    sandbox.write("one", numbers(Compression::None, &[(1, "a")]));
    sandbox.seqmill("convert one -o t/day=1/a --metadata unit=m").succeeds();
    sandbox.seqmill("convert one -o t/day=2/a --metadata unit=ft --metadata by=me").succeeds();
    sandbox.write("t/day=2/empty", "");
    sandbox.seqmill("sort t -o out").fails(1, "--drop-partitions");
    sandbox.seqmill("streaming -input t -output out").fails(1, "--drop-partitions");
    sandbox.seqmill("sort t -o out --drop-partitions").fails(1, "--metadata unit=");
    sandbox.seqmill("sort t -o out --drop-partitions --metadata unit=m").succeeds();
    let header = sandbox.seqdump("--header --format json out").succeeds();
    assert!(header.contains(r#""by":"me","unit":"m""#), "{header}");
    sandbox.seqmill("sort t -o out.json --drop-partitions").succeeds();
    sandbox.seqmill("wordcount t -o counts.json").succeeds();
    assert_eq!(sandbox.text("counts.json/part-r-00000.json"), "{\"key\":\"a\",\"value\":2}\n");
}

#[test]
fn a_described_key_sorts_field_by_field() {
    let sandbox = Sandbox::new();
    let keys = [("b", 1i64), ("aa", 1), ("aa", -7)];
    let records = keys.map(|(name, time)| ((name.to_owned(), time).to_bytes(), Vec::new()));
    let classes = Classes::new("com.example.Key", <()>::CLASS);
    sandbox.write("in", sequence_file(&classes, Compression::None, &records));
    sandbox.seqmill("sort in -o out").fails(1, "--key-as");
    sandbox.seqmill("sort in -o out --key-as text,int").fails(1, "in: ");
    let sorted = r#"{"_0":"aa","_1":-7} {"_0":"aa","_1":1} {"_0":"b","_1":1} "#;
    let keys = |json: String| {
        let key =
            |line| format!("{} ", serde_json::from_str::<serde_json::Value>(line).unwrap()["key"]);
        json.lines().map(key).collect::<String>()
    };
    sandbox.seqmill("convert in -o x.map --key-as text,long").succeeds();
    assert_eq!(keys(sandbox.seqdump("--format json --key-as text,long x.map").succeeds()), sorted);
    sandbox.seqmill("sort in -o out --key-as text,long --reducers 2").succeeds();
    assert_eq!(keys(sandbox.seqdump("--format json --key-as text,long out").succeeds()), sorted);
    assert_eq!(
        keys(sandbox.seqmill("sort in -o - --to json --key-as text,long").succeeds()),
        sorted
    );
}
