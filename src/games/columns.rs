//! The columns of finished games. A label that is added to the list below is recorded, stored and
//! read back everywhere, in Python too.

use crate::rules::{MAX_PITS, by_pits};
use crate::runtime::memory::{Growing, Need};
use crate::{Analysis, Game, Outcome, Result};

/// A column with a row for each move, taken from the [`Analysis`] of the agent that made it.
#[derive(Debug)]
pub(crate) struct Label {
    pub name: &'static str,
    /// The lowest value that a sound file holds, and the highest.
    pub range: [f32; 2],
    /// One number, or one for each pit.
    read: fn(&Analysis) -> &[f32],
    pub write: fn(&mut Analysis, &[f32]),
    is_flag: fn(&Analysis) -> bool,
    pub column: fn(&mut Games) -> &mut Vec<f32>,
}

impl Label {
    pub fn is_per_pit(&self) -> bool {
        (self.read)(&Analysis::BLANK).len() > 1
    }

    /// Whether it is true or false, held as 1 or 0.
    pub fn is_flag(&self) -> bool {
        (self.is_flag)(&Analysis::BLANK)
    }

    pub fn width(&self, pits: usize) -> usize {
        if self.is_per_pit() { pits } else { 1 }
    }

    /// What a row holds where no agent searched.
    pub fn blank(&self) -> f32 {
        let blank = Analysis::BLANK;
        (self.read)(&blank)[0]
    }

    /// Whether each row is other than blank. A row is `width` bytes of floats, aligned or not.
    pub fn filled(&self, bytes: &[u8], width: usize) -> Vec<bool> {
        fn any_in_rows<const N: usize>(bytes: &[u8], test: impl Fn(f32) -> bool) -> Vec<bool> {
            let any = |row: &[[u8; 4]; N]| {
                row.iter().fold(false, |any, &it| any | test(f32::from_ne_bytes(it)))
            };
            bytes.as_chunks().0.as_chunks().0.iter().map(any).collect()
        }
        match (width / size_of::<f32>(), self.blank().is_nan()) {
            (pits, true) => {
                by_pits!(pits, N => any_in_rows::<N>(bytes, |it| !it.is_nan()), 1 2 3 4 5 6 7 8)
            }
            (pits, false) => {
                by_pits!(pits, N => any_in_rows::<N>(bytes, |it| it != 0.0), 1 2 3 4 5 6 7 8)
            }
        }
    }
}

/// The type of a field of [`Analysis`] that is a label.
trait Figure {
    fn numbers(&self) -> &[f32];
    fn set(&mut self, numbers: &[f32]);

    fn is_flag(&self) -> bool {
        false
    }
}

impl Figure for f32 {
    fn numbers(&self) -> &[f32] {
        std::slice::from_ref(self)
    }

    fn set(&mut self, numbers: &[f32]) {
        *self = numbers[0];
    }
}

impl Figure for [f32; MAX_PITS] {
    fn numbers(&self) -> &[f32] {
        self
    }

    fn set(&mut self, numbers: &[f32]) {
        self[..numbers.len()].copy_from_slice(numbers);
    }
}

impl Figure for bool {
    fn numbers(&self) -> &[f32] {
        if *self { &[1.0] } else { &[0.0] }
    }

    fn set(&mut self, numbers: &[f32]) {
        *self = numbers[0] != 0.0;
    }

    fn is_flag(&self) -> bool {
        true
    }
}

