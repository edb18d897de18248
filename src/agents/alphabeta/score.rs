//! Alpha-beta's scores: the mover's lead in seeds, with a certain win above any lead.

use crate::game::state::State;
use crate::{Reason, Rules};

pub(crate) use crate::network::{SEED, Score};
/// Added to the lead of a player who is certain to win.
const WIN: Score = 20_000;
/// Above every score, and within 16 bits.
pub(crate) const INFINITE: Score = 32_000;

/// A certain final margin.
#[inline(always)]
pub(crate) fn certain(margin: Score) -> Score {
    margin.signum() * WIN + margin * SEED
}

#[inline]
pub(crate) fn finished(rules: &Rules, state: &State, reason: Reason) -> Score {
    certain(state.final_margin(rules, reason))
}

/// An unfinished position whose board is judged to be worth `board`. A player who has captured a
/// majority has won, even under rules that play on.
#[inline(always)]
pub(crate) fn estimated(rules: &Rules, state: &State, board: Score) -> Score {
    let has_won = |seeds: u8| Score::from(seeds > rules.total_seeds() / 2);
    (has_won(state.won[0]) - has_won(state.won[1])) * WIN + state.lead() * SEED + board
}

#[inline(always)]
pub(crate) fn is_decisive(score: Score) -> bool {
    score.abs() > WIN / 2
}

pub(crate) fn is_loss(score: Score) -> bool {
    score < -WIN / 2
}

/// The lead in seeds, whether it is certain or not.
pub(crate) fn lead(score: Score) -> f32 {
    (score - if is_decisive(score) { score.signum() * WIN } else { 0 }) as f32 / SEED as f32
}

/// From -1 to 1. It rises with the score, and only a proven result reaches either end. A lead of
/// `spread` seeds is worth `tanh(1)`.
pub(crate) fn value(score: Score, proven: bool, spread: f32) -> f32 {
    if is_decisive(score) {
        return score.signum() as f32 * if proven { 1.0 } else { 0.9999 };
    }
    libm::tanhf((lead(score) / spread).clamp(-4.5, 4.5))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_certain_score_keeps_its_margin_and_outranks_every_lead() {
        for margin in -126..=126 {
            assert_eq!(lead(certain(margin)), margin as f32);
            assert_eq!(is_decisive(certain(margin)), margin != 0);
            assert!(!is_decisive(margin * SEED) && certain(margin).abs() < INFINITE);
        }
    }

    #[test]
    fn only_a_proof_is_worth_a_whole_win() {
        assert_eq!(value(certain(1), true, 8.0), 1.0);
        assert!(value(certain(126), false, 8.0) < 1.0);
        assert!(value(126 * SEED, false, 0.1) < value(certain(1), false, 8.0));
    }
}
