//! The order in which alpha-beta tries moves. Most positions are settled by their first move, so
//! the later ones are ranked only when they are reached.

use crate::game::board::MoveSet;
use crate::game::state::State;
use crate::rules::MAX_PITS;

/// How well each move has done in this search: by player, pit and seeds lifted.
pub(super) struct MoveHistory([[[i16; 16]; MAX_PITS]; 2]);

impl MoveHistory {
    pub fn new() -> Self {
        Self([[[0; 16]; MAX_PITS]; 2])
    }

    #[inline(always)]
    fn of(&mut self, state: &State, pit: u8) -> &mut i16 {
        let seeds = usize::from(state.board.own.pit(pit)).min(15);
        &mut self.0[state.player as usize][usize::from(pit) % MAX_PITS][seeds]
    }

    /// Old credit fades, which also keeps a merit within 16 bits.
    #[inline(always)]
    pub fn credit(&mut self, state: &State, pit: u8, depth: i32) {
        let (merit, bonus) = (self.of(state, pit), 32 * depth.clamp(-16, 16));
        *merit += (bonus - ((i32::from(*merit) * bonus.abs()) >> 13)) as i16;
    }

    /// The best of `moves`, any of `captures` before the rest.
    #[inline(always)]
    pub fn best(&mut self, state: &State, moves: MoveSet, captures: MoveSet) -> u8 {
        let mut best = i32::MIN;
        for pit in (moves & captures).or_if_empty(moves) {
            best = best.max(i32::from(*self.of(state, pit)) << 3 | i32::from(pit));
        }
        (best & 7) as u8
    }
}
