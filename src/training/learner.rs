//! Learning samples in batches, on every thread.
//!
//! A batch is cut into a fixed number of shares, whose gradients are added in a fixed order. The
//! first layer's is summed by input instead: each row adds the slopes of the samples that use it.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, i16x32};
use rayon::prelude::*;

use super::adam::{self, Filled, Moments, Rate};
use super::gradient::{Gradient, Losses, Reals, SLOPE_STEP, SLOPES_AT_ONCE};
use super::samples::Sample;
use crate::network::inputs::{self, Inputs, STAGES};
use crate::network::weights::{Block, Dense, Matrix, Weights, head};
use crate::network::{Integers, UNIT, rounded};
use crate::runtime::Signal;
use crate::runtime::rng::Substream;
use crate::simd::Instructions;
use crate::{Network, Result, Rules};

const BATCH: usize = 1024;
const SAMPLES_PER_SHARE: usize = 256;
const ROWS_PER_TASK: usize = 32;
/// The later layers' learning rate, against that of the first, whose inputs are each seldom on.
const HEAD_RATE: f32 = 0.3;
const HIDDEN_RATE: f32 = 0.05;
/// Larger weights in the first layer would not fit the integers.
const LARGEST_EMBEDDING: f32 = 31.0;
/// Nor would a later layer's sum, if the weights of one output added up to much more than this.
const LARGEST_ROW: f32 = 1900.0;

pub(super) fn random_weights(
    rules: &Rules,
    hidden: &[usize],
    random: &mut Substream,
) -> Result<Weights> {
    let mut weights = Weights::zeros(rules.row_len(), hidden)?;
    let active = (2 * rules.row_len() + 1) as f32;
    // The rest stay zero: a limit that no game came near must mean nothing.
    let drawn = hidden[0] * inputs::limit_rows(rules.row_len()).start;
    for weight in weights.embedding.values_mut().take(drawn) {
        *weight = (random.unit() as f32 - 0.5) / active;
    }
    let (heads, layers) = weights.layers.split_last_mut().expect("a network has outputs");
    for Dense { weight, bias } in layers {
        let width = (24.0 / weight.columns as f32).sqrt();
        weight.values_mut().for_each(|weight| *weight = (random.unit() as f32 - 0.5) * width);
        bias.values_mut().for_each(|bias| *bias = 0.1);
    }
    let (outputs, units) = (heads.weight.rows / STAGES, heads.weight.columns);
    for (index, weight) in heads.weight.values_mut().enumerate() {
        if index / units % outputs == head::WORTH {
            *weight = [0.05, -0.05][index % units % 2];
        }
    }
    Ok(weights)
}

/// An input's part of the optimiser, and the samples of this batch that switch it on.
#[derive(Clone, Default)]
struct Input {
    moments: Vec<Moments>,
    filled: Filled,
    samples: Vec<u16>,
}

pub(super) struct Learner {
    rules: Rules,
    level: Level,
    weights: Weights,
    integers: Integers,
    inputs: Vec<Input>,
    /// Of each later layer's weights and biases, in turn.
    moments: Vec<Vec<Moments>>,
    filled: Filled,
    gradients: Vec<Gradient>,
    /// For each sample of a batch, a row of the loss's slopes along the first layer's units.
    slopes: Vec<Block<i16>>,
}

impl Learner {
    pub fn new(rules: Rules, network: &Network) -> Result<Self> {
        let (weights, integers) = (network.weights().clone(), network.integers().clone());
        let (stride, zeros) = (weights.embedding.stride(), |n| vec![Moments::default(); n]);
        Ok(Self {
            rules,
            level: Instructions::level(Instructions::chosen()?),
            inputs: vec![
                Input { moments: zeros(stride), ..Input::default() };
                weights.embedding.rows
            ],
            moments: weights.matrices().skip(1).map(|matrix| zeros(matrix.blocks.len())).collect(),
            filled: Filled::default(),
            gradients: (0..BATCH / SAMPLES_PER_SHARE).map(|_| Gradient::new(&weights)).collect(),
            slopes: vec![Block::default(); BATCH * stride],
            weights,
            integers,
        })
    }

    /// As it stands, for the games of the next round.
    pub fn player(&self) -> Network {
        Network::from_parts(self.rules, self.weights.clone(), self.integers.clone())
    }

    pub fn finished(self) -> Result<Network> {
        Network::new(self.rules, self.weights)
    }

    /// One pass over the samples, in a random order.
    pub fn fit(
        &mut self,
        samples: &mut [Sample],
        rate: Rate,
        random: &mut Substream,
        signal: &Signal,
    ) -> Result<Losses> {
        for index in 1..samples.len() {
            samples.swap(index, (random.unit() * (index + 1) as f64) as usize);
        }
        let (mut losses, mut stages) = (Losses::default(), [const { Vec::new() }; STAGES]);
        for batch in samples.chunks(BATCH) {
            signal.check()?;
            // Each stage has its own outputs, which then stay in the nearest cache.
            stages.iter_mut().for_each(Vec::clear);
            batch
                .iter()
                .for_each(|it| stages[Inputs::of(&self.rules, it.board, 0).stage].push(*it));
            self.learn(&stages.concat(), rate);
            self.gradients.iter_mut().for_each(|it| losses += std::mem::take(&mut it.losses));
        }
        Ok(losses)
    }

