//! The core's side of `Tablebase`.

use std::path::PathBuf;
use std::sync::Arc;

use numpy::{PyReadonlyArray2, PyReadwriteArrayDyn};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyBytes;

use super::arrays::observations;
use super::long_call::LongCall;
use super::position::PyPosition;
use super::rules::{PyRules, RulesArg};
use crate::tablebase::Solution;
use crate::{Bounds, Result, TablePlan, Tablebase};

type Pair = (i8, i8);
/// A position's bounds, and each legal move's.
type Probed = (Pair, Vec<(u8, Pair)>);
type Out<'py, T> = PyReadwriteArrayDyn<'py, T>;

fn pair(bounds: Bounds) -> Pair {
    (bounds.low, bounds.high)
}

fn probed(bounds: Bounds, moves: impl Iterator<Item = (u8, Bounds)>) -> Probed {
    (pair(bounds), moves.map(|(pit, bounds)| (pit, pair(bounds))).collect())
}

#[pyclass(name = "NativeTablePlan", module = "awale._core", frozen)]
pub struct PyTablePlan(TablePlan);

#[pymethods]
impl PyTablePlan {
    #[new]
    fn new(rules: RulesArg, max_seeds: u8, playable: bool, path: Option<PathBuf>) -> Self {
        Self(TablePlan { rules: rules.0, max_seeds, playable, path })
    }

    /// Boards to solve, bytes of memory, bytes on disk, and seconds on one core.
    fn estimate(&self) -> Result<(u128, u128, u128, f64)> {
        self.0.estimate().map(|it| (it.boards, it.memory_bytes, it.disk_bytes, it.core_seconds))
    }

    fn check_memory(&self) -> Result<()> {
        self.0.with_room(|_| Ok(()))
    }

    fn build(&self, py: Python<'_>, call: LongCall) -> PyResult<PyTablebase> {
        call.run(py, |runner| self.0.build(runner), |table| Ok(table.into()))
    }
}

#[pyclass(name = "NativeTablebase", module = "awale._core", frozen)]
pub(super) struct PyTablebase(pub Arc<Tablebase>);

impl From<Tablebase> for PyTablebase {
    fn from(table: Tablebase) -> Self {
        Self(Arc::new(table))
    }
}

#[pymethods]
impl PyTablebase {
    #[staticmethod]
    fn open(path: PathBuf) -> Result<Self> {
        Tablebase::open(&path).map(Self::from)
    }

    #[staticmethod]
    fn open_part(path: PathBuf, rules: RulesArg, max_seeds: u8, playable: bool) -> Result<Self> {
        Tablebase::open_part(&path, rules.0, max_seeds, playable).map(Self::from)
    }

    #[staticmethod]
    fn from_files(files: Vec<PyBackedBytes>, rules: RulesArg, playable: bool) -> Result<Self> {
        Tablebase::from_files(rules.0, &files, playable).map(Self::from)
    }

    fn files<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyBytes>>> {
        // `PyBytes::new` would panic where this raises `MemoryError`.
        let copy = |file: &[u8]| {
            PyBytes::new_with(py, file.len(), |bytes| {
                bytes.copy_from_slice(file);
                Ok(())
            })
        };
        self.0.files().map(copy).collect()
    }

    #[getter]
    fn rules(&self) -> PyRules {
        PyRules(*self.0.rules())
    }

    #[getter]
    fn max_seeds(&self) -> u8 {
        self.0.max_seeds()
    }

    #[getter]
    fn exact(&self) -> bool {
        self.0.is_exact()
    }

    #[getter]
    fn playable(&self) -> bool {
        self.0.is_playable()
    }

    #[getter]
    fn nbytes(&self) -> usize {
        self.0.files().map(<[u8]>::len).sum()
    }

    fn refresh(&self) -> Result<()> {
        self.0.refresh()
    }

