//! Advice on reading classes whose code is lost.

use std::io::Write;

use seqmill_core::{Batch, Error, ErrorKind, Limits, MIB, Printable, Result};
use seqmill_dataset::Source;
use seqmill_payloads::Guess;
use seqmill_schema::{Side, Type};
use seqmill_writable::{Bytes, Writable};

use super::Dump;

/// Reading stops at this many records or bytes.
const MOST_RECORDS: usize = 20_000;
const MOST_BYTES: usize = 16 * MIB;
const ROWS_SHOWN: usize = 3;
const ROW_WIDTH: usize = 300;

impl Dump {
    /// Prints the likeliest type expression for the values alone on a line. After it come a few
    /// decoded values, other readings, and the same for the keys if their class is unknown.
    pub fn print_guess(&self, mut out: impl Write) -> Result<()> {
        let (source, records) = self.first_records()?;
        let limits = &self.dataset.resources().limits;
        let (keys, values): (Vec<_>, Vec<_>) =
            records.iter().map(|record| (record.key, record.value)).unzip();
        let (classes, metadata) = (&source.classes, &source.metadata);

        let mut text = String::new();
        // A BytesWritable is known, but what it holds is not.
        if classes.value != Bytes::CLASS
            && classes.value.parse::<Type>().is_ok()
            && Type::for_class(&classes.value).is_some()
        {
            text += &format!(
                "{}\n\nThe class of the values is built in, so they need no guess.\n",
                classes.value
            );
        } else {
            let guess = Guess::for_values(&classes.value, &values);
            text += &format!("{}\n\n", guess.expression);
            text += &explain(&guess, Side::Value, &classes.value, &values, limits)?;
        }
        if Type::for_header(&classes.key, Side::Key, metadata)?.is_none() {
            let guess = Guess::for_values(&classes.key, &keys);
            text += &format!("\nFor the keys: {}\n\n", guess.expression);
            text += &explain(&guess, Side::Key, &classes.key, &keys, limits)?;
        }
        Ok(out.write_all(text.as_bytes())?)
    }

    /// The first of the selected records, as long as their classes stay the same.
    fn first_records(&self) -> Result<(Source, Batch)> {
        let (mut first, mut records, mut has_enough) = (None::<Source>, Batch::default(), false);
        let read = self.dataset.for_each_record(
            &mut None,
            |current, source| {
                *current = Some(source.clone());
                Ok(())
            },
            |current, record| {
                let source = current.take();
                has_enough = records.len() >= MOST_RECORDS
                    || records.record_bytes() >= MOST_BYTES
                    || first
                        .as_ref()
                        .zip(source.as_ref())
                        .is_some_and(|(a, b)| a.classes != b.classes);
                if has_enough {
                    return Err(Error::new(ErrorKind::Limit, "the sample is full"));
                }
                first = first.take().or(source);
                records.push(record);
                Ok(())
            },
        );
        if !has_enough {
            read?;
        }
        let first = first.ok_or_else(|| Error::invalid("there are no records to guess from"))?;
        Ok((first, records))
    }
}

fn explain(
    guess: &Guess,
    side: Side,
    class: &str,
    values: &[&[u8]],
    limits: &Limits,
) -> Result<String> {
    let (count, class) = (values.len(), Printable::new(class));
    let plural = if count == 1 { "" } else { "s" };
    let mut lines =
        vec![format!("This fits the {count} {side}{plural} of {class} that it was tried on:")];
    let ty: Type = guess.expression.parse()?;
    for value in values.iter().take(ROWS_SHOWN) {
        let mut json = Vec::new();
        ty.write_json(value, limits, &mut json)?;
        let json = String::from_utf8_lossy(&json);
        lines.push(match json.char_indices().nth(ROW_WIDTH) {
            Some((end, _)) => format!("  {}…", &json[..end]),
            None => format!("  {json}"),
        });
    }
    if !guess.is_complete {
        lines.push("\nNo layout was found for the last bytes, which raw shows in hex.".into());
    }
    if !guess.alternatives.is_empty() {
        lines.push("\nThe bytes are ambiguous, and these fit too:".into());
    }
    lines.extend(guess.alternatives.iter().map(|other| {
        let (replaced, replacement) = (&other.replaced, &other.replacement);
        format!(
            "  {}    ({replaced} at _{} may be {replacement})",
            other.expression, other.position
        )
    }));
    Ok(lines.join("\n") + "\n")
}
