use memchr::{memchr_iter, memchr2, memmem};
use seqmill_core::{Classes, Error, Limits, Record, Result};
use seqmill_schema::Type;
use seqmill_writable::{Bytes, Class, Framing, Text, VInt, VLong, Writable, java, vint};

use super::typed_bytes::{self as code, TypedBytes};
use crate::{PipeSettings, Protocol};

/// BytesWritable and its subclasses.
const BINARY: [&str; 3] = [Bytes::CLASS, TypedBytes::CLASS, "org.apache.hadoop.hive.ql.io.HiveKey"];

/// Writes records as a command reads them.
pub(crate) struct Encoder {
    sides: [Side; 2],
    between: Vec<u8>,
    ends_line: bool,
    /// How many fields a key may have.
    key_fields: usize,
    is_checked: bool,
    limits: Limits,
}

/// What becomes of a serialized key or value.
enum Side {
    Omitted,
    Same,
    /// It loses its length field.
    Payload(Framing),
    /// Java's `toString`.
    Printed(Type),
    /// It gains a length field.
    Framed,
    /// It gains a type code.
    Coded(u8),
    String,
    /// A vint becomes a number of this code and size.
    Widened(u8, usize),
    /// It gains a type code, a length and these bytes, which name its class.
    Wrapped(Vec<u8>),
}

impl Encoder {
    pub fn new(
        pipe: &PipeSettings,
        classes: &Classes,
        omits_key: bool,
        limits: &Limits,
    ) -> Result<Self> {
        let [key, value] = [&classes.key, &classes.value].map(|name| Class::full_name(name));
        let sides = match pipe.input {
            Protocol::Text if omits_key => [Side::Omitted, Side::text(value)?],
            Protocol::Text => [Side::text(key)?, Side::text(value)?],
            Protocol::KeyOnlyText => [Side::text(key)?, Side::Omitted],
            Protocol::RawBytes => [Side::raw(key), Side::raw(value)],
            Protocol::TypedBytes => [Side::typed(key)?, Side::typed(value)?],
        };
        let has_separator = pipe.input == Protocol::Text && !omits_key;
        Ok(Self {
            sides,
            between: if has_separator { pipe.input_separator.clone() } else { Vec::new() },
            ends_line: matches!(pipe.input, Protocol::Text | Protocol::KeyOnlyText),
            key_fields: pipe.key_fields,
            is_checked: false,
            limits: *limits,
        })
    }

    /// With `is_checked`, refuses records that a command could not tell apart as lines.
    pub fn checked(self, is_checked: bool) -> Self {
        Self { is_checked: is_checked && self.ends_line, ..self }
    }

    #[inline]
    pub fn write(&self, record: Record<'_>, out: &mut Vec<u8>) -> Result<()> {
        let start = out.len();
        self.sides[0].write(record.key, &self.limits, out)?;
        let key_length = out.len() - start;
        self.between.iter().for_each(|&byte| out.push(byte));
        self.sides[1].write(record.value, &self.limits, out)?;
        if self.is_checked {
            self.check(&out[start..], key_length)?;
        }
        if self.ends_line {
            out.push(b'\n');
        }
        Ok(())
    }

    fn check(&self, line: &[u8], key_length: usize) -> Result<()> {
        let separators = || match &self.between[..] {
            [] => 0,
            &[byte] => memchr_iter(byte, &line[..key_length]).count(),
            separator => memmem::find_iter(&line[..key_length], separator).count(),
        };
        let fault = match memchr2(b'\n', b'\r', line) {
            Some(_) => "holds a line break, so the command would read two records",
            None if separators() >= self.key_fields => {
                "has the separator in its key, so the fields would shift"
            }
            None => return Ok(()),
        };
        let start = String::from_utf8_lossy(&line[..line.len().min(60)]);
        Err(Error::invalid(format_args!("the record '{start}' {fault}"))
            .with_remedy("io=rawbytes", "passes any bytes")
            .with_remedy("allow_separators", "passes it as it is"))
    }
}

impl Side {
    fn text(class: &str) -> Result<Self> {
        match class {
            Text::CLASS => Ok(Self::Payload(Framing::VInt)),
            _ if BINARY.contains(&class) => Ok(Self::Payload(Framing::I32)),
            _ => Type::for_class(class).map(Self::Printed).ok_or_else(|| no_form(class, "text")),
        }
    }

    fn raw(class: &str) -> Self {
        if BINARY.contains(&class) { Self::Same } else { Self::Framed }
    }

    fn typed(class: &str) -> Result<Self> {
        Ok(match class {
            TypedBytes::CLASS => Self::Payload(Framing::I32),
            _ if BINARY.contains(&class) => Self::Coded(code::BYTES),
            i8::CLASS => Self::Coded(code::BYTE),
            bool::CLASS => Self::Coded(code::BOOLEAN),
            i32::CLASS => Self::Coded(code::INT),
            i64::CLASS => Self::Coded(code::LONG),
            f32::CLASS => Self::Coded(code::FLOAT),
            f64::CLASS => Self::Coded(code::DOUBLE),
            VInt::CLASS => Self::Widened(code::INT, 4),
            VLong::CLASS => Self::Widened(code::LONG, 8),
            Text::CLASS => Self::String,
            "org.apache.hadoop.io.MapWritable" | "org.apache.hadoop.io.SortedMapWritable" => {
                return Err(no_form(class, "typed bytes"));
            }
            _ => {
                let mut name = Vec::new();
                Framing::I32.write(&mut name, class.as_bytes());
                Self::Wrapped(name)
            }
        })
    }

    #[inline(always)]
    fn write(&self, mut serialized: &[u8], limits: &Limits, out: &mut Vec<u8>) -> Result<()> {
        match self {
            Self::Omitted => {}
            Self::Same => out.extend_from_slice(serialized),
            Self::Payload(framing) => out.extend_from_slice(framing.payload(serialized)?),
            Self::Printed(class) => class.write_text(serialized, limits, out)?,
            Self::Framed => Framing::I32.write(out, serialized),
            Self::Coded(code) => {
                out.push(*code);
                out.extend_from_slice(serialized);
            }
            Self::String => {
                out.extend([code::STRING, 0, 0, 0, 0]);
                let start = out.len();
                java::print_utf8(out, Framing::VInt.payload(serialized)?);
                let length = (out.len() - start) as u32;
                out[start - 4..start].copy_from_slice(&length.to_be_bytes());
            }
            Self::Widened(code, size) => {
                out.push(*code);
                out.extend_from_slice(&vint::read(&mut serialized)?.to_be_bytes()[8 - size..]);
            }
            Self::Wrapped(name) => {
                out.push(code::WRITABLE);
                out.extend(((name.len() + serialized.len()) as u32).to_be_bytes());
                out.extend_from_slice(name);
                out.extend_from_slice(serialized);
            }
        }
        Ok(())
    }
}

fn no_form(class: &str, form: &str) -> Error {
    Error::invalid(format!("the class {class} cannot be passed to a command as {form}"))
        .with_remedy("io=rawbytes", "passes its serialized bytes")
}
