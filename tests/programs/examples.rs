use std::path::Path;

use seqmill::RecordSource;
use seqmill::seqfile::Reader;
use seqmill::writable::{Text, Writable};

use crate::support::{Ran, SEQMILL, Sandbox, words};

fn example(name: &str) -> String {
    let program = Path::new(SEQMILL).with_file_name("examples").join(name);
    assert!(program.exists(), "build it first: cargo build --examples");
    program.to_str().unwrap().to_owned()
}

/// Runs an example in a sandbox that has the sample data as `data`.
fn run(name: &str, args: &str) -> (Sandbox, Ran) {
    let sandbox = Sandbox::new();
    let data = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/data");
    std::os::unix::fs::symlink(data, sandbox.path("data")).unwrap();
    let ran = sandbox.pipe(&example(name), &words(args), b"");
    ran.succeeds();
    (sandbox, ran)
}

#[test]
fn word_count_agrees_with_the_program() {
    let (sandbox, _) = run("word_count", "data/texts out");
    sandbox.seqmill("wordcount data/texts -o again").succeeds();
    let counts = sandbox.text("out/part-r-00000");
    assert!(counts.starts_with("and\t5\nautumn\t1\n"));
    assert_eq!(counts, sandbox.text("again/part-r-00000"));
}

#[test]
fn secondary_sort_orders_each_sensors_readings_by_time() {
    let (sandbox, _) = run("secondary_sort", "-D mapreduce.job.reduces=2 data/readings.csv out");
    let mut parts = [0, 1].map(|part| sandbox.text(format!("out/part-r-0000{part}")));
    parts.sort();
    let weir = "weir\t1\t-5\t2.6\nweir\t2\t80\t2.7\nweir\t3\t1200\t3.1\n";
    assert_eq!(parts.concat(), format!("{weir}wheel\t1\t900\t12\nwheel\t2\t1000\t14\n"));
}

#[test]
fn join_pairs_orders_with_customers_and_counts_the_rest() {
    let (sandbox, ran) = run("join", "data/customers.tsv data/orders.tsv out");
    assert_eq!(sandbox.text("out/part-r-00000"), "Ada\tengine\nGrace\tcompiler\nGrace\tmoth\n");
    assert!(ran.stderr().contains("orders with no customer"));
}

#[test]
fn job_chain_passes_results_from_job_to_job() {
    let (sandbox, _) = run("job_chain", "data/texts counts out");
    let shares = sandbox.text("out/part-r-00000");
    assert!(shares.starts_with("100\tthe\n"), "{shares}");
}

#[test]
fn inverted_index_names_the_files_of_each_word() {
    let (sandbox, _) = run("inverted_index", "-Dindex.shortest=6 data/texts out");
    let (mut reader, mut found) =
        (Reader::open(sandbox.path("out/part-r-00000/data")).unwrap(), Vec::new());
    while let Some(record) = reader.next_record().unwrap() {
        let [word, files] = [record.key, record.value].map(|side| Text::from_bytes(side).unwrap());
        found.push(format!("{word}: {files}"));
    }
    assert_eq!(found, ["autumn: river.txt", "between: mill.txt", "spring: river.txt"]);
}

#[test]
fn multiple_outputs_writes_thousands_of_files_with_few_descriptors() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "in",
        (0..4000).map(|time| format!("s{},{time},1\n", time % 2000)).collect::<String>(),
    );
    let script = r#"ulimit -n 32 && exec "$0" -D mapreduce.job.reduces=2 in out"#;
    sandbox.pipe("sh", &["-c", script, &example("multiple_outputs")], b"").succeeds();
    assert_eq!(sandbox.names("out").len(), 2001);
    let [part] = &sandbox.names("out/s1999")[..] else { panic!("one reducer has each key") };
    assert_eq!(sandbox.text(format!("out/s1999/{part}")), "s1999\t1999,1\ns1999\t3999,1\n");
}

#[test]
fn a_new_format_is_converted_compared_and_read_by_a_job() {
    let (sandbox, ran) = run("new_format", "data/mill.env mill.parquet out");
    assert_eq!(ran.stdout(), "the same 3 rows\n");
    let rows = sandbox.seqdump("mill.parquet").succeeds();
    assert_eq!(rows, "WHEEL\tovershot\nRIVER\tthe Avon, \"upper\"\nMILLER\t\n");
    assert_eq!(sandbox.text("out/part-r-00000"), "MILLER\t0\nRIVER\t17\nWHEEL\t8\n");
}
