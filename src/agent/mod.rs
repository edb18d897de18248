//! The players.

use crate::playout::greediest;
use crate::rng::{Draw, GameKey};
use crate::{Error, Game, Result};

/// A way of choosing moves.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub enum Agent {
    /// Every legal move is equally likely.
    #[default]
    Random,
    /// The largest immediate capture, ties at random.
    Greedy {
        /// The chance of a random move instead.
        epsilon: f64,
    },
}

/// A game that waits for a move, with its randomness for this ply.
pub(crate) struct Turn<'a> {
    pub game: &'a Game,
    pub key: GameKey,
    pub draw: Draw,
}

impl Agent {
    pub(crate) fn validate(&self) -> Result<()> {
        match *self {
            Self::Greedy { epsilon } if !(0.0..=1.0).contains(&epsilon) => {
                Err(Error::Argument(format!("epsilon must be from 0 to 1, not {epsilon}")))
            }
            _ => Ok(()),
        }
    }

    /// For an agent that lanes can play: whether it is greedy.
    pub(crate) fn lane_style(&self) -> Option<bool> {
        match *self {
            Self::Random => Some(false),
            Self::Greedy { epsilon } => (epsilon == 0.0).then_some(true),
        }
    }

    pub(crate) fn decide(&self, Turn { game, key, draw }: &Turn) -> u8 {
        let legal = game.standing.unwrap_or_default();
        match *self {
            Self::Greedy { epsilon } if key.substream(game.moves().len()).unit() >= epsilon => {
                greediest(game.rules(), game.state.board, legal).pick(*draw)
            }
            _ => legal.pick(*draw),
        }
    }
}
