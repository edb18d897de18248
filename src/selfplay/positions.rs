//! Replaying stored games into a row per move.

use std::ops::Range;

use super::stored::{Stored, uneven_lengths};
use crate::Result;
use crate::parallel::Signal;

/// Work of this many rows is not split further among threads.
const ROWS_PER_TASK: usize = 1 << 16;

/// What each row repeats about its game.
#[derive(Clone, Copy)]
pub(crate) struct GameFacts<'a> {
    pub ids: &'a [i64],
    pub result: &'a [i8],
    pub margin: &'a [i16],
}

impl GameFacts<'_> {
    pub fn check(&self, games: &Stored) -> Result<()> {
        let same = [self.ids.len(), self.result.len(), self.margin.len()] == [games.len(); 3];
        same.then_some(()).ok_or_else(uneven_lengths)
    }
}

macro_rules! columns {
    ($pits:ident; $($name:ident: $type:ty, $width:expr;)*) => {
        /// The arrays to fill, flat. One that is not wanted is empty.
        pub(crate) struct Columns<'a> { $(pub $name: &'a mut [$type],)* }

        impl Columns<'_> {
            pub fn hold(&self, rows: usize, $pits: usize) -> bool {
                true $(&& [0, rows * $width].contains(&self.$name.len()))*
            }

            fn split_off_front(&mut self, rows: usize, $pits: usize) -> Self {
                Self { $($name: self.$name.split_off_mut(..rows * $width).unwrap_or_default(),)* }
            }
        }
    };
}

columns! {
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
}

pub(crate) fn fill(games: &Stored, facts: GameFacts, out: Columns, signal: &Signal) -> Result<()> {
    facts.check(games)?;
    if !out.hold(games.offset(games.len()), games.rules.row_len()) {
        return Err(uneven_lengths());
    }
    fill_range(games, facts, 0..games.len(), out, signal)
}

fn fill_range(
    games: &Stored,
    facts: GameFacts,
    range: Range<usize>,
    mut out: Columns,
    signal: &Signal,
) -> Result<()> {
    signal.check()?;
    let (pits, rows) = (games.rules.row_len(), games.offset(range.end) - games.offset(range.start));
    if rows > ROWS_PER_TASK && range.len() > 1 {
        let middle = range.start.midpoint(range.end);
        let front = out.split_off_front(games.offset(middle) - games.offset(range.start), pits);
        let (first, second) = rayon::join(
            || fill_range(games, facts, range.start..middle, front, signal),
            || fill_range(games, facts, middle..range.end, out, signal),
        );
        return first.and(second);
    }
    // With the row length known to the compiler, a row is written by a few stores.
    let fill_game = [
        fill_game::<2>,
        fill_game::<3>,
        fill_game::<4>,
        fill_game::<5>,
        fill_game::<6>,
        fill_game::<7>,
        fill_game::<8>,
    ][pits - 2];
    for game in range {
        fill_game(games, facts, game, out.split_off_front(games.moves(game).len(), pits))?;
    }
    signal.advance(rows);
    Ok(())
}

fn fill_game<const PITS: usize>(
    games: &Stored,
    facts: GameFacts,
    game: usize,
    out: Columns,
) -> Result<()> {
    let moves = games.moves(game);
    out.game.fill(facts.ids[game]);
    out.action.iter_mut().zip(moves).for_each(|(action, &pit)| *action = pit.into());
    out.ply.iter_mut().enumerate().for_each(|(ply, cell)| *cell = ply as i32);
    out.plies_left
        .iter_mut()
        .enumerate()
        .for_each(|(ply, cell)| *cell = (moves.len() - ply) as i32);
    let (result, margin, width) = (facts.result[game], facts.margin[game], 2 * PITS + 2);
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
    final_state.map(drop)
}
