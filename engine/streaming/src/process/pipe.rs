//! One thread serves a command's three pipes and never blocks on any, so nothing can deadlock.

use std::io::ErrorKind::{Interrupted, WouldBlock};
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use seqmill_core::{Error, ErrorKind, KIB, Record, RecordSink, Result};

use super::Launcher;
use super::family::Family;
use super::remarks::Remarks;
use super::workplace::TaskFolder;
use crate::protocol::{Decoder, Encoder};
use seqmill_job::Task;

const WRITE_SIZE: usize = 128 * KIB;
/// Large enough that a command seldom waits, and small enough for the system's quota on pipes.
#[cfg(target_os = "linux")]
const PIPE_SIZE: usize = 256 * KIB;
/// How often a quiet command is looked at, and the job's cancelling with it.
const TICK: Duration = Duration::from_millis(50);
/// How long what a command has left running is listened to, if it can print no more records.
const LINGER: Duration = Duration::from_secs(1);

/// A running command. Dropping it ends the command and all that it started.
pub(crate) struct Pipe<'a> {
    family: Family,
    folder: TaskFolder,
    launcher: &'a Launcher,
    task: &'a Task,
    out: &'a mut dyn RecordSink,
    pending: Vec<u8>,
    sent: usize,
    records: u64,
    decoder: Decoder,
    remarks: Remarks<'a>,
    last_progress: Instant,
    stopped_reading: bool,
}

impl<'a> Pipe<'a> {
    pub(super) fn new(
        family: Family,
        folder: TaskFolder,
        launcher: &'a Launcher,
        task: &'a Task,
        out: &'a mut dyn RecordSink,
    ) -> Result<Self> {
        let pipe = Self {
            family,
            folder,
            launcher,
            task,
            out,
            pending: Vec::new(),
            sent: 0,
            records: 0,
            decoder: Decoder::new(&launcher.pipe, &task.resources().limits),
            remarks: Remarks::new(
                task,
                &launcher.options.reporter_prefix,
                launcher.streaming.verbose,
            ),
            last_progress: Instant::now(),
            stopped_reading: false,
        };
        for (end, _) in pipe.open_ends() {
            rustix::io::ioctl_fionbio(end, true).map_err(io::Error::from)?;
            // Only speed depends on it.
            #[cfg(target_os = "linux")]
            let _ = rustix::pipe::fcntl_setpipe_size(end, PIPE_SIZE);
        }
        Ok(pipe)
    }

    /// Passes a record on. Gives `false` once the command reads no more.
    #[inline]
    pub fn send(&mut self, encoder: &Encoder, record: Record<'_>) -> Result<bool> {
        self.records += 1;
        encoder.write(record, &mut self.pending)?;
        if self.pending.len() >= WRITE_SIZE {
            self.flush()?;
        }
        // Whether a first record may go unread depends on whether a second follows.
        Ok(!self.stopped_reading || self.records == 1)
    }

    /// Ends the command's input, takes the rest of its output, and judges how it ended.
    pub fn finish(mut self) -> Result<()> {
        self.flush()?;
        self.family.input = None;
        self.last_progress = Instant::now();
        // Closed pipes mean that the exit is near, but nothing announces it.
        let mut patience = Duration::from_micros(100);
        let status = loop {
            match self.family.status()? {
                Some(status) => break status,
                None if self.open_ends().next().is_some() => self.serve(TICK)?,
                None => {
                    self.serve(patience)?;
                    patience = TICK.min(2 * patience);
                }
            }
            self.check_progress()?;
        };
        if self.is_failure(status) {
            return Err(self.failure(&ending(status)));
        }
        self.drain()?;
        self.check_input_was_read()?;
        self.decoder.emit(true, self.out)?;
        self.remarks.finish()?;
        self.folder.check_no_side_files()
    }

    /// A single record may be there only to start a generator, which need not read it.
    fn check_input_was_read(&mut self) -> Result<()> {
        let is_required = self.records > 1 && !self.launcher.streaming.allow_unread_input;
        if is_required && (self.stopped_reading || self.family.has_unread_input()?) {
            let error = self.failure("ended without reading all of its input");
            return Err(error.with_remedy("allow_unread_input", "drops the rest"));
        }
        Ok(())
    }

    fn flush(&mut self) -> Result<()> {
        // The time that we took to get here is not the command's.
        self.last_progress = Instant::now();
        while self.sent < self.pending.len() && !self.stopped_reading {
            self.serve(TICK)?;
            // Something that it left running may yet read, for as long as it can print records.
            let is_silent = self.family.child.stdout.is_none();
            if self.sent < self.pending.len()
                && (is_silent || self.last_progress.elapsed() > LINGER)
            {
                self.stopped_reading =
                    self.family.status()?.is_some_and(|end| is_silent || self.is_failure(end));
            }
            self.check_progress()?;
        }
        self.pending.clear();
        self.sent = 0;
        Ok(())
    }

