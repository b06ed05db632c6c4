//! All that is known about one table.

use std::sync::{Arc, Once};

use seqmill_core::{Changes, Error, Printable, Result};
use seqmill_schema::{Scalar, Shape, Visitor};

use crate::column::{self, Column, Field, quoted_name};
use crate::encode::spelled;
use crate::misfit::Misfits;
use crate::stored::{Binary, Charset, Clock, Csv, Delimited, Json, Layout};
use crate::{DecodeOptions, Decoder, Encoder, HiveOptions, HiveSchema, advice, literal};

/// The format in which a table's new files are written. Older partitions may have another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StoredAs {
    /// `TEXTFILE`.
    Text,
    /// `SEQUENCEFILE`.
    SequenceFile,
    /// `RCFILE`.
    RcFile,
    /// `PARQUET`.
    Parquet,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum SerDe {
    /// LazySimpleSerDe or MultiDelimitSerDe.
    Delimited,
    Columnar,
    Binary,
    BinaryColumnar,
    Csv(Csv),
    Json(Json),
}

/// A table's columns, its partitions and the way in which its rows are stored.
#[derive(Clone, Debug)]
pub struct Table {
    pub(crate) name: String,
    pub(crate) database: Option<String>,
    pub(crate) comment: Option<String>,
    pub(crate) location: Option<String>,
    /// Only a DDL gives this.
    pub(crate) stored_as: Option<StoredAs>,
    pub(crate) columns: Option<Vec<Field>>,
    pub(crate) partitions: Option<Vec<Field>>,
    pub(crate) serde: SerDe,
    pub(crate) delimited: Delimited,
    pub(crate) charset: Option<Charset>,
    pub(crate) header_lines: u64,
    pub(crate) footer_lines: u64,
    /// How to read binary times if the user names no zone.
    pub(crate) clock: Clock,
    pub(crate) lenient: bool,
    zone_notice: Arc<Once>,
}

impl Table {
    /// A table with Hive's default SerDe. Its columns are unknown if there is no schema.
    pub fn from_options(options: &HiveOptions) -> Self {
        Self {
            name: String::new(),
            database: None,
            comment: None,
            location: None,
            stored_as: None,
            columns: options.schema.clone().map(|schema| schema.0),
            partitions: None,
            serde: SerDe::Delimited,
            delimited: Delimited::new(options),
            charset: None,
            header_lines: 0,
            footer_lines: 0,
            clock: Clock::Unknown,
            lenient: options.lenient,
            zone_notice: Once::new().into(),
        }
    }

    /// The name in lower case and without its database, as Hive names the table's folder. It is
    /// empty unless a DDL gave it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The DDL's `LOCATION`.
    pub fn location(&self) -> Option<&str> {
        self.location.as_deref()
    }

    /// The format that a DDL gave.
    pub fn stored_as(&self) -> Option<StoredAs> {
        self.stored_as
    }

    /// Whether the rows are stored as JSON.
    pub fn is_json(&self) -> bool {
        matches!(self.serde, SerDe::Json(_))
    }

    /// How many records at the start of each file are no rows.
    pub fn header_lines(&self) -> u64 {
        self.header_lines
    }

    /// How many records at the end of each file are no rows.
    pub fn footer_lines(&self) -> u64 {
        self.footer_lines
    }

    /// Whether the columns are known.
    pub fn has_columns(&self) -> bool {
        self.columns.is_some()
    }

    /// The table with `count` string columns, named `_c0`, `_c1` and so on.
    pub fn with_string_columns(self, count: usize) -> Self {
        Self { columns: Some(HiveSchema::strings(count).0), ..self }
    }

    /// The table whose stored columns have these names, in order.
    pub fn with_column_names(mut self, names: &[String]) -> Self {
        let fields = self.columns.iter_mut().flatten();
        fields.zip(names).for_each(|(field, name)| field.name.clone_from(name));
        self
    }

    /// The table whose rows hold the partition values too, as their last columns.
    pub fn with_partitions_as_columns(mut self) -> Self {
        let partitions = self.partitions.replace(Vec::new()).unwrap_or_default();
        self.columns.get_or_insert_default().extend(partitions);
        self
    }

    /// The columns that are stored in the rows.
    pub fn columns(&self) -> Vec<(String, Shape)> {
        column::shapes(self.columns.as_deref().unwrap_or_default())
    }

    /// The partition columns, if a DDL or [`partitioned_by`](Self::partitioned_by) gave them.
    pub fn partition_columns(&self) -> Option<Vec<(String, Shape)>> {
        self.partitions.as_deref().map(column::shapes)
    }

