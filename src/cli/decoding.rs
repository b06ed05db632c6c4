//! The flags that say how to read keys and values.

use std::io::Read;
use std::path::{Path, PathBuf};

use clap::Args;
use clap::builder::{BoolishValueParser, PossibleValuesParser, TypedValueParser};
use seqmill_payloads::{Protos, sqoop_class};

use crate::dataset::{Decoding, EmptyRows, read_ddl};
use crate::hive::{HiveOptions, HiveSchema};
use crate::schema::Type;
use crate::{Error, Result, Settings};

/// `--key-as`, `--value-as` and the flags of Hive tables.
#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Types")]
pub struct DecodingFlags {
    /// The type of the keys, such as `text` or `id:long,name:text,scores:array<double>`
    #[arg(long, value_name = "TYPE")]
    key_as: Option<String>,

    /// The type of the values, or `hive` for the rows of a Hive table
    #[arg(long, value_name = "TYPE")]
    value_as: Option<String>,

    /// Protobuf: a .proto file or a descriptor set, whose messages are then types; may be repeated
    #[arg(long, value_name = "FILE")]
    proto: Vec<PathBuf>,

    /// Sqoop: the .java file that the import generated, which gives the columns
    #[arg(long, value_name = "FILE", conflicts_with = "value_as")]
    sqoop_class: Option<PathBuf>,

    /// Only these columns, in this order
    #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = trimmed)]
    columns: Option<Vec<String>>,

    /// CSV: whether the first row names the columns
    #[arg(long, value_name = "yes|no", value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    has_header: Option<bool>,

    /// CSV: what becomes of a row that has nothing but separators
    #[arg(long, value_name = "ACTION", value_parser = empty_rows())]
    empty_rows: Option<EmptyRows>,

    /// Hive: a file or folder of CREATE TABLE statements, which give the columns and the storage
    #[arg(long, value_name = "FILE", conflicts_with_all = DELIMITED_FLAGS)]
    ddl: Option<PathBuf>,

    /// Hive: which table of the DDL, if it has several
    #[arg(long, value_name = "NAME", requires = "ddl")]
    table: Option<String>,

    /// Hive: the zone in which binary timestamps were written, such as Europe/Paris
    #[arg(long, value_name = "ZONE")]
    time_zone: Option<String>,

    /// Hive: the columns, such as `id int, tags array<string>`; without them all are strings
    #[arg(long, value_name = "COLUMNS")]
    schema: Option<HiveSchema>,

    /// Hive: FIELDS TERMINATED BY, such as `,` or `\t`; by default `\001`
    #[arg(long, value_name = "BYTE", value_parser = parse_byte)]
    field_delimiter: Option<u8>,

    /// Hive: COLLECTION ITEMS TERMINATED BY; by default `\002`
    #[arg(long, value_name = "BYTE", value_parser = parse_byte)]
    collection_delimiter: Option<u8>,

    /// Hive: MAP KEYS TERMINATED BY; by default `\003`
    #[arg(long, value_name = "BYTE", value_parser = parse_byte)]
    map_key_delimiter: Option<u8>,

    /// Hive: ESCAPED BY; by default nothing is escaped
    #[arg(long, value_name = "BYTE", value_parser = parse_byte)]
    escape: Option<u8>,

    /// Hive: NULL DEFINED AS; by default `\N`
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    null_string: Option<String>,

    /// Hive: read a value that does not fit its column as Hive does, mostly as null, and go on
    #[arg(long)]
    hive_nulls: bool,
}

/// The flags that a DDL speaks for.
const DELIMITED_FLAGS: [&str; 7] = [
    "key_as",
    "schema",
    "field_delimiter",
    "collection_delimiter",
    "map_key_delimiter",
    "escape",
    "null_string",
];

fn empty_rows() -> impl TypedValueParser<Value = EmptyRows> {
    PossibleValuesParser::new(["skip", "keep"])
        .map(|name| if name == "skip" { EmptyRows::Skip } else { EmptyRows::Keep })
}

/// The contents of a file that describes the records.
fn read_definitions(path: &Path, settings: &Settings) -> Result<Vec<u8>> {
    let (limits, mut bytes) = (&settings.resources.limits, Vec::new());
    settings.storage.open(path)?.take(limits.header as u64 + 1).read_to_end(&mut bytes)?;
    limits.check_header("the file", bytes.len() as u64).map_err(|error| error.in_file(path))?;
    Ok(bytes)
}

