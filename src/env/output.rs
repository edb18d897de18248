//! The arrays that a vector environment returns, a row per game.

use std::sync::LazyLock;

use super::slot::Slot;
use crate::Rules;
use crate::game::board::MoveSet;
use crate::game::state::Status;
use crate::rules::{MAX_PITS, by_pits};

/// Each set of moves as a mask: copying one is faster than spreading its bits.
static MASKS: LazyLock<[[bool; MAX_PITS]; 256]> = LazyLock::new(|| {
    let mut masks = [[false; MAX_PITS]; 256];
    (0..=u8::MAX).zip(&mut masks).for_each(|(set, mask)| MoveSet(set).write_mask(mask));
    masks
});

/// What the caller has to move in.
pub(crate) struct View {
    pub obs: Vec<i8>,
    pub mask: Vec<bool>,
    pub player: Vec<i8>,
}

impl View {
    pub(super) fn of(rules: &Rules, slots: &[Slot]) -> Self {
        // With the row length known at compile time, a row is a few stores.
        by_pits!(rules.pits, PITS => Self::with_pits::<PITS>(slots))
    }

    fn with_pits<const PITS: usize>(slots: &[Slot]) -> Self {
        let (count, width) = (slots.len(), 2 * PITS + 2);
        let (mut obs, mut mask) = (vec![0; count * width], vec![[false; PITS]; count]);
        let (mut player, masks) = (vec![0; count], &*MASKS);
        let rows = obs.chunks_exact_mut(width).zip(&mut mask).zip(&mut player);
        for (slot, ((obs, mask), player)) in slots.iter().zip(rows) {
            let (state, legal) = match slot.status {
                Status::Ongoing(legal) => (slot.state, legal),
                // A finished game that waits for its restart ignores its action.
                Status::Over(_) => (slot.seen_by_caller(), MoveSet(u8::MAX)),
            };
            state.write_observation(&mut obs[..2 * PITS + 2]);
            mask.copy_from_slice(&masks[usize::from(legal.0)][..PITS]);
            *player = state.player as i8;
        }
        Self { obs, mask: mask.into_flattened(), player }
    }
}

/// The games that a step ended, from the side that acted. Other rows are zero.
pub(crate) struct Endings {
    pub reward: Vec<f32>,
    pub terminated: Vec<bool>,
    pub final_obs: Vec<i8>,
    pub margin: Vec<i16>,
    /// -1 where the game goes on.
    pub reason: Vec<i8>,
    /// For every game, ended or not: its opponent's index in the pool, or -1.
    pub opponent: Vec<i16>,
}

impl Endings {
    pub(super) fn none(rules: &Rules, count: usize) -> Self {
        Self {
            reward: vec![0.0; count],
            terminated: vec![false; count],
            final_obs: vec![0; count * rules.observation_len()],
            margin: vec![0; count],
            reason: vec![-1; count],
            opponent: vec![-1; count],
        }
    }

    pub(super) fn record(&mut self, rules: &Rules, index: usize, slot: &Slot) {
        let Some(outcome) = slot.outcome(rules) else { return };
        let (sign, width) = (slot.side.sign(), rules.observation_len());
        self.reward[index] = f32::from(sign * outcome.result());
        self.terminated[index] = true;
        slot.seen_by_caller().write_observation(&mut self.final_obs[index * width..][..width]);
        self.margin[index] = i16::from(sign) * outcome.margin();
        self.reason[index] = outcome.reason as i8;
    }
}
