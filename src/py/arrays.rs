//! Borrowing numpy's arrays, and handing vectors to it.

use numpy::ndarray::Dimension;
use numpy::{
    Element, PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray, PyReadonlyArray2,
    PyReadwriteArrayDyn, PyUntypedArrayMethods,
};
use pyo3::prelude::*;

use crate::game::observations::Observations;
use crate::{Error, Rules};

/// An array's elements in C order. rust-numpy's own `as_slice` also accepts Fortran order.
pub(super) fn c_slice<'a, T: Element, D: Dimension>(
    array: &'a PyReadonlyArray<'_, T, D>,
) -> PyResult<&'a [T]> {
    let slice = array.as_slice().ok().filter(|_| array.is_c_contiguous());
    Ok(slice.ok_or_else(|| {
        Error::Argument("an array is unaligned, or not in C order: pass a copy".into())
    })?)
}

/// An array from `awale._common.arrays.checked_observations`.
pub(super) fn observations<'a>(
    rules: &'a Rules,
    obs: &'a PyReadonlyArray2<'_, i8>,
) -> PyResult<Observations<'a>> {
    Ok(Observations::new(rules, c_slice(obs)?, obs.shape()[1])?)
}

/// An array to fill, flat. One that is not wanted is empty.
pub(super) fn writable<'a, T: Element>(
    array: &'a mut Option<PyReadwriteArrayDyn<'_, T>>,
) -> PyResult<&'a mut [T]> {
    Ok(array.as_mut().map(|array| array.as_slice_mut()).transpose()?.unwrap_or_default())
}

/// Hands a vector to numpy without copying it.
pub(super) fn column<T: Element>(py: Python<'_>, mut values: Vec<T>) -> Bound<'_, PyArray1<T>> {
    values.shrink_to_fit();
    PyArray1::from_vec(py, values)
}

pub(super) fn matrix<T: Element>(
    py: Python<'_>,
    values: Vec<T>,
    width: usize,
) -> PyResult<Bound<'_, PyArray2<T>>> {
    let rows = values.len() / width;
    column(py, values).reshape([rows, width])
}
