//! `Position` and `perft`.

use numpy::{PyArray1, PyArrayMethods};
use pyo3::prelude::*;
use pyo3::types::{PyInt, PyList, PyType};

use super::args::{self, integer, items, text};
use super::errors::wrong_type;
use super::long_call::LongCall;
use super::outcome::PyOutcome;
use super::rules::{PyRules, RulesArg};
use crate::notation::{Move, NamedStep};
use crate::{Error, Player, Position, Rules};

/// An immutable position: pits, captured seeds and the player to move, with no history.
///
/// `text` is like `"4-4-4-4-4-4-4-4-4-4-4-4-0-0-S"`, and `None` is the start. An observation
/// gives its position with South to move. Repetition and ply limits need a `Game`.
#[pyclass(name = "Position", module = "awale", frozen, eq, hash)]
#[derive(PartialEq, Hash)]
pub(super) struct PyPosition(pub Position);

/// A position argument, a `Position`, its text or `None`, together with a `rules=` argument.
pub(super) fn read_position(
    name: &str,
    value: Option<&Bound<'_, PyAny>>,
    rules: Option<Rules>,
) -> PyResult<Position> {
    let Some(value) = value else { return Ok(Position::start(rules.unwrap_or_default())) };
    if let Ok(position) = value.cast::<PyPosition>() {
        let position = position.get().0;
        rules.map_or(Ok(()), |rules| rules.require_same(&position.rules, "the position"))?;
        return Ok(position);
    }
    let text = text(value).ok_or_else(|| wrong_type(name, "a Position or its text", value))?;
    Ok(Position::parse(rules.unwrap_or_default(), &text)?)
}

/// A list or an array of whole numbers, which may be floats, as environments give them.
fn counts(name: &str, value: &Bound<'_, PyAny>) -> PyResult<Vec<i64>> {
    let each = format!("each of {name}");
    let count = |item: &Bound<'_, PyAny>| {
        integer(&each, item, Error::Argument).or_else(|fault| {
            let is_whole = |real: &f64| real.fract() == 0.0 && !item.is_instance_of::<PyInt>();
            item.extract().ok().filter(is_whole).map(|real| real as i64).ok_or(fault)
        })
    };
    items(name, "a list of integers", value, 1000)?.iter().map(count).collect()
}

/// One move: an index or a letter.
pub(super) fn read_move(value: &Bound<'_, PyAny>) -> PyResult<Move> {
    let Some(text) = text(value) else {
        return Ok(Move::Index(integer("a move", value, Error::IllegalMove)?));
    };
    Ok(text.parse()?)
}

pub(super) fn move_list(
    py: Python<'_>,
    moves: impl Iterator<Item = u8>,
) -> PyResult<Bound<'_, PyList>> {
    let mut pits = [0; crate::rules::MAX_PITS];
    let count = pits.iter_mut().zip(moves).map(|(slot, pit)| *slot = pit).count();
    PyList::new(py, &pits[..count])
}

#[pymethods]
impl PyPosition {
    #[new]
    #[pyo3(signature = (text=None, rules=None))]
    fn new(text: Option<&Bound<'_, PyAny>>, rules: Option<RulesArg>) -> PyResult<Self> {
        let rules = rules.map(|rules| rules.0);
        match text.filter(|value| args::text(value).is_none() && value.try_iter().is_ok()) {
            Some(row) => {
                let observation = counts("an observation", row)?;
                Ok(Self(Position::from_observation(rules.unwrap_or_default(), &observation)?))
            }
            None => read_position("text", text, rules).map(Self),
        }
    }

