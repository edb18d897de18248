//! The vector environment, and the rules on batches of observations.

use numpy::{PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use super::agents::PyAgent;
use super::args::player;
use super::arrays::{c_slice, column, matrix, observations};
use super::game::PyGame;
use super::long_call::{LongCall, run_here_or};
use super::rules::RulesArg;
use crate::env::stateless::{self, Encoding};
use crate::env::{Endings, Saved, Settings, VecEnv, View};
use crate::games::replay::read_starts;
use crate::runtime::Signal;
use crate::{Error, Result, Rules};

type Column<'py, T> = Bound<'py, PyArray1<T>>;
type Matrix<'py, T> = Bound<'py, PyArray2<T>>;

/// `awale._vec_env.vec_env.EnvSettings`.
#[derive(FromPyObject)]
struct EnvSettings<'py> {
    rules: RulesArg,
    seed: u64,
    native_starts: PyReadonlyArray2<'py, i8>,
    opening_plies: usize,
    native_opponents: Vec<Bound<'py, PyAgent>>,
    pool_size: usize,
    fixed_seat: Option<Bound<'py, PyAny>>,
    illegal_loses: bool,
    restart_next_step: bool,
}

impl EnvSettings<'_> {
    fn read(self) -> PyResult<Settings> {
        Ok(Settings {
            rules: self.rules.0,
            seed: self.seed,
            starts: read_starts(&self.rules.0, c_slice(&self.native_starts)?)?,
            opening_plies: self.opening_plies,
            opponents: self.native_opponents.iter().map(|agent| agent.get().0.clone()).collect(),
            pool: self.pool_size,
            seat: self.fixed_seat.as_ref().map(player).transpose()?,
            illegal_loses: self.illegal_loses,
            restart_next_step: self.restart_next_step,
        })
    }
}

/// `obs`, `mask` and `player`.
fn view_arrays<'py>(py: Python<'py>, rules: &Rules, view: View) -> PyResult<Bound<'py, PyTuple>> {
    let (obs, mask) = (obs_matrix(py, rules, view.obs)?, matrix(py, view.mask, rules.row_len())?);
    (obs, mask, column(py, view.player)).into_pyobject(py)
}

fn obs_matrix<'py>(py: Python<'py>, rules: &Rules, obs: Vec<i8>) -> PyResult<Matrix<'py, i8>> {
    matrix(py, obs, rules.observation_len())
}

/// The package's lock keeps other threads out, so only code that a step calls finds it borrowed.
fn in_mid_step<E>(_: E) -> Error {
    Error::Argument(
        "this VecEnv is in the middle of a step, so its opponent cannot use it: an evaluator is \
         given each position, and an aw.Player each game"
            .into(),
    )
}

#[pyclass(name = "NativeVecEnv", module = "awale._core")]
pub struct PyVecEnv(VecEnv);

impl PyVecEnv {
    /// Runs `job` without the GIL: here, or as a long call if the opponent searches.
    fn run<'py, T: Send, R: IntoPyObject<'py>>(
        &mut self,
        call: &Bound<'py, PyAny>,
        job: impl FnOnce(&mut VecEnv, &Signal) -> Result<T> + Send,
        convert: impl FnOnce(T) -> PyResult<R>,
    ) -> PyResult<R> {
        let (py, env) = (call.py(), &mut self.0);
        let call = env.searches().then(|| call.extract()).transpose()?;
        run_here_or(call, py, |signal| job(env, signal), convert)
    }
}

#[pymethods]
impl PyVecEnv {
    #[new]
    fn new(settings: EnvSettings<'_>, n: usize, call: &Bound<'_, PyAny>) -> PyResult<Self> {
        let mut env = Self(VecEnv::new(settings.read()?, n)?);
        env.run(call, VecEnv::open, Ok)?;
        Ok(env)
    }

    #[staticmethod]
    fn restore(
        settings: EnvSettings<'_>,
        episodes: Vec<u32>,
        plies: Vec<u32>,
        resigned: Vec<bool>,
        moves: Vec<u8>,
        opponents: Vec<u16>,
    ) -> PyResult<Self> {
        let saved = Saved { episodes, plies, resigned, moves, opponents };
        Ok(Self(VecEnv::restore(settings.read()?, &saved)?))
    }

