//! Parquet to batches, a row group after another.

mod batches;
mod demand;
mod footer;
mod leaves;
mod meter;
mod pages;

use std::fmt;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use arrow_array::RecordBatch;
use arrow_schema::{DataType, Fields, Schema, SchemaRef};
use parquet::arrow::{
    FieldLevels, ProjectionMask, parquet_to_arrow_field_levels, parquet_to_arrow_schema,
};
use parquet::basic::{Compression, Type};
use parquet::file::metadata::ParquetMetaData;
use parquet::schema::types::SchemaDescriptor;
use seqmill_core::{Changes, Error, ErrorKind, KIB, MIB, Resources, Result};
use seqmill_storage::InputFile;

use super::hint;
use crate::batches::batch_of;
use crate::failure::{OrInvalid, contain, in_column};
use crate::types::{contains, unsupported};
use crate::{BatchReader, TimestampUnit};
use batches::Batches;
use footer::Footer;
use pages::{Group, Source};

/// Reads a Parquet file. It holds the footer as stored, a page of each wanted column, and one batch.
///
/// Types come from Parquet's own schema, as they do in Spark and DuckDB. Only durations and the names
/// of zones, which it cannot hold, come from the Arrow schema that some writers add.
pub struct Reader {
    source: Arc<Source>,
    footer: Footer,
    /// The wanted columns, in the order in which they are wanted.
    wanted: Vec<usize>,
    projection: Projection,
    batch_size: u64,
    split: Option<Range<u64>>,
    next_group: usize,
    batches: Option<Batches>,
    /// The rows given or left to other splits so far, and the rows that the row groups opened so far claim.
    rows_read: u64,
    rows_claimed: u64,
    changes: Changes,
}

struct Projection {
    schema: SchemaRef,
    levels: FieldLevels,
    leaves: Vec<usize>,
    /// Where each wanted column is among the decoded ones, which are in the file's order.
    places: Vec<usize>,
    unit: TimestampUnit,
}

impl Reader {
    /// Reads the footer. Batches have only the `columns` that are named, in that order.
    ///
    /// A name that no column has is matched in any ASCII case, and failing that is left out. The
    /// schema spells names as the file does.
    pub fn open(
        file: InputFile,
        columns: Option<&[String]>,
        resources: &Resources,
    ) -> Result<Self> {
        let (path, limits) = (file.path().to_owned(), resources.limits);
        contain(ErrorKind::Damaged, || {
            let footer = Footer::read(&file, &limits)?;
            let wanted = find_columns(&footer.schema, columns)?;
            Ok(Self {
                source: Arc::new(Source {
                    file,
                    end: footer.offset,
                    limits,
                    failure: Mutex::default(),
                }),
                projection: Projection::new(&footer, &wanted, TimestampUnit::default())?,
                footer,
                wanted,
                batch_size: (resources.memory / 32).clamp(64 * KIB, 4 * MIB) as u64,
                split: None,
                next_group: 0,
                batches: None,
                rows_read: 0,
                rows_claimed: 0,
                changes: Changes::default(),
            })
        })
        .map_err(|error| error.in_file(path))
    }

    /// Sets the unit for INT96, the timestamps of Hive and Spark. Call it before the first batch.
    pub fn with_timestamp_unit(mut self, unit: TimestampUnit) -> Result<Self> {
        self.projection = Projection::new(&self.footer, &self.wanted, unit)?;
        Ok(self)
    }

    /// Keeps to the row groups whose middle lies in a range of bytes, as parquet-mr does. Call it
    /// before the first batch.
    ///
    /// Splits that cover the file give each row once.
    pub fn with_split(mut self, start: u64, length: u64) -> Self {
        self.split = Some(start..start.saturating_add(length));
        self
    }

    /// The number of rows that the footer claims, for the whole file.
    pub fn rows(&self) -> u64 {
        self.footer.rows
    }

    fn read(&mut self) -> Result<Option<RecordBatch>> {
        loop {
            if let Some(batches) = &mut self.batches
                && let Some(batch) = batches.next(&self.projection.levels)?
            {
                self.rows_read += batch.num_rows() as u64;
                if self.rows_read > self.rows_claimed {
                    return Err(self.miscounted(self.rows_claimed));
                }
                let Projection { schema, places, .. } = &self.projection;
                let columns = places.iter().map(|&place| batch.column(place).clone()).collect();
                return batch_of(schema, columns, batch.num_rows()).map(Some);
            }
            self.batches = None;
            if self.rows_read != self.rows_claimed {
                return Err(self.miscounted(self.rows_claimed));
            }
            match self.footer.group(self.next_group)? {
                Some(metadata) => self.start(metadata)?,
                None if self.rows_read == self.footer.rows => return Ok(None),
                None => return Err(self.miscounted(self.footer.rows)),
            }
        }
    }

