//! The one error type, and help with misspelt names.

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
}

/// A result with this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// For a call that returns what it had finished when it was stopped.
pub(crate) fn allow_interruption(ended: Result<()>) -> Result<()> {
    if ended == Err(Error::Interrupted) { Ok(()) } else { ended }
}

/// Refuses a setting outside its range. NaN is outside every range.
pub(crate) fn require_within<T: PartialOrd + std::fmt::Display>(
    name: &str,
    value: T,
    range: std::ops::RangeInclusive<T>,
) -> Result<()> {
    if range.contains(&value) {
        return Ok(());
    }
    let (low, high) = range.into_inner();
    Err(Error::Argument(format!("{name} must be from {low} to {high}, not {value}")))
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
