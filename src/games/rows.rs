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
    #[inline(always)]
    pub(super) fn write<'r>(
        mut self,
        rows: impl Iterator<Item = &'r Row> + Clone,
        sources: &[Source],
        rule_sets: &[Rules],
    ) {
        // With the row length known to the compiler, a row is written by a few stores.
        by_pits!(rule_sets[0].row_len(), PITS => for (at, row) in rows.clone().enumerate() {
            self.write_usual::<PITS>(at, row, &sources[row.source as usize]);
        });
        if self.has_others() {
            for (at, row) in rows.enumerate() {
                let source = &sources[row.source as usize];
                self.write_others(at, row, source, &rule_sets[source.rule_set as usize]);
            }
        }
    }

    #[inline(always)]
    fn write_usual<const PITS: usize>(&mut self, at: usize, row: &Row, source: &Source) {
        let (state, sign) = (row.state(), row.state().player.sign());
        set_cells(self.obs, at, 2 * PITS + 2, |cells| state.write_observation(cells));
        set_cells(self.mask, at, PITS, |cells| MoveSet(row.legal).write_mask(cells));
        set(self.action, at, row.pit.into());
        set(self.player, at, row.player as i8);
        set(self.ply, at, row.ply as i32);
        set(self.plies_left, at, source.plies - row.ply as i32);
        set(self.game, at, source.id);
        set(self.outcome, at, source.result.wrapping_mul(sign));
        set(self.margin, at, source.margin.wrapping_mul(sign.into()));
    }

    fn has_others(&self) -> bool {
        let of_position = self.board.len() + self.gain.len() + self.rule_set.len();
        let of_next = self.next_obs.len() + self.next_mask.len() + self.same_mover.len();
        of_position + of_next + self.reward.len() + self.terminated.len() > 0
    }

    fn write_others(&mut self, at: usize, row: &Row, source: &Source, rules: &Rules) {
        let (state, pit, pits) = (row.state(), row.pit as u8, rules.row_len());
        let is_last = source.plies - row.ply as i32 == 1;
        let from_south = state.seen_by(Player::South);
        set_cells(self.board, at, 2 * pits + 2, |cells| from_south.write_observation(cells));
        set_cells(self.gain, at, 1, |cell| cell[0] = state.played(rules, pit).gain as i8);
        set(self.rule_set, at, source.rule_set);
        if self.next_obs.len() + self.next_mask.len() + self.same_mover.len() > 0 {
            let next = state.play(rules, pit);
            set_cells(self.next_obs, at, 2 * pits + 2, |cells| next.write_observation(cells));
            set_cells(self.next_mask, at, pits, |cells| {
                if is_last { MoveSet::EMPTY } else { next.legal_moves(rules) }.write_mask(cells)
            });
            set(self.same_mover, at, next.player == state.player);
        }
        let outcome = source.result.wrapping_mul(state.player.sign());
        set(self.reward, at, if is_last { outcome.into() } else { 0.0 });
        set(self.terminated, at, is_last);
    }
}

/// Does nothing if the column is not wanted.
#[inline(always)]
fn set_cells<T>(column: &mut [T], at: usize, width: usize, write: impl FnOnce(&mut [T])) {
    if let Some(cells) = column.get_mut(at * width..at * width + width) {
        write(cells);
    }
}

#[inline(always)]
fn set<T>(column: &mut [T], at: usize, value: T) {
    if let Some(cell) = column.get_mut(at) {
        *cell = value;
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
    for game in range {
        let room = out.split_off_front(first_row(game + 1) - first_row(game), pits);
        by_pits!(pits, PITS => fill_game::<PITS>(games, game, room))?;
    }
    signal.advance(count);
    Ok(())
}

/// Each move of a replay waits for the one before, and the writing fits into that wait.
fn fill_game<const PITS: usize>(games: &GamesRef, game: usize, mut out: Fields) -> Result<State> {
    let source = Source::new(games, game, 0);
    if out.has_others() {
        games.replay(game, |ply, state, legal, pit| {
            out.write_others(ply, &Row::new(0, ply, state, legal, pit), &source, &games.rules)
        })?;
    }
    // Moved, so that its slices can stay in registers.
    let mut out = Fields { ..out };
    games.replay(game, |ply, state, legal, pit| {
        out.write_usual::<PITS>(ply, &Row::new(0, ply, state, legal, pit), &source)
    })
}
