//! The players.

mod evaluator;
mod label;
mod mind;
mod outside;
mod turn;

pub(crate) use evaluator::{Batch, softmax};
pub use evaluator::{Evaluations, Evaluator, Policy};
pub(crate) use mind::{Mind, decide_all};
pub(crate) use outside::Outside;
pub use turn::Analysis;
pub(crate) use turn::Turn;

use crate::error::require_within;
use crate::illegal::game_over;
use crate::rng::GameKey;
use crate::{AlphaBeta, Game, Mcts, Perfect, Result, Rules, Runner};

/// A way of choosing moves.
#[derive(Clone, Debug, Default, PartialEq)]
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
    /// Minimax search.
    AlphaBeta(AlphaBeta),
    /// Monte Carlo tree search.
    Mcts(Mcts),
    /// A network alone.
    Policy(Policy),
    /// An endgame table's moves.
    Perfect(Perfect),
    #[doc(hidden)]
    Outside(Outside),
}

impl Agent {
    /// What the agent makes of a game that still runs.
    pub fn analyse(&self, game: &Game, seed: u64, runner: &mut Runner) -> Result<Analysis> {
        self.validate(game.rules())?;
        game.standing.map_err(game_over)?;
        let key = GameKey::new(seed, 0);
        // The draw of this ply, so that one seed does not repeat one choice all game long.
        let mut stream = key.stream();
        let draw = game.moves().iter().fold(stream.draw(), |_, _| stream.draw());
        let turns = [Turn::of(game, key, draw)];
        Ok(runner.run(|signal| decide_all(self, &turns, signal))?.remove(0))
    }

    /// Refuses settings out of range, and rules that the agent cannot play.
    pub(crate) fn validate(&self, rules: &Rules) -> Result<()> {
        match self {
            Self::Random | Self::Outside(_) => Ok(()),
            Self::Greedy { epsilon } => require_within("epsilon", *epsilon, 0.0..=1.0),
            Self::AlphaBeta(settings) => settings.validate(rules),
            Self::Mcts(settings) => settings.validate(),
            Self::Policy(settings) => settings.validate(),
            Self::Perfect(settings) => settings.validate(rules),
        }
    }

    /// For an agent that lanes can play: whether it is greedy.
    pub(crate) fn lane_style(&self) -> Option<bool> {
        match *self {
            Self::Random => Some(false),
            Self::Greedy { epsilon: 0.0 } => Some(true),
            _ => None,
        }
    }

    /// Whether its moves come with a policy and a value.
    pub(crate) fn searches(&self) -> bool {
        !matches!(self, Self::Random | Self::Greedy { .. } | Self::Outside(_))
    }

    /// Whether it runs users' code, on the calling thread.
    pub(crate) fn calls_back(&self) -> bool {
        match self {
            Self::Mcts(settings) => settings.evaluator.is_some(),
            Self::Perfect(settings) => settings.fallback.as_deref().is_some_and(Self::calls_back),
            other => matches!(other, Self::Policy(_) | Self::Outside(_)),
        }
    }

    /// Whether it remembers a game between moves, and so should finish one before the next.
    pub(crate) fn follows_one_game(&self) -> bool {
        match self {
            Self::Perfect(settings) => {
                settings.fallback.as_deref().is_some_and(Self::follows_one_game)
            }
            other => matches!(other, Self::Outside(_)),
        }
    }

    /// How many games it likes to think about together.
    pub(crate) fn games_at_once(&self) -> usize {
        match self {
            Self::Mcts(settings) => settings.trees_at_once(),
            Self::Policy(settings) => settings.batch_size,
            Self::Perfect(settings) => settings.fallback.as_deref().map_or(1, Self::games_at_once),
            _ => 1,
        }
    }
}
