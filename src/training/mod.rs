//! Fitting a [`Network`] to its own self-play.
//!
//! Every sum runs in a fixed order and no task depends on the threads, so a seed gives the same
//! weights, bit for bit, on any machine.

mod adam;
mod gradient;
mod learner;
mod samples;

use adam::Rate;
use gradient::Losses;
use learner::Learner;
use rayon::prelude::*;
use samples::{Played, Sample};

use crate::agents::alphabeta::Buffers;
use crate::runtime::Signal;
use crate::runtime::rng::GameKey;
use crate::{Error, Network, Result, Rules};

pub(crate) const GENERATIONS: u32 = 16;
pub(crate) const EFFORTS: std::ops::RangeInclusive<f64> = 0.001..=1000.0;
/// In each generation, at an effort of 1.
const TASKS: f64 = 352.0;
/// The games of one round are learnt before those of the next are played.
const MOST_TASKS_IN_ROUND: usize = 64;
const FEWEST_ROUNDS: usize = 8;
/// The effort after which games are searched to depths 3, 4, 5 and 6.
const DEEPER_AFTER: [f64; 4] = [0.25, 0.75, 3.0, 10.0];
/// The effort that a network to start from is taken to have had.
const WARM_EFFORT: f64 = 3.0;
const FIRST_RATE: f64 = 0.02;
/// Lower, so that it keeps most of what it knew.
const WARM_RATE: f64 = 0.008;

/// A run of training. A generation depends only on this and on the network before it.
pub(crate) struct Training {
    pub rules: Rules,
    pub effort: f64,
    pub seed: u64,
    /// It starts from a network that already plays, and so skips the shallowest games.
    pub warm: bool,
}

/// What a generation played, and how well the network foresaw it.
#[derive(Default)]
pub(crate) struct Report {
    pub depth: u32,
    pub games: usize,
    pub positions: usize,
    pub losses: Losses,
}

impl Training {
    pub fn new(rules: Rules, effort: f64, seed: u64, warm: bool) -> Result<Self> {
        if !EFFORTS.contains(&effort) {
            let (low, high) = EFFORTS.into_inner();
            let message = format!("effort must be from {low} to {high}, not {effort}");
            return Err(Error::Argument(message));
        }
        Ok(Self { rules, effort, seed, warm })
    }

    /// The units of progress in a generation.
    pub fn tasks(&self) -> usize {
        (TASKS * self.effort).ceil() as usize
    }

    /// Random weights.
    pub fn first_network(&self, hidden: &[usize]) -> Result<Network> {
        let mut random = GameKey::new(self.seed, u64::MAX).substream(0);
        Network::new(self.rules, learner::random_weights(&self.rules, hidden, &mut random)?)
    }

    /// The effort spent once this share of the run is done.
    fn effort_after(&self, done: f64) -> f64 {
        self.effort * done + if self.warm { WARM_EFFORT } else { 0.0 }
    }

    /// Shallow games are cheap and teach most of it. Deeper ones then correct their blind spots.
    fn depth(&self, generation: u32) -> u32 {
        let effort = self.effort_after(f64::from(generation) / f64::from(GENERATIONS));
        2 + DEEPER_AFTER.partition_point(|&step| step <= effort) as u32
    }

    /// The learning rate falls with the effort spent, and to almost nothing as the run ends.
    fn rate(&self, done: f64) -> Rate {
        let first = if self.warm { WARM_RATE } else { FIRST_RATE };
        let full = first * (1.01 - done) / (1.0 + 2.0 * self.effort_after(done)).sqrt();
        Rate { full: full as f32, warm_up_steps: 50.0 * self.effort.min(1.0) as f32 }
    }

    /// Plays and learns one generation, counted from 0, on the current pool.
    pub fn generation(
        &self,
        generation: u32,
        network: &Network,
        signal: &Signal,
    ) -> Result<(Network, Report)> {
        network.require_fits(&self.rules)?;
        let (tasks, depth) = (self.tasks(), self.depth(generation));
        let round_size = tasks.div_ceil(FEWEST_ROUNDS).min(MOST_TASKS_IN_ROUND);
        let mut learner = Learner::new(self.rules, network)?;
        let mut report = Report { depth, ..Report::default() };
        let key = |task: usize| GameKey::new(self.seed, u64::from(generation) << 32 | task as u64);
        let (mut random, mut samples) = (key(tasks).substream(0), Vec::<Sample>::new());
        for first in (0..tasks).step_by(round_size) {
            let network = learner.player();
            let play = |buffers: &mut Buffers, task| {
                samples::play(&self.rules, &network, depth, key(task), buffers, signal)
                    .inspect(|_| signal.advance(1))
            };
            let round = (first..tasks.min(first + round_size)).into_par_iter().with_max_len(1);
            let played: Vec<Played> =
                round.map_init(Buffers::default, play).collect::<Result<_>>()?;
            samples.clear();
            played.iter().for_each(|it| samples.extend_from_slice(&it.samples));
            let done =
                (f64::from(generation) + first as f64 / tasks as f64) / f64::from(GENERATIONS);
            report.losses += learner.fit(&mut samples, self.rate(done), &mut random, signal)?;
            report.games += played.iter().map(|it| it.games).sum::<usize>();
            report.positions += samples.len();
        }
        Ok((learner.finished()?, report))
    }
}
