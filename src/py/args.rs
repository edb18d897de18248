//! Reading plain arguments, with errors that name them.

use std::borrow::Cow;

use pyo3::exceptions::PyOverflowError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyByteArray, PyBytes, PyDict, PyString};

use super::errors::wrong_type;
use crate::{Error, Player};

/// An `int` or a numpy integer, but not a `bool`. `error` reports one beyond 64 bits.
#[inline]
pub(super) fn integer(
    name: &str,
    value: &Bound<'_, PyAny>,
    error: fn(String) -> Error,
) -> PyResult<i64> {
    match value.extract::<i64>() {
        Ok(number) if !value.is_exact_instance_of::<PyBool>() => Ok(number),
        Err(cause) if cause.is_instance_of::<PyOverflowError>(value.py()) => {
            Err(error(format!("{name} is far out of range")).into())
        }
        _ => Err(wrong_type(name, "an integer", value)),
    }
}

pub(super) fn player(value: &Bound<'_, PyAny>) -> PyResult<Player> {
    match integer("player", value, Error::Argument)? {
        0 => Ok(Player::South),
        1 => Ok(Player::North),
        n => Err(Error::Argument(format!("player must be 0 (South) or 1 (North), not {n}")).into()),
    }
}

/// A string's text. Lone surrogates become U+FFFD, which no parser here accepts.
pub(super) fn text<'a>(value: &'a Bound<'_, PyAny>) -> Option<Cow<'a, str>> {
    value.cast::<PyString>().ok().map(|text| text.to_string_lossy())
}

/// For each turn of a long loop over Python's objects: hears Ctrl-C, and lets other threads run.
pub(super) fn pause(py: Python<'_>, turn: usize) -> PyResult<()> {
    const TURNS_IN_A_ROW: usize = 16_384;
    if (turn + 1).is_multiple_of(TURNS_IN_A_ROW) {
        py.detach(|| ());
    }
    py.check_signals()
}

/// The items of a list, an array or another iterable, which may be endless: hence the `limit`.
pub(super) fn items<'py>(
    name: &str,
    wanted: &str,
    value: &Bound<'py, PyAny>,
    limit: usize,
) -> PyResult<Vec<Bound<'py, PyAny>>> {
    let iterates_by_accident = value.is_instance_of::<PyString>()
        || value.is_instance_of::<PyBytes>()
        || value.is_instance_of::<PyByteArray>()
        || value.is_instance_of::<PyDict>();
    let iterator = value.try_iter().ok().filter(|_| !iterates_by_accident);
    let iterator = iterator.ok_or_else(|| wrong_type(name, wanted, value))?;
    let too_many = || Error::Argument(format!("{name} has more than {limit} items")).into();
    if value.len().is_ok_and(|len| len > limit) {
        return Err(too_many());
    }
    let mut items = Vec::new();
    for item in iterator {
        if items.len() == limit {
            return Err(too_many());
        }
        pause(value.py(), items.len())?;
        items
            .try_reserve(1)
            .map_err(|_| Error::Memory(format!("{name} does not fit in memory")))?;
        items.push(item?);
    }
    Ok(items)
}
