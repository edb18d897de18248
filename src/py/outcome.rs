//! `Outcome` and `Match`.

use std::hash::{Hash, Hasher};

use pyo3::prelude::*;
use pyo3::types::PyType;

use super::args::items;
use super::game::{PyGame, borrow_game};
use super::rules::{PyRules, RulesArg};
use crate::{Error, Game, Match, Outcome, Reason, Rules};

/// How a game ended. Pairs are (South, North).
#[pyclass(name = "Outcome", module = "awale", frozen, eq, hash)]
pub(super) struct PyOutcome {
    pub outcome: Outcome,
    /// Only for pickling: the bonus is counted from half of their seeds.
    pub rules: Rules,
}

impl PartialEq for PyOutcome {
    fn eq(&self, other: &Self) -> bool {
        self.outcome == other.outcome
    }
}

impl Hash for PyOutcome {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.outcome.hash(hasher);
    }
}

type Pickled = (PyRules, i8, (u8, u8), i8);

#[pymethods]
impl PyOutcome {
    /// 0 for South, 1 for North, `None` for a draw.
    #[getter]
    fn winner(&self) -> Option<u8> {
        self.outcome.winner.map(|winner| winner as u8)
    }

    /// Captured seeds plus each player's share of the board.
    #[getter]
    fn final_seeds(&self) -> (u8, u8) {
        self.outcome.final_seeds.into()
    }

    /// The Ivorian points: 12 for a win, 6 for a draw, 0 for a loss.
    #[getter]
    fn points(&self) -> (u8, u8) {
        self.outcome.points().into()
    }

    /// The Ivorian bonus: the winner's final seeds beyond half of all seeds.
    #[getter]
    fn bonus(&self) -> (u8, u8) {
        self.outcome.bonus().into()
    }

    /// South's final seeds minus North's.
    #[getter]
    fn margin(&self) -> i16 {
        self.outcome.margin()
    }

    /// Why the game ended, as a `Reason`.
    #[getter]
    fn reason<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        super::errors::instance(py, "Reason", (self.outcome.reason as u8,))
    }

    fn __str__(&self) -> String {
        self.outcome.to_string()
    }

    fn __repr__(&self) -> String {
        format!("<Outcome: {}>", self.outcome)
    }

    #[staticmethod]
    fn _restore(rules: RulesArg, result: i8, seeds: (u8, u8), reason: i8) -> PyResult<Self> {
        let unknown = || Error::CorruptData(format!("{reason} is not a reason for a game to end"));
        let reason = Reason::from_code(reason).ok_or_else(unknown)?;
        Ok(Self { outcome: Outcome::new(&rules.0, result, seeds.into(), reason), rules: rules.0 })
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyAny>, Pickled)> {
        let Self { outcome, rules } = self;
        let state = (PyRules(*rules), outcome.result(), self.final_seeds(), outcome.reason as i8);
        Ok((py.get_type::<Self>().getattr("_restore")?, state))
    }
}

/// The Ivorian match, from one to three finished games.
///
/// The first player is South in games one and three.
#[pyclass(name = "Match", module = "awale", frozen, eq)]
#[derive(PartialEq)]
pub struct PyMatch {
    score: Match,
    games: Vec<Game>,
}

#[pymethods]
impl PyMatch {
    #[new]
    fn new(games: &Bound<'_, PyAny>) -> PyResult<Self> {
        let games = items("games", "a list of Game", games, 1000)?;
        let copies = games.iter().map(|item| Ok(borrow_game(item)?.game.clone()));
        let games = copies.collect::<PyResult<Vec<_>>>()?;
        Ok(Self { score: Match::new(&games)?, games })
    }

    /// Points plus bonus so far: the first player's, and the second's.
    #[getter]
    fn totals(&self) -> (i32, i32) {
        self.score.totals().into()
    }

    /// The first player's total minus the second's. Above 0 wins the match.
    #[getter]
    fn advantage(&self) -> i32 {
        self.score.advantage()
    }

    /// Whether all three games have been played.
    #[getter]
    fn finished(&self) -> bool {
        self.score.finished()
    }

    fn __repr__(&self) -> String {
        let ((first, second), played) = (self.totals(), self.games.len());
        format!(
            "<Match: {first}-{second} after {played} of 3 games, advantage {}>",
            self.advantage()
        )
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyType>, (Vec<PyGame>,)) {
        let games = self.games.iter().map(|game| PyGame::wrap(py, game.clone()));
        (py.get_type::<Self>(), (games.collect(),))
    }
}