    /// A position from South's pits, then North's.
    ///
    /// Without `captured`, the seeds missing from the board are shared, an odd one to North.
    /// With `with_stores`, each row is followed by its store, as other Kalah programs write a board.
    #[staticmethod]
    #[pyo3(
        signature = (pits, *, captured=None, player=None, rules=None, with_stores=false),
        text_signature = "(pits, *, captured=None, player=0, rules=None, with_stores=False)"
    )]
    fn from_pits(
        pits: &Bound<'_, PyAny>,
        captured: Option<&Bound<'_, PyAny>>,
        player: Option<&Bound<'_, PyAny>>,
        rules: Option<RulesArg>,
        with_stores: bool,
    ) -> PyResult<Self> {
        let pair = |value| -> PyResult<[i64; 2]> {
            let not_a_pair = |_| Error::Argument("captured must be a pair: (South, North)".into());
            Ok(counts("captured", value)?.try_into().map_err(not_a_pair)?)
        };
        let (pits, captured) = (counts("pits", pits)?, captured.map(pair).transpose()?);
        let player = player.map_or(Ok(Player::South), args::player)?;
        let rules = rules.map(|rules| rules.0).unwrap_or_default();
        Ok(Self(match (with_stores, captured) {
            (false, _) => Position::from_pits(rules, &pits, captured, player),
            (true, None) => Position::from_pits_and_stores(rules, &pits, player),
            (true, Some(_)) => Err(Error::Argument(
                "with with_stores=True the stores hold the captured seeds: leave out captured"
                    .into(),
            )),
        }?))
    }

    /// South's pits, then North's: a read-only int8 array of shape `(2*pits,)`.
    #[getter]
    fn pits<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<i8>> {
        let pits = PyArray1::from_iter(py, self.0.pits().into_iter().map(u8::cast_signed));
        pits.readwrite().make_nonwriteable();
        pits
    }

    /// South's captured seeds, and North's.
    #[getter]
    fn captured(&self) -> (u8, u8) {
        self.0.captured().into()
    }

    /// The player to move: 0 for South, 1 for North.
    #[getter]
    fn player(&self) -> u8 {
        self.0.player() as u8
    }

    /// The rules it is played under.
    #[getter]
    fn rules(&self) -> PyRules {
        PyRules(self.0.rules)
    }

    /// The outcome if this position ends a game whatever came before it, else `None`.
    #[getter]
    fn outcome(&self) -> Option<PyOutcome> {
        self.0.outcome().map(|outcome| PyOutcome { outcome, rules: self.0.rules })
    }

    /// The indices of the pits that may be played; empty once the game has ended.
    fn legal_moves<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        move_list(py, self.0.legal_moves())
    }

    /// The position after a move: an index in the mover's row, or a letter.
    fn play(&self, r#move: &Bound<'_, PyAny>) -> PyResult<Self> {
        Ok(Self(self.0.play_move(read_move(r#move)?)?))
    }

    /// Own pits, the opponent's pits, own captured seeds, the opponent's: int8 `(2*pits + 2,)`.
    fn observation<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<i8>> {
        PyArray1::from_vec(py, self.0.observation())
    }

    /// Which pits may be played: bool `(pits,)`.
    fn mask<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<bool>> {
        let legal = self.0.status().legal();
        PyArray1::from_iter(py, (0..self.0.rules.pits).map(|pit| legal.contains(pit)))
    }

    /// The board in plain text, as South sees it.
    fn diagram(&self) -> String {
        self.0.diagram()
    }

    /// The board, the mover and the legal moves, in words.
    fn describe(&self) -> String {
        self.0.describe()
    }

    fn __str__(&self) -> String {
        self.0.to_string()
    }

    fn __repr__(&self) -> String {
        format!("Position('{}', rules='{}')", self.0, self.0.rules)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyType>, (String, PyRules)) {
        (py.get_type::<Self>(), (self.0.to_string(), self.rules()))
    }
}

#[pyfunction]
pub fn perft(py: Python<'_>, position: &PyPosition, depth: u64, call: LongCall) -> PyResult<u64> {
    call.run(py, |runner| crate::perft(&position.0, depth, runner), Ok)
}

#[pyfunction]
pub fn move_steps(position: &PyPosition, pit: i64) -> PyResult<Vec<NamedStep>> {
    Ok(position.0.steps(pit)?)
}
