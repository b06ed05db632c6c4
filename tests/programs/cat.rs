//! `seqmill cat`, and salvaging compressed text.

use crate::support::Sandbox;

#[test]
fn every_codec_keeps_the_exact_bytes() {
    let sandbox = Sandbox::new();
    let bytes = b"\xef\xbb\xbfa\r\nb\rc\0\xff";
    sandbox.write("in", bytes);
    for extension in ["snappy", "lz4", "lzo", "lzo_deflate", "deflate", "gz", "bz2", "zst"] {
        sandbox.seqmill(&format!("cat in -o x.{extension}")).succeeds();
        assert_ne!(sandbox.read(format!("x.{extension}")), bytes);
        assert_eq!(
            sandbox.seqmill(&format!("cat x.{extension} in")).0.stdout,
            bytes.repeat(2),
            "{extension}"
        );
    }
    sandbox.seqmill("cat in -o x.xz").fails(2, "does not write .xz");
}

#[test]
fn salvage_goes_on_at_the_next_whole_member() {
    let sandbox = Sandbox::new();
    let events =
        |range: std::ops::Range<u32>| range.map(|n| format!("event {n}\n")).collect::<String>();
    let member = |first| {
        sandbox.write("plain", events(first..first + 100));
        sandbox.seqmill("cat plain --codec gzip").0.stdout
    };
    sandbox.write("torn.gz", [member(0), member(100)[..40].to_vec(), member(200)].concat());
    sandbox.seqmill("cat torn.gz -o whole").fails(1, "torn.gz");
    let ran = sandbox.seqdump("--salvage torn.gz");
    ran.fails(1, "lost bytes");
    assert!(ran.stdout().starts_with(&events(0..100)) && ran.stdout().ends_with(&events(200..300)));
    sandbox.seqmill("repair torn.gz -o sound.gz").succeeds();
    assert_eq!(sandbox.seqmill("cat sound.gz").succeeds(), ran.stdout());
    assert!(ran.stdout().lines().all(|line| events(0..300).contains(&format!("{line}\n"))));
}

#[test]
fn repair_takes_the_lines_of_flumes_open_files_and_no_junk() {
    let sandbox = Sandbox::new();
    let packed = |text: &str, codec: &str| {
        sandbox.write("plain", text);
        sandbox.seqmill(&format!("cat plain --codec {codec}")).0.stdout
    };
    sandbox.write("f/F.0.gz.tmp", [0; 4096]);
    sandbox.write("f/F.1.gz", packed("a\r\nno end", "gzip"));
    sandbox.write(
        "f/_F.2.lz4.tmp",
        [packed("b\n", "lz4"), packed("cut\n", "lz4")[..10].to_vec()].concat(),
    );
    sandbox.write("f/.F.3.snappy.tmp", packed("c\n", "snappy"));
    sandbox.write("f/F.4", b"\x01\0\xfe junk\n");
    let repaired = sandbox.seqmill("repair f -o sound.txt");
    repaired.fails(0, "damage in 3 places");
    assert_eq!(sandbox.text("sound.txt"), "a\r\nno end\nb\nc\n");
    assert_eq!(sandbox.seqdump("--salvage f").stdout(), "a\nno end\nb\nc\n");
    assert_eq!(sandbox.seqmill("cat f/.F.3.snappy.tmp").succeeds(), "c\n");

    sandbox.seqmill("repair f -o sound.seq").fails(2, "stands for a SequenceFile");
    sandbox.seqmill("convert sound.txt -o f/F.5.seq").succeeds();
    sandbox.seqmill("repair f -o mixed.txt").fails(1, "not text but a SequenceFile");
}

#[test]
fn a_name_that_stands_for_a_binary_format_takes_only_that() {
    let sandbox = Sandbox::new();
    sandbox.write("a.txt", "a\n");
    sandbox.seqmill("cat a.txt -o a.parquet").fails(2, "stands for a Parquet file");
    sandbox.seqmill("convert a.txt -o b --to parquet").succeeds();
    sandbox.seqmill("cat b -o b.parquet").succeeds();
    assert_eq!(sandbox.read("b.parquet"), sandbox.read("b"));
    sandbox.seqmill("cat b b -o c.parquet").fails(2, "cannot be joined");
}
