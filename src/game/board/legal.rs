//! Which moves are legal, and which rule bars the others.

use super::family::set_place;
use super::{Board, MoveSet, Row, Won};
use crate::rules::{
    AllowGrandSlam, Chain, Condition, EmptyRow, Facts, MoveKind, Name, OTHER_ROW, Properties,
    Rules, STORE,
};

/// A rule that narrows the choice of moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Filter {
    MustFeed,
    MoveIf,
    GrandSlam,
    FeedWithLastSeed,
    AvoidSingles,
    Prefer,
}

impl Filter {
    /// In the order that the rules apply them.
    const ALL: [Self; 6] = [
        Self::MustFeed,
        Self::MoveIf,
        Self::GrandSlam,
        Self::FeedWithLastSeed,
        Self::AvoidSingles,
        Self::Prefer,
    ];
}

impl Board {
    #[inline]
    pub fn occupied(self) -> MoveSet {
        self.own.above(Row(0))
    }

    #[inline(always)]
    pub fn legal_moves(self, rules: &Rules, won: Won) -> MoveSet {
        let Properties { bars_only_to_feed, tests_moves, .. } = rules.properties;
        if bars_only_to_feed && !self.other.is_empty() {
            self.occupied()
        } else if tests_moves {
            self.legal_moves_in_general(rules, won)
        } else {
            self.filtered::<false>(rules, won)
        }
    }

    #[inline(never)]
    fn legal_moves_in_general(self, rules: &Rules, won: Won) -> MoveSet {
        self.filtered::<true>(rules, won)
    }

    /// The moves that pass every filter. Those with conditions are left out unless `CONDITIONS`.
    #[inline(always)]
    fn filtered<const CONDITIONS: bool>(self, rules: &Rules, won: Won) -> MoveSet {
        let mut moves = self.occupied();
        if self.other.is_empty() {
            if rules.empty_row == EmptyRow::Ends {
                return MoveSet::EMPTY;
            }
            moves = self.narrow(rules, won, Filter::MustFeed, moves);
        }
        if CONDITIONS {
            moves = self.narrow(rules, won, Filter::MoveIf, moves);
        }
        moves = self.narrow(rules, won, Filter::GrandSlam, moves);
        moves = self.narrow(rules, won, Filter::FeedWithLastSeed, moves);
        moves = self.narrow(rules, won, Filter::AvoidSingles, moves);
        if CONDITIONS { self.narrow(rules, won, Filter::Prefer, moves) } else { moves }
    }

    /// The rule that bars this non-empty pit, if one does.
    pub fn barred_by(self, rules: &Rules, won: Won, pit: u8) -> Option<Filter> {
        let mut moves = self.occupied();
        Filter::ALL.into_iter().find(|&filter| {
            moves = self.narrow(rules, won, filter, moves);
            !moves.contains(pit)
        })
    }

    /// Those of `moves` whose full capture would empty the opponent's row.
    #[inline(always)]
    pub fn grand_slams(self, rules: &Rules, won: Won, moves: MoveSet) -> MoveSet {
        if !self.other.above(rules.shortcuts.slam_ceiling.into()).is_empty() {
            return MoveSet::EMPTY;
        }
        self.sown_slams(rules, won, moves)
    }

    #[inline(never)]
    fn sown_slams(self, rules: &Rules, won: Won, moves: MoveSet) -> MoveSet {
        let moves = moves & self.own.above(Row::filled(self.too_few_for_a_slam(rules)));
        if rules.properties.move_kind != MoveKind::Awale {
            return moves.keep(|pit| self.sow_wider(rules, won, pit).is_grand_slam);
        }
        moves.keep(|pit| {
            let (sown, last) = self.sow(rules, pit);
            last.is_some_and(|last| sown.other.0 & !sown.full_capture(rules, last) == 0)
        })
    }

    /// No pit with so few seeds makes a grand slam, which has to bring every pit from the
    /// opponent's first occupied one to the last up to a count that captures.
    #[inline]
    fn too_few_for_a_slam(self, rules: &Rules) -> u8 {
        if !rules.properties.captures_by_count || rules.chain == Chain::Any {
            return 0;
        }
        let (row, smallest) = (self.other.0, rules.shortcuts.capture_range.0);
        let span = 8u32.saturating_sub(row.trailing_zeros() / 8 + row.leading_zeros() / 8);
        // A surplus in one pit is set against the others, which can only understate the need.
        let needed = (span * u32::from(smallest)).min(0x7f) as u8;
        needed.saturating_sub(self.other.seeds() + 1)
    }

    /// The moves that drop a seed in the opponent's row, found by sowing all but the `certain` ones.
    #[inline(never)]
    fn feeding(self, rules: &Rules, won: Won, certain: MoveSet) -> MoveSet {
        self.occupied().keep(|pit| certain.contains(pit) || self.sow_wider(rules, won, pit).fed)
    }

    /// Those of `moves` for which a condition holds.
    #[inline(never)]
    fn satisfying(self, rules: &Rules, won: Won, condition: Condition, moves: MoveSet) -> MoveSet {
        use Name::{Count, Gain, Left, Mine, Pit, Slam, Taken};
        let needs_the_move = condition.names_any(&[Pit, Mine, Count, Left, Taken, Gain, Slam]);
        moves.keep(|pit| {
            let facts = &mut self.facts_of_move(rules, won, pit);
            if needs_the_move && !self.set_quiet_facts(rules, facts, pit) {
                self.play_general(rules, facts, pit);
            }
            condition.holds(facts)
        })
    }

    /// Adds the facts of a move of Awalé's that captures nothing, as most do. False for any other.
    #[inline(always)]
    fn set_quiet_facts(self, rules: &Rules, facts: &mut Facts, pit: u8) -> bool {
        if rules.properties.move_kind != MoveKind::Awale {
            return false;
        }
        let ((sown, capture), end) =
            (self.sow(rules, pit), rules.sowing(pit, self.own.pit(pit)).end);
        set_place(facts, rules, end, sown.at(end));
        facts.set(Name::Left, sown.other.seeds());
        capture.is_none()
    }

    #[inline(always)]
    fn narrow(self, rules: &Rules, won: Won, filter: Filter, moves: MoveSet) -> MoveSet {
        match filter {
            Filter::MustFeed if rules.must_feed && self.other.is_empty() => {
                let at_once = self.own.above(rules.shortcuts.own_pits_ahead.into());
                match (rules.properties.sows_in_order, rules.relays) {
                    (true, 0) => at_once,
                    (true, _) => self.feeding(rules, won, at_once),
                    (false, _) => self.feeding(rules, won, MoveSet::EMPTY),
                }
            }
            Filter::MoveIf if let Some(condition) = rules.move_if => {
                self.satisfying(rules, won, condition, moves)
            }
            Filter::Prefer if let Some(condition) = rules.prefer => {
                self.satisfying(rules, won, condition, moves).or_if_empty(moves)
            }
            Filter::GrandSlam => match rules.allow_grand_slam {
                AllowGrandSlam::Always => moves,
                AllowGrandSlam::Never => moves - self.grand_slams(rules, won, moves),
                AllowGrandSlam::IfForced => {
                    (moves - self.grand_slams(rules, won, moves)).or_if_empty(moves)
                }
            },
            Filter::FeedWithLastSeed if rules.feed_with_last_seed && self.other.is_empty() => {
                let end = |pit| match (rules.properties.sows_in_order, rules.relays) {
                    (true, 0) => rules.sowing(pit, self.own.pit(pit)).end,
                    _ => self.sow_wider(rules, won, pit).end,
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
