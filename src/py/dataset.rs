//! What `Dataset` asks of the core: shuffling, splitting and counting.

use numpy::{PyArray1, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::arrays::{c_slice, column, writable};
use super::long_call::LongCall;
use super::rules::RulesArg;
use super::stored::{Facts, Replayable, with_columns};
use crate::Error;
use crate::dataset::census::Census;
use crate::dataset::deck::{Deck, LabelColumns};
use crate::dataset::split::{Cut, Unit};

/// `awale._dataset.rows.Cut`.
#[derive(FromPyObject)]
struct CutArg {
    by: String,
    fraction: f64,
    seed: u64,
}

impl CutArg {
    fn cut(&self) -> PyResult<Cut> {
        let unit = match self.by.as_str() {
            "game" => Unit::Game,
            "position" => Unit::Position,
            "board" => Unit::Board,
            other => return Err(Error::Argument(format!("cannot split by {other}")).into()),
        };
        Ok(Cut::new(unit, self.fraction, self.seed))
    }
}

/// A flag per row: true for validation.
#[pyfunction]
fn held_out_rows<'py>(
    py: Python<'py>,
    games: Replayable<'py>,
    ids: PyReadonlyArray1<'py, i64>,
    cut: CutArg,
    call: LongCall,
) -> PyResult<Bound<'py, PyArray1<bool>>> {
    let (games, ids, cut) = (games.stored()?, c_slice(&ids)?, cut.cut()?);
    call.run(
        py,
        |runner| runner.run(|signal| cut.held_out(&games, ids, signal)),
        |flags| Ok(column(py, flags)),
    )
}

#[pyclass(name = "Deck", module = "awale._core")]
struct PyDeck(Deck);

#[pymethods]
impl PyDeck {
    #[new]
    fn new(rules: RulesArg) -> Self {
        Self(Deck::new(rules.0.row_len()))
    }

    fn __len__(&self) -> usize {
        self.0.len()
    }

    fn reset(&mut self, rows: usize) -> PyResult<()> {
        Ok(self.0.reset(rows)?)
    }

    fn add(
        &mut self,
        games: Replayable<'_>,
        facts: Facts<'_>,
        labels: Option<(PyReadonlyArray2<'_, f32>, PyReadonlyArray1<'_, f32>)>,
        keep: Option<PyReadonlyArray1<'_, bool>>,
        chosen: PyReadonlyArray1<'_, i64>,
    ) -> PyResult<()> {
        let (py, games, facts) = (chosen.py(), games.stored()?, facts.borrowed()?);
        let labels = match &labels {
            Some((policy, value)) => Some((c_slice(policy)?, c_slice(value)?)),
            None => None,
        };
        let (keep, chosen) = (keep.as_ref().map(c_slice).transpose()?, c_slice(&chosen)?);
        Ok(py.detach(|| self.0.add(&games, facts, labels, keep, chosen))?)
    }

    fn shuffle(&mut self, py: Python<'_>, seed: u64) {
        py.detach(|| self.0.shuffle(seed));
    }

    /// Fills the arrays in `out` with the next `rows` rows.
    fn deal(&mut self, rows: usize, out: &Bound<'_, PyDict>) -> PyResult<()> {
        let mut policy = out.get_item("policy")?.map(|array| array.extract()).transpose()?;
        let mut value = out.get_item("value")?.map(|array| array.extract()).transpose()?;
        let mut searched = out.get_item("searched")?.map(|array| array.extract()).transpose()?;
        let labels = LabelColumns {
            policy: writable(&mut policy)?,
            value: writable(&mut value)?,
            searched: writable(&mut searched)?,
        };
        with_columns(out, |columns| Ok(out.py().detach(|| self.0.deal(rows, columns, labels))?))
    }
}

#[pyclass(name = "Census", module = "awale._core")]
struct PyCensus(Census);

#[pymethods]
impl PyCensus {
    #[new]
    fn new(by_game: CutArg, limit: usize) -> PyResult<Self> {
        Ok(Self(Census::new(by_game.cut()?, limit)))
    }

    fn add(
        &mut self,
        py: Python<'_>,
        games: Replayable<'_>,
        facts: Facts<'_>,
        call: LongCall,
    ) -> PyResult<()> {
        let (games, facts) = (games.stored()?, facts.borrowed()?);
        call.run(py, |runner| runner.run(|signal| self.0.add(&games, facts, signal)), Ok)
    }

    /// Each count by name, and whether it is exact.
    fn counts(&self) -> Vec<(&'static str, u64, bool)> {
        let Census { tally, games, positions, boards, .. } = &self.0;
        vec![
            ("distinct_games", games.distinct(), games.exact()),
            ("distinct_positions", positions.distinct(), positions.exact()),
            ("distinct_boards", boards.distinct(), boards.exact()),
            ("leaked_rows", self.0.leaked(), positions.exact()),
            ("validation_rows", tally.held_out, true),
            ("forced_moves", tally.forced, true),
            ("lost_rows", tally.outcomes[0], true),
            ("drawn_rows", tally.outcomes[1], true),
            ("won_rows", tally.outcomes[2], true),
        ]
    }
}

pub(super) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<PyDeck>()?;
    module.add_class::<PyCensus>()?;
    module.add_function(wrap_pyfunction!(held_out_rows, module)?)
}
