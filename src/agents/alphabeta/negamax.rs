//! The recursive part of alpha-beta.

use std::time::Instant;

use super::AlphaBeta;
use super::ordering::MoveHistory;
use super::pruning::Pruning;
use super::score::{self, INFINITE, SEED, Score, is_decisive};
use super::table::Table;
use crate::agents::Turn;
use crate::game::board::MoveSet;
use crate::game::history::History;
use crate::game::state::Status;
use crate::game::state::{Past, State};
use crate::network::abapa1::Network;
use crate::runtime::Signal;
use crate::simd::Instructions;
use crate::{Bounds, Error, Result, Rules, Tablebase};

pub(super) const DEEPEST: u32 = 100;
/// No extension makes a line longer than this.
const LONGEST_LINE: usize = 128;
const HOPELESS: Score = 9_999;
const NODES_BETWEEN_CHECKS: u64 = 2048;

pub(super) struct Search<'a> {
    rules: Rules,
    selective: bool,
    network: Option<&'a Network>,
    instructions: Option<Instructions>,
    tablebase: Option<&'a Tablebase>,
    table: &'a mut Table,
    /// The game's positions, then those of the line being searched.
    history: History,
    root_ply: usize,
    /// The best line from each ply on, newest move first.
    lines: Vec<Vec<u8>>,
    move_history: MoveHistory,
    pruning: Pruning,
    signal: &'a Signal,
    node_limit: u64,
    deadline: Option<Instant>,
    next_check: u64,
    pub nodes: u64,
    /// The budget has run out, and the scores since then mean nothing.
    pub stopped: bool,
    /// Some line was cut short, so a deeper search may say more.
    pub reached_horizon: bool,
    /// An endgame table that turned out to be damaged.
    pub fault: Option<Error>,
}

impl<'a> Search<'a> {
    /// A search that nothing stops until [`Self::limit`] is called.
    pub fn new(
        settings: &'a AlphaBeta,
        network: Option<&'a Network>,
        table: &'a mut Table,
        turn: &Turn,
        signal: &'a Signal,
    ) -> Result<Self> {
        Ok(Self {
            rules: *turn.rules,
            selective: settings.selective,
            instructions: if network.is_some() { Instructions::chosen()? } else { None },
            network,
            tablebase: settings.tablebase.as_deref(),
            fault: None,
            table,
            history: turn.history.clone(),
            root_ply: turn.history.len(),
            lines: vec![Vec::new(); LONGEST_LINE + 2],
            move_history: MoveHistory::new(),
            pruning: settings.pruning,
            signal,
            node_limit: u64::MAX,
            deadline: None,
            next_check: u64::MAX,
            nodes: 0,
            stopped: false,
            reached_horizon: false,
        })
    }

    pub fn limit(&mut self, nodes: Option<u64>, deadline: Option<Instant>) {
        (self.node_limit, self.deadline, self.next_check) =
            (nodes.unwrap_or(u64::MAX), deadline, 0);
    }

    pub fn try_root_move(
        &mut self,
        root: &State,
        pit: u8,
        depth: i32,
        alpha: Score,
        beta: Score,
    ) -> Score {
        self.history.push(root);
        let score = self.descend::<true>(root, &root.play(&self.rules, pit), depth, alpha, beta);
        self.history.pop();
        score
    }

    /// The line that the last root move led to.
    pub fn replies(&self) -> Vec<u8> {
        self.lines[1].iter().rev().copied().collect()
    }

    #[inline(always)]
    fn ply(&self) -> usize {
        self.history.len() - self.root_ply
    }

    /// The score of `child` for the mover of `parent`. `MAIN` is for windows wider than a test.
    #[inline(always)]
    fn descend<const MAIN: bool>(
        &mut self,
        parent: &State,
        child: &State,
        depth: i32,
        alpha: Score,
        beta: Score,
    ) -> Score {
        let again = child.player == parent.player;
        let (alpha, beta) = if again { (alpha, beta) } else { (-beta, -alpha) };
        let score = self.visit::<MAIN>(child, depth, alpha, beta);
        if again { score } else { -score }
    }

