//! The rules for one board: sowing, captures and legal moves. `simd::lanes` has them for many.

mod family;
mod legal;
mod moves;
mod row;
mod sowing;
mod threats;

pub(crate) use family::{Cause, Side, Step};
pub(crate) use legal::Filter;
pub(crate) use moves::MoveSet;
pub(crate) use row::Row;
pub(crate) use sowing::{OTHER_ROW, Place, STORE};
use sowing::{Sowing, SowingTable, sowing_table};

use crate::rules::{
    AllowGrandSlam, CaptureOpposite, CaptureSide, Chain, EmptyRow, GrandSlam, Options, Rules,
    Stores,
};

/// Values that follow from the options, worked out once for the hot paths.
#[derive(Clone, Copy)]
pub(crate) struct Shortcuts {
    sowings: &'static SowingTable,
    /// For each pit, how many seeds it can sow without reaching the opponent.
    own_pits_ahead: Row,
    /// No grand slam is possible while a pit of the opponent holds more.
    slam_ceiling: Row,
    /// A bit for each [`Place`] of `capture_side`.
    capture_places: u32,
    only_must_feed: bool,
    /// An option of the wider family is set.
    pub is_wider: bool,
    /// A move is one handful, and its only capture is Kalah's.
    is_like_kalah: bool,
    /// The endings that count seeds apply only to boards with fewer than this.
    pub sparse_below: u8,
}

impl Shortcuts {
    pub fn new(options: &Options) -> Self {
        let (is_wider, store) = (options.is_wider(), u8::from(options.stores != Stores::None));
        let takes_any_pit = options.chain == Chain::Any || is_wider;
        let ceiling = if takes_any_pit { 0x7f } else { options.capture_on.largest() - 1 };
        Self {
            sowings: sowing_table(options),
            own_pits_ahead: Row::from_pits((store..options.pits + store).rev()),
            capture_places: match options.capture_side {
                CaptureSide::Opponent => 0xff00,
                CaptureSide::Own => 0x00ff,
                CaptureSide::Either => 0xffff,
            },
            is_wider,
            is_like_kalah: options.capture_on.is_empty()
                && matches!(
                    options.capture_opposite,
                    CaptureOpposite::Both | CaptureOpposite::Always
                )
                && options.grand_slam == GrandSlam::Capture
                && options.empty_row != EmptyRow::Passes
                && (options.relays, options.last_seeds) == (0, 0),
            slam_ceiling: Row::filled(ceiling),
            only_must_feed: options.allow_grand_slam == AllowGrandSlam::Always
                && !options.feed_with_last_seed
                && !options.avoid_singles
                && options.empty_row != EmptyRow::Ends,
            sparse_below: (options.min_seeds)
                .max(4 * u8::from(options.three_seed_end))
                .max(3 * u8::from(options.no_capture_end)),
        }
    }
}

impl Rules {
    /// What sowing this many seeds from a pit does.
    #[inline(always)]
    pub(crate) fn sowing(&self, origin: Place, seeds: u8) -> &'static Sowing {
        &self.shortcuts.sowings[usize::from(seeds & 0x7f)][usize::from(origin % STORE)]
    }
}

/// The pits, seen from the side of the player to move.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Board {
    pub own: Row,
    pub other: Row,
}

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

    /// Plays a non-empty pit.
    #[inline(always)]
    pub fn play(self, rules: &Rules, pit: u8) -> Played {
        if rules.shortcuts.is_wider {
            return self.play_wider(rules, pit);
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
        let captures = rules.capture_on.contains(other.pit(sowing.end) & sowing.crosses);
        (Self { own, other }, captures.then_some(sowing.end % OTHER_ROW))
    }

    /// A mask of the opponent's pits that a capture starting at `last` reaches.
    #[inline(always)]
    fn full_capture(self, rules: &Rules, last: u8) -> u64 {
        let mut first = last;
        match rules.chain {
            Chain::Matching => {
                while first > 0 && rules.capture_on.contains(self.other.pit(first - 1)) {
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
