//! [`Data`] as Python's values.

use dashu_int::IBig;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyBytes, PyDict, PyInt, PyList};
use staunch_core::data::Data;

/// Each part of `data` is freed once it is converted.
pub fn to_python(py: Python<'_>, data: Data) -> PyResult<Bound<'_, PyAny>> {
    py.check_signals()?;
    match data {
        Data::Null => py.None().into_bound_py_any(py),
        Data::Bool(truth) => truth.into_bound_py_any(py),
        Data::Int(int) => int.into_bound_py_any(py),
        Data::BigInt(digits) => big_int(py, &digits),
        Data::Float(real) => real.into_bound_py_any(py),
        Data::String(text) => (*text).into_bound_py_any(py),
        Data::List(items) => {
            let list = PyList::empty(py);
            items.into_iter().try_for_each(|item| list.append(to_python(py, item)?))?;
            Ok(list.into_any())
        }
        Data::Map(entries) => {
            let dict = PyDict::new(py);
            entries.into_iter().try_for_each(|(key, value)| dict.set_item(&*key, to_python(py, value)?))?;
            Ok(dict.into_any())
        }
    }
}

/// Python refuses to read more than 4,300 decimal digits, so it is given bytes.
fn big_int<'py>(py: Python<'py>, digits: &str) -> PyResult<Bound<'py, PyAny>> {
    let int: IBig = digits.parse().expect("the data holds a whole number in decimal");
    let bytes = PyBytes::new(py, &int.to_le_bytes());
    let options = [("signed", true)].into_py_dict(py)?;
    py.get_type::<PyInt>().call_method("from_bytes", (bytes, "little"), Some(&options))
}
