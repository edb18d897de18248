//! The recursive part of alpha-beta.

use std::ops::ControlFlow::{self, Break, Continue};
use std::time::Instant;

use super::AlphaBeta;
use super::estimates::{Estimates, Memory};
use super::guided::Guidance;
use super::ordering::MoveHistory;
use super::score::{self, INFINITE, SEED, Score, is_decisive};
use super::table::{Entry, Table};
use crate::agents::Turn;
use crate::game::board::MoveSet;
use crate::game::history::{History, Line};
use crate::game::state::{Past, State, Status};
use crate::runtime::Signal;
use crate::{Bounds, Error, Result, Rules, Tablebase};

pub(super) const DEEPEST: u32 = 100;
/// No extension makes a line longer than this.
const LONGEST_LINE: usize = 128;
/// Nearer the leaves, searching a position again is faster than a look-up in the table.
const STORED_DEPTH: i32 = 3;
const NODES_BETWEEN_CHECKS: u64 = 2048;
/// With relays, one move may take as long as thousands do without.
const SLOW_NODES_BETWEEN_CHECKS: u64 = 8;

/// What a search borrows, so that a short one spends no time on allocation.
#[derive(Default)]
pub(crate) struct Buffers {
    pub table: Table,
    history: History,
    lines: Vec<Vec<u8>>,
    estimates: Memory,
}

pub(super) struct Search<'a> {
    pub(super) rules: Rules,
    selective: bool,
    /// The captured seeds mislead in the middle of an exchange, so captures are played out.
    follows_captures: bool,
    capture_nodes: u64,
    /// While captures are being followed, the count of nodes at which that ends; else 0.
    captures_end: u64,
    pub(super) network: Option<Estimates<'a>>,
    tablebase: Option<&'a Tablebase>,
    pub(super) table: &'a mut Table,
    pub(super) history: Line<'a>,
    /// The best line from each ply on, newest move first.
    lines: &'a mut [Vec<u8>],
    move_history: MoveHistory,
    pub(super) guidance: Guidance,
    signal: &'a Signal,
    node_limit: u64,
    deadline: Option<Instant>,
    check_interval: u64,
    next_check: u64,
    /// How many scores so far have rested on a repetition.
    pub(super) repetitions: u64,
    /// A decisive score that may hold only for another path was taken from the table.
    pub doubtful: bool,
    pub nodes: u64,
    /// The budget has run out, and the scores since then mean nothing.
    pub stopped: bool,
    /// Some line was cut short, so a deeper search may say more.
    pub reached_horizon: bool,
    /// An endgame table that turned out to be damaged.
    pub fault: Option<Error>,
}

impl<'a> Search<'a> {
    pub fn new(
        settings: &'a AlphaBeta,
        buffers: &'a mut Buffers,
        turn: &Turn<'a>,
        signal: &'a Signal,
    ) -> Result<Self> {
        let Buffers { table, history, lines, estimates } = buffers;
        lines.resize_with(LONGEST_LINE + 2, Vec::new);
        let network = (settings.network.as_ref())
            .map(|network| Estimates::new(network, turn.rules, estimates, settings.table_entries()))
            .transpose()?;
        let node_limit = settings.budget.nodes.unwrap_or(u64::MAX);
        let check_interval =
            if turn.rules.relays > 0 { SLOW_NODES_BETWEEN_CHECKS } else { NODES_BETWEEN_CHECKS };
        Ok(Self {
            rules: *turn.rules,
            selective: settings.selective,
            follows_captures: settings.selective && network.is_none(),
            capture_nodes: settings.capture_nodes(),
            captures_end: 0,
            network,
            tablebase: settings.tablebase.as_deref(),
            fault: None,
            table,
            history: Line::new(turn.history, history),
            lines,
            repetitions: 0,
            doubtful: false,
            move_history: MoveHistory::new(),
            guidance: settings.guidance,
            signal,
            node_limit,
            deadline: settings.budget.time.and_then(|time| Instant::now().checked_add(time)),
            check_interval,
            next_check: check_interval.min(node_limit),
            nodes: 0,
            stopped: false,
            reached_horizon: false,
        })
    }

    /// Whether a network's policy says how far to look along each move.
    #[inline(always)]
    pub fn is_guided(&self) -> bool {
        self.selective && self.network.is_some()
    }

    /// The position's score with no search at all.
    pub fn first_impression(&mut self, turn: &Turn) -> Score {
        self.estimate(&turn.state, turn.past())
    }

    pub fn try_root_move(
        &mut self,
        root: &State,
        pit: u8,
        depth: i32,
        alpha: Score,
        beta: Score,
    ) -> Score {
        self.history.push(root, self.history.past(&self.rules, root));
        let score = self.descend::<true>(root, &root.play(&self.rules, pit), depth, alpha, beta);
        self.history.pop();
        score
    }

