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

/// The lead in seeds, whether it is certain or not.
pub(crate) fn lead(score: Score) -> f32 {
    (score - if is_decisive(score) { score.signum() * WIN } else { 0 }) as f32 / SEED as f32
}

/// From -1 to 1, and only a certain result reaches either end.
pub(crate) fn value(rules: &Rules, score: Score) -> f32 {
    if is_decisive(score) {
        return score.signum() as f32;
    }
    libm::tanhf((6.0 * lead(score) / f32::from(rules.total_seeds())).clamp(-6.0, 6.0))
}
