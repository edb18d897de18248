//! The loop that keeps every lane playing.
//!
//! Lanes play a round of steps blindly, on past the end of a game. Only then are endings looked
//! for and new games started: the wasted steps cost less than a mispredicted branch after each one.

use fearless_simd::prelude::*;

use super::boards::LaneRules;
use super::endings::{Clocks, EndLimits};
use super::move_log::BLOCK;
use super::positions::{Counters, Positions};
use super::repeats::{LONGEST_QUIET, RecentBoards};
use super::seats::LaneSeats;
use super::style::{Movers, Style};
use super::vector::{MOST_LANES, Vector, Width};
use super::{Finish, Job, Lanes, ROUND};
use crate::Result;
use crate::game::state::Status;
use crate::simd::instructions::out_of_line;

/// Which game a lane holds, and since when.
#[derive(Clone, Copy, Default)]
struct Assignment {
    playout: usize,
    first_step: usize,
}

struct Kernel<'a, W: Width, const PITS: usize> {
    job: &'a Job<'a>,
    rules: LaneRules<W>,
    positions: Positions<W, PITS>,
    seats: LaneSeats<W>,
    recent: RecentBoards<W, PITS>,
    limits: EndLimits<W>,
    clocks: Clocks,
    assignments: [Assignment; MOST_LANES],
    /// The lanes that hold a game. The others play on meaninglessly.
    busy: Vector<W>,
    started: usize,
    /// The steps before this round.
    steps: usize,
    /// The moves that are not yet in the log.
    moves: [Vector<W>; BLOCK],
    step_counters: [Counters<W>; ROUND],
    /// For each lane, a bit per step of the round at which its game may have ended, the first
    /// step highest.
    may_end: Vector<W>,
    /// Likewise, the steps at which its board may be a repetition.
    repeating: Vector<W>,
}

#[inline(always)]
pub(super) fn play<W: Width, const PITS: usize>(
    simd: W::Simd,
    job: &Job,
    out: &mut Lanes,
) -> Result<()> {
    let mut kernel = Kernel::<W, PITS>::new(simd, job);
    let mut free = u64::MAX >> (MOST_LANES - W::LANES);
    let repeats = job.rules.repetitions.filter(|_| job.rules.properties.has_cycles());
    while kernel.start_games(free) {
        job.signal.check()?;
        // Without repetition, no earlier board is needed.
        let quiet = if repeats.is_some() { kernel.clocks.longest_quiet::<W>() } else { 0 };
        kernel.play_round(quiet);
        if let Some(limit) = repeats {
            kernel.look_for_repetitions(quiet, limit);
        }
        free = kernel.finish_games(&mut out.finishes);
        if quiet > LONGEST_QUIET {
            free |= kernel.too_quiet();
        }
        kernel.clocks.advance(&kernel.positions.counters, kernel.busy);
        kernel.steps += ROUND;
        if job.keep_moves && kernel.steps.is_multiple_of(BLOCK) {
            out.move_log.append(&kernel.moves)?;
        }
    }
    if job.keep_moves {
        out.move_log.append(&kernel.moves)?;
    }
    Ok(())
}

impl<'a, W: Width, const PITS: usize> Kernel<'a, W, PITS> {
    #[inline(always)]
    fn new(simd: W::Simd, job: &'a Job) -> Self {
        let (zero, positions) = (Vector::splat(simd, 0), Positions::new(simd));
        let movers = match job.players {
            None => Movers::Random,
            Some(players) if players.any_greedy() => Movers::Greedy,
            Some(_) => Movers::Paired,
        };
        Self {
            job,
            rules: LaneRules::new(simd, job.rules, movers),
            positions,
            seats: LaneSeats::new(simd, job.players),
            recent: RecentBoards::new(simd, job.rules.properties),
            limits: EndLimits::new(simd, job.rules),
            clocks: Clocks::ZERO,
            assignments: [Assignment::default(); MOST_LANES],
            busy: zero.all(0xff),
            started: 0,
            steps: 0,
            moves: [zero; BLOCK],
            step_counters: [positions.counters; ROUND],
            may_end: zero,
            repeating: zero,
        }
    }

    /// Gives each free lane the next game, if there is one. False once every lane is idle.
    #[inline(always)]
    fn start_games(&mut self, mut free: u64) -> bool {
        while free != 0 {
            let lane = take_lane(&mut free);
            let Some(playout) = self.job.playouts.get(self.started) else {
                self.busy.set(lane, 0);
                self.clocks.set(lane, 0);
                continue;
            };
            self.positions.start(lane, playout);
            if let Some(players) = &self.job.players {
                self.seats.start(lane, &players.seats[self.started]);
            }
            self.recent.new_game(lane);
            self.clocks.set(lane, playout.plies);
            self.assignments[lane] = Assignment { playout: self.started, first_step: self.steps };
            self.started += 1;
        }
        self.busy.any()
    }

