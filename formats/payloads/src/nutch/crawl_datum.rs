//! Nutch's CrawlDatum, versions 0 to 7.

use seqmill_core::Result;
use seqmill_schema::calendar::{self, SECONDS_PER_DAY};
use seqmill_schema::extension::{JavaText, Reader, unknown};
use seqmill_schema::{Group, Input, Members, Scalar, Shape, Visitor};
use seqmill_writable::java;

use super::map;
use crate::visit::append;

pub(super) const READER: Reader = Reader { read, shape };

fn shape() -> Shape {
    Shape::fields([
        ("version", Shape::Integer(8)),
        ("status", Shape::Integer(8)),
        ("status_name", Shape::Text),
        ("fetch_time", Shape::Integer(64)),
        ("retries", Shape::Integer(8)),
        ("fetch_interval", Shape::Double),
        ("score", Shape::Float),
        ("modified_time", Shape::Integer(64)),
        ("signature", Shape::Bytes),
        ("metadata", map::shape()),
    ])
}

/// All that comes before the metadata.
struct Datum<'a> {
    version: u8,
    status: i8,
    fetch_time: i64,
    retries: i8,
    /// In seconds. Before version 6 it is stored in days.
    fetch_interval: f64,
    score: Option<f32>,
    modified_time: Option<i64>,
    signature: Option<&'a [u8]>,
    has_metadata: bool,
}

fn read(input: &mut Input<'_>, visitor: &mut dyn Visitor) -> Result<()> {
    let datum = Datum::read(input)?;
    if let Some(out) = visitor.java_text() {
        datum.print(out);
        return datum.read_metadata(input, &mut MetadataLines(out));
    }
    input.group(Group::Struct, visitor, |input, fields| {
        fields.field("version", Scalar::Integer(datum.version.into()))?;
        fields.field("status", Scalar::Integer(datum.status.into()))?;
        fields.field("status_name", Scalar::Text(datum.status_name().as_bytes()))?;
        fields.field("fetch_time", Scalar::Integer(datum.fetch_time))?;
        fields.field("retries", Scalar::Integer(datum.retries.into()))?;
        fields.field("fetch_interval", Scalar::Double(datum.fetch_interval))?;
        fields.field("score", datum.score.map_or(Scalar::Null, Scalar::Float))?;
        fields.field("modified_time", datum.modified_time.map_or(Scalar::Null, Scalar::Integer))?;
        fields.field("signature", datum.signature.map_or(Scalar::Null, Scalar::Hex))?;
        fields.name("metadata");
        datum.read_metadata(input, fields)
    })
}

impl<'a> Datum<'a> {
    fn read(input: &mut Input<'a>) -> Result<Self> {
        let version = input.byte()?;
        if version > 7 {
            return Err(unknown(format_args!("a CrawlDatum of version {version}")));
        }
        Ok(Self {
            version,
            status: input.byte()? as i8,
            fetch_time: input.long()?,
            retries: input.byte()? as i8,
            fetch_interval: match version {
                ..6 => f64::from(input.float()?) * SECONDS_PER_DAY as f64,
                _ => input.int()?.into(),
            },
            score: (version > 0).then(|| input.float()).transpose()?,
            modified_time: (version > 2).then(|| input.long()).transpose()?,
            signature: match if version > 2 { input.byte()? } else { 0 } {
                0 => None,
                length => Some(input.take(length.into())?),
            },
            has_metadata: version > 3 && input.byte()? != 0,
        })
    }

    fn read_metadata(&self, input: &mut Input<'_>, visitor: &mut dyn Visitor) -> Result<()> {
        match self.version {
            _ if !self.has_metadata => visitor.group(Group::Map, &mut |_| Ok(())),
            7 => map::read(input, visitor),
            version => map::read_nutch(input, visitor, version == 4),
        }
    }

    /// Today's name for the status, whose numbers changed in versions 1 and 5.
    fn status_name(&self) -> &'static str {
        match (self.version, self.status) {
            (0, 0) | (1.., 1) => "db_unfetched",
            (0, 1) | (1.., 2) => "db_fetched",
            (1.., 3) => "db_gone",
            (5.., 4) => "db_redir_temp",
            (5.., 5) => "db_redir_perm",
            (5.., 6) => "db_notmodified",
            (5.., 7) => "db_duplicate",
            (5.., 8) => "db_orphan",
            (5.., 9) => "db_parse_failed",
            (0, 3) | (1..5, 5) | (5.., 0x21) => "fetch_success",
            (0, 4) | (1..5, 6) | (5.., 0x22) => "fetch_retry",
            (5.., 0x23) => "fetch_redir_temp",
            (5.., 0x24) => "fetch_redir_perm",
            (0, 5) | (1..5, 7) | (5.., 0x25) => "fetch_gone",
            (5.., 0x26) => "fetch_notmodified",
            (1..5, 0) | (5.., 0x41) => "signature",
            (5.., 0x42) => "injected",
            (0, 2) | (1..5, 4) | (5.., 0x43) => "linked",
            (5.., 0x44) => "parse_metadata",
            (5.., 0x45) => "parse_failed",
            _ => "unknown",
        }
    }

    /// Prints the lines that Nutch prints, with times in UTC.
    fn print(&self, out: &mut Vec<u8>) {
        let Self { version, status, retries, .. } = self;
        append!(out, "Version: {version}\nStatus: {status} ({})\n", self.status_name());
        print_time(out, "Fetch", self.fetch_time);
        print_time(out, "Modified", self.modified_time.unwrap_or(0));
        let seconds = self.fetch_interval.round() as i64;
        append!(out, "Retries since fetch: {retries}\n");
        append!(out, "Retry interval: {seconds} seconds ({} days)\n", seconds / SECONDS_PER_DAY);
        out.extend_from_slice(b"Score: ");
        java::print_float(out, self.score.unwrap_or(1.0));
        out.extend_from_slice(b"\nSignature: ");
        match self.signature {
            Some(signature) => java::print_hex(out, signature),
            None => out.extend_from_slice(b"null"),
        }
        out.extend_from_slice(b"\nMetadata: \n ");
    }
}

/// Prints a time as `java.util.Date` does.
fn print_time(out: &mut Vec<u8>, label: &str, milliseconds: i64) {
    let (days, [hour, minute, second]) = calendar::split_seconds(milliseconds.div_euclid(1000));
    let (year, month, day) = calendar::date_of(days);
    let weekday = &"ThuFriSatSunMonTueWed"[3 * days.rem_euclid(7) as usize..][..3];
    let month = &"JanFebMarAprMayJunJulAugSepOctNovDec"[3 * (month as usize - 1)..][..3];
    append!(out, "{label} time: {weekday} {month} {day:02} ");
    append!(out, "{hour:02}:{minute:02}:{second:02} UTC {year}\n");
}

/// Prints a map with each entry on an indented line.
struct MetadataLines<'a>(&'a mut Vec<u8>);

impl Visitor for MetadataLines<'_> {
    fn scalar(&mut self, value: Scalar<'_>) -> Result<()> {
        JavaText::new(self.0).scalar(value)
    }

    fn group(&mut self, _: Group<'_>, entries: &mut Members<'_>) -> Result<()> {
        self.0.push(b'\t');
        let start = self.0.len();
        entries(&mut JavaText::separated(self.0, ["\n\t", "="]))?;
        if self.0.len() == start {
            self.0.pop();
        } else {
            self.0.push(b'\n');
        }
        Ok(())
    }
}
