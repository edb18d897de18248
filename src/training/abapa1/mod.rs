//! Fitting the evaluation to its own self-play, starting from nothing.
//!
//! Every sum runs in a fixed order and nothing depends on threads, so a run gives the same
//! weights, bit for bit, each time.

mod learner;
mod samples;

use std::collections::VecDeque;

use learner::Learner;
use samples::Sample;

use crate::network::abapa1::Network;
use crate::runtime::rng::GameKey;
use crate::{Result, Runner};

/// The depth of search, the games and the learning rate of each stretch of generations. Shallow
/// games are cheap and teach most of it; deeper ones then correct their blind spots.
const SCHEDULE: [(usize, u32, usize, f32); 5] = [
    (6, 2, 2_000, 4e-3),
    (20, 2, 6_000, 2e-3),
    (20, 4, 6_000, 1e-3),
    (8, 6, 6_000, 4e-4),
    (4, 6, 6_000, 1e-4),
];
/// Each generation learns from the games of this many, its own included.
const WINDOW: usize = 4;

/// Shows `report` each generation's number, mean squared error in seeds, and weights.
pub fn train_evaluation(
    runner: &mut Runner,
    mut report: impl FnMut(usize, f32, &[u8]),
) -> Result<()> {
    let mut random = GameKey::new(0, 0).substream(0);
    let mut learner = Learner::new(&mut random);
    let mut window = VecDeque::<Vec<Sample>>::new();
    let generations = SCHEDULE
        .iter()
        .flat_map(|&(count, depth, games, rate)| std::iter::repeat_n((depth, games, rate), count));
    for (generation, (depth, games, rate)) in (1usize..).zip(generations) {
        let network = Network::from_bytes(&learner.to_bytes());
        let play = |signal: &_| samples::play(&network, depth, games, generation as u64, signal);
        window.push_front(runner.run(play)?);
        window.truncate(WINDOW.min(generation.div_ceil(2)));
        let mut samples: Vec<Sample> = window.iter().flatten().copied().collect();
        for index in 1..samples.len() {
            samples.swap(index, (random.unit() * (index + 1) as f64) as usize);
        }
        let error = learner.fit(&samples, rate)?;
        report(generation, error, &learner.to_bytes());
    }
    Ok(())
}
