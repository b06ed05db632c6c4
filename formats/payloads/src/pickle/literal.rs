//! The values that protocol 0 writes as lines of text.

use seqmill_core::Result;
use seqmill_schema::Scalar;
use seqmill_schema::extension::Number;

use super::machine::malformed;
use crate::graph::Node;

pub(super) fn parse<'a>(opcode: u8, line: &[u8]) -> Result<Node<'a>> {
    let word = || str::from_utf8(line).ok();
    let node = match (opcode, line) {
        (b'I', b"00" | b"01") => Some(Node::Scalar(Scalar::Boolean(line == b"01"))),
        (b'I' | b'L', _) => word()
            .and_then(|digits| Number::from_digits(digits.trim_end_matches('L'), 0).ok())
            .map(|number| number.or_integer().into()),
        (b'F', _) => {
            word().and_then(|real| real.parse().ok()).map(Scalar::Double).map(Node::Scalar)
        }
        (b'S', [b'\'', inner @ .., b'\''] | [b'"', inner @ .., b'"']) => {
            bytes(inner).map(Node::Text)
        }
        (b'V', _) => unicode(line).map(|text| Node::Text(text.into_bytes())),
        _ => None,
    };
    node.ok_or_else(malformed)
}

fn take_hex(text: &mut &[u8], digits: usize) -> Option<u32> {
    u32::from_str_radix(str::from_utf8(text.split_off(..digits)?).ok()?, 16).ok()
}

/// What `repr` gives for a string of Python 2.
fn bytes(mut text: &[u8]) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    while let Some(&next) = text.split_off_first() {
        bytes.push(match next {
            b'\\' => match *text.split_off_first()? {
                b'x' => take_hex(&mut text, 2)? as u8,
                b'n' => b'\n',
                b'r' => b'\r',
                b't' => b'\t',
                itself => itself,
            },
            plain => plain,
        });
    }
    Some(bytes)
}

/// Latin-1, with `\u` and `\U` for the other characters.
fn unicode(mut text: &[u8]) -> Option<String> {
    let mut decoded = String::new();
    while let Some(&next) = text.split_off_first() {
        decoded.push(match (next, text) {
            (b'\\', [letter @ (b'u' | b'U'), rest @ ..]) => {
                text = rest;
                char::from_u32(take_hex(&mut text, if *letter == b'u' { 4 } else { 8 })?)?
            }
            _ => next.into(),
        });
    }
    Some(decoded)
}
