//! The alpha-beta agent: its settings, and iterative deepening at the root.

mod engine;
mod negamax;
mod ordering;
pub(crate) mod pruning;
pub(crate) mod score;
mod table;

use std::sync::Arc;
use std::time::{Duration, Instant};

pub(crate) use engine::{EngineSearch, Report};
use negamax::{DEEPEST, Search};
use pruning::Pruning;
use score::{INFINITE, Score, is_decisive};
pub(crate) use table::Table;

use super::settings::{Settings, settings};
use super::{Analysis, Profile, Scratch, Strategy, Turn};
use crate::game::board::MoveSet;
use crate::network::abapa1::{self, ABAPA_1, Network};
use crate::runtime::Signal;
use crate::{Error, Result, Rules, Tablebase};

const MOST_TABLE_ENTRIES: u64 = 1 << 21;

/// When a search stops: at the first of these limits that is set. Depth 1 is always finished.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Budget {
    /// In plies, at most 100.
    pub depth: Option<u32>,
    /// Moves made in the search.
    pub nodes: Option<u64>,
    /// The only limit that is not reproducible.
    pub time: Option<Duration>,
}

/// How a search judges the positions where it stops.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Evaluation {
    /// Captured seeds only, which favours no rule set.
    #[default]
    Material,
    /// A small network fitted to `abapa` self-play. It needs six pits.
    Abapa1,
}

/// Principal variation search with iterative deepening.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct AlphaBeta {
    /// For each move.
    pub budget: Budget,
    /// How it judges a position.
    pub evaluation: Evaluation,
    /// Whether it looks further along forcing lines, and less far along poor ones. If not, its
    /// value is that of a plain minimax.
    pub selective: bool,
    /// The chance of a random move instead.
    pub epsilon: f64,
    /// Gives proven values to the boards that it holds.
    pub tablebase: Option<Arc<Tablebase>>,
    pub(crate) pruning: Pruning,
}

/// The result of one pass of iterative deepening.
#[derive(Clone, Debug, Default)]
pub(crate) struct Pass {
    pub depth: u32,
    pub score: Score,
    /// The moves that reach the score.
    pub best: MoveSet,
    /// The expected replies to each of those.
    pub replies: [Vec<u8>; crate::rules::MAX_PITS],
    pub nodes: u64,
}

settings!(AlphaBeta {
    "depth" => budget.depth: Whole(1, DEEPEST as u64);
    "selective" => selective: Flag(false, true);
    "epsilon" => epsilon: Real(0.0, 1.0);
});

impl Strategy for AlphaBeta {
    fn validate(&self, rules: &Rules) -> Result<()> {
        if self.budget == Budget::default() {
            return Err(Error::Argument("a search needs a depth, a node count or a time".into()));
        }
        self.check_ranges()?;
        if self.evaluation == Evaluation::Abapa1 && rules.pits != abapa1::PITS {
            return Err(Error::Rules(format!(
                "the evaluation \"abapa-1\" needs pits=6, not pits={}: use \"material\"",
                rules.pits
            )));
        }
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
        turns.iter().map(|turn| self.analyse(&mut scratch.table, turn, signal)).collect()
    }
}

impl AlphaBeta {
    /// A selective search that counts captured seeds.
    pub fn new(budget: Budget) -> Self {
        Self {
            budget,
            evaluation: Evaluation::Material,
            selective: true,
            epsilon: 0.0,
            tablebase: None,
            pruning: Pruning::PLAY,
        }
    }

    fn analyse(&self, table: &mut Table, turn: &Turn, signal: &Signal) -> Result<Analysis> {
        table.reset(self.table_entries())?;
        let mut pass = self.deepen(self.network(), table, turn, signal, |_| {})?;
        signal.check()?;
        let mut analysis = Analysis::unsearched(pass.best, turn.draw);
        if turn.substream().unit() < self.epsilon {
            analysis.pit = turn.legal().pick(turn.draw);
        }
        let replies = std::mem::take(&mut pass.replies[usize::from(analysis.pit)]);
        let value = score::value(turn.rules, pass.score);
        Ok(Analysis { value, replies, nodes: pass.nodes, depth: pass.depth, ..analysis })
    }

