//! Changing the format, layout or codec of files, and joining them.
//!
//! ```
//! use seqmill::Settings;
//! use seqmill::convert::{ConvertOptions, convert};
//!
//! # let folder = tempfile::tempdir()?;
//! # let path = |name| folder.path().join(name);
//! std::fs::write(path("ages.tsv"), "Ada\t36\n")?;
//! let settings = Settings::default();
//! let options = ConvertOptions {
//!     key_class: Some("text".into()),
//!     value_class: Some("int".into()),
//!     ..ConvertOptions::default()
//! };
//! convert(&[path("ages.tsv")], &path("ages.seq"), &options, &settings)?;
//!
//! let summary = convert(&[path("ages.seq")], &path("ages.json"), &Default::default(), &settings)?;
//! assert_eq!(summary.records, 1);
//! assert_eq!(std::fs::read_to_string(path("ages.json"))?, "{\"key\":\"Ada\",\"value\":36}\n");
//! # Ok::<(), seqmill::Error>(())
//! ```

mod cluster;

use std::path::{Path, PathBuf};

use seqmill_dataset::{Dataset, Decoding, PairOptions, ReadOptions, WriteOptions, refuse_unheeded};
#[cfg(feature = "parquet")]
pub use seqmill_dataset::{EmptyRows, TimestampUnit};
pub use seqmill_dataset::{Format, Summary};
use seqmill_hive::{StoredAs, Table};

use crate::seqfile::Metadata;
use crate::{MIB, Result, Settings};

/// The size of a table's parts unless another is asked for.
pub const DEFAULT_PART_SIZE: u64 = 128 * MIB as u64;

/// What to make of the inputs. The layout, codec, memory and the like are in [`Settings`].
#[derive(Clone, Debug, Default)]
pub struct ConvertOptions {
    /// The format of the inputs. By default their first bytes tell it, or else their extensions.
    pub from: Option<Format>,
    /// The format of the output. By default the one that its extension names, or a SequenceFile.
    pub to: Option<Format>,
    /// The types by which records are decoded, or lines and rows encoded.
    pub decoding: Decoding,
    /// The class of the keys: a Java class, or a built-in type such as `int`. It renames the class
    /// of a SequenceFile.
    pub key_class: Option<String>,
    /// The class of the values, likewise.
    pub value_class: Option<String>,
    /// What stands between key and value in text, or between the fields of CSV. Without it or a key
    /// class, a whole line of text is a value. If the input has no use for it, it is the output's, and
    /// so is [`Decoding::has_header`].
    pub separator: Option<Vec<u8>>,
    /// What stands between the columns of the output, if it is text or CSV.
    pub output_separator: Option<Vec<u8>>,
    /// Whether the output opens with the names of its columns, if it is CSV or TSV. It does by default.
    pub output_header: Option<bool>,
    /// Turns a blank line into an empty key and an empty value, instead of skipping it.
    pub keep_blank_lines: bool,
    /// Metadata to add to that of the inputs, or to replace it.
    pub metadata: Metadata,
    /// Writes a folder of parts of about this many bytes each, which keeps the partition folders.
    pub part_size: Option<u64>,
    /// How finely Parquet and Arrow store timestamps.
    #[cfg(feature = "parquet")]
    pub timestamp_unit: TimestampUnit,
    /// Rows to take in place of files. The one input is then only their name in errors.
    #[cfg(feature = "parquet")]
    pub batches: Option<seqmill_dataset::SuppliedBatches>,
}

/// Writes the records of `inputs`, which are files, folders, globs or `-`, to `output`. The output
/// appears whole or not at all.
pub fn convert(
    inputs: &[PathBuf],
    output: &Path,
    options: &ConvertOptions,
    settings: &Settings,
) -> Result<Summary> {
    let named = Format::for_output(output, options.to)?;
    let dataset =
        Dataset::open(inputs, options.reading(settings), &settings.storage, &settings.resources)?;
    let mut writing = options.writing(&dataset, output, named, settings)?;
    hand_over_dialect(&dataset, &mut writing)?;
    if settings.yarn.is_some() {
        return cluster::write(&dataset, output, &writing, settings);
    }
    dataset.show_progress("convert", &settings.progress);
    dataset.write_to(output, &writing)
}

impl ConvertOptions {
    fn reading(&self, settings: &Settings) -> ReadOptions {
        ReadOptions {
            format: self.from,
            separator: self.separator.clone(),
            decoding: self.decoding.clone(),
            pairs: PairOptions {
                key_class: self.key_class.clone(),
                value_class: self.value_class.clone(),
                keep_blank_lines: self.keep_blank_lines,
            },
            #[cfg(feature = "parquet")]
            timestamp_unit: self.timestamp_unit,
            #[cfg(feature = "parquet")]
            batches: self.batches.clone(),
            ..settings.read_options()
        }
    }

    /// `named` is the format that the caller or the output's extension asked for.
    fn writing(
        &self,
        dataset: &Dataset,
        output: &Path,
        named: Option<Format>,
        settings: &Settings,
    ) -> Result<WriteOptions> {
        let (from, stored_as) =
            (dataset.format(), self.decoding.table.as_ref().and_then(Table::stored_as));
        // A folder of typed rows is compacted as it is, unless it is to become something else.
        let is_compacted = self.part_size.is_some()
            && from.is_rows()
            && !from.is_lines()
            && from.is_writable()
            && (stored_as == Some(StoredAs::Parquet) || !self.decoding.has_table())
            && !dataset.options().tells_pairs();
        let to = match named {
            Some(named) => named,
            None if is_compacted => from,
            None if stored_as == Some(StoredAs::Text) => Format::Text,
            None => Format::Seq,
        };
        // Text that is asked for by name shows a table's rows, if they come from that table.
        let is_shown = named.is_some() && dataset.is_stored_table();
        let is_table = to == Format::Seq || (to == Format::Text && !is_shown);
        let table = if is_table { dataset.declared_table()? } else { None };
        let is_folder = table.is_some()
            && stored_as.is_some()
            && Format::for_output(output, None)?.is_none()
            && output != Path::new("-");
        Ok(WriteOptions {
            metadata: self.metadata.clone(),
            separator: self.output_separator.clone(),
            has_header: self.output_header,
            part_size: self.part_size.or(is_folder.then_some(DEFAULT_PART_SIZE)),
            table,
            ..settings.write_options(output, to)
        })
    }
}

/// Gives the output a separator or a word on the header, if the input has no use for it.
fn hand_over_dialect(dataset: &Dataset, writing: &mut WriteOptions) -> Result<()> {
    let (options, (from, to)) = (dataset.options(), (dataset.format(), writing.format));
    let (separator, has_header) = (&options.separator, options.decoding.has_header);
    if (separator, has_header) == (&None, None) {
        return Ok(());
    }
    dataset.first_file().map(|file| dataset.source(file)).transpose()?;
    for idle in dataset.unheeded() {
        let own = match idle {
            "separator" if writing.separator.is_none() => {
                writing.separator.clone_from(separator);
                "output_separator"
            }
            "has_header" if writing.has_header.is_none() => {
                writing.has_header = has_header;
                "output_header"
            }
            _ => continue,
        };
        refuse_unheeded(
            writing.unheeded()?.contains(&own).then_some(idle),
            format_args!("from {from} to {to}"),
        )?;
        dataset.heed(&[idle]);
    }
    Ok(())
}
