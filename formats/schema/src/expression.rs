//! The parser of type expressions.

use seqmill_core::{Error, Result};
use seqmill_writable::Framing;

use crate::extension::{self, ColumnType};
use crate::number::MOST_DIGITS;
use crate::primitive::Primitive;
use crate::scaled::{Scaled, Unit};
use crate::tokens::{Tokens, check_unique};
use crate::types::{ChoiceText, Count, Kind};
use crate::{Type, table};

type Field<'a> = (Option<&'a str>, Type);
/// Finds the types that only one expression knows, before the table is asked.
type Names<'a> = &'a dyn Fn(&str) -> Option<Result<Type>>;

impl Type {
    /// Parses a type expression. `names` is asked for each plain name before the table is.
    pub fn parse_with(text: &str, names: &dyn Fn(&str) -> Option<Result<Self>>) -> Result<Self> {
        let mut tokens = Tokens::new(text);
        let fields = tokens.list(|tokens| Parser(names).field(tokens))?;
        tokens.finish()?;
        match fields.as_slice() {
            [(None, only)] => Ok(only.clone()),
            _ => Ok(Self { kind: Kind::Struct(named(fields)?), class: None }),
        }
    }
}

/// The layout of a built-in class.
pub(crate) fn built_in(text: &str) -> Kind {
    text.parse::<Type>().expect("the tests parse each built-in expression").kind
}

#[derive(Clone, Copy)]
struct Parser<'a>(Names<'a>);

impl Parser<'_> {
    fn field<'a>(self, tokens: &mut Tokens<'a>) -> Result<Field<'a>> {
        let mut ahead = *tokens;
        let word = ahead.word("a type")?;
        let name = ahead.eat(':').then(|| {
            *tokens = ahead;
            word
        });
        Ok((name, self.one_type(tokens)?))
    }

    fn one_type(self, tokens: &mut Tokens<'_>) -> Result<Type> {
        let word = tokens.word("a type")?;
        let has_arguments = { *tokens }.eat('<');
        let from_table = || table::by_name(word).map(|entry| Ok(entry.to_type()));
        if !has_arguments && let Some(known) = (self.0)(word).or_else(from_table) {
            return known;
        }
        Ok(Type { kind: self.built_of_parts(word, tokens)?, class: None })
    }

    fn built_of_parts(self, word: &str, tokens: &mut Tokens<'_>) -> Result<Kind> {
        let mut scaled = |unit| Scaled::new(*self.argument(tokens)?, unit).map(Kind::of);
        Ok(match word.to_ascii_lowercase().as_str() {
            "days" => scaled(Unit::Days)?,
            "seconds" => scaled(Unit::Ticks(1))?,
            "millis" => scaled(Unit::MILLIS)?,
            "micros" => scaled(Unit::MICROS)?,
            "nanos" => scaled(Unit::NANOS)?,
            "decimal" => tokens.angled(|tokens| self.decimal(tokens))?,
            "char" => Kind::Primitive(Primitive::Char),
            "ubyte" => Kind::Primitive(Primitive::Unsigned(1)),
            "ushort" => Kind::Primitive(Primitive::Unsigned(2)),
            "uint" => Kind::Primitive(Primitive::Unsigned(4)),
            "ulong" => Kind::Primitive(Primitive::Unsigned(8)),
            "utf" => Kind::Primitive(Primitive::UTF),
            "text32" => Kind::Primitive(Primitive::Text(Framing::I32)),
            "vbytes" if !{ *tokens }.eat('<') => Kind::Primitive(Primitive::Bytes(Framing::VInt)),
            "vbytes" | "text" => Kind::Inside(Framing::VInt, self.argument(tokens)?),
            "bytes" => Kind::Inside(Framing::I32, self.argument(tokens)?),
            "raw" => Kind::Primitive(Primitive::Raw),
            "fixed" => Kind::Primitive(Primitive::Fixed(tokens.angled(Tokens::number)?)),
            "struct" => Kind::Struct(named(members(tokens, |tokens| self.field(tokens))?)?),
            "generic" => {
                let classes = named(members(tokens, |tokens| self.field(tokens))?)?;
                let choices = classes.into_iter().map(|(name, kind)| (name, Some(kind)));
                Kind::Choice(choices.collect(), ChoiceText::Contents)
            }
            "enum" => {
                let variants = members(tokens, |tokens| self.variant(tokens))?;
                check_unique(&variants)
                    .map(|()| Kind::Choice(variants, ChoiceText::NameAndContents))?
            }
            "array" => Kind::Array(Count::Int, self.item(tokens)?),
            "varray" => Kind::Array(Count::VInt, self.item(tokens)?),
            "repeat" => tokens.angled(|tokens| self.repeat(tokens))?,
            "matrix" => Kind::Matrix(self.item(tokens)?),
            "map" => Kind::Map(Count::Int, self.entry(tokens)?),
            "vmap" => Kind::Map(Count::VInt, self.entry(tokens)?),
            "optional" => Kind::Optional { null_flag: false, value: self.argument(tokens)? },
            "nullable" => Kind::Optional { null_flag: true, value: self.argument(tokens)? },
            "reverse" => Kind::Reverse(self.argument(tokens)?),
            "compressed" => Kind::Compressed(self.argument(tokens)?),
            "mapwritable" | "sortedmapwritable" => {
                let sides = self.pair(tokens)?;
                if sides.iter().any(|side| side.class.is_none()) {
                    return Err(Error::usage(
                        "a mapwritable's key and value must be built-in classes",
                    ));
                }
                Kind::MapWritable(sides.into())
            }
            other => {
                let mut rows = extension::all().flat_map(|extension| extension.rows);
                let (_, column) =
                    rows.find(|(name, _)| *name == other).ok_or_else(|| no_such_type(word))?;
                tokens.angled(|tokens| row(tokens, *column))?.kind
            }
        })
    }

    fn argument(self, tokens: &mut Tokens<'_>) -> Result<Box<Kind>> {
        Ok(tokens.angled(|tokens| self.one_type(tokens))?.kind.into())
    }

    fn variant(self, tokens: &mut Tokens<'_>) -> Result<(String, Option<Kind>)> {
        let name = tokens.word("a name")?.to_owned();
        let contents = tokens.eat(':').then(|| self.one_type(tokens)).transpose()?;
        Ok((name, contents.map(|contents| contents.kind)))
    }

    fn decimal(self, tokens: &mut Tokens<'_>) -> Result<Kind> {
        let stored = self.one_type(tokens)?.kind;
        tokens.expect(',')?;
        match u8::try_from(tokens.number()?) {
            Ok(scale @ ..=MOST_DIGITS) => Scaled::new(stored, Unit::Places(scale)).map(Kind::of),
            _ => Err(Error::usage(format_args!("a decimal has at most {MOST_DIGITS} places"))),
        }
    }

    fn repeat(self, tokens: &mut Tokens<'_>) -> Result<Kind> {
        let item = self.one_type(tokens)?.kind;
        check_countable(std::slice::from_ref(&item))?;
        tokens.expect(',')?;
        match tokens.number()? {
            0 => Err(Error::usage("a type must be repeated at least once")),
            count => Ok(Kind::Array(Count::Fixed(count), item.into())),
        }
    }

    fn pair(self, tokens: &mut Tokens<'_>) -> Result<[Type; 2]> {
        tokens.angled(|tokens| {
            let key = self.one_type(tokens)?;
            tokens.expect(',')?;
            Ok([key, self.one_type(tokens)?])
        })
    }

    fn item(self, tokens: &mut Tokens<'_>) -> Result<Box<Kind>> {
        let item = self.argument(tokens)?;
        check_countable(std::slice::from_ref(&*item)).map(|()| item)
    }

    fn entry(self, tokens: &mut Tokens<'_>) -> Result<Box<[Kind; 2]>> {
        let sides = self.pair(tokens)?.map(|side| side.kind);
        check_countable(&sides).map(|()| sides.into())
    }
}

