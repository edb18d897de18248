//! Some samples' way through a network: forwards in integers, as it plays, and back in floats.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i16x32};

use super::samples::Sample;
use crate::Rules;
use crate::network::inputs::Inputs;
use crate::network::weights::{BLOCK, Block, CLIP, Dense, Weights, head};
use crate::network::{Activations, Inference, Integers, UNIT, rounded};
use crate::rules::MAX_PITS;

/// The weight of the policy's cross-entropy, against half the squared error in seeds.
const POLICY_WEIGHT: f32 = 0.3;
/// A clipped unit keeps this share of its slope, so that it can come back into use.
const LEAK: f32 = 0.01;
/// The first layer's slopes are whole numbers of this size, and so many add up within 16 bits.
pub(super) const SLOPE_STEP: f32 = 1.0 / 1024.0;
pub(super) const SLOPES_AT_ONCE: usize = 16;
const STEEPEST: f32 = (i16::MAX as usize / SLOPES_AT_ONCE) as f32;

/// Sums over positions.
#[derive(Clone, Copy, Default)]
pub(crate) struct Losses {
    /// Squared errors in seeds.
    pub score: f64,
    /// Squared errors of the value.
    pub value: f64,
    /// The probabilities that the policy gave to the search's move.
    pub agreement: f64,
}

impl std::ops::AddAssign for Losses {
    fn add_assign(&mut self, other: Self) {
        self.score += other.score;
        self.value += other.value;
        self.agreement += other.agreement;
    }
}

/// An output where the loss has a slope, and that slope.
type Miss = (usize, f32);

/// What one thread works out of its share of a batch.
pub(super) struct Gradient {
    /// Of every layer but the first, whose slopes are kept by sample.
    pub layers: Vec<Dense>,
    pub losses: Losses,
    activations: Activations,
    misses: [Vec<Miss>; 2],
}

impl Gradient {
    pub fn new(weights: &Weights) -> Self {
        let zeros =
            |it: &Dense| Dense { weight: it.weight.map(|_| 0.0), bias: it.bias.map(|_| 0.0) };
        let (losses, activations, misses) = Default::default();
        Self { layers: weights.layers.iter().map(zeros).collect(), losses, activations, misses }
    }

    /// Adds these samples' gradient, and writes each one's slopes along the first layer's units.
    #[inline(always)]
    pub fn add<S: Simd>(
        &mut self,
        simd: S,
        (rules, weights, integers): (&Rules, &Weights, &Integers),
        samples: &[Sample],
        slopes: &mut [Block<i16>],
    ) {
        let Self { layers, losses, activations, misses: [misses, below] } = self;
        let mut inference = Inference::of(rules, integers, activations, simd.level());
        let by_sample = slopes.chunks_exact_mut(weights.embedding.stride());
        for (sample, slopes) in samples.iter().zip(by_sample) {
            inference.forward(simd, &Inputs::of(rules, sample.board, sample.limit_step));
            *losses += judge(simd, &inference, sample, misses);
            // One game's result is so noisy that the value's two misses would only blur the units.
            let mut skipped = 2;
            for (index, (dense, gradient)) in
                weights.layers.iter().zip(&mut *layers).enumerate().rev()
            {
                below.clear();
                for &(row, miss) in &*misses {
                    gradient.bias.blocks[row / BLOCK].0[row % BLOCK] += miss;
                }
                for (block, units) in inference.units(index).iter().enumerate() {
                    let found = back(simd, block, units, (dense, gradient), misses, skipped);
                    if index == 0 {
                        slopes[block] = rounded(&found, 1.0 / SLOPE_STEP, STEEPEST);
                    } else {
                        // Here a leak would double the work.
                        let misses = (block * BLOCK..).zip(found.0).zip(units.0);
                        below.extend(misses.filter(|&(_, unit)| unit > 0).map(|(miss, _)| miss));
                    }
                }
                std::mem::swap(misses, below);
                skipped = 0;
            }
        }
    }
}