    #[inline(always)]
    fn visit<const MAIN: bool>(
        &mut self,
        state: &State,
        depth: i32,
        alpha: Score,
        beta: Score,
    ) -> Score {
        self.nodes += 1;
        if MAIN {
            let ply = self.ply();
            self.lines[ply].clear();
        }
        let past = self.history.past(&self.rules, state);
        let status = state.status(&self.rules, past);
        // A table knows nothing of history, and just after a capture there is none that matters.
        if self.tablebase.is_some()
            && past.quiet == 0
            && !status.is_over()
            && let Some(score) = self.proven(state, alpha, beta)
        {
            return score;
        }
        match status {
            Status::Over(reason) => score::finished(&self.rules, state, reason),
            Status::Ongoing(legal) if depth > 1 && self.ply() < LONGEST_LINE => {
                self.expand::<MAIN>(state, past, legal, depth, alpha, beta)
            }
            Status::Ongoing(legal) if depth == 1 && self.ply() < LONGEST_LINE => {
                self.last_ply::<MAIN>(state, legal, alpha, beta)
            }
            Status::Ongoing(legal) => {
                let estimate = self.estimate(state);
                if !self.selective || self.network.is_some() || estimate >= beta {
                    return estimate;
                }
                // The captured seeds mislead in the middle of an exchange, so captures are played out.
                match state.board.capturing(&self.rules, legal) {
                    MoveSet::EMPTY => estimate,
                    captures => self.follow_captures(state, captures, estimate, alpha, beta),
                }
            }
        }
    }

    #[inline(always)]
    fn estimate(&mut self, state: &State) -> Score {
        self.reached_horizon = true;
        let board = self.network.map_or(0, |network| network.judge(self.instructions, state.board));
        let in_seeds = |bound: i8| Score::from(bound) * SEED;
        let board = match self.tablebase.and_then(|_| self.bounds(state)) {
            Some(Bounds { low, high }) => board.max(in_seeds(low)).min(in_seeds(high)),
            None => board,
        };
        score::estimated(&self.rules, state, board)
    }

    /// The endgame table's score, if that is exact or outside the window.
    fn proven(&mut self, state: &State, alpha: Score, beta: Score) -> Option<Score> {
        let bounds = self.bounds(state)?;
        let certain = |bound: i8| score::certain(score::captured_lead(state) + Score::from(bound));
        let (low, high) = (certain(bounds.low), certain(bounds.high));
        (low == high || low >= beta).then_some(low).or((high <= alpha).then_some(high))
    }

    fn bounds(&mut self, state: &State) -> Option<Bounds> {
        let table = self.tablebase.filter(|table| state.board.seeds() <= table.max_seeds())?;
        let fail = |error| (self.fault, self.stopped, self.next_check) = (Some(error), true, 0);
        table.bounds(state.board).map_err(fail).ok()
    }

    fn follow_captures(
        &mut self,
        state: &State,
        captures: MoveSet,
        mut best: Score,
        alpha: Score,
        beta: Score,
    ) -> Score {
        self.history.push(state);
        for pit in captures {
            let child = state.play(&self.rules, pit);
            if child.board.seeds() < state.board.seeds() {
                best = best.max(self.descend::<false>(state, &child, 0, alpha.max(best), beta));
                if best >= beta {
                    break;
                }
            }
        }
        self.history.pop();
        best
    }

    /// A search of depth 1. Most positions are at this depth, where the table and move ordering
    /// cost more than they save.
    fn last_ply<const MAIN: bool>(
        &mut self,
        state: &State,
        mut moves: MoveSet,
        alpha: Score,
        beta: Score,
    ) -> Score {
        let captures = state.board.capturing(&self.rules, moves);
        let (mut best, mut best_pit) = (-INFINITE, 0);
        self.history.push(state);
        while let Some(pit) = (moves & captures).or_if_empty(moves).next() {
            moves = moves - MoveSet::only(pit);
            let child = state.play(&self.rules, pit);
            let score = self.descend::<false>(state, &child, 0, alpha.max(best), beta);
            if score > best {
                (best, best_pit) = (score, pit);
            }
            if score >= beta {
                break;
            }
        }
        self.history.pop();
        if MAIN {
            let ply = self.ply();
            self.lines[ply].push(best_pit);
        }
        best
    }

