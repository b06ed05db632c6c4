use std::io::{BufWriter, Write};
use std::sync::Arc;

use seqmill_core::{Error, Printable, Record, Result};
use seqmill_dataset::{
    Dataset, Failure, Item, JsonStyle, LineFormatter, LineStyle, PrintedLines, RowDecoder, Source,
    Step,
};
use seqmill_schema::{Members, PairDecoder, RowStyle, Side, TextRow, Type};
use seqmill_writable::java::print_hex;

use super::Dump;
use super::batched::{holds_batches, scan_batched_rows};
use super::sources::Labelled;

/// What a record's line holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum View {
    /// The key, a tab and the value, as `hadoop fs -text` prints them
    #[default]
    Text,
    /// The serialized key and value in hex
    Hex,
    /// A JSON object, typed and lossless
    Json,
    /// The key's bare payload
    Keys,
    /// The value's bare payload
    Values,
}

/// How records are printed.
#[derive(Clone, Copy, Debug, Default)]
pub struct Style {
    /// What a line holds.
    pub format: View,
    /// Whether to escape control characters other than tabs, as a terminal needs.
    pub escapes: bool,
}

/// Columns with tabs between them.
struct Tabbed {
    /// The only side of a pair to print, as its bare payload.
    side: Option<usize>,
    escapes: bool,
}

impl Tabbed {
    #[inline]
    fn print(
        &self,
        out: &mut Vec<u8>,
        is_table: bool,
        print: impl FnOnce(&mut TextRow<'_>) -> Result<()>,
    ) -> Result<()> {
        let (start, style) =
            (out.len(), self.side.map_or(RowStyle::Display, |_| RowStyle::Payload));
        print(&mut TextRow::new(out, b"\t", style, is_table))?;
        if self.escapes {
            let line = out.split_off(start);
            let fields =
                line.split(|&byte| byte == b'\t').map(|field| Printable::new(field).to_string());
            out.extend_from_slice(fields.collect::<Vec<_>>().join("\t").as_bytes());
        }
        Ok(())
    }
}

impl LineStyle for Tabbed {
    fn choose(&self, decoder: &mut RowDecoder) {
        self.side.into_iter().for_each(|side| decoder.keep_side(side));
    }

    fn print_pair(&self, pairs: &PairDecoder, record: Record<'_>, out: &mut Vec<u8>) -> Result<()> {
        self.print(out, false, |row| match self.side {
            Some(side) => pairs.print(side, [record.key, record.value][side], row),
            None => {
                pairs.print(0, record.key, row).and_then(|()| pairs.print(1, record.value, row))
            }
        })
    }

    fn print_row(
        &self,
        of: &RowDecoder,
        columns: &mut Members<'_>,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        self.print(out, !of.is_pairs(), |row| columns(row))
    }
}

/// Makes the lines of one file's records.
pub(super) enum Printer {
    /// Hex needs no type, and so earns no hint about one.
    Hex,
    Typed(Box<LineFormatter>),
}

impl Step for Printer {
    type Part = PrintedLines;

