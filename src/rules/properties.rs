//! What a rule set allows the fast paths to assume.
//!
//! An option that is not listed here is taken to allow nothing. So once a new option works on the
//! single board, every other part plays it correctly, and listing it later only adds speed.

use super::{EmptyRow, GrandSlam, Options, Stores};

/// The options of Awalé itself. A move is one handful, and captures only from the opponent's row.
const AWALE: [&str; 20] = [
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

/// The options of the wider family under which a move is still one handful, with at most one
/// capture, at its end. The lanes implement these and Awalé's.
const ONE_HANDFUL: [&str; 5] =
    ["stores", "capture_side", "capture_opposite", "last_seeds", "empty_row"];

/// The rest of the wider family, which only the single board plays.
const SINGLE_BOARD: [&str; 2] = ["relays", "capture_while_sowing"];

/// The options among Awalé's that change how seeds are sown or captured.
const SOWING_AND_CAPTURE: [&str; 3] = ["skip_origin", "capture_on", "chain"];

/// With one of these set, a value depends on the plies played as well as on the board.
const PLY_LIMITS: [&str; 2] = ["max_plies", "max_quiet_plies"];

#[derive(Clone, Copy, Debug)]
pub(crate) struct Properties {
    shortest_cycle: u32,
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
        let is_known = |name| is_one_handful(name) || SINGLE_BOARD.contains(&name);
        if !options.changed().all(is_known) {
            return Self::NONE;
        }
        let shortest_cycle = match (options.stores, options.relays) {
            // Seeds only move forwards, so in a cycle every pit receives one and must be played.
            (Stores::None, 0) => 2 * u32::from(options.pits),
            (Stores::None, _) => 1,
            // No seed can go round the board without a seed falling in a store.
            _ => u32::MAX,
        };
        let passes = options.empty_row == EmptyRow::Passes;
        // A lone seed then circles the board 1,000 times, and every lane would wait for it.
        let has_long_cycles = passes && options.ignore_one_sided_repeats;
        Self {
            shortest_cycle,
            players_alternate: !passes,
            cycles_play_every_pit: shortest_cycle > 1,
            runs_on_lanes: options.changed().all(is_one_handful) && !has_long_cycles,
        }
    }

    /// No position recurs in fewer plies.
    #[inline(always)]
    pub fn shortest_cycle(self) -> u32 {
        self.shortest_cycle
    }

    /// Whether a position can recur at all.
    #[inline(always)]
    pub fn has_cycles(self) -> bool {
        self.shortest_cycle < u32::MAX
    }
}

fn is_one_handful(option: &str) -> bool {
    AWALE.contains(&option) || ONE_HANDFUL.contains(&option)
}

impl Options {
    /// The options that are not at their default.
    fn changed(&self) -> impl Iterator<Item = &'static str> {
        self.differences(&Self::ABAPA).map(|option| option.name)
    }

    /// Whether it uses an option of the wider family.
    pub(crate) fn is_wider(&self) -> bool {
        self.changed().any(|name| !AWALE.contains(&name))
    }

    /// The differences after which a network for one of these rule sets misjudges the other.
    pub(crate) fn deep_differences(&self, other: &Self) -> Vec<&'static str> {
        let replays = [self, other].iter().any(|rules| rules.grand_slam == GrandSlam::PlayAgain);
        let is_deep = |name: &&str| {
            SOWING_AND_CAPTURE.contains(name)
                || !AWALE.contains(name)
                || (*name == "grand_slam" && replays)
        };
        self.differences(other).map(|option| option.name).filter(is_deep).collect()
    }

    /// The options that rule out an endgame table, if any do.
    pub(crate) fn without_tables(&self) -> Vec<&'static str> {
        let passes = |name| name == "empty_row" && self.empty_row == EmptyRow::Passes;
        let bars = |name| PLY_LIMITS.contains(&name) || !is_one_handful(name) || passes(name);
        self.changed().filter(|&name| bars(name)).collect()
    }
}
