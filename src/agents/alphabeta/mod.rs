//! The alpha-beta agent: its settings, and the move and labels that it takes from a search.

mod engine;
mod estimates;
pub(crate) mod guided;
mod negamax;
mod ordering;
mod root;
pub(crate) mod score;
mod table;

use std::sync::Arc;
use std::time::Duration;

pub(crate) use engine::{EngineSearch, Report};
use guided::Guidance;
pub(crate) use negamax::Buffers;
use negamax::{DEEPEST, Search};
use score::{INFINITE, Score};

use super::settings::{Settings, settings};
use super::{Analysis, Profile, Scratch, Strategy, Turn};
use crate::network::{Activations, Inference};
use crate::rules::{MAX_PITS, Stores};
use crate::runtime::Signal;
use crate::{Error, Network, Result, Rules, Tablebase};

const MOST_TABLE_ENTRIES: u64 = 1 << 21;
const MOST_CAPTURE_NODES: u64 = 1 << 12;

/// When a search stops: at the first of these limits that is set.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Budget {
    /// In plies, at most 100.
    pub depth: Option<u32>,
    /// Moves made in the search.
    pub nodes: Option<u64>,
    /// The only limit that is not reproducible.
    pub time: Option<Duration>,
}

/// Principal variation search with iterative deepening.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct AlphaBeta {
    /// For each move.
    pub budget: Budget,
    /// Judges positions, and guides a selective search by its policy. Without one the search counts
    /// captured seeds, which favours no rule set.
    pub network: Option<Network>,
    /// Whether it looks further along forcing lines, and less far along poor ones. If not, its
    /// value is that of a plain minimax.
    pub selective: bool,
    /// The chance of a random move instead.
    pub epsilon: f64,
    /// Gives proven values to the boards that it holds.
    pub tablebase: Option<Arc<Tablebase>>,
    /// Early moves are drawn in proportion to `exp(score / temperature)`, in seeds.
    pub temperature: f32,
    /// From this ply on it plays a best move.
    pub temperature_plies: u64,
    pub(crate) guidance: Guidance,
}

settings!(AlphaBeta {
    "depth" => budget.depth: Whole(1, DEEPEST as u64);
    "selective" => selective: Flag(false, true);
    "epsilon" => epsilon: Real(0.0, 1.0);
    "temperature" => temperature: Real(0.0, 1e6);
    "temperature_plies" => temperature_plies: Whole(0, u64::MAX);
});

impl Strategy for AlphaBeta {
    fn validate(&self, rules: &Rules) -> Result<()> {
        if self.budget == Budget::default() {
            return Err(Error::Argument("a search needs a depth, a node count or a time".into()));
        }
        self.check_ranges()?;
        self.network.iter().try_for_each(|network| network.require_fits(rules))?;
        self.tablebase.iter().try_for_each(|table| table.require_serves(rules).and(table.refresh()))
    }

    fn profile(&self) -> Profile {
        Profile::SEARCH
    }

    fn decide(
        &self,
        scratch: &mut Scratch,
        turns: &[Turn],
        signal: &Signal,
    ) -> Result<Vec<Analysis>> {
        turns.iter().map(|turn| self.analyse(scratch, turn, signal)).collect()
    }
}

impl AlphaBeta {
    /// A selective search that counts captured seeds.
    pub fn new(budget: Budget) -> Self {
        Self {
            budget,
            selective: true,
            epsilon: 0.0,
            tablebase: None,
            network: None,
            temperature: 0.0,
            temperature_plies: 0,
            guidance: Guidance::PLAY,
        }
    }

