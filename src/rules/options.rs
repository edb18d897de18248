//! The one table of options. It drives validation, the text form, Python's keywords and the manual.

use super::condition::{Condition, Subject};
use super::value::{
    Between, CaptureCounts, Counts, Domain, Flag, Layout, Limit, Seeds, Value, Words,
};
use crate::runtime::error::{quote, suggest};
use crate::{Error, Result};

macro_rules! choices {
    ($(#[$doc:meta])* $name:ident { $($(#[$about:meta])* $variant:ident = $word:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $name { $($(#[$about])* $variant,)* }

        impl $name {
            const WORDS: Words<Self> = Words(&[$(($word, Self::$variant),)*]);
        }
    };
}

choices! {
    /// How a capture goes on backwards through the opponent's row.
    Chain {
        /// While the pits hold a capturing count.
        Matching = "matching",
        /// Through every earlier pit, whatever it holds.
        Any = "any",
        /// Not at all.
        None = "none",
    }
}

choices! {
    /// What a move takes when its full capture would empty the opponent's row.
    GrandSlam {
        /// Nothing; the sowing stands.
        NoCapture = "no_capture",
        /// Everything.
        Capture = "capture",
        /// All but the opponent's first pit.
        SpareFirst = "spare_first",
        /// All but the pit where the last seed fell.
        SpareLast = "spare_last",
        /// Everything, and the opponent captures every seed left on the board.
        Forfeit = "forfeit",
        /// Everything, and the same player moves again.
        PlayAgain = "play_again",
    }
}

choices! {
    /// When a grand slam may be played.
    AllowGrandSlam {
        /// Like any other move.
        Always = "always",
        /// When there is no other move.
        IfForced = "if_forced",
        /// Not even then.
        Never = "never",
    }
}

choices! {
    /// Who gets the seeds on the board at the end.
    Leftovers {
        /// Each player their own row.
        Owner = "owner",
        /// Half each, an odd seed to nobody.
        Split = "split",
        /// Nobody.
        Nobody = "nobody",
    }
}

choices! {
    /// Whether seeds are sown into the mover's store.
    Stores {
        /// No store lies on the track.
        None = "none",
        /// The mover's own store follows their last pit, and a seed dropped there is captured.
        Sow = "sow",
        /// Likewise, and a move whose last seed falls there earns another.
        PlayAgain = "play_again",
    }
}

choices! {
    /// The pits that `capture_on` and `chain` apply to.
    CaptureSide {
        /// The opponent's row.
        Opponent = "opponent",
        /// The mover's row.
        Own = "own",
        /// Both rows.
        Either = "either",
    }
}

choices! {
    /// What a last seed takes when it is alone in a pit of the mover's own.
    CaptureOpposite {
        /// Nothing.
        None = "none",
        /// Itself and the facing pit, if that has seeds.
        Both = "both",
        /// Itself and the facing pit, even if that is empty.
        Always = "always",
        /// Only the facing pit.
        Alone = "alone",
    }
}

choices! {
    /// What follows when a row is empty.
    EmptyRow {
        /// Play goes on for as long as the mover has a legal move.
        PlaysOn = "plays_on",
        /// Neither player has a legal move.
        Ends = "ends",
        /// A player with no seeds passes.
        Passes = "passes",
    }
}

choices! {
    /// Where the first seed of a handful goes.
    FirstSeed {
        /// Into the next pit.
        Next = "next",
        /// It stays in the pit that is lifted, unless it is the only one.
        Origin = "origin",
    }
}

/// One row of the table.
pub(crate) struct OptionSpec {
    pub name: &'static str,
    pub meaning: &'static str,
    pub accepts: fn() -> String,
    pub get: fn(&Options) -> Value,
    /// A value from its text, without any quotes.
    pub parse: fn(&str) -> Value,
    pub is_condition: fn() -> bool,
    differs: fn(&Options, &Options) -> bool,
    set: fn(&mut Options, &Value) -> Result<(), String>,
}

macro_rules! options {
    ($($(#[doc = $doc:literal])+ $name:ident: $type:ty = $default:expr, $domain:expr;)*) => {
        /// Every option of a rule set. The defaults are `abapa`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub struct Options { $($(#[doc = $doc])+ pub $name: $type,)* }

        impl Options {
            pub(crate) const ABAPA: Self = Self { $($name: $default,)* };
        }

        impl Default for Options {
            fn default() -> Self {
                Self::ABAPA
            }
        }

        pub(crate) static OPTIONS: &[OptionSpec] = &[$(OptionSpec {
            name: stringify!($name),
            meaning: concat!($($doc),+),
            accepts: || Domain::<$type>::describe(&$domain),
            get: |options| $domain.write(options.$name),
            parse: |text| Domain::<$type>::parse(&$domain, text),
            is_condition: || Domain::<$type>::is_condition(&$domain),
            differs: |ours, theirs| ours.$name != theirs.$name,
            set: |options, value| $domain.read(value).map(|read| options.$name = read),
        },)*];
    };
}

options! {
    /// Pits per row.
    pits: u8 = 6, Between(2, 8);
    /// Seeds in each pit at the start; at most 126 on the whole board.
    seeds_per_pit: u8 = 4, Between(1, 31);
    /// A sowing that laps the board skips the pit it came from.
    skip_origin: bool = true, Flag;
    /// A last seed that makes one of these counts in the opponent's row captures that pit.
    capture_on: CaptureCounts = CaptureCounts::of(1 << 2 | 1 << 3), Counts;
    /// How a capture goes on backwards: while the counts match, through any pit, or not at all.
    chain: Chain = Chain::Matching, Chain::WORDS;
    /// What happens when a move's full capture would take every seed in the opponent's row.
    grand_slam: GrandSlam = GrandSlam::NoCapture, GrandSlam::WORDS;
    /// When such a move is legal.
    allow_grand_slam: AllowGrandSlam = AllowGrandSlam::Always, AllowGrandSlam::WORDS;
    /// When the opponent's row is empty, only moves that drop a seed there are legal.
    must_feed: bool = true, Flag;
    /// When the opponent's row is empty, the last seed must fall there if any move allows it.
    feed_with_last_seed: bool = false, Flag;
    /// A pit with one seed may be played only when no fuller pit may.
    avoid_singles: bool = false, Flag;
    /// The game ends once a player has captured more than half of all seeds.
    stop_at_majority: bool = true, Flag;
    /// The game ends when a position has occurred this many times.
    repetitions: Option<u32> = Some(2), Limit(2, 100);
    /// A repetition does not end the game while a row is empty, until its 1,000th occurrence.
    ignore_one_sided_repeats: bool = false, Flag;
    /// The game ends when three seeds are left, two in one row and one in the other.
    three_seed_end: bool = false, Flag;
    /// The game ends when at most two seeds are left and no legal move captures.
    no_capture_end: bool = false, Flag;
    /// The game ends when fewer seeds than this are on the board.
    min_seeds: u8 = 0, Between(0, 126);
    /// The game ends after this many plies in a row in which no seed left the board.
    max_quiet_plies: Option<u32> = None, Limit(1, 1_000_000);
    /// The game ends after this many plies, counted from the position it started at.
    max_plies: Option<u32> = None, Limit(1, 1_000_000);
    /// Who gets the seeds on the board at the end: each row's owner, half each, or nobody.
    leftovers: Leftovers = Leftovers::Owner, Leftovers::WORDS;
    /// When there is no legal move and a row is empty, its owner gets all that is left.
    unfed_takes_rest: bool = false, Flag;
    /// Whether the mover sows into their own store, and whether ending there earns another move.
    stores: Stores = Stores::None, Stores::WORDS;
    /// How many times a move may lift the pit where its last seed fell, and sow on.
    relays: u16 = 0, Between(0, 10_000);
    /// The pits that capture_on and chain apply to.
    capture_side: CaptureSide = CaptureSide::Opponent, CaptureSide::WORDS;
    /// What a last seed takes when it is alone in the mover's own pit: itself and the facing pit
    /// if that has seeds, both in any case, or the facing pit alone.
    capture_opposite: CaptureOpposite = CaptureOpposite::None, CaptureOpposite::WORDS;
    /// A seed before the last that makes a capture_on count gives that pit to the owner of its row.
    capture_while_sowing: bool = false, Flag;
    /// When a capture leaves at most this many seeds, whoever got the last pit takes them too.
    last_seeds: u8 = 0, Between(0, 126);
    /// When a row is empty, play goes on, the game ends, or its owner passes.
    empty_row: EmptyRow = EmptyRow::PlaysOn, EmptyRow::WORDS;
    /// The seeds in each pit at the start, South's row and then North's, in place of seeds_per_pit.
    layout: Option<Layout> = None, Seeds;
    /// North starts with this many extra seeds already captured; South does if it is negative.
    komi: i8 = 0, Between(-62, 62);
    /// With origin, one seed stays in any pit of two or more that is lifted.
    first_seed: FirstSeed = FirstSeed::Next, FirstSeed::WORDS;
    /// Every seed that would go to one player, in a move or at an ending, goes to the other.
    misere: bool = false, Flag;
    /// A move is legal only if this holds.
    move_if: Option<Condition> = None, Subject::Move;
    /// Only the moves for which this holds are legal, unless there is none.
    prefer: Option<Condition> = None, Subject::Move;
    /// A seed passes over a pit where this fails.
    sow_if: Option<Condition> = None, Subject::Sowing;
    /// A relay needs this of the pit where the last seed fell.
    relay_if: Option<Condition> = None, Subject::Relay;
    /// capture_on and chain take a pit only if this holds.
    capture_if: Option<Condition> = None, Subject::Capture;
    /// The mover moves again if this holds of the move.
    again_if: Option<Condition> = None, Subject::Move;
    /// The game ends in a position where this holds.
    end_if: Option<Condition> = None, Subject::Position;
}

impl OptionSpec {
    pub fn named(name: &str) -> Result<&'static Self> {
        OPTIONS.iter().find(|option| option.name == name).ok_or_else(|| {
            let hint = suggest(name, OPTIONS.iter().map(|option| option.name));
            Error::Rules(format!("unknown option {}: {hint}", quote(name)))
        })
    }

    pub fn set(&self, options: &mut Options, value: &Value) -> Result<()> {
        (self.set)(options, value).map_err(|fault| Error::Rules(format!("{} {fault}", self.name)))
    }
}

impl Options {
    /// The options on which the two differ, in the table's order.
    pub(crate) fn differences(&self, other: &Self) -> impl Iterator<Item = &'static OptionSpec> {
        OPTIONS.iter().filter(|option| (option.differs)(self, other))
    }

    /// The conditions that are set, each with its option's name.
    pub(super) fn conditions(&self) -> impl Iterator<Item = (&'static str, Condition)> {
        self.differences(&Self::ABAPA).filter_map(|option| match (option.get)(self) {
            Value::Condition(condition) => Some((option.name, condition)),
            _ => None,
        })
    }
}
