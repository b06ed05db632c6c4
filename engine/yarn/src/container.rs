//! This program's side of `NativeTask.java`.

use std::io::{self, BufReader, Write};
use std::time::Duration;
use std::{env, fs, process, thread};

use seqmill_codec::Codec;
use seqmill_core::{MIB, Resources, Result};
use seqmill_job::executor::{Assignment, Shuffle, Tasks};
use seqmill_job::{JobSettings, TaskKind};
use seqmill_spill::{Runs, Sorted, Sorters};

use crate::{MARK, other_version, shuffle};

/// Names the file that holds a task's [`Assignment`]. A rehearsal has none.
const ASSIGNMENT_VARIABLE: &str = "SEQMILL_YARN_TASK";
/// Holds the id of the container's process, so that its children do not take themselves for it.
pub(crate) const PROCESS_VARIABLE: &str = "SEQMILL_YARN_PROCESS";
const HEARTBEAT: Duration = Duration::from_millis(500);

/// Whether this process was started to do one task of a job on a cluster.
pub fn in_container() -> bool {
    env::var(PROCESS_VARIABLE).is_ok_and(|id| id.parse() == Ok(process::id()))
}

/// The attempt that this container is to make.
pub(crate) fn assignment() -> Result<Option<Assignment>> {
    let Some(path) = env::var_os(ASSIGNMENT_VARIABLE) else { return Ok(None) };
    let text = fs::read_to_string(path)?;
    let [is_map, index, attempt, threads, output] = text.split('\0').collect::<Vec<_>>()[..] else {
        return Err(other_version());
    };
    let kind = if is_map == "true" { TaskKind::Map } else { TaskKind::Reduce };
    let (index, attempt, threads) = (index.parse()?, attempt.parse()?, threads.parse()?);
    Ok(Some(Assignment { kind, index, attempt, threads, output: output.into() }))
}

/// Makes the attempt, and reports its progress, counters and receipt.
pub(crate) fn serve(
    tasks: &dyn Tasks,
    plan: &str,
    assignment: &Assignment,
    settings: &JobSettings,
) -> Result<()> {
    start_heartbeat(settings)?;
    let shuffle = HadoopShuffle { assignment, codec: settings.sort.codec };
    let (counters, receipt) = tasks.attempt(plan, assignment, &shuffle)?;
    for (group, name, value) in counters.iter() {
        tell(&["counter", group, name, &value.to_string()])?;
    }
    receipt.map_or(Ok(()), |json| tell(&["receipt", &json]))
}

/// Reports the fraction that is done for as long as the process lives, and cancels once nobody
/// listens.
fn start_heartbeat(settings: &JobSettings) -> Result<()> {
    let (progress, cancel) = (settings.progress.clone(), settings.resources.cancel.clone());
    let done = move || {
        let stage = progress.stage();
        stage.map_or(0.0, |stage| stage.done as f64 / stage.total.unwrap_or(0).max(1) as f64)
    };
    thread::Builder::new().spawn(move || {
        while tell(&["progress", &done().to_string()]).is_ok() {
            thread::sleep(HEARTBEAT);
        }
        cancel.cancel();
    })?;
    Ok(())
}

/// A map task leaves a `file.out`, and a reduce task gets Hadoop's merge on standard input.
struct HadoopShuffle<'a> {
    assignment: &'a Assignment,
    codec: Option<Codec>,
}

impl Shuffle for HadoopShuffle<'_> {
    fn send(&self, sorted: &mut Sorted, resources: &Resources) -> Result<()> {
        let Assignment { index, output, .. } = self.assignment;
        shuffle::write_map_output(sorted, *index, output, self.codec, resources)
            .map_err(|error| error.in_file(output))
    }

    fn fetch(&self, sorters: &Sorters) -> Result<Runs> {
        shuffle::read_runs(BufReader::with_capacity(MIB, io::stdin()), sorters, self.codec)
    }
}

/// Ends a container's process.
pub(crate) fn exit(outcome: Result<()>) -> ! {
    let Err(error) = outcome.and_then(|()| tell(&["done"])) else { process::exit(0) };
    drop(writeln!(io::stderr(), "{error:#}"));
    process::exit(1)
}

fn tell(fields: &[&str]) -> Result<()> {
    let fields: Vec<_> =
        fields.iter().map(|field| field.replace(['\t', '\n', '\r'], " ")).collect();
    Ok(io::stdout().write_all(format!("{MARK}{}\n", fields.join("\t")).as_bytes())?)
}
