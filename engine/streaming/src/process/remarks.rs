use std::collections::{BTreeMap, VecDeque};
use std::mem;

use seqmill_core::{Error, ErrorKind, KIB, Result};

use seqmill_job::Task;

/// The rest of a line is dropped.
const LONGEST_LINE: usize = 2 * KIB;
const LINES_KEPT: usize = 20;
const MOST_COUNTERS: usize = 10_000;

/// A command's standard error: counters, status, and the last of the other lines.
pub(super) struct Remarks<'a> {
    task: &'a Task,
    reporter_prefix: &'a str,
    verbose: bool,
    line: Vec<u8>,
    kept: VecDeque<Vec<u8>>,
    /// By `group,name`.
    counters: BTreeMap<String, i64>,
    has_warned: bool,
}

impl<'a> Remarks<'a> {
    pub fn new(task: &'a Task, reporter_prefix: &'a str, verbose: bool) -> Self {
        let (line, kept, counters) = Default::default();
        Self { task, reporter_prefix, verbose, line, kept, counters, has_warned: false }
    }

    pub fn take(&mut self, bytes: &[u8]) -> Result<()> {
        for piece in bytes.split_inclusive(|&byte| matches!(byte, b'\n' | b'\r')) {
            let room = LONGEST_LINE - self.line.len();
            self.line.extend_from_slice(&piece[..piece.len().min(room)]);
            if let [.., b'\n' | b'\r'] = piece {
                self.end_line()?;
            }
        }
        Ok(())
    }

    /// Hands the counters to the task.
    pub fn finish(&mut self) -> Result<()> {
        self.end_line()?;
        for (counter, amount) in &self.counters {
            let (group, name) = counter.split_once(',').unwrap_or_default();
            self.task.count(group, name, *amount);
        }
        Ok(())
    }

    pub fn last_lines(&self) -> impl Iterator<Item = String> {
        let lines = self.kept.iter().chain([&self.line]).filter(|line| !line.is_empty());
        lines.map(|line| String::from_utf8_lossy(line.trim_ascii_end()).into_owned())
    }

    fn end_line(&mut self) -> Result<()> {
        let mut line = mem::take(&mut self.line);
        let text = String::from_utf8_lossy(line.trim_ascii_end());
        let report = text.strip_prefix(self.reporter_prefix);
        if let Some(counter) = report.and_then(|report| report.strip_prefix("counter:")) {
            self.count(counter.trim())?;
        } else if let Some(status) = report.and_then(|report| report.strip_prefix("status:")) {
            self.task.set_status(status.trim());
        } else if !text.is_empty() {
            if self.verbose {
                log::warn!("{}: {text}", self.task);
            }
            self.kept.push_back(line);
            let oldest = if self.kept.len() > LINES_KEPT { self.kept.pop_front() } else { None };
            line = oldest.unwrap_or_default();
        }
        line.clear();
        self.line = line;
        Ok(())
    }

    fn count(&mut self, text: &str) -> Result<()> {
        let parsed = text.rsplit_once(',').filter(|(counter, _)| counter.matches(',').count() == 1);
        let parsed = parsed.and_then(|(counter, amount)| Some((counter, amount.parse().ok()?)));
        let Some((counter, amount)) = parsed else {
            if !mem::replace(&mut self.has_warned, true) {
                log::warn!("{}: the counter '{text}' is not GROUP,NAME,INTEGER", self.task);
            }
            return Ok(());
        };
        if let Some(total) = self.counters.get_mut(counter) {
            *total = total.wrapping_add(amount);
        } else if self.counters.len() < MOST_COUNTERS {
            self.counters.insert(counter.to_owned(), amount);
        } else {
            let fault = format!("a command may have at most {MOST_COUNTERS} counters");
            return Err(Error::new(ErrorKind::Limit, fault));
        }
        Ok(())
    }
}
