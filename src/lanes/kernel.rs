//! The loop that keeps every lane playing.
//!
//! Lanes play a round of steps blindly, on past the end of a game. Only then are endings looked
//! for and new games dealt: the wasted steps cost less than a mispredicted branch after each one.

use fearless_simd::prelude::*;

use super::alarms::{Alarms, Clocks};
use super::boards::LaneRules;
use super::repeats::{LONGEST_QUIET, Trail};
use super::style::Style;
use super::table::{Table, Tally};
use super::tape::BLOCK;
use super::vector::{LANES, Vector};
use super::{Finish, Job, Lanes, ROUND};
use crate::Result;

/// Which game a lane holds, and since when.
#[derive(Clone, Copy, Default)]
struct Seat {
    deal: usize,
    first_step: usize,
}

struct Kernel<'a, S: Simd, const PITS: usize> {
    job: &'a Job<'a>,
    rules: LaneRules<S>,
    table: Table<S, PITS>,
    trail: Trail<S, PITS>,
    alarms: Alarms<S>,
    clocks: Clocks,
    seats: [Seat; LANES],
    /// The lanes that hold a game. The others play on meaninglessly.
    busy: Vector<S>,
    dealt: usize,
    /// The steps before this round.
    steps: usize,
    /// The moves that are not yet on the tape.
    moves: [Vector<S>; BLOCK],
    tallies: [Tally<S>; ROUND],
    /// For each lane, a bit per step of the round at which its game may have ended, the first
    /// step highest.
    alarmed: Vector<S>,
    /// Likewise, the steps at which its board may be a repetition.
    repeating: Vector<S>,
}

#[inline(always)]
pub(super) fn play<S: Simd, const PITS: usize>(simd: S, job: &Job, out: &mut Lanes) -> Result<()> {
    let mut kernel = Kernel::<S, PITS>::new(simd, job);
    let mut free = u32::MAX;
    while kernel.deal(free) {
        job.signal.check()?;
        // Without repetition, no earlier board is needed.
        let quiet = if job.rules.repetitions.is_some() { kernel.clocks.longest_quiet() } else { 0 };
        kernel.play_round(quiet);
        kernel.look_for_repetitions(quiet);
        free = kernel.finish_games(&mut out.finishes);
        if quiet > LONGEST_QUIET {
            free |= kernel.too_quiet();
        }
        kernel.clocks.advance(&kernel.table.tally, kernel.busy);
        kernel.steps += ROUND;
        if job.keep_moves && kernel.steps.is_multiple_of(BLOCK) {
            out.tape.append(&kernel.moves)?;
        }
    }
    if job.keep_moves {
        out.tape.append(&kernel.moves)?;
    }
    Ok(())
}

impl<'a, S: Simd, const PITS: usize> Kernel<'a, S, PITS> {
    #[inline(always)]
    fn new(simd: S, job: &'a Job) -> Self {
        let (zero, table) = (Vector::splat(simd, 0), Table::new(simd));
        Self {
            job,
            rules: LaneRules::new(simd, job.rules, job.greedy),
            table,
            trail: Trail::new(simd),
            alarms: Alarms::new(simd, job.rules),
            clocks: Clocks::ZERO,
            seats: [Seat::default(); LANES],
            busy: zero.all(0xff),
            dealt: 0,
            steps: 0,
            moves: [zero; BLOCK],
            tallies: [table.tally; ROUND],
            alarmed: zero,
            repeating: zero,
        }
    }

    /// Gives each free lane the next game, if there is one. False once every lane is idle.
    #[inline(always)]
    fn deal(&mut self, mut free: u32) -> bool {
        while free != 0 {
            let lane = take_lane(&mut free);
            let Some(deal) = self.job.deals.get(self.dealt) else {
                self.busy.set(lane, 0);
                self.clocks.set(lane, 0);
                continue;
            };
            self.table.deal(lane, deal, self.job.opening);
            self.trail.new_game(lane);
            self.clocks.set(lane, deal.plies);
            self.seats[lane] = Seat { deal: self.dealt, first_step: self.steps };
            self.dealt += 1;
        }
        self.busy.any()
    }

