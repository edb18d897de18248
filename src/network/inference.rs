//! Evaluating a network in integers, so that every processor gives the same outputs.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, i16x32, i32x16};

use super::inputs::{Inputs, STAGES, limit_step};
use super::weights::{BLOCK, Block, CLIP, Dense, MOST_LAYERS, Matrix, Weights, head};
use super::{Network, SEED, Score};
use crate::game::board::MoveSet;
use crate::game::state::State;
use crate::rules::MAX_PITS;
use crate::simd::Instructions;
use crate::{Error, Result, Rules};

/// A hidden unit of 1 is `1 << UNIT_BITS`.
const UNIT_BITS: u32 = 10;
pub(crate) const UNIT: f32 = (1 << UNIT_BITS) as f32;
const CEILING: i16 = (CLIP as i16) << UNIT_BITS;
/// A layer's weights get as many fractional bits as cannot overflow, and need the first of these.
const WEIGHT_BITS: std::ops::RangeInclusive<u32> = 7..=14;
const LARGEST_BIAS: f32 = 8192.0;

#[derive(Clone)]
pub(crate) struct Integers {
    pub embedding: Matrix<i16>,
    pub layers: Vec<Layer>,
}

/// Its sums have `UNIT_BITS + bits` fractional bits.
#[derive(Clone)]
pub(crate) struct Layer {
    weight: Matrix<i16>,
    bias: Vec<i32>,
    bits: u32,
}

fn fixed(value: f32, bits: u32) -> i64 {
    // As `round` would, which is a call into the C library on plain x86-64.
    let scaled = f64::from((value * (1u32 << bits) as f32).clamp(-1e12, 1e12));
    (scaled + 0.5f64.copysign(scaled)) as i64
}

/// The nearest whole numbers to `values * scale`, up to `most` in size.
#[inline(always)]
pub(crate) fn rounded(values: &Block<f32>, scale: f32, most: f32) -> Block<i16> {
    // Adding this leaves the whole part in the lowest bits. A cast would not become vector code.
    const SHIFT: f32 = (3 << 22) as f32;
    let mut whole = Block::default();
    for unit in 0..BLOCK {
        whole.0[unit] = ((values.0[unit] * scale).clamp(-most, most) + SHIFT).to_bits() as i16;
    }
    whole
}

impl Integers {
    pub fn new(weights: &Weights) -> Result<Self> {
        let names = weights.tensors();
        let refusal = |index: usize, fault: &str| {
            Error::Argument(format!("{} holds weights that are {fault}", names[index].0))
        };
        if let Some(index) = weights.matrices().position(|m| !m.values().all(f32::is_finite)) {
            return Err(refusal(index, "not finite"));
        }
        let too_large = |index| refusal(index, "too large for 16-bit integers");
        if weights.embedding.values().any(|weight| fixed(weight, UNIT_BITS).abs() > 0x7fff) {
            return Err(too_large(0));
        }
        let layer = |(index, dense): (usize, &Dense)| {
            if dense.bias.values().any(|bias| bias.abs() > LARGEST_BIAS) {
                return Err(too_large(2 + 2 * index));
            }
            let finest = WEIGHT_BITS.rev().find_map(|bits| Layer::new(dense, bits));
            finest.ok_or_else(|| too_large(1 + 2 * index))
        };
        Ok(Self {
            embedding: weights.embedding.map(|weight| fixed(weight, UNIT_BITS) as i16),
            layers: weights.layers.iter().enumerate().map(layer).collect::<Result<_>>()?,
        })
    }
}

impl Layer {
    /// `None` if a weight or a sum could overflow.
    fn new(dense: &Dense, bits: u32) -> Option<Self> {
        let weight = dense.weight.map(|weight| fixed(weight, bits));
        let bias: Vec<i64> =
            dense.bias.values().map(|bias| fixed(bias, UNIT_BITS + bits)).collect();
        let fits = |(row, bias): (usize, &i64)| {
            let weights = weight.row(row).iter().flat_map(|block| block.0);
            let extreme = |sign: i64| weights.clone().map(|w| (sign * w).max(0)).sum::<i64>();
            weights.clone().all(|weight| weight.abs() <= 0x7fff)
                && extreme(1).max(extreme(-1)) * i64::from(CEILING) + bias.abs() < 0x7fff_0000
        };
        bias.iter().enumerate().all(fits).then(|| Self {
            weight: weight.map(|weight| weight as i16),
            bias: bias.iter().map(|&bias| bias as i32).collect(),
            bits,
        })
    }

