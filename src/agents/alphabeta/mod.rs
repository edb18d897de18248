//! The alpha-beta agent: its settings, and iterative deepening at the root.

mod engine;
mod estimates;
pub(crate) mod guided;
mod negamax;
mod ordering;
pub(crate) mod score;
mod table;

use std::sync::Arc;
use std::time::{Duration, Instant};

pub(crate) use engine::{EngineSearch, Report};
use guided::Guidance;
pub(crate) use negamax::Buffers;
use negamax::{DEEPEST, Search};
use score::{INFINITE, Score, is_decisive};

use super::settings::{Settings, settings};
use super::{Analysis, Profile, Scratch, Strategy, Turn, softmax};
use crate::game::board::MoveSet;
use crate::rules::MAX_PITS;
use crate::runtime::Signal;
use crate::{Error, Network, Result, Rules, Tablebase};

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

/// The result of one pass of iterative deepening.
#[derive(Clone, Debug, Default)]
pub(crate) struct Pass {
    pub depth: u32,
    pub score: Score,
    /// The moves that reach the score.
    pub best: MoveSet,
    /// The expected replies to each of those.
    pub replies: [Vec<u8>; MAX_PITS],
    pub nodes: u64,
    /// The sign of the score is the game's result.
    pub proven: bool,
    /// Each legal move's own score, if the turn or the temperature needs it.
    pub move_scores: Option<[Score; MAX_PITS]>,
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
        turns.iter().map(|turn| self.analyse(&mut scratch.search, turn, signal)).collect()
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

    fn analyse(&self, buffers: &mut Buffers, turn: &Turn, signal: &Signal) -> Result<Analysis> {
        buffers.table.reset(self.table_entries())?;
        let mut pass = self.deepen(buffers, turn, signal, |_| {})?;
        signal.check()?;
        let mut analysis = Analysis {
            value: score::value(turn.rules, pass.score),
            score: score::lead(pass.score),
            proven: pass.proven,
            nodes: pass.nodes,
            depth: pass.depth,
            searched: true,
            ..Analysis::unsearched(pass.best, turn.draw)
        };
        let mut random = turn.substream();
        if random.unit() < self.epsilon {
            analysis.pit = turn.legal().pick(turn.draw);
        } else if let Some(scores) = pass.move_scores.filter(|_| self.samples(turn)) {
            // A certain result counts as hundreds of seeds, so no win is thrown away by chance.
            let seeds = scores.map(|score| score as f32 / score::SEED as f32);
            analysis.pit = random.weighted(&softmax(&seeds, turn.legal(), self.temperature)) as u8;
        }
        analysis.replies = std::mem::take(&mut pass.replies[usize::from(analysis.pit)]);
        if let Some(scores) = pass.move_scores {
            for pit in turn.legal().map(usize::from) {
                analysis.move_scores[pit] = score::lead(scores[pit]);
                analysis.move_results[pit] = score::value(turn.rules, scores[pit]);
            }
        }
        analysis.correct_by(self.tablebase.as_deref(), turn)?;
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
        Ok((score, pit, search.nodes))
    }

    fn samples(&self, turn: &Turn) -> bool {
        self.temperature > 0.0 && (turn.history.len() as u64) < self.temperature_plies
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
        buffers: &mut Buffers,
        turn: &Turn,
        signal: &Signal,
        mut report: impl FnMut(&Pass),
    ) -> Result<Pass> {
        let deadline = self.budget.time.and_then(|time| Instant::now().checked_add(time));
        let mut search = Search::new(self, buffers, turn, signal)?;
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
                true => Pass { depth, best: known.best, replies: known.replies, ..pass },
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
        if turn.request.all_moves || self.samples(turn) {
            search.limit(None, None);
            search.stopped = search.fault.is_some();
            known.move_scores = Some(score_moves(&mut search, turn, &known));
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
    let proven = match is_decisive(pass.score) {
        true => !search.doubtful && (pass.score > 0 || !search.stopped),
        false => !search.reached_horizon && !search.stopped,
    };
    Pass { nodes: search.nodes, proven, ..pass }
}

/// Searches the worse moves of a pass again, with a window that gives their own scores.
fn score_moves(search: &mut Search, turn: &Turn, pass: &Pass) -> [Score; MAX_PITS] {
    let is_lost = is_decisive(pass.score) && pass.score < 0;
    let mut scores = [pass.score; MAX_PITS];
    for pit in if is_lost { turn.legal() } else { turn.legal() - pass.best } {
        let score =
            search.try_root_move(&turn.state, pit, pass.depth as i32 - 1, -INFINITE, INFINITE);
        // A selective search may now rate a move above the best one, which the labels must not.
        scores[usize::from(pit)] = score.min(pass.score);
    }
    scores
}
