//! Legal moves on many boards at once.

use super::boards::{Boards, LaneRules};
use super::style::Style;
use super::vector::{Vector, Width};
use crate::rules::{AllowGrandSlam, Chain, EmptyRow};

/// A mask per pit.
#[derive(Clone, Copy)]
pub(super) struct Moves<W: Width, const PITS: usize>([Vector<W>; PITS]);

#[inline(always)]
fn largest<W: Width, const PITS: usize>(row: &[Vector<W>; PITS]) -> Vector<W> {
    let mut largest = row[0];
    for pit in 1..PITS {
        largest = largest.max(row[pit]);
    }
    largest
}

impl<W: Width, const PITS: usize> Moves<W, PITS> {
    /// The lanes with at least one move.
    #[inline(always)]
    fn any(&self) -> Vector<W> {
        let mut any = self.0[0];
        for pit in 1..PITS {
            any = any | self.0[pit];
        }
        any
    }

    #[inline(always)]
    fn without(mut self, barred: [Vector<W>; PITS]) -> Self {
        for pit in 0..PITS {
            self.0[pit] = self.0[pit].unless(barred[pit]);
        }
        self
    }

    /// Drops moves, except in lanes where none would be left.
    #[inline(always)]
    fn avoiding(self, mut avoided: [Vector<W>; PITS]) -> Self {
        let has_others = self.without(avoided).any();
        for pit in 0..PITS {
            avoided[pit] = avoided[pit] & has_others;
        }
        self.without(avoided)
    }

    /// The moves up to each pit, and with it.
    #[inline(always)]
    pub fn running_counts(&self) -> [Vector<W>; PITS] {
        let (mut count, mut counts) = (self.0[0].all(0), self.0);
        for pit in 0..PITS {
            count = count - self.0[pit];
            counts[pit] = count;
        }
        counts
    }
}

impl<W: Width, const PITS: usize> Boards<W, PITS> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn legal_moves(&self, lane_rules: &LaneRules<W>) -> Moves<W, PITS> {
        let (rules, zero) = (lane_rules.style, self.own[0].all(0));
        let fullest_other = largest(&self.other);
        let row_is_empty = fullest_other.is_zero();
        let must_feed = if rules.must_feed { row_is_empty } else { zero };
        let mut moves = Moves([zero; PITS]);
        for pit in 0..PITS {
            let ahead = (PITS - 1 - pit) as u8 + rules.stores();
            let too_few = ahead + u8::from(rules.leaves_one && ahead > 0);
            moves.0[pit] = self.own[pit].exceeds(must_feed & zero.all(too_few));
        }
        if rules.wider.is_some_and(|wider| wider.empty_row == EmptyRow::Ends) {
            moves = moves.without([row_is_empty; PITS]);
        }
        if rules.allow_grand_slam != AllowGrandSlam::Always {
            let slams = self.grand_slams(lane_rules, fullest_other);
            let forbidden = rules.allow_grand_slam == AllowGrandSlam::Never;
            moves = if forbidden { moves.without(slams) } else { moves.avoiding(slams) };
        }
        if rules.feed_with_last_seed {
            // Every move left by `must_feed` reaches the other row, so only one with more seeds
            // than a row has pits can end outside it.
            let harmless = zero.all(if rules.must_feed { PITS as u8 } else { 0 });
            if (row_is_empty & largest(&self.own).exceeds(harmless)).any() {
                moves = moves.avoiding(self.ends_at_home(lane_rules, row_is_empty));
            }
        }
        if rules.avoid_singles {
            let mut singles = self.own;
            for pit in 0..PITS {
                singles[pit] = singles[pit].equals(zero.all(1));
            }
            moves = moves.avoiding(singles);
        }
        moves
    }

    /// In the `greedy` lanes, keeps only the moves that capture the most.
    #[inline(always)]
    pub fn greediest(
        &self,
        rules: &LaneRules<W>,
        moves: Moves<W, PITS>,
        greedy: Vector<W>,
    ) -> Moves<W, PITS> {
        let mut gains = moves.0;
        for pit in 0..PITS {
            gains[pit] = self.preview(rules, pit).gain & moves.0[pit] & greedy;
        }
        let best = largest(&gains);
        for pit in 0..PITS {
            gains[pit] = best.exceeds(gains[pit]);
        }
        moves.without(gains)
    }

    #[inline(always)]
    fn ends_at_home(&self, rules: &LaneRules<W>, lanes: Vector<W>) -> [Vector<W>; PITS] {
        let mut at_home = self.own;
        for pit in 0..PITS {
            let end = Self::path(rules, lanes.all(pit as u8), self.own[pit]).end;
            let first = PITS as u8 + rules.style.stores();
            let (short, long) = (end.all(first), end.all(first + PITS as u8 - 1));
            at_home[pit] = lanes & (short.exceeds(end) | end.exceeds(long));
        }
        at_home
    }

    #[inline(always)]
    fn grand_slams(&self, rules: &LaneRules<W>, fullest_other: Vector<W>) -> [Vector<W>; PITS] {
        let (one, mut slams) = (fullest_other.all(1), self.own);
        // A slam that laps the board adds two seeds or more to every pit, and is rare.
        let may_lap = largest(&self.own).exceeds(one.all(PITS as u8 + rules.lap - 1))
            & one.all(rules.largest_capture - 1).exceeds(fullest_other);
        let Style { chain, wider, leaves_one, .. } = rules.style;
        if chain != Chain::Matching || wider.is_some() || leaves_one || may_lap.any() {
            for pit in 0..PITS {
                slams[pit] = self.preview(rules, pit).slam;
            }
            return slams;
        }
        // Otherwise a slam sows every occupied pit, and only pits that one seed makes capturable.
        let (mut must_pass, mut may_sow, mut capturable) = (one.all(0), one.all(0), one.all(0xff));
        for pit in 0..PITS {
            must_pass = must_pass.max(one.all(pit as u8).unless(self.other[pit].is_zero()));
            capturable = capturable & rules.capturable(self.other[pit] + one);
            may_sow = may_sow - capturable;
        }
        for pit in 0..PITS {
            let sown = self.own[pit] - one.all((PITS - 1 - pit) as u8);
            slams[pit] = sown.exceeds(must_pass).unless(sown.exceeds(may_sow));
        }
        slams
    }
}