    #[inline]
    fn add(&self, lines: &mut PrintedLines, item: Item<'_>) -> Result<(), Failure> {
        match (self, item) {
            (Self::Typed(formatter), _) => formatter.add(lines, item)?,
            (Self::Hex, Item::Record(record)) => {
                print_hex(&mut lines.text, record.key);
                lines.text.push(b'\t');
                print_hex(&mut lines.text, record.value);
                lines.text.push(b'\n');
            }
            (Self::Hex, _) => {}
        }
        Ok(())
    }
}

/// What gives the printer of each file. Keys and values print alone, and rows with their partition values.
pub(super) fn printers(
    dataset: &Dataset,
    style: Style,
) -> Result<impl Fn(&Source) -> Result<Printer> + Send + Sync + use<>> {
    let decoding = &dataset.options().decoding;
    let has_columns = decoding.has_table() || decoding.columns.is_some();
    let decoders = dataset
        .row_decoders((has_columns || dataset.format().is_rows()) && style.format != View::Hex)?;
    Ok(move |source: &Source| {
        let tabbed = |side| Arc::new(Tabbed { side, escapes: style.escapes });
        let line: Arc<dyn LineStyle> = match style.format {
            View::Hex => return source.require_records().map(|()| Printer::Hex),
            View::Json => Arc::new(JsonStyle),
            View::Text if !is_line(source) || has_columns => tabbed(None),
            View::Keys => tabbed(Some(0)),
            View::Text | View::Values => tabbed(Some(1)),
        };
        Ok(Printer::Typed(LineFormatter::new(decoders(source)?, line).into()))
    })
}

/// Whether a file's records are its lines.
pub(super) fn is_line(source: &Source) -> bool {
    source.format.is_lines() && !source.format.is_rows()
}

impl Dump {
    /// Writes a line for each record, and counts them. A text file's line is printed without its
    /// offset. No buffering is needed around `out`.
    pub fn print(&mut self, style: Style, mut out: impl Write) -> Result<u64> {
        let dataset = self.dataset.with_joined_columns()?;
        let (printers, has_offsets) =
            (printers(&dataset, style)?, dataset.options().selection.with_offsets);
        if holds_batches(&dataset) && style.format != View::Hex {
            let (printers, mut out) = (Arc::new(printers), BufWriter::new(out));
            let write = |line: &[u8]| Ok(out.write_all(line)?);
            let scanned = match has_offsets {
                true => scan_batched_rows(
                    &dataset,
                    move |source| label(source, style, &*printers),
                    write,
                ),
                false => scan_batched_rows(&dataset, move |source| printers(source), write),
            }?;
            out.flush()?;
            return Ok(self.note(scanned));
        }
        let write = |_: &Source, lines: &mut PrintedLines| {
            let written = out.write_all(&lines.text);
            lines.clear_into(&mut 0, &mut self.changes);
            Ok(written?)
        };
        let labelled = |printers| move |source: &Source| label(source, style, &printers);
        let scanned = if has_offsets {
            dataset.scan(labelled(printers), write)
        } else {
            dataset.scan(printers, write)
        }?;
        Ok(self.note(scanned))
    }

    /// Writes the value of the first record with the key that is given as text, and says whether
    /// there is one. Hex and JSON show the whole record. Several MapFiles are tried in turn.
    pub fn get(&self, key: &[u8], style: Style, mut out: impl Write) -> Result<bool> {
        let (dataset, decoding) = (&self.dataset, &self.dataset.options().decoding);
        for file in dataset.files() {
            let (mut reader, source) = (dataset.open_map_file(file)?, dataset.source(file)?);
            let key = dataset.encode_key(key, reader.header())?;
            let Some(value) = reader.get(&key)? else { continue };
            let mut lines = PrintedLines::default();
            let printed = if style.format == View::Text && !decoding.has_table() {
                let known = match &decoding.value {
                    Some(told) => Some(told.clone()),
                    None => Type::for_header(&source.classes.value, Side::Value, &source.metadata)?,
                };
                let known = known.map(|ty| ty.displayed().unwrap_or(ty));
                print_value(
                    &known.unwrap_or_else(Type::raw),
                    value,
                    dataset,
                    style,
                    &mut lines.text,
                )
            } else {
                let item = Item::Record(Record::new(&key, value));
                printers(dataset, style)?(&source)?
                    .add(&mut lines, item)
                    .map_err(|failure| failure.1)
            };
            printed.map_err(|error| error.in_file(&source.path))?;
            out.write_all(&lines.text)?;
            return Ok(true);
        }
        Ok(false)
    }
}

fn label(
    source: &Source,
    style: Style,
    printers: &impl Fn(&Source) -> Result<Printer>,
) -> Result<Labelled> {
    if source.format.is_rows() {
        return Err(Error::usage(format_args!("the rows of {} have no offsets", source.format)));
    }
    Ok(Labelled::new(printers(source)?, source, style))
}

fn print_value(
    ty: &Type,
    value: &[u8],
    dataset: &Dataset,
    style: Style,
    out: &mut Vec<u8>,
) -> Result<()> {
    ty.write_text(value, &dataset.resources().limits, out)?;
    if style.escapes {
        *out = Printable::new(out).to_string().into();
    }
    out.push(b'\n');
    Ok(())
}
