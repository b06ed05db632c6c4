use std::str::FromStr;
use std::time::Duration;

use seqmill_core::{Error, Result};

/// What only a Streaming job reads.
#[derive(Clone, Debug)]
pub struct StreamingSettings {
    /// About how many pieces the input is cut into. 2 by default.
    pub maps: u64,
    /// The mapper's pipes.
    pub map: PipeSettings,
    /// The pipes of the reducer and the combiner.
    pub reduce: PipeSettings,
    /// Whether the mapper's lines lack the key. By default they do for TextInputFormat alone.
    pub ignore_key: Option<bool>,
    /// Whether a command fails by exiting with a status other than 0. It does by default.
    pub fails_on_exit_status: bool,
    /// How long a command may go without progress. Ten minutes by default.
    pub task_timeout: Option<Duration>,
    /// What starts a counter or a status on standard error. `reporter:` by default.
    pub reporter_prefix: String,
    /// The class that partitions keys, unless the job names one.
    pub partitioner: Option<String>,
    /// The `-k` options of KeyFieldBasedPartitioner.
    pub partitioner_options: String,
    /// The class that orders keys.
    pub comparator: Option<String>,
    /// The `-k`, `-n` and `-r` options of KeyFieldBasedComparator.
    pub comparator_options: String,
    /// What those two cut a key at. A tab by default.
    pub key_field_separator: Vec<u8>,
}

impl Default for StreamingSettings {
    fn default() -> Self {
        Self {
            maps: 2,
            map: PipeSettings::default(),
            reduce: PipeSettings::default(),
            ignore_key: None,
            fails_on_exit_status: true,
            task_timeout: Some(Duration::from_secs(600)),
            reporter_prefix: "reporter:".into(),
            partitioner: None,
            partitioner_options: String::new(),
            comparator: None,
            comparator_options: String::new(),
            key_field_separator: b"\t".to_vec(),
        }
    }
}

/// How records go to a command, and come back.
#[derive(Clone, Debug)]
pub struct PipeSettings {
    /// What the command reads.
    pub input: Protocol,
    /// What it prints.
    pub output: Protocol,
    /// What goes between key and value in the lines that it reads. A tab by default.
    pub input_separator: Vec<u8>,
    /// What separates the fields of the lines that it prints. A tab by default.
    pub output_separator: Vec<u8>,
    /// How many of those fields are the key. 1 by default.
    pub key_fields: usize,
}

impl Default for PipeSettings {
    fn default() -> Self {
        Self {
            input: Protocol::Text,
            output: Protocol::Text,
            input_separator: b"\t".to_vec(),
            output_separator: b"\t".to_vec(),
            key_fields: 1,
        }
    }
}

/// The form of records in a pipe.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protocol {
    /// A line of key, separator and value.
    Text,
    /// A line that is all key.
    KeyOnlyText,
    /// Key and value, each behind a four-byte length.
    RawBytes,
    /// Key and value, each behind a code for its type.
    TypedBytes,
}

impl FromStr for Protocol {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name.trim().to_ascii_lowercase().as_str() {
            "text" => Ok(Self::Text),
            "keyonlytext" => Ok(Self::KeyOnlyText),
            "rawbytes" => Ok(Self::RawBytes),
            "typedbytes" => Ok(Self::TypedBytes),
            _ => Err(Error::usage(format!(
                "expected text, keyonlytext, rawbytes or typedbytes, found '{name}'"
            ))),
        }
    }
}
