//! Which rows are held out for validation. Users' splits depend on these hashes: they never change.

use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::Result;
use crate::game::state::State;
use crate::games::replay::GamesRef;
use crate::runtime::Signal;
use crate::runtime::memory::Need;

/// What never has rows on both sides of a split.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unit {
    Game,
    Position,
    Board,
}

impl Unit {
    /// A hash of the pits, or of the observation: a network does not see the seat.
    #[inline]
    pub(super) fn key(self, state: &State, seed: u64) -> u64 {
        let words = [state.board.own.0, state.board.other.0, state.won[0].into()];
        let words = words.map(u64::to_le_bytes);
        xxh3_64_with_seed(words[..if self == Self::Board { 2 } else { 3 }].as_flattened(), seed)
    }
}

/// A split. A row's side depends on its own unit alone, so it stays put as a dataset grows.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Split {
    unit: Unit,
    salt: u64,
    below: u64,
}

impl Split {
    pub fn new(unit: Unit, fraction: f64, seed: u64) -> Self {
        let salt = xxh3_64_with_seed(&seed.to_le_bytes(), 0);
        Self { unit, salt, below: (fraction * u64::MAX as f64) as u64 }
    }

    pub(super) fn holds_out_game(&self, id: i64) -> bool {
        xxh3_64_with_seed(&id.to_le_bytes(), self.salt) < self.below
    }

    /// A flag per row: true for validation.
    pub fn held_out(&self, games: &GamesRef, signal: &Signal) -> Result<Vec<bool>> {
        let flag_game = |game: usize, flags: &mut Vec<bool>| {
            if self.unit == Unit::Game {
                flags.resize(
                    flags.len() + games.moves(game).len(),
                    self.holds_out_game(games.id(game)),
                );
                return Ok(());
            }
            let is_held_out = |state: &State| self.unit.key(state, self.salt) < self.below;
            games.replay(game, |_, state, _, _| flags.push(is_held_out(state))).map(drop)
        };
        let (mut all, rows) = (Vec::new(), games.offset(games.len()));
        Need { what: "the split", bytes: rows as f64, way_out: "use smaller shards" }
            .reserve(&mut all, rows)?;
        games.fold_in_parts(signal, flag_game, |flags| {
            all.extend(flags);
            Ok(())
        })?;
        Ok(all)
    }
}
