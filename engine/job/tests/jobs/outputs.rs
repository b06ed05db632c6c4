use std::io::Read;

use seqmill_codec::{Codec, Decoder};
use seqmill_core::{ErrorKind, RecordSource, Resources};
use seqmill_dataset::Format;
use seqmill_job::{Destination, FileOutput, MultipleOutput, SequenceFileOutput, TextOutput};
use seqmill_seqfile::{Compression, Reader};
use seqmill_writable::Text;

use crate::support::{Bench, settings};

#[test]
fn every_reducer_writes_a_part_and_text_gets_its_codecs_extension() {
    let (bench, mut settings) = (Bench::with(&["a\t1\n"]), settings(2, 2));
    settings.write.compression.codec = Some(Some(Codec::Gzip));
    settings.write.separator = Some(b"=>".to_vec());
    bench.pairs().output(bench.out(), TextOutput).run(&settings).unwrap();
    let parts = ["part-r-00000.gz", "part-r-00001.gz"].map(|name| {
        let (file, mut text) =
            (std::fs::File::open(bench.out().join(name)).unwrap(), String::new());
        Decoder::new(Codec::Gzip, file, &Resources::default()).read_to_string(&mut text).unwrap();
        text
    });
    assert_eq!(parts, ["a=>1\n", ""]);
}

#[test]
fn a_null_side_is_left_out_of_a_line() {
    let bench = Bench::with(&["a\t\n"]);
    let line = |job: seqmill_job::Job<Text, Text>| {
        job.output(bench.out(), TextOutput).run(&settings(1, 1)).unwrap();
        bench.parts()["part-r-00000"].clone()
    };
    assert_eq!(line(bench.pairs()), "a\t\n");
    assert_eq!(line(bench.pairs().reduce::<(), f64>(|_, _, out| out.emit((), 1e7))), "1.0E7\n");
    assert_eq!(line(bench.pairs().reduce::<(), ()>(|_, _, out| out.emit((), ()))), "");
}

#[test]
fn each_name_gets_its_records_in_order_and_tasks_never_share_a_file() {
    let lines: String = (0..600).map(|number| format!("{}/n\t{number}\n", number % 200)).collect();
    let (bench, mut settings) = (Bench::with(&[&lines, &lines]), settings(2, 0));
    settings.plan.max_size = Some(lines.len() as u64);
    let by_key = MultipleOutput::new(TextOutput, |key: &Text| key.to_vec());
    bench.pairs().output(bench.out(), by_key).run(&settings).unwrap();
    let parts = bench.parts();
    assert_eq!(parts.len(), 400);
    for (name, task) in [(0, 0), (199, 0), (57, 1)] {
        let expected = [0, 200, 400].map(|round| format!("{name}/n\t{}\n", round + name)).concat();
        assert_eq!(parts[&format!("{name}/n-m-0000{task}")], expected);
    }
}

#[test]
fn a_key_cannot_name_a_path_outside_or_hidden() {
    for key in ["../up", "/abs", "a/../../up", "", "a//b", "_SUCCESS", ".hidden", "nul\0"] {
        let bench = Bench::with(&[format!("fine\t1\n{key}\t2\n")]);
        let by_key = MultipleOutput::new(TextOutput, |key: &Text| key.to_vec());
        let error = bench.pairs().output(bench.out(), by_key).run(&settings(1, 1)).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Invalid, "{key}");
        bench.assert_nothing_was_left();
    }
}

#[test]
fn multiple_sequence_files_have_headers_and_sidecars() {
    let bench = Bench::with(&["a\t1\nb\t2\n"]);
    let by_key = MultipleOutput::new(SequenceFileOutput::default(), |key: &Text| key.to_vec());
    bench.pairs().output(bench.out(), by_key).run(&settings(1, 1)).unwrap();
    let names: Vec<_> = bench.parts().into_keys().collect();
    assert_eq!(names, [".a-r-00000.crc", ".b-r-00000.crc", "a-r-00000", "b-r-00000"]);
    let mut reader = Reader::open(bench.out().join("b-r-00000")).unwrap();
    assert_eq!(reader.header().compression().unwrap(), Compression::Block(Codec::Deflate));
    assert_eq!(reader.next_record().unwrap().unwrap().value, b"\x012");
}

#[test]
fn a_single_file_cannot_hold_several_parts() {
    let bench = Bench::with(&["a\t1\nb\t2\n"]);
    let by_key = MultipleOutput::new(TextOutput, |key: &Text| key.to_vec());
    let jobs =
        [bench.pairs().output(bench.out(), TextOutput), bench.pairs().output(bench.out(), by_key)];
    for (job, reducers) in jobs.into_iter().zip([2, 1]) {
        let mut job = job.into_raw();
        job.destination = Destination::File(bench.out());
        assert!(job.run(&settings(1, reducers)).is_err());
    }
    bench.assert_nothing_was_left();
}

#[test]
fn text_that_would_read_back_as_other_records_is_refused_unless_it_is_allowed() {
    for (key, value) in [("a\tb", "c"), ("a", "b\nc"), ("a\r", "b")] {
        let (bench, mut settings) = (Bench::with(&["x\n"]), settings(1, 1));
        let job = bench.pairs().reduce::<Text, Text>(move |_, _, out| out.emit(key, value));
        let job = job.output(bench.out(), TextOutput);
        assert_eq!(job.run(&settings).unwrap_err().remedies()[0].option(), "allow_separators");
        bench.assert_nothing_was_left();
        settings.write.allow_separators = true;
        job.run(&settings).unwrap();
        assert_eq!(bench.parts()["part-r-00000"], format!("{key}\t{value}\n"));
    }
}

#[test]
fn typed_records_become_json_with_their_fields() {
    let bench = Bench::with(&["a\tx\n"]);
    let job = bench.pairs().reduce::<Text, Vec<i32>>(|key, _, out| out.emit(key, vec![1, 2]));
    job.output(bench.out(), FileOutput::new(Format::Json)).run(&settings(1, 1)).unwrap();
    assert_eq!(bench.parts()["part-r-00000.json"], "{\"key\":\"a\",\"value\":[1,2]}\n");
}
