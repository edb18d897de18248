//! Networks, and training them.

use numpy::{PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::arrays::{c_slice, matrix, observations};
use super::long_call::LongCall;
use super::rules::{PyRules, RulesArg};
use crate::network::inputs;
use crate::network::weights::{CLIP, Weights, head};
use crate::training::{EFFORTS, GENERATIONS, Training};
use crate::{Network, Result};

#[pyclass(name = "NativeNetwork", module = "awale._core", frozen)]
pub(super) struct PyNetwork(pub Network);

/// A name, a shape, and little-endian float32s.
type Tensor<Bytes> = (String, Vec<usize>, Bytes);
/// The logits, the values and the scores.
type Outputs<'py> =
    (Bound<'py, PyArray2<f32>>, Bound<'py, PyArray1<f32>>, Bound<'py, PyArray1<f32>>);

#[pymethods]
impl PyNetwork {
    #[new]
    fn new(rules: RulesArg, tensors: Vec<Tensor<Bound<'_, pyo3::types::PyBytes>>>) -> Result<Self> {
        let tensors = tensors
            .iter()
            .map(|(name, shape, bytes)| (name.clone(), shape.clone(), bytes.as_bytes()));
        Network::from_tensors(rules.0, &tensors.collect::<Vec<_>>()).map(Self)
    }

    #[staticmethod]
    fn from_bytes(bytes: &[u8]) -> Result<(Self, String)> {
        Network::from_bytes(bytes).map(|(network, training)| (Self(network), training))
    }

    fn to_bytes(&self, training: &str) -> Vec<u8> {
        self.0.to_bytes(training)
    }

    fn tensors(&self) -> Vec<Tensor<Vec<u8>>> {
        let tensors = self.0.weights().tensors().into_iter().zip(self.0.weights().bytes());
        tensors.map(|((name, shape), bytes)| (name, shape, bytes)).collect()
    }

    #[getter]
    fn rules(&self) -> PyRules {
        PyRules(*self.0.rules())
    }

    #[getter]
    fn hidden(&self) -> Vec<usize> {
        self.0.weights().hidden()
    }

    #[getter]
    fn digest(&self) -> u64 {
        self.0.digest()
    }

    fn outputs<'py>(
        &self,
        obs: PyReadonlyArray2<'py, i8>,
        plies_to_limit: Option<PyReadonlyArray1<'py, u32>>,
        call: LongCall,
    ) -> PyResult<Outputs<'py>> {
        let (py, rows) = (obs.py(), observations(self.0.rules(), &obs)?);
        let limits = plies_to_limit.as_ref().map(c_slice).transpose()?;
        call.run(
            py,
            |runner| runner.run(|signal| self.0.outputs(rows, limits, signal)),
            |[logits, values, scores]| {
                let logits = matrix(py, logits, self.0.rules().row_len())?;
                Ok((logits, PyArray1::from_vec(py, values), PyArray1::from_vec(py, scores)))
            },
        )
    }
}

#[pyclass(name = "Training", module = "awale._core", frozen)]
pub struct PyTraining(Training);

#[pymethods]
impl PyTraining {
    #[classattr]
    const GENERATIONS: u32 = GENERATIONS;

    #[classattr]
    const EFFORTS: (f64, f64) = (*EFFORTS.start(), *EFFORTS.end());

    #[new]
    fn new(rules: RulesArg, effort: f64, seed: u64, warm: bool) -> Result<Self> {
        Training::new(rules.0, effort, seed, warm).map(Self)
    }

    #[getter]
    fn tasks(&self) -> usize {
        self.0.tasks()
    }

    fn first_network(&self, hidden: Vec<usize>) -> Result<PyNetwork> {
        self.0.first_network(&hidden).map(PyNetwork)
    }

    /// The next network, and a row of its history.
    fn generation<'py>(
        &self,
        py: Python<'py>,
        index: u32,
        network: &PyNetwork,
        call: LongCall,
    ) -> PyResult<(PyNetwork, Bound<'py, PyDict>)> {
        call.run(
            py,
            |runner| runner.run(|signal| self.0.generation(index, &network.0, signal)),
            |(network, report)| {
                let (row, count) = (PyDict::new(py), report.positions.max(1) as f64);
                row.set_item("generation", index + 1)?;
                row.set_item("depth", report.depth)?;
                row.set_item("games", report.games)?;
                row.set_item("positions", report.positions)?;
                row.set_item("score_error", (report.losses.score / count).sqrt())?;
                row.set_item("value_error", (report.losses.value / count).sqrt())?;
                row.set_item("policy_agreement", report.losses.agreement / count)?;
                Ok((PyNetwork(network), row))
            },
        )
    }
}

/// The constants that a twin of the network needs. Refuses layers that a network cannot have.
#[pyfunction]
pub fn network_layout<'py>(
    py: Python<'py>,
    rules: RulesArg,
    hidden: Vec<usize>,
) -> PyResult<Bound<'py, PyDict>> {
    Weights::zeros(rules.0.row_len(), &hidden)?;
    let layout = PyDict::new(py);
    for (name, number) in [
        ("pit_rows", inputs::PIT_ROWS),
        ("seed_rows", inputs::SEED_ROWS),
        ("limit_rows", inputs::LIMIT_ROWS),
        ("stages", inputs::STAGES),
        ("clip", CLIP as usize),
        ("value_seeds", head::VALUE_SEEDS as usize),
    ] {
        layout.set_item(name, number)?;
    }
    Ok(layout)
}

/// The options whose change makes a network misjudge a board.
#[pyfunction]
pub fn deep_differences(trained: RulesArg, played: RulesArg) -> Vec<&'static str> {
    trained.0.deep_differences(&played.0)
}