macro_rules! columns {
    (
        per_game { $($(#[$about:meta])* $fact:ident: $type:ty,)* }
        labels { $($(#[$doc:meta])* $label:ident: $range:expr;)* }
    ) => {
        /// Finished games in the order of their ids, a column per fact.
        #[derive(Clone, Debug, Default, PartialEq)]
        #[non_exhaustive]
        pub struct Games {
            $($(#[$about])* pub $fact: Vec<$type>,)*
            /// Every game's moves, one game after another; empty if they were not kept.
            pub moves: Vec<i8>,
            $($(#[$doc])* pub $label: Vec<f32>,)*
        }

        pub(crate) static LABELS: &[Label] = &[$(Label {
            name: stringify!($label),
            range: $range,
            read: |found| found.$label.numbers(),
            write: |found, numbers| found.$label.set(numbers),
            is_flag: |found| found.$label.is_flag(),
            column: |games| &mut games.$label,
        },)*];

        impl Games {
            /// Makes room for this many games in all, but not for their moves.
            pub(crate) fn reserve_games(&mut self, need: &Need, games: usize) -> Result<()> {
                $(need.reserve(&mut self.$fact, games)?;)*
                Ok(())
            }

            pub(crate) fn append(&mut self, other: &Self) {
                $(self.$fact.extend_from_slice(&other.$fact);)*
                self.moves.extend_from_slice(&other.moves);
                $(self.$label.extend_from_slice(&other.$label);)*
            }
        }
    };
}

columns! {
    per_game {
        /// +1 if South won, 0 for a draw, -1 if North won.
        result: i8,
        /// South's, then North's.
        final_seeds: [i16; 2],
        /// The number of moves played.
        plies: i32,
        /// See [`Reason::from_code`](crate::Reason::from_code).
        reason: i8,
    }
    labels {
        /// If an agent searched, `pits` shares for each move: its [`policy`](Analysis::policy),
        /// or zeros where there was no search.
        policy: [0.0, 1.0];
        /// If an agent searched, each move's [`value`](Analysis::value), or NaN.
        value: [-1.0, 1.0];
        /// On request, each move's [`score`](Analysis::score).
        score: [-126.0, 126.0];
        /// On request, `pits` [`move_scores`](Analysis::move_scores) for each move.
        move_scores: [-126.0, 126.0];
        /// On request, `pits` [`move_results`](Analysis::move_results) for each move.
        move_results: [-1.0, 1.0];
        /// On request, 1 for each move that is [`proven`](Analysis::proven), and otherwise 0.
        proven: [0.0, 1.0];
    }
}

/// The labels to record, on a board of some width.
#[derive(Clone, Debug, Default)]
pub(crate) struct Labels(Vec<(&'static Label, usize)>);

impl Labels {
    /// Those with these names. Other names are ignored.
    pub fn named(names: &[impl AsRef<str>], pits: usize) -> Self {
        let find = |name: &str| LABELS.iter().find(|label| label.name == name);
        let found = names.iter().filter_map(|name| find(name.as_ref()));
        Self(found.map(|label| (label, label.width(pits))).collect())
    }

    pub fn all(pits: usize) -> Self {
        Self(LABELS.iter().map(|label| (label, label.width(pits))).collect())
    }

    pub fn usual(pits: usize) -> Self {
        Self::named(&["policy", "value"], pits)
    }

    /// Whether a search must judge every move.
    pub fn need_all_moves(&self) -> bool {
        self.0.iter().any(|(label, _)| label.name.starts_with("move_"))
    }

    /// Each label, with the numbers in one of its rows.
    pub fn iter(&self) -> impl Iterator<Item = (&'static Label, usize)> {
        self.0.iter().copied()
    }

    pub fn row_bytes(&self) -> usize {
        self.0.iter().map(|(_, width)| width * size_of::<f32>()).sum()
    }

    /// Makes room in `games` for this many rows in all.
    pub fn reserve(&self, games: &mut Games, need: &Need, rows: usize) -> Result<()> {
        self.0
            .iter()
            .try_for_each(|(label, width)| need.reserve((label.column)(games), rows * width))
    }

    pub fn push(&self, games: &mut Games, found: &Analysis) {
        for &(label, width) in &self.0 {
            (label.column)(games).extend_from_slice(&(label.read)(found)[..width]);
        }
    }
}

impl Games {
    /// The number of games.
    pub fn len(&self) -> usize {
        self.plies.len()
    }

    /// Whether there are no games.
    pub fn is_empty(&self) -> bool {
        self.plies.is_empty()
    }

    #[inline]
    pub(crate) fn push(&mut self, outcome: Outcome, plies: u32) {
        self.result.push(outcome.result());
        self.final_seeds.push(outcome.final_seeds.map(i16::from));
        self.plies.push(plies as i32);
        self.reason.push(outcome.reason as i8);
    }

    /// Adds a game that has ended.
    pub(crate) fn push_game(&mut self, game: &Game, keep_moves: bool) -> Result<()> {
        self.push(game.outcome().expect("the game has ended"), game.moves().len() as u32);
        if keep_moves {
            let growing = Growing { what: "these games", way_out: "take fewer at a time" };
            growing.reserve(&mut self.moves, game.moves().len())?;
            self.moves.extend(game.moves().iter().map(|&pit| pit as i8));
        }
        Ok(())
    }
}
