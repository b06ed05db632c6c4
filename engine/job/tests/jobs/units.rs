use seqmill_core::{Error, Result};
use seqmill_job::{JobSettings, Report, Task, Units};

use crate::support::settings;

/// Doubles numbers. The first attempt at 3 fails, and a negative number is unfit.
pub fn double(numbers: &[i32], settings: &JobSettings) -> Result<(Vec<i32>, Report)> {
    let attempt = &|&number: &i32, task: &Task| {
        task.count("doubling", "runs", 1);
        match (number, task.attempt()) {
            (3, 0) => Err(Error::task("not yet")),
            (..0, _) => Err(Error::invalid("negative")),
            _ => Ok(2 * number),
        }
    };
    let plan = &|| Ok(numbers.to_vec());
    Units { name: "doubling", plan, attempt, reads: &|_| Vec::new(), output: None }.run(settings)
}

#[test]
fn receipts_come_in_order_from_the_attempts_that_succeed() {
    let (receipts, report) = double(&Vec::from_iter(0..50), &settings(4, 1)).unwrap();
    assert_eq!(receipts, Vec::from_iter((0..100).step_by(2)));
    assert_eq!(report.counters.get("doubling", "runs"), 50);
    assert_eq!(report.tasks[3].attempts, 2);
    assert!(double(&[], &settings(4, 1)).unwrap().0.is_empty());
}

#[test]
fn a_unit_that_fails_for_good_fails_the_run() {
    let error = double(&[1, -1, 2], &settings(2, 1)).unwrap_err();
    assert_eq!(error.message(), "negative");
}
