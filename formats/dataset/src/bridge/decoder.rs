//! The columns of one file, and their values row by row.

use std::sync::Arc;

use seqmill_core::{Changes, Error, Limits, Record, Result};
use seqmill_hive::{DecodeOptions, Decoder, Table};
use seqmill_schema::{Members, PairDecoder, Scalar, Shape, Visitor};
use seqmill_writable::{Bytes, Framing, Text, Writable};

use super::columns::find_columns;
use crate::options::SERDE_OPTIONS;
use crate::{Dataset, Decoding, Failure, Item, Partition, Source};

/// Takes a row: it calls `fields` once, with the visitor that is to get each name and value.
pub(crate) type EachRow<'a> = dyn FnMut(&mut Members<'_>) -> Result<()> + 'a;

/// How the items of one file are read as rows of named columns.
pub struct RowDecoder {
    pub(super) form: Form,
    /// The stored columns, and then those of the partition.
    pub(super) columns: Vec<(String, Shape)>,
    pub(super) stored: usize,
    /// The columns to give, in order.
    pub(super) chosen: Vec<usize>,
    /// Whether they are all the columns, as they come.
    is_whole: bool,
    partition: Arc<Partition>,
    /// What gives the partition values their types. Without it they are text.
    table: Option<Table>,
    is_lenient: bool,
}

pub(super) enum Form {
    Pairs(Box<PairDecoder>),
    /// A Hive table's rows, in values of this framing.
    Hive(Box<Decoder>, Framing),
    #[cfg(feature = "arrow")]
    Batches(seqmill_arrow::SchemaRef),
}

/// What [`RowDecoder`]s of one dataset share.
#[derive(Clone)]
pub(crate) struct RowPlan {
    decoding: Decoding,
    table: Option<Table>,
    options: DecodeOptions,
    /// Whether partition values are columns.
    has_partitions: bool,
}

impl RowPlan {
    pub fn without_table(decoding: Decoding, limits: Limits) -> Self {
        Self {
            decoding,
            table: None,
            options: DecodeOptions { limits, ..DecodeOptions::default() },
            has_partitions: false,
        }
    }

    pub fn decoder(&self, source: &Source) -> Result<RowDecoder> {
        let mut table = self.table.clone();
        let (form, mut columns) = match &mut table {
            #[cfg(feature = "arrow")]
            _ if let Some(schema) = &source.schema => {
                let shapes = schema
                    .fields()
                    .iter()
                    .map(|it| Ok((it.name().clone(), seqmill_arrow::shape_of(it)?)));
                (Form::Batches(schema.clone()), shapes.collect::<Result<_>>()?)
            }
            Some(table) if !source.is_narrowed => {
                // A table of binary rows may have older partitions of text.
                if source.classes.value == Text::CLASS {
                    *table = table.clone().in_text();
                }
                (
                    Form::Hive(table.decoder(&self.options)?.into(), row_framing(source)?),
                    table.columns(),
                )
            }
            _ => {
                let told = [&self.decoding.key, &self.decoding.value].map(Option::as_ref);
                let pairs = PairDecoder::new(
                    told,
                    &source.classes,
                    &source.metadata,
                    &self.options.limits,
                )?;
                let columns = pairs.columns();
                (Form::Pairs(pairs.into()), columns)
            }
        };
        let stored = columns.len();
        let mut partition = Arc::clone(&source.partition);
        if table.is_none() && !source.has_records() {
            // The reader checks that such a column and its folder agree.
            let is_stored = |name: &str| columns.iter().any(|own| own.0.eq_ignore_ascii_case(name));
            Arc::make_mut(&mut partition).0.retain(|(name, _)| !is_stored(name));
        }
        let typed = table.as_ref().and_then(Table::partition_columns).unwrap_or_default();
        let untyped = Vec::from_iter(partition.names().map(|name| (name.to_owned(), Shape::Text)));
        let is_empty_table = source.path.as_os_str().is_empty();
        let is_typed = typed.len() == source.partition.0.len() || is_empty_table;
        let partitions = if is_typed { typed } else { untyped };
        if self.has_partitions {
            if let Some((name, _)) = partitions
                .iter()
                .find(|(name, _)| columns.iter().any(|(own, _)| own.eq_ignore_ascii_case(name)))
            {
                return Err(Error::invalid(format_args!(
                    "'{name}' is both a column and a partition folder"
                ))
                .with_remedy("drop_partitions", "takes the column alone"));
            }
            columns.extend(partitions);
        }
        let all: Vec<_> = (0..columns.len()).collect();
        let wanted = self.decoding.columns.as_ref().filter(|_| !source.is_narrowed);
        let names = columns.iter().map(|(name, _)| name.as_str());
        let chosen = wanted.map(|wanted| find_columns(wanted, names)).transpose()?;
        Ok(RowDecoder {
            form,
            columns,
            stored,
            is_whole: chosen.is_none(),
            chosen: chosen.unwrap_or(all),
            partition,
            table: table.filter(|_| is_typed),
            is_lenient: self.options.lenient,
        })
    }
}

pub(super) fn row_framing(source: &Source) -> Result<Framing> {
    match source.classes.value.as_str() {
        Text::CLASS => Ok(Framing::VInt),
        Bytes::CLASS => Ok(Framing::I32),
        other => {
            Err(Error::invalid(format_args!("Hive rows are Text or BytesWritable, not {other}")))
        }
    }
}

/// A row without its length. Bytes that do not fit are no sign of damage: the type may be wrong.
#[inline]
pub(super) fn bare_row(framing: Framing, record: Record<'_>) -> Result<&[u8]> {
    framing.payload(record.value).map_err(|error| Error::invalid(error.message()))
}

