//! A shuffle buffer: rows of many games, replayed into a compact form and read out in batches.

use super::replay::{GamesRef, uneven_lengths};
use super::rows::Fields;
use crate::game::board::{Board, MoveSet};
use crate::game::state::State;
use crate::rules::by_pits;
use crate::runtime::memory::{Growing, Need};
use crate::runtime::rng::GameKey;
use crate::{Player, Result, Rules};

/// One position in half a cache line, so that fetching it costs a single miss.
#[derive(Clone, Copy)]
#[repr(align(32))]
struct Row {
    board: Board,
    won: [u8; 2],
    player: Player,
    legal: MoveSet,
    pit: u8,
    /// An index into `ShuffleBuffer::games`.
    game: u32,
    ply: u32,
}

/// What the rows of one game share.
struct Source {
    id: i64,
    plies: i32,
    result: i8,
    margin: i16,
    /// An index into `ShuffleBuffer::rule_sets`.
    rule_set: i16,
}

pub(crate) struct ShuffleBuffer {
    pits: usize,
    rule_sets: Vec<Rules>,
    rows: Vec<Row>,
    /// The indices of the rows, in the order that they are read out in.
    order: Vec<u32>,
    /// How many of the rows have been read out.
    taken: usize,
    games: Vec<Source>,
    /// For each stored column, such as a label, the bytes of a row of games that lack it.
    blanks: Vec<Vec<u8>>,
    /// Each row's bytes of every stored column, side by side so that they share a cache line.
    stored: Vec<u8>,
    /// The rows and stored bytes being read out, fetched once so that each field finds them cached.
    fetched: (Vec<Row>, Vec<u8>),
}