    /// Takes weights that are being learnt, quickly and with a little less precision than it could.
    #[inline(always)]
    pub fn follow(&mut self, dense: &Dense) {
        let mut heaviest = 1.0f32;
        for (row, bias) in dense.bias.values().enumerate() {
            let mut sizes = [0.0; BLOCK];
            for block in dense.weight.row(row) {
                (0..BLOCK).for_each(|unit| sizes[unit] += block.0[unit].abs());
            }
            // Neither a sum nor a single weight may overflow.
            let single = 8.0 * sizes.into_iter().fold(0.0, f32::max);
            heaviest = heaviest.max(single).max(sizes.iter().sum::<f32>() + bias.abs() / CLIP);
        }
        self.bits = ((250_000.0 / heaviest) as u32).max(2).ilog2().min(*WEIGHT_BITS.end());
        for (whole, block) in self.weight.blocks.iter_mut().zip(&dense.weight.blocks) {
            *whole = rounded(block, (1 << self.bits) as f32, f32::from(i16::MAX));
        }
        for (whole, bias) in self.bias.iter_mut().zip(dense.bias.values()) {
            *whole = fixed(bias, UNIT_BITS + self.bits) as i32;
        }
    }

    #[inline(always)]
    fn output<S: Simd>(&self, simd: S, row: usize, units: &[Block<i16>]) -> i32 {
        let mut sum = i32x16::splat(simd, 0);
        for (units, weights) in units.iter().zip(self.weight.row(row)) {
            sum += load(simd, units).pairwise_dot_product(load(simd, weights));
        }
        sum.reduce_sum().wrapping_add(self.bias[row])
    }
}

#[inline(always)]
fn load<S: Simd>(simd: S, block: &Block<i16>) -> i16x32<S> {
    i16x32::from_slice(simd, &block.0)
}

/// Sums `N` blocks of the chosen rows, from block `first` on, in registers.
#[inline(always)]
fn embed<S: Simd, const N: usize>(
    simd: S,
    embedding: &Matrix<i16>,
    inputs: &Inputs,
    first: usize,
    units: &mut [Block<i16>; N],
) {
    let (mut sums, stride) = ([i16x32::splat(simd, 0); N], embedding.stride());
    let blocks = &embedding.blocks[first..];
    inputs.for_each_row(
        #[inline(always)]
        |row| {
            let weights = &blocks[row * stride..row * stride + N];
            for block in 0..N {
                sums[block] = sums[block].saturating_add(load(simd, &weights[block]));
            }
        },
    );
    for block in 0..N {
        let clipped = sums[block].max(i16x32::splat(simd, 0)).min(i16x32::splat(simd, CEILING));
        units[block].0 = clipped.into();
    }
}

/// The units of each hidden layer, kept so that no search allocates them again.
#[derive(Default)]
pub(crate) struct Activations {
    units: [Vec<Block<i16>>; MOST_LAYERS],
    /// Kept too, since it comes from the environment.
    level: Option<Level>,
}

/// Judges one position at a time: [`Self::worth`] first, and then its other outputs.
pub(crate) struct Inference<'a> {
    rules: &'a Rules,
    integers: &'a Integers,
    heads: &'a Layer,
    units: &'a mut [Vec<Block<i16>>],
    level: Level,
    /// The first of the latest position's rows in `heads`.
    first_head: usize,
}

impl<'a> Inference<'a> {
    pub fn new(network: &'a Network, activations: &'a mut Activations) -> Result<Self> {
        let level = match activations.level {
            Some(level) => level,
            None => *activations.level.insert(Instructions::level(Instructions::chosen()?)),
        };
        Ok(Self::of(network.rules(), network.integers(), activations, level))
    }

