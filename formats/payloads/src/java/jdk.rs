//! Java's own classes, by their documented serialized forms.

use seqmill_schema::Scalar;
use seqmill_schema::extension::{Number, Unit};

use super::{Object, map_of, time};
use crate::graph::{Graph, Id, Node};
use crate::times::day_of_local_midnight;

/// In milliseconds. The offsets of time zones are multiples of it.
const QUARTER_HOUR: i64 = 15 * 60 * 1000;

/// The value that an object stands for, if its class is known and it has that class's form.
pub(super) fn plain<'a>(object: &Object, graph: &Graph<'a>) -> Option<Node<'a>> {
    let integer = |name| graph.integer(object.field(name)?);
    let millis = || Some(i64::from_be_bytes(*object.data.first_chunk()?));
    Some(match object.class.text.strip_prefix("java.")? {
        "lang.Boolean" | "lang.Byte" | "lang.Short" | "lang.Integer" | "lang.Long"
        | "lang.Float" | "lang.Double" | "lang.Character" => Node::Same(object.field("value")?),
        "math.BigInteger" => {
            let magnitude = graph.bytes(object.field("magnitude")?)?;
            Number::from_magnitude(integer("signum")? < 0, magnitude, 0).ok()?.or_integer().into()
        }
        "math.BigDecimal" => decimal(graph, object.field("intVal")?, integer("scale")?)?.into(),
        // One that is midnight in no zone was made from a moment, which is then all that is known.
        "sql.Date" if millis()? % QUARTER_HOUR == 0 => {
            Node::Scalar(Unit::Days.times(day_of_local_midnight(millis()?)).ok()?)
        }
        "util.Date" | "sql.Date" | "sql.Time" => Node::Scalar(Unit::MILLIS.times(millis()?).ok()?),
        "sql.Timestamp" => {
            Node::Scalar(Scalar::timestamp(millis()?.div_euclid(1000), integer("nanos")?).ok()?)
        }
        "time.Ser" => time::value(&object.data)?,
        "util.UUID" => {
            let mut text =
                format!("{:016x}{:016x}", integer("mostSigBits")?, integer("leastSigBits")?);
            [20, 16, 12, 8].into_iter().for_each(|place| text.insert(place, '-'));
            Node::Text(text.into_bytes())
        }
        other => collection(other.strip_prefix("util.")?, object, graph)?,
    })
}

fn collection<'a>(class: &str, object: &Object, graph: &Graph<'a>) -> Option<Node<'a>> {
    const IMMUTABLE_MAP: i64 = 3;
    let objects = &object.objects[..];
    Some(match class {
        "ArrayList"
        | "LinkedList"
        | "ArrayDeque"
        | "PriorityQueue"
        | "HashSet"
        | "LinkedHashSet"
        | "concurrent.CopyOnWriteArrayList" => Node::List(objects.to_vec()),
        // Its comparator comes first.
        "TreeSet" => Node::List(objects.get(1..)?.to_vec()),
        "Vector" | "Stack" => object.filled(graph, "elementData", "elementCount")?,
        "Arrays$ArrayList" => Node::Same(object.field("a")?),
        "HashMap" | "LinkedHashMap" | "TreeMap" | "Hashtable" | "IdentityHashMap" | "EnumMap" => {
            map_of(objects)?
        }
        "Properties" if graph.is_null(object.field("defaults")?) => map_of(objects)?,
        // Two nulls end it.
        "concurrent.ConcurrentHashMap" => map_of(objects.split_last_chunk::<2>()?.0)?,
        "CollSer" if graph.integer(object.field("tag")?)? & 0xff == IMMUTABLE_MAP => {
            map_of(objects)?
        }
        "CollSer" => Node::List(objects.to_vec()),
        "Collections$EmptyList" | "Collections$EmptySet" => Node::List(Vec::new()),
        "Collections$EmptyMap" => Node::Map(Vec::new()),
        "Collections$SingletonList" | "Collections$SingletonSet" => {
            Node::List(vec![object.field("element")?])
        }
        "Collections$SingletonMap" => Node::Map(vec![object.field("k")?, object.field("v")?]),
        _ if class.starts_with("Collections$Unmodifiable")
            || class.starts_with("Collections$Synchronized") =>
        {
            Node::Same(object.field("c").or(object.field("m"))?)
        }
        _ => return None,
    })
}

fn decimal(graph: &Graph<'_>, unscaled: Id, scale: i64) -> Option<Number> {
    match graph.scalar(unscaled)? {
        Scalar::Integer(small) => Number::from_integer(small.into(), scale),
        Scalar::Decimal { unscaled, .. } => Number::from_integer(unscaled, scale),
        _ => Number::from_digits(graph.text(unscaled)?, scale),
    }
    .ok()
}
