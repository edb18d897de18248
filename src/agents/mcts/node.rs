//! A position in a tree, with what is known of each of its moves.

use crate::game::board::MoveSet;
use crate::game::state::State;
use crate::rules::MAX_PITS;

/// Values are for this position's mover.
#[derive(Clone)]
pub(super) struct Node {
    /// Each move's mean value. Minus infinity bars a move that is illegal or proven lost.
    pub means: [f32; MAX_PITS],
    /// `prior / (1 + visits)`, kept so that choosing a move needs no division.
    pub prior_weights: [f32; MAX_PITS],
    pub visits: [u32; MAX_PITS],
    /// Indices in the tree; 0 for none.
    pub children: [u32; MAX_PITS],
    pub state: State,
    pub quiet: u32,
    /// Its own evaluation counts as one.
    total_visits: u32,
    pub legal: MoveSet,
    /// The moves proven to lose, to draw and to win.
    proven: [MoveSet; 3],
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
            total_visits: 1,
            legal,
            proven: [MoveSet::EMPTY; 3],
        }
    }

    /// The move with the best PUCT score.
    #[inline]
    pub fn select(&self, exploration: f32) -> usize {
        let weight = exploration * (self.total_visits as f32).sqrt();
        let scores: [f32; MAX_PITS] =
            std::array::from_fn(|i| self.means[i] + weight * self.prior_weights[i]);
        let best = scores.into_iter().fold(scores[0], |a, b| if b > a { b } else { a });
        let reached = scores.iter().rev().fold(0u32, |bits, &s| bits << 1 | u32::from(s == best));
        reached.trailing_zeros() as usize % MAX_PITS
    }

    #[inline]
    pub fn record(&mut self, pit: usize, value: f32) {
        let before = self.visits[pit] as f32;
        self.means[pit] = (self.means[pit] * before + value) / (before + 1.0);
        self.prior_weights[pit] *= (before + 1.0) / (before + 2.0);
        self.visits[pit] += 1;
        self.total_visits += 1;
    }

    /// Marks a visited move with its certain result.
    pub fn prove(&mut self, pit: usize, result: i8) {
        self.proven[(result + 1) as usize].0 |= 1 << pit;
        self.means[pit] = if result < 0 { f32::NEG_INFINITY } else { result.into() };
    }

    #[inline]
    pub fn is_drawn(&self, pit: usize) -> bool {
        self.proven[1].contains(pit as u8)
    }

    /// The certain result of this position, if there is one yet.
    #[inline]
    pub fn proof(&self) -> Option<i8> {
        let [losing, drawing, winning] = self.proven;
        if !winning.is_empty() {
            return Some(1);
        }
        (self.legal - losing - drawing).is_empty().then_some(-i8::from(drawing.is_empty()))
    }

    /// The moves that no proof shows to be worse than another.
    pub fn candidates(&self) -> MoveSet {
        self.proven[2].or_if_empty((self.legal - self.proven[0]).or_if_empty(self.legal))
    }

    /// The candidates with the most visits, and among those the best mean.
    pub fn most_visited(&self) -> MoveSet {
        let merit = |pit: u8| (self.visits[usize::from(pit)], self.means[usize::from(pit)]);
        self.candidates().keep(|pit| self.candidates().all(|other| merit(pit) >= merit(other)))
    }
}
