//! Learning samples in batches, on every thread.
//!
//! A batch is traced in parallel over its samples, and then learnt in parallel over the strips of
//! the network. So each weight's gradient is summed by one thread, in the order of the samples.

use rayon::prelude::*;

use super::adam::Parameters;
use super::gradient::{Layer, Losses, Strip, Trace, add_scaled};
use super::samples::Sample;
use crate::network::inputs::{self, Inputs, STAGES};
use crate::network::weights::{BLOCK, Block, Matrix, Weights, head};
use crate::runtime::Signal;
use crate::runtime::rng::Substream;
use crate::simd::{Instructions, vectorized};
use crate::{Network, Result, Rules};

const WIDTH: usize = 256;
const BATCH: usize = 1024;
const SAMPLES_PER_TASK: usize = 32;
const PASSES: usize = 2;
/// The later layers' learning rate, against that of the first, whose inputs are each seldom on.
const DENSE_RATE: f32 = 0.25;
/// Larger weights in the first layer would not fit the integers.
const LARGEST_EMBEDDING: f32 = 31.0;
/// Nor would a later layer's sum, if the weights of one output added up to much more than this.
const LARGEST_ROW: f32 = 1900.0;

pub(super) fn random_weights(rules: &Rules, random: &mut Substream) -> Result<Weights> {
    let mut weights = Weights::zeros(rules.row_len(), &[WIDTH])?;
    let active = (2 * rules.row_len() + 1) as f32;
    // The rest stay zero: a limit that no game came near must mean nothing.
    for weight in
        weights.embedding.values_mut().take(WIDTH * inputs::limit_rows(rules.row_len()).start)
    {
        *weight = (random.unit() as f32 - 0.5) / active;
    }
    let heads = &mut weights.layers[0].weight;
    for row in (head::WORTH..heads.rows).step_by(heads.rows / STAGES) {
        heads.row_mut(row).fill(Block(std::array::from_fn(|unit| [0.05, -0.05][unit % 2])));
    }
    Ok(weights)
}

pub(super) struct Learner {
    rules: Rules,
    hidden: Vec<usize>,
    strips: Vec<Strip>,
    layers: Vec<Layer>,
    traces: Vec<Trace>,
}

impl Learner {
    pub fn new(rules: Rules, weights: &Weights) -> Self {
        let (mut strips, mut layers) = (Vec::new(), Vec::new());
        for (index, dense) in weights.layers.iter().enumerate() {
            let limit = LARGEST_EMBEDDING.min(LARGEST_ROW / dense.weight.columns as f32);
            let first = strips.len();
            strips.extend((0..dense.weight.stride()).map(|block| {
                let column = |matrix: &Matrix<f32>| {
                    (0..matrix.rows).map(|row| matrix.row(row)[block]).collect()
                };
                let embedding = if index == 0 { column(&weights.embedding) } else { Vec::new() };
                Strip {
                    embedding: Parameters::new(embedding, LARGEST_EMBEDDING),
                    outgoing: Parameters::new(column(&dense.weight), limit),
                }
            }));
            let bias = Parameters::new(dense.bias.blocks.clone(), LARGEST_EMBEDDING);
            layers.push(Layer { strips: first..strips.len(), outputs: dense.weight.rows, bias });
        }
        let traces = vec![Trace::new(strips.len(), layers.len()); BATCH];
        Self { rules, hidden: weights.hidden(), strips, layers, traces }
    }

    pub fn network(&self) -> Result<Network> {
        let mut weights = Weights::zeros(self.rules.row_len(), &self.hidden)?;
        for (dense, layer) in weights.layers.iter_mut().zip(&self.layers) {
            dense.bias.blocks.clone_from(&layer.bias.values);
            for (block, strip) in self.strips[layer.strips.clone()].iter().enumerate() {
                for (matrix, column) in [
                    (&mut weights.embedding, &strip.embedding),
                    (&mut dense.weight, &strip.outgoing),
                ] {
                    column
                        .values
                        .iter()
                        .enumerate()
                        .for_each(|(row, &values)| matrix.row_mut(row)[block] = values);
                }
            }
        }
        Network::new(self.rules, weights)
    }

    /// Returns the losses of the first pass, when the samples were new.
    pub fn fit(
        &mut self,
        samples: &mut [Sample],
        rate: f32,
        random: &mut Substream,
        signal: &Signal,
    ) -> Result<Losses> {
        let (instructions, mut losses) = (Instructions::chosen()?, [Losses::default(); PASSES]);
        for losses in &mut losses {
            for index in 1..samples.len() {
                samples.swap(index, (random.unit() * (index + 1) as f64) as usize);
            }
            for batch in samples.chunks(BATCH) {
                signal.check()?;
                self.trace(instructions, batch);
                *losses += self.learn(instructions, batch, rate);
            }
        }
        Ok(losses[0])
    }

    fn trace(&mut self, instructions: Option<Instructions>, batch: &[Sample]) {
        let Self { rules, strips, layers, traces, .. } = self;
        let tasks = traces.par_chunks_mut(SAMPLES_PER_TASK).zip(batch.par_chunks(SAMPLES_PER_TASK));
        tasks.with_max_len(1).for_each(|(traces, samples)| {
            vectorized(
                instructions,
                #[inline(always)]
                || {
                    for (trace, sample) in traces.iter_mut().zip(samples) {
                        trace.follow(rules, strips, layers, sample);
                    }
                },
            );
        });
    }

    fn learn(&mut self, instructions: Option<Instructions>, batch: &[Sample], rate: f32) -> Losses {
        let Self { rules, strips, layers, traces, .. } = self;
        let (traces, ends) =
            (&traces[..batch.len()], Vec::from_iter(layers.iter().map(|layer| layer.strips.end)));
        let learn_strip = |(index, strip): (usize, &mut Strip)| {
            let layer = ends.partition_point(|&end| end <= index);
            vectorized(
                instructions,
                #[inline(always)]
                || {
                    for (trace, sample) in traces.iter().zip(batch) {
                        let (units, slopes) = (trace.units[index], trace.slopes[index]);
                        for &(row, error) in &trace.errors[layer] {
                            add_scaled(&mut strip.outgoing.gradient[row], &units, error);
                        }
                        if layer == 0 {
                            Inputs::of(rules, sample.board, sample.limit_step).for_each_row(
                                #[inline(always)]
                                |row| add_scaled(&mut strip.embedding.gradient[row], &slopes, 1.0),
                            );
                        }
                    }
                    strip.embedding.step(rate);
                    strip.outgoing.step(DENSE_RATE * rate);
                },
            );
        };
        let learn_biases = || {
            for (index, Layer { bias, .. }) in layers.iter_mut().enumerate() {
                for &(row, error) in traces.iter().flat_map(|trace| &trace.errors[index]) {
                    bias.gradient[row / BLOCK].0[row % BLOCK] += error;
                }
                bias.step(DENSE_RATE * rate);
            }
            let mut losses = Losses::default();
            traces.iter().for_each(|trace| losses += trace.losses);
            losses
        };
        let strips = strips.par_iter_mut().enumerate().with_max_len(1);
        rayon::join(learn_biases, || strips.for_each(learn_strip)).0
    }
}
