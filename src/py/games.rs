//! What `Games` asks of the core: replaying, hashing, scoring and gathering.

use numpy::{
    PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArray2, PyReadwriteArrayDyn,
    PyUntypedArrayMethods,
};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::arrays::{c_slice, column, matrix, writable};
use super::game::PyGame;
use super::long_call::LongCall;
use super::rules::RulesArg;
use crate::games::replay::{self, Ids, gather, read_starts};
use crate::games::rows::{Fields, fill};
use crate::games::{GamesRef, LABELS, Labels};
use crate::runtime::memory::Growing;
use crate::{Game, Games, Outcome, Position};

#[derive(FromPyObject)]
enum IdsArg<'py> {
    Listed(PyReadonlyArray1<'py, i64>),
    Range { start: u64 },
}

/// `awale._games.columns.Columns`.
#[derive(FromPyObject)]
pub(super) struct Columns<'py> {
    rules: RulesArg,
    ids: IdsArg<'py>,
    starts: PyReadonlyArray2<'py, i8>,
    result: PyReadonlyArray1<'py, i8>,
    final_seeds: PyReadonlyArray2<'py, i16>,
    plies: PyReadonlyArray1<'py, i32>,
    reason: PyReadonlyArray1<'py, i8>,
    moves: Option<PyReadonlyArray1<'py, i8>>,
    offsets: Option<PyReadonlyArray1<'py, i64>>,
}

impl Columns<'_> {
    pub fn borrowed(&self) -> PyResult<GamesRef<'_>> {
        let games = GamesRef {
            rules: self.rules.0,
            ids: match &self.ids {
                IdsArg::Listed(ids) => Ids::Listed(c_slice(ids)?),
                IdsArg::Range { start } => Ids::CountingFrom(*start as i64),
            },
            starts: read_starts(&self.rules.0, c_slice(&self.starts)?)?,
            result: c_slice(&self.result)?,
            final_seeds: c_slice(&self.final_seeds)?.as_chunks().0,
            plies: c_slice(&self.plies)?,
            reason: c_slice(&self.reason)?,
            moves: self.moves.as_ref().map(c_slice).transpose()?.unwrap_or_default(),
            offsets: self.offsets.as_ref().map(c_slice).transpose()?.unwrap_or_default(),
        };
        Ok(games.checked()?)
    }

    pub fn replayable(&self) -> PyResult<GamesRef<'_>> {
        Ok(self.borrowed()?.with_moves()?)
    }
}

/// Hands these labels of `games` to numpy, by name.
pub(super) fn label_arrays<'py>(
    py: Python<'py>,
    labels: &Labels,
    games: &mut Games,
) -> PyResult<Bound<'py, PyDict>> {
    let arrays = PyDict::new(py);
    for (label, width) in labels.iter() {
        let values = std::mem::take((label.column)(games));
        let array = if label.is_per_pit() {
            matrix(py, values, width)?.into_any()
        } else if label.is_flag() {
            column(py, values.into_iter().map(|value| value != 0.0).collect()).into_any()
        } else {
            column(py, values).into_any()
        };
        arrays.set_item(label.name, array)?;
    }
    Ok(arrays)
}

/// The arguments of a `Columns`, but for the rules, the ids and the starts.
pub(super) fn game_arrays<'py>(
    py: Python<'py>,
    mut games: Games,
    labels: &Labels,
    keep_moves: bool,
) -> PyResult<Bound<'py, PyDict>> {
    let arrays = PyDict::new(py);
    arrays.set_item("labels", label_arrays(py, labels, &mut games)?)?;
    arrays.set_item("result", column(py, games.result))?;
    arrays.set_item("final_seeds", matrix(py, games.final_seeds.into_flattened(), 2)?)?;
    arrays.set_item("plies", column(py, games.plies))?;
    arrays.set_item("reason", column(py, games.reason))?;
    arrays.set_item("moves", keep_moves.then(|| column(py, games.moves)))?;
    Ok(arrays)
}

/// Each label's name, whether it has a number for each pit or is a flag, its blank value and its range.
#[pyfunction]
pub fn describe_labels() -> Vec<(&'static str, bool, bool, f32, [f32; 2])> {
    LABELS
        .iter()
        .map(|label| (label.name, label.is_per_pit(), label.is_flag(), label.blank(), label.range))
        .collect()
}

