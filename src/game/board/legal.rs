//! Which moves are legal, and which rule bars the others.

use super::{Board, MoveSet, OTHER_ROW, Row, STORE};
use crate::rules::{AllowGrandSlam, EmptyRow, Rules};

/// A rule that narrows the choice of moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Filter {
    MustFeed,
    GrandSlam,
    FeedWithLastSeed,
    AvoidSingles,
}

impl Filter {
    /// In the order that the rules apply them.
    const ALL: [Self; 4] =
        [Self::MustFeed, Self::GrandSlam, Self::FeedWithLastSeed, Self::AvoidSingles];
}

impl Board {
    #[inline]
    pub fn occupied(self) -> MoveSet {
        self.own.above(Row(0))
    }

    #[inline(always)]
    pub fn legal_moves(self, rules: &Rules) -> MoveSet {
        let moves = self.narrow(rules, Filter::MustFeed, self.occupied());
        if rules.shortcuts.only_must_feed { moves } else { self.narrow_further(rules, moves) }
    }

    #[inline]
    fn narrow_further(self, rules: &Rules, moves: MoveSet) -> MoveSet {
        if rules.empty_row == EmptyRow::Ends && self.other.is_empty() {
            return MoveSet::EMPTY;
        }
        let moves = self.narrow(rules, Filter::GrandSlam, moves);
        let moves = self.narrow(rules, Filter::FeedWithLastSeed, moves);
        self.narrow(rules, Filter::AvoidSingles, moves)
    }

    /// The rule that bars this non-empty pit, if one does.
    pub fn barred_by(self, rules: &Rules, pit: u8) -> Option<Filter> {
        let mut moves = self.occupied();
        Filter::ALL.into_iter().find(|&filter| {
            moves = self.narrow(rules, filter, moves);
            !moves.contains(pit)
        })
    }

    /// Those of `moves` whose full capture would empty the opponent's row.
    #[inline]
    pub fn grand_slams(self, rules: &Rules, moves: MoveSet) -> MoveSet {
        if !self.other.above(rules.shortcuts.slam_ceiling).is_empty() {
            return MoveSet::EMPTY;
        }
        if rules.shortcuts.is_wider {
            return moves.keep(|pit| self.sow_wider(rules, pit).is_grand_slam(rules));
        }
        moves.keep(|pit| {
            let (sown, last) = self.sow(rules, pit);
            last.is_some_and(|last| sown.other.0 & !sown.full_capture(rules, last) == 0)
        })
    }

    #[inline(never)]
    fn feeding_by_relay(self, rules: &Rules, at_once: MoveSet) -> MoveSet {
        self.occupied().keep(|pit| at_once.contains(pit) || self.sow_wider(rules, pit).fed)
    }

    #[inline(always)]
    fn narrow(self, rules: &Rules, filter: Filter, moves: MoveSet) -> MoveSet {
        match filter {
            Filter::MustFeed if rules.must_feed && self.other.is_empty() => {
                let at_once = self.own.above(rules.shortcuts.own_pits_ahead);
                if rules.relays == 0 { at_once } else { self.feeding_by_relay(rules, at_once) }
            }
            Filter::GrandSlam => match rules.allow_grand_slam {
                AllowGrandSlam::Always => moves,
                AllowGrandSlam::Never => moves - self.grand_slams(rules, moves),
                AllowGrandSlam::IfForced => {
                    (moves - self.grand_slams(rules, moves)).or_if_empty(moves)
                }
            },
            Filter::FeedWithLastSeed if rules.feed_with_last_seed && self.other.is_empty() => {
                let end = |pit| match rules.relays {
                    0 => rules.sowing(pit, self.own.pit(pit)).end,
                    _ => self.sow_wider(rules, pit).end,
                };
                moves.keep(|pit| (OTHER_ROW..STORE).contains(&end(pit))).or_if_empty(moves)
            }
            Filter::AvoidSingles if rules.avoid_singles => {
                (moves & self.own.above(Row::filled(1))).or_if_empty(moves)
            }
            _ => moves,
        }
    }
}