    #[inline(always)]
    fn play_round(&mut self, quiet: usize) {
        self.alarms.wind(self.job.rules, &self.clocks);
        match self.rules.style {
            Style::ABAPA if PITS == 6 => self.play_steps(quiet, Style::ABAPA),
            Style::AWALE_ES if PITS == 6 => self.play_steps(quiet, Style::AWALE_ES),
            Style::AWALE_CI if PITS == 6 => self.play_steps(quiet, Style::AWALE_CI),
            style => self.play_steps(quiet, style),
        }
    }

    #[inline(always)]
    fn play_steps(&mut self, quiet: usize, style: Style) {
        let rules = self.rules.with(style);
        let (trail, mut alarmed) = (self.trail.begin_round(quiet), self.busy.all(0));
        let (mut table, moves) = (self.table, &mut self.moves[self.steps % BLOCK..][..ROUND]);
        for step in 0..ROUND {
            // Pit by pit: a call to `memcpy` would make the loop spill every register.
            for pit in 0..PITS {
                trail[step].own[pit] = table.boards.own[pit];
                trail[step].other[pit] = table.boards.other[pit];
            }
            self.tallies[step] = table.tally;
            let (chosen, stuck) = table.choose(&rules);
            alarmed = alarmed.push_bit(stuck | self.alarms.ringing(step, &table.tally));
            moves[step] = chosen;
            table.play(&rules, chosen);
        }
        (self.table, self.alarmed) = (table, alarmed);
    }

    #[inline(always)]
    fn look_for_repetitions(&mut self, quiet: usize) {
        if let Some(limit) = self.job.rules.repetitions {
            let suspects = self.trail.suspects(quiet, limit as u8 - 1);
            let too_recent = self.busy.all(2 * PITS as u8 - 1);
            for step in 0..ROUND {
                let possible = self.tallies[step].quiet.exceeds(too_recent);
                self.repeating = self.repeating.push_bit(suspects[step] & possible);
            }
        }
    }

    /// Asks the single-board rules about each alarm. Returns the lanes whose game has ended.
    #[inline(always)]
    fn finish_games(&self, finishes: &mut [Option<Finish>]) -> u32 {
        let (rules, alarmed) = (self.job.rules, self.alarmed | self.repeating);
        let (mut suspects, mut ended) = (self.busy.unless(alarmed.is_zero()).bits(), 0);
        while suspects != 0 {
            let lane = take_lane(&mut suspects);
            let mut steps = alarmed.get(lane);
            while steps != 0 {
                let step = steps.leading_zeros() as usize;
                let (bit, tally) = (0x80 >> step, &self.tallies[step]);
                let state = tally.state(self.trail.boards(step), lane);
                let mut past = self.clocks.past(lane, step, tally);
                if self.repeating.get(lane) & bit != 0 {
                    let count = self.trail.occurrences(lane, step, past.quiet as usize);
                    past.repeated = Some(count) >= rules.repetitions;
                }
                if let Err(reason) = state.standing(rules, past) {
                    let Seat { deal, first_step } = self.seats[lane];
                    let (outcome, plies) =
                        (state.settle(rules, reason), self.steps + step - first_step);
                    finishes[deal] =
                        Some(Finish { outcome, plies: plies as u32, first_step, lane: lane as u8 });
                    ended |= 1 << lane;
                    break;
                }
                steps &= !bit;
            }
        }
        ended
    }

    /// The lanes whose games are left to the single board.
    #[inline(always)]
    fn too_quiet(&self) -> u32 {
        let mut lanes = 0;
        for lane in 0..LANES {
            lanes |= u32::from(self.clocks.quiet(lane) > LONGEST_QUIET) << lane;
        }
        lanes
    }
}

#[inline(always)]
fn take_lane(lanes: &mut u32) -> usize {
    let lane = lanes.trailing_zeros() as usize % LANES;
    *lanes &= *lanes - 1;
    lane
}
