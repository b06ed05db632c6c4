use std::path::PathBuf;

use seqmill::cli::job_flags::{FormatFlag, JobFlags, OutputFormatFlag};
use seqmill::dataset::Format;
use seqmill::job::{FileOutput, Input, Job, TextOutput};
use seqmill::split::SequenceFileAsText;
use seqmill::writable::{Text, Writable};
use seqmill::{Cancel, Error, Result};

/// Count words, with the output of Hadoop's WordCount
///
/// Words end at a space, tab, LF, CR or form feed, and keep their bytes. In SequenceFiles, the words
/// of the values are counted.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  seqmill wordcount books/ -o counts
  seqmill wordcount 'logs/*.bz2' -o counts --reducers 4 --report report.json")]
pub struct Args {
    /// Files, folders or globs; - for standard input
    #[arg(required = true, value_name = "IN")]
    inputs: Vec<PathBuf>,
    /// The folder to make
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// The number of parts [default: 1]
    #[arg(long, value_name = "N")]
    reducers: Option<usize>,
    /// Even out the reducers by combining oversized partitions in pieces first
    #[arg(long)]
    salt: bool,
    #[command(flatten)]
    to: OutputFormatFlag,
    #[command(flatten)]
    format: FormatFlag,
    #[command(flatten)]
    job: JobFlags,
}

pub fn run(args: Args, cancel: &Cancel) -> Result<()> {
    let mut settings = args.job.settings(cancel)?;
    settings.reducers = args.reducers.or(settings.reducers);
    settings.salt |= args.salt;
    let to = settings.choose_output(&args.output, args.to.to)?;
    let dataset = settings.open_input(&args.inputs, args.format.input_format)?;
    let job = match dataset.format() {
        text if text == Format::Text => count::<i64>(Input::dataset(&dataset)),
        seq if seq == Format::Seq => {
            count::<Text>(Input::listed(dataset.job_files(), SequenceFileAsText))
        }
        other => {
            let error = Error::invalid(format_args!("not text but {other}"));
            return Err(error
                .in_file(&args.inputs[0])
                .with_hint("`seqmill convert` makes text of it"));
        }
    };
    let job = match to.filter(|&to| to != Format::Text) {
        None => job.output(args.output, TextOutput),
        Some(format) => job.output(args.output, FileOutput::new(format)),
    };
    args.job.run(&job.into_raw(), &args.inputs, &settings).map(drop)
}

fn count<Key: Writable>(input: Input) -> Job<Text, i64> {
    Job::<Text, i64>::new()
        .map(input, |_: &Key, line: &Text, out| line.words().try_for_each(|word| out.emit(word, 1)))
        .combine(|total, count| {
            *total += count;
            Ok(())
        })
        .reduce::<Text, i64>(|word, counts, out| out.emit(word, counts.sum::<i64>()))
}