/// Calls a function with a row's width in bytes as a constant, where that width is a usual one:
/// a copy of constant size is a few instructions.
macro_rules! by_width {
    ($width:expr, $function:ident $arguments:tt) => {
        by_width!($width, $function $arguments, 1 2 4 8 12 16 20 24 28 29 32)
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
        let pits = rule_sets.first().map_or(0, Rules::row_len);
        Self {
            pits,
            rule_sets,
            rows: Vec::new(),
            order: Vec::new(),
            fetched: Default::default(),
            taken: 0,
            games: Vec::new(),
            blanks,
            stored: Vec::new(),
        }
    }

    /// The rows not yet read out.
    pub fn len(&self) -> usize {
        self.rows.len() - self.taken
    }

    fn stored_width(&self) -> usize {
        self.blanks.iter().map(Vec::len).sum()
    }

    /// Empties the buffer, and makes room for about this many rows.
    pub fn reset(&mut self, rows: usize) -> Result<()> {
        self.rows.clear();
        self.order.clear();
        self.taken = 0;
        self.games.clear();
        self.stored.clear();
        // Reserved in one piece, the rows lie on huge pages, which make a shuffle much faster.
        let (rows, width) = (rows.saturating_add(rows / 8), self.stored_width());
        let bytes = rows as f64 * (size_of::<Row>() + width) as f64;
        let need = Need { what: "shuffling", bytes, way_out: "free some memory" };
        need.reserve(&mut self.rows, rows).and(need.reserve(&mut self.stored, rows * width))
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
        let (rows, total_width) = (games.moves.len(), self.stored_width());
        let fits = |(column, blank): (&Option<&[u8]>, &Vec<u8>)| {
            column.is_none_or(|bytes| bytes.len() == rows * blank.len())
        };
        if (self.pits, self.blanks.len()) != (games.rules.row_len(), stored.len())
            || !stored.iter().zip(&self.blanks).all(fits)
            || keep.is_some_and(|keep| keep.len() != rows)
            || chosen.iter().any(|&game| game as usize >= games.len())
        {
            return Err(uneven_lengths());
        }
        let rule_set = self
            .rule_sets
            .iter()
            .position(|rules| *rules == games.rules)
            .ok_or_else(uneven_lengths)? as i16;
        for game in chosen.iter().map(|&game| game as usize) {
            let (first, end) = (games.offset(game), games.offset(game + 1));
            let keep = keep.map(|keep| &keep[first..end]);
            if keep.is_some_and(|keep| !keep.contains(&true)) {
                continue;
            }
            let (index, before) = (self.games.len() as u32, self.rows.len());
            let (id, result, margin) = (games.id(game), games.result[game], games.margin(game));
            self.games.push(Source { id, plies: (end - first) as i32, result, margin, rule_set });
            games.replay(game, |ply, &State { board, won, player }, legal, pit| {
                if keep.is_none_or(|keep| keep[ply]) {
                    self.rows.push(Row {
                        board,
                        won,
                        player,
                        legal,
                        pit,
                        game: index,
                        ply: ply as u32,
                    });
                }
            })?;
            self.order.extend(before as u32..self.rows.len() as u32);
            let growing = Growing { what: "shuffling", way_out: "ask for fewer fields" };
            growing.reserve(&mut self.stored, (self.rows.len() - before) * total_width)?;
            self.stored.resize(self.rows.len() * total_width, 0);
            let mut at = 0;
            for (column, blank) in stored.iter().zip(&self.blanks) {
                let (source, stride) = column.map_or((&blank[..], 0), |bytes| (bytes, blank.len()));
                let place = |(added, row): (usize, &Row)| {
                    ((first + row.ply as usize) * stride, added * total_width + at)
                };
                let places = (before..).zip(&self.rows[before..]).map(place);
                by_width!(blank.len(), copy_rows(blank.len(), source, &mut self.stored, places));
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
    pub fn take(&mut self, count: usize, out: Fields, stored: &mut [&mut [u8]]) -> Result<()> {
        let lengths = stored.iter().map(|bytes| bytes.len());
        let stored_fit = lengths.eq(self.blanks.iter().map(|blank| count * blank.len()));
        if !(count <= self.len() && out.hold(count, self.pits) && stored_fit) {
            return Err(uneven_lengths());
        }
        let (order, total_width) = (&self.order[self.taken..][..count], self.stored_width());
        let (rows, bytes) = &mut self.fetched;
        rows.clear();
        rows.extend(order.iter().map(|&index| self.rows[index as usize]));
        bytes.resize(count * total_width, 0);
        let places = order
            .iter()
            .enumerate()
            .map(|(to, &from)| (from as usize * total_width, to * total_width));
        by_width!(total_width, copy_rows(total_width, &self.stored, bytes, places));
        let ((rows, bytes), mut at) = (&self.fetched, 0);
        // With the row length known to the compiler, a row is written by a few stores.
        by_pits!(self.pits, PITS => self.write::<PITS>(rows, out));
        for (target, width) in stored.iter_mut().zip(self.blanks.iter().map(Vec::len)) {
            let places = (0..count).map(|row| (row * total_width + at, row * width));
            by_width!(width, copy_rows(width, bytes, target, places));
            at += width;
        }
        self.taken += count;
        Ok(())
    }

    #[inline(never)]
    fn write<const PITS: usize>(&self, rows: &[Row], out: Fields) {
        fn fill<T>(column: &mut [T], rows: &[Row], cell: impl Fn(&Row) -> T) {
            column.iter_mut().zip(rows).for_each(|(slot, row)| *slot = cell(row));
        }
        let state = |row: &Row| State { board: row.board, won: row.won, player: row.player };
        let source = |row: &Row| &self.games[row.game as usize];
        for (cells, row) in out.obs.chunks_exact_mut(2 * PITS + 2).zip(rows) {
            state(row).write_observation(cells);
        }
        for (cells, row) in out.board.chunks_exact_mut(2 * PITS + 2).zip(rows) {
            state(row).seen_by(Player::South).write_observation(cells);
        }
        let rules = |row: &Row| &self.rule_sets[source(row).rule_set as usize];
        fill(out.gain, rows, |row| row.board.play(rules(row), row.pit).gain as i8);
        fill(out.rule_set, rows, |row| source(row).rule_set);
        for (cells, row) in out.mask.chunks_exact_mut(PITS).zip(rows) {
            row.legal.write_mask(cells);
        }
        fill(out.action, rows, |row| row.pit.into());
        fill(out.player, rows, |row| row.player as i8);
        fill(out.ply, rows, |row| row.ply as i32);
        fill(out.plies_left, rows, |row| source(row).plies - row.ply as i32);
        fill(out.game, rows, |row| source(row).id);
        fill(out.outcome, rows, |row| source(row).result.wrapping_mul(row.player.sign()));
        fill(out.margin, rows, |row| source(row).margin.wrapping_mul(row.player.sign().into()));
    }
}
