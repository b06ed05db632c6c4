//! What the calls in a pickle would give, for the classes of Python and PySpark that hold data.

use seqmill_core::Result;
use seqmill_schema::calendar::{self, SECONDS_PER_DAY};
use seqmill_schema::extension::Number;
use seqmill_schema::{Input, Scalar};

use super::numpy;
use crate::graph::{Graph, Id, Node};
use crate::times::{offset_text, timestamp_text};

/// A plain value, or else the arguments under the name of what is called.
pub(super) fn result<'a>(
    mut callable: Id,
    mut arguments: Vec<Id>,
    graph: &mut Graph<'a>,
    input: &mut Input<'_>,
) -> Result<Node<'a>> {
    // Arguments may be shared, so the work on them is counted for each call.
    let size = |&id: &Id| graph.size(id);
    input.expand(arguments.iter().chain([&callable]).map(size).sum())?;
    let Some(mut name) = graph.text(callable) else {
        arguments.insert(0, callable);
        return Ok(Node::Tagged(
            graph.label("call", input)?,
            graph.add(Node::List(arguments), input)?,
        ));
    };
    // Protocols 0 and 1 make each object through this function, as Row's own `__reduce__` does.
    if let ("copyreg._reconstructor" | "copy_reg._reconstructor", &[class, _, value]) =
        (name, &arguments[..])
        && let Some(class_name) = graph.text(class)
    {
        (callable, name) = (class, class_name);
        arguments = if graph.is_null(value) { Vec::new() } else { vec![value] };
    }
    if let Some(node) = plain(name, &arguments, graph) {
        return Ok(node);
    }
    if let ("datetime.datetime", [local, _zone]) = (name, &mut arguments[..])
        && let Some(time) = graph.bytes(*local).and_then(date_time)
    {
        *local = graph.add(Node::Scalar(time), input)?;
    }
    Ok(Node::Tagged(callable, graph.add(Node::List(arguments), input)?))
}

fn plain<'a>(name: &str, arguments: &[Id], graph: &Graph<'a>) -> Option<Node<'a>> {
    let built_in = name.strip_prefix("builtins.").or(name.strip_prefix("__builtin__."));
    Some(match (built_in.unwrap_or(name), arguments) {
        ("set" | "frozenset" | "list" | "collections.deque", []) => Node::List(Vec::new()),
        ("set" | "frozenset" | "list", &[items]) | ("collections.deque", &[items, ..]) => {
            Node::List(graph.items(items)?.to_vec())
        }
        ("collections.OrderedDict", []) | ("collections.defaultdict", [] | [_]) => {
            Node::Map(Vec::new())
        }
        ("collections.Counter", &[counts]) => Node::Same(counts),
        ("bytes" | "bytearray", []) => Node::Bytes(Vec::new()),
        ("bytearray", &[bytes]) => Node::Bytes(graph.bytes(bytes)?.to_vec()),
        ("_codecs.encode" | "bytearray", &[text, encoding])
            if matches!(graph.text(encoding)?, "latin1" | "latin-1") =>
        {
            let bytes = graph.text(text)?.chars().map(|character| u8::try_from(character).ok());
            Node::Bytes(bytes.collect::<Option<_>>()?)
        }
        ("decimal.Decimal", &[text]) => {
            decimal(graph.text(text)?).map_or(Node::Same(text), Node::from)
        }
        ("datetime.date", &[state]) => {
            Node::Scalar(Scalar::Date(days(graph.bytes(state)?.try_into().ok()?)?.try_into().ok()?))
        }
        ("datetime.datetime", &[state]) => Node::Scalar(date_time(graph.bytes(state)?)?),
        ("datetime.datetime", &[state, zone]) => {
            let state = graph.bytes(state)?;
            let (local, is_folded) = (timestamp_text(date_time(state)?), state[2] & FOLD != 0);
            Node::Text((local + &zone_text(zone, is_folded, graph)?).into_bytes())
        }
        ("numpy.core.multiarray.scalar" | "numpy._core.multiarray.scalar", &[dtype, bytes]) => {
            Node::Scalar(numpy::scalar(dtype, graph.bytes(bytes)?, graph)?)
        }
        ("datetime.time", &[state]) => {
            let ([hour, minute, second], micros) = clock(graph.bytes(state)?.try_into().ok()?);
            let fraction = if micros == 0 { String::new() } else { format!(".{micros:06}") };
            Node::Text(format!("{hour:02}:{minute:02}:{second:02}{fraction}").into_bytes())
        }
        ("pyspark.sql.types._create_row", &[names, values]) => {
            // The names are a Row themselves if that Row served as a class.
            let of_row = || graph.items(*graph.items(graph.object(names)?.1)?.first()?);
            let names = graph.items(names).or_else(of_row)?;
            graph.row(names, graph.items(values)?)?
        }
        _ => return None,
    })
}

/// A time zone as it follows a local time: its offset, its name in brackets, or both.
fn zone_text(zone: Id, is_folded: bool, graph: &Graph<'_>) -> Option<String> {
    let call =
        |id| graph.object(id).and_then(|(name, arguments)| Some((name, graph.items(arguments)?)));
    Some(match call(zone)? {
        ("pytz._UTC", []) => offset_text(0),
        ("pytz._p", &[name, offset, ..]) => {
            format!("{}[{}]", offset_text(graph.integer(offset)?), graph.text(name)?)
        }
        ("datetime.timezone", &[offset, ..]) => {
            let ("datetime.timedelta", &[days, seconds, micros]) = call(offset)? else {
                return None;
            };
            let days = graph.integer(days).filter(|_| graph.integer(micros) == Some(0))?;
            offset_text(days.checked_mul(SECONDS_PER_DAY)?.checked_add(graph.integer(seconds)?)?)
        }
        // A ZoneInfo stores no offset, so only the fold tells apart the times that come twice.
        ("call", &[method, name, _])
            if graph.text(*call(method)?.1.first()?)? == "zoneinfo.ZoneInfo" =>
        {
            format!("[{}]{}", graph.text(name)?, if is_folded { "[fold=1]" } else { "" })
        }
        _ => return None,
    })
}

/// `None` for NaN and the infinities.
fn decimal(text: &str) -> Option<Number> {
    let (digits, exponent) = text.split_once(['E', 'e']).unwrap_or((text, "0"));
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let scale = (fraction.len() as i64).checked_sub(exponent.parse().ok()?)?;
    Number::from_digits(&format!("{whole}{fraction}"), scale).ok()
}

/// The top bit of the month, or of a time's hour, says which of two equal local times is meant.
const FOLD: u8 = 0x80;

fn days([high, low, month, day]: [u8; 4]) -> Option<i64> {
    calendar::days_of(u16::from_be_bytes([high, low]).into(), (month & !FOLD).into(), day.into())
}

fn clock([hour, minute, second, high, middle, low]: [u8; 6]) -> ([i64; 3], i64) {
    (
        [hour & !FOLD, minute, second].map(i64::from),
        u32::from_be_bytes([0, high, middle, low]).into(),
    )
}

fn date_time(state: &[u8]) -> Option<Scalar<'static>> {
    let (date, time) = state.split_first_chunk()?;
    let ([hour, minute, second], micros) = clock(time.try_into().ok()?);
    let seconds = days(*date)? * SECONDS_PER_DAY + hour * 3600 + minute * 60 + second;
    Scalar::timestamp(seconds, micros * 1000).ok()
}
