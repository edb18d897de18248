//! Tables and arrays: many look-ups at once, and boards as observations.

use std::ops::Range;

use rayon::prelude::*;

use super::index::{board_at, board_count, index_of};
use super::{Bounds, Tablebase};
use crate::game::board::Board;
use crate::game::observations::{Observations, bad_row};
use crate::game::state::State;
use crate::runtime::Signal;
use crate::runtime::rng::GameKey;
use crate::{Player, Result};

const ROWS_PER_TASK: usize = 4096;
const ROWS_PER_BATCH: usize = 64;

/// The first failure in row order, so that an error does not depend on the threads.
fn first_failure(tasks: impl ParallelIterator<Item = Result<()>>) -> Result<()> {
    tasks.find_first(Result::is_err).unwrap_or(Ok(()))
}

impl Tablebase {
    #[inline(always)]
    fn covered_board(&self, rows: Observations, row: usize) -> Result<Board> {
        let board = rows.board(row)?;
        if board.seeds() > self.max_seeds() {
            let cause = self.too_many(board.seeds());
            return Err(bad_row(
                row,
                format_args!("{cause}; covers(obs) tells which rows it holds"),
            ));
        }
        Ok(board)
    }

    pub(crate) fn fill_covers(
        &self,
        rows: Observations,
        out: &mut [bool],
        signal: &Signal,
    ) -> Result<()> {
        first_failure(out.par_chunks_mut(ROWS_PER_TASK).enumerate().map(|(task, out)| {
            for (covered, row) in out.iter_mut().zip(task * ROWS_PER_TASK..) {
                *covered = rows.board(row)?.seeds() <= self.max_seeds();
            }
            signal.check()
        }))
    }

    pub(crate) fn fill_values(
        &self,
        rows: Observations,
        [low, high]: [&mut [i8]; 2],
        signal: &Signal,
    ) -> Result<()> {
        let tasks = low.par_chunks_mut(ROWS_PER_TASK).zip(high.par_chunks_mut(ROWS_PER_TASK));
        first_failure(tasks.enumerate().map(|(task, (low, high))| {
            let batches = low.chunks_mut(ROWS_PER_BATCH).zip(high.chunks_mut(ROWS_PER_BATCH));
            let mut places = Vec::with_capacity(ROWS_PER_BATCH);
            for ((low, high), first) in
                batches.zip((task * ROWS_PER_TASK..).step_by(ROWS_PER_BATCH))
            {
                // Indices first, then a short loop of reads whose cache misses overlap.
                places.clear();
                for row in first..first + low.len() {
                    let board = self.covered_board(rows, row)?;
                    places
                        .push((self.level(board.seeds())?, index_of(self.rules.row_len(), board)));
                }
                for ((level, index), (low, high)) in places.iter().zip(low.iter_mut().zip(high)) {
                    Bounds { low: *low, high: *high } =
                        level.coding.decode(level.values.get(*index)?);
                }
            }
            signal.check()
        }))
    }

    /// Each output has a row of `pits` for each of `rows`.
    pub(crate) fn fill_move_values(
        &self,
        rows: Observations,
        [low, high]: [&mut [i8]; 2],
        mask: &mut [bool],
        signal: &Signal,
    ) -> Result<()> {
        let pits = self.rules.row_len();
        let out = (low.par_chunks_mut(pits), high.par_chunks_mut(pits), mask.par_chunks_mut(pits));
        let out = out.into_par_iter().enumerate().with_min_len(ROWS_PER_TASK);
        first_failure(out.map(|(row, (low, high, mask))| {
            let moves = self.move_bounds(self.covered_board(rows, row)?)?;
            for ((low, high), bounds) in low.iter_mut().zip(high).zip(moves.bounds) {
                (*low, *high) = (bounds.low, bounds.high);
            }
            moves.legal.write_mask(mask);
            signal.check()
        }))
    }

    /// Writes an observation for each row of `out`. The seeds that the rules have beyond the
    /// board's are shared, an odd one to the opponent.
    fn fill_observations(
        &self,
        out: &mut [i8],
        board: impl Fn(usize) -> Board + Sync,
        signal: &Signal,
    ) -> Result<()> {
        let rows = out.par_chunks_exact_mut(self.rules.observation_len()).enumerate();
        rows.with_min_len(ROWS_PER_TASK).try_for_each(|(row, observation)| {
            let board = board(row);
            let missing = self.rules.total_seeds().saturating_sub(board.seeds());
            let won = [missing / 2, missing.div_ceil(2)];
            State { board, won, player: Player::South }.write_observation(observation);
            signal.check()
        })
    }

    /// The boards of one seed count from number `start` on, which must all exist.
    pub(crate) fn fill_boards(
        &self,
        seeds: u8,
        start: usize,
        out: &mut [i8],
        signal: &Signal,
    ) -> Result<()> {
        self.fill_observations(
            out,
            |row| board_at(self.rules.row_len(), seeds, start + row),
            signal,
        )
    }

    /// Boards drawn evenly from those of these seed counts. A row depends only on the seed and its
    /// number.
    pub(crate) fn fill_sample(
        &self,
        seeds: Range<u8>,
        seed: u64,
        out: &mut [i8],
        signal: &Signal,
    ) -> Result<()> {
        let pits = self.rules.row_len();
        let total: u64 = seeds.clone().map(|seeds| board_count(pits, seeds)).sum();
        let draw = |row: usize| {
            let bits = GameKey::new(seed, row as u64).substream(0).bits();
            let mut index = ((u128::from(bits) * u128::from(total)) >> 64) as u64;
            // Most boards have the most seeds.
            let mut count = seeds.end - 1;
            while index >= board_count(pits, count) {
                index -= board_count(pits, count);
                count -= 1;
            }
            board_at(pits, count, index as usize)
        };
        self.fill_observations(out, draw, signal)
    }

    /// How many boards of one seed count have each pair of bounds.
    pub(crate) fn histogram(&self, seeds: u8, signal: &Signal) -> Result<Vec<(Bounds, u64)>> {
        const BOARDS_PER_TASK: usize = 1 << 20;
        let level = self.level(seeds)?;
        let (len, empty) = (level.values.len(), || vec![0; 1 << level.values.header.width()]);
        let count = |first: usize| {
            let mut counts = empty();
            for index in first..len.min(first + BOARDS_PER_TASK) {
                counts[usize::from(level.values.get(index)?)] += 1;
            }
            signal.check().map(|()| counts)
        };
        let add = |a: Vec<u64>, b: Vec<u64>| Ok(a.iter().zip(b).map(|(a, b)| a + b).collect());
        let tasks = (0..len).into_par_iter().step_by(BOARDS_PER_TASK);
        let counts = tasks.map(count).try_reduce(empty, add)?.into_iter().enumerate();
        let found = counts.filter(|&(_, count)| count > 0);
        Ok(found.map(|(entry, count)| (level.coding.decode(entry as u16), count)).collect())
    }
}
