//! A move in full, under any of the wider family's options. Awalé's own rules have a shorter path.

use std::hint::select_unpredictable;

use super::sowing::{OTHER_ROW, Place, STORE};
use super::{Board, Played, Row};
use crate::rules::{CaptureOpposite, Chain, EmptyRow, GrandSlam, Rules, Stores};

/// The mover, or the opponent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Side {
    Own,
    Other,
}

/// One thing that happens in a move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Step {
    /// The seeds of a pit are lifted. Any lift after the first is a relay.
    Lift(Place, u8),
    Drop(Place),
    /// The seeds of a pit go to one side.
    Take(Cause, Place, u8, Side),
    /// The mover has earned another move.
    Again,
    Pass(Side),
}

/// The rule by which a pit is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cause {
    Capture,
    Forfeit,
    LastSeeds,
}

/// Hears the steps of a move. `()` hears nothing, and costs nothing.
pub(super) trait Observer {
    const LISTENS: bool;
    fn hear(&mut self, step: Step);
}

impl Observer for () {
    const LISTENS: bool = false;
    fn hear(&mut self, _: Step) {}
}

impl Observer for Vec<Step> {
    const LISTENS: bool = true;
    fn hear(&mut self, step: Step) {
        self.push(step);
    }
}

/// A move that is under way.
#[derive(Clone, Copy)]
pub(super) struct Move {
    board: Board,
    /// Where the latest seed fell.
    pub end: Place,
    /// Some seed has fallen in the opponent's row.
    pub fed: bool,
    gain: u8,
    forfeited: u8,
    /// Who got the latest pit that was captured.
    taker: Option<Side>,
}

/// All ones in the byte of one pit: the mover's row is the lower half.
#[inline(always)]
fn mask(place: Place) -> u128 {
    0xff << (8 * (place % STORE))
}

impl Board {
    #[inline(always)]
    fn at(self, place: Place) -> u8 {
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

    /// Everything that happens when this non-empty pit is played, in order.
    pub fn steps(self, rules: &Rules, pit: u8) -> Vec<Step> {
        let mut steps = Vec::new();
        Move::sown(self, rules, pit, &mut steps).finish(rules, &mut steps);
        steps
    }

    #[inline(never)]
    pub(super) fn play_wider(self, rules: &Rules, pit: u8) -> Played {
        if rules.shortcuts.is_like_kalah {
            return self.play_kalah(rules, pit);
        }
        Move::sown(self, rules, pit, &mut ()).finish(rules, &mut ())
    }

    /// [`Self::play`] for the solvers' loops, where Kalah's move is worth its room.
    #[inline(always)]
    pub fn play_inline(self, rules: &Rules, pit: u8) -> Played {
        if rules.shortcuts.is_like_kalah {
            self.play_kalah(rules, pit)
        } else {
            self.play(rules, pit)
        }
    }

    /// It has no branch to mispredict.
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
    #[inline(never)]
    pub(super) fn sow_wider(self, rules: &Rules, pit: u8) -> Move {
        Move::sown(self, rules, pit, &mut ())
    }
}

impl Move {
    #[inline(always)]
    fn sown(board: Board, rules: &Rules, pit: u8, observer: &mut impl Observer) -> Self {
        let mut sown = Self { board, end: pit, fed: false, gain: 0, forfeited: 0, taker: None };
        let (mut relays, mut seeds) = (rules.relays, board.own.pit(pit));
        loop {
            sown.sow_handful(rules, seeds, observer);
            seeds = sown.board.at(sown.end);
            if relays == 0 || (sown.end == STORE) | (seeds < 2) | sown.makes_count(rules, sown.end)
            {
                return sown;
            }
            relays -= 1;
        }
    }

    /// Lifts the `seeds` at `end`, and sows them.
    #[inline(always)]
    fn sow_handful<O: Observer>(&mut self, rules: &Rules, seeds: u8, observer: &mut O) {
        let (origin, before) = (self.end, self.board);
        let sowing = rules.sowing(origin, seeds);
        let own = Row(before.own.0.wrapping_add(sowing.own));
        let after = Board { own, other: Row(before.other.0.wrapping_add(sowing.other)) };
        self.fed |= sowing.other != 0;
        self.gain += sowing.stored;
        self.end = sowing.end;
        let may_capture = rules.capture_while_sowing && {
            let beyond = before.places_above(rules.capture_on.largest() - 1) & !(1 << origin);
            sowing.passed & after.places_above(rules.capture_on.smallest() - 1) & !beyond != 0
        };
        if O::LISTENS || may_capture {
            self.sow_one_by_one(rules, origin, seeds, observer);
        } else {
            self.board = after;
        }
    }

