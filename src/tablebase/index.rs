//! A dense number for every board of one seed count. Stored tables depend on this order.
//!
//! The running totals of the pits, own row first, are ranked in the combinatorial number system.

use rayon::prelude::*;

use crate::game::board::{Board, Row};
use crate::rules::MAX_PITS;

/// `FEWER[i][s]` is the number of ways to put fewer than `s` seeds in `i + 1` pits. It saturates
/// far beyond any table that fits in memory.
static FEWER: [[u64; 128]; 2 * MAX_PITS] = {
    let mut table = [[0u64; 128]; 2 * MAX_PITS];
    let mut at = 0;
    while at < 2 * MAX_PITS * 128 {
        let (pit, seeds) = (at / 128, at % 128);
        if seeds > 0 {
            let exactly = if pit == 0 { 1 } else { table[pit - 1][seeds] };
            table[pit][seeds] = table[pit][seeds - 1].saturating_add(exactly);
        }
        at += 1;
    }
    table
};

#[inline(always)]
fn fewer(pit: usize, seeds: u8) -> usize {
    FEWER[pit % (2 * MAX_PITS)][usize::from(seeds & 0x7f)] as usize
}

/// How many boards with rows of `pits` pits hold exactly `seeds`.
pub(crate) fn board_count(pits: usize, seeds: u8) -> u64 {
    FEWER[2 * pits - 2][usize::from(seeds) + 1]
}

/// How many boards hold fewer than `seeds`.
#[inline(always)]
pub(super) fn boards_below(pits: usize, seeds: u8) -> u64 {
    fewer(2 * pits - 1, seeds) as u64
}

/// The terms of `count` pits of `row`, which follow `first` pits that hold `before` seeds.
#[inline(always)]
fn terms(row: Row, first: usize, count: usize, before: u8) -> usize {
    let totals = (row.0 + u64::from(before)).wrapping_mul(Row::filled(1).0);
    (0..count).map(|pit| fewer(first + pit, Row(totals).pit(pit as u8))).sum()
}

/// A board's number among those with as many seeds.
#[inline(always)]
pub(super) fn index_of(pits: usize, board: Board) -> usize {
    let sum =
        |pits| terms(board.own, 0, pits, 0) + terms(board.other, pits, pits - 1, board.own.seeds());
    // A constant length unrolls the loops for the usual board.
    if pits == 6 { sum(6) } else { sum(pits) }
}

/// The way with this number to put `seeds` in `count` pits.
fn spread(count: usize, mut seeds: u8, mut index: usize) -> [u8; 2 * MAX_PITS] {
    let mut pits = [0; 2 * MAX_PITS];
    for pit in (1..count).rev() {
        while fewer(pit - 1, seeds) > index {
            (seeds, pits[pit]) = (seeds - 1, pits[pit] + 1);
        }
        index -= fewer(pit - 1, seeds);
    }
    pits[0] = seeds;
    pits
}

fn row_of(pits: &[u8]) -> Row {
    Row::from_pits(pits.iter().copied())
}

/// The inverse of [`index_of`].
pub(super) fn board_at(pits: usize, seeds: u8, index: usize) -> Board {
    let all = spread(2 * pits, seeds, index);
    Board { own: row_of(&all[..pits]), other: row_of(&all[pits..2 * pits]) }
}

/// The boards of one seed count.
pub(super) struct Boards {
    pub pits: usize,
    pub seeds: u8,
    pub len: usize,
    /// Every row of at most `seeds`, in the order in which the mover's row counts up.
    rows: Vec<Row>,
}

impl Boards {
    pub fn new(pits: usize, seeds: u8) -> Self {
        let rows = (0..fewer(pits - 1, seeds + 1))
            .into_par_iter()
            .map(|index| row_of(&spread(pits + 1, seeds, index)[..pits]))
            .collect();
        Self { pits, seeds, len: board_count(pits, seeds) as usize, rows }
    }

    pub fn cursor(&self) -> Cursor<'_> {
        Cursor { boards: self, start: 0, rows: &[], other: Row(0) }
    }
}

/// A quick [`board_at`] for numbers that lie close together. In a run of boards, only the mover's
/// row changes, and the opponent's first pit takes up the difference.
pub(super) struct Cursor<'a> {
    boards: &'a Boards,
    start: usize,
    rows: &'a [Row],
    /// The opponent's row when the mover's is empty.
    other: Row,
}

impl Cursor<'_> {
    #[inline(always)]
    pub fn at(&mut self, index: usize) -> Board {
        match self.rows.get(index.wrapping_sub(self.start)) {
            Some(&own) => Board { own, other: Row(self.other.0 - u64::from(own.seeds())) },
            None => self.enter_run(index),
        }
    }

    fn enter_run(&mut self, index: usize) -> Board {
        let Boards { pits, seeds, ref rows, .. } = *self.boards;
        let board = board_at(pits, seeds, index);
        self.start = index - terms(board.own, 0, pits, 0);
        self.other = Row(board.other.0 + u64::from(board.own.seeds()));
        self.rows = &rows[..fewer(pits - 1, self.other.pit(0) + 1)];
        board
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_and_boards_pair_off() {
        for (pits, seeds) in [(2, 0), (2, 40), (3, 11), (6, 6), (8, 4)] {
            let boards = Boards::new(pits, seeds);
            let mut cursor = boards.cursor();
            for index in 0..boards.len {
                let board = board_at(pits, seeds, index);
                assert_eq!((board.seeds(), index_of(pits, board)), (seeds, index));
                assert_eq!(cursor.at(index), board);
            }
        }
        assert_eq!(board_count(6, 24), 417_225_900);
    }
}
