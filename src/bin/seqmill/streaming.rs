use std::ffi::OsString;
use std::path::PathBuf;

use clap::Command;
use seqmill::cli::job_flags::JobFlags;
use seqmill::cli::name_and_value;
use seqmill::job::JobSettings;
use seqmill::streaming::{Orphans, Streaming};
use seqmill::{Cancel, Error, Result, Topic};

/// Run a Hadoop Streaming job
///
/// It takes the arguments of `hadoop jar hadoop-streaming.jar`, in any order and with one dash or
/// two. A command is cut at spaces and quotes, and does not go through a shell.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  seqmill streaming -files map.py,reduce.py -input logs/ -output out -mapper map.py -reducer reduce.py
  seqmill streaming -input 'logs/*.gz' -output errors -mapper 'awk /ERROR/' -reducer NONE")]
pub struct Args {
    /// Files, folders or globs, separated by commas; - for standard input
    #[arg(long, required = true, num_args = 1.., value_name = "IN")]
    input: Vec<String>,
    /// The folder to make
    #[arg(long, value_name = "DIR")]
    output: PathBuf,
    /// The command that maps [default: records pass unchanged]
    #[arg(long, value_name = "COMMAND")]
    mapper: Option<String>,
    /// The command that shrinks the mapper's output
    #[arg(long, value_name = "COMMAND")]
    combiner: Option<String>,
    /// The command that reduces, or aggregate, or NONE [default: records pass unchanged]
    #[arg(long, value_name = "COMMAND")]
    reducer: Option<String>,
    /// The number of parts; with 0 the mappers write them [default: 1]
    #[arg(long = "numReduceTasks", alias = "reducers", value_name = "N")]
    reducers: Option<usize>,
    /// One of Hadoop's input formats [default: text or SequenceFiles, by their first bytes]
    #[arg(long, alias = "input-format", value_name = "CLASS")]
    inputformat: Option<String>,
    /// One of Hadoop's output formats, or json, csv, tsv, parquet or arrow [default: TextOutputFormat]
    #[arg(long, value_name = "CLASS")]
    outputformat: Option<String>,
    /// KeyFieldBasedPartitioner or TotalOrderPartitioner [default: HashPartitioner]
    #[arg(long, value_name = "CLASS")]
    partitioner: Option<String>,
    /// What the commands read and print: text, keyonlytext, rawbytes or typedbytes [default: text]
    #[arg(long, value_name = "PROTOCOL")]
    io: Option<String>,
    /// Files to put in the commands' working folder, separated by commas
    #[arg(long, aliases = ["file", "cacheFile"], num_args = 1.., value_delimiter = ',')]
    #[arg(value_name = "PATH[#NAME]")]
    files: Vec<String>,
    /// Tar or zip archives to unpack in the commands' working folder
    #[arg(long, alias = "cacheArchive", value_delimiter = ',', value_name = "PATH[#NAME]")]
    archives: Vec<String>,
    /// Set a variable for the commands
    #[arg(long, num_args = 1.., value_name = "NAME=VALUE", value_parser = name_and_value)]
    cmdenv: Vec<(String, String)>,
    /// Write no part for a task without records
    #[arg(long = "lazyOutput")]
    lazy_output: bool,
    /// Let a command succeed without reading all its input, as head does
    #[arg(long)]
    allow_unread_input: bool,
    /// Show everything that the commands print on standard error
    #[arg(long)]
    verbose: bool,
    /// Even out the reducers by combining oversized partitions in pieces first
    #[arg(long)]
    salt: bool,
    #[command(flatten)]
    others: OtherOptions,
    #[command(flatten)]
    job: JobFlags,
}

/// Hadoop's options that are old, or that seqmill does not act on.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
struct OtherOptions {
    #[arg(long, hide = true, num_args = 1.., value_parser = name_and_value)]
    jobconf: Vec<(String, String)>,
    #[arg(long, hide = true)]
    inputreader: Option<String>,
    #[arg(long, hide = true, alias = "additionalconfspec")]
    conf: Vec<String>,
    #[arg(long, hide = true, alias = "dfs")]
    fs: Option<String>,
    #[arg(long, hide = true)]
    jt: Option<String>,
    #[arg(long, hide = true)]
    libjars: Vec<String>,
    #[arg(long, hide = true)]
    mapdebug: Option<String>,
    #[arg(long, hide = true)]
    reducedebug: Option<String>,
    #[arg(long, hide = true)]
    background: bool,
    #[arg(long, hide = true)]
    debug: bool,
}

