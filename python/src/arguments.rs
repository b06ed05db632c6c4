//! Keyword arguments, which are the programs' flags under Python's spelling.

use std::collections::HashMap;
use std::ffi::OsString;
use std::num::NonZero;
use std::os::unix::ffi::OsStringExt;
use std::sync::LazyLock;
use std::thread::available_parallelism;

use clap::{Arg, ArgAction, Command};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyDict, PyFloat, PyList, PyTuple};
use seqmill::cli::{ReadFlags, convert, dump, migrate, sort};
use seqmill::storage::Storage;
use seqmill::{Cancel, Error, Remedy};

use crate::errors::Raise;
use crate::{file_object, writer};

/// The flags that only a program can act on.
const PROGRAM_FLAGS: [&str; 3] = ["quiet", "yarn", "queue"];

/// The flags of one command.
pub(crate) trait Flags: clap::Args {
    /// The flags that Python calls by another name, or does not offer.
    const RENAMED: &[(&str, Option<&str>)] = &[];

    fn reading(&mut self) -> &mut ReadFlags;
}

impl Flags for dump::Args {
    const RENAMED: &[(&str, Option<&str>)] = &[
        ("from", Some("from_key")),
        ("to", Some("to_key")),
        ("format", None),
        ("with-source", None),
        ("count", None),
        ("header", None),
        ("stats", None),
        ("blocks", None),
        ("digest", None),
        ("verify", None),
        ("diff", None),
        ("survey", None),
        ("guess", None),
        ("get", None),
        ("completions", None),
        ("man", None),
    ];

    fn reading(&mut self) -> &mut ReadFlags {
        &mut self.read
    }
}

impl Flags for convert::Args {
    const RENAMED: &[(&str, Option<&str>)] = &[("from", Some("input_format"))];

    fn reading(&mut self) -> &mut ReadFlags {
        &mut self.read
    }
}

impl Flags for sort::Args {
    fn reading(&mut self) -> &mut ReadFlags {
        &mut self.job.read
    }
}

impl Flags for migrate::Args {
    fn reading(&mut self) -> &mut ReadFlags {
        &mut self.job.read
    }
}

fn command<F: Flags>() -> Command {
    // A list gives each name whole, with any commas and spaces that it has.
    let whole = |arg: Arg| match arg.get_id() == "columns" {
        true => arg.value_delimiter(None).value_parser(clap::value_parser!(String)),
        false => arg,
    };
    F::augment_args(Command::new("seqmill")).no_binary_name(true).mut_args(whole)
}

/// The flags that Python offers, by the names of their arguments.
fn arguments<F: Flags>() -> HashMap<String, Arg> {
    let named = |arg: &Arg| {
        let flag = arg.get_long().unwrap_or(arg.get_id().as_str());
        let renamed = F::RENAMED.iter().find(|(old, _)| *old == flag);
        let name = renamed.map_or(Some(flag), |(_, new)| *new)?;
        (!PROGRAM_FLAGS.contains(&flag)).then(|| (name.replace('-', "_"), arg.clone()))
    };
    command::<F>().get_arguments().filter(|arg| !arg.is_positional()).filter_map(named).collect()
}

fn all_arguments() -> [(&'static str, HashMap<String, Arg>); 5] {
    [
        ("read", arguments::<dump::Args>()),
        ("create", arguments::<writer::Args>()),
        ("convert", arguments::<convert::Args>()),
        ("sort", arguments::<sort::Args>()),
        ("migrate", arguments::<migrate::Args>()),
    ]
}

/// The keyword arguments of each function.
#[pyfunction]
pub fn option_names() -> HashMap<&'static str, Vec<String>> {
    all_arguments().map(|(function, known)| (function, known.into_keys().collect())).into()
}

/// Reads a call's inputs and keyword arguments as the command reads its own.
pub fn parse<F: Flags>(inputs: &Bound<'_, PyList>, options: &Bound<'_, PyDict>) -> PyResult<F> {
    parse_with(&[], inputs, options)
}

/// Like [`parse`], with some flags that the function itself stands for.
pub fn parse_with<F: Flags>(
    flags: &[&str],
    inputs: &Bound<'_, PyList>,
    options: &Bound<'_, PyDict>,
) -> PyResult<F> {
    let (py, known, mut line) = (inputs.py(), arguments::<F>(), CommandLine::default());
    line.words.extend(flags.iter().map(OsString::from));
    for (name, value) in options {
        let name: String = name.extract()?;
        let Some(arg) = known.get(&name) else {
            return Err(PyTypeError::new_err(format!("unexpected keyword argument '{name}'")));
        };
        if !value.is_none() {
            line.add_option(&name, arg, &value)?;
        }
    }
    line.words.push("--".into());
    for input in inputs {
        let word = line.word_of("a path", &input)?;
        line.words.push(word);
    }
    let parsed = command::<F>().try_get_matches_from(line.words);
    let mut flags =
        parsed.and_then(|matches| F::from_arg_matches(&matches)).map_err(wrong_call).raise(py)?;

    let reading = flags.reading();
    (reading.quiet, reading.storage) = (true, line.storage);
    // With a number of threads a call has a pool of its own. The shared one would not survive a fork.
    let cores = available_parallelism().map_or(1, usize::from);
    reading.threads = reading.threads.or(NonZero::new(cores.try_into().unwrap_or(u16::MAX)));
    if reading.settings_and_ignored(&Cancel::default()).raise(py)?.0.yarn.is_some() {
        return Err(Error::usage("only the seqmill program can run on YARN")).raise(py);
    }
    Ok(flags)
}

