//! Reading and writing game records.

use std::borrow::Cow;
use std::time::Instant;

use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyList, PyString};

use super::args::integer;
use super::errors::wrong_type;
use super::game::PyGame;
use super::long_call::{LongCall, call_back};
use super::rules::RulesArg;
use crate::notation::{self, Doubt, Reading, Row, Sink, is_draw};
use crate::runtime::WATCH_INTERVAL;
use crate::runtime::memory::{Growing, LONG_GAMES};
use crate::{Error, Game, Record, Result, Runner};

pub(super) fn to_record(py: Python<'_>, game: &PyGame) -> PyResult<Record> {
    let string = |what: &str, value: &Bound<'_, PyAny>| -> PyResult<String> {
        let text = value.cast::<PyString>().map_err(|_| wrong_type(what, "a string", value))?;
        let broken = |_| Error::Argument(format!("{what} holds a lone surrogate"));
        Ok(text.to_str().map_err(broken)?.to_owned())
    };
    // Copies, since a key's `__index__` could change the dict while it is walked.
    let tags = game.tags.bind(py).copy()?.into_iter().map(|(name, value)| {
        let name = string("a tag's name", &name)?;
        let value = string(&format!("the tag {name:?}"), &value)?;
        Ok((name, value))
    });
    let comments = game.comments.bind(py).copy()?.into_iter().map(|(ply, text)| {
        let ply = integer("a comment's ply", &ply, Error::Argument)?;
        let negative = |_| Error::Argument(format!("a comment's ply is at least 0, not {ply}"));
        Ok((usize::try_from(ply).map_err(negative)?, string("a comment", &text)?))
    });
    LONG_GAMES.count(Game::bytes(game.game.moves().len()))?;
    Ok(Record {
        game: game.game.clone(),
        tags: tags.collect::<PyResult<_>>()?,
        comments: comments.collect::<PyResult<_>>()?,
    })
}

/// A drawn `Result` is written back even for an unfinished game, so it must not outlive a move.
#[inline]
pub(super) fn forget_draw(py: Python<'_>, game: &PyGame) -> PyResult<()> {
    let tags = game.tags.bind(py);
    if !tags.is_empty()
        && let Some(result) = tags.get_item("Result")?
        && result.extract::<&str>().is_ok_and(is_draw)
    {
        tags.set_item("Result", "*")?;
    }
    Ok(())
}

fn from_record(py: Python<'_>, record: Record) -> PyResult<PyGame> {
    let tags = record.tags.into_py_dict(py)?.unbind();
    let comments = record.comments.into_py_dict(py)?.unbind();
    Ok(PyGame { had_labels: false, game: record.game, tags, comments })
}

/// So many new objects would set off a full collection, whose finalisers can swallow a Ctrl-C. No
/// other thread sees the pause: `make` keeps the GIL.
fn without_collecting(py: Python<'_>, make: impl FnOnce() -> PyResult<()>) -> PyResult<()> {
    let gc = py.import("gc")?;
    if !gc.call_method0("isenabled")?.is_truthy()? {
        return make();
    }
    gc.call_method0("disable")?;
    let made = make();
    gc.call_method0("enable").and(made)
}

/// Fills a list while the reading goes on, so that Ctrl-C finds nothing left to convert.
struct ListSink {
    games: Py<PyList>,
    /// The first of each kind, and how many there are.
    doubts: Vec<(Doubt, usize)>,
    waiting: Vec<Record>,
    handed_over_at: Instant,
}

impl ListSink {
    fn hand_over(&mut self) -> Result<()> {
        call_back(|py| {
            py.check_signals()?;
            let games = self.games.bind(py);
            let mut records = self.waiting.drain(..);
            without_collecting(py, || {
                records.try_for_each(|record| games.append(from_record(py, record)?))
            })
        })?;
        self.handed_over_at = Instant::now();
        Ok(())
    }
}

impl Sink for ListSink {
    fn put(&mut self, record: Record) -> Result<()> {
        self.waiting.push(record);
        if self.handed_over_at.elapsed() < WATCH_INTERVAL { Ok(()) } else { self.hand_over() }
    }

    fn doubt(&mut self, doubt: Doubt) {
        match self.doubts.iter_mut().find(|kind| kind.0.advice == doubt.advice) {
            Some(kind) => kind.1 += 1,
            None => self.doubts.push((doubt, 1)),
        }
    }

    fn clear(&mut self) -> Result<()> {
        self.waiting.clear();
        self.doubts.clear();
        call_back(|py| {
            let games = self.games.bind(py);
            (0..games.len()).rev().try_for_each(|last| games.del_item(last).and(py.check_signals()))
        })
    }
}

/// A file's text, and how many of its lines stand above the first game.
#[pyfunction]
pub fn record_text<'a>(
    py: Python<'_>,
    data: &'a [u8],
    name: Option<&str>,
    rules: Option<RulesArg>,
    first_pit: Option<u8>,
) -> Result<(Cow<'a, str>, usize)> {
    let reading = Reading { rules: rules.map(|rules| rules.0), first_pit };
    py.detach(|| {
        let text = notation::decode(data, name)?;
        let title = notation::title_lines(&text, reading);
        Ok((text, title))
    })
}

/// Appends the games to `games`, and returns each kind of doubt about them: the first fault, the
/// advice, and how many games share it. They are given as text, or as a table's rows.
#[pyfunction]
pub fn read_records(
    py: Python<'_>,
    given: &Bound<'_, PyAny>,
    name: Option<&str>,
    rules: Option<RulesArg>,
    first_pit: Option<u8>,
    games: Py<PyList>,
    call: LongCall,
) -> PyResult<Vec<(String, &'static str, usize)>> {
    let text = given.cast::<PyString>().ok().map(|text| text.to_str()).transpose()?;
    let mut rows = Vec::new();
    if text.is_none() {
        for row in given.try_iter()? {
            let (line, moves, cells) = row?.extract()?;
            let row = Row { line, moves, cells };
            Growing { what: "more rows", way_out: "split the file" }.count(row.bytes())?;
            rows.push(row);
        }
    }
    let reading = Reading { rules: rules.map(|rules| rules.0), first_pit };
    let mut sink =
        ListSink { games, doubts: vec![], waiting: vec![], handed_over_at: Instant::now() };
    let read = |_: &mut Runner| {
        match text {
            Some(text) => notation::read_text(text, name, reading, &mut sink)?,
            None => notation::read_rows(&rows, name, reading, &mut sink)?,
        }
        sink.hand_over()?;
        Ok(sink
            .doubts
            .into_iter()
            .map(|(first, count)| (first.fault, first.advice, count))
            .collect())
    };
    call.run(py, read, Ok)
}
