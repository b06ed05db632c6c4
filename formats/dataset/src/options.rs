//! What a user says about an input.

use seqmill_codec::Codec;
use seqmill_core::{Error, Result};
use seqmill_hive::{HiveOptions, Table};
use seqmill_schema::Type;
use seqmill_seqfile::SalvageOptions;
use seqmill_split::TextFormat;
use seqmill_storage::ListOptions;

use crate::Format;

/// How to read a [`Dataset`](crate::Dataset).
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// The format of every file. By default their first bytes tell it, or else their names.
    pub format: Option<Format>,
    /// How subfolders are listed.
    pub list: ListOptions,
    /// What becomes of Hive's folders.
    pub folders: FolderOptions,
    /// How text is cut into lines.
    pub text: TextFormat,
    /// Reads text as TextInputFormat does: each line is a value, and its offset is the key.
    pub hadoop_lines: bool,
    /// What stands between key and value in text, or between the fields of CSV. Without it or a key
    /// class, a whole line of text is a value.
    pub separator: Option<Vec<u8>>,
    /// How records become typed rows.
    pub decoding: Decoding,
    /// How lines and rows become keys and values.
    pub pairs: PairOptions,
    /// Which records to read.
    pub selection: Selection,
    /// How finely Arrow batches hold timestamps.
    #[cfg(feature = "arrow")]
    pub timestamp_unit: seqmill_arrow::TimestampUnit,
    /// Rows to take in place of files. The one input is then only their name in errors.
    #[cfg(feature = "arrow")]
    pub batches: Option<crate::SuppliedBatches>,
}

/// The options that give a table's columns.
pub(crate) const COLUMN_OPTIONS: &[&str] = &["ddl", "schema"];
/// Those, and the options that say how its rows are stored.
pub(crate) const SERDE_OPTIONS: &[&str] = &[
    "ddl",
    "schema",
    "value_as",
    "hive_nulls",
    "field_delimiter",
    "collection_delimiter",
    "map_key_delimiter",
    "escape",
    "null_string",
];

impl ReadOptions {
    pub(crate) fn has_supplied_rows(&self) -> bool {
        #[cfg(feature = "arrow")]
        return self.batches.is_some();
        #[cfg(not(feature = "arrow"))]
        false
    }

    /// Whether the user gave a class or a type for keys or values. That counts for more than a
    /// header's word, and says that rows are keys and values.
    pub fn tells_pairs(&self) -> bool {
        self.decoding.has_types()
            || self.pairs.key_class.is_some()
            || self.pairs.value_class.is_some()
    }

    /// The names of the options that were given, of those that only some inputs have a use for.
    pub(crate) fn given(&self) -> impl Iterator<Item = &'static str> + use<> {
        let Self { decoding, pairs, selection, .. } = self;
        let stock = HiveOptions::default();
        let hive = decoding.hive.as_ref().unwrap_or(&stock);
        let has_no_schema = decoding.hive.is_some() && hive.schema.is_none();
        let all = [
            ("separator", self.separator.is_some()),
            ("keep_blank_lines", pairs.keep_blank_lines),
            ("key_class", pairs.key_class.is_some()),
            ("value_class", pairs.value_class.is_some()),
            ("ddl", decoding.table.is_some()),
            ("schema", hive.schema.is_some()),
            ("field_delimiter", hive.field_delimiter != stock.field_delimiter),
            ("collection_delimiter", hive.collection_delimiter != stock.collection_delimiter),
            ("map_key_delimiter", hive.map_key_delimiter != stock.map_key_delimiter),
            ("escape", hive.escape.is_some()),
            ("null_string", hive.null != stock.null),
            ("hive_nulls", has_no_schema && decoding.hive_nulls),
            ("key_as", decoding.key.is_some()),
            ("value_as", decoding.value.is_some() || (has_no_schema && hive.null == stock.null)),
            ("columns", decoding.columns.is_some()),
            ("has_header", decoding.has_header.is_some()),
            #[cfg(feature = "arrow")]
            ("empty_rows", decoding.empty_rows != Default::default()),
            ("with_source", selection.with_offsets),
            ("from", selection.from_key.is_some()),
            ("to", selection.to_key.is_some()),
            ("codec", selection.segment_codec.is_some()),
            ("partition", selection.segment_partition.is_some()),
        ];
        all.into_iter().filter_map(|(name, is_given)| is_given.then_some(name))
    }
}

