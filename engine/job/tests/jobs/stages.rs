use seqmill_core::Result;
use seqmill_job::{Context, Input, Job, Mapper, Partitioner, Reducer, Task, TextOutput, Values};
use seqmill_writable::{Text, Writable};

use crate::support::{Bench, settings};

/// Numbers the lines of its task from a parameter on, and emits how many there were.
#[derive(Clone, Default)]
struct Numbering(i64);

impl Mapper<Text, i64> for Numbering {
    type Key = i64;
    type Value = Text;

    fn setup(&mut self, out: &mut Context<'_, Text, i64>) -> Result<()> {
        self.0 = out.parameter("first").unwrap().parse()?;
        Ok(())
    }

    fn map(&mut self, _: &i64, line: &Text, out: &mut Context<'_, Text, i64>) -> Result<()> {
        self.0 += 1;
        out.emit(line, self.0 - 1)
    }

    fn cleanup(&mut self, out: &mut Context<'_, Text, i64>) -> Result<()> {
        out.emit("next", self.0)
    }
}

/// Sums, and counts its own runs under the name of the kind of task that it is in.
#[derive(Clone)]
struct Sum;

impl Reducer<Text, i64> for Sum {
    type Key = Text;
    type Value = i64;

    fn reduce(
        &mut self,
        key: &Text,
        values: &mut Values<'_, i64>,
        out: &mut Context<'_, Text, i64>,
    ) -> Result<()> {
        out.emit(key, values.sum::<i64>())
    }

    fn cleanup(&mut self, out: &mut Context<'_, Text, i64>) -> Result<()> {
        out.count("sum", &format!("{:?}", out.kind()).to_lowercase(), 1);
        Ok(())
    }
}

#[derive(Clone)]
struct ByParity;

impl Partitioner<Text, i64> for ByParity {
    fn partition(&mut self, _: &Text, value: &i64, _: usize) -> Result<usize> {
        Ok(*value as usize % 2)
    }

    fn cleanup(&mut self, task: &Task) -> Result<()> {
        task.count("parity", "finished", 1);
        Ok(())
    }
}

#[test]
fn types_get_setup_cleanup_parameters_and_counters() {
    let (bench, mut settings) = (Bench::with(&["a\na\na\nb\n"]), settings(2, 2));
    settings.properties.set([("first".into(), "10".into())]).unwrap();
    let job = || {
        let mapped = Job::new().mapper(Input::text([bench.input()]), Numbering::default());
        mapped.partitioner(ByParity).reducer(Sum).output(bench.out(), TextOutput)
    };
    let expected = ["a\t22\nnext\t14\n", "a\t11\nb\t13\n"];

    let counters = job().combiner(Sum).run(&settings).unwrap().counters;
    assert_eq!(bench.parts().into_values().collect::<Vec<_>>(), expected);
    assert_eq!([counters.get("sum", "map"), counters.get("sum", "reduce")], [2, 2]);
    assert_eq!(counters.get("parity", "finished"), 1);

    // Folding must not join values that the partitioner keeps apart.
    let add = |total: &mut i64, value: &i64| {
        *total += value;
        Ok(())
    };
    job().combine(add).run(&settings).unwrap();
    assert_eq!(bench.parts().into_values().collect::<Vec<_>>(), expected);
}

#[test]
fn a_reducer_may_leave_values_unread_and_keys_may_sort_another_way() {
    let bench = Bench::with(&["a\t1\nb\t2\na\t3\nb\t4\n"]);
    let job = bench.pairs().sort_by(Text::order().reversed());
    let job = job.reduce::<Text, Text>(|key, values, out| out.emit(key, values.next().unwrap()));
    job.output(bench.out(), TextOutput).run(&settings(1, 1)).unwrap();
    assert_eq!(bench.parts()["part-r-00000"], "b\t2\na\t1\n");
}

#[test]
fn a_partition_out_of_range_is_an_error() {
    let bench = Bench::with(&["a\t1\n"]);
    let error = bench.pairs().partition(|_, count| Ok(count)).run(&settings(1, 3)).unwrap_err();
    assert!(error.message().contains("no partition 3 among 3"));
}
