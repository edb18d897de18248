//! Retrograde analysis of one seed count, given all the smaller ones.
//!
//! A capture or an ending has a known value, so only quiet moves link the boards. A target falls
//! from the seed count downwards. At each target a board is *won* once its mover can force that
//! much, and *lost* once the opponent can; the first target that wins a board is its `low`, and
//! the first that loses it is minus its `high`. Both spread backwards in waves along quiet moves,
//! so each board's predecessors are visited once for each bound, however many targets there are.
//! A move into a lost board wins, and one into a won board loses, unless it earns another move.
//!
//! Where endless play is worth 0, the targets stop at 1: no board is then both won and lost, and
//! one cell holds both bounds. Otherwise [`Solver::hold_cycles`] adds what endless play can force.
//! Rules without cycles need none of this: [`Solver::look_ahead`] follows the quiet moves forwards.

use std::sync::atomic::{AtomicU8, AtomicU16, AtomicUsize, Ordering::Relaxed};

use rayon::prelude::*;

use super::board_set::{BoardSet, Sifted};
use super::index::{Boards, index_of};
use super::unsow::Sowings;
use super::{Bounds, Tablebase, UNREAD, ending_value, has_exact_values};
use crate::game::board::{Board, MoveSet, Played};
use crate::game::state::Status;
use crate::runtime::Signal;
use crate::runtime::memory::Need;
use crate::{Reason, Result, Rules};

const BOARDS_PER_TASK: usize = 4096;
/// Few enough that their predecessors' cells stay in the nearest cache between two passes.
const BOARDS_PER_BATCH: usize = 64;

/// One bound of one board while it is being worked out.
#[derive(Clone, Copy)]
struct Cell {
    /// The best capture or ending, until a target wins or loses the board.
    value: i8,
    /// The quiet moves. A `high` cell drops those that lead to a won board.
    quiet: MoveSet,
}

impl Cell {
    #[inline(always)]
    fn from_bits(bits: u16) -> Self {
        Self { value: bits as i8, quiet: MoveSet((bits >> 8) as u8) }
    }

    #[inline(always)]
    fn read(slot: &AtomicU16) -> Self {
        Self::from_bits(slot.load(Relaxed))
    }

    #[inline(always)]
    fn write(self, slot: &AtomicU16) {
        slot.store(u16::from(self.quiet.0) << 8 | u16::from(self.value as u8), Relaxed);
    }

    #[inline(always)]
    fn is_lost(self, target: i8) -> bool {
        self.quiet.is_empty() & (self.value <= -target)
    }
}

pub(super) struct Solver<'a> {
    smaller: &'a Tablebase,
    rules: &'a Rules,
    signal: &'a Signal,
    boards: Boards,
    sowings: Sowings,
    low: Vec<AtomicU16>,
    /// `None` where `low` holds both bounds.
    high: Option<Vec<AtomicU16>>,
    /// For each board, the quiet moves that bring its `low` nearer. `None` unless playable.
    progress: Option<Vec<AtomicU8>>,
    /// The boards whose predecessors have yet to hear that they are won, or lost.
    won: BoardSet,
    lost: BoardSet,
    /// Likewise, for predecessors whose mover moves again. `None` if no quiet move allows that.
    again: Option<[BoardSet; 2]>,
    reported: AtomicUsize,
}

impl<'a> Solver<'a> {
    /// Bytes of working memory for each board.
    pub fn bytes_per_board(rules: &Rules, playable: bool) -> f64 {
        let sets = if rules.properties.players_alternate { 0.25 } else { 0.5 };
        sets + if has_exact_values(rules) { 2.0 } else { 4.0 } + f64::from(u8::from(playable))
    }

