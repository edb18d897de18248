//! Batches of observations.

use numpy::{PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use super::args::c_slice;
use crate::Rules;
use crate::observations::Observations;

/// An array from `awale._observations.checked_observations`.
pub(super) fn observations<'a>(
    rules: &'a Rules,
    obs: &'a PyReadonlyArray2<'_, i8>,
) -> PyResult<Observations<'a>> {
    Ok(Observations::new(rules, c_slice(obs)?, obs.shape()[1])?)
}
