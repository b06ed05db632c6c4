//! JSON that is stored as text.

use seqmill_core::{Error, Result};

use crate::decoder::Reader;
use crate::{Input, Shape, Visitor, json};

pub(crate) const READER: Reader = Reader { read, shape: || Shape::Any };

fn read(input: &mut Input<'_>, visitor: &mut dyn Visitor) -> Result<()> {
    let text = json::value(std::mem::take(&mut input.bytes));
    json::visit_within(text.map_err(|error| Error::damaged(error.message()))?, input, visitor)
}
