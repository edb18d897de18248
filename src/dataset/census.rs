//! Counting what a dataset holds, in bounded memory.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};

use super::split::{Cut, board_key, position_key};
use crate::Result;
use crate::memory::Need;
use crate::parallel::Signal;
use crate::selfplay::positions::GameFacts;
use crate::selfplay::stored::Stored;

const ROOM: Need = Need { what: "the report", bytes: 100e6, way_out: "free some memory" };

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

    fn add(&mut self, key: u64, update: impl FnOnce(&mut T)) -> Result<()> {
        if key <= self.ceiling() {
            self.seen.try_reserve(1).map_err(|_| ROOM.refused())?;
            update(self.seen.entry(key).or_default());
        }
        while self.seen.len() > self.limit && self.level < 63 {
            self.level += 1;
            // `retain` would leave tombstones, and the table would grow to be rid of them.
            let (ceiling, mut kept) = (self.ceiling(), Vec::new());
            ROOM.grow(&mut kept, self.seen.keys().filter(|&&key| key <= ceiling).count())?;
            kept.extend(self.seen.drain().filter(|entry| entry.0 <= ceiling));
            self.seen.extend(kept);
        }
        Ok(())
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
pub(crate) struct Sightings {
    held_out: u32,
    trained_on: bool,
}

/// Exact counts of rows.
#[derive(Clone, Copy, Default)]
pub(crate) struct Tally {
    pub forced: u64,
    pub held_out: u64,
    /// Rows whose mover went on to lose, draw and win.
    pub outcomes: [u64; 3],
}

/// What a run of games adds: its tally, and those of its keys that may be in the samples.
#[derive(Default)]
struct Part {
    tally: Tally,
    games: Vec<u64>,
    positions: Vec<(u64, bool)>,
    boards: Vec<u64>,
}

pub(crate) struct Census {
    pub tally: Tally,
    pub games: Sample<()>,
    pub positions: Sample<Sightings>,
    pub boards: Sample<()>,
    by_game: Cut,
}

impl Census {
    /// Counts of distinct things are exact up to `limit`.
    pub fn new(by_game: Cut, limit: usize) -> Self {
        let (games, positions) = (Sample::new(limit), Sample::new(limit));
        Self { tally: Tally::default(), games, positions, boards: Sample::new(limit), by_game }
    }

    pub fn add(&mut self, games: &Stored, facts: GameFacts, signal: &Signal) -> Result<()> {
        facts.check(games)?;
        let (cut, ceilings) = (self.by_game, [self.positions.ceiling(), self.boards.ceiling()]);
        let count_game = |game: usize, part: &mut Part| {
            let (held_out, result) = (cut.holds_out_game(facts.ids[game]), facts.result[game]);
            let plies = games.moves(game).len();
            ROOM.grow(&mut part.positions, plies).and(ROOM.grow(&mut part.boards, plies))?;
            part.games.push(games.fingerprint(game));
            part.tally.held_out += u64::from(held_out) * plies as u64;
            let end = games.replay(game, |_, state, legal, _| {
                part.tally.forced += u64::from(legal.len() == 1);
                part.tally.outcomes[(result.signum() * state.player.sign() + 1) as usize] += 1;
                let (position, board) = (position_key(state, 0), board_key(state.board, 0));
                if position <= ceilings[0] {
                    part.positions.push((position, held_out));
                }
                if board <= ceilings[1] {
                    part.boards.push(board);
                }
            });
            end.map(drop)
        };
        games.fold_in_parts(signal, count_game, |part| self.merge(part))
    }

    /// The held-out rows whose position is also trained on.
    pub fn leaked(&self) -> u64 {
        // A sample hits or misses the few openings that make up much of the leak. The rows that
        // do not leak are spread thinly, so it is those that are counted.
        let unseen = self.positions.seen.values().filter(|seen| !seen.trained_on);
        let unseen = self.positions.scale(unseen.map(|seen| u64::from(seen.held_out)).sum());
        self.tally.held_out.saturating_sub(unseen)
    }

    fn merge(&mut self, part: Part) -> Result<()> {
        self.tally.forced += part.tally.forced;
        self.tally.held_out += part.tally.held_out;
        self.tally.outcomes.iter_mut().zip(part.tally.outcomes).for_each(|(sum, n)| *sum += n);
        part.games.into_iter().try_for_each(|key| self.games.add(key, |()| ()))?;
        part.boards.into_iter().try_for_each(|key| self.boards.add(key, |()| ()))?;
        for (key, held_out) in part.positions {
            self.positions.add(key, |seen| {
                seen.held_out = seen.held_out.saturating_add(held_out.into());
                seen.trained_on |= !held_out;
            })?;
        }
        Ok(())
    }
}
