//! Self-play, and games turned into columns.

use std::collections::HashMap;
use std::time::Duration;

use numpy::{PyArray2, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::agents::PyAgent;
use super::args::{items, pause, text};
use super::arrays::{c_slice, column, matrix};
use super::game::{PyGame, borrow_game};
use super::games::{Columns, game_arrays};
use super::long_call::LongCall;
use super::position::{PyPosition, read_position};
use super::rules::{PyRules, RulesArg};
use crate::games::Labels;
use crate::games::replay::{read_starts, start_row_len, uneven_lengths, write_start};
use crate::runtime::memory::Need;
use crate::selfplay::{Begun, Context};
use crate::{Error, Games, Position, Runner, SelfPlay};

const MOST_ITEMS: usize = 100_000_000;

type StartRows<'py> = Bound<'py, PyArray2<i8>>;

/// The rules, and a row for `start` or for each position in it. `default` is called for the rules
/// if neither `rules` nor a position has any.
#[pyfunction]
pub fn resolve_starts<'py>(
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

/// `awale._games.plan.Plan`.
#[derive(FromPyObject)]
pub(super) struct Plan<'py> {
    rules: RulesArg,
    seed: u64,
    native_agents: (Bound<'py, PyAgent>, Bound<'py, PyAgent>),
    first_id: u64,
    opening_plies: usize,
    keep_moves: bool,
    paired: bool,
    redraws_openings: bool,
    best_play: bool,
    labels: Vec<String>,
    script: Option<Columns<'py>>,
    way_out: String,
}

impl Plan<'_> {
    pub fn settings(&self) -> PyResult<SelfPlay> {
        let mut settings = SelfPlay::new(self.rules.0, self.seed);
        settings.way_out.clone_from(&self.way_out);
        settings.agents = [&self.native_agents.0, &self.native_agents.1].map(|a| a.get().0.clone());
        settings.first_id = self.first_id;
        settings.opening_plies = self.opening_plies;
        settings.keep_moves = self.keep_moves;
        settings.paired = self.paired;
        settings.redraws_openings = self.redraws_openings;
        settings.best_play = self.best_play;
        settings.labels = Labels::named(&self.labels, self.rules.0.row_len());
        Ok(settings)
    }
}

/// The `index` and `plies` of games that have been begun, and their `moves` and labels, all flat.
type Progress<'py> = HashMap<String, Bound<'py, PyAny>>;

fn read_progress(progress: &Progress<'_>, labels: &Labels) -> PyResult<Begun> {
    let array = |name: &str| progress.get(name).ok_or_else(uneven_lengths);
    let index: PyReadonlyArray1<i64> = array("index")?.extract()?;
    let plies: PyReadonlyArray1<i32> = array("plies")?.extract()?;
    let moves: PyReadonlyArray1<i8> = array("moves")?.extract()?;
    let (mut begun, mut first) = (Begun::new(), 0);
    for (&index, &plies) in c_slice(&index)?.iter().zip(c_slice(&plies)?) {
        let end = first + usize::try_from(plies).map_err(|_| uneven_lengths())?;
        let mut game = Games { plies: vec![plies], ..Games::default() };
        game.moves = c_slice(&moves)?.get(first..end).ok_or_else(uneven_lengths)?.into();
        for (label, width) in labels.iter() {
            let all: PyReadonlyArray1<f32> = array(label.name)?.extract()?;
            let rows = c_slice(&all)?.get(first * width..end * width).ok_or_else(uneven_lengths)?;
            *(label.column)(&mut game) = rows.into();
        }
        if let Ok(index) = usize::try_from(index) {
            begun.insert(index, game);
        }
        first = end;
    }
    Ok(begun)
}

/// The unbroken run of games that were finished. With a `pause`, which is some seconds or enough
/// games, also the progress of all. `place` is the first two fields of a [`Context`].
#[pyfunction]
pub fn selfplay<'py>(
    plan: Plan<'py>,
    starts: PyReadonlyArray2<'py, i8>,
    games: usize,
    place: (usize, bool),
    pause: (Option<f64>, Option<usize>),
    progress: Option<Progress<'py>>,
    call: LongCall,
) -> PyResult<(Bound<'py, PyDict>, Option<Bound<'py, PyDict>>)> {
    let (py, mut run) = (starts.py(), plan.settings()?);
    run.starts = read_starts(&plan.rules.0, c_slice(&starts)?)?;
    let script = plan.script.as_ref().map(Columns::replayable).transpose()?;
    script.iter().for_each(|script| run.follow(script));
    let (labels, time) = (run.labels(), pause.0.map(Duration::from_secs_f64));
    let begun = progress.map_or(Ok(Begun::new()), |it| read_progress(&it, &labels))?;
    let play = |runner: &mut Runner| {
        script.iter().try_for_each(|script| runner.run(|signal| script.check_moves(signal)))?;
        let context =
            Context { games_after: place.0, is_under_way: place.1, time, enough: pause.1, begun };
        let collector = run.play_part(games, context, runner)?;
        let progress =
            (pause != (None, None) && !collector.is_full()).then(|| collector.progress());
        Ok((collector.take(), progress))
    };
    call.run(py, play, |(finished, progress)| {
        let convert = |(indices, mut games): (Vec<i64>, Games)| -> PyResult<_> {
            let arrays = PyDict::new(py);
            for (label, _) in labels.iter() {
                arrays
                    .set_item(label.name, column(py, std::mem::take((label.column)(&mut games))))?;
            }
            arrays.set_item("index", column(py, indices))?;
            arrays.set_item("plies", column(py, games.plies))?;
            arrays.set_item("moves", column(py, games.moves)).map(|()| arrays)
        };
        Ok((
            game_arrays(py, finished, &labels, plan.keep_moves)?,
            progress.map(convert).transpose()?,
        ))
    })
}

/// The games that one thread plays at a time, whether it runs users' code, and whether its moves
/// take nanoseconds.
#[pyfunction]
pub fn describe_plan(plan: Plan<'_>) -> PyResult<(usize, bool, bool)> {
    let run = plan.settings()?;
    let is_quick = plan.script.is_none() && run.lane_styles().is_some();
    Ok((run.games_per_thread(), run.calls_back(), is_quick))
}

/// The rules, starts and columns of finished `Game`s, and whether any of them had labels.
#[pyfunction]
pub fn collect_games<'py>(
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
