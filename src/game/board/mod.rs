//! The rules for one board: sowing, captures and legal moves. `simd::lanes` has them for many.

mod family;
mod legal;
mod moves;
mod row;
mod sowing;
mod steps;
mod threats;

pub(crate) use legal::Filter;
pub(crate) use moves::MoveSet;
pub(crate) use row::Row;
pub(crate) use sowing::{OTHER_ROW, Place, STORE};
use sowing::{Sowing, SowingTable, sowing_table};
pub(crate) use steps::{Cause, Side, Step};

use crate::rules::{
    CaptureSide, Chain, Facts, FirstSeed, GrandSlam, MoveKind, Options, Properties, Rules, Stores,
};

/// Values that follow from the options, worked out once for the hot paths.
#[derive(Clone, Copy)]
pub(crate) struct Shortcuts {
    sowings: &'static SowingTable,
    /// For each pit, how many seeds it can hold without reaching the opponent.
    own_pits_ahead: Row,
    /// No grand slam is possible while a pit of the opponent holds more.
    slam_ceiling: Row,
    /// A bit for each [`Place`] of `capture_side`.
    capture_places: u32,
    /// The smallest and the largest of `capture_on`.
    capture_range: (u8, u8),
    /// `capture_on` has every count between those, and a pit's seeds are all sown.
    captures_by_range: bool,
    /// The endings that count seeds apply only to boards with fewer than this.
    pub sparse_below: u8,
    /// `end_if` or `max_plies` is set.
    pub has_early_endings: bool,
}

impl Shortcuts {
    pub fn new(options: &Options, properties: Properties) -> Self {
        let (counts, store) = (options.capture_on, u8::from(options.stores != Stores::None));
        let leaves_one = options.first_seed == FirstSeed::Origin;
        let ahead = (store..options.pits + store).rev();
        let ceiling = match properties.captures_by_count && options.chain != Chain::Any {
            // A pit gets a seed before it is captured, unless `sow_if` passes over it.
            true => counts.largest() - u8::from(properties.sows_in_order),
            false => 0x7f,
        };
        Self {
            sowings: sowing_table(options),
            own_pits_ahead: Row::from_pits(
                ahead.map(|pits| pits + u8::from(leaves_one && pits > 0)),
            ),
            slam_ceiling: Row::filled(ceiling),
            capture_places: match options.capture_side {
                CaptureSide::Opponent => 0xff00,
                CaptureSide::Own => 0x00ff,
                CaptureSide::Either => 0xffff,
            },
            capture_range: (counts.smallest(), counts.largest()),
            captures_by_range: counts.is_range() && !leaves_one,
            sparse_below: (options.min_seeds)
                .max(4 * u8::from(options.three_seed_end))
                .max(3 * u8::from(options.no_capture_end)),
            has_early_endings: options.end_if.is_some() || options.max_plies.is_some(),
        }
    }
}

impl Rules {
    /// What sowing this many seeds from a pit does.
    #[inline(always)]
    pub(crate) fn sowing(&self, origin: Place, seeds: u8) -> &'static Sowing {
        &self.shortcuts.sowings[usize::from(seeds & 0x7f)][usize::from(origin % STORE)]
    }

    /// The seeds that are sown when a pit with this many is lifted.
    #[inline(always)]
    pub(crate) fn handful(&self, seeds: u8) -> u8 {
        seeds - u8::from(self.first_seed == FirstSeed::Origin && seeds > 1)
    }
}

/// The pits, seen from the side of the player to move.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Board {
    pub own: Row,
    pub other: Row,
}

/// The mover's captured seeds, then the opponent's. On the board, only conditions read them.
pub(crate) type Won = [u8; 2];

/// What a move did.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Played {
    /// From the side of whoever moves next.
    pub board: Board,
    /// Seeds captured by the player who moved.
    pub gain: u8,
    /// Seeds that the move handed to the opponent.
    pub forfeited: u8,
    /// The same player moves again.
    pub again: bool,
}

impl Played {
    /// No seed left the board.
    #[inline(always)]
    pub fn is_quiet(self) -> bool {
        self.gain | self.forfeited == 0
    }
}

impl Board {
    #[inline]
    pub fn turned(self) -> Self {
        Self { own: self.other, other: self.own }
    }

    #[inline]
    pub fn seeds(self) -> u8 {
        Row(self.own.0 + self.other.0).seeds()
    }

    /// A hash whose high bits are the best mixed.
    #[inline]
    pub fn hash_bits(self) -> u64 {
        let own = self.own.0.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        (own.rotate_left(29) ^ self.other.0).wrapping_mul(0xbf58_476d_1ce4_e5b9)
    }

    /// What a condition can ask of this position.
    #[inline(always)]
    pub fn facts(self, rules: &Rules, won: Won) -> Facts {
        Facts::new(rules.pits, [self.own.0, self.other.0], won)
    }

    /// Plays a non-empty pit.
    #[inline(always)]
    pub fn play(self, rules: &Rules, won: Won, pit: u8) -> Played {
        if rules.properties.move_kind != MoveKind::Awale {
            return self.play_wider(rules, won, pit);
        }
        match self.sow(rules, pit) {
            (sown, None) => Played { board: sown.turned(), gain: 0, forfeited: 0, again: false },
            (sown, Some(last)) => sown.capture(rules, last),
        }
    }

    /// The board after sowing, and the opponent's pit where a capture starts, if one does.
    #[inline(always)]
    fn sow(self, rules: &Rules, pit: u8) -> (Self, Option<u8>) {
        let sowing = rules.sowing(pit & 7, self.own.pit(pit));
        let own = Row(self.own.0.wrapping_add(sowing.own));
        let other = Row(self.other.0 + sowing.other);
        let captures = rules.capture_on.takes(other.pit(sowing.end) & sowing.crosses);
        (Self { own, other }, captures.then_some(sowing.end % OTHER_ROW))
    }

    /// A mask of the opponent's pits that a capture starting at `last` reaches.
    #[inline(always)]
    fn full_capture(self, rules: &Rules, last: u8) -> u64 {
        let mut first = last;
        match rules.chain {
            Chain::Matching => {
                while first > 0 && rules.capture_on.takes(self.other.pit(first - 1)) {
                    first -= 1;
                }
            }
            Chain::Any => first = 0,
            Chain::None => {}
        }
        u64::MAX << (8 * first) & u64::MAX >> (56 - 8 * last)
    }

    #[inline(always)]
    fn capture(mut self, rules: &Rules, last: u8) -> Played {
        let mut taken = self.full_capture(rules, last);
        let (mut forfeited, mut again) = (0, false);
        if self.other.0 & !taken == 0 {
            match rules.grand_slam {
                GrandSlam::NoCapture => taken = 0,
                GrandSlam::Capture => {}
                GrandSlam::SpareFirst => taken &= !0xff,
                GrandSlam::SpareLast => taken &= !(0xff << (8 * last)),
                GrandSlam::Forfeit => forfeited = std::mem::take(&mut self.own).seeds(),
                GrandSlam::PlayAgain => again = true,
            }
        }
        let gain = Row(self.other.0 & taken).seeds();
        self.other.0 &= !taken;
        Played { board: if again { self } else { self.turned() }, gain, forfeited, again }
    }
}
