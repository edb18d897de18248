//! Sowing and capturing on many boards at once.

use fearless_simd::prelude::*;

use super::style::{Movers, Style};
use super::vector::{Vector, Width};
use crate::rules::{Chain, GrandSlam, MAX_PITS, MoveKind, Rules};

/// The rules, with the constants that vectors need.
#[derive(Clone, Copy)]
pub(super) struct LaneRules<W: Width> {
    pub style: Style,
    /// The most seeds in a pit that is captured.
    pub largest_capture: u8,
    /// A mask for each count below 16 or, with large counts, a bit for each count.
    capturing: Vector<W>,
    pub last_seeds: u8,
    /// The pits that one lap of the board sows.
    pub lap: u8,
    /// Lanes cannot divide, so a hand is divided by `lap` through tables. These give the quotient
    /// and the remainder for its high four bits.
    high_half: [Vector<W>; 2],
    /// Likewise for the low four bits, with a remainder from 1 to a whole lap.
    low_half: [Vector<W>; 2],
}

impl<W: Width> LaneRules<W> {
    #[inline(always)]
    pub fn new(simd: W::Simd, rules: &Rules, movers: Movers) -> Self {
        let style = Style::new(rules, rules.properties.move_kind != MoveKind::Awale, movers);
        let capturing = match style.large_counts {
            true => rules.capture_on.bits().to_le_bytes().map(u8::cast_signed),
            false => std::array::from_fn(|n| -i8::from(rules.capture_on.contains(n as u8))),
        };
        let lap = 2 * rules.pits + style.stores() - u8::from(rules.skip_origin);
        let (mut high, mut low) = ([[0; 16]; 2], [[0; 16]; 2]);
        for half in 0..16 {
            let (lap, sixteens, less_one) = (lap as i8, 16 * (half % 8) as i8, half as i8 - 1);
            (high[0][half], high[1][half]) = (sixteens / lap, sixteens % lap);
            (low[0][half], low[1][half]) = (less_one.div_euclid(lap), less_one.rem_euclid(lap) + 1);
        }
        Self {
            style,
            last_seeds: rules.last_seeds,
            largest_capture: rules.capture_on.largest(),
            capturing: Vector::table(simd, &capturing),
            lap,
            high_half: [Vector::table(simd, &high[0]), Vector::table(simd, &high[1])],
            low_half: [Vector::table(simd, &low[0]), Vector::table(simd, &low[1])],
        }
    }

    #[inline(always)]
    pub fn with(self, style: Style) -> Self {
        Self { style, ..self }
    }

    #[inline(always)]
    pub fn capturable(&self, seeds: Vector<W>) -> Vector<W> {
        if self.style.large_counts {
            const BITS: [i8; 16] = [1, 2, 4, 8, 16, 32, 64, -128, 0, 0, 0, 0, 0, 0, 0, 0];
            let bit = Vector::table(seeds.0.token(), &BITS).look_up(seeds & seeds.all(7));
            return (self.capturing.look_up(seeds.shifted_down(3)) & bit).equals(bit);
        }
        // Index 16 gives zero or entry 0, and an empty pit is never captured.
        self.capturing.look_up(seeds.min(seeds.all(16)))
    }

    /// A mask of the lanes where one seed stays behind when a pit of `seeds` is lifted.
    #[inline(always)]
    fn stays(&self, seeds: Vector<W>) -> Vector<W> {
        if self.style.leaves_one { seeds.exceeds(seeds.all(1)) } else { seeds.all(0) }
    }
}

/// How far a hand of seeds goes.
#[derive(Clone, Copy)]
pub(super) struct Path<W: Width> {
    /// Whole laps before the last, partial or complete, one.
    pub laps: Vector<W>,
    /// The last seed's pit, counted from the mover's first and not wrapped.
    pub end: Vector<W>,
}

/// The opponent's row after a move.
struct Capture<W: Width, const PITS: usize> {
    row: [Vector<W>; PITS],
    gain: Vector<W>,
    slam: Vector<W>,
}

/// A vector per pit, always from the mover's side.
#[derive(Clone, Copy)]
pub(super) struct Boards<W: Width, const PITS: usize> {
    pub own: [Vector<W>; PITS],
    pub other: [Vector<W>; PITS],
}

/// What a move did, beyond the pits.
pub(super) struct Played<W: Width> {
    pub gain: Vector<W>,
    pub forfeited: Vector<W>,
    pub again: Vector<W>,
    pub slam: Vector<W>,
}

impl<W: Width, const PITS: usize> Boards<W, PITS> {
    /// `[stores][pit][origin]`: the furthest [`Path::end`] at which a sowing from `origin` has
    /// not yet reached the mover's `pit`, with so many stores on the track.
    const REACHED_AFTER: [[[i8; 16]; PITS]; 2] = {
        let (mut table, mut index) = ([[[0; 16]; PITS]; 2], 0);
        while index < 2 * PITS * PITS {
            let (stores, pit, origin) = (index % 2, index / 2 / PITS, index / 2 % PITS);
            let place = if pit > origin { pit } else { 2 * PITS + stores + pit };
            table[stores][pit][origin] = place as i8 - 1;
            index += 1;
        }
        table
    };