    /// The table whose files lie in partition folders of these names, outermost first.
    ///
    /// A DDL must declare the same ones. Otherwise a column of the schema with such a name becomes
    /// the partition column, and the other partition columns are strings.
    pub fn partitioned_by(mut self, names: &[String]) -> Result<Self> {
        if let Some(declared) = &self.partitions {
            let agree = |(field, name): (&Field, &String)| field.is_named(name);
            if declared.len() == names.len() && declared.iter().zip(names).all(agree) {
                return Ok(self);
            }
            let declared: Vec<_> = declared.iter().map(|field| field.name.as_str()).collect();
            let (declared, found) = (declared.join(", "), names.join(", "));
            return Err(Error::invalid(format_args!(
                "the table {} is partitioned by ({declared}), but its folders by ({found})",
                self.name
            )));
        }
        let partitions = names.iter().map(|name| {
            let listed = self.columns.as_mut().and_then(|columns| {
                Some(columns.remove(columns.iter().position(|field| field.is_named(name))?))
            });
            listed.unwrap_or_else(|| Field::string(name.clone()))
        });
        let partitions: Vec<_> = partitions.collect();
        check_partitions(&partitions)?;
        Ok(Self { partitions: Some(partitions), ..self })
    }

    /// Gives `visitor` the value of a partition column, read from its folder's name.
    pub fn visit_partition_value(
        &self,
        index: usize,
        value: Option<&[u8]>,
        lenient: bool,
        visitor: &mut impl Visitor,
        changes: &mut Changes,
    ) -> Result<()> {
        let field = self.partitions.as_ref().and_then(|partitions| partitions.get(index));
        let Field { name, column, .. } = field
            .ok_or_else(|| Error::usage(format_args!("there is no partition column {index}")))?;
        let Some(text) = value else { return visitor.scalar(Scalar::Null) };
        let mut misfits = Misfits::new(lenient || self.lenient);
        let result = if text.is_empty() && self.stored_as.is_some() {
            (misfits.allow(|| "Hive has no partition for an empty value".into()))
                .and_then(|()| visitor.scalar(Scalar::Null))
        } else {
            misfits.visit(column, text, literal::read(column, text).undisputed(), visitor)
        };
        changes.add(name, misfits.count);
        result.map_err(|error| {
            let error = error.context(format_args!("partition {name}"));
            match misfits.refused {
                true => advice::mend_partition(error, text.is_empty()),
                false => error,
            }
        })
    }

    /// A partition value as Hive would spell it in a folder's name, such as `1` for the integer `01`.
    pub fn spell_partition_value(
        &self,
        index: usize,
        value: Option<&[u8]>,
        lenient: bool,
        changes: &mut Changes,
    ) -> Result<Option<Vec<u8>>> {
        let mut own = Changes::default();
        let text =
            spelled(|mut to| self.visit_partition_value(index, value, lenient, &mut to, &mut own))?;
        changes.merge(&own);
        // Hive's versions differ on the spelling of the other types.
        let has_one_spelling = self.partitions.iter().flatten().nth(index).is_some_and(|field| {
            matches!(field.column, Column::Integer(_) | Column::Boolean | Column::Date)
        });
        Ok(if has_one_spelling || !own.is_empty() { text } else { value.map(Vec::from) })
    }

    /// The table as a file of lines or of Text values holds it. LazyBinarySerDe writes neither, so such
    /// a file is from the time before the table had that SerDe.
    pub fn in_text(self) -> Self {
        if self.serde == SerDe::Binary { Self { serde: SerDe::Delimited, ..self } } else { self }
    }

    /// Whether text that starts with these bytes has what the table's rows would have: an object if
    /// they are JSON, and else the delimiter of their fields.
    pub fn could_store(&self, start: &[u8]) -> bool {
        let mut buffer = [0; 4];
        let delimiter = match (&self.serde, &self.delimited.long_delimiter) {
            (SerDe::Json(_), _) if start.trim_ascii_start().starts_with(b"[") => return false,
            (SerDe::Json(_), _) => b"{",
            _ if self.stored_as.is_some() && self.columns().len() == 1 => return true,
            (SerDe::Csv(csv), _) => csv.separator.encode_utf8(&mut buffer).as_bytes(),
            (_, Some(long)) => long,
            (_, None) => &self.delimited.delimiters[..1],
        };
        memchr::memmem::find(start, delimiter).is_some()
    }

    /// Whether text that starts with these bytes is better read as plain CSV or JSON: it has a field in
    /// quotes that the table would keep, or the table's JSON has no dialect of its own.
    pub fn yields_to_plain(&self, start: &[u8]) -> bool {
        let opens_field =
            |at: usize| at == 0 || [b'\n', self.delimited.delimiters[0]].contains(&start[at - 1]);
        match &self.serde {
            SerDe::Json(json) => *json == Default::default(),
            SerDe::Csv(_) => false,
            _ => memchr::memchr_iter(b'"', start).any(opens_field),
        }
    }

    /// The reader of one file's rows.
    pub fn decoder(&self, options: &DecodeOptions) -> Result<Decoder> {
        let layout = self.layout(options)?;
        if self.lacks_zone(&layout) {
            self.zone_notice.call_once(|| advice::state_assumed_zone(&self.name));
        }
        Ok(Decoder::new(self, layout, options))
    }

