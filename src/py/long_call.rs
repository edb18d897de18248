//! Long calls: without the GIL, with progress, and stopped by Ctrl-C.

use std::ops::ControlFlow;
use std::sync::Arc;

use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::prelude::*;

use crate::runtime::error::allow_interruption;
use crate::runtime::memory::Need;
use crate::runtime::{Pool, Signal};
use crate::simd::Instructions;
use crate::{CallbackError, Error, Result, Runner};

/// Runs Python code, such as an evaluator, in a long call. An exception stops that call.
pub(super) fn call_back<T>(code: impl FnOnce(Python<'_>) -> PyResult<T>) -> Result<T> {
    let as_error =
        |py: Python<'_>, raised: PyErr| match raised.is_instance_of::<PyKeyboardInterrupt>(py) {
            true => Error::Interrupted,
            false => Error::Callback(CallbackError(Arc::new(raised))),
        };
    // Nobody is left to run it once the interpreter shuts down.
    Python::try_attach(|py| code(py).map_err(|raised| as_error(py, raised)))
        .unwrap_or(Err(Error::Interrupted))
}

/// Threads that several calls share.
#[pyclass(name = "Pool", module = "awale._core", frozen)]
pub struct PyPool(Arc<Pool>);

#[pymethods]
impl PyPool {
    #[new]
    fn new(threads: Option<usize>) -> Result<Self> {
        Ok(Self(Arc::new(Pool::take(threads)?)))
    }

    #[getter]
    fn threads(&self) -> usize {
        self.0.current_num_threads()
    }
}

/// `awale._common.long_call.LongCall`.
#[derive(FromPyObject)]
pub(super) struct LongCall {
    threads: Option<usize>,
    pool: Option<Py<PyPool>>,
    /// Takes the units of work done.
    report: Py<PyAny>,
}

impl LongCall {
    /// Runs `job` and converts its result. If a signal handler or a callback raises, the job is
    /// stopped; after Ctrl-C, what it still returns becomes the exception's `partial`.
    pub fn run<'py, T: Send, R: IntoPyObject<'py>>(
        &self,
        py: Python<'py>,
        job: impl FnOnce(&mut Runner) -> Result<T> + Send,
        convert: impl FnOnce(T) -> PyResult<R>,
    ) -> PyResult<R> {
        Instructions::read_environment()?;
        let (mut watched, mut cancelled) = (Ok(()), false);
        let result = py.detach(|| {
            let runner = match &self.pool {
                Some(pool) => Runner::on(pool.get().0.clone()),
                None => Runner::new(self.threads)?,
            };
            let mut runner = runner.watched(|done| {
                watched = call_back(|py| {
                    py.check_signals().and_then(|()| self.report.call1(py, (done,)).map(drop))
                });
                if watched.is_err() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            });
            let result = job(&mut runner);
            cancelled = runner.was_cancelled();
            result
        });
        allow_interruption(watched)?;
        match result {
            Ok(finished) if cancelled => {
                let interrupted = PyErr::from(Error::Interrupted);
                interrupted.value(py).setattr("partial", convert(finished)?)?;
                Err(interrupted)
            }
            _ => convert(result?),
        }
    }

    /// [`Self::run`] for a job on the pool whose result needs no conversion.
    pub fn on_pool<'py, T: Send + IntoPyObject<'py>>(
        &self,
        py: Python<'py>,
        job: impl FnOnce(&Signal) -> Result<T> + Send,
    ) -> PyResult<T> {
        self.run(py, |runner| runner.run(job), Ok)
    }
}

/// Runs `job` without the GIL: as a long call if there is one, and otherwise on this thread.
pub(super) fn run_here_or<'py, T: Send, R: IntoPyObject<'py>>(
    call: Option<LongCall>,
    py: Python<'py>,
    job: impl FnOnce(&Signal) -> Result<T> + Send,
    convert: impl FnOnce(T) -> PyResult<R>,
) -> PyResult<R> {
    match call {
        Some(call) => call.run(py, |runner| runner.run(job), convert),
        None => convert(py.detach(|| job(&Signal::default()))?),
    }
}

/// Raises `MemoryError` if `what` needs more bytes than are free.
#[pyfunction]
pub fn check_memory(what: &str, size: f64, way_out: &str) -> Result<()> {
    Need { what, bytes: size, way_out }.check()
}
