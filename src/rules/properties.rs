//! What a rule set allows the fast paths to assume.
//!
//! An option that is not listed here is taken to allow nothing. So once a new option works in the
//! single board's general move, every other part plays it correctly, and listing it only adds speed.

use super::{CaptureOpposite, EmptyRow, GrandSlam, Name, Options, Stores};

/// A set of the assumptions below.
type Allows = u16;

/// A move is Awalé's: one handful, then a chain in the opponent's row, which goes to the mover.
const AWALE_MOVE: Allows = 1;
/// A move is Kalah's, if the options that say what it captures have Kalah's values.
const KALAH_MOVE: Allows = 1 << 1;
/// No condition is tested during a move.
const PLAIN_MOVE: Allows = 1 << 2;
/// A handful is sown into each place in turn.
const SOWS_IN_ORDER: Allows = 1 << 3;
/// The opponent's pits only grow during a move, and are captured only by their count.
const CAPTURES_BY_COUNT: Allows = 1 << 4;
/// The players take turns for as long as no seed leaves the board, unless they pass.
const ALTERNATES: Allows = 1 << 5;
/// No move is barred while both rows have seeds.
const NO_FILTER: Allows = 1 << 6;
const LANES: Allows = 1 << 7;
const TABLES: Allows = 1 << 8;
/// A network that was trained with another value of the option still judges well.
const SAME_NETWORK: Allows = 1 << 9;
/// No board ends the game while the mover has a legal move.
const NO_ENDING: Allows = 1 << 10;
/// No condition bars a move.
const NO_TEST: Allows = 1 << 11;
const ALL: Allows = Allows::MAX;

/// What an option still allows when it is not at its default.
fn allows(option: &str) -> Allows {
    const FAMILY: Allows = ALL & !(AWALE_MOVE | CAPTURES_BY_COUNT | SAME_NETWORK);
    const IN_MOVE: Allows = ALL & !(AWALE_MOVE | KALAH_MOVE | PLAIN_MOVE | LANES | SAME_NETWORK);
    match option {
        "pits" | "seeds_per_pit" | "layout" | "komi" => ALL,
        "grand_slam" | "must_feed" | "feed_with_last_seed" | "leftovers" => ALL,
        "stop_at_majority" | "repetitions" | "ignore_one_sided_repeats" | "unfed_takes_rest" => ALL,
        "allow_grand_slam" | "avoid_singles" => ALL & !NO_FILTER,
        "three_seed_end" | "no_capture_end" | "min_seeds" => ALL & !NO_ENDING,
        "max_plies" | "max_quiet_plies" => ALL & !TABLES,
        "skip_origin" | "capture_on" | "chain" | "first_seed" => ALL & !SAME_NETWORK,
        "stores" | "capture_side" | "capture_opposite" | "empty_row" => FAMILY,
        "last_seeds" => FAMILY & !KALAH_MOVE,
        "relays" | "capture_while_sowing" => FAMILY & !(KALAH_MOVE | LANES | TABLES),
        "end_if" => ALL & !(LANES | NO_ENDING),
        "move_if" | "prefer" => ALL & !(LANES | NO_FILTER | NO_TEST),
        "misere" | "relay_if" | "capture_if" => IN_MOVE,
        "again_if" => IN_MOVE & !ALTERNATES,
        "sow_if" => IN_MOVE & !(SOWS_IN_ORDER | TABLES),
        _ => 0,
    }
}

/// The code that plays a move on one board, from the fastest to the most general.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum MoveKind {
    Awale,
    Kalah,
    Family,
    General,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Properties {
    shortest_cycle: u32,
    pub move_kind: MoveKind,
    /// The players take turns for as long as no seed leaves the board.
    pub players_alternate: bool,
    /// A position cannot recur until every pit has been played.
    pub cycles_play_every_pit: bool,
    /// The vector kernel implements these rules.
    pub runs_on_lanes: bool,
    /// A handful is sown into each place in turn, so the table of sowings says where it goes.
    pub sows_in_order: bool,
    /// The opponent's pits only grow during a move, and are captured only by their count.
    pub captures_by_count: bool,
    /// No move is barred while the opponent's row has seeds.
    pub bars_only_to_feed: bool,
    /// A condition may bar a move.
    pub tests_moves: bool,
    /// While both rows have seeds, any of them may be played, and the board does not end the game.
    pub plays_freely: bool,
    /// No condition names the captured seeds, so the board alone decides the moves and what they do.
    pub ignores_captured: bool,
}

