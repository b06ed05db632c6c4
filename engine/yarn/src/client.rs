//! Submits a job through `Client.java`, and follows it to its end.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, PipeReader};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::{Duration, Instant};
use std::{env, fs, mem, thread};

use seqmill_core::{Error, ErrorKind, MIB, Result};
use seqmill_job::executor::{Product, Submission};
use seqmill_job::{JobSettings, Report, Size, TaskKind, TaskReport};
use seqmill_storage::ScratchFolder;
use serde_json::value::RawValue;

use crate::history::{EndedJob, Manifest};
use crate::{MARK, Yarn, bundle, other_version};

const JAR_VARIABLE: &str = "SEQMILL_YARN_JAR";
const CANCEL_CHECK: Duration = Duration::from_millis(50);
/// Hadoop tries an absent ResourceManager for a quarter of an hour, so the user is told sooner.
const SLOW_SUBMISSION: Duration = Duration::from_secs(60);
const LOG_LINES_KEPT: usize = 10;

/// The right to submit one job.
pub(crate) struct Submitter<'a> {
    pub yarn: &'a Yarn,
    pub outline: &'a str,
    pub earlier: Vec<EndedJob>,
}

impl Submitter<'_> {
    /// Runs an application, adds its counters and tasks to `report`, and gives its receipts in order.
    pub fn submit(
        &self,
        mut job: Submission<'_>,
        settings: &JobSettings,
        report: &mut Report,
    ) -> Result<Vec<String>> {
        let (jar, folder) = (jar()?, job.scratch.create_folder()?);
        let plan = RawValue::from_string(mem::take(&mut job.plan)).map_err(Error::invalid)?;
        let manifest =
            Manifest { earlier: self.earlier.clone(), outline: self.outline.into(), plan };
        let archive = bundle::pack(folder.path(), &manifest)?;
        let application = Application { yarn: self.yarn, job, settings };
        write_fields(&folder.path().join("properties"), application.properties(&archive))?;
        write_fields(&folder.path().join("splits"), application.places())?;
        settings.resources.cancel.check()?;

        let (mut client, said) = start_client(&jar, folder.path())?;
        let outcome = application.follow(&mut client, &lines_of(said)?, folder, report);
        // This closes the client's standard input, at which it kills a job that still runs.
        client.wait()?;
        settings.resources.cancel.check()?;
        outcome
    }
}

struct Application<'a> {
    yarn: &'a Yarn,
    job: Submission<'a>,
    settings: &'a JobSettings,
}

impl Application<'_> {
    /// Names and values in turn. A later value wins.
    fn properties(&self, archive: &Path) -> Vec<String> {
        let Self { yarn, job, settings } = self;
        let name =
            job.destination.map_or("seqmill".into(), |to| format!("seqmill {}", to.display()));
        let mut pairs = vec![("mapreduce.job.name", name.replace(char::is_control, " "))];
        pairs.extend(settings.properties.iter().map(|(name, value)| (name, value.into())));
        // Hadoop's XML cannot hold control characters, and tasks have their own copy of the rest.
        let fits = |text: &str| !text.contains(|c: char| c.is_control() && c != '\t');
        pairs.retain(|(name, value)| fits(name) && fits(value));
        pairs.extend([
            ("mapreduce.job.reduces", job.reducers.to_string()),
            ("mapreduce.map.maxattempts", settings.map_attempts.to_string()),
            ("mapreduce.reduce.maxattempts", settings.reduce_attempts.to_string()),
            ("seqmill.yarn.memory.mb", settings.resources.memory.div_ceil(MIB).to_string()),
            ("seqmill.yarn.archive", archive.display().to_string()),
            ("seqmill.yarn.receipts", (job.product == Product::Receipts).to_string()),
        ]);
        pairs.extend(yarn.queue.clone().map(|queue| ("mapreduce.job.queuename", queue)));
        if let Product::Parts(path) = job.product {
            pairs.push(("seqmill.yarn.output", path.display().to_string()));
        }
        pairs.into_iter().flat_map(|(name, value)| [name.to_owned(), value]).collect()
    }

    /// For each map task, the file and then the offset near which it should run.
    fn places(&self) -> Vec<String> {
        let places = self.job.reads.iter().map(|chunks| {
            let largest = chunks.iter().max_by_key(|chunk| chunk.length);
            largest.map_or((Path::new(""), 0), |it| (&it.path, it.start + it.length / 2))
        });
        places.flat_map(|(path, at)| [path.display().to_string(), at.to_string()]).collect()
    }

    /// Hadoop gives fractions of the two phases, which this shows as shares of the input.
    fn progress(&self) -> impl FnMut(f64, f64) {
        let total: u64 = self.job.reads.iter().copied().flatten().map(|chunk| chunk.length).sum();
        let (done, mut shown) = (Arc::new(AtomicU64::new(0)), "");
        move |map, reduce| {
            let (phase, fraction) =
                if self.job.reducers > 0 && map >= 1.0 { ("reduce", reduce) } else { ("map", map) };
            done.store((fraction * total as f64) as u64, Relaxed);
            if mem::replace(&mut shown, phase) != phase {
                let done = Arc::clone(&done);
                self.settings.progress.start(phase, Some(total), move || done.load(Relaxed));
            }
        }
    }

    fn follow(
        &self,
        client: &mut Child,
        lines: &Receiver<String>,
        folder: ScratchFolder,
        report: &mut Report,
    ) -> Result<Vec<String>> {
        let mut show_progress = self.progress();
        let (mut receipts, mut log) = (Vec::new(), VecDeque::new());
        let (mut unsubmitted, mut patience) =
            (Some(folder), Some(Instant::now() + SLOW_SUBMISSION));
        loop {
            if self.settings.resources.cancel.is_cancelled() {
                client.stdin = None;
            }
            if patience.take_if(|end| unsubmitted.is_some() && *end < Instant::now()).is_some() {
                log::warn!("the cluster has not taken the job yet; is its ResourceManager up?");
            }
            let line = match lines.recv_timeout(CANCEL_CHECK) {
                Ok(line) => line,
                Err(RecvTimeoutError::Timeout) => continue,
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(failure("Hadoop's client ended before the job did").quoting(log));
                }
            };
            let Some((_, message)) = line.split_once(MARK) else {
                log.push_back(line);
                log.drain(..log.len().saturating_sub(LOG_LINES_KEPT));
                continue;
            };
            match message.split('\t').collect::<Vec<_>>()[..] {
                ["submitted", id, page] => {
                    unsubmitted = None;
                    self.yarn.on_submit.inspect(|tell| tell(id, page));
                }
                ["progress", map, reduce] => show_progress(map.parse()?, reduce.parse()?),
                ["retried", attempt, ref why @ ..] => {
                    log::warn!("{attempt} failed, and is tried again: {}", why.join(" "));
                }
                ["counter", group, name, value] => report.counters.add(group, name, value.parse()?),
                ["task", kind, ref numbers @ ..] => report.tasks.push(task(kind, numbers)?),
                ["receipt", json] => receipts.push(json.to_owned()),
                ["warning", text] => log::warn!("{text}"),
                ["failed", what, ref why @ ..] => {
                    return Err(failure(what).quoting(why.iter().map(|&line| line.to_owned())));
                }
                ["succeeded"]
                    if self.job.product != Product::Receipts
                        || receipts.len() == self.job.reads.len() =>
                {
                    return Ok(receipts);
                }
                _ => return Err(other_version()),
            }
        }
    }
}

