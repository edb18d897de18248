//! A move in full, under any options. Awalé's own rules have a shorter path.

use std::hint::select_unpredictable;

use super::steps::{Cause, Recorder, Side, Step};
use super::{Board, Played, Row, Won};
use crate::rules::{
    CaptureOpposite, Chain, Condition, EmptyRow, Facts, GrandSlam, MoveKind, Name, OTHER_ROW,
    Place, Rules, STORE, Stores,
};

/// A move that is under way. Unless it is `GENERAL`, it leaves out conditions and `misere`.
struct Move<'a, const GENERAL: bool> {
    rules: &'a Rules,
    facts: &'a mut Facts,
    board: Board,
    /// Where the latest seed fell.
    end: Place,
    /// Some seed has fallen in the opponent's row.
    fed: bool,
    gain: u8,
    forfeited: u8,
    /// Who got the latest pit that was captured.
    taker: Option<Side>,
}

/// What is known of a move once its sowing is over.
#[derive(Clone, Copy)]
pub(super) struct Sown {
    /// Where the last seed fell.
    pub end: Place,
    /// Some seed fell in the opponent's row.
    pub fed: bool,
    pub is_grand_slam: bool,
    /// It captures a pit for the mover. A grand slam may still take nothing.
    pub captures: bool,
}

/// All ones in the byte of one pit: the mover's row is the lower half.
#[inline(always)]
fn mask(place: Place) -> u128 {
    0xff << (8 * (place % STORE))
}

/// Makes this place the one that `pit`, `mine` and `count` describe.
#[inline(always)]
pub(super) fn set_place(facts: &mut Facts, rules: &Rules, place: Place, seeds: u8) {
    facts.set(Name::Pit, if place == STORE { rules.pits } else { place % OTHER_ROW });
    facts.set(Name::Mine, u8::from(place & OTHER_ROW == 0));
    facts.set(Name::Count, if place == STORE { 0 } else { seeds });
}

impl Board {
    #[inline(always)]
    pub(super) fn at(self, place: Place) -> u8 {
        select_unpredictable(place < OTHER_ROW, self.own, self.other).pit(place)
    }

    #[inline(always)]
    fn only(self, mask: u128) -> Self {
        Self { own: Row(self.own.0 & mask as u64), other: Row(self.other.0 & (mask >> 64) as u64) }
    }

    /// A bit for each place that holds more than `floor`.
    #[inline(always)]
    fn places_above(self, floor: u8) -> u32 {
        let above = |row: Row| u32::from(row.above(Row::filled(floor)).0);
        above(self.own) | above(self.other) << OTHER_ROW
    }

    /// What a condition can ask before this pit is played.
    #[inline(always)]
    pub(super) fn facts_of_move(self, rules: &Rules, won: Won, pit: u8) -> Facts {
        let mut facts = self.facts(rules, won);
        facts.set(Name::Origin, pit);
        facts.set(Name::Lifted, self.own.pit(pit));
        facts
    }

    /// Everything that happens when this non-empty pit is played, in order.
    pub fn steps(self, rules: &Rules, won: Won, pit: u8) -> Vec<Step> {
        let (mut steps, facts) = (Vec::new(), &mut self.facts_of_move(rules, won, pit));
        Move::<true>::sown(self, rules, facts, pit, &mut steps).finish(&mut steps);
        if rules.misere { steps.into_iter().map(Step::under_misere).collect() } else { steps }
    }

    /// Each kind of move has a function of its own, so that none pays for another's registers.
    #[inline(never)]
    pub(super) fn play_wider(self, rules: &Rules, won: Won, pit: u8) -> Played {
        #[inline(never)]
        fn play_as<const GENERAL: bool>(board: Board, rules: &Rules, won: Won, pit: u8) -> Played {
            let facts = &mut board.facts_of_move(rules, won, pit);
            Move::<GENERAL>::sown(board, rules, facts, pit, &mut ()).finish(&mut ())
        }
        match rules.properties.move_kind {
            MoveKind::Kalah => self.play_kalah(rules, pit),
            MoveKind::General => play_as::<true>(self, rules, won, pit),
            _ => play_as::<false>(self, rules, won, pit),
        }
    }

    /// Plays a pit under any rules, and adds to `facts` what a condition can ask of the move.
    #[inline(never)]
    pub(super) fn play_general(self, rules: &Rules, facts: &mut Facts, pit: u8) -> Played {
        Move::<true>::sown(self, rules, facts, pit, &mut ()).finish(&mut ())
    }