    /// `smaller` must hold every seed count below `seeds`.
    pub fn solve(
        smaller: &'a Tablebase,
        seeds: u8,
        playable: bool,
        need: &Need,
        signal: &'a Signal,
    ) -> Result<Self> {
        let rules = &smaller.rules;
        let boards = Boards::new(rules.row_len(), seeds);
        let len = boards.len;
        let set = || need.zeroed(BoardSet::words_for(len), signal).map(|w| BoardSet::new(len, w));
        let solver = Self {
            smaller,
            rules,
            signal,
            boards,
            sowings: Sowings::new(rules, seeds),
            low: need.zeroed(len, signal)?,
            high: (!smaller.is_exact()).then(|| need.zeroed(len, signal)).transpose()?,
            progress: playable.then(|| need.zeroed(len, signal)).transpose()?,
            won: set()?,
            lost: set()?,
            again: if rules.properties.players_alternate { None } else { Some([set()?, set()?]) },
            reported: AtomicUsize::new(0),
        };
        solver.value_captures()?;
        let seeds = seeds as i8;
        if !rules.properties.has_cycles() {
            solver.each_board(|board, index| Ok(_ = solver.look_ahead(board, index)))?;
        } else if smaller.is_exact() {
            (1..=seeds).rev().try_for_each(|target| solver.reach(target))?;
        } else {
            // Every seed goes to someone, so margins have the parity of the seed count.
            for target in (1 - seeds..=seeds).rev().step_by(2) {
                solver.reach(target)?;
                while solver.hold_cycles(target)? {
                    solver.spread(target)?;
                }
            }
        }
        solver.report(len - solver.reported.load(Relaxed));
        Ok(solver)
    }

    #[inline]
    pub fn bounds(&self, index: usize) -> Bounds {
        let (low, high) = (Cell::read(&self.low[index]), Cell::read(&self.high()[index]));
        // A board with quiet moves left was lost at no target.
        let ceiling = if self.high.is_some() { self.boards.seeds as i8 } else { high.value.max(0) };
        let high = if high.quiet.is_empty() { high.value } else { ceiling };
        Bounds { low: if self.high.is_some() { low.value } else { high }, high }
    }

    pub fn progress(&self) -> Option<&[AtomicU8]> {
        self.progress.as_deref()
    }

    #[inline(always)]
    fn high(&self) -> &[AtomicU16] {
        self.high.as_ref().unwrap_or(&self.low)
    }

    /// Moves the progress bar, whose unit is a board.
    fn report(&self, boards: usize) {
        self.reported.fetch_add(boards, Relaxed);
        self.signal.advance(boards);
    }

    /// The board that a quiet move leads to, and whether the same player is to move there.
    #[inline(always)]
    fn successor(&self, board: Board, pit: u8) -> (usize, bool) {
        let played = board.play(self.rules, UNREAD, pit);
        (index_of(self.boards.pits, played.board), played.again)
    }

    fn each_board(&self, visit: impl Fn(Board, usize) -> Result<()> + Sync) -> Result<()> {
        let tasks = (0..self.boards.len).into_par_iter().step_by(BOARDS_PER_TASK);
        // Boards differ in cost, and a long run of tasks cannot be shared once it has begun.
        tasks.with_max_len(1).try_for_each(|first| {
            let mut cursor = self.boards.cursor();
            let mut indices = first..self.boards.len.min(first + BOARDS_PER_TASK);
            self.report(indices.len() / 4);
            indices.try_for_each(|index| visit(cursor.at(index), index))?;
            self.signal.check()
        })
    }

    fn value_captures(&self) -> Result<()> {
        let (high, worst) = (self.high(), -(self.boards.seeds as i8));
        self.each_board(|board, index| {
            let (mut best, mut quiet) = (Bounds::exactly(worst), MoveSet::EMPTY);
            let status = board.status(self.rules);
            for pit in status.legal() {
                let played = board.play_inline(self.rules, UNREAD, pit);
                if played.is_quiet() {
                    quiet.0 |= 1 << pit;
                } else {
                    let Bounds { low, high } = self.smaller.value_of(played)?;
                    best = Bounds { low: best.low.max(low), high: best.high.max(high) };
                }
            }
            if let Status::Over(reason) = status {
                best = Bounds::exactly(ending_value(self.rules, board, reason));
            }
            Cell { value: best.low, quiet }.write(&self.low[index]);
            Cell { value: best.high, quiet }.write(&high[index]);
            Ok(())
        })
    }