impl RowDecoder {
    /// The names and shapes of the columns that it gives.
    pub fn columns(&self) -> impl Iterator<Item = &(String, Shape)> {
        self.chosen.iter().map(|&index| &self.columns[index])
    }

    /// The decoder of keys and values, if a row is nothing but those two.
    #[inline]
    pub(super) fn plain_pairs(&self) -> Option<&PairDecoder> {
        match &self.form {
            Form::Pairs(pairs)
                if self.is_whole
                    && self.columns.len() == 2
                    && !pairs.holds_rows()
                    && !pairs.holds_columns() =>
            {
                Some(pairs)
            }
            _ => None,
        }
    }

    /// Gives only the key, for `side` 0, or only the value. A table's rows are all value.
    pub fn keep_side(&mut self, side: usize) {
        let (is_pairs, stored) = (self.is_pairs(), self.stored);
        self.keep(|column| match is_pairs {
            true => column < stored && column.min(1) == side,
            false => side == 1,
        });
    }

    /// Leaves out a key or a value that is a NullWritable.
    pub fn leave_out_null_sides(&mut self) {
        let is_null = |column: usize| self.is_pairs() && self.columns[column].1 == Shape::Null;
        let nulls = Vec::from_iter((0..self.stored).filter(|&column| is_null(column)));
        self.keep(|column| !nulls.contains(&column));
    }

    fn keep(&mut self, is_kept: impl Fn(usize) -> bool) {
        self.is_whole &= self.chosen.iter().all(|&column| is_kept(column));
        self.chosen.retain(|&column| is_kept(column));
    }

    /// Whether each record holds a batch of rows.
    pub fn holds_batches(&self) -> bool {
        matches!(&self.form, Form::Pairs(pairs) if pairs.holds_rows())
    }

    /// Whether the rows are keys and values.
    pub fn is_pairs(&self) -> bool {
        matches!(self.form, Form::Pairs(_))
    }

    /// Calls `each` for every row of an item. It calls its argument once, with the visitor that is
    /// to get the name and the value of each column.
    pub fn for_each_row(
        &self,
        item: Item<'_>,
        changes: &mut Changes,
        each: &mut EachRow<'_>,
    ) -> Result<(), Failure> {
        match (&self.form, item) {
            (Form::Pairs(pairs), Item::Record(record)) => {
                pairs.for_each_row(record, &mut |stored| {
                    each(&mut |visitor| {
                        self.visit_chosen(visitor, changes, &mut |column, visitor, _| {
                            stored(column, visitor)
                        })
                    })
                })?
            }
            (Form::Hive(decoder, framing), Item::Record(record)) => {
                let row = bare_row(*framing, record)?;
                each(&mut |visitor| {
                    if !self.is_whole {
                        return self.visit_chosen(
                            visitor,
                            changes,
                            &mut |column, visitor, changes| {
                                (decoder.decode_rows(&[row], &[column], &mut [visitor], changes))
                                    .map_err(|failure| failure.1)
                            },
                        );
                    }
                    decoder.visit_row(row, visitor, changes)?;
                    (self.stored..self.columns.len()).try_for_each(|column| {
                        visitor.name(&self.columns[column].0);
                        self.visit_partition(column, visitor, changes)
                    })
                })?;
            }
            #[cfg(feature = "arrow")]
            (Form::Batches(schema), Item::Batch(batch)) => {
                for row in 0..batch.num_rows() {
                    let cell = &mut |column: usize, to: &mut dyn Visitor, _: &mut Changes| {
                        seqmill_arrow::visit_value(
                            batch.column(column),
                            schema.field(column),
                            row,
                            to,
                        )
                    };
                    each(&mut |visitor| self.visit_chosen(visitor, changes, cell))
                        .map_err(|error| Failure(row, error))?;
                }
            }
            _ => return Err(Error::usage("the item is not of this decoder's file").into()),
        }
        Ok(())
    }

    fn visit_chosen(
        &self,
        visitor: &mut dyn Visitor,
        changes: &mut Changes,
        stored: &mut dyn FnMut(usize, &mut dyn Visitor, &mut Changes) -> Result<()>,
    ) -> Result<()> {
        self.chosen.iter().try_for_each(|&column| {
            visitor.name(&self.columns[column].0);
            if column < self.stored {
                stored(column, visitor, changes)
            } else {
                self.visit_partition(column, visitor, changes)
            }
        })
    }

    pub(super) fn visit_partition(
        &self,
        column: usize,
        visitor: &mut dyn Visitor,
        changes: &mut Changes,
    ) -> Result<()> {
        let index = column - self.stored;
        let value = self.partition.0[index].1.as_deref();
        match &self.table {
            Some(table) => table.visit_partition_value(
                index,
                value,
                self.is_lenient,
                &mut &mut *visitor,
                changes,
            ),
            None => visitor.scalar(value.map_or(Scalar::Null, Scalar::Text)),
        }
    }
}

impl Dataset {
    /// What gives the [`RowDecoder`] of each file. With `has_partitions`, partition values are columns.
    pub fn row_decoders(
        &self,
        has_partitions: bool,
    ) -> Result<impl Fn(&Source) -> Result<RowDecoder> + Clone + Send + Sync + use<>> {
        if has_partitions {
            self.partition_names()?;
        }
        let (decoding, options) = (self.options.decoding.clone(), self.decode_options());
        let has_partitions = has_partitions && !self.options.folders.drop_partitions;
        let plan = RowPlan { decoding, table: self.table()?, options, has_partitions };
        self.heed(&["columns"]);
        self.heed(match &plan.table {
            _ if self.format().is_rows() => &[],
            Some(_) => SERDE_OPTIONS,
            None => &["key_as", "value_as"],
        });
        Ok(move |source: &Source| plan.decoder(source).map_err(|error| error.in_file(&source.path)))
    }
}