    fn start(&mut self, metadata: ParquetMetaData) -> Result<()> {
        let group = Group { source: self.source.clone(), metadata, meter: Arc::default() };
        let rows = group.rows();
        self.next_group += 1;
        self.rows_claimed = self.rows_claimed.saturating_add(rows);
        if self.rows_claimed > self.footer.rows {
            return Err(Error::damaged("the row groups claim more rows than the footer"));
        }
        if rows == 0 {
            return Ok(());
        }
        if let Some(split) = &self.split
            && !split.contains(&group.middle()?)
        {
            self.rows_read += rows;
            return Ok(());
        }
        let mut size = 1_u64;
        for &leaf in &self.projection.leaves {
            let column = group.details().column(leaf);
            let name = &column.column_path().parts()[0];
            if matches!(column.compression(), Compression::BROTLI(_) | Compression::LZO) {
                let message = "Parquet is read with snappy, zstd, gzip or lz4, not brotli or lzo";
                return Err(in_column(name)(Error::invalid(message)));
            }
            if column.column_type() == Type::INT96 {
                let changed = leaves::check_int96(&group, leaf, self.projection.unit);
                self.changes.add(name, changed.map_err(in_column(name))?);
            }
            size = size.saturating_add(leaves::decoded_size(column));
        }
        let row_size = size.div_ceil(rows);
        self.source.limits.check_record("a Parquet row", row_size)?;
        let leaves = self.projection.leaves.len();
        self.batches = Some(Batches::new(group, self.batch_size, row_size, leaves));
        Ok(())
    }

    fn miscounted(&self, claimed: u64) -> Error {
        Error::damaged(format!("the footer claims {claimed} rows, found {}", self.rows_read))
    }
}

impl BatchReader for Reader {
    fn schema(&self) -> SchemaRef {
        self.projection.schema.clone()
    }

    fn next_batch(&mut self) -> Result<Option<RecordBatch>> {
        contain(ErrorKind::Damaged, || self.read())
            .map_err(|error| self.source.cause_of(error).in_file(self.source.file.path()))
    }

    fn take_changes(&mut self) -> Changes {
        std::mem::take(&mut self.changes)
    }
}

impl fmt::Debug for Reader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reader").field("file", &self.source.file).finish_non_exhaustive()
    }
}

fn find_columns(schema: &SchemaDescriptor, names: Option<&[String]>) -> Result<Vec<usize>> {
    let columns = schema.root_schema().get_fields();
    let Some(names) = names else { return Ok((0..columns.len()).collect()) };
    let mut alike = foldhash::HashMap::<_, Vec<_>>::default();
    for (index, column) in columns.iter().enumerate() {
        alike.entry(column.name().to_ascii_lowercase()).or_default().push(index);
    }
    let find = |name: &String| {
        let alike = alike.get(&name.to_ascii_lowercase())?;
        Some(match (alike.iter().find(|&&index| columns[index].name() == name), &alike[..]) {
            (Some(&index), _) | (None, &[index]) => Ok(index),
            _ => Err(Error::invalid(format!("several columns differ from {name} only in case"))),
        })
    };
    names.iter().filter_map(find).collect()
}

impl Projection {
    fn new(footer: &Footer, wanted: &[usize], unit: TimestampUnit) -> Result<Self> {
        let stored = &footer.schema;
        let plain = parquet_to_arrow_schema(stored, None).or_invalid()?;
        if plain.fields().len() != stored.root_schema().get_fields().len() {
            return Err(Error::invalid("a column of the Parquet file is a struct with no fields"));
        }
        let mut all_leaves = stored.columns().iter();
        let adjusted = |field| leaves::adjusted(field, &mut all_leaves, unit);
        let fields: Fields =
            hint::apply(plain.fields(), &footer.hints()).iter().map(adjusted).collect();
        let schema = Schema::new(wanted.iter().map(|&i| fields[i].clone()).collect::<Fields>());
        // arrow-rs drops the months of an interval.
        let is_interval = |data_type: &DataType| matches!(data_type, DataType::Interval(_));
        if let Some(field) = schema.fields().iter().find(|f| contains(f.data_type(), is_interval)) {
            return Err(in_column(field.name())(unsupported(field.data_type())));
        }

        let mut decoded = wanted.to_vec();
        decoded.sort_unstable();
        decoded.dedup();
        let places = wanted.iter().map(|column| decoded.partition_point(|c| c < column)).collect();
        let mask = ProjectionMask::roots(stored, decoded);
        let leaves = (0..stored.num_columns()).filter(|&leaf| mask.leaf_included(leaf)).collect();
        let levels = parquet_to_arrow_field_levels(stored, mask, Some(&fields)).or_invalid()?;
        Ok(Self { schema: Arc::new(schema), levels, leaves, places, unit })
    }
}
