//! Running a command for a task.

mod environment;
mod family;
mod orphans;
mod pipe;
mod remarks;
mod workplace;

use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use rustix::io::Errno;
use seqmill_core::{Error, RecordSink, Result};
use seqmill_split::Chunk;

use self::family::Family;
pub use self::orphans::Orphans;
use self::pipe::Pipe;
pub(super) use self::workplace::Workplace;
use super::{PipeSettings, Streaming, StreamingSettings};
use seqmill_job::Task;

/// A command, and all that it takes to start it.
pub(super) struct Launcher {
    pub pipe: PipeSettings,
    program: PathBuf,
    words: Vec<String>,
    streaming: Streaming,
    options: StreamingSettings,
    workplace: Arc<Workplace>,
}

impl Launcher {
    pub fn new(
        words: Vec<String>,
        pipe: &PipeSettings,
        streaming: &Streaming,
        options: &StreamingSettings,
        workplace: &Arc<Workplace>,
    ) -> Result<Self> {
        Ok(Self {
            pipe: pipe.clone(),
            program: workplace.find_program(&words[0])?,
            words,
            streaming: streaming.clone(),
            options: options.clone(),
            workplace: Arc::clone(workplace),
        })
    }

    /// Starts the command for a task that reads `chunks`. What it prints goes to `out`.
    pub fn start<'a>(
        &'a self,
        task: &'a Task,
        chunks: &[Chunk],
        out: &'a mut dyn RecordSink,
    ) -> Result<Pipe<'a>> {
        let folder = self.workplace.create_folder(task)?;
        let variables = environment::variables(&self.streaming, task, chunks, &folder)?;
        let spawn = |program: &Path, script: Option<&Path>| {
            let mut command = Command::new(program);
            command.args(script).args(&self.words[1..]).current_dir(folder.path());
            Family::spawn(command.envs(variables.iter().cloned()))
        };
        let program = folder.path().join(&self.program);
        let family = match spawn(&program, None) {
            // Java, too, takes a file with no `#!` line for a shell script.
            Err(error) if Errno::from_io_error(&error) == Some(Errno::NOEXEC) => {
                spawn("/bin/sh".as_ref(), Some(&program))
            }
            outcome => outcome,
        };
        Pipe::new(family.map_err(|error| self.not_started(error))?, folder, self, task, out)
    }

    fn not_started(&self, error: io::Error) -> Error {
        let kind = error.kind();
        let error = Error::from(error).context(format_args!("cannot start {}", self.words[0]));
        match kind {
            io::ErrorKind::NotFound => {
                error.with_hint("its #! line names a missing program, or has a Windows line end")
            }
            io::ErrorKind::PermissionDenied => error.with_hint("is it executable?"),
            _ => error,
        }
    }

    /// The command in a message.
    fn name(&self) -> String {
        const LONGEST: usize = 60;
        let whole = self.words.join(" ");
        match whole.char_indices().nth(LONGEST) {
            Some((end, _)) => format!("`{}...`", &whole[..end]),
            None => format!("`{whole}`"),
        }
    }
}