    /// A board's value, where no line of quiet moves returns to it. Two threads that reach the same
    /// board write the same value.
    fn look_ahead(&self, board: Board, index: usize) -> i8 {
        let Cell { mut value, quiet } = Cell::read(&self.low[index]);
        for pit in quiet {
            let Played { board: next, again, .. } = board.play_inline(self.rules, UNREAD, pit);
            let at = index_of(self.boards.pits, next);
            let cell = Cell::read(&self.low[at]);
            let reply = if cell.quiet.is_empty() { cell.value } else { self.look_ahead(next, at) };
            value = value.max(if again { reply } else { -reply });
        }
        Cell { value, quiet: MoveSet::EMPTY }.write(&self.low[index]);
        value
    }

    /// Wins and loses all that captures and endings decide at this target.
    fn reach(&self, target: i8) -> Result<()> {
        let (low, high) = (&self.low[..], self.high());
        let just_lost = |cell: Cell| cell.quiet.is_empty() & (cell.value == -target);
        self.won.fill(self.signal, || move |index| Cell::read(&low[index]).value == target)?;
        self.lost.fill(self.signal, || move |index| just_lost(Cell::read(&high[index])))?;
        self.spread(target)
    }

    /// Empties `won` and `lost`. Each pass reads one set and fills another, so no result depends on
    /// the threads' timing.
    fn spread(&self, target: i8) -> Result<()> {
        loop {
            if let Some([won, _]) = &self.again {
                self.copy(&self.won, won)?;
            }
            self.drop_moves::<false>(&self.won, target)?;
            if let Some([_, lost]) = &self.again {
                self.copy(&self.lost, lost)?;
            }
            let mut told = self.win_by_moves::<false>(&self.lost, target)?;
            if let Some([won, lost]) = &self.again {
                told += self.win_by_moves::<true>(won, target)?;
                // Progress is noted first: only the boards lost so far can have won these.
                self.note_progress(target, false)?;
                self.drop_moves::<true>(lost, target)?;
            } else if told > 0 {
                self.note_progress(target, false)?;
            }
            if told == 0 {
                return Ok(());
            }
        }
    }

    fn copy(&self, from: &BoardSet, to: &BoardSet) -> Result<Sifted> {
        from.sift(self.signal, |members| members.iter().for_each(|&index| to.insert(index)))
    }

    /// Drops the moves into `news`, which are bad for their player, and loses the boards that are
    /// left with nothing better.
    fn drop_moves<const AGAIN: bool>(&self, news: &BoardSet, target: i8) -> Result<usize> {
        let high = self.high();
        self.tell_predecessors::<AGAIN>(news, high, i8::MAX, |index, pit| {
            let before = Cell::from_bits(high[index].fetch_sub(0x100 << pit, Relaxed));
            if before.quiet == MoveSet::only(pit) && before.value <= -target {
                self.lose(index, target);
                self.lost.insert(index);
            }
        })
    }

    /// Wins the boards with a move into `news`.
    fn win_by_moves<const AGAIN: bool>(&self, news: &BoardSet, target: i8) -> Result<usize> {
        self.tell_predecessors::<AGAIN>(news, &self.low, target, |index, _| {
            self.win(index, target);
            self.won.insert(index);
        })
    }

    #[inline(always)]
    fn win(&self, index: usize, target: i8) {
        Cell { value: target, ..Cell::read(&self.low[index]) }.write(&self.low[index]);
    }

    #[inline(always)]
    fn lose(&self, index: usize, target: i8) {
        Cell { value: -target, quiet: MoveSet::EMPTY }.write(&self.high()[index]);
    }

