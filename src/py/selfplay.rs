//! Self-play, and games turned into columns.

use numpy::{PyArray2, PyReadonlyArray2};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::agent::PyAgent;
use super::args::{items, text};
use super::arrays::{c_slice, column, matrix};
use super::long_call::LongCall;
use super::outcome::read_games;
use super::position::{PyPosition, read_position};
use super::rules::{PyRules, RulesArg};
use crate::selfplay::stored::{read_starts, start_row_len, write_start};
use crate::{Error, Games, Position, Rules, SelfPlay};

const MOST_ITEMS: usize = 100_000_000;

type StartRows<'py> = Bound<'py, PyArray2<i8>>;

fn columns(py: Python<'_>, games: Games, keep_moves: bool) -> PyResult<Bound<'_, PyDict>> {
    let columns = PyDict::new(py);
    if let Some(pits) = games.policy.len().checked_div(games.value.len()) {
        columns.set_item("policy", matrix(py, games.policy, pits)?)?;
        columns.set_item("value", column(py, games.value))?;
    }
    columns.set_item("result", column(py, games.result))?;
    columns.set_item("final_seeds", matrix(py, games.final_seeds.into_flattened(), 2)?)?;
    columns.set_item("plies", column(py, games.plies))?;
    columns.set_item("reason", column(py, games.reason))?;
    columns.set_item("moves", keep_moves.then(|| column(py, games.moves)))?;
    Ok(columns)
}

fn start_rows<'py>(
    py: Python<'py>,
    rules: &Rules,
    starts: &[Position],
) -> PyResult<StartRows<'py>> {
    let mut rows = Vec::new();
    starts.iter().for_each(|start| write_start(start, &mut rows));
    matrix(py, rows, start_row_len(rules))
}

/// The rules, and a row for `start` or for each position in it.
#[pyfunction]
fn resolve_starts<'py>(
    py: Python<'py>,
    start: Option<Bound<'py, PyAny>>,
    rules: Option<RulesArg>,
) -> PyResult<(PyRules, StartRows<'py>)> {
    let given = match start {
        Some(many) if text(&many).is_none() && !many.is_instance_of::<PyPosition>() => {
            let wanted = "a Position, its text, or a list of them";
            items("start", wanted, &many, MOST_ITEMS)?.into_iter().map(Some).collect()
        }
        one => vec![one],
    };
    let own_rules =
        |start: &Bound<'py, PyAny>| Some(start.cast::<PyPosition>().ok()?.get().0.rules);
    let rules = rules.map(|rules| rules.0).or_else(|| given.iter().flatten().find_map(own_rules));
    let rules = rules.unwrap_or_default();
    let starts = given.iter().map(|start| read_position("start", start.as_ref(), Some(rules)));
    Ok((PyRules(rules), start_rows(py, &rules, &starts.collect::<PyResult<Vec<_>>>()?)?))
}

/// `awale._selfplay.Plan`.
#[derive(FromPyObject)]
pub(super) struct Plan<'py> {
    rules: RulesArg,
    seed: u64,
    starts: PyReadonlyArray2<'py, i8>,
    native_agents: (Bound<'py, PyAgent>, Bound<'py, PyAgent>),
    first_id: u64,
    opening_plies: usize,
    keep_moves: bool,
    paired: bool,
}

impl Plan<'_> {
    pub fn settings(&self) -> PyResult<SelfPlay> {
        let mut settings = SelfPlay::new(self.rules.0, self.seed);
        settings.starts = read_starts(&self.rules.0, c_slice(&self.starts)?)?;
        settings.agents = [&self.native_agents.0, &self.native_agents.1].map(|a| a.get().0.clone());
        settings.first_id = self.first_id;
        settings.opening_plies = self.opening_plies;
        settings.keep_moves = self.keep_moves;
        settings.paired = self.paired;
        Ok(settings)
    }
}

#[pyfunction]
fn selfplay<'py>(
    py: Python<'py>,
    plan: Plan<'py>,
    games: usize,
    call: LongCall,
) -> PyResult<Bound<'py, PyDict>> {
    let settings = plan.settings()?;
    call.run(py, |runner| settings.play(games, runner), |games| columns(py, games, plan.keep_moves))
}

/// The rules, starts and columns of finished `Game`s.
#[pyfunction]
fn collect_games<'py>(
    py: Python<'py>,
    games: &Bound<'py, PyAny>,
) -> PyResult<(PyRules, StartRows<'py>, Bound<'py, PyDict>)> {
    let games = read_games(games, MOST_ITEMS)?;
    let none = || Error::Argument("at least one game is needed, to know the rules".into());
    let rules = *games.first().ok_or_else(none)?.rules();
    let mut collected = Games::default();
    for (index, game) in games.iter().enumerate() {
        collected.push_game(game.finished_under(&rules, &format!("games[{index}]"))?, true);
    }
    let mut starts: Vec<Position> = games.iter().map(|game| game.start()).collect();
    if starts.iter().all(|start| *start == starts[0]) {
        starts.truncate(1);
    }
    Ok((PyRules(rules), start_rows(py, &rules, &starts)?, columns(py, collected, true)?))
}

pub(super) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(resolve_starts, module)?)?;
    module.add_function(wrap_pyfunction!(selfplay, module)?)?;
    module.add_function(wrap_pyfunction!(collect_games, module)?)
}
