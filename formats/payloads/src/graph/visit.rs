//! Gives a visitor a node and all that it refers to.

use seqmill_core::Result;
use seqmill_schema::{Group, Input, Scalar, Visitor};

use super::store::Slot;
use super::{Graph, Holds, Id};
use crate::java::visit_packed;
use crate::visit::ITEM_SIZE;

impl Graph<'_> {
    pub fn visit(&self, id: Id, input: &mut Input<'_>, visitor: &mut dyn Visitor) -> Result<()> {
        self.visit_inside(&mut Vec::new(), id, input, visitor)
    }

    /// `open` has the nodes that hold this one.
    fn visit_inside(
        &self,
        open: &mut Vec<Id>,
        id: Id,
        input: &mut Input<'_>,
        visitor: &mut dyn Visitor,
    ) -> Result<()> {
        let slot = self.get(id);
        input.expand(ITEM_SIZE + self.size_of(slot))?;
        if let Some(value) = self.scalar_of(slot) {
            return visitor.scalar(value);
        } else if open.contains(&id) {
            let dots = Scalar::Text(b"...");
            return visitor.group(Group::Tagged("cycle"), &mut |value| value.scalar(dots));
        }
        open.push(id);
        match slot {
            Slot::Packed(letter, span) => visit_packed(letter, self.bytes_of(span), visitor),
            Slot::Same(inner) => {
                input.nested(|input| self.visit_inside(open, inner, input, visitor))
            }
            Slot::Tagged(class, contents) => {
                let group = Group::Tagged(self.name(class, input)?);
                input.group(group, visitor, |input, value| {
                    self.visit_inside(open, contents, input, value)
                })
            }
            _ => self.visit_members(open, slot, input, visitor),
        }?;
        open.pop();
        Ok(())
    }

    fn visit_members(
        &self,
        open: &mut Vec<Id>,
        slot: Slot,
        input: &mut Input<'_>,
        visitor: &mut dyn Visitor,
    ) -> Result<()> {
        let (holds, ids) = self.members_of(slot).expect("any other node has been visited");
        let group = match holds {
            Holds::Items => Group::List,
            Holds::Entries => Group::Map,
            Holds::Fields => Group::Struct,
        };
        input.group(group, visitor, |input, members| {
            ids.iter().enumerate().try_for_each(|(place, &id)| match holds {
                Holds::Fields if place % 2 == 0 => {
                    self.name(id, input).map(|name| members.name(name))
                }
                _ => self.visit_inside(open, id, input, members),
            })
        })
    }

    fn name(&self, id: Id, input: &mut Input<'_>) -> Result<&str> {
        let name = self.text(id).unwrap_or_default();
        input.expand(name.len()).map(|()| name)
    }
}
