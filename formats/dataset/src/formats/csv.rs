//! CSV and TSV.

use seqmill_arrow::{TimestampUnit, csv};
use seqmill_core::{Error, Result};
use seqmill_hive::HiveOptions;

use crate::{About, FileFormat, FileInput, Holds, Opened, WriteOptions, Writing};

pub(super) const CSV: Delimited = Delimited {
    about: About {
        name: "csv",
        description: "CSV",
        extensions: &["csv"],
        holds: Holds::SpelledRows,
    },
    delimiter: None,
};
pub(super) const TSV: Delimited = Delimited {
    about: About {
        name: "tsv",
        description: "TSV",
        extensions: &["tsv"],
        holds: Holds::SpelledRows,
    },
    delimiter: Some(b'\t'),
};

pub(super) struct Delimited {
    about: About,
    /// Without one, a reader finds it and a writer takes a comma.
    delimiter: Option<u8>,
}

impl Delimited {
    fn delimiter(&self, told: Option<&[u8]>) -> Result<Option<u8>> {
        match told {
            None => Ok(self.delimiter),
            Some(&[byte]) => Ok(Some(byte)),
            Some(_) => {
                let format = self.about.description;
                Err(Error::usage(format_args!("the separator of {format} is one byte"))
                    .with_hint("plain text takes a longer one"))
            }
        }
    }
}

impl FileFormat for Delimited {
    fn about(&self) -> About {
        self.about
    }

    fn open(&self, input: &FileInput<'_>) -> Result<Opened> {
        input.heed(&["separator", "has_header", "empty_rows", "null_string"]);
        let (options, names) = (input.options(), input.dataset.declared_names()?);
        let dialect = csv::Dialect {
            delimiter: self.delimiter(options.separator.as_deref())?,
            empty_rows: options.decoding.empty_rows,
        };
        let (text, has_header) = (input.text()?, options.decoding.has_header);
        let reader =
            csv::Reader::open(text, dialect, has_header, names.as_deref(), input.resources());
        let null = options.decoding.hive.as_ref().map(|hive| hive.null.clone());
        let reader = reader?.with_null(null.filter(|null| *null != HiveOptions::default().null));
        let may_hide_header = reader.may_hide_header();
        let mut opened = Opened::batches(input, reader);
        opened.source.may_hide_header = may_hide_header;
        Ok(opened)
    }

    fn plan(&self, options: &mut WriteOptions) -> Result<Writing> {
        let delimiter = self.delimiter(options.separator.take().as_deref())?.unwrap_or(b',');
        let (has_header, suffix) = (options.has_header.take().unwrap_or(true), self.about.name);
        Ok(Writing::of_rows(suffix, &[TimestampUnit::Text], move |out, schema, _| {
            csv::Writer::new(out, schema, delimiter, has_header)
        }))
    }
}