    fn learn(&mut self, batch: &[Sample], rate: Rate) {
        let Self { rules, level, weights, integers, inputs, moments, gradients, slopes, .. } = self;
        let (level, stride) = (*level, weights.embedding.stride());
        let shares = batch.par_chunks(SAMPLES_PER_SHARE).zip(&mut *gradients);
        let shares = shares.zip(slopes.par_chunks_mut(SAMPLES_PER_SHARE * stride));
        let list_samples = || {
            for (index, sample) in (0..).zip(batch) {
                Inputs::of(rules, sample.board, sample.limit_step)
                    .for_each_row(|row| inputs[row].samples.push(index));
            }
        };
        rayon::join(list_samples, || {
            shares.for_each(|((samples, gradient), slopes)| {
                dispatch!(level, simd => gradient.add(simd, (rules, weights, integers), samples, slopes))
            })
        });
        let (Weights { embedding, layers }, head_rate) = (weights, self.filled.step(rate));
        let rows = embedding.blocks.par_chunks_mut(stride).zip(inputs);
        let rows = rows.zip(integers.embedding.blocks.par_chunks_mut(stride));
        rayon::join(
            || {
                dispatch!(level, simd => {
                learn_layers(simd, layers, moments, gradients, head_rate);
                    integers.layers.iter_mut().zip(&*layers).for_each(|(it, dense)| it.follow(dense));
                })
            },
            || {
                rows.with_min_len(ROWS_PER_TASK).for_each(|((weights, input), integers)| {
                    dispatch!(level, simd => input.learn(simd, weights, integers, slopes, rate))
                })
            },
        );
    }
}

impl Input {
    /// An input that no sample used is left as it is.
    #[inline(always)]
    fn learn<S: Simd>(
        &mut self,
        simd: S,
        weights: &mut [Block<f32>],
        integers: &mut [Block<i16>],
        slopes: &[Block<i16>],
        rate: Rate,
    ) {
        if self.samples.is_empty() {
            return;
        }
        let (rate, stride) = (self.filled.step(rate), weights.len());
        let mut first = 0;
        while first < stride {
            let mut gradient = [Block::default(); 4];
            let count = match stride - first {
                4.. => self.sum::<S, 4>(simd, &slopes[first..], stride, &mut gradient),
                _ => self.sum::<S, 1>(simd, &slopes[first..], stride, &mut gradient),
            };
            for (block, gradient) in (first..first + count).zip(&gradient) {
                adam::step(
                    &mut weights[block],
                    &mut self.moments[block],
                    gradient,
                    (rate, LARGEST_EMBEDDING),
                );
                integers[block] = rounded(&weights[block], UNIT, f32::from(i16::MAX));
            }
            first += count;
        }
        self.samples.clear();
    }

    /// Adds up the first `N` blocks of its samples' slopes, in registers. Returns `N`.
    #[inline(always)]
    fn sum<S: Simd, const N: usize>(
        &self,
        simd: S,
        slopes: &[Block<i16>],
        stride: usize,
        gradient: &mut [Block<f32>],
    ) -> usize {
        for samples in self.samples.chunks(SLOPES_AT_ONCE) {
            let mut sums = [i16x32::splat(simd, 0); N];
            for &sample in samples {
                let row = &slopes[usize::from(sample) * stride..][..N];
                for block in 0..N {
                    sums[block] += i16x32::from_slice(simd, &row[block].0);
                }
            }
            for block in 0..N {
                let sums = Reals::of(sums[block], 1.0);
                gradient[block] =
                    Reals::load(simd, &gradient[block]).plus(sums, SLOPE_STEP).block();
            }
        }
        N
    }
}

/// Takes a step in every layer but the first, and clears their gradients.
#[inline(always)]
fn learn_layers<S: Simd>(
    simd: S,
    layers: &mut [Dense],
    moments: &mut [Vec<Moments>],
    gradients: &mut [Gradient],
    rate: f32,
) {
    type Part = fn(&mut Dense) -> &mut Matrix<f32>;
    let (heads, mut moments) = (layers.len() - 1, moments.iter_mut());
    for (index, dense) in layers.iter_mut().enumerate() {
        let rate = rate * if index == heads { HEAD_RATE } else { HIDDEN_RATE };
        let limit = LARGEST_EMBEDDING.min(LARGEST_ROW / dense.weight.columns as f32);
        let parts: [(Part, f32); 2] =
            [(|it| &mut it.weight, limit), (|it| &mut it.bias, LARGEST_EMBEDDING)];
        for ((part, limit), moments) in parts.into_iter().zip(&mut moments) {
            let mut shares: Vec<_> =
                gradients.iter_mut().map(|it| part(&mut it.layers[index])).collect();
            for (block, (weights, moments)) in
                part(dense).blocks.iter_mut().zip(moments).enumerate()
            {
                let mut sum = Reals::load(simd, &Block::default());
                for share in &mut shares {
                    sum =
                        sum.plus(Reals::load(simd, &std::mem::take(&mut share.blocks[block])), 1.0);
                }
                adam::step(weights, moments, &sum.block(), (rate, limit));
            }
        }
    }
}
