//! Iterative deepening: the passes at the root, and each move's own score.

use super::AlphaBeta;
use super::negamax::{Buffers, DEEPEST, Search};
use super::score::{INFINITE, SEED, Score, certain, is_decisive, is_loss};
use crate::Result;
use crate::agents::Turn;
use crate::agents::verdict::Verdict;
use crate::game::board::MoveSet;
use crate::rules::MAX_PITS;
use crate::runtime::Signal;

/// The result of searching to one depth.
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
    /// By pit, the most that the pass left it possible for the move to score.
    ceilings: [Score; MAX_PITS],
    /// The move that the temperature has drawn.
    pub drawn: Option<u8>,
    /// Each legal move's own score, if the turn asks for it.
    pub move_scores: Option<[Score; MAX_PITS]>,
    /// The moves whose score, if it is decisive, is certain.
    pub proven_moves: MoveSet,
}

struct Root<'a> {
    search: Search<'a>,
    turn: Turn<'a>,
    verdict: Option<Verdict>,
}

impl AlphaBeta {
    /// Searches ever deeper, showing `report` each pass, until the budget ends or `signal` stops it.
    pub(crate) fn deepen(
        &self,
        buffers: &mut Buffers,
        turn: &Turn,
        signal: &Signal,
        mut report: impl FnMut(&Pass),
    ) -> Result<Pass> {
        let search = Search::new(self, buffers, turn, signal)?;
        let verdict = Verdict::of(self.tablebase.as_deref(), turn)?;
        let (mut root, mut known) = (Root { search, turn: *turn, verdict }, Pass::default());
        let mut moves: Vec<u8> = root.candidates().collect();
        let bonuses = self.bonuses(turn);
        let scores_moves = turn.request.all_moves || bonuses.is_some();
        let (last, mut is_exact) = (self.budget.depth.unwrap_or(DEEPEST), false);
        // Under a limit of nodes or time, any pass may turn out to be the last.
        let is_limited = self.budget.nodes.is_some() || self.budget.time.is_some();
        for depth in 1..=last {
            // The policy orders the moves, so every other pass is enough to prepare the last.
            if !is_limited && root.search.is_guided() && (last - depth) % 2 == 1 {
                continue;
            }
            root.search.reached_horizon = false;
            // Once the best moves are settled, only the scores of the others need more depth.
            let mut pass = if is_exact { known.clone() } else { root.pass(&moves, depth, &known) };
            is_exact |= !root.search.reached_horizon;
            let has_result =
                self.selective && turn.rules.stop_at_majority && is_decisive(pass.score);
            if has_result && is_loss(pass.score) && known.depth > 0 {
                // Every move loses, and those that looked best until now lose the most slowly.
                (pass.best, pass.replies) = (known.best, known.replies.clone());
            }
            if scores_moves && (is_limited || is_exact || has_result || depth == last) {
                pass.drawn = bonuses.map(|bonuses| root.draw(&pass, depth, bonuses));
                if turn.request.all_moves {
                    root.score_moves(&mut pass, depth);
                }
            }
            // A pass that was cut short began with the best move so far, so what it prefers is
            // better still. But it has not shown that every move loses, nor scored them all.
            let is_first = known.depth == 0;
            if root.search.stopped && (is_loss(pass.score) || scores_moves && !is_first) {
                break;
            }
            known = Pass { nodes: root.search.nodes, ..pass };
            report(&known);
            if has_result || root.search.stopped || !root.search.reached_horizon {
                break;
            }
            moves.sort_by_key(|&pit| !known.best.contains(pit));
        }
        if known.best.is_empty() {
            known = root.unsearched();
            report(&known);
        }
        root.search.fault.map_or(Ok(Pass { nodes: root.search.nodes, ..known }), Err)
    }
}

