//! Every lane's moves, stored so that one game's can be copied sixteen at a time.

use fearless_simd::prelude::*;

use super::MOVES;
use super::vector::{Vector, Width};
use crate::Result;

/// Steps in a block.
pub(super) const BLOCK: usize = 16;

/// Blocks of steps, each holding every lane's sixteen moves, side by side.
#[derive(Default)]
pub(super) struct MoveLog {
    moves: Vec<i8>,
    lanes: usize,
}

impl MoveLog {
    pub fn clear(&mut self) {
        self.moves.clear();
    }

    pub fn len(&self) -> usize {
        self.moves.len()
    }

    /// Transposes a block of steps and appends it.
    #[inline(always)]
    pub fn append<W: Width>(&mut self, steps: &[Vector<W>; BLOCK]) -> Result<()> {
        self.lanes = W::LANES;
        MOVES.reserve(&mut self.moves, BLOCK * W::LANES + BLOCK)?;
        // Interleaving the first half of the rows with the second, four times, transposes 16 by 16.
        let mut rows = *steps;
        for _ in 0..BLOCK.ilog2() {
            let old = rows;
            for row in 0..BLOCK / 2 {
                let (low, high) = W::interleave(old[row].0, old[row + BLOCK / 2].0);
                (rows[2 * row], rows[2 * row + 1]) = (Vector(low), Vector(high));
            }
        }
        for row in &rows {
            self.moves.extend_from_slice(row.0.as_slice());
        }
        Ok(())
    }

    /// Lets [`Self::copy`] read whole pieces at the end.
    pub fn seal(&mut self) {
        self.moves.extend_from_slice(&[0; BLOCK]);
    }

    /// Appends a lane's moves, from step `first` on, to `moves`.
    #[inline(always)]
    pub fn copy(&self, lane: usize, first: usize, plies: usize, moves: &mut Vec<i8>) {
        let (start, skipped) = (moves.len(), first % BLOCK);
        let pieces = (skipped + plies).div_ceil(BLOCK);
        // Each group of sixteen lanes is transposed by itself, so a stored vector holds lanes
        // `n`, `n + 16` and so on.
        let place = lane % BLOCK * (self.lanes / BLOCK) + lane / BLOCK;
        let from = &self.moves[(first / BLOCK * self.lanes + place) * BLOCK..];
        // Copying a whole block is one instruction, so the surplus is copied too, and then dropped.
        moves.reserve(plies + 2 * BLOCK);
        let to = moves.spare_capacity_mut();
        to[..BLOCK].write_copy_of_slice(&from[skipped..][..BLOCK]);
        for piece in 1..pieces {
            let from = &from[piece * BLOCK * self.lanes..][..BLOCK];
            to[piece * BLOCK - skipped..][..BLOCK].write_copy_of_slice(from);
        }
        // SAFETY: the pieces follow each other without a gap, and cover at least `plies` moves.
        unsafe { moves.set_len(start + plies) };
    }
}
