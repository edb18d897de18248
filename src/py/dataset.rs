//! What `Dataset` asks of the core: shuffling, splitting and counting.

use numpy::{PyArray1, PyReadonlyArray1, PyReadwriteArray1};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::arrays::{c_slice, column};
use super::games::{Columns, with_fields};
use super::long_call::LongCall;
use super::rules::RulesArg;
use crate::Error;
use crate::games::counts::Counter;
use crate::games::shuffle::ShuffleBuffer;
use crate::games::split::{Split, Unit};
use crate::games::unique::Seen;

/// `awale._dataset.rows.Cut`.
#[derive(FromPyObject)]
pub struct SplitArg {
    by: String,
    fraction: f64,
    seed: u64,
}

impl SplitArg {
    fn cut(&self) -> PyResult<Split> {
        let unit = match self.by.as_str() {
            "game" => Unit::Game,
            "position" => Unit::Position,
            "board" => Unit::Board,
            other => return Err(Error::Argument(format!("cannot split by {other}")).into()),
        };
        Ok(Split::new(unit, self.fraction, self.seed))
    }
}

/// A flag per row: true for validation.
#[pyfunction]
pub fn held_out_rows<'py>(
    py: Python<'py>,
    games: Columns<'py>,
    cut: SplitArg,
    call: LongCall,
) -> PyResult<Bound<'py, PyArray1<bool>>> {
    let (games, cut) = (games.replayable()?, cut.cut()?);
    call.run(
        py,
        |runner| runner.run(|signal| cut.held_out(&games, signal)),
        |flags| Ok(column(py, flags)),
    )
}

#[pyclass(name = "ShuffleBuffer", module = "awale._core")]
pub struct PyShuffleBuffer(ShuffleBuffer);

#[pymethods]
impl PyShuffleBuffer {
    #[new]
    fn new(rule_sets: Vec<RulesArg>, blanks: Vec<Vec<u8>>) -> Self {
        Self(ShuffleBuffer::new(rule_sets.iter().map(|rules| rules.0).collect(), blanks))
    }

    fn __len__(&self) -> usize {
        self.0.len()
    }

    fn reset(&mut self, rows: usize) -> PyResult<()> {
        Ok(self.0.reset(rows)?)
    }

    fn add(
        &mut self,
        games: Columns<'_>,
        stored: Vec<Option<PyReadonlyArray1<'_, u8>>>,
        keep: Option<PyReadonlyArray1<'_, bool>>,
        chosen: PyReadonlyArray1<'_, i64>,
    ) -> PyResult<()> {
        let (py, games) = (chosen.py(), games.replayable()?);
        let stored = stored.iter().map(|bytes| bytes.as_ref().map(c_slice).transpose());
        let stored = stored.collect::<PyResult<Vec<_>>>()?;
        let (keep, chosen) = (keep.as_ref().map(c_slice).transpose()?, c_slice(&chosen)?);
        Ok(py.detach(|| self.0.add(&games, &stored, keep, chosen))?)
    }

    fn shuffle(&mut self, py: Python<'_>, seed: u64) {
        py.detach(|| self.0.shuffle(seed));
    }

    /// Fills the arrays in `out`, and the bytes in `stored`, with the next `rows` rows.
    fn take(
        &mut self,
        rows: usize,
        out: &Bound<'_, PyDict>,
        mut stored: Vec<PyReadwriteArray1<'_, u8>>,
    ) -> PyResult<()> {
        let stored = stored.iter_mut().map(|bytes| bytes.as_slice_mut());
        let mut stored = stored.collect::<Result<Vec<_>, _>>()?;
        with_fields(out, |fields| Ok(out.py().detach(|| self.0.take(rows, fields, &mut stored))?))
    }
}

#[pyclass(name = "Seen", module = "awale._core")]
pub struct PySeen(Seen);

#[pymethods]
impl PySeen {
    #[new]
    fn new(by_board: bool, rows: usize) -> PyResult<Self> {
        Ok(Self(Seen::new(if by_board { Unit::Board } else { Unit::Position }, rows)?))
    }

    fn keep_new(
        &mut self,
        games: Columns<'_>,
        mut flags: PyReadwriteArray1<'_, bool>,
        salt: u64,
        call: LongCall,
    ) -> PyResult<()> {
        let (py, games, flags) = (flags.py(), games.replayable()?, flags.as_slice_mut()?);
        call.on_pool(py, |signal| self.0.keep_new(&games, flags, salt, signal))
    }
}

#[pyclass(name = "Counter", module = "awale._core")]
pub struct PyCounter(Counter);

#[pymethods]
impl PyCounter {
    #[new]
    fn new(by_game: SplitArg, limit: usize, rows: usize) -> PyResult<Self> {
        Ok(Self(Counter::new(by_game.cut()?, limit, rows)?))
    }

    fn add(&mut self, py: Python<'_>, games: Columns<'_>, call: LongCall) -> PyResult<()> {
        let games = games.replayable()?;
        call.on_pool(py, |signal| self.0.add(&games, signal))
    }

    /// Each count by name, and whether it is exact.
    fn counts(&self) -> Vec<(&'static str, u64, bool)> {
        let Counter { rows, games, positions, boards, .. } = &self.0;
        vec![
            ("distinct_games", games.distinct(), games.exact()),
            ("distinct_positions", positions.distinct(), positions.exact()),
            ("distinct_boards", boards.distinct(), boards.exact()),
            ("leaked_rows", self.0.leaked(), positions.exact()),
            ("validation_rows", rows.held_out, true),
            ("forced_moves", rows.forced, true),
            ("lost_rows", rows.outcomes[0], true),
            ("drawn_rows", rows.outcomes[1], true),
            ("won_rows", rows.outcomes[2], true),
        ]
    }
}

/// XXH3-64 of some bytes followed by a text.
#[pyfunction]
pub fn xxh3(py: Python<'_>, bytes: &[u8], text: &str) -> String {
    let mut hash = xxhash_rust::xxh3::Xxh3::new();
    py.detach(|| [bytes, text.as_bytes()].iter().for_each(|part| hash.update(part)));
    format!("{:016x}", hash.digest())
}
