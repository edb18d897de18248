//! Proving whether a move reaches a target, by a search to the end of the game or to the table.
//!
//! Every thread searches the same tree, and puts off a later move that another thread is busy with.
//! That is Jean-Christophe Weill's ABDADA.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use rayon::prelude::*;

use super::proofs::{Key, Proofs};
use crate::game::board::{Board, MoveSet, Row};
use crate::game::state::Status;
use crate::rules::MAX_PITS;
use crate::runtime::Signal;
use crate::tablebase::index::index_of;
use crate::tablebase::{Bounds, Tablebase, UNREAD, ending_value};
use crate::{Error, Result, Rules};

const POSITIONS_BETWEEN_CHECKS: u64 = 256;
/// Threads keep out of each other's way on boards with this many seeds more than the table has.
const SEEDS_TO_SHARE: u8 = 4;

/// A board's bounds without any search, and its legal moves.
#[inline(always)]
pub(super) fn at_a_glance(rules: &Rules, board: Board) -> (Bounds, MoveSet) {
    match board.status(rules) {
        Status::Over(reason) => {
            (Bounds::exactly(ending_value(rules, board, reason)), MoveSet::EMPTY)
        }
        Status::Ongoing(legal) => {
            let seeds = board.seeds() as i8;
            (Bounds { low: -seeds, high: seeds }, legal)
        }
    }
}

/// A move, and what is known of the board that it leads to.
#[derive(Clone, Copy, Default)]
pub(super) struct Successor {
    pub pit: u8,
    board: Board,
    legal: MoveSet,
    /// For whoever moves next.
    bounds: Bounds,
    /// The seeds that the move gains, less those that it forfeits.
    net: i8,
    again: bool,
    index: usize,
    key: Key,
}

impl Successor {
    #[inline(always)]
    pub fn new(rules: &Rules, board: Board, pit: u8) -> Self {
        let played = board.play_inline(rules, UNREAD, pit);
        let (board, net) = (played.board, played.gain as i8 - played.forfeited as i8);
        let (bounds, legal) = at_a_glance(rules, board);
        Self { pit, board, legal, bounds, net, again: played.again, ..Self::default() }
    }

    /// For the player who makes the move.
    #[inline(always)]
    pub fn worth(&self) -> Bounds {
        self.bounds.before_move(self.net, self.again)
    }

    pub fn is_known(&self) -> bool {
        self.bounds.low == self.bounds.high
    }

    #[inline(always)]
    fn settles(&self, target: i32) -> bool {
        let Bounds { low, high } = self.worth();
        (i32::from(low) >= target) | (i32::from(high) < target)
    }

    #[inline(always)]
    fn learn(&mut self, Bounds { low, high }: Bounds) {
        self.bounds = Bounds { low: self.bounds.low.max(low), high: self.bounds.high.min(high) };
    }

    /// The best move to try is the one with the shortest proof: it empties the board quickly, and
    /// leaves the opponent few choices. The weights were tuned on Kalah, by positions searched.
    #[inline(always)]
    fn merit(&self, pits: u8, lifted: u8) -> i32 {
        let to_store = Row::from_pits((1..=pits).rev());
        let options = |row: Row| {
            let misses_store = Row(row.0 ^ to_store.0).above(Row(0));
            4 * row.above(Row(0)).len() as i32 - 3 * misses_store.len() as i32
        };
        let lead = options(self.board.own) - options(self.board.other);
        let net = i32::from(self.net);
        let turn = if self.again { 280 + lead } else { -lead - 8 * i32::from(net > 0) };
        turn + 16 * net + 2 * i32::from(self.pit) - i32::from(lifted)
    }
}

/// What the threads of one test share.
pub(super) struct Shared<'a> {
    table: &'a Tablebase,
    proofs: &'a Proofs,
    signal: &'a Signal,
    budget: u64,
    searched: AtomicU64,
    answered: AtomicBool,
}

impl<'a> Shared<'a> {
    pub fn new(table: &'a Tablebase, proofs: &'a Proofs, budget: u64, signal: &'a Signal) -> Self {
        Self { table, proofs, signal, budget, searched: 0.into(), answered: false.into() }
    }

    /// Moves one of the move's bounds past `target`, unless the budget runs out first. Returns the
    /// positions searched.
    pub fn test(&self, next: &mut Successor, target: i32) -> Result<u64> {
        let search = |_| {
            let (mut prover, mut next) = (Prover { shared: self, searched: 0, fault: None }, *next);
            prover.locate(&mut next);
            prover.look_up(&mut next);
            if prover.prove(&mut next, target).is_some() {
                self.answered.store(true, Relaxed);
            }
            self.count(prover.searched % POSITIONS_BETWEEN_CHECKS);
            prover.fault.map_or(Ok(next.bounds), Err)
        };
        let threads = (0..rayon::current_num_threads()).into_par_iter().with_max_len(1);
        threads.map(search).collect::<Result<Vec<_>>>()?.into_iter().for_each(|it| next.learn(it));
        self.signal.check().map(|()| self.searched.load(Relaxed))
    }