    /// [`Self::play`] with Kalah's move inlined too, for the solvers' loops.
    #[inline(always)]
    pub fn play_inline(self, rules: &Rules, won: Won, pit: u8) -> Played {
        if rules.properties.move_kind == MoveKind::Kalah {
            self.play_kalah(rules, pit)
        } else {
            self.play(rules, won, pit)
        }
    }

    /// Kalah's move, written without branches because its captures are unpredictable.
    #[inline(always)]
    fn play_kalah(self, rules: &Rules, pit: u8) -> Played {
        let sowing = rules.sowing(pit, self.own.pit(pit));
        let own = Row(self.own.0.wrapping_add(sowing.own));
        let other = Row(self.other.0.wrapping_add(sowing.other));
        let (end, facing) = (sowing.end, (rules.pits - 1).wrapping_sub(sowing.end));
        let captures = (end < OTHER_ROW)
            & (own.pit(end) == 1)
            & ((other.pit(facing) > 0) | (rules.capture_opposite == CaptureOpposite::Always));
        let byte = select_unpredictable(captures, 0xff, 0);
        let without =
            |row: Row, pit: u8| Row(row.0 & !(u64::from(byte) << (8 * (pit % OTHER_ROW))));
        let board = Self { own: without(own, end), other: without(other, facing) };
        let again = (end == STORE) & (rules.stores == Stores::PlayAgain);
        let pick = |a: Row, b: Row| select_unpredictable(again, a, b);
        let board = Self { own: pick(board.own, board.other), other: pick(board.other, board.own) };
        Played {
            board,
            gain: sowing.stored + ((1 + other.pit(facing)) & byte),
            forfeited: 0,
            again,
        }
    }

    /// The move up to its final capture.
    #[inline(always)]
    pub(super) fn sow_wider(self, rules: &Rules, won: Won, pit: u8) -> Sown {
        match rules.properties.move_kind {
            MoveKind::General => self.sow_as::<true>(rules, won, pit),
            _ => self.sow_as::<false>(rules, won, pit),
        }
    }

    #[inline(never)]
    fn sow_as<const GENERAL: bool>(self, rules: &Rules, won: Won, pit: u8) -> Sown {
        let facts = &mut self.facts_of_move(rules, won, pit);
        let mut sown = Move::<GENERAL>::sown(self, rules, facts, pit, &mut ());
        let taken = sown.final_capture();
        Sown {
            end: sown.end,
            fed: sown.fed,
            is_grand_slam: sown.empties_other_row(taken),
            captures: (sown.taker == Some(Side::Own)) | (sown.board.only(taken).seeds() > 0),
        }
    }
}

impl<'a, const GENERAL: bool> Move<'a, GENERAL> {
    #[inline(always)]
    fn sown(
        board: Board,
        rules: &'a Rules,
        facts: &'a mut Facts,
        pit: u8,
        steps: &mut impl Recorder,
    ) -> Self {
        let mut sown =
            Self { rules, facts, board, end: pit, fed: false, gain: 0, forfeited: 0, taker: None };
        let (mut relays, mut seeds) = (rules.relays, board.own.pit(pit));
        loop {
            sown.sow_handful(seeds, steps);
            seeds = sown.board.at(sown.end);
            if relays == 0
                || (sown.end == STORE) | (seeds < 2) | sown.starts_capture()
                || !sown.allows(rules.relay_if, sown.end)
            {
                return sown;
            }
            relays -= 1;
        }
    }

    /// Whether a condition holds of this place, or is not set.
    #[inline(always)]
    fn allows(&mut self, condition: Option<Condition>, place: Place) -> bool {
        let Some(condition) = condition.filter(|_| GENERAL) else { return true };
        set_place(self.facts, self.rules, place, self.board.at(place));
        condition.holds(self.facts)
    }

    /// Lifts the `seeds` at `end`, and sows them.
    #[inline(always)]
    fn sow_handful<R: Recorder>(&mut self, seeds: u8, steps: &mut R) {
        if R::RECORDS || (GENERAL && !self.rules.properties.sows_in_order) {
            return self.sow_one_by_one(seeds, steps);
        }
        let (rules, origin, before) = (self.rules, self.end, self.board);
        let sowing = rules.sowing(origin, seeds);
        let own = Row(before.own.0.wrapping_add(sowing.own));
        let after = Board { own, other: Row(before.other.0.wrapping_add(sowing.other)) };
        let may_capture = rules.capture_while_sowing && {
            let (smallest, largest) = rules.shortcuts.capture_range;
            let beyond = before.places_above(largest - 1) & !(1 << origin);
            sowing.passed & after.places_above(smallest - 1) & !beyond != 0
        };
        if may_capture {
            return self.sow_one_by_one(seeds, steps);
        }
        self.fed |= sowing.other != 0;
        self.gain += sowing.stored;
        (self.board, self.end) = (after, sowing.end);
    }

