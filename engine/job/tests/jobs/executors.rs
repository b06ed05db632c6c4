use std::cell::RefCell;
use std::fs;
use std::sync::Arc;

use seqmill_core::{Record, Resources, Result};
use seqmill_job::executor::{Assignment, Product, Shuffle, Tasks};
use seqmill_job::{Executor, JobSettings, Report, TaskKind, TextOutput, counters};
use seqmill_spill::{Runs, Sorted, Sorters};

use crate::support::{Bench, settings};
use crate::units::double;

/// Makes one attempt after another from the submitted plan alone, as other processes would.
#[derive(Debug)]
struct OneByOne;

impl Executor for OneByOne {
    fn run(&self, tasks: &mut dyn Tasks, _: &JobSettings) -> Result<Report> {
        tasks.outline()?;
        let (sent, mut receipts) = (RefCell::default(), Vec::new());
        let report = tasks.submit(&mut |job, report| {
            let maps = (0..job.reads.len()).map(|index| (TaskKind::Map, index));
            for (kind, index) in maps.chain((0..job.reducers).map(|it| (TaskKind::Reduce, it))) {
                let folder = job.scratch.create_folder()?;
                let output = folder.path().join("parts");
                let assignment = Assignment { kind, index, attempt: 0, threads: 1, output };
                let shuffle = InMemory { sent: &sent, partition: index };
                let (counters, receipt) = tasks.attempt(&job.plan, &assignment, &shuffle)?;
                counters.iter().for_each(|(group, name, n)| report.counters.add(group, name, n));
                receipts.extend(receipt);
                if let Product::Parts(parts) = job.product {
                    for part in fs::read_dir(&assignment.output).into_iter().flatten().flatten() {
                        fs::rename(part.path(), parts.join(part.file_name()))?;
                    }
                }
            }
            Ok(())
        })?;
        tasks.accept(&receipts).map(|()| report)
    }
}

type Partition = Vec<(Vec<u8>, Vec<u8>)>;

struct InMemory<'a> {
    /// The partitions of each map task.
    sent: &'a RefCell<Vec<Vec<Partition>>>,
    partition: usize,
}

impl Shuffle for InMemory<'_> {
    fn send(&self, sorted: &mut Sorted, _: &Resources) -> Result<()> {
        let mut partitions = vec![Partition::new(); sorted.partitions().len()];
        for (index, pairs) in partitions.iter_mut().enumerate() {
            sorted.write_partition(index, &mut |record: Record<'_>| {
                pairs.push((record.key.to_vec(), record.value.to_vec()));
                Ok(())
            })?;
        }
        self.sent.borrow_mut().push(partitions);
        Ok(())
    }

    fn fetch(&self, sorters: &Sorters) -> Result<Runs> {
        let mut runs = Runs::default();
        for pairs in self.sent.borrow().iter().map(|map| &map[self.partition]) {
            runs.append(sorters.presorted(1024, |run| {
                pairs.iter().try_for_each(|(key, value)| run.write(Record::new(key, value)))
            })?);
        }
        Ok(runs)
    }
}

fn elsewhere(settings: JobSettings) -> JobSettings {
    JobSettings { executor: Arc::new(OneByOne), ..settings }
}

#[test]
fn another_executor_gives_the_parts_that_threads_give() {
    let bench = Bench::with(&["b\t1\na\t2\nc\t3\n", "a\t4\nb\t5\nd\t6\n"]);
    let job = bench.pairs().output(bench.out(), TextOutput);
    for reducers in [0, 2] {
        let mut settings = settings(2, reducers);
        settings.plan.max_size = Some(12);
        job.run(&settings).unwrap();
        let expected = bench.parts();
        fs::remove_dir_all(bench.out()).unwrap();
        let report = job.run(&elsewhere(settings)).unwrap();
        assert_eq!(bench.parts(), expected);
        assert_eq!(report.counters.get(counters::TASK, "MAP_INPUT_RECORDS"), 6);
    }
}

#[test]
fn another_executor_brings_receipts_back_in_order() {
    let (receipts, report) = double(&[5, 1, 4], &elsewhere(settings(1, 1))).unwrap();
    assert_eq!(receipts, [10, 2, 8]);
    assert_eq!(report.counters.get("doubling", "runs"), 3);
}
