//! The loop that keeps every lane playing.

use fearless_simd::prelude::*;

use super::boards::{Boards, LaneRules};
use super::random::Streams;
use super::repeats::{LONGEST_QUIET, Repeats};
use super::tape::BLOCK;
use super::vector::{LANES, Vector};
use super::{Deal, Finish, Job, Lanes};
use crate::board::{Board, Row};
use crate::state::{Past, State};
use crate::{Player, Result, Rules};

/// The game in each lane.
struct Table<S: Simd, const PITS: usize> {
    boards: Boards<S, PITS>,
    won: [Vector<S>; 2],
    north: Vector<S>,
    quiet: Vector<S>,
    /// Random plies still to play before a greedy player takes over.
    opening: Vector<S>,
    salt: Vector<S>,
    /// The lanes that hold a game. The others play on meaninglessly.
    busy: Vector<S>,
    streams: Streams<S>,
}

/// A lane's game, as the scalar code knows it.
#[derive(Clone, Copy, Default)]
struct Seat {
    deal: usize,
    first_step: usize,
    /// The step at which `max_plies` ends the game.
    deadline: usize,
}

impl<S: Simd, const PITS: usize> Table<S, PITS> {
    #[inline(always)]
    fn state(&self, lane: usize) -> State {
        let mut board = Board { own: Row(0), other: Row(0) };
        for pit in 0..PITS {
            board.own.0 |= u64::from(self.boards.own[pit].get(lane)) << (8 * pit);
            board.other.0 |= u64::from(self.boards.other[pit].get(lane)) << (8 * pit);
        }
        let player = if self.north.get(lane) == 0 { Player::South } else { Player::North };
        State { board, won: [self.won[0].get(lane), self.won[1].get(lane)], player }
    }

    #[inline(always)]
    fn deal(&mut self, lane: usize, Deal { state, stream, .. }: &Deal, opening: u8) {
        let (own, other) = (state.board.own.pits(), state.board.other.pits());
        for pit in 0..PITS {
            self.boards.own[pit].set(lane, own[pit]);
            self.boards.other[pit].set(lane, other[pit]);
        }
        self.won[0].set(lane, state.won[0]);
        self.won[1].set(lane, state.won[1]);
        self.north.set(lane, (state.player as u8).wrapping_neg());
        self.quiet.set(lane, 0);
        self.opening.set(lane, opening);
        self.salt.set(lane, self.salt.get(lane).wrapping_add(1));
        self.busy.set(lane, 0xff);
        self.streams.set(lane, *stream);
    }

    #[inline(always)]
    fn play(&mut self, rules: &LaneRules<S>, chosen: Vector<S>) {
        let played = self.boards.play(rules, chosen);
        let (mover, opponent) = (self.won[0] + played.gain, self.won[1] + played.forfeited);
        self.won = [played.again.select(mover, opponent), played.again.select(opponent, mover)];
        self.north = self.north ^ played.again.is_zero();
        self.quiet = (self.quiet + chosen.all(1)) & played.gain.is_zero() & self.busy;
    }
}

/// The counts above which a game may be over. The single-board rules have the last word.
struct Alarms<S: Simd> {
    one_player_won: Vector<S>,
    both_won: Vector<S>,
    quiet: Vector<S>,
    earlier_occurrences: Vector<S>,
}

impl<S: Simd> Alarms<S> {
    #[inline(always)]
    fn new(simd: S, rules: &Rules) -> Self {
        let (total, never) = (rules.total_seeds(), i8::MAX as u8);
        let longest_quiet = match (rules.max_quiet_plies, rules.repetitions) {
            (None, None) => never,
            (limit, _) => (limit.unwrap_or(u32::MAX) - 1).min(u32::from(LONGEST_QUIET) - 1) as u8,
        };
        let majority = if rules.stop_at_majority { total / 2 } else { never };
        Self {
            one_player_won: Vector::splat(simd, majority),
            both_won: Vector::splat(simd, total.wrapping_sub(rules.shortcuts.sparse_below)),
            quiet: Vector::splat(simd, longest_quiet),
            earlier_occurrences: Vector::splat(simd, rules.repetitions.map_or(0, |n| n as u8 - 2)),
        }
    }
}

