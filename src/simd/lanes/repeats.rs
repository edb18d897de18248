//! Exact repetition in every lane: two-byte fingerprints first, whole boards only on a hit.

use super::ROUND;
use super::boards::Boards;
use super::positions::Counters;
use super::vector::{Vector, Width};
use crate::rules::{MAX_PITS, Properties};

/// Every lane pays for the longest run without a capture. Beyond this, one board is faster.
pub(super) const LONGEST_QUIET: usize = 4096;
/// Fingerprints from before the last capture are dropped this many steps at a time.
const SLACK: usize = 64;
/// The steps whose fingerprints and counts fit in the registers together.
const GROUP: usize = 4;

/// Arbitrary bytes for each count of seeds, by pit.
static KEYS: [[i8; 16]; MAX_PITS] = {
    let (mut keys, mut index, mut bits) = ([[0; 16]; MAX_PITS], 0, 1u64);
    while index < 16 * MAX_PITS {
        bits = bits.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        keys[index / 16][index % 16] = (bits >> 56) as i8;
        index += 1;
    }
    keys
};

/// The boards of every step that a repetition could still go back to.
pub(super) struct RecentBoards<W: Width, const PITS: usize> {
    keys: [Vector<W>; PITS],
    /// A ring, whose length is a power of two.
    boards: Vec<Boards<W, PITS>>,
    /// The steps before this round.
    steps: usize,
    /// For each step, a byte that sums up the mover's row and one for the opponent's.
    fingerprints: Vec<[Vector<W>; 2]>,
    /// Where this round begins among the fingerprints.
    now: usize,
    /// Differs between a lane's successive games, so that their fingerprints do not match.
    salt: Vector<W>,
    /// The same player moves only an even number of quiet plies later.
    players_alternate: bool,
}

impl<W: Width, const PITS: usize> RecentBoards<W, PITS> {
    #[inline(always)]
    pub fn new(simd: W::Simd, properties: Properties) -> Self {
        // Boards fewer than `2 * PITS` plies apart are never compared.
        assert!(properties.shortest_cycle() as usize >= 2 * PITS);
        let zero = Vector::splat(simd, 0);
        let mut keys = [zero; PITS];
        for pit in 0..PITS {
            keys[pit] = Vector::table(simd, &KEYS[pit]);
        }
        let mut boards = Vec::with_capacity(16 * ROUND);
        boards.resize(ROUND, Boards { own: [zero; PITS], other: [zero; PITS] });
        Self {
            keys,
            boards,
            steps: 0,
            fingerprints: Vec::with_capacity(2 * SLACK),
            now: 0,
            salt: zero,
            players_alternate: properties.players_alternate,
        }
    }

    #[inline(always)]
    pub fn new_game(&mut self, lane: usize) {
        self.salt.set(lane, self.salt.get(lane).wrapping_add(1));
    }

    /// Keeps the last `quiet` steps at least, and gives the room for the next round's boards.
    #[inline(always)]
    pub fn begin_round(&mut self, quiet: usize) -> &mut [Boards<W, PITS>] {
        let kept = quiet + ROUND;
        (self.now, self.steps) = (self.now + ROUND, self.steps + ROUND);
        if self.now > 2 * kept + SLACK {
            self.fingerprints.copy_within(self.now - kept..self.now, 0);
            self.now = kept;
        }
        if self.fingerprints.len() < self.now + ROUND {
            self.fingerprints.resize(self.now + ROUND, [self.salt.all(0); 2]);
        }
        while self.boards.len() < kept {
            // Doubling the ring by copying it keeps each step's board at that step modulo the length.
            self.boards.extend_from_within(..);
        }
        let first = self.steps & (self.boards.len() - 1);
        &mut self.boards[first..][..ROUND]
    }

    /// The plies between two boards that can be the same position.
    #[inline(always)]
    fn stride(&self) -> usize {
        1 + usize::from(self.players_alternate)
    }

    /// The boards at a step of this round.
    #[inline(always)]
    pub fn boards(&self, step: usize) -> &Boards<W, PITS> {
        self.boards_before(step, 0)
    }