/// One byte as Hive's DDL spells it: itself, `\t`, `\001`, `\x01` or `\u0001`.
fn parse_byte(text: &str) -> Result<u8> {
    let byte = match text.as_bytes() {
        &[byte] => Some(byte),
        br"\t" => Some(b'\t'),
        br"\n" => Some(b'\n'),
        br"\\" => Some(b'\\'),
        [b'\\', b'x' | b'u', ..] => u8::from_str_radix(&text[2..], 16).ok(),
        [b'\\', ..] => u8::from_str_radix(&text[1..], 8).ok(),
        _ => None,
    };
    byte.ok_or_else(|| Error::usage(r"expected one byte, such as ',', '\t', '\001' or '\x1f'"))
}

/// The bytes of a separator, which may be spelled as one byte is.
pub fn parse_separator(text: String) -> Vec<u8> {
    parse_byte(&text).map_or(text.into_bytes(), |byte| vec![byte])
}

impl DecodingFlags {
    /// The file or folder of DDL, which is an input too.
    pub fn ddl(&self) -> Option<&PathBuf> {
        self.ddl.as_ref()
    }

    /// What the flags say. Any of Hive's flags implies `--value-as hive`.
    pub fn decoding(&self, settings: &Settings) -> Result<Decoding> {
        let bytes =
            [self.field_delimiter, self.collection_delimiter, self.map_key_delimiter, self.escape];
        let has_hive_flags = bytes.iter().any(Option::is_some)
            || self.schema.is_some()
            || self.null_string.is_some()
            || self.ddl.is_some()
            || self.hive_nulls;
        let [key, value] = self.types(settings)?;
        let mut decoding = Decoding {
            key,
            hive_nulls: self.hive_nulls,
            time_zone: self.time_zone.clone(),
            columns: self.columns.clone(),
            has_header: self.has_header,
            empty_rows: self.empty_rows.unwrap_or_default(),
            ..Decoding::default()
        };
        match value {
            Some(_) if has_hive_flags => {
                return Err(Error::usage("--schema and Hive's other flags need --value-as hive"));
            }
            Some(value) => decoding.value = Some(value),
            None if !has_hive_flags && self.value_as.is_none() => {}
            _ if self.key_as.is_some() => {
                return Err(Error::usage("a Hive table has no keys, so --key-as does not apply"));
            }
            _ if let Some(path) = &self.ddl => {
                let ddl = read_ddl(
                    &super::shipped(path, settings)?,
                    &settings.storage,
                    &settings.resources.limits,
                )?;
                decoding.table =
                    Some(ddl.table(self.table.as_deref()).map_err(|error| error.in_file(path))?);
            }
            _ => decoding.hive = Some(self.hive_options()),
        }
        Ok(decoding)
    }

    /// The types of the keys and of the values, unless those are a Hive table's rows.
    fn types(&self, settings: &Settings) -> Result<[Option<Type>; 2]> {
        let read = |path| read_definitions(path, settings);
        let files = self.proto.iter().map(|path| Ok((path, read(path)?)));
        let files = files.collect::<Result<Vec<_>>>()?;
        let protos = (!files.is_empty()).then(|| Protos::compile(&files)).transpose()?;
        let parse = |flag: &str, text: &str| {
            (protos.as_ref().map_or_else(|| text.parse(), |protos| protos.parse(text)))
                .map_err(|error| error.context(flag))
        };
        let key = self.key_as.as_deref().map(|text| parse("--key-as", text));
        let value = match (&self.value_as, &self.sqoop_class) {
            (Some(text), _) if text.eq_ignore_ascii_case("hive") => None,
            (Some(text), _) => Some(parse("--value-as", text)),
            (_, Some(path)) => Some(sqoop_class(&read(path)?).map_err(|error| error.in_file(path))),
            _ if protos.is_some() && key.is_none() => Some(parse("--proto", "bytes<protobuf>")),
            _ => None,
        };
        Ok([key.transpose()?, value.transpose()?])
    }

    fn hive_options(&self) -> HiveOptions {
        let stock = HiveOptions::default();
        HiveOptions {
            schema: self.schema.clone(),
            field_delimiter: self.field_delimiter.unwrap_or(stock.field_delimiter),
            collection_delimiter: self.collection_delimiter.unwrap_or(stock.collection_delimiter),
            map_key_delimiter: self.map_key_delimiter.unwrap_or(stock.map_key_delimiter),
            escape: self.escape,
            null: self.null_string.clone().map_or(stock.null, String::into_bytes),
            lenient: self.hive_nulls,
        }
    }
}

fn trimmed(name: &str) -> Result<String> {
    Ok(name.trim().to_owned())
}
