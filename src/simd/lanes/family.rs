//! A move of one handful under the wider family's options, on many boards at once.

use super::boards::{Boards, LaneRules, Played};
use super::style::Wider;
use super::vector::{Vector, Width};
use crate::rules::{CaptureOpposite, CaptureSide, Chain, EmptyRow, GrandSlam, Stores};

/// A vector for each pit: the mover's row, then the opponent's.
type Rows<W, const PITS: usize> = [[Vector<W>; PITS]; 2];

#[inline(always)]
fn sum<W: Width, const PITS: usize>(row: &[Vector<W>; PITS]) -> Vector<W> {
    let mut sum = row[0];
    for pit in 1..PITS {
        sum = sum + row[pit];
    }
    sum
}

/// Masks of the pits that a last seed captures by its count, with their chain.
#[inline(always)]
fn chained<W: Width, const PITS: usize>(
    rules: &LaneRules<W>,
    side: CaptureSide,
    rows: &Rows<W, PITS>,
    is_last: &Rows<W, PITS>,
) -> Rows<W, PITS> {
    let (chain, zero) = (rules.style.chain, rows[0][0].all(0));
    let (mut taken, mut goes_on, mut going) = ([[zero; PITS]; 2], [[zero; PITS]; 2], zero);
    for row in [1, 0] {
        if side == [CaptureSide::Opponent, CaptureSide::Own][row] {
            continue;
        }
        for pit in (0..PITS).rev() {
            let makes_count = rules.capturable(rows[row][pit]);
            goes_on[row][pit] = if chain == Chain::Any { zero.all(0xff) } else { makes_count };
            going = match chain {
                Chain::Matching => (going | is_last[row][pit]) & makes_count,
                Chain::Any => going | (is_last[row][pit] & makes_count),
                Chain::None => is_last[row][pit] & makes_count,
            };
            taken[row][pit] = going;
        }
    }
    // A chain that reaches the mover's first pit goes on from the opponent's last.
    if side == CaptureSide::Either && chain != Chain::None {
        for row in [1, 0] {
            for pit in (0..PITS).rev() {
                going = going & goes_on[row][pit];
                taken[row][pit] = taken[row][pit] | going;
            }
        }
    }
    taken
}

/// Masks of the pits of the final capture, before any rule on grand slams.
#[inline(always)]
fn final_capture<W: Width, const PITS: usize>(
    rules: &LaneRules<W>,
    wider: Wider,
    rows: &Rows<W, PITS>,
    is_last: &Rows<W, PITS>,
) -> Rows<W, PITS> {
    let zero = rows[0][0].all(0);
    let mut taken = match wider.capture_side {
        Some(side) => chained(rules, side, rows, is_last),
        None => [[zero; PITS]; 2],
    };
    if wider.capture_opposite != CaptureOpposite::None {
        for pit in 0..PITS {
            let facing = PITS - 1 - pit;
            let mut alone =
                (is_last[0][pit] & rows[0][pit].equals(zero.all(1))).unless(taken[0][pit]);
            if wider.capture_opposite == CaptureOpposite::Both {
                alone = alone.unless(rows[1][facing].is_zero());
            }
            if wider.capture_opposite != CaptureOpposite::Alone {
                taken[0][pit] = taken[0][pit] | alone;
            }
            taken[1][facing] = taken[1][facing] | alone;
        }
    }
    taken
}

/// Empties the pits that `masks` marks, and counts their seeds.
#[inline(always)]
fn take<W: Width, const PITS: usize>(rows: &mut Rows<W, PITS>, masks: &Rows<W, PITS>) -> Vector<W> {
    let mut seeds = rows[0][0].all(0);
    for row in 0..2 {
        for pit in 0..PITS {
            seeds = seeds + (rows[row][pit] & masks[row][pit]);
            rows[row][pit] = rows[row][pit].unless(masks[row][pit]);
        }
    }
    seeds
}

impl<W: Width, const PITS: usize> Boards<W, PITS> {
    /// Plays each lane's pit, and turns the boards to whoever moves next.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn play_wider(
        &mut self,
        rules: &LaneRules<W>,
        wider: Wider,
        chosen: Vector<W>,
    ) -> Played<W> {
        let ((own, path), zero) = (self.sow_own_row(rules, chosen), chosen.all(0));
        let other_row = PITS as u8 + rules.style.stores();
        let track = other_row + PITS as u8;
        let last = path.end - (zero.all(track) & path.end.exceeds(zero.all(track - 1)));
        let (mut rows, mut is_last) = ([own, self.other], [[zero; PITS]; 2]);
        for pit in 0..PITS {
            let place = other_row + pit as u8;
            rows[1][pit] = rows[1][pit] + path.laps - path.end.exceeds(zero.all(place - 1));
            is_last[0][pit] = last.equals(zero.all(pit as u8));
            is_last[1][pit] = last.equals(zero.all(place));
        }

        let mut taken = final_capture(rules, wider, &rows, &is_last);
        let mut spared = zero;
        for pit in 0..PITS {
            spared = spared | rows[1][pit].unless(taken[1][pit]);
        }
        let slam = spared.is_zero().unless(sum(&rows[1]).is_zero());
        let mut played = Played { gain: zero, forfeited: zero, again: zero, slam };
        match rules.style.grand_slam {
            GrandSlam::NoCapture | GrandSlam::SpareLast => {
                let spares_all =
                    zero.all(0xff * u8::from(rules.style.grand_slam == GrandSlam::NoCapture));
                for row in 0..2 {
                    for pit in 0..PITS {
                        taken[row][pit] =
                            taken[row][pit].unless(slam & (spares_all | is_last[row][pit]));
                    }
                }
            }
            GrandSlam::SpareFirst => taken[1][0] = taken[1][0].unless(slam),
            GrandSlam::PlayAgain => played.again = slam,
            GrandSlam::Capture | GrandSlam::Forfeit => {}
        }
        played.gain = take(&mut rows, &taken);
        if rules.style.grand_slam == GrandSlam::Forfeit {
            played.forfeited = take(&mut rows, &[[slam; PITS]; 2]);
        }
        if wider.takes_last_seeds {
            let too_many = (sum(&rows[0]) + sum(&rows[1])).exceeds(zero.all(rules.last_seeds));
            let clears = played.gain.exceeds(zero).unless(too_many);
            played.gain = played.gain + take(&mut rows, &[[clears; PITS]; 2]);
        }

        if wider.stores != Stores::None {
            played.gain = played.gain + path.laps - path.end.exceeds(zero.all(PITS as u8 - 1));
        }
        if wider.stores == Stores::PlayAgain {
            played.again = played.again | last.equals(zero.all(PITS as u8));
        }
        if wider.empty_row == EmptyRow::Passes {
            let is_empty = [sum(&rows[0]).is_zero(), sum(&rows[1]).is_zero()];
            played.again = (is_empty[0] ^ is_empty[1]).select(is_empty[1], played.again);
        }
        for pit in 0..PITS {
            let change = (rows[0][pit] ^ rows[1][pit]) & played.again;
            (self.own[pit], self.other[pit]) = (rows[1][pit] ^ change, rows[0][pit] ^ change);
        }
        played
    }
}
