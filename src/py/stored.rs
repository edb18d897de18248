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
use crate::memory::count_game;
use crate::selfplay::positions::{Columns, GameFacts, fill};
use crate::selfplay::stored::{Stored, gather};
use crate::{Game, Outcome};

/// `awale._games.Replayable`.
#[derive(FromPyObject)]
pub(super) struct Replayable<'py> {
    rules: RulesArg,
    starts: PyReadonlyArray2<'py, i8>,
    moves: PyReadonlyArray1<'py, i8>,
    offsets: PyReadonlyArray1<'py, i64>,
}

impl Replayable<'_> {
    pub fn stored(&self) -> PyResult<Stored<'_>> {
        let (moves, offsets) = (c_slice(&self.moves)?, c_slice(&self.offsets)?);
        Ok(Stored::new(self.rules.0, c_slice(&self.starts)?, moves, offsets)?)
    }
}

/// The attributes of an `awale.Games` that each of its rows repeats.
#[derive(FromPyObject)]
pub(super) struct Facts<'py> {
    ids: PyReadonlyArray1<'py, i64>,
    result: PyReadonlyArray1<'py, i8>,
    margin: PyReadonlyArray1<'py, i16>,
}

impl Facts<'_> {
    pub fn borrowed(&self) -> PyResult<GameFacts<'_>> {
        let (ids, result) = (c_slice(&self.ids)?, c_slice(&self.result)?);
        Ok(GameFacts { ids, result, margin: c_slice(&self.margin)? })
    }
}

/// The only game in `games`.
#[pyfunction]
fn replay_game(py: Python<'_>, games: Replayable<'_>, reason: i8, result: i8) -> PyResult<PyGame> {
    let games = games.stored()?;
    count_game(Game::bytes(games.offset(games.len())), "keep them as arrays, in Games")?;
    Ok(PyGame::wrap(py, games.game(0, reason, result)?))
}

/// Lends `fill` the arrays in `out` that replaying gives.
pub(super) fn with_columns(
    out: &Bound<'_, PyDict>,
    fill: impl FnOnce(Columns) -> PyResult<()>,
) -> PyResult<()> {
    macro_rules! fill_columns {
        ($($name:ident)*) => {{
            $(let mut $name = out.get_item(stringify!($name))?.map(|a| a.extract()).transpose()?;)*
            fill(Columns { $($name: writable(&mut $name)?,)* })
        }};
    }
    fill_columns!(obs mask action player ply plies_left game outcome margin)
}

/// Fills the fresh arrays in `out`, a row per move.
#[pyfunction]
fn fill_positions(
    games: Replayable<'_>,
    facts: Facts<'_>,
    out: &Bound<'_, PyDict>,
    call: LongCall,
) -> PyResult<()> {
    let (games, facts) = (games.stored()?, facts.borrowed()?);
    with_columns(out, |columns| {
        call.run(out.py(), |runner| runner.run(|signal| fill(&games, facts, columns, signal)), Ok)
    })
}

/// Raises unless every game is legal and ends as its columns say.
#[pyfunction]
fn verify_games(
    games: Replayable<'_>,
    result: PyReadonlyArray1<'_, i8>,
    final_seeds: PyReadonlyArray2<'_, i16>,
    reason: PyReadonlyArray1<'_, i8>,
    call: LongCall,
) -> PyResult<()> {
    let (py, games) = (result.py(), games.stored()?);
    let (result, reason) = (c_slice(&result)?, c_slice(&reason)?);
    let seeds = c_slice(&final_seeds)?.as_chunks::<2>().0;
    call.run(py, |runner| runner.run(|signal| games.verify(result, seeds, reason, signal)), Ok)
}

/// A 64-bit hash of each game's start and moves.
#[pyfunction]
fn fingerprint_games<'py>(
    py: Python<'py>,
    games: Replayable<'py>,
    call: LongCall,
) -> PyResult<Bound<'py, PyArray1<u64>>> {
    let games = games.stored()?;
    call.run(
        py,
        |runner| runner.run(|signal| games.fingerprints(signal)),
        |hashes| Ok(column(py, hashes)),
    )
}

type Pairs<'py> = Bound<'py, PyArray2<i16>>;

/// Each game's Ivorian points, and its bonus.
#[pyfunction]
fn score_games<'py>(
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
fn gather_rows(
    rows: PyReadonlyArray2<'_, u8>,
    offsets: PyReadonlyArray1<'_, i64>,
    indices: PyReadonlyArray1<'_, i64>,
    mut out: PyReadwriteArrayDyn<'_, u8>,
) -> PyResult<()> {
    let (offsets, indices) = (c_slice(&offsets)?, c_slice(&indices)?);
    Ok(gather(c_slice(&rows)?, rows.shape()[1], offsets, indices, out.as_slice_mut()?)?)
}

pub(super) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(replay_game, module)?)?;
    module.add_function(wrap_pyfunction!(fill_positions, module)?)?;
    module.add_function(wrap_pyfunction!(verify_games, module)?)?;
    module.add_function(wrap_pyfunction!(fingerprint_games, module)?)?;
    module.add_function(wrap_pyfunction!(score_games, module)?)?;
    module.add_function(wrap_pyfunction!(gather_rows, module)?)
}
