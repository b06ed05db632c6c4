//! Decompressing and compressing files, byte for byte.
//!
//! ```
//! # let folder = tempfile::tempdir()?;
//! # let [plain, packed, again] = ["a", "a.snappy", "b"].map(|name| folder.path().join(name));
//! let settings = seqmill::Settings::default();
//! std::fs::write(&plain, "a\r\nb\rc")?;
//! seqmill::cat::cat(&[plain], &packed, &settings)?;
//! seqmill::cat::cat(&[packed], &again, &settings)?;
//! assert_eq!(std::fs::read(again)?, b"a\r\nb\rc");
//! # Ok::<(), seqmill::Error>(())
//! ```

use std::io::Read;
use std::path::{Path, PathBuf};

use seqmill_core::{Error, KIB, Result};
use seqmill_dataset::{Contents, Dataset, FilePlan, Format, Output, ReadOptions};
use seqmill_storage::is_standard_stream;
use seqmill_writable::Framing;

use crate::Settings;

/// Enough first bytes to tell a format.
const SAMPLE: u64 = 512;
const BUFFER_SIZE: usize = 256 * KIB;

/// Joins the decompressed bytes of `inputs`, and writes them to `output` through the codec that its
/// extension names. Gives the number of those bytes.
///
/// An output whose name stands for a binary format, such as `a.parquet`, takes one input of that format.
pub fn cat(inputs: &[PathBuf], output: &Path, settings: &Settings) -> Result<u64> {
    let options = ReadOptions { format: Some(Format::Text), ..settings.read_options() };
    let dataset = Dataset::open(inputs, options, &settings.storage, &settings.resources)?;
    let (dataset, mut out) = stage(&dataset, output, settings)?;
    let files = Vec::from_iter(dataset.files().iter().filter(|file| !file.is_blank));
    let promised = binary_format(output);
    if let Some(promised) = promised.filter(|_| files.len() != 1) {
        return Err(misnamed(output, promised, "that cannot be joined byte for byte"));
    }
    let (mut buffer, mut total) = (vec![0; BUFFER_SIZE], 0);
    for file in files {
        let path = &file.info.path;
        let in_file = |error| Error::from(error).in_file(path);
        let (mut bytes, mut start) = (dataset.open_bytes(file)?, Vec::new());
        if let Some(promised) = promised {
            bytes.by_ref().take(SAMPLE).read_to_end(&mut start).map_err(in_file)?;
            if Format::from_start(&start).or(Format::from_path(path)) != Some(promised) {
                return Err(misnamed(output, promised, "the input is not"));
            }
        }
        let mut bytes = start.chain(bytes);
        while let count @ 1.. = bytes.read(&mut buffer).map_err(in_file)? {
            out.write_lines(&buffer[..count])?;
            total += count as u64;
        }
    }
    out.commit().map(|_| total)
}

/// Writes the lines of a dataset that was opened for salvage, each with a line feed and otherwise as it
/// is stored. Gives the number of those bytes.
pub fn write_salvaged_lines(dataset: &Dataset, output: &Path, settings: &Settings) -> Result<u64> {
    if let Some(promised) = Format::for_output(output, None)?.filter(|format| !format.is_lines()) {
        return Err(misnamed(output, promised, "the repaired copy is text"));
    }
    // Lines end at line feeds alone, so that every other byte is kept.
    let lines =
        dataset.as_lines().with_options(|options| options.text.delimiter = Some(b"\n".to_vec()));
    let (dataset, mut out) = stage(&lines, output, settings)?;
    let (mut lines, mut total) = (Vec::new(), 0);
    let scanned = dataset.for_each_record(
        &mut lines,
        |_, _| Ok(()),
        |lines, record| {
            let line = Framing::VInt.strip(record.value);
            lines.extend_from_slice(line);
            lines.push(b'\n');
            total += line.len() as u64 + 1;
            if lines.len() >= BUFFER_SIZE {
                out.write_lines(lines)?;
                lines.clear();
            }
            Ok(())
        },
    )?;
    if total == 0 && scanned.losses > 0 {
        return Err(Error::damaged("not one line could be saved, so nothing was written"));
    }
    out.write_lines(&lines)?;
    out.commit().map(|_| total)
}

/// The output, and the dataset with the memory that the output leaves it.
fn stage(dataset: &Dataset, output: &Path, settings: &Settings) -> Result<(Dataset, Output)> {
    Format::for_output(output, Some(Format::Text))?;
    if !is_standard_stream(output) {
        dataset.require_no_partitions("one file")?;
    }
    let half = settings.resources.with_memory(settings.resources.memory / 2);
    let options = settings.write_options(output, Format::Text);
    let plan = FilePlan::new(&options, Some(output), Contents::LINES)?;
    let inputs = dataset.files().iter().map(|file| file.info.path.clone()).collect();
    let out = Output::stage(output, plan, inputs, dataset.storage(), &half)?;
    dataset.show_progress("reading", &settings.progress);
    Ok((dataset.with_resources(half), out))
}

fn binary_format(path: &Path) -> Option<Format> {
    Format::from_path(path).filter(|format| !format.is_lines())
}

fn misnamed(output: &Path, promised: Format, but: &str) -> Error {
    Error::usage(format_args!("the name stands for {promised}, but {but}"))
        .in_file(output)
        .with_hint("`seqmill convert` writes that format")
}
