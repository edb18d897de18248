//! What a rule set allows the fast paths to assume.
//!
//! An option that is not listed here is taken to allow nothing. So once a new option works on the
//! single board, every other part plays it correctly, and listing it later only adds speed.

use super::{GrandSlam, Options};

/// The options under which a ply that captures nothing is one plain sowing, after which the turn
/// passes. The lanes and the endgame tables implement all of them.
const PLAIN_SOWING: [&str; 20] = [
    "pits",
    "seeds_per_pit",
    "skip_origin",
    "capture_on",
    "chain",
    "grand_slam",
    "allow_grand_slam",
    "must_feed",
    "feed_with_last_seed",
    "avoid_singles",
    "stop_at_majority",
    "repetitions",
    "ignore_one_sided_repeats",
    "three_seed_end",
    "no_capture_end",
    "min_seeds",
    "max_quiet_plies",
    "max_plies",
    "leftovers",
    "unfed_takes_rest",
];

/// The options among those that change how seeds are sown or captured.
const SOWING_AND_CAPTURE: [&str; 3] = ["skip_origin", "capture_on", "chain"];

/// With one of these set, a value depends on the plies played as well as on the board.
const PLY_LIMITS: [&str; 2] = ["max_plies", "max_quiet_plies"];

#[derive(Clone, Copy, Debug)]
pub(crate) struct Properties {
    shortest_cycle: u8,
    /// The players take turns for as long as no seed leaves the board.
    pub players_alternate: bool,
    /// A position cannot recur until every pit has been played.
    pub cycles_play_every_pit: bool,
    /// The vector kernel implements these rules.
    pub runs_on_lanes: bool,
}

impl Properties {
    /// What holds under any rules.
    pub const NONE: Self = Self {
        shortest_cycle: 1,
        players_alternate: false,
        cycles_play_every_pit: false,
        runs_on_lanes: false,
    };

    pub fn of(options: &Options) -> Self {
        if !options.changed().all(|name| PLAIN_SOWING.contains(&name)) {
            return Self::NONE;
        }
        // Seeds only move forwards, so in a cycle every pit receives one and must give it away.
        Self {
            shortest_cycle: 2 * options.pits,
            players_alternate: true,
            cycles_play_every_pit: true,
            runs_on_lanes: true,
        }
    }

    /// No position recurs in fewer plies.
    #[inline(always)]
    pub fn shortest_cycle(self) -> u32 {
        self.shortest_cycle.into()
    }
}

impl Options {
    /// The options that are not at their default.
    fn changed(&self) -> impl Iterator<Item = &'static str> {
        self.differences(&Self::ABAPA).map(|option| option.name)
    }

    /// The differences after which a network for one of these rule sets misjudges the other.
    pub(crate) fn deep_differences(&self, other: &Self) -> Vec<&'static str> {
        let replays = [self, other].iter().any(|rules| rules.grand_slam == GrandSlam::PlayAgain);
        let is_deep = |name: &&str| {
            SOWING_AND_CAPTURE.contains(name)
                || !PLAIN_SOWING.contains(name)
                || (*name == "grand_slam" && replays)
        };
        self.differences(other).map(|option| option.name).filter(is_deep).collect()
    }

    /// The options that rule out an endgame table, if any do.
    pub(crate) fn without_tables(&self) -> Vec<&'static str> {
        self.changed()
            .filter(|name| PLY_LIMITS.contains(name) || !PLAIN_SOWING.contains(name))
            .collect()
    }
}
