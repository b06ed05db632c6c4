//! HBase's Result, as its Export job writes it: a Writable up to 0.94, and protobuf since.

use seqmill_core::{Error, Result};
use seqmill_schema::extension::{Entry, Reader};
use seqmill_schema::{Group, Input, Scalar, Shape, Visitor};
use seqmill_writable::Framing;

use crate::wire::{Wire, next_field};

pub(super) fn entries() -> Vec<Entry> {
    let result = Reader { read: read_result, shape: || Shape::list(cell_shape()) };
    let cell = Reader { read: read_key_value, shape: cell_shape };
    vec![
        Entry::reader("hbaseresult", "org.apache.hadoop.hbase.client.Result", result),
        Entry::reader("hbasecell", "org.apache.hadoop.hbase.KeyValue", cell),
    ]
}

fn cell_shape() -> Shape {
    Shape::fields([
        ("row", Shape::Bytes),
        ("family", Shape::Bytes),
        ("qualifier", Shape::Bytes),
        ("time", Shape::Integer(64)),
        ("type", Shape::Text),
        ("value", Shape::Bytes),
        ("tags", Shape::Bytes),
    ])
}

#[derive(Default)]
struct Cell<'a> {
    row: &'a [u8],
    family: &'a [u8],
    qualifier: &'a [u8],
    time: i64,
    code: u64,
    value: &'a [u8],
    tags: &'a [u8],
}

fn read_result(input: &mut Input<'_>, visitor: &mut dyn Visitor) -> Result<()> {
    // The old form starts with an int length, and protobuf with a varint one.
    let is_old = Framing::I32.payload(input.bytes).is_ok() && !is_delimited(input.clone());
    let payload = if is_old { input.framed(Framing::I32)? } else { input.delimited()? };
    input.within(payload, |input| {
        input.group(Group::List, visitor, |input, cells| {
            while !input.bytes.is_empty() {
                if is_old {
                    read_key_value(input, cells)?;
                } else if let Some((1, Wire::Delimited(cell))) = next_field(input)? {
                    input.within(cell, |input| Cell::from_protobuf(input)?.visit(cells))?;
                }
            }
            Ok(())
        })
    })
}

fn is_delimited(mut input: Input<'_>) -> bool {
    input.delimited().is_ok() && input.bytes.is_empty()
}

fn read_key_value(input: &mut Input<'_>, visitor: &mut dyn Visitor) -> Result<()> {
    let stored = input.framed(Framing::I32)?;
    input.within(stored, |input| Cell::from_key_value(input)?.visit(visitor))
}

impl<'a> Cell<'a> {
    fn from_key_value(input: &mut Input<'a>) -> Result<Self> {
        const TIME_AND_TYPE: usize = 9;
        let (key_size, value_size) = (input.int_count()?, input.int_count()?);
        let row = input.framed(Framing::U16)?;
        let family = input.byte().and_then(|size| input.take(size.into()))?;
        let qualifier_size = key_size
            .checked_sub(2 + row.len() + 1 + family.len() + TIME_AND_TYPE)
            .ok_or_else(|| Error::damaged("a cell's key is shorter than its parts"))?;
        Ok(Self {
            row,
            family,
            qualifier: input.take(qualifier_size)?,
            time: input.long()?,
            code: input.byte()?.into(),
            value: input.take(value_size)?,
            tags: if input.bytes.is_empty() { &[] } else { input.framed(Framing::U16)? },
        })
    }

    fn from_protobuf(input: &mut Input<'a>) -> Result<Self> {
        let mut cell = Self::default();
        while let Some(field) = next_field(input)? {
            match field {
                (1, Wire::Delimited(row)) => cell.row = row,
                (2, Wire::Delimited(family)) => cell.family = family,
                (3, Wire::Delimited(qualifier)) => cell.qualifier = qualifier,
                (4, Wire::Varint(time)) => cell.time = time as i64,
                (5, Wire::Varint(code)) => cell.code = code,
                (6, Wire::Delimited(value)) => cell.value = value,
                (7, Wire::Delimited(tags)) => cell.tags = tags,
                (number, _) => return Err(Error::damaged(format!("a cell has no field {number}"))),
            }
        }
        Ok(cell)
    }

    fn visit(&self, visitor: &mut dyn Visitor) -> Result<()> {
        let name = match self.code {
            0 => "Minimum",
            4 => "Put",
            8 => "Delete",
            10 => "DeleteFamilyVersion",
            12 => "DeleteColumn",
            14 => "DeleteFamily",
            255 => "Maximum",
            code => return Err(Error::damaged(format!("HBase has no cell type {code}"))),
        };
        let binary = |fields: &mut dyn Visitor, name, bytes| {
            fields.name(name);
            fields.escaped(bytes)
        };
        visitor.group(Group::Struct, &mut |fields| {
            binary(fields, "row", self.row)?;
            binary(fields, "family", self.family)?;
            binary(fields, "qualifier", self.qualifier)?;
            fields.field("time", Scalar::Integer(self.time))?;
            fields.field("type", Scalar::Text(name.as_bytes()))?;
            binary(fields, "value", self.value)?;
            binary(fields, "tags", self.tags)
        })
    }
}
