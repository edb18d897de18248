//! `Game`.

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyInt, PyList, PyType};

use super::args::{self, items, text};
use super::errors::wrong_type;
use super::outcome::PyOutcome;
use super::position::{PyPosition, move_list, read_move, read_position};
use super::records;
use super::rules::{PyRules, RulesArg};
use crate::notation::{Move, parse_moves};
use crate::{Game, Reason};

const MOST_MOVES_AT_ONCE: usize = 10_000_000;

/// A game in progress or finished: a position with its history.
///
/// `start` is a `Position` or its text; `None` is the usual start.
#[pyclass(name = "Game", module = "awale")]
pub(super) struct PyGame {
    pub game: Game,
    /// Facts about the game, such as its players: a dict of strings, yours to change.
    #[pyo3(get, set)]
    pub tags: Py<PyDict>,
    /// Remarks, as `{ply: text}`: 0 comes before the first move, and `n` after the `n`th.
    #[pyo3(get, set)]
    pub comments: Py<PyDict>,
    /// It was taken from games with labels or columns, which it does not hold.
    pub had_labels: bool,
}

/// The moves, the reason and result if it has ended, the tags and the comments.
type Pickled = (String, Option<(i8, i8)>, Py<PyDict>, Py<PyDict>);

impl PyGame {
    pub fn wrap(py: Python<'_>, game: Game) -> Self {
        Self {
            game,
            had_labels: false,
            tags: PyDict::new(py).unbind(),
            comments: PyDict::new(py).unbind(),
        }
    }
}

fn read_moves(given: &Bound<'_, PyAny>) -> PyResult<Vec<Move>> {
    if let Some(text) = text(given) {
        return Ok(parse_moves(&text)?);
    }
    if given.try_iter().is_err() {
        return Ok(vec![read_move(given)?]);
    }
    let moves = items("move", "an index, letters or a list", given, MOST_MOVES_AT_ONCE)?;
    moves.iter().map(read_move).collect()
}

/// One item of a `games` argument.
pub(super) fn borrow_game<'py>(item: &Bound<'py, PyAny>) -> PyResult<PyRef<'py, PyGame>> {
    let game = item.cast::<PyGame>().map_err(|_| wrong_type("each of games", "a Game", item))?;
    Ok(game.try_borrow()?)
}

#[pymethods]
impl PyGame {
    #[new]
    #[pyo3(signature = (rules=None, start=None))]
    fn new(
        py: Python<'_>,
        rules: Option<RulesArg>,
        start: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<Self> {
        let start = read_position("start", start, rules.map(|rules| rules.0))?;
        Ok(Self::wrap(py, Game::from_position(start)))
    }

    /// Plays an index, a letter, letters such as `"F f B"`, or a list of moves. Returns the game.
    ///
    /// If one move is illegal, none is played.
    fn play<'py>(slf: Bound<'py, Self>, r#move: &Bound<'py, PyAny>) -> PyResult<Bound<'py, Self>> {
        // The move is read before the game is borrowed, since reading may run Python code.
        if r#move.is_exact_instance_of::<PyInt>() {
            let chosen = read_move(r#move)?;
            let mut this = slf.try_borrow_mut()?;
            this.game.play_move(chosen)?;
            records::forget_draw(slf.py(), &this)?;
        } else {
            let moves = read_moves(r#move)?;
            let mut this = slf.try_borrow_mut()?;
            this.game.play_all(&moves)?;
            records::forget_draw(slf.py(), &this)?;
        }
        Ok(slf)
    }

    /// Takes back a resignation or an agreement if there is one, else the last move and its comment.
    fn undo(mut slf: PyRefMut<'_, Self>) -> PyResult<PyRefMut<'_, Self>> {
        let plies = slf.game.moves().len();
        let move_taken_back = slf.game.undo()?.moves().len() < plies;
        let comments = slf.comments.bind(slf.py());
        if move_taken_back && comments.contains(plies)? {
            comments.del_item(plies)?;
        }
        records::forget_draw(slf.py(), &slf)?;
        Ok(slf)
    }

    /// Ends the game as a loss for `player`, by default the mover. The winner gets the board.
    #[pyo3(signature = (player=None))]
    fn resign<'py>(
        mut slf: PyRefMut<'py, Self>,
        player: Option<&Bound<'py, PyAny>>,
    ) -> PyResult<PyRefMut<'py, Self>> {
        let player = player.map_or(Ok(slf.game.state.player), args::player)?;
        slf.game.resign(player)?;
        Ok(slf)
    }

    /// Ends the game by agreement. The board is shared as the option `leftovers` says.
    fn agree(mut slf: PyRefMut<'_, Self>) -> PyResult<PyRefMut<'_, Self>> {
        slf.game.agree()?;
        Ok(slf)
    }

    /// The indices of the pits that may be played; empty once the game has ended.
    fn legal_moves<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        move_list(py, self.game.legal_moves())
    }

    /// The position now.
    #[getter]
    fn position(&self) -> PyPosition {
        PyPosition(self.game.position())
    }

    /// The position it started at.
    #[getter]
    fn start(&self) -> PyPosition {
        PyPosition(self.game.start())
    }

    /// The rules it is played under.
    #[getter]
    fn rules(&self) -> PyRules {
        PyRules(*self.game.rules())
    }

    /// The moves so far, each an index in its player's row.
    #[getter]
    fn moves<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        PyList::new(py, self.game.moves())
    }

    /// The moves so far as letters, such as `"FfB"`.
    #[getter]
    fn notation(&self) -> String {
        self.game.notation()
    }

    /// How the game ended; `None` while it runs.
    #[getter]
    fn outcome(&self) -> Option<PyOutcome> {
        self.game.outcome().map(|outcome| PyOutcome { outcome, rules: *self.game.rules() })
    }

    /// The board in plain text, with the outcome once there is one.
    fn diagram(&self) -> String {
        self.game.diagram()
    }

    /// The game as OGN, with its tags, comments and ending.
    fn to_ogn(&self, py: Python<'_>) -> PyResult<String> {
        Ok(records::to_record(py, self)?.to_ogn()?)
    }

    /// The game after `ply` moves, without tags or comments.
    fn _at(&self, py: Python<'_>, ply: usize) -> Option<Self> {
        self.game.at(ply).map(|game| Self::wrap(py, game))
    }

    fn __eq__(&self, other: &Self) -> bool {
        self.game == other.game
    }

    fn __repr__(&self) -> String {
        let (rules, plies) = (self.game.rules(), self.game.moves().len());
        let running = || format!("at {}", self.game.position());
        let status = self.game.outcome().map_or_else(running, |outcome| outcome.to_string());
        format!("<Game {rules}, {plies} {}: {status}>", if plies == 1 { "ply" } else { "plies" })
    }

    fn __reduce__<'py>(
        &self,
        py: Python<'py>,
    ) -> PyResult<(Bound<'py, PyType>, (PyRules, PyPosition), Pickled)> {
        let ending = self.game.outcome().map(|end| (end.reason as i8, end.result()));
        let copy = |dict: &Py<PyDict>| dict.bind(py).copy().map(Bound::unbind);
        let state = (self.game.notation(), ending, copy(&self.tags)?, copy(&self.comments)?);
        Ok((py.get_type::<Self>(), (self.rules(), self.start()), state))
    }

    fn __setstate__(&mut self, state: Pickled) -> PyResult<()> {
        let (notation, ending, tags, comments) = state;
        self.game.play_text(&notation)?;
        if let Some((reason, result)) = ending {
            self.game.close(Reason::from_code(reason), result)?;
        }
        (self.tags, self.comments) = (tags, comments);
        Ok(())
    }
}