#[pyfunction]
pub fn replay_game(
    rules: RulesArg,
    start: PyReadonlyArray1<'_, i8>,
    moves: PyReadonlyArray1<'_, i8>,
    reason: i8,
    result: i8,
    had_labels: bool,
) -> PyResult<PyGame> {
    let growing = Growing { what: "more games", way_out: "keep them as arrays, in Games" };
    growing.count(Game::bytes(moves.len()))?;
    let state =
        read_starts(&rules.0, c_slice(&start)?)?.pop().ok_or_else(replay::uneven_lengths)?;
    let game =
        replay::replay_game(Position { rules: rules.0, state }, c_slice(&moves)?, reason, result)?;
    Ok(PyGame { had_labels, ..PyGame::wrap(start.py(), game) })
}

/// Lends `fill` the arrays in `out` that replaying gives.
pub(super) fn with_fields(
    out: &Bound<'_, PyDict>,
    fill: impl FnOnce(Fields) -> PyResult<()>,
) -> PyResult<()> {
    macro_rules! fill_fields {
        ($($name:ident)*) => {{
            $(
                let array = out.get_item(pyo3::intern!(out.py(), stringify!($name)))?;
                let mut $name = array.map(|array| array.extract()).transpose()?;
            )*
            fill(Fields { $($name: writable(&mut $name)?,)* })
        }};
    }
    fill_fields!(obs mask action player ply plies_left game outcome margin board gain rule_set
 next_obs next_mask same_mover reward terminated)
}

/// Fills the fresh arrays in `out`, a row per move; or so many rows per game, the rest left as they are.
#[pyfunction]
pub fn fill_positions(
    games: Columns<'_>,
    out: &Bound<'_, PyDict>,
    length: Option<usize>,
    call: LongCall,
) -> PyResult<()> {
    let games = games.replayable()?;
    with_fields(out, |fields| call.on_pool(out.py(), |signal| fill(&games, fields, length, signal)))
}

/// Raises unless every game is legal and ends as its columns say.
#[pyfunction]
pub fn verify_games(py: Python<'_>, games: Columns<'_>, call: LongCall) -> PyResult<()> {
    let games = games.replayable()?;
    call.on_pool(py, |signal| games.verify(signal))
}

/// A 64-bit hash of each game's start and moves.
#[pyfunction]
pub fn fingerprint_games<'py>(
    py: Python<'py>,
    games: Columns<'py>,
    count: usize,
    lengths: Vec<usize>,
    call: LongCall,
) -> PyResult<Bound<'py, PyArray2<u64>>> {
    let games = games.replayable()?;
    call.run(
        py,
        |runner| runner.run(|signal| games.fingerprints(count, &lengths, signal)),
        |hashes| matrix(py, hashes, lengths.len()),
    )
}

type Pairs<'py> = Bound<'py, PyArray2<i16>>;

/// Each game's Ivorian points, and its bonus.
#[pyfunction]
pub fn score_games<'py>(
    rules: RulesArg,
    result: PyReadonlyArray1<'py, i8>,
    final_seeds: PyReadonlyArray2<'py, i16>,
) -> PyResult<(Pairs<'py>, Pairs<'py>)> {
    let (results, seeds) = (c_slice(&result)?, c_slice(&final_seeds)?.as_chunks::<2>().0);
    let pairs = |score: fn(&Outcome) -> [u8; 2]| {
        let outcomes = results
            .iter()
            .zip(seeds)
            .map(|(&result, &seeds)| Outcome::for_scoring(&rules.0, result, seeds));
        let scores: Vec<[i16; 2]> = outcomes.map(|end| score(&end).map(i16::from)).collect();
        matrix(result.py(), scores.into_flattened(), 2)
    };
    Ok((pairs(Outcome::points)?, pairs(Outcome::bonus)?))
}

/// Copies the rows of the games with these indices, one game after another, into `out`.
#[pyfunction]
pub fn gather_rows(
    rows: PyReadonlyArray2<'_, u8>,
    offsets: PyReadonlyArray1<'_, i64>,
    indices: PyReadonlyArray1<'_, i64>,
    mut out: PyReadwriteArrayDyn<'_, u8>,
) -> PyResult<()> {
    let (offsets, indices) = (c_slice(&offsets)?, c_slice(&indices)?);
    Ok(gather(c_slice(&rows)?, rows.shape()[1], offsets, indices, out.as_slice_mut()?)?)
}

/// For each row of a label, as bytes, whether it is not blank.
#[pyfunction]
pub fn filled_rows<'py>(
    name: &str,
    rows: PyReadonlyArray2<'py, u8>,
) -> PyResult<Bound<'py, PyArray1<bool>>> {
    let label =
        LABELS.iter().find(|label| label.name == name).ok_or_else(replay::uneven_lengths)?;
    Ok(column(rows.py(), label.filled(c_slice(&rows)?, rows.shape()[1])))
}
