//! Cheap tests for the lanes whose game may be over. The single-board rules then check each one.

use super::ROUND;
use super::positions::Counters;
use super::vector::{MOST_LANES, Vector, Width};
use crate::Rules;
use crate::game::state::Past;

/// Each lane's plies, and plies since a capture, as a round begins. These can exceed the 127 that
/// a lane holds, so they are kept in plain arrays.
pub(super) struct Clocks {
    plies: [u32; MOST_LANES],
    quiet: [u32; MOST_LANES],
}

impl Clocks {
    pub const ZERO: Self = Self { plies: [0; MOST_LANES], quiet: [0; MOST_LANES] };

    #[inline(always)]
    pub fn set(&mut self, lane: usize, plies: u32) {
        (self.plies[lane], self.quiet[lane]) = (plies, 0);
    }

    /// Adds a round to the clocks. `counters` are the lanes' at its end.
    #[inline(always)]
    pub fn advance<W: Width>(&mut self, counters: &Counters<W>, busy: Vector<W>) {
        let (recent, round) = (counters.quiet & busy, ROUND as u32);
        for lane in 0..W::LANES {
            let recent = u32::from(recent.get(lane));
            self.quiet[lane] = if recent < round { recent } else { self.quiet[lane] + round };
            self.plies[lane] = self.plies[lane].wrapping_add(round);
        }
    }

    /// A lane's past at a step of the round, but for repetition.
    #[inline(always)]
    pub fn past<W: Width>(&self, lane: usize, step: usize, counters: &Counters<W>) -> Past {
        let (recent, step) = (u32::from(counters.quiet.get(lane)), step as u32);
        let quiet = if recent < step { recent } else { self.quiet[lane] + step };
        Past { plies: self.plies[lane] + step, quiet, repeated: false }
    }

    #[inline(always)]
    pub fn plies(&self, lane: usize) -> u32 {
        self.plies[lane % MOST_LANES]
    }

    #[inline(always)]
    pub fn quiet(&self, lane: usize) -> usize {
        self.quiet[lane] as usize
    }

    #[inline(always)]
    pub fn longest_quiet<W: Width>(&self) -> usize {
        let mut longest = 0;
        for lane in 0..W::LANES {
            longest = longest.max(self.quiet[lane]);
        }
        longest as usize
    }
}

/// The counts above which a game may be over.
pub(super) struct EndLimits<W: Width> {
    one_player_won: Vector<W>,
    both_won: Vector<W>,
    quiet: Vector<W>,
    /// The step of this round at which a limit on plies is reached, if nothing is captured first.
    due: Vector<W>,
}

const NEVER: u8 = i8::MAX as u8;

impl<W: Width> EndLimits<W> {
    #[inline(always)]
    pub fn new(simd: W::Simd, rules: &Rules) -> Self {
        let total = rules.total_seeds();
        let majority = if rules.stop_at_majority { total / 2 } else { NEVER };
        let quiet = (rules.max_quiet_plies.unwrap_or(u32::MAX) - 1).min(NEVER.into());
        Self {
            one_player_won: Vector::splat(simd, majority),
            both_won: Vector::splat(simd, total.wrapping_sub(rules.shortcuts.sparse_below)),
            quiet: Vector::splat(simd, quiet as u8),
            due: Vector::splat(simd, NEVER),
        }
    }

    /// Sets the limits for the coming round.
    #[inline(always)]
    pub fn begin_round(&mut self, rules: &Rules, clocks: &Clocks) {
        if rules.max_plies.or(rules.max_quiet_plies).is_some() {
            let most_plies = rules.max_plies.unwrap_or(u32::MAX);
            // A limit that fits in a lane is tested against the lane's own count instead.
            let most_quiet = rules.max_quiet_plies.filter(|&limit| limit > NEVER.into());
            let most_quiet = most_quiet.unwrap_or(u32::MAX);
            let mut due = [0; MOST_LANES];
            for lane in 0..W::LANES {
                let plies_left = most_plies.saturating_sub(clocks.plies[lane]);
                let quiet_left = most_quiet.saturating_sub(clocks.quiet[lane]);
                due[lane] = plies_left.min(quiet_left).min(NEVER.into()) as i8;
            }
            self.due = self.due.with_bytes(&due);
        }
    }

    #[inline(always)]
    pub fn reached(&self, step: usize, Counters { won, quiet, .. }: &Counters<W>) -> Vector<W> {
        won[0].max(won[1]).exceeds(self.one_player_won)
            | (won[0] + won[1]).exceeds(self.both_won)
            | quiet.exceeds(self.quiet)
            | quiet.all(step as u8 + 1).exceeds(self.due)
    }
}
