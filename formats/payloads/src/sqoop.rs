//! The record classes that Sqoop generates. Before each column, a boolean says that it is null.

use seqmill_core::{Error, Printable, Result};
use seqmill_schema::extension::{MOST_DIGITS, Number, Reader, Unit};
use seqmill_schema::{Decoder, Input, Scalar, Shape, Type, Visitor, calendar};
use seqmill_writable::Framing;

use crate::times::day_of_local_midnight;

/// The scale of a decimal column that declares none, as in Spark.
const USUAL_SCALE: u8 = 18;

/// The type of the rows of a Sqoop import, from the `.java` file that Sqoop generated for it.
///
/// ```
/// use seqmill_schema::Shape;
///
/// let java = "public class items extends SqoopRecord {\n  private Integer id;\n}";
/// let ty = seqmill_payloads::sqoop_class(java.as_bytes())?;
/// assert_eq!(ty.shape(), Shape::fields([("id", Shape::Integer(32))]));
/// # Ok::<(), seqmill_core::Error>(())
/// ```
pub fn sqoop_class(java: &[u8]) -> Result<Type> {
    let source = String::from_utf8_lossy(java);
    let mut columns = Vec::new();
    for statement in source.split([';', '\n', '\r']) {
        let words: Vec<_> = statement.split_whitespace().collect();
        if let ["private", class, name] = words[..]
            && class != "RecordParser"
        {
            let simple_name = class.rsplit('.').next().unwrap_or(class);
            columns.push((name.to_owned(), column(simple_name, &[])?));
        }
    }
    if columns.is_empty() || !source.contains("SqoopRecord") {
        return Err(Error::usage("this is not the source of a class that Sqoop generated"));
    }
    Type::row(columns)
}

/// A column of the type with this name in SQL or in Java.
pub(crate) fn column(name: &str, sizes: &[usize]) -> Result<Type> {
    let reader = |read, shape| Type::from_decoder(Reader { read, shape });
    let stored = match &*name.to_ascii_lowercase() {
        "tinyint" | "smallint" | "int" | "integer" => "int".parse()?,
        "bigint" | "long" => "long".parse()?,
        "real" | "float" => "float".parse()?,
        "double" => "double".parse()?,
        "bit" | "boolean" => "boolean".parse()?,
        "string" | "text" | "char" | "varchar" | "nchar" | "nvarchar" => "text".parse()?,
        "binary" | "varbinary" | "bytes" | "byteswritable" => "bytes".parse()?,
        "decimal" | "numeric" | "number" | "bigdecimal" => Type::from_decoder(Decimal::new(sizes)?),
        "date" => reader(read_date, || Shape::Date),
        "time" => reader(read_time, || Shape::Text),
        "timestamp" | "datetime" => reader(read_timestamp, || Shape::Timestamp),
        "clob" | "clobref" => Type::from_decoder(LargeObject("text".parse()?)),
        "blob" | "blobref" => Type::from_decoder(LargeObject("bytes".parse()?)),
        _ => {
            let hint = "some are int, bigint, double, string, decimal(p,s), date and timestamp";
            let message = format!("Sqoop has no column type '{}'", Printable::new(name));
            return Err(Error::usage(message).with_hint(hint));
        }
    };
    Type::parse_with("nullable<stored>", &|_| Some(Ok(stored.clone())))
}

fn read_date(input: &mut Input<'_>, visitor: &mut dyn Visitor) -> Result<()> {
    visitor.scalar(Unit::Days.times(day_of_local_midnight(input.long()?))?)
}

fn read_time(input: &mut Input<'_>, visitor: &mut dyn Visitor) -> Result<()> {
    let millis = input.long()?;
    let (_, [hour, minute, second]) = calendar::split_seconds(millis.div_euclid(1000));
    let mut text = format!("{hour:02}:{minute:02}:{second:02}");
    if let fraction @ 1.. = millis.rem_euclid(1000) {
        text += &format!(".{fraction:03}");
    }
    visitor.scalar(Scalar::Text(text.as_bytes()))
}

/// The nanoseconds replace the fraction that the milliseconds have.
fn read_timestamp(input: &mut Input<'_>, visitor: &mut dyn Visitor) -> Result<()> {
    visitor.scalar(Scalar::timestamp(input.long()?.div_euclid(1000), input.int()?.into())?)
}

/// Each value has a scale of its own. The declared one is for a column of Parquet.
struct Decimal(Shape);

impl Decimal {
    fn new(sizes: &[usize]) -> Result<Self> {
        let (precision, scale) = match *sizes {
            [] => (MOST_DIGITS.into(), USUAL_SCALE.into()),
            [precision] if precision > 0 => (precision, 0),
            [precision, scale] if precision > 0 && scale <= precision => (precision, scale),
            _ => {
                return Err(Error::usage(
                    "a decimal has a precision, and a scale that is no larger",
                ));
            }
        };
        Ok(Self(match u8::try_from(precision) {
            Ok(precision @ ..=MOST_DIGITS) => Shape::Decimal { precision, scale: scale as u8 },
            _ => Shape::Any,
        }))
    }
}

impl Decoder for Decimal {
    fn shape(&self) -> Shape {
        self.0.clone()
    }

    fn read(&self, input: &mut Input<'_>, visitor: &mut dyn Visitor) -> Result<()> {
        let (scale, fits_a_long) = (input.int()?.into(), input.byte()? != 0);
        let number = match fits_a_long {
            true => Number::from_integer(input.long()?.into(), scale)?,
            false => Number::from_digits(input.name(Framing::VInt)?, scale)?,
        };
        visitor.scalar(number.scalar()).map_err(|error| match self.0 {
            Shape::Decimal { .. } => error.with_remedy(
                "value_as",
                "can give it more digits, as in 'sqoop<price decimal(38,4)>'",
            ),
            _ => error,
        })
    }
}

/// A CLOB or BLOB. One that lies in another file is shown as Sqoop shows it.
struct LargeObject(Type);

impl Decoder for LargeObject {
    fn shape(&self) -> Shape {
        self.0.shape()
    }

    fn read(&self, input: &mut Input<'_>, visitor: &mut dyn Visitor) -> Result<()> {
        if input.byte()? == 0 {
            return self.0.read(input, visitor);
        }
        let (storage, file) = (input.name(Framing::VInt)?, input.name(Framing::VInt)?);
        let place = format!("externalLob({storage},{file},{},{})", input.long()?, input.long()?);
        visitor.scalar(Scalar::Text(place.as_bytes()))
    }
}
