//! Columns as `CREATE TABLE` lists them.

use std::collections::HashSet;
use std::fmt;
use std::str::FromStr;

use seqmill_core::{Error, Result};
use seqmill_schema::Shape;

use crate::stored::LEVELS;
use crate::tokens::Tokens;

const ROUND: [char; 2] = ['(', ')'];
const ANGLED: [char; 2] = ['<', '>'];

/// The columns of a Hive table, parsed from a list such as `id int, tags array<string>`.
#[derive(Clone, Debug)]
pub struct HiveSchema(pub(crate) Vec<Field>);

/// A column of a table, or a field of a struct.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Field {
    pub name: String,
    pub column: Column,
    pub comment: Option<String>,
}

/// A Hive type.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Column {
    Boolean,
    /// An integer of this many bits.
    Integer(u8),
    Float,
    Double,
    Decimal {
        precision: u8,
        scale: u8,
    },
    /// At most `length` characters. `char(n)` is padded with spaces that do not count.
    String {
        length: usize,
        padded: bool,
    },
    Binary,
    Date,
    Timestamp,
    Array(Box<Column>),
    Map(Box<Column>, Box<Column>),
    Struct(Vec<Field>),
    Union(Vec<Column>),
}

impl HiveSchema {
    /// `count` string columns, named `_c0`, `_c1` and so on.
    pub fn strings(count: usize) -> Self {
        Self((0..count).map(|index| Field::string(format!("_c{index}"))).collect())
    }
}

impl FromStr for HiveSchema {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut tokens = Tokens::new(text);
        let columns = match tokens.is_at('(') {
            true => tokens.between(ROUND, |tokens| fields(tokens, 1))?,
            false => fields(&mut tokens, 1)?,
        };
        tokens.is_at_end().then_some(Self(columns)).ok_or_else(|| tokens.expected("',' or the end"))
    }
}

impl Field {
    pub fn string(name: String) -> Self {
        Self { name, column: Column::STRING, comment: None }
    }

    /// `level` counts the delimiters that the enclosing types use.
    pub fn parse(tokens: &mut Tokens<'_>, level: usize) -> Result<Self> {
        let name = tokens.name("a column's name")?;
        tokens.eat(':');
        let column = column(tokens, level)?;
        tokens.eat_words("not null");
        let comment = tokens.eat_words("comment").then(|| tokens.string()).transpose()?;
        Ok(Self { name, column, comment })
    }

    /// Hive's names ignore letter case.
    pub fn is_named(&self, name: &str) -> bool {
        self.name.eq_ignore_ascii_case(name)
            || (!name.is_ascii() && self.name.to_lowercase() == name.to_lowercase())
    }
}

fn fields(tokens: &mut Tokens<'_>, level: usize) -> Result<Vec<Field>> {
    let fields = tokens.list(|tokens| Field::parse(tokens, level))?;
    check_unique(&fields).map(|()| fields)
}

pub(crate) fn check_unique<'a>(fields: impl IntoIterator<Item = &'a Field>) -> Result<()> {
    let mut seen = HashSet::new();
    match fields.into_iter().find(|field| !seen.insert(field.name.to_lowercase())) {
        Some(twin) => Err(Error::usage(format_args!("two fields are named '{}'", twin.name))),
        None => Ok(()),
    }
}

pub(crate) fn shapes(fields: &[Field]) -> Vec<(String, Shape)> {
    fields.iter().map(|field| (field.name.clone(), field.column.shape())).collect()
}

fn column(tokens: &mut Tokens<'_>, level: usize) -> Result<Column> {
    if level > LEVELS {
        return Err(Error::usage(format_args!("the types need more than {LEVELS} delimiters")));
    }
    let mut word = tokens.name("a column's type")?;
    if tokens.eat_words("with local time zone") {
        word.push_str(" with local time zone");
    }
    Ok(match word.to_ascii_lowercase().as_str() {
        "boolean" => Column::Boolean,
        "tinyint" => Column::Integer(8),
        "smallint" => Column::Integer(16),
        "int" | "integer" => Column::Integer(32),
        "bigint" => Column::Integer(64),
        "float" | "real" => Column::Float,
        "double" => {
            tokens.eat_words("precision");
            Column::Double
        }
        "decimal" | "dec" | "numeric" => decimal(tokens)?,
        // Such a column holds only nulls, and Hive has no type for it in Parquet.
        "string" | "void" => Column::STRING,
        name @ ("varchar" | "char") => {
            let length = tokens.between(ROUND, Tokens::number)?;
            Column::String { length, padded: name == "char" }
        }
        "binary" => Column::Binary,
        "date" => Column::Date,
        "timestamp" | "timestamp_ntz" => Column::Timestamp,
        "array" => Column::Array(tokens.between(ANGLED, |it| column(it, level + 1))?.into()),
        "map" => tokens.between(ANGLED, |tokens| map(tokens, level + 2))?,
        "struct" => Column::Struct(tokens.between(ANGLED, |tokens| fields(tokens, level + 1))?),
        "uniontype" => Column::Union(
            tokens.between(ANGLED, |tokens| tokens.list(|tokens| column(tokens, level + 1)))?,
        ),
        _ => {
            return Err(Error::usage(format_args!("the type '{word}' is not supported"))
                .with_hint("some are int, bigint, double, decimal(10,2), string and timestamp"));
        }
    })
}