    #[inline(always)]
    fn sow_one_by_one<R: Recorder>(&mut self, seeds: u8, steps: &mut R) {
        let (rules, origin) = (self.rules, self.end);
        let handful = rules.handful(seeds);
        steps.record(Step::Lift(origin, handful));
        self.board = self.board.only(!mask(origin));
        if handful < seeds {
            steps.record(Step::Leave(origin));
            self.add_seed(origin);
        }
        // The place so many steps on is where a handful of that size would end.
        let place = |distance: u8| rules.sowing(origin, distance + seeds - handful).end;
        let lap =
            2 * rules.pits + u8::from(rules.stores != Stores::None) - u8::from(rules.skip_origin);
        let next = |distance: u8| if distance == lap { 1 } else { distance + 1 };
        let mut distance = 0;
        for hand in (1..=handful).rev() {
            if GENERAL && rules.sow_if.is_some() {
                self.facts.set(Name::Hand, hand);
                let first = next(distance);
                distance = first;
                // If every place refuses the seed, this comes round to the first again.
                while place(distance) != STORE && !self.allows(rules.sow_if, place(distance)) {
                    distance = next(distance);
                    if distance == first {
                        break;
                    }
                }
                let passed = std::iter::successors(Some(first), |&passed| Some(next(passed)));
                for passed in passed.take_while(|&passed| R::RECORDS && passed != distance) {
                    steps.record(Step::Skip(place(passed)));
                }
            } else {
                distance += 1;
            }
            self.drop_seed(place(distance), hand == 1, steps);
        }
    }

    #[inline(always)]
    fn add_seed(&mut self, pit: Place) {
        let (seed, is_own) = (1u64.wrapping_shl(8 * u32::from(pit)), pit < OTHER_ROW);
        self.board.own.0 += if is_own { seed } else { 0 };
        self.board.other.0 += if is_own { 0 } else { seed };
    }

    #[inline(always)]
    fn drop_seed(&mut self, place: Place, is_last: bool, steps: &mut impl Recorder) {
        self.end = place;
        if place == STORE {
            self.gain += 1;
            return steps.record(Step::Store(Side::Own));
        }
        steps.record(Step::Drop(place));
        self.add_seed(place);
        self.fed |= place >= OTHER_ROW;
        if self.rules.capture_while_sowing
            && !is_last
            && self.rules.capture_on.takes(self.board.at(place))
        {
            let owner = if place < OTHER_ROW { Side::Own } else { Side::Other };
            self.take(Cause::Capture, mask(place), owner, steps);
        }
    }

    /// Whether this is a pit of `capture_side` with a `capture_on` count.
    #[inline(always)]
    fn makes_count(&self, place: Place) -> bool {
        // Another row's pit counts as empty, which is never captured. That spares a branch.
        let on_side = (self.rules.shortcuts.capture_places >> place & 1) as u8;
        self.rules.capture_on.takes(self.board.at(place) & on_side.wrapping_neg())
    }

    /// Whether `capture_if` lets this pit follow the `chained` pits that `taken` masks.
    #[inline(always)]
    fn may_take(&mut self, place: Place, taken: u128, chained: u8) -> bool {
        self.facts.set(Name::Chained, chained);
        self.facts.set(Name::Left, self.board.only(!(taken | mask(place))).other.seeds());
        self.allows(self.rules.capture_if, place)
    }

    /// Whether the last seed's pit is captured by its count.
    #[inline(always)]
    fn starts_capture(&mut self) -> bool {
        let makes_count = self.makes_count(self.end);
        if GENERAL { makes_count && self.may_take(self.end, 0, 0) } else { makes_count }
    }

