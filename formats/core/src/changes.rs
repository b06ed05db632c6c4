use std::collections::BTreeMap;
use std::fmt;

use crate::Printable;

/// How many values were changed in each column, because the user allowed it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Changes(BTreeMap<String, u64>);

impl Changes {
    /// The keys of JSON count as columns, and a file may have any number of them.
    const MOST_NAMES: usize = 10_000;

    /// Counts changed values of a column.
    pub fn add(&mut self, column: &str, count: u64) {
        let has_room = self.0.len() < Self::MOST_NAMES || self.0.contains_key(column);
        let column = if has_room { column } else { "(others)" };
        match self.0.get_mut(column) {
            Some(total) => *total += count,
            None if count > 0 => drop(self.0.insert(column.to_owned(), count)),
            None => {}
        }
    }

    /// Adds the counts of `other`.
    pub fn merge(&mut self, other: &Self) {
        other.iter().for_each(|(column, count)| self.add(column, count));
    }

    /// The columns with changed values, in name order, and their counts.
    pub fn iter(&self) -> impl Iterator<Item = (&str, u64)> {
        self.0.iter().map(|(column, &count)| (column.as_str(), count))
    }

    /// Whether nothing was changed.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl fmt::Display for Changes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counts =
            self.iter().map(|(column, count)| format!("{count} in {}", Printable::new(column)));
        write!(f, "changed values: {}", counts.collect::<Vec<_>>().join(", "))
    }
}
