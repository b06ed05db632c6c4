use std::path::Path;
use std::{fmt, io};

use seqmill_core::{Error, ErrorKind, Printable, Result};
use seqmill_dataset::{DataFile, Format};
use seqmill_seqfile::{Protection, Verdict, mapfile};

use super::describe::safe_json;
use super::{Dump, Style};

/// What verifying found in one file or MapFile.
#[derive(Debug)]
pub struct Finding<'a> {
    /// The file, or the MapFile's folder.
    pub path: &'a Path,
    /// Whether it has no bytes. Among other files, such a one holds no records.
    pub is_blank: bool,
    /// What is known of it if it is sound, and otherwise what is wrong.
    pub outcome: Result<Verdict>,
}

impl fmt::Display for Finding<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: ", Printable::path(self.path))?;
        match &self.outcome {
            Ok(_) if self.is_blank => write!(f, "EMPTY, 0 bytes; it holds no records"),
            Ok(verdict) => write!(f, "ok, {} records; {}", verdict.records, verdict.protection),
            Err(error) if error.kind() == ErrorKind::Damaged => write!(f, "DAMAGED"),
            Err(_) => write!(f, "UNREADABLE"),
        }
    }
}

fn map_file_folder(file: &DataFile) -> Option<&Path> {
    file.info.path.parent().filter(|_| file.info.is_map_file && file.format == Format::Seq)
}

impl<'a> Finding<'a> {
    pub(super) fn of(file: &'a DataFile, outcome: Result<Verdict>) -> Self {
        let folder = map_file_folder(file);
        Self {
            path: folder.unwrap_or(&file.info.path),
            is_blank: file.is_blank && folder.is_none(),
            outcome,
        }
    }

    /// The finding as one line of JSON.
    pub fn to_json(&self) -> String {
        let path = self.path.to_string_lossy();
        let fields = match &self.outcome {
            Ok(Verdict { records, protection }) => {
                let checksum = format!("{protection:?}").to_lowercase();
                serde_json::json!({"path": path, "ok": true, "records": records, "checksum": checksum})
            }
            Err(error) => serde_json::json!({
                "path": path, "ok": false, "error": error.message(), "offset": error.offset()
            }),
        };
        safe_json(&fields)
    }
}

impl Dump {
    /// Checks each file to its end or its first fault, and says whether all are sound. If types
    /// were given, every record must decode as they say.
    pub fn verify(&self, mut each: impl FnMut(Finding<'_>) -> Result<()>) -> Result<bool> {
        if self.dataset.options().selection.salvage.is_some() {
            return Err(Error::usage("salvaged input cannot be verified"));
        }
        let mut are_sound = true;
        for file in self.dataset.files() {
            let finding = Finding::of(file, self.verify_file(file));
            self.dataset.resources().cancel.check()?;
            are_sound &= finding.outcome.is_ok();
            each(finding)?;
        }
        Ok(are_sound)
    }

    fn verify_file(&self, file: &DataFile) -> Result<Verdict> {
        match map_file_folder(file) {
            Some(folder) => {
                mapfile::verify(self.dataset.storage(), folder, self.dataset.resources())
            }
            None => self.read_through(file),
        }
    }

    fn read_through(&self, file: &DataFile) -> Result<Verdict> {
        let (dataset, decoding) = (&self.dataset, &self.dataset.options().decoding);
        let protection = || {
            file.format
                .protection(&dataset.input(file))
                .map_err(|error| error.in_file(&file.info.path))
        };
        // A pipe can be opened only once.
        let early = (file.info.is_stream && !file.is_blank).then(protection);
        let mut alone = Self::of(dataset.with_files([file.clone()]));
        let records = match decoding.has_types()
            || decoding.has_table()
            || !file.format.has_fixed_columns()
        {
            true => alone.print(Style::default(), io::sink())?,
            false => alone.count()?,
        };
        let protection =
            if file.is_blank { Protection::None } else { early.unwrap_or_else(protection)? };
        Ok(Verdict { records, protection })
    }
}
