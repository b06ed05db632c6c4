//! Files that are not what their names say.

use super::*;

const TEXT: &str = "the first line\nthe second line\n";

fn refusal(name: &str, contents: &[u8]) -> String {
    let input = Input::new(name, contents);
    let error = lines(&TextFormat::default(), &input.whole()).unwrap_err();
    assert_eq!(error.file(), Some(input.path()));
    error.to_string()
}

#[test]
fn a_magic_number_counts_for_more_than_a_name() {
    for codec in [Codec::Deflate, Codec::Gzip, Codec::Bzip2, Codec::Zstd, Codec::Lzop] {
        for name in ["in.txt", "in.gz", "in.snappy"] {
            let input = Input::new(name, compress(codec, TEXT.as_bytes()));
            let chunks = input.plan(&TextFormat::default(), 9).unwrap();
            let read = lines(&TextFormat::default(), &chunks).unwrap();
            assert_eq!(read, model_lines(TEXT.as_bytes(), None), "{codec} as {name}");
        }
    }
}

#[test]
fn a_block_stream_under_a_plain_name_is_named() {
    for codec in [Codec::Snappy, Codec::Lz4, Codec::Lzo] {
        assert!(refusal("in", &compress(codec, TEXT.as_bytes())).contains("name it .snappy"));
    }
}

#[test]
fn plain_text_under_a_codecs_extension_is_named() {
    for codec in Codec::ALL {
        let name = format!("in{}", codec.extension());
        assert!(refusal(&name, TEXT.as_bytes()).contains("is not compressed"), "{codec}");
    }
}

#[test]
fn utf16_is_named_with_or_without_a_mark_or_a_codec() {
    for mark in ["\u{feff}", ""] {
        for order in [u16::to_le_bytes, u16::to_be_bytes] {
            let wide: Vec<u8> = [mark, TEXT].concat().encode_utf16().flat_map(order).collect();
            assert!(refusal("in.txt", &wide).contains("UTF-16"));
            assert!(refusal("in.gz", &compress(Codec::Gzip, &wide)).contains("UTF-16"));
        }
    }
}

#[test]
fn other_formats_are_named() {
    let twice = compress(Codec::Gzip, &compress(Codec::Zstd, TEXT.as_bytes()));
    assert!(refusal("in.gz", &twice).contains("compressed twice"));
    assert!(refusal("in", b"SEQ\x06\x19org").contains("SequenceFile"));
}
