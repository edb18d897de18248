//! The search behind `awale uci`.

use pyo3::prelude::*;

use super::agent::AlphaBetaArg;
use super::game::PyGame;
use crate::Result;
use crate::parallel::Signal;
use crate::search::{Analyst, Finding};

/// Stops a search from another thread.
#[pyclass(name = "StopFlag", module = "awale._core", frozen)]
#[derive(Default)]
struct StopFlag(Signal);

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

/// `awale._uci.go.Finding`.
type Found = (u32, f32, bool, u64, Vec<usize>);

fn found(Finding { depth, lead, decisive, nodes, line }: Finding) -> Found {
    (depth, lead, decisive, nodes, line.into_iter().map(usize::from).collect())
}

#[pyclass(name = "Analyst", module = "awale._core")]
struct PyAnalyst(Analyst);

#[pymethods]
impl PyAnalyst {
    #[new]
    fn new(megabytes: usize) -> Result<Self> {
        Analyst::new(megabytes).map(Self)
    }

    fn search(
        &mut self,
        settings: AlphaBetaArg,
        game: &Bound<'_, PyGame>,
        stop: &StopFlag,
        report: Py<PyAny>,
    ) -> PyResult<()> {
        let (py, game, settings) =
            (game.py(), game.try_borrow()?.game.clone(), settings.settings());
        let show = |finding| {
            if !matches!(Python::try_attach(|py| report.call1(py, (found(finding),))), Some(Ok(_)))
            {
                stop.set();
            }
        };
        Ok(py.detach(|| self.0.search(&settings, &game, &stop.0, show))?)
    }
}

pub(super) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<StopFlag>()?;
    module.add_class::<PyAnalyst>()
}