    pub(crate) fn network(&self) -> Option<&'static Network> {
        (self.evaluation == Evaluation::Abapa1).then(|| &*ABAPA_1)
    }

    /// The table's size affects play, so it follows from the budget and never from the machine.
    pub(crate) fn table_entries(&self) -> usize {
        let Budget { depth, nodes, time } = self.budget;
        let by_depth = depth.map(|depth| 8 << depth.min(32));
        let by_time = time.map(|time| time.as_micros().min(1 << 32) as u64 * 2);
        let limits = [by_depth, nodes.map(|nodes| nodes / 2), by_time];
        limits.into_iter().flatten().fold(MOST_TABLE_ENTRIES, u64::min) as usize
    }

    /// Searches ever deeper, showing `report` each pass, until the budget ends or `signal` stops it.
    pub(crate) fn deepen(
        &self,
        network: Option<&Network>,
        table: &mut Table,
        turn: &Turn,
        signal: &Signal,
        mut report: impl FnMut(&Pass),
    ) -> Result<Pass> {
        let deadline = self.budget.time.and_then(|time| Instant::now().checked_add(time));
        let mut search = Search::new(self, network, table, turn, signal)?;
        let (mut moves, mut known): (Vec<u8>, _) = (turn.legal().collect(), Pass::default());
        for depth in 1..=self.budget.depth.unwrap_or(DEEPEST) {
            search.reached_horizon = false;
            let pass = search_root(&mut search, turn, &moves, depth, known.score);
            // A pass that ran out of budget still counts if it finished its first move, which is
            // the best of the pass before.
            if pass.best.is_empty() {
                break;
            }
            let depth = if search.stopped { known.depth } else { depth };
            let has_result =
                self.selective && turn.rules.stop_at_majority && is_decisive(pass.score);
            known = match has_result && pass.score < 0 && known.depth > 0 {
                true if search.stopped => known,
                // Every move loses, and those that looked best until now lose the most slowly.
                true => Pass { depth, score: pass.score, nodes: pass.nodes, ..known },
                false => Pass { depth, ..pass },
            };
            report(&known);
            if has_result || search.stopped || !search.reached_horizon {
                break;
            }
            moves.sort_by_key(|&pit| !known.best.contains(pit));
            search.limit(self.budget.nodes, deadline);
            if search.out_of_budget() {
                break;
            }
        }
        search.fault.map_or(Ok(Pass { nodes: search.nodes, ..known }), Err)
    }
}

/// Finds every move that is as good as the best, so that a tie can be broken at random.
fn search_root(search: &mut Search, turn: &Turn, moves: &[u8], depth: u32, guess: Score) -> Pass {
    let mut pass = Pass { depth, score: -INFINITE, ..Pass::default() };
    for &pit in moves {
        let try_window = |search: &mut Search, alpha, beta| {
            search.try_root_move(&turn.state, pit, depth as i32 - 1, alpha, beta)
        };
        let score = if pass.best.is_empty() {
            let (alpha, beta) = (guess - score::SEED, guess + score::SEED);
            match try_window(search, alpha, beta) {
                exact if alpha < exact && exact < beta => exact,
                _ => try_window(search, -INFINITE, INFINITE),
            }
        } else {
            match try_window(search, pass.score - 1, pass.score) {
                worse if worse < pass.score => worse,
                _ => try_window(search, pass.score - 1, INFINITE),
            }
        };
        if search.stopped {
            break;
        }
        if score > pass.score {
            (pass.score, pass.best, pass.replies) = (score, MoveSet::EMPTY, Default::default());
        }
        if score == pass.score {
            pass.best.0 |= 1 << pit;
            pass.replies[usize::from(pit)] = search.replies();
        }
    }
    Pass { nodes: search.nodes, ..pass }
}
