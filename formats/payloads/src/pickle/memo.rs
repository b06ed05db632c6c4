//! The values that a pickle may refer to again, by number.

use std::collections::HashMap;

use crate::graph::Id;

/// A pickler numbers nearly every value, and does so in order, so those numbers are not kept.
#[derive(Default)]
pub(super) struct Memo {
    /// Python 2's cPickle counts from 1.
    first: usize,
    in_order: Vec<Id>,
    others: HashMap<usize, Id>,
}

impl Memo {
    pub fn get(&self, number: usize) -> Option<Id> {
        self.in_order
            .get(number.wrapping_sub(self.first))
            .or_else(|| self.others.get(&number))
            .copied()
    }

    pub fn put(&mut self, number: usize, id: Id) {
        if self.in_order.is_empty() {
            self.first = number;
        }
        let (place, count) = (number.wrapping_sub(self.first), self.in_order.len());
        if place < count {
            self.in_order[place] = id;
        } else if place == count && self.others.is_empty() {
            self.in_order.push(id);
        } else {
            self.others.insert(number, id);
        }
    }

    pub fn put_next(&mut self, id: Id) {
        self.put(self.in_order.len() + self.others.len(), id);
    }
}
