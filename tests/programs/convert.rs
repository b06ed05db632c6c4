use std::fs;

use seqmill::convert::{ConvertOptions, Format, convert};
use seqmill::seqfile::{Compression, Header, Reader};
use seqmill::storage::{Faults, Storage};
use seqmill::{RecordSource, Settings};

use crate::support::{SEQMILL, Sandbox, words};

const AGES: &str = "{\"key\":\"Ada\",\"value\":36}\n{\"key\":\"Émile\",\"value\":-1}\n";

impl Sandbox {
    pub fn convert(&self, args: &str) -> String {
        self.seqmill(&format!("convert {args}")).succeeds()
    }

    pub fn json_of(&self, input: &str) -> String {
        self.convert(&format!("{input} -o - --to json"))
    }

    fn header_of(&self, name: &str) -> Header {
        Reader::open(self.path(name)).unwrap().header().clone()
    }

    fn with_ages() -> Self {
        let sandbox = Self::new();
        sandbox.write("ages.json", AGES);
        sandbox.convert("ages.json -o ages.seq --value-class int --metadata by=me");
        sandbox
    }
}

#[test]
fn lines_become_hadoops_bytes_in_blocks_of_deflate() {
    let sandbox = Sandbox::with_ages();
    let mut reader = Reader::open(sandbox.path("ages.seq")).unwrap();
    assert_eq!(reader.header().classes.value, "org.apache.hadoop.io.IntWritable");
    assert_eq!(reader.compression(), Compression::Block(seqmill::codec::Codec::Deflate));
    let record = reader.next_record().unwrap().unwrap();
    assert_eq!((record.key, record.value), (&b"\x03Ada"[..], &b"\0\0\0\x24"[..]));
}

#[test]
fn files_as_people_save_them_give_the_same_records() {
    let sandbox = Sandbox::new();
    sandbox.write("a.json", "\u{feff}{ \"value\": 36, \"key\": \"Ada\" }\r\n \r\n{\"key\":\"\\u00c9mile\",\"value\":\"-1\"}");
    sandbox.write("a.tsv", "\u{feff}Ada\t36\r\n\r\nÉmile\t-1");
    sandbox.write("a.txt", "Ada::3.6E+01\n  \nÉmile:: -1\n");
    for input in ["a.json", "a.tsv --key-class text", "a.txt --separator ::"] {
        assert_eq!(sandbox.json_of(&format!("{input} --value-class int")), AGES, "{input}");
    }
}

#[test]
fn a_line_that_does_not_fit_is_named_and_nothing_is_written() {
    let sandbox = Sandbox::new();
    for (name, contents, message) in [
        (
            "a.tsv",
            "a\t1\n\nb\tx\n",
            "a.tsv: value: expected an integer of 32 bits, found 'x' (record 2)",
        ),
        ("a.txt", "a\t1\n\nb\tx\n", "a.txt: line 3: value: expected an integer"),
        ("b.tsv", "a 1\n", "line 1: expected 2 fields"),
        ("d.json", "{\"key\":\"a\",\"value\":1,\"more\":2}", "no column is called 'more'"),
        ("e.json", "{\"value\":1}", "--key-class null"),
        ("f.json", "[\n", "an array is never closed"),
    ] {
        sandbox.write(name, contents);
        sandbox
            .seqmill(&format!("convert {name} -o out --key-class text --value-class int"))
            .fails(1, message);
    }
    assert_eq!(sandbox.names(".").len(), 6);
}

#[test]
fn a_blank_line_is_a_value_but_no_pair() {
    let sandbox = Sandbox::new();
    sandbox.write("in.txt", "a\t1\n\nb\t2\n");
    assert_eq!(sandbox.convert("in.txt -o - --to text"), "a\t1\n\nb\t2\n");
    assert_eq!(sandbox.convert("in.txt -o - --to text --key-class text"), "a\t1\nb\t2\n");
    let kept = sandbox.convert("in.txt -o - --to text --key-class text --keep-blank-lines");
    assert_eq!(kept, "a\t1\n\t\nb\t2\n");
    let rows = sandbox.json_of("in.txt --field-delimiter , --from text");
    assert_eq!(rows, "{\"_c0\":\"a\\t1\"}\n{\"_c0\":\"\"}\n{\"_c0\":\"b\\t2\"}\n");
}

#[test]
fn plain_text_keeps_quotes_and_foreign_bytes() {
    for line in [&b"\"a\"\tb\n"[..], b"\xe9\tb\n"] {
        let args = words("convert - -o - --from text --to text --key-class text");
        assert_eq!(Sandbox::new().pipe(SEQMILL, &args, line).0.stdout, line);
    }
}

