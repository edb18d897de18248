//! Reading a whole file, a game at a time.

use std::borrow::Cow;

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use super::draft::Drafts;
use super::joined::Joined;
use super::replay::{Replay, Replayed};
use super::{Doubt, LONGEST_LINE, Record, Source, title};
use crate::runtime::memory::Growing;
use crate::{Game, Result, Rules};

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

/// Reads a file in any of the usual encodings. Messages call it `name`.
pub(crate) fn read_bytes(
    bytes: &[u8],
    name: Option<&str>,
    reading: Reading,
    sink: &mut impl Sink,
) -> Result<()> {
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
    read_text(&text, source, reading, sink)
}

pub(super) fn read_text(
    text: &str,
    source: Source,
    reading: Reading,
    sink: &mut impl Sink,
) -> Result<()> {
    let text = with_plain_newlines(text);
    if let Some(index) = text.split('\n').position(|line| line.len() > LONGEST_LINE) {
        return Err(source.error(index + 1, format!("a line has at most {LONGEST_LINE} bytes")));
    }
    if let Some(at) = text.find('\0') {
        let line = text[..at].matches('\n').count() + 1;
        return Err(source.error(line, "there is a NUL byte: this is not a text file".into()));
    }
    let (line, body) = title::skip(&text, reading, source)?;
    for past_majority in [false, true] {
        let mut drafts = Drafts::new(body, line, reading.first_pit, source);
        let mut replay = Replay::new(reading.rules, past_majority, source);
        let mut joined = Joined::default();
        loop {
            let Some(draft) = drafts.next()? else {
                joined.doubt(source.place(line)).into_iter().for_each(|doubt| sink.doubt(doubt));
                return Ok(());
            };
            let may_be_a_part = draft.may_be_a_part();
            let Replayed::Whole(record, doubts) = replay.run(draft)? else { break };
            // A game takes far more memory than its text.
            let bytes = Game::bytes(record.game.moves().len()) + 200 * record.tags.len();
            Growing { what: "more games", way_out: "split the file" }.count(bytes)?;
            joined.add(&record.game, may_be_a_part);
            doubts.into_iter().for_each(|doubt| sink.doubt(doubt));
            sink.put(*record)?;
        }
        sink.clear()?;
    }
    unreachable!("no game stops at a majority the second time")
}

fn with_plain_newlines(text: &str) -> Cow<'_, str> {
    if text.contains('\r') {
        text.replace("\r\n", "\n").replace('\r', "\n").into()
    } else {
        text.into()
    }
}
