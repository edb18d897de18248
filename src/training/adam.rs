//! The Adam optimiser (Kingma and Ba, 2015).

use crate::network::weights::{BLOCK, Block};

const MEAN_DECAY: f32 = 0.9;
const SQUARE_DECAY: f32 = 0.998;

/// Weights, with their gradient and the optimiser's state.
pub(super) struct Parameters {
    pub values: Vec<Block<f32>>,
    pub gradient: Vec<Block<f32>>,
    /// The running means of the gradient and of its square.
    moments: Vec<[Block<f32>; 2]>,
    /// How much of each mean is still the zero that it started from.
    unfilled: [f32; 2],
    /// No weight grows beyond this.
    limit: f32,
}

impl Parameters {
    pub fn new(values: Vec<Block<f32>>, limit: f32) -> Self {
        let (gradient, moments) =
            (vec![Block::default(); values.len()], vec![Default::default(); values.len()]);
        Self { values, gradient, moments, unfilled: [1.0; 2], limit }
    }

    /// Moves the weights against the gradient, and clears that.
    #[inline(always)]
    pub fn step(&mut self, rate: f32) {
        let [mean, square] = self.unfilled;
        self.unfilled = [(mean * MEAN_DECAY).max(1e-9), (square * SQUARE_DECAY).max(1e-9)];
        let rate = rate * (1.0 - self.unfilled[1]).sqrt() / (1.0 - self.unfilled[0]);
        let (rows, limit) = (self.values.iter_mut().zip(&mut self.gradient), self.limit);
        for ((weights, slopes), [means, squares]) in rows.zip(&mut self.moments) {
            for unit in 0..BLOCK {
                let slope = std::mem::take(&mut slopes.0[unit]);
                let mean = MEAN_DECAY * means.0[unit] + (1.0 - MEAN_DECAY) * slope;
                // The moments of unused inputs must stay out of the slow subnormal range.
                means.0[unit] = if mean.abs() < 1e-12 { 0.0 } else { mean };
                squares.0[unit] =
                    SQUARE_DECAY * squares.0[unit] + (1.0 - SQUARE_DECAY) * (slope * slope + 1e-12);
                let change = rate * means.0[unit] / (squares.0[unit].sqrt() + 1e-3);
                weights.0[unit] = (weights.0[unit] - change).clamp(-limit, limit);
            }
        }
    }
}
