//! Reading what is intact in a damaged file.

mod cuts;
mod form;
mod habits;
mod joins;
mod search;
mod sidecar;
mod source;
mod survey;
mod walk;

use std::ops::Range;
use std::path::Path;
use std::{fmt, io};

use seqmill_core::{Error, ErrorKind, Printable, Record, Remedy, Resources, Result};
use seqmill_storage::{Audit, InputFile, Scratch, Storage};

use crate::Header;
use crate::header::{MAGIC, VERSION};
use crate::window::Window;
use form::Form;
use source::Source;
use survey::Survey;
use walk::Walk;

/// How to [`salvage`].
#[derive(Clone, Debug, Default)]
pub struct SalvageOptions {
    /// The header of a sound file that was written alike, to use in place of a lost one.
    pub like: Option<Header>,
    /// See [`Reader::ignoring_classes`](crate::Reader::ignoring_classes).
    pub ignore_classes: bool,
    /// Where a pipe is saved, since judging damage takes looking ahead and back.
    pub scratch: Scratch,
}

/// What [`salvage`] comes upon, in the order of the file.
#[derive(Debug)]
pub enum Found<'a> {
    /// The header of the records that follow. Files that were joined have one each.
    Header(&'a Header),
    /// An intact record.
    Record(Record<'a>),
    /// Bytes that gave no records.
    Loss(Loss),
}

/// A damaged part of a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Loss {
    /// The bytes. The range is empty if they are missing rather than wrong.
    pub range: Range<u64>,
    /// What is wrong at the start of the range.
    pub cause: String,
}

impl Loss {
    /// The error's remedies are kept, since what passes a limit may be sound and need not be lost.
    /// The loss of these bytes.
    pub fn new(range: Range<u64>, cause: &Error) -> Self {
        let mut parts = vec![cause.message().to_owned()];
        parts.extend(cause.remedies().iter().filter_map(Remedy::sentence));
        Self { range, cause: parts.join("; ") }
    }
}

impl fmt::Display for Loss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Range { start, end }, cause) = (&self.range, Printable::new(&self.cause));
        if self.range.is_empty() {
            return write!(f, "damage at byte {start}: {cause}");
        }
        write!(f, "lost bytes {start}..{end} ({} bytes): {cause}", end - start)
    }
}

/// Reports every record of a file that can be found and trusted, and every range that was lost.
///
/// It fails only if the storage or `report` does, or if there is no header to go by.
///
/// ```no_run
/// # use seqmill_seqfile::{Found, SalvageOptions, salvage};
/// # let (storage, resources) = Default::default();
/// salvage(&storage, "part-00007".as_ref(), &SalvageOptions::default(), &resources, |found| {
///     match found {
///         Found::Header(header) => println!("keys are {}", header.classes.key),
///         Found::Record(record) => println!("{:?}", record.key),
///         Found::Loss(loss) => eprintln!("{loss}"),
///     }
///     Ok(())
/// })?;
/// # Ok::<(), seqmill_core::Error>(())
/// ```
pub fn salvage(
    storage: &Storage,
    path: &Path,
    options: &SalvageOptions,
    resources: &Resources,
    mut report: impl FnMut(Found<'_>) -> Result<()>,
) -> Result<()> {
    let unchecked = storage.ignoring_crc(true);
    let mut file = unchecked.open(path)?;
    let salvaged = if file.length().is_some() {
        let audit = storage.audit(path)?.unwrap_or_default();
        walk(&file, audit, options, resources, &mut report)
    } else {
        let mut copy = storage.scratch(options.scratch.clone()).create()?;
        io::copy(&mut file, &mut copy)?;
        let copy = copy.close()?;
        walk(&unchecked.open(copy.path())?, Audit::default(), options, resources, &mut report)
    };
    salvaged.map_err(|error| if is_about_bytes(&error) { error.in_file(path) } else { error })
}

fn is_about_bytes(error: &Error) -> bool {
    matches!(error.kind(), ErrorKind::Damaged | ErrorKind::Invalid | ErrorKind::Limit)
}

fn walk(
    file: &InputFile,
    audit: Audit,
    options: &SalvageOptions,
    resources: &Resources,
    report: &mut dyn FnMut(Found<'_>) -> Result<()>,
) -> Result<()> {
    let mut source = Source::new(file, &resources.cancel)?;
    let first = own_header(file, resources);
    let (header, range, cause) = match (first, &options.like) {
        (Err(error), _) if !is_about_bytes(&error) => return Err(error),
        (Ok((_, end)), _)
            if let Some((header, range)) =
                joins::header_in_header(&mut source, end, &resources.limits)? =>
        {
            (header, range, Some(Error::damaged("the header is cut short")))
        }
        (Ok((own, end)), like) if like.as_ref().is_none_or(|like| is_alike(&own, like)) => {
            (own, 0..end, None)
        }
        (_, Some(like)) => (like.clone(), 0..0, Some(Error::damaged("the header is damaged"))),
        (first, None) => {
            let cause = first.err().unwrap_or_else(|| Error::damaged("the header is damaged"));
            match other_header(file, &mut source, resources)? {
                Some((header, range)) => (header, range, Some(cause)),
                None if source.length == 0 => return Err(cause),
                None => {
                    return Err(cause.with_remedy(
                        "like",
                        "takes a lost header from a file that was written alike",
                    ));
                }
            }
        }
    };
    let form = Form::new(header, options.ignore_classes, resources.limits)?;
    let mut survey = Survey { source, form };
    if range.is_empty() {
        let marker = survey.discover_marker()?;
        survey.form.set_marker(marker);
    }
    let data = Source::new(file, &resources.cancel)?;
    Walk::new(survey, data, audit, options.ignore_classes, resources, report).run(range, cause)
}

fn is_alike(own: &Header, like: &Header) -> bool {
    own.full_classes() == like.full_classes() && own.compression().ok() == like.compression().ok()
}

/// The header at the start, if its codec is known, and where it ends.
fn own_header(file: &InputFile, resources: &Resources) -> Result<(Header, u64)> {
    let mut window = Window::new(file.try_clone()?, 0, &resources.cancel);
    let header = Header::parse(&mut window, &resources.limits)?;
    header.compression()?;
    Ok((header, window.offset()))
}

/// A header that has lost only its magic, or else one further on, and the bytes that it takes up.
fn other_header(
    file: &InputFile,
    source: &mut Source,
    resources: &Resources,
) -> Result<Option<(Header, Range<u64>)>> {
    let fields = MAGIC.len() as u64 + 1;
    let mut window = Window::new(file.try_clone()?, 0, &resources.cancel);
    window.seek(fields)?;
    match Header::parse_fields(&mut window, VERSION, &resources.limits) {
        Ok(header) if header.is_believable() => return Ok(Some((header, fields..window.offset()))),
        Err(error) if !is_about_bytes(&error) => return Err(error),
        _ => {}
    }
    let found = joins::first_header(source, &resources.limits)?;
    Ok(found.map(|(start, header, body)| (header, start..body)))
}
