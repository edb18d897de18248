//! What `compare` asks of the core: looking inside games, and sums over them.

use numpy::{PyArray2, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use super::arrays::{c_slice, matrix};
use super::long_call::LongCall;
use super::rules::RulesArg;
use super::stored::Replayable;
use crate::Result;
use crate::study::{self, INSIDE_METRICS, Metric, Tally};

/// `awale._study.cell.Records`.
#[derive(FromPyObject)]
struct Records<'py> {
    rules: RulesArg,
    result: PyReadonlyArray1<'py, i8>,
    final_seeds: PyReadonlyArray2<'py, i16>,
    plies: PyReadonlyArray1<'py, i32>,
    reason: PyReadonlyArray1<'py, i8>,
    inside: Option<PyReadonlyArray2<'py, i32>>,
}

impl Records<'_> {
    fn borrowed(&self) -> PyResult<study::Records<'_>> {
        let inside = self.inside.as_ref().map(c_slice).transpose()?.unwrap_or_default();
        Ok(study::Records {
            rules: self.rules.0,
            result: c_slice(&self.result)?,
            final_seeds: c_slice(&self.final_seeds)?.as_chunks().0,
            plies: c_slice(&self.plies)?,
            reason: c_slice(&self.reason)?,
            inside: inside.as_chunks().0,
        })
    }
}

/// A row per game, and a column per metric that needs its moves.
#[pyfunction]
fn look_inside<'py>(
    py: Python<'py>,
    games: Replayable<'py>,
    result: PyReadonlyArray1<'py, i8>,
    call: LongCall,
) -> PyResult<Bound<'py, PyArray2<i32>>> {
    let (games, result) = (games.stored()?, c_slice(&result)?);
    call.run(
        py,
        |runner| runner.run(|signal| study::look_inside(&games, result, signal)),
        |rows| matrix(py, rows.into_flattened(), INSIDE_METRICS.len()),
    )
}

/// The fields of `awale._study.tally.Tally`, after its count.
type Fields = (i128, i128, i128, u64, i32, u64, i32, u64);

fn fields(Tally { sums, zeros, least, most }: Tally) -> Fields {
    (sums[0], sums[1], sums[2], zeros, least.0, least.1, most.0, most.1)
}

/// For each metric, the tally of its values and of their differences from the baseline's.
#[pyfunction]
fn tally_games(
    py: Python<'_>,
    metrics: Vec<String>,
    games: Records<'_>,
    baseline: Option<Records<'_>>,
    call: LongCall,
) -> PyResult<Vec<[Fields; 2]>> {
    let metrics: Vec<Metric> = metrics.iter().map(|name| name.parse()).collect::<Result<_>>()?;
    let (games, baseline) = (games.borrowed()?, baseline.as_ref().map(Records::borrowed));
    let baseline = baseline.transpose()?;
    call.run(
        py,
        |runner| runner.run(|_| study::tally(&metrics, &games, baseline.as_ref())),
        |tallies| Ok(tallies.into_iter().map(|pair| pair.map(fields)).collect()),
    )
}

pub(super) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(look_inside, module)?)?;
    module.add_function(wrap_pyfunction!(tally_games, module)?)
}
