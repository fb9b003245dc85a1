//! Settings, texts and errors between Python and the library.

use std::path::PathBuf;

use exp::ErrorKind;
use pyo3::exceptions::{
    PyFloatingPointError, PyMemoryError, PyRuntimeError, PyTypeError, PyValueError,
};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyDict, PyFloat, PyInt, PyString};
use toml::Value;

pub fn exception(error: exp::Error) -> PyErr {
    let message = error.to_string();
    match error.kind() {
        ErrorKind::Invalid | ErrorKind::Content => PyValueError::new_err(message),
        ErrorKind::Io(kind) => std::io::Error::new(kind, message).into(),
        ErrorKind::OutOfMemory => PyMemoryError::new_err(message),
        ErrorKind::Diverged => PyFloatingPointError::new_err(message),
        ErrorKind::Changed | ErrorKind::Cancelled => PyRuntimeError::new_err(message),
    }
}

pub fn table(settings: &Bound<PyDict>) -> PyResult<toml::Table> {
    table_at(settings, 0)
}

fn table_at(settings: &Bound<PyDict>, depth: usize) -> PyResult<toml::Table> {
    settings.iter().map(|(key, item)| Ok((key.extract()?, value(&item, depth + 1)?))).collect()
}

fn value(item: &Bound<PyAny>, depth: usize) -> PyResult<Value> {
    const MAX_DEPTH: usize = 16;
    let refused = || {
        PyTypeError::new_err(format!(
            "a setting is a number, text, path, list or dict, not {item:?}"
        ))
    };
    if depth > MAX_DEPTH || item.is_instance_of::<PyBytes>() {
        Err(refused())
    } else if item.is_instance_of::<PyBool>() {
        item.extract().map(Value::Boolean)
    } else if item.is_instance_of::<PyInt>() {
        item.extract().map(Value::Integer)
    } else if item.is_instance_of::<PyFloat>() {
        item.extract().map(Value::Float)
    } else if let Ok(path) = item.extract::<PathBuf>() {
        Ok(Value::String(path.to_string_lossy().into()))
    } else if let Ok(settings) = item.cast::<PyDict>() {
        table_at(settings, depth).map(Value::Table)
    } else if item.hasattr("tolist")? {
        // The numbers and arrays of NumPy.
        value(&item.call_method0("tolist")?, depth + 1)
    } else {
        let items = item.try_iter().map_err(|_| refused())?;
        items.map(|item| value(&item?, depth + 1)).collect::<PyResult<_>>().map(Value::Array)
    }
}

/// Makes `text` a string, or a list of tokens with spaces between them.
pub fn read_text(item: &Bound<PyAny>, text: &mut String) -> PyResult<()> {
    let refused = || {
        PyTypeError::new_err(format!(
            "a text is a string or a list of strings, not {:.60}",
            format!("{item:?}")
        ))
    };
    text.clear();
    if let Ok(whole) = item.cast::<PyString>() {
        text.push_str(whole.to_str()?);
        return Ok(());
    }
    if item.is_instance_of::<PyDict>() {
        return Err(refused());
    }
    for token in item.try_iter().map_err(|_| refused())? {
        let token = token?;
        let token = token.cast::<PyString>().map_err(|_| refused())?.to_str()?;
        if token.bytes().any(|byte| byte.is_ascii_whitespace())
            && token.split_ascii_whitespace().count() > 1
        {
            return Err(PyValueError::new_err(format!(
                "the token {token:?} would be split at its white space; join it with _"
            )));
        }
        text.extend([token, " "]);
    }
    Ok(())
}

/// Refuses a lone string or a table, whose letters or headings would pass for items.
pub fn items<'py>(list: &Bound<'py, PyAny>) -> PyResult<Vec<Bound<'py, PyAny>>> {
    if list.is_instance_of::<PyString>() || list.hasattr("columns")? {
        return Err(PyTypeError::new_err(
            "expected a list or a column, not one string or a whole table",
        ));
    }
    list.try_iter()?.collect()
}

pub fn texts(list: &Bound<PyAny>) -> PyResult<Vec<String>> {
    let read = |item: &Bound<PyAny>| {
        let mut text = String::new();
        read_text(item, &mut text).map(|()| text)
    };
    items(list)?.iter().map(read).collect()
}

/// A word that is not UTF-8 passes both ways by Python's `surrogateescape`.
pub fn word_bytes<'a>(word: &'a Bound<PyAny>) -> PyResult<std::borrow::Cow<'a, [u8]>> {
    match word.cast::<PyString>()?.to_str() {
        Ok(text) => Ok(text.as_bytes().into()),
        Err(_) => Ok(word
            .call_method1("encode", ("utf-8", "surrogateescape"))?
            .extract::<Vec<u8>>()?
            .into()),
    }
}

pub fn word_text<'py>(py: Python<'py>, word: &[u8]) -> PyResult<Bound<'py, PyAny>> {
    match str::from_utf8(word) {
        Ok(text) => Ok(PyString::new(py, text).into_any()),
        Err(_) => PyBytes::new(py, word).call_method1("decode", ("utf-8", "surrogateescape")),
    }
}
