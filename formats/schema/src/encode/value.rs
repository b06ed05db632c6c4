//! From values to serialized bytes.

use seqmill_core::{Error, Limits, Result};
use seqmill_writable::{Framing, Writable, vint};

use super::given::{Encodable, Origin};
use super::{unwritable, write_choice, write_framed};
use crate::primitive::{NULL_LENGTH, Primitive};
use crate::types::{Kind, as_mismatch};
use crate::value::Ignore;
use crate::{Scalar, Shape, Type};

impl Type {
    /// Appends the serialized form of `value`, which is [cast](Encodable::cast) unless a program gave
    /// it. A struct takes its fields by name or in order, and a map also takes a list of pairs.
    ///
    /// A file's binary data that is given another type is taken to be serialized already.
    #[inline]
    pub fn encode(&self, value: &impl Encodable, out: &mut Vec<u8>) -> Result<()> {
        let is_serialized = value.origin() == Origin::Typed
            && value.with_scalar(|it| matches!(it, Scalar::Bytes(_)).then_some(())).is_some()
            && !matches!(self.shape(), Shape::Bytes | Shape::Text);
        if !is_serialized {
            return encode(&self.kind, value, out);
        }
        let (start, stored) = match self.kind {
            Kind::Inside(framing, _) => (out.len(), Primitive::Bytes(framing)),
            _ => (out.len(), Primitive::Raw),
        };
        encode(&Kind::Primitive(stored), value, out)?;
        self.read_whole(&out[start..], &Limits::default(), &mut Ignore).map_err(as_mismatch)
    }
}

#[cold]
fn misfit(expected: &str, found: &impl Encodable) -> Error {
    Error::invalid(format_args!("expected {expected}, found {}", found.describe()))
}

pub(super) fn encode<V: Encodable>(kind: &Kind, value: &V, out: &mut Vec<u8>) -> Result<()> {
    let has_parts = match kind {
        Kind::Choice(..) => value.json().is_none() && kind.shape() != Shape::Text,
        _ => matches!(kind, Kind::Struct(_) | Kind::Row(_) | Kind::Array(..) | Kind::Map(..)),
    };
    if has_parts && let Some(encoded) = value.with_parsed(|json| encode(kind, &json, out)) {
        return encoded;
    }
    match kind {
        Kind::Primitive(primitive) => primitive
            .try_encode_value(value, out)
            .ok_or_else(|| misfit(&primitive.expected_of(value), value)),
        Kind::Struct(fields) | Kind::Row(fields) => encode_struct(fields, value, out),
        Kind::Array(count, item) => {
            let items = value.items().ok_or_else(|| misfit("a list", value))?;
            count.write(items.len(), out)?;
            items.iter().try_for_each(|each| encode(item, each, out))
        }
        Kind::Map(count, sides) => {
            let entries = value.pairs().ok_or_else(|| misfit("a map", value))?;
            count.write(entries.len(), out)?;
            (entries.iter().flatten().zip(sides.iter().cycle()))
                .try_for_each(|(each, side)| encode(side, each, out))
        }
        Kind::Optional { null_flag, value: inner } => {
            let is_null = value.is_null();
            out.push((is_null == *null_flag).into());
            if is_null { Ok(()) } else { encode(inner, value, out) }
        }
        Kind::Inside(framing, inner) => {
            let mut payload = Vec::new();
            // A format that cannot be written, such as JSON, may stand in a file's text as it is.
            let is_stored = matches!(**inner, Kind::Class(_)) && value.origin() != Origin::Program;
            if !is_stored || value.with_text(|text| payload.extend(text)).is_none() {
                encode(inner, value, &mut payload)?;
            }
            write_framed(*framing, &payload, out)
                .ok_or_else(|| Error::invalid("a value is too long"))
        }
        Kind::Reverse(inner) => encode(inner, value, out),
        Kind::Choice(choices, _) => {
            let entries = value.entries();
            let (name, contents) = match entries.as_deref() {
                Some([[name, contents]]) => (name, Some(contents)),
                _ => (value, None),
            };
            match (write_choice(choices, &name_of(name)?, out)?, contents) {
                (Some(kind), Some(contents)) => encode(kind, contents, out),
                (None, None) => Ok(()),
                _ => Err(misfit("the form that the type gives this name", value)),
            }
        }
        _ => Err(unwritable()),
    }
}

fn name_of(value: &impl Encodable) -> Result<Vec<u8>> {
    value.with_text(<[u8]>::to_vec).ok_or_else(|| misfit("a name", value))
}

