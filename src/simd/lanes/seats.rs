//! Who moves in each lane: a random opening, and then players who are greedy some of the time.

use super::ROUND;
use super::endings::Clocks;
use super::random::Streams;
use super::vector::{MOST_LANES, Vector, Width};
use crate::runtime::rng::GameKey;

/// The players of a job in which not every move is drawn alike.
#[derive(Clone, Copy)]
pub(crate) struct Players<'a> {
    /// The plies that are random, whoever plays them.
    pub opening: u32,
    /// One for each playout.
    pub seats: &'a [Seats],
}

/// The players of one game.
#[derive(Clone, Copy)]
pub(crate) struct Seats {
    /// The chance that South, and North, move at random instead of taking the largest capture.
    pub epsilons: [f64; 2],
    pub key: GameKey,
    /// The game whose stream draws the opening.
    pub opening_key: GameKey,
}

impl Seats {
    /// The test that the `Greedy` agent makes.
    #[inline(always)]
    pub fn is_greedy(&self, seat: usize, ply: u32) -> bool {
        self.key.substream(ply as usize).unit() >= self.epsilons[seat]
    }
}

impl Players<'_> {
    fn epsilons(&self) -> impl Iterator<Item = f64> {
        self.seats.iter().flat_map(|seats| seats.epsilons)
    }

    pub(super) fn any_greedy(&self) -> bool {
        self.epsilons().any(|epsilon| epsilon < 1.0)
    }
}

pub(super) struct LaneSeats<W: Width> {
    /// The steps of this round that are still in the opening.
    opening: Vector<W>,
    pub openings: Streams<W>,
    /// For South and North, a bit for each step of this round at which they are greedy.
    greedy: [Vector<W>; 2],
    /// The lanes' players, if some are greedy only by chance.
    by_chance: Vec<Seats>,
}

impl<W: Width> LaneSeats<W> {
    #[inline(always)]
    pub fn new(simd: W::Simd, players: Option<Players>) -> Self {
        let is_chance = |epsilon| 0.0 < epsilon && epsilon < 1.0;
        let by_chance = (players.filter(|players| players.epsilons().any(is_chance)))
            .map_or_else(Vec::new, |players| vec![players.seats[0]; W::LANES]);
        let zero = Vector::splat(simd, 0);
        Self { opening: zero, openings: Streams::new(simd), greedy: [zero; 2], by_chance }
    }

    #[inline(always)]
    pub fn start(&mut self, lane: usize, seats: &Seats) {
        self.openings.set(lane, seats.opening_key.stream());
        for seat in 0..2 {
            self.greedy[seat].set(lane, 0xff * u8::from(seats.epsilons[seat] == 0.0));
        }
        if let Some(held) = self.by_chance.get_mut(lane) {
            *held = *seats;
        }
    }

    #[inline(always)]
    pub fn begin_round(&mut self, opening: u32, clocks: &Clocks) {
        let mut left = [0; MOST_LANES];
        for lane in 0..W::LANES {
            left[lane] = opening.saturating_sub(clocks.plies(lane)).min(ROUND as u32) as i8;
        }
        self.opening = self.opening.with_bytes(&left);
        for (lane, seats) in self.by_chance.iter().enumerate() {
            let mut bits = [0; 2];
            for step in 0..ROUND {
                for seat in 0..2 {
                    let ply = clocks.plies(lane) + step as u32;
                    bits[seat] |= u8::from(seats.is_greedy(seat, ply)) << step;
                }
            }
            self.greedy[0].set(lane, bits[0]);
            self.greedy[1].set(lane, bits[1]);
        }
    }

    #[inline(always)]
    pub fn in_opening(&self, step: usize) -> Vector<W> {
        self.opening.exceeds(self.opening.all(step as u8))
    }

    /// The lanes whose mover takes the largest capture at this step.
    #[inline(always)]
    pub fn greedy(&self, step: usize, north: Vector<W>) -> Vector<W> {
        let (bits, bit) = (north.select(self.greedy[1], self.greedy[0]), north.all(1 << step));
        (bits & bit).equals(bit).unless(self.in_opening(step))
    }
}
