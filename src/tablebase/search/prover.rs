//! Proving whether a move reaches a target, by a search to the end of the game or to the table.
//!
//! Most of the time goes on waiting for memory. Where the mover needs less than half of the board,
//! the first move tried nearly always succeeds, and a look-up would wait alone. So proofs are kept
//! only for the other player's moves, which are all needed and can wait together.
//!
//! Every thread searches the same tree, and puts off a later move that another thread is busy with.
//! That is Jean-Christophe Weill's ABDADA.

use std::hint::select_unpredictable;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use arrayvec::ArrayVec;
use rayon::prelude::*;

use super::proofs::{Key, Proofs};
use crate::game::board::{Board, MoveSet, Played, Row};
use crate::game::state::Status;
use crate::rules::{MAX_PITS, MoveKind, Stores};
use crate::runtime::Signal;
use crate::simd::{Instructions, vectorized};
use crate::tablebase::index::index_of;
use crate::tablebase::{Bounds, Tablebase, UNREAD, ending_value};
use crate::{Error, Result, Rules};

const POSITIONS_BETWEEN_CHECKS: u64 = 256;
/// A board needs this many seeds more than the table has for its moves to be shared out.
const SEEDS_TO_SHARE: u8 = 4;
/// The merit of a move that another thread is busy with: below any other.
const PUT_OFF: i32 = -4000;
/// The rank of a move that needs no more search.
const TRIED: i16 = i16::MIN;

/// What it takes to reach the mover's store.
#[derive(Clone, Copy)]
pub(super) struct ToStore {
    /// For each pit, the seeds that end there.
    seeds: Row,
    /// 1 in each pit, if that earns another move.
    plays_again: Row,
}

impl ToStore {
    pub fn of(rules: &Rules) -> Self {
        let seeds = |distance| distance + u8::from(rules.handful(distance) < distance);
        let plays_again = (0..rules.pits).map(|_| u8::from(rules.stores == Stores::PlayAgain));
        Self {
            seeds: Row::from_pits((1..=rules.pits).rev().map(seeds)),
            plays_again: Row::from_pits(plays_again),
        }
    }

    /// 1 in each pit that earns another move.
    #[inline(always)]
    fn earning(self, own: Row) -> Row {
        Row(self.plays_again.0 & !Row(own.0 ^ self.seeds.0).ones_above(Row(0)).0)
    }

    /// The seeds that the mover can store in this turn, if any pit may be played: one for each pit
    /// that earns a move, taken from the last to the first, and then one for a pit that goes further.
    #[inline(always)]
    fn sure_gain(self, own: Row) -> i32 {
        i32::from(self.earning(own).seeds()) + i32::from(!own.ones_above(self.seeds).is_empty())
    }
}

/// A move, and what is known of it. The numbers are whole words: bytes that are stored one by one
/// and then loaded together stall the processor.
#[derive(Clone, Copy)]
pub(super) struct Successor {
    pub pit: u8,
    board: Board,
    legal: MoveSet,
    /// The bounds of the move for its player, with what it captures included.
    low: i32,
    high: i32,
    /// The seeds that the move gains, less those that it forfeits.
    net: i32,
    again: bool,
    index: usize,
    /// `None` until the board is located among the proofs. Without one, nothing is stored.
    key: Option<Key>,
}

impl Successor {
    #[inline(always)]
    pub fn new(rules: &Rules, to_store: ToStore, board: Board, pit: u8) -> Self {
        let Played { board, gain, forfeited, again } = board.play_inline(rules, UNREAD, pit);
        let (net, seeds) = (i32::from(gain) - i32::from(forfeited), i32::from(board.seeds()));
        let (low, high, status) = (net - seeds, net + seeds, board.status(rules));
        let legal = status.legal();
        let mut next = Self { pit, board, legal, low, high, net, again, index: 0, key: None };
        if let Status::Over(reason) = status {
            next.learn(Bounds::exactly(ending_value(rules, board, reason)));
        } else if rules.properties.move_kind == MoveKind::Kalah
            && rules.properties.plays_freely
            && !board.other.is_empty()
        {
            let low = 2 * to_store.sure_gain(board.own) - seeds;
            next.learn(Bounds { low: low as i8, high: seeds as i8 });
        }
        next
    }

    pub fn worth(&self) -> Bounds {
        Bounds { low: self.low as i8, high: self.high as i8 }
    }

    pub fn is_known(&self) -> bool {
        self.low == self.high
    }

    #[inline(always)]
    fn settles(&self, target: i32) -> bool {
        (self.low >= target) | (self.high < target)
    }

