//! What an agent is asked, and what it answers.

use crate::game::board::MoveSet;
use crate::game::history::History;
use crate::game::state::State;
use crate::rules::MAX_PITS;
use crate::runtime::rng::{Draw, GameKey, Substream};
use crate::{Game, Position, Reason, Rules};

/// A game that waits for a move, with its randomness for this ply.
#[derive(Clone, Copy)]
pub(crate) struct Turn<'a> {
    pub rules: &'a Rules,
    pub state: State,
    /// The positions before `state`.
    pub history: &'a History,
    /// The move played from each of those.
    pub moves: &'a [u8],
    pub key: GameKey,
    pub draw: Draw,
}

impl<'a> Turn<'a> {
    pub fn of(game: &'a Game, key: GameKey, draw: Draw) -> Self {
        Self {
            rules: game.rules(),
            state: game.state,
            history: &game.history,
            moves: game.moves(),
            key,
            draw,
        }
    }

    /// A copy of the game.
    pub fn game(&self) -> Game {
        let state = *self.history.states().next().unwrap_or(&self.state);
        let mut game = Game::from_position(Position { rules: *self.rules, state });
        self.moves.iter().for_each(|&pit| game.advance(pit));
        game
    }

    pub fn legal(&self) -> MoveSet {
        self.history.status(self.rules, &self.state).legal()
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
    /// No move, no policy and no value.
    pub(crate) const BLANK: Self = Self {
        pit: 0,
        value: f32::NAN,
        policy: [0.0; MAX_PITS],
        replies: Vec::new(),
        nodes: 0,
        depth: 0,
    };

    /// The labels of a position where the game is over.
    pub(crate) fn of_ending(rules: &Rules, state: &State, reason: Reason) -> Self {
        Self { value: state.result(rules, reason).into(), ..Self::BLANK }
    }
    /// An even choice among `moves`.
    pub(crate) fn unsearched(moves: MoveSet, draw: Draw) -> Self {
        let share = 1.0 / moves.len() as f32;
        let policy = std::array::from_fn(|pit| if moves.contains(pit as u8) { share } else { 0.0 });
        Self { pit: moves.pick(draw), policy, ..Self::BLANK }
    }
}