    pub fn of(
        rules: &'a Rules,
        integers: &'a Integers,
        activations: &'a mut Activations,
        level: Level,
    ) -> Self {
        let (layers, units) = (&integers.layers, &mut activations.units[..integers.layers.len()]);
        for (units, layer) in units.iter_mut().zip(layers) {
            units.resize(layer.weight.stride(), Block::default());
        }
        Self { rules, integers, heads: &layers[layers.len() - 1], units, level, first_head: 0 }
    }

    /// What the seeds on the board are worth to the mover.
    #[inline]
    pub fn worth(&mut self, state: &State, plies_to_limit: u32) -> Score {
        let sum = dispatch!(self.level, simd => {
            self.forward(simd, &Inputs::of(self.rules, state.board, limit_step(plies_to_limit)));
            self.heads.output(simd, self.first_head + head::WORTH, self.top())
        });
        let (shift, most) = (UNIT_BITS + self.heads.bits - SEED.ilog2(), state.board.seeds());
        let rounded = ((sum >> (shift - 1)) + 1) >> 1;
        rounded.clamp(-Score::from(most) * SEED, Score::from(most) * SEED)
    }

    /// Works out the hidden units.
    #[inline(always)]
    pub fn forward<S: Simd>(&mut self, simd: S, inputs: &Inputs) {
        let Integers { embedding, layers } = self.integers;
        let (groups, rest) = self.units[0].as_chunks_mut::<4>();
        for (group, units) in groups.iter_mut().enumerate() {
            embed(simd, embedding, inputs, 4 * group, units);
        }
        for (block, units) in (4 * groups.len()..).zip(rest) {
            embed(simd, embedding, inputs, block, std::array::from_mut(units));
        }
        for (index, layer) in layers[..layers.len() - 1].iter().enumerate() {
            let [below, above, ..] = &mut self.units[index..] else { unreachable!() };
            for row in 0..layer.weight.rows {
                let unit = ((layer.output(simd, row, below) >> (layer.bits - 1)) + 1) >> 1;
                above[row / BLOCK].0[row % BLOCK] = unit.clamp(0, CEILING.into()) as i16;
            }
        }
        self.first_head = inputs.stage * (self.heads.weight.rows / STAGES);
    }

    #[inline(always)]
    pub fn units(&self, layer: usize) -> &[Block<i16>] {
        &self.units[layer]
    }

    pub fn first_head(&self) -> usize {
        self.first_head
    }

    /// One of the outputs in [`head`].
    #[inline(always)]
    pub fn head<S: Simd>(&self, simd: S, output: usize) -> f32 {
        let sum = self.heads.output(simd, self.first_head + output, self.top());
        sum as f32 / (1 << (UNIT_BITS + self.heads.bits)) as f32
    }

    #[inline(always)]
    fn top(&self) -> &[Block<i16>] {
        &self.units[self.units.len() - 1]
    }

    /// The logits of these moves, and 0 for the others.
    #[inline]
    pub fn logits(&self, moves: MoveSet) -> [f32; MAX_PITS] {
        dispatch!(self.level, simd => {
            let mut logits = [0.0; MAX_PITS];
            for pit in moves {
                logits[usize::from(pit)] = self.head(simd, head::LOGITS + usize::from(pit));
            }
            logits
        })
    }

    /// The lead in seeds that the network takes to be worth a value of `tanh(1)` here.
    pub fn spread(&mut self, state: &State, plies_to_limit: u32) -> f32 {
        self.worth(state, plies_to_limit);
        let slope = dispatch!(self.level, simd => self.head(simd, head::SLOPE));
        head::VALUE_SEEDS / (1.0 + slope).max(0.2)
    }

    /// The score in seeds and the value, for the mover.
    #[inline]
    pub fn judge(&mut self, state: &State, plies_to_limit: u32) -> (f32, f32) {
        let score = state.lead() as f32 + self.worth(state, plies_to_limit) as f32 / SEED as f32;
        let (offset, slope) = dispatch!(self.level, simd => (
            self.head(simd, head::OFFSET),
            self.head(simd, head::SLOPE),
        ));
        (score, libm::tanhf(offset + (1.0 + slope) * score / head::VALUE_SEEDS))
    }
}
