//! What every agent implements, and how its work is spread over threads.

use rayon::prelude::*;

use super::alphabeta::Buffers;
use super::mcts::Trees;
use super::{Agent, Analysis, Turn};
use crate::network::Activations;
use crate::runtime::Signal;
use crate::{Result, Rules};

/// A way of choosing moves. It takes randomness only from its turns, and polls the signal.
pub(crate) trait Strategy {
    /// Refuses settings that are out of range, and rules that it cannot play.
    fn validate(&self, rules: &Rules) -> Result<()>;

    fn profile(&self) -> Profile;

    /// A decision for each turn. There is at least one, and at most [`Profile::batch_size`].
    fn decide(
        &self,
        scratch: &mut Scratch,
        turns: &[Turn],
        signal: &Signal,
    ) -> Result<Vec<Analysis>>;
}

/// What self-play and environments need to know about an agent.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Profile {
    /// Its moves come with labels.
    pub searches: bool,
    /// It runs users' code, on the calling thread.
    pub calls_back: bool,
    /// It remembers a game between moves, and so should finish one before it starts the next.
    pub follows_one_game: bool,
    /// How many games it decides together.
    pub batch_size: usize,
    /// The lanes can play it: it moves at random with this chance, and otherwise greedily.
    pub on_lanes: Option<f64>,
}

impl Profile {
    /// A search of one position at a time, inside a worker.
    pub const SEARCH: Self = Self {
        searches: true,
        calls_back: false,
        follows_one_game: false,
        batch_size: 1,
        on_lanes: None,
    };
}

/// One thread's buffers for searching. Nothing in them changes a later move.
#[derive(Default)]
pub(crate) struct Scratch {
    pub(super) search: Buffers,
    pub(super) trees: Trees,
    pub(super) activations: Activations,
}

impl Scratch {
    /// A decision for each turn, with the work spread over the current pool.
    pub fn decide_on_pool(
        &mut self,
        agent: &Agent,
        turns: &[Turn],
        signal: &Signal,
    ) -> Result<Vec<Analysis>> {
        let (threads, profile) = (rayon::current_num_threads(), agent.profile());
        // An agent that calls back wants whole batches, and spreads the rest of its work itself.
        if profile.calls_back || threads == 1 || turns.len() < 2 {
            return agent.decide(self, turns, signal);
        }
        let share = profile.batch_size.max(turns.len() / (8 * threads));
        let parts = turns.par_chunks(share.min(turns.len().div_ceil(threads)));
        let decided =
            parts.map_init(Self::default, |scratch, part| agent.decide(scratch, part, signal));
        Ok(decided.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }
}

/// A decision for each turn, made on the current pool. The agent must have been validated.
pub(crate) fn decide_all(agent: &Agent, turns: &[Turn], signal: &Signal) -> Result<Vec<Analysis>> {
    Scratch::default().decide_on_pool(agent, turns, signal)
}