    /// What `restore` takes after the settings.
    fn save<'py>(this: &Bound<'py, Self>) -> PyResult<Bound<'py, PyTuple>> {
        let Saved { episodes, plies, resigned, moves, opponents } =
            this.try_borrow().map_err(in_mid_step)?.0.save();
        (episodes, plies, resigned, moves, opponents).into_pyobject(this.py())
    }

    fn view<'py>(this: &Bound<'py, Self>) -> PyResult<Bound<'py, PyTuple>> {
        let env = &this.try_borrow().map_err(in_mid_step)?.0;
        view_arrays(this.py(), env.rules(), env.view())
    }

    fn game(this: &Bound<'_, Self>, index: usize) -> PyResult<PyGame> {
        Ok(PyGame::wrap(this.py(), this.try_borrow().map_err(in_mid_step)?.0.game(index)?))
    }

    fn reset(this: &Bound<'_, Self>, call: &Bound<'_, PyAny>) -> PyResult<()> {
        this.try_borrow_mut().map_err(in_mid_step)?.run(call, VecEnv::reset, Ok)
    }

    /// The view after the step, and then the arrays of its endings.
    fn step<'py>(
        this: &Bound<'py, Self>,
        actions: PyReadonlyArray1<'py, i64>,
        call: &Bound<'py, PyAny>,
    ) -> PyResult<(Bound<'py, PyTuple>, Bound<'py, PyTuple>)> {
        let mut this = this.try_borrow_mut().map_err(in_mid_step)?;
        let (py, rules, actions) = (call.py(), *this.0.rules(), c_slice(&actions)?);
        let step = |env: &mut VecEnv, signal: &Signal| Ok((env.step(actions, signal)?, env.view()));
        this.run(
            call,
            step,
            |(Endings { reward, terminated, final_obs, margin, reason, opponent }, view)| {
                let endings = (
                    column(py, reward),
                    column(py, terminated),
                    obs_matrix(py, &rules, final_obs)?,
                    column(py, margin),
                    column(py, reason),
                    column(py, opponent),
                );
                Ok((view_arrays(py, &rules, view)?, endings.into_pyobject(py)?))
            },
        )
    }
}

#[pyfunction]
pub fn legal_mask<'py>(
    obs: PyReadonlyArray2<'py, i8>,
    rules: RulesArg,
    call: Option<LongCall>,
) -> PyResult<Matrix<'py, bool>> {
    let (py, rules, rows) = (obs.py(), &rules.0, observations(&rules.0, &obs)?);
    let find = |signal: &_| stateless::legal_mask(rules, rows, signal);
    run_here_or(call, py, find, |masks| matrix(py, masks, rules.row_len()))
}

#[pyfunction]
pub fn apply_moves<'py>(
    obs: PyReadonlyArray2<'py, i8>,
    actions: PyReadonlyArray1<'py, i64>,
    rules: RulesArg,
    call: Option<LongCall>,
) -> PyResult<(Matrix<'py, i8>, Column<'py, bool>)> {
    let (py, rules, rows) = (obs.py(), &rules.0, observations(&rules.0, &obs)?);
    let actions = c_slice(&actions)?;
    let play = |signal: &_| stateless::apply_moves(rules, rows, actions, signal);
    run_here_or(call, py, play, |(next, passed)| {
        Ok((obs_matrix(py, rules, next)?, column(py, passed)))
    })
}

#[pyfunction]
pub fn encode<'py>(
    obs: PyReadonlyArray2<'py, i8>,
    rules: RulesArg,
    one_hot: bool,
    max_seeds: Option<u8>,
    call: Option<LongCall>,
) -> PyResult<Matrix<'py, f32>> {
    let (py, rules, rows) = (obs.py(), &rules.0, observations(&rules.0, &obs)?);
    let encoding = if one_hot { Encoding::OneHot } else { Encoding::Scaled };
    let encode = |signal: &_| encoding.encode(rules, max_seeds, rows, signal);
    run_here_or(call, py, encode, |features| matrix(py, features, encoding.width(rules, max_seeds)))
}
