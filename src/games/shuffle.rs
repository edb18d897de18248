//! A shuffle buffer: rows of many games, replayed into a compact form and read out in batches.

use std::slice::ChunksExactMut;

use super::replay::{GamesRef, uneven_lengths};
use super::rows::{Fields, Row, Source};
use crate::runtime::memory::{Growing, Need, prefetch};
use crate::runtime::rng::GameKey;
use crate::{Result, Rules};

/// Rows are read out so many at a time, while the next ones are on their way from memory.
const ROWS_AT_ONCE: usize = 32;

#[derive(Default)]
pub(crate) struct ShuffleBuffer {
    rule_sets: Vec<Rules>,
    /// For each stored column, such as a label, the bytes of a row of games that lack it.
    blanks: Vec<Vec<u8>>,
    /// Each row, and after it the bytes of its stored columns, so that one fetch brings them all.
    slots: Vec<Row>,
    /// The slots in use. The others keep their old rows, since clearing them would take long.
    used: usize,
    /// Each row's place among the slots, in the order that they are read out in.
    order: Vec<u32>,
    /// How many of the rows have been read out.
    taken: usize,
    sources: Vec<Source>,
}

/// Calls a function with a row's width in bytes as a constant, where that width is a usual one:
/// a copy of constant size is a few instructions.
macro_rules! by_width {
    ($width:expr, $function:ident $arguments:tt) => {
        by_width!($width, $function $arguments, 1 2 4 8 12 16 20 24 28 32)
    };
    ($width:expr, $function:ident $arguments:tt, $($usual:literal)*) => {
        match $width {
            $($usual => $function::<$usual> $arguments,)*
            _ => $function::<0> $arguments,
        }
    };
}

/// Copies each row of `column` to the byte `at` of a slot. `WIDTH` is `width`, or 0.
fn scatter<const WIDTH: usize>(width: usize, column: &[u8], slots: ChunksExactMut<u8>, at: usize) {
    let width = if WIDTH > 0 { WIDTH } else { width };
    for (row, slot) in column.chunks_exact(width).zip(slots) {
        slot[at..at + width].copy_from_slice(row);
    }
}

/// Fills `column` from these places among the `slots`.
fn gather<const WIDTH: usize>(width: usize, column: &mut [u8], slots: &[u8], places: &[u32]) {
    let width = if WIDTH > 0 { WIDTH } else { width };
    for (row, &place) in column.chunks_exact_mut(width).zip(places) {
        row.copy_from_slice(&slots[place as usize * size_of::<Row>()..][..width]);
    }
}

impl ShuffleBuffer {
    pub fn new(rule_sets: Vec<Rules>, blanks: Vec<Vec<u8>>) -> Self {
        Self { rule_sets, blanks, ..Self::default() }
    }

    /// The rows not yet read out.
    pub fn len(&self) -> usize {
        self.order.len() - self.taken
    }

    fn slots_per_row(&self) -> usize {
        1 + self.blanks.iter().map(Vec::len).sum::<usize>().div_ceil(size_of::<Row>())
    }

    /// Empties the buffer, and makes room for about this many rows.
    pub fn reset(&mut self, rows: usize) -> Result<()> {
        self.order.clear();
        self.sources.clear();
        self.taken = 0;
        // Reserved in one piece, the rows lie on huge pages, which make a shuffle much faster.
        let slots = rows.saturating_add(rows / 8).saturating_mul(self.slots_per_row());
        let bytes = slots as f64 * size_of::<Row>() as f64;
        Need { what: "shuffling", bytes, way_out: "free some memory" }
            .reserve(&mut self.slots, slots + 1)?;
        // The first row starts a cache line.
        self.used = self.slots.as_ptr().addr() % 64 / size_of::<Row>();
        Ok(())
    }

