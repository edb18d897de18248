//! The players: one [`Strategy`] each, behind the [`Agent`] enum.

pub(crate) mod alphabeta;
mod evaluator;
mod external;
mod label;
mod mcts;
mod perfect;
mod policy;
mod quick;
pub(crate) mod settings;
mod strategy;
mod turn;
mod verdict;

pub use alphabeta::{AlphaBeta, Budget};
pub(crate) use evaluator::softmax;
pub use evaluator::{Evaluations, Evaluator};
pub(crate) use external::{Asked, Callback, External};
pub use mcts::{Mcts, Objective};
pub use perfect::Perfect;
pub use policy::Policy;
pub(crate) use quick::{Greedy, Random};
pub(crate) use strategy::{Profile, Scratch, Strategy, decide_all};
pub use turn::Analysis;
pub(crate) use turn::{Request, Turn};

use crate::runtime::Signal;
use crate::runtime::rng::GameKey;
use crate::{Game, Result, Rules, Runner};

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
    External(External),
}

impl Agent {
    /// What the agent makes of a game that still runs.
    pub fn analyse(&self, game: &Game, seed: u64, runner: &mut Runner) -> Result<Analysis> {
        self.answer(game, seed, false, runner)
    }

    /// [`Self::analyse`], with a score and a result for each move. The move is the same.
    pub fn analyse_all_moves(
        &self,
        game: &Game,
        seed: u64,
        runner: &mut Runner,
    ) -> Result<Analysis> {
        self.answer(game, seed, true, runner)
    }

    pub(crate) fn answer(
        &self,
        game: &Game,
        seed: u64,
        all_moves: bool,
        runner: &mut Runner,
    ) -> Result<Analysis> {
        self.validate(game.rules())?;
        game.status.require_ongoing()?;
        let key = GameKey::new(seed, 0);
        // Each ply has its own draw, so that one seed does not repeat one choice all game long.
        let mut stream = key.stream();
        let draw = game.moves().iter().fold(stream.draw(), |_, _| stream.draw());
        let request = Request::advice(all_moves);
        let turns = [Turn { request, ..Turn::of(game, key, draw) }];
        Ok(runner.run(|signal| decide_all(self, &turns, signal))?.remove(0))
    }

    fn with_strategy<T>(&self, ask: impl FnOnce(&dyn Strategy) -> T) -> T {
        match self {
            Self::Random => ask(&Random),
            Self::Greedy { epsilon } => ask(&Greedy { epsilon: *epsilon }),
            Self::AlphaBeta(strategy) => ask(strategy),
            Self::Mcts(strategy) => ask(strategy),
            Self::Policy(strategy) => ask(strategy),
            Self::Perfect(strategy) => ask(strategy),
            Self::External(strategy) => ask(strategy),
        }
    }
}

impl Strategy for Agent {
    fn validate(&self, rules: &Rules) -> Result<()> {
        self.with_strategy(|strategy| strategy.validate(rules))
    }

    fn profile(&self) -> Profile {
        self.with_strategy(|strategy| strategy.profile())
    }

    /// Takes any number of turns, and cuts them into the strategy's batches.
    fn decide(
        &self,
        scratch: &mut Scratch,
        turns: &[Turn],
        signal: &Signal,
    ) -> Result<Vec<Analysis>> {
        self.with_strategy(|strategy| {
            let size = strategy.profile().batch_size;
            if (1..=size).contains(&turns.len()) {
                return strategy.decide(scratch, turns, signal);
            }
            let mut decisions = Vec::with_capacity(turns.len());
            for batch in turns.chunks(size) {
                decisions.extend(strategy.decide(scratch, batch, signal)?);
            }
            Ok(decisions)
        })
    }
}
