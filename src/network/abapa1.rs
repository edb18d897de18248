//! The fitted evaluation: a small network that estimates what the board is worth to the mover.
//!
//! It has one hidden layer over each pit's count and the board's. Its arithmetic is all in
//! integers, so every processor gives the same scores.

use std::sync::LazyLock;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, i16x32};

use super::{SEED, Score};
use crate::game::board::Board;

pub(crate) const PITS: u8 = 6;
pub(crate) const HIDDEN: usize = 128;
/// Fuller pits count as the last of these.
const PIT_COUNTS: usize = 28;
const BOARD_COUNTS: usize = 49;
/// The inputs that a board switches on: one for each pit, and one for the seeds in all.
pub(crate) const ACTIVE: usize = 2 * PITS as usize + 1;
pub(crate) const INPUTS: usize = (ACTIVE - 1) * PIT_COUNTS + BOARD_COUNTS;
/// Each stage of the game has its own output weights.
pub(crate) const STAGES: usize = 9;
/// The integer that stands for 1 in the hidden layer, and in the output weights.
pub(crate) const ONE: i16 = 256;
/// The hidden layer is clipped here, so that the output's sum cannot overflow.
pub(crate) const CEILING: i16 = 8 * ONE;

#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(align(64))]
struct Weights([i16; HIDDEN]);

/// A row of weights for each input, then for each stage.
#[derive(Debug, PartialEq)]
pub(crate) struct Network(Box<[Weights; INPUTS + STAGES]>);

/// Made by `examples/train_evaluation.rs`.
pub(crate) static ABAPA_1: LazyLock<Network> =
    LazyLock::new(|| Network::from_bytes(include_bytes!("abapa-1.bin")));

/// The rows of a board's inputs, and the row of its stage.
#[inline(always)]
pub(crate) fn rows(board: Board) -> ([usize; ACTIVE], usize) {
    let seeds = usize::from(board.seeds()).min(BOARD_COUNTS - 1);
    let rows = [board.own.at_most(PIT_COUNTS as u8 - 1), board.other.at_most(PIT_COUNTS as u8 - 1)];
    let mut inputs = [(ACTIVE - 1) * PIT_COUNTS + seeds; ACTIVE];
    for (pit, input) in inputs[..ACTIVE - 1].iter_mut().enumerate() {
        *input = pit * PIT_COUNTS + usize::from(rows[pit / 6].pit(pit as u8 % PITS) % 32);
    }
    (inputs, INPUTS + (seeds / 5).min(STAGES - 1))
}

impl Network {
    /// From little-endian 16-bit weights, row after row.
    pub fn from_bytes(bytes: &[u8]) -> Self {
        let row = |bytes: &[u8]| {
            Weights(std::array::from_fn(|i| i16::from_le_bytes([bytes[2 * i], bytes[2 * i + 1]])))
        };
        let rows: Vec<Weights> = bytes.chunks_exact(2 * HIDDEN).map(row).collect();
        Self(rows.try_into().expect("a row for each input and stage"))
    }

    #[inline(always)]
    pub(crate) fn judge(&self, level: Level, board: Board) -> Score {
        let sum = dispatch!(level, simd => self.forward(simd, board));
        let most = Score::from(board.seeds()) * SEED;
        (sum / (Score::from(ONE).pow(2) / SEED)).clamp(-most, most)
    }

    #[inline(always)]
    fn forward<S: Simd>(&self, simd: S, board: Board) -> i32 {
        let (inputs, stage) = rows(board);
        // Plain loops: a closure that is not inlined would lose the instruction set.
        let mut sums = [i16x32::splat(simd, 0); HIDDEN / 32];
        for input in inputs {
            for (sum, weights) in sums.iter_mut().zip(self.0[input].0.as_chunks::<32>().0) {
                *sum += i16x32::from_slice(simd, weights);
            }
        }
        let mut hidden = [0; HIDDEN];
        for (sum, units) in sums.iter().zip(hidden.as_chunks_mut::<32>().0) {
            sum.max(0).min(CEILING).store_slice(units);
        }
        let mut sum = 0i32;
        for (&unit, &weight) in hidden.iter().zip(&self.0[stage].0) {
            sum = sum.wrapping_add(i32::from(unit) * i32::from(weight));
        }
        sum
    }
}
