//! Nutch's Metadata: names, each with its values.

use seqmill_core::Result;
use seqmill_schema::{Group, Input, Shape, Visitor};

use super::Strings;
use super::print_string;

pub(super) fn shape() -> Shape {
    Shape::map(Shape::Text, Shape::list(Shape::Text))
}

/// How one version stores it.
#[derive(Clone, Copy)]
pub(super) struct Metadata {
    pub string: Strings,
    /// At first each name had one value, and no count.
    pub has_counts: bool,
}

impl Metadata {
    fn values(self, input: &mut Input<'_>) -> Result<usize> {
        if self.has_counts { input.int_count() } else { Ok(1) }
    }

    pub fn read(self, input: &mut Input<'_>, visitor: &mut dyn Visitor) -> Result<()> {
        let count = input.int_count()?;
        input.items(Group::Map, count, visitor, |input, entries| {
            self.string.read(input, entries)?;
            let count = self.values(input)?;
            input
                .items(Group::List, count, entries, |input, values| self.string.read(input, values))
        })
    }

    /// Prints the name again for each value, with `equals` after it.
    pub fn print(
        self,
        [between, equals]: [&str; 2],
        input: &mut Input<'_>,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let (mut name, mut separator) = (Vec::new(), "");
        for _ in 0..input.int_count()? {
            name.clear();
            print_string("", self.string, input, &mut name)?;
            for _ in 0..self.values(input)? {
                input.expand(name.len())?;
                out.extend_from_slice(std::mem::replace(&mut separator, between).as_bytes());
                out.extend_from_slice(&name);
                print_string(equals, self.string, input, out)?;
            }
        }
        Ok(())
    }
}
