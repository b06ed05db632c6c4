//! Writing a sound copy of what salvage finds.

use std::cmp::Ordering;
use std::path::{Path, PathBuf};

use seqmill_core::{Error, ErrorKind, RecordSink, Resources, Result};
use seqmill_dataset::{Committer, CompressionChoice, Contents, FilePlan, Format, Sink};
use seqmill_seqfile::{Found, Header, Loss, Metadata, SalvageOptions, WriteOptions, salvage};
use seqmill_storage::store::Kind;
use seqmill_storage::{OutputOptions, Storage, is_standard_stream};
use seqmill_writable::{Class, KeyOrder};

/// How to [`repair`].
#[derive(Clone, Debug, Default)]
pub struct RepairOptions {
    /// How the input is read.
    pub salvage: SalvageOptions,
    /// The layout and codec of the output, if not those of the input. Its metadata is the input's.
    pub writing: Option<WriteOptions>,
    /// Entries of the output's metadata, which replace any that the inputs have under those names.
    pub metadata: Metadata,
    /// How the output is published. The input is added to its `inputs`.
    pub output: OutputOptions,
    /// Whether the input is the `data` of a MapFile, so that the output is a folder with an index.
    pub is_map_file: bool,
}

/// What [`repair`] did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Repaired {
    /// The records that were written.
    pub records: u64,
    /// The damaged ranges.
    pub losses: u64,
    /// The bytes in those ranges.
    pub lost_bytes: u64,
}

/// Writes every intact record of `input` to a new file with the same classes, codec and metadata, and
/// tells `on_loss` of each damaged range.
///
/// Nothing is written if there is damage and no record could be saved, or if joined files differ in
/// their classes or metadata, since one file cannot hold both.
pub fn repair(
    storage: &Storage,
    input: &Path,
    output: &Path,
    options: &RepairOptions,
    resources: &Resources,
    mut on_loss: impl FnMut(&Loss),
) -> Result<Repaired> {
    repair_all(storage, &[input.to_owned()], output, options, resources, |_, loss| on_loss(loss))
}

/// Like [`repair`], but writes the records of several files, in order, to one.
///
/// The output has the codec of the first header and the metadata of all. Among several inputs, one
/// with no bytes is passed over, one whose header is cut short or damaged is a loss, and
/// [`SalvageOptions::like`] stands in only for headers that cannot be read.
pub fn repair_all(
    storage: &Storage,
    inputs: &[PathBuf],
    output: &Path,
    options: &RepairOptions,
    resources: &Resources,
    mut on_loss: impl FnMut(&Path, &Loss),
) -> Result<Repaired> {
    let mut publishing = OutputOptions { no_success_marker: true, ..options.output.clone() };
    publishing.inputs.extend_from_slice(inputs);
    let resources = &resources.with_memory(resources.memory / 2);
    let stage = if options.is_map_file { Committer::folder } else { Committer::file };
    let staged = stage(output, storage, &publishing)?;
    let mut copy = Output::new(staged, options, resources);
    let sources = match inputs {
        [only] => vec![Source { path: only, length: None, has_header: false }],
        _ => inputs.iter().map(|path| copy.preview(storage, path)).collect::<Result<_>>()?,
    };
    for Source { path, length, has_header } in sources {
        if length == Some(0) {
            continue;
        }
        let like = options.salvage.like.clone().filter(|_| !has_header);
        let (reading, mut has_begun) = (SalvageOptions { like, ..options.salvage.clone() }, false);
        let mut report = |found: Found<'_>| {
            if let Found::Loss(loss) = &found {
                on_loss(path, loss);
            }
            copy.take(found)
        };
        let salvaged = salvage(storage, path, &reading, resources, |found| {
            has_begun = true;
            report(found)
        });
        match (salvaged, length) {
            (Err(error), Some(length)) if !has_begun && error.kind() == ErrorKind::Damaged => {
                report(Found::Loss(Loss::new(0..length, &error)))?;
            }
            (salvaged, _) => salvaged?,
        }
    }
    copy.commit().map_err(|error| match inputs {
        [only] if error.kind() == ErrorKind::Damaged => error.in_file(only),
        _ => error,
    })
}

/// An input, and what was seen of it before the work began.
struct Source<'a> {
    path: &'a Path,
    length: Option<u64>,
    has_header: bool,
}

/// The output. It is begun at the first record, so that a failed repair sends nothing to a pipe.
struct Output<'a> {
    staged: Committer,
    target: Option<Sink>,
    /// The first header, with the metadata of all.
    header: Option<Header>,
    repaired: Repaired,
    options: &'a RepairOptions,
    resources: &'a Resources,
}

