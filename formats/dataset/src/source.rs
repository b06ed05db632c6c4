//! What one file says about itself.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use seqmill_core::{Classes, Error, Printable, Record, Result};
use seqmill_schema::Shape;
use seqmill_seqfile::{Header, Metadata, classes_of};
use seqmill_writable::{Bytes, Class, Framing, Text, Writable};

use crate::bridge::Side;
use crate::{DataFile, Dataset, FileInput, Format, Partition};

/// What stands for a class that neither the file nor the user has named.
pub(crate) const UNNAMED: &str = "(not named in the file)";

/// What one file of a dataset says about itself.
#[derive(Clone, Debug)]
pub struct Source {
    /// The file.
    pub path: PathBuf,
    /// Its format.
    pub format: Format,
    /// The values of its partition folders.
    pub partition: Arc<Partition>,
    /// The classes of its records, after any renaming.
    pub classes: Classes,
    /// The metadata in its header.
    pub metadata: Metadata,
    /// The columns of its batches, if it gives batches and not records.
    #[cfg(feature = "arrow")]
    pub schema: Option<seqmill_arrow::SchemaRef>,
    /// Whether the columns that were asked for have become its keys and values.
    pub(crate) is_narrowed: bool,
    /// Whether its first row was taken for data, but may be a header.
    pub(crate) may_hide_header: bool,
    /// The stock classes that the key and the value were renamed to, and must therefore fit.
    pub(crate) renamed: [Option<Renamed>; 2],
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Renamed {
    class: Class,
    /// The stored length field and the new one, if the two classes differ in nothing else.
    framings: Option<[Framing; 2]>,
}

impl Renamed {
    /// What a `stored` class must pass to become `class`, if that is a stock one.
    pub fn new(stored: &str, class: &str) -> Option<Self> {
        let framings = match (stored, class) {
            (Bytes::CLASS, Text::CLASS) => Some([Framing::I32, Framing::VInt]),
            (Text::CLASS, Bytes::CLASS) => Some([Framing::VInt, Framing::I32]),
            _ => None,
        };
        Class::named(class).map(|class| Self { class, framings })
    }
}

fn reframed<'a>([from, to]: [Framing; 2], bytes: &[u8], out: &'a mut Vec<u8>) -> Option<&'a [u8]> {
    out.clear();
    to.write(out, from.payload(bytes).ok()?);
    Some(out)
}

impl Source {
    pub(crate) fn new(path: &Path, format: Format, classes: Classes) -> Self {
        Self {
            path: path.to_owned(),
            format,
            partition: Arc::default(),
            classes,
            metadata: Metadata::new(),
            #[cfg(feature = "arrow")]
            schema: None,
            is_narrowed: false,
            may_hide_header: false,
            renamed: [None; 2],
        }
    }

    /// A file that gives records of these classes.
    pub fn of(input: &FileInput<'_>, classes: Classes) -> Self {
        let partition = Arc::clone(&input.file.partition);
        Self { partition, ..Self::new(input.path(), input.file.format, classes) }
    }

    /// A file that gives batches of this schema.
    #[cfg(feature = "arrow")]
    pub fn of_rows(input: &FileInput<'_>, schema: seqmill_arrow::SchemaRef) -> Self {
        Self { schema: Some(schema), ..Self::of(input, Classes::new(UNNAMED, UNNAMED)) }
    }

    /// Whether its items are serialized records, and not columns.
    pub fn has_records(&self) -> bool {
        #[cfg(feature = "arrow")]
        return self.schema.is_none();
        #[cfg(not(feature = "arrow"))]
        true
    }

    /// Fails unless its items are serialized records.
    pub fn require_records(&self) -> Result<()> {
        if self.has_records() {
            return Ok(());
        }
        let message = format!("{} holds columns, not serialized keys and values", self.format);
        Err(Error::invalid(message)
            .in_file(&self.path)
            .with_remedy("value_as", "reads one or two columns as those"))
    }

    /// Fails unless `other` has the same classes.
    pub fn require_same_classes(&self, other: &Self) -> Result<()> {
        let (ours, theirs, first) = (&self.classes, &other.classes, Printable::path(&self.path));
        if ours == theirs {
            return Ok(());
        }
        Err(Error::invalid(format_args!(
            "it holds {} and {}, but {first} holds {} and {}",
            theirs.key, theirs.value, ours.key, ours.value
        ))
        .in_file(&other.path)
        .with_hint("different classes cannot be joined"))
    }

