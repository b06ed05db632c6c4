//! A table's source files, sorted into the lake's partitions.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::Arc;

use seqmill_core::{Changes, Error, Result};
use seqmill_dataset::{DataFile, Dataset, Partition};

use super::flags::HIVE_NULLS;
use super::manifest::Receipt;
use super::reading::Recipe;
use super::sources::relative_path;

#[derive(Default)]
pub(super) struct Listing<'a> {
    /// By their folders in the lake, the files that have bytes. Empty files keep a partition listed.
    pub partitions: BTreeMap<Arc<str>, Vec<&'a DataFile>>,
    /// Every file with its partition, by its path in the table's folder.
    files: HashMap<&'a str, (&'a DataFile, Arc<str>)>,
}

impl<'a> Listing<'a> {
    /// Each file must lie in folders of the table's partition columns.
    pub fn of(dataset: &'a Dataset, root: &Path, recipe: &Recipe) -> Result<Self> {
        let (mut listing, mut folders) = (Self::default(), HashMap::<&Partition, Arc<str>>::new());
        for file in dataset.files() {
            if file.is_blank {
                // Its sidecar may show that it once had bytes.
                dataset.with_files([file.clone()]).count()?;
            }
            let known = folders.get(&*file.partition).cloned();
            let folder = match known.map_or_else(|| spell(file, recipe).map(|it| it.0.into()), Ok) {
                Err(_) if file.is_blank => continue,
                folder => folder?,
            };
            folders.insert(&file.partition, Arc::clone(&folder));
            let filled = listing.partitions.entry(Arc::clone(&folder)).or_default();
            filled.extend((!file.is_blank).then_some(file));
            listing.files.insert(relative_path(file, root)?, (file, folder));
        }
        Ok(listing)
    }

    pub fn file(&self, path: &str) -> Option<&'a DataFile> {
        self.files.get(path).map(|(file, _)| *file)
    }

    /// The partition in which a receipt's rows belong. That is where its files are, unless a new
    /// type of a partition column spells its value differently.
    pub fn partition_of(&self, receipt: &Receipt) -> Arc<str> {
        let listed = receipt.sources.iter().find_map(|source| self.files.get(&*source.path));
        listed.map_or_else(|| receipt.partition().into(), |(_, folder)| Arc::clone(folder))
    }

    /// Whether the source of a receipt's whole partition has gone.
    pub fn is_gone(&self, receipt: &Receipt) -> bool {
        !self.partitions.contains_key(&self.partition_of(receipt))
    }

    /// Whether a receipt's files could not be made again.
    pub fn lacks_sources_of(&self, receipt: &Receipt) -> bool {
        self.is_gone(receipt) || receipt.sources.iter().any(|it| self.file(&it.path).is_none())
    }
}

/// The folders of a file's partition as Hive would spell them, and the columns whose values had to
/// be changed for that.
pub(super) fn spell(file: &DataFile, recipe: &Recipe) -> Result<(String, Vec<String>)> {
    let (table, in_file) = (&recipe.table, |error: Error| error.in_file(&file.info.path));
    let names: Vec<_> = file.partition.names().map(String::from).collect();
    table.clone().partitioned_by(&names).map_err(|error| {
        let hint = "move the file into such folders or out of the table, or correct the DDL";
        in_file(error).with_hint(hint)
    })?;
    let (mut values, mut changes) = (Vec::new(), Changes::default());
    let columns = table.partition_columns().unwrap_or_default().into_iter();
    for (index, ((name, _), (_, value))) in columns.zip(&file.partition.0).enumerate() {
        let is_lenient = recipe.flags.is_on(HIVE_NULLS);
        let value = table.spell_partition_value(index, value.as_deref(), is_lenient, &mut changes);
        values.push((name, value.map_err(in_file)?));
    }
    let folder = String::from_utf8(Partition(values).folder())
        .map_err(|_| in_file(Error::invalid("a partition's value is not UTF-8")))?;
    Ok((folder, changes.iter().map(|(column, _)| column.to_owned()).collect()))
}