impl<'a> Output<'a> {
    fn new(staged: Committer, options: &'a RepairOptions, resources: &'a Resources) -> Self {
        let repaired = Repaired::default();
        Self { staged, target: None, header: None, repaired, options, resources }
    }

    /// Takes in an input's header, if it has a sound one and can be read twice.
    fn preview<'p>(&mut self, storage: &Storage, path: &'p Path) -> Result<Source<'p>> {
        let status = if is_standard_stream(path) { None } else { storage.status(path)? };
        let length = status.filter(|status| status.kind == Kind::File).map(|status| status.length);
        // Whatever is wrong with a header is met again, and dealt with, in salvage.
        let open = |_| Header::open(&storage.ignoring_crc(true), path, self.resources).ok();
        let header = length.and_then(open).filter(Header::is_believable);
        if let Some(header) = &header {
            self.admit(header).map_err(|error| error.in_file(path))?;
        }
        Ok(Source { path, length, has_header: header.is_some() })
    }

    fn take(&mut self, found: Found<'_>) -> Result<()> {
        match found {
            Found::Header(header) => self.admit(header),
            Found::Record(record) => {
                self.repaired.records += 1;
                self.begin()?;
                self.target.as_mut().map_or(Ok(()), |target| target.write(record))
            }
            Found::Loss(loss) => {
                self.repaired.losses += 1;
                self.repaired.lost_bytes += loss.range.end - loss.range.start;
                Ok(())
            }
        }
    }

    /// Fails unless the output can hold the records and the metadata of a file with this header.
    fn admit(&mut self, header: &Header) -> Result<()> {
        let told = &self.options.metadata;
        let first = self.header.get_or_insert_with(|| {
            let mut first = header.clone();
            first.metadata.clone_from(told);
            first
        });
        let (ours, theirs) = (first.full_classes(), header.full_classes());
        if ours != theirs {
            return Err(Error::invalid(format_args!(
                "records of {} and {} follow ones of {} and {}, and one file cannot hold both",
                theirs.key, theirs.value, ours.key, ours.value
            )));
        }
        for (name, value) in header.metadata.iter().filter(|(name, _)| !told.contains_key(*name)) {
            if self.target.is_none() {
                first.metadata.entry(name.clone()).or_insert_with(|| value.clone());
            }
            if first.metadata.get(name) != Some(value) {
                let [name, value] = [name, value].map(|text| String::from_utf8_lossy(text));
                let message = format!(
                    "the metadata '{name}' is '{value}' here, but not in an earlier header"
                );
                let setting = format!("metadata={name}=VALUE");
                return Err(Error::invalid(message).with_remedy(setting, "chooses the value"));
            }
        }
        Ok(())
    }

    fn begin(&mut self) -> Result<()> {
        let Some(header) = self.header.as_ref().filter(|_| self.target.is_none()) else {
            return Ok(());
        };
        let chosen =
            self.options.writing.clone().unwrap_or(WriteOptions::with(header.compression()?));
        let mut compression = CompressionChoice::default();
        (compression.level, compression.block_size) = (chosen.level, Some(chosen.block_size));
        let options = seqmill_dataset::WriteOptions {
            format: if self.options.is_map_file { Format::MapFile } else { Format::Seq },
            compression,
            default_compression: chosen.compression,
            crc: self.options.output.crc,
            ..Default::default()
        };
        // Keys of an unknown class are taken to be in order, as they were written.
        let as_written = || KeyOrder::custom(|_, _| Ordering::Equal);
        let order =
            Some(Class::named(&header.classes.key).map_or_else(as_written, |key| key.order()));
        let contents = Contents::Records {
            classes: header.classes.clone(),
            metadata: header.metadata.clone(),
            order,
        };
        let (plan, draft) = (FilePlan::new(&options, None, contents)?, self.staged.draft());
        let create = move |name: &str, sidecar| draft.create(name.as_ref(), sidecar);
        self.target = Some(Sink::new(plan, self.resources, create)?);
        Ok(())
    }

    fn commit(mut self) -> Result<Repaired> {
        if self.repaired.records == 0 && self.repaired.losses > 0 {
            return Err(Error::damaged("no record could be saved, so nothing was written"));
        }
        self.begin()?;
        let target = self.target.ok_or_else(|| Error::damaged("no input has a header"))?;
        target.finish().and_then(|_| self.staged.commit()).map(|()| self.repaired)
    }
}