    /// The record in the classes that it was renamed to. A Text and a BytesWritable become each other
    /// in `buffers`.
    #[inline(always)]
    pub(crate) fn as_renamed<'a>(
        &self,
        record: Record<'a>,
        buffers: &'a mut [Vec<u8>; 2],
    ) -> Result<Record<'a>> {
        if matches!(self.renamed, [None, None]) { Ok(record) } else { self.rename(record, buffers) }
    }

    fn rename<'a>(&self, record: Record<'a>, buffers: &'a mut [Vec<u8>; 2]) -> Result<Record<'a>> {
        let mut sides = [record.key, record.value];
        for ((renamed, bytes), buffer) in self.renamed.iter().zip(&mut sides).zip(buffers) {
            if let Some(Renamed { class, framings }) = renamed
                && let Err(error) = class.check(bytes)
            {
                *bytes = framings
                    .and_then(|framings| reframed(framings, bytes, buffer))
                    .ok_or_else(|| {
                        let (class, cause) = (class.name(), error.message());
                        Error::invalid(format_args!("cannot be renamed to {class}: {cause}"))
                    })?;
            }
        }
        Ok(Record::new(sides[0], sides[1]))
    }
}

impl Dataset {
    /// What one of the files says about itself. A pipe can still be read from its start afterwards.
    pub fn source(&self, file: &DataFile) -> Result<Source> {
        let input = FileInput { is_peeking: true, ..self.input(file) };
        let source = file.check_name().and_then(|()| file.format.describe(&input));
        #[cfg(feature = "arrow")]
        let source = source.and_then(|source| Ok(crate::bridge::adapt(&input, source)?.0));
        source.map_err(|error| error.in_file(&file.info.path))
    }

    /// What the first file says about itself, or what the options say if there is none.
    pub fn first_source(&self) -> Result<Source> {
        let format = self.format();
        let classes = match self.table.as_deref() {
            _ if let Some(file) = self.first_file() => return self.source(file),
            Some(table) if table.has_columns() => classes_of::<Bytes, Text>(),
            _ if format.is_lines() => {
                let has_keys = format.is_rows() || self.options.separator.is_some();
                let key = if has_keys { Shape::Text } else { Shape::Null };
                Side::classes(&Side::both(self, [key, Shape::Text])?)
            }
            _ => {
                let error = Error::invalid("the inputs hold no files with data");
                return Err(error.with_remedy("schema", "gives the columns of an empty table"));
            }
        };
        Ok(Source::new(Path::new(""), format, classes))
    }

    /// The header of a SequenceFile or an RCFile, whatever its codec.
    pub fn header(&self, file: &DataFile) -> Result<Header> {
        file.format.header(&self.input(file))?.ok_or_else(|| {
            let message = format!("not a SequenceFile but {}", file.format);
            Error::invalid(message).in_file(&file.info.path)
        })
    }

    /// The classes and the metadata of one file that is to hold all the records, with `told` on top.
    ///
    /// This reads every header, so that files which cannot be joined are refused before any work.
    pub fn joined_header(&self, told: &Metadata) -> Result<(Classes, Metadata)> {
        let first = self.first_source()?;
        let mut joined = first.metadata.clone();
        joined.extend(told.clone());
        for file in
            self.files.iter().filter(|file| !file.is_blank && file.format.is_records()).skip(1)
        {
            let source = self.source(file)?;
            first.require_same_classes(&source)?;
            for (name, value) in
                source.metadata.into_iter().filter(|(name, _)| !told.contains_key(name))
            {
                let kept = joined.entry(name.clone()).or_insert_with(|| value.clone());
                if *kept != value {
                    let [name, value, kept] =
                        [&name, &value, kept].map(|text| String::from_utf8_lossy(text));
                    let message = format!(
                        "its metadata '{name}' is '{value}', but an earlier input's is '{kept}'"
                    );
                    return Err(Error::invalid(message)
                        .in_file(&file.info.path)
                        .with_remedy(format_args!("metadata={name}=VALUE"), "chooses the value"));
                }
            }
        }
        Ok((first.classes, joined))
    }
}