    /// Empties `news`, and counts it. Visits each quiet move into it from a board whose cell still
    /// lists that move and holds less than `below`: the moves that earn another if `AGAIN`, and
    /// otherwise the rest.
    fn tell_predecessors<const AGAIN: bool>(
        &self,
        news: &BoardSet,
        cells: &[AtomicU16],
        below: i8,
        visit: impl Fn(usize, u8) + Sync,
    ) -> Result<usize> {
        let alternates = self.again.is_none();
        let sifted = news.sift(self.signal, |members| {
            let mut cursor = self.boards.cursor();
            let mut moves = Vec::with_capacity(8 * BOARDS_PER_BATCH);
            for batch in members.chunks(BOARDS_PER_BATCH) {
                moves.clear();
                for &index in batch {
                    let after = cursor.at(index);
                    self.sowings.undo(if AGAIN { after } else { after.turned() }, |before, pit| {
                        if alternates || before.play(self.rules, UNREAD, pit).again == AGAIN {
                            moves.push((index_of(self.boards.pits, before), pit));
                        }
                    });
                }
                // The moves are filtered without a branch, so that the cells' cache misses overlap.
                let mut kept = 0;
                for at in 0..moves.len() {
                    let (index, pit) = moves[at];
                    let cell = Cell::read(&cells[index]);
                    moves[kept] = (index, pit);
                    kept += usize::from(cell.quiet.0 >> pit & u8::from(cell.value < below));
                }
                moves[..kept].iter().for_each(|&(index, pit)| visit(index, pit));
            }
            members.clear();
        })?;
        if !AGAIN {
            self.report(3 * sifted.met / if self.high.is_some() { 8 } else { 4 });
        }
        Ok(sifted.met)
    }

    /// Records, for the boards just won, the moves to boards that were decided in their favour
    /// earlier. Play that keeps to them never returns to a later wave, so it repeats only among
    /// boards that were `held` together.
    fn note_progress(&self, target: i8, held: bool) -> Result<()> {
        let Some(progress) = &self.progress else { return Ok(()) };
        let note = |members: &mut Vec<usize>| {
            let mut cursor = self.boards.cursor();
            for &index in members.iter() {
                let (board, quiet) = (cursor.at(index), Cell::read(&self.low[index]).quiet);
                let advances = |pit| match self.successor(board, pit) {
                    (next, false) => Cell::read(&self.high()[next]).is_lost(target),
                    (next, true) => {
                        Cell::read(&self.low[next]).value >= target
                            && (held || !self.won.contains(next))
                    }
                };
                progress[index].store(quiet.keep(advances).0, Relaxed);
            }
        };
        self.won.sift(self.signal, note).map(drop)
    }

    /// Wins and loses the boards from which a player can keep their row at least `target` ahead
    /// for ever, unless the opponent prefers a move that is lost already. Says if there were any.
    fn hold_cycles(&self, target: i8) -> Result<bool> {
        let (low, high) = (&self.low[..], self.high());
        let lead = |board: Board| ending_value(self.rules, board, Reason::Repetition);
        // Whether a move from one of these sets keeps the play within them.
        let stays = |board, pit, ours: &BoardSet, theirs: &BoardSet| {
            let (next, again) = self.successor(board, pit);
            if again { ours } else { theirs }.contains(next)
        };
        self.won.fill(self.signal, || {
            let mut cursor = self.boards.cursor();
            move |index| {
                (Cell::read(&low[index]).value < target) & (lead(cursor.at(index)) >= target)
            }
        })?;
        self.lost.fill(self.signal, || {
            let mut cursor = self.boards.cursor();
            move |index| {
                let cell = Cell::read(&high[index]);
                let open = !cell.quiet.is_empty() & (cell.value <= -target);
                open & (lead(cursor.at(index)) <= -target)
            }
        })?;
        loop {
            let theirs = self.lost.sift(self.signal, |members| {
                let mut cursor = self.boards.cursor();
                members.retain(|&index| {
                    let (board, mut quiet) = (cursor.at(index), Cell::read(&high[index]).quiet);
                    quiet.all(|pit| stays(board, pit, &self.lost, &self.won))
                });
            })?;
            let ours = self.won.sift(self.signal, |members| {
                let mut cursor = self.boards.cursor();
                members.retain(|&index| {
                    let (board, mut quiet) = (cursor.at(index), Cell::read(&low[index]).quiet);
                    quiet.any(|pit| stays(board, pit, &self.won, &self.lost))
                });
            })?;
            if theirs.met == 0 && ours.met == 0 {
                return Ok(false);
            }
            if ours.left == ours.met && theirs.left == theirs.met {
                break;
            }
        }
        self.lost.sift(self.signal, |held| held.iter().for_each(|&at| self.lose(at, target)))?;
        self.won.sift(self.signal, |held| held.iter().for_each(|&at| self.win(at, target)))?;
        self.note_progress(target, true)?;
        Ok(true)
    }
}
