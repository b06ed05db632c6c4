//! A table's source files, sorted into the lake's partitions.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use seqmill_core::{Changes, Error, Result};
use seqmill_dataset::{DataFile, Dataset, Partition};
use seqmill_hive::folders::parse_partition;

use super::flags::HIVE_NULLS;
use super::manifest::{Receipt, partition_of};
use super::reading::Recipe;
use super::sources::relative_path;

pub(super) struct Listing<'a> {
    /// By their folders in the lake, the files that have bytes. Empty files keep a partition listed.
    pub partitions: BTreeMap<String, Vec<&'a DataFile>>,
    /// Every file, by its path in the table's folder.
    files: HashMap<&'a str, &'a DataFile>,
    recipe: &'a Recipe,
}

impl<'a> Listing<'a> {
    /// Each file must lie in folders of the table's partition columns.
    pub fn of(dataset: &'a Dataset, root: &Path, recipe: &'a Recipe) -> Result<Self> {
        let (mut partitions, mut files) = (BTreeMap::<_, Vec<_>>::new(), HashMap::new());
        for alike in dataset.files().chunk_by(|a, b| a.partition == b.partition) {
            let (blank, filled): (Vec<_>, Vec<_>) = alike.iter().partition(|file| file.is_blank);
            for file in blank {
                // Its sidecar may show that it once had bytes.
                dataset.with_files([file.clone()]).count()?;
            }
            let folder = match (spell(&alike[0].partition, recipe), filled.first()) {
                (Ok((folder, _)), _) => folder,
                (Err(error), Some(file)) => return Err(error.in_file(&file.info.path)),
                (Err(_), None) => continue,
            };
            partitions.entry(folder).or_default().extend(filled);
            for file in alike {
                files.insert(relative_path(file, root)?, file);
            }
        }
        Ok(Self { partitions, files, recipe })
    }

    pub fn file(&self, path: &str) -> Option<&'a DataFile> {
        self.files.get(path).copied()
    }

    /// The partition in which a receipt's rows belong. That is where its files are, unless a new
    /// type of a partition column spells its value differently.
    pub fn partition_of(&self, receipt: &Receipt) -> String {
        let (own, depth) = (receipt.partition(), folders_in(receipt.partition()).0.len());
        let mut values =
            folders_in(receipt.sources.first().map_or(own, |it| partition_of(&it.path)));
        // Hive's own subfolders may follow.
        values.0.truncate(depth);
        spell(&values, self.recipe).map_or_else(|_| own.to_owned(), |(folder, _)| folder)
    }

    /// A partition's folders as the table now spells them, unless it can have no such partition.
    pub fn respelled(&self, partition: &str) -> Option<String> {
        spell(&folders_in(partition), self.recipe).ok().map(|(folder, _)| folder)
    }

    /// Whether a receipt's files could not be made again.
    pub fn lacks_sources_of(&self, receipt: &Receipt) -> bool {
        !self.partitions.contains_key(&self.partition_of(receipt))
            || receipt.sources.iter().any(|source| self.file(&source.path).is_none())
    }

    /// The names of the files' formats.
    pub fn formats(&self) -> HashSet<&'static str> {
        self.partitions.values().flatten().map(|file| file.format.name()).collect()
    }
}

fn folders_in(path: &str) -> Partition {
    Partition(path.split('/').filter_map(|name| parse_partition(name.as_bytes())).collect())
}

/// A partition's folders as Hive would spell them, and the columns whose values had to be changed for that.
pub(super) fn spell(partition: &Partition, recipe: &Recipe) -> Result<(String, Vec<String>)> {
    let (table, is_lenient) = (&recipe.table, recipe.flags.is_on(HIVE_NULLS));
    let names: Vec<_> = partition.names().map(String::from).collect();
    table.clone().partitioned_by(&names).map_err(|error| {
        error.with_hint("move the file into such folders or out of the table, or correct the DDL")
    })?;
    let (mut values, mut changes) = (Vec::new(), Changes::default());
    let columns = table.partition_columns().unwrap_or_default().into_iter();
    for (index, ((name, _), (_, value))) in columns.zip(&partition.0).enumerate() {
        values.push((
            name,
            table.spell_partition_value(index, value.as_deref(), is_lenient, &mut changes)?,
        ));
    }
    let folder = String::from_utf8(Partition(values).folder())
        .map_err(|_| Error::invalid("a partition's value is not UTF-8"))?;
    Ok((folder, changes.iter().map(|(column, _)| column.to_owned()).collect()))
}