    fn is_failure(&self, status: ExitStatus) -> bool {
        !status.success() && self.launcher.options.fails_on_exit_status
    }

    /// Reads what is still to come after the command's exit. As in Hadoop, whatever holds standard
    /// output open may still print records.
    fn drain(&mut self) -> Result<()> {
        let (task, name) = (self.task, self.launcher.name());
        let mut patience = Some(Instant::now() + LINGER);
        while self.family.child.stdout.is_some() {
            self.serve(TICK)?;
            self.check_progress()?;
            if patience.take_if(|end| *end < Instant::now()).is_some() {
                log::warn!("{task}: waiting for a process that {name} left with its output open");
            }
        }
        let start = Instant::now();
        while self.family.child.stderr.is_some() {
            if start.elapsed() > LINGER {
                log::warn!("{task}: {name} left a process running, which is now ended");
                break;
            }
            self.serve(TICK)?;
        }
        Ok(())
    }

    fn open_ends(&self) -> impl Iterator<Item = (BorrowedFd<'_>, PollFlags)> {
        let child = &self.family.child;
        let ends = [
            self.family.input.as_ref().map(|end| (end.as_fd(), PollFlags::OUT)),
            child.stdout.as_ref().map(|end| (end.as_fd(), PollFlags::IN)),
            child.stderr.as_ref().map(|end| (end.as_fd(), PollFlags::IN)),
        ];
        ends.into_iter().flatten()
    }

    /// Waits until a pipe is ready, and then gives each its turn.
    fn serve(&mut self, patience: Duration) -> Result<()> {
        self.task.resources().cancel.check()?;
        let mut ends: Vec<_> =
            self.open_ends().map(|(end, flags)| PollFd::from_borrowed_fd(end, flags)).collect();
        let patience = Timespec { tv_sec: 0, tv_nsec: patience.subsec_nanos().into() };
        match poll(&mut ends, Some(&patience)) {
            Ok(0) | Err(Errno::INTR) => return Ok(()),
            Ok(_) => {}
            Err(error) => return Err(io::Error::from(error).into()),
        }
        if self.write_input()? | self.read_output()? | self.read_remarks()? {
            self.last_progress = Instant::now();
        }
        Ok(())
    }

    fn write_input(&mut self) -> Result<bool> {
        let Some(input) = &mut self.family.input else { return Ok(false) };
        let written = unless_blocked(input.write(&self.pending[self.sent..]))?;
        self.sent += written.unwrap_or(0);
        Ok(written.is_some())
    }

    fn read_output(&mut self) -> Result<bool> {
        let Some(stdout) = &mut self.family.child.stdout else { return Ok(false) };
        match unless_blocked(self.decoder.read(stdout))? {
            None => return Ok(false),
            Some(0) => self.family.child.stdout = None,
            Some(_) => self.decoder.emit(false, self.out)?,
        }
        Ok(true)
    }

    fn read_remarks(&mut self) -> Result<bool> {
        let Some(stderr) = &mut self.family.child.stderr else { return Ok(false) };
        let mut buffer = [0; 16 * KIB];
        match unless_blocked(stderr.read(&mut buffer))? {
            None => return Ok(false),
            Some(0) => self.family.child.stderr = None,
            Some(count) => self.remarks.take(&buffer[..count])?,
        }
        Ok(true)
    }

    fn check_progress(&mut self) -> Result<()> {
        match self.launcher.options.task_timeout {
            Some(timeout) if self.last_progress.elapsed() > timeout => Err(self
                .failure(&format!("made no progress for {timeout:?}"))
                .with_hint("mapreduce.task.timeout sets the limit")),
            _ => Ok(()),
        }
    }

    /// An error with the command's last words, some of which may still be in the pipe.
    fn failure(&mut self, what: &str) -> Error {
        let start = Instant::now();
        while start.elapsed() < LINGER && self.read_remarks().unwrap_or(false) {}
        Error::new(ErrorKind::Task, format!("{} {what}", self.launcher.name()))
            .quoting(self.remarks.last_lines())
    }
}

fn unless_blocked(outcome: io::Result<usize>) -> io::Result<Option<usize>> {
    match outcome {
        Err(error) if matches!(error.kind(), WouldBlock | Interrupted) => Ok(None),
        outcome => outcome.map(Some),
    }
}

fn ending(status: ExitStatus) -> String {
    match status.signal() {
        Some(signal) => format!("was killed by signal {signal}"),
        None => format!("exited with status {}", status.code().unwrap_or(-1)),
    }
}
