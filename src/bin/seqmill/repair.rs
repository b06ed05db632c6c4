use std::collections::HashSet;
use std::path::{Path, PathBuf};

use seqmill::cli::report_flag::ReportFlag;
use seqmill::cli::{CompressionFlags, ProgressBar, ReadFlags, WriteFlags, name_and_value, say};
use seqmill::dataset::{DataFile, Dataset, Format};
use seqmill::seqfile::{
    Compression, Header, RepairOptions, Repaired, SalvageOptions, mapfile, repair_all,
};
use seqmill::storage::OutputOptions;
use seqmill::{ByteSize, Cancel, CompressionChoice, Error, Printable, Result, Topic, counted};

const EXAMPLES: &str = "\
Examples:
  seqmill repair broken.seq -o sound.seq
  seqmill repair flume/ -o events.seq                         a folder, with its open .tmp files
  seqmill repair part-00007 --like part-00006 -o sound.seq    when the header is lost too
  seqmill repair pages.map -o sound.map                       a MapFile, with a new index
  seqmill repair pages.map --rebuild-index                    only the index, in place";

/// Write a sound copy of every intact record of damaged SequenceFiles or a MapFile
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The damaged files, folders, globs or MapFile, which are only read
    #[arg(value_name = "IN", required = true)]
    inputs: Vec<PathBuf>,
    /// The sound copy, or - for standard output
    #[arg(short, long, value_name = "OUT", required_unless_present = "rebuild_index")]
    output: Option<PathBuf>,
    /// Replace a lost header by that of this sound file, such as another part of the same job
    #[arg(long, value_name = "FILE")]
    like: Option<PathBuf>,
    /// Set an entry of the header's metadata
    #[arg(long, value_name = "NAME=VALUE", value_parser = name_and_value)]
    metadata: Vec<(String, String)>,
    /// Make no copy, but write a new index into a MapFile whose data is sound
    #[arg(long, conflicts_with_all = ["output", "like", "metadata", "compression", "codec", "level"])]
    rebuild_index: bool,
    #[command(flatten)]
    report: ReportFlag,
    #[command(flatten)]
    compression: CompressionFlags,
    #[command(flatten)]
    write: WriteFlags,
    #[command(flatten)]
    read: ReadFlags,
}

pub fn run(args: Args, cancel: &Cancel) -> Result<()> {
    let mut settings = args.read.settings(&[Topic::Output], cancel)?;
    args.compression.apply(&mut settings)?;
    args.write.apply(&mut settings);
    let resources = &settings.resources;
    let mut reading = settings.read_options();
    reading.selection.salvage = Some(SalvageOptions::default());
    let dataset = Dataset::open(&args.inputs, reading, &settings.storage, resources)?;
    if !is_within_one_partition(dataset.files(), &args.inputs) {
        dataset.require_no_partitions("one repaired file")?;
    }
    let files = Vec::from_iter(dataset.files().iter().map(|file| file.info.clone()));
    let storage = dataset.storage();
    let output = OutputOptions { crc: settings.crc, ..settings.output_options(&files) };
    let inputs = Vec::from_iter(args.inputs.iter().chain(&args.like).cloned());
    let report = args.report.stage(&inputs, args.output.as_deref().as_slice(), &settings)?;
    // Damage makes parts of the file be read several times, so there is no total to show.
    let reading = storage.clone();
    settings.progress.start("reading", None, move || reading.bytes_read());
    let _bar = ProgressBar::show(&settings.progress, args.read.quiet);

    let summary = if let Some(path) = args.output.as_ref().filter(|_| dataset.format().is_lines()) {
        let text = dataset.clone().on_loss(|loss| say(format_args!("seqmill: {loss:#}")));
        let bytes = seqmill::cat::write_salvaged_lines(&text, path, &settings)?;
        report.write_counters(&[("BYTES", bytes), ("DAMAGED_PLACES", text.losses())])?;
        format!(
            "wrote {} of whole lines; found damage in {}",
            ByteSize(bytes),
            counted(text.losses(), "place")
        )
    } else if let Some(path) = &args.output {
        let made = if matches!(&files[..], [file] if file.is_map_file) {
            Format::MapFile
        } else {
            Format::Seq
        };
        if let Some(named) = Format::for_output(path, None)?.filter(|&named| named != made) {
            let message = format!("the extension means {named}, but the repaired copy is {made}");
            return Err(Error::usage(message).in_file(path));
        }
        let like = args.like.as_ref().map(|like| Header::open(storage, like, resources));
        let (like, scratch) = (like.transpose()?, settings.scratch(path));
        let is_chosen = settings.compression != CompressionChoice::default();
        let writing = is_chosen.then(|| settings.compression.write_options(Compression::default()));
        let salvage = SalvageOptions { like, scratch, ..SalvageOptions::default() };
        let mut options = RepairOptions {
            salvage,
            writing: writing.transpose()?,
            output,
            metadata: args
                .metadata
                .into_iter()
                .map(|(name, value)| (name.into(), value.into()))
                .collect(),
            is_map_file: made == Format::MapFile,
        };
        options.output.inputs.extend(args.like.clone());
        let paths = Vec::from_iter(files.into_iter().map(|file| file.path));
        let done = repair_all(storage, &paths, path, &options, resources, |input, loss| {
            say(format_args!("seqmill: {}: {loss}", Printable::path(input)));
        })?;
        let Repaired { records, losses, lost_bytes } = done;
        report.write_counters(&[
            ("RECORDS", records),
            ("DAMAGED_PLACES", losses),
            ("LOST_BYTES", lost_bytes),
        ])?;
        let places = if losses == 1 { "one place".to_owned() } else { counted(losses, "place") };
        let damage = match (losses, lost_bytes) {
            (0, _) => "no damage was found".to_owned(),
            (_, 0) => format!("found damage in {places}"),
            _ => format!("lost {} in {places}", ByteSize(lost_bytes)),
        };
        format!("wrote {records} records; {damage}")
    } else {
        let [file] = &files[..] else {
            return Err(Error::usage(format!(
                "--rebuild-index takes one MapFile, not {} files",
                files.len()
            )));
        };
        let folder = mapfile::folder_of(&file.path)
            .ok_or_else(|| Error::usage("not a MapFile").in_file(&file.path))?;
        let records = mapfile::rebuild_index(storage, folder, &output, resources)?;
        report.write_counters(&[("RECORDS", records)])?;
        format!("indexed {records} records")
    };
    if !args.read.quiet {
        say(summary);
    }
    Ok(())
}

/// Whether the user named files of one partition, or its folder, and so knows where the copy belongs.
fn is_within_one_partition(files: &[DataFile], inputs: &[PathBuf]) -> bool {
    let named: HashSet<&Path> = inputs.iter().map(PathBuf::as_path).collect();
    files.iter().all(|file| {
        let mut nearest = file.info.path.ancestors().take(2 + usize::from(file.info.is_map_file));
        file.partition == files[0].partition && nearest.any(|path| named.contains(path))
    })
}
