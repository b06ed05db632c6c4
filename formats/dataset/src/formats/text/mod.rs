//! Lines of text: a table's rows, Hadoop's lines with their offsets, or keys and values.

mod pairs;
mod print;
mod table_lines;

use std::sync::Arc;

use seqmill_core::Result;
use seqmill_seqfile::classes_of;
use seqmill_split::{InputFormat, Lines, TextFormat};
use seqmill_writable::Text;

use self::pairs::{LineSyntax, PairLines};
use self::print::Separated;
use self::table_lines::TableLines;
use crate::{About, Dataset, FileFormat, FileInput, Holds, Opened, Source, WriteOptions, Writing};

pub(super) struct PlainText;

impl FileFormat for PlainText {
    fn about(&self) -> About {
        About {
            name: "text",
            description: "text",
            extensions: &["txt", "text"],
            holds: Holds::Lines,
        }
    }

    fn describe(&self, input: &FileInput<'_>) -> Result<Source> {
        let classes = match input.dataset.table {
            Some(_) => classes_of::<(), Text>(),
            None if input.options().hadoop_lines => classes_of::<i64, Text>(),
            None => return Ok(Source::of(input, LineSyntax::new(input)?.classes())),
        };
        input.heed(&["with_source"]);
        Ok(Source::of(input, classes))
    }

    fn open(&self, input: &FileInput<'_>) -> Result<Opened> {
        let (dataset, file, source) = (input.dataset, input.file, self.describe(input)?);
        let lines = |text: &TextFormat, chunk: &_| -> Result<Lines> {
            match input.salvaged_text()? {
                Some(intact) => text.lines_of(intact, input.path(), input.resources()),
                None => text.lines(chunk, &dataset.storage, input.resources()),
            }
        };
        let (text, has_offsets) = (dataset.text_format(), input.options().selection.with_offsets);
        Ok(match dataset.table.as_deref() {
            Some(table) => {
                let rows = TableLines::open(table, file, has_offsets, |chunk| lines(&text, chunk));
                Opened::of_records(source, rows?)
            }
            None if input.options().hadoop_lines => {
                Opened::of_records(source, lines(&text, &file.chunk())?)
            }
            None => {
                let syntax = LineSyntax::new(input)?;
                Opened::of_chunks(
                    source,
                    PairLines::open(syntax, text, |it| lines(it, &file.chunk()))?,
                )
            }
        })
    }

    fn can_split(&self, input: &FileInput<'_>) -> Result<bool> {
        // A file that is cut all the same gives every line to its first split.
        let (dataset, is_cut) = (input.dataset, input.split().is_some());
        // The errors of keys and values give the number of a line.
        let is_unparsed = dataset.table.is_some() || input.options().hadoop_lines;
        Ok(is_cut
            || (is_unparsed
                && dataset.text_format().why_whole(&input.file.info, &dataset.storage)?.is_none()))
    }

    fn input_format(&self, dataset: &Dataset) -> Option<Arc<dyn InputFormat>> {
        dataset.options.hadoop_lines.then(|| Arc::new(dataset.text_format()) as _)
    }

    fn plan(&self, options: &mut WriteOptions) -> Result<Writing> {
        // A table's own delimiters stand between its fields.
        let told = options.separator.take_if(|_| options.table.is_none());
        let separator = told.unwrap_or_else(|| options.text_separator.clone());
        Ok(Writing::of_lines("", Separated::new(separator, options.allow_separators)?))
    }
}
