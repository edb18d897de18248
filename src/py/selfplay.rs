//! Self-play, and games turned into columns.

mod queue;

use numpy::{PyArray2, PyReadonlyArray2};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::agents::PyAgent;
use super::args::{items, pause, text};
use super::arrays::{c_slice, matrix};
use super::game::{PyGame, borrow_game};
use super::games::{Columns, game_arrays, label_arrays};
use super::long_call::LongCall;
use super::position::{PyPosition, read_position};
use super::rules::{PyRules, RulesArg};
use crate::games::Labels;
use crate::games::replay::{read_starts, start_row_len, write_start};
use crate::runtime::memory::Need;
use crate::{Error, Games, Position, Runner, SelfPlay};

const MOST_ITEMS: usize = 100_000_000;

type StartRows<'py> = Bound<'py, PyArray2<i8>>;

/// The rules, and a row for `start` or for each position in it. `default` is called for the rules
/// if neither `rules` nor a position has any.
#[pyfunction]
fn resolve_starts<'py>(
    py: Python<'py>,
    start: Option<Bound<'py, PyAny>>,
    rules: Option<RulesArg>,
    default: &Bound<'py, PyAny>,
) -> PyResult<(PyRules, StartRows<'py>)> {
    let many = start.as_ref().filter(|it| text(it).is_none() && !it.is_instance_of::<PyPosition>());
    let given = match many {
        Some(many) => items("start", "a Position, its text, or a list of them", many, MOST_ITEMS)?,
        None => start.iter().cloned().collect(),
    };
    let own_rules =
        |start: &Bound<'py, PyAny>| Some(start.cast::<PyPosition>().ok()?.get().0.rules);
    let rules = rules.map(|rules| rules.0).or_else(|| given.iter().find_map(own_rules));
    let rules = match rules {
        Some(rules) => rules,
        None => default.call0()?.extract::<RulesArg>()?.0,
    };
    let mut rows = Vec::new();
    if start.is_none() {
        write_start(&Position::start(rules), &mut rows)?;
    }
    for (index, start) in given.iter().enumerate() {
        pause(py, index)?;
        let start = Some(start).filter(|start| !start.is_none());
        write_start(&read_position("start", start, Some(rules))?, &mut rows)?;
    }
    Ok((PyRules(rules), matrix(py, rows, start_row_len(&rules))?))
}

/// `awale._games.selfplay.Plan`.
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
    redraws_openings: bool,
    best_play: bool,
    labels: Vec<String>,
    script: Option<Columns<'py>>,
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
        settings.redraws_openings = self.redraws_openings;
        settings.best_play = self.best_play;
        settings.labels = Labels::named(&self.labels, self.rules.0.row_len());
        if let Some(script) = &self.script {
            settings.follow(&script.replayable()?);
        }
        Ok(settings)
    }
}

#[pyfunction]
fn selfplay<'py>(
    py: Python<'py>,
    plan: Plan<'py>,
    games: usize,
    way_out: String,
    call: LongCall,
) -> PyResult<Bound<'py, PyDict>> {
    let mut settings = plan.settings()?;
    settings.way_out = way_out;
    call.run(
        py,
        |runner| settings.play(games, runner),
        |games| game_arrays(py, games, &settings.labels(), plan.keep_moves),
    )
}

/// The agent's labels with these names, for every move of the games.
#[pyfunction]
fn relabel<'py>(
    py: Python<'py>,
    games: Columns<'py>,
    agent: &PyAgent,
    names: Vec<String>,
    seed: u64,
    call: LongCall,
) -> PyResult<Bound<'py, PyDict>> {
    let games = games.replayable()?;
    let mut run = SelfPlay::new(games.rules, seed);
    run.agents = [agent.0.clone(), agent.0.clone()];
    run.labels = Labels::named(&names, games.rules.row_len());
    run.way_out = "relabel a dataset instead".into();
    let bytes = (games.moves.len() * (2 + run.labels.row_bytes())) as f64;
    Need { what: "the labels", bytes, way_out: &run.way_out }.check()?;
    run.follow(&games);
    let relabel = |runner: &mut Runner| {
        runner.run(|signal| games.check_moves(signal))?;
        let found = run.play(games.len(), runner)?;
        if runner.was_cancelled() { Err(Error::Interrupted) } else { Ok(found) }
    };
    call.run(py, relabel, |mut found| label_arrays(py, &run.labels, &mut found))
}

/// The most games of this plan that advance together.
#[pyfunction]
fn batch_size(plan: Plan<'_>) -> PyResult<usize> {
    Ok(plan.settings()?.batch_size())
}

/// The rules, starts and columns of finished `Game`s, and whether any of them had labels.
#[pyfunction]
fn collect_games<'py>(
    py: Python<'py>,
    games: &Bound<'py, PyAny>,
) -> PyResult<(PyRules, StartRows<'py>, Bound<'py, PyDict>, bool)> {
    let games = items("games", "a list of Game", games, MOST_ITEMS)?;
    let none = || Error::Argument("at least one game is needed, to know the rules".into());
    let first = borrow_game(games.first().ok_or_else(none)?)?.game.start();
    let (mut collected, mut starts, mut same_start) = (Games::default(), Vec::new(), true);
    let need = Need {
        what: "these games",
        bytes: 10.0 * games.len() as f64,
        way_out: "take fewer at a time",
    };
    collected.reserve_games(&need, games.len())?;
    let mut loses_labels = false;
    for (index, item) in games.iter().enumerate() {
        pause(py, index)?;
        let PyGame { game, had_labels, .. } = &*borrow_game(item)?;
        loses_labels |= had_labels;
        collected
            .push_game(game.finished_under(&first.rules, &format!("games[{index}]"))?, true)?;
        write_start(&game.start(), &mut starts)?;
        same_start &= game.start() == first;
    }
    let width = start_row_len(&first.rules);
    if same_start {
        starts.truncate(width);
    }
    Ok((
        PyRules(first.rules),
        matrix(py, starts, width)?,
        game_arrays(py, collected, &Labels::default(), true)?,
        loses_labels,
    ))
}

pub(super) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(resolve_starts, module)?)?;
    module.add_function(wrap_pyfunction!(relabel, module)?)?;
    module.add_function(wrap_pyfunction!(batch_size, module)?)?;
    module.add_class::<queue::PyQueue>()?;
    module.add_function(wrap_pyfunction!(selfplay, module)?)?;
    module.add_function(wrap_pyfunction!(collect_games, module)?)
}