impl Properties {
    /// What holds under any rules.
    #[cfg(test)]
    pub const NONE: Self = Self {
        shortest_cycle: 1,
        move_kind: MoveKind::General,
        players_alternate: false,
        cycles_play_every_pit: false,
        runs_on_lanes: false,
        sows_in_order: false,
        captures_by_count: false,
        bars_only_to_feed: false,
        tests_moves: true,
        plays_freely: false,
        ignores_captured: false,
    };

    pub fn of(options: &Options) -> Self {
        let allowed = options.changed().fold(ALL, |allowed, name| allowed & allows(name));
        let has = |assumption: Allows| allowed & assumption != 0;
        let shortest_cycle = match (has(SOWS_IN_ORDER), options.stores, options.relays) {
            // Seeds only move forwards, so in a cycle every pit receives one and must be played.
            (true, Stores::None, 0) => 2 * u32::from(options.pits),
            // No seed can go round the board without a seed falling in a store.
            (true, Stores::Sow | Stores::PlayAgain, _) => u32::MAX,
            _ => 1,
        };
        let passes = options.empty_row == EmptyRow::Passes;
        let captures_as_kalah = options.capture_on.is_empty()
            && matches!(options.capture_opposite, CaptureOpposite::Both | CaptureOpposite::Always)
            && options.grand_slam == GrandSlam::Capture;
        // A lone seed then circles the board 1,000 times, and every lane would wait for it.
        let has_long_cycles = passes && options.ignore_one_sided_repeats;
        Self {
            shortest_cycle,
            move_kind: match () {
                () if has(AWALE_MOVE) => MoveKind::Awale,
                () if has(KALAH_MOVE) && captures_as_kalah && !passes => MoveKind::Kalah,
                () if has(PLAIN_MOVE) => MoveKind::Family,
                () => MoveKind::General,
            },
            players_alternate: has(ALTERNATES) && !passes,
            cycles_play_every_pit: shortest_cycle > 1,
            runs_on_lanes: has(LANES) && !has_long_cycles,
            sows_in_order: has(SOWS_IN_ORDER),
            captures_by_count: has(CAPTURES_BY_COUNT),
            plays_freely: has(NO_FILTER) && has(NO_ENDING),
            bars_only_to_feed: has(NO_FILTER),
            tests_moves: !has(NO_TEST),
            ignores_captured: allowed != 0 && options.naming_captured_seeds().next().is_none(),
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

impl Options {
    /// The options that are not at their default.
    pub(super) fn changed(&self) -> impl Iterator<Item = &'static str> {
        self.differences(&Self::ABAPA).map(|option| option.name)
    }

    /// The differences after which a network for one of these rule sets misjudges the other.
    pub(crate) fn deep_differences(&self, other: &Self) -> Vec<&'static str> {
        let replays = [self, other].iter().any(|rules| rules.grand_slam == GrandSlam::PlayAgain);
        let is_deep =
            |&name: &&str| allows(name) & SAME_NETWORK == 0 || (name == "grand_slam" && replays);
        self.differences(other).map(|option| option.name).filter(is_deep).collect()
    }

    /// The conditions through which play depends on the seeds already captured.
    fn naming_captured_seeds(&self) -> impl Iterator<Item = &'static str> {
        let captured = [Name::OwnCaptured, Name::OpponentCaptured];
        self.conditions().filter(move |it| it.1.names_any(&captured)).map(|it| it.0)
    }

    /// The options that rule out an endgame table, each with the reason.
    pub(crate) fn without_tables(&self) -> Vec<(&'static str, &'static str)> {
        let reason = |name| match name {
            "max_plies" | "max_quiet_plies" => {
                Some("a value depends on the plies played as well as on the board")
            }
            _ if self.naming_captured_seeds().any(|condition| condition == name) => {
                Some("a value depends on the captured seeds that it names as well as on the board")
            }
            "empty_row" if self.empty_row == EmptyRow::Passes => {
                Some("the solver does not apply, since it allows no passes")
            }
            _ if allows(name) & TABLES == 0 => Some(
                "the solver does not apply, since it needs one handful a move, sown into each \
                 pit in turn, with captures at its end only",
            ),
            _ => None,
        };
        self.changed().filter_map(|name| Some((name, reason(name)?))).collect()
    }
}
