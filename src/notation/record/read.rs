//! Reading a whole file, a game at a time.

use std::borrow::Cow;

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use super::draft::Drafts;
use super::replay::{Replay, Replayed};
use super::{LONGEST_LINE, Record, Source, title};
use crate::runtime::memory::Growing;
use crate::{Game, Result, Rules};

/// Takes games as they are read. An error from it stops the reading.
pub(crate) trait Sink {
    fn put(&mut self, record: Record, doubt: Option<String>) -> Result<()>;

    /// Forgets every game, since the text is about to be read again under other rules.
    fn clear(&mut self) -> Result<()>;
}

/// Reads a file in any of the usual encodings. Messages call it `name`.
pub(crate) fn read_bytes(
    bytes: &[u8],
    name: Option<&str>,
    rules: Option<Rules>,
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
    read_text(&text, source, rules, sink)
}

pub(super) fn read_text(
    text: &str,
    source: Source,
    rules: Option<Rules>,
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
    let (line, body) = title::skip(&text, rules.unwrap_or_default().pits, source)?;
    for past_majority in [false, true] {
        let mut drafts = Drafts::new(body, line, source);
        let mut replay = Replay::new(rules, past_majority, source);

        loop {
            let Some(draft) = drafts.next()? else { return Ok(()) };
            let Replayed::Whole(record, doubt) = replay.run(draft)? else { break };
            // A game takes far more memory than its text.
            let bytes = Game::bytes(record.game.moves().len()) + 200 * record.tags.len();
            Growing { what: "more games", way_out: "split the file" }.count(bytes)?;
            sink.put(*record, doubt)?;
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
