//! Replaying stored games into a row per move.

use std::ops::Range;

use super::replay::{GamesRef, uneven_lengths};
use crate::rules::by_pits;
use crate::runtime::Signal;
use crate::{Player, Result};

/// Work of this many rows is not split further among threads.
const ROWS_PER_TASK: usize = 1 << 16;

macro_rules! fields {
    ($pits:ident; $($name:ident: $type:ty, $width:expr;)*) => {
        /// The arrays to fill, flat. One that is not wanted is empty.
        pub(crate) struct Fields<'a> { $(pub $name: &'a mut [$type],)* }

        impl Fields<'_> {
            pub fn hold(&self, rows: usize, $pits: usize) -> bool {
                true $(&& [0, rows * $width].contains(&self.$name.len()))*
            }

            fn split_off_front(&mut self, rows: usize, $pits: usize) -> Self {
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
    let (pits, rows) = (games.rules.row_len(), games.offset(range.end) - games.offset(range.start));
    if rows > ROWS_PER_TASK && range.len() > 1 {
        let middle = range.start.midpoint(range.end);
        let front = out.split_off_front(first_row(middle) - first_row(range.start), pits);
        let (first, second) = rayon::join(
            || fill_range(games, range.start..middle, front, first_row, signal),
            || fill_range(games, middle..range.end, out, first_row, signal),
        );
        return first.and(second);
    }
    // With the row length known to the compiler, a row is written by a few stores.
    let fill_game: fn(&GamesRef, usize, Fields) -> Result<()> =
        by_pits!(pits, PITS => fill_game::<PITS>);
    for game in range {
        let room = first_row(game + 1) - first_row(game);
        let rows = out
            .split_off_front(room, pits)
            .split_off_front(room.min(games.moves(game).len()), pits);
        fill_game(games, game, rows)?;
    }
    signal.advance(rows);
    Ok(())
}

fn fill_game<const PITS: usize>(games: &GamesRef, game: usize, out: Fields) -> Result<()> {
    let moves = games.moves(game);
    out.game.fill(games.id(game));
    out.action.iter_mut().zip(moves).for_each(|(action, &pit)| *action = pit.into());
    out.ply.iter_mut().enumerate().for_each(|(ply, cell)| *cell = ply as i32);
    out.plies_left
        .iter_mut()
        .enumerate()
        .for_each(|(ply, cell)| *cell = (moves.len() - ply) as i32);
    let (result, margin, width) = (games.result[game], games.margin(game), 2 * PITS + 2);
    let final_state = games.replay(game, |ply, state, legal, _| {
        if let Some(row) = out.obs.get_mut(ply * width..(ply + 1) * width) {
            state.write_observation(row);
        }
        if let Some(row) = out.mask.get_mut(ply * PITS..(ply + 1) * PITS) {
            legal.write_mask(row);
        }
        if let Some(cell) = out.player.get_mut(ply) {
            *cell = state.player as i8;
        }
        if let Some(cell) = out.outcome.get_mut(ply) {
            *cell = result.wrapping_mul(state.player.sign());
        }
        if let Some(cell) = out.margin.get_mut(ply) {
            *cell = margin.wrapping_mul(state.player.sign().into());
        }
    });
    // A pass of their own, so that the usual fields do not pay for these.
    if !(out.board.is_empty() && out.gain.is_empty()) {
        games.replay(game, |ply, state, _, pit| {
            if let Some(row) = out.board.get_mut(ply * width..(ply + 1) * width) {
                state.seen_by(Player::South).write_observation(row);
            }
            if let Some(cell) = out.gain.get_mut(ply) {
                *cell = state.board.play(&games.rules, pit).gain as i8;
            }
        })?;
    }
    out.rule_set.fill(0);
    final_state.map(drop)
}
