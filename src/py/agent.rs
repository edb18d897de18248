//! The core's side of the package's agents.

use pyo3::prelude::*;

use crate::Agent;

#[pyclass(name = "NativeAgent", module = "awale._core", frozen)]
pub(super) struct PyAgent(pub Agent);

#[pymethods]
impl PyAgent {
    #[staticmethod]
    fn random() -> Self {
        Self(Agent::Random)
    }

    #[staticmethod]
    fn greedy(epsilon: f64) -> Self {
        Self(Agent::Greedy { epsilon })
    }
}

pub(super) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<PyAgent>()
}