fn wrong_call(error: clap::Error) -> Error {
    let text = error.to_string();
    let cause = text.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
    Error::usage(cause.lines().map(str::trim).collect::<Vec<_>>().join(" "))
}

#[derive(Default)]
struct CommandLine {
    words: Vec<OsString>,
    /// Knows the file objects among the words.
    storage: Storage,
}

impl CommandLine {
    fn add_option(&mut self, name: &str, arg: &Arg, value: &Bound<'_, PyAny>) -> PyResult<()> {
        let flag = match arg.get_long() {
            Some(long) => format!("--{long}"),
            None => format!("-{}", arg.get_short().unwrap_or_default()),
        };
        // A switch that takes `=no` tells `False` from `None`.
        if is_switch(arg) {
            let is_on = value.extract::<bool>().map_err(|_| wrong_type(name, value))?;
            let off = arg.is_require_equals_set().then(|| format!("{flag}=no"));
            self.words.extend(if is_on { Some(flag) } else { off }.map(Into::into));
            return Ok(());
        }
        for word in self.words_of(name, arg, value)? {
            self.words.push(joined([flag.clone().into(), word], "="));
        }
        Ok(())
    }

    /// What follows the flag, for each time that it is given.
    fn words_of(
        &mut self,
        name: &str,
        arg: &Arg,
        value: &Bound<'_, PyAny>,
    ) -> PyResult<Vec<OsString>> {
        let is_repeated = matches!(arg.get_action(), ArgAction::Append);
        if let Ok(entries) = value.cast::<PyDict>()
            && is_repeated
        {
            let entry = |(key, each)| {
                let sides = [self.word_of(name, &key)?, self.word_of(name, &each)?];
                if sides[0].as_encoded_bytes().contains(&b'=') {
                    return Err(Error::usage(format_args!("a name in {name} cannot hold '='")))
                        .raise(value.py());
                }
                Ok(joined(sides, "="))
            };
            return entries.iter().map(entry).collect();
        }
        if !value.is_instance_of::<PyList>() && !value.is_instance_of::<PyTuple>() {
            return Ok(vec![self.word_of(name, value)?]);
        }
        let words: Vec<_> =
            value.try_iter()?.map(|each| self.word_of(name, &each?)).collect::<PyResult<_>>()?;
        match <[_; 2]>::try_from(words.clone()) {
            // No flag at all would mean every column, or every table.
            _ if words.is_empty() => {
                Err(Error::usage(format_args!("{name} is empty"))).raise(value.py())
            }
            _ if is_repeated => Ok(words),
            Ok(start_and_length) if name == "range" => Ok(vec![joined(start_and_length, ":")]),
            _ => Err(wrong_type(name, value)),
        }
    }

    fn word_of(&mut self, name: &str, value: &Bound<'_, PyAny>) -> PyResult<OsString> {
        if let Ok(bytes) = value.cast::<PyBytes>() {
            Ok(OsString::from_vec(bytes.as_bytes().to_vec()))
        } else if value.is_instance_of::<PyBool>() {
            Ok(value.is_truthy()?.to_string().into())
        } else if value.is_instance_of::<PyFloat>() || value.hasattr("__index__")? {
            Ok(value.str()?.to_str()?.into())
        } else if value.hasattr("read_at")? {
            file_object::mount(value, &mut self.storage).map(Into::into)
        } else {
            value
                .extract::<std::path::PathBuf>()
                .map(Into::into)
                .map_err(|_| wrong_type(name, value))
        }
    }
}

fn joined([mut first, second]: [OsString; 2], between: &str) -> OsString {
    first.extend([between.into(), second]);
    first
}

fn is_switch(arg: &Arg) -> bool {
    matches!(arg.get_action(), ArgAction::SetTrue) || arg.is_require_equals_set()
}

fn wrong_type(name: &str, value: &Bound<'_, PyAny>) -> PyErr {
    PyTypeError::new_err(format!("{name} cannot be {}", crate::values::describe(value)))
}

/// Makes errors word their remedies as keyword arguments, and leave out those that Python lacks.
pub fn spell_remedies() {
    static KNOWN: LazyLock<HashMap<String, Arg>> =
        LazyLock::new(|| all_arguments().into_iter().flat_map(|(_, known)| known).collect());
    Remedy::spell_options(|remedy| {
        let name = match remedy.option() {
            "rebuild_index" => return Some("`seqmill repair --rebuild-index`".into()),
            "from" => "input_format",
            // What seqdump would print is of no use here, and `from` says the rest.
            _ if remedy.effect().starts_with("prints") => return None,
            other => other,
        };
        let arg = KNOWN.get(name)?;
        Some(match remedy.value().map(|value| value.trim_matches('\'')) {
            None if is_switch(arg) => format!("{name}=True"),
            None => format!("the argument {name}"),
            Some("yes") => format!("{name}=True"),
            Some("no") => format!("{name}=False"),
            Some(value) if let Some((key, value)) = value.split_once('=') => {
                format!("{name}={{{key:?}: {value:?}}}")
            }
            Some(value) => format!("{name}={value:?}"),
        })
    });
}
