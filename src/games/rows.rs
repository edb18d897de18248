//! Replaying stored games into a row per move.

use std::ops::Range;

use super::replay::{GamesRef, uneven_lengths};
use crate::game::board::{self, Board, MoveSet};
use crate::game::state::State;
use crate::rules::by_pits;
use crate::runtime::Signal;
use crate::{Player, Result, Rules};

/// Work of this many rows is not split further among threads.
const ROWS_PER_TASK: usize = 1 << 16;

/// One move and its position, in half a cache line. Every field follows from it and its [`Source`].
#[derive(Clone, Copy, Default)]
#[repr(C, align(32))]
pub(super) struct Row {
    board: [u64; 2],
    won: [u8; 2],
    player: u8,
    legal: u8,
    pit: u32,
    /// The index of its source.
    source: u32,
    pub ply: u32,
}

// SAFETY: it holds only integers, which leave no padding.
unsafe impl bytemuck::Zeroable for Row {}
// SAFETY: likewise.
unsafe impl bytemuck::Pod for Row {}

impl Row {
    #[inline(always)]
    pub fn new(source: usize, ply: usize, state: &State, legal: MoveSet, pit: u8) -> Self {
        let (board, player) = ([state.board.own.0, state.board.other.0], state.player as u8);
        let (source, ply) = (source as u32, ply as u32);
        Self { board, won: state.won, player, legal: legal.0, pit: pit.into(), source, ply }
    }

    #[inline(always)]
    fn state(&self) -> State {
        let [own, other] = self.board.map(board::Row);
        let player = if self.player == 0 { Player::South } else { Player::North };
        State { board: Board { own, other }, won: self.won, player }
    }
}

/// What the rows of one game share.
pub(super) struct Source {
    id: i64,
    plies: i32,
    result: i8,
    margin: i16,
    rule_set: i16,
}

impl Source {
    pub fn new(games: &GamesRef, game: usize, rule_set: usize) -> Self {
        let (id, result, margin) = (games.id(game), games.result[game], games.margin(game));
        Self {
            id,
            plies: games.moves(game).len() as i32,
            result,
            margin,
            rule_set: rule_set as i16,
        }
    }
}

macro_rules! fields {
    ($pits:ident; $($name:ident: $type:ty, $width:expr;)*) => {
        /// The arrays to fill, flat. One that is not wanted is empty.
        pub(crate) struct Fields<'a> { $(pub $name: &'a mut [$type],)* }

        impl Fields<'_> {
            pub fn hold(&self, rows: usize, $pits: usize) -> bool {
                true $(&& [0, rows * $width].contains(&self.$name.len()))*
            }

            pub(super) fn split_off_front(&mut self, rows: usize, $pits: usize) -> Self {
                Self { $($name: self.$name.split_off_mut(..rows * $width).unwrap_or_default(),)* }
            }
        }
    };
}

fields! {
    pits;
    obs: i8, 2 * pits + 2;
    mask: bool, pits;
    action: i64, 1;
    player: i8, 1;
    ply: i32, 1;
    plies_left: i32, 1;
    game: i64, 1;
    outcome: i8, 1;
    margin: i16, 1;
    board: i8, 2 * pits + 2;
    gain: i8, 1;
    rule_set: i16, 1;
    next_obs: i8, 2 * pits + 2;
    next_mask: bool, pits;
    same_mover: bool, 1;
    reward: f32, 1;
    terminated: bool, 1;
}