fn map(tokens: &mut Tokens<'_>, level: usize) -> Result<Column> {
    let key = column(tokens, level)?;
    if key.is_nested() {
        return Err(Error::usage(format_args!("a map's key cannot be a {key}")));
    }
    tokens.expect(',')?;
    Ok(Column::Map(key.into(), column(tokens, level)?.into()))
}

fn decimal(tokens: &mut Tokens<'_>) -> Result<Column> {
    let (mut precision, mut scale) = (10, 0);
    if tokens.eat('(') {
        precision = tokens.number()?;
        if tokens.eat(',') {
            scale = tokens.number()?;
        }
        tokens.expect(')')?;
    }
    if !(1..=38).contains(&precision) || scale > precision {
        return Err(Error::usage("a decimal has 1 to 38 digits, and no more after the point"));
    }
    Ok(Column::Decimal { precision: precision as u8, scale: scale as u8 })
}

impl Column {
    pub const STRING: Self = Self::String { length: usize::MAX, padded: false };

    pub fn is_nested(&self) -> bool {
        matches!(self, Self::Array(_) | Self::Map(..) | Self::Struct(_) | Self::Union(_))
    }

    /// Whether this type, or one inside it, passes `test`.
    pub fn holds(&self, test: fn(&Self) -> bool) -> bool {
        test(self)
            || match self {
                Self::Array(item) => item.holds(test),
                Self::Map(key, value) => key.holds(test) || value.holds(test),
                Self::Struct(fields) => fields.iter().any(|field| field.column.holds(test)),
                Self::Union(choices) => choices.iter().any(|choice| choice.holds(test)),
                _ => false,
            }
    }

    #[inline]
    pub fn shape(&self) -> Shape {
        match self {
            Self::Boolean => Shape::Boolean,
            Self::Integer(bits) => Shape::Integer(*bits),
            Self::Float => Shape::Float,
            Self::Double => Shape::Double,
            &Self::Decimal { precision, scale } => Shape::Decimal { precision, scale },
            Self::String { .. } => Shape::Text,
            Self::Binary => Shape::Bytes,
            Self::Date => Shape::Date,
            Self::Timestamp => Shape::Timestamp,
            Self::Array(item) => Shape::List(item.shape().into()),
            Self::Map(key, value) => Shape::Map(key.shape().into(), value.shape().into()),
            Self::Struct(fields) => Shape::Struct(shapes(fields)),
            Self::Union(_) => Shape::Any,
        }
    }
}

pub(crate) fn quoted_name(name: &str) -> String {
    format!("`{}`", name.replace('`', "``"))
}

/// The type as HiveQL spells it.
impl fmt::Display for Column {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Boolean => f.write_str("boolean"),
            Self::Integer(8) => f.write_str("tinyint"),
            Self::Integer(16) => f.write_str("smallint"),
            Self::Integer(32) => f.write_str("int"),
            Self::Integer(_) => f.write_str("bigint"),
            Self::Float => f.write_str("float"),
            Self::Double => f.write_str("double"),
            Self::Decimal { precision, scale } => write!(f, "decimal({precision},{scale})"),
            Self::String { length: usize::MAX, .. } => f.write_str("string"),
            Self::String { length, padded: true } => write!(f, "char({length})"),
            Self::String { length, padded: false } => write!(f, "varchar({length})"),
            Self::Binary => f.write_str("binary"),
            Self::Date => f.write_str("date"),
            Self::Timestamp => f.write_str("timestamp"),
            Self::Array(item) => write!(f, "array<{item}>"),
            Self::Map(key, value) => write!(f, "map<{key},{value}>"),
            Self::Struct(fields) => {
                let field = |it: &Field| format!("{}:{}", quoted_name(&it.name), it.column);
                write!(f, "struct<{}>", fields.iter().map(field).collect::<Vec<_>>().join(","))
            }
            Self::Union(choices) => {
                let choices: Vec<_> = choices.iter().map(Self::to_string).collect();
                write!(f, "uniontype<{}>", choices.join(","))
            }
        }
    }
}
