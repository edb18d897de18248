//! The core's side of the package's agents.

use std::sync::Arc;
use std::time::Duration;

use numpy::{PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use super::arrays::{c_slice, column, matrix, observations};
use super::game::PyGame;
use super::long_call::{LongCall, call_back};
use super::rules::RulesArg;
use super::tablebase::PyTablebase;
use crate::agent::Outside;
use crate::{Agent, AlphaBeta, Budget, Evaluation, Evaluations, Evaluator, Mcts, Policy, Result};

#[pyclass(name = "NativeAgent", module = "awale._core", frozen)]
pub(super) struct PyAgent(pub Agent);

/// `awale.AlphaBeta`.
#[derive(FromPyObject)]
pub(super) struct AlphaBetaArg {
    depth: Option<u32>,
    nodes: Option<u64>,
    seconds: Option<f64>,
    evaluation: String,
    selective: bool,
    epsilon: f64,
    #[pyo3(attribute("_native_tablebase"))]
    tablebase: Option<Py<PyTablebase>>,
}

impl AlphaBetaArg {
    pub fn settings(self) -> AlphaBeta {
        let Self { depth, nodes, seconds, evaluation, selective, epsilon, tablebase } = self;
        let tablebase = tablebase.map(|table| table.get().0.clone());
        let time = seconds.map(|seconds| Duration::try_from_secs_f64(seconds).unwrap_or_default());
        let evaluation =
            if evaluation == "abapa-1" { Evaluation::Abapa1 } else { Evaluation::Material };
        AlphaBeta {
            tablebase,
            evaluation,
            selective,
            epsilon,
            ..AlphaBeta::new(Budget { depth, nodes, time })
        }
    }
}

/// `awale.MCTS`.
#[derive(FromPyObject)]
struct MctsArg {
    simulations: u32,
    exploration: f32,
    noise: f32,
    noise_alpha: f32,
    temperature: f32,
    temperature_plies: u64,
    batch_size: usize,
}

/// `function` returns float32 logits and values.
fn evaluator(function: Py<PyAny>) -> Evaluator {
    Evaluator::new(move |observations, masks, pits| {
        call_back(|py| {
            let arrays = (matrix(py, observations, 2 * pits + 2)?, matrix(py, masks, pits)?);
            let (logits, value): (PyReadonlyArray2<f32>, PyReadonlyArray1<f32>) =
                function.bind(py).call1(arrays)?.extract()?;
            Ok(Evaluations { logits: c_slice(&logits)?.into(), value: c_slice(&value)?.into() })
        })
    })
}

/// The value, the policy, the line from the move on, the nodes and the depth.
type Analysed<'py> = (f32, Bound<'py, PyArray1<f32>>, Vec<usize>, u64, u32);
type Labels<'py> = (Bound<'py, PyArray2<f32>>, Bound<'py, PyArray1<f32>>);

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

    #[staticmethod]
    fn alphabeta(settings: AlphaBetaArg) -> Self {
        Self(Agent::AlphaBeta(settings.settings()))
    }

    #[staticmethod]
    fn mcts(settings: MctsArg, evaluate: Option<Py<PyAny>>) -> Self {
        Self(Agent::Mcts(Mcts {
            simulations: settings.simulations,
            evaluator: evaluate.map(evaluator),
            exploration: settings.exploration,
            noise: settings.noise,
            noise_alpha: settings.noise_alpha,
            temperature: settings.temperature,
            temperature_plies: settings.temperature_plies,
            batch_size: settings.batch_size,
        }))
    }

    #[staticmethod]
    fn policy(evaluate: Py<PyAny>, temperature: f32, batch_size: usize) -> Self {
        Self(Agent::Policy(Policy { evaluator: evaluator(evaluate), temperature, batch_size }))
    }

    #[staticmethod]
    fn perfect(table: &PyTablebase, fallback: Option<&Self>) -> Self {
        let fallback = fallback.map(|agent| Box::new(agent.0.clone()));
        Self(Agent::Perfect(crate::Perfect { table: table.0.clone(), fallback }))
    }

    /// `choose` takes a `Game` and returns a move.
    #[staticmethod]
    fn outside(choose: Py<PyAny>) -> Self {
        Self(Agent::Outside(Outside(Arc::new(move |game| {
            call_back(|py| choose.bind(py).call1((PyGame::wrap(py, game),))?.extract())
        }))))
    }

    /// Raises if the agent cannot play under these rules.
    fn validate(&self, rules: RulesArg) -> Result<()> {
        self.0.validate(&rules.0)
    }

    fn analyse<'py>(
        &self,
        game: &Bound<'py, PyGame>,
        seed: u64,
        call: LongCall,
    ) -> PyResult<Analysed<'py>> {
        let (py, game) = (game.py(), game.try_borrow()?.game.clone());
        call.run(
            py,
            |runner| self.0.analyse(&game, seed, runner),
            |found| {
                let policy = PyArray1::from_slice(py, &found.policy[..game.rules().row_len()]);
                let line = [found.pit].into_iter().chain(found.replies).map(usize::from).collect();
                Ok((found.value, policy, line, found.nodes, found.depth))
            },
        )
    }

    fn label<'py>(
        &self,
        obs: PyReadonlyArray2<'py, i8>,
        rules: RulesArg,
        seed: u64,
        call: LongCall,
    ) -> PyResult<Labels<'py>> {
        let (py, rules) = (obs.py(), &rules.0);
        let rows = observations(rules, &obs)?;
        call.run(
            py,
            |runner| self.0.label(rules, rows, seed, runner),
            |found| Ok((matrix(py, found.policy, rules.row_len())?, column(py, found.value))),
        )
    }
}

pub(super) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<PyAgent>()
}
