//! The columns that all files of a dataset are given, and finding them by name.

use std::sync::Arc;

use seqmill_core::{Error, Printable, Result};
use seqmill_hive::Decoder;
use seqmill_writable::Framing;

use super::decoder::{bare_row, row_framing};
use crate::{Dataset, Failure, Item, Source, Step};

/// Where `name` is among `names`. Letter case counts only to tell two apart.
pub(crate) fn place_of<'a>(
    name: &str,
    mut names: impl Iterator<Item = &'a str> + Clone,
) -> Option<usize> {
    let is_alike = |other: &str| {
        other.eq_ignore_ascii_case(name)
            || (!name.is_ascii() && other.to_lowercase() == name.to_lowercase())
    };
    names.clone().position(|other| other == name).or_else(|| names.position(is_alike))
}

/// Where each of the `wanted` names is among `names`.
pub(crate) fn find_columns<'a>(
    wanted: &[String],
    names: impl Iterator<Item = &'a str> + Clone,
) -> Result<Vec<usize>> {
    let mut found = Vec::new();
    for name in wanted {
        let index = place_of(name, names.clone()).ok_or_else(|| {
            Error::usage(format_args!(
                "there is no column '{name}', only {}",
                listed(names.clone())
            ))
        })?;
        if found.contains(&index) {
            return Err(Error::usage(format_args!("the column '{name}' is asked for twice")));
        }
        found.push(index);
    }
    Ok(found)
}

pub(super) fn listed<'a>(names: impl Iterator<Item = &'a str>) -> String {
    Printable::new(&names.collect::<Vec<_>>().join(", ")).to_string()
}

/// Finds the most fields that a row of a table without a schema has.
struct Widest(Option<(Decoder, Framing)>, usize);

impl Step for Widest {
    type Part = usize;

    fn add(&self, widest: &mut usize, item: Item<'_>) -> Result<(), Failure> {
        *widest = match (&self.0, item) {
            (Some((decoder, framing)), Item::Record(record)) => {
                decoder.width(bare_row(*framing, record)?)
            }
            _ => self.1,
        }
        .max(*widest);
        Ok(())
    }
}

impl Dataset {
    /// The same dataset with one set of columns for all rows. A Hive table without a schema is read
    /// through once for this, to find its widest row, and so is JSON without one.
    pub fn with_fixed_columns(&self) -> Result<Self> {
        let Some(table) = self.table.as_deref().filter(|it| !it.has_columns()) else {
            return self.with_joined_columns();
        };
        let (mut fixed, mut widest) = (self.with_pipes_saved()?, 1);
        let (plain, options) = (table.clone(), self.decode_options());
        let measure = move |source: &Source| {
            #[cfg(feature = "arrow")]
            if let Some(schema) = &source.schema {
                return Ok(Widest(None, schema.fields().len()));
            }
            Ok(Widest(Some((plain.decoder(&options)?, row_framing(source)?)), 0))
        };
        let whole = fixed.with_options(|options| options.decoding.columns = None);
        whole.on_loss(drop).scan(measure, |_, width| {
            widest = widest.max(std::mem::take(width));
            Ok(())
        })?;
        fixed.table = Some(Arc::new(table.clone().with_string_columns(widest)));
        Ok(fixed)
    }

    /// Like [`with_fixed_columns`](Self::with_fixed_columns), but the rows of a Hive table without a
    /// schema keep their own widths, unless some columns were asked for.
    pub fn with_joined_columns(&self) -> Result<Self> {
        match self.table.as_deref() {
            Some(table) if table.has_columns() => {}
            Some(_) if self.options.decoding.columns.is_some() => return self.with_fixed_columns(),
            Some(_) => {}
            #[cfg(feature = "arrow")]
            None if self.joined.is_none() && self.format().is_rows() => {
                let mut joined = self.clone();
                joined.joined = super::join::columns_of_all(self)?;
                return Ok(joined);
            }
            None => {}
        }
        Ok(self.clone())
    }
}

impl Dataset {
    /// Like [`with_joined_columns`](Self::with_joined_columns), for a dataset that many processes open.
    /// `share` is given what finds the columns, as bytes, and may return those that another has found.
    pub fn with_shared_columns(
        &self,
        share: impl FnOnce(&dyn Fn() -> Result<Vec<u8>>) -> Result<Vec<u8>>,
    ) -> Result<Self> {
        #[cfg(feature = "arrow")]
        if self.table.is_none() && self.format().is_rows() {
            use seqmill_arrow::{BatchReader, BatchWriter, ipc};
            let as_bytes = |schema| Box::new(ipc::Writer::new(Vec::new(), schema)?).finish();
            let bytes =
                share(&|| self.with_joined_columns()?.joined.map_or(Ok(Vec::new()), as_bytes))?;
            let read = || ipc::Reader::open(std::io::Cursor::new(bytes.clone()), &self.resources);
            let mut joined = self.clone();
            joined.joined = (!bytes.is_empty()).then(read).transpose()?.map(|it| it.schema());
            return Ok(joined);
        }
        drop(share);
        Ok(self.clone())
    }
}

#[cfg(feature = "arrow")]
impl Dataset {
    /// The names that the user has given the columns of a file that may have none.
    pub(crate) fn declared_names(&self) -> Result<Option<Vec<String>>> {
        if let Some(table) = self.table()?.filter(|table| table.has_columns()) {
            return Ok(Some(table.columns().into_iter().map(|(name, _)| name).collect()));
        }
        if !self.options.tells_pairs() || self.options.decoding.columns.is_some() {
            return Ok(None);
        }
        let sides = super::Side::both(self, [const { seqmill_schema::Shape::Text }; 2])?;
        Ok(Some(sides.iter().filter(|side| !side.is_null()).map(|side| side.name.into()).collect()))
    }

    /// Which of these columns were asked for. All are, if a column that was is neither among them nor
    /// a partition's, so that the error can list them.
    pub(crate) fn wanted_among<'a>(
        &self,
        names: impl Iterator<Item = &'a str> + Clone,
    ) -> Vec<bool> {
        let Some(wanted) = &self.options.decoding.columns else {
            return names.map(|_| true).collect();
        };
        let mut is_wanted = vec![false; names.clone().count()];
        for name in wanted {
            match place_of(name, names.clone()) {
                Some(place) => is_wanted[place] = true,
                None if self
                    .first_file()
                    .is_some_and(|it| it.partition.place_of(name).is_some()) => {}
                None => return vec![true; is_wanted.len()],
            }
        }
        is_wanted
    }
}
