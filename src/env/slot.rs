//! Where one game of a vector environment stands. Its past is in a [`Log`].

use super::log::Log;
use crate::game::history::quiet_after;
use crate::game::state::{Past, State, Status};
use crate::runtime::rng::{GameKey, Stream};
use crate::{Outcome, Player, Reason, Rules};

#[derive(Clone, Copy)]
pub(super) struct Slot {
    pub state: State,
    pub status: Status,
    /// The caller's seat against an opponent; without one, whoever acted last.
    pub side: Player,
    /// How many games this environment started before this one.
    pub episode: u32,
    /// One draw for each of the opponent's plies.
    pub stream: Stream,
    /// Its index among the settings' opponents.
    pub opponent: u16,
    /// Plies since a seed last left the board.
    pub quiet: u32,
}

impl Slot {
    pub fn new(
        rules: &Rules,
        state: State,
        key: GameKey,
        episode: u32,
        side: Player,
        opponent: u16,
    ) -> Self {
        let status = state.status(rules, Past::default());
        Self { state, status, side, episode, stream: key.stream(), opponent, quiet: 0 }
    }

    /// Plays a legal move.
    #[inline(always)]
    pub fn play(&mut self, rules: &Rules, log: &mut Log, pit: u8) {
        let (before, state) = (self.state, self.state.play(rules, pit));
        let quiet = quiet_after(&before, self.quiet, &state);
        (self.state, self.quiet) = (state, quiet);
        let repeated = log.push(rules, pit, &self.state, quiet);
        self.status = state.status(rules, Past { plies: log.len() as u32, quiet, repeated });
    }

    #[inline(always)]
    pub fn awaits_opponent(&self) -> bool {
        !self.status.is_over() && self.state.player != self.side
    }

    pub fn resign(&mut self) {
        self.status = Status::Over(Reason::Resignation);
    }

    pub fn resigned(&self) -> bool {
        self.status == Status::Over(Reason::Resignation)
    }

    #[inline]
    pub fn outcome(&self, rules: &Rules) -> Option<Outcome> {
        self.status.ending().map(|reason| match reason {
            Reason::Resignation => self.state.resign(rules, self.side),
            _ => self.state.settle(rules, reason),
        })
    }

    /// The position as the caller's side sees it, whoever is to move.
    pub fn seen_by_caller(&self) -> State {
        self.state.seen_by(self.side)
    }
}
