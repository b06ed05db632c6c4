//! `serialization.encoding`: Java's character sets, by way of the web's.

use encoding_rs::Encoding;
use seqmill_core::{Error, Result};

use crate::misfit::{Misfits, excerpt};

/// Characters that the web's Japanese sets and Java's give to the same bytes, in that order.
const JIS_VARIANTS: &[[char; 2]] =
    &[['～', '〜'], ['∥', '‖'], ['－', '−'], ['￠', '¢'], ['￡', '£'], ['￢', '¬'], ['―', '—']];
const GB2312_VARIANTS: &[[char; 2]] = &[['·', '・'], ['—', '―']];

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Charset {
    pub name: String,
    codes: Codes,
}

#[derive(Clone, Debug, PartialEq)]
enum Codes {
    /// The character of each byte from 128 on.
    SingleByte(Vec<Option<char>>),
    MultiByte(&'static Encoding, &'static [[char; 2]]),
}

impl Charset {
    /// Gives `None` for UTF-8.
    pub fn named(name: &str) -> Result<Option<Self>> {
        let lower = name.to_ascii_lowercase();
        let label = match lower.as_str() {
            "cp936" | "ms936" => "gbk",
            "cp932" => "ms932",
            "cp949" | "ms949" => "euc-kr",
            other => other,
        };
        let encoding = [label.to_owned(), label.replace('_', "-")]
            .iter()
            .find_map(|label| Encoding::for_label(label.as_bytes()))
            .filter(|encoding| encoding.is_ascii_compatible());
        let encoding = encoding.ok_or_else(|| {
            Error::usage(format_args!("serialization.encoding '{name}' is not supported"))
        })?;
        // The web takes the names of ISO's sets for their Windows relatives, and Java does not.
        let is_windows = ["windows", "cp12", "x-cp", "ms"].iter().any(|it| label.starts_with(it));
        let codes = match encoding.name() {
            "UTF-8" => return Ok(None),
            _ if label.contains("ascii") => Codes::SingleByte(vec![None; 128]),
            own if encoding.is_single_byte() => {
                let has_controls = own.starts_with("windows") && !is_windows;
                let character = |byte: u8| match byte {
                    ..0xa0 if has_controls => Some(byte.into()),
                    _ => (encoding.decode_without_bom_handling_and_without_replacement(&[byte]))
                        .and_then(|text| text.chars().next()),
                };
                Codes::SingleByte((128..=255).map(character).collect())
            }
            "Shift_JIS" | "EUC-JP" if !is_windows => Codes::MultiByte(encoding, JIS_VARIANTS),
            _ if label == "gb2312" => Codes::MultiByte(encoding, GB2312_VARIANTS),
            _ => Codes::MultiByte(encoding, &[]),
        };
        Ok(Some(Self { name: name.to_owned(), codes }))
    }

    /// Appends a row in UTF-8.
    pub fn decode(&self, row: &[u8], misfits: &mut Misfits, out: &mut Vec<u8>) -> Result<()> {
        if row.is_ascii() {
            out.extend_from_slice(row);
            return Ok(());
        }
        let mut push = |it: char| out.extend_from_slice(it.encode_utf8(&mut [0; 4]).as_bytes());
        let mut is_malformed = false;
        match &self.codes {
            Codes::SingleByte(upper) => row.iter().for_each(|&byte| {
                let index = usize::from(byte).checked_sub(128);
                let character = index.map_or(Some(byte.into()), |index| upper[index]);
                is_malformed |= character.is_none();
                push(character.unwrap_or(char::REPLACEMENT_CHARACTER));
            }),
            Codes::MultiByte(encoding, variants) => {
                let text;
                (text, is_malformed) = encoding.decode_without_bom_handling(row);
                text.chars().for_each(|character| push(swapped(character, variants, 0)));
            }
        }
        if is_malformed {
            misfits.allow(|| format!("'{}' is not {} text", excerpt(row), self.name))?;
        }
        Ok(())
    }

    pub fn encode(&self, row: &[u8]) -> Result<Vec<u8>> {
        let encoded = str::from_utf8(row).ok().and_then(|text| match &self.codes {
            Codes::SingleByte(upper) => (text.chars())
                .map(|character| match character.is_ascii() {
                    true => Some(character as u8),
                    false => Some(128 + upper.iter().position(|&it| it == Some(character))? as u8),
                })
                .collect(),
            Codes::MultiByte(encoding, variants) => {
                let text: String = text.chars().map(|it| swapped(it, variants, 1)).collect();
                let (bytes, _, has_gaps) = encoding.encode(&text);
                (!has_gaps).then(|| bytes.into_owned())
            }
        });
        encoded.ok_or_else(|| {
            Error::invalid(format_args!("{} lacks a character of '{}'", self.name, excerpt(row)))
        })
    }
}

fn swapped(character: char, variants: &[[char; 2]], from: usize) -> char {
    variants.iter().find(|pair| pair[from] == character).map_or(character, |pair| pair[1 - from])
}
