//! A shuffle buffer: rows of many games, replayed into a compact form and read out in batches.

use super::replay::{GamesRef, uneven_lengths};
use super::rows::{Fields, Row, Source};
use crate::runtime::memory::{Growing, Need, prefetch};
use crate::runtime::rng::GameKey;
use crate::{Result, Rules};

/// Rows are read out so many at a time, which stay in the cache while each field is written.
const ROWS_AT_ONCE: usize = 256;
/// A row is asked of the memory so many rows before it is needed.
const ROWS_AHEAD: usize = 24;

#[derive(Default)]
pub(crate) struct ShuffleBuffer {
    rule_sets: Vec<Rules>,
    /// For each stored column, such as a label, the bytes of a row of games that lack it.
    blanks: Vec<Vec<u8>>,
    /// Each row, and after it the bytes of its stored columns, so that one fetch brings them all.
    slots: Vec<Row>,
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

/// Copies `width` bytes from `source` for each pair of places. `WIDTH` is that width, or 0.
fn copy_rows<const WIDTH: usize>(
    width: usize,
    source: &[u8],
    target: &mut [u8],
    places: impl Iterator<Item = (usize, usize)>,
) {
    let width = if WIDTH > 0 { WIDTH } else { width };
    places
        .for_each(|(from, to)| target[to..to + width].copy_from_slice(&source[from..from + width]));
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
        self.slots.clear();
        self.order.clear();
        self.sources.clear();
        self.taken = 0;
        // Reserved in one piece, the rows lie on huge pages, which make a shuffle much faster.
        let slots = rows.saturating_add(rows / 8).saturating_mul(self.slots_per_row());
        let bytes = slots as f64 * size_of::<Row>() as f64;
        Need { what: "shuffling", bytes, way_out: "free some memory" }
            .reserve(&mut self.slots, slots + 1)?;
        // The first row starts a cache line.
        self.slots.resize(self.slots.as_ptr().addr() % 64 / size_of::<Row>(), Row::default());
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
        let mut rows = Vec::new();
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
            rows.clear();
            games.replay(game, |ply, state, legal, pit| {
                if keep.is_none_or(|keep| keep[ply]) {
                    rows.push(Row::new(source, ply, state, legal, pit));
                }
            })?;
            let (before, more) = (self.slots.len(), rows.len() * stride);
            Growing { what: "shuffling", way_out: "ask for fewer fields" }
                .reserve(&mut self.slots, more)?;
            self.slots.resize(before + more, Row::default());
            self.order.extend((0..rows.len()).map(|row| (before + row * stride) as u32));
            let added = &mut self.slots[before..];
            added.iter_mut().step_by(stride).zip(&rows).for_each(|(slot, row)| *slot = *row);
            let (added, mut at) = (bytemuck::cast_slice_mut(added), size_of::<Row>());
            for (column, blank) in stored.iter().zip(&self.blanks) {
                let (source, step) = column.map_or((&blank[..], 0), |bytes| (bytes, blank.len()));
                let places = rows.iter().enumerate().map(|(index, row)| {
                    ((first + row.ply as usize) * step, index * stride * size_of::<Row>() + at)
                });
                by_width!(blank.len(), copy_rows(blank.len(), source, added, places));
                at += blank.len();
            }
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
        let mut rows = Vec::with_capacity(ROWS_AT_ONCE);
        for first in (0..count).step_by(ROWS_AT_ONCE) {
            let indices = first..count.min(first + ROWS_AT_ONCE);
            rows.clear();
            rows.extend(indices.clone().map(|index| {
                if let Some(&ahead) = order.get(index + ROWS_AHEAD) {
                    prefetch(&self.slots[ahead as usize]);
                }
                self.slots[order[index] as usize]
            }));
            out.split_off_front(rows.len(), pits).write(&rows, &self.sources, &self.rule_sets);
            let mut at = size_of::<Row>();
            for (target, width) in stored.iter_mut().zip(self.blanks.iter().map(Vec::len)) {
                let place = |index| (order[index] as usize * size_of::<Row>() + at, index * width);
                by_width!(width, copy_rows(width, bytes, target, indices.clone().map(place)));
                at += width;
            }
        }
        self.taken += count;
        Ok(())
    }
}
