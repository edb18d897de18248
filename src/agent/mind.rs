//! Asking an agent for moves in many games at once.

use rayon::prelude::*;

use super::{Agent, Analysis, Turn};
use crate::Result;
use crate::parallel::Signal;
use crate::playout::greediest;
use crate::search::{Forest, Table};

/// Buffers that an agent thinks in. Nothing in them carries over from one move to the next.
#[derive(Default)]
pub(crate) struct Mind {
    table: Table,
    forest: Forest,
}

impl Mind {
    /// A decision for each turn. Only an agent that calls back spreads its work over the pool.
    pub fn decide(
        &mut self,
        agent: &Agent,
        turns: &[Turn],
        signal: &Signal,
    ) -> Result<Vec<Analysis>> {
        let mut decisions = Vec::with_capacity(turns.len());
        for batch in turns.chunks(agent.games_at_once()) {
            let turn = &batch[0];
            match agent {
                Agent::Greedy { epsilon } if turn.substream().unit() >= *epsilon => {
                    let best = greediest(turn.rules, turn.state.board, turn.legal());
                    decisions.push(Analysis::unsearched(best, turn.draw));
                }
                Agent::Random | Agent::Greedy { .. } => {
                    decisions.push(Analysis::unsearched(turn.legal(), turn.draw));
                }
                Agent::AlphaBeta(search) => {
                    decisions.push(search.decide(&mut self.table, turn, signal)?)
                }
                Agent::Mcts(search) => decisions.extend(self.forest.decide(search, batch, signal)?),
                Agent::Policy(policy) => decisions.extend(policy.decide(batch, signal)?),
                Agent::Perfect(perfect) => decisions.extend(
                    perfect.decide(batch, |fallback, rest| self.decide(fallback, rest, signal))?,
                ),
                Agent::Outside(outside) => decisions.push(outside.decide(turn, signal)?),
            }
        }
        Ok(decisions)
    }

    /// The same decisions, with every agent's work spread over the current pool.
    pub fn decide_on_pool(
        &mut self,
        agent: &Agent,
        turns: &[Turn],
        signal: &Signal,
    ) -> Result<Vec<Analysis>> {
        let threads = rayon::current_num_threads();
        if agent.calls_back() || threads == 1 || turns.len() < 2 {
            return self.decide(agent, turns, signal);
        }
        let share = agent.games_at_once().max(turns.len() / (8 * threads));
        let parts = turns.par_chunks(share.min(turns.len().div_ceil(threads)));
        let decided = parts.map_init(Self::default, |mind, part| mind.decide(agent, part, signal));
        Ok(decided.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }
}

/// A decision for each turn, made on the current pool. The agent must have been validated.
pub(crate) fn decide_all(agent: &Agent, turns: &[Turn], signal: &Signal) -> Result<Vec<Analysis>> {
    Mind::default().decide_on_pool(agent, turns, signal)
}