    #[inline(always)]
    pub fn path(rules: &LaneRules<W>, pit: Vector<W>, lifted: Vector<W>) -> Path<W> {
        let hand = lifted + rules.stays(lifted);
        let ([high, low], lap) = (hand.halves(), hand.all(rules.lap));
        let laps = rules.high_half[0].look_up(high) + rules.low_half[0].look_up(low);
        let rest = rules.high_half[1].look_up(high) + rules.low_half[1].look_up(low);
        let one_more = rest.exceeds(lap);
        Path { laps: laps - one_more, end: pit + rest - (lap & one_more) }
    }

    /// Sows the opponent's row, and captures from it.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn capture(&self, lane_rules: &LaneRules<W>, Path { laps, end }: Path<W>) -> Capture<W, PITS> {
        let (rules, zero) = (lane_rules.style, end.all(0));
        let (mut row, mut taken, mut seeds, mut gain) = (self.other, [zero; PITS], zero, zero);
        // Whether the last, partial lap sows each pit, and goes on to the mover's row.
        let mut sown = [zero; MAX_PITS + 1];
        for pit in 0..=PITS {
            sown[pit] = end.exceeds(end.all((PITS + pit - 1) as u8));
        }
        // Whether the capture has stopped before this pit, or never began.
        let mut stopped = sown[PITS];
        for pit in (0..PITS).rev() {
            row[pit] = row[pit] + laps - sown[pit];
            let refused = sown[pit].unless(lane_rules.capturable(row[pit]));
            stopped = stopped
                | match rules.chain {
                    Chain::Matching => refused,
                    Chain::Any => refused.unless(sown[pit + 1]),
                    Chain::None => refused | sown[pit + 1],
                };
            taken[pit] = (row[pit] & sown[pit]).unless(stopped);
            (seeds, gain) = (seeds + row[pit], gain + taken[pit]);
        }
        // Slams are too common for a branch on whether any lane has one.
        let slam = gain.equals(seeds.max(seeds.all(1)));
        match rules.grand_slam {
            GrandSlam::NoCapture => {
                gain = gain.unless(slam);
                for pit in 0..PITS {
                    taken[pit] = taken[pit].unless(slam);
                }
            }
            GrandSlam::SpareFirst => {
                (gain, taken[0]) = (gain - (taken[0] & slam), taken[0].unless(slam));
            }
            GrandSlam::SpareLast => {
                for pit in 0..PITS {
                    let spared = (taken[pit] & slam).unless(sown[pit + 1]);
                    (gain, taken[pit]) = (gain - spared, taken[pit] - spared);
                }
            }
            GrandSlam::Capture | GrandSlam::Forfeit | GrandSlam::PlayAgain => {}
        }
        for pit in 0..PITS {
            row[pit] = row[pit] - taken[pit];
        }
        Capture { row, gain, slam }
    }

    /// What playing this pit would do. Meaningless where it is empty.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn preview(&self, rules: &LaneRules<W>, pit: usize) -> Played<W> {
        let (hand, zero) = (self.own[pit], self.own[pit].all(0));
        if let Some(wider) = rules.style.wider {
            return { *self }.play_wider(rules, wider, hand.all(pit as u8));
        }
        let Capture { gain, slam, .. } =
            self.capture(rules, Self::path(rules, hand.all(pit as u8), hand));
        Played { gain, slam, forfeited: zero, again: zero }
    }

    /// The mover's row once each lane's pit is sown, and how far the hand went.
    #[inline(always)]
    pub fn sow_own_row(
        &self,
        lane_rules: &LaneRules<W>,
        chosen: Vector<W>,
    ) -> ([Vector<W>; PITS], Path<W>) {
        let (rules, zero) = (lane_rules.style, chosen.all(0));
        let (mut hand, mut origin) = (zero, [zero; PITS]);
        for pit in 0..PITS {
            origin[pit] = chosen.equals(zero.all(pit as u8));
            hand = hand | (self.own[pit] & origin[pit]);
        }
        let path = Self::path(lane_rules, chosen, hand);
        let mut own = self.own;
        for pit in 0..PITS {
            let short_of_it = Vector::table(
                zero.0.token(),
                &Self::REACHED_AFTER[usize::from(rules.stores())][pit],
            );
            let reached = path.end.exceeds(short_of_it.look_up(chosen));
            own[pit] = (own[pit] + path.laps - reached).unless(origin[pit]);
        }
        if !rules.skip_origin || rules.leaves_one {
            let mut refill = zero - lane_rules.stays(hand);
            if !rules.skip_origin {
                refill = refill + path.laps - path.end.equals(chosen + zero.all(lane_rules.lap));
            }
            for pit in 0..PITS {
                own[pit] = own[pit] + (refill & origin[pit]);
            }
        }
        (own, path)
    }

    /// Plays each lane's pit, and turns the boards to whoever moves next.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn play(&mut self, lane_rules: &LaneRules<W>, chosen: Vector<W>) -> Played<W> {
        let (rules, zero) = (lane_rules.style, chosen.all(0));
        if let Some(wider) = rules.wider {
            return self.play_wider(lane_rules, wider, chosen);
        }
        let (own, path) = self.sow_own_row(lane_rules, chosen);
        let Capture { row, gain, slam } = self.capture(lane_rules, path);
        let mut played = Played { gain, slam, forfeited: zero, again: zero };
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
