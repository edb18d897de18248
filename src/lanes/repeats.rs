//! Exact repetition in every lane: two-byte fingerprints first, whole boards only on a hit.

use fearless_simd::prelude::*;

use super::boards::Boards;
use super::vector::Vector;

const RING: usize = 128;
/// The plies to one player's turns in the ring.
const TURNS: usize = RING / 2;
/// Fingerprints are compared this many at a time, which may read past the quiet run.
const STRIDE: usize = 4;
/// The longest run without a capture that the ring can check.
pub(super) const LONGEST_QUIET: u8 = (RING - 2 * STRIDE) as u8;

/// Arbitrary bytes for each count of seeds, by pit and by byte of the fingerprint.
static KEYS: [[[i8; 16]; 2]; 16] = {
    let (mut keys, mut index, mut bits) = ([[[0; 16]; 2]; 16], 0, 1u64);
    while index < 16 * 32 {
        bits = bits.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        keys[index / 32][index / 16 % 2][index % 16] = (bits >> 56) as i8;
        index += 1;
    }
    keys
};

type Print<S> = [Vector<S>; 2];

pub(super) struct Repeats<S: Simd, const PITS: usize> {
    keys: [[Print<S>; 2]; PITS],
    /// Even steps, then odd ones: without a capture the players alternate. Each half holds its
    /// ring twice, so that a scan never wraps.
    prints: Vec<Print<S>>,
    boards: Vec<Boards<S, PITS>>,
}

impl<S: Simd, const PITS: usize> Repeats<S, PITS> {
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        let zero = Vector::splat(simd, 0);
        let mut keys = [[[zero; 2]; 2]; PITS];
        for pit in 0..2 * PITS {
            let [first, second] = &KEYS[pit];
            keys[pit / 2][pit % 2] = [Vector::table(simd, first), Vector::table(simd, second)];
        }
        let empty = Boards { own: [zero; PITS], other: [zero; PITS] };
        Self { keys, prints: vec![[zero; 2]; 2 * RING], boards: vec![empty; RING] }
    }

    /// Records this step's boards, and counts their earlier occurrences within `quiet` plies.
    /// `salt` differs between a lane's successive games, so that they raise no false alarms.
    #[inline(always)]
    pub fn record(
        &mut self,
        step: usize,
        boards: &Boards<S, PITS>,
        quiet: Vector<S>,
        salt: Vector<S>,
    ) -> Vector<S> {
        let zero = quiet.all(0);
        let mut print = [salt, zero];
        for pit in 0..PITS {
            let [own, other] = &self.keys[pit];
            for byte in 0..2 {
                let keys =
                    own[byte].look_up(boards.own[pit]) ^ other[byte].look_up(boards.other[pit]);
                print[byte] = print[byte] ^ keys;
            }
        }
        let now = step % 2 * RING + TURNS + step / 2 % TURNS;
        // A cycle plays every pit, so it is at least `PITS` turns of each player long.
        let turns_back = quiet.largest() as usize / 2;
        let strides = (turns_back + 1).saturating_sub(PITS).div_ceil(STRIDE);
        let mut hits = zero;
        for olds in self.prints[..=now - PITS].rchunks_exact(STRIDE).take(strides) {
            for old in olds {
                hits = hits | (old[0].equals(print[0]) & old[1].equals(print[1]));
            }
        }
        let mut count = zero;
        if (hits & quiet.exceeds(zero.all(2 * PITS as u8 - 1))).any() {
            for back in PITS..=turns_back {
                let old = self.prints[now - back];
                let within = quiet.exceeds(zero.all(2 * back as u8 - 1));
                let mut same = within & old[0].equals(print[0]) & old[1].equals(print[1]);
                if same.any() {
                    let old = &self.boards[step.wrapping_sub(2 * back) % RING];
                    for pit in 0..PITS {
                        same = same & old.own[pit].equals(boards.own[pit]);
                        same = same & old.other[pit].equals(boards.other[pit]);
                    }
                    count = count - same;
                }
            }
        }
        (self.prints[now], self.prints[now - TURNS]) = (print, print);
        // Pit by pit: a call to `memcpy` would make the kernel spill every register.
        let kept = &mut self.boards[step % RING];
        for pit in 0..PITS {
            (kept.own[pit], kept.other[pit]) = (boards.own[pit], boards.other[pit]);
        }
        count
    }
}