    /// Whether such a file's timestamps depend on a zone that neither the options nor the DDL name.
    pub fn assumes_zone(&self, options: &DecodeOptions) -> Result<bool> {
        self.layout(options).map(|layout| self.lacks_zone(&layout))
    }

    fn lacks_zone(&self, layout: &Layout) -> bool {
        matches!(layout, Layout::Binary(Binary { clock: Clock::Unknown, .. }))
            && self.holds(|column| *column == Column::Timestamp)
    }

    pub(crate) fn holds(&self, test: fn(&Column) -> bool) -> bool {
        self.columns.iter().flatten().any(|field| field.column.holds(test))
    }

    /// The writer of rows for a `TEXTFILE` or a `SEQUENCEFILE`.
    pub fn encoder(&self, options: &DecodeOptions) -> Result<Encoder> {
        if options.columnar || matches!(self.serde, SerDe::Columnar | SerDe::BinaryColumnar) {
            return Err(Error::usage("rows cannot be written as an RCFile")
                .with_hint("declare the table STORED AS SEQUENCEFILE or TEXTFILE"));
        }
        if !self.has_columns() {
            return Err(Error::usage("writing a table's rows needs its columns"));
        }
        Ok(Encoder::new(Decoder::new(self, self.layout(options)?, options)))
    }

    /// A partition that was written in another format kept that format's default SerDe.
    pub(crate) fn layout(&self, options: &DecodeOptions) -> Result<Layout> {
        let clock = options.time_zone.as_deref().map(Clock::named).transpose()?;
        let clock = clock.unwrap_or_else(|| self.clock.clone());
        Ok(match (&self.serde, options.columnar) {
            (SerDe::Columnar, _) | (SerDe::Delimited | SerDe::BinaryColumnar, false) => {
                Layout::Delimited(self.delimited.clone())
            }
            (_, true) if self.stored_as.is_none() => Layout::Delimited(self.delimited.clone()),
            (SerDe::Binary, is_columnar) | (_, is_columnar @ true) => {
                Layout::Binary(Binary { clock, is_columnar })
            }
            (SerDe::Csv(csv), false) => Layout::Csv(csv.clone()),
            (SerDe::Json(json), false) => Layout::Json(json.clone()),
        })
    }

    /// The statements that declare this table's rows as Parquet files under `location`. A union is
    /// a string of JSON there.
    pub fn parquet_ddl(&self, location: &str) -> String {
        let comment = |text: &Option<String>, space| {
            text.as_ref().map_or(String::new(), |text| format!("{space}COMMENT {}", quoted(text)))
        };
        let list = |fields: &[Field]| {
            let line = |field: &Field| {
                let (name, column) = (quoted_name(&field.name), without_unions(&field.column));
                format!("\n  {name} {column}{}", comment(&field.comment, ' '))
            };
            fields.iter().map(line).collect::<Vec<_>>().join(",")
        };
        let (mut name, mut database) = (quoted_name(&self.name), String::new());
        if let Some(own) = self.database.as_deref().map(quoted_name) {
            (name, database) =
                (format!("{own}.{name}"), format!("CREATE DATABASE IF NOT EXISTS {own};\n"));
        }
        let columns = list(self.columns.as_deref().unwrap_or_default());
        let (partitioned, repair) = match self.partitions.as_deref().unwrap_or_default() {
            [] => Default::default(),
            fields => (
                format!("\nPARTITIONED BY ({})", list(fields)),
                format!("MSCK REPAIR TABLE {name};\n"),
            ),
        };
        format!(
            "{database}CREATE EXTERNAL TABLE {name} ({columns}){}{partitioned}\n\
             STORED AS PARQUET\nLOCATION {};\n{repair}",
            comment(&self.comment, '\n'),
            quoted(location)
        )
    }
}

pub(crate) fn check_partitions(partitions: &[Field]) -> Result<()> {
    if let Some(nested) = partitions.iter().find(|field| field.column.is_nested()) {
        let name = Printable::new(&nested.name);
        return Err(Error::usage(format_args!("the partition column {name} has members")));
    }
    column::check_unique(partitions)
}

fn without_unions(column: &Column) -> Column {
    match column {
        Column::Union(_) => Column::STRING,
        Column::Array(item) => Column::Array(without_unions(item).into()),
        Column::Map(key, value) => Column::Map(key.clone(), without_unions(value).into()),
        Column::Struct(fields) => {
            let field = |it: &Field| Field { column: without_unions(&it.column), ..it.clone() };
            Column::Struct(fields.iter().map(field).collect())
        }
        primitive => primitive.clone(),
    }
}

/// A string of HiveQL. Some clients cut a script at every semicolon, even inside a string.
fn quoted(text: &str) -> String {
    let escaped = text.chars().map(|character| match character {
        '\'' | '\\' => format!("\\{character}"),
        _ if character == ';' || character.is_control() => {
            format!("\\u{:04X}", u32::from(character))
        }
        _ => character.into(),
    });
    format!("'{}'", escaped.collect::<String>())
}
