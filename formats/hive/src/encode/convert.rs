//! From a value as Parquet, CSV or JSON gives it to a value of a column's type.

use base64::Engine;
use seqmill_core::{Error, Result};
use seqmill_schema::{Scalar, json};

use super::value::Value;
use crate::column::{Column, Field};
use crate::literal::{self, BASE64};
use crate::misfit::{Fit, Misfits, described, excerpt, expected};

pub(super) fn convert(value: Value, column: &Column, misfits: &mut Misfits) -> Result<Value> {
    let value = match value {
        Value::Text(text) if column.is_nested() => from_json(&text, column)?,
        Value::Tagged(_, inner) if !matches!(column, Column::Union(_)) => {
            return convert(*inner, column, misfits);
        }
        value => value,
    };
    Ok(match (column, value) {
        (_, Value::Null) => Value::Null,
        (Column::Array(item), Value::List(items)) => Value::List(
            items.into_iter().map(|it| convert(it, item, misfits)).collect::<Result<_>>()?,
        ),
        (Column::Map(key, item), value) => {
            let members = entries(value, column)?.into_iter().flatten();
            let members = members.zip([key, item].into_iter().cycle());
            Value::Map(members.map(|(it, to)| convert(it, to, misfits)).collect::<Result<_>>()?)
        }
        (Column::Struct(fields), value) => to_struct(entries(value, column)?, fields, misfits)?,
        (Column::Union(choices), value) => {
            let [[Value::Text(tag), inner]] = &entries(value, column)?[..] else {
                return Err(misshapen(column));
            };
            let tag = str::from_utf8(tag).ok().and_then(|tag| tag.parse::<usize>().ok());
            let tag = tag.filter(|&tag| tag < choices.len()).ok_or_else(|| misshapen(column))?;
            Value::Tagged(tag.to_string(), convert(inner.clone(), &choices[tag], misfits)?.into())
        }
        // This is how JSON holds text that is not UTF-8.
        (Column::String { .. }, value @ (Value::Struct(_) | Value::Map(_))) => {
            match &entries(value, column)?[..] {
                [[Value::Text(key), Value::Text(encoded)]] if key == b"base64" => {
                    let text = BASE64.decode(encoded).map_err(|_| misshapen(column))?;
                    primitive(Value::Text(text), column, misfits)?
                }
                _ => return Err(misshapen(column)),
            }
        }
        (Column::Array(_), _) | (_, Value::List(_) | Value::Map(_) | Value::Struct(_)) => {
            return Err(misshapen(column));
        }
        (_, value) => primitive(value, column, misfits)?,
    })
}

fn misshapen(column: &Column) -> Error {
    Error::invalid(format_args!("expected {}, found a value of another shape", described(column)))
}

/// The outermost array or object of a text. Its members stay text until their types are known.
fn from_json(text: &[u8], column: &Column) -> Result<Value> {
    let member = |json: &[u8]| match json::string(json) {
        Some(plain) => Value::Text(plain.into_owned().into_bytes()),
        None if json == b"null" => Value::Null,
        None => Value::Text(json.to_vec()),
    };
    let members =
        |opening| Some(json::members(text, opening).ok()?.into_iter().map(member).collect());
    let value = members(b'[').map(Value::List).or_else(|| members(b'{').map(Value::Map));
    let value = value.or(text.is_empty().then_some(Value::Null));
    value.ok_or_else(|| Error::invalid(expected(column, text)))
}

/// The keys and values of a map, of a struct, or of a list of pairs.
fn entries(value: Value, column: &Column) -> Result<Vec<[Value; 2]>> {
    let named = |(name, value): (String, Value)| [Value::Text(name.into_bytes()), value];
    let pair = |item| {
        let item = if let Value::Text(text) = item { from_json(&text, column)? } else { item };
        let Value::List(pair) = item else { return Err(misshapen(column)) };
        pair.try_into().map_err(|_| misshapen(column))
    };
    match value {
        Value::Struct(fields) => Ok(fields.into_iter().map(named).collect()),
        Value::Tagged(tag, inner) => Ok(vec![named((tag, *inner))]),
        Value::List(items) => items.into_iter().map(pair).collect(),
        Value::Map(members) => {
            let mut members = members.into_iter();
            Ok(std::iter::from_fn(|| Some([members.next()?, members.next()?])).collect())
        }
        _ => Err(misshapen(column)),
    }
}

