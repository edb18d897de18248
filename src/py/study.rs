//! What `compare` asks of the core: measuring games, and sums over them.

use numpy::{PyArray1, PyArray2, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::PyInt;

use super::arrays::{c_slice, column, matrix};
use super::games::Columns;
use super::long_call::LongCall;
use super::rules::RulesArg;
use crate::Result;
use crate::games::metrics::{
    self, MOVE_METRICS, Measured, Metric, RESEARCH_METRICS, Sums, Weights,
};

/// A metric's name, or its index among those given.
#[derive(FromPyObject)]
pub enum MetricArg {
    Given(usize),
    Named(String),
}

/// A row per game, and a column per metric that needs its moves.
#[pyfunction]
pub fn measure_moves<'py>(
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

/// A row per game, and a column per research metric. The labels are flat.
#[pyfunction]
pub fn measure_research<'py>(
    py: Python<'py>,
    games: Columns<'py>,
    score: PyReadonlyArray1<'py, f32>,
    move_scores: PyReadonlyArray1<'py, f32>,
    call: LongCall,
) -> PyResult<Bound<'py, PyArray2<i64>>> {
    let (games, score, move_scores) =
        (games.replayable()?, c_slice(&score)?, c_slice(&move_scores)?);
    call.run(
        py,
        |runner| runner.run(|signal| metrics::measure_research(&games, score, move_scores, signal)),
        |rows| matrix(py, rows.into_flattened(), RESEARCH_METRICS.len()),
    )
}

/// The fields of `awale._stats.sums.Sums`, after its count.
type Fields<'py> =
    (Bound<'py, PyAny>, Bound<'py, PyAny>, Bound<'py, PyAny>, u64, i64, u64, i64, u64);

fn fields(py: Python<'_>, Sums { sums, zeros, least, most }: Sums) -> PyResult<Fields<'_>> {
    let [total, squares, cubes] = sums.map(|sum| match i64::try_from(sum) {
        Ok(small) => Ok(PyInt::new(py, small).into_any()),
        Err(_) => py.get_type::<PyInt>().call1((sum.to_string(),)),
    });
    Ok((total?, squares?, cubes?, zeros, least.0, least.1, most.0, most.1))
}

/// For each metric, the sums of each combination of the variants.
#[pyfunction]
pub fn sum_metrics<'py>(
    py: Python<'py>,
    metrics: Vec<MetricArg>,
    variants: Vec<(Columns<'py>, Vec<PyReadonlyArray1<'py, i64>>)>,
    weights: Weights,
    paired: bool,
    call: LongCall,
) -> PyResult<Vec<Vec<Fields<'py>>>> {
    let metrics = metrics.into_iter().map(|metric| match metric {
        MetricArg::Given(index) => Ok(Metric::Given(index)),
        MetricArg::Named(name) => name.parse(),
    });
    let metrics: Vec<Metric> = metrics.collect::<Result<_>>()?;
    let variants = variants.iter().map(|(games, given)| {
        let given = given.iter().map(c_slice).collect::<PyResult<_>>()?;
        Ok(Measured { games: games.borrowed()?, given })
    });
    let variants: Vec<Measured> = variants.collect::<PyResult<_>>()?;
    call.run(
        py,
        |runner| runner.run(|signal| metrics::sum(&metrics, &variants, &weights, paired, signal)),
        |sums| {
            sums.into_iter()
                .map(|row| row.into_iter().map(|sums| fields(py, sums)).collect())
                .collect()
        },
    )
}

/// The fields of [`metrics::Counts`]. One thread counts them, while the pool plays later games.
#[pyfunction]
pub fn count_games(
    games: Columns<'_>,
    baseline: Columns<'_>,
) -> PyResult<(metrics::Histogram, metrics::Histogram, usize)> {
    let counts = metrics::Counts::of(&games.borrowed()?, &baseline.borrowed()?)?;
    Ok((counts.plies, counts.margins, counts.winner_changed))
}

#[pyfunction]
pub fn find_partings<'py>(
    py: Python<'py>,
    games: Columns<'py>,
    rules: RulesArg,
    own_start: bool,
    call: LongCall,
) -> PyResult<Bound<'py, PyArray1<i32>>> {
    let games = games.replayable()?;
    let find = |signal: &_| games.partings(&rules.0, own_start, signal);
    call.run(py, |runner| runner.run(find), |plies| Ok(column(py, plies)))
}