    /// The score of a position where the game goes on, and a best move if that is in the window.
    pub fn try_root(&mut self, root: &State, depth: i32, alpha: Score, beta: Score) -> (Score, u8) {
        let score = self.visit::<true>(root, depth, alpha, beta);
        (score, self.lines[0].last().copied().unwrap_or_default())
    }

    /// The line that the last root move led to.
    pub fn replies(&self) -> Vec<u8> {
        self.lines[1].iter().rev().copied().collect()
    }

    #[inline(always)]
    fn ply(&self) -> usize {
        self.history.len()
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
        if MAIN {
            let ply = self.ply();
            self.lines[ply].clear();
        }
        let past = self.history.past(&self.rules, state);
        if depth <= 0 || self.ply() >= LONGEST_LINE {
            return self.leaf(state, past, alpha, beta);
        }
        match self.enter(state, past, alpha, beta) {
            Break(score) => score,
            Continue(legal) if self.is_guided() => {
                self.expand_by_policy::<MAIN>(state, past, legal, depth, alpha, beta)
            }
            Continue(legal) if depth > 1 => {
                self.expand::<MAIN>(state, past, legal, depth, alpha, beta)
            }
            Continue(legal) => self.last_ply::<MAIN>(state, past, legal, alpha, beta),
        }
    }

    /// Counts a position. Gives its score if that needs no search, and otherwise its legal moves.
    #[inline(always)]
    fn enter(
        &mut self,
        state: &State,
        past: Past,
        alpha: Score,
        beta: Score,
    ) -> ControlFlow<Score, MoveSet> {
        if self.nodes >= self.next_check && self.out_of_budget() {
            return Break(0);
        }
        self.nodes += 1;
        if let Some(network) = &self.network {
            network.prefetch(state, past.plies_to_limit(&self.rules));
        }
        match state.status(&self.rules, past) {
            Status::Over(reason) => {
                // A repetition decides nothing once a majority has been captured.
                let is_open = state.won[0].max(state.won[1]) <= self.rules.total_seeds() / 2;
                self.repetitions += u64::from(past.repeated && is_open);
                Break(score::finished(&self.rules, state, reason))
            }
            // A table knows nothing of history, and just after a capture there is none that matters.
            Status::Ongoing(legal) if self.tablebase.is_some() && past.quiet == 0 => {
                self.proven(state, alpha, beta).map_or(Continue(legal), Break)
            }
            Status::Ongoing(legal) => Continue(legal),
        }
    }

    /// A position where the depth is spent. Nothing from here on is added to the history.
    #[inline(always)]
    fn leaf(&mut self, state: &State, past: Past, alpha: Score, beta: Score) -> Score {
        let legal = match self.enter(state, past, alpha, beta) {
            Break(score) => return score,
            Continue(legal) => legal,
        };
        let estimate = self.estimate(state, past);
        if !self.follows_captures || estimate >= beta {
            return estimate;
        }
        match state.capturing(&self.rules, legal) {
            MoveSet::EMPTY => estimate,
            captures => self.follow_captures(state, past.plies, captures, estimate, alpha, beta),
        }
    }

    /// The score of the leaf `child` for the mover of `parent`.
    #[inline(always)]
    fn descend_to_leaf(
        &mut self,
        parent: &State,
        child: &State,
        past: Past,
        alpha: Score,
        beta: Score,
    ) -> Score {
        let again = child.player == parent.player;
        let (alpha, beta) = if again { (alpha, beta) } else { (-beta, -alpha) };
        let score = self.leaf(child, past, alpha, beta);
        if again { score } else { -score }
    }

    #[inline(always)]
    pub(super) fn estimate(&mut self, state: &State, past: Past) -> Score {
        self.reached_horizon = true;
        let board = match &mut self.network {
            Some(network) => network.worth(state, past.plies_to_limit(&self.rules)),
            None => 0,
        };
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
        let certain = |bound: i8| score::certain(state.lead() + Score::from(bound));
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
        plies: u32,
        captures: MoveSet,
        mut best: Score,
        alpha: Score,
        beta: Score,
    ) -> Score {
        let past = Past { plies: plies + 1, ..Past::default() };
        let outer_end = self.captures_end;
        if outer_end == 0 {
            self.captures_end = self.nodes + self.capture_nodes;
        }
        for pit in captures {
            if self.nodes >= self.captures_end || self.stopped {
                break;
            }
            let child = state.play(&self.rules, pit);
            if child.board.seeds() < state.board.seeds() {
                best = best.max(self.descend_to_leaf(state, &child, past, alpha.max(best), beta));
                if best >= beta {
                    break;
                }
            }
        }
        self.captures_end = outer_end;
        best
    }

