//! What a user says about an output.

use seqmill_core::Result;
use seqmill_hive::Table;
use seqmill_seqfile::{Compression, Metadata};
use seqmill_spill::SortOptions;
use seqmill_storage::Scratch;

use crate::{CompressionChoice, Format};

/// How to write an output.
#[derive(Clone, Debug)]
pub struct WriteOptions {
    /// The format. A SequenceFile by default.
    pub format: Format,
    /// What was asked for about compression.
    pub compression: CompressionChoice,
    /// The layout and codec of SequenceFiles, where `compression` leaves them open.
    pub default_compression: Compression,
    /// Metadata to add to that of the inputs, or to replace it.
    pub metadata: Metadata,
    /// What stands between the columns of text or CSV, if not the format's own separator.
    pub separator: Option<Vec<u8>>,
    /// The own separator of text. A tab by default.
    pub text_separator: Vec<u8>,
    /// Writes a separator or a line break inside a column of text as it is, instead of failing.
    pub allow_separators: bool,
    /// Whether CSV and TSV open with the names of the columns. They do by default.
    pub has_header: Option<bool>,
    /// The Hive table whose rows are written, as text or as a SequenceFile.
    pub table: Option<Table>,
    /// Writes a folder of parts, each of about this many bytes as it is stored.
    pub part_size: Option<u64>,
    /// The records for each entry in a MapFile's index.
    pub index_interval: u32,
    /// Whether local SequenceFiles and MapFiles get a `.crc` sidecar. They do by default.
    pub crc: bool,
    /// Whether an existing output is replaced.
    pub overwrite: bool,
    /// Whether the output is only a step on the way, so that nobody waits for it to reach the disk.
    pub is_intermediate: bool,
    /// How records are sorted for a MapFile.
    pub sort: SortOptions,
    /// Where that sort spills.
    pub scratch: Scratch,
}

impl Default for WriteOptions {
    fn default() -> Self {
        Self {
            format: Format::Seq,
            compression: CompressionChoice::default(),
            default_compression: Compression::default(),
            metadata: Metadata::new(),
            separator: None,
            text_separator: b"\t".to_vec(),
            allow_separators: false,
            has_header: None,
            table: None,
            part_size: None,
            index_interval: 128,
            crc: true,
            overwrite: false,
            is_intermediate: false,
            sort: SortOptions::default(),
            scratch: Scratch::default(),
        }
    }
}

impl WriteOptions {
    /// What stands between a key and a value in text.
    pub fn pair_separator(&self) -> &[u8] {
        self.separator.as_ref().unwrap_or(&self.text_separator)
    }

    /// The options that were given, and that the format has no use for.
    pub fn unheeded(&self) -> Result<Vec<&'static str>> {
        let mut left = self.clone();
        self.format.plan(&mut left).map(|_| left.given().collect())
    }

    /// The options that were given, of those that only some formats have a use for.
    pub(super) fn given(&self) -> impl Iterator<Item = &'static str> + use<> {
        let all = [
            ("output_separator", self.separator.is_some()),
            ("output_header", self.has_header.is_some()),
            ("metadata", !self.metadata.is_empty()),
        ];
        all.into_iter().filter_map(|(name, is_given)| is_given.then_some(name))
    }
}
