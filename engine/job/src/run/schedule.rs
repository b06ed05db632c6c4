//! Runs a phase's tasks on threads, and tries again those that fail.

use std::io::ErrorKind::{
    BrokenPipe, FileTooLarge, NotFound, PermissionDenied, QuotaExceeded, StorageFull,
};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;
use std::time::Instant;

use seqmill_core::{Error, ErrorKind, Resources, Result};

use super::Run;
use crate::{Counters, Size, Task, TaskKind, TaskReport, counters};

/// A task to run.
pub(super) struct Ticket {
    pub index: usize,
    pub tries: u32,
}

/// What an attempt that succeeded has to show.
pub(super) struct Outcome<T> {
    pub product: T,
    pub input: Size,
    pub output_records: u64,
}

impl<T> Outcome<T> {
    /// Takes the product one step further.
    pub fn then<U>(self, step: impl FnOnce(T) -> Result<U>) -> Result<Outcome<U>> {
        let Self { product, input, output_records } = self;
        Ok(Outcome { product: step(product)?, input, output_records })
    }
}

struct Finished<T> {
    product: T,
    report: TaskReport,
    counters: Counters,
}

impl<J: Sync> Run<'_, J> {
    /// How many of so many tasks run at one time.
    pub(super) fn at_once(&self, tasks: usize) -> usize {
        tasks.clamp(1, self.resources.pool.threads())
    }

    /// Runs a phase, starting its tasks in the order given, and gives their products by index.
    pub(super) fn run_tasks<T: Send>(
        &mut self,
        kind: TaskKind,
        tickets: &[Ticket],
        attempt: impl Fn(&Task) -> Result<Outcome<T>> + Sync,
    ) -> Result<Vec<T>> {
        let at_once = self.at_once(tickets.len());
        let mut resources = self.resources.with_memory(self.io_memory() / at_once);
        if at_once == resources.pool.threads() {
            resources = resources.serial();
        }
        let (next, failure) = (AtomicUsize::new(0), OnceLock::new());
        let work = || {
            let mut finished = Vec::new();
            while let Some(ticket) = tickets.get(next.fetch_add(1, Relaxed)) {
                match self.run_task(kind, ticket, &resources, &attempt) {
                    Ok(task) => finished.push(task),
                    Err(error) => {
                        // Noted before cancelling, so that the cause comes before its effects.
                        drop(failure.set(error));
                        resources.cancel.cancel();
                        break;
                    }
                }
            }
            finished
        };
        let mut finished = thread::scope(|scope| {
            // A thread that the system refuses leaves its tasks to the others.
            let spawn = |_| thread::Builder::new().spawn_scoped(scope, work).ok();
            let others: Vec<_> = (1..at_once).filter_map(spawn).collect();
            let mut finished = work();
            finished.extend(
                others.into_iter().flat_map(|other| other.join().expect("attempts catch panics")),
            );
            finished
        });
        failure.into_inner().map_or(Ok(()), Err)?;

        finished.sort_by_key(|task| task.report.index);
        self.end_phase(kind.name());
        Ok(finished.into_iter().map(|task| self.take_note(task)).collect())
    }

    fn run_task<T>(
        &self,
        kind: TaskKind,
        ticket: &Ticket,
        resources: &Resources,
        attempt: &impl Fn(&Task) -> Result<Outcome<T>>,
    ) -> Result<Finished<T>> {
        let mut attempts = 0;
        loop {
            resources.cancel.check()?;
            let task = Task::new(&self.context, (kind, ticket.index, attempts), resources);
            attempts += 1;
            let started = Instant::now();
            let error = match catch_unwind(AssertUnwindSafe(|| attempt(&task))) {
                Ok(Ok(Outcome { product, input, output_records })) => {
                    let notes = std::mem::take(&mut *task.notes());
                    let (index, seconds) = (ticket.index, started.elapsed().as_secs_f64());
                    let status = notes.status;
                    let report = TaskReport {
                        kind,
                        index,
                        attempts,
                        seconds,
                        input,
                        output_records,
                        status,
                    };
                    return Ok(Finished { product, report, counters: notes.counters });
                }
                Ok(Err(error)) => error,
                Err(panic) => {
                    let text = panic.downcast_ref::<String>().map(String::as_str);
                    let text =
                        text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
                    Error::new(ErrorKind::Task, format!("panicked: {text}"))
                }
            };
            if !is_retryable(&error) || resources.cancel.is_cancelled() {
                return Err(error);
            }
            if attempts >= ticket.tries {
                let times = if attempts > 1 { format!(" {attempts} times") } else { String::new() };
                return Err(error.context(format_args!("{task} failed{times}")));
            }
            log::warn!("{task} failed, and is tried again: {}", error.message());
        }
    }

    fn take_note<T>(&mut self, Finished { product, report, counters }: Finished<T>) -> T {
        let names = match report.kind {
            TaskKind::Sample => return product,
            TaskKind::Map => ["TOTAL_LAUNCHED_MAPS", "NUM_FAILED_MAPS", "MILLIS_MAPS"],
            _ => ["TOTAL_LAUNCHED_REDUCES", "NUM_FAILED_REDUCES", "MILLIS_REDUCES"],
        };
        let attempts = i64::from(report.attempts);
        for (name, amount) in
            names.into_iter().zip([attempts, attempts - 1, (report.seconds * 1e3) as i64])
        {
            self.report.counters.add(counters::JOB, name, amount);
        }
        self.report.counters.add_all(&counters);
        self.report.tasks.push(report);
        product
    }
}

/// Whether another attempt could go better. Damaged input or a full disk will be the same.
fn is_retryable(error: &Error) -> bool {
    match error.kind() {
        ErrorKind::Io(
            StorageFull | QuotaExceeded | FileTooLarge | BrokenPipe | NotFound | PermissionDenied,
        ) => false,
        kind => matches!(kind, ErrorKind::Task | ErrorKind::Io(_)),
    }
}
