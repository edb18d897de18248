//! Long calls: without the GIL, with progress, and stopped by Ctrl-C.

use std::cell::Cell;
use std::ops::ControlFlow;

use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::prelude::*;

use super::errors::Interrupted;
use crate::memory::Need;
use crate::{Error, Result, Runner};

thread_local! {
    /// What users' code raised on this thread, until the long call that ran it raises it again.
    static RAISED: Cell<Option<PyErr>> = const { Cell::new(None) };
}

/// Runs users' code, such as an evaluator, in a long call. An exception stops that call.
pub(super) fn call_back<T>(code: impl FnOnce(Python<'_>) -> PyResult<T>) -> Result<T> {
    Python::try_attach(code).ok_or(Error::Interrupted)?.map_err(|error| {
        RAISED.set(Some(error));
        Error::Interrupted
    })
}

/// `awale._long_call.LongCall`.
#[derive(FromPyObject)]
pub(super) struct LongCall {
    threads: Option<usize>,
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
        let mut raised = None;
        let result = py.detach(|| {
            let mut runner = Runner::new(self.threads)?.watched(|done| {
                // Nobody is left to watch once the interpreter shuts down.
                let watch =
                    |py: Python| py.check_signals().and_then(|()| self.report.call1(py, (done,)));
                raised = Python::try_attach(watch).and_then(Result::err);
                if raised.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            });
            job(&mut runner)
        });
        match RAISED.take().or(raised) {
            None => convert(result?),
            Some(error) if error.is_instance_of::<PyKeyboardInterrupt>(py) => {
                let interrupted = Interrupted::new_err(());
                interrupted.value(py).setattr("partial", result.ok().map(convert).transpose()?)?;
                Err(interrupted)
            }
            Some(error) => Err(error),
        }
    }
}

/// Raises `MemoryError` if `what` needs more bytes than are free.
#[pyfunction]
fn check_memory(what: &str, size: f64, way_out: &str) -> Result<()> {
    Need { what, bytes: size, way_out }.check()
}

pub(super) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(check_memory, module)?)
}