    #[inline(always)]
    fn boards_before(&self, step: usize, plies: usize) -> &Boards<W, PITS> {
        &self.boards[(self.steps + step).wrapping_sub(plies) & (self.boards.len() - 1)]
    }

    /// For each step of this round, the lanes whose board may have occurred `earlier` times
    /// before. No lane began the round more than `quiet` plies after a capture.
    #[inline(always)]
    pub fn suspects(
        &mut self,
        quiet: usize,
        earlier: u8,
        counters: &[Counters<W>; ROUND],
    ) -> [Vector<W>; ROUND] {
        let (zero, now) = (self.salt.all(0), self.now);
        let round = &self.boards[self.steps & (self.boards.len() - 1)..][..ROUND];
        for (print, boards) in self.fingerprints[now..][..ROUND].iter_mut().zip(round) {
            let (mut own, mut other) = (self.salt, zero);
            for pit in 0..PITS {
                own = own + self.keys[pit].look_up(boards.own[pit]);
                other = other + self.keys[pit].look_up(boards.other[pit]);
            }
            *print = [own, other];
        }
        if !self.players_alternate {
            // Equal boards then have equal fingerprints only if the same player is to move.
            for step in 0..ROUND {
                self.fingerprints[now + step][1] =
                    self.fingerprints[now + step][1] + counters[step].north;
            }
        }
        let (mut suspects, stride) = ([zero; ROUND], self.stride());
        for group in 0..ROUND / GROUP {
            let first = now + group * GROUP;
            let (mut news, mut hits) = ([[zero; 2]; GROUP], [zero; GROUP]);
            news.copy_from_slice(&self.fingerprints[first..][..GROUP]);
            // Only boards at least a cycle back can match.
            let furthest = (quiet + (group + 1) * GROUP - 1) & !(stride - 1);
            let end = (first + GROUP).saturating_sub(2 * PITS);
            let mut past = self.fingerprints.get(first - furthest..end).unwrap_or_default();
            if earlier == 1 {
                // One hit is enough, and the least difference takes fewer instructions than a count.
                let mut least = [zero.all(0xff); GROUP];
                while let Some(olds) = past.first_chunk::<GROUP>() {
                    for step in 0..GROUP {
                        let (old, new) = (olds[step], news[step]);
                        least[step] =
                            least[step].unsigned_min((old[0] ^ new[0]) | (old[1] ^ new[1]));
                    }
                    past = &past[stride..];
                }
                for step in 0..GROUP {
                    hits[step] = least[step].is_zero();
                }
            }
            while let Some(olds) = past.first_chunk::<GROUP>() {
                for step in 0..GROUP {
                    let (old, new) = (olds[step], news[step]);
                    let same = old[0].equals(new[0]) & old[1].equals(new[1]);
                    hits[step] = hits[step].saturating_add(same);
                }
                past = &past[stride..];
            }
            for step in 0..GROUP {
                // A match is a mask of -1, so `hits` holds minus their number.
                let too_few = zero.all(1u8.wrapping_sub(earlier));
                suspects[group * GROUP + step] = too_few.exceeds(hits[step]);
            }
        }
        suspects
    }

    /// How often a lane's board at this step has occurred in the last `quiet` plies, itself too.
    #[inline(always)]
    pub fn occurrences(&self, lane: usize, step: usize, quiet: usize) -> u32 {
        let (at, mut count, mut back) = (self.now + step, 1, 2 * PITS);
        let (print, boards) = (self.fingerprints[at], self.boards(step));
        while back <= quiet {
            let old = &self.fingerprints[at - back];
            if (old[0].get(lane) ^ print[0].get(lane)) | (old[1].get(lane) ^ print[1].get(lane))
                == 0
            {
                let (old, mut same) = (self.boards_before(step, back), self.salt.all(0xff));
                for pit in 0..PITS {
                    same = same & old.own[pit].equals(boards.own[pit]);
                    same = same & old.other[pit].equals(boards.other[pit]);
                }
                count += (same.bits() >> lane & 1) as u32;
            }
            back += self.stride();
        }
        count
    }
}
