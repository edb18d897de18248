//! Game records: OGN and plain move lists.
//!
//! Reading goes from `title` (where the games begin) through `scan` (tokens) and `draft` (one
//! game's tokens) to `replay`, which plays the moves and closes the game by its `score`.

mod draft;
mod replay;
mod scan;
mod score;
mod tags;
mod title;
mod write;

use std::borrow::Cow;
use std::collections::BTreeMap;

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use crate::memory::Need;
use crate::parallel::Signal;
use crate::{Error, Game, Result, Rules};
use draft::Drafts;
use replay::{Replay, Replayed};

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
    /// A message for each game whose written gains or result differ from what its moves give.
    pub doubts: Vec<String>,
}

impl Records {
    /// Reads OGN or plain move lists. Without `rules`, each game's tags name them, or else they
    /// are `abapa`; and if one game plays on past a majority, none stops at one.
    pub fn parse(text: &str, rules: Option<Rules>) -> Result<Self> {
        let mut records = Self::default();
        records.read(text, Source(None), rules, &Signal::default())?;
        Ok(records)
    }

    /// Like [`parse`](Self::parse), for a file's bytes. Messages call the file `name`. When
    /// `signal` stops the reading, the games read so far are returned.
    pub(crate) fn decode(
        bytes: &[u8],
        name: Option<&str>,
        rules: Option<Rules>,
        signal: &Signal,
    ) -> Result<Self> {
        // A byte-order mark overrules this choice.
        let encoding = match bytes {
            [1..=255, 0, ..] => UTF_16LE,
            [0, 1..=255, ..] => UTF_16BE,
            _ if str::from_utf8(bytes).is_ok() => UTF_8,
            _ => WINDOWS_1252,
        };
        let ((text, encoding, damaged), source) = (encoding.decode(bytes), Source(name));
        if damaged {
            let line = text.split('\u{fffd}').next().unwrap_or_default().matches('\n').count() + 1;
            return Err(source.error(line, format!("this is not valid {}", encoding.name())));
        }
        let mut records = Self::default();
        records.read(&text, source, rules, signal)?;
        Ok(records)
    }

    fn read(
        &mut self,
        text: &str,
        source: Source,
        rules: Option<Rules>,
        signal: &Signal,
    ) -> Result<()> {
        let text = with_plain_newlines(text);
        if let Some(index) = text.split('\n').position(|line| line.len() > LONGEST_LINE) {
            return Err(source.error(index + 1, format!("a line has at most {LONGEST_LINE} bytes")));
        }
        if let Some(at) = text.find('\0') {
            let line = text[..at].matches('\n').count() + 1;
            return Err(source.error(line, "there is a NUL byte: this is not a text file".into()));
        }
        let pits = rules.unwrap_or_default().pits;
        let (line, body) = title::skip(&text, pits, source)?;
        for past_majority in [false, true] {
            *self = Self::default();
            let mut drafts = Drafts::new(body, line, source);
            let mut replay = Replay::new(rules, past_majority, source);
            let mut footprint = Footprint::default();
            loop {
                let draft = if signal.stopped() { None } else { drafts.next()? };
                let Some(draft) = draft else { return Ok(()) };
                let Replayed::Whole(record, doubt) = replay.run(draft)? else { break };
                footprint.add(&record, drafts.bytes_left(), body.len())?;
                self.games.push(*record);
                self.doubts.extend(doubt);
            }
        }
        unreachable!("no game stops at a majority the second time")
    }
}

fn with_plain_newlines(text: &str) -> Cow<'_, str> {
    if text.contains('\r') {
        text.replace("\r\n", "\n").replace('\r', "\n").into()
    } else {
        text.into()
    }
}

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

/// A game takes far more memory than its text, so a large file is refused before it fills it.
#[derive(Default)]
struct Footprint {
    used: f64,
    checked_at: f64,
}

impl Footprint {
    const BYTES_BETWEEN_CHECKS: f64 = 256e6;

    fn add(&mut self, record: &Record, bytes_left: usize, bytes: usize) -> Result<()> {
        self.used += (2_000 + 200 * record.tags.len() + 50 * record.game.moves().len()) as f64;
        if self.used - self.checked_at < Self::BYTES_BETWEEN_CHECKS {
            return Ok(());
        }
        self.checked_at = self.used;
        let bytes = self.used * bytes_left as f64 / (bytes - bytes_left) as f64;
        Need { what: "the rest of these games", bytes, way_out: "split the file" }.check()
    }
}
