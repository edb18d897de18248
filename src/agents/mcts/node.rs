//! A position in a tree, with what is known of each of its moves.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x8};

use super::objective::Payoff;
use crate::game::board::MoveSet;
use crate::game::state::State;
use crate::rules::MAX_PITS;
use crate::runtime::memory::prefetch;

/// Values are for this position's mover.
#[derive(Clone)]
#[repr(C, align(64))]
pub(super) struct Node {
    /// Each move's mean value. Minus infinity bars a move that is illegal, or proven to be a worst one or
    /// worse than another.
    pub means: [f32; MAX_PITS],
    /// `prior / (1 + visits)`, kept so that choosing a move needs no division.
    pub prior_weights: [f32; MAX_PITS],
    pub visits: [u32; MAX_PITS],
    /// Indices in the tree; 0 for none.
    pub children: [u32; MAX_PITS],
    pub state: State,
    pub quiet: u32,
    /// The margin in seeds, if a network has judged it or the game ends here; else NaN.
    pub score: f32,
    /// Its own evaluation counts as one, so it has none while it waits for that.
    pub total_visits: u32,
    pub legal: MoveSet,
    /// The moves with a certain result, and those results.
    pub proven: MoveSet,
    pub results: [i8; MAX_PITS],
    best_result: i8,
    /// What [`Self::select`] will say, if that was worked out since the latest change.
    pub choice: Option<u8>,
    /// The moves that may still be the best; none if all are the worst possible.
    open: MoveSet,
}

impl Node {
    pub fn new(state: State, quiet: u32, legal: MoveSet) -> Self {
        Self {
            means: [f32::NEG_INFINITY; MAX_PITS],
            prior_weights: [0.0; MAX_PITS],
            visits: [0; MAX_PITS],
            children: [0; MAX_PITS],
            state,
            quiet,
            score: f32::NAN,
            total_visits: 0,
            legal,
            proven: MoveSet::EMPTY,
            results: [0; MAX_PITS],
            best_result: i8::MIN,
            choice: None,
            open: legal,
        }
    }

    /// Treats every other move as illegal.
    pub fn keep_only(&mut self, moves: MoveSet) {
        (self.legal, self.open) = (moves, moves);
    }

    /// Starts to load each of its three cache lines.
    #[inline(always)]
    pub fn prefetch(&self) {
        prefetch(&self.means);
        prefetch(&self.visits);
        prefetch(&self.state);
    }

    /// The move with the best PUCT score.
    #[inline]
    pub fn select(&self, exploration: f32) -> usize {
        let weight = exploration * (self.total_visits as f32).sqrt();
        dispatch!(Level::baseline(), simd => {
            let priors = f32x8::from_slice(simd, &self.prior_weights);
            let scores = f32x8::from_slice(simd, &self.means) + priors * weight;
            let first_best = scores.simd_eq(scores.reduce_max()).to_bitmask().trailing_zeros();
            first_best as usize % MAX_PITS
        })
    }

    #[inline]
    pub fn record(&mut self, pit: usize, value: f32) {
        let before = self.visits[pit] as f32;
        self.means[pit] = (self.means[pit] * before + value) / (before + 1.0);
        self.prior_weights[pit] *= (before + 1.0) / (before + 2.0);
        self.visits[pit] += 1;
        self.total_visits += 1;
        self.choice = None;
    }

    /// Marks a visited move with its certain result.
    pub fn prove(&mut self, pit: usize, result: i8, payoff: Payoff) {
        self.proven.0 |= 1 << pit;
        self.results[pit] = result;
        self.best_result = self.best_result.max(result);
        let is_worse = |result: i8| result < self.best_result || result == -payoff.most;
        let worse = self.proven.keep(|pit| is_worse(self.results[usize::from(pit)]));
        self.open = if self.best_result == payoff.most { self.proven } else { self.legal } - worse;
        self.means[pit] = payoff.value(result);
        worse.for_each(|pit| self.means[usize::from(pit)] = f32::NEG_INFINITY);
    }

    /// The certain result of this position, if there is one yet.
    #[inline]
    pub fn proof(&self) -> Option<i8> {
        (self.open - self.proven).is_empty().then_some(self.best_result)
    }

    /// The moves that no proof shows to be worse than another.
    pub fn candidates(&self) -> MoveSet {
        self.open.or_if_empty(self.legal)
    }

    pub fn visited(&self, moves: MoveSet) -> MoveSet {
        moves.keep(|pit| self.visits[usize::from(pit)] > 0)
    }

    /// The candidates with the most visits, and among those the best mean.
    pub fn most_visited(&self) -> MoveSet {
        let merit = |pit: u8| (self.visits[usize::from(pit)], self.means[usize::from(pit)]);
        let most = self.candidates().map(merit).reduce(|a, b| if b > a { b } else { a });
        self.candidates().keep(|pit| Some(merit(pit)) == most)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Game, Rules};

    #[test]
    fn a_visit_moves_the_choice_on() {
        let mut node = Node::new(Game::new(Rules::default()).state, 0, MoveSet(0b110));
        (node.means[1], node.means[2], node.total_visits) = (0.0, 0.0, 1);
        (node.prior_weights[1], node.prior_weights[2]) = (0.6, 0.4);
        node.choice = Some(node.select(1.0) as u8);
        assert_eq!(node.choice, Some(1));
        node.record(1, -1.0);
        assert_eq!((node.choice, node.select(1.0)), (None, 2));
    }
}
