//! The one error type, and help with misspelt names.

use std::sync::Arc;

/// Why a call was refused. Nothing has changed when one is returned.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An unknown, invalid or conflicting rule.
    #[error("{0}")]
    Rules(String),
    /// A move, or another action, that the game does not allow now.
    #[error("{0}")]
    IllegalMove(String),
    /// Text that cannot be read.
    #[error("{0}")]
    Parse(String),
    /// Stored data that is damaged or inconsistent.
    #[error("{0}")]
    CorruptData(String),
    /// Any other invalid argument.
    #[error("{0}")]
    Argument(String),
    /// A request that does not fit in memory.
    #[error("{0}")]
    Memory(String),
    /// The [`Runner`](crate::Runner)'s watcher asked to stop.
    #[error("interrupted")]
    Interrupted,
    /// The operating system refused to read or write a file.
    #[error("{message}")]
    Io {
        /// What was tried, and why it failed.
        message: String,
        /// The system's error number.
        code: Option<i32>,
    },
    /// The caller's own code, such as an evaluator, failed.
    #[error("{0}")]
    Callback(CallbackError),
}

/// An error of the caller's own type, passed through a call unchanged.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct CallbackError(pub Arc<dyn std::error::Error + Send + Sync>);

impl PartialEq for CallbackError {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for CallbackError {}

/// A result with this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// For a call that returns what it had finished when it was stopped.
pub(crate) fn allow_interruption(ended: Result<()>) -> Result<()> {
    if ended == Err(Error::Interrupted) { Ok(()) } else { ended }
}

const LONGEST_QUOTE: usize = 80;

/// Users' text inside a message: short, and with control characters escaped.
pub(crate) fn quote(text: &str) -> String {
    let shown: String = text.chars().take(LONGEST_QUOTE).collect();
    format!("{shown:?}{}", if shown.len() < text.len() { "..." } else { "" })
}

/// The name nearest to a misspelt one, or the whole list when none is near.
pub(crate) fn suggest<'a>(given: &str, names: impl IntoIterator<Item = &'a str>) -> String {
    let given = given.chars().take(LONGEST_QUOTE).collect::<String>().to_lowercase();
    let names: Vec<&str> = names.into_iter().collect();
    let likeness = |name: &str| {
        strsim::jaro_winkler(&given, name) + strsim::normalized_damerau_levenshtein(&given, name)
    };
    match names.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))) {
        Some(name) if likeness(name) > 1.25 => format!("did you mean {name:?}?"),
        _ => format!("choose from {}", names.join(", ")),
    }
}
