//! The rules for one board: sowing, captures and legal moves. `simd::lanes` has them for many.

mod family;
mod legal;
mod moves;
mod row;
mod steps;
mod threats;

pub(crate) use legal::Filter;
pub(crate) use moves::MoveSet;
pub(crate) use row::Row;
pub(crate) use steps::{Cause, Side, Step};

use crate::rules::{Chain, Facts, GrandSlam, MoveKind, OTHER_ROW, Rules};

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