    /// Adds the rows of the `chosen` games, or only those flagged in `keep`. `stored` has the bytes
    /// of each stored column that these games have.
    pub fn add(
        &mut self,
        games: &GamesRef,
        stored: &[Option<&[u8]>],
        keep: Option<&[bool]>,
        chosen: &[i64],
    ) -> Result<()> {
        let (count, stride) = (games.moves.len(), self.slots_per_row());
        let fits = |(column, blank): (&Option<&[u8]>, &Vec<u8>)| {
            column.is_none_or(|bytes| bytes.len() == count * blank.len())
        };
        let rule_set = self.rule_sets.iter().position(|rules| *rules == games.rules);
        let is_sound = self.blanks.len() == stored.len()
            && stored.iter().zip(&self.blanks).all(fits)
            && keep.is_none_or(|keep| keep.len() == count)
            && chosen.iter().all(|&game| (game as usize) < games.len());
        let rule_set = rule_set.filter(|_| is_sound).ok_or_else(uneven_lengths)?;
        for game in chosen.iter().map(|&game| game as usize) {
            let (first, source) = (games.offset(game), self.sources.len());
            let keep = keep.map(|keep| &keep[first..games.offset(game + 1)]);
            if keep.is_some_and(|keep| !keep.contains(&true)) {
                continue;
            }
            // They arrive while the game is replayed.
            for (column, blank) in stored.iter().zip(&self.blanks) {
                let bytes =
                    column.map(|it| &it[first * blank.len()..games.offset(game + 1) * blank.len()]);
                bytes.unwrap_or_default().iter().step_by(64).for_each(prefetch);
            }
            self.sources.push(Source::new(games, game, rule_set));
            let end = self.used + games.moves(game).len() * stride;
            if let Some(more) = end.checked_sub(self.slots.len()) {
                Growing { what: "shuffling", way_out: "ask for fewer fields" }
                    .reserve(&mut self.slots, more)?;
                self.slots.resize(end, Row::default());
            }
            let added = &mut self.slots[self.used..end];
            // Each move waits for the one before, and the wait for fresh memory fits into that.
            games.replay(game, |ply, state, legal, pit| {
                added[ply * stride] = Row::new(source, ply, state, legal, pit)
            })?;
            let (mut at, mut rows) = (size_of::<Row>(), games.moves(game).len());
            for (column, blank) in stored.iter().zip(&self.blanks) {
                let slots =
                    bytemuck::cast_slice_mut(added).chunks_exact_mut(stride * size_of::<Row>());
                let width = blank.len();
                match column {
                    Some(bytes) => {
                        by_width!(width, scatter(width, &bytes[first * width..], slots, at))
                    }
                    None => slots.for_each(|slot| slot[at..at + width].copy_from_slice(blank)),
                }
                at += width;
            }
            if let Some(keep) = keep {
                rows = 0;
                for (ply, &is_kept) in keep.iter().enumerate() {
                    (0..stride).for_each(|at| added[rows * stride + at] = added[ply * stride + at]);
                    rows += usize::from(is_kept);
                }
            }
            self.order.extend((0..rows).map(|row| (self.used + row * stride) as u32));
            self.used += rows * stride;
        }
        Ok(())
    }

    /// Fisher and Yates's shuffle of the rows not yet read out.
    pub fn shuffle(&mut self, seed: u64) {
        let mut stream = GameKey::new(seed, 0).substream(0);
        let rows = &mut self.order[self.taken..];
        for last in 1..rows.len() {
            rows.swap(last, ((u128::from(stream.bits()) * (last as u128 + 1)) >> 64) as usize);
        }
    }

    /// Writes the next `count` rows into `out`, and into the bytes of each `stored` column.
    pub fn take(&mut self, count: usize, mut out: Fields, stored: &mut [&mut [u8]]) -> Result<()> {
        let lengths = stored.iter().map(|bytes| bytes.len());
        let stored_fit = lengths.eq(self.blanks.iter().map(|blank| count * blank.len()));
        let pits = self.rule_sets.first().ok_or_else(uneven_lengths)?.row_len();
        if !(count <= self.len() && out.hold(count, pits) && stored_fit) {
            return Err(uneven_lengths());
        }
        let (order, bytes) = (&self.order[self.taken..], bytemuck::cast_slice(&self.slots));
        for first in (0..count).step_by(ROWS_AT_ONCE) {
            let (places, later) = order[first..].split_at(ROWS_AT_ONCE.min(count - first));
            let ahead = later.iter().skip(ROWS_AT_ONCE).take(ROWS_AT_ONCE);
            ahead.for_each(|&place| prefetch(&self.slots[place as usize]));
            let rows = places.iter().map(|&place| &self.slots[place as usize]);
            out.split_off_front(places.len(), pits).write(rows, &self.sources, &self.rule_sets);
            let mut at = size_of::<Row>();
            for (target, width) in stored.iter_mut().zip(self.blanks.iter().map(Vec::len)) {
                let target = &mut target[first * width..];
                by_width!(width, gather(width, target, &bytes[at..], places));
                at += width;
            }
        }
        self.taken += count;
        Ok(())
    }
}
