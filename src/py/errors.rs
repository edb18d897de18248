//! The core's errors as the package's exceptions.

use pyo3::exceptions::{PyMemoryError, PyTypeError};
use pyo3::import_exception;
use pyo3::prelude::*;

use crate::Error;

import_exception!(awale._errors, ArgumentError);
import_exception!(awale._errors, CorruptDataError);
import_exception!(awale._errors, IllegalMoveError);
import_exception!(awale._errors, Interrupted);
import_exception!(awale._errors, ParseError);
import_exception!(awale._errors, RulesError);

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        match error {
            Error::Rules(message) => RulesError::new_err(message),
            Error::IllegalMove(message) => IllegalMoveError::new_err(message),
            Error::Parse(message) => ParseError::new_err(message),
            Error::CorruptData(message) => CorruptDataError::new_err(message),
            Error::Argument(message) => ArgumentError::new_err(message),
            Error::Memory(message) => PyMemoryError::new_err(message),
            Error::Interrupted => Interrupted::new_err(()),
        }
    }
}

pub(super) fn wrong_type(name: &str, wanted: &str, given: &Bound<'_, PyAny>) -> PyErr {
    let kind = given.get_type().name().map(|kind| kind.to_string()).unwrap_or_default();
    PyTypeError::new_err(format!("{name} must be {wanted}, not {kind}"))
}
