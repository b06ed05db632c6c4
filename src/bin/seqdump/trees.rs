//! The modes that look at more than one dataset.

use std::io::Write;

use seqmill::cli::dump::Args;
use seqmill::dataset::Dataset;
use seqmill::dump::{Surveyed, diff, safe_json, survey};
use seqmill::storage::Scratch;
use seqmill::{ByteSize, Error, Printable, Result, Settings, counted};

/// Prints how the two inputs differ, and says whether they hold the same rows.
pub fn print_diff(args: &Args, settings: &Settings, mut out: impl Write) -> Result<bool> {
    let [first, second] = args.inputs.as_slice() else {
        return Err(Error::usage(format_args!(
            "--diff compares two inputs, not {}",
            args.inputs.len()
        )));
    };
    let options = args.read_options(settings)?;
    let open = |input| {
        Dataset::open(
            std::slice::from_ref(input),
            options.clone(),
            &settings.storage,
            &settings.resources,
        )
    };
    let difference =
        diff([&open(first)?, &open(second)?], settings.storage.scratch(Scratch::default()))?;
    let written = out.write_all(difference.to_string().as_bytes());
    if difference.is_empty() { Ok(written.map(|()| true)?) } else { Ok(false) }
}

/// Prints a line for each dataset under the inputs.
pub fn print_survey(
    args: &Args,
    is_json: bool,
    settings: &Settings,
    mut out: impl Write,
) -> Result<()> {
    let print = &mut |found: Surveyed| {
        let line =
            if is_json { safe_json(&found) } else { Printable::new(&describe(&found)).to_string() };
        Ok(out.write_all(format!("{line}\n").as_bytes())?)
    };
    args.inputs
        .iter()
        .try_for_each(|root| survey(root, &settings.storage, &settings.resources, print))
}

fn describe(found: &Surveyed) -> String {
    let mut facts = vec![found.format.clone()];
    facts.extend(found.codec.clone());
    let short = |class: &String| class.replace("org.apache.hadoop.io.", "");
    facts.extend(
        found
            .key_class
            .as_ref()
            .zip(found.value_class.as_ref())
            .map(|(key, value)| format!("{} to {}", short(key), short(value))),
    );
    facts.extend((found.partitions > 0).then(|| {
        format!(
            "{} by {}",
            counted(found.partitions as u64, "partition"),
            found.partition_columns.join("/")
        )
    }));
    facts.push(format!(
        "{} ({} small), {}",
        counted(found.files as u64, "file"),
        found.small_files,
        ByteSize(found.bytes)
    ));
    let verdict = found
        .problem
        .as_ref()
        .map_or("readable".into(), |problem| format!("NOT READABLE: {problem}"));
    format!("{}: {}; {verdict}", found.path, facts.join(", "))
}
