//! The classes of Scala 2.12 and 2.13 and of Spark.

use super::{Name, Object, map_of};
use crate::graph::{Graph, Id, Node};

/// The class of the singleton that a proxy of Scala 2.13 stands for.
pub(super) fn module(object: &Object, graph: &Graph<'_>) -> Option<Name> {
    let is_proxy = &*object.class.text == "scala.runtime.ModuleSerializationProxy";
    let id = is_proxy.then(|| object.field("moduleClass"))??;
    Some(Name { text: graph.text(id)?.into(), id })
}

/// The value that an object stands for, if its class is known and it has that class's form.
pub(super) fn plain<'a>(object: &Object, graph: &Graph<'a>) -> Option<Node<'a>> {
    if let Some(class) = object.class.text.strip_prefix("org.apache.spark.") {
        return spark(class, object, graph);
    }
    Some(match object.class.text.strip_prefix("scala.")? {
        "None$" => Node::NULL,
        "Some" => Node::Same(object.field("value").or(object.field("x"))?),
        "math.BigDecimal" => Node::Same(object.field("bigDecimal")?),
        "math.BigInt" => {
            let mut forms = ["bigInteger", "_bigInteger", "_long"].into_iter();
            Node::Same(forms.find_map(|name| object.field(name).filter(|&id| !graph.is_null(id)))?)
        }
        tuple if tuple.starts_with("Tuple") => Node::List(tuple_items(object)),
        other => collection(other.strip_prefix("collection.")?, object, graph)?,
    })
}

/// A tuple of primitives has fields such as `_1$mcI$sp`, after its parent's empty ones.
fn tuple_items(object: &Object) -> Vec<Id> {
    let item = |place: usize| {
        let mut fields = object.fields.iter();
        let name = format!("_{place}");
        fields.rfind(|(field, _)| field.text.split('$').next() == Some(&name)).map(|(_, id)| *id)
    };
    (1..=22).map_while(item).collect()
}

fn collection<'a>(class: &str, object: &Object, graph: &Graph<'a>) -> Option<Node<'a>> {
    let is_end = |&id: &Id| graph.object(id).is_some_and(|(end, _)| end.ends_with("SerializeEnd$"));
    let items = || object.objects.split(is_end).next().unwrap_or_default();
    let numbered = |names: &[&str]| {
        let fields =
            (1..=4).flat_map(|place| names.iter().map(move |name| format!("{name}{place}")));
        // Scala 2.12.11 and later put the class's name before these.
        let named = |name: String| {
            object.fields.iter().find(|(field, _)| field.text.rsplit('$').next() == Some(&name))
        };
        fields.map_while(named).map(|(_, id)| *id).collect()
    };
    Some(match class {
        "generic.DefaultSerializationProxy" => match graph.object(object.field("factory")?)? {
            (factory, _) if factory.contains("Map") => {
                let pair = |&id: &Id| <[Id; 2]>::try_from(graph.items(id)?).ok();
                Node::Map(items().iter().map(pair).collect::<Option<Vec<_>>>()?.concat())
            }
            _ => Node::List(items().to_vec()),
        },
        "immutable.Nil$" | "immutable.Set$EmptySet$" => Node::List(Vec::new()),
        "immutable.Map$EmptyMap$" => Node::Map(Vec::new()),
        "immutable.List$SerializationProxy"
        | "immutable.HashSet$SerializationProxy"
        | "mutable.ListBuffer"
        | "mutable.HashSet"
        | "mutable.LinkedHashSet" => Node::List(items().to_vec()),
        "immutable.HashMap$SerializationProxy" | "mutable.HashMap" | "mutable.LinkedHashMap" => {
            map_of(items())?
        }
        "mutable.ArrayBuffer" => object.filled(graph, "array", "size0")?,
        "immutable.Vector" => short_vector(object, graph)?,
        _ if class.starts_with("immutable.Map$Map") => Node::Map(numbered(&["key", "value"])),
        _ if class.starts_with("immutable.Set$Set") => Node::List(numbered(&["elem"])),
        _ if class.contains(".WrappedArray$of") || class.contains(".ArraySeq$of") => {
            Node::Same(object.field("array").or(object.field("unsafeArray"))?)
        }
        _ => return None,
    })
    .filter(|node| !matches!(node, Node::Map(entries) if !entries.len().is_multiple_of(2)))
}

/// A Vector of Scala 2.12 whose items all lie in one array.
fn short_vector<'a>(object: &Object, graph: &Graph<'a>) -> Option<Node<'a>> {
    let number = |name| usize::try_from(graph.integer(object.field(name)?)?).ok();
    let range = number("startIndex")?..number("endIndex")?;
    match number("depth")? {
        _ if range.is_empty() => Some(Node::List(Vec::new())),
        1 => Some(Node::List(graph.items(object.field("display0")?)?.get(range)?.to_vec())),
        _ => None,
    }
}

fn spark<'a>(class: &str, object: &Object, graph: &Graph<'a>) -> Option<Node<'a>> {
    let member = |id, name| graph.field(graph.object(id)?.1, name);
    match class {
        "sql.catalyst.expressions.GenericRow" => object.field("values").map(Node::Same),
        "sql.catalyst.expressions.GenericRowWithSchema" => {
            let values = graph.items(object.field("values")?)?;
            let columns = graph.items(member(object.field("schema")?, "fields")?)?;
            let columns = Some(columns).filter(|columns| columns.len() == values.len())?;
            let names = columns.iter().map(|&column| member(column, "name"));
            graph.row(&names.collect::<Option<Vec<_>>>()?, values)
        }
        // What `groupByKey` gives.
        "util.collection.CompactBuffer" => {
            let named = |name: &str| {
                let mut fields = object.fields.iter();
                fields.find(|(field, _)| field.text.ends_with(name)).map(|(_, id)| *id)
            };
            let count = usize::try_from(graph.integer(named("curSize")?)?).ok()?;
            let others = graph.items(named("otherElements")?).unwrap_or_default();
            let all = [named("element0")?, named("element1")?].into_iter();
            Some(Node::List(all.chain(others.iter().copied()).take(count).collect()))
        }
        _ => None,
    }
}
