//! Game records: OGN, plain move lists and the rows of tables.
//!
//! `read` goes from `title` (where the games begin) through `scan` (tokens) and `draft` (one
//! game's tokens) to `replay`, which plays the moves and closes the game by its `score`.
//! A `table`'s row is a draft by itself. `joined` notices one game that was read as many.

mod draft;
mod joined;
mod numbers;
mod read;
mod replay;
mod scan;
mod score;
mod table;
mod tags;
#[cfg(test)]
mod tests;
mod title;
mod write;

use std::collections::BTreeMap;

pub(crate) use read::{Reading, Sink, decode, read_rows, read_text, title_lines};
pub(crate) use score::is_draw;
pub(crate) use table::Row;

use crate::{Error, Game, Result, Rules};

const LONGEST_LINE: usize = 4_000_000;
const LONGEST_TITLE: usize = 100;
const DEEPEST_VARIATION: usize = 100;
const MOST_TAGS: usize = 1_000;
const MOST_PLIES: usize = 10_000_000;

/// Word processors turn a hyphen into any of these.
const DASHES: [char; 4] = ['-', '–', '—', '−'];

/// A game with what was written about it.
///
/// ```
/// let read = awale::Records::parse("[South \"Ama\"]\n1. F f {solid} 2. B", None)?;
/// let record = &read.games[0];
/// assert_eq!((record.game.notation(), &*record.comments[&2]), ("FfB".into(), "solid"));
/// assert!(record.to_ogn()?.ends_with("1. F f {solid} 2. B\n"));
/// # Ok::<(), awale::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    /// The game itself.
    pub game: Game,
    /// Names and values, in their order.
    pub tags: Vec<(String, String)>,
    /// By the number of moves played before each.
    pub comments: BTreeMap<usize, String>,
}

/// All the games of a text.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Records {
    /// In the text's order.
    pub games: Vec<Record>,
    /// What may have been misread, such as a gain or a result that the moves do not give.
    pub doubts: Vec<String>,
}

impl Records {
    /// Reads OGN or plain move lists. Without `rules`, each game's tags name them, or else they
    /// are `abapa`; and if one game plays on past a majority, none stops at one.
    pub fn parse(text: &str, rules: Option<Rules>) -> Result<Self> {
        let mut records = Self::default();
        let text = read::checked(text.into(), Source(None))?;
        read_text(&text, None, Reading { rules, first_pit: None }, &mut records)?;
        Ok(records)
    }
}

impl Sink for Records {
    fn put(&mut self, record: Record) -> Result<()> {
        self.games.push(record);
        Ok(())
    }

    fn doubt(&mut self, doubt: Doubt) {
        self.doubts.push(doubt.fault);
    }

    fn clear(&mut self) -> Result<()> {
        *self = Self::default();
        Ok(())
    }
}

/// A sign that a game was not read as its writer meant it.
pub(crate) struct Doubt {
    /// With its place.
    pub fault: String,
    /// The same for every doubt of one kind.
    pub advice: &'static str,
}

const OTHER_RULES: &str = "Are these the right rules?";
const MISSING_MOVE: &str = "Is a move missing?";

/// The name of the file being read, if it has one.
#[derive(Clone, Copy)]
struct Source<'a>(Option<&'a str>);

impl Source<'_> {
    fn place(self, line: usize) -> String {
        self.0.map_or_else(|| format!("line {line}"), |name| format!("{name}, line {line}"))
    }

    fn game_place(self, line: usize, game: usize) -> String {
        format!("{}, game {game}", self.place(line))
    }

    fn error(self, line: usize, fault: String) -> Error {
        Error::Parse(format!("{}: {fault}", self.place(line)))
    }
}
