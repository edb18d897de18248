//! Parts of runs that are played in the background, while Python stores and measures earlier ones.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::Plan;
use crate::games::Labels;
use crate::games::replay::uneven_lengths;
use crate::py::arrays::{c_slice, column};
use crate::py::games::game_arrays;
use crate::runtime::{Background, WATCH_INTERVAL};
use crate::selfplay::{Begun, Queue};
use crate::{Agent, Games, Result};

/// `awale._runs.progress.Progress`.
#[derive(FromPyObject)]
struct Progress<'py> {
    #[pyo3(item)]
    index: PyReadonlyArray1<'py, i64>,
    #[pyo3(item)]
    plies: PyReadonlyArray1<'py, i32>,
    #[pyo3(item)]
    moves: PyReadonlyArray1<'py, i8>,
    #[pyo3(item)]
    labels: HashMap<String, PyReadonlyArray1<'py, f32>>,
}

impl Progress<'_> {
    fn by_game(&self, labels: &Labels) -> PyResult<Begun> {
        let (mut begun, mut first) = (Begun::new(), 0);
        for (&index, &plies) in c_slice(&self.index)?.iter().zip(c_slice(&self.plies)?) {
            let end = first + usize::try_from(plies).map_err(|_| uneven_lengths())?;
            let mut game = Games { plies: vec![plies], ..Games::default() };
            game.moves = c_slice(&self.moves)?.get(first..end).ok_or_else(uneven_lengths)?.into();
            for (label, width) in labels.iter() {
                let all = c_slice(self.labels.get(label.name).ok_or_else(uneven_lengths)?)?;
                let rows = all.get(first * width..end * width).ok_or_else(uneven_lengths)?;
                *(label.column)(&mut game) = rows.into();
            }
            if begun.get(&(index as usize)).is_none_or(|other| other.plies < game.plies) {
                begun.insert(index as usize, game);
            }
            first = end;
        }
        Ok(begun)
    }
}

/// One Python thread uses it at a time.
#[pyclass(name = "Queue", module = "awale._core")]
pub(super) struct PyQueue {
    queue: Arc<Queue>,
    background: Mutex<Background>,
    /// Those of the last part.
    agents: Option<[Agent; 2]>,
    has_new_parts: bool,
    /// How many games should wait behind the first part.
    #[pyo3(get)]
    games_ahead: usize,
}

impl PyQueue {
    fn background(&self) -> MutexGuard<'_, Background> {
        self.background.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[pymethods]
impl PyQueue {
    /// `games` is how many it may be given in all, or 0 if nobody waits for the first of them.
    #[new]
    fn new(
        games: usize,
        threads: Option<usize>,
        notes_progress: bool,
        seconds: Option<f64>,
    ) -> PyResult<Self> {
        let background = Background::new(threads)?;
        let mut queue = Queue::new(background.threads());
        queue.expected = games;
        queue.notes_progress = notes_progress;
        queue.deadline = seconds.map(|seconds| Instant::now() + Duration::from_secs_f64(seconds));
        let (queue, background) = (Arc::new(queue), Mutex::new(background));
        Ok(Self { queue, background, agents: None, has_new_parts: false, games_ahead: 0 })
    }

    /// Adds a part. If it has the `same_agents` as the last, their games can share a batch.
    fn put(
        &mut self,
        plan: Plan<'_>,
        games: usize,
        way_out: String,
        same_agents: bool,
        progress: Option<Progress<'_>>,
    ) -> PyResult<()> {
        let mut run = plan.settings()?;
        if let Some(agents) = self.agents.take().filter(|_| same_agents) {
            run.agents = agents;
        }
        (run.way_out, self.agents) = (way_out, Some(run.agents.clone()));
        let begun = progress.map(|progress| progress.by_game(&run.labels())).transpose()?;
        (self.games_ahead, self.has_new_parts) = (self.queue.games_ahead(&run), true);
        Ok(self.queue.push(run, games, begun.unwrap_or_default())?)
    }

    /// Plays, and runs callbacks, for a moment. True if the first part is finished, or time is up.
    fn wait(&mut self, py: Python<'_>) -> Result<bool> {
        if std::mem::take(&mut self.has_new_parts) {
            let queue = self.queue.clone();
            self.background().start(move |signal| queue.play(signal));
        }
        py.detach(|| {
            let (mut background, started) = (self.background(), Instant::now());
            while !self.queue.is_first_finished() {
                if started.elapsed() >= WATCH_INTERVAL {
                    return Ok(false);
                } else if !background.serve()? {
                    break;
                }
            }
            Ok(true)
        })
    }

    #[getter]
    fn is_first_finished(&self) -> bool {
        self.queue.is_first_finished()
    }

    /// The games finished, in all parts so far.
    #[getter]
    fn done(&self) -> u64 {
        self.background().done()
    }

    #[getter]
    fn threads(&self) -> usize {
        self.background().threads()
    }

    /// Stops the threads, and waits for them.
    fn stop(&self, py: Python<'_>) {
        py.detach(|| self.background().stop());
    }

    /// Takes out the first part, once it is finished or the threads have been stopped.
    fn pop<'py>(&self, py: Python<'py>, keep_moves: bool) -> PyResult<Bound<'py, PyDict>> {
        let (games, labels) = self.queue.pop().unwrap_or_default();
        game_arrays(py, games, &labels, keep_moves)
    }

    /// For each part, what `put` needs to go on with it.
    fn progress<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyDict>>> {
        let convert = |(indices, mut games, labels): (Vec<usize>, Games, Labels)| {
            let (arrays, rows) = (PyDict::new(py), PyDict::new(py));
            for (label, _) in labels.iter() {
                rows.set_item(label.name, column(py, std::mem::take((label.column)(&mut games))))?;
            }
            arrays
                .set_item("index", column(py, indices.into_iter().map(|i| i as i64).collect()))?;
            arrays.set_item("plies", column(py, games.plies))?;
            arrays.set_item("moves", column(py, games.moves))?;
            arrays.set_item("labels", rows)?;
            Ok(arrays)
        };
        self.queue.progress().into_iter().map(convert).collect()
    }
}