#[test]
fn a_lone_carriage_return_is_data_unless_it_ends_every_line() {
    let sandbox = Sandbox::new();
    sandbox.write("in.txt", "k\ta\rb\tc\n");
    let records = sandbox.json_of("in.txt --key-class text");
    assert_eq!(records, "{\"key\":\"k\",\"value\":\"a\\rb\\tc\"}\n");
    for name in ["in.tsv", "in.txt"] {
        sandbox.write(name, "Ada\t36\rÉmile\t-1\r");
        assert_eq!(sandbox.json_of(&format!("{name} --key-class text --value-class int")), AGES);
    }
}

#[test]
fn a_separator_that_would_shift_the_fields_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("in.json", "{\"key\":\"a\\tb:\",\"value\":\"c\"}\n");
    sandbox.seqmill("convert in.json -o out.txt").fails(1, "--allow-separators");
    sandbox.seqmill("convert in.json -o out.txt --separator ::").fails(1, "would shift");
    assert_eq!(sandbox.convert("in.json -o - --to text --allow-separators"), "a\tb:\tc\n");
    sandbox.write("row.txt", "a\x01b\tc\n");
    sandbox.seqmill("convert row.txt -o out.txt --value-as hive").fails(1, "would shift");
}

#[test]
fn conflicting_metadata_must_be_settled() {
    let sandbox = Sandbox::with_ages();
    sandbox.convert("ages.json -o second.seq --value-class int --metadata by=you");
    sandbox.seqmill("convert ages.seq second.seq -o out.seq").fails(1, "--metadata by=");
    let args = words("convert ages.seq - -o out.seq");
    sandbox.pipe(SEQMILL, &args, &sandbox.read("second.seq")).fails(1, "--metadata by=");
    sandbox.convert("ages.seq second.seq -o out.seq --metadata by=both");
}

#[test]
fn a_type_opens_a_mislabelled_file_and_no_type_makes_one() {
    let sandbox = Sandbox::with_ages();
    sandbox
        .seqmill("convert ages.json -o bad.seq --value-class long --value-as int")
        .fails(1, "LongWritable");
    let mut file = sandbox.read("ages.seq");
    let at = file.windows(4).position(|window| window == b".Int").unwrap();
    file[at - "org.apache.hadoop.io".len() - 1] += 1;
    file.splice(at..at + 4, *b".Long");
    sandbox.write("mislabelled.seq", file);
    assert_eq!(sandbox.json_of("mislabelled.seq --value-as int"), AGES);
    sandbox.convert("mislabelled.seq -o mended.seq --value-class int");
    assert_eq!(sandbox.json_of("mended.seq"), AGES);
}

#[test]
fn text_refuses_a_line_break_and_names_the_record() {
    let sandbox = Sandbox::new();
    let sound = "{\"key\":\"a\",\"value\":\"b\"}\n".repeat(30_000);
    sandbox.write("in.json", sound + "{\"key\":\"a\",\"value\":\"b\\nc\"}\n");
    sandbox.seqmill("convert in.json -o out.txt").fails(1, "(record 30001); JSON can hold it");
    assert_eq!(sandbox.names("."), ["in.json"]);
}

#[test]
fn extensions_choose_the_format_and_codec_and_pipes_work() {
    let sandbox = Sandbox::with_ages();
    let ran = sandbox.pipe(SEQMILL, &words("convert - -o out.tsv.gz"), &sandbox.read("ages.seq"));
    ran.succeeds();
    let sizes = ["ages.seq", "out.tsv.gz"].map(|name| sandbox.read(name).len());
    assert_eq!(ran.stderr(), format!("2 records, {} B in, {} B out\n", sizes[0], sizes[1]));
    assert!(sandbox.read("out.tsv.gz").starts_with(b"\x1f\x8b"));
    assert_eq!(sandbox.json_of("out.tsv.gz --key-class text --value-class int"), AGES);
}

#[test]
fn joining_keeps_metadata_and_refuses_other_classes() {
    let sandbox = Sandbox::with_ages();
    sandbox.convert("ages.json -o second.seq --value-class int --metadata on=Monday");
    sandbox.convert("ages.seq second.seq -o both.seq --codec snappy --metadata by=you");
    assert_eq!(sandbox.json_of("both.seq"), AGES.repeat(2));
    let expected =
        [("by", "you"), ("on", "Monday")].map(|(name, value)| (name.into(), value.into()));
    assert_eq!(sandbox.header_of("both.seq").metadata, expected.into());

    sandbox.convert("ages.json -o long.seq --value-class long");
    sandbox.seqmill("convert ages.seq long.seq -o out.seq").fails(1, "different classes");
}