    fn expand<const MAIN: bool>(
        &mut self,
        state: &State,
        past: Past,
        legal: MoveSet,
        mut depth: i32,
        alpha: Score,
        beta: Score,
    ) -> Score {
        if self.nodes >= self.next_check && self.out_of_budget() {
            return 0;
        }
        let prunes = self.selective && self.network.is_some();
        // Near the leaves, searching a position again is faster than a look-up in the table.
        let key = (depth >= if prunes { 2 } else { 3 }).then(|| self.key(state, past));
        let entry = key.and_then(|key| self.table.find(key));
        // An entry may come from another depth or history, so a plain search takes only its move.
        if self.selective
            && !MAIN
            && let Some(score) = entry.and_then(|e| e.answer(depth, alpha, beta))
        {
            self.reached_horizon = true;
            return score;
        }
        if prunes && !MAIN && !is_decisive(beta) {
            let estimate = self.estimate(state);
            if self.pruning.settles(estimate, depth, beta) {
                return estimate;
            }
            // A mover whose opponent has a majority will not reach alpha, so search less deeply.
            depth -= i32::from(depth >= 3 && estimate + HOPELESS <= alpha);
        }

        let captures = state.board.capturing(&self.rules, legal);
        let mut first = entry.map(|entry| entry.pit()).filter(|&pit| legal.contains(pit));
        let (ply, count) = (self.ply(), legal.len());
        let next_depth = depth - i32::from(!self.selective || count > 1);
        let (mut untried, mut best, mut best_pit) = (legal, -INFINITE, 0);
        self.history.push(state);
        for tried in 0..count {
            let pit =
                first.take().unwrap_or_else(|| self.move_history.best(state, untried, captures));
            untried = untried - MoveSet::only(pit);
            let (child, floor) = (&state.play(&self.rules, pit), alpha.max(best));
            let is_reduced = prunes && !captures.contains(pit);
            let reduction = if is_reduced { self.pruning.reduction(depth, tried) } else { 0 };
            let mut score = floor + 1;
            if reduction > 0 {
                score =
                    self.descend::<false>(state, child, next_depth - reduction, floor, floor + 1);
            }
            if score > floor && (tried > 0 || !MAIN) {
                score = self.descend::<false>(state, child, next_depth, floor, floor + 1);
            }
            if MAIN && score > floor && (tried == 0 || score < beta) {
                score = self.descend::<true>(state, child, next_depth, floor, beta);
                if score > floor {
                    self.lines.swap(ply, ply + 1);
                    self.lines[ply].push(pit);
                }
            }
            if score > best {
                (best, best_pit) = (score, pit);
            }
            self.move_history.credit(state, pit, if score >= beta { depth } else { -depth });
            if best >= beta || self.stopped {
                break;
            }
        }
        self.history.pop();
        if let Some(key) = key.filter(|_| !self.stopped) {
            self.table.store(key, depth, best_pit, best, (alpha, beta));
        }
        best
    }

    /// Where the rules count plies, the count is part of the position.
    #[inline(always)]
    fn key(&self, state: &State, past: Past) -> u64 {
        let left = |limit: Option<u32>, spent: u32| {
            limit.map_or(0, |limit| u64::from((limit - spent).min(LONGEST_LINE as u32)))
        };
        let counts = u64::from(state.won[0])
            | left(self.rules.max_plies, past.plies) << 8
            | left(self.rules.max_quiet_plies, past.quiet) << 16;
        let bits = state.board.hash_bits();
        let bits = (bits ^ bits >> 32 ^ counts).wrapping_mul(0x94d0_49bb_1331_11eb);
        bits ^ bits >> 32
    }

    #[cold]
    pub fn out_of_budget(&mut self) -> bool {
        self.stopped |= self.nodes >= self.node_limit
            || self.signal.stopped()
            || self.deadline.is_some_and(|deadline| Instant::now() >= deadline);
        let next = self.node_limit.min(self.nodes + NODES_BETWEEN_CHECKS);
        self.next_check = if self.stopped { 0 } else { next };
        self.stopped
    }
}
