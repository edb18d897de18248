//! The core's errors as the package's exceptions.

use pyo3::call::PyCallArgs;
use pyo3::exceptions::{PyMemoryError, PyRuntimeError, PyTypeError};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyDict;

use crate::Error;

static CLASSES: PyOnceLock<Py<PyDict>> = PyOnceLock::new();

/// Takes the package's exceptions and `Reason`, by name.
#[pyfunction]
pub fn use_classes(py: Python<'_>, classes: &Bound<'_, PyDict>) -> PyResult<()> {
    CLASSES.get_or_init(py, || PyDict::new(py).unbind()).bind(py).update(classes.as_mapping())
}

/// An instance of one of the classes that the package has handed over.
pub(super) fn instance<'py>(
    py: Python<'py>,
    class: &str,
    arguments: impl PyCallArgs<'py>,
) -> PyResult<Bound<'py, PyAny>> {
    let found = CLASSES.get(py).map(|classes| classes.bind(py).get_item(class)).transpose()?;
    found.flatten().ok_or_else(|| PyRuntimeError::new_err("import awale first"))?.call1(arguments)
}

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        Python::attach(|py| {
            let made = match error {
                Error::Rules(message) => instance(py, "RulesError", (message,)),
                Error::IllegalMove(message) => instance(py, "IllegalMoveError", (message,)),
                Error::Parse(message) => instance(py, "ParseError", (message,)),
                Error::CorruptData(message) => instance(py, "CorruptDataError", (message,)),
                Error::Argument(message) => instance(py, "ArgumentError", (message,)),
                Error::Io { message, code } => instance(py, "FileError", (message, code)),
                Error::Interrupted => instance(py, "Interrupted", ()),
                Error::Memory(message) => Err(PyMemoryError::new_err(message)),
                Error::Callback(cause) => Err(match cause.0.downcast_ref::<PyErr>() {
                    Some(raised) => raised.clone_ref(py),
                    None => PyRuntimeError::new_err(cause.to_string()),
                }),
            };
            made.map_or_else(|failure| failure, PyErr::from_value)
        })
    }
}

pub(super) fn wrong_type(name: &str, wanted: &str, given: &Bound<'_, PyAny>) -> PyErr {
    let kind = given.get_type().name().map(|kind| kind.to_string()).unwrap_or_default();
    PyTypeError::new_err(format!("{name} must be {wanted}, not {kind}"))
}
