//! What a network sees of a position. `awale.torch.Network` must see the same.
//!
//! Each input is one-hot, and switches on one row of the first layer. Captured seeds are no input:
//! they cannot change what the board is worth, so they are added at the end.

use std::ops::Range;

use crate::Rules;
use crate::game::board::{Board, Row};

/// The rows for one pit. Fuller pits share the last.
pub(crate) const PIT_ROWS: usize = 32;
/// The rows for the seeds on the board.
pub(crate) const SEED_ROWS: usize = 128;
/// The rows for the plies until a ply limit. A limit that is further away switches on none.
pub(crate) const LIMIT_ROWS: usize = 32;
/// Each stage of the game has its own output weights.
pub(crate) const STAGES: usize = 8;

pub(crate) fn count(pits: usize) -> usize {
    2 * pits * PIT_ROWS + SEED_ROWS + LIMIT_ROWS
}

pub(crate) fn limit_rows(pits: usize) -> Range<usize> {
    count(pits) - LIMIT_ROWS..count(pits)
}

/// Exact near the limit, and in steps of eight plies beyond.
#[inline(always)]
pub(crate) fn limit_step(plies_to_limit: u32) -> u8 {
    plies_to_limit.min(15 + plies_to_limit / 8).min(LIMIT_ROWS as u32) as u8
}

#[derive(Clone, Copy)]
pub(crate) struct Inputs {
    board: Board,
    pits: usize,
    limit_step: usize,
    pub stage: usize,
}

impl Inputs {
    #[inline(always)]
    pub fn of(rules: &Rules, board: Board, limit_step: u8) -> Self {
        let stage = u32::from(board.seeds()) * STAGES as u32 / (u32::from(rules.total_seeds()) + 1);
        Self {
            board,
            pits: rules.row_len(),
            limit_step: limit_step.into(),
            stage: (stage as usize).min(STAGES - 1),
        }
    }

    /// Calls `visit` with each row that the position switches on.
    #[inline(always)]
    pub fn for_each_row(&self, mut visit: impl FnMut(usize)) {
        let Self { board, pits, limit_step, .. } = *self;
        for pit in 0..pits {
            let count = |side: Row| usize::from(side.pit(pit as u8)).min(PIT_ROWS - 1);
            visit(pit * PIT_ROWS + count(board.own));
            visit((pits + pit) * PIT_ROWS + count(board.other));
        }
        visit(2 * pits * PIT_ROWS + usize::from(board.seeds()));
        if limit_step < LIMIT_ROWS {
            visit(limit_rows(pits).start + limit_step);
        }
    }
}
