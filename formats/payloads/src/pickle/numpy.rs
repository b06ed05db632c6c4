//! NumPy's numbers and booleans, which are pickled as a `dtype` and bytes.

use seqmill_schema::Scalar;

use crate::graph::{Graph, Id};

pub(super) fn scalar(dtype: Id, bytes: &[u8], graph: &Graph<'_>) -> Option<Scalar<'static>> {
    let (_, parts) = graph.object(dtype)?;
    let (arguments, state) = (graph.field(parts, "value")?, graph.field(parts, "state")?);
    let code = graph.text(*graph.items(arguments)?.first()?)?;
    let (kind, size) = code.split_at_checked(1)?;
    if !(1..=8).contains(&bytes.len()) || size.parse() != Ok(bytes.len()) {
        return None;
    }
    let append = |sum: u64, &byte: &u8| sum << 8 | u64::from(byte);
    let bits = match graph.text(*graph.items(state)?.get(1)?)? {
        ">" => bytes.iter().fold(0, append),
        _ => bytes.iter().rfold(0, append),
    };
    let unused = 64 - 8 * bytes.len();
    Some(match (kind, bytes.len()) {
        ("b", 1) => Scalar::Boolean(bits != 0),
        ("i", _) => Scalar::Integer((bits << unused).cast_signed() >> unused),
        ("u", _) => Scalar::unsigned(bits),
        ("f", 4) => Scalar::Float(f32::from_bits(bits as u32)),
        ("f", 8) => Scalar::Double(f64::from_bits(bits)),
        _ => return None,
    })
}
