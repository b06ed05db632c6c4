use std::collections::BTreeMap;

use seqmill_codec::Codec;
use seqmill_core::{Error, KIB, MIB};
use seqmill_job::JobSettings;
use seqmill_job::{Input, Job, Partitioning, TextOutput, counters};
use seqmill_writable::Text;

use crate::support::{Bench, settings};

/// Files of unequal size, with many equal keys and a value that tells each line apart.
fn inputs() -> Vec<String> {
    let (mut rng, mut number) = (fastrand::Rng::with_seed(5), 0);
    let mut line = |_| {
        number += 1;
        format!("k{}\t{number}\n", if rng.bool() { 0 } else { rng.u32(..40) })
    };
    [3000, 0, 5, 1500, 1, 20].map(|lines| (0..lines).map(&mut line).collect()).into()
}

fn variations() -> Vec<JobSettings> {
    let variation = |threads, memory, buffer, split, codec, fan_in| {
        let mut settings = settings(threads, 3);
        settings.resources.memory = memory;
        (settings.sort.buffer, settings.sort.codec, settings.sort.fan_in) = (buffer, codec, fan_in);
        settings.plan.max_size = split;
        settings
    };
    vec![
        variation(1, 256 * MIB, None, None, None, None),
        variation(4, 64 * MIB, Some(2 * KIB), Some(1000), None, Some(3)),
        variation(2, 16 * KIB, None, Some(7777), Some(Codec::Snappy), None),
        variation(3, 32 * MIB, Some(8 * KIB), Some(301), Some(Codec::Zstd), None),
    ]
}

/// Joins each key's values in the order in which they come. With `flaky`, first attempts fail midway.
fn concatenate(bench: &Bench, flaky: bool) -> Job<Text, Text> {
    Job::<Text, Text>::new()
        .map(Input::key_values([bench.input()]), move |key: &Text, value: &Text, out| {
            out.count("test", "mapped", 1);
            if flaky && out.attempt() == 0 && value.ends_with(b"77") {
                return Err(Error::task("on purpose"));
            }
            out.emit(key, value)
        })
        .reduce::<Text, Text>(move |key, values, out| {
            out.emit(key, values.map(|value| value.0).collect::<Vec<_>>().join(&b','))?;
            if flaky && out.attempt() < 2 { Err(Error::task("on purpose")) } else { Ok(()) }
        })
        .output(bench.out(), TextOutput)
}

fn with_combiner(job: Job<Text, Text>) -> Job<Text, Text> {
    job.combine(|total, value| {
        total.0.push(b',');
        total.0.extend_from_slice(value);
        Ok(())
    })
}

#[test]
fn threads_budgets_splits_combining_salting_and_failures_change_nothing() {
    let (inputs, mut model) = (inputs(), BTreeMap::<_, Vec<_>>::new());
    let bench = Bench::with(&inputs);
    for (key, value) in
        inputs.iter().flat_map(|file| file.lines()).filter_map(|line| line.split_once('\t'))
    {
        model.entry(key).or_default().push(value);
    }
    let expected: String =
        model.iter().map(|(key, values)| format!("{key}\t{}\n", values.join(","))).collect();

    let mut first = None;
    for mut settings in variations() {
        for (flaky, combine, salt) in
            [(false, false, false), (true, false, false), (true, true, true)]
        {
            let job =
                concatenate(&bench, flaky).partitioning(Partitioning::Ranges { save_to: None });
            settings.salt = salt;
            let report = if combine { with_combiner(job) } else { job }.run(&settings).unwrap();
            let parts = bench.parts();
            assert!(parts.values().cloned().collect::<String>() == expected, "{settings:?}");
            assert!(*first.get_or_insert(parts.clone()) == parts, "{settings:?}");
            assert_eq!(report.counters.get("test", "mapped"), 4526);
            assert_eq!(report.counters.get(counters::TASK, "MAP_INPUT_RECORDS"), 4526);
            assert_eq!(report.counters.get(counters::JOB, "NUM_FAILED_MAPS") > 0, flaky);
        }
    }
}

#[test]
fn small_files_share_a_task_and_the_mapper_knows_each() {
    let bench = Bench::with(&["a\n"; 300]);
    let report = Job::<Text, ()>::new()
        .map(Input::text([bench.input()]), |_: &i64, _: &Text, out| {
            out.emit(out.input_file().unwrap().file_name().unwrap().as_encoded_bytes(), ())
        })
        .output(bench.out(), TextOutput)
        .run(&settings(2, 1))
        .unwrap();
    assert_eq!(report.counters.get(counters::JOB, "TOTAL_LAUNCHED_MAPS"), 1);
    assert_eq!(
        bench.parts()["part-r-00000"],
        (0..300).map(|n| format!("{n:04}\n")).collect::<String>()
    );
}

#[test]
fn map_output_stays_in_memory_when_it_fits_and_is_compressed_when_asked() {
    let bench = Bench::with(&["key\tthe same value again and again\n".repeat(5000)]);
    let spilled = |codec, memory| {
        let mut settings = settings(2, 2);
        settings.resources.memory = memory;
        settings.sort.codec = codec;
        bench.pairs().run(&settings).unwrap().counters.get(counters::SORTER, "SPILLED_BYTES")
    };
    assert_eq!(spilled(None, 16 * MIB), 0);
    let plain = spilled(None, 64 * KIB);
    assert!(plain > 150_000);
    assert!(spilled(Some(Codec::Deflate), 64 * KIB) < plain / 10);
}
