//! Avro's schemas, from JSON.

use std::collections::{HashMap, HashSet};

use seqmill_core::{Error, Result};
use seqmill_schema::extension::Unit;
use serde_json::Value;

pub(super) enum Schema {
    Null,
    Boolean,
    Int,
    Long,
    Float,
    Double,
    String,
    /// With their size, if that is fixed.
    Bytes(Option<usize>),
    Decimal {
        size: Option<usize>,
        precision: u8,
        scale: u8,
    },
    Time(Unit),
    Array(Box<Schema>),
    Map(Box<Schema>),
    /// Each choice has the name of its type.
    Union(Vec<(String, Schema)>),
    /// A place among the named types.
    Named(usize),
}

pub(super) enum Named {
    Record(Vec<(String, Schema)>),
    Enum(Vec<String>),
    Fixed(Schema),
}

/// The schema, and the types that it names. The JSON parser bounds the depth.
pub(super) fn parse(json: &str) -> Result<(Schema, Vec<(String, Named)>)> {
    let mut parser = Parser::default();
    let root = parser.schema(&serde_json::from_str(json).map_err(Error::usage)?, "")?;
    Ok((root, parser.named))
}

#[derive(Default)]
struct Parser {
    named: Vec<(String, Named)>,
    places: HashMap<String, usize>,
}

impl Parser {
    fn schema(&mut self, json: &Value, namespace: &str) -> Result<Schema> {
        if let Value::Array(choices) = json {
            let choices = choices.iter().map(|choice| self.choice(choice, namespace));
            return choices.collect::<Result<_>>().map(Schema::Union);
        }
        let logical = json["logicalType"].as_str().unwrap_or_default();
        Ok(match (type_name(json)?, logical.trim_start_matches("local-")) {
            ("null", _) => Schema::Null,
            ("boolean", _) => Schema::Boolean,
            ("int", "date") => Schema::Time(Unit::Days),
            ("int", _) => Schema::Int,
            ("long", "timestamp-millis") => Schema::Time(Unit::MILLIS),
            ("long", "timestamp-micros") => Schema::Time(Unit::MICROS),
            ("long", "timestamp-nanos") => Schema::Time(Unit::NANOS),
            ("long", _) => Schema::Long,
            ("float", _) => Schema::Float,
            ("double", _) => Schema::Double,
            ("string", _) => Schema::String,
            ("bytes", _) => binary(json, None),
            ("array", _) => Schema::Array(self.schema(&json["items"], namespace)?.into()),
            ("map", _) => Schema::Map(self.schema(&json["values"], namespace)?.into()),
            ("record" | "error" | "enum" | "fixed", _) if json.is_object() => {
                self.define(json, namespace)?
            }
            (name, _) => {
                let place = self.places.get(&full_name(name, namespace)).or(self.places.get(name));
                Schema::Named(*place.ok_or_else(|| lacks(&format!("the type '{name}'")))?)
            }
        })
    }

    fn choice(&mut self, json: &Value, namespace: &str) -> Result<(String, Schema)> {
        let name = type_name(json)?;
        Ok(match self.schema(json, namespace)? {
            Schema::Named(place) => (self.named[place].0.clone(), Schema::Named(place)),
            other => (name.to_owned(), other),
        })
    }

    fn define(&mut self, json: &Value, outer: &str) -> Result<Schema> {
        let name = full_name(text(&json["name"])?, json["namespace"].as_str().unwrap_or(outer));
        let namespace = name.rsplit_once('.').map_or("", |(namespace, _)| namespace);
        // A record's fields may name the record.
        let place = self.named.len();
        self.places.insert(name.clone(), place);
        self.named.push((name.clone(), Named::Record(Vec::new())));
        let list = |member| json[member].as_array().ok_or_else(|| lacks(member));
        self.named[place].1 = match type_name(json)? {
            "enum" => {
                let symbols = list("symbols")?.iter().map(|symbol| text(symbol).map(str::to_owned));
                Named::Enum(symbols.collect::<Result<_>>()?)
            }
            "fixed" => {
                let size = json["size"].as_u64().and_then(|size| size.try_into().ok());
                Named::Fixed(binary(json, Some(size.ok_or_else(|| lacks("a size"))?)))
            }
            _ => {
                let mut seen = HashSet::new();
                let fields = list("fields")?.iter().map(|field| match text(&field["name"])? {
                    name if seen.insert(name) => {
                        Ok((name.to_owned(), self.schema(&field["type"], namespace)?))
                    }
                    name => Err(Error::usage(format_args!("two fields are named '{name}'"))),
                });
                Named::Record(fields.collect::<Result<_>>()?)
            }
        };
        Ok(Schema::Named(place))
    }
}

/// As Avro's specification asks, a decimal that is badly declared is just bytes.
fn binary(json: &Value, size: Option<usize>) -> Schema {
    let small = |number: &Value| number.as_u64().and_then(|number| u8::try_from(number).ok());
    match (small(&json["precision"]), json.get("scale").map_or(Some(0), small)) {
        (Some(precision @ 1..), Some(scale))
            if json["logicalType"] == "decimal" && scale <= precision =>
        {
            Schema::Decimal { size, precision, scale }
        }
        _ => Schema::Bytes(size),
    }
}

fn type_name(json: &Value) -> Result<&str> {
    json.as_str().or(json["type"].as_str()).ok_or_else(|| lacks("a type"))
}

fn text(json: &Value) -> Result<&str> {
    json.as_str().filter(|name| !name.contains(char::is_control)).ok_or_else(|| lacks("a name"))
}

fn full_name(name: &str, namespace: &str) -> String {
    let is_full = namespace.is_empty() || name.contains('.');
    if is_full { name.to_owned() } else { format!("{namespace}.{name}") }
}

fn lacks(what: &str) -> Error {
    Error::usage(format_args!("the Avro schema lacks {what}"))
}
