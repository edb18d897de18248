//! The recursive part of alpha-beta.

use std::time::Instant;

use super::AlphaBeta;
use super::network::Network;
use super::score::{self, INFINITE, SEED, Score, is_decisive};
use super::table::Table;
use crate::agent::Turn;
use crate::board::MoveSet;
use crate::history::History;
use crate::lanes::Instructions;
use crate::parallel::Signal;
use crate::rules::MAX_PITS;
use crate::state::{Past, State};
use crate::{Result, Rules};

pub(super) const DEEPEST: u32 = 100;
/// No extension makes a line longer than this.
const LONGEST_LINE: usize = 128;
const NODES_BETWEEN_CHECKS: u64 = 2048;

pub(super) struct Search<'a> {
    rules: Rules,
    selective: bool,
    network: Option<&'a Network>,
    instructions: Option<Instructions>,
    table: &'a mut Table,
    /// The game's positions, then those of the line being searched.
    history: History,
    root_ply: usize,
    /// The best line from each ply on, newest move first.
    lines: Vec<Vec<u8>>,
    /// How well each quiet move has done: by player, pit and seeds lifted.
    merits: [[[i16; 16]; MAX_PITS]; 2],
    signal: &'a Signal,
    node_limit: u64,
    deadline: Option<Instant>,
    next_check: u64,
    pub nodes: u64,
    /// The budget has run out, and the scores since then mean nothing.
    pub stopped: bool,
    /// Some line was cut short, so a deeper search may say more.
    pub reached_horizon: bool,
}

impl<'a> Search<'a> {
    /// A search that nothing stops until [`Self::limit`] is called.
    pub fn new(
        settings: &AlphaBeta,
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
            table,
            history: turn.history.clone(),
            root_ply: turn.history.len(),
            lines: vec![Vec::new(); LONGEST_LINE + 2],
            merits: [[[0; 16]; MAX_PITS]; 2],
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
        match state.standing(&self.rules, past) {
            Err(reason) => score::finished(&self.rules, state, reason),
            Ok(legal) if depth > 0 && self.ply() < LONGEST_LINE => {
                self.expand::<MAIN>(state, past, legal, depth, alpha, beta)
            }
            Ok(legal) => {
                let estimate = self.estimate(state);
                if !self.selective || self.network.is_some() || estimate >= beta {
                    return estimate;
                }
                self.follow_captures(state, legal, estimate, alpha, beta)
            }
        }
    }

    #[inline(always)]
    fn estimate(&mut self, state: &State) -> Score {
        self.reached_horizon = true;
        let board = self.network.map_or(0, |network| network.judge(self.instructions, state.board));
        score::estimated(&self.rules, state, board)
    }

    /// A count of seeds misleads in the middle of an exchange, so the exchange is played out.
    fn follow_captures(
        &mut self,
        state: &State,
        legal: MoveSet,
        mut best: Score,
        alpha: Score,
        beta: Score,
    ) -> Score {
        for pit in legal {
            let child = state.play(&self.rules, pit);
            if gain(state, &child) > 0 {
                self.history.push(state);
                best = best.max(self.descend::<false>(state, &child, 0, alpha.max(best), beta));
                self.history.pop();
                if best >= beta {
                    break;
                }
            }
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
        if self.nodes >= self.next_check && self.out_of_budget() {
            return 0;
        }
        let key = self.key(state, past);
        let entry = if depth > 1 { self.table.find(key) } else { None };
        if self.selective && !MAIN {
            // An entry may come from another depth or another history, so a plain search takes
            // only its move.
            if let Some(score) = entry.and_then(|entry| entry.answer(depth, alpha, beta)) {
                self.reached_horizon = true;
                return score;
            }
            if self.network.is_some() && depth <= 8 && !is_decisive(beta) {
                let estimate = self.estimate(state);
                if estimate - (SEED + SEED / 2 * depth) >= beta {
                    return estimate;
                }
            }
        }

        let mut children = [*state; MAX_PITS];
        let mut ranks = [i32::MIN; MAX_PITS];
        for pit in legal.map(usize::from) {
            children[pit] = state.play(&self.rules, pit as u8);
            let merit = i32::from(*self.merit(state, pit));
            ranks[pit] = (gain(state, &children[pit]) << 20) + (merit << 3) + pit as i32;
        }
        if let Some(pit) = entry.map(|entry| entry.pit()).filter(|&pit| legal.contains(pit)) {
            ranks[usize::from(pit)] = 1 << 30 | i32::from(pit);
        }

        let (ply, count) = (self.ply(), legal.len());
        let next_depth = depth - i32::from(!self.selective || count > 1);
        let (mut best, mut best_pit) = (-INFINITE, 0);
        self.history.push(state);
        for tried in 0..count {
            let pit = (ranks.into_iter().fold(i32::MIN, i32::max) & 7) as usize;
            ranks[pit] = i32::MIN;
            let (child, floor) = (&children[pit], alpha.max(best));
            let mut score = floor + 1;
            if tried > 0
                && self.selective
                && self.network.is_some()
                && depth >= 3
                && gain(state, child) == 0
            {
                let reduction = 1 + i32::from(tried > 2 && depth >= 6);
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
                    self.lines[ply].push(pit as u8);
                }
            }
            if score > best {
                (best, best_pit) = (score, pit as u8);
            }
            self.credit(state, pit, if score >= beta { depth } else { -depth });
            if best >= beta || self.stopped {
                break;
            }
        }
        self.history.pop();
        if depth > 1 && !self.stopped {
            self.table.store(key, depth, best_pit, best, (alpha, beta));
        }
        best
    }

    #[inline(always)]
    fn merit(&mut self, state: &State, pit: usize) -> &mut i16 {
        let seeds = usize::from(state.board.own.pit(pit as u8)).min(15);
        &mut self.merits[state.player as usize][pit % MAX_PITS][seeds]
    }

    /// Old credit fades, which also keeps a merit within 16 bits.
    #[inline(always)]
    fn credit(&mut self, state: &State, pit: usize, depth: i32) {
        let (merit, bonus) = (self.merit(state, pit), 32 * depth.clamp(-16, 16));
        *merit += (bonus - i32::from(*merit) * bonus.abs() / 8192) as i16;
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
    fn out_of_budget(&mut self) -> bool {
        self.stopped |= self.nodes >= self.node_limit
            || self.signal.stopped()
            || self.deadline.is_some_and(|deadline| Instant::now() >= deadline);
        let next = self.node_limit.min(self.nodes + NODES_BETWEEN_CHECKS);
        self.next_check = if self.stopped { 0 } else { next };
        self.stopped
    }
}

/// The seeds that the mover of `parent` captured on the way to `child`.
#[inline(always)]
fn gain(parent: &State, child: &State) -> i32 {
    i32::from(child.won[usize::from(child.player != parent.player)] - parent.won[0])
}
