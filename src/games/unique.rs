//! Finding the first row of each position or board, by 64-bit hashes.

use super::replay::{GamesRef, uneven_lengths};
use super::split::Unit;
use crate::Result;
use crate::runtime::Signal;
use crate::runtime::memory::Need;

/// Small tables that each grow by a fifth take at most this for a key, with the allocator's waste.
const BYTES_PER_KEY: f64 = 16.0;
const TABLES: usize = 256;
const FIRST_SLOTS: usize = 64;

/// Open addressing, with 0 for an empty slot.
#[derive(Clone)]
struct Table {
    slots: Vec<u64>,
    len: usize,
}

impl Table {
    /// Whether the key is new.
    #[inline]
    fn insert(&mut self, key: u64) -> bool {
        let mut slot = ((u128::from(key) * self.slots.len() as u128) >> 64) as usize;
        while self.slots[slot] != 0 {
            if self.slots[slot] == key {
                return false;
            }
            slot = if slot + 1 == self.slots.len() { 0 } else { slot + 1 };
        }
        (self.slots[slot], self.len) = (key, self.len + 1);
        if 8 * self.len > 7 * self.slots.len() {
            self.grow();
        }
        true
    }

    #[cold]
    fn grow(&mut self) {
        let larger = Self { slots: vec![0; self.slots.len() * 6 / 5], len: 0 };
        for key in std::mem::replace(self, larger).slots.into_iter().filter(|&key| key != 0) {
            self.insert(key);
        }
    }
}

pub(crate) struct Seen {
    tables: Vec<Table>,
    unit: Unit,
}

impl Seen {
    /// Refuses at once if this many rows could not all be distinct.
    pub fn new(unit: Unit, rows: usize) -> Result<Self> {
        let (what, way_out) =
            (&format!("telling {rows} rows apart"), "use fewer games, or no unique=");
        Need { what, bytes: BYTES_PER_KEY * rows as f64, way_out }.check()?;
        Ok(Self { tables: vec![Table { slots: vec![0; FIRST_SLOTS], len: 0 }; TABLES], unit })
    }

    /// Clears the flag of each flagged row that has been seen. Rows with another `salt` differ.
    pub fn keep_new(
        &mut self,
        games: &GamesRef,
        flags: &mut [bool],
        salt: u64,
        signal: &Signal,
    ) -> Result<()> {
        if flags.len() != games.moves.len() {
            return Err(uneven_lengths());
        }
        let (Self { tables, unit }, mut flags) = (self, flags.iter_mut());
        let hash_game = |game: usize, keys: &mut Vec<u64>| {
            games.replay(game, |_, state, _, _| keys.push(unit.key(state, salt).max(1))).map(drop)
        };
        games.fold_in_parts(signal, hash_game, |keys| {
            for (key, flag) in keys.into_iter().zip(&mut flags) {
                *flag = *flag && tables[key as usize % TABLES].insert(key);
            }
            Ok(())
        })
    }
}
