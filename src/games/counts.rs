//! Counting what a dataset holds, in bounded memory.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};

use super::split::{Split, Unit};
use crate::Result;
use crate::games::replay::GamesRef;
use crate::runtime::Signal;
use crate::runtime::memory::Need;

/// For the three samples together, while their tables grow.
const BYTES_PER_KEY: f64 = 100.0;

/// The keys are hashes already, but a sample's high bits are zero and the table needs them.
#[derive(Default)]
struct Spread(u64);

impl Hasher for Spread {
    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.write_u64(self.0 ^ u64::from(byte)));
    }

    fn write_u64(&mut self, key: u64) {
        self.0 = key.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

/// Every distinct key that begins with `level` zero bits. The level rises to keep them few.
pub(crate) struct Sample<T> {
    seen: HashMap<u64, T, BuildHasherDefault<Spread>>,
    level: u32,
    limit: usize,
}

impl<T: Default> Sample<T> {
    fn new(limit: usize) -> Self {
        Self { seen: HashMap::default(), level: 0, limit: limit.max(1) }
    }

    fn ceiling(&self) -> u64 {
        u64::MAX >> self.level
    }

    fn add(&mut self, key: u64, update: impl FnOnce(&mut T)) {
        if key <= self.ceiling() {
            update(self.seen.entry(key).or_default());
        }
        while self.seen.len() > self.limit && self.level < 63 {
            self.level += 1;
            // `retain` would leave tombstones, and the table would grow to be rid of them.
            let ceiling = self.ceiling();
            let kept: Vec<_> = self.seen.drain().filter(|entry| entry.0 <= ceiling).collect();
            self.seen.extend(kept);
        }
    }

    fn scale(&self, count: u64) -> u64 {
        count.saturating_mul(1 << self.level)
    }

    pub fn distinct(&self) -> u64 {
        self.scale(self.seen.len() as u64)
    }

    pub fn exact(&self) -> bool {
        self.level == 0
    }
}

#[derive(Default)]
pub(crate) struct Occurrences {
    held_out: u32,
    trained_on: bool,
}

/// Exact counts of rows.
#[derive(Clone, Copy, Default)]
pub(crate) struct RowCounts {
    pub forced: u64,
    pub held_out: u64,
    /// Rows whose mover went on to lose, draw and win.
    pub outcomes: [u64; 3],
}

/// What a run of games adds: its rows, and those of its keys that may be in the samples.
#[derive(Default)]
struct Part {
    rows: RowCounts,
    games: Vec<u64>,
    positions: Vec<(u64, bool)>,
    boards: Vec<u64>,
}

pub(crate) struct Counter {
    pub rows: RowCounts,
    pub games: Sample<()>,
    pub positions: Sample<Occurrences>,
    pub boards: Sample<()>,
    by_game: Split,
}

impl Counter {
    /// For a dataset of this many `rows`. Counts of distinct things are exact up to `limit`.
    pub fn new(by_game: Split, limit: usize, rows: usize) -> Result<Self> {
        let bytes = BYTES_PER_KEY * rows.min(limit) as f64;
        Need { what: "the report", bytes, way_out: "free some memory" }.check()?;
        let (games, positions) = (Sample::new(limit), Sample::new(limit));
        Ok(Self {
            rows: RowCounts::default(),
            games,
            positions,
            boards: Sample::new(limit),
            by_game,
        })
    }

    pub fn add(&mut self, games: &GamesRef, signal: &Signal) -> Result<()> {
        let (cut, ceilings) = (self.by_game, [self.positions.ceiling(), self.boards.ceiling()]);
        let count_game = |game: usize, part: &mut Part| {
            let (held_out, result) = (cut.holds_out_game(games.id(game)), games.result[game]);
            let plies = games.moves(game).len();

            part.games.push(games.fingerprint(game));
            part.rows.held_out += u64::from(held_out) * plies as u64;
            let end = games.replay(game, |_, state, legal, _| {
                part.rows.forced += u64::from(legal.len() == 1);
                part.rows.outcomes[(result.signum() * state.player.sign() + 1) as usize] += 1;
                let (position, board) = (Unit::Position.key(state, 0), Unit::Board.key(state, 0));
                if position <= ceilings[0] {
                    part.positions.push((position, held_out));
                }
                if board <= ceilings[1] {
                    part.boards.push(board);
                }
            });
            end.map(drop)
        };
        games.fold_in_parts(signal, count_game, |part| {
            self.merge(part);
            Ok(())
        })
    }

    /// The held-out rows whose position is also trained on.
    pub fn leaked(&self) -> u64 {
        // A few opening positions make up much of the leak, so a sample of them would be noisy.
        // The rows that do not leak are spread over many positions, and are estimated instead.
        let unseen = self.positions.seen.values().filter(|seen| !seen.trained_on);
        let unseen = self.positions.scale(unseen.map(|seen| u64::from(seen.held_out)).sum());
        self.rows.held_out.saturating_sub(unseen)
    }

    fn merge(&mut self, part: Part) {
        self.rows.forced += part.rows.forced;
        self.rows.held_out += part.rows.held_out;
        self.rows.outcomes.iter_mut().zip(part.rows.outcomes).for_each(|(sum, n)| *sum += n);
        part.games.into_iter().for_each(|key| self.games.add(key, |()| ()));
        part.boards.into_iter().for_each(|key| self.boards.add(key, |()| ()));
        for (key, held_out) in part.positions {
            self.positions.add(key, |seen| {
                seen.held_out = seen.held_out.saturating_add(held_out.into());
                seen.trained_on |= !held_out;
            });
        }
    }
}
