//! What an agent is asked, and what it answers.

use crate::board::MoveSet;
use crate::history::History;
use crate::rng::{Draw, GameKey, Substream};
use crate::rules::MAX_PITS;
use crate::state::State;
use crate::{Game, Rules};

/// A game that waits for a move, with its randomness for this ply.
#[derive(Clone, Copy)]
pub(crate) struct Turn<'a> {
    pub rules: &'a Rules,
    pub state: State,
    /// The positions before `state`.
    pub history: &'a History,
    pub key: GameKey,
    pub draw: Draw,
}

impl<'a> Turn<'a> {
    pub fn of(game: &'a Game, key: GameKey, draw: Draw) -> Self {
        Self { rules: game.rules(), state: game.state, history: &game.history, key, draw }
    }

    pub fn legal(&self) -> MoveSet {
        self.history.standing(self.rules, &self.state).unwrap_or_default()
    }

    /// Randomness beyond the draw.
    pub fn substream(&self) -> Substream {
        self.key.substream(self.history.len())
    }
}

/// An agent's move, and what it thinks of the position.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Analysis {
    /// The move it plays, as an index in the mover's row.
    pub pit: u8,
    /// From -1 to 1 for the mover. NaN from an agent that does not judge positions.
    pub value: f32,
    /// A share for each pit, summing to 1 over the legal moves.
    pub policy: [f32; MAX_PITS],
    /// The moves that it expects after `pit`.
    pub replies: Vec<u8>,
    /// The moves that its search made, or its simulations.
    pub nodes: u64,
    /// How many plies ahead it looked.
    pub depth: u32,
}

impl Analysis {
    /// An even choice among `moves`.
    pub(crate) fn unsearched(moves: MoveSet, draw: Draw) -> Self {
        let share = 1.0 / moves.len() as f32;
        let policy = std::array::from_fn(|pit| if moves.contains(pit as u8) { share } else { 0.0 });
        Self { pit: moves.pick(draw), value: f32::NAN, policy, replies: vec![], nodes: 0, depth: 0 }
    }
}
