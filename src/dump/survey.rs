//! What a tree holds, from listings and headers alone.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use seqmill_core::{Error, MIB, Resources, Result};
use seqmill_dataset::{DataFile, Dataset, FolderOptions, Format, Identity, ReadOptions};
use seqmill_hive::folders;
use seqmill_storage::store::{Entry, Kind};
use seqmill_storage::{ListOptions, Storage};
use serde::Serialize;

/// A file counts as small under an eighth of a block of HDFS.
const SMALL_FILE: u64 = 16 * MIB as u64;

/// One dataset that a [`survey`] found. Where its files differ, the names are joined by `+`.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Surveyed {
    /// Its folder, or its only file if the folder holds others that are unlike it.
    pub path: String,
    /// Such as `seq`, `rcfile`, `text`, `parquet`, `orc`, `avro`, `empty` or `unknown`.
    pub format: String,
    /// The codec, if one is known to be used.
    pub codec: Option<String>,
    /// The class of the keys, in a SequenceFile.
    pub key_class: Option<String>,
    /// The class of the values, likewise.
    pub value_class: Option<String>,
    /// The names of the partition columns.
    pub partition_columns: Vec<String>,
    /// The number of partitions that have files.
    pub partitions: usize,
    /// The number of files.
    pub files: usize,
    /// Their bytes.
    pub bytes: u64,
    /// How many of them are under 16 MiB.
    pub small_files: usize,
    /// Whether nothing in the listing and the headers keeps seqmill from reading it.
    pub readable: bool,
    /// The first thing that does.
    pub problem: Option<String>,
}

/// What one file's first bytes say.
#[derive(Default)]
struct Traits {
    format: &'static str,
    codec: Option<String>,
    classes: Option<(String, String)>,
    problem: Option<Error>,
}

/// Gives `each` every dataset in a tree, in name order. What cannot be listed or read is reported as
/// a dataset that is not readable, and the survey goes on.
pub fn survey(
    root: &Path,
    storage: &Storage,
    resources: &Resources,
    each: &mut dyn FnMut(Surveyed) -> Result<()>,
) -> Result<()> {
    let options = ReadOptions {
        format: Some(Format::Seq),
        list: ListOptions { recursive: false, ignore_subfolders: true },
        folders: FolderOptions { accept_deltas: true, ..FolderOptions::default() },
        ..ReadOptions::default()
    };
    let open = |path: &Path| Dataset::open(&[path.to_owned()], options.clone(), storage, resources);
    if storage.status(root)?.is_none_or(|status| status.kind != Kind::Folder) {
        return describe(root, &open(root)?).into_iter().try_for_each(each);
    }
    let (mut waiting, mut covered) = (vec![(root.to_owned(), false)], HashSet::<PathBuf>::new());
    while let Some((folder, is_in_dataset)) = waiting.pop() {
        resources.cancel.check()?;
        let mut entries = match followed_entries(&folder, storage) {
            Ok(entries) => entries,
            Err(error) => {
                each(unreadable(&folder, &error))?;
                continue;
            }
        };
        entries.sort_by(|a, b| b.name.cmp(&a.name));
        let is_member = |name: &[u8]| {
            folders::parse_partition(name).is_some()
                || (folders::is_inner(name) && !name.iter().all(u8::is_ascii_digit))
        };
        let has_data = entries.iter().any(|entry| {
            let name = entry.name.as_encoded_bytes();
            entry.status.kind != Kind::Folder || is_member(name) || name.starts_with(b"part-")
        });
        if has_data && !is_in_dataset && !covered.contains(&folder) {
            match open(&folder) {
                Ok(dataset) if dataset.files().is_empty() => {
                    if entries.iter().any(|entry| is_member(entry.name.as_encoded_bytes())) {
                        each(empty(&folder))?;
                    }
                }
                Ok(dataset) => {
                    covered.extend(
                        dataset
                            .files()
                            .iter()
                            .filter_map(|file| Some(file.info.path.parent()?.to_owned())),
                    );
                    describe(&folder, &dataset).into_iter().try_for_each(&mut *each)?;
                }
                Err(error) => each(unreadable(&folder, &error))?,
            }
        }
        let is_database = folder.extension().is_some_and(|end| end == "db");
        if entries.is_empty() && !is_in_dataset && !is_database {
            each(empty(&folder))?;
        }
        let subfolders = entries.iter().filter(|entry| entry.status.kind == Kind::Folder);
        waiting.extend(
            subfolders
                .map(|entry| (folder.join(&entry.name), is_member(entry.name.as_encoded_bytes()))),
        );
    }
    Ok(())
}