#[test]
fn a_class_is_renamed_unless_the_bytes_cannot_be_its() {
    let sandbox = Sandbox::with_ages();
    sandbox.convert("ages.seq -o renamed.seq --value-class com.example.Age");
    assert_eq!(sandbox.header_of("renamed.seq").classes.value, "com.example.Age");
    assert_eq!(sandbox.json_of("renamed.seq --value-as int"), AGES);
    sandbox.seqmill("convert ages.seq -o out.seq --value-class long").fails(1, "cannot be renamed");
}

#[test]
fn parts_have_about_the_size_asked_for() {
    let sandbox = Sandbox::new();
    let mut random = fastrand::Rng::with_seed(1);
    let lines: String = (0..20_000).map(|_| format!("{} and so on\n", random.u32(..))).collect();
    sandbox.write("in.txt", &lines);
    sandbox.convert("in.txt -o parts --part-size 20K --no-crc");
    let names = sandbox.names("parts");
    assert_eq!(names[..3], ["_SUCCESS", "part-00000", "part-00001"]);
    for name in &names[1..names.len() - 1] {
        let size = sandbox.read(format!("parts/{name}")).len();
        assert!((19 << 10..22 << 10).contains(&size), "{name} has {size} bytes");
    }
    assert!(sandbox.convert("parts -o - --to text") == lines);
}

#[test]
fn a_map_file_is_sorted_in_its_key_class_order() {
    let sandbox = Sandbox::new();
    sandbox.write("in.tsv", "10\tfirst\n-1\tx\n9\ty\n10\tsecond\n");
    sandbox.convert("in.tsv -o out.map --key-class int --no-crc");
    assert_eq!(sandbox.names("out.map"), ["data", "index"]);
    assert_eq!(sandbox.convert("out.map -o - --to text"), "-1\tx\n9\ty\n10\tfirst\n10\tsecond\n");
}

#[test]
fn a_hive_table_needs_one_set_of_columns_for_parquet() {
    let sandbox = Sandbox::new();
    sandbox.write("row.txt", "7\x01x\n");
    for folder in ["t/a=1", "t/b=2"] {
        fs::create_dir_all(sandbox.path(folder)).unwrap();
        sandbox.convert(&format!("row.txt -o {folder}/000000_0"));
    }
    let row = "{\"_c0\":\"7\",\"_c1\":\"x\"}\n";
    assert_eq!(sandbox.json_of("t --value-as hive --drop-partitions"), row.repeat(2));
    sandbox.seqmill("convert t -o t.parquet --value-as hive").fails(1, "partition folders differ");
}

#[test]
fn wrong_calls_are_refused() {
    let sandbox = Sandbox::with_ages();
    for (args, message) in [
        ("-o out.orc", "does not write .orc"),
        ("-o out.json.xz", "does not write .xz"),
        ("-o out.seq.gz", "cannot end in .gz"),
        ("-o out.json --metadata a=b", "--metadata does not apply"),
        ("-o out.seq --value-as int", "--value-as does not apply"),
        ("-o out.seq --key-class txet", "neither a built-in class"),
        ("-o out.parquet --codec bzip2", "Parquet takes"),
        ("-o out.json.gz --codec zstd", "named .gz"),
    ] {
        sandbox.seqmill(&format!("convert ages.seq {args}")).fails(2, message);
    }
}

#[test]
fn whichever_call_fails_the_output_is_whole_or_absent() {
    let sandbox = Sandbox::with_ages();
    let inputs = [sandbox.path("ages.seq")];
    let outputs =
        [Format::Seq, Format::MapFile, Format::Json, Format::Parquet].map(|to| (to, None));
    for (to, part_size) in outputs.into_iter().chain([(Format::Seq, Some(1))]) {
        Faults::each(|faults| {
            let folder = Sandbox::new();
            let settings =
                Settings { storage: Storage::default().with_faults(faults), ..Settings::default() };
            let options = ConvertOptions { to: Some(to), part_size, ..ConvertOptions::default() };
            match convert(&inputs, &folder.path("out"), &options, &settings) {
                Ok(_) if to == Format::Json => assert_eq!(folder.text("out"), AGES),
                Ok(_) => assert_eq!(folder.json_of("out"), AGES),
                Err(error) => {
                    assert!(faults.has_fired() && folder.names(".").is_empty(), "{to}: {error}")
                }
            }
        });
    }
}
