//! Reading and writing game records.

use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyString};

use super::args::integer;
use super::errors::wrong_type;
use super::game::PyGame;
use super::long_call::LongCall;
use super::rules::RulesArg;
use crate::{Error, Record, Records};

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
    Ok(Record {
        game: game.game.clone(),
        tags: tags.collect::<PyResult<_>>()?,
        comments: comments.collect::<PyResult<_>>()?,
    })
}

fn from_record(py: Python<'_>, record: Record) -> PyResult<Py<PyGame>> {
    py.check_signals()?;
    let tags = record.tags.into_py_dict(py)?.unbind();
    let comments = record.comments.into_py_dict(py)?.unbind();
    Py::new(py, PyGame { game: record.game, tags, comments })
}

/// The games in a file's bytes, and the doubts about them.
#[pyfunction]
fn read_records(
    py: Python<'_>,
    data: &[u8],
    name: Option<&str>,
    rules: Option<RulesArg>,
    call: LongCall,
) -> PyResult<(Vec<Py<PyGame>>, Vec<String>)> {
    let rules = rules.map(|rules| rules.0);
    call.run(
        py,
        |runner| runner.run(|signal| Records::decode(data, name, rules, signal)),
        |read| {
            let games = read.games.into_iter().map(|record| from_record(py, record));
            Ok((games.collect::<PyResult<_>>()?, read.doubts))
        },
    )
}

pub(super) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(read_records, module)?)
}