impl Root<'_> {
    fn candidates(&self) -> MoveSet {
        self.verdict.map_or(self.turn.legal(), |verdict| verdict.sound_moves)
    }

    /// A move's score, brought within what the table allows.
    fn bounded(&self, pit: u8, score: Score) -> Score {
        let Some(verdict) = &self.verdict else { return score };
        let [low, high] = verdict.move_margins[usize::from(pit)];
        score.clamp(certain(low), certain(high))
    }

    fn try_move(&mut self, pit: u8, depth: u32, alpha: Score, beta: Score) -> Score {
        let score = self.search.try_root_move(&self.turn.state, pit, depth as i32 - 1, alpha, beta);
        self.bounded(pit, score)
    }

    /// Finds every move that is as good as the best, so that a tie can be broken at random.
    fn pass(&mut self, moves: &[u8], depth: u32, before: &Pass) -> Pass {
        let ceilings = [INFINITE; MAX_PITS];
        let mut pass = Pass { depth, score: -INFINITE, ceilings, ..Pass::default() };
        for &pit in moves {
            let score = if pass.best.is_empty() {
                let width = if self.search.is_guided() { 3 * SEED / 2 } else { SEED };
                let (alpha, beta) = (before.score - width, before.score + width);
                match self.try_move(pit, depth, alpha, beta) {
                    exact if alpha < exact && exact < beta => exact,
                    _ => self.try_move(pit, depth, -INFINITE, INFINITE),
                }
            } else {
                match self.try_move(pit, depth, pass.score - 1, pass.score) {
                    worse if worse < pass.score => worse,
                    _ => self.try_move(pit, depth, pass.score - 1, INFINITE),
                }
            };
            if self.search.stopped {
                pass.depth = before.depth;
                break;
            }
            pass.ceilings[usize::from(pit)] = score;
            if score > pass.score {
                (pass.score, pass.best, pass.replies) = (score, MoveSet::EMPTY, Default::default());
            }
            if score == pass.score {
                pass.best.0 |= 1 << pit;
                pass.replies[usize::from(pit)] = self.search.replies();
            }
        }
        let is_searched_out = !self.search.reached_horizon && !self.search.stopped;
        pass.proven = self.is_decided()
            || if is_decisive(pass.score) { !self.search.doubtful } else { is_searched_out };
        pass
    }

    /// Whether the result is certain without a search.
    fn is_decided(&self) -> bool {
        self.verdict.is_some_and(|verdict| verdict.result().is_some())
            || self.turn.state.won.iter().any(|&seeds| seeds > self.turn.rules.total_seeds() / 2)
    }

    /// The move whose score and bonus add up to the most. Few need more than a glance for that.
    fn draw(&mut self, pass: &Pass, depth: u32, bonuses: [Score; MAX_PITS]) -> u8 {
        let bonus = |pit: u8| bonuses[usize::from(pit)];
        let mut drawn = pass.best.max_by_key(|&pit| bonus(pit)).unwrap_or_default();
        let mut most = pass.score + bonus(drawn);
        for pit in self.turn.legal() - pass.best {
            let ceiling = pass.ceilings[usize::from(pit)].min(pass.score - 1);
            if let floor = (most - bonus(pit)).max(-INFINITE)
                && floor < ceiling
                && let score = self.try_move(pit, depth, floor, ceiling + 1).min(ceiling)
                && score > floor
                && !self.search.stopped
            {
                (drawn, most) = (pit, score + bonus(pit));
            }
        }
        drawn
    }

    /// Searches the worse moves of a pass again, with a window that gives their own scores.
    ///
    /// A selective search may see a move differently through another window. The pass's finding
    /// that it is worse then stands, so that asking for these scores changes no move.
    fn score_moves(&mut self, pass: &mut Pass, depth: u32) {
        let mut scores = [pass.score; MAX_PITS];
        for pit in self.turn.legal() - pass.best {
            let ceiling = pass.ceilings[usize::from(pit)].min(pass.score - 1);
            let mut score = self.try_move(pit, depth, -INFINITE, ceiling + 1);
            if self.search.stopped {
                let impression = self.search.first_impression(&self.turn);
                score = self.bounded(pit, impression);
            }
            scores[usize::from(pit)] = score.min(ceiling);
        }
        let is_certain = |pit: u8| match self.verdict {
            _ if !self.search.doubtful || (pass.proven && is_loss(pass.score)) => true,
            Some(verdict) => verdict.move_result(pit).is_some(),
            None => self.is_decided(),
        };
        (pass.move_scores, pass.proven_moves) = (Some(scores), self.turn.legal().keep(is_certain));
    }

    /// For a budget too small for one ply. Only a table can then tell the moves apart.
    fn unsearched(&mut self) -> Pass {
        let impression = self.search.first_impression(&self.turn);
        let score = self.candidates().map(|pit| self.bounded(pit, impression)).max();
        let score = score.expect("the game goes on");
        let best = self.candidates().keep(|pit| self.bounded(pit, impression) == score);
        let (proven, ceilings) = (self.is_decided(), [INFINITE; MAX_PITS]);
        let mut pass = Pass { score, best, proven, ceilings, ..Pass::default() };
        if self.turn.request.all_moves {
            self.score_moves(&mut pass, 1);
        }
        pass
    }
}
