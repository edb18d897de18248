//! Reading a whole file, a game at a time.

use std::borrow::Cow;

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use super::draft::{Draft, Drafts};
use super::joined::Joined;
use super::replay::{Replay, Replayed};
use super::table::{self, Row};
use super::{Doubt, LONGEST_LINE, LONGEST_TITLE, Record, Source, title};
use crate::runtime::memory::Growing;
use crate::{Error, Game, Result, Rules};

/// What the caller knows about a file.
#[derive(Clone, Copy)]
pub(crate) struct Reading {
    pub rules: Option<Rules>,
    /// Moves may be numbers, counted from this one in the mover's row.
    pub first_pit: Option<u8>,
}

/// Takes games as they are read. An error from it stops the reading.
pub(crate) trait Sink {
    fn put(&mut self, record: Record) -> Result<()>;

    fn doubt(&mut self, doubt: Doubt);

    /// Forgets every game, since the text is about to be read again under other rules.
    fn clear(&mut self) -> Result<()>;
}

/// A file's text, from any of the usual encodings. Messages call the file `name`.
pub(crate) fn decode<'a>(bytes: &'a [u8], name: Option<&str>) -> Result<Cow<'a, str>> {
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
    checked(text, source)
}

/// The text with `\n` for each line ending, if it is within the limits.
pub(super) fn checked<'a>(mut text: Cow<'a, str>, source: Source) -> Result<Cow<'a, str>> {
    if text.contains('\r') {
        text = text.replace("\r\n", "\n").replace('\r', "\n").into();
    }
    if let Some(index) = text.split('\n').position(|line| line.len() > LONGEST_LINE) {
        return Err(source.error(index + 1, format!("a line has at most {LONGEST_LINE} bytes")));
    }
    if let Some(at) = text.find('\0') {
        let line = text[..at].matches('\n').count() + 1;
        return Err(source.error(line, "there is a NUL byte: this is not a text file".into()));
    }
    Ok(text)
}

/// How many lines stand above the first that may be a game. A table's header is among them.
pub(crate) fn title_lines(text: &str, reading: Reading) -> usize {
    title::skip(text, reading, Source(None)).map_or(LONGEST_TITLE, |(line, _)| line - 1)
}

/// Reads OGN or a move list, as [`decode`] gives it.
pub(crate) fn read_text(
    text: &str,
    name: Option<&str>,
    reading: Reading,
    sink: &mut impl Sink,
) -> Result<()> {
    let source = Source(name);
    let (line, body) = title::skip(text, reading, source)?;
    replay_all(source, reading, sink, || {
        let mut drafts = Drafts::new(body, line, reading.first_pit, source);
        std::iter::from_fn(move || drafts.next().transpose())
    })
}

pub(crate) fn read_rows(
    rows: &[Row],
    name: Option<&str>,
    reading: Reading,
    sink: &mut impl Sink,
) -> Result<()> {
    let source = Source(name);
    replay_all(source, reading, sink, || {
        let games =
            rows.iter().filter(|row| !(row.cells.is_empty() && table::is_remark(&row.moves)));
        games.zip(1..).map(|(row, number)| {
            let place = || source.game_place(row.line, number);
            let draft = row.draft(number, reading.first_pit);
            draft.map_err(|fault| Error::Parse(format!("{}: {fault}", place())))
        })
    })
}

/// Plays every game of `drafts()`, and all of them again if one goes on past a majority.
fn replay_all<'a, D: Iterator<Item = Result<Draft<'a>>>>(
    source: Source,
    reading: Reading,
    sink: &mut impl Sink,
    drafts: impl Fn() -> D,
) -> Result<()> {
    'file: for past_majority in [false, true] {
        let mut replay = Replay::new(reading.rules, past_majority, source);
        let mut joined = Joined::default();
        for draft in drafts() {
            let draft = draft?;
            let (line, may_be_a_part) = (draft.last_line, draft.may_be_a_part());
            let Replayed::Whole(record, doubts) = replay.run(draft)? else {
                sink.clear()?;
                continue 'file;
            };
            // A game takes far more memory than its text.
            let bytes = Game::bytes(record.game.moves().len()) + 200 * record.tags.len();
            Growing { what: "more games", way_out: "split the file" }.count(bytes)?;
            joined.add(&record.game, line, may_be_a_part);
            doubts.into_iter().for_each(|doubt| sink.doubt(doubt));
            sink.put(*record)?;
        }
        joined.check(source)?.into_iter().for_each(|doubt| sink.doubt(doubt));
        return Ok(());
    }
    unreachable!("no game stops at a majority the second time")
}
