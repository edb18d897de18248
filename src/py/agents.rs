//! The core's side of the package's agents.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use numpy::{PyReadonlyArray1, PyReadonlyArray2};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::arrays::{c_slice, column, matrix, observations};
use super::game::PyGame;
use super::games::label_arrays;
use super::long_call::{LongCall, call_back};
use super::network::PyNetwork;
use super::rules::RulesArg;
use super::tablebase::PyTablebase;
use crate::agents::settings::{Number, Settings};
use crate::agents::{Asked, Callback, External, Greedy, Strategy};
use crate::games::Labels;
use crate::runtime::memory::Need;
use crate::runtime::rng::GameKey;
use crate::{
    Agent, AlphaBeta, Analysis, Budget, Evaluations, Evaluator, Game, Games, Mcts, Objective,
    Policy, Result, Tablebase,
};

#[pyclass(name = "NativeAgent", module = "awale._core", frozen)]
pub(super) struct PyAgent(pub Agent);

/// `native` with each setting in its table taken from the attribute of that name. `None` keeps
/// its default.
fn with_settings<T: Settings>(mut native: T, agent: &Bound<'_, PyAny>) -> PyResult<T> {
    for setting in T::TABLE {
        let value = agent.getattr(setting.name)?;
        let number = match setting.range[0] {
            _ if value.is_none() => continue,
            Number::Flag(_) => Number::Flag(value.extract()?),
            Number::Whole(_) => Number::Whole(value.extract()?),
            Number::Real(_) | Number::None => Number::Real(value.extract()?),
        };
        (setting.set)(&mut native, number);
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
pub fn describe_agents(py: Python<'_>) -> PyResult<Vec<(&'static str, Bound<'_, PyDict>)>> {
    Ok(vec![
        ("Greedy", describe(py, &Greedy::default())?),
        ("AlphaBeta", describe(py, &AlphaBeta::new(Budget::default()))?),
        ("MCTS", describe(py, &Mcts::new(1))?),
        ("Policy", describe(py, &Policy::new(evaluator(py.None().into_bound(py))))?),
    ])
}

/// From an `awale.AlphaBeta`.
pub(super) fn alphabeta(agent: &Bound<'_, PyAny>) -> PyResult<AlphaBeta> {
    let seconds: Option<f64> = agent.getattr("seconds")?.extract()?;
    let time = seconds.map(|seconds| Duration::try_from_secs_f64(seconds).unwrap_or_default());
    let budget = Budget { depth: None, nodes: agent.getattr("nodes")?.extract()?, time };
    let mut search = with_settings(AlphaBeta::new(budget), agent)?;
    search.tablebase = tablebase(agent)?;
    let network: Option<Py<PyNetwork>> = agent.getattr("_native_network")?.extract()?;
    search.network = network.map(|network| network.get().0.clone());
    Ok(search)
}

fn tablebase(agent: &Bound<'_, PyAny>) -> PyResult<Option<Arc<Tablebase>>> {
    let table: Option<Py<PyTablebase>> = agent.getattr("_native_tablebase")?.extract()?;
    Ok(table.map(|table| table.get().0.clone()))
}

/// From a network, or from a function that returns float32 logits and values.
fn evaluator(given: Bound<'_, PyAny>) -> Evaluator {
    if let Ok(network) = given.cast::<PyNetwork>() {
        return network.get().0.clone().into();
    }
    let function = given.unbind();
    Evaluator::new(move |observations, masks, pits| {
        call_back(|py| {
            let arrays = (matrix(py, observations, 2 * pits + 2)?, matrix(py, masks, pits)?);
            let (logits, value): (PyReadonlyArray2<f32>, PyReadonlyArray1<f32>) =
                function.bind(py).call1(arrays)?.extract()?;
            Ok(Evaluations { logits: c_slice(&logits)?.into(), value: c_slice(&value)?.into() })
        })
    })
}

/// The games that a player was last shown.
type Shown = HashMap<GameKey, Py<PyGame>>;

/// A game for a player to keep. Building one takes time in proportion to its length, so the last
/// one is played on instead, if the player has neither kept nor changed it.
fn game_to_show(
    py: Python<'_>,
    (key, start, moves): &Asked,
    shown: &mut Shown,
) -> PyResult<Py<PyGame>> {
    let is_untouched = |last: &Py<PyGame>| {
        // SAFETY: `last` keeps the object alive, and this thread is attached.
        let is_alone = unsafe { pyo3::ffi::Py_REFCNT(last.as_ptr()) } == 1;
        let PyGame { game, .. } = &*last.borrow(py);
        is_alone
            && game.start() == *start
            && !game.status.is_over()
            && moves.starts_with(game.moves())
    };
    let mut game = Game::from_position(*start);
    if let Some(last) = shown.remove(key).filter(is_untouched) {
        std::mem::swap(&mut game, &mut last.borrow_mut(py).game);
    }
    moves[game.moves().len()..].iter().for_each(|&pit| game.advance(pit));
    Py::new(py, PyGame::wrap(py, game))
}

/// Asks a function that takes a list of `Game`s, and returns their moves and a dict of flat
/// float32 labels.
fn ask_player(
    choose: &Bound<'_, PyAny>,
    asked: &[Asked],
    shown: &mut Shown,
) -> PyResult<Vec<(i64, Analysis)>> {
    let (py, pits) = (choose.py(), asked[0].1.rules.row_len());
    let games = asked.iter().map(|it| game_to_show(py, it, shown)).collect::<PyResult<Vec<_>>>()?;
    *shown = asked.iter().zip(&games).map(|(it, game)| (it.0, game.clone_ref(py))).collect();
    let (moves, columns): (Vec<i64>, HashMap<String, PyReadonlyArray1<f32>>) =
        choose.call1((games,))?.extract()?;
    let mut answers: Vec<_> = moves.into_iter().map(|pit| (pit, Analysis::BLANK)).collect();
    for (label, width) in Labels::named(&Vec::from_iter(columns.keys()), pits).iter() {
        for ((_, analysis), row) in
            answers.iter_mut().zip(c_slice(&columns[label.name])?.chunks(width))
        {
            (label.write)(analysis, row);
            analysis.searched = true;
        }
    }
    Ok(answers)
}

/// The line from the move on, the nodes, the depth, and one row of each label.
type Analysed<'py> = (Vec<usize>, u64, u32, Bound<'py, PyDict>);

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
    fn mcts(agent: &Bound<'_, PyAny>, evaluate: Option<Bound<'_, PyAny>>) -> PyResult<Self> {
        let for_points = agent.getattr("objective")?.eq("points")?;
        let search = Mcts {
            evaluator: evaluate.map(evaluator),
            fast: agent.getattr("fast")?.extract()?,
            objective: if for_points { Objective::Points } else { Objective::Win },
            tablebase: tablebase(agent)?,
            ..Mcts::new(1)
        };
        Ok(Self(Agent::Mcts(with_settings(search, agent)?)))
    }

    #[staticmethod]
    fn policy(agent: &Bound<'_, PyAny>, evaluate: Bound<'_, PyAny>) -> PyResult<Self> {
        Ok(Self(Agent::Policy(with_settings(Policy::new(evaluator(evaluate)), agent)?)))
    }

    #[staticmethod]
    fn perfect(table: &PyTablebase, fallback: Option<&Self>) -> Self {
        let fallback = fallback.map(|agent| Box::new(agent.0.clone()));
        Self(Agent::Perfect(crate::Perfect { table: table.0.clone(), fallback }))
    }

    #[staticmethod]
    fn external(choose: Py<PyAny>, is_engine: bool) -> Self {
        let shown = Mutex::new(Shown::new());
        let choose = move |asked: Vec<Asked>| {
            // Never wait for the lock: its holder may be waiting for the interpreter.
            let (mut last, mut none) = (shown.try_lock(), Shown::new());
            call_back(|py| {
                ask_player(choose.bind(py), &asked, last.as_deref_mut().unwrap_or(&mut none))
            })
        };
        Self(Agent::External(External { choose: Callback(Arc::new(choose)), is_engine }))
    }

    /// Raises if the agent cannot play under these rules.
    fn validate(&self, rules: RulesArg) -> Result<()> {
        self.0.validate(&rules.0)
    }

    fn analyse<'py>(
        &self,
        game: &Bound<'py, PyGame>,
        seed: u64,
        all_moves: bool,
        call: LongCall,
    ) -> PyResult<Analysed<'py>> {
        let (py, game) = (game.py(), game.try_borrow()?.game.clone());
        call.run(
            py,
            |runner| self.0.answer(&game, seed, all_moves, runner),
            |found| {
                let (labels, mut row) = (Labels::all(game.rules().row_len()), Games::default());
                labels.push(&mut row, &found);
                let line = [found.pit].into_iter().chain(found.replies).map(usize::from).collect();
                Ok((line, found.nodes, found.depth, label_arrays(py, &labels, &mut row)?))
            },
        )
    }

    fn label<'py>(
        &self,
        obs: PyReadonlyArray2<'py, i8>,
        rules: RulesArg,
        seed: u64,
        names: Vec<String>,
        call: LongCall,
    ) -> PyResult<Bound<'py, PyDict>> {
        let (py, rules) = (obs.py(), &rules.0);
        let (rows, labels) = (observations(rules, &obs)?, Labels::named(&names, rules.row_len()));
        let (mut found, bytes) = (Games::default(), rows.len() as f64 * labels.row_bytes() as f64);
        let need = Need { what: "the labels", bytes, way_out: "pass fewer observations at a time" };
        need.check().and_then(|()| labels.reserve(&mut found, &need, rows.len()))?;
        call.run(
            py,
            |runner| {
                self.0
                    .label(rules, rows, seed, labels.need_all_moves(), runner, |row| {
                        labels.push(&mut found, row);
                        found.moves.push(row.pit as i8);
                    })
                    .map(|()| found)
            },
            |mut found| {
                let arrays = label_arrays(py, &labels, &mut found)?;
                if names.iter().any(|name| name == "move") {
                    arrays.set_item("move", column(py, found.moves))?;
                }
                Ok(arrays)
            },
        )
    }
}