#[inline(always)]
pub(super) fn play<S: Simd, const PITS: usize>(simd: S, job: &Job, out: &mut Lanes) -> Result<()> {
    let Job { rules, deals, greedy, opening, keep_moves, signal } = *job;
    let zero = Vector::splat(simd, 0);
    let (lane_rules, alarms) = (LaneRules::new(simd, rules), Alarms::new(simd, rules));
    let greedy_seats = [zero.all(0xff * u8::from(greedy[0])), zero.all(0xff * u8::from(greedy[1]))];
    let counts_quiet = rules.repetitions.or(rules.max_quiet_plies).is_some();
    let mut table = Table::<S, PITS> {
        boards: Boards { own: [zero; PITS], other: [zero; PITS] },
        won: [zero; 2],
        north: zero,
        quiet: zero,
        opening: zero,
        salt: zero,
        busy: zero,
        streams: Streams::new(simd),
    };
    let mut repeats = Repeats::<S, PITS>::new(simd);
    let (mut seats, mut block) = ([Seat::default(); LANES], [zero; BLOCK]);
    let (mut dealt, mut finished, mut free) = (0, 0, u32::MAX);
    let (mut step, mut first_deadline) = (0, usize::MAX);

    while finished < deals.len() {
        while free != 0 {
            let lane = take_lane(&mut free);
            let Some(deal) = deals.get(dealt) else {
                table.busy.set(lane, 0);
                table.quiet.set(lane, 0);
                seats[lane].deadline = usize::MAX;
                continue;
            };
            let plies_left = rules.max_plies.map(|limit| limit.saturating_sub(deal.plies));
            let deadline = plies_left.map_or(usize::MAX, |plies| step + plies as usize);
            table.deal(lane, deal, opening);
            seats[lane] = Seat { deal: dealt, first_step: step, deadline };
            (dealt, first_deadline) = (dealt + 1, first_deadline.min(deadline));
        }

        let mut moves = table.boards.legal_moves(&lane_rules);
        if greedy != [false; 2] {
            let lanes =
                table.north.select(greedy_seats[1], greedy_seats[0]) & table.opening.is_zero();
            moves = table.boards.greediest(&lane_rules, moves, lanes);
            table.opening = (table.opening - zero.all(1)).max(zero);
        }
        let (chosen, stuck) = moves.pick(&mut table.streams);

        let mut repeated = zero;
        if rules.repetitions.is_some() {
            let earlier = repeats.record(step, &table.boards, table.quiet, table.salt);
            repeated = earlier.exceeds(alarms.earlier_occurrences);
        }
        let alarmed = stuck
            | repeated
            | table.won[0].max(table.won[1]).exceeds(alarms.one_player_won)
            | (table.won[0] + table.won[1]).exceeds(alarms.both_won)
            | table.quiet.exceeds(alarms.quiet);
        let mut suspects = (alarmed & table.busy).bits();
        if step >= first_deadline {
            suspects |= overdue(&seats, step, &mut first_deadline);
        }
        while suspects != 0 {
            let lane = take_lane(&mut suspects);
            let (Seat { deal, first_step, .. }, state) = (seats[lane], table.state(lane));
            let (plies, quiet) = ((step - first_step) as u32, table.quiet.get(lane));
            let repeated = repeated.bits() >> lane & 1 == 1;
            let past = Past { plies: deals[deal].plies + plies, quiet: quiet.into(), repeated };
            match state.standing(rules, past) {
                Err(reason) => {
                    let outcome = state.settle(rules, reason);
                    out.finishes[deal] =
                        Some(Finish { outcome, plies, first_step, lane: lane as u8 });
                }
                Ok(_) if counts_quiet && quiet >= LONGEST_QUIET => {}
                Ok(_) => continue,
            }
            // The lane wastes this step, and starts its next game on the following one.
            (free, finished) = (free | 1 << lane, finished + 1);
        }

        table.play(&lane_rules, chosen);
        block[step % BLOCK] = chosen;
        step += 1;
        if step % BLOCK == 0 || finished == deals.len() {
            signal.check()?;
            if keep_moves {
                out.tape.append(&block);
            }
        }
    }
    Ok(())
}

#[inline(always)]
fn take_lane(lanes: &mut u32) -> usize {
    let lane = lanes.trailing_zeros() as usize % LANES;
    *lanes &= *lanes - 1;
    lane
}

/// The lanes whose deadline is this step. Moves `first_deadline` on to the next of the others.
#[inline(always)]
fn overdue(seats: &[Seat; LANES], step: usize, first_deadline: &mut usize) -> u32 {
    let mut lanes = 0;
    *first_deadline = usize::MAX;
    for (lane, seat) in seats.iter().enumerate() {
        let due = seat.deadline <= step;
        lanes |= u32::from(due) << lane;
        *first_deadline = (*first_deadline).min(if due { usize::MAX } else { seat.deadline });
    }
    lanes
}