impl OtherOptions {
    /// Refuses those that would change the result, and names the rest.
    fn check(&self) -> Result<()> {
        let is_local = |fs: &str| fs == "local" || fs.starts_with("file:");
        for (option, is_given, hint) in [
            ("-inputreader", self.inputreader.is_some(), "textinputformat.record.delimiter may do"),
            ("-conf", !self.conf.is_empty(), "give its properties with -D"),
            ("-fs", !self.fs.as_deref().is_none_or(is_local), "give whole URLs as paths"),
        ] {
            if is_given {
                return Err(Error::usage(format!("{option} is not supported")).with_hint(hint));
            }
        }
        for (option, is_given) in [
            ("-jt", self.jt.is_some()),
            ("-libjars", !self.libjars.is_empty()),
            ("-mapdebug", self.mapdebug.is_some()),
            ("-reducedebug", self.reducedebug.is_some()),
            ("-background", self.background),
            ("-debug", self.debug),
        ] {
            if is_given {
                log::warn!("{option} has no effect here");
            }
        }
        Ok(())
    }
}

/// The program's arguments, with a second dash on each option of `streaming` that has only one.
pub fn with_two_dashes(mut words: Vec<OsString>) -> Vec<OsString> {
    if words.get(1).is_none_or(|command| command != "streaming") {
        return words;
    }
    let command = <Args as clap::Args>::augment_args(Command::new("streaming"));
    let names: Vec<_> = command
        .get_arguments()
        .flat_map(|option| option.get_all_aliases().into_iter().flatten().chain(option.get_long()))
        .collect();
    for word in &mut words {
        match word.to_str().and_then(|word| word.strip_prefix('-')) {
            Some("help" | "info") => *word = "--help".into(),
            Some(name) if names.contains(&name) => *word = format!("--{name}").into(),
            _ => {}
        }
    }
    words
}

/// Cuts a list of paths at the commas that are not inside a glob's braces.
fn paths(list: &str) -> impl Iterator<Item = PathBuf> {
    let mut depth = 0;
    let is_cut = move |letter| {
        depth += i32::from(letter == '{') - i32::from(letter == '}');
        letter == ',' && depth <= 0
    };
    list.split(is_cut).map(|path| plain(path).into())
}

/// Takes the scheme off `file:///path` and `file:/path`, which is how a cluster job names local files.
fn plain(path: &str) -> &str {
    let stripped = ["file://", "file:"].into_iter().find_map(|scheme| path.strip_prefix(scheme));
    stripped.filter(|rest| rest.starts_with('/')).unwrap_or(path)
}

/// Whether a property that `Settings::set_properties` gave back is one of Hadoop's that a
/// Streaming job ignores. Any other is Streaming's, or the commands' own to read.
fn ignores_property(name: &str) -> bool {
    const HADOOP: &[&str] = &[
        "aggregate",
        "dfs",
        "fs",
        "hadoop",
        "io",
        "ipc",
        "mapred",
        "mapreduce",
        "seqmill",
        "stream",
        "yarn",
    ];
    let is_hadoops = name.split_once('.').is_some_and(|(first, _)| HADOOP.contains(&first));
    is_hadoops && Topic::of(name) != Some(Topic::Streaming)
}

pub fn run(mut args: Args, cancel: &Cancel) -> Result<()> {
    args.others.check()?;
    let properties = &mut args.job.read.properties;
    properties.append(&mut args.others.jobconf);
    if let Some(protocol) = args.io {
        let pipes = ["map.input", "map.output", "reduce.input", "reduce.output"];
        properties.extend(pipes.map(|pipe| (format!("stream.{pipe}"), protocol.clone())));
    }
    let (settings, ignored) = args.job.read.settings_and_ignored(cancel)?;
    let mut settings = args.job.complete(settings)?;
    for name in ignored.iter().filter(|name| settings.yarn.is_none() && ignores_property(name)) {
        log::warn!("the property {name} has no effect here");
    }
    settings.reducers = args.reducers.or(settings.reducers);
    settings.salt |= args.salt;

    let streaming = Streaming {
        inputs: args.input.iter().flat_map(|list| paths(list)).collect(),
        output: args.output.to_str().map_or(args.output.clone(), |path| plain(path).into()),
        mapper: args.mapper,
        combiner: args.combiner,
        reducer: args.reducer,
        input_format: args.inputformat,
        output_format: args.outputformat,
        partitioner: args.partitioner,
        lazy_output: args.lazy_output,
        files: args.files.iter().map(|file| plain(file).into()).collect(),
        archives: args.archives.iter().map(|file| plain(file).into()).collect(),
        environment: args.cmdenv,
        allow_unread_input: args.allow_unread_input,
        verbose: args.verbose,
    };
    let mut own = JobSettings::from(&settings);
    let job = streaming.job(&settings.streaming, &mut own)?;
    let _orphans = Orphans::adopt();
    args.job.run_with(&job, &own, &streaming.inputs, &settings).map(drop)
}
