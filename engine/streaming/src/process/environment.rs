//! The properties that a command reads as variables.

use std::ffi::OsString;
use std::path::{self, Path};

use seqmill_core::Result;
use seqmill_split::Chunk;
use seqmill_storage::is_standard_stream;

use super::workplace::{TaskFolder, is_url};
use crate::Streaming;
use seqmill_job::{Task, TaskKind};

/// The job's properties, the task's own under their new and old names, `TMPDIR`, and then
/// `-cmdenv`.
pub(super) fn variables(
    streaming: &Streaming,
    task: &Task,
    chunks: &[Chunk],
    folder: &TaskFolder,
) -> Result<Vec<(String, OsString)>> {
    let is_map = matches!(task.kind(), TaskKind::Map | TaskKind::Sample);
    let on_cluster =
        std::env::var("SEQMILL_YARN_JOB").ok().filter(|_| task.settings().executor.is_task());
    let job = on_cluster.unwrap_or_else(|| format!("local{}_0001", std::process::id()));
    let id = format!("{job}_{}_{:06}", if is_map { 'm' } else { 'r' }, task.index());
    let mut own: Vec<([&str; 2], OsString)> = [
        (["mapreduce.job.id", "mapred.job.id"], format!("job_{job}")),
        (["mapreduce.job.reduces", "mapred.reduce.tasks"], task.reducers().to_string()),
        (["mapreduce.task.id", "mapred.tip.id"], format!("task_{id}")),
        (
            ["mapreduce.task.attempt.id", "mapred.task.id"],
            format!("attempt_{id}_{}", task.attempt()),
        ),
        (["mapreduce.task.ismap", "mapred.task.is.map"], is_map.to_string()),
        (["mapreduce.task.partition", "mapred.task.partition"], task.index().to_string()),
    ]
    .map(|(names, value)| (names, value.into()))
    .into();
    own.extend([
        (["mapreduce.task.output.dir", "mapred.work.output.dir"], uri(&folder.side_files())?),
        (
            ["mapreduce.output.fileoutputformat.outputdir", "mapred.output.dir"],
            uri(&streaming.output)?,
        ),
    ]);
    if let [chunk] = chunks {
        own.extend([
            (["mapreduce.map.input.file", "map.input.file"], uri(&chunk.path)?),
            (["mapreduce.map.input.start", "map.input.start"], chunk.start.to_string().into()),
            (["mapreduce.map.input.length", "map.input.length"], chunk.length.to_string().into()),
        ]);
    }

    let own = own.into_iter().flat_map(|(names, value)| names.map(|name| (name, value.clone())));
    let own: Vec<_> = own.collect();
    // A value may refer to one of the task's own properties.
    let mut properties = task.settings().properties.clone();
    let as_text = own.iter().map(|(name, value)| (name.to_string(), value.display().to_string()));
    properties.set(as_text)?;

    let as_variable =
        |name: &str| name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
    let all = properties.iter().map(|(name, value)| (name, value.into())).chain(own);
    let mut variables: Vec<_> = all.map(|(name, value)| (as_variable(name), value)).collect();
    variables.push(("TMPDIR".into(), path::absolute(folder.temporary_files())?.into()));
    for (name, value) in &streaming.environment {
        variables.push((name.clone(), properties.expand(value)?.into()));
    }
    Ok(variables)
}

/// A path as Hadoop prints it.
fn uri(path: &Path) -> Result<OsString> {
    if is_url(path) || is_standard_stream(path) {
        return Ok(path.into());
    }
    let mut uri = OsString::from("file:");
    uri.push(path::absolute(path)?);
    Ok(uri)
}