    /// Takes in bounds of the board that it leads to, which are for whoever moves there.
    #[inline(always)]
    fn learn(&mut self, Bounds { low, high }: Bounds) {
        let (low, high) = (i32::from(low), i32::from(high));
        let (low, high) = select_unpredictable(self.again, (low, high), (-high, -low));
        (self.low, self.high) = (self.low.max(self.net + low), self.high.min(self.net + high));
    }

    /// The bounds of the board that it leads to.
    #[inline(always)]
    fn bounds(&self) -> Bounds {
        let (low, high) = (self.low - self.net, self.high - self.net);
        let (low, high) = select_unpredictable(self.again, (low, high), (-high, -low));
        Bounds { low: low as i8, high: high as i8 }
    }

    /// The best move to try is the one with the shortest proof: it empties the board quickly, and
    /// leaves the opponent few choices. The weights were tuned on Kalah, by positions searched.
    #[inline(always)]
    fn merit(&self, to_store: Row, lifted: u8) -> i32 {
        let Board { own, other } =
            select_unpredictable(self.again, self.board, self.board.turned());
        let occupied = |row: Row| row.ones_above(Row(0)).0;
        let passes_store = |row: Row| row.ones_above(to_store).0;
        let misses_store = occupied(Row(own.0 ^ to_store.0));
        // Each pit's part is worked out in its own byte, from a base that keeps it positive.
        let good = Row::filled(13).0 + 4 * occupied(own) + 4 * passes_store(other);
        let bad = 6 * occupied(other) + 3 * misses_store + 4 * passes_store(own);
        let net = self.net;
        let turn = if self.again { 280 } else { -8 * i32::from(net > 0) };
        i32::from(Row(good - bad).seeds()) + turn + 16 * net + 2 * i32::from(self.pit)
            - i32::from(lifted)
    }
}

/// What the threads of one test share.
pub(super) struct Shared<'a> {
    table: &'a Tablebase,
    proofs: &'a Proofs,
    signal: &'a Signal,
    /// No vectors are used, but the processors that have them also have quicker shifts and masks.
    instructions: Option<Instructions>,
    budget: u64,
    searched: AtomicU64,
    answered: AtomicBool,
}

impl<'a> Shared<'a> {
    pub fn new(
        table: &'a Tablebase,
        proofs: &'a Proofs,
        budget: u64,
        signal: &'a Signal,
    ) -> Result<Self> {
        let instructions = Instructions::chosen()?.map(Instructions::narrow);
        let (searched, answered) = (0.into(), false.into());
        Ok(Self { table, proofs, signal, instructions, budget, searched, answered })
    }