/// Parses columns such as `id int, price decimal(10,2)`.
fn row(tokens: &mut Tokens<'_>, column: ColumnType) -> Result<Type> {
    let columns = tokens.list(|tokens| {
        let name = tokens.word("a column's name")?;
        tokens.eat(':');
        let (word, mut sizes) = (tokens.word("a type")?, Vec::new());
        if tokens.eat('(') {
            sizes = tokens.list(Tokens::number)?;
            tokens.expect(')')?;
        }
        Ok((name.to_owned(), column(word, &sizes)?))
    })?;
    Type::row(columns)
}

/// Fields without names get `_0`, `_1` and so on, by position.
fn named(fields: Vec<Field<'_>>) -> Result<Vec<(String, Kind)>> {
    let fields: Vec<_> = (fields.into_iter().enumerate())
        .map(|(index, (name, field))| (name.map_or(format!("_{index}"), str::to_owned), field.kind))
        .collect();
    check_unique(&fields).map(|()| fields)
}

/// A list between `<` and `>`, which may be empty.
fn members<'a, T>(
    tokens: &mut Tokens<'a>,
    member: impl FnMut(&mut Tokens<'a>) -> Result<T>,
) -> Result<Vec<T>> {
    tokens.angled(|tokens| if { *tokens }.eat('>') { Ok(Vec::new()) } else { tokens.list(member) })
}

fn no_such_type(word: &str) -> Error {
    if table::by_name(word).is_some() {
        let error = Error::usage(format_args!("the type '{word}' takes no arguments"));
        return error.with_hint("one type inside another is written as in bytes<json>");
    }
    let error = Error::usage(format_args!("there is no type '{word}'"));
    if let Some(feature) = extension::all().find_map(|extension| (extension.feature_of)(word)) {
        return error.with_hint(format_args!("this build lacks the cargo feature '{feature}'"));
    }
    error.with_hint(match word {
        "string" | "String" => "write text for a Text, utf for writeUTF, text32 for an int length",
        _ => "some are int, long, double, text, utf, bytes, array<T>, map<K,V>, struct<…> and raw",
    })
}

fn check_countable(parts: &[Kind]) -> Result<()> {
    if parts.iter().all(Kind::can_be_empty) {
        return Err(Error::usage("the items of an array or map must take at least one byte"));
    }
    Ok(())
}