fn to_struct(entries: Vec<[Value; 2]>, fields: &[Field], misfits: &mut Misfits) -> Result<Value> {
    let mut values: Vec<_> = fields.iter().map(|field| (field.name.clone(), Value::Null)).collect();
    for [key, value] in entries {
        let mut name = Vec::new();
        key.print(&mut name);
        let place = fields.iter().position(|it| it.is_named(&String::from_utf8_lossy(&name)));
        match place.filter(|&place| values[place].1 == Value::Null) {
            Some(place) => {
                values[place].1 = convert(value, &fields[place].column, misfits)
                    .map_err(|error| error.context(format_args!("field {}", fields[place].name)))?;
            }
            None => {
                misfits.allow(|| format!("the struct has no place for '{}'", excerpt(&name)))?
            }
        }
    }
    Ok(Value::Struct(values))
}

/// A value of another type is spelled out and read again.
fn primitive(value: Value, column: &Column, misfits: &mut Misfits) -> Result<Value> {
    let mut text = Vec::new();
    match (&value, column) {
        (Value::Bytes(_), Column::Binary) => return Ok(value),
        (Value::Text(encoded), Column::Binary) => {
            let bytes = BASE64.decode(encoded).map(Value::Bytes);
            return bytes.map_err(|_| Error::invalid(expected(column, encoded)));
        }
        (&Value::Float(bits), Column::Double) => {
            return Ok(Scalar::Double(f32::from_bits(bits).into()).into());
        }
        // An integer has no exponent.
        (&Value::Float(bits), Column::Integer(_)) => {
            text.extend(f32::from_bits(bits).to_string().bytes())
        }
        (&Value::Double(bits), Column::Integer(_)) => {
            text.extend(f64::from_bits(bits).to_string().bytes())
        }
        _ => value.print(&mut text),
    }
    let respelled = respell(&text, column);
    let (converted, is_whole) = match literal::read(column, respelled.as_deref().unwrap_or(&text)) {
        Fit::Exact(scalar) | Fit::Disputed(scalar) => (scalar.into(), keeps_digits(&value, scalar)),
        Fit::Lossy(scalar) => (scalar.into(), false),
    };
    if !is_whole {
        misfits.allow(|| expected(column, &text))?;
    }
    Ok(converted)
}

/// Hive's spelling of what other programs write in a way of their own.
fn respell(text: &[u8], column: &Column) -> Option<Vec<u8>> {
    let trimmed = text.trim_ascii();
    let is = |spelling: &str| trimmed.eq_ignore_ascii_case(spelling.as_bytes());
    Some(match column {
        Column::String { .. } | Column::Binary => return None,
        Column::Float | Column::Double if is("nan") => b"NaN".to_vec(),
        Column::Float | Column::Double if is("inf") => b"Infinity".to_vec(),
        Column::Float | Column::Double if is("-inf") => b"-Infinity".to_vec(),
        Column::Timestamp if !trimmed.is_empty() && !trimmed.contains(&b':') => {
            [trimmed, b" 00:00:00"].concat()
        }
        Column::Timestamp => trimmed.strip_suffix(b"Z").unwrap_or(trimmed).to_vec(),
        _ => trimmed.to_vec(),
    })
}

/// Whether a number that has become a float still has all the digits that it had.
fn keeps_digits(before: &Value, after: Scalar<'_>) -> bool {
    match (before, after) {
        (&Value::Integer(number), Scalar::Float(float)) => float as i128 == number.into(),
        (&Value::Integer(number), Scalar::Double(double)) => double as i128 == number.into(),
        (&Value::Double(bits), Scalar::Float(float)) => {
            let double = f64::from_bits(bits);
            double.is_nan() || double == f64::from(float) || float.to_string().parse() == Ok(double)
        }
        _ => true,
    }
}
