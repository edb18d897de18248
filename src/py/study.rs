//! What `compare` asks of the core: measuring games, and sums over them.

use numpy::{PyArray2, PyReadonlyArray2};
use pyo3::prelude::*;

use super::arrays::{c_slice, matrix};
use super::games::Columns;
use super::long_call::LongCall;
use crate::Result;
use crate::games::metrics::{self, MOVE_METRICS, Measured, Metric, Sums};

/// `awale._study.cell.Measured`.
#[derive(FromPyObject)]
struct MeasuredArg<'py> {
    games: Columns<'py>,
    of_moves: Option<PyReadonlyArray2<'py, i32>>,
}

impl MeasuredArg<'_> {
    fn borrowed(&self) -> PyResult<Measured<'_>> {
        let of_moves = self.of_moves.as_ref().map(c_slice).transpose()?.unwrap_or_default();
        Ok(Measured { games: self.games.borrowed()?, of_moves: of_moves.as_chunks().0 })
    }
}

/// A row per game, and a column per metric that needs its moves.
#[pyfunction]
fn measure_moves<'py>(
    py: Python<'py>,
    games: Columns<'py>,
    call: LongCall,
) -> PyResult<Bound<'py, PyArray2<i32>>> {
    let games = games.replayable()?;
    call.run(
        py,
        |runner| runner.run(|signal| metrics::measure_moves(&games, signal)),
        |rows| matrix(py, rows.into_flattened(), MOVE_METRICS.len()),
    )
}

/// The fields of `awale._stats.sums.Sums`, after its count.
type Fields = (i128, i128, i128, u64, i32, u64, i32, u64);

fn fields(Sums { sums, zeros, least, most }: Sums) -> Fields {
    (sums[0], sums[1], sums[2], zeros, least.0, least.1, most.0, most.1)
}

/// For each metric, the sums of its values and of their differences from the baseline's.
#[pyfunction]
fn sum_metrics(
    py: Python<'_>,
    metrics: Vec<String>,
    games: MeasuredArg<'_>,
    baseline: Option<MeasuredArg<'_>>,
    call: LongCall,
) -> PyResult<Vec<[Fields; 2]>> {
    let metrics: Vec<Metric> = metrics.iter().map(|name| name.parse()).collect::<Result<_>>()?;
    let (games, baseline) = (games.borrowed()?, baseline.as_ref().map(MeasuredArg::borrowed));
    let baseline = baseline.transpose()?;
    call.run(
        py,
        |runner| runner.run(|_| metrics::sum(&metrics, &games, baseline.as_ref())),
        |sums| Ok(sums.into_iter().map(|pair| pair.map(fields)).collect()),
    )
}

pub(super) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(measure_moves, module)?)?;
    module.add_function(wrap_pyfunction!(sum_metrics, module)?)
}
