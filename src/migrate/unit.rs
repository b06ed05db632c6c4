//! Converting some sources of one partition, and proving the result before it is published.

use std::borrow::Cow;
use std::io::ErrorKind::{NotFound, PermissionDenied};
use std::path::{Path, PathBuf};
use std::slice;

use seqmill_core::{Error, ErrorKind, MIB, Resources, Result};
use seqmill_dataset::{Contents, FilePlan, Output};
use seqmill_job::Task;
use seqmill_storage::{OutputOptions, Storage};
use serde::{Deserialize, Serialize};

use super::flags::Flags;
use super::lake::Place;
use super::manifest::{LooseReceipt, Part, Receipt, Source, part_name};
use super::reading::Recipe;
use super::sources::{Scan, SourceReader};
use super::{Migrator, proof};

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Unit {
    /// The name of the table's folder in the lake.
    pub table: String,
    /// Its name in the DDL.
    pub declared: String,
    pub flags: Flags,
    /// The folder that the sources' paths start from, and the name of their format.
    pub root: String,
    pub format: String,
    /// The partition's folders, such as `year=2024`.
    pub partition: String,
    /// The partition columns whose values had to be changed for that.
    pub changed_partitions: Vec<String>,
    /// With none, the unit makes the one file of a table without rows.
    pub sources: Vec<Source>,
    /// Whether its files wait outside the table.
    pub is_staged: bool,
    pub rewrite: Option<Rewrite>,
}

/// What more a unit needs whose sources are the lake's own files.
#[derive(Serialize, Deserialize)]
pub(super) struct Rewrite {
    /// The index of their receipt in the entry's `units`.
    pub receipt: usize,
    /// What they call the table's columns.
    pub stored_names: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Outcome {
    pub table: String,
    pub partition: String,
    /// The receipt of a [`Rewrite`].
    pub rewrites: Option<usize>,
    /// For the sources that could be read.
    pub made: Option<LooseReceipt>,
    pub failures: Vec<String>,
}

/// One attempt at a unit.
struct Attempt<'a> {
    unit: &'a Unit,
    migrator: &'a Migrator<'a>,
    task: &'a Task,
    recipe: Recipe,
    reader: SourceReader<'a>,
    resources: Resources,
}

impl Unit {
    /// A source that cannot be read is left out and reported. Any other failure ends the attempt.
    pub fn run(&self, migrator: &Migrator<'_>, task: &Task) -> Result<Outcome> {
        let attempt = Attempt::new(self, migrator, task)?;
        let (mut sources, mut failures) = (Cow::Borrowed(&self.sources[..]), Vec::new());
        let mut salvages = false;
        let made = loop {
            let error = match attempt.convert(&sources, salvages) {
                Ok(made) => break Some(made),
                Err(error) => error,
            };
            let blamed = sources.iter().position(|it| error.file() == Some(&self.path_of(it)));
            let can_salvage = blamed.is_none_or(|index| attempt.may_salvage(&sources[index]));
            if error.kind() == ErrorKind::Damaged
                && migrator.options.salvage
                && can_salvage
                && !salvages
            {
                salvages = true;
                continue;
            }
            failures.push(attempt.as_failure(error, blamed.is_some())?);
            let Some(blamed) = blamed else { break None };
            // Starting over at each bad file would take quadratic time, so the rest are tried singly.
            let mut sound = sources[..blamed].to_vec();
            for source in &sources[blamed + 1..] {
                let salvage = attempt.may_salvage(source).then(|| task.scratch());
                match attempt.reader.scan(slice::from_ref(source), salvage, |_| Ok(())) {
                    Ok(_) => sound.push(source.clone()),
                    Err(error) => failures.push(attempt.as_failure(error, true)?),
                }
            }
            if sound.is_empty() {
                break None;
            }
            sources = sound.into();
        };
        let (table, partition) = (self.table.clone(), self.partition.clone());
        let rewrites = self.rewrite.as_ref().map(|rewrite| rewrite.receipt);
        Ok(Outcome { table, partition, rewrites, made, failures })
    }

    pub fn path_of(&self, source: &Source) -> PathBuf {
        Path::new(&self.root).join(&*source.path)
    }
}

impl<'a> Attempt<'a> {
    fn new(unit: &'a Unit, migrator: &'a Migrator<'a>, task: &'a Task) -> Result<Self> {
        let settings = migrator.settings;
        let table = migrator.options.ddl.table(Some(&unit.declared))?;
        let recipe = Recipe { table, flags: unit.flags.clone() };
        let recipe = if unit.sources.is_empty() { recipe.for_placeholder() } else { recipe };
        // Where fewer units run than there are threads, each takes its help from all of them.
        let is_narrowed =
            task.settings().resources.pool.threads() < settings.resources.pool.threads();
        let pool = if is_narrowed { &settings.resources.pool } else { &task.resources().pool };
        let memory = migrator.unit_memory() / 4;
        let resources = Resources { pool: pool.clone(), memory, ..task.resources().clone() };
        let files = (Path::new(&unit.root), unit.format.parse()?);
        let mut reader =
            SourceReader::new(files, &recipe, settings, task.storage(), resources.clone())?;
        if let Some(rewrite) = &unit.rewrite {
            reader = reader.with_stored_names(&rewrite.stored_names);
        }
        Ok(Self { unit, migrator, task, recipe, reader, resources })
    }