    #[inline(always)]
    fn play_round(&mut self, quiet: usize) {
        self.limits.begin_round(self.job.rules, &self.clocks);
        if let Some(players) = &self.job.players {
            self.seats.begin_round(players.opening, &self.clocks);
        }
        let simd = self.busy.0.token();
        // Each style gets a function of its own, since inlining them all takes minutes to compile.
        macro_rules! steps {
            ($style:expr) => {
                out_of_line(|| {
                    simd.vectorize(
                        #[inline(always)]
                        || self.play_steps(quiet, $style),
                    )
                })
            };
        }
        match self.rules.style {
            Style::ABAPA if const { PITS == 6 } => steps!(Style::ABAPA),
            Style::AWALE_ES if const { PITS == 6 } => steps!(Style::AWALE_ES),
            Style::AWALE_CI if const { PITS == 6 } => steps!(Style::AWALE_CI),
            Style::KALAH if const { PITS == 6 } => steps!(Style::KALAH),
            Style::BOHNENSPIEL if const { PITS == 6 } => steps!(Style::BOHNENSPIEL),
            Style::MANGALA if const { PITS == 6 } => steps!(Style::MANGALA),
            Style::BESTEMSHE if const { PITS == 5 } => steps!(Style::BESTEMSHE),
            style @ Style { wider: None, leaves_one: false, large_counts: false, .. }
                if const { PITS == 6 } =>
            {
                steps!(Style { wider: None, leaves_one: false, large_counts: false, ..style })
            }
            style => steps!(style),
        }
    }

    #[inline(always)]
    fn play_steps(&mut self, quiet: usize, style: Style) {
        let rules = self.rules.with(style);
        let (recent, mut may_end) = (self.recent.begin_round(quiet), self.busy.all(0));
        let (mut positions, moves) =
            (self.positions, &mut self.moves[self.steps % BLOCK..][..ROUND]);
        for step in 0..ROUND {
            // Pit by pit: a call to `memcpy` would make the loop spill every register.
            for pit in 0..PITS {
                recent[step].own[pit] = positions.boards.own[pit];
                recent[step].other[pit] = positions.boards.other[pit];
            }
            self.step_counters[step] = positions.counters;
            let (chosen, stuck) = positions.choose(&rules, &mut self.seats, step);
            may_end = may_end.push_bit(stuck | self.limits.reached(step, &positions.counters));
            moves[step] = chosen;
            positions.play(&rules, chosen);
        }
        (self.positions, self.may_end) = (positions, may_end);
    }

    #[inline(always)]
    fn look_for_repetitions(&mut self, quiet: usize, limit: u32) {
        let suspects = self.recent.suspects(quiet, limit as u8 - 1, &self.step_counters);
        let too_recent = self.busy.all(self.job.rules.properties.shortest_cycle() as u8 - 1);
        for step in 0..ROUND {
            let possible = self.step_counters[step].quiet.exceeds(too_recent);
            self.repeating = self.repeating.push_bit(suspects[step] & possible);
        }
    }

    /// Asks the single-board rules about each possible ending. Returns the lanes whose game has ended.
    #[inline(always)]
    fn finish_games(&self, finishes: &mut [Option<Finish>]) -> u64 {
        let (rules, may_end) = (self.job.rules, self.may_end | self.repeating);
        let (mut suspects, mut ended) = (self.busy.unless(may_end.is_zero()).bits(), 0);
        while suspects != 0 {
            let lane = take_lane(&mut suspects);
            let mut steps = may_end.get(lane);
            while steps != 0 {
                let step = steps.leading_zeros() as usize;
                let (bit, counters) = (0x80 >> step, &self.step_counters[step]);
                let state = counters.state(self.recent.boards(step), lane);
                let mut past = self.clocks.past(lane, step, counters);
                if self.repeating.get(lane) & bit != 0 {
                    let count = self.recent.occurrences(lane, step, past.quiet as usize);
                    past.repeated = state.board.is_repeated(rules, count);
                }
                if let Status::Over(reason) = state.status(rules, past) {
                    let Assignment { playout, first_step } = self.assignments[lane];
                    let (outcome, plies) =
                        (state.settle(rules, reason), self.steps + step - first_step);
                    finishes[playout] =
                        Some(Finish { outcome, plies: plies as u32, first_step, lane: lane as u8 });
                    ended |= 1 << lane;
                    break;
                }
                steps &= !bit;
            }
        }
        ended
    }

    /// The lanes that have gone so long without a capture that the single board replays their games.
    #[inline(always)]
    fn too_quiet(&self) -> u64 {
        let mut lanes = 0;
        for lane in 0..W::LANES {
            lanes |= u64::from(self.clocks.quiet(lane) > LONGEST_QUIET) << lane;
        }
        lanes
    }
}

#[inline(always)]
fn take_lane(lanes: &mut u64) -> usize {
    let lane = lanes.trailing_zeros() as usize % MOST_LANES;
    *lanes &= *lanes - 1;
    lane
}
