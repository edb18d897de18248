//! The core's side of the package's agents.

use std::sync::Arc;
use std::time::Duration;

use numpy::{PyArray1, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::arrays::{c_slice, matrix, observations};
use super::game::PyGame;
use super::games::label_arrays;
use super::long_call::{LongCall, call_back};
use super::rules::RulesArg;
use super::tablebase::PyTablebase;
use crate::agents::settings::{Number, Settings};
use crate::agents::{External, Greedy, Strategy};
use crate::games::Labels;
use crate::runtime::memory::Need;
use crate::{
    Agent, AlphaBeta, Budget, Error, Evaluation, Evaluations, Evaluator, Games, Mcts, Policy,
    Result,
};

#[pyclass(name = "NativeAgent", module = "awale._core", frozen)]
pub(super) struct PyAgent(pub Agent);

/// `native` with each setting in its table taken from the attribute of that name.
fn with_settings<T: Settings>(mut native: T, agent: &Bound<'_, PyAny>) -> PyResult<T> {
    for setting in T::TABLE {
        let value = agent.getattr(setting.name)?;
        let number = match setting.range[0] {
            _ if value.is_none() => Number::None,
            Number::Flag(_) => Number::Flag(value.extract()?),
            Number::Whole(_) => Number::Whole(value.extract()?),
            Number::Real(_) | Number::None => Number::Real(value.extract()?),
        };
        let missing = || Error::Argument(format!("{} cannot be None", setting.name));
        (setting.set)(&mut native, number).ok_or_else(missing)?;
    }
    Ok(native)
}

/// `{name: (default, low, high)}`.
fn describe<'py, T: Settings>(py: Python<'py>, defaults: &T) -> PyResult<Bound<'py, PyDict>> {
    let object = |number| match number {
        Number::None => Ok(py.None()),
        Number::Flag(flag) => flag.into_py_any(py),
        Number::Whole(whole) => whole.into_py_any(py),
        Number::Real(real) => real.into_py_any(py),
    };
    let table = PyDict::new(py);
    for setting in T::TABLE {
        let [low, high] = setting.range;
        table.set_item(
            setting.name,
            (object((setting.get)(defaults))?, object(low)?, object(high)?),
        )?;
    }
    Ok(table)
}

/// Each agent's table of settings, by the name of its class.
#[pyfunction]
fn describe_agents(py: Python<'_>) -> PyResult<Vec<(&'static str, Bound<'_, PyDict>)>> {
    Ok(vec![
        ("Greedy", describe(py, &Greedy::default())?),
        ("AlphaBeta", describe(py, &AlphaBeta::new(Budget::default()))?),
        ("MCTS", describe(py, &Mcts::new(1))?),
        ("Policy", describe(py, &Policy::new(evaluator(py.None())))?),
    ])
}

/// From an `awale.AlphaBeta`.
pub(super) fn alphabeta(agent: &Bound<'_, PyAny>) -> PyResult<AlphaBeta> {
    let seconds: Option<f64> = agent.getattr("seconds")?.extract()?;
    let time = seconds.map(|seconds| Duration::try_from_secs_f64(seconds).unwrap_or_default());
    let budget = Budget { depth: None, nodes: agent.getattr("nodes")?.extract()?, time };
    let mut search = with_settings(AlphaBeta::new(budget), agent)?;
    let table: Option<Py<PyTablebase>> = agent.getattr("_native_tablebase")?.extract()?;
    search.tablebase = table.map(|table| table.get().0.clone());
    if agent.getattr("evaluation")?.eq("abapa-1")? {
        search.evaluation = Evaluation::Abapa1;
    }
    Ok(search)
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
#[pymethods]
impl PyAgent {
    #[staticmethod]
    fn random() -> Self {
        Self(Agent::Random)
    }

    #[staticmethod]
    fn greedy(agent: &Bound<'_, PyAny>) -> PyResult<Self> {
        Ok(Self(Agent::Greedy { epsilon: with_settings(Greedy::default(), agent)?.epsilon }))
    }

    #[staticmethod]
    fn alphabeta(agent: &Bound<'_, PyAny>) -> PyResult<Self> {
        Ok(Self(Agent::AlphaBeta(alphabeta(agent)?)))
    }

    #[staticmethod]
    fn mcts(agent: &Bound<'_, PyAny>, evaluate: Option<Py<PyAny>>) -> PyResult<Self> {
        let search = Mcts { evaluator: evaluate.map(evaluator), ..Mcts::new(1) };
        Ok(Self(Agent::Mcts(with_settings(search, agent)?)))
    }

    #[staticmethod]
    fn policy(agent: &Bound<'_, PyAny>, evaluate: Py<PyAny>) -> PyResult<Self> {
        Ok(Self(Agent::Policy(with_settings(Policy::new(evaluator(evaluate)), agent)?)))
    }

    #[staticmethod]
    fn perfect(table: &PyTablebase, fallback: Option<&Self>) -> Self {
        let fallback = fallback.map(|agent| Box::new(agent.0.clone()));
        Self(Agent::Perfect(crate::Perfect { table: table.0.clone(), fallback }))
    }

    /// `choose` takes a `Game` and returns a move.
    #[staticmethod]
    fn external(choose: Py<PyAny>) -> Self {
        Self(Agent::External(External(Arc::new(move |game| {
            call_back(|py| choose.bind(py).call1((PyGame::wrap(py, game),))?.extract())
        }))))
    }

    /// Raises if the agent cannot play under these rules.
    fn validate(&self, rules: RulesArg) -> Result<()> {
        self.0.validate(&rules.0)
    }

    /// Whether a move takes nanoseconds.
    #[getter]
    fn is_quick(&self) -> bool {
        self.0.profile().is_quick()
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
    ) -> PyResult<Bound<'py, PyDict>> {
        let (py, rules) = (obs.py(), &rules.0);
        let (rows, labels) = (observations(rules, &obs)?, Labels::all(rules.row_len()));
        let (mut found, bytes) = (Games::default(), rows.len() as f64 * labels.row_bytes() as f64);
        let need = Need { what: "the labels", bytes, way_out: "pass fewer observations at a time" };
        need.check().and_then(|()| labels.reserve(&mut found, &need, rows.len()))?;
        call.run(
            py,
            |runner| {
                self.0
                    .label(rules, rows, seed, runner, |row| labels.push(&mut found, row))
                    .map(|()| found)
            },
            |mut found| label_arrays(py, &labels, &mut found),
        )
    }
}

pub(super) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<PyAgent>()?;
    module.add_function(wrap_pyfunction!(describe_agents, module)?)
}
