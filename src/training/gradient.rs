//! One sample's way through a network in floating point, forwards and back.
//!
//! The loops are plain ones over whole blocks. They become vector code in a fixed order of sums.

use std::ops::Range;

use super::adam::Parameters;
use super::samples::Sample;
use crate::Rules;
use crate::agents::softmax;
use crate::network::inputs::{Inputs, STAGES};
use crate::network::weights::{BLOCK, Block, CLIP, head};
use crate::rules::MAX_PITS;

/// The weight of the policy's cross-entropy, against half the squared error in seeds.
const POLICY_WEIGHT: f32 = 0.3;

/// The weights into and out of one block of hidden units. Each strip learns on its own thread.
pub(super) struct Strip {
    /// A row for each input; none above the first layer.
    pub embedding: Parameters,
    /// A row for each output of the layer that reads these units.
    pub outgoing: Parameters,
}

pub(super) struct Layer {
    /// The strips that it reads.
    pub strips: Range<usize>,
    pub outputs: usize,
    pub bias: Parameters,
}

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

/// All that the gradient needs to know of one sample.
#[derive(Clone)]
pub(super) struct Trace {
    /// By strip: the hidden units, and the loss's slope along each.
    pub units: Vec<Block<f32>>,
    pub slopes: Vec<Block<f32>>,
    /// By layer: each output where the loss has a slope, with that slope.
    pub errors: Vec<Vec<(usize, f32)>>,
    pub losses: Losses,
}

impl Trace {
    pub fn new(strips: usize, layers: usize) -> Self {
        let zeros = vec![Block::default(); strips];
        Self {
            units: zeros.clone(),
            slopes: zeros,
            errors: vec![Vec::new(); layers],
            losses: Losses::default(),
        }
    }

    #[inline(always)]
    pub fn follow(&mut self, rules: &Rules, strips: &[Strip], layers: &[Layer], sample: &Sample) {
        let inputs = Inputs::of(rules, sample.board, sample.limit_step);
        for (strip, units) in strips[layers[0].strips.clone()].iter().zip(&mut self.units) {
            let mut sums = Block::default();
            inputs.for_each_row(
                #[inline(always)]
                |row| add_scaled(&mut sums, &strip.embedding.values[row], 1.0),
            );
            for (unit, sum) in units.0.iter_mut().zip(sums.0) {
                *unit = sum.clamp(0.0, CLIP);
            }
        }
        let (heads, hidden) = layers.split_last().expect("a network has outputs");
        for layer in hidden {
            for row in 0..layer.outputs {
                let unit = self.output(strips, layer, row).clamp(0.0, CLIP);
                self.units[layer.strips.end + row / BLOCK].0[row % BLOCK] = unit;
            }
        }
        self.errors.iter_mut().for_each(Vec::clear);
        self.judge(strips, heads, inputs.stage * (heads.outputs / STAGES), sample);
        self.propagate(strips, heads, hidden.len(), 2);
        for (index, layer) in hidden.iter().enumerate().rev() {
            let slopes = self.slopes[layer.strips.end..].iter().flat_map(|block| block.0);
            let slopes = slopes.take(layer.outputs).enumerate();
            self.errors[index].extend(slopes.filter(|&(_, slope)| slope != 0.0));
            self.propagate(strips, layer, index, 0);
        }
    }

    /// Lists the errors of the stage whose outputs start at `first`, the value's two before all.
    #[inline(always)]
    fn judge(&mut self, strips: &[Strip], heads: &Layer, first: usize, sample: &Sample) {
        let worth = self.output(strips, heads, first + head::WORTH);
        let offset = self.output(strips, heads, first + head::OFFSET);
        let slope = self.output(strips, heads, first + head::SLOPE);
        let mut logits = [0.0; MAX_PITS];
        let choices = if sample.legal.len() > 1 { sample.legal } else { Default::default() };
        for pit in choices.map(usize::from) {
            logits[pit] = self.output(strips, heads, first + head::LOGITS + pit);
        }
        let (policy, error) = (softmax(&logits, sample.legal, 1.0), worth - sample.worth);
        let score = (f32::from(sample.lead) + worth) / head::VALUE_SEEDS;
        let miss = libm::tanhf(offset + (1.0 + slope) * score) - f32::from(sample.result);
        let errors = self.errors.last_mut().expect("a network has outputs");
        errors.extend([
            (first + head::OFFSET, miss),
            (first + head::SLOPE, miss * score),
            (first + head::WORTH, error),
        ]);
        for pit in choices {
            let error = policy[usize::from(pit)] - f32::from(pit == sample.best);
            errors.push((first + head::LOGITS + usize::from(pit), POLICY_WEIGHT * error));
        }
        let [score, value, agreement] =
            [error * error, miss * miss, policy[usize::from(sample.best)]].map(f64::from);
        self.losses = Losses { score, value, agreement };
    }

    /// Sets the slopes of the units that a layer reads. Its first `skipped` errors are left out:
    /// one game's result is so noisy that the value's would only blur the hidden units.
    #[inline(always)]
    fn propagate(&mut self, strips: &[Strip], layer: &Layer, index: usize, skipped: usize) {
        for strip in layer.strips.clone() {
            let mut sums = Block::default();
            for &(row, error) in &self.errors[index][skipped..] {
                add_scaled(&mut sums, &strips[strip].outgoing.values[row], error);
            }
            let (slopes, units) = (&mut self.slopes[strip].0, self.units[strip].0);
            for unit in 0..BLOCK {
                let is_clipped = (units[unit] == 0.0) | (units[unit] == CLIP);
                slopes[unit] = if is_clipped { 0.0 } else { sums.0[unit] };
            }
        }
    }

    #[inline(always)]
    fn output(&self, strips: &[Strip], layer: &Layer, row: usize) -> f32 {
        let mut sums = [0.0; BLOCK];
        for (units, strip) in
            self.units[layer.strips.clone()].iter().zip(&strips[layer.strips.clone()])
        {
            let weights = &strip.outgoing.values[row];
            for (sum, (unit, weight)) in sums.iter_mut().zip(units.0.iter().zip(&weights.0)) {
                *sum += unit * weight;
            }
        }
        let mut folded = [0.0; 8];
        for (lane, sum) in folded.iter_mut().enumerate() {
            *sum = (sums[lane] + sums[lane + 8]) + (sums[lane + 16] + sums[lane + 24]);
        }
        // Otherwise the compiler shapes the loop above around this last sum, and it runs slowly.
        let folded = std::hint::black_box(folded);
        folded.iter().sum::<f32>() + layer.bias.values[row / BLOCK].0[row % BLOCK]
    }
}

#[inline(always)]
pub(super) fn add_scaled(sums: &mut Block<f32>, terms: &Block<f32>, scale: f32) {
    for (sum, term) in sums.0.iter_mut().zip(terms.0) {
        *sum += scale * term;
    }
}
