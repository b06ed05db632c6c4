//! Scanning files that may be damaged.

use std::sync::Arc;

use seqmill_core::{Error, ErrorKind, Result};

use super::{Collect, Delivery, Item, Step, Tracked};
use crate::{DataFile, Dataset, Holds, Salvaged, Source, Summary};

impl Dataset {
    /// Gives every intact record of a file, at most `most`, and adds them to `scanned`.
    pub(super) fn salvage_file<S: Step>(
        &self,
        file: &DataFile,
        most: u64,
        step_for: &impl Fn(&Source) -> Result<S>,
        collect: &mut Collect<'_, S::Part>,
        scanned: &mut Summary,
    ) -> Result<()> {
        let lose = |error: Error| self.lose(error.in_file(&file.info.path));
        let (mut tracked, mut current, mut seen, mut kept) = (Tracked::default(), None, 0, 0);
        let salvaged = file.format.salvage(&self.input(file), &mut |found| {
            match (found, &current) {
                (Salvaged::Source(source), _) => {
                    current = Some((Arc::new(step_for(&source)?), source));
                }
                (Salvaged::Loss(loss), _) => lose(loss),
                (Salvaged::Record(record), Some((step, source))) => {
                    // Each record is a part, so that one which cannot be decoded is one more loss.
                    tracked.take(&**step, Item::Record(record));
                    tracked.seal(&**step);
                    let mut delivery = Delivery {
                        source: Arc::clone(source),
                        step: Arc::clone(step),
                        collect: &mut *collect,
                        count: seen,
                        changes: &mut scanned.changes,
                        counts_from_start: true,
                    };
                    seen += 1;
                    delivery.try_deliver(&mut tracked)?.map_or_else(lose, |()| kept += 1);
                }
                (Salvaged::Record(_), None) => {}
            }
            if kept == most {
                Err(Error::new(ErrorKind::Cancelled, "the limit is reached"))
            } else {
                Ok(())
            }
        });
        scanned.records += kept;
        match salvaged {
            Some(Err(_)) if kept == most => {}
            Some(Err(error)) if current.is_none() && is_about_bytes(&error) => lose(error),
            Some(outcome) => outcome?,
            None => match self.scan_file(file, most, step_for, collect, scanned) {
                Err(error) if error.kind() == ErrorKind::Damaged => {
                    lose(error.context("lost the rest of the file"));
                }
                outcome => outcome?,
            },
        }
        Ok(())
    }
}

/// A SequenceFile's reader and a checksum offer a way on by themselves.
pub(super) fn offer_salvage(file: &DataFile, error: Error) -> Error {
    let is_read_in_order = matches!(file.format.about().holds, Holds::Lines | Holds::TableRows);
    if is_read_in_order && error.kind() == ErrorKind::Damaged && error.remedies().is_empty() {
        return error.with_remedy("salvage", "reads what comes before the damage");
    }
    error
}

fn is_about_bytes(error: &Error) -> bool {
    matches!(error.kind(), ErrorKind::Damaged | ErrorKind::Invalid | ErrorKind::Limit)
}