    /// A mask of the pits that the last seed captures, before any rule on grand slams.
    #[inline(always)]
    fn final_capture(&mut self) -> u128 {
        let (rules, end) = (self.rules, self.end);
        if self.starts_capture() {
            let (mut taken, mut at, mut chained) = (0, end, 0);
            loop {
                (taken, chained) = (taken | mask(at), chained + 1);
                at = if at % OTHER_ROW == 0 { (at ^ OTHER_ROW) + rules.pits - 1 } else { at - 1 };
                let goes_on = match rules.chain {
                    Chain::Matching => self.makes_count(at),
                    Chain::Any => rules.shortcuts.capture_places >> at & 1 == 1,
                    Chain::None => false,
                };
                if !goes_on || at == end || !self.may_take(at, taken, chained) {
                    return taken;
                }
            }
        }
        if (end >= OTHER_ROW) | (self.board.own.pit(end) != 1) {
            return 0;
        }
        let facing = OTHER_ROW + rules.pits - 1 - end;
        match rules.capture_opposite {
            CaptureOpposite::None => 0,
            CaptureOpposite::Both if self.board.other.pit(facing) == 0 => 0,
            CaptureOpposite::Both | CaptureOpposite::Always => mask(end) | mask(facing),
            CaptureOpposite::Alone => mask(facing),
        }
    }

    #[inline(always)]
    fn empties_other_row(&self, taken: u128) -> bool {
        !self.board.other.is_empty() && self.board.only(!taken).other.is_empty()
    }

    /// Gives the pits of a mask to one side, and counts their seeds.
    #[inline(always)]
    fn take<R: Recorder>(&mut self, cause: Cause, pits: u128, taker: Side, steps: &mut R) -> u8 {
        let taken = self.board.only(pits);
        if R::RECORDS {
            // Backwards from the last seed, as a chain is captured.
            let places = (0..STORE).map(|back| (self.end + STORE - back) % STORE);
            for place in places.filter(|&place| taken.at(place) > 0) {
                steps.record(Step::Take(cause, place, taken.at(place), taker));
            }
        }
        let seeds = taken.seeds();
        self.board = self.board.only(!pits);
        self.gain += if taker == Side::Own { seeds } else { 0 };
        self.forfeited += if taker == Side::Own { 0 } else { seeds };
        self.taker = if seeds > 0 { Some(taker) } else { self.taker };
        seeds
    }

    /// Makes the final capture and those that follow from it. Says whether it is a grand slam.
    #[inline(always)]
    fn capture(&mut self, steps: &mut impl Recorder) -> bool {
        let (mut pits, mut taken, mut slam) = (self.final_capture(), 0, None);
        set_place(self.facts, self.rules, self.end, self.board.at(self.end));
        if pits != 0 {
            slam = self.empties_other_row(pits).then_some(self.rules.grand_slam);
            match slam {
                Some(GrandSlam::NoCapture) => pits = 0,
                Some(GrandSlam::SpareFirst) => pits &= !mask(OTHER_ROW),
                Some(GrandSlam::SpareLast) => pits &= !mask(self.end),
                Some(GrandSlam::Capture | GrandSlam::Forfeit | GrandSlam::PlayAgain) | None => {}
            }
            taken = self.take(Cause::Capture, pits, Side::Own, steps);
            if slam == Some(GrandSlam::Forfeit) {
                self.take(Cause::Forfeit, u128::MAX, Side::Other, steps);
            }
        }
        if self.board.seeds() <= self.rules.last_seeds
            && let Some(taker) = self.taker
        {
            self.take(Cause::LastSeeds, u128::MAX, taker, steps);
        }
        self.facts.set(Name::Taken, taken);
        self.facts.set(Name::Gain, self.gain);
        self.facts.set(Name::Slam, slam.is_some().into());
        self.facts.set(Name::Left, self.board.other.seeds());
        slam.is_some()
    }

    #[inline(always)]
    fn finish(mut self, steps: &mut impl Recorder) -> Played {
        let (rules, is_slam) = (self.rules, self.capture(steps));
        let mut again = (self.end == STORE) & (rules.stores == Stores::PlayAgain)
            | is_slam & (rules.grand_slam == GrandSlam::PlayAgain)
            | (GENERAL && rules.again_if.is_some_and(|condition| condition.holds(self.facts)));
        if again {
            steps.record(Step::Again);
        }
        let mut board = select_unpredictable(again, self.board, self.board.turned());
        if rules.empty_row == EmptyRow::Passes && board.own.is_empty() && !board.other.is_empty() {
            steps.record(Step::Pass(if again { Side::Own } else { Side::Other }));
            (board, again) = (board.turned(), !again);
        }
        let (gain, forfeited) = match GENERAL && rules.misere {
            true => (self.forfeited, self.gain),
            false => (self.gain, self.forfeited),
        };
        Played { board, gain, forfeited, again }
    }
}