    /// Counts positions, and says whether to go on.
    fn count(&self, positions: u64) -> bool {
        self.signal.advance(positions as usize);
        self.searched.fetch_add(positions, Relaxed) < self.budget
            && !self.answered.load(Relaxed)
            && !self.signal.stopped()
    }
}

/// One thread's search.
struct Prover<'a> {
    shared: &'a Shared<'a>,
    searched: u64,
    /// The table turned out to be damaged.
    fault: Option<Error>,
}

impl Prover<'_> {
    /// Works out where the board is kept, and starts to load it.
    #[inline(always)]
    fn locate(&self, next: &mut Successor) {
        let (pits, seeds) = (self.shared.table.rules.row_len(), next.board.seeds());
        next.index = index_of(pits, next.board);
        match self.shared.table.levels.get(usize::from(seeds)) {
            Some(level) => level.values.prefetch(next.index),
            None => {
                next.key = Key::new(pits, seeds, next.index);
                self.shared.proofs.prefetch(next.key);
            }
        }
    }

    #[inline(always)]
    fn look_up(&mut self, next: &mut Successor) {
        match self.shared.table.levels.get(usize::from(next.board.seeds())) {
            Some(level) => match level.values.get(next.index) {
                Ok(entry) => next.bounds = level.coding.decode(entry),
                Err(fault) => {
                    self.fault = Some(fault);
                    self.shared.answered.store(true, Relaxed);
                }
            },
            None => self.shared.proofs.find(next.key).into_iter().for_each(|it| next.learn(it)),
        }
    }

    /// Searches until the move's bounds settle `target`. `None` if the search was stopped.
    fn prove(&mut self, next: &mut Successor, target: i32) -> Option<()> {
        if next.settles(target) {
            return Some(());
        }
        let (before, net) = (self.searched, i32::from(next.net));
        self.searched += 1;
        if self.searched.is_multiple_of(POSITIONS_BETWEEN_CHECKS) {
            self.shared.count(POSITIONS_BETWEEN_CHECKS).then_some(())?;
        }
        let target = if next.again { target - net } else { net - target + 1 };
        let proved = self.try_moves(next.board, next.legal, target)?;
        next.learn(proved);
        self.shared.proofs.store(next.key, next.bounds, self.searched - before);
        Some(())
    }

    /// Bounds of a board that settle `target`.
    #[inline(always)]
    fn try_moves(&mut self, board: Board, legal: MoveSet, target: i32) -> Option<Bounds> {
        let Shared { table, proofs, .. } = *self.shared;
        let (mut moves, mut high) = ([Successor::default(); MAX_PITS], i8::MIN);
        let mut reaches = |next: &Successor| {
            let worth = next.worth();
            high = high.max(worth.high);
            (i32::from(worth.low) >= target).then_some(Bounds { low: worth.low, high: i8::MAX })
        };
        let mut unsettled = MoveSet::EMPTY;
        for pit in legal {
            let next = &mut moves[usize::from(pit)];
            *next = Successor::new(&table.rules, board, pit);
            if !next.settles(target) {
                unsettled.0 |= 1 << pit;
            } else if let Some(proved) = reaches(next) {
                return Some(proved);
            }
        }
        // The look-ups of all the moves wait for memory together, and one may settle the board.
        unsettled.for_each(|pit| self.locate(&mut moves[usize::from(pit)]));
        let (mut order, mut open) = ([0; 2 * MAX_PITS], 0);
        for pit in unsettled {
            let next = &mut moves[usize::from(pit)];
            self.look_up(next);
            if !next.settles(target) {
                order[open] =
                    next.merit(table.rules.pits, board.own.pit(pit)) << 3 | i32::from(pit);
                open += 1;
            } else if let Some(proved) = reaches(next) {
                return Some(proved);
            }
        }
        order[..open].sort_unstable_by(|a, b| b.cmp(a));
        let (is_shared, first_tries) = (board.seeds() >= table.max_seeds() + SEEDS_TO_SHARE, open);
        for turn in 0..2 * MAX_PITS {
            if turn == open {
                break;
            }
            let next = &mut moves[order[turn] as usize % MAX_PITS];
            if is_shared && (1..first_tries).contains(&turn) && proofs.is_busy(next.key) {
                (order[open], open) = (order[turn], open + 1);
                continue;
            }
            let is_marked = is_shared && turn > 0;
            if turn > 0 {
                self.look_up(next);
            }
            if is_marked {
                proofs.set_busy(next.key, true);
            }
            let finished = self.prove(next, target);
            if is_marked {
                proofs.set_busy(next.key, false);
            }
            finished?;
            if let Some(proved) = reaches(next) {
                return Some(proved);
            }
        }
        Some(Bounds { low: i8::MIN, high })
    }
}
