//! Python's pickles as data. Nothing is imported or called: a call becomes a value that names it.

mod calls;
mod literal;
mod machine;
mod memo;
mod numpy;

use seqmill_core::{Error, Result};
use seqmill_schema::extension::Reader;
use seqmill_schema::{Decoder, Group, Input, Shape, Visitor};
use seqmill_writable::Framing;

use crate::java;

pub(crate) const READER: Reader = Reader {
    read: |input, visitor| {
        let (graph, root) = machine::run(input)?;
        graph.visit(root, input, visitor)
    },
    shape: || Shape::Any,
};

/// A value of PySpark's `saveAsPickleFile`: a BytesWritable that holds a Java array of pickles,
/// each of which is a list of rows.
pub(crate) struct PickleFile;

impl Decoder for PickleFile {
    fn shape(&self) -> Shape {
        Shape::list(Shape::Any)
    }

    fn read(&self, input: &mut Input<'_>, visitor: &mut dyn Visitor) -> Result<()> {
        let misfit = || Error::damaged("expected a serialized array of pickles");
        let payload = input.framed(Framing::I32)?;
        input.within(payload, |input| {
            let (array, root) = java::parse(input)?;
            let pickles = array.items(root).ok_or_else(misfit)?;
            input.group(Group::List, visitor, |input, rows| {
                pickles.iter().try_for_each(|&id| {
                    let pickle = array.bytes(id).ok_or_else(misfit)?;
                    // The array may refer to one pickle any number of times.
                    input.expand(pickle.len())?;
                    input.within(pickle, |input| read_batch(input, rows))
                })
            })
        })
    }

    fn holds_rows(&self) -> bool {
        true
    }
}

fn read_batch(input: &mut Input<'_>, rows: &mut dyn Visitor) -> Result<()> {
    let (graph, root) = machine::run(input)?;
    let batch = graph.items(root).ok_or_else(|| Error::damaged("a pickle is no list of rows"))?;
    batch.iter().try_for_each(|&row| graph.visit(row, input, rows))
}
