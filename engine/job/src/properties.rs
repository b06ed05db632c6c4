use std::collections::BTreeMap;
use std::env;
use std::ops::Range;

use seqmill_core::{Error, Result};

/// Hadoop's limit on the references that are replaced in one value.
const MOST_REFERENCES: usize = 20;

/// Properties by name. An [old name](Self::with_old_names) and its new name are one property.
///
/// As in Hadoop, `${name}` in a value stands for another property, and `${env.NAME}` for a variable.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Properties {
    old_names: Vec<(&'static str, &'static str)>,
    given: BTreeMap<String, String>,
    expanded: BTreeMap<String, String>,
}

impl Properties {
    /// No properties yet, and these pairs of an old and a new name.
    pub fn with_old_names(pairs: impl IntoIterator<Item = (&'static str, &'static str)>) -> Self {
        Self { old_names: pairs.into_iter().collect(), ..Self::default() }
    }

    /// Cuts `name=value` in two.
    pub fn parse(text: &str) -> Result<(String, String)> {
        let unfit = || Error::usage(format!("expected NAME=VALUE, found '{text}'"));
        let (name, value) = text.split_once('=').ok_or_else(unfit)?;
        Ok((name.trim().to_owned(), value.to_owned()))
    }

    /// Sets properties, without acting on them.
    pub fn set(&mut self, properties: impl IntoIterator<Item = (String, String)>) -> Result<()> {
        for (name, value) in properties {
            self.given.insert(self.new_name(&name).to_owned(), value);
        }
        let expanded = self.given.iter().map(|(name, value)| {
            Ok((name.clone(), self.expand(value).map_err(|error| error.context(name))?))
        });
        self.expanded = expanded.collect::<Result<_>>()?;
        Ok(())
    }

    /// The value that was set last.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.expanded.get(self.new_name(name)).map(String::as_str)
    }

    /// Every property, under each of its names.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.expanded.iter().flat_map(|(name, value)| {
            let pairs = self.old_names.iter().filter(move |(_, new)| new == name);
            let names = [name.as_str()].into_iter().chain(pairs.map(|&(old, _)| old));
            names.map(|name| (name, value.as_str()))
        })
    }

    /// Replaces the references in `text` from the left, up to the first that names nothing. Text that
    /// refers to itself stays as it is.
    pub fn expand(&self, text: &str) -> Result<String> {
        let mut expanded = text.to_owned();
        for _ in 0..MOST_REFERENCES {
            let Some(place) = first_reference(&expanded) else { return Ok(expanded) };
            let reference = &expanded[place.clone()];
            match self.look_up(&reference[2..reference.len() - 1]) {
                None => return Ok(expanded),
                Some(value) if value.contains(reference) => return Ok(text.to_owned()),
                Some(value) => expanded.replace_range(place, &value),
            }
        }
        Err(Error::usage(format!("'{text}' takes {MOST_REFERENCES} or more substitutions")))
    }

    fn new_name<'a>(&self, name: &'a str) -> &'a str {
        self.old_names.iter().find(|&&(old, _)| old == name).map_or(name, |&(_, new)| new)
    }

    fn look_up(&self, name: &str) -> Option<String> {
        let outside = match name {
            // Hadoop finds these among Java's system properties.
            "user.name" => env::var("USER").ok(),
            "user.home" => env::var("HOME").ok(),
            _ => name.strip_prefix("env.").and_then(variable),
        };
        outside.or_else(|| self.given.get(self.new_name(name)).cloned())
    }
}

/// The first `${name}` whose name is not empty, and holds no space or dollar.
fn first_reference(text: &str) -> Option<Range<usize>> {
    text.match_indices("${").find_map(|(start, _)| {
        let end = start + 2 + text[start + 2..].find(['}', ' ', '$'])?;
        (end > start + 2 && text[end..].starts_with('}')).then_some(start..end + 1)
    })
}

/// `NAME`, `NAME-default` or `NAME:-default`, as in a shell.
fn variable(text: &str) -> Option<String> {
    let Some((name, default)) = text.split_once('-') else { return env::var(text).ok() };
    let value = match name.strip_suffix(':') {
        Some(name) => env::var(name).ok().filter(|value| !value.is_empty()),
        None => env::var(name).ok(),
    };
    Some(value.unwrap_or_else(|| default.to_owned()))
}

#[cfg(test)]
mod tests {
    use super::Properties;

    #[test]
    fn references_are_replaced_as_hadoop_replaces_them() {
        let mut properties =
            Properties::with_old_names([("mapred.reduce.tasks", "mapreduce.job.reduces")]);
        let owned = |(name, value): (&str, &str)| (name.to_owned(), value.to_owned());
        let given = [("mapred.reduce.tasks", "${n}${n}"), ("n", "2"), ("p2", "x"), ("me", "${me}")];
        properties.set(given.map(owned)).unwrap();
        assert_eq!(properties.get("mapreduce.job.reduces"), Some("22"));
        for (text, expanded) in [
            ("${mapreduce.job.reduces}/${p${n}}", "22/x"),
            ("${n} ${absent} ${n}", "2 ${absent} ${n}"),
            ("${} ${a b} $n ${n} ${n", "${} ${a b} $n 2 ${n"),
            ("${n} ${me}", "${n} ${me}"),
            ("${env.SEQMILL_UNSET:-a-b} ${env.CARGO_PKG_NAME-no}", "a-b seqmill-job"),
        ] {
            assert_eq!(properties.expand(text).unwrap(), expanded);
        }
        assert!(properties.set([("a", "${b}"), ("b", "${a}")].map(owned)).is_err());
    }
}
