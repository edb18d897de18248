//! The transposition table.

use super::score::{Score, is_decisive};
use crate::Result;
use crate::runtime::memory::{Need, prefetch};

/// What a search found out about a position.
#[derive(Clone, Copy, Default)]
pub(super) struct Entry {
    check: u32,
    score: i16,
    /// 0 in an empty entry. Its top bit is [`REPEATS`].
    depth: u8,
    /// The best move, the two flags below, and the table's age.
    details: u8,
}

/// A repetition ended some line below, so the score may hold only for the path that was taken.
const REPEATS: u8 = 128;
const AT_LEAST: u8 = 8;
const AT_MOST: u8 = 16;
const AGE_STEP: u8 = 32;

impl Entry {
    #[inline]
    pub fn pit(self) -> u8 {
        self.details & 7
    }

    #[inline]
    pub fn saw_repetition(self) -> bool {
        self.depth & REPEATS != 0
    }

    /// The score, if it answers a search to this depth with this window.
    #[inline]
    pub fn answer(self, depth: i32, alpha: Score, beta: Score) -> Option<Score> {
        let score = Score::from(self.score);
        let settles = (self.details & AT_LEAST != 0 && score >= beta)
            || (self.details & AT_MOST != 0 && score <= alpha);
        (i32::from(self.depth & !REPEATS) >= depth && settles).then_some(score)
    }
}

/// Pairs of entries: the first keeps the deepest search, the second the latest.
#[derive(Default)]
pub(crate) struct Table {
    pairs: Vec<[Entry; 2]>,
    age: u8,
}

impl Table {
    /// Empties the table, and gives it room for at least this many entries.
    pub fn reset(&mut self, entries: usize) -> Result<()> {
        let pairs = entries.div_ceil(2).max(1);
        self.pairs.clear();
        if pairs > self.pairs.capacity() {
            let bytes = pairs as f64 * size_of::<[Entry; 2]>() as f64;
            let need = Need { what: "the hash table", bytes, way_out: "make it smaller" };
            need.check()?;
            need.reserve(&mut self.pairs, pairs)?;
        }
        self.pairs.resize(pairs, Default::default());
        Ok(())
    }

    /// Lets the next search replace the deepest entries, in a table that serves several moves.
    pub fn age(&mut self) {
        self.age = self.age.wrapping_add(AGE_STEP);
    }

    #[inline]
    fn index(&self, key: u64) -> usize {
        (((key >> 32) * self.pairs.len() as u64) >> 32) as usize
    }

    /// Whether it outgrows a core's own caches, so that a look-up waits for memory.
    #[inline(always)]
    pub(super) fn is_large(&self) -> bool {
        size_of_val(&self.pairs[..]) > 1 << 19
    }

    #[inline(always)]
    pub(super) fn prefetch(&self, key: u64) {
        prefetch(&self.pairs[self.index(key)]);
    }

    #[inline(always)]
    pub(super) fn find(&self, key: u64) -> Option<Entry> {
        let [deepest, latest] = self.pairs[self.index(key)];
        let mut entry = if deepest.check == key as u32 { deepest } else { latest };
        // A win found on an earlier move may run through a position that would now repeat.
        if entry.details ^ self.age >= AGE_STEP && is_decisive(entry.score.into()) {
            entry.details &= !(AT_LEAST | AT_MOST);
        }
        (entry.check == key as u32 && entry.depth > 0).then_some(entry)
    }

    /// Keeps the result of a search with the window `alpha` to `beta`.
    #[inline]
    pub(super) fn store(
        &mut self,
        key: u64,
        depth: i32,
        pit: u8,
        score: Score,
        window: (Score, Score),
        saw_repetition: bool,
    ) {
        let flags =
            (AT_LEAST * u8::from(score > window.0)) | (AT_MOST * u8::from(score < window.1));
        let (check, depth, index) = (key as u32, depth as u8, self.index(key));
        let pair = &mut self.pairs[index];
        let is_recent = pair[0].details ^ self.age < AGE_STEP;
        let slot =
            usize::from(pair[0].check != check && pair[0].depth & !REPEATS > depth && is_recent);
        let depth = depth | (REPEATS * u8::from(saw_repetition));
        pair[slot] = Entry { check, score: score as i16, depth, details: pit | flags | self.age };
    }
}