    /// Moves one of the move's bounds past `target`, unless the budget runs out first. Returns the
    /// positions searched.
    pub fn test(&self, next: &mut Successor, target: i32) -> Result<u64> {
        let search = |_| {
            let (mut prover, mut next) = (Prover::new(self), *next);
            prover.locate(&mut next, true);
            prover.look_up(&mut next);
            if prover.prove(&mut next, target).is_some() {
                self.answered.store(true, Relaxed);
            }
            self.count(prover.searched % POSITIONS_BETWEEN_CHECKS);
            prover.fault.map_or(Ok(next.bounds()), Err)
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
    to_store: ToStore,
    /// Threads keep out of each other's way on boards with this many seeds or more.
    shared_from: u8,
    searched: u64,
    /// The table turned out to be damaged.
    fault: Option<Error>,
}

impl<'a> Prover<'a> {
    fn new(shared: &'a Shared<'a>) -> Self {
        let (rules, is_alone) = (&shared.table.rules, rayon::current_num_threads() == 1);
        Self {
            shared,
            to_store: ToStore::of(rules),
            shared_from: if is_alone { u8::MAX } else { shared.table.max_seeds() + SEEDS_TO_SHARE },
            searched: 0,
            fault: None,
        }
    }

    /// Works out where the board is kept, and starts to load it: in the table or else, if they are
    /// `worth_it`, among the proofs.
    #[inline(always)]
    fn locate(&self, next: &mut Successor, worth_it: bool) {
        let Shared { table, proofs, .. } = *self.shared;
        let (pits, seeds) = (table.rules.row_len(), next.board.seeds());
        if let Some(level) = table.levels.get(usize::from(seeds)) {
            next.index = index_of(pits, next.board);
            level.values.prefetch(next.index);
        } else if worth_it {
            proofs.prefetch(*next.key.insert(Key::new(pits, seeds, index_of(pits, next.board))));
        }
    }

    #[inline(always)]
    fn look_up(&mut self, next: &mut Successor) {
        match self.shared.table.levels.get(usize::from(next.board.seeds())) {
            Some(level) => match level.values.get(next.index) {
                Ok(entry) => next.learn(level.coding.decode(entry)),
                Err(fault) => {
                    self.fault = Some(fault);
                    self.shared.answered.store(true, Relaxed);
                }
            },
            None => {
                let proved = next.key.and_then(|key| self.shared.proofs.find(key));
                proved.into_iter().for_each(|bounds| next.learn(bounds));
            }
        }
    }

    /// Searches until the move's bounds settle `target`. `None` if the search was stopped.
    #[inline(always)]
    fn prove(&mut self, next: &mut Successor, target: i32) -> Option<()> {
        if next.settles(target) { Some(()) } else { self.search(next, target) }
    }

    fn search(&mut self, next: &mut Successor, target: i32) -> Option<()> {
        let (before, net) = (self.searched, next.net);
        self.searched += 1;
        if self.searched.is_multiple_of(POSITIONS_BETWEEN_CHECKS) {
            self.shared.count(POSITIONS_BETWEEN_CHECKS).then_some(())?;
        }
        let target = if next.again { target - net } else { net - target + 1 };
        let proved = vectorized(
            self.shared.instructions,
            #[inline(always)]
            || self.try_moves(next.board, next.legal, target),
        )?;
        next.learn(proved);
        if let Some(key) = next.key {
            self.shared.proofs.store(key, next.bounds(), self.searched - before);
        }
        Some(())
    }

    /// Bounds of a board that settle `target`.
    #[inline(always)]
    fn try_moves(&mut self, board: Board, mut legal: MoveSet, target: i32) -> Option<Bounds> {
        let (rules, is_likely, mut high) = (&self.shared.table.rules, target <= 0, i32::MIN);
        let proofs = self.shared.proofs;
        let mut reaches = |next: &Successor| {
            high = high.max(next.high);
            (next.low >= target).then_some(Bounds { low: next.low as i8, high: i8::MAX })
        };
        // The last pit that earns another move is tried before any other move is even made.
        let earning = legal & self.to_store.earning(board.own).above(Row(0));
        if let Some(pit) = earning.last_pit().filter(|_| is_likely) {
            let next = &mut Successor::new(rules, self.to_store, board, pit);
            self.locate(next, false);
            self.look_up(next);
            self.prove(next, target)?;
            if let Some(proved) = reaches(next) {
                return Some(proved);
            }
            legal = legal - MoveSet::only(pit);
        }
        let (mut moves, mut ranks) = (ArrayVec::<_, MAX_PITS>::new(), [TRIED; MAX_PITS]);
        let (mut best, mut is_shared) = (TRIED, false);
        for (at, pit) in legal.into_iter().enumerate() {
            moves.push(Successor::new(rules, self.to_store, board, pit));
            let next = &mut moves[at];
            if !next.settles(target) {
                if !is_likely {
                    // Where one seed refutes the move, finding it is quicker than a look-up.
                    self.locate(next, next.high - target >= 2);
                }
                ranks[at] = rank(next.merit(self.to_store.seeds, board.own.pit(pit)), at);
                best = best.max(ranks[at]);
            } else if let Some(proved) = reaches(next) {
                return Some(proved);
            }
        }
        while best != TRIED {
            let at = best as usize % MAX_PITS;
            let next = &mut moves[at];
            if is_likely {
                self.locate(next, is_shared);
            }
            let claim = next.key.filter(|_| is_shared);
            if best > rank(PUT_OFF, at) && claim.is_some_and(|key| proofs.is_busy(key)) {
                ranks[at] = rank(PUT_OFF, at);
            } else {
                ranks[at] = TRIED;
                self.look_up(next);
                claim.inspect(|&key| proofs.set_busy(key, true));
                let finished = self.prove(next, target);
                claim.inspect(|&key| proofs.set_busy(key, false));
                finished?;
                if let Some(proved) = reaches(next) {
                    return Some(proved);
                }
                // Every thread searches the first move, and only the later ones are shared out.
                is_shared = board.seeds() >= self.shared_from;
            }
            best = ranks.into_iter().fold(TRIED, i16::max);
        }
        Some(Bounds { low: i8::MIN, high: high as i8 })
    }
}

/// Orders moves by merit, and keeps each one's index in the lowest bits.
#[inline(always)]
fn rank(merit: i32, index: usize) -> i16 {
    (merit << 3) as i16 | index as i16
}