impl Fields<'_> {
    /// Fills as many of its first rows as there are `rows`.
    pub(super) fn write(self, rows: &[Row], sources: &[Source], rule_sets: &[Rules]) {
        // With the row length known to the compiler, a row is written by a few stores.
        by_pits!(rule_sets[0].row_len(), PITS => self.write_with::<PITS>(rows, sources, rule_sets))
    }

    fn write_with<const PITS: usize>(self, rows: &[Row], sources: &[Source], rule_sets: &[Rules]) {
        fn cells<T>(column: &mut [T], rows: &[Row], cell: impl Fn(&Row) -> T) {
            column.iter_mut().zip(rows).for_each(|(slot, row)| *slot = cell(row));
        }
        let source = |row: &Row| &sources[row.source as usize];
        let rules = |row: &Row| &rule_sets[source(row).rule_set as usize];
        let sign = |row: &Row| row.state().player.sign();
        let is_last = |row: &Row| source(row).plies - row.ply as i32 == 1;
        let next = |row: &Row| row.state().play(rules(row), row.pit as u8);
        let outcome = |row: &Row| source(row).result.wrapping_mul(sign(row));
        for (cells, row) in self.next_obs.chunks_exact_mut(2 * PITS + 2).zip(rows) {
            next(row).write_observation(cells);
        }
        for (cells, row) in self.next_mask.chunks_exact_mut(PITS).zip(rows) {
            let legal = (!is_last(row)).then(|| next(row).legal_moves(rules(row)));
            legal.unwrap_or_default().write_mask(cells);
        }
        cells(self.same_mover, rows, |row| next(row).player == row.state().player);
        cells(self.reward, rows, |row| if is_last(row) { outcome(row).into() } else { 0.0 });
        cells(self.terminated, rows, is_last);
        for (cells, row) in self.obs.chunks_exact_mut(2 * PITS + 2).zip(rows) {
            row.state().write_observation(cells);
        }
        for (cells, row) in self.board.chunks_exact_mut(2 * PITS + 2).zip(rows) {
            row.state().seen_by(Player::South).write_observation(cells);
        }
        for (cells, row) in self.mask.chunks_exact_mut(PITS).zip(rows) {
            MoveSet(row.legal).write_mask(cells);
        }
        cells(self.action, rows, |row| row.pit.into());
        cells(self.player, rows, |row| row.player as i8);
        cells(self.ply, rows, |row| row.ply as i32);
        cells(self.plies_left, rows, |row| source(row).plies - row.ply as i32);
        cells(self.game, rows, |row| source(row).id);
        cells(self.outcome, rows, outcome);
        cells(self.margin, rows, |row| source(row).margin.wrapping_mul(sign(row).into()));
        cells(self.gain, rows, |row| row.state().played(rules(row), row.pit as u8).gain as i8);
        cells(self.rule_set, rows, |row| source(row).rule_set);
    }
}

/// With a `length`, each game has that many rows, and fills as many as it has moves for.
pub(crate) fn fill(
    games: &GamesRef,
    out: Fields,
    length: Option<usize>,
    signal: &Signal,
) -> Result<()> {
    let first_row = |game: usize| length.map_or(games.offset(game), |length| game * length);
    if !out.hold(first_row(games.len()), games.rules.row_len()) {
        return Err(uneven_lengths());
    }
    fill_range(games, 0..games.len(), out, &first_row, signal)
}

fn fill_range(
    games: &GamesRef,
    range: Range<usize>,
    mut out: Fields,
    first_row: &(impl Fn(usize) -> usize + Sync),
    signal: &Signal,
) -> Result<()> {
    signal.check()?;
    let (pits, count) =
        (games.rules.row_len(), games.offset(range.end) - games.offset(range.start));
    if count > ROWS_PER_TASK && range.len() > 1 {
        let middle = range.start.midpoint(range.end);
        let front = out.split_off_front(first_row(middle) - first_row(range.start), pits);
        let (first, second) = rayon::join(
            || fill_range(games, range.start..middle, front, first_row, signal),
            || fill_range(games, middle..range.end, out, first_row, signal),
        );
        return first.and(second);
    }
    let (mut rows, rule_sets) = (Vec::new(), std::slice::from_ref(&games.rules));
    for game in range {
        rows.clear();
        games.replay(game, |ply, state, legal, pit| {
            rows.push(Row::new(0, ply, state, legal, pit))
        })?;
        let room = out.split_off_front(first_row(game + 1) - first_row(game), pits);
        room.write(&rows, &[Source::new(games, game, 0)], rule_sets);
    }
    signal.advance(count);
    Ok(())
}
