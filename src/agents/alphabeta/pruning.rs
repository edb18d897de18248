//! How a search with the fitted evaluation cuts unpromising lines short.

use super::score::{SEED, Score};

/// Reductions are in 64ths of a ply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Pruning {
    /// An estimate this far above the window settles a position: a base, and more for each ply.
    margin: [Score; 2],
    /// For a move after the first: a base, more for each ply, and more for each move tried.
    reduction: [i32; 3],
}

const DEEPEST_CUT: i32 = 8;

impl Pruning {
    /// Tuned by duels at a fixed number of nodes.
    pub const PLAY: Self = Self { margin: [SEED / 4, 3 * SEED / 8], reduction: [80, 10, 12] };
    /// The weights of `abapa-1` depend on these, so they do not follow [`Self::PLAY`].
    #[cfg(feature = "training")]
    pub const TRAINING: Self = Self { margin: [SEED, SEED / 2], reduction: [48, 6, 8] };

    #[inline(always)]
    pub fn settles(&self, estimate: Score, depth: i32, beta: Score) -> bool {
        depth <= DEEPEST_CUT && estimate - (self.margin[0] + self.margin[1] * depth) >= beta
    }

    /// The plies to take off a move that captures nothing.
    #[inline(always)]
    pub fn reduction(&self, depth: i32, tried: usize) -> i32 {
        let [base, by_depth, by_move] = self.reduction;
        if tried == 0 || depth < 3 {
            0
        } else {
            (base + by_depth * depth + by_move * tried as i32) / 64
        }
    }
}
