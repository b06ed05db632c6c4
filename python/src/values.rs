//! Python's values, as the library's encoder takes them.

use pyo3::prelude::*;
use pyo3::types::{
    PyBool, PyByteArray, PyBytes, PyDict, PyFloat, PyInt, PyList, PyMemoryView, PyString, PyTuple,
};
use seqmill::schema::{Encodable, Scalar};

/// The most characters of a value that an error shows.
const SHOWN: usize = 60;

pub(crate) struct Value<'py>(pub Bound<'py, PyAny>);

/// A value's type, and the start of its `repr`.
pub fn describe(value: &Bound<'_, PyAny>) -> String {
    let kind = value.get_type().name().map(|name| name.to_string()).unwrap_or_default();
    let shown = value.repr().map(|text| text.to_string()).unwrap_or_default();
    let ellipsis = if shown.chars().nth(SHOWN).is_some() { "…" } else { "" };
    format!("the {kind} {shown:.SHOWN$}{ellipsis}")
}

fn integer(value: &Bound<'_, PyAny>) -> Option<Scalar<'static>> {
    let wide = || value.extract().map(|unscaled| Scalar::Decimal { unscaled, scale: 0 });
    value.extract().map(Scalar::Integer).or_else(|_| wide()).ok()
}

impl Encodable for Value<'_> {
    #[inline]
    fn with_scalar<T>(&self, take: impl FnOnce(Scalar<'_>) -> Option<T>) -> Option<T> {
        let value = &self.0;
        if let Ok(text) = value.cast::<PyString>() {
            if let Ok(text) = text.to_str() {
                return take(Scalar::Text(text.as_bytes()));
            }
            let bytes = text.call_method1("encode", ("utf-8", "surrogateescape")).ok()?;
            take(Scalar::Text(bytes.cast::<PyBytes>().ok()?.as_bytes()))
        } else if let Ok(truth) = value.cast::<PyBool>() {
            take(Scalar::Boolean(truth.is_true()))
        } else if value.is_instance_of::<PyInt>() {
            take(integer(value)?)
        } else if let Ok(bytes) = value.cast::<PyBytes>() {
            take(Scalar::Bytes(bytes.as_bytes()))
        } else if let Ok(number) = value.cast::<PyFloat>() {
            take(Scalar::Double(number.value()))
        } else if value.is_none() {
            take(Scalar::Null)
        } else if value.is_instance_of::<PyByteArray>() || value.is_instance_of::<PyMemoryView>() {
            let bytes = value.py().get_type::<PyBytes>().call1((value,)).ok()?;
            take(Scalar::Bytes(bytes.cast::<PyBytes>().ok()?.as_bytes()))
        } else if value.getattr("shape").and_then(|shape| shape.len()).ok()? == 0 {
            // One of NumPy's numbers.
            let plain = value.call_method0("item").ok()?;
            (!plain.hasattr("shape").ok()?).then(|| Self(plain).with_scalar(take))?
        } else {
            None
        }
    }

    fn items(&self) -> Option<Vec<Self>> {
        let is_list = self.0.is_instance_of::<PyList>() || self.0.is_instance_of::<PyTuple>();
        // An array of NumPy's becomes a list.
        let list = if is_list {
            self.0.clone()
        } else {
            self.0.call_method0("tolist").ok()?.cast_into::<PyList>().ok()?.into_any()
        };
        list.try_iter().ok()?.map(|item| item.map(Self).ok()).collect()
    }

    fn entries(&self) -> Option<Vec<[Self; 2]>> {
        Some(
            self.0
                .cast::<PyDict>()
                .ok()?
                .iter()
                .map(|(key, value)| [key, value].map(Self))
                .collect(),
        )
    }

    fn describe(&self) -> String {
        describe(&self.0)
    }
}