fn jar() -> Result<PathBuf> {
    let path = match env::var_os(JAR_VARIABLE) {
        Some(path) => path.into(),
        None => env::current_exe()?.with_file_name("seqmill-yarn.jar"),
    };
    if path.is_file() {
        return Ok(path);
    }
    let hint =
        format!("build it with `mvn -f yarn/pom.xml package`, and name it in {JAR_VARIABLE}");
    Err(Error::usage("a job on YARN needs this jar").in_file(path).with_hint(hint))
}

fn write_fields(path: &Path, fields: Vec<String>) -> io::Result<()> {
    fs::write(path, fields.into_iter().map(|field| field + "\0").collect::<String>())
}

fn start_client(jar: &Path, folder: &Path) -> Result<(Child, PipeReader)> {
    let home = env::var_os("HADOOP_HOME");
    let hadoop = home.map_or("hadoop".into(), |home| Path::new(&home).join("bin/hadoop"));
    let (said, says) = io::pipe()?;
    let mut command = Command::new(&hadoop);
    command.arg("jar").arg(jar).arg("seqmill.yarn.Client").arg(folder);
    // In a group of its own it outlives a Ctrl-C, and so can kill the application.
    command.process_group(0).stdin(Stdio::piped()).stdout(says.try_clone()?).stderr(says);
    let client = command.spawn().map_err(|error| {
        let hint = "set HADOOP_HOME, or put `hadoop` on the PATH";
        Error::from(error).context("cannot run Hadoop's client").in_file(hadoop).with_hint(hint)
    })?;
    Ok((client, said))
}

fn lines_of(pipe: PipeReader) -> io::Result<Receiver<String>> {
    let (sender, lines) = channel();
    thread::Builder::new().spawn(move || {
        for line in BufReader::new(pipe).split(b'\n').map_while(io::Result::ok) {
            drop(sender.send(String::from_utf8_lossy(&line).into_owned()));
        }
    })?;
    Ok(lines)
}

fn task(kind: &str, numbers: &[&str]) -> Result<TaskReport> {
    let [index, attempts, millis, records, bytes, output_records] = numbers else {
        return Err(other_version());
    };
    let kind = if kind == "MAP" { TaskKind::Map } else { TaskKind::Reduce };
    let mut task = TaskReport::new(kind, index.parse()?);
    (task.attempts, task.seconds) = (attempts.parse()?, millis.parse::<f64>()? / 1e3);
    task.input = Size { records: records.parse()?, bytes: bytes.parse()? };
    task.output_records = output_records.parse()?;
    Ok(task)
}

fn failure(message: &str) -> Error {
    Error::new(ErrorKind::Task, message)
}