    /// Salvage judges a file as a whole.
    fn may_salvage(&self, source: &Source) -> bool {
        self.migrator.options.salvage && source.split().is_none()
    }

    /// The error as a failure of the table, unless it is to end the attempt.
    fn as_failure(&self, error: Error, blames_source: bool) -> Result<String> {
        let is_last = self.task.attempt() + 1 >= self.task.settings().map_attempts;
        let is_final = match error.kind() {
            ErrorKind::Cancelled => false,
            ErrorKind::Io(NotFound | PermissionDenied) => blames_source,
            // A store may answer at the next attempt.
            ErrorKind::Io(_) => blames_source && is_last,
            _ => true,
        };
        if is_final { Ok(format!("{error:#}")) } else { Err(error) }
    }

    fn convert(&self, sources: &[Source], salvages: bool) -> Result<LooseReceipt> {
        let Self { unit, task, recipe, resources, .. } = self;
        // Not every store can read a file before it is published, so the proof is made on a local copy.
        let scratch = task.scratch().create_folder()?;
        let local = Storage::default().with_cancel(resources.cancel.clone());
        let folder = scratch.path().join("parts");
        let (mut scan, written) = self.write(sources, salvages, &folder, &local)?;

        let (written, mut parts) =
            (Vec::from_iter(written.iter().map(|it| folder.join(it.name()))), Vec::new());
        for (number, file) in written.iter().enumerate() {
            let part = proof::describe(file, &local, resources)?;
            let name = part_name(sources, part.hash.as_deref().unwrap_or_default(), number);
            let path = Path::new(&unit.partition).join(name).to_string_lossy().into_owned();
            parts.push(Part { path, version: None, ..part });
        }
        unit.changed_partitions.iter().for_each(|name| scan.changes.add(name, scan.digest.rows));
        let receipt = Receipt {
            table: unit.table.clone(),
            reading: Some(recipe.reading(unit.format.parse()?, !scan.changes.is_empty())?.key()),
            columns: Some(recipe.columns_key()?),
            sources: sources.to_vec(),
            parts,
            changed_values: scan.changes.iter().map(|(name, it)| (name.to_owned(), it)).collect(),
            losses: scan.losses,
        };
        if !receipt.holds(scan.digest) {
            let (partition, read, held) = (&unit.partition, scan.digest.rows, receipt.rows());
            return Err(Error::conflict(format_args!(
                "the {held} rows read back from Parquet differ from the {read} of the source {partition}"
            )));
        }

        // The receipt comes first, so that no published file is ever without one.
        let (lake, place) = (&self.migrator.lake, Place::of_new_files(unit.is_staged));
        let mut loose = LooseReceipt { receipt, is_staged: unit.is_staged };
        lake.write_receipt(&loose)?;
        for (file, part) in written.iter().zip(&loose.receipt.parts) {
            let to = lake.folder(&unit.table, place).join(&part.path);
            task.storage().copy_file(&local, file, &to, &OutputOptions::replacing())?;
        }
        for part in &mut loose.receipt.parts {
            let status = lake.storage.status(&lake.folder(&unit.table, place).join(&part.path))?;
            part.version = status.map(|status| status.version.to_string());
        }
        // A run that resumes reads each file whose version it does not know.
        if loose.receipt.parts.iter().map(|part| part.size).sum::<u64>() > MIB as u64 {
            lake.write_receipt(&loose)?;
        }
        Ok(loose)
    }

    /// Writes the rows as a folder of parts.
    fn write(
        &self,
        sources: &[Source],
        salvages: bool,
        folder: &Path,
        storage: &Storage,
    ) -> Result<(Scan, Vec<seqmill_dataset::Receipt>)> {
        let options = self.recipe.flags.write_options(folder, self.migrator.settings)?;
        let resources =
            self.resources.with_memory(self.migrator.unit_memory() - self.resources.memory);
        let plan = FilePlan::new(&options, None, Contents::Rows(self.recipe.schema()?))?;
        plan.require_memory(resources.memory, 8.0 / 3.0)?;
        let mut output = Output::stage(folder, plan, Vec::new(), storage, &resources)?;
        let salvage = salvages.then(|| self.task.scratch());
        let scan = self.reader.scan(sources, salvage, |batch| output.write_rows(batch))?;
        Ok((scan, output.commit()?))
    }
}
