use std::num::ParseIntError;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use seqmill_core::{Error, ErrorKind, Result};
use seqmill_job::JobSettings;
use seqmill_job::{Input, Job, Report, TextOutput, counters};
use seqmill_writable::Text;

use crate::support::{Bench, settings};

/// Runs a job whose mapper is `map` of the line and the attempt, and counts the calls.
fn run(
    bench: &Bench,
    settings: &JobSettings,
    map: impl Fn(&str, u32) -> Result<()> + Send + Sync + 'static,
) -> (Result<Report>, usize) {
    let calls = Arc::new(AtomicUsize::new(0));
    let counted = Arc::clone(&calls);
    let outcome = Job::<Text, ()>::new()
        .map(Input::text([bench.input()]), move |_: &i64, line: &Text, out| {
            counted.fetch_add(1, SeqCst);
            out.emit(line, ())?;
            map(line.to_str()?, out.attempt())
        })
        .output(bench.out(), TextOutput)
        .run(settings);
    (outcome, calls.load(SeqCst))
}

#[test]
fn a_panic_is_tried_again_and_only_the_last_attempt_writes() {
    let bench = Bench::with(&["once\n"]);
    let (outcome, calls) = run(&bench, &settings(2, 0), |_, attempt| {
        assert!(attempt > 0, "on purpose");
        Ok(())
    });
    assert_eq!((outcome.unwrap().counters.get(counters::JOB, "NUM_FAILED_MAPS"), calls), (1, 2));
    assert_eq!(bench.parts(), [("part-m-00000".to_owned(), "once\n".to_owned())].into());
}

#[test]
fn the_users_own_error_comes_back_after_the_last_attempt() {
    let (bench, mut settings) = (Bench::with(&["x\n"]), settings(2, 1));
    settings.map_attempts = 3;
    let (outcome, calls) = run(&bench, &settings, |line, _| Ok(line.parse::<u8>().map(drop)?));
    let error = outcome.unwrap_err();
    assert_eq!(calls, 3);
    assert!(error.downcast_ref::<ParseIntError>().is_some());
    assert!(
        error.to_string().contains("in/0000: map task 0 failed 3 times: invalid digit"),
        "{error}"
    );
    bench.assert_nothing_was_left();
}

#[test]
fn damaged_input_is_not_tried_again() {
    let bench = Bench::with(&["x\n"]);
    let (outcome, calls) = run(&bench, &settings(2, 1), |_, _| Err(Error::damaged("torn")));
    assert_eq!((outcome.unwrap_err().kind(), calls), (ErrorKind::Damaged, 1));
}

#[test]
fn the_other_tasks_stop_once_the_job_has_failed() {
    let (bench, mut settings) =
        (Bench::with(&["slow\n".repeat(10_000), "fail\n".to_owned()]), settings(2, 1));
    settings.plan.max_size = Some(50_000);
    let (outcome, calls) = run(&bench, &settings, |line, _| {
        std::thread::sleep(Duration::from_millis(5));
        if line == "fail" { Err(Error::invalid("the cause")) } else { Ok(()) }
    });
    assert_eq!(outcome.unwrap_err().message(), "the cause");
    assert!(calls < 5000, "{calls}");
    bench.assert_nothing_was_left();
}

#[test]
fn cancelling_stops_a_job_and_leaves_nothing() {
    let (bench, settings) = (Bench::with(&["a\nb\n"]), settings(1, 1));
    let cancel = settings.resources.cancel.clone();
    let (outcome, calls) = run(&bench, &settings, move |_, _| {
        cancel.cancel();
        Ok(())
    });
    assert_eq!((outcome.unwrap_err().kind(), calls), (ErrorKind::Cancelled, 1));
    bench.assert_nothing_was_left();
}

#[test]
fn a_mapper_for_other_classes_is_refused_before_it_runs() {
    let bench = Bench::with(&["a\n"]);
    let job = Job::<(), ()>::new()
        .map(Input::text([bench.input()]), |_: &Text, _: &Text, _| unreachable!());
    assert!(
        job.run(&settings(1, 1))
            .unwrap_err()
            .message()
            .contains("found org.apache.hadoop.io.LongWritable")
    );
}
