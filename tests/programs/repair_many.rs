//! The library's repair of several files into one.

use std::fs;

use seqmill::codec::Codec;
use seqmill::seqfile::{
    Compression, Metadata, Reader, RepairOptions, WriteOptions, Writer, classes_of, repair_all,
};
use seqmill::storage::Storage;
use seqmill::writable::{Bytes, Text, Writable};
use seqmill::{Classes, ErrorKind, Record, RecordSink, RecordSource, Resources, Result};

use crate::support::Sandbox;

type Pair = (Vec<u8>, Vec<u8>);

fn pairs(count: usize, label: &str) -> Vec<Pair> {
    let text = |text: String| Text::from(text).to_bytes();
    (0..count).map(|number| (text(format!("{label}{number}")), text(label.repeat(9)))).collect()
}

fn file_of(classes: &Classes, options: &WriteOptions, pairs: &[Pair]) -> Vec<u8> {
    let mut writer = Writer::new(Vec::new(), classes, options, &Resources::default()).unwrap();
    pairs.iter().for_each(|(key, value)| writer.write(Record::new(key, value)).unwrap());
    writer.finish().unwrap()
}

fn texts(compression: Compression, pairs: &[Pair]) -> Vec<u8> {
    file_of(&classes_of::<Text, Text>(), &WriteOptions::with(compression), pairs)
}

/// What the output holds, and the inputs that had losses.
type Outcome = Result<(Vec<Pair>, Metadata, Vec<String>)>;

fn repaired(inputs: &[&[u8]], options: &RepairOptions) -> Outcome {
    let (folder, mut harmed) = (Sandbox::new(), Vec::new());
    let paths = Vec::from_iter((0..inputs.len()).map(|number| folder.path(number.to_string())));
    paths.iter().zip(inputs).for_each(|(path, bytes)| fs::write(path, bytes).unwrap());
    let output = folder.path("out");
    let done = repair_all(
        &Storage::default(),
        &paths,
        &output,
        options,
        &Resources::default(),
        |path, _| {
            harmed.push(path.file_name().unwrap().to_string_lossy().into_owned());
        },
    );
    assert_eq!(output.exists(), done.is_ok());
    done?;
    let (mut reader, mut read) = (Reader::open(&output)?, Vec::new());
    while let Some(record) = reader.next_record()? {
        read.push((record.key.to_vec(), record.value.to_vec()));
    }
    Ok((read, reader.header().metadata.clone(), harmed))
}

fn metadata(entries: &[(&str, &str)]) -> Metadata {
    entries.iter().map(|&(name, value)| (name.into(), value.into())).collect()
}

fn with_metadata(entries: &[(&str, &str)]) -> Vec<u8> {
    let options = WriteOptions { metadata: metadata(entries), ..WriteOptions::default() };
    file_of(&classes_of::<Text, Text>(), &options, &pairs(2, "m"))
}

#[test]
fn saving_no_record_of_a_file_that_held_some_is_a_failure() {
    let (file, options) = (texts(Compression::None, &pairs(1, "a")), RepairOptions::default());
    let error = repaired(&[&file[..file.len() - 1]], &options).unwrap_err();
    assert!(error.kind() == ErrorKind::Damaged && error.file().is_some(), "{error}");
    assert_eq!(repaired(&[&texts(Compression::None, &[])], &options).unwrap().0, []);
}

#[test]
fn files_that_were_left_open_are_joined_with_the_closed_ones() {
    let written = ["a", "b", "c"].map(|label| pairs(5, label));
    let layouts =
        [Compression::None, Compression::Record(Codec::Deflate), Compression::Block(Codec::Snappy)];
    let [a, b, c] = [0, 1, 2].map(|index| texts(layouts[index], &written[index]));
    let inputs = [&a[..40], &a, &b[..b.len() - 1], &[], &c];
    let (pairs, _, harmed) = repaired(&inputs, &RepairOptions::default()).unwrap();
    assert_eq!(pairs, [&written[0][..], &written[1][..4], &written[2]].concat());
    assert_eq!(harmed, ["0", "2"]);
}

#[test]
fn other_classes_and_other_formats_are_refused() {
    let ours = with_metadata(&[]);
    let other = file_of(&classes_of::<Text, Bytes>(), &WriteOptions::default(), &[]);
    let like = Some(Reader::new(&ours[..], &Resources::default()).unwrap().header().clone());
    let mut options = RepairOptions::default();
    assert!(repaired(&[&ours, b"notes\n"], &options).unwrap_err().message().contains("text"));
    options.salvage.like = like;
    assert!(
        repaired(&[&ours, &other], &options).unwrap_err().message().contains("cannot hold both")
    );
}

#[test]
fn metadata_is_joined_and_never_dropped() {
    let [a, b, c] = [("a", "1"), ("b", "2"), ("a", "3")].map(|entry| with_metadata(&[entry]));
    let mut options = RepairOptions::default();
    assert_eq!(repaired(&[&a, &b], &options).unwrap().1, metadata(&[("a", "1"), ("b", "2")]));
    for inputs in [&[&a[..], &c][..], &[&[&a[..], &b].concat()]] {
        assert_eq!(repaired(inputs, &options).unwrap_err().remedies()[0].option(), "metadata");
    }
    options.metadata = metadata(&[("a", "4")]);
    assert_eq!(repaired(&[&a, &c], &options).unwrap().1, options.metadata);
}