    /// A search of depth 1. Most positions are at this depth, where the table and move ordering
    /// cost more than they save.
    fn last_ply<const MAIN: bool>(
        &mut self,
        state: &State,
        past: Past,
        mut moves: MoveSet,
        alpha: Score,
        beta: Score,
    ) -> Score {
        let captures = state.capturing(&self.rules, moves);
        let (mut best, mut best_pit) = (-INFINITE, 0);
        while let Some(pit) = (moves & captures).or_if_empty(moves).next() {
            moves = moves - MoveSet::only(pit);
            let child = state.play(&self.rules, pit);
            let past = self.history.past_of_child(&self.rules, state, past, &child);
            let score = self.descend_to_leaf(state, &child, past, alpha.max(best), beta);
            if score > best {
                (best, best_pit) = (score, pit);
            }
            if score >= beta {
                break;
            }
        }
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
        depth: i32,
        alpha: Score,
        beta: Score,
    ) -> Score {
        let key = (depth >= STORED_DEPTH).then(|| self.key(state, past));
        let entry = key.and_then(|key| self.table.find(key));
        // An entry may come from another depth or history, so a plain search takes only its move.
        if self.selective
            && !MAIN
            && let Some(score) = self.recall(entry, depth, alpha, beta)
        {
            return score;
        }
        if depth > STORED_DEPTH && self.table.is_large() {
            let later = Past { plies: past.plies + 1, quiet: past.quiet + 1, ..past };
            legal.for_each(|pit| {
                self.table.prefetch(self.key(&state.play(&self.rules, pit), later))
            });
        }
        let captures = state.capturing(&self.rules, legal);
        let mut first = entry.map(|entry| entry.pit()).filter(|&pit| legal.contains(pit));
        let (count, repetitions) = (legal.len(), self.repetitions);
        let next_depth = depth - i32::from(!self.selective || count > 1);
        let (mut untried, mut best, mut best_pit) = (legal, -INFINITE, 0);
        self.history.push(state, past);
        for tried in 0..count {
            let pit =
                first.take().unwrap_or_else(|| self.move_history.best(state, untried, captures));
            untried = untried - MoveSet::only(pit);
            let (child, floor) = (&state.play(&self.rules, pit), alpha.max(best));
            let depths = (next_depth, next_depth);
            let score = self.try_move::<MAIN>(state, child, pit, tried == 0, depths, (floor, beta));
            if score > best {
                (best, best_pit) = (score, pit);
            }
            self.move_history.credit(state, pit, if score >= beta { depth } else { -depth });
            if best >= beta || self.stopped {
                break;
            }
        }
        self.history.pop();
        self.remember(key, depth, (best, best_pit), (alpha, beta), repetitions);
        best
    }

    /// Stores a finished search, which began when so many repetitions had been met.
    #[inline(always)]
    pub(super) fn remember(
        &mut self,
        key: Option<u64>,
        depth: i32,
        (score, pit): (Score, u8),
        window: (Score, Score),
        repetitions: u64,
    ) {
        if let Some(key) = key.filter(|_| !self.stopped) {
            self.table.store(key, depth, pit, score, window, self.repetitions > repetitions);
        }
    }

    /// Tests a move at the reduced depth and then at the full one, for as long as it beats `floor`.
    #[inline(always)]
    pub(super) fn try_move<const MAIN: bool>(
        &mut self,
        state: &State,
        child: &State,
        pit: u8,
        is_first: bool,
        (reduced, depth): (i32, i32),
        (floor, beta): (Score, Score),
    ) -> Score {
        let mut score = floor + 1;
        if reduced < depth {
            score = self.descend::<false>(state, child, reduced, floor, floor + 1);
        }
        if score > floor && !(is_first && MAIN) {
            score = self.descend::<false>(state, child, depth, floor, floor + 1);
        }
        if MAIN && score > floor && (is_first || score < beta) {
            score = self.descend::<true>(state, child, depth, floor, beta);
            if score > floor {
                let ply = self.ply() - 1;
                self.lines.swap(ply, ply + 1);
                self.lines[ply].push(pit);
            }
        }
        score
    }

    /// The entry's score, if it answers this search.
    #[inline(always)]
    pub(super) fn recall(
        &mut self,
        entry: Option<Entry>,
        depth: i32,
        alpha: Score,
        beta: Score,
    ) -> Option<Score> {
        let (score, repeats) = (entry?.answer(depth, alpha, beta)?, entry?.saw_repetition());
        self.reached_horizon = true;
        self.doubtful |= repeats && is_decisive(score);
        Some(score)
    }

    /// Where the rules count plies, the count is part of the position.
    #[inline(always)]
    pub(super) fn key(&self, state: &State, past: Past) -> u64 {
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
    fn out_of_budget(&mut self) -> bool {
        self.stopped |= self.nodes >= self.node_limit
            || self.signal.stopped()
            || self.deadline.is_some_and(|deadline| Instant::now() >= deadline);
        let next = self.node_limit.min(self.nodes + self.check_interval);
        self.next_check = if self.stopped { 0 } else { next };
        self.stopped
    }
}
