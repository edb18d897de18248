//! The network in floating point, and Adam on its squared error.

use super::samples::Sample;
use crate::Result;
use crate::network::abapa1::{ACTIVE, CEILING, HIDDEN, INPUTS, ONE, STAGES, rows};
use crate::runtime::rng::Substream;
use crate::simd::{Instructions, vectorized};

const BATCH: usize = 1024;
const CLIP: f32 = (CEILING / ONE) as f32;
/// The inputs' sum then fits in 16 bits, and the output's in 32.
const LARGEST_WEIGHT: f32 = 8.0;

type Matrix = Vec<[f32; HIDDEN]>;

pub(super) struct Learner {
    weights: Matrix,
    gradient: Matrix,
    /// Adam's running means of the gradient and of its square.
    moments: [Matrix; 2],
}

impl Learner {
    pub fn new(random: &mut Substream) -> Self {
        let zeros = vec![[0.0; HIDDEN]; INPUTS + STAGES];
        let mut weights = zeros.clone();
        let outputs = std::array::from_fn(|unit| if unit % 2 == 0 { 0.05 } else { -0.05 });
        weights[INPUTS..].fill(outputs);
        weights[..INPUTS]
            .as_flattened_mut()
            .fill_with(|| (random.unit() as f32 - 0.5) / ACTIVE as f32);
        Self { weights, gradient: zeros.clone(), moments: [zeros.clone(), zeros] }
    }

    /// In the form that `Network::from_bytes` reads.
    pub fn to_bytes(&self) -> Vec<u8> {
        let rounded = |weight: &f32| ((weight * f32::from(ONE)).round() as i16).to_le_bytes();
        self.weights.as_flattened().iter().flat_map(rounded).collect()
    }

    /// One pass. Returns the mean squared error.
    pub fn fit(&mut self, samples: &[Sample], rate: f32) -> Result<f32> {
        Ok(vectorized(
            Instructions::chosen()?,
            #[inline(always)]
            || self.fit_batches(samples, rate),
        ))
    }

    #[inline(always)]
    fn fit_batches(&mut self, samples: &[Sample], rate: f32) -> f32 {
        let mut total = 0.0;
        for batch in samples.chunks(BATCH) {
            for sample in batch {
                total += f64::from(self.add_gradient(sample)).powi(2);
            }
            self.step(rate);
        }
        (total / samples.len() as f64) as f32
    }

    /// Returns the error.
    #[inline(always)]
    fn add_gradient(&mut self, sample: &Sample) -> f32 {
        let (inputs, stage) = rows(sample.board);
        let mut hidden = [0.0; HIDDEN];
        for input in inputs {
            add(&mut hidden, &self.weights[input]);
        }
        let (outputs, mut sums) = (&self.weights[stage], [0.0; 16]);
        for block in (0..HIDDEN).step_by(sums.len()) {
            for (lane, sum) in sums.iter_mut().enumerate() {
                *sum += hidden[block + lane].clamp(0.0, CLIP) * outputs[block + lane];
            }
        }
        let error = sums.iter().sum::<f32>() - sample.worth;
        let (mut hidden_gradient, slopes) = ([0.0; HIDDEN], &mut self.gradient[stage]);
        for unit in 0..HIDDEN {
            let clipped = hidden[unit].clamp(0.0, CLIP);
            slopes[unit] += error * clipped;
            hidden_gradient[unit] =
                if clipped == hidden[unit] { error * outputs[unit] } else { 0.0 };
        }
        for input in inputs {
            add(&mut self.gradient[input], &hidden_gradient);
        }
        error
    }

    #[inline(always)]
    fn step(&mut self, rate: f32) {
        let [means, squares] = self.moments.each_mut().map(|moment| moment.as_flattened_mut());
        let cells =
            self.weights.as_flattened_mut().iter_mut().zip(self.gradient.as_flattened_mut());
        for ((weight, slope), (mean, square)) in cells.zip(means.iter_mut().zip(squares)) {
            // The offset keeps the moments of unused inputs out of the slow subnormal range.
            let slope = std::mem::take(slope) + 1e-12;
            *mean += 0.1 * (slope - *mean);
            *square += 0.002 * (slope * slope - *square);
            *weight -= rate * *mean / (square.sqrt() + 1e-3);
            *weight = weight.clamp(-LARGEST_WEIGHT, LARGEST_WEIGHT);
        }
    }
}

#[inline(always)]
fn add(sum: &mut [f32; HIDDEN], row: &[f32; HIDDEN]) {
    for unit in 0..HIDDEN {
        sum[unit] += row[unit];
    }
}
