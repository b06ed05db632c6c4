use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use seqmill_core::Pool;
use seqmill_job::JobSettings;
use seqmill_job::{Input, Job};
use seqmill_writable::Text;
use tempfile::TempDir;

/// A folder with the inputs in `in`, and room for `out`.
pub struct Bench(TempDir);

impl Bench {
    pub fn with(files: &[impl AsRef<[u8]>]) -> Self {
        let bench = Self(tempfile::tempdir().unwrap());
        fs::create_dir(bench.input()).unwrap();
        for (number, contents) in files.iter().enumerate() {
            fs::write(bench.input().join(format!("{number:04}")), contents).unwrap();
        }
        bench
    }

    pub fn input(&self) -> PathBuf {
        self.0.path().join("in")
    }

    pub fn out(&self) -> PathBuf {
        self.0.path().join("out")
    }

    /// A job that has mapped each `key<TAB>value` line to itself.
    pub fn pairs(&self) -> Job<Text, Text> {
        Job::<Text, Text>::new()
            .map(Input::key_values([self.input()]), |key: &Text, value: &Text, out| {
                out.emit(key, value)
            })
    }

    /// Every file of the output but `_SUCCESS`, by its relative path.
    pub fn parts(&self) -> BTreeMap<String, String> {
        let mut found = BTreeMap::new();
        collect(&self.out(), "", &mut found);
        assert_eq!(found.remove("_SUCCESS").as_deref(), Some(""));
        found
    }

    pub fn assert_nothing_was_left(&self) {
        assert_eq!(fs::read_dir(self.0.path()).unwrap().count(), 1);
    }
}

fn collect(folder: &Path, prefix: &str, found: &mut BTreeMap<String, String>) {
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = format!("{prefix}{}", entry.file_name().display());
        if entry.path().is_dir() {
            collect(&entry.path(), &format!("{name}/"), found);
        } else {
            found.insert(
                name,
                String::from_utf8_lossy(&fs::read(entry.path()).unwrap()).into_owned(),
            );
        }
    }
}

pub fn settings(threads: usize, reducers: usize) -> JobSettings {
    let mut settings = JobSettings { reducers, ..JobSettings::default() };
    settings.write.overwrite = true;
    settings.resources.pool = Pool::new(threads);
    settings
}
