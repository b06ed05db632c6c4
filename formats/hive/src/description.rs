//! How a table's files are read, in words that can be stored and compared.

use std::collections::BTreeMap;

use seqmill_core::Result;

use crate::column::{Column, Field, quoted_name};
use crate::stored::{Binary, Clock, Csv, Delimited, Json, Layout};
use crate::{DecodeOptions, Table};

/// Lakes store these words, so a change to any of them makes their tables convert again.
#[derive(Default)]
struct Words(BTreeMap<String, String>);

impl Table {
    /// The stored columns as a DDL lists them, without their comments.
    pub fn describe_columns(&self) -> String {
        let each = |field: &Field| format!("{} {}", quoted_name(&field.name), field.column);
        self.columns.iter().flatten().map(each).collect::<Vec<_>>().join(", ")
    }

    /// All else that decides which values a [`decoder`](Self::decoder) gives for rows that fit their
    /// columns. Equal descriptions mean equal values, in any release. What is off or has no effect
    /// on these columns is left out.
    pub fn describe_storage(&self, options: &DecodeOptions) -> Result<BTreeMap<String, String>> {
        let mut words = Words::default();
        match self.layout(options)? {
            Layout::Delimited(delimited) => words.delimited(&delimited),
            Layout::Binary(Binary { clock, is_columnar }) => {
                words.add("serde", if is_columnar { "binary columnar" } else { "binary" });
                let has_times = self.holds(|it| matches!(it, Column::Date | Column::Timestamp));
                words.add_some("time_zone", clock_name(&clock).filter(|_| has_times));
            }
            Layout::Csv(Csv { separator, quote, escape }) => {
                words.add("serde", "csv");
                words.add("separator", separator);
                words.add("quote", quote);
                words.add("escape", escape);
            }
            Layout::Json(json) => words.json(&json),
        }
        let charset = self.charset.as_ref().filter(|_| !options.columnar);
        words.add_some("encoding", charset.map(|charset| charset.name.to_lowercase()));
        words.add_some("header_lines", Some(self.header_lines).filter(|&count| count > 0));
        words.add_some("footer_lines", Some(self.footer_lines).filter(|&count| count > 0));
        Ok(words.0)
    }
}

fn clock_name(clock: &Clock) -> Option<&str> {
    match clock {
        Clock::Zoneless => Some("none"),
        Clock::Zoned(zone, _) => Some(zone.iana_name().unwrap_or("UTC")),
        Clock::Unknown => None,
    }
}

impl Words {
    fn add(&mut self, name: &str, value: impl ToString) {
        self.0.insert(name.to_owned(), value.to_string());
    }

    fn add_some(&mut self, name: &str, value: Option<impl ToString>) {
        value.into_iter().for_each(|value| self.add(name, value));
    }

    fn add_switch(&mut self, name: &str, is_on: bool) {
        self.add_some(name, is_on.then_some("yes"));
    }

    // The patterns name every field, so that a new one cannot be forgotten here.
    fn delimited(&mut self, syntax: &Delimited) {
        let Delimited {
            delimiters,
            long_delimiter,
            escape,
            escapes_line_ends,
            null,
            last_takes_rest,
            has_base64,
        } = syntax;
        self.add("serde", "delimited");
        // A DDL can choose no others.
        self.add("delimiters", delimiters[..3].escape_ascii());
        self.add_some("long_delimiter", long_delimiter.as_deref().map(<[u8]>::escape_ascii));
        self.add_some("escape", escape.map(u8::escape_ascii));
        self.add_switch("escapes_line_ends", *escapes_line_ends);
        self.add("null", null.escape_ascii());
        self.add_switch("last_column_takes_rest", *last_takes_rest);
        self.add_switch("raw_binary", !has_base64);
    }

    fn json(&mut self, syntax: &Json) {
        let Json {
            is_openx,
            keys,
            has_dots,
            lowers_keys,
            ignores_malformed,
            allows_empty_rows,
            has_raw_binary,
        } = syntax;
        self.add("serde", if *is_openx { "openx json" } else { "json" });
        keys.iter().for_each(|(column, key)| self.add(&format!("mapping.{column}"), key));
        self.add_switch("dots_in_keys", *has_dots);
        self.add_switch("ignores_case", *lowers_keys);
        self.add_switch("ignores_malformed", *ignores_malformed);
        self.add_switch("empty_lines_are_rows", *allows_empty_rows);
        self.add_switch("raw_binary", *has_raw_binary);
    }
}
