//! Records that each hold a batch of rows, as Spark's do. A limit or a sample counts those rows.

use seqmill_core::{Changes, Error, ErrorKind, Result};
use seqmill_dataset::{Dataset, PrintedLines, Source, Step, Summary, spread};
use seqmill_schema::Type;

/// Whether the values were given a type that is a batch of rows.
pub(super) fn holds_batches(dataset: &Dataset) -> bool {
    dataset.options().decoding.value.as_ref().is_some_and(Type::holds_rows)
}

/// Gives `each` the line of every selected row of a dataset that [`holds_batches`], and counts those rows.
pub(super) fn scan_batched_rows<S: Step<Part = PrintedLines>>(
    dataset: &Dataset,
    step_for: impl Fn(&Source) -> Result<S> + Clone + Send + Sync + 'static,
    mut each: impl FnMut(&[u8]) -> Result<()>,
) -> Result<Summary> {
    let unlimited = dataset.with_options(|options| options.selection.limit = None);
    let limit = dataset.options().selection.limit.unwrap_or(u64::MAX);
    let mut total = limit;
    if dataset.is_sample() {
        total = 0;
        unlimited.scan(step_for.clone(), |_, lines| {
            lines.clear_into(&mut total, &mut Changes::default());
            Ok(())
        })?;
    }
    let mut wanted = spread(limit.min(total), total).peekable();
    let (mut scanned, mut number, earlier_losses) = (Summary::default(), 0, dataset.losses());
    let read = unlimited.scan(step_for, |_, lines| {
        let mut start = 0;
        for &end in &lines.batched_ends {
            if wanted.next_if_eq(&number).is_some() {
                each(&lines.text[start..end])?;
                scanned.records += 1;
            }
            (start, number) = (end, number + 1);
        }
        lines.clear_into(&mut 0, &mut scanned.changes);
        if scanned.records == limit {
            Err(Error::new(ErrorKind::Cancelled, "enough"))
        } else {
            Ok(())
        }
    });
    if scanned.records < limit {
        read?;
    }
    scanned.losses = dataset.losses() - earlier_losses;
    Ok(scanned)
}