/// A folder's entries that may hold data, with each link that leads somewhere in the place of its target.
fn followed_entries(folder: &Path, storage: &Storage) -> Result<Vec<Entry>> {
    if folder.is_symlink() {
        let real = |path: &Path| path.canonicalize().ok();
        let target = real(folder);
        if folder.ancestors().skip(1).any(|above| real(above) == target) {
            return Err(Error::invalid("this link leads back to itself").in_file(folder));
        }
    }
    let mut entries = storage.entries(folder)?;
    for entry in entries.iter_mut().filter(|entry| entry.status.kind == Kind::Link) {
        if let Ok(Some(status)) = storage.status(&folder.join(&entry.name)) {
            entry.status = status;
        }
    }
    entries.retain(Entry::is_data);
    Ok(entries)
}

fn empty(folder: &Path) -> Surveyed {
    let path = folder.display().to_string();
    Surveyed { path, format: "empty".into(), readable: true, ..Surveyed::default() }
}

fn unreadable(path: &Path, error: &Error) -> Surveyed {
    let (path, problem) = (path.display().to_string(), Some(format!("{error:#}")));
    Surveyed { path, format: "unknown".into(), problem, ..Surveyed::default() }
}

/// A table is one dataset, whatever its files are. A plain folder has one for each kind of file.
fn describe(folder: &Path, dataset: &Dataset) -> Vec<Surveyed> {
    let is_table = dataset.files().iter().any(|file| !file.partition.0.is_empty());
    let mut kinds = BTreeMap::<_, Vec<_>>::new();
    let mut latest = None;
    let (blank, full): (Vec<_>, Vec<_>) =
        dataset.files().iter().partition(|file| file.info.length == 0);
    for file in full.into_iter().chain(blank) {
        let traits = identify(dataset, file).unwrap_or_else(|error| Traits {
            format: "unknown",
            problem: Some(error),
            ..Traits::default()
        });
        if file.info.length > 0 {
            latest = (!is_table).then(|| (traits.format, traits.classes.clone()));
        }
        kinds.entry(latest.clone()).or_default().push((file, traits));
    }
    let is_alone = kinds.len() == 1;
    let each = kinds.into_values().map(|files| {
        let joined = |name: &dyn Fn(&Traits) -> Option<String>| {
            let names: BTreeSet<_> = files.iter().filter_map(|(_, traits)| name(traits)).collect();
            (!names.is_empty()).then(|| Vec::from_iter(names).join("+"))
        };
        let names = match dataset.first_file() {
            Some(_) => dataset.partition_names(),
            None => Ok(files[0].0.partition.names().map(String::from).collect()),
        };
        let problem =
            files.iter().find_map(|(_, traits)| traits.problem.as_ref()).or(names.as_ref().err());
        let partitions: HashSet<_> = files.iter().map(|(file, _)| &file.partition).collect();
        let path = if files.len() == 1 && !is_alone { &files[0].0.info.path } else { folder };
        Surveyed {
            path: path.display().to_string(),
            format: joined(&|traits| {
                Some(traits.format.to_owned()).filter(|name| !name.is_empty())
            })
            .unwrap_or("empty".into()),
            codec: joined(&|traits| traits.codec.clone()),
            key_class: joined(&|traits| Some(traits.classes.clone()?.0)),
            value_class: joined(&|traits| Some(traits.classes.clone()?.1)),
            partitions: if is_table { partitions.len() } else { 0 },
            files: files.len(),
            bytes: files.iter().map(|(file, _)| file.info.length).sum(),
            small_files: files.iter().filter(|(file, _)| file.info.length < SMALL_FILE).count(),
            readable: problem.is_none(),
            problem: problem.map(|error| format!("{error:#}")),
            partition_columns: names.unwrap_or_default(),
        }
    });
    each.collect()
}

fn identify(dataset: &Dataset, file: &DataFile) -> Result<Traits> {
    let path = &file.info.path;
    let refused = |format, why: &str| Traits {
        format,
        problem: Some(Error::invalid(why).in_file(path)),
        ..Traits::default()
    };
    let (format, codec) = match Identity::of(&dataset.input(file))? {
        _ if file.info.length == 0 && !file.info.is_stream => return Ok(Traits::default()),
        Identity::Known(format, codec) => (format, codec.map(|codec| codec.name().into())),
        Identity::Foreign(name, what) => {
            return Ok(refused(name, &format!("seqmill does not read {what}")));
        }
        Identity::Unknown => {
            return Ok(refused(
                "unknown",
                "its first bytes are those of no known format, so it may be damaged",
            ));
        }
    };
    let name = if file.info.is_map_file { Format::MapFile } else { format }.name();
    let plain = Traits { format: name, codec, ..Traits::default() };
    let header = match format.header(&dataset.input(file)) {
        Ok(Some(header)) => header,
        Ok(None) => return Ok(plain),
        Err(error) => return Ok(Traits { problem: Some(error.in_file(path)), ..plain }),
    };
    let (classes, compression) = (header.full_classes(), header.compression());
    let codec = compression
        .as_ref()
        .map_or(header.codec_class.clone(), |known| known.codec().map(|it| it.name().into()));
    let classes = format.is_records().then_some((classes.key, classes.value));
    Ok(Traits {
        codec,
        classes,
        problem: compression.err().map(|error| error.in_file(path)),
        ..plain
    })
}
