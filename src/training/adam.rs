//! The Adam optimiser (Kingma and Ba, 2015).

use crate::network::weights::{BLOCK, Block};

const MEAN_DECAY: f32 = 0.9;
const SQUARE_DECAY: f32 = 0.998;

/// The running means of some weights' gradient, and of its square.
pub(super) type Moments = [Block<f32>; 2];

/// A learning rate, which a row reaches only after some steps. Before that its moments say little,
/// and full steps would switch units off for good.
#[derive(Clone, Copy)]
pub(super) struct Rate {
    pub full: f32,
    pub warm_up_steps: f32,
}

/// How much of each of a row's running means is no longer the zero that it started from.
#[derive(Clone, Copy, Default)]
pub(super) struct Filled([f32; 2]);

impl Filled {
    /// Counts a step, and returns the rate that makes up for the zeros.
    #[inline(always)]
    pub fn step(&mut self, rate: Rate) -> f32 {
        let [mean, square] = self.0;
        self.0 = [1.0 - MEAN_DECAY * (1.0 - mean), 1.0 - SQUARE_DECAY * (1.0 - square)];
        let share = (self.0[1] / (1.0 - SQUARE_DECAY) / rate.warm_up_steps).min(1.0);
        share * rate.full * self.0[1].sqrt() / self.0[0]
    }
}

/// Moves the weights against the gradient. None grows beyond `limit`.
#[inline(always)]
pub(super) fn step(
    weights: &mut Block<f32>,
    [means, squares]: &mut Moments,
    gradient: &Block<f32>,
    (rate, limit): (f32, f32),
) {
    for unit in 0..BLOCK {
        let slope = gradient.0[unit];
        let mean = MEAN_DECAY * means.0[unit] + (1.0 - MEAN_DECAY) * slope;
        // The moments of idle units must stay out of the slow subnormal range.
        means.0[unit] = if mean.abs() < 1e-12 { 0.0 } else { mean };
        squares.0[unit] =
            SQUARE_DECAY * squares.0[unit] + (1.0 - SQUARE_DECAY) * (slope * slope + 1e-12);
        let change = rate * means.0[unit] / (squares.0[unit].sqrt() + 1e-3);
        weights.0[unit] = (weights.0[unit] - change).clamp(-limit, limit);
    }
}
