use std::collections::BTreeSet;

use seqmill_core::Result;
use seqmill_job::JobSettings;
use seqmill_job::{Input, Job, Report, TaskKind, TextOutput};
use seqmill_writable::{Text, Writable};

use crate::support::{Bench, settings};

/// Distinct values: an aggregate that combining does not shrink.
#[derive(Default)]
struct Distinct(BTreeSet<i64>);

impl Writable for Distinct {
    const CLASS: &str = "Distinct";

    fn write(&self, out: &mut Vec<u8>) {
        (self.0.len() as i32).write(out);
        self.0.iter().for_each(|value| value.write(out));
    }

    fn read(&mut self, input: &mut &[u8]) -> Result<()> {
        let mut count = 0i32;
        count.read(input)?;
        let value = |_| seqmill_writable::input::take_array(input).map(i64::from_be_bytes);
        self.0 = (0..count).map(value).collect::<Result<_>>()?;
        Ok(())
    }
}

/// 60% of the lines have one key.
fn skewed_input() -> Bench {
    let mut rng = fastrand::Rng::with_seed(8);
    let line = |number| match rng.u32(..10) {
        0..6 => format!("hot\t{number:060}\n"),
        _ => format!("{}\t{number:060}\n", rng.u32(..100)),
    };
    Bench::with(&[(0..100_000).map(line).collect::<String>()])
}

fn count_distinct(bench: &Bench, settings: &JobSettings) -> Report {
    Job::<Text, Distinct>::new()
        .map(Input::key_values([bench.input()]), |key: &Text, value: &Text, out| {
            out.emit(key, Distinct([value.to_str()?.parse()?].into()))
        })
        .combine(|total, more| {
            total.0.extend(&more.0);
            Ok(())
        })
        .reduce::<Text, i64>(|key, sets, out| {
            out.emit(key, sets.flat_map(|set| set.0).collect::<BTreeSet<_>>().len() as i64)
        })
        .output(bench.out(), TextOutput)
        .run(settings)
        .unwrap()
}

#[test]
fn a_hot_key_is_named_and_salting_evens_it_out_with_the_same_output() {
    let bench = skewed_input();
    let plain = count_distinct(&bench, &settings(2, 8));
    let (expected, summary) = (bench.parts(), plain.to_string());
    let skew = plain.skew.unwrap();
    assert!(skew.ratio > 4.0);
    assert_eq!(skew.hot_keys[0].key, "hot");
    for wanted in ["Hot key 'hot'", "########", "seqmill.job.salt"] {
        assert!(summary.contains(wanted), "{summary}");
    }

    let salted = count_distinct(&bench, &JobSettings { salt: true, ..settings(2, 8) });
    assert!(bench.parts() == expected);
    // The hot partition's own reducer is the second aggregation, and sees what the pieces leave.
    let first_round = salted.tasks.iter().filter(|task| match task.kind {
        TaskKind::Reduce => task.index != skew.hot_keys[0].partition,
        kind => kind == TaskKind::Salt,
    });
    let largest = first_round.map(|task| task.input.bytes).max().unwrap();
    let mean = salted.partitions.iter().map(|size| size.bytes).sum::<u64>() / 8;
    println!("largest {largest}, mean {mean}, unsalted ratio {}", skew.ratio);
    assert!(largest as f64 <= 1.5 * mean as f64);
}

#[test]
fn even_partitions_draw_no_remark_and_salt_needs_a_combiner() {
    let bench = Bench::with(&[(0..2000).map(|key| format!("{key}\tv\n")).collect::<String>()]);
    assert!(bench.pairs().run(&settings(2, 4)).unwrap().skew.is_none());
    let error = bench.pairs().run(&JobSettings { salt: true, ..settings(2, 4) }).unwrap_err();
    assert!(error.message().contains("combiner"));
}