    fn require_serves(&self, rules: RulesArg) -> Result<()> {
        self.0.require_serves(&rules.0)
    }

    fn probe(&self, position: &PyPosition) -> Result<Probed> {
        self.0.probe_moves(&position.0).map(|(bounds, moves)| probed(bounds, moves.iter()))
    }

    fn fill_covers(
        &self,
        obs: PyReadonlyArray2<'_, i8>,
        mut out: Out<'_, bool>,
        call: LongCall,
    ) -> PyResult<()> {
        let (rows, out) = (observations(self.0.rules(), &obs)?, out.as_slice_mut()?);
        call.on_pool(obs.py(), |signal| self.0.fill_covers(rows, out, signal))
    }

    fn fill_values(
        &self,
        obs: PyReadonlyArray2<'_, i8>,
        mut low: Out<'_, i8>,
        mut high: Out<'_, i8>,
        call: LongCall,
    ) -> PyResult<()> {
        let (rows, out) =
            (observations(self.0.rules(), &obs)?, [low.as_slice_mut()?, high.as_slice_mut()?]);
        call.on_pool(obs.py(), |signal| self.0.fill_values(rows, out, signal))
    }

    fn fill_move_values(
        &self,
        obs: PyReadonlyArray2<'_, i8>,
        mut low: Out<'_, i8>,
        mut high: Out<'_, i8>,
        mut mask: Out<'_, bool>,
        call: LongCall,
    ) -> PyResult<()> {
        let (rows, mask) = (observations(self.0.rules(), &obs)?, mask.as_slice_mut()?);
        let out = [low.as_slice_mut()?, high.as_slice_mut()?];
        call.on_pool(obs.py(), |signal| self.0.fill_move_values(rows, out, mask, signal))
    }

    fn fill_boards(
        &self,
        seeds: u8,
        start: usize,
        mut out: Out<'_, i8>,
        call: LongCall,
    ) -> PyResult<()> {
        let (py, out) = (out.py(), out.as_slice_mut()?);
        call.on_pool(py, |signal| self.0.fill_boards(seeds, start, out, signal))
    }

    fn fill_sample(
        &self,
        fewest: u8,
        most: u8,
        seed: u64,
        mut out: Out<'_, i8>,
        call: LongCall,
    ) -> PyResult<()> {
        let (py, out) = (out.py(), out.as_slice_mut()?);
        call.on_pool(py, |signal| self.0.fill_sample(fewest..most + 1, seed, out, signal))
    }

    fn histogram(&self, py: Python<'_>, seeds: u8, call: LongCall) -> PyResult<Vec<(Pair, u64)>> {
        call.on_pool(py, |signal| {
            let counts = self.0.histogram(seeds, signal)?.into_iter();
            Ok(counts.map(|(bounds, count)| (pair(bounds), count)).collect())
        })
    }

    fn verify(&self, py: Python<'_>, call: LongCall) -> PyResult<()> {
        call.on_pool(py, |signal| self.0.verify(signal))
    }

    fn save(&self, py: Python<'_>, path: PathBuf, call: LongCall) -> PyResult<()> {
        call.on_pool(py, |signal| self.0.save(&path, signal))
    }
}

#[pyclass(name = "NativeSolution", module = "awale._core")]
pub struct PySolution(Solution);

#[pymethods]
impl PySolution {
    #[new]
    fn new(position: &PyPosition, path: Option<PathBuf>) -> Result<Self> {
        Solution::new(&position.0, path).map(Self)
    }

    #[getter]
    fn finished(&self) -> bool {
        self.0.is_finished()
    }

    /// Works for one round, and returns the positions searched or tabulated.
    fn advance(&mut self, py: Python<'_>, call: LongCall) -> PyResult<u64> {
        call.on_pool(py, |signal| self.0.advance(signal).map(|()| signal.done()))
    }

    fn probe(&self) -> Probed {
        probed(self.0.bounds(), self.0.moves())
    }
}