    #[inline(always)]
    fn sow_one_by_one(
        &mut self,
        rules: &Rules,
        origin: Place,
        seeds: u8,
        observer: &mut impl Observer,
    ) {
        observer.hear(Step::Lift(origin, seeds));
        self.board = self.board.only(!mask(origin));
        for dropped in 1..=seeds {
            let place = rules.sowing(origin, dropped).end;
            observer.hear(Step::Drop(place));
            if place == STORE {
                continue;
            }
            let (seed, is_own) = (1u64.wrapping_shl(8 * u32::from(place)), place < OTHER_ROW);
            self.board.own.0 += if is_own { seed } else { 0 };
            self.board.other.0 += if is_own { 0 } else { seed };
            if rules.capture_while_sowing
                && dropped < seeds
                && rules.capture_on.contains(self.board.at(place))
            {
                let owner = if is_own { Side::Own } else { Side::Other };
                self.take(Cause::Capture, mask(place), owner, observer);
            }
        }
    }

    /// Whether this is a pit of `capture_side` with a `capture_on` count.
    #[inline(always)]
    fn makes_count(&self, rules: &Rules, place: Place) -> bool {
        (rules.shortcuts.capture_places >> place & 1 == 1)
            & rules.capture_on.contains(self.board.at(place))
    }

    /// A mask of the pits that the last seed captures, before any rule on grand slams.
    #[inline(always)]
    fn final_capture(&self, rules: &Rules) -> u128 {
        let end = self.end;
        if self.makes_count(rules, end) {
            let (mut taken, mut at) = (0, end);
            loop {
                taken |= mask(at);
                at = if at % OTHER_ROW == 0 { (at ^ OTHER_ROW) + rules.pits - 1 } else { at - 1 };
                let goes_on = match rules.chain {
                    Chain::Matching => self.makes_count(rules, at),
                    Chain::Any => rules.shortcuts.capture_places >> at & 1 == 1,
                    Chain::None => false,
                };
                if !goes_on || at == end {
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

    pub fn is_grand_slam(&self, rules: &Rules) -> bool {
        self.empties_other_row(self.final_capture(rules))
    }

    /// Whether it captures a pit for the mover. A grand slam may still take nothing.
    pub fn captures(&self, rules: &Rules) -> bool {
        self.taker == Some(Side::Own) || self.board.only(self.final_capture(rules)).seeds() > 0
    }

    #[inline(always)]
    fn take<O: Observer>(&mut self, cause: Cause, pits: u128, taker: Side, observer: &mut O) {
        let taken = self.board.only(pits);
        if O::LISTENS {
            // Backwards from the last seed, as a chain is captured.
            let places = (0..STORE).map(|back| (self.end + STORE - back) % STORE);
            for place in places.filter(|&place| taken.at(place) > 0) {
                observer.hear(Step::Take(cause, place, taken.at(place), taker));
            }
        }
        let seeds = taken.seeds();
        self.board = self.board.only(!pits);
        self.gain += if taker == Side::Own { seeds } else { 0 };
        self.forfeited += if taker == Side::Own { 0 } else { seeds };
        self.taker = if seeds > 0 { Some(taker) } else { self.taker };
    }

    #[inline(always)]
    fn finish(mut self, rules: &Rules, observer: &mut impl Observer) -> Played {
        let mut again = (self.end == STORE) & (rules.stores == Stores::PlayAgain);
        let mut taken = self.final_capture(rules);
        if taken != 0 {
            let slam = self.empties_other_row(taken).then_some(rules.grand_slam);
            match slam {
                Some(GrandSlam::NoCapture) => taken = 0,
                Some(GrandSlam::SpareFirst) => taken &= !mask(OTHER_ROW),
                Some(GrandSlam::SpareLast) => taken &= !mask(self.end),
                Some(GrandSlam::PlayAgain) => again = true,
                Some(GrandSlam::Capture | GrandSlam::Forfeit) | None => {}
            }
            self.take(Cause::Capture, taken, Side::Own, observer);
            if slam == Some(GrandSlam::Forfeit) {
                self.take(Cause::Forfeit, u128::MAX, Side::Other, observer);
            }
        }
        if self.board.seeds() <= rules.last_seeds
            && let Some(taker) = self.taker
        {
            self.take(Cause::LastSeeds, u128::MAX, taker, observer);
        }
        if again {
            observer.hear(Step::Again);
        }
        let mut board = select_unpredictable(again, self.board, self.board.turned());
        if rules.empty_row == EmptyRow::Passes && board.own.is_empty() && !board.other.is_empty() {
            observer.hear(Step::Pass(if again { Side::Own } else { Side::Other }));
            (board, again) = (board.turned(), !again);
        }
        Played { board, gain: self.gain, forfeited: self.forfeited, again }
    }
}