fn encode_struct<V: Encodable>(
    fields: &[(String, Kind)],
    value: &V,
    out: &mut Vec<u8>,
) -> Result<()> {
    let mut values: Vec<Option<V>> = fields.iter().map(|_| None).collect();
    if let Some(entries) = value.entries() {
        for [key, each] in entries {
            let name = name_of(&key)?;
            let index = fields.iter().position(|(known, _)| known.as_bytes() == name);
            let index = index.ok_or_else(|| misfit("the name of a field", &key))?;
            if values[index].replace(each).is_some() {
                return Err(Error::invalid(format_args!(
                    "field {} is given twice",
                    fields[index].0
                )));
            }
        }
    } else {
        let items = value.items().filter(|items| items.len() == fields.len());
        let items = items.ok_or_else(|| misfit(&format!("{} fields", fields.len()), value))?;
        values = items.into_iter().map(Some).collect();
    }
    fields.iter().zip(values).try_for_each(|((name, kind), each)| match (each, kind) {
        (Some(each), _) => {
            encode(kind, &each, out).map_err(|error| error.context(format_args!("field {name}")))
        }
        (None, Kind::Optional { null_flag, .. }) => {
            out.push((*null_flag).into());
            Ok(())
        }
        (None, Kind::Primitive(Primitive::Null)) => Ok(()),
        (None, _) => Err(Error::invalid(format_args!("field {name} is missing"))),
    })
}

impl Primitive {
    #[inline]
    fn try_encode_value(self, value: &impl Encodable, out: &mut Vec<u8>) -> Option<()> {
        // JSON spells a digest, and bytes of unknown meaning, in hex.
        let is_own_text = self == Self::Escaped
            || (matches!(self, Self::Fixed(_) | Self::Raw) && value.json().is_some());
        match value.origin() {
            Origin::Program => value.with_scalar(|scalar| self.try_encode_scalar(scalar, out)),
            _ if is_own_text && let Some(done) = value.with_text(|it| self.try_encode(it, out)) => {
                done
            }
            _ => value.cast(&self.shape(), |scalar| self.try_encode_scalar(scalar, out)),
        }
    }

    #[inline]
    pub(super) fn try_encode_scalar(self, value: Scalar<'_>, out: &mut Vec<u8>) -> Option<()> {
        match (self, value) {
            (Self::Null, Scalar::Null) => {}
            (Self::Text(Framing::I32), Scalar::Null) => out.extend(NULL_LENGTH),
            (Self::Boolean, Scalar::Boolean(truth)) => out.push(truth.into()),
            (Self::Text(_) | Self::JavaString { .. } | Self::Char, Scalar::Text(text)) => {
                self.try_encode(text, out)?;
            }
            (Self::Text(framing) | Self::Bytes(framing), Scalar::Bytes(bytes)) => {
                write_framed(framing, bytes, out)?;
            }
            (Self::Fixed(size), Scalar::Bytes(bytes)) if bytes.len() == size => out.extend(bytes),
            (Self::Raw, Scalar::Bytes(bytes)) => out.extend(bytes),
            (Self::Float, Scalar::Double(wide)) => {
                Some(wide as f32)
                    .filter(|narrow| narrow.is_finite() == wide.is_finite())?
                    .write(out);
            }
            (Self::Float, Scalar::Float(number)) => out.extend(number.to_be_bytes()),
            (Self::Double, Scalar::Double(number)) => out.extend(number.to_be_bytes()),
            (_, Scalar::Integer(number)) => self.try_encode_integer(number.into(), out)?,
            (_, Scalar::Decimal { unscaled, scale: 0 }) => {
                self.try_encode_integer(unscaled, out)?
            }
            _ => return None,
        }
        Some(())
    }

    #[inline]
    fn try_encode_integer(self, number: i128, out: &mut Vec<u8>) -> Option<()> {
        let last = |size: u8, out: &mut Vec<u8>| {
            out.extend_from_slice(&number.to_be_bytes()[usize::from(16 - size)..])
        };
        match self {
            Self::Float if number as f32 as i128 == number => (number as f32).write(out),
            Self::Double if number as f64 as i128 == number => (number as f64).write(out),
            Self::Signed(size) if matches!(number >> (8 * size - 1), 0 | -1) => last(size, out),
            Self::Unsigned(size) if number >> (8 * size) == 0 => last(size, out),
            Self::VInt => vint::write(out, i32::try_from(number).ok()?.into()),
            Self::VLong => vint::write(out, number.try_into().ok()?),
            _ => return None,
        }
        Some(())
    }

    fn expected_of(self, value: &impl Encodable) -> String {
        match self {
            Self::Bytes(_) if value.origin() == Origin::Spelled => "bytes in base64".into(),
            Self::Bytes(_) | Self::Raw if value.json().is_none() => "bytes".into(),
            Self::Fixed(size) if value.json().is_none() => format!("{size} bytes"),
            _ => self.expected_text(),
        }
    }
}
