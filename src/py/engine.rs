//! The search behind `awale uci`.

use pyo3::prelude::*;

use super::agents::alphabeta;
use super::game::PyGame;
use crate::Result;
use crate::agents::alphabeta::{EngineSearch, Report};
use crate::runtime::Signal;
use crate::simd::Instructions;

/// Stops a search from another thread.
#[pyclass(name = "StopFlag", module = "awale._core", frozen)]
#[derive(Default)]
pub struct StopFlag(Signal);

#[pymethods]
impl StopFlag {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    fn set(&self) {
        self.0.stop();
    }
}

/// `awale._agents.uci.go.Report`.
type Found = (u32, f32, bool, u64, Vec<usize>);

fn found(Report { depth, lead, decisive, nodes, line }: Report) -> Found {
    (depth, lead, decisive, nodes, line.into_iter().map(usize::from).collect())
}

#[pyclass(name = "EngineSearch", module = "awale._core")]
pub struct PyEngineSearch(EngineSearch);

#[pymethods]
impl PyEngineSearch {
    #[new]
    fn new(megabytes: usize) -> Result<Self> {
        EngineSearch::new(megabytes).map(Self)
    }

    fn search(
        &mut self,
        settings: &Bound<'_, PyAny>,
        game: &Bound<'_, PyGame>,
        stop: &StopFlag,
        report: Py<PyAny>,
    ) -> PyResult<()> {
        let (py, game, settings) =
            (game.py(), game.try_borrow()?.game.clone(), alphabeta(settings)?);
        let show = |finding| {
            if !matches!(Python::try_attach(|py| report.call1(py, (found(finding),))), Some(Ok(_)))
            {
                stop.set();
            }
        };
        Instructions::read_environment()?;
        Ok(py.detach(|| self.0.search(&settings, &game, &stop.0, show))?)
    }
}
