//! Sowing and capturing on 32 boards at once.

use fearless_simd::prelude::*;

use super::vector::Vector;
use crate::rules::{Chain, GrandSlam, Rules};

/// The rules, with the constants that vectors need.
pub(super) struct LaneRules<'a, S: Simd> {
    pub rules: &'a Rules,
    capturing: Vector<S>,
    /// The pits that one lap of the board sows.
    pub lap: u8,
    lap_reciprocal: u16,
}

/// With this shift, a multiplication divides every hand by the lap exactly, within 16 bits.
const fn reciprocal_shift(pits: usize) -> u32 {
    9 + (2 * pits - 2).ilog2()
}

impl<'a, S: Simd> LaneRules<'a, S> {
    #[inline(always)]
    pub fn new(simd: S, rules: &'a Rules) -> Self {
        let capturing = std::array::from_fn(|n| -i8::from(rules.capture_on.contains(n as u8)));
        let lap = 2 * rules.pits - u8::from(rules.skip_origin);
        let lap_reciprocal = (1u16 << reciprocal_shift(rules.row_len())).div_ceil(lap.into());
        Self { rules, capturing: Vector::table(simd, &capturing), lap, lap_reciprocal }
    }

    #[inline(always)]
    pub fn capturable(&self, seeds: Vector<S>) -> Vector<S> {
        // Index 16 gives zero or entry 0, and an empty pit is never captured.
        self.capturing.look_up(seeds.min(seeds.all(16)))
    }
}

/// How far a hand of seeds goes.
#[derive(Clone, Copy)]
pub(super) struct Path<S: Simd> {
    /// Whole laps before the last, partial or complete, one.
    laps: Vector<S>,
    /// The last seed's pit, counted from the mover's first and not wrapped.
    pub end: Vector<S>,
}

/// The opponent's row after a move.
pub(super) struct Raid<S: Simd, const PITS: usize> {
    row: [Vector<S>; PITS],
    pub gain: Vector<S>,
    pub slam: Vector<S>,
}

/// A vector per pit, always from the mover's side.
#[derive(Clone, Copy)]
pub(super) struct Boards<S: Simd, const PITS: usize> {
    pub own: [Vector<S>; PITS],
    pub other: [Vector<S>; PITS],
}

/// What a move did, beyond the pits.
pub(super) struct Played<S: Simd> {
    pub gain: Vector<S>,
    pub forfeited: Vector<S>,
    pub again: Vector<S>,
}

impl<S: Simd, const PITS: usize> Boards<S, PITS> {
    #[inline(always)]
    pub fn path(rules: &LaneRules<S>, pit: Vector<S>, hand: Vector<S>) -> Path<S> {
        let [even, odd] = (hand - hand.all(1)).widen();
        let (factor, shift) = (rules.lap_reciprocal, const { reciprocal_shift(PITS) });
        let laps = Vector::narrow([(even * factor) >> shift, (odd * factor) >> shift]);
        Path { laps, end: pit + hand - laps.times(rules.lap.into()) }
    }

    /// Sows the opponent's row, and captures from it.
    #[inline(always)]
    pub fn raid(&self, lane_rules: &LaneRules<S>, Path { laps, end }: Path<S>) -> Raid<S, PITS> {
        let (rules, zero) = (lane_rules.rules, end.all(0));
        let (mut row, mut last, mut taken) = (self.other, [zero; PITS], [zero; PITS]);
        let mut passed = end.exceeds(end.all(PITS as u8 - 1));
        for pit in 0..PITS {
            row[pit] = row[pit] + laps - passed;
            let beyond = end.exceeds(end.all((PITS + pit) as u8));
            (last[pit], passed) = (passed.unless(beyond), beyond);
        }
        let mut chain = zero;
        if rules.chain == Chain::Matching {
            for pit in (0..PITS).rev() {
                chain = (chain | last[pit]) & lane_rules.capturable(row[pit]);
                taken[pit] = row[pit] & chain;
            }
        } else {
            let goes_on = end.all(if rules.chain == Chain::Any { 0xff } else { 0 });
            for pit in (0..PITS).rev() {
                chain = (chain & goes_on) | (last[pit] & lane_rules.capturable(row[pit]));
                taken[pit] = row[pit] & chain;
            }
        }
        let (mut left, mut gain) = (zero, zero);
        for pit in 0..PITS {
            row[pit] = row[pit] - taken[pit];
            (left, gain) = (left | row[pit], gain + taken[pit]);
        }
        let slam = left.is_zero().unless(gain.is_zero());
        if slam.any() {
            for pit in 0..PITS {
                let spared = match rules.grand_slam {
                    GrandSlam::NoCapture => taken[pit] & slam,
                    GrandSlam::SpareFirst if pit == 0 => taken[pit] & slam,
                    GrandSlam::SpareLast => taken[pit] & slam & last[pit],
                    _ => zero,
                };
                (row[pit], gain) = (row[pit] + spared, gain - spared);
            }
        }
        Raid { row, gain, slam }
    }

    /// What playing this pit would do. Meaningless where it is empty.
    #[inline(always)]
    pub fn preview(&self, rules: &LaneRules<S>, pit: usize) -> Raid<S, PITS> {
        let hand = self.own[pit];
        self.raid(rules, Self::path(rules, hand.all(pit as u8), hand))
    }

    /// Plays each lane's pit, and turns the boards to whoever moves next.
    #[inline(always)]
    pub fn play(&mut self, lane_rules: &LaneRules<S>, chosen: Vector<S>) -> Played<S> {
        let (rules, zero) = (lane_rules.rules, chosen.all(0));
        let (mut hand, mut origin) = (zero, [zero; PITS]);
        for pit in 0..PITS {
            origin[pit] = chosen.equals(zero.all(pit as u8));
            hand = hand | (self.own[pit] & origin[pit]);
        }
        let path = Self::path(lane_rules, chosen, hand);
        let mut own = self.own;
        for pit in 0..PITS {
            // Count the passes from the row's first pit to the end, less those before the origin.
            let before = zero.all((pit as u8).wrapping_sub(1));
            let second_pass = path.end.exceeds(zero.all((2 * PITS + pit - 1) as u8));
            let passes = chosen.exceeds(before) - path.end.exceeds(before) - second_pass;
            own[pit] = (own[pit] + path.laps + passes).unless(origin[pit]);
        }
        if !rules.skip_origin {
            let refill = path.laps - path.end.equals(chosen + zero.all(lane_rules.lap));
            for pit in 0..PITS {
                own[pit] = own[pit] + (refill & origin[pit]);
            }
        }
        let Raid { row, gain, slam } = self.raid(lane_rules, path);
        let mut played = Played { gain, forfeited: zero, again: zero };
        *self = Self { own: row, other: own };
        if rules.grand_slam == GrandSlam::Forfeit {
            for pit in 0..PITS {
                played.forfeited = played.forfeited + (own[pit] & slam);
                self.other[pit] = own[pit].unless(slam);
            }
        } else if rules.grand_slam == GrandSlam::PlayAgain {
            played.again = slam;
            for pit in 0..PITS {
                (self.own[pit], self.other[pit]) =
                    (row[pit] | (own[pit] & slam), own[pit].unless(slam));
            }
        }
        played
    }
}