/// Lists the misses of the sample just seen, the value's two before all.
#[inline(always)]
fn judge<S: Simd>(simd: S, seen: &Inference, sample: &Sample, misses: &mut Vec<Miss>) -> Losses {
    let first = seen.first_head();
    let (worth, offset) = (seen.head(simd, head::WORTH), seen.head(simd, head::OFFSET));
    let score = (f32::from(sample.lead) + worth) / head::VALUE_SEEDS;
    let sureness = offset + (1.0 + seen.head(simd, head::SLOPE)) * score;
    let miss = 1.0 - 2.0 / (1.0 + exp(2.0 * sureness)) - f32::from(sample.result);
    let (error, mut agreement) = (worth - sample.worth, 1.0);
    misses.clear();
    misses.extend([(first + head::OFFSET, miss), (first + head::SLOPE, miss * score)]);
    misses.push((first + head::WORTH, error));
    if sample.legal.len() > 1 {
        let mut shares = [f32::MIN; MAX_PITS];
        for pit in sample.legal.map(usize::from) {
            shares[pit] = seen.head(simd, head::LOGITS + pit);
        }
        let largest = shares.into_iter().fold(f32::MIN, f32::max);
        shares.iter_mut().for_each(|share| *share = exp(*share - largest));
        let scale = 1.0 / shares.iter().sum::<f32>();
        for pit in sample.legal {
            let error = scale * shares[usize::from(pit)] - f32::from(pit == sample.best);
            misses.push((first + head::LOGITS + usize::from(pit), POLICY_WEIGHT * error));
        }
        agreement = scale * shares[usize::from(sample.best)];
    }
    let [score, value, agreement] = [error * error, miss * miss, agreement].map(f64::from);
    Losses { score, value, agreement }
}

/// Within 0.2%, and flat beyond ±16. It is plain arithmetic, so it is the same on every processor.
#[inline(always)]
fn exp(x: f32) -> f32 {
    let x = x.clamp(-16.0, 16.0) / 64.0;
    (0..6).fold(1.0 + x * (1.0 + x * (0.5 + x * (1.0 / 6.0 + x / 24.0))), |power, _| power * power)
}

/// Adds to the gradient of the weights that read one block of units, and returns the units' slopes.
#[inline(always)]
fn back<S: Simd>(
    simd: S,
    block: usize,
    units: &Block<i16>,
    (dense, gradient): (&Dense, &mut Dense),
    misses: &[Miss],
    skipped: usize,
) -> Block<f32> {
    let (units, zero) =
        (Reals::of(i16x32::from_slice(simd, &units.0), 1.0 / UNIT), f32x16::splat(simd, 0.0));
    let (mut slopes, stride) = (Reals([zero; 2]), dense.weight.stride());
    let (sums, weights) = (&mut gradient.weight.blocks[block..], &dense.weight.blocks[block..]);
    for &(row, miss) in &misses[..skipped] {
        sums[row * stride] = Reals::load(simd, &sums[row * stride]).plus(units, miss).block();
    }
    for &(row, miss) in &misses[skipped..] {
        sums[row * stride] = Reals::load(simd, &sums[row * stride]).plus(units, miss).block();
        slopes = slopes.plus(Reals::load(simd, &weights[row * stride]), miss);
    }
    for half in 0..2 {
        let is_clipped = units.0[half].simd_eq(0.0) | units.0[half].simd_eq(CLIP);
        slopes.0[half] = is_clipped.select(slopes.0[half] * LEAK, slopes.0[half]);
    }
    slopes.block()
}

/// A block of floats, in registers.
#[derive(Clone, Copy)]
pub(super) struct Reals<S: Simd>([f32x16<S>; 2]);

impl<S: Simd> Reals<S> {
    #[inline(always)]
    pub fn of(whole: i16x32<S>, scale: f32) -> Self {
        let (low, high) = whole.widen();
        Self([f32x16::float_from(low) * scale, f32x16::float_from(high) * scale])
    }

    #[inline(always)]
    pub fn load(simd: S, block: &Block<f32>) -> Self {
        Self([f32x16::from_slice(simd, &block.0[..16]), f32x16::from_slice(simd, &block.0[16..])])
    }

    /// It rounds the product and the sum apart, as every processor can.
    #[inline(always)]
    pub fn plus(self, other: Self, scale: f32) -> Self {
        Self([self.0[0] + other.0[0] * scale, self.0[1] + other.0[1] * scale])
    }

    #[inline(always)]
    pub fn block(self) -> Block<f32> {
        Block(bytemuck::cast::<[[f32; 16]; 2], _>([self.0[0].into(), self.0[1].into()]))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn exp_is_close() {
        for x in (-160..=160).map(|tenths| tenths as f32 / 10.0) {
            assert!((super::exp(x) / x.exp() - 1.0).abs() < 2e-3, "{x}");
        }
    }
}