/// What becomes of Hive's folders.
#[derive(Clone, Copy, Debug, Default)]
pub struct FolderOptions {
    /// Reads `name=value` folders as plain folders, so that their values are lost.
    pub drop_partitions: bool,
    /// Reads a transactional table's later deltas, though some may have been aborted.
    pub accept_deltas: bool,
}

/// How records become typed rows. By default they are read by the classes in their file's header.
#[derive(Clone, Debug, Default)]
pub struct Decoding {
    /// The type of the keys, whatever their class.
    pub key: Option<Type>,
    /// The type of the values, whatever their class.
    pub value: Option<Type>,
    /// Reads the values as the delimited rows of a Hive table, and ignores the keys.
    pub hive: Option<HiveOptions>,
    /// The table that a `CREATE TABLE` statement describes, in place of `hive`.
    pub table: Option<Table>,
    /// Whether every text file is the table's own, even one that is named as CSV or JSON and looks so.
    pub is_tables_own: bool,
    /// Does as Hive does with a value that does not fit its column, and counts the change.
    pub hive_nulls: bool,
    /// The time zone in which Hive wrote binary timestamps.
    pub time_zone: Option<String>,
    /// The only columns to give, in this order.
    pub columns: Option<Vec<String>>,
    /// Whether the first row of CSV or TSV names the columns. By default it does, unless the names
    /// are known and the row is not those names.
    pub has_header: Option<bool>,
    /// What becomes of a row of CSV or TSV that has nothing but separators.
    #[cfg(feature = "arrow")]
    pub empty_rows: seqmill_arrow::csv::EmptyRows,
}

impl Decoding {
    /// Whether the type of a key or a value was given.
    pub fn has_types(&self) -> bool {
        self.key.is_some() || self.value.is_some()
    }

    /// Whether the records are rows of a Hive table.
    pub fn has_table(&self) -> bool {
        self.hive.is_some() || self.table.is_some()
    }
}

/// How lines and rows become keys and values.
#[derive(Clone, Debug, Default)]
pub struct PairOptions {
    /// The class of the keys: a Java class, or a built-in type such as `int`. It renames the class
    /// of a SequenceFile.
    pub key_class: Option<String>,
    /// The class of the values, likewise.
    pub value_class: Option<String>,
    /// Makes an empty key and value of a blank line, which otherwise holds no pair.
    pub keep_blank_lines: bool,
}

/// Which records to read.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// The start and length of the one split to read of each file.
    pub split: Option<(u64, u64)>,
    /// The least key to read of each MapFile, as text.
    pub from_key: Option<Vec<u8>>,
    /// The key before which each MapFile is left, as text.
    pub to_key: Option<Vec<u8>>,
    /// The most records to read in all.
    pub limit: Option<u64>,
    /// Reads what is intact in damaged files, and reports the losses.
    pub salvage: Option<SalvageOptions>,
    /// Ends each record's key with the eight bytes of its offset in its file, or of its block's. The
    /// key of a line is that offset alone.
    pub with_offsets: bool,
    /// The codec of map outputs, which do not name it.
    pub segment_codec: Option<Codec>,
    /// The one partition to read of each map output.
    pub segment_partition: Option<usize>,
}

impl Selection {
    /// Whether every record of every file is read.
    pub fn is_everything(&self) -> bool {
        (self.split, self.limit, self.segment_partition) == (None, None, None) && !self.has_keys()
    }

    pub(crate) fn has_keys(&self) -> bool {
        self.from_key.is_some() || self.to_key.is_some()
    }
}

/// The Java class that a user means. A name without a package is more likely a slip than a class.
pub fn class_named(name: &str) -> Result<String> {
    if let Some(class) = name.parse::<Type>().ok().and_then(|known| known.class().map(String::from))
    {
        return Ok(class);
    }
    if name.contains('.') && name.chars().all(|c| c.is_alphanumeric() || "._$".contains(c)) {
        return Ok(name.to_owned());
    }
    Err(Error::usage(format_args!("'{name}' is neither a built-in class nor a full Java name"))
        .with_hint("some are text, bytes, int, long, double, null and com.example.Item"))
}