    fn analyse(&self, scratch: &mut Scratch, turn: &Turn, signal: &Signal) -> Result<Analysis> {
        let (spread, buffers) = (self.spread(turn, &mut scratch.activations)?, &mut scratch.search);
        buffers.table.reset(self.table_entries())?;
        let mut pass = self.deepen(buffers, turn, signal, |_| {})?;
        signal.check()?;
        let value = |score, proven| score::value(score, proven, spread);
        let mut analysis = Analysis {
            value: value(pass.score, pass.proven),
            score: score::lead(pass.score),
            proven: pass.proven,
            nodes: pass.nodes,
            depth: pass.depth,
            searched: true,
            ..Analysis::unsearched(pass.best, turn.draw)
        };
        if turn.substream().unit() < self.epsilon {
            analysis.pit = turn.legal().pick(turn.draw);
        } else {
            analysis.pit = pass.drawn.unwrap_or(analysis.pit);
        }
        analysis.replies = std::mem::take(&mut pass.replies[usize::from(analysis.pit)]);
        if let Some(scores) = pass.move_scores {
            for pit in turn.legal() {
                let (index, proven) = (usize::from(pit), pass.proven_moves.contains(pit));
                analysis.move_scores[index] = score::lead(scores[index]);
                analysis.move_results[index] = match pass.best.contains(pit) {
                    true => analysis.value,
                    false => value(scores[index], proven).min(analysis.value),
                };
            }
        }
        Ok(analysis)
    }

    /// One pass at the budget's depth, for a score, one best move and the nodes. Training needs no
    /// more, and gets it in half the time.
    pub(crate) fn search_once(
        &self,
        buffers: &mut Buffers,
        turn: &Turn,
        guess: Score,
        signal: &Signal,
    ) -> Result<(Score, u8, u64)> {
        buffers.table.reset(self.table_entries())?;
        let mut search = Search::new(self, buffers, turn, signal)?;
        let depth = self.budget.depth.unwrap_or(1) as i32;
        let (alpha, beta) = (guess - score::SEED, guess + score::SEED);
        let (score, pit) = match search.try_root(&turn.state, depth, alpha, beta) {
            (exact, pit) if alpha < exact && exact < beta => (exact, pit),
            _ => search.try_root(&turn.state, depth, -INFINITE, INFINITE),
        };
        signal.check().map(|()| (score, pit, search.nodes))
    }

    /// How large a lead must be to make a win likely.
    fn spread(&self, turn: &Turn, activations: &mut Activations) -> Result<f32> {
        let Some(network) = &self.network else {
            return Ok(f32::from(turn.rules.total_seeds()) / 6.0);
        };
        // A network learns from shallow games with random moves, where a lead is less safe than
        // between experts. These numbers were fitted to the results of `expert` games.
        let limit = turn.past().plies_to_limit(turn.rules);
        let learnt = Inference::new(network, activations)?.spread(&turn.state, limit);
        let spread = 0.25 + 0.38 * learnt + 0.023 * f32::from(turn.state.board.seeds());
        // Games with stores are short, so the search foresees more of them.
        Ok(if turn.rules.stores == Stores::None { spread } else { 0.75 * spread })
    }

    /// Under a temperature, Gumbel noise for each move. The best sum of score and noise is then a
    /// fair draw. A certain result counts as hundreds of seeds, so no win is thrown away by chance.
    fn bonuses(&self, turn: &Turn) -> Option<[Score; MAX_PITS]> {
        let (mut random, scale) =
            (turn.substream(), f64::from(self.temperature * score::SEED as f32));
        // The first number decides on `epsilon`.
        random.unit();
        (self.temperature > 0.0 && (turn.history.len() as u64) < self.temperature_plies)
            .then(|| std::array::from_fn(|_| (scale * random.gumbel()).clamp(-5e8, 5e8) as Score))
    }

    /// The table's size affects play, so it follows from the budget and never from the machine.
    pub(crate) fn table_entries(&self) -> usize {
        let Budget { depth, nodes, time } = self.budget;
        let by_depth = depth.map(|depth| 8 << depth.min(32));
        let by_time = time.map(|time| time.as_micros().min(1 << 32) as u64 * 2);
        let limits = [by_depth, nodes.map(|nodes| nodes / 2), by_time];
        limits.into_iter().flatten().fold(MOST_TABLE_ENTRIES, u64::min) as usize
    }

    /// The nodes that one leaf may spend on following captures. With relays, nearly every move can
    /// capture, and there would be no end to it.
    fn capture_nodes(&self) -> u64 {
        let Budget { nodes, time, .. } = self.budget;
        let by_time = time.map(|time| time.as_micros().min(1 << 32) as u64 / 64);
        [nodes.map(|nodes| nodes / 16), by_time]
            .into_iter()
            .flatten()
            .fold(MOST_CAPTURE_NODES, u64::min)
    }
}
